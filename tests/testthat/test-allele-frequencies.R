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
