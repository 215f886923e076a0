ped_set <- function(ped, map = paste(1, paste0("m", 1:2), 0, 1:2), extension = ".map") {
  prefix <- tempfile()
  lines_in_file(ped, path = paste0(prefix, ".ped"))
  lines_in_file(map, path = paste0(prefix, extension))
  prefix
}

# `spellings` are those of 0, 1 and 2 copies, and of a missing call.
ped_of_counts <- function(counts, spellings, between = " ") {
  calls <- matrix(spellings[replace(counts, is.na(counts), 3) + 1], nrow(counts))
  lead <- paste(sub("_.*", "", rownames(counts)), rownames(counts), 0, 0, 1, -9, sep = between)
  paste(lead, apply(calls, 1, paste, collapse = between), sep = between)
}

test_that("a .ped counts the rarer allele, however it is spelled", {
  withr::local_seed(1)
  spellings <- list(
    c("G G", "G A", "A A", "0 0"), c("2\t2", "1\t2", "1\t1", "0\t0"), c("GG", "AG", "AA", "--"),
    c("GT GT", "GTT GT", "GTT GTT", "NA NA"), c('"G" "G"', '"A" "G"', '"A" "A"', '"0" "0"')
  )
  for (n in c(3, 4, 9)) {
    counts <- random_counts(rep("Hill", n), 130, missing = 0.1)
    share <- colMeans(counts, na.rm = TRUE)
    counts <- counts[, which(share != 1 & share < 2)]
    expected <- counts
    is_common <- colMeans(counts, na.rm = TRUE) > 1
    expected[, is_common] <- 2L - counts[, is_common]
    map <- paste(1, colnames(counts), 0, seq_len(ncol(counts)))
    for (spelling in spellings) {
      prefix <- ped_set(ped_of_counts(counts, spelling, sample(c(" ", "\t", "  "), 1)), map)
      expect_identical(as.matrix(read_genotypes(prefix)), expected)
    }
    a1 <- ifelse(is_common, "G", ifelse(colSums(counts, na.rm = TRUE) > 0, "A", NA))
    expect_identical(snp_table(paste0(prefix, ".map"))$a1, unname(a1))
  }
  saved <- serialize(read_genotypes(prefix, maxmem = 0), NULL)
  gc()
  expect_identical(as.matrix(unserialize(saved)), expected)
})

test_that("a .ped may have remarks and a header, and its map three columns", {
  ped <- c("# ewes", "FID IID PAT MAT SEX PHENO m1a m1b m2a m2b", "", "Hill a 0 0 2 -9 A G T T\r")
  x <- read_genotypes(ped_set(c(ped, "Vale b 0 0 2 -9 A A 0 0,"), c("1 m1 5", "X m2 7")))
  expect_identical(as.matrix(x), rbind(a = c(m1 = 1L, m2 = 0L), b = c(0L, NA)))
  expect_identical(x$rows$pop, c("Hill", "Vale"))
  expect_identical(as.list(x$snps[c("cm", "pos")]), list(cm = c(NA_real_, NA), pos = c(5, 7)))
})

test_that("convertf's .ped has digits for the bases of its .pedsnp, and labels in its .pedind", {
  ped <- c("1 a 0 0 1 1  1 1  4 2", "2 b 0 0 1 1  1 3  2 2")
  prefix <- ped_set(ped, c("1 m1 0 1 A G", "1 m2 0 2 T C"), ".pedsnp")
  pedind <- lines_in_file("1 a 0 0 1 Cave", "2 b 0 0 1 Mound", path = paste0(prefix, ".pedind"))
  x <- read_genotypes(prefix)
  expect_identical(unname(as.matrix(x)), rbind(2:1, 1:0))
  expect_identical(c(x$snps$a1, x$snps$a2, x$rows$pop), c("A", "T", "G", "C", "Cave", "Mound"))
  edit_lines(pedind, rev)
  expect_error(read_genotypes(prefix), "order", class = "popgeom_error_format")
})

test_that("a third allele drops its SNP, and damage is an error", {
  read <- function(...) read_genotypes(ped_set(paste("F", 1:...length(), "0 0 1 1", c(...))))
  x <- read("A G C C", "A T C T")
  expect_identical(c(x$snps$id, exclusions(x)$reason), c("m2", "multiallelic"))
  expect_error(read("A G A C", "A T C T"), "Most SNPs")
  for (calls in c("A G", "A G C", "A G C C T", "A G C C T T")) {
    expect_error(read("A G C C", calls), "Line 2 ", class = "popgeom_error_format")
  }
  expect_error(read("0 1 1 1"), "half\\s+a\\s+call")
  expect_error(read_genotypes(ped_set("# nobody")), "no\\s+samples")
})

test_that("a .ped may have a title, but a sample that is cut short is none", {
  ped <- c("Hill a 0 0 2 -9 A G T T", "Vale b 0 0 2 -9 A A C T")
  expect_identical(read_genotypes(ped_set(c("Our flock, 2020", "ewes", ped)))$rows$id, c("a", "b"))
  for (first in c("Fell c 0", "Fell c ram ewe 2 -9 A", "Upper Fell c 0 0 2 -9 A G T T")) {
    expect_error(read_genotypes(ped_set(c(first, ped))), "Line 1 .*6\\s+columns")
  }
})

test_that("an empty cell of a .map keeps the others in their columns", {
  read <- function(map) as.list(snp_table(ped_set("F a 0 0 2 -9 A G T T", map))[c(2:4)])
  expect_identical(
    read(c("1\t\t0.5\t100", "1\t\t0.75\t200")),
    list(id = rep(NA_character_, 2), cm = c(0.5, 0.75), pos = c(100, 200))
  )
  for (form in c("1\t\tm%d\t%d", "\t1\tm%d\t%d", "1\tm%d\t%d\t", "1\tm%d\t\t%d")) {
    expected <- list(id = c("m1", "m2"), cm = rep(NA_real_, 2), pos = c(5, 6))
    expect_identical(read(sprintf(form, 1:2, 5:6)), expected)
  }
})
