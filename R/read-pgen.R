# PLINK 2 files.

read_pgen <- function(path, threads, maxmem) {
  rows <- read_plink_samples(file_beside(path, c("psam", "fam")))
  index <- pgen_index(path)
  n_variants <- sum(as.integer(readBin(normalizePath(index), "raw", 7)[4:7]) * 256^(0:3))
  snps <- read_snp_file(path, c("pvar", "bim"), n_variants, threads)$snps
  sized <- function(path) list(path = path.expand(path), size = file.size(path))
  records <- record_collector(path, "pgen", maxmem)
  read <- .Call(C_read_pgen, core_job("Reading genotypes", threads), list(
    file = sized(path), index = sized(index), n_samples = nrow(rows), alt = snps$a1,
    keep = store_sink(records, nrow(rows))
  ))
  rows$phased <- read$phased
  x <- new_genotypes(rows, snps, records$stores(), cumsum(!read$multiallelic) - 1L)
  drop_snps(x, read$multiallelic, "multiallelic")
}

# Two storage modes keep the header in a file of its own.
pgen_index <- function(path) {
  mode <- readBin(normalizePath(path), "raw", 3)[3]
  if (mode %in% as.raw(0x20:0x21)) file_of_set(path, "pgi") else path
}
