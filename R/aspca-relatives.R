# Whether a projected sample or its relative was in the fit, and so shrinks less. Ids cannot tell:
# data sets use the same ones for different people, and different ones for the same.

# A copy of the fitted rows at a sample of SNPs, so that a saved fit needs no file for this.
thinned_copy <- function(x, rows) {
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
  copy <- fit$witness
  snps <- which((tabulate(copy$snps, ncol(fit$genotypes)) > 0)[shared$x])
  old <- select_genotypes(copy$genotypes, snps = match(shared$x[snps], copy$snps))
  found <- relatives_in_fit(
    old, select_genotypes(survey$x, snps = snps), row_points(old$rows, fit$individuals),
    survey$point, shared$swapped[snps], ncol(survey$x)
  )
  found$old <- which(fit$weights > 0)[found$old]
  found$is_same <- found$is_same & length(shared$x) == ncol(fit$genotypes)
  found
}

# Whether the projected points are worth a search for their fitted relatives. A duplicate that goes
# unseen overshoots by 1 / shrinkage - 1 of its score, which may be lost in a sparse point's error.
# A few masked tracts give no kinship.
kin_could_tell <- function(fit) {
  is_projected <- fit$weights == 0
  squared_overshoot <- (1 / fit$shrinkage - 1)^2 * fit$variance * (fit$kind != "noise")
  error <- missing_call_variance(fit)[is_projected & !fit$masked, , drop = FALSE]
  !all(fit$sparse[is_projected]) || any(t(error) < squared_overshoot)
}

no_relatives <- data.frame(
  new = integer(), old = integer(), kinship = double(), share = double(), is_same = logical()
)
