withr::local_seed(1)
lengths <- sample(50:150, 40)
n_snps <- matrix(rbinom(3 * 40, rep(lengths, each = 3), 0.6), 3) + 0
numerators <- n_snps * c(0.5, 1, 2) + rnorm(length(n_snps)) * sqrt(n_snps)

test_that("the covariance of statistics is that of their sums and differences", {
  values <- numerators / n_snps
  values[2, ] <- values[2, ] + values[1, ]
  variance <- function(factors) {
    estimate_sums(new_block_sums(values, lengths, cells = rbind(1:2), factors = factors))$se^2
  }
  covariance <- crossprod(sums_deviations(new_block_sums(values, lengths)))
  expect_equal(covariance[1, 2], (variance(c(1, 1)) - variance(c(1, -1))) / 4)
  expect_equal(
    sqrt(covariance[3, 3]), twin_jackknife(twin_loo(values[3, ], lengths), lengths)[["se"]]
  )
})

test_that("cells with their own SNPs can be combined, and divided", {
  own <- function(cells, ...) new_block_sums(numerators, lengths, n_snps, cells = cells, ...)
  means <- rowSums(numerators) / rowSums(n_snps)
  expect_equal(estimate_sums(own(cbind(3:2)))$est, means[3:2])
  difference <- estimate_sums(own(rbind(c(3L, 1L)), factors = c(1, -1)))
  expect_equal(difference$est, means[[3]] - means[[1]])
  expect_equal(difference$se, sqrt(sum(1 / rowSums(n_snps)[-2])), tolerance = 0.25)
  ratio <- estimate_ratios(own(cbind(1L)), own(cbind(3L)))
  expect_equal(ratio$plain, means[[1]] / means[[3]])
  expect_equal(ratio$est, ratio$plain, tolerance = 1e-3)
})

test_that("errors can allow for blocks that go together, and only for those", {
  errors <- function(values, allows_tracts = TRUE) {
    estimate_sums(new_block_sums(values, rep(100, 1000)), allows_tracts = allows_tracts)
  }
  independent <- matrix(rnorm(4e6), 4000)
  plain <- errors(independent, FALSE)$se
  expect_gt(mean(errors(independent)$se == plain), 0.99)
  linked <- t(replicate(400, rnorm(1000) + c(arima.sim(list(ar = 0.87), 1000, sd = 0.25))))
  covers <- function(estimates) mean(abs(z_scores(estimates)) < qnorm(0.975))
  expect_lt(covers(errors(linked, FALSE)), 0.8)
  expect_gt(covers(errors(linked)), 0.92)
  deviations <- (linked[1, ] - mean(linked[1, ])) / sqrt(1000 * 999)
  lagged <- colSums(matrix(acf(deviations, 96, "covariance", FALSE)$acf[-1] * 1000, 8))
  kept <- which(cumsum(lagged <= 0) == 0)
  variance <- (sum(deviations^2) + 2 * sum(lagged[kept])) * 999 / (999 - 16 * length(kept))
  expect_equal(errors(linked)$se[[1]], sqrt(variance))
})

test_that("z and p are calibrated on few blocks", {
  estimates <- estimate_sums(new_block_sums(matrix(rnorm(4 * 5000), 5000), rep(100, 4)))
  expect_equal(mean(abs(z_scores(estimates)) > qnorm(0.975)), 0.05, tolerance = 0.2)
})

test_that("a handful of SNPs gives no error", {
  x <- mapped_genotypes(random_counts(rep(LETTERS[1:4], 3), 20), rep(LETTERS[1:4], 3), 200 * (1:20))
  expect_warning(result <- f4(x, "A", "B", "C", "D"), "30 SNPs", class = "popgeom_warning_estimate")
  expect_equal(is.na(est_and_se(result)), c(est = FALSE, se = TRUE))
})

test_that("f3 says whether it is divided by heterozygosity", {
  x <- autosomal_fixture()$x
  expect_output(print(f3(x, "a", "B", "C")), "f3, divided by the target's heterozygosity")
  expect_output(print(f3(x, "a", "B", "C", outgroupmode = TRUE)), "not divided")
  expect_output(
    print(f3(f2_from_geno(x, maxmiss = 1, verbose = FALSE), "a", "B", "C")), "not divided"
  )
})
