test_that("any selection of rows and SNPs reads back as the matrix has it", {
  withr::local_seed(1)
  for (ploidy in 1:2) {
    for (n in c(1, 31, 32, 33, 64, 131)) {
      counts <- random_counts(rep("A", n), 300, ploidy, missing = 0.2)
      x <- as_genotypes(counts, ploidy = ploidy)
      expect_equal(as.matrix(x), counts, ignore_attr = TRUE)
      rows <- sample(n, 2 * n, replace = TRUE)
      snps <- sample(300, 100, replace = TRUE)
      selected <- as.matrix(select_genotypes(x, rows, snps))
      expect_equal(selected, counts[rows, snps], ignore_attr = TRUE)
    }
  }
})

test_that("a mask follows its rows and SNPs through a selection", {
  withr::local_seed(2)
  counts <- random_counts(rep("A", 70), 50)
  x <- as_genotypes(counts)
  x$mask <- list(row = c(70L, 2L, 2L), from = c(0L, 10L, 20L), to = c(50L, 20L, 21L))
  counts[70, ] <- NA
  counts[2, 11:21] <- NA
  rows <- c(70, 2, 5, 2)
  selected <- as.matrix(select_genotypes(x, rows, 50:1))
  expect_equal(selected, counts[rows, 50:1], ignore_attr = TRUE)
})

test_that("a damaged object is an error, not a crash", {
  x <- as_genotypes(matrix(0:2, 3, 4))
  x$records[[2]] <- 99L
  expect_error(as.matrix(x), class = "popgeom_error_data")
})
