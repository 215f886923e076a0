points_of <- function(plot, which = 1) layer_with(plot, "GeomPoint", which)

# For each of `x`, the first place where it is found: equal for two vectors that group alike.
firsts <- function(x) match(x, x)

test_that("references are behind and named at their means, and masked rows grow with fraction", {
  withr::local_seed(1)
  data <- masked_grid()
  fit <- aspca(data$x, k = 3, se = TRUE)
  plot <- autoplot(fit, pcs = c(2, 1))
  expect_equal(points_of(plot)$x, unname(fit$scores[!data$is_masked, 2]))
  by_size <- order(-fit$rows$fraction[data$is_masked])
  expect_equal(points_of(plot, 2)$y, unname(fit$scores[data$is_masked, 1][by_size]))
  expect_true(all(diff(points_of(plot, 2)$size) <= 0))
  names <- names_on(plot)
  expect_equal(names$label, paste0("ref", 1:9))
  expect_equal(names$x, as.vector(tapply(fit$scores[, 2], fit$rows$pop, mean)[names$label]))
  expect_match(plot$labels$x, "^PC2 \\([0-9.]+%\\)")
  fit$ancestry <- c("AFR", "EUR")
  expect_match(autoplot(fit)$labels$y, "^AFR \\+ EUR PC2 \\(")
  with_ellipses <- autoplot(fit, ellipses = TRUE)
  unknown <- sum(is.na(as.data.frame(fit)$se_PC1))
  expect_length(unique(layer_with(with_ellipses, "GeomPolygon")$group), 40 - unknown)
  expect_match(caption_of(with_ellipses), paste(unknown, "rows"))
})

test_that("58 reference and 47 other groups can all be identified in one column of a journal", {
  withr::local_seed(2)
  modern <- sprintf("Modern%02d", 1:58)
  ancient <- sprintf("Ancient_group_%02d", 1:47)
  plot <- autoplot(cloud_fit(rep(modern, 10), rep(ancient, 3)))
  expect_equal(nrow(unique(points_of(plot)[c("colour", "symbol")])), 58)
  expect_equal(nrow(unique(points_of(plot, 2)[c("fill", "shape")])), 47)
  expect_true(all(ancient %in% drawn_text(plot)))
  withr::local_pdf(NULL, width = 89 / 25.4, height = 140 / 25.4)
  legend_width <- function(plot) {
    table <- ggplot2::ggplotGrob(plot)
    legend <- table$grobs[[grep("^guide-box(-bottom)?$", table$layout$name)]]
    widest <- Filter(function(grob) inherits(grob, "gtable"), legend$grobs)[[1]]
    grid::convertWidth(sum(widest$widths), "mm", TRUE)
  }
  expect_lt(legend_width(plot), 89 - 2)
  expect_lt(legend_width(autoplot(cloud_fit("A", rep(paste0("Cohort_", 1:32), 2)))), 89 - 2)
  print(plot)
  grid::grid.force()
  expect_setequal(grid::grid.get("names", grep = TRUE)$label, modern)
})

test_that("groups past a legend's length are named, and those past that are counted", {
  withr::local_seed(3)
  pops <- function(prefix, n) rep(paste0(prefix, seq_len(n)), 2)
  expect_length(names_on(autoplot(cloud_fit(pops("a", 5), pops("b", 56))))$label, 61)
  fit <- cloud_fit(pops("a", 5), pops("b", 200))
  expect_equal(names_on(autoplot(fit))$label, paste0("a", 1:5))
  expect_match(caption_of(autoplot(fit)), "Too many to name: 200 populations.")
  expect_length(names_on(autoplot(fit, labels = TRUE))$label, 205)
  expect_match(caption_of(autoplot(fit, colour = "pop")), "Too many for a legend: 200 colours")
  expect_length(unique(points_of(autoplot(fit), 2)$fill), 1)
  long <- c("Germany_IronAge_Celts_SouthernAncestry", "Germany_IronAge_Celts")
  expect_true(all(long %in% drawn_text(autoplot(cloud_fit(rep(long, 2))))))
  chosen <- names_on(autoplot(fit, labels = c("b7", "s1")))
  expect_equal(chosen$x[match("s1", chosen$label)], fit$scores[[1, 1]])
  expect_setequal(chosen$label, c("b7", "s1"))
  expect_length(autoplot(fit, labels = FALSE)$layers, 2)
  expect_error(autoplot(fit, labels = "c1"), "Can't find")
})

test_that("colour shows any column, with one meaning in the back and in front", {
  withr::local_seed(4)
  site <- rep(c("{a}", "50%s", NA, "NA"), 10)
  age <- c(1:20, 11:30)
  fit <- cloud_fit(rep(c("A", "B"), 10), rep("C", 20), x = site, `age (years)` = age, today = 0)
  fit$rows$fraction[] <- 1
  plot <- autoplot(fit, colour = "x")
  back <- points_of(plot, 2)
  expect_equal(back$x, unname(fit$scores[1:20, 1][!is.na(site[1:20])]))
  expect_equal(firsts(back$colour), firsts(rep(1:3, 5)))
  expect_equal(points_of(plot, 4)$fill, back$colour)
  expect_equal(points_of(plot, 3)$x, unname(fit$scores[20 + which(is.na(site[1:20])), 1]))
  expect_match(caption_of(plot), "Pale grey: no x.", fixed = TRUE)
  expect_true(all(c("{a}", "50%s", "NA") %in% drawn_text(plot)))
  plot <- autoplot(fit, color = "age (years)")
  expect_equal(points_of(plot)$colour[11:20], points_of(plot, 2)$fill[1:10])
  expect_length(unique(points_of(plot, 2)$fill), 20)
  expect_equal(sum(drawn_text(plot) %in% "age (years)"), 1)
  expect_equal(points_of(autoplot(fit, colour = "today")), points_of(autoplot(fit)))
  expect_equal(points_of(autoplot(fit, colour = age), 2), points_of(plot, 2))
  days <- autoplot(fit, colour = as.Date("2000-01-01") + 365 * age)
  expect_true(all(c("2005", "2015", "2025") %in% drawn_text(days)))
  expect_error(autoplot(fit, colour = 1:3), "each of the 40 rows")
  expect_error(autoplot(fit, colour = "red"), "Can't find", class = "popgeom_error_argument")
  expect_error(autoplot(fit, colour = c(Z = "z")), "named by population")
})

test_that("a named vector groups references, in its own order, for any colour scale", {
  withr::local_seed(5)
  pops <- paste0("ref", 1:9)
  fit <- cloud_fit(rep(pops, 3), rep(c("mix1", "mix2"), 3))
  region <- setNames(factor(rep(c("North", "South"), 4:5), c("South", "East", "North")), pops)
  plot <- autoplot(fit, colour = region)
  expect_equal(intersect(drawn_text(plot), levels(region)), c("South", "North"))
  expect_length(unique(points_of(plot, 2)$fill), 2)
  own <- c(North = "red", South = "blue")
  plot <- suppressMessages(plot + ggplot2::scale_colour_manual(values = own))
  colour_of <- function(pop) unname(own[as.character(region[pop])])
  expect_equal(points_of(plot)$colour, colour_of(rep(pops, 3)))
  expect_equal(names_on(plot)$colour, colour_of(pops))
})

test_that("a crowd of many groups is drawn as means and ellipses, under the references", {
  withr::local_seed(6)
  groups <- rep(paste0("g", 1:8), 500)
  fit <- cloud_fit(rep(c("A", "B"), 10), groups)
  plot <- autoplot(fit)
  expect_equal(points_of(plot, 2)$x, unname(fit$scores[1:20, 1]))
  rows <- as.data.frame(fit)[-(1:20), ]
  means <- sapply(split(rows, groups), function(each) weighted.mean(each$PC1, each$fraction))
  expect_equal(points_of(plot, 3)$x, unname(means))
  # Half of a standard normal lies within this distance of its centre.
  edge <- layer_with(plot, "GeomPolygon")
  radius <- tapply(edge$x, edge$group, function(x) diff(range(x)) / 2)
  expect_equal(mean(radius), sqrt(2 * log(2)), tolerance = 0.03)
  expect_equal(nrow(points_of(autoplot(fit, style = "points"), 2)), 4000)
  expect_true("fraction" %in% drawn_text(autoplot(fit, colour = "fraction")))
  for (style in c("centres", "density")) {
    expect_silent(ggplot2::ggplot_build(autoplot(fit, colour = 1, style = style)))
  }
})

test_that("contours hold their shares of a crowd, and the rest are dots", {
  withr::local_seed(7)
  fit <- cloud_fit(rep("A", 10), rep("Cohort", 20000))
  plot <- autoplot(fit)
  rings <- layer_with(plot, "GeomPolygon")
  centre <- colMeans(fit$scores[-(1:10), ])
  radius <- tapply(sqrt((rings$x - centre[[1]])^2 + (rings$y - centre[[2]])^2), rings$group, mean)
  expect_equal(sort(as.vector(radius)), sqrt(qchisq(c(0.5, 0.8, 0.95), 2)), tolerance = 0.02)
  expect_equal(nrow(points_of(plot)) / 20000, 0.05, tolerance = 0.05)
  few <- autoplot(cloud_fit(rep(c("A", "B"), c(9, 1))), style = "density")
  expect_equal(nrow(points_of(few)), 10)
})

test_that("thinning keeps a small group on top, and a dot near every row", {
  withr::local_seed(8)
  fit <- cloud_fit(rep(c("Small", "Large"), c(5, 15000)))
  fit$scores[] <- rnorm(length(fit$scores))
  dots <- points_of(autoplot(fit))
  expect_lt(nrow(dots), 12000)
  expect_true(all(fit$scores[1:5, 1] %in% tail(dots$x, 10)))
  gap <- apply(fit$scores[1:300, ], 1, \(at) min((dots$x - at[[1]])^2 + (dots$y - at[[2]])^2))
  expect_lt(sqrt(max(gap)), diff(range(fit$scores)) / 150)
})

test_that("panels split the front over all references, or all rows over a grey copy", {
  withr::local_seed(9)
  fit <- cloud_fit(rep(c("A", "B"), 5), rep(c("C", "D", "E"), 7), age = c(rep(NA, 11), 1:20))
  plot <- autoplot(fit, facet = "pop")
  expect_equal(c(table(points_of(plot)$PANEL)), rep(10, 3), ignore_attr = TRUE)
  front <- points_of(plot, 2)
  expect_equal(c("C", "D", "E")[front$PANEL], fit$rows$pop[match(front$x, fit$scores[, 1])])
  expect_true(all(c("A", "B") %in% drawn_text(plot)))
  expect_equal(names_on(autoplot(fit, facet = "pop", labels = "A"))$PANEL, factor(1:3))
  ranges <- c(paste("age", c(1, 6, 11, 16), "to", 1:4 * 5), "unknown")
  expect_equal(levels(autoplot(fit, facet = "age")$data$panel), ranges)
  plain <- autoplot(cloud_fit(rep(c("A", "B"), 5)), facet = "pop")
  expect_equal(c(nrow(points_of(plain)), nrow(points_of(plain, 2))), c(20, 10))
  expect_error(autoplot(cloud_fit(paste0("p", 1:65)), facet = "pop"), "at most 64")
  expect_error(autoplot(fit, facet = c(A = "a")), "no value")
})

test_that("projected rows are drawn on every kind of fit, each with its own ellipse", {
  x <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  new <- x[x$rows$pop %in% c("Harbor", "Market", "Bridge"), ]
  known <- x[x$rows$pop %in% c("Alder", "Fir", "Flint", "Granite"), ]
  fits <- list(aspca(known, k = 2), f2_pca(known))
  placed <- list(predict(fits[[1]], new, rows = "population", se = TRUE), predict(fits[[2]], new))
  for (i in 1:2) {
    chosen <- placed[[i]][3:2, ]
    plot <- autoplot(fits[[i]], projected = chosen, ellipses = TRUE)
    expect_equal(points_of(plot, 2)$x, chosen$PC1)
    expect_true(all(chosen$pop %in% names_on(plot)$label))
    edge <- layer_with(plot, "GeomPolygon", i)
    reach <- unname(c(tapply(edge$x, edge$group, max))) - chosen$PC1
    expect_equal(reach, sqrt(qchisq(0.95, 2)) * chosen$se_PC1)
    turned <- rotate_pca(fits[[i]], "Alder", "Granite")
    added <- predict(turned, new)
    added$PC1[[1]] <- NA
    plot <- autoplot(turned, projected = added)
    expect_equal(sort(points_of(plot, 2)$x), sort(added$PC1))
    expect_match(caption_of(plot), "Not shown, for too few SNPs")
    expect_setequal(with(names_on(plot), label[fontface == "bold"]), c("Alder", "Granite"))
  }
  expect_error(autoplot(fits[[1]], projected = placed[[1]][1:3]), "result of `predict\\(\\)`")
})

test_that("individuals of an F2 PCA take the colour and name of their population", {
  pops <- c("Alder", "Fir", "Flint")
  pca <- f2_pca(popgeom_example("plink"), pops = pops, individuals = TRUE)
  plot <- autoplot(pca)
  expect_equal(firsts(points_of(plot)$colour), firsts(plot$data$pop))
  expect_setequal(names_on(plot)$label, pops)
})

test_that("a population that is both masked and projected has two symbols", {
  withr::local_seed(10)
  fit <- cloud_fit(rep("A", 5), rep("B", 5))
  plot <- autoplot(fit, projected = data.frame(pop = "B", PC1 = 0, PC2 = 0))
  expect_true(all(c("B", "B (projected)") %in% drawn_text(plot)))
})

test_that("a sample table's columns colour masked, reference and projected rows", {
  x <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  table <- transform(sample_table(x)[c("id", "pop")], date = seq_along(id))
  x <- read_genotypes(popgeom_example("vcf"), table)
  fit <- aspca(x, popgeom_example("msp"), "Stone", panel = c("Flint", "Granite"), k = 2)
  placed <- predict(fit, x[x$rows$pop == "Marble", ])
  plot <- autoplot(fit, colour = "date", projected = placed)
  rows <- rbind(as.data.frame(fit), placed)
  drawn <- c(points_of(plot)$colour, points_of(plot, 2)$fill)
  at <- match(c(points_of(plot)$x, points_of(plot, 2)$x), rows$PC1)
  scale <- ggplot2::scale_colour_viridis_c(end = 0.95, limits = range(rows$date))
  expect_equal(drawn, scale$map(table$date[match(rows$id[at], table$id)]))
  expect_length(drawn, nrow(rows))
  expect_match(plot$labels$x, "^Stone PC1")
})

test_that("a long column has the title that was typed, and dates stay dates", {
  withr::local_seed(11)
  fit <- cloud_fit(rep(c("A", "B"), 10), when = as.Date("2020-01-01") + 10 * 0:19)
  header <- paste("Date mean in BP", strrep("and so on ", 10))
  fit$rows[[header]] <- 1:20 * 310
  text <- drawn_text(autoplot(fit, colour = "Date mean"))
  expect_setequal(grep("^Date|000$", text, value = TRUE), c("Date mean", "1000", "3000", "5000"))
  expect_lte(nchar(autoplot(fit, colour = header)$labels$colour), 40)
  expect_equal(levels(autoplot(fit, facet = "Date mean")$data$panel)[[1]], "Date mean 310 to 1550")
  expect_true("2020-04" %in% drawn_text(autoplot(fit, colour = "when")))
  first <- levels(autoplot(fit, facet = "when")$data$panel)[[1]]
  expect_equal(first, "when 2020-01-01 to 2020-02-10")
})

test_that("references keep their names and colours when colour tells of the others", {
  withr::local_seed(12)
  region <- rep(c("Europe", "Africa"), c(10, 60))
  fit <- cloud_fit(rep(c("A", "B"), 5), rep(paste0("g", 1:30), 2), region = region, age = 1:70)
  plot <- autoplot(fit, colour = "region")
  expect_equal(points_of(plot), points_of(autoplot(fit)))
  expect_match(caption_of(plot), "All references have the region Europe. Stars mark the means")
  expect_equal(names_on(autoplot(fit, colour = "age"))$label, c("A", "B"))
  expect_match(caption_of(autoplot(fit, colour = "age")), "Too many to name: 30 populations")
})

test_that("unlabelled rows have a key, and the key of sizes spans the rows' fractions", {
  withr::local_seed(13)
  fit <- cloud_fit(rep("A", 5), rep(NA, 3))
  fit$rows$fraction[6:8] <- c(0.04, 0.1, 0.2)
  expect_true(all(c("unlabelled", "4%", "12%", "20%") %in% drawn_text(autoplot(fit))))
})

test_that("an F2 PCA marks the points that did not shape its axes", {
  inner <- c("Alder", "Fir", "Flint", "Granite", "Comet")
  pca <- f2_pca(popgeom_example("plink"), pops = c(inner, "Harbor"), axes = inner)
  x_of <- function(pop) unname(pca$scores[pca$rows$pop == pop, 1])
  expect_equal(points_of(autoplot(pca), 2)$x, x_of("Harbor"))
  expect_null(autoplot(pca)$labels$caption)
  pca$shapes_axes[pca$rows$pop == "Fir"] <- FALSE
  expect_equal(points_of(autoplot(pca), 2)$x, x_of("Fir"))
  expect_match(caption_of(autoplot(pca)), "Ringed points")
})
