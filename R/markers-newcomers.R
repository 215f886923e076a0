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
newcomer_axes <- function(fit) {
  windows <- fit[["windows"]]
  if (is.null(windows)) {
    return(fit)
  }
  reserve <- reserve_markers(windows)
  listed <- marker_windows(windows)
  # A weight is 1 / frequency. The mean rises as it falls, to leave the origin where it was.
  dilution <- 1 + fit$snp_weight / windows$n_carriers[listed]
  weight <- c(fit$snp_weight / dilution, reserve$weight)
  means <- c(fit$loadings[1, ] * dilution, numeric(length(reserve$window)))
  slopes <- cbind(fit$loadings[-1, , drop = FALSE], reserve$slopes)
  window <- c(listed, reserve$window)
  information <- function(weight) drop(slopes^2 %*% weight)
  before <- information(c(fit$snp_weight, numeric(length(reserve$window))))
  # A fitted row that is projected again also finds its own haplotypes in the reserve.
  in_fit <- 1 / (1 + windows$reserve$n / windows$n_carriers)
  fit$own_shrinkage <- fit$own_shrinkage * information(weight * in_fit[window]) / before

  order <- order(window)
  fit$loadings <- rbind(means, slopes * (before / information(weight)), deparse.level = 0)[, order]
  fit$snp_weight <- weight[order]
  fit$windows$haplotypes <- c(windows$haplotypes, reserve$haplotypes)[order]
  fit$windows$n_reserve <- tabulate(reserve$window, length(windows$sizes))
  fit$windows$n_haplotypes <- windows$n_haplotypes + fit$windows$n_reserve
  fit
}

# The distinct `haplotypes` of the reserve, with the `window`, `weight` and `slopes` of each.
reserve_markers <- function(windows) {
  reserve <- windows$reserve
  window <- rep.int(seq_along(reserve$n), reserve$n)
  order <- order(window, reserve$haplotypes)
  is_first <- changes(window) | changes(reserve$haplotypes[order])
  shares <- reserve$shares[reserve$points[order], , drop = FALSE]
  sums <- unname(rowsum(shares, cumsum(is_first), reorder = FALSE))
  n <- windows$n_carriers[window[is_first]]
  list(
    haplotypes = reserve$haplotypes[order][is_first], window = window[is_first],
    weight = n / (sums[, 1] + 1), slopes = t(sums[, -1, drop = FALSE] / n)
  )
}
