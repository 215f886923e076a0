# Standard errors of the scores of a masked PCA, from the block jackknife of `project_points()`.

row_blocks <- function(snps, blgsize) {
  has_map <- any(snps$cm > 0, na.rm = TRUE)
  for (size in blgsize %||% ((if (has_map) 0.1 else 1e7) / c(1, 2, 5, 10))) {
    blocks <- snp_blocks(snps, size)
    if (max(blocks) >= 40) break
  }
  blocks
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
  weight <- fit$weights * fit$ploidy
  design <- cbind(1, fit$scores)^2
  shares <- scale_columns(design * weight, 1 / colSums(design * weight * fit$rows$fraction))
  k <- ncol(fit$scores)
  leverage <- shares %*% outer(0:k, pmax(seq_len(k), 2), "<=")
  leverage / (1 + (1 - fit$rows$fraction) * leverage)
}
