layers_of <- function(plot) ggplot2::ggplot_build(plot)$data

test_that("the score plot draws references behind, and masked rows sized by fraction", {
  withr::local_seed(1)
  data <- masked_grid()
  fit <- aspca(data$x, k = 3, se = TRUE)
  plot <- autoplot(fit, pcs = c(2, 1))
  layers <- layers_of(plot)
  expect_equal(layers[[1]]$x, unname(fit$scores[!data$is_masked, 2]))
  by_size <- order(-fit$rows$fraction[data$is_masked])
  expect_equal(layers[[2]]$y, unname(fit$scores[data$is_masked, 1][by_size]))
  expect_true(all(diff(layers[[2]]$size) <= 0))
  expect_setequal(setdiff(layers[[4]]$label, ""), paste0("ref", 1:9))
  expect_match(plot$labels$x, "^PC2 \\([0-9.]+%\\)")
  with_ellipses <- autoplot(fit, ellipses = TRUE)
  unknown <- sum(is.na(as.data.frame(fit)$se_PC1))
  expect_length(unique(layers_of(with_ellipses)[[1]]$group), 40 - unknown)
  expect_match(with_ellipses$labels$caption, paste(unknown, "rows"))
})

test_that("references take the colours of their groups, and names can be chosen", {
  withr::local_seed(1)
  data <- masked_grid()
  fit <- aspca(data$x, k = 2)
  region <- setNames(rep(c("North", "South"), 4:5), paste0("ref", 1:9))
  layers <- layers_of(autoplot(fit, colour = region, labels = c("ref2", "mix3")))
  groups <- region[fit$rows$pop[!data$is_masked]]
  expect_equal(match(layers[[1]]$colour, layers[[1]]$colour), match(groups, groups))
  expect_setequal(layers[[4]]$label, c("ref2", "mix3", ""))
  expect_length(layers_of(autoplot(fit, labels = FALSE)), 2)
  expect_error(autoplot(fit, colour = "red"), "named by population")
})

test_that("the other plots show the fit's own numbers", {
  withr::local_seed(2)
  fit <- aspca(masked_grid()$x, k = 2, method = "pcamask")
  expect_equal(autoplot(fit, "scree")$data$share, summary(fit)$share)
  expect_equal(sort(autoplot(fit, "loadings", pcs = 2)$data$loading), sort(snp_loadings(fit)$PC2))
  expect_equal(autoplot(fit, "fraction")$data$score, c(fit$scores))
  steps <- autoplot(fit, "cost")$data
  expect_equal(steps$value[steps$panel == "Learning rate"], fit$iterations$rate[-1])
  withr::local_pdf(NULL)
  for (type in c("scores", "scree", "loadings", "fraction", "cost")) expect_silent(plot(fit, type))
})

test_that("unlabelled genotypes plot, and impossible plots say why", {
  withr::local_seed(3)
  fit <- aspca(as_genotypes(random_counts(rep(c("A", "B"), 5), 100)), k = 2)
  expect_equal(layers_of(autoplot(fit))[[1]]$x, unname(fit$scores[, 1]))
  expect_equal(nrow(layers_of(autoplot(fit, "loadings"))[[1]]), 200)
  expect_error(autoplot(fit, "cost"), "pcamask")
  expect_error(autoplot(fit, ellipses = TRUE), "se = TRUE")
  expect_error(autoplot(fit, pcs = 2:3), "from 1 to 2")
})
