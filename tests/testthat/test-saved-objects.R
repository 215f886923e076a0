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
