copy_of_set <- function(name) {
  dir.create(folder <- tempfile())
  file.copy(Sys.glob(test_path("fixtures", paste0(name, ".p*"))), folder)
  file.path(folder, paste0(name, ".pgen"))
}

test_that("pgen keeps phase and drops multiallelic variants", {
  x <- read_genotypes(test_path("fixtures", "phased.pgen"))
  expect_equal(sample_table(x)$phased, c(TRUE, TRUE, FALSE))
  expect_equal(exclusions(x)$reason, "multiallelic")
  expect_equal(unname(as.matrix(x)), rbind(c(1, 1, 0), c(2, NA, 1), c(0, 1, 2)))
  x$rows$haplotype <- 1L
  expect_equal(unname(as.matrix(x[1:2, ])), rbind(c(0, 1, 0), c(1, NA, 1)))
  unphased <- read_genotypes(test_path("fixtures", "unphased"))
  expect_equal(unname(as.matrix(unphased)), rbind(c(1, 1, 0), c(2, NA, 1), c(0, 1, 2)))
})

test_that("every type of record gives what plink2 made it from", {
  path <- test_path("fixtures", "records.pgen")
  types <- as.integer(readBin(path, "raw", 74)[-(1:20)])
  expect_setequal(types %% 8, c(0:4, 6:7))
  expect_setequal(types %/% 8, c(0, 2, 3))
  expected <- read_genotypes(test_path("fixtures", "records.vcf.gz"))
  haplotypes <- function(x) as.matrix(split_haplotypes(x))
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    x <- read_genotypes(path)
    expect_identical(x$rows, expected$rows)
    expect_identical(haplotypes(x), haplotypes(expected))
  }
  saved <- serialize(read_genotypes(path, maxmem = 0), NULL)
  gc()
  expect_identical(haplotypes(unserialize(saved)), haplotypes(expected))
})

test_that("symbolic alleles are dropped, as from a VCF, and their phase does not count", {
  path <- copy_of_set("phased")
  expected <- as.matrix(read_genotypes(path))
  unphased_at <- match(1, expected[3, ])
  for (alt in c("*", "<DEL>", "A[2:3[")) {
    edit_lines(sub("pgen$", "pvar", path), function(lines) {
      line <- grep("^[^#][^,]*$", lines)[[unphased_at]]
      replace(lines, line, sub("^((\\S+\t){4})\\S+", paste0("\\1", alt), lines[[line]]))
    })
    x <- read_genotypes(path)
    expect_identical(as.matrix(x), expected[, -unphased_at])
    expect_identical(exclusions(x)$reason, c("multiallelic", "symbolic allele"))
    expect_true(all(x$rows$phased))
  }
})

test_that("dosages are passed over", {
  sets <- lapply(test_path("fixtures", c("dosages.pgen", "dosages.vcf.gz")), read_genotypes)
  expect_identical(as.matrix(split_haplotypes(sets[[1]])), as.matrix(split_haplotypes(sets[[2]])))
})

test_that("records of a fixed width, and a separate index, are read", {
  path <- copy_of_set("unphased")
  expected <- rbind(c(1, 2, 0), c(0, NA, 1), c(NA, 1, 2))
  codes <- colSums(replace(expected, is.na(expected), 3) * 4^(0:2))
  sizes <- c(3, 0, 0, 0, 3, 0, 0, 0)
  for (mode in 2:4) {
    dosages <- matrix(255, 6 * (mode - 2), 3)
    writeBin(as.raw(c(0x6c, 0x1b, mode, sizes, 0xc0, 5, rbind(codes, dosages))), path)
    expect_equal(unname(as.matrix(read_genotypes(path))), expected)
  }
  writeBin(as.raw(c(0x6c, 0x1b, 0x20, codes)), path)
  expect_error(read_genotypes(path), "pgi", class = "popgeom_error_file")
  index <- c(0x6c, 0x1b, 0x30, sizes, 0x40, 3, rep(0, 7), 0, 0, 1, 1, 1)
  writeBin(as.raw(index), paste0(path, ".pgi"))
  expect_equal(unname(as.matrix(read_genotypes(path))), expected)
})

test_that("a damaged pgen set is an error that names the cause", {
  expect_damage <- function(extension, edit, message, with = edit_bytes) {
    path <- copy_of_set("records")
    with(sub("pgen$", extension, path), edit)
    expect_error(read_genotypes(path), message, class = "popgeom_error_format")
  }
  expect_damage("pgen", function(bytes) utils::head(bytes, -3), "cut\\s+short")
  expect_damage("pgen", function(bytes) replace(bytes, 3, as.raw(9)), "storage\\s+mode")
  expect_damage("pgen", function(bytes) replace(bytes, 21, as.raw(5)), "Variant 1 ")
  expect_damage("psam", function(lines) utils::head(lines, -1), "255", edit_lines)
  expect_damage("pvar", function(lines) sub("C,G", "C", lines), "more\\s+alleles", edit_lines)
})

test_that("records that have shifted, or lack their base, are not misread", {
  path <- copy_of_set("unphased")
  read <- function(bytes, n_variants = 3) {
    writeBin(as.raw(bytes), path)
    variants <- paste(1, seq_len(n_variants), ". A C")
    writeLines(c("#CHROM POS ID REF ALT", variants), sub("pgen$", "pvar", path))
    unname(as.matrix(read_genotypes(path)))
  }
  expect_damage <- function(call, message) {
    expect_error(call, message, class = "popgeom_error_format")
  }
  number <- function(value, width = 4) value %/% 256^(seq_len(width) - 1) %% 256
  header <- function(mode, n_variants = 3) c(0x6c, 0x1b, mode, number(n_variants), number(3), 0x40)
  index <- c(number(25, 8), 0, 0, 1, 1, 1)
  expected <- rbind(c(0, 1, 2), 0, 0)
  expect_equal(read(c(header(0x10), index, 0:2)), expected)
  expect_equal(read(c(header(0x11), index, 0:2, 13)), expected)
  expect_damage(read(c(header(0x10), index, 13, 0:2)), "header\\s+says")
  expect_damage(read(c(header(2), 13, 0:2)), "header\\s+says")
  expect_damage(read(c(header(0x10), replace(index, 9, 2), 0:2)), "Variant 1 ")

  n <- 2^16
  two_blocks <- function(shift = 0, type = 0) {
    start <- 30 + 1.5 * n
    offsets <- c(number(start + shift, 8), number(start + n, 8))
    c(header(0x10, n + 1), offsets, rep(0:1, c(n / 2, n)), type, 1, rep(1, n), 0)
  }
  expect_equal(read(two_blocks(), n + 1)[1, n + 0:1], c(1, 0))
  expect_damage(read(two_blocks(shift = 1), n + 1), "header\\s+says")
  expect_damage(read(two_blocks(type = 2), n + 1), "Variant 65537 ")
})
