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

test_that("every codec gives every selection, with each instruction set", {
  withr::local_seed(3)
  for (n in c(1, 33, 258, 700)) {
    counts <- random_counts(rep("A", n), 330, missing = 0.1)
    complete <- random_counts(rep("A", n), 330, ploidy = 1)
    bits <- rbind(complete, matrix(0, -n %% 8, 330)) == 1
    store <- new_store("alleles", n, 330, ceiling(n / 8), bytes = packBits(bits))
    haplotypes <- as_genotypes(complete, ploidy = 1)
    haplotypes$stores <- list(store)
    files <- lapply(set_formats, function(format) read_genotypes(write_file_set(counts, format)))
    for (x in c(files, list(in_memory(files[[1]]), join_rows(files[1]), haplotypes))) {
      truth <- if (identical(x, haplotypes)) complete else counts
      for (simd in simd_variants()) {
        withr::local_options(popgeom.simd = simd)
        selections <- list(seq_len(n), sample(n), sample(n, 3, TRUE), c(ceiling(n / 2):n, 1))
        snps <- list(1:330, 1:330, sort(sample(330, 40)), sample(330, 200, TRUE))
        agrees <- mapply(function(rows, snps) {
          identical(as.matrix(x[rows, snps]), truth[rows, snps, drop = FALSE])
        }, selections, snps)
        expect_equal(agrees, rep(TRUE, 4))
      }
    }
  }
})

test_that("a TGENO file is read through windows that grow, and shrink after a jump", {
  withr::local_seed(5)
  counts <- random_counts(rep("A", 3), 140001, missing = 0.1)
  x <- read_genotypes(write_file_set(counts, "tgeno"))
  for (snps in list(seq_len(ncol(x)), c(9000:40000, 4090:4100, 139000:140001), 140001:130000)) {
    expect_identical(unname(as.matrix(x[c(3, 1), snps])), unname(counts[c(3, 1), snps]))
  }
})

test_that("a few samples are picked out of wide records", {
  withr::local_seed(4)
  counts <- random_counts(rep("A", 20001), 5, missing = 0.1)
  x <- read_genotypes(write_file_set(counts))
  for (rows in list(9003:9100, sample(19000:20001), 20001)) {
    expect_identical(as.matrix(x[rows, ]), counts[rows, , drop = FALSE])
  }
})

test_that("TGENO is read across its windows, in any order", {
  withr::local_seed(5)
  counts <- random_counts(rep("A", 3), 17001, missing = 0.1)
  x <- read_genotypes(write_file_set(counts, "tgeno"))
  for (snps in list(1:17001, 17001:1, sample(17001, 2000, TRUE))) {
    expect_identical(as.matrix(x[3:2, snps]), counts[3:2, snps])
  }
})

test_that("a file that changed after it was opened is refused, even at the same size and time", {
  withr::local_seed(1)
  prefix <- write_file_set(random_counts(rep("A", 8), 20))
  bed <- paste0(prefix, ".bed")
  Sys.setFileTime(bed, "2020-01-01")
  x <- read_genotypes(prefix)
  edit_bytes(bed, function(bytes) replace(bytes, 10, !bytes[[10]]))
  Sys.setFileTime(bed, "2020-01-01")
  expect_error(as.matrix(x), "has changed", class = "popgeom_error_file")
  unlink(bed)
  expect_error(as.matrix(x), "Can't find", class = "popgeom_error_file")
})

test_that("records beyond 4 GB are found", {
  skip_on_cran()
  skip_on_os("windows") # the file must be sparse
  path <- withr::local_tempfile()
  connection <- file(path, "wb")
  seek(connection, 3 + 5000 * 2^20, rw = "write")
  writeBin(as.raw(0x9c), connection)
  close(connection)
  x <- as_genotypes(matrix(0, 4, 5001))
  x$stores <- list(new_store("bed", 8, 5001, 2^20, 3, path = path))
  expect_equal(c(as.matrix(x[, 5001])), c(2, 0, NA, 1))
})

test_that("a saved object survives a touch or a move of its file, but no change of a single byte", {
  withr::local_seed(6)
  withr::local_dir(withr::local_tempdir())
  counts <- random_counts(rep("A", 400), 1000)
  dir.create("old")
  withr::with_dir("old", saveRDS(read_genotypes(write_file_set(counts, prefix = "set")), "x.rds"))
  file.rename("old", "new")
  withr::local_dir("new")
  Sys.setFileTime("set.bed", "2020-01-01")
  x <- readRDS("x.rds")
  expect_identical(as.matrix(x), counts)
  unsampled <- 5000
  edit_bytes("set.bed", function(bytes) replace(bytes, unsampled, !bytes[[unsampled]]))
  expect_error(as.matrix(x), "has changed", class = "popgeom_error_file")

  y <- read_genotypes("set")
  edit_bytes("set.bed", function(bytes) replace(bytes, unsampled, !bytes[[unsampled]]))
  Sys.setFileTime("set.bed", "2021-01-01")
  expect_error(as.matrix(unserialize(serialize(y, NULL))), "has changed")
})
