set_counts <- withr::with_seed(1, random_counts(rep(c("A", "B"), 5), 40, missing = 0.1))

test_that("the specification's examples hold", {
  counts <- matrix(c(2L, 0L, NA, 1L, 2L), 5, 1, dimnames = list(paste0("I", 1:5), "rs1"))
  bytes <- function(format, extension) {
    readBin(paste0(write_file_set(counts, format), extension), "raw", 100)
  }
  expect_equal(bytes("plink", ".bed")[4:5], as.raw(c(0x9c, 0)))
  expect_equal(bytes("packedancestrymap", ".geno")[49:50], as.raw(c(0x8d, 0x80)))
  expect_equal(id_list_hash(c("I1", "I2", "I3")), "7b2d3")
  expect_equal(id_list_hash(c("rs1", "rs2")), "10a181")
})

test_that("ids beyond ASCII have the hashes that convertf gives them", {
  counts <- matrix(c(0L, 1L, 1L, 2L), 2, dimnames = list(c("Zo\u00eb", "b"), c("rs\u00e9", "r2")))
  expect_equal(vapply(dimnames(counts), id_list_hash, ""), c("12ae537", "1773aaf"))
  skip_if_not(l10n_info()[["UTF-8"]])
  expect_identical(as.matrix(read_genotypes(write_file_set(counts, "packedancestrymap"))), counts)
})

test_that("a set opens from its prefix or any of its files, and survives saving", {
  snps <- tibble::tibble(
    chr = "1", id = colnames(set_counts), cm = 1:40 / 1e4, pos = 1:40 * 100, a1 = "A", a2 = "G"
  )
  for (format in set_formats) {
    prefix <- write_file_set(set_counts, format, prefix = tempfile("a {b} c."))
    files <- Sys.glob(paste0(sub("a {b}", "*", prefix, fixed = TRUE), ".*"))
    for (path in c(list(prefix, files), files)) {
      x <- unserialize(serialize(read_genotypes(path), NULL))
      expect_identical(as.matrix(x), set_counts)
    }
    expect_identical(snp_table(prefix), snps)
    expect_equal(sample_table(prefix)$pop, rep(c("A", "B"), 5))
  }
})

test_that("`format` chooses among the sets of a prefix", {
  prefix <- write_file_set(set_counts)
  write_file_set(set_counts[1:3, ], "tgeno", prefix = prefix)
  expect_equal(nrow(read_genotypes(prefix)), 10)
  expect_equal(nrow(read_genotypes(prefix, format = "packedancestrymap")), 3)
  expect_error(read_genotypes(prefix, format = "pfile"), "pgen", class = "popgeom_error_file")
  expect_error(read_genotypes(prefix, fromat = "plink"), "fromat", class = "popgeom_error_argument")
})

test_that("text files are read with CRLF, comments, and no last line end", {
  prefix <- write_file_set(set_counts, "eigenstrat")
  edit_lines(paste0(prefix, ".snp"), function(lines) c("\ufeff# SNPs", "", sub(" A G", "", lines)))
  edit_lines(paste0(prefix, ".ind"), function(lines) c("# samples", sub("B$", "Ignore", lines)))
  for (path in paste0(prefix, c(".geno", ".snp", ".ind"))) {
    edit_lines(path, function(lines) paste0(lines, "\r"))
    edit_bytes(path, function(bytes) utils::head(bytes, -2))
  }
  x <- read_genotypes(prefix)
  expect_identical(as.matrix(x), set_counts[c(TRUE, FALSE), ])
  expect_true(all(is.na(snp_table(x)$a1)))
  expect_equal(exclusions(x)$id, rownames(set_counts)[c(FALSE, TRUE)])
})

test_that("SNP tables give their numbers exactly, and unknowns as NA", {
  prefix <- write_file_set(set_counts[, 1:4])
  lines <- c("chrX . 2.013e-2 1e+05 0 A", "1 b 0,5 7 AT A", "1 c NA 4294967297 X T", "1 d 0 -1 A C")
  unlink(paste0(prefix, ".bim"))
  lines_in_file(lines, path = connection <- gzfile(paste0(prefix, ".bim.gz")))
  close(connection)
  expect_identical(snp_table(prefix), tibble::tibble(
    chr = c("chrX", "1", "1"), id = c(NA, "b", "c"), cm = c(0.02013, 0.5, NA),
    pos = c(1e5, 7, 4294967297), a1 = c(NA, "AT", NA), a2 = c("A", "A", "T")
  ))
})

test_that("a long SNP table is the same on any threads and line ends, and errors name their line", {
  withr::local_seed(1)
  n <- 30000
  snps <- tibble::tibble(
    chr = as.character(sort(sample(12, n, TRUE))),
    id = strrep(paste0("s", 1:n), sample(5, n, TRUE)), cm = sample(1e9, n) / 1e7,
    pos = as.double(sample(1e9, n)), a1 = "A", a2 = sample(c("G", "GT", NA), n, TRUE)
  )
  lines <- with(snps, sprintf("%s  %s\t%.7f %.0f A %s", chr, id, cm, pos, ifelse(is.na(a2), 0, a2)))
  path <- tempfile(fileext = ".bim")
  for (ending in c("\n", "\r\n", "\r")) {
    writeLines(c("", lines), path, sep = ending)
    for (guess in c(0, 9, n, 2 * n, 1e9)) {
      withr::local_options(popgeom.threads = 1 + (guess > 9))
      expect_identical(read_snp_file(path, "bim", guess)$snps, snps)
    }
    writeLines(c("", replace(lines, c(25000, 29000), "1 a 0 1e A G")), path, sep = ending)
    expect_error(read_snp_file(path, "bim", n), "Line 25001 ", class = "popgeom_error_format")
  }
})

test_that("lazy columns act as ordinary vectors", {
  snps <- snp_table(write_file_set(set_counts))
  expect_identical(snps$id[c(3L, NA, 99L)], c("rs3", NA, NA))
  copy <- snps$a1[5:1]
  copy[[2]] <- "T"
  expect_identical(copy, c("A", "T", "A", "A", "A"))
  expect_identical(snps$a1, rep("A", 40))
})

test_that("a damaged set is an error that names the cause", {
  expect_damage <- function(format, extension, edit, message, with = edit_lines) {
    prefix <- write_file_set(set_counts, format)
    with(paste0(prefix, extension), edit)
    expect_error(as.matrix(read_genotypes(prefix)), message, class = "popgeom_error")
    invisible(prefix)
  }
  cut <- function(x) utils::head(x, -2)
  for (format in set_formats[3:4]) expect_damage(format, ".geno", cut, "bytes", edit_bytes)
  expect_damage("eigenstrat", ".geno", cut, "Line 40", edit_bytes)
  expect_damage("plink", ".bed", cut, "bytes", edit_bytes)
  expect_damage("plink", ".bed", function(x) raw(), "empty", edit_bytes)
  expect_damage("plink", ".bed", rev, "known", edit_bytes)
  expect_damage("plink", ".bed", function(x) replace(x, 3, as.raw(0)), "sample-major", edit_bytes)
  expect_damage("plink", ".fam", function(x) x[-1], "more\\s+than")
  expect_damage("plink", ".fam", function(x) sub("B ", "B B ", x), "Line 2")
  expect_damage("plink", ".bim", cut, "Line 40", edit_bytes)
  expect_damage("plink", ".bim", function(x) sub("\t300", "\t3x0", x), "Line 3")
  expect_damage("plink", ".bim", function(x) sub("\t2000", "\t2,000", x), "Line 20 .*thousands")
  expect_damage("plink", ".bim", function(x) replace(x, 1, "1 rs1 100 A G"), "Line 2 .*more")
  expect_damage("plink", ".bim", function(x) strrep("x", 2e7), "6\\s+columns")
  expect_damage("eigenstrat", ".geno", function(x) replace(x, 7, "0120120123"), "Line 7")
  expect_damage("tgeno", ".ind", cut, "lists\\s+8")
  expect_damage("tgeno", ".snp", rev, "ids")
  prefix <- expect_damage("packedancestrymap", ".ind", tolower, "ids")
  expect_equal(nrow(read_genotypes(prefix, check_hashes = FALSE)), 10)
})

test_that("per-chromosome files come in any order and format, with samples matched by id", {
  paths <- c(
    write_file_set(set_counts[10:1, 31:40], "tgeno", "X"),
    write_file_set(set_counts[c(2:10, 1), 11:30], "eigenstrat", "chr10"),
    write_file_set(set_counts[, 1:10], "plink", "2")
  )
  x <- read_genotypes(paths)
  expect_identical(as.matrix(x), set_counts)
  expect_identical(as.matrix(x[c(4, 1), 40:1]), set_counts[c(4, 1), 40:1])
  expect_error(read_genotypes(c(paths, write_file_set(set_counts[-1, ], chr = 3))), "A_1")
  expect_error(read_genotypes(c(paths, write_file_set(set_counts, chr = 2))), "in\\s+common")
})

test_that("a map is interpolated, in each dialect", {
  prefix <- write_file_set(set_counts[, 1:4], chr = "X")
  maps <- list(
    data.frame(CHR = 23, POS = c(350, 150), cM = c(3, 1)),
    lines_in_file("23 . 1 150", "23 . 3 350"),
    lines_in_file("chrX\t150\t1", "chrX\t350\t3"),
    lines_in_file("pos chr cM", "150 X 1", "350 X 3"),
    lines_in_file("Chromosome;Position(bp);Rate(cM/Mb);Map(cM)", "X;150;9;1,0", "X;350;0;3,0"),
    lines_in_file(
      "position COMBINED_rate(cM/Mb) Genetic_Map(cM)", "150 9 1", "350 0 3",
      path = tempfile("map_chrX_")
    )
  )
  for (map in maps) expect_equal(snp_table(read_genotypes(prefix, map = map))$cm, c(1, 1.5, 2.5, 3))
  expect_error(read_genotypes(prefix, map = lines_in_file("1 1 1", "1 2 2")), "none")
})
