# Haploid samples from three populations, of which the last `length(n_calls)` keep that many SNPs.
thinned <- function(n_calls, drift, n_snps = 20000, n_full = 60) {
  pop <- rep_len(1:3, n_full + length(n_calls))
  frequency <- rep(runif(n_snps, 0.3, 0.7), each = 3) + drift * matrix(runif(3 * n_snps, -1, 1), 3)
  alleles <- matrix(rbinom(length(pop) * n_snps, 1, frequency[pop, ]), length(pop))
  for (i in seq_along(n_calls)) alleles[n_full + i, -sample(n_snps, n_calls[[i]])] <- NA
  as_genotypes(alleles, pops = LETTERS[pop], ploidy = 1)
}

test_that("a sparse sample is kept if it lies nearer to its true place than the centre does", {
  withr::local_seed(1)
  n_calls <- rep(c(10, 400), each = 15)
  x <- thinned(n_calls, drift = 0.2)
  fit <- aspca(x, k = 2)
  expect_identical(exclusions(fit)$id, rownames(x)[60 + which(n_calls == 10)])
  expect_identical(unique(exclusions(fit)$reason), "observes 10 SNPs, too few to place")
  expect_equal(fit$scores[1:60, ], aspca(x[1:60, ], k = 2)$scores)
  expect_identical(unname(lengths(fit[point_fields])), rep(75L, length(point_fields)))
  expect_identical(rownames(fit$genotypes), fit$rows$id)
  expect_output(print(fit), "Sparse: +15 rows projected")

  placed <- predict(fit, x)
  truth <- rowsum(fit$scores[1:60, ], fit$rows$pop[1:60])[placed$pop, ] / 20
  error <- rowSums((placed[c("PC1", "PC2")] - truth)^2)[-(1:60)] / sum(fit$variance)
  expect_gt(mean(error[n_calls == 10]), 1)
  expect_lt(mean(error[n_calls == 400]), 0.3)
})

test_that("the same calls are too few where populations are closer", {
  withr::local_seed(2)
  x <- thinned(rep(c(100, 1900), each = 3), drift = 0.12)
  fit <- aspca(x, k = 2, se = TRUE)
  expect_identical(exclusions(fit)$id, rownames(x)[61:63])
  expect_identical(dim(fit$covariance), c(2L, 2L, 63L))
  expect_identical(nrow(aspca(x, k = 2, min_fraction = 0)$rows), 66L)
})

test_that("a share of the panel is no reason to keep a row, nor to drop one", {
  withr::local_seed(3)
  small <- aspca(thinned(10, drift = 0.2, n_snps = 300), k = 2)
  expect_identical(exclusions(small)$reason, "observes 10 SNPs, too few to place")
  no_structure <- aspca(thinned(10000, drift = 0, n_snps = 4e5, n_full = 6), k = 2)
  expect_identical(nrow(no_structure$rows), 7L)
})

test_that("a badly placed row is dropped if it is projected, and otherwise named", {
  withr::local_seed(7)
  x <- thinned(c(100, 1000), drift = 0.12, n_snps = 2000, n_full = 90)
  fit <- aspca(x, k = 2)
  said <- paste0("Uncertain: +1 row with so few calls.*[(]", rownames(x)[[91]], "[)]")
  expect_output(print(fit), said)
  expect_match(gsub("\\s+", " ", autoplot(fit)$labels$caption), said)
  fit <- aspca(x, k = 2, axes = rownames(x)[1:90])
  expect_identical(exclusions(fit)$id, rownames(x)[[91]])
  expect_null(uncertain_line(fit))
})

test_that("calls in one tract do not count as independent", {
  withr::local_seed(4)
  x <- thinned(NULL, drift = 0.2, n_full = 61)
  x$mask <- list(row = 61L, from = 150L, to = 20000L)
  expect_identical(exclusions(aspca(x, k = 2))$id, rownames(x)[[61]])
})

test_that("a sparse row takes no SNP from the others", {
  withr::local_seed(5)
  x <- thinned(400, drift = 0.2)
  expect_identical(dim(aspca(x, k = 2, maxmiss = 0)$genotypes), dim(x))
})

test_that("a sparse library of a fitted sample does not overshoot it", {
  withr::local_seed(6)
  alleles <- as.matrix(thinned(NULL, drift = 0.11, n_snps = 1e5, n_full = 30))
  copies <- alleles[1:6, ]
  for (i in 1:6) copies[i, -sample(1e5, 2900)] <- NA
  fit <- aspca(as_genotypes(unname(rbind(alleles, copies)), ploidy = 1), k = 2)
  expect_lt(max(fit$shrinkage), 0.6)
  expect_equal(sum(fit$scores[31:36, ] * fit$scores[1:6, ]) / sum(fit$scores[1:6, ]^2), 1,
    tolerance = 0.2
  )
})
