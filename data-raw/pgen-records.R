# Rscript data-raw/pgen-records.R
#
# Simulates two VCFs, and has plink2 convert them to files with every type of record. The committed
# files are from PLINK 2.00a3.5, which can't have dosages and several ALT alleles in one file.

set.seed(1)
n <- 256
draw <- function(frequency) stats::rbinom(2 * n, 1, frequency)

write_set <- function(name, n_variants, multiallelic = NULL, dosages = FALSE) {
  records <- character()
  for (i in seq_len(n_variants)) {
    alleles <- switch(i %% 9 + 1,
      draw(0.5), draw(0.4), xor(alleles, draw(0.01)) + 0, 1 - xor(alleles, draw(0.01)), draw(0.01),
      draw(0.99), draw(0.05), rep(draw(0.5)[1:n], each = 2), draw(0.5)
    )
    pairs <- matrix(alleles + i %in% multiallelic * alleles * draw(0.2), 2)
    separator <- ifelse(i > 27 & seq_len(n) %% 3 == 0 & stats::runif(n) < 0.1, "/", "|")
    calls <- paste0(pairs[1, ], separator, pairs[2, ])
    calls[stats::runif(n) < if (i %% 18 == 8) 0.98 else 0.01 * (i > 18)] <- "./."
    if (dosages) calls[calls == "0|0"] <- "0|0:0.05"
    records[[i]] <- paste(c(
      1, i, paste0("rs", i), "A", if (i %in% multiallelic) "C,G" else "C", ".", ".", ".",
      if (dosages) "GT:DS" else "GT", calls
    ), collapse = "\t")
  }
  prefix <- file.path("tests/testthat/fixtures", name)
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
  vcf <- gzfile(paste0(prefix, ".vcf.gz"), "w")
  writeLines(c(
    "##fileformat=VCFv4.2",
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    '##FORMAT=<ID=DS,Number=1,Type=Float,Description="Dosage">',
    paste(c(columns, paste0("s", 1:n)), collapse = "\t"), records
  ), vcf)
  close(vcf)
  import <- c("--vcf", paste0(prefix, ".vcf.gz"), if (dosages) "dosage=DS")
  system2("plink2", c(import, "--make-pgen --out", prefix))
  unlink(paste0(prefix, ".log"))
}

write_set("records", 54, multiallelic = c(10, 31))
write_set("dosages", 9, dosages = TRUE)
