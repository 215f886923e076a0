#' SNP loadings of a PCA
#'
#' How much each SNP's `a1` allele weighs on each PC. Centred allele frequencies times the loadings,
#' over the root of the number of SNPs, are the scores.
#'
#' For [f2_pca()], the fit must come from genotypes that are still in place. With
#' `apply_corr = FALSE` and no missing population, the loadings are the right singular vectors of
#' the centred frequencies, of length 1. The correction for sample size takes sampling noise out of
#' the scores but cannot take it out of single SNPs, so the loadings are then longer, most for weak
#' PCs. A missing frequency counts as the SNP's mean, and the others are scaled up to make good
#' its absence.
#'
#' @param pca A `popgeom_pca`.
#' @param k The number of leading PCs.
#' @param ... Unused.
#' @param threads The number of threads. It does not change the result.
#' @return A tibble with one row per SNP of the fit: `chr`, `id`, `pos`, `a1`, `a2`, `PC1`, ...
#' @examples
#' snp_loadings(f2_pca(popgeom_example("plink")), k = 2)
#' @export
snp_loadings <- function(pca, ...) UseMethod("snp_loadings")

#' @rdname snp_loadings
#' @export
snp_loadings.popgeom_f2_pca <- function(pca, k = 10, ..., threads = NULL) {
  check_no_dots(...)
  check_k(k, single = TRUE)
  panel <- fitted_panel(pca, threads)
  snps <- sort(pca$estimator$snps)
  weights <- loading_weights(pca, leading_pcs(pca, k)) / observed_shares(pca, panel, snps)
  loadings <- sweep_panel(panel, sweep_loadings, axis_args(pca, weights), snps)
  colnames(loadings) <- pc_names(ncol(loadings))
  table <- select_genotypes(pca$genotypes, snps = snps)$snps[c("chr", "id", "pos", "a1", "a2")]
  tibble::as_tibble(c(table, as.data.frame(loadings)))
}

#' @export
snp_loadings.popgeom_rotated_pca <- function(pca, k = 10, ...) { # nolint: object_length_linter.
  check_k(k, single = TRUE)
  loadings <- snp_loadings(pca$source, k = Inf, ...)
  pcs <- pc_names(nrow(pca$rotation))
  turned <- as.matrix(loadings[pcs]) %*% pca$rotation[, leading_pcs(pca, k), drop = FALSE]
  colnames(turned) <- pc_names(ncol(turned))
  tibble::as_tibble(cbind(loadings[setdiff(names(loadings), pcs)], turned))
}

fitted_panel <- function(fit, threads = NULL) {
  if (is.null(fit[["genotypes"]])) {
    fail("argument", c(
      "This needs a fit from genotypes, but the fit was made from F2 values.",
      i = "Call {.fn f2_pca} on the genotypes."
    ))
  }
  new_panel(fit$genotypes, fit$rows$pop, fit$estimator$adjust_pseudohaploid, threads)
}

# Populations by PCs. Centred frequencies times these are loadings.
loading_weights <- function(fit, pcs) {
  values <- fit$eigenvalues[pcs]
  scale_columns(fit$scores[, pcs, drop = FALSE], ifelse(values > 0, 1 / values, 0))
}

# What pg_f2_axes describes, with the fitted populations in the given `order`.
axis_args <- function(fit, weights, order = seq_len(nrow(weights)), n_anchors = length(order)) {
  estimator <- fit$estimator
  list(
    corrected = estimator$apply_corr, outgroup = match(estimator$scaling_pop, order, 0L) - 1L,
    min_counts = rep_len(estimator$min_counts, length(order))[order], n_anchors = n_anchors,
    weights = weights[order, , drop = FALSE]
  )
}

# The share of `snps` that each fitted population has, counting at least one.
observed_shares <- function(fit, panel, snps) {
  n <- length(panel$pops)
  if (fit$estimator$is_complete) {
    return(rep(1, n))
  }
  args <- list(min_counts = rep_len(fit$estimator$min_counts, n))
  pmax(rowSums(matrix(sweep_panel(panel, sweep_observed, args, snps)$n_snps, n)), 1) / length(snps)
}

sweep_loadings <- function(args, threads) {
  .Call(C_f2_loadings, core_job("Finding loadings", threads), args)
}

sweep_observed <- function(args, threads) {
  .Call(C_count_observed, core_job("Counting calls", threads), args)
}
