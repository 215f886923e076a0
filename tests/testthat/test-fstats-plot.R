blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
forest <- c("Alder", "Birch", "Cedar", "Fir", "Willow")

# The name on the y axis beside each point, from the bottom up.
lines_of <- function(plot) {
  points <- layer_with(plot, "GeomPoint")
  axis <- plot$scales$get_scales("y")
  points$name <- axis$labels[match(points$y, axis$breaks)]
  points[order(points$y, points$PANEL), ]
}

test_that("a forest plot sorts its rows, and shows one and three standard errors", {
  result <- f4(blocks, "Comet", "Harbor", "Birch", c("Alder", "Cedar", "Fir", "Granite", "Market"))
  plot <- autoplot(result)
  sorted <- result[order(result$est), ]
  expect_equal(lines_of(plot)$name, sorted$pop4)
  expect_equal(lines_of(plot)$x, sorted$est)
  expect_equal(lines_of(plot)$fill != "white", abs(sorted$est) > 3 * sorted$se)
  expect_equal(layer_with(plot, "GeomLinerange")$xmax, result$est + 3 * result$se)
  expect_equal(layer_with(plot, "GeomLinerange", 2)$xmin, result$est - result$se)
  expect_equal(plot$labels$x, "f4(Comet, Harbor; Birch, X)")
  expect_equal(lines_of(autoplot(sorted[5:4, c(1:6)]))$name, sorted$pop4[4:5])
  expect_equal(lines_of(autoplot(result[1, ]))$name, result$pop4[[1]])
  expect_equal(lines_of(autoplot(result[c(1, 1), ]))$name, paste0(result$pop4[[1]], c("", " (2)")))
  withr::local_pdf(NULL)
  expect_silent(plot(result))
  expect_error(autoplot(result[0, ]), "no rows")
  expect_error(autoplot(result[-4]), "pop4")
})

test_that("several varying populations give panels if they are crossed, and long names if not", {
  result <- f4(blocks, "Comet", forest, "Granite", c("Harbor", "Market"))
  plot <- autoplot(result)
  expect_setequal(levels(plot$data$panel), c("Y = Harbor", "Y = Market"))
  points <- lines_of(plot)
  key <- paste(points$name, levels(plot$data$panel)[points$PANEL])
  expect_equal(points$x, result$est[match(key, paste(result$pop2, "Y =", result$pop4))])
  apart <- result[paste(result$pop2, result$pop4) %in% c("Alder Harbor", "Fir Market"), ]
  expect_setequal(lines_of(autoplot(apart))$name, c("Alder, Harbor", "Fir, Market"))
  both_ways <- f3(blocks, "Harbor", forest, forest)
  expect_equal(nrow(lines_of(autoplot(both_ways[both_ways$pop2 != both_ways$pop3, ]))), 10)
})

test_that("hundreds of rows are all drawn with both ends named, and missing ones are counted", {
  result <- f3(blocks)
  result$est[1:2] <- NA
  result$se[[3]] <- NA
  plot <- autoplot(result, n = 28)
  points <- lines_of(plot)
  expect_equal(points$x, sort(result$est))
  n <- nrow(points)
  expect_true(all(!is.na(points$name[c(1:10, n - 0:9)])))
  expect_true(sprintf("(%s more)", format(n - 20, big.mark = ",")) %in% drawn_text(plot))
  expect_match(caption_of(plot), "No estimate for 2 rows")
  expect_error(autoplot(result[1:2, ]), "no row has an estimate")
})

test_that("a heat map has each pair's value on both sides, with like beside like", {
  stone <- c("Flint", "Granite", "Marble")
  result <- fst(popgeom_example("plink"), c("Alder", "Flint", "Birch", "Granite", "Fir", "Marble"))
  plot <- autoplot(result)
  values <- with(plot$data, tapply(est, list(as.character(x), as.character(y)), c))
  expect_equal(values[cbind(result$pop1, result$pop2)], result$est)
  expect_equal(values, t(values))
  expect_equal(sum(changes(levels(plot$data$x) %in% stone)), 2)
  expect_equal(levels(plot$data$y), rev(levels(plot$data$x)))
  expect_equal(c(plot$labels$fill, autoplot(f2(blocks))$labels$fill), c("FST", "f2"))
  expect_equal(autoplot(result[order(result$est)[-1], ])$labels$fill, "FST")
  result$est[result$pop1 == "Alder"] <- NA
  expect_equal(caption_of(autoplot(result)), "No estimate for Alder.")
  expect_setequal(levels(autoplot(result)$data$x), c("Birch", "Fir", stone))
  expect_equal(nrow(ggplot2::layer_data(autoplot(f2(blocks, forest, stone)))), 15)
})

test_that("the plot and its title follow the statistic", {
  one <- autoplot(f2(blocks, "Fir", c("Alder", "Granite", "Willow")))
  expect_equal(one$labels$x, "f2(Fir, X)")
  expect_setequal(lines_of(one)$name, c("Alder", "Granite", "Willow"))
  pairs <- f2(blocks)
  expect_equal(autoplot(pairs[pairs$pop1 == "Fir" | pairs$pop2 == "Fir", ])$labels$x, "f2(Fir, X)")
  outgroup <- f3(blocks, "Comet", forest, forest)
  expect_equal(autoplot(outgroup, "heatmap")$labels$fill, "f3(Comet; Y, X)")
  expect_error(autoplot(f3(blocks), "heatmap"), "two populations that vary")
  prefix <- popgeom_example("plink")
  d <- f4(prefix, "Comet", forest, "Flint", "Harbor", f4mode = FALSE, verbose = FALSE)
  expect_match(autoplot(d)$labels$x, "^D\\(Comet, X")
  ratio <- qpf4ratio(blocks, c("Marble", "Comet", "Harbor", "Alder", "Granite"))
  expect_equal(lines_of(autoplot(ratio))$x, ratio$alpha)
})

test_that("names as long as the AADR's leave half of a journal's column to the data", {
  withr::local_pdf(NULL)
  long <- function(result) {
    is_pop <- startsWith(names(result), "pop")
    result[is_pop] <- lapply(result[is_pop], paste0, "_Samara_EBA_Yamnaya_published.AG")
    autoplot(result)
  }
  for (plot in list(long(f2(blocks, forest)), long(f4(blocks, "Comet", forest, "Elm", "Flint")))) {
    expect_lt(grid::convertWidth(sum(ggplot2::ggplotGrob(plot)$widths), "mm", TRUE), 89 / 2)
    expect_lte(max(nchar(unlist(strsplit(drawn_text(plot), "[\n]")))), 46)
  }
})
