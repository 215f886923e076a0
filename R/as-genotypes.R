#' Genotypes from a matrix
#'
#' @param x A samples-by-SNPs matrix of allele counts, with `NA` for missing calls.
#' @param pops Population labels, one per row.
#' @param snps A data frame with one row per SNP.
#' @param ploidy 1 or 2.
#' @return A genotypes object.
#' @export
as_genotypes <- function(x, pops = NULL, snps = NULL, ploidy = 2) {
  storage.mode(x) <- "integer"
  ploidy <- as.integer(ploidy)
  bytes <- .Call(C_pack_matrix, core_job("Packing genotypes"), list(counts = x, ploidy = ploidy))
  table <- tibble::tibble(
    chr = NA_character_, id = colnames(x) %||% paste0("snp", seq_len(ncol(x))), cm = NA_real_,
    pos = NA_real_, a1 = NA_character_, a2 = NA_character_
  )
  table[names(snps)] <- snps
  id <- rownames(x) %||% paste0("sample", seq_len(nrow(x)))
  n_slots <- nrow(x) * ploidy
  store <- new_store("planes", n_slots, ncol(x), 2 * ceiling(n_slots / 8), bytes = bytes)
  new_genotypes(new_rows(id, unname(pops) %||% NA_character_, ploidy), table, list(store))
}
