forest <- c("Alder", "Birch", "Cedar", "Elm", "Fir", "Willow")
genotypes <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
calls <- read_ancestry(popgeom_example("msp"))

test_that("lost members of the cohort are told from samples outside the panel", {
  people <- sample_table(genotypes)
  member <- unique(as.data.frame(calls)$id)[[1]]
  reference <- people$id[people$pop == "Fir"][[1]]
  fit <- aspca(
    genotypes, calls, "Forest",
    k = 2, panel = forest, exclude = c(member, reference), min_fraction = 0
  )
  n_outside <- sum(!people$pop %in% forest & !people$id %in% as.data.frame(calls)$id)
  expect_output(print(fit), paste0("Cohort: +dropped 1 sample [(]", member, "[)]"))
  expect_output(print(fit), paste0("Dropped: +1 sample [(]", reference, "[)]: excluded"))
  expect_output(print(fit), paste("Unused: +", n_outside, "samples outside the panel"))
})

test_that("references of another continent get a hint, on any scale", {
  for (scale in c(FALSE, TRUE)) {
    fit <- function(...) aspca(genotypes, calls, "Forest", k = 2, scale = scale, ...)
    expect_match(continent_hint(fit()), "another continent")
    expect_no_match(continent_hint(fit()), paste(forest, collapse = "|"))
    expect_null(continent_hint(fit(panel = forest)))
  }
  expect_null(continent_hint(aspca(genotypes, k = 2)))
  expect_null(continent_hint(aspca(genotypes, calls, "Stone", k = 2, panel = "Flint")))
})

test_that("`axes` takes ids, and refuses to project nothing", {
  people <- sample_table(genotypes)
  by_id <- aspca(genotypes, k = 2, axes = c(people$id[people$pop == "Alder"], "Flint"))
  expect_identical(by_id$scores, aspca(genotypes, k = 2, axes = c("Alder", "Flint"))$scores)
  expect_error(aspca(genotypes, axes = "references"), "nothing to project")
  expect_error(aspca(genotypes, axes = "reference"), "Did you mean \"references\"")
  expect_error(aspca(genotypes, calls, "Forrest"), "Did you mean \"Forest\"")
})

test_that("the hint's FST is close to fst()", {
  x <- label_samples(genotypes, c("Alder", "Flint"))
  fit <- aspca(x, k = 2, robust = FALSE)
  expect_equal(rough_fst(fit, fit$rows$pop == "Flint"), quietly(fst(x))$est, tolerance = 0.15)
})
