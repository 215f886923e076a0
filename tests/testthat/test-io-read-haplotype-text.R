beagle_file <- function(...) call_file("x.bgl", ...)

test_that("Beagle alleles count the later letter, and a question mark is missing", {
  path <- beagle_file("I id ann ann bob bob", "M rs1 A G G G", "M rs2 ? ? C T")
  expected <- matrix(c(1, 2, NA, 1), 2, dimnames = list(c("ann", "bob"), c("rs1", "rs2")))
  expect_equal(as.matrix(read_genotypes(path)), expected)
})

test_that("what Beagle would not write is refused", {
  refused <- function(pattern, ...) {
    expect_error(read_genotypes(beagle_file(...)), pattern, class = "popgeom_error")
  }
  refused("two\\s+haplotypes\\s+of", "I id ann_A ann_B bob_A", "M rs1 A G G")
  refused("no\\s+SNPs", "I id ann ann")
  refused("two\\s+alleles", "I id ann ann bob bob", "M rs1 A C G G")
  refused("one\\s+character", "I id ann ann", "M rs1 A C G")
  refused("1,000\\s+bytes", "I id ann ann", paste("M", strrep("x", 2000), "A C"))
})

test_that("a third allele is reported in the file that has it", {
  first <- beagle_file("I id ann ann", "M rs1 A G")
  second <- call_file("second.bgl", "I id bob bob", "# remark", "M rs1 A C")
  expect_error(read_genotypes(c(first, second)), "Line 3 of\\s+\\S*second")
})
