# Block-jackknife errors of an F2 PCA, and of what is read from it.
#
# Leaving out one block changes little, so each replicate is taken to first order and needs no
# eigendecomposition of its own. Replicates are held as deviations from the estimate.

# Deviations times these have squares that sum to the weighted jackknife's variance.
jackknife_scales <- function(lengths) {
  sqrt((sum(lengths) / lengths - 1) / length(lengths))
}

# As sums_deviations(), means by blocks, for `sums` that all have the same `n_snps` in each block.
# A projection takes thousands of these, each too small to be worth a call into the core.
mean_deviations <- function(sums, n_snps) {
  total <- sum(n_snps)
  scales <- ifelse(n_snps > 0, 1 / sqrt(n_snps * (total - n_snps) * sum(n_snps > 0)), 0)
  scale_columns(outer(row_totals(sums) / total, n_snps) - sums, scales)
}

# The scaled deviations of some `cells` of an f2 array: blocks by cells.
cell_deviations <- function(blocks, cells) {
  sums_deviations(new_block_sums(blocks, lengths_of_blocks(blocks), cells = cbind(cells)))
}

# Each pair's mean over the blocks that it has.
block_means <- function(blocks) {
  means <- cell_totals(new_block_sums(blocks, lengths_of_blocks(blocks)))$est
  array(means, dim(blocks)[1:2], dimnames(blocks)[1:2])
}

# The PCs that get errors, and that a projection solves for jointly.
n_leading_pcs <- 10

# As score_shifts(), for the leading PCs. A replicate is turned to fit the estimate within each of
# the planes PC1-2, PC3-4, ...: that changes nothing in a plot.
plane_shifts <- function(fit) {
  pcs <- seq_len(min(n_leading_pcs, sum(fit$variance > 0)))
  score_shifts(fit, aligned = (pcs + 1) %/% 2)
}

# PCs by PCs by points. `moves` is from plane_shifts().
score_covariance <- function(fit, moves) {
  k <- length(moves$second_order)
  of_point <- function(i) {
    point_covariance(matrix(moves$shifts[i, , ], ncol = k), fit$scores[i, 1:k], moves$second_order)
  }
  array(vapply(seq_len(nrow(fit$scores)), of_point, numeric(k^2)), c(k, k, nrow(fit$scores)))
}

# A projected point moves with the fitted ones around it. Its leading scores times `carried` are
# that shift, for each block within each leading PC.
axis_shifts <- function(fit, moves = plane_shifts(fit)) {
  weights <- loading_weights(fit, seq_along(moves$second_order)) * fit$shapes_axes
  carried <- crossprod(matrix(moves$shifts, nrow(weights)), weights)
  list(carried = unname(carried), second_order = moves$second_order)
}

# From a point's `shifts`, blocks by PCs, and its `scores` on those PCs.
point_covariance <- function(shifts, scores, second_order) {
  crossprod(shifts) + diag((second_order * scores)^2, length(scores))
}

#' How the leading scores move between replicates
#'
#' @param aligned For each PC, a label. Those that share one are aligned by orthogonal Procrustes.
#' @return A list:
#' * `shifts`: the scaled deviations, populations by blocks by PCs.
#' * `second_order`: each PC's relative error of the second order. Turned by an angle towards
#'   another PC, its scores shrink by the cosine, which matters where eigenvalues nearly tie.
#' * `perturbations`: their cause, from `gram_perturbations()`.
#' @noRd
score_shifts <- function(fit, aligned) {
  values <- fit$eigenvalues[fit$eigenvalues != 0]
  vectors <- cbind(fit$scores[, fit$variance > 0, drop = FALSE], fit$clipped)
  vectors <- scale_columns(vectors, 1 / sqrt(abs(values)))
  inner <- vectors * fit$shapes_axes
  perturbations <- gram_perturbations(fit, inner[, seq_along(aligned), drop = FALSE])
  shifts <- array(0, dim(perturbations))
  second_order <- numeric(length(aligned))
  for (pc in seq_along(aligned)) {
    perturbation <- perturbations[, , pc]
    mixing <- crossprod(inner, perturbation)
    gaps <- values[[pc]] - values
    # Noise adds four times its variance to a squared gap, which is taken off. However small the gap
    # is, a turn's squared sine is at most a half on average.
    noise <- row_totals(mixing^2)
    response <- ifelse(gaps < 0, -1, 1) / sqrt(pmax(gaps^2 - 4 * noise, 2 * noise))
    together <- which(aligned == aligned[[pc]])
    response[together] <- 1 / (values[[pc]] + values[together])
    turned <- vectors %*% ((values[[pc]] * response - 1) * mixing)
    shifts[, , pc] <- (perturbation + turned) / sqrt(values[[pc]])
    # The root mean square of 1 - cos(x), for a normal x.
    second_order[[pc]] <- min(1, sqrt(3) / 2 * sum((response^2 * noise)[-together]))
  }
  list(shifts = shifts, second_order = second_order, perturbations = perturbations)
}

# Each block's scaled deviation of the inner products, times `vectors`: points by blocks by vectors.
# These sum to zero, and are zero outside the axes. Hidden cells (R/f2pca-axes.R) do not deviate.
gram_perturbations <- function(design, vectors) {
  inner <- design$shapes_axes
  lengths <- lengths_of_blocks(design$blocks)
  weights <- jackknife_scales(lengths) * lengths / (sum(lengths) - lengths)
  cells <- both_ways(design$hidden)
  cells <- cells[inner[cells[, 2]], , drop = FALSE]
  args <- list(f2 = design$f2, vectors = cbind(vectors, if (nrow(cells)) inner / sum(inner)))
  args <- c(block_values(design$blocks, weights), args)
  products <- .Call(C_gram_perturbations, core_job("Estimating errors"), args)
  if (nrow(cells)) products <- without_hidden(products, design, cells, vectors, weights)
  means <- crossprod(inner / sum(inner), matrix(products, length(inner)))
  (down_columns(means, products) - products) / 2
}

# Gives each of the `cells` the deviation that the means of its row and column have, so that its
# inner product has none. The last of the `products` are those means.
without_hidden <- function(products, design, cells, vectors, weights) {
  n <- nrow(products)
  inner <- design$shapes_axes
  at <- outer(cells[, 1] + n * (cells[, 2] - 1), n^2 * (seq_along(weights) - 1), "+")
  own <- scale_columns(design$f2[cells] - matrix(design$blocks[c(at)], nrow(at)), weights)
  own[is.na(own)] <- 0
  rows <- sort(unique(cells[, 1]))
  means <- given <- products[, , ncol(vectors) + 1]
  for (turn in 1:5) {
    effects <- means - down_columns(colMeans(means[inner, ]) / 2, means)
    change <- effects[cells[, 1], , drop = FALSE] + effects[cells[, 2], , drop = FALSE] - own
    means[rows, ] <- given[rows, ] + rowsum(change, cells[, 1]) / sum(inner)
  }
  for (k in seq_len(ncol(vectors))) {
    products[rows, , k] <- products[rows, , k] + rowsum(change * vectors[cells[, 2], k], cells[, 1])
  }
  products[, , seq_len(ncol(vectors)), drop = FALSE]
}
