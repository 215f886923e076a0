test_that("Gnomix's BED files give the calls of its .msp file", {
  folders <- c(withr::local_tempdir(), withr::local_tempdir())
  header <- "chm spos epos ancestry sgpos egpos"
  for (chr in 1:2) {
    write <- function(name, ...) call_file(name, header, paste(chr, c(...)), folder = folders[chr])
    write("HG_A_0.bed", "100 480 AFR 0.1 0.49", "500 900 EUR 0.52 0.95")
    write("HG_A_1.bed", "100 900 EUR 0.1 0.95")
  }
  calls <- read_ancestry(folders)
  pos <- c(99, 100, 480, 490, 500, 900)
  for (id in c("HG_A", "HG.A")) expect_equal(painted(calls, pos, "2", id), c(".AA.EE", ".EEEEE"))
  expect_equal(as.data.frame(read_ancestry(file.path(folders[[1]], "HG_A_1.bed")))$haplotype, 2)
  expect_error(read_ancestry(call_file("ann_1.bed", "7 1 2 AFR")), "sample\\s+and\\s+haplotype")
  skip_on_os("windows")
  file.rename(file.path(folders[[1]], "HG_A_1.bed"), file.path(folders[[1]], "HG_A_1\n.bed"))
  expect_equal(as.data.frame(read_ancestry(folders)), as.data.frame(calls))
})

test_that("PLINK's files beside calls are not taken for tracts", {
  folder <- dirname(call_file("a.msp", msp_header(), "7 1 9 0 0 1 0 1"))
  write_genotypes(as_genotypes(diag(2)), file.path(folder, "chr_0"))
  expect_equal(painted(read_ancestry(folder), 5), c("A", "E"))
})

test_that("a cohort's table is read as R writes it", {
  withr::local_seed(1)
  tracts <- random_tracts(c("007", "NA", "a b"), c("2", "X"))
  tracts[c("start", "end")] <- list(tracts$start * 1e5, tracts$end * 1e5)
  expected <- as.data.frame(as_ancestry(tracts))
  path <- withr::local_tempfile(fileext = ".txt")
  tabs <- function(...) data.table::fwrite(..., sep = "\t")
  for (write in c(utils::write.csv, utils::write.csv2, utils::write.table, tabs)) {
    for (columns in list(1:7, 7:1)) {
      write(tracts[columns], path)
      expect_equal(as.data.frame(read_ancestry(path)), expected)
    }
  }
})

test_that("a cohort's table may name its columns and haplotypes in the usual ways", {
  read <- function(header, first, second, name = "cohort.bed") {
    rows <- paste("chr7", c("100 200 Fen", "200 300 Crag", "100 300 Crag"), c(first, first, second))
    as.data.frame(read_ancestry(call_file(name, "Tracts~of~my~cohort", "", header, rows)))
  }
  expected <- data.frame(
    id = "ann", haplotype = c(1L, 1L, 2L), chr = "chr7", start = c(100L, 201L, 100L),
    end = c(200L, 300L, 300L), ancestry = c("Fen", "Crag", "Crag")
  )
  header <- "#chrom start end ancestry sample haplotype"
  for (labels in list(1:2, 0:1, c("A", "B"), c("hap1", "hap2"), c("a.0", "a.1"), c("1.0", "2.0"))) {
    expect_equal(read(header, paste("ann", labels[1]), paste("ann", labels[2])), expected)
  }
  expect_equal(read("CHR Begin Stop Anc Sample_ID", "ann_A", "ann_B", "a.tsv"), expected)
  expect_equal(read("chm spos epos ancestry haplotype", "ann.0", "ann.1", "a.tsv"), expected)
  expect_equal(read("chrom start end name id hap", "ann 1", "ann 2", "cohort_A.bed"), expected)
  own <- call_file("ann_B.bed", "chrom start end ancestry sample", "chr7 100 300 Crag ann")
  expect_equal(as.list(as.data.frame(read_ancestry(own))), as.list(expected[3, ]))
  expect_error(read(header, "ann 0", "ann 2"), "two\\s+haplotypes", class = "popgeom_error_format")
  expect_error(read(header, "ann 1", "ann 1"), "two\\s+calls")
  expect_error(read("chrom start end x sample hap", "ann 1", "ann 2"), "lacks.*ancestry")
  expect_error(read("chrom start end ancestry sample", "ann", "bo"), "Can't tell the sample")
})

# A matrix as numpy.save() writes it.
npy_file <- function(codes, type = "|u1", by_column = FALSE, shape = dim(codes)) {
  header <- sprintf(
    "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", type,
    if (by_column) "True" else "False", toString(sprintf("%.0f", shape))
  )
  mode <- if (grepl("f", type)) "double" else "integer"
  values <- as.vector(if (by_column) codes else t(codes), mode)
  endian <- if (startsWith(type, ">")) "big" else "little"
  path <- tempfile(fileext = ".npy")
  writeBin(c(
    as.raw(0x93), charToRaw("NUMPY"), as.raw(c(1, 0, nchar(header), 0)), charToRaw(header),
    writeBin(values, raw(), as.integer(substring(type, 3)), endian)
  ), path)
  path
}

test_that("Loter's matrix is read as text and as NumPy saves it", {
  withr::local_seed(2)
  codes <- matrix(sample(0:2, 40, TRUE), 4)[, sort(sample(10, 200, TRUE))]
  expected <- apply(codes, 1, paste, collapse = "")
  text <- function(format, ...) {
    call_file("out.txt", apply(matrix(sprintf(format, codes), 4), 1, paste, collapse = " "), ...)
  }
  paths <- c(
    text("%d", separator = " "), text("%d", separator = ",", eol = "\r\n"), text("%.18e"),
    npy_file(codes), npy_file(codes, "<i8"), npy_file(codes, ">i2", TRUE), npy_file(codes, "<f8")
  )
  for (path in paths) expect_equal(painted(read_ancestry(path), 1:200, ids = c("a", "b")), expected)
  named <- read_ancestry(
    paths[[1]],
    ancestries = c("A", "B", "C"), samples = c("b", "a"), snps = data.frame(chr = 7, pos = 1:200)
  )
  expect_equal(painted(named, 1:200, ids = c("b", "a")), chartr("012", "ABC", expected))
})

test_that("a large .npy file is read in parts, in either order", {
  ends <- c(1e6, 1.5e6, 2^20, 10)
  codes <- outer(ends, seq_len(1.5e6), `<`)
  for (by_column in c(FALSE, TRUE)) {
    tracts <- as.data.frame(read_ancestry(npy_file(codes, by_column = by_column)))
    expect_equal(tracts$end[tracts$ancestry == "0"], ends)
    expect_equal(tracts$start[tracts$ancestry == "1"], ends[-2] + 1)
  }
})

test_that("a damaged matrix is refused", {
  refused <- function(path, text) expect_error(read_ancestry(path), text, class = "popgeom_error")
  refused(call_file("a.txt", "0 1", "1 1", "0 0"), "two\\s+for\\s+each")
  refused(call_file("a.txt", "0 1 1", "1 1"), "Line 2")
  refused(npy_file(diag(2), shape = c(2, 3)), "cut\\s+short")
  refused(npy_file(diag(2), shape = c(1, 2, 2)), "not\\s+a\\s+matrix")
  refused(npy_file(diag(2), shape = c(2, 1e12)), "200\\s+million")
  refused(npy_file(diag(2) / 2, "<f8"), "whole\\s+numbers")
  bytes <- readBin(npy_file(diag(2)), "raw", 200)
  for (n in seq_len(length(bytes) - 1)) refused(bytes_file(bytes[seq_len(n)]), NULL)
})

test_that("Gnomix's calls mask its phased VCF", {
  windows <- c("22 100 200 0 1 2 0 1", "22 300 400 1 2 2 1 1")
  msp <- call_file("query_results.msp", msp_header(), windows)
  vcf <- call_file(
    "query_file_phased.vcf", "##fileformat=VCFv4.1", "##source=gnomix.py",
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann",
    paste("22", 1:4 * 100, ". A G . PASS . GT", c("0|1", "2|2", "1|0", "0|1")),
    folder = dirname(msp)
  )
  masked <- quietly(mask_ancestry(vcf, dirname(msp), "EUR"))
  expect_equal(unname(as.matrix(masked)), rbind(c(NA, NA, 1, 0), c(1, NA, 0, 1)))
})

test_that("the column of haplotypes may have any of its usual names", {
  for (name in c("haplotype", "hap", "haplo", "copy", "phase", "strand")) {
    lines <- c(paste("sample", name, "chr start end ancestry"), "ann 1 1 1 9 A", "ann 2 1 1 9 B")
    calls <- read_ancestry(withr::local_tempfile(lines = lines))
    expect_identical(as.data.frame(calls)$haplotype, 1:2)
  }
})

test_that("a summary by chromosome is in natural order, whatever the order of the tracts", {
  chr <- c("chr1", "chr2", "chr10", "chrX", "chrY", "chrM", "scaffold9", "scaffold10")
  tracts <- data.frame(id = "ann", haplotype = 1, chr, start = 1, end = 9, ancestry = LETTERS[1:8])
  shares <- summary(as_ancestry(tracts[c(8, 3, 6, 1, 5, 7, 4, 2), ]), by = "chromosome")
  expect_identical(shares$chr[shares$share == 1], chr)
  expect_identical(shares$ancestry[shares$share == 1], LETTERS[1:8])
})
