test_that("EIGENSTRAT files give the frequencies of their counts, even beside a PLINK set", {
  withr::local_seed(1)
  pops <- rep(c("A", "B"), each = 4)
  counts <- random_counts(pops, 50)
  expected <- t(rowsum(counts, pops)) / 8
  prefix <- write_file_set(2 - counts)
  write_file_set(counts, "eigenstrat", prefix = prefix)
  expect_message(tables <- eigenstrat_to_afs(prefix), "50 SNPs; 2 populations")
  expect_equal(tables$afs, expected)
  expect_true(all(tables$counts == 8))
  some <- packedancestrymap_to_afs(prefix, first = 3, last = 7, verbose = FALSE)
  expect_equal(some$afs, expected[3:7, ])
})

test_that("a population of thousands is counted exactly, with every instruction set", {
  withr::local_seed(1)
  counts <- cbind(2L, matrix(sample(c(0:2, NA), 2500 * 69, replace = TRUE), 2500))
  x <- mapped_genotypes(counts, rep("A", 2500))
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    tables <- plink_to_afs(x, adjust_pseudohaploid = FALSE, verbose = FALSE, threads = 1)
    expect_equal(c(tables$counts), 2 * colSums(!is.na(counts)))
    expect_equal(c(tables$afs), colMeans(counts, na.rm = TRUE) / 2)
  }
})
