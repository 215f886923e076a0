# The axes of a fit of haplotypes, as a row that was not in it must see them.
#
# A fitted row is one of the c carriers of its own haplotype, so each of the others pulls it with a
# weight of 1 / c. A new row would have made them c + 1, and would have made a marker of a haplotype
# that lacked only one carrier. Rare haplotypes hold most of the signal, so without these two
# changes new rows would be noisier than fitted ones, and on another scale.

#' What a fit keeps of the haplotypes that one more carrier would have made markers
#'
#' @param reserve From `haplotype_windows()`.
#' @param point The point of each slot.
#' @param parts From `fit_masked_pca()`.
#' @param points Those of the survey of markers.
#' @return `n` carriers by window, with the `haplotypes` and `points` of each; and `shares`, a row
#'   for each point of what it adds to a haplotype's frequency and loadings, times the window's
#'   carriers.
#' @noRd
fitted_reserve <- function(reserve, point, parts, points) {
  mass <- point_mass(points)
  scores <- scale_columns(parts$scores, parts$own_shrinkage * sqrt(parts$n_snps))
  weight <- points$weight * sum(points$ploidy * points$fraction) / sum(mass)
  slopes <- scale_columns(scores, sum(mass) / colSums(mass * scores^2))
  list(
    n = reserve$n, haplotypes = reserve$haplotypes, points = point[reserve$slots],
    shares = unname(weight * cbind(1, slopes))
  )
}

#' A fit with the markers, weights and loadings on which new rows are projected
#'
#' The loadings are scaled so that the fit's `shrinkage` holds for least squares on them. A fit of
#' SNPs is returned as it is.
#' @noRd
out_of_sample_axes <- function(fit) {
  windows <- fit[["windows"]]
  if (is.null(windows)) {
    return(fit)
  }
  reserve <- windows$reserve
  order <- order(rep.int(seq_along(reserve$n), reserve$n), reserve$haplotypes)
  axes <- .Call(C_join_reserve, core_job(NULL), c(
    windows[c("n_haplotypes", "haplotypes", "n_carriers")], fit[c("loadings", "snp_weight")],
    list(
      k = ncol(fit$scores), n_reserve = reserve$n, reserve = reserve$haplotypes[order],
      points = reserve$points[order], shares = t(reserve$shares)
    )
  ))
  fit$own_shrinkage <- fit$own_shrinkage * axes$own_gain
  fit[c("loadings", "snp_weight")] <- axes[c("loadings", "weights")]
  fit$windows[c("haplotypes", "n_reserve")] <- axes[c("haplotypes", "n_reserve")]
  fit$windows$n_haplotypes <- windows$n_haplotypes + axes$n_reserve
  fit
}
