# Objects as popgeom 0.1.0 saved them, by data-raw/saved-objects.R. The numbers are that version's.
# A later version's directory has only the objects that it lays out differently.

saved_path <- function(..., version = "0.1.0") test_path("fixtures", "saved", version, ...)
saved <- function(name, ...) readRDS(saved_path(paste0(name, ".rds"), ...))
expect_near <- function(values, expected) expect_equal(unname(values), expected, tolerance = 1e-4)

test_that("saved genotypes open, from memory and from a file that has moved", {
  x <- saved("genotypes")
  expect_output(print(x), "16 samples")
  expect_equal(sample_table(x)$pop, rep(c("Alder", "Fir", "Granite", "Harbor"), each = 4))
  expect_equal(snp_table(x)$pos[1:3], c(37140, 3056326, 6577744))
  expect_equal(unname(rowSums(as.matrix(x))[c(1:3, 16)]), c(151, 170, 162, 173))

  on_disk <- saved("on_disk")
  withr::local_dir(saved_path())
  expect_identical(as.matrix(on_disk), as.matrix(x))
})

test_that("saved calls and masked genotypes open, and agree", {
  calls <- saved("calls")
  expect_output(print(calls), "377 tracts")
  expect_equal(as.data.frame(calls)$end[1:3], c(28378145, 34796411, 76113689))
  masked <- saved("masked")
  expect_output(print(masked), "32 haplotypes")
  alleles <- as.matrix(masked)
  expect_equal(unname(rowSums(!is.na(alleles))[24:28]), c(300, 73, 102, 197, 160))
  expect_identical(as.matrix(quietly(mask_ancestry(saved("genotypes"), calls, "Forest"))), alleles)
})

test_that("a saved ancestry-specific PCA opens, and projects", {
  fit <- saved("aspca")
  expect_output(print(fit), "24 haplotypes")
  frame <- as.data.frame(fit)
  expect_near(frame$PC1[c(1, 9, 17)], c(-0.0189162, 0.0572344, -0.0854071))
  expect_near(frame$se_PC2[c(1, 9, 17)], c(0.0959639, 0.0746092, 0.2404318))
  projected <- quietly(predict(fit, saved("masked")))
  expect_near(projected$PC2[c(1, 9, 17)], c(-0.0583486, -0.1878572, -0.0732089))
  expect_no_error(ggplot2::ggplot_build(autoplot(fit)))
})

test_that("a saved F2 PCA and its rotation open, and project", {
  pca <- saved("f2_pca")
  expect_output(print(pca), "283 SNPs")
  scores <- c(-0.0974269, -0.1088640, 0.1661753, 0.0401156)
  expect_near(as.data.frame(pca)$PC1, scores)
  expect_near(as.data.frame(pca)$se_PC2, c(0.0135581, 0.0119519, 0.0151058, 0.0264729))
  expect_near(quietly(predict(pca, saved("genotypes")))$PC1, scores)
  expect_near(est_and_se(pc_f3(pca, "Harbor", "Alder", "Granite")), c(-0.0165873, 0.00387598))

  rotated <- saved("rotated")
  expect_output(print(rotated), "Alder to Granite")
  scores <- c(-0.1068936, -0.0929440, 0.1639442, 0.0358933)
  expect_near(as.data.frame(rotated)$PC1, scores)
  expect_near(quietly(predict(rotated, saved("genotypes")))$PC1, scores)
})

test_that("a saved f2 array and an f2 directory give their statistics", {
  admixture <- quietly(f3(saved("f2_array"), "Harbor", "Alder", "Granite"))
  expect_near(est_and_se(admixture), c(-0.0165873, 0.00387598))
  expect_near(quietly(f2(saved_path("f2")))$est, c(0.0782749, 0.0241371, 0.0199227))
  expect_near(quietly(fst(saved_path("f2")))$se, c(0.0253043, 0.0123604, 0.0180418))
})

test_that("saved arrays with a named third dimension give the same statistics", {
  for (name in c("f2_array", "f2_pca")) {
    f3_of <- if (name == "f2_pca") pc_f3 else f3
    admixture <- quietly(f3_of(saved(name, version = "0.2.0"), "Harbor", "Alder", "Granite"))
    expect_near(est_and_se(admixture), c(-0.0165873, 0.00387598))
  }
  for (version in c("0.1.0", "0.2.0")) {
    expect_error(fst(saved("f2_array", version = version)), class = "popgeom_error")
  }
})

test_that("genotypes and calls of 0.3.0 open, and know their files", {
  latest <- function(name) saved(name, version = "0.3.0")
  expected <- as.matrix(saved("genotypes"))
  expect_identical(as.matrix(latest("genotypes")), expected)
  expect_identical(as.matrix(latest("masked")), as.matrix(saved("masked")))
  expect_identical(as.data.frame(latest("calls")), as.data.frame(saved("calls")))
  pos <- c(100, 110, 120, 130, 140, 600, 610, 620, 630, 640, 1100)
  expect_equal(painted(latest("posteriors"), pos, "1", min_posterior = 0.9)[[1]], "FF.....SSSS")

  on_disk <- latest("on_disk")
  withr::local_dir(saved_path(version = "0.3.0"))
  expect_identical(as.matrix(on_disk), expected)
  expect_true(is_input("genotypes.bed", on_disk))
})

test_that("fits and arrays of 0.3.0 open, and project", {
  latest <- function(name) saved(name, version = "0.3.0")
  fit <- latest("aspca")
  expect_equal(summary(fit)$kind, c("noise", "noise"))
  expect_near(as.data.frame(fit)$PC1[c(1, 9, 17)], c(-0.0189162, 0.0572344, -0.085407))
  projected <- quietly(predict(fit, latest("masked")))
  expect_near(projected$PC2[c(1, 9, 17)], c(-0.0583486, -0.187857, -0.073209))

  scores <- list(
    f2_pca = c(-0.0946262, -0.105735, 0.161398, 0.0389624),
    rotated = c(-0.103821, -0.0902721, 0.159231, 0.0348615)
  )
  for (name in names(scores)) {
    expect_near(as.data.frame(latest(name))$PC1, scores[[name]])
    expect_near(quietly(predict(latest(name), latest("genotypes")))$PC1, scores[[name]])
  }
  admixture <- quietly(pc_f3(latest("f2_pca"), "Harbor", "Alder", "Granite"))
  expect_near(est_and_se(admixture), c(-0.0156473, 0.00374164))
  admixture <- quietly(f3(latest("f2_gaps"), "Harbor", "Alder", "Granite"))
  expect_near(est_and_se(admixture), c(0.0113399, 0.00500058))
})

test_that("fits of every version are migrated, and can be summarised and drawn", {
  for (name in c("aspca", "f2_pca", "rotated")) {
    for (version in c("0.1.0", "0.3.0")) {
      fit <- saved(name, version = version)
      expect_equal(up_to_date(fit)$version, current_version(class(fit)[[1]]))
      expect_equal(nrow(summary(fit)), ncol(fit$scores))
      expect_no_error(ggplot2::ggplot_build(autoplot(fit)))
    }
  }
})

test_that("fits of haplotypes open in both layouts, and place rows as they did", {
  expected <- list(
    haplotypes_2 = c(0.402428, -0.246374, -0.0372893, 0.0377514, 0.0130481, 0.0753587),
    haplotypes = c(0.274256, -0.196063, 0.031619, -0.0831882, -0.0794997, 0.068429)
  )
  for (name in names(expected)) {
    fit <- saved(name, version = "0.3.0")
    expect_output(print(fit), "160 haplotypes in 53 windows")
    placed <- predict(fit, fit$genotypes[25:32, ], se = TRUE)[c(1, 4, 8), ]
    expect_near(c(placed$PC1, placed$PC2), expected[[name]])
    expect_equal(nrow(snp_loadings(fit)), 160)
    expect_no_error(ggplot2::ggplot_build(autoplot(fit, type = "loadings")))
  }
})

test_that("a saved fit has its metadata, and the record of its making", {
  fit <- saved("metadata", version = "0.3.0")
  expect_identical(as.data.frame(fit)$region[c(1, 17)], c("Forest", "Admixed"))
  expect_identical(fit$settings$panel, c("Alder", "Fir"))
  expect_output(print(fit), "Ancestry: +Forest\nMask: +no trim")
  expect_identical(nrow(subset(fit$genotypes, region == "Forest")), 16L)
})

test_that("saved masks give sources, with their calls or without", {
  sources_of <- function(...) ancestry_sources(..., sources = c("Alder", "Fir"), blgsize = 5e7)
  expected <- sources_of(saved("genotypes"), saved("calls"), "Forest")
  expect_equal(sources_of(saved("masked_with_calls", version = "0.3.0")), expected)
  expect_equal(sources_of(saved("masked"))$weight, expected$weight)
  calls <- saved("calls_3", version = "0.3.0")
  expect_identical(as.data.frame(calls), as.data.frame(saved("calls")))
})

test_that("saved F2 fits know their outgroup, projected points and errors of the axes", {
  fit <- saved("f2_axes", version = "0.3.0")
  expect_output(print(fit), "Projected: Harbor")
  placed <- quietly(predict(fit, fit$genotypes))
  expect_near(placed$PC1, c(-0.0585003, -0.097933, 0.156433, 0.0671071))
  expect_near(placed$se_PC1, c(0.00933941, 0.020967, 0.0262846, 0.0197868))
  fit <- saved("f2_outgroup", version = "0.3.0")
  expect_output(print(fit), "Outgroup: Comet")
  expect_near(as.data.frame(fit)$PC1[c(1, 3, 7)], c(-0.0934036, 0.156796, -0.0310101))
  expect_error(pc_error(fit), "no F2")
})
