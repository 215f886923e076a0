genotypes <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
calls <- read_ancestry(popgeom_example("msp"))

test_that("a fit knows its call, settings, version, ancestry and mask", {
  n_pcs <- 2
  fit <- aspca(genotypes, calls, "Forest", k = n_pcs, trim = "1 Mb")
  expect_identical(fit$call, quote(
    aspca(x = genotypes, ancestry = calls, keep = "Forest", k = n_pcs, trim = "1 Mb")
  ))
  expected <- list(k = 2, method = "regularized", outlier_sd = 6, trim = "1 Mb")
  expect_identical(fit$settings[names(expected)], expected)
  expect_identical(fit$popgeom_version, as.character(utils::packageVersion("popgeom")))
  expect_identical(fit$ancestry, "Forest")
  expect_output(print(fit), "Ancestry: +Forest\nMask: +1 Mb trimmed at each switch, any posterior")

  pca <- f2_pca(mask_ancestry(genotypes, calls, side_by_side = c("Stone", "Forest")), blgsize = 2e7)
  expect_identical(pca$ancestry, c("Stone", "Forest"))
  expect_identical(pca$settings[c("robust", "blgsize")], list(robust = TRUE, blgsize = 2e7))
  expect_output(print(pca), "Ancestry: +Stone, Forest\nMask: +no trim")
  expect_null(aspca(genotypes, k = 2)[["ancestry"]])
})

test_that("the record holds no data, however the fit was called", {
  table <- utils::read.delim(popgeom_example("samples"))
  arguments <- list(genotypes, calls, "Forest", table, 2, keepsnps = colnames(genotypes))
  fits <- list(
    do.call(aspca, arguments), do.call(f2_pca, list(genotypes, table, blgsize = 2e7)),
    lapply(list(genotypes), aspca, k = 2)[[1]],
    (function(...) aspca(...))(genotypes, k = 2),
    rlang::inject(aspca((function(x) x)(!!genotypes), k = 2))
  )
  for (fit in fits) expect_lt(length(serialize(fit[c("call", "settings")], NULL)), 3000)
  expect_identical(fits[[1]]$call[[1]], quote(aspca))
  expect_identical(fits[[1]]$settings$pops, quote(`<data.frame>`))
})
