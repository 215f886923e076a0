test_that("popgeom_example() gives each file by name", {
  paths <- popgeom_example()
  expect_named(paths, c("vcf", "msp", "samples", "plink"))
  expect_identical(popgeom_example("msp"), paths[["msp"]])
  expect_true(all(file.exists(paths[1:3], paste0(paths[["plink"]], c(".bed", ".bim", ".fam")))))
  expect_error(popgeom_example("bcf"), '"vcf", "msp"', class = "popgeom_error_argument")
  expect_error(popgeom_example(names(paths)), class = "popgeom_error_argument")
})

test_that("the example's VCF and PLINK set hold the same study", {
  vcf <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  plink <- read_genotypes(popgeom_example("plink"))
  expect_identical(dim(vcf), c(194L, 12000L))
  expect_identical(vcf$rows$pop, plink$rows$pop)
  expect_identical(as.matrix(vcf), as.matrix(plink))
})

test_that("the example's VCF has the phase that its calls were made from", {
  masked <- mask_ancestry(
    popgeom_example("vcf"), popgeom_example("msp"), "Forest", popgeom_example("samples")
  )
  distance <- quietly(f2(masked, "Harbor", c("Alder", "Granite")))$est
  expect_lt(distance[[1]], distance[[2]] / 20)
})

test_that("the example shows the history that its help page tells", {
  tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))
  bases <- xtabs(end - start + 1 ~ substr(id, 1, 6) + ancestry, tracts)
  stone <- proportions(bases, 1)[c("Harbor", "Market"), "Stone"]
  expect_equal(round(unname(stone), 2), c(0.45, 0.56))

  blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
  expect_lt(f3(blocks, "Harbor", "Alder", "Granite")$z, -20)
  ratio <- qpf4ratio(blocks, rbind(
    c("Marble", "Comet", "Harbor", "Alder", "Granite"),
    c("Marble", "Comet", "Market", "Fir", "Granite")
  ))
  expect_true(all(abs(ratio$alpha - stone) < 2 * ratio$se & ratio$se < 0.03))
})

test_that("ggplot2 is loaded at the first plot, and not before", {
  skip_on_covr() # It evaluates every binding of the namespace as that loads.
  script <- withr::local_tempfile(lines = deparse(quote({
    library(popgeom)
    pca <- f2_pca(popgeom_example("plink"))
    cat(isNamespaceLoaded("ggplot2"), inherits(autoplot(pca), "ggplot"))
  })))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  answer <- system2(file.path(R.home("bin"), "Rscript"), shQuote(script), stdout = TRUE)
  expect_identical(answer, "FALSE TRUE")
})
