# PLINK's text files, .ped and .map, and convertf's .pedsnp and .pedind beside them.

read_ped <- function(set, maxmem) {
  check_ped_size(set$path)
  snps <- snps_of_set(set, 0)$snps
  records <- record_collector(set, maxmem)
  args <- list(path = path.expand(set$path), a1 = snps$a1, a2 = snps$a2, keep = records$keep)
  read <- .Call(C_read_ped, core_job("Reading genotypes"), args)
  if (mean(read$multiallelic) > 0.5) {
    fail("format", c(
      "Most SNPs of {.file {set$path}} have more than two alleles, with any in {.file {set$snps}}.",
      i = "Only SNPs with two alleles can be used. A missing call is {.code 0 0}."
    ))
  }
  snps[c("a1", "a2")] <- read[c("a1", "a2")]
  x <- new_genotypes(ped_samples(read$pedigree, set), snps, records$stores())
  drop_snps(x, read$multiallelic, "multiallelic")
}

# A sample comes with all its SNPs, so none can be put away before the last sample is read.
check_ped_size <- function(path) {
  if (file.size(path) > 128e9) {
    fail("limit", c(
      "{.file {path}} takes {round(file.size(path) / 1e9)} GB. The limit for a .ped is 128 GB.",
      i = "Convert it with {.code plink --make-bed}."
    ))
  }
}

ped_samples <- function(pedigree, set) {
  cells <- matrix(as_utf8(pedigree), ncol = length(pedigree_columns), byrow = TRUE)
  colnames(cells) <- pedigree_columns
  if (is.null(set$samples)) {
    return(rows_of_samples(cells, "fam"))
  }
  rows <- samples_of_set(set)
  if (!identical(rows$id, unname(cells[, "iid"]))) {
    fail("format", c(
      "{.file {set$samples}} does not list the samples of {.file {set$path}} in their order.",
      i = "Use the files that were made together."
    ))
  }
  rows
}
