# PLINK 2 files.

read_pgen <- function(set, maxmem) {
  rows <- samples_of_set(set)
  index <- pgen_index(set$path)
  n_variants <- sum(as.integer(first_bytes(index, 7)[4:7]) * 256^(0:3))
  snps <- snps_of_set(set, n_variants)$snps
  sized <- function(path) list(path = path.expand(path), size = file.size(path))
  records <- record_collector(set, maxmem)
  read <- .Call(C_read_pgen, core_job("Reading genotypes"), list(
    file = sized(set$path), index = sized(index), n_samples = nrow(rows), alt = snps$a1,
    keep = records$keep
  ))
  rows$phased <- read$phased
  record_of <- cumsum(!read$multiallelic) - 1L
  x <- new_genotypes(rows, snps, records$stores(), record_of, reference = "a2")
  x <- drop_snps(x, read$multiallelic, "multiallelic")
  drop_snps(x, read$symbolic[!read$multiallelic], "symbolic allele")
}

# Two storage modes keep the header in a file of its own.
pgen_index <- function(path) {
  mode <- readBin(normalizePath(path), "raw", 3)[3]
  if (mode %in% as.raw(0x20:0x21)) file_of_set(path, "pgi") else path
}
