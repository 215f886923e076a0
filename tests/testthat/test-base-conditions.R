blamed <- function(code) as.character(conditionCall(rlang::catch_cnd(code, "error"))[[1]])

test_that("an error blames the call that raised it, not one that has it in an argument", {
  expect_identical(blamed(f2(read_genotypes("absent.vcf"))), "read_genotypes")
  expect_identical(blamed(f2("absent.vcf")), "f2")
  expect_identical(blamed(f2_pca(f2_from_geno(popgeom_example("plink"), maf = 1))), "f2_from_geno")
})

test_that("an error of the C core blames the user's call too", {
  path <- withr::local_tempfile(fileext = ".vcf.gz")
  writeBin(readBin(popgeom_example("vcf"), "raw", 2e5), path)
  expect_identical(blamed(f2(read_genotypes(path))), "read_genotypes")
  expect_identical(blamed(aspca(path)), "aspca")
})
