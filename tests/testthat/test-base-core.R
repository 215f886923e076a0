test_that("loadings, projections and their errors are the same with every instruction set", {
  withr::local_seed(1)
  pops <- rep(LETTERS[1:19], each = 3)
  snps <- data.frame(chr = 1, pos = 1:701 * 1e5, cm = 1:701 / 10)
  x <- as_genotypes(random_counts(pops, 701, missing = 0.1), pops, snps)
  results <- lapply(simd_variants(), function(simd) {
    withr::local_options(popgeom.simd = simd)
    pca <- quietly(f2_pca(x[pops != "A", ], maxmiss = 1))
    quietly(list(
      snp_loadings(pca, k = 3), predict(pca, x[pops == "A", ]),
      f4_angle(pca, "B", "C", "D", c("E", "S"))$se
    ))
  })
  expect_true(all(results[[1]][[3]] > 0))
  for (result in results[-1]) expect_equal(result, results[[1]], tolerance = 1e-10)
})

test_that("a long job says once that OpenMP is lacking, and only if it is", {
  rlang::reset_message_verbosity("popgeom_openmp")
  report <- core_job(NULL)$progress
  expect_message(report(0.5), if (machine()$threads == 0) "one thread" else NA)
  expect_silent(report(0.6))
})
