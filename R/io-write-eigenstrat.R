# What the EIGENSTRAT format asks of the SNP table, and the header of its packed genotypes.

eigenstrat_chromosomes <- c(X = "23", Y = "24", MT = "90", XY = "91")

eigenstrat_snps <- function(snps) {
  snps$cm <- centimorgans(snps) / 100
  chr <- distinct_labels(snps$chr)
  keys <- chromosome_key(chr$labels)
  free <- eigenstrat_chromosomes[!eigenstrat_chromosomes %in% keys]
  numbers <- ifelse(keys %in% names(free), free[keys], keys)
  snps$chr <- ifelse(grepl("^[0-9]+$", numbers), numbers, chr$labels)[chr$code]
  snps$id <- without_spaces(snps$id)
  unnamed <- which(snps$id %in% c(NA, ""))
  placed <- !is.na(snps$chr[unnamed]) & !is.na(snps$pos[unnamed])
  snps$id[unnamed] <- ifelse(
    placed, sprintf("%s_%.0f", without_spaces(snps$chr[unnamed]), snps$pos[unnamed]),
    paste0("snp", unnamed)
  )
  snps
}

# It is as long as a SNP's record.
packed_header <- function(sample_ids, snp_ids) {
  hashes <- vapply(list(sample_ids, snp_ids), function(ids) {
    hash <- .Call(C_hash_ids, core_job(NULL), list(ids = ids))
    sub("^0+(?=.)", "", sprintf("%04x%04x", hash %/% 2^16, hash %% 2^16), perl = TRUE)
  }, "")
  n <- length(sample_ids)
  text <- charToRaw(sprintf("GENO %7d %7d %s %s", n, length(snp_ids), hashes[[1]], hashes[[2]]))
  c(text, raw(max(48, ceiling(n / 4)) - length(text)))
}

warn_of_smartpca <- function(sample_ids, snp_ids, chromosomes) {
  ids <- c(sample_ids, snp_ids)
  long <- ids[nchar(ids, "bytes") > 39]
  unnumbered <- chromosomes[!strtoi(chromosomes, 10L) %in% 1:99 & !chromosomes %in% c("X", "Y")]
  if (length(long) || length(unnumbered)) {
    warn("format", c(
      "The files are written, but smartpca will not read them.",
      x = if (length(long)) "It takes ids of up to 39 bytes, unlike {.val {long}}.",
      x = if (length(unnumbered)) "It needs chromosomes from 1 to 99, unlike {.val {unnumbered}}."
    ))
  }
}
