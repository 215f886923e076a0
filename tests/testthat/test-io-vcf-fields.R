# Uncompressed BCF, with the FORMAT `fields` beside GT: arrays of samples by SNPs by values.
bcf_with_fields <- function(calls, fields, width) {
  meta <- c("##contig=<ID=1>", paste0("##FORMAT=<ID=", c("XX", "GT", names(fields)), ">"))
  encode <- function(values, key, snp) {
    values <- t(matrix(values[, snp, ], nrow(calls)))
    is_float <- !is.integer(values)
    size <- if (is_float) 4 else width
    bytes <- matrix(writeBin(c(values), raw(), size, "little"), size)
    missing <- if (is_float) c(1, 0, 0x80, 0x7f) else c(rep(0, size - 1), 0x80)
    bytes[, is.na(values)] <- as.raw(missing)
    c(as.raw(c(0x11, key, 16 * nrow(values) + if (is_float) 5 else log2(size) + 1)), bytes)
  }
  more <- function(snp) Map(encode, fields, 2 + seq_along(fields), snp)
  bcf_of_calls(calls, meta = meta, more_fields = more)
}

vcf_with_fields <- function(calls, fields, order = seq_len(length(fields) + 1), ...) {
  as_text <- function(values) apply(replace(values, is.na(values), "."), 1:2, paste, collapse = ",")
  columns <- c(list(GT = calls), lapply(fields, as_text))[order]
  text <- matrix(do.call(paste, c(unname(columns), sep = ":")), nrow(calls))
  vcf_of_calls(text, paste(names(columns), collapse = ":"), ...)
}

read_quietly <- function(file, ...) suppressMessages(read_genotypes(bytes_file(file), ...))

test_that("the filters match their slow twin, in text and BCF", {
  withr::local_seed(1)
  for (n in c(1, 70)) {
    calls <- random_calls(n, 30, c(phased_calls, rep("0/0", 3), "0/1", "1/1", "./.", "0", "1"))
    draw <- function(values, k = 1) array(sample(values, 30 * n * k, TRUE), c(n, 30, k))
    fields <- list(
      DP = draw(c(0L, 0L, 4L, 5L, 10L, 100L, NA)), GQ = draw(c(0L, 19L, 20L, 99L, NA)),
      GP = draw(c(0, 0.89, 0.9, 1, NA), 3)
    )
    slots <- slots_of_calls(calls)
    count <- slots[c(TRUE, FALSE), ] + slots[c(FALSE, TRUE), ]
    own <- fields$GP[cbind(c(row(calls)), c(col(calls)), c(count) + 1)]
    cases <- list(
      list(list(), fields$DP == 0 & calls %in% c("0/0", "0")), list(list(min_depth = 0), FALSE),
      list(list(min_depth = 5), fields$DP < 5),
      list(list(min_depth = 0, min_probability = 0.9), own < 0.9),
      list(list(min_depth = 1, min_quality = 20), fields$DP < 1 | fields$GQ < 20)
    )
    files <- list(
      vcf_with_fields(calls, fields), vcf_with_fields(calls, fields, c(1, 4:2)),
      vcf_with_fields(calls, fields, c(2, 3, 1, 4)), bcf_with_fields(calls, fields, 1),
      bcf_with_fields(calls, fields, 2)
    )
    for (case in cases) {
      expected <- slots_of_calls(replace(calls, which(case[[2]]), "./."))
      for (simd in simd_variants()) {
        withr::local_options(popgeom.simd = simd)
        read <- lapply(files, function(file) do.call(read_quietly, c(list(file), case[[1]])))
        expect_identical(unique(lapply(read, slots_of_genotypes)), list(expected))
      }
    }
  }
})

test_that("filters are reported, spare imputed calls, and outlast the cache", {
  path <- bytes_file(vcf_lines(c(
    "1 1 . A G . . . GT:DP 0/0:0 0/1:3", "1 2 . A G . . . GT:DP:DS 0/0:0:0.1 0/1",
    "1 3 . A G . . . GT:DP:GP 0/0:9:0.01,30,60 1:9:0.2,0.8", "1 4 . A G . . . GT:DP 0/0 1/1"
  )))
  expect_message(x <- read_genotypes(path), "1 call as missing")
  expect_equal(unname(as.matrix(x)), rbind(c(NA, 0, 0, 0), c(1, 1, 2, 2)))
  expect_message(x <- read_genotypes(path, min_depth = 4, min_probability = 0.9, maxmem = 0), "4 c")
  saved <- serialize(x, NULL)
  expect_error(genotypes_from(x, min_depth = 4), "while\\s+a\\s+file")
  rm(x)
  gc()
  expect_equal(unname(as.matrix(unserialize(saved))), rbind(c(NA, NA, 0, 0), c(NA, 1, NA, 2)))
  expect_error(read_genotypes(path, min_quality = 20), "no GQ", class = "popgeom_error_argument")
  expect_error(read_genotypes(popgeom_example("plink"), min_depth = 2), "no DP")
  expect_error(read_quietly(vcf_lines("1 1 . A G . . . GT:DP 0/1:x 1/1"), min_depth = 2), "line 3")
})

test_that("genotypes that were saved before there were filters keep every call", {
  path <- bytes_file(vcf_lines("1 1 . A G . . . GT:DP 0/0:0 0/1:3"))
  x <- read_genotypes(path, min_depth = 0, maxmem = 0)
  x$stores[[1]][c("filters", "tables")] <- NULL
  unlink(x$stores[[1]]$cache$file)
  expect_equal(c(as.matrix(x)), 0:1)
})

test_that("a sample with several phase sets on a chromosome is unphased", {
  n <- 400
  calls <- matrix(c("0|1", "1|0", "0|1", "0|1", "0|1"), 5, n)
  sets <- array(c(7L, 7L, 7L, NA, 7L), c(5, n, 1))
  sets[1:2, n, ] <- 300L
  calls[2, n] <- "1|1"
  sets[5, 1, ] <- NA
  phased <- c(FALSE, TRUE, TRUE, TRUE, FALSE)
  expect_message(x <- read_genotypes(bytes_file(vcf_with_fields(calls, list(PS = sets)))), "PS")
  expect_identical(x$rows$phased, phased)
  expect_identical(read_quietly(bcf_with_fields(calls, list(PS = sets), 2))$rows$phased, phased)
  apart <- vcf_with_fields(calls, list(PS = sets), chr = c(1, rep(2, n - 2), 3))
  expect_true(all(read_quietly(apart)$rows$phased))
})

test_that("a called allele that ALT lacks drops the record, and Gnomix's 2 is missing", {
  records <- paste("1", 1:3, ". A", c(".", ".", "G"), ". . . GT", c("0/1", "0|2", "1|0"), "0|0")
  x <- read_quietly(vcf_lines(records))
  expect_identical(x$snps$pos, 3)
  expect_identical(exclusions(x)$n, 2L)
  expect_true(all(x$rows$phased))
  gnomix <- vcf_of_calls(cbind(c("2|2", "1|2", "0|1")), meta = "##source=gnomix.py")
  expect_identical(c(slots_of_genotypes(read_quietly(gnomix))), c(NA, NA, 1L, NA, 0L, 1L))
})

test_that("masking names phase sets as a cause of lacking phase", {
  columns <- "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a"
  records <- sprintf("1 %d . A G . . . GT:PS 0|1:%d", 1:2, 1:2)
  path <- lines_in_file(gsub(" ", "\t", c("##fileformat=VCFv4.2", columns, records)))
  tracts <- data.frame(id = "a", haplotype = 1:2, chr = "1", start = 1, end = 2, ancestry = "Fen")
  expect_error(suppressMessages(mask_ancestry(path, tracts, "Fen")), "phase\\s+sets")
})
