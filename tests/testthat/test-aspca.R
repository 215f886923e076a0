four_pops <- rep(c("A", "B", "C", "D"), c(14, 10, 8, 5))

test_that("with nothing missing the fit is prcomp, in every kernel and at awkward sizes", {
  withr::local_seed(1)
  for (shape in list(c(5, 33, 2), c(37, 2049, 2), c(65, 700, 1), c(161, 4100, 2), c(4200, 70, 1))) {
    ploidy <- shape[[3]]
    counts <- random_counts(rep_len(four_pops, shape[[1]]), shape[[2]], ploidy)
    k <- min(7, shape[[1]] - 1)
    expected <- prcomp(counts / ploidy, rank. = k)
    for (simd in simd_variants()) {
      withr::local_options(popgeom.simd = simd)
      fit <- aspca(as_genotypes(counts, ploidy = ploidy), k = k, robust = FALSE)
      expect_same_pcs(fit$scores * sqrt(ncol(counts)), expected$x, 1e-4)
      expect_same_pcs(as.matrix(snp_loadings(fit)[pc_names(k)]), expected$rotation, 1e-4)
      expect_equal(summary(fit)$share, proportions(expected$sdev^2)[1:k], tolerance = 1e-6)
    }
  }
})

test_that("squared distances over all PCs are mean squared differences in frequency", {
  withr::local_seed(2)
  counts <- random_counts(four_pops[1:9], 400)
  fit <- aspca(as_genotypes(counts))
  expect_equal(c(dist(fit$scores)^2), c(dist(counts / 2)^2 / 400), tolerance = 1e-5)
})

test_that("Patterson scaling is prcomp of the scaled frequencies", {
  withr::local_seed(3)
  counts <- varying(random_counts(four_pops, 900))
  p <- colMeans(counts) / 2
  expected <- prcomp(counts / 2, scale. = sqrt(p * (1 - p)))
  fit <- aspca(as_genotypes(counts), k = 3, scale = TRUE)
  expect_same_pcs(fit$scores * sqrt(ncol(counts)), expected$x[, 1:3], 1e-5)
  expect_equal(fit$total_variance * ncol(counts), sum(expected$sdev^2))
})

test_that("the regularised fit equals plain EM, for rare and for dense missing calls", {
  withr::local_seed(4)
  for (missing in c(0.005, 0.4)) {
    counts <- varying(random_counts(four_pops[1:32], 150, missing = missing, drift = 0.25))
    expected <- twin_regularized(counts / 2, 2 * !is.na(counts), k = 2, steps = 60)
    for (simd in simd_variants()) {
      withr::local_options(popgeom.simd = simd)
      expect_same_pcs(aspca(as_genotypes(counts), k = 2, tolerance = 1e-6)$scores, expected, 1e-4)
    }
  }
})

test_that("weights, scaling and pseudo-haploid rows enter as the formulas say", {
  withr::local_seed(5)
  pops <- four_pops[1:32]
  counts <- random_counts(pops, 150, missing = 0.3, drift = 0.25)
  haploid <- seq_along(pops) %% 3 == 0
  counts[haploid, ] <- 2 * (runif(sum(haploid) * 150) < counts[haploid, ] / 2)
  counts <- varying(counts)
  weight <- c(A = 1, B = 2, C = 1.5)
  expected <- twin_regularized(
    counts / 2, (2 - haploid) * !is.na(counts),
    k = 2, weight = weight[pops], scale = TRUE, steps = 80
  )
  x <- as_genotypes(counts, pops = setNames(pops, rownames(counts)))
  fit <- aspca(x, k = 2, weights = weight[-1], scale = TRUE, tolerance = 1e-6)
  expect_same_pcs(fit$scores, expected, 1e-4)
})

test_that("tracts give the fit of plain EM, by haplotype and by individual", {
  withr::local_seed(6)
  x <- masked_grid(9, 6, 300, drift = 0.15, kept = c(0.5, 0.9))$x
  person <- rep(1:15, each = 2)
  by_person <- rowsum(as.matrix(x), person, na.rm = TRUE) / rowsum(0 + !is.na(as.matrix(x)), person)
  x <- select_genotypes(x, snps = which(apply(by_person, 2, var, na.rm = TRUE) > 0))
  alleles <- as.matrix(x)
  expected <- twin_regularized(alleles, !is.na(alleles), k = 2, steps = 60)
  expect_same_pcs(aspca(x, k = 2, tolerance = 1e-6)$scores, expected, 1e-4)

  copies <- rowsum(0 + !is.na(alleles), person)
  frequency <- rowsum(alleles, person, na.rm = TRUE) / copies
  expected <- twin_regularized(frequency, copies, k = 2, steps = 60)
  fit <- aspca(x, k = 2, tolerance = 1e-6, rows = "individual")
  expect_same_pcs(fit$scores, expected, 1e-4)
  expect_equal(fit$rows$fraction, unname(rowMeans(copies)) / 2)
  expect_true(all(is.na(fit$rows$haplotype)))
})

test_that("sparse rows are not drawn to the origin, whatever k is", {
  withr::local_seed(7)
  data <- masked_grid(63, 60, 10000, kept = c(0.06, 0.2))
  few <- aspca(data$x, k = 2, min_fraction = 0)
  many <- aspca(data$x, k = 10, min_fraction = 0)
  masked <- data$is_masked
  scores <- many$scores[, 1:2]
  deme <- data$deme
  slope <- slope_on_centres(scores[masked, ], deme[masked], scores[!masked, ], deme[!masked])
  expect_equal(slope, 1, tolerance = 0.1)
  expect_gt(min(abs(diag(cor(few$scores, scores)))), 0.99)
})

test_that("nor are they when their calls are many, but linked", {
  withr::local_seed(7)
  data <- masked_grid(63, 20, 2000, kept = c(0.15, 0.25))
  linked <- as.matrix(data$x)[, rep(1:2000, each = 20)]
  x <- on_chromosomes(linked[rowMeans(!is.na(linked)) > 0.06, ], ploidy = 1)
  reach <- function(k) sqrt(sum(aspca(x, k = k)$scores[-(1:126), 1:2]^2))
  expect_equal(reach(10), reach(2), tolerance = 0.02)
})

test_that("alleles, order, threads and the memory budget change nothing beyond rounding", {
  withr::local_seed(8)
  alleles <- as.matrix(masked_grid(n_snps = 5000)$x)
  rownames(alleles) <- paste0("h", seq_len(nrow(alleles)))
  snps <- data.frame(chr = "1", pos = seq_len(5000))
  flip <- runif(5000) < 0.5
  flipped <- alleles
  flipped[, flip] <- 1 - flipped[, flip]
  rows <- sample(nrow(alleles))
  columns <- c(2001:5000, 1:2000)
  for (method in c("regularized", "pcamask")) {
    scores <- function(alleles, snps, ...) {
      x <- as_genotypes(alleles, snps = snps, ploidy = 1)
      aspca(x, k = if (method == "pcamask") 2 else 6, method = method, ...)$scores
    }
    expected <- scores(alleles, snps, threads = 1)
    expect_identical(scores(alleles, snps, threads = 2), expected)
    expect_identical(scores(alleles, snps, maxmem = 0), expected)
    expect_equal(scores(flipped, snps), expected, tolerance = 1e-4)
    reordered <- scores(alleles[rows, columns], snps[columns, ])
    expect_equal(reordered, expected[rows, ], tolerance = 1e-4)
  }
})

test_that("degenerate data give an answer or a clear error, never NaN", {
  withr::local_seed(9)
  counts <- random_counts(four_pops[10:21], 200, missing = 0.2)
  counts[, 1] <- NA
  counts[-3, 2] <- NA
  counts[, 3] <- 2
  counts[12, ] <- counts[11, ]
  counts[1, ] <- NA
  counts[2, -3] <- NA
  for (method in c("regularized", "pcamask")) {
    fit_to <- function(counts, ...) {
      suppressWarnings(suppressMessages(aspca(as_genotypes(counts), method = method, ...)))
    }
    for (k in c(1, 3, 50)) {
      fit <- fit_to(counts, k = k, min_fraction = 0)
      expect_true(all(is.finite(fit$scores), is.finite(fit$loadings), is.finite(fit$shrinkage)))
      expect_equal(exclusions(fit)$reason, "observes no SNP")
    }
    twins <- fit_to(replace(counts, is.na(counts), 0)[c(3, 3, 3, 4, 4), ] |> unname())
    if (method == "regularized") expect_equal(ncol(twins$scores), 1)
    expect_equal(summary(twins)$share[[1]], 1, tolerance = 1e-3)
    expect_error(fit_to(unname(counts[c(4, 4, 4), ])), "no SNP differs")
    expect_error(fit_to(counts[4, , drop = FALSE]), "at least two rows")
    expect_error(fit_to(counts[1:2, ], min_fraction = 0.03), "below min_fraction")
  }
  expect_message(aspca(as_genotypes(counts[3:6, ]), k = 5), "only 3 PCs")
})

test_that("tiny, sparse data never give NaN", {
  # The last three seeds draw data on which an unbounded line search runs off.
  for (seed in c(1:25, 188, 196, 328)) {
    withr::local_seed(seed)
    pops <- sample(four_pops, sample(5:14, 1))
    counts <- random_counts(pops, sample(c(10, 20, 200), 1), missing = sample(c(0.3, 0.7), 1))
    fit <- suppressWarnings(aspca(as_genotypes(counts), min_fraction = 0))
    expect_true(all(is.finite(fit$scores), fit$shrinkage > 0))
  }
})

test_that("a fit leaves R's random numbers alone, and survives saveRDS", {
  withr::local_seed(10)
  x <- masked_grid(n_snps = 500)$x
  before <- .Random.seed
  fit <- aspca(x, k = 2, method = "pcamask")
  expect_identical(.Random.seed, before)
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(predict(readRDS(file), x), predict(fit, x))
})

test_that("print says what was fitted and how far", {
  withr::local_seed(11)
  x <- masked_grid()$x
  fit <- aspca(x, k = 4, exclude = "s1")
  expect_named(as.data.frame(fit), c("id", "haplotype", "pop", "fraction", pc_names(4)))
  expect_output(print(fit), "Ancestry-specific PCA of 128 haplotypes at 3,000 SNPs")
  expect_output(print(fit), "PC3, PC4 are within the noise.*converged in [0-9]+ sweeps")
  expect_output(print(fit), "Dropped: +1 sample [(]s1[)]")
  expect_warning(early <- aspca(x, max_sweeps = 4), class = "popgeom_warning_convergence")
  expect_output(print(early), "NOT converged")
})

test_that("PCs above the noise are the same whether or not those within it have settled", {
  withr::local_seed(13)
  pops <- rep(LETTERS[1:5], c(40, 30, 20, 10, 6))
  x <- as_genotypes(random_counts(pops, 3000, missing = 0.5, drift = 0.13))
  quick <- aspca(x, k = 8)
  slow <- aspca(x, k = 8, tolerance = 1e-5, max_sweeps = 1000)
  is_clear <- function(fit) fit$convergence$strength > fit$convergence$ceiling
  expect_equal(is_clear(quick), is_clear(slow))
  expect_true(sum(is_clear(quick)) %in% 3:4)
  expect_gt(min(diag(cor(quick$scores, slow$scores))[is_clear(quick)]), 0.995)
})

test_that("loadings can be asked for the leading PCs alone", {
  withr::local_seed(14)
  fit <- aspca(as_genotypes(random_counts(four_pops, 100)), k = 4)
  expect_equal(snp_loadings(fit, k = 2), snp_loadings(fit)[1:7])
})

test_that("a PC that barely clears the noise is found whatever the samples are called", {
  withr::local_seed(15)
  pops <- rep(c("A", "B", "C"), 300)
  alleles <- random_counts(pops, 6000, ploidy = 1, missing = 0.02, drift = 0.08)
  small <- sample(900, 30)
  alleles[small, 1:500] <- ifelse(runif(30 * 500) < 0.33, 1, alleles[small, 1:500])
  x <- as_genotypes(alleles, ploidy = 1)
  third <- replicate(6, {
    x$rows$id <- sample(x$rows$id)
    aspca(x, k = 3)$scores[, 3]
  })
  expect_gt(min(abs(cor(third))), 0.98)
  expect_gt(min(abs(cor(third, seq_along(pops) %in% small))), 0.4)
})

test_that("F2 read from the PCs keeps its size where missing calls sink them in the noise", {
  withr::local_seed(16)
  pops <- rep(LETTERS[1:5], each = 20)
  counts <- random_counts(pops, 20000, drift = 0.05)
  whole <- pc_f2(aspca(on_chromosomes(counts, pops)), k = 10)
  counts[runif(length(counts)) < 0.9] <- NA
  fit <- aspca(on_chromosomes(counts, pops))
  sparse <- pc_f2(fit, k = 10)
  expect_equal(mean(sparse$approx), mean(sparse$est), tolerance = 0.01)
  expect_equal(mean(sparse$approx), mean(whole$est), tolerance = 0.25)
  expect_equal(pc_f2(rotate_pca(fit, "A", "B"), k = 10)$approx, sparse$approx)
})
