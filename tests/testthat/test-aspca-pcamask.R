test_that("pcamask takes the steps of Text S1, in every kernel", {
  withr::local_seed(1)
  alleles <- varying(as.matrix(masked_grid(18, 10, 600, drift = 0.08, kept = c(0.4, 0.9))$x))
  x <- as_genotypes(unname(alleles), ploidy = 1)
  args <- list(keys = point_keys(x$rows), k = 3L)
  start <- pcamask_start(args, colMeans(alleles, na.rm = TRUE), x$snps$pos, seed = 5)
  expected <- twin_pcamask(alleles, t(start$scores), start$loadings[-1, ], 24)
  expect_true(any(diff(expected$rates) < 0))
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    fit <- suppressWarnings(
      aspca(x, k = 3, method = "pcamask", seed = 5, max_sweeps = 25, tolerance = 1e-6)
    )
    expect_equal(fit$iterations$cost, expected$costs, tolerance = 1e-6)
    expect_equal(fit$iterations$rate[-1], expected$rates)
    expect_same_pcs(fit$scores, expected$scores, 1e-4)
  }
})

test_that("the twin's step is the gradient over the second derivative, by finite differences", {
  withr::local_seed(2)
  y <- matrix(rnorm(48), 6)
  observed <- matrix(runif(48) < 0.7, 6)
  a <- matrix(rnorm(12), 6)
  s <- matrix(rnorm(16), 2)
  cost <- function(shift) sum(((y - replace(a, 1, a[[1]] + shift) %*% s) * observed)^2)
  h <- 1e-3
  newton <- -(cost(h) - cost(-h)) * h / 2 / (cost(h) - 2 * cost(0) + cost(-h))
  step <- ((y - a %*% s) * observed) %*% t(s) / observed %*% t(s^2)
  expect_equal(step[[1]], newton, tolerance = 1e-6)
})

test_that("the cost never rises, seeds agree at the minimum, and complete data give prcomp", {
  withr::local_seed(3)
  data <- masked_grid()
  fits <- lapply(1:2, function(seed) aspca(data$x, k = 2, method = "pcamask", seed = seed))
  expect_true(all(diff(fits[[1]]$iterations$cost) <= 0))
  expect_false(fits[[1]]$iterations$cost[[1]] == fits[[2]]$iterations$cost[[1]])
  expect_equal(fits[[1]]$scores, fits[[2]]$scores, tolerance = 5e-3)
  expected <- prcomp(as.matrix(data$whole), rank. = 2)$x / sqrt(3000)
  expect_same_pcs(aspca(data$whole, k = 2, method = "pcamask")$scores, expected, 5e-3)
})
