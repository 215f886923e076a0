sample_counts <- withr::with_seed(1, random_counts(rep(c("Fen", "Crag"), each = 3), 100))
sample_ids <- rownames(sample_counts)
sample_pops <- rep(c("Fen", "Crag"), each = 3)

# The sample table of a set whose .fam or .ind `save(table, path)` has written again.
resaved <- function(format, save, ...) {
  prefix <- write_file_set(sample_counts, format)
  path <- paste0(prefix, if (format == "plink") ".fam" else ".ind")
  save(utils::read.table(path), path)
  as.list(sample_table(read_genotypes(prefix, ...))[c("id", "pop")])
}

edited <- function(format, edit, ...) {
  resaved(format, function(table, path) edit_lines(path, edit), ...)
}

test_that("a sample file gives the same samples however it was saved", {
  expected <- list(id = sample_ids, pop = sample_pops)
  savers <- list(
    utils::write.table, utils::write.csv, utils::write.csv2,
    function(...) utils::write.table(..., row.names = FALSE),
    function(...) utils::write.table(..., col.names = FALSE),
    function(...) utils::write.table(..., sep = "\t", eol = "\r\n", quote = FALSE)
  )
  headers <- list(
    plink = c("FID IID PAT MAT SEX PHENO", "fam id pat mat sex pheno", "famille nom p m sexe etat"),
    eigenstrat = c("id sex pop", "Indiv_ID Gender Status", "0 1 2", "nom sexe lieu")
  )
  for (format in names(headers)) {
    for (save in savers) expect_identical(resaved(format, save), expected)
    for (top in c(headers[[format]], "Samples of our study", "# a remark", " ")) {
      expect_identical(edited(format, function(lines) c("Title", top, lines, "")), expected)
    }
    header <- headers[[format]][[1]]
    expect_identical(edited(format, function(lines) c(header, append(lines, header, 3))), expected)
    expect_identical(edited(format, function(lines) append(lines, header, 3)), expected)
    expect_identical(edited(format, function(lines) sub("(.*) ", "\\1\t", lines)), expected)
  }
  reordered <- c("pop\tsex\tid", paste(sample_pops, "U", sample_ids, sep = "\t"))
  expect_identical(edited("eigenstrat", function(lines) reordered), expected)
  expect_identical(edited("plink", function(lines) paste(lines, 0.5)), expected)
})

test_that("a space in a label needs quotes or tabs", {
  spaced <- paste("Upper", sample_pops)
  for (form in c("%s\tU\t%s", '%s U "%s"')) {
    lines <- sprintf(form, sample_ids, spaced)
    expect_identical(edited("eigenstrat", function(old) lines)$pop, spaced)
  }
  expect_error(edited("eigenstrat", function(old) paste(sample_ids, "U", spaced)), "4 columns")
  expect_error(edited("plink", function(lines) paste("Upper", lines)), "7 columns")
})

test_that("a line too many is refused, wherever it is", {
  for (format in set_formats) {
    for (place in c(0, 3, 6)) {
      more <- function(lines) append(lines, sub(sample_ids[[1]], "extra", lines[[1]]), place)
      expect_error(edited(format, more), class = "popgeom_error_format")
    }
    expect_error(edited(format, function(lines) c(lines, "6 samples")), "Line 7")
  }
  reference <- write_file_set(rbind(sample_counts, Ref_1 = 2L))
  expect_error(read_genotypes(reference), "reference\\s+genome")
  expect_equal(nrow(read_genotypes(reference, check_hashes = FALSE)), 7)
  long <- rbind(sample_counts[, rep(1:100, 12)], Inbred_1 = rep(2:1, c(1199, 1)))
  expect_equal(nrow(read_genotypes(write_file_set(long))), 7)
})

test_that("words in column 6 are labels, unless the families are", {
  labels <- function(families, sixth) {
    edited("plink", function(lines) paste(families, sample_ids, 0, 0, 1, sixth))$pop
  }
  for (families in list(1:6, 0, "Family", sample_ids)) {
    expect_identical(labels(families, sample_pops), sample_pops)
  }
  for (sixth in list(-9, 1:2, "NA", c("Case", "Control"), 1.5e-3, c("tall", "short"))) {
    expect_identical(labels(sample_pops, sixth), sample_pops)
  }
  expect_identical(labels(1:6, c("-", "case", "NaN")), as.character(1:6))
  expect_identical(labels(1:6, c("Ignore", "???", sample_pops[3:6])), c(NA, sample_pops[3:6]))
  x <- as_genotypes(sample_counts)
  table <- lines_in_file(paste(1:6, sample_ids, 0, 0, 1, sample_pops))
  expect_identical(genotypes_from(x, table)$rows$pop, sample_pops)
})

test_that("SNP files may have a title, a header and quotes", {
  for (format in set_formats) {
    prefix <- write_file_set(sample_counts, format)
    expected <- snp_table(prefix)
    path <- paste0(prefix, if (format == "plink") ".bim" else ".snp")
    utils::write.table(utils::read.table(path, colClasses = "character"), path, row.names = FALSE)
    edit_lines(path, function(lines) c("Our SNPs", lines))
    expect_identical(snp_table(prefix), expected)
  }
})

test_that("blanks may be mixed, and labels may hold other separators", {
  for (format in c("plink", "eigenstrat")) {
    tabbed <- function(lines) gsub(" +", "\t", lines)
    edits <- list(
      function(lines) c(paste0(gsub("\t", " ", lines[1:2]), " "), tabbed(lines[-(1:2)])),
      function(lines) paste0("\t", tabbed(lines)),
      function(lines) c(sub("\t", "\t\t", tabbed(lines[1])), tabbed(lines[-1]), "")
    )
    for (edit in edits) {
      expect_identical(edited(format, edit), list(id = sample_ids, pop = sample_pops))
    }
  }
  for (mark in c(";", ",")) {
    for (end in c("", " ")) {
      pops <- paste0(sample_pops, mark, "Old")
      lines <- paste0(paste(pops, sample_ids, "0 0 1 -9"), end)
      expect_identical(edited("plink", function(old) lines), list(id = sample_ids, pop = pops))
    }
  }
})

test_that("a first sample of an odd sex is not a title", {
  sexes <- c("XXY", "ambiguous", 1, 2, 1, 2)
  fam <- paste(sample_pops, sample_ids, 0, 0, sexes, -9)
  expect_identical(edited("plink", function(old) c("Fen and Crag", fam))$id, sample_ids)
  ind <- paste(sample_ids, sexes, sample_pops)
  expect_identical(edited("eigenstrat", function(old) ind)$id, sample_ids)
})

test_that("a word in column 6 does not turn phenotypes into labels", {
  labels <- function(families, sixth) {
    edited("plink", function(lines) paste(families, sample_ids, 0, 0, 1, sixth))$pop
  }
  for (sixth in list(c("failed", 1:5 / 7), c("n.d.", 171:175), c("#N/A", "Inf", 1:4))) {
    expect_identical(labels(c(1, 1, 1, 2, 2, 2), sixth), rep(c("1", "2"), each = 3))
  }
  expect_identical(labels(c(0, sample_pops[-1]), c("tall", "short")), c(NA, sample_pops[-1]))
  # convertf's samples, merged with others.
  expect_identical(labels(c(1:3, sample_pops[4:6]), c(sample_pops[1:3], -9, 1, 2)), sample_pops)
  sixth <- c("???", sample_pops[2:3], -9, 1, 2)
  table <- lines_in_file(paste(c(1:3, sample_pops[4:6]), sample_ids, 0, 0, 1, sixth))
  expect_message(x <- genotypes_from(as_genotypes(sample_counts), table), "no\\s+label")
  expect_identical(x$rows$pop, c(NA, sample_pops[-1]))
})

test_that("a .bim may have an empty column, chromosomes as floats, and symbolic alleles", {
  prefix <- write_file_set(sample_counts)
  path <- paste0(prefix, ".bim")
  columns <- list(chr = "10", id = paste0("m", 1:100), cm = 1:100 / 8, pos = 1:100 * 10)
  columns <- tibble::as_tibble(c(columns, a1 = "A", a2 = "G"))
  read <- function(table, ...) {
    utils::write.table(table, path, sep = "\t", na = "", row.names = FALSE, col.names = FALSE, ...)
    read_genotypes(prefix)
  }
  for (name in c("chr", "id", "cm", "a1")) {
    emptied <- columns
    emptied[[name]][] <- NA
    expect_identical(snp_table(read(emptied)), emptied)
    expect_identical(snp_table(read(emptied, quote = FALSE)), emptied)
  }
  columns$chr <- rep(c("10.0", "2,0", "100", "1.10", "c1.0"), each = 20)
  expect_identical(unique(read(columns)$snps$chr), c("10", "2", "100", "1.10", "c1.0"))
  columns$a1[2:3] <- c("<CN0>", "ATT")
  columns$a2[100] <- "*"
  x <- read(columns)
  expect_identical(unname(as.matrix(x)), unname(sample_counts[, -c(2, 100)]))
  expect_identical(exclusions(x)$reason, "symbolic allele")
})
