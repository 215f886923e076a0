# Whether a projected sample or its relative was in the fit, and so shrinks less. Ids cannot tell:
# data sets use the same ones for different people, and different ones for the same.

# A copy of the fitted rows at a sample of SNPs, so that a saved fit needs no file for this.
take_witness <- function(x, rows) {
  snps <- evenly_spaced(seq_len(ncol(x)), min(2^15, max(500, 2e7 %/% length(rows))))
  list(snps = snps, genotypes = in_memory(select_genotypes(x, rows, snps)))
}

#' The fitted points that each point is, or is a close relative of
#'
#' @param shared From `match_snps()`, or NULL if the survey has the SNPs of the fit.
#' @return As `relatives_in_fit()`, where `old` is a row of the fit's scores.
#' @noRd
fitted_relatives <- function(fit, survey, shared) {
  shared <- shared %||% list(x = seq_len(ncol(survey$x)), swapped = logical(ncol(survey$x)))
  snps <- which((tabulate(fit$witness$snps, ncol(fit$genotypes)) > 0)[shared$x])
  witness <- select_genotypes(fit$witness$genotypes, snps = match(shared$x[snps], fit$witness$snps))
  found <- relatives_in_fit(
    witness, select_genotypes(survey$x, snps = snps), row_points(witness$rows, fit$individuals),
    survey$point, shared$swapped[snps]
  )
  found$old <- which(fit$weights > 0)[found$old]
  found$is_same <- found$is_same & length(shared$x) == ncol(fit$genotypes)
  found
}
