# Standard errors of the scores of a masked PCA, beginning with the block jackknife of
# `project_points()`.

row_blocks <- function(snps, blgsize) {
  has_map <- any(snps$cm > 0, na.rm = TRUE)
  for (size in blgsize %||% ((if (has_map) 0.1 else 1e7) / c(1, 2, 5, 10))) {
    blocks <- snp_blocks(snps, size)
    if (max(blocks) >= 40) break
  }
  blocks
}

# The covariance of the scores of all of a fit's points, each on the axes that placed it.
fit_covariance <- function(fit, survey, settings, blgsize) {
  blocks <- function(snps) row_blocks(snps, blgsize)
  jackknife <- function(axes, kept) jackknife_points(axes, survey, settings, kept, blocks)
  is_apart <- fit$weights == 0 & !is.null(fit[["windows"]])
  covariance <- array(0, c(ncol(fit$scores), ncol(fit$scores), length(is_apart)))
  covariance[, , !is_apart] <- jackknife(fit, !is_apart)
  if (any(is_apart)) covariance[, , is_apart] <- jackknife(out_of_sample_axes(fit), is_apart)
  corrected_covariance(covariance, fit, fit_leverage(fit))
}

# That of the `kept` points' least-squares scores. `blocks` gives each SNP's block from a SNP table.
jackknife_points <- function(axes, survey, settings, kept, blocks) {
  seen <- survey_for_fit(survey_of(survey, settings, kept), axes, settings)
  project_points(axes, seen, survey_blocks(seen, axes, blocks))$covariance
}

# A covariance from few blocks is itself uncertain. This widens a 95% ellipse to Hotelling's.
hotelling_factor <- function(blocks) {
  freedom <- ifelse(blocks >= 4, blocks - 1, NA)
  2 * freedom / (freedom - 1) * stats::qf(0.95, 2, freedom - 1) / stats::qchisq(0.95, 2)
}

# The covariance of corrected scores. A fitted point's noise moves the axes towards it, which
# stretches its errors as much as a new point's, and takes its `leverage` out of its residuals.
corrected_covariance <- function(covariance, fit, leverage) {
  if (is.null(covariance)) {
    return(NULL)
  }
  stretch <- 1 / fit$shrinkage / sqrt(1 - t(replace(leverage, leverage > 0.95, NA)))
  k <- nrow(stretch)
  covariance * c(stretch[rep(seq_len(k), k), ] * stretch[rep(seq_len(k), each = k), ])
}

# Points by PCs: a point's leverage on the mean and the PCs up to that one, at least the first two.
fit_leverage <- function(fit) {
  weight <- fit$weights / fit$noise * fit$ploidy
  design <- cbind(1, fit$scores)^2
  shares <- scale_columns(design * weight, 1 / colSums(design * weight * fit$rows$fraction))
  k <- ncol(fit$scores)
  leverage <- shares %*% outer(0:k, pmax(seq_len(k), 2), "<=")
  leverage / (1 + (1 - fit$rows$fraction) * leverage)
}

#' What the axes' own error adds to that of some positions
#'
#' Leaving out a block changes the cross-products of the loadings from I to I + D. To first order,
#' that stretches PC c by D_cc / 2, and turns a share D_lc v_c / (v_c - v_l) of PC l into it, where
#' v is a PC's variance. A population that defines a PC has no other error on it.
#'
#' @param scores Positions by PCs.
#' @return PCs by PCs by positions.
#' @noRd
axes_covariance <- function(fit, scores, blgsize) {
  k <- ncol(scores)
  blocks <- split(seq_along(fit$snp_weight), row_blocks(fit_markers(fit), blgsize))
  products <- vapply(blocks, function(snps) {
    c(tcrossprod(scale_columns(fit$loadings[-1, snps, drop = FALSE], sqrt(fit$snp_weight[snps]))))
  }, numeric(k^2))
  products <- matrix(products, k^2)
  share <- proportions(lengths(blocks))
  changes <- scale_columns(products - outer(rowSums(products), share), 1 / sqrt(1 - share))

  own <- down_columns(fit$variance, diag(k))
  turn <- matrix(own / (own - fit$variance), k)
  # Past the first two, later PCs are left in the residuals, which thus have some of their turn.
  has <- (row(turn) > pmax(col(turn), 2)) / down_columns(fit$shrinkage, turn)
  turn <- sign(turn) * sqrt(pmax(turn^2 - has^2, 0))
  diag(turn) <- 1 / 2
  # PCs of equal variance lie at a random angle, whose sine has a mean square of 1/2.
  most <- sqrt(0.5 / pmax(rowSums(changes^2), 1e-300))
  changes <- changes * pmax(pmin(c(turn), most), -most)
  widening <- hotelling_factor(1 / sum(share^2))
  covariance <- apply(scores, 1, function(position) {
    widening * tcrossprod(matrix(position %*% matrix(changes, k), k))
  })
  array(covariance, c(k, k, nrow(scores)))
}

#' What the choice of people adds to the error of their populations' positions
#'
#' It is the variance of the mean from the scatter of the members, less the part that their own
#' errors explain, which the jackknife over blocks has counted.
#'
#' @param people The `scores` and `covariance` of each person.
#' @param calls,group Each person's number of alleles, and population.
#' @noRd
people_covariance <- function(people, calls, group) {
  k <- ncol(people$scores)
  errors <- score_errors(people$covariance, length(group))
  covariance <- vapply(split(seq_along(group), group), function(members) {
    members <- members[!is.na(people$scores[members, 1])]
    if (length(members) < 2) {
      return(numeric(k^2))
    }
    weight <- proportions(calls[members])
    scores <- people$scores[members, , drop = FALSE]
    deviations <- weight * (scores - down_columns(colSums(weight * scores), scores))
    scatter <- crossprod(deviations) / (1 - sum(weight^2))
    explained <- colSums((weight * errors[members, , drop = FALSE])^2, na.rm = TRUE)
    c(scatter * tcrossprod(sqrt(pmax(1 - explained / diag(scatter), 0, na.rm = TRUE))))
  }, numeric(k^2))
  array(covariance, c(k, k, max(group)))
}
