test_that("qpAdm's intervals are 95% ones, and may reach past 0 and 1", {
  weights <- tibble::tibble(target = "T", left = c("A", "B"), weight = c(0.95, 0.05), se = 0.1)
  bars <- layer_with(weights_plot(weights), "GeomLinerange")
  expect_equal(c(bars$xmin, bars$xmax), c(0.754, -0.146, 1.146, 0.246), tolerance = 1e-4)
  expect_equal(bars$y, c(1.5, 0.5))
})

test_that("sources are sorted by weight, and their mixtures can be drawn over panels", {
  x <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  calls <- read_ancestry(popgeom_example("msp"))
  sources <- c("Alder", "Cedar", "Fir")
  mixture <- ancestry_sources(x, calls, "Forest", sources = sources)
  for (target in c("Harbor", "Market")) {
    points <- layer_with(autoplot(mixture[mixture$target == target, ]), "GeomPoint")
    expect_false(is.unsorted(points$x[order(points$y)]))
  }
  fit <- aspca(x, calls, "Forest", panel = sources, k = 2)
  ties <- layer_with(autoplot(mixture, fit, facet = "pop"), "GeomSegment")
  weights <- mixture$weight[mixture$weight >= 0.02]
  expect_equal(ties$linewidth[ties$PANEL == 2], 0.1 + 1.5 * weights)
})
