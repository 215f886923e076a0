# Block-jackknife errors of an F2 PCA, and of what is read from it.
#
# Leaving out one block changes little, so each replicate is taken to first order and needs no
# eigendecomposition of its own. Replicates are held as deviations from the estimate.

# Deviations times these have squares that sum to the weighted jackknife's variance.
jackknife_scales <- function(lengths) {
  sqrt((sum(lengths) / lengths - 1) / length(lengths))
}

# The group of each block, where there can be only `most` groups.
jackknife_groups <- function(n_blocks, most) {
  as.integer(ceiling(seq_len(n_blocks) * min(most, n_blocks) / n_blocks))
}

# As sums_deviations(), means by blocks, for `sums` that all have the same `n_snps` in each block.
# A projection takes thousands of these, each too small to be worth a call into the core.
mean_deviations <- function(sums, n_snps) {
  total <- sum(n_snps)
  scales <- ifelse(n_snps > 0, 1 / sqrt(n_snps * (total - n_snps) * sum(n_snps > 0)), 0)
  scale_columns(outer(row_totals(sums) / total, n_snps) - sums, scales)
}

# The scaled deviations of the cells in `rows` and `columns`: blocks by cells, rows varying fastest.
block_deviations <- function(blocks, rows, columns) {
  cell_deviations(blocks, c(outer(rows, (columns - 1L) * nrow(blocks), "+")))
}

cell_deviations <- function(blocks, cells) {
  sums_deviations(new_block_sums(blocks, lengths_of_blocks(blocks), cells = cbind(cells)))
}

# Each pair's mean over the blocks that it has.
block_means <- function(blocks) {
  means <- cell_totals(new_block_sums(blocks, lengths_of_blocks(blocks)))$est
  array(means, dim(blocks)[1:2], dimnames(blocks)[1:2])
}

# As score_shifts(), for the first ten PCs. A replicate is turned to fit the estimate within each of
# the planes PC1-2, PC3-4, ...: that changes nothing in a plot.
plane_shifts <- function(fit) {
  score_shifts(fit, aligned = (seq_len(min(10, sum(fit$variance > 0))) + 1) %/% 2)
}

# `moves` is from plane_shifts().
score_covariance <- function(fit, moves) {
  pcs <- seq_along(moves$fading)
  of_point <- function(i) {
    shifts <- matrix(moves$shifts[i, , ], ncol = length(pcs))
    point_covariance(shifts, fit$scores[i, pcs], moves$fading)
  }
  array(sapply(seq_len(nrow(fit$scores)), of_point), c(length(pcs), length(pcs), nrow(fit$scores)))
}

# From a point's `shifts`, blocks by PCs, and its `scores` on those PCs.
point_covariance <- function(shifts, scores, fading) {
  crossprod(shifts) + diag((fading * scores)^2, length(scores))
}

#' How the leading scores move between replicates
#'
#' @param aligned For each PC, a label. Those that share one are aligned by orthogonal Procrustes.
#' @return A list:
#' * `shifts`: the scaled deviations, populations by blocks by PCs.
#' * `fading`: each PC's relative error of the second order. Turned by an angle towards another PC,
#'   its scores shrink by the cosine, which matters where eigenvalues nearly tie.
#' * `pushes`: what moved them, from `gram_pushes()`.
#' @noRd
score_shifts <- function(fit, aligned) {
  values <- fit$eigenvalues[fit$eigenvalues != 0]
  vectors <- cbind(fit$scores[, fit$variance > 0, drop = FALSE], fit$clipped)
  vectors <- scale_columns(vectors, 1 / sqrt(abs(values)))
  inner <- vectors * fit$shapes_axes
  pushes <- gram_pushes(fit, inner[, seq_along(aligned), drop = FALSE])
  shifts <- array(0, dim(pushes))
  fading <- numeric(length(aligned))
  for (pc in seq_along(aligned)) {
    push <- pushes[, , pc]
    mixing <- crossprod(inner, push)
    gaps <- values[[pc]] - values
    # Noise drives eigenvalues apart, so it is taken off their gap. However small that is, two PCs
    # cannot mix by more than a turn.
    noise <- row_totals(mixing^2)
    response <- ifelse(gaps < 0, -1, 1) / sqrt(pmax(gaps^2 - 4 * noise, 2 * noise))
    together <- which(aligned == aligned[[pc]])
    response[together] <- 1 / (values[[pc]] + values[together])
    turned <- vectors %*% ((values[[pc]] * response - 1) * mixing)
    shifts[, , pc] <- (push + turned) / sqrt(values[[pc]])
    # The root mean square of 1 - cos(x), for a normal x.
    fading[[pc]] <- min(1, sqrt(3) / 2 * sum((response^2 * noise)[-together]))
  }
  list(shifts = shifts, fading = fading, pushes = pushes)
}

# Each block's scaled deviation of the inner products, times `vectors`: points by blocks by vectors.
# These sum to zero, and are zero outside the axes. Hidden cells (R/f2pca-axes.R) do not deviate.
gram_pushes <- function(design, vectors) {
  inner <- design$shapes_axes
  lengths <- lengths_of_blocks(design$blocks)
  pulls <- jackknife_scales(lengths) * lengths / (sum(lengths) - lengths)
  cells <- both_ways(design$hidden)
  cells <- cells[inner[cells[, 2]], , drop = FALSE]
  args <- list(f2 = design$f2, vectors = cbind(vectors, if (nrow(cells)) inner / sum(inner)))
  pushes <- .Call(
    C_find_pushes, core_job("Estimating errors"), c(block_values(design$blocks, pulls), args)
  )
  if (nrow(cells)) pushes <- without_hidden(pushes, design, cells, vectors, pulls)
  shape <- dim(pushes)
  dim(pushes) <- c(shape[[1]], prod(shape[-1]))
  array((down_columns(crossprod(inner / sum(inner), pushes), pushes) - pushes) / 2, shape)
}

# Gives each of the `cells` the deviation that the means of its row and column have, so that its
# inner product has none. The last of the `pushes` are those means.
without_hidden <- function(pushes, design, cells, vectors, pulls) {
  n <- nrow(pushes)
  inner <- design$shapes_axes
  at <- outer(cells[, 1] + n * (cells[, 2] - 1), n^2 * (seq_along(pulls) - 1), "+")
  own <- scale_columns(design$f2[cells] - matrix(design$blocks[c(at)], nrow(at)), pulls)
  own[is.na(own)] <- 0
  rows <- sort(unique(cells[, 1]))
  means <- given <- pushes[, , ncol(vectors) + 1]
  for (turn in 1:5) {
    effects <- means - down_columns(colMeans(means[inner, ]) / 2, means)
    change <- effects[cells[, 1], , drop = FALSE] + effects[cells[, 2], , drop = FALSE] - own
    means[rows, ] <- given[rows, ] + rowsum(change, cells[, 1]) / sum(inner)
  }
  for (k in seq_len(ncol(vectors))) {
    pushes[rows, , k] <- pushes[rows, , k] + rowsum(change * vectors[cells[, 2], k], cells[, 1])
  }
  pushes[, , seq_len(ncol(vectors)), drop = FALSE]
}
