cache_files <- function() {
  gc()
  list.files(tempdir(), "^popgeom.*[.]cache$")
}

test_that("genotypes past maxmem stream from a cache, which goes with the object", {
  path <- popgeom_example("vcf")
  expected <- as.matrix(read_genotypes(path))
  expect_length(cache_files(), 0)
  x <- read_genotypes(path, maxmem = 0.01)
  expect_length(cache_files(), 1)
  expect_null(x$stores[[1]]$bytes)
  expect_identical(as.matrix(x), expected)
  copy <- unserialize(serialize(x, NULL))
  expect_identical(as.matrix(copy[3:1, 9:2]), expected[3:1, 9:2])
  rm(x)
  expect_length(cache_files(), 1)
  rm(copy)
  expect_length(cache_files(), 0)
})

test_that("without its cache, an object reads its file again, unless that has changed", {
  withr::local_seed(1)
  counts <- random_counts(rep("A", 9), 30, missing = 0.1)
  halves <- list(list(counts[, 1:10], 1), list(counts[9:1, 11:30], 2))
  paths <- vapply(halves, function(half) {
    x <- read_genotypes(write_file_set(half[[1]], chr = half[[2]]))
    write_genotypes(x, tempfile(fileext = ".vcf"))
  }, "")
  saved <- serialize(read_genotypes(paths, maxmem = 0), NULL)
  expect_length(cache_files(), 0)
  expect_identical(as.matrix(unserialize(saved)), counts)
  expect_length(cache_files(), 0)
  edit_lines(paths[[1]], function(lines) sub("0/0", "1/1", lines))
  expect_error(as.matrix(unserialize(saved)), "has changed", class = "popgeom_error_file")
})

test_that("the cache goes at once after an error or an interrupt", {
  before <- cache_files()
  path <- popgeom_example("vcf")
  left <- function() setdiff(list.files(tempdir(), "[.]cache$"), before)
  expect_error(read_genotypes(path, pops = "absent.tsv", maxmem = 0), class = "popgeom_error")
  expect_length(left(), 0)
  stopped <- tryCatch(
    read_genotypes(path, pops = rlang::interrupt(), maxmem = 0),
    interrupt = function(condition) TRUE
  )
  expect_true(stopped)
  expect_length(left(), 0)
  expect_error(
    mask_ancestry(path, popgeom_example("msp"), "Forest", references = "Nobody", maxmem = 0),
    class = "popgeom_error"
  )
  expect_length(left(), 0)
})
