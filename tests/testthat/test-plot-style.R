test_that("labs() sets the title of every axis and legend", {
  withr::local_seed(1)
  pca <- f2_pca(popgeom_example("plink"))
  fit <- aspca(masked_grid()$x, k = 2, method = "pcamask")
  calls <- read_ancestry(popgeom_example("msp"))
  spectrum <- pc_spectrum(pca, "Comet", c("Wren", "Fir"))
  with_legend <- list(
    autoplot(fit), autoplot(fit, "fraction"), autoplot(fit, "cost"), autoplot(calls),
    autoplot(calls, "Harbor01"), autoplot(pca, colour = 3), autoplot(pc_error(pca)),
    autoplot(f3_circle(pca, "Alder", "Granite")), autoplot(spectrum),
    autoplot(f4_angle(pca, "Wren", "Flint", "Alder", "Fir"))
  )
  without <- list(
    autoplot(fit, "scree"), autoplot(fit, "loadings"), autoplot(spectrum, "box"),
    autoplot(pcs_needed(pca, "Alder", "Fir"))
  )
  titles <- ggplot2::labs(x = "_x", y = "_y", colour = "_key", fill = "_key", shape = "_key")
  drawn <- function(plot) sort(grep("^_", drawn_text(plot + titles), value = TRUE))
  for (plot in with_legend) expect_equal(drawn(plot), c("_key", "_x", "_y"))
  for (plot in without) expect_equal(drawn(plot), c("_x", "_y"))
})

test_that("an added scale brings its own guide", {
  circle <- autoplot(f3_circle(f2_pca(popgeom_example("plink")), "Alder", "Granite"))
  expect_equal(sum(drawn_text(circle) == "Exact F3"), 1)
  no_legend <- list(
    ggplot2::scale_colour_hue(guide = "none"), ggplot2::scale_shape(guide = "none")
  )
  expect_false(any(grepl("Negative", drawn_text(circle + no_legend))))
  n_ticks <- function(guide) {
    axis <- ggplot2::scale_x_continuous(breaks = 0, labels = "tick", guide = guide)
    sum(drawn_text(circle + axis) == "tick")
  }
  expect_equal(c(n_ticks(ggplot2::guide_axis()), n_ticks(ggplot2::guide_none())), 1:0)
})

test_that("a heat map's legend and the titles of best_pcs() are short enough for one column", {
  pca <- f2_pca(popgeom_example("plink"))
  spectrum <- pc_spectrum(pca, "Comet", "Wren")
  values <- c("est", "contribution", "cumulative")
  spectrum[values] <- spectrum[values] * 0.00105 / spectrum$est[[1]]
  ticks <- grep("^-?0", drawn_text(autoplot(spectrum)), value = TRUE)
  expect_equal(ticks, c("-0.0007", "0", "0.0007"))
  text <- drawn_text(autoplot(best_pcs(pca, "Harbor", "Granite", "Willow", "Market")))
  widest <- function(text) max(nchar(unlist(strsplit(text, "\n"))))
  expect_lte(widest(grep("two PCs", text, value = TRUE)), 24)
  expect_lte(widest(text), 42)
})

test_that("wrapping keeps every letter, and breaks a name only if it must", {
  expect_equal(wrapped("f4(Aa, Bb; Cc, Dd)", 15), "f4(Aa, Bb;\nCc, Dd)")
  expect_equal(wrapped(c("ab cd_ef", "ab_cd_ef_gh_ij"), 6), c("ab\ncd_ef", "ab_cd_\nef_gh_\nij"))
  expect_equal(wrapped(c("abcdefgh", "abcde_", "", NA), 6), c("abcdefgh", "abcde_", "", NA))
})
