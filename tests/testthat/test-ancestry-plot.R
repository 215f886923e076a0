# Calls in which each person has `share` of the ancestry "A", and "B" with a low posterior.
two_way_calls <- function(share) {
  cut <- round(1000 * share)
  as_ancestry(data.frame(
    id = paste0("s", seq_along(share)), haplotype = 1, chr = "1",
    start = c(rep(1, length(cut)), cut + 1), end = c(cut, rep(1000, length(cut))),
    ancestry = rep(c("A", "B"), each = length(cut)), posterior = rep(c(1, 0.6), each = length(cut))
  ))
}

heights <- function(plot, ancestry) {
  bars <- ggplot2::layer_data(plot)
  bars <- bars[bars$group == match(ancestry, levels(droplevels(plot$data$ancestry))), ]
  (bars$ymax - bars$ymin)[c(TRUE, FALSE)]
}

test_that("global bars show each person's shares, sorted within populations or as asked", {
  calls <- two_way_calls(c(0.6, 0.9, 0.2, 0.7))
  plot <- autoplot(calls, type = "global")
  expect_equal(heights(plot, "A"), c(0.9, 0.7, 0.6, 0.2))
  expect_equal(heights(plot, "B"), c(0.1, 0.3, 0.4, 0.8))
  expect_equal(grep("^s\\d", drawn_text(plot), value = TRUE), c("s2", "s4", "s1", "s3"))
  expect_equal(heights(autoplot(calls, c("s3", "s2"), type = "global"), "A"), c(0.2, 0.9))
  expect_equal(heights(autoplot(calls, "s3", type = "global"), "A"), 0.2)
  plot <- autoplot(calls, type = "global", pops = c(s1 = "P", s2 = "{Q}", s3 = "{Q}", s4 = "P"))
  expect_equal(heights(plot, "A"), c(0.7, 0.6, 0.9, 0.2))
  expect_true(all(c("P", "{Q}") %in% drawn_text(plot)))
  unsure <- autoplot(calls, type = "global", min_posterior = 0.9)
  expect_equal(heights(unsure, "unknown"), c(0.1, 0.3, 0.4, 0.8))
  expect_error(autoplot(calls, pops = c(s1 = "P")), "global")
  plain <- as_ancestry(as.data.frame(calls)[1:6])
  expect_error(autoplot(plain, type = "global", min_posterior = 0.9), "needs posteriors")
})

test_that("the bars of a large cohort are means that keep the total", {
  withr::local_seed(1)
  share <- round(runif(5003, 0.01, 0.99), 3)
  calls <- two_way_calls(share)
  plot <- autoplot(calls, type = "global")
  widths <- diff(unique(plot$data$x))
  expect_lte(length(widths), 1000)
  expect_equal(sum(widths * heights(plot, "A")), sum(share))
  expect_match(caption_of(plot), "up to 6 people")
  pops <- setNames(rep(c("Few", "Many"), c(3, 5000)), paste0("s", 1:5003))
  plot <- autoplot(calls, type = "global", pops = pops)
  expect_equal(heights(plot, "A")[[1]], mean(share[1:3]))
  expect_match(caption_of(plot), "Small populations are widened")
})

test_that("bars take labels from genotypes, and show the mean shares of each chromosome", {
  calls <- read_ancestry(popgeom_example("msp"))
  labelled <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  bars <- function(pops) autoplot(calls, type = "global", pops = pops)$data
  expect_equal(bars(labelled), bars(popgeom_example("samples")))
  stone <- subset(summary(calls, by = "chromosome"), ancestry == "Stone")
  means <- tapply(stone$share, as.integer(stone$chr), mean)
  expect_equal(heights(autoplot(calls, type = "chromosomes"), "Stone"), as.vector(means))
})
