#' SNP loadings of a PCA
#'
#' Shows which SNPs make each PC, for example to find an inversion. A loading is the weight of the
#' SNP's `a1` allele. The scores are the centred allele frequencies times the loadings, over the
#' root of the number of SNPs.
#'
#' An [f2_pca()] fit must come from genotypes, and their files must still be in place. Projected
#' points have no part in its loadings. A missing frequency counts as the SNP's mean, and that
#' population's other SNPs are scaled up to make up for it.
#'
#' With `apply_corr = FALSE` and no missing frequency, the loadings are the right singular vectors
#' of the centred frequencies, and have length 1. By default they are longer, most for weak PCs,
#' because sampling noise is taken out of the scores but stays in single SNPs.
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
  pca <- axes_only(up_to_date(pca))
  check_no_dots(...)
  check_k(k, single = TRUE)
  local_threads(threads)
  grouping <- fitted_grouping(pca)
  snps <- sort(pca$estimator$snps)
  counts <- observed_counts(pca, grouping, snps)
  weights <- loading_weights(pca, leading_pcs(pca, k)) / counts$shares
  loadings <- sweep_grouping(grouping, sweep_loadings, axis_args(pca, weights, counts), snps)
  colnames(loadings) <- pc_names(ncol(loadings))
  table <- select_genotypes(pca$genotypes, snps = snps)$snps[c("chr", "id", "pos", "a1", "a2")]
  tibble::as_tibble(c(table, as.data.frame(loadings)))
}

fitted_grouping <- function(fit) {
  if (is.null(fit[["genotypes"]])) {
    fail("argument", c(
      "This needs a fit from genotypes, but the fit was made from F2 values.",
      i = "Call {.fn f2_pca} on the genotypes."
    ))
  }
  new_grouping(fit$genotypes, fit$rows$pop, fit$estimator$adjust_pseudohaploid)
}

# Populations by PCs. Centred frequencies times these are loadings.
loading_weights <- function(fit, pcs) {
  values <- fit$eigenvalues[pcs]
  scale_columns(fit$scores[, pcs, drop = FALSE], ifelse(values > 0, 1 / values, 0))
}

# What pg_f2_axes describes, with the fitted populations in the given `order`.
axis_args <- function(fit, weights, counts, order = seq_len(nrow(weights)),
                      n_anchors = length(order)) {
  list(
    corrected = fit$estimator$apply_corr, outgroup = match(outgroup_of(fit), order, 0L) - 1L,
    own_diversity = counts$own_diversity[order], tips = counts$tips[order], n_anchors = n_anchors,
    weights = weights[order, , drop = FALSE]
  )
}

# The position among the fit's populations of the one that scales each SNP, or 0.
outgroup_of <- function(fit) {
  all <- fit$estimator[["pops"]] %||% fit$rows$pop
  sum(match(all[fit$estimator$scaling_pop], fit$rows$pop, 0L))
}

# By fitted population: the `shares` of `snps` that it has, counting at least one; and what
# pg_f2_axes calls its `own_diversity` and `tips`.
observed_counts <- function(fit, grouping, snps) {
  n <- length(grouping$pops)
  if (fit$estimator$is_complete && all(fit$tips == 0)) {
    return(list(shares = rep(1, n), own_diversity = numeric(n), tips = numeric(n)))
  }
  counts <- whole <- count_observed(fit, grouping, snps)
  if (any(fit$tips != 0) && length(snps) < length(fit$estimator$snps)) {
    whole <- count_observed(fit, grouping, sort(fit$estimator$snps))
  }
  c(counts, list(tips = fit$tips / max(whole$mean_diversity, 1e-300)))
}

# One pass of pg_count_observed().
count_observed <- function(fit, grouping, snps) {
  n <- length(grouping$pops)
  none <- list(own_diversity = numeric(n), tips = numeric(n))
  sums <- sweep_grouping(grouping, sweep_observed, axis_args(fit, matrix(0, n, 0), none), snps)$sums
  sums <- matrix(row_totals(sums), 4, dimnames = list(c("seen", "twice", "diversity", "own"), NULL))
  own <- ifelse(sums["twice", ] < pmin(fewest_snps, sums["seen", ] / 2), 0, sums["own", ])
  list(
    shares = pmax(sums["seen", -(n + 1)], 1) / length(snps),
    own_diversity = (own / pmax(sums["diversity", ], 1e-300))[-(n + 1)],
    mean_diversity = sums[["diversity", n + 1]] / length(snps)
  )
}

sweep_loadings <- function(args) .Call(C_f2_loadings, core_job("Finding loadings"), args)

sweep_observed <- function(args) .Call(C_count_observed, core_job("Counting calls"), args)
