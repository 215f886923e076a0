# Sums by block: what every route to an F-statistic gives. Estimates, errors, covariances,
# bootstraps and ratios are all taken from them, here.

#' Sums by block, for a list of statistics
#'
#' A cell is a ratio of two sums over blocks, and a statistic is a weighted sum of cells.
#'
#' @param numerators,denominators,n_snps Matrices of cells by blocks. An f2 array gives only
#'   `numerators`, which are then means, weigh by the `lengths`, and are NA without SNPs.
#' @param lengths The number of SNPs in each block.
#' @param cells,factors A matrix of each statistic's cells, and the factor of each of its columns.
#'   By default each cell is a statistic.
#' @noRd
new_block_sums <- function(numerators, lengths, n_snps = NULL, denominators = NULL,
                           cells = cbind(seq_len(length(numerators) / length(lengths))),
                           factors = 1) {
  list(
    numerators = if (is.double(numerators)) numerators else as.double(numerators),
    denominators = denominators %||% n_snps, n_snps = n_snps, lengths = as.double(lengths),
    cells = cells, factors = as.double(factors)
  )
}

count_cells <- function(sums) length(sums$numerators) / length(sums$lengths)

# For each cell: its value, `est`, and its `n_snps` and `n_blocks`.
cell_totals <- function(sums) .Call(C_total_sums, core_job(NULL), sums)

# Blocks by the `chosen` cells: the value without each block.
leave_one_out <- function(sums, chosen = seq_len(count_cells(sums))) {
  args <- c(sums, list(chosen = as.integer(chosen) - 1L))
  .Call(C_leave_one_out, core_job(NULL), args)$replicates
}

# The cells that the statistics use, as `chosen`, and the statistics' `cells` as positions in these.
used_cells <- function(sums) {
  is_used <- tabulate(sums$cells, count_cells(sums)) > 0
  list(chosen = which(is_used), cells = array(cumsum(is_used)[sums$cells], dim(sums$cells)))
}

# Cells by blocks, from a matrix or an array.
cell_values <- function(values, cells, n_blocks) {
  offsets <- (seq_len(n_blocks) - 1) * length(values) / n_blocks
  matrix(values[c(outer(cells, offsets, "+"))], length(cells))
}

#' Estimates and their errors
#'
#' @param boot 0 for the jackknife; or a number of bootstrap replicates, or their `draw_blocks()`.
#' @param weights Replace the block lengths in the jackknife, but not in the means.
#' @param ... For jackknife().
#' @noRd
estimate_sums <- function(sums, boot = 0, weights = NULL, ...) {
  if (!is.null(sums$n_snps) && ncol(sums$cells) > 1) {
    sums <- new_block_sums(sums_by_block(sums), sums$lengths)
  }
  used <- used_cells(sums)
  weights <- if (is.null(sums$n_snps)) {
    weights %||% sums$lengths
  } else if (identical(c(sums$cells), seq_len(count_cells(sums)))) {
    sums$n_snps
  } else {
    sums$n_snps[c(sums$cells), , drop = FALSE]
  }
  replicates <- leave_one_out(sums, used$chosen)
  estimates <- jackknife(replicates, weights, used$cells, sums$factors, ...)
  if (!is.matrix(boot) && !boot) {
    return(estimates)
  }
  draws <- if (is.matrix(boot)) boot else draw_blocks(length(sums$lengths), boot)
  with_bootstrap(estimates, resample_sums(sums, draws))
}

# Blocks by statistics. The cross-products of its columns are the covariances of the statistics.
sums_deviations <- function(sums) {
  estimate_sums(sums, with_deviations = TRUE)$deviations
}

#' Statistics by blocks, fit for one weight for each block
#'
#' Where cells have SNPs of their own, a block's departure from the cell's mean is scaled by the
#' share of the cell's SNPs that it holds. Means and jackknife errors under the `lengths` are then
#' those under each cell's own weights.
#'
#' @param scales A factor for each cell. In `sums$cells`, 0 stands for a cell that is zero.
#' @noRd
sums_by_block <- function(sums, scales = rep(1, count_cells(sums))) {
  if (is.null(sums$n_snps)) {
    return(Reduce(`+`, lapply(seq_along(sums$factors), function(term) {
      sums$factors[[term]] * cell_values(sums$numerators, sums$cells[, term], length(sums$lengths))
    })))
  }
  sums$cells <- sums$cells - 1L
  .Call(C_even_out, core_job(NULL), c(sums, list(scales = scales)))$values
}

# Statistics by replicates, for the `draws` of draw_blocks(). A block without SNPs has no weight.
resample_sums <- function(sums, draws) {
  used <- used_cells(sums)
  of_used <- function(values) cell_values(values, used$chosen, length(sums$lengths))
  top <- of_used(sums$numerators)
  if (is.null(sums$n_snps)) {
    bottom <- scale_columns(!is.na(top), sums$lengths)
    top <- replace(top, is.na(top), 0) * bottom
  } else {
    bottom <- of_used(sums$denominators)
  }
  means <- top %*% draws / bottom %*% draws
  Reduce(`+`, lapply(seq_along(sums$factors), function(term) {
    sums$factors[[term]] * means[used$cells[, term], , drop = FALSE]
  }))
}

# Below this z of its denominator, a ratio is far from normal (Fieller 1954), and is not given.
clear_denominator <- 3

#' The ratio of each statistic of `top` to that of `bottom`
#'
#' @param weakest The least size of the denominator's z.
#' @return As jackknife(), with the ratio corrected for its bias; and the `plain` ratio, the
#'   `denominator`'s z, and whether that `is_weak`.
#' @noRd
estimate_ratios <- function(top, bottom, boot = 0, allows_tracts = TRUE,
                            weakest = clear_denominator) {
  parts <- lapply(list(top = top, bottom = bottom), function(sums) {
    new_block_sums(sums_by_block(sums), sums$lengths)
  })
  quotient <- function(of) of(parts$top) / of(parts$bottom)
  plain <- quotient(function(sums) cell_totals(sums)$est)
  replicates <- quotient(function(sums) leave_one_out(sums))
  ratios <- jackknife(replicates, top$lengths, whole = plain, allows_tracts = allows_tracts)
  if (boot) {
    draws <- draw_blocks(length(top$lengths), boot)
    ratios <- with_bootstrap(ratios, quotient(function(sums) resample_sums(sums, draws)))
  }
  denominator <- z_scores(estimate_sums(parts$bottom))
  is_weak <- (abs(denominator) < weakest) %in% TRUE
  ratios$est[is_weak] <- ratios$se[is_weak] <- NA
  c(ratios, list(plain = replace(plain, is_weak, NA), denominator = denominator, is_weak = is_weak))
}
