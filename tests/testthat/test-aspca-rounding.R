# Past a million genotypes, the sweeps of the start multiply rounded numbers.

test_that("rounded sweeps give the PCs of the SVD, beside a PC that is 100 times the noise", {
  withr::local_seed(1)
  pops <- rep(LETTERS[1:5], c(100, 80, 60, 40, 21))
  counts <- random_counts(pops, 4001, drift = 0.05)
  counts[pops == "B", 1:2000] <- 2L - counts[pops == "B", 1:2000]
  truth <- svd(scale(counts / 2, scale = FALSE), 10, 0)
  fit <- aspca(as_genotypes(counts))
  expect_gt(fit$convergence$strength[[1]], 50)
  expect_same_pcs(fit$scores[, 1:4], truth$u[, 1:4] %*% diag(truth$d[1:4]) / sqrt(4001), 5e-4)
  # PCs of noise have nearly the variance that they would settle at.
  expect_gt(min(fit$variance / (truth$d[1:10]^2 / 4001 / 300)), 0.97)
})

test_that("rounded sweeps give the same noise on any kernel, thread count and memory budget", {
  withr::local_seed(2)
  pops <- rep(LETTERS[1:3], 90)
  for (missing in c(0, 0.2)) {
    x <- as_genotypes(random_counts(pops, 5000, missing = missing, drift = 0.1))
    fit <- aspca(x, threads = 1)
    expect_identical(aspca(x, threads = 2, maxmem = 0)$scores, fit$scores)
    for (simd in simd_levels) {
      other <- withr::with_options(list(popgeom.simd = simd), aspca(x))
      expect_same_pcs(other$scores, fit$scores, 1e-3)
    }
  }
})

test_that("rows of tiny weight are placed as well as the others by rounded sweeps", {
  withr::local_seed(3)
  counts <- random_counts(rep(LETTERS[1:3], 90), 4000, drift = 0.1)
  x <- as_genotypes(counts)
  weights <- stats::setNames(rep(1e-6, 6), rownames(counts)[1:6])
  settled <- aspca(x, k = 2, weights = weights, robust = FALSE)
  expect_same_pcs(aspca(x, k = 2, weights = weights)$scores[1:6, ], settled$scores[1:6, ], 5e-3)
})

test_that("large data do not wait for linked noise, and their real PCs are the same", {
  withr::local_seed(4)
  pops <- rep(LETTERS[1:3], 70)
  counts <- random_counts(pops, 1000, drift = 0.1)[, rep(1:1000, each = 6)]
  counts[runif(length(counts)) < rep_len(c(0, 0.3, 0.6, 0.9), 210)] <- NA
  x <- on_chromosomes(counts, pops)
  patient <- aspca(x)
  local_replaced(most_patient_size = function() 0)
  quick <- aspca(x)
  expect_true(quick$convergence$converged)
  expect_lt(quick$convergence$sweeps, patient$convergence$sweeps)
  expect_equal(quick$kind, rep(c("structure", "noise"), c(2, 8)))
  expect_same_pcs(quick$scores[, 1:2], patient$scores[, 1:2], 5e-3)
})
