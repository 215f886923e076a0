# Block-jackknife errors of an F2 PCA, and of what is read from it.
#
# Leaving out one block changes little, so each replicate is taken to first order and needs no
# eigendecomposition of its own. Replicates are held as deviations from the estimate.

# Deviations times these have squares that sum to the weighted jackknife's variance.
jackknife_scales <- function(lengths) {
  sqrt((sum(lengths) / lengths - 1) / length(lengths))
}

# The deviations of the cells in `rows` and `columns`: blocks by cells, with rows varying fastest.
block_deviations <- function(blocks, rows, columns) {
  lengths <- lengths_of_blocks(blocks)
  loo <- leave_one_out(blocks, lengths, c(outer(rows, (columns - 1L) * nrow(blocks), "+")))
  deviations <- loo - down_columns(jackknife(loo, lengths)$est, loo)
  if (anyNA(deviations)) deviations[is.na(deviations)] <- 0
  deviations
}

# Each pair's mean over the blocks that it has. Going block by block spares a copy of the array.
block_means <- function(blocks) {
  lengths <- lengths_of_blocks(blocks)
  sums <- weights <- 0
  for (block in seq_along(lengths)) {
    values <- blocks[, , block]
    is_known <- if (anyNA(values)) !is.na(values) else TRUE
    if (!all(is_known)) values[!is_known] <- 0
    sums <- sums + lengths[[block]] * values
    weights <- weights + lengths[[block]] * is_known
  }
  array(sums / weights, dim(blocks)[1:2], dimnames(blocks)[1:2])
}

# The scaled deviations of the leading scores: populations by blocks by PCs. A replicate is turned
# to fit the estimate within each of the planes PC1-2, PC3-4, ...: that changes nothing in a plot.
plane_shifts <- function(fit) {
  pcs <- seq_len(min(10, sum(fit$variance > 0)))
  scales <- jackknife_scales(lengths_of_blocks(fit$blocks))
  score_shifts(fit, aligned = (pcs + 1) %/% 2) * down_columns(scales, fit$scores)
}

score_covariance <- function(fit) {
  shifts <- plane_shifts(fit)
  k <- dim(shifts)[[3]]
  array(apply(shifts, 1, crossprod), c(k, k, nrow(shifts)))
}

# The deviations of the leading scores, populations by blocks by PCs. PCs with the same value in
# `aligned` are aligned together, by orthogonal Procrustes.
score_shifts <- function(fit, aligned) {
  values <- fit$eigenvalues[fit$eigenvalues != 0]
  vectors <- cbind(fit$scores[, fit$variance > 0, drop = FALSE], fit$clipped)
  vectors <- scale_columns(vectors, 1 / sqrt(abs(values)))
  pushes <- deviation_products(fit, vectors[, seq_along(aligned), drop = FALSE])
  scales <- jackknife_scales(lengths_of_blocks(fit$blocks))
  shift <- function(pc) {
    push <- -centre_columns(pushes[, pc, ]) / 2
    mixing <- crossprod(vectors, push)
    gaps <- values[[pc]] - values
    # Two PCs cannot mix by more than a turn, however close their eigenvalues are.
    response <- ifelse(gaps < 0, -1, 1) / sqrt(gaps^2 + 4 * c(mixing^2 %*% scales^2))
    together <- which(aligned == aligned[[pc]])
    response[together] <- 1 / (values[[pc]] + values[together])
    (push + vectors %*% ((values[[pc]] * response - 1) * mixing)) / sqrt(values[[pc]])
  }
  vapply(seq_along(aligned), shift, matrix(0, nrow(vectors), length(scales)))
}

# Each block's deviation of the F2 matrix times `vectors`: populations by vectors by blocks.
deviation_products <- function(fit, vectors) {
  lengths <- lengths_of_blocks(fit$blocks)
  pulls <- lengths / (sum(lengths) - lengths)
  vapply(seq_along(lengths), function(block) {
    departures <- fit$f2 - fit$blocks[, , block]
    if (anyNA(departures)) departures[is.na(departures)] <- 0
    pulls[[block]] * (departures %*% vectors)
  }, vectors)
}

#' Errors of a function of several F-statistics
#'
#' @param statistics A list of matrices of populations, of two columns for F2 or four for F4.
#' @param slopes A list: the function's derivative by each statistic.
#' @param k The statistics are read from this many PCs; Inf takes the exact ones.
#' @return A list: the standard errors of the function, `se`, and of the `first` statistic.
#' @noRd
propagated_errors <- function(pca, space, statistics, slopes, k = Inf) {
  if (is.finite(k) && !inherits(pca, "popgeom_f2_pca")) {
    return(list(se = NA_real_, first = NA_real_))
  }
  is_used <- tabulate(unlist(statistics), length(space$pops)) > 0
  used <- which(is_used)
  deviations <- if (is.finite(k)) {
    truncated_deviations(pca, used, k)
  } else {
    block_deviations(space$blocks, used, used)
  }
  terms <- lapply(statistics, function(pops) {
    pops[] <- cumsum(is_used)[pops]
    terms <- f2_terms[[ncol(pops) - 1]]
    cells <- pops[, terms$first] + length(used) * (pops[, terms$second] - 1L)
    list(cells = matrix(cells, nrow(pops)), factors = terms$factors)
  })
  variance_of_sum <- function(which) {
    cells <- do.call(cbind, lapply(terms[which], `[[`, "cells"))
    factors <- unlist(lapply(terms[which], `[[`, "factors"))
    jackknife(deviations, lengths_of_blocks(space$blocks), cells, factors)$se^2
  }
  variances <- lapply(seq_along(terms), variance_of_sum)
  total <- Reduce(`+`, Map(function(slope, variance) slope^2 * variance, slopes, variances))
  for (pair in utils::combn(length(terms), 2, simplify = FALSE)) {
    twice_covariance <- variance_of_sum(pair) - Reduce(`+`, variances[pair])
    total <- total + Reduce(`*`, slopes[pair]) * twice_covariance
  }
  list(se = sqrt(pmax(total, 0)), first = sqrt(variances[[1]]))
}

# The deviations of F2 on the first `k` PCs among the populations `used`: blocks by pairs.
truncated_deviations <- function(fit, used, k) {
  pcs <- seq_len(min(k, sum(fit$variance > 0)))
  shifts <- score_shifts(fit, aligned = rep(1, length(pcs)))[used, , , drop = FALSE]
  scores <- fit$scores[used, pcs, drop = FALSE]
  one_block <- function(block) {
    products <- tcrossprod(matrix(shifts[, block, ], length(used)), scores)
    half <- diag(products) - products
    c(2 * (half + t(half)))
  }
  t(matrix(vapply(seq_len(ncol(shifts)), one_block, numeric(length(used)^2)), ncol = ncol(shifts)))
}
