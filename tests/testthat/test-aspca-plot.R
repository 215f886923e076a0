test_that("the other plots show the fit's own numbers", {
  withr::local_seed(2)
  fit <- aspca(masked_grid()$x, k = 2, method = "pcamask")
  expect_equal(autoplot(fit, "scree")$data$share, summary(fit)$share)
  expect_equal(sort(autoplot(fit, "loadings", pcs = 2)$data$loading), sort(snp_loadings(fit)$PC2))
  expect_equal(autoplot(fit, "fraction")$data$score, c(fit$scores))
  front <- layer_with(autoplot(fit, "fraction", pcs = 2), "GeomPoint", 2)
  expect_equal(front$x, fit$rows$fraction[fit$masked])
  expect_equal(front$y, unname(fit$scores[fit$masked, 2]))
  steps <- autoplot(fit, "cost")$data
  expect_equal(steps$value[steps$panel == "Learning rate"], fit$iterations$rate[-1])
  withr::local_pdf(NULL)
  for (type in c("scores", "scree", "loadings", "fraction", "cost")) expect_silent(plot(fit, type))
})

test_that("unlabelled genotypes plot, and impossible plots say why", {
  withr::local_seed(3)
  fit <- aspca(as_genotypes(random_counts(rep(c("A", "B"), 5), 100)), k = 2)
  expect_equal(ggplot2::layer_data(autoplot(fit))$x, unname(fit$scores[, 1]))
  expect_equal(nrow(ggplot2::layer_data(autoplot(fit, "loadings"))), 200)
  expect_error(autoplot(fit, "cost"), "pcamask")
  expect_error(autoplot(fit, ellipses = TRUE), "se = TRUE")
  expect_error(autoplot(fit, pcs = 2:3), "from 1 to 2")
})
