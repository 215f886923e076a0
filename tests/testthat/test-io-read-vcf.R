read_bytes <- function(bytes, ..., threads = NULL) {
  local_threads(threads)
  read_vcf(bytes_file(bytes), ...)
}

test_that("every kind of call matches the slow twin, in each layout and instruction set", {
  withr::local_seed(1)
  for (n in c(1, 3, 64, 65, 259)) {
    for (kinds in list(phased_calls, all_calls[nchar(all_calls) == 3], all_calls)) {
      calls <- random_calls(n, 12, kinds)
      files <- list(
        vcf_of_calls(calls), bcf_of_calls(calls), bcf_of_calls(calls, 2), bcf_of_calls(calls, 4),
        vcf_of_calls(replace(calls, TRUE, paste0(calls, ":", seq_along(calls))), "GT:DP"),
        vcf_of_calls(replace(calls, TRUE, paste0("1:", calls)), "DP:GT")
      )
      phased <- rowSums(calls == "0/1" | calls == "1/0") == 0
      for (simd in simd_variants()) {
        withr::local_options(popgeom.simd = simd)
        read <- lapply(files, read_bytes)
        expect_identical(unique(lapply(read, slots_of_genotypes)), list(slots_of_calls(calls)))
        expect_identical(unique(lapply(read, function(x) x$rows$phased)), list(phased))
      }
    }
  }
})

test_that("compression and threads change nothing, and only missing calls cost a second plane", {
  withr::local_seed(2)
  calls <- random_calls(701, 1800, phased_calls)
  calls[5, 1700] <- "./."
  bytes <- text_bytes(vcf_of_calls(calls, chr = rep(c("chr2", "X"), each = 900)))
  blocks <- bgzf_blocks(bytes)
  mixed <- c(blocks[[1]], gzip_bytes(bytes[60001:70000]), gzip_bytes(bytes[-(1:70000)]))
  joined <- unlist(append(blocks, blocks[length(blocks)], 3))
  for (file in list(bytes, gzip_bytes(bytes), unlist(blocks), mixed, joined)) {
    for (threads in 1:2) {
      x <- read_bytes(file, threads = threads)
      expect_true(identical(slots_of_genotypes(x), slots_of_calls(calls)))
      expect_identical(x$snps$chr, rep(c("chr2", "X"), each = 900))
      expect_identical(vapply(x$stores, `[[`, "", "codec"), c("alleles", "planes"))
    }
  }
})

test_that("a line may be longer than a batch", {
  info <- strrep("x", 5e6)
  x <- read_bytes(vcf_lines(paste("1", 1:2, ". A G . .", c(info, "."), "GT 0|1 1|1")), threads = 1)
  expect_equal(unname(as.matrix(x)), matrix(1:2, 2, 2))
})

test_that("records are kept or dropped as documented", {
  x <- read_bytes(vcf_lines(c(
    "1 5 rs1 A G . q10 . GT 0/1 1/1",
    "1 6 rs2 A G,T . . . GT 0/2 1/1",
    "1 7 . AT A . . . GT 0/0 |1|0",
    "1 8 rs4 A <DEL> . . . GT 0/1 1/1",
    "1 9 rs5 A * . . . GT 0/1 1/1",
    "1 9 rs6 A A[2:3[ . . . GT 0/1 1/1",
    "1 9 rs7 A G . . . DS 0.5 1",
    "scaffold_7 5000000000 rs8 C . . . . GT 0/0 ./."
  )))
  expect_equal(as.data.frame(x$snps), data.frame(
    chr = c("1", "1", "scaffold_7"), id = c("rs1", NA, "rs8"), cm = NA_real_, pos = c(5, 7, 5e9),
    a1 = c("G", "A", NA), a2 = c("A", "AT", "C")
  ))
  expect_equal(unname(as.matrix(x)), rbind(c(1, 0, 0), c(2, 1, NA)))
  expect_equal(x$rows$phased, c(FALSE, TRUE))
  expect_equal(exclusions(x)$n, c(1, 3, 1))
  expect_equal(exclusions(x)$reason, vcf_drop_reasons[1:3])
  expect_equal(dim(read_bytes(vcf_lines(NULL))), c(2, 0))
  expect_error(read_bytes(vcf_lines("1 9 . A G . . . DS 0 1")), "no GT field: 1")
})

test_that("a file without diploid calls has haploid rows", {
  calls <- rbind(c("0", "1", "./."), c("1", ".", "0"))
  for (file in list(vcf_of_calls(calls), bcf_of_calls(calls))) {
    expect_equal(unname(as.matrix(read_bytes(file))), rbind(c(0, 1, NA), c(1, NA, 0)))
  }
})

test_that("files as editors save them read like clean ones", {
  records <- c("1 5 rs1 A G . . . GT 0|1 1", "1 6 rs2 A G . . . GT 0|0 1|0")
  lines <- vcf_lines(records, c("007", "NA"))
  clean <- read_bytes(lines)
  expect_identical(clean$rows$id, c("007", "NA"))
  variants <- list(
    text_bytes(lines, "\r\n"), text_bytes(lines, "\t\n"), text_bytes(lines, "\n\n"),
    utils::head(text_bytes(lines), -1), c(as.raw(c(0xef, 0xbb, 0xbf)), text_bytes(lines)),
    text_bytes(lines[-1]), c(charToRaw("##note="), as.raw(c(0xe9, 10)), text_bytes(lines))
  )
  for (bytes in variants) expect_identical(read_bytes(bytes), clean)
})

test_that("BCF dictionaries follow IDX where it is given", {
  meta <- c(
    '##FILTER=<ID=PASS,Description="a \\",IDX=5>",IDX=0>', "##FORMAT=<ID=GT,IDX=7>",
    "##FORMAT=<ID=DP,IDX=1>", "##contig=<ID=chrB,IDX=3>", "##contig=<ID=chrA,IDX=0>"
  )
  calls <- matrix("0|1")
  expect_equal(read_bytes(bcf_of_calls(calls, 1, meta, contig = 3, gt_key = 7))$snps$chr, "chrB")
  expect_error(read_bytes(bcf_of_calls(calls, 1, meta, contig = 1, gt_key = 7)), "contig number 1")
})

test_that("a malformed record is an error that names its line", {
  bad <- c(
    "fewer columns" = "1 2 . A G . . . GT 0|1", "more columns" = "1 2 . A G . . . GT 0 1 0|1",
    "fewer columns" = "1 2 . A G,T . . . GT 0|1", "fewer than 10" = "1 2 . A",
    "POS is '1e5'" = "1 1e5 . A G . . . GT 0|1 0|1", "'0|x'" = "1 2 . A G . . . GT 0|1 0|x",
    "'0|'" = "1 2 . A G . . . GT 0| 0|1", "3 alleles" = "1 2 . A G . . . GT 0/0/1 0|1",
    "ALT does not list" = "1 2 . A G . . . GT 0|99999999999 0|1", "header line" = "##again"
  )
  for (i in seq_along(bad)) {
    lines <- vcf_lines(c(rep("1 1 . A G . . . GT 0|1 0|1", 20), bad[[i]]))
    error <- expect_error(read_bytes(lines), class = "popgeom_error_format")
    expect_match(gsub("\\s+", " ", conditionMessage(error)), "at line 23: ")
    expect_match(gsub("\\s+", " ", conditionMessage(error)), names(bad)[[i]], fixed = TRUE)
  }
  expect_error(read_bytes(bcf_of_calls(cbind("0|1", "0/1/1"))), "record\\s+2")
  expect_error(read_bytes(bcf_of_calls(cbind("0|2"))), "does\\s+not\\s+list")
})

test_that("what is no VCF is refused", {
  lines <- vcf_lines("1 1 . A G . . . GT 0|1 0|1")
  files <- list(
    raw(), as.raw(0:255), lines[-2], chartr("\t", " ", lines), vcf_lines(NULL, NULL),
    text_bytes(lines, "\r"), c(charToRaw("BCF\2\2"), little_endian(-1))
  )
  for (file in files) expect_error(read_bytes(file), class = "popgeom_error_format")
  expect_error(read_vcf(tempfile()), class = "popgeom_error_file")
  columns <- c(utils::head(text_bytes(vcf_lines(NULL)), -1), rep(charToRaw("\ta"), 5e6))
  expect_error(read_bytes(columns), class = "popgeom_error_limit")
})

test_that("no cut or corrupt byte gives a wrong answer", {
  withr::local_seed(3)
  calls <- random_calls(3, 4, phased_calls)
  bytes <- text_bytes(vcf_of_calls(calls))
  outcome <- function(bytes) {
    tryCatch(slots_of_genotypes(read_bytes(bytes)), popgeom_error_format = function(e) NULL)
  }
  expected <- slots_of_calls(calls)
  blocks <- bgzf_blocks(bytes, 100)
  for (file in list(unlist(blocks), gzip_bytes(bytes))) {
    cuts <- c(sample(length(file) - 1, 12), length(file) - 1, cumsum(lengths(blocks))[1:2])
    for (cut in cuts[cuts < length(file)]) expect_null(outcome(file[seq_len(cut)]))
    for (at in c(sample(length(file), 12), length(file) - 5, length(file) - 35)) {
      expect_identical(outcome(replace(file, at, !file[at])) %||% expected, expected)
    }
  }
  checksum <- length(blocks[[1]]) - 6
  expect_error(read_bytes(replace(unlist(blocks), checksum, !blocks[[1]][checksum])), "damaged")
  for (cut in 2:14) {
    expect_null(outcome(utils::head(bytes, -cut)))
    expect_null(outcome(utils::head(bcf_of_calls(calls), -cut)))
  }
})
