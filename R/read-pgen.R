# PLINK 2 files, through pgenlibr.

read_pgen <- function(path, maxmem) {
  rlang::check_installed("pgenlibr", "to read PLINK 2 files.")
  rows <- read_plink_samples(companion(path, c("psam", "fam")))
  snp_file <- read_snp_file(path, c("pvar", "bim"))
  multiallelic <- grepl(",", snp_file$snps$a1, fixed = TRUE, useBytes = TRUE)
  records <- record_collector(path, "pgen", maxmem)
  rows$phased <- withCallingHandlers(
    pack_pgen(path, nrow(rows), snp_file$path, multiallelic, records$add),
    "Rcpp::exception" = function(error) {
      fail("format", c(
        "Can't read {.file {path}}: {trimws(conditionMessage(error))}",
        i = "It is damaged, or its sample and SNP files belong to other data. Copy the set again."
      ))
    }
  )
  x <- new_genotypes(rows, snp_file$snps, records$stores(), cumsum(!multiallelic) - 1L)
  drop_snps(x, multiallelic, "multiallelic")
}

# Gives keep() the biallelic variants as stores, and returns which samples are phased.
pack_pgen <- function(path, n_samples, pvar_path, multiallelic, keep) {
  pvar <- if (any(multiallelic)) pgenlibr::NewPvar(path.expand(pvar_path))
  pgen <- pgenlibr::NewPgen(path.expand(path), pvar, raw_sample_ct = n_samples)
  on.exit(pgenlibr::ClosePgen(pgen))
  if (pgenlibr::GetVariantCt(pgen) != length(multiallelic)) {
    fail("format", "{.file {path}} and {.file {pvar_path}} differ in their number of variants.")
  }
  has_phase <- pgenlibr::HardcallPhasePresent(pgen)
  pack <- if (has_phase) pack_pgen_alleles else pack_pgen_counts
  phased <- rep(has_phase, n_samples)
  variants <- which(!multiallelic)
  n_batches <- ceiling(length(variants) / 2^25 * n_samples)
  for (batch in parallel::splitIndices(length(variants), n_batches)) {
    packed <- pack(pgen, n_samples, variants[batch])
    keep(packed$store)
    phased[packed$unphased] <- FALSE
  }
  phased
}

# A call of pgenlibr costs as much as a thousand genotypes, so each takes many variants.
pack_pgen_counts <- function(pgen, n_samples, variants) {
  step <- 2^17 %/% n_samples
  fetch <- function(snp) {
    pgenlibr::ReadIntList(pgen, variants[snp:min(snp + step, length(variants))])
  }
  pack_values(fetch, n_samples, length(variants), are_alleles = FALSE)
}

# pgenlibr gives phase only one variant at a time, by overwriting its buffers.
pack_pgen_alleles <- function(pgen, n_samples, variants) {
  alleles <- pgenlibr::IntAlleleCodeBuf(pgen)
  known <- pgenlibr::BoolBuf(pgen)
  read <- pgenlibr::ReadAlleles
  fetch <- function(snp) {
    read(pgen, alleles, variants[[snp]], known)
    alleles
  }
  pack_values(fetch, 2 * n_samples, length(variants), are_alleles = TRUE, phase_known = known)
}
