test_that("genotypes index like their matrix", {
  counts <- withr::with_seed(1, random_counts(c("A", "B", "A"), 6, missing = 0.2))
  x <- as_genotypes(counts, c("A", "B", "A"))
  for (i in list(2, -1, c(TRUE, FALSE, TRUE), c("A_3", "A_1", "A_3"), integer())) {
    expect_equal(c(as.matrix(x[i, c("rs5", "rs2")])), c(counts[i, c(5, 2), drop = FALSE]))
  }
  expect_identical(dimnames(x), dimnames(counts))
  for (i in list(4, NA, c(-1, 2), c(TRUE, FALSE), "nobody", 1.5)) {
    expect_error(x[i, ], class = "popgeom_error_argument")
  }
  expect_error(x[1], "both")
  expect_error(x[c(1, 1), ]["A_1", ], "More than one")
  expect_output(print(x), "3 samples by 6 SNPs\n2 populations: A (2), B (1)", fixed = TRUE)
  expect_output(utils::str(x), "records")
})

test_that("haplotypes are selected by sample or by name", {
  x <- as_genotypes(matrix(c(0, 1), 2, 1, dimnames = list(c("a", "a"), NULL)), ploidy = 1)
  x$rows$haplotype <- 1:2
  expect_equal(rownames(x["a", ]), c("a.1", "a.2"))
  expect_equal(c(as.matrix(x["a.2", ])), 1)
})

test_that("as_genotypes() refuses what is not allele counts", {
  for (value in c(3, -9, 0.5, Inf)) expect_error(as_genotypes(cbind(0, value)), "column 2")
  expect_error(as_genotypes(cbind(2), ploidy = 1), "0 to 1")
  expect_error(as_genotypes(cbind("1")), "matrix")
  expect_error(as_genotypes(cbind(0, 1), snps = data.frame(pos = 1)), "1 row")
  snps <- snp_table(as_genotypes(cbind(0), snps = data.frame(SNP = "s", CHR = 2, POS = 5L)))
  expect_identical(as.list(snps[c("chr", "id", "pos")]), list(chr = "2", id = "s", pos = 5))
})

test_that("the summary counts each population's samples and rows", {
  x <- phased_genotypes(c("ann", "bo", "cy"), 10, pops = c("PUR", "PUR", NA))
  x$rows$phased[[3]] <- FALSE
  tracts <- expand.grid(
    id = c("ann", "bo"), haplotype = 1:2, chr = "7", start = 1, end = 20, ancestry = "EUR"
  )
  expect_equal(summary(mask_ancestry(x, tracts, "EUR")), tibble::tibble(
    pop = c("PUR", NA), samples = 2:1, rows = c(4, 1), phased = c(4, 0), masked = c(4, 0)
  ))
  expect_equal(nrow(summary(x[FALSE, ])), 0)
})

test_that("labels that do not fit the rows of a matrix are counted", {
  expect_error(as_genotypes(matrix(0, 3, 2), c("A", "B")), "2 labels for the 3 rows.*t\\(x\\)")
  expect_error(as_genotypes(matrix(0, 3, 4), factor(1:2)), "2 labels.*each\\s+row")
})
