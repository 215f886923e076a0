# From the moments of a new population to its place on the leading PCs.
#
# On its SNPs, products = overlaps %*% scores. On all SNPs the loadings are orthonormal, and on a
# random part of them nearly so. SNPs that were chosen by frequency mix the PCs, and may hardly
# measure some. So each PC is solved for with the others as random effects, spread as the fitted
# populations are. That is least squares where the SNPs allow it, never shrinks a PC's own score,
# and puts into the errors what can't be told apart.

# The constants of the placement: see "Projection on an F2 PCA" in vignette("methods").
placement <- list(
  prior_inflation = 2, overlap_variance = 0.02, clear_z2 = 6, blockless_error = 1 / 50,
  drift_spread = 3, least_z = 2
)

# A population is placed from a few means over its SNPs, with y its centred frequencies and l the
# leading loadings: the `products` l y, the `overlaps` of pairs of loadings, the `spread` of the
# fitted populations, and the `norm` y^2. `rows` says where each is in a vector of moments.
projection_axes <- function(fit) {
  values <- fit$eigenvalues[fit$eigenvalues > 0]
  n_leading <- min(n_leading_pcs, length(values))
  leading <- seq_len(n_leading)
  sizes <- c(products = n_leading, overlaps = n_leading^2, spread = 1, norm = 1)
  rows <- split(seq_len(sum(sizes)), rep(names(sizes), sizes))
  is_clear <- values > -min(fit$eigenvalues)
  list(
    weights = loading_weights(fit, seq_along(values)), leading = leading,
    pair_rows = matrix(rows$overlaps, n_leading), rows = rows, size = sum(sizes),
    spread = sum(fit$eigenvalues), is_clear = is_clear, variance = fit$variance[leading],
    trailing_variance = sum(fit$variance[setdiff(which(is_clear), leading)])
  )
}

# The fit's axis_shifts(), summed over the `groups` of blocks if the new points have the same
# blocks.
axis_movements <- function(fit, axes, groups) {
  shifts <- if (!is.null(fit[["blocks"]])) fit[["axis_shifts"]] %||% axis_shifts(fit)
  shifts <- shifts %||% list(carried = diag(0, length(axes$leading)), second_order = 0)
  if (length(groups)) {
    by_pc <- outer(groups, max(groups) * (axes$leading - 1L), "+")
    shifts$carried <- rowsum(shifts$carried, c(by_pc))
  }
  c(shifts, list(same_blocks = length(groups) > 0))
}

# The leading `scores`, and the `noise` that missing SNPs add to the sum of all squared scores.
# `moments` has the `means` and, for all but the norm, their `deviations` by block.
place_population <- function(moments, axes, movements) {
  leading <- axes$leading
  scale <- positive(moments$means[[axes$rows$spread]] / axes$spread)
  placed <- list(
    scores = NA * leading, covariance = rep(NA_real_, length(leading)^2), scale = scale,
    norm = moments$means[[axes$rows$norm]] / scale, noise = 0
  )
  if (is.na(scale)) {
    return(placed)
  }
  has_errors <- NCOL(moments$deviations) > 1
  deviations <- if (has_errors) moments$deviations / scale else matrix(0, axes$rows$spread)
  products <- moments$means[leading] / scale
  overlaps <- shrunk_overlaps(moments$means / scale, deviations, axes)
  misfit <- function(scores) crossprod(misfit_slopes(scores, overlaps, axes), deviations)
  from_trailing <- trailing_leak(overlaps$clear, axes)
  # New populations lie at the edge of the fitted ones as often as among them.
  prior <- placement$prior_inflation * axes$variance
  solve_with <- function(misfit) {
    solve_each_pc(overlaps$shrunk, products, row_totals(misfit^2) + from_trailing, prior)
  }
  # The noise of the equations depends on the scores, which are first taken as zero.
  solved <- solve_with(misfit(solve_with(deviations[leading, , drop = FALSE])$likely))
  placed$scores <- drop(solved$weights %*% products)
  if (has_errors) {
    own <- t(solved$weights %*% misfit(solved$likely))
    carried <- matrix(movements$carried %*% solved$likely, ncol = length(leading))
    shifts <- if (movements$same_blocks) own + carried else rbind(own, carried)
    leaks <- t(solved$weights %*% overlaps$shrunk - diag(length(leading))) * sqrt(prior)
    shifts <- rbind(shifts, leaks, t(solved$weights) * sqrt(from_trailing))
    placed$covariance <- point_covariance(shifts, placed$scores, movements$second_order)
    variance <- sum(own[, axes$is_clear[leading]]^2, moments[["trailing_variance"]] / scale^2)
    placed$noise <- variance * (moments[["missing_share"]] %||% 0)
  }
  placed
}

# The `weight` that a departure from orthonormal loadings keeps when it is shrunk to zero: it counts
# as far as it is measured well, or `clearly` exceeds its error.
reliability <- function(departure, variance) {
  clearly <- pmax(1 - (placement$clear_z2 * variance / departure^2)^2, 0, na.rm = TRUE)
  prior <- placement$overlap_variance
  list(clearly = clearly, weight = pmax(clearly, prior / (prior + variance)))
}

# The `shrunk` overlaps, with the `weight` and the `clear` part of each departure.
shrunk_overlaps <- function(means, deviations, axes) {
  identity <- diag(length(axes$leading))
  departure <- means[axes$pair_rows] - identity
  variance <- if (ncol(deviations) > 1) {
    row_totals(deviations^2)[axes$pair_rows]
  } else {
    (placement$blockless_error * axes$variance[[1]])^2 / tcrossprod(axes$variance)
  }
  found <- reliability(departure, variance)
  list(
    shrunk = identity + found$weight * departure, weight = found$weight,
    clear = found$clearly * departure
  )
}

# Scores are divided by the spread of the fitted populations on the new one's SNPs, which a few SNPs
# can put near zero. So it departs from that of the fit only as far as it is measured. It is NA, and
# the population has no place, if it may still be zero or the SNPs are too few to give errors.
with_shrunk_spread <- function(moments, axes) {
  at <- axes$rows$spread
  deviations <- moments[["deviations"]]
  variance <- sum(deviations[at, ]^2) / axes$spread^2 * moments$missing_share
  departure <- moments$means[[at]] / axes$spread - 1
  weight <- reliability(departure, variance)$weight
  scale <- 1 + weight * departure
  is_sparse <- moments$n_snps < fewest_snps && moments$missing_share > 0.5
  is_placed <- !is_sparse && isTRUE(scale > placement$least_z * weight * sqrt(variance))
  moments$means[[at]] <- if (is_placed) scale * axes$spread else NA
  if (!is.null(deviations)) moments$deviations[at, ] <- weight * deviations[at, ]
  moments
}

# The variance that the PCs past the leading ones add to each product, from the `clear` departures
# of the overlaps. They are taken to mix with a PC as the later half of the leading ones do. And
# where the SNPs measure a PC less or more than others, each population's own drift no longer
# cancels from it; that drift is as large as the trailing PCs, and varies several times over.
trailing_leak <- function(clear, axes) {
  drift <- placement$drift_spread * axes$trailing_variance / nrow(axes$weights)
  from_drift <- (diag(clear) * drift)^2 / axes$variance
  diag(clear) <- 0
  later <- clear[, axes$leading > ncol(clear) / 2, drop = FALSE]
  rowMeans(later^2) * axes$trailing_variance + from_drift
}

# Moments by PCs: the derivatives of the products less the shrunk overlaps times `scores`.
misfit_slopes <- function(scores, overlaps, axes) {
  slopes <- diag(1, axes$rows$spread, length(scores))
  cells <- axes$pair_rows
  slopes[cbind(c(cells), c(row(cells)))] <- -overlaps$weight * scores[col(cells)]
  slopes[axes$rows$spread, ] <- -(1 - diag(overlaps$weight)) * scores / axes$spread
  slopes
}

# For products = overlaps %*% scores with the variances `noise`, where scores vary by `variance`:
# the `weights` that give each score without bias of its own, and the most `likely` scores.
solve_each_pc <- function(overlaps, products, noise, variance) {
  spread <- scale_columns(overlaps, sqrt(variance))
  covariance <- tcrossprod(spread) + diag(noise + 1e-10 * max(variance), length(noise))
  units <- sqrt(diag(covariance))
  weights <- t(solve(covariance / tcrossprod(units), overlaps / units) / units)
  list(
    weights = weights / pmax(rowSums(weights * t(overlaps)), 1e-300),
    likely = variance * drop(weights %*% products)
  )
}
