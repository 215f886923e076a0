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
  values <- if (has_phase) pgenlibr::IntAlleleCodeBuf(pgen) else pgenlibr::IntBuf(pgen)
  phase_known <- if (has_phase) pgenlibr::BoolBuf(pgen)
  read <- if (has_phase) pgenlibr::ReadAlleles else pgenlibr::ReadHardcalls
  fill <- function(snp) {
    if (has_phase) read(pgen, values, snp, phase_known) else read(pgen, values, snp)
  }
  phased <- rep(has_phase, n_samples)
  variants <- which(!multiallelic)
  n_batches <- ceiling(length(variants) / 2^25 * n_samples)
  for (batch in parallel::splitIndices(length(variants), n_batches)) {
    packed <- pack_values(
      values, length(values), length(batch), has_phase,
      fill = fill, snps = variants[batch], phase_known = phase_known
    )
    keep(packed$store)
    phased[packed$unphased] <- FALSE
  }
  phased
}
