named_counts <- withr::with_seed(1, random_counts(rep(c("A", "B"), c(4, 3)), 150, missing = 0.1))

files_of <- function(prefix, format) {
  paste0(prefix, if (format == "plink") c(".bed", ".bim", ".fam") else c(".geno", ".snp", ".ind"))
}

gzip_file <- function(path) {
  writeBin(gzip_bytes(readBin(path, "raw", file.size(path))), paste0(path, ".gz"))
  unlink(path)
  paste0(path, ".gz")
}

# The genotypes of a saved object that has lost its cache.
refilled <- function(...) {
  saved <- serialize(read_genotypes(..., maxmem = 0), NULL)
  gc()
  as.matrix(unserialize(saved))
}

test_that("a set's files may end in .txt or .gz", {
  for (format in set_formats[1:3]) {
    for (ending in c(".txt", "")) {
      prefix <- write_file_set(named_counts, format)
      files <- paste0(files_of(prefix, format), ending)
      file.rename(files_of(prefix, format), files)
      for (path in c(prefix, files)) expect_identical(as.matrix(read_genotypes(path)), named_counts)
      files <- vapply(files, gzip_file, "")
      for (path in c(prefix, files)) expect_identical(as.matrix(read_genotypes(path)), named_counts)
    }
    expect_identical(refilled(prefix), named_counts)
    edit_lines(files[[2]], function(lines) lines[-1])
    expect_error(read_genotypes(prefix), "149", class = "popgeom_error_format")
  }
  prefix <- write_file_set(named_counts, "tgeno")
  expect_error(read_genotypes(gzip_file(paste0(prefix, ".geno"))), "Unpack")
})

test_that("a gzipped file that holds too few records is refused", {
  for (format in set_formats[1:3]) {
    path <- files_of(write_file_set(named_counts, format), format)[[1]]
    edit_bytes(path, function(bytes) utils::head(bytes, -48))
    expect_error(read_genotypes(gzip_file(path)), "fewer", class = "popgeom_error_format")
  }
})

test_that("EIGENSTRAT text may have uneven lines", {
  prefix <- write_file_set(named_counts, "eigenstrat")
  edit_lines(paste0(prefix, ".geno"), function(lines) c("\ufeff", paste0(lines, c("", " ")), ""))
  expect_identical(as.matrix(read_genotypes(prefix)), named_counts)
})

test_that("the files of a set may all be given, whatever their names", {
  for (format in set_formats) {
    files <- files_of(write_file_set(named_counts, format), format)
    apart <- tempfile(fileext = sub(".*[.]", ".", files))
    plain <- tempfile(fileext = rep(".txt", 3))
    file.copy(c(files, files), c(apart, plain))
    for (path in list(apart, rev(apart), plain, c(plain[[1]], apart[3:2]))) {
      expect_identical(as.matrix(read_genotypes(path)), named_counts)
    }
    expect_true(all(is_input(plain, read_genotypes(plain))))
  }
  files <- files_of(write_file_set(named_counts, "eigenstrat"), "eigenstrat")
  file.copy(files, plain, overwrite = TRUE)
  expect_identical(refilled(c(gzip_file(plain[[1]]), plain[2:3])), named_counts)
})

test_that("convertf's .pedsnp and .pedind go with a .bed", {
  prefix <- write_file_set(named_counts)
  file.rename(paste0(prefix, c(".bim", ".fam")), paste0(prefix, c(".pedsnp", ".pedind")))
  edit_lines(paste0(prefix, ".pedind"), function(lines) sub("-9$", "Cave", lines))
  for (path in paste0(prefix, c("", ".pedind"))) {
    expect_identical(as.matrix(read_genotypes(path)), named_counts)
    expect_identical(unique(sample_table(path)$pop), "Cave")
  }
})

test_that("a Poseidon package gives each sample its first group", {
  skip_if_not_installed("yaml")
  dir.create(file.path(folder <- tempfile(), "data"), recursive = TRUE)
  files <- files_of(write_file_set(named_counts, "eigenstrat"), "eigenstrat")
  file.rename(files, file.path(folder, "data", c("g.txt", "s 1.txt", "i.txt")))
  edit_lines(file.path(folder, "data", "i.txt"), function(lines) paste0(lines, ";Old;Older"))
  manifest <- lines_in_file(
    "poseidonVersion: 2.7.1", "genotypeData:\t", "  format: EIGENSTRAT", "  genoFile: data/g.txt",
    "  snpFile: 'data/s 1.txt' # a remark", "  indFile: data/i.txt",
    path = file.path(folder, "POSEIDON.yml")
  )
  expect_identical(as.matrix(read_genotypes(folder)), named_counts)
  expect_identical(sample_table(manifest)$pop, rep(c("A", "B"), c(4, 3)))
  janno <- lines_in_file(
    "Poseidon_ID\tGenetic_Sex\tGroup_Name\tNote",
    paste0(rownames(named_counts), "\tU\t", c("n/a", rep("Cave;Old", 6)), "\t5\" bone"),
    path = file.path(folder, "cave.janno")
  )
  edit_lines(manifest, function(lines) c(lines, "jannoFile : cave.janno"))
  expect_identical(sample_table(folder)$pop, c("A", rep("Cave", 6)))
  x <- suppressMessages(as_genotypes(named_counts, janno))
  expect_identical(x$rows$pop, c(NA, rep("Cave", 6)))
  for (text in c("title: cave", "[", "just words")) {
    lines_in_file(text, path = manifest)
    expect_error(read_genotypes(folder), class = "popgeom_error_format")
  }
})

test_that("a GDS file is known by its first bytes", {
  skip_if_not_installed("SNPRelate")
  files <- files_of(write_file_set(named_counts), "plink")
  path <- tempfile()
  SNPRelate::snpgdsBED2GDS(files[[1]], files[[3]], files[[2]], path, verbose = FALSE)
  expect_identical(as.matrix(read_genotypes(path)), named_counts)
})

test_that("files without a sample in common are merged", {
  query <- write_file_set(named_counts[1:4, 1:100])
  panel <- c(
    write_file_set(named_counts[5:7, 1:10], "tgeno", 2), write_file_set(named_counts[7:5, 1:90])
  )
  x <- suppressMessages(read_genotypes(c(panel[[1]], query, panel[[2]])))
  expect_identical(as.matrix(x), named_counts[c(7:5, 1:4), 1:90])
  expect_true(is_input(paste0(query, ".fam"), x))
})

test_that("a table of too many cells is refused before it is split", {
  path <- lines_in_file(strrep("a,", 5e4), rep("a,b", 3000))
  expect_error(read_table(path), "50,001\\s+cells", class = "popgeom_error_limit")
})
