written <- function(x, ending, ...) {
  path <- file.path(withr::local_tempdir(.local_envir = parent.frame()), paste0("{a} b", ending))
  write_genotypes(x, path, ...)[[1]]
}

sample_columns <- function(path) {
  lines <- grep("^##", readLines(path), value = TRUE, invert = TRUE)
  vapply(strsplit(lines, "\t"), function(columns) paste(columns[-(1:9)], collapse = " "), "")
}

test_that("genotypes survive each format", {
  withr::local_seed(1)
  for (n in c(1, 32, 67)) {
    for (ploidy in 1:2) {
      counts <- unname(random_counts(rep("p", n), 40, ploidy, missing = 0.2))
      x <- as_genotypes(counts, ploidy = ploidy)
      for (ending in c(".vcf", ".vcf.gz", ".bed")) {
        copies <- if (ending == ".bed") 2 / ploidy else 1
        expect_equal(unname(as.matrix(read_genotypes(written(x, ending)))), counts * copies)
      }
    }
  }
})

test_that("phase, half calls and sites survive VCF, over many tasks", {
  withr::local_seed(2)
  for (kinds in list(c(phased_calls, "1|."), setdiff(all_calls, c("1/0", "1|0")))) {
    calls <- random_calls(501, 1200, kinds)
    calls[1, ] <- "1|0"
    x <- read_vcf(bytes_file(vcf_of_calls(calls)))
    y <- read_vcf(written(x, ".vcf.gz", threads = 2))
    expect_true(identical(slots_of_genotypes(y), slots_of_genotypes(x)))
    expect_identical(list(y$rows, y$snps), list(x$rows, x$snps))
  }
})

test_that("masked haplotypes are written apart or paired", {
  x <- read_vcf(bytes_file(vcf_of_calls(rbind(c("0|1", "1|1"), c("1|0", "0|1"), c("0/1", "./.")))))
  x$rows <- x$rows[c(1, 1, 2, 3), ]
  x$rows$haplotype <- c(1L, 2L, 2L, NA)
  x$rows$slot <- c(0L, 1L, 3L, 4L)
  x$mask <- list(row = 2:3, from = 1:0, to = 2:1)
  expect_equal(sample_columns(written(x, ".vcf")), c("s1_1 s1_2 s2_2 s3", "0 1 . 0/1", "1 . 1 ./."))
  expect_equal(
    sample_columns(written(x, ".vcf", paired = TRUE)), c("s1 s2 s3", "0|1 .|. 0/1", "1|. .|1 ./.")
  )
  twice <- select_genotypes(x, rows = c(1, 2, 4, 1, 4))
  expect_equal(sample_columns(written(twice, ".vcf", paired = TRUE))[[2]], "0|1 0/1 0|. 0/1")
  counts <- as.matrix(read_genotypes(written(x, ".bed")))
  expect_equal(unname(counts), cbind(c(0, 2, NA, 1), c(2, NA, 2, NA)))
})

test_that("PLINK tables are sorted, and free of spaces and scientific notation", {
  snps <- data.frame(chr = c("2", "1", "2"), pos = c(3e8, 5, 1e5), a1 = c("A", NA, "T"), a2 = "G")
  x <- as_genotypes(rbind(`a b` = c(x = 2, y = 0, z = 1)), pops = "Middle East", snps = snps)
  prefix <- sub(".bed$", "", written(x, ""))
  expect_equal(readLines(paste0(prefix, ".fam")), "Middle_East\ta_b\t0\t0\t0\t-9")
  expect_equal(
    readLines(paste0(prefix, ".bim")),
    c("2\tz\t0\t100000\tT\tG", "2\tx\t0\t300000000\tA\tG", "1\ty\t0\t5\t0\tG")
  )
  expect_equal(c(as.matrix(read_genotypes(prefix))), c(1, 2, 0))
})

test_that("genetic positions keep 15 digits, and labels stay whole", {
  withr::local_seed(3)
  cm <- signif(runif(200) * 10^runif(200, -6, 4), sample(15, 200, TRUE))
  cm <- c(NA, -0.5, 1e-9, 120, 1 / 3, cm)
  id <- c("a b", iconv("\u00e9", "UTF-8", "latin1"), NA, paste0("s", 4:205))
  x <- as_genotypes(matrix(0, 1, 205), snps = data.frame(chr = 1, pos = 1:205, cm = cm, id = id))
  path <- written(x, ".bed")
  bim <- utils::read.delim(sub("bed$", "bim", path), FALSE, colClasses = "character")
  expect_equal(bim$V3[1:5], c("0", "-0.5", "0.000000001", "120", "0.333333333333333"))
  snps <- snp_table(written(path, ".bed"))
  expect_equal(snps$cm[-1] / cm[-1], rep(1, 204), tolerance = 1e-14)
  expect_identical(snps$id, c("a_b", "\u00e9", id[-(1:2)]))
})

test_that("a failure leaves existing files as they were", {
  x <- as_genotypes(matrix(c(0, 1, 2, 1), 2))
  source <- written(x, ".bed")
  on_disk <- read_genotypes(source)
  expect_error(write_genotypes(on_disk, source), "another name", class = "popgeom_error_file")
  folder <- withr::local_tempdir()
  paths <- file.path(folder, c("out.bed", "out.bim", "out.fam", "out.vcf"))
  for (path in paths) writeLines("precious", path)
  unlink(source)
  expect_error(write_genotypes(on_disk, paths[[1]]), class = "popgeom_error")
  expect_error(write_genotypes(on_disk, paths[[4]]), class = "popgeom_error")
  expect_equal(unique(lapply(paths, readLines)), list("precious"))
  write_genotypes(x, paths[[1]])
  expect_equal(dim(read_genotypes(paths[[1]])), c(2, 2))
  expect_equal(list.files(folder, all.files = TRUE, no.. = TRUE), basename(paths))
  expect_error(write_genotypes(x, file.path(folder, "no", "x")), class = "popgeom_error_file")
  expect_error(write_genotypes(x, file.path(folder, "x.bcf")), class = "popgeom_error_argument")
})
