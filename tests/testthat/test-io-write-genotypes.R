written <- function(x, ending, ...) {
  path <- file.path(withr::local_tempdir(.local_envir = parent.frame()), paste0("{a} b", ending))
  quietly(write_genotypes(x, path, ...))[[1]]
}

sample_columns <- function(path) {
  lines <- grep("^##", readLines(path), value = TRUE, invert = TRUE)
  vapply(strsplit(lines, "\t"), function(columns) paste(columns[-(1:9)], collapse = " "), "")
}

test_that("genotypes survive each format", {
  withr::local_seed(1)
  for (n in c(1, 32, 67, 197)) {
    for (ploidy in 1:2) {
      counts <- unname(random_counts(rep("p", n), 40, ploidy, missing = 0.2))
      x <- as_genotypes(counts, ploidy = ploidy)
      for (ending in c(".vcf", ".vcf.gz", ".bed", ".geno")) {
        copies <- if (ending %in% c(".bed", ".geno")) 2 / ploidy else 1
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

test_that("packed EIGENSTRAT has the format's bytes, hashes and tables", {
  counts <- cbind(rs1 = c(2, 0, NA), rs2 = c(1, 2, 1))
  rownames(counts) <- paste0("I", 1:3)
  snps <- data.frame(chr = "chr7", pos = c(1e6, 3e7), cm = c(1.5, 40), a1 = "A", a2 = c("C", NA))
  path <- written(as_genotypes(counts, c("A", "B", NA), snps), ".geno")
  record <- function(bytes) c(bytes, raw(48 - length(bytes)))
  expect_identical(readBin(path, "raw", 1000), c(
    record(charToRaw("GENO       3       2 7b2d3 10a181")),
    record(as.raw(0x8c)), record(as.raw(0x64))
  ))
  expect_equal(
    readLines(sub("geno$", "snp", path)),
    c("rs1\t7\t0.015\t1000000\tA\tC", "rs2\t7\t0.4\t30000000\tA\tX")
  )
  expect_equal(readLines(sub("geno$", "ind", path)), c("I1\tU\tA", "I2\tU\tB", "I3\tU\t???"))
})

test_that("EIGENSTRAT's chromosomes are numbers in rising order, and its SNPs have names", {
  place <- function(chr) {
    as_genotypes(t(seq_along(chr) %% 3), snps = data.frame(chr = chr, pos = 1e5, id = NA))
  }
  read <- read_genotypes(written(place(c("chrM", "chrX", "chr10", "chr2")), ".ind"))
  expect_equal(read$snps$id, c("2_100000", "10_100000", "23_100000", "90_100000"))
  expect_equal(c(as.matrix(read)), c(1, 0, 2, 1))
  expect_equal(snp_table(written(place(c("X", "23")), ".geno"))$chr, c("23", "X"))
  path <- withr::local_tempfile(fileext = ".geno")
  expect_warning(write_genotypes(place("scaffold9"), path), "smartpca.*scaffold9")
  expect_equal(snp_table(path)$chr, "scaffold9")
})

test_that("the reference allele stays so between VCF and EIGENSTRAT", {
  vcf <- bytes_file(vcf_of_calls(rbind(c("0/0", "0/1", "1/1"), c("./.", "1/1", "0/0"))))
  x <- read_genotypes(vcf)
  geno <- read_genotypes(written(x, ".geno"))
  expect_equal(list(geno$snps$a1, geno$snps$a2), list(x$snps$a2, x$snps$a1))
  expect_equal(unname(as.matrix(geno)), 2 - unname(as.matrix(x)))
  for (source in list(geno, quietly(merge_genotypes(geno[1, ], x[2, ], ambiguous = "keep")))) {
    back <- written(source, ".vcf")
    expect_equal(chartr("|", "/", sample_columns(back)), sample_columns(vcf))
    expect_equal(snp_table(back)[c("a1", "a2")], x$snps[c("a1", "a2")])
  }
  expect_equal(as.matrix(read_genotypes(written(geno, ".geno"))), as.matrix(geno))
  expect_equal(as.matrix(read_genotypes(written(geno, ".bed"))), as.matrix(geno))
})

test_that("names survive, or are refused", {
  named <- function(ids, pops = NA) {
    x <- as_genotypes(matrix(1, length(ids), 3), snps = data.frame(chr = 1, pos = 1:3))
    x$rows[c("id", "pop")] <- list(ids, as.character(pops))
    x
  }
  odd <- c("0", "-9", "NA", "???", "Ignore", "#a", "\"a\"", "5\"", "a;b", "a,b", "\u00c5s", "IID")
  for (ending in c(".bed", ".geno", ".vcf")) {
    for (name in odd) {
      for (x in list(named(c(name, "z"), "P"), named(c("y", "z"), c(name, "P")))) {
        path <- tryCatch(written(x, ending), popgeom_error_data = function(error) NULL)
        kept <- c("id", if (ending != ".vcf") "pop")
        if (!is.null(path)) expect_identical(sample_table(path)[kept], sample_table(x)[kept])
      }
    }
    expect_error(written(named(c("a b", "a_b")), ending), "Can't tell the samples")
    expect_equal(sample_table(written(named("\u00c5s", "\u00d6"), ending))$id, "\u00c5s")
  }
  for (ending in c(".bed", ".geno")) {
    expect_error(written(named(c("a", "b"), c("P Q", "P_Q")), ending), "Can't tell the populations")
  }
  expect_error(written(named(c("a", "b"), 0:1), ".bed"), "read\\s+back")
  path <- withr::local_tempfile(fileext = ".bed")
  expect_message(write_genotypes(named("a", "P Q"), path), "P_Q")
  twice <- named(c("a", "a", "P_a"), c("P", "Q", "P"))
  expect_equal(sample_table(written(twice, ".bed"))$id, c("P_a_1", "Q_a", "P_a"))
})
