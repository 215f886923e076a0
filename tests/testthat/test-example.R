test_that("popgeom_example() gives each file by name", {
  paths <- popgeom_example()
  expect_named(paths, c("vcf", "msp", "samples", "plink"))
  expect_identical(popgeom_example("msp"), paths[["msp"]])
  expect_true(all(file.exists(paths[1:3], paste0(paths[["plink"]], c(".bed", ".bim", ".fam")))))
  expect_error(popgeom_example("bcf"), '"vcf", "msp"', class = "popgeom_error_argument")
  expect_error(popgeom_example(names(paths)), class = "popgeom_error_argument")
})
