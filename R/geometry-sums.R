# The sums by block behind the geometry's exact statistics and their errors.

# The pairs of populations of an aspca() fit with gaps rest on different SNPs, so a sum of their F2
# is noisy. Its F3 and F4 come straight from the genotypes, as in f3() and f4().
space_plan <- function(genotypes, pops) {
  input <- open_route(genotypes, list(pops = pops, auto_only = FALSE))
  suppressMessages(direct_plan(input, pops))
}

is_direct <- function(space, combinations) !is.null(space[["plan"]]) && ncol(combinations) > 2

space_sums <- function(space, combinations) {
  if (is_direct(space, combinations)) {
    return(direct_sums(space$plan, combinations))
  }
  array_sums(space$blocks, combinations)
}

# As estimate_sums().
space_estimates <- function(space, combinations) {
  if (is_direct(space, combinations)) {
    estimates <- direct_estimates(space$plan, combinations)
    estimates$est[is.nan(estimates$est)] <- NA
  } else {
    estimates <- array_estimates(space$blocks, combinations)
    estimates$est <- exact_statistics(space, combinations)
  }
  estimates$se <- sound_errors(estimates)
  estimates
}

# Joins the results of `estimate(rows)` for runs of `n_rows`, whose sums by block stay small.
in_batches <- function(space, n_rows, estimate) {
  join_by_name(lapply(runs_of(seq_len(n_rows), dim(space$blocks)[[3]]), estimate))
}

# As propagated_errors().
direct_errors <- function(space, products, slopes) {
  errors <- in_batches(space, nrow(slopes), function(rows) {
    parts <- lapply(products, function(quartets) space_sums(space, quartets[rows, , drop = FALSE]))
    terms <- lapply(seq_along(parts), function(i) slopes[rows, i] * sums_by_block(parts[[i]]))
    linear <- estimate_sums(new_block_sums(Reduce(`+`, terms), parts[[1]]$lengths))
    own <- lapply(parts, estimate_sums)
    c(list(se = linear$se, df = pmin(linear$df, own[[1]]$df)), lapply(own, `[[`, "se"))
  })
  c(errors[1:2], list(parts = do.call(cbind, errors[-(1:2)])))
}

#' Errors of a function of several F-statistics
#'
#' @param products A list of matrices of quartets, one for each statistic.
#' @param slopes A matrix: the function's derivative by each statistic.
#' @param k The statistics are read from this many PCs; Inf takes the exact ones.
#' @return A list: the function's `se` and its `df`, and a matrix of the errors of its `parts`.
#' @noRd
propagated_errors <- function(pca, space, products, slopes, k = Inf) {
  if (is.finite(k) && !inherits(pca, "popgeom_f2_pca")) {
    return(list(se = rep(NA_real_, nrow(slopes)), df = NA_real_, parts = NA * slopes))
  }
  if (!is.null(space[["plan"]])) {
    return(direct_errors(space, products, slopes))
  }
  n_pops <- length(space$pops)
  is_needed <- needed_pairs(products, n_pops)
  cells <- which(is_needed)
  deviations <- if (is.finite(k)) {
    truncated_deviations(pca, arrayInd(cells, dim(is_needed)), k)
  } else {
    cell_deviations(space$blocks, cells)
  }
  errors <- .Call(C_propagate, core_job("Estimating errors"), list(
    deviations = deviations, n_pops = n_pops, columns = cumsum(is_needed) - 1L, slopes = slopes,
    quartets = as.integer(unlist(products)) - 1L
  ))
  c(errors, list(df = rep(nrow(deviations) - 1, nrow(slopes))))
}

# The scaled deviations of F2 on the first `k` PCs: blocks by the rows of `pairs`.
truncated_deviations <- function(fit, pairs, k) {
  used <- unique(c(pairs))
  pairs[] <- match(pairs, used)
  pcs <- seq_len(min(k, sum(fit$variance > 0)))
  shifts <- score_shifts(fit, aligned = rep(1, length(pcs)))$shifts[used, , , drop = FALSE]
  scores <- fit$scores[used, pcs, drop = FALSE]
  turned <- pairs[, 2:1, drop = FALSE]
  one_block <- function(block) {
    products <- tcrossprod(matrix(shifts[, block, ], length(used)), scores)
    own <- diag(products)
    2 * ((own[pairs[, 1]] - products[pairs]) + (own[pairs[, 2]] - products[turned]))
  }
  t(matrix(vapply(seq_len(ncol(shifts)), one_block, numeric(nrow(pairs))), ncol = ncol(shifts)))
}
