#' Values by block and leave-one-out values
#'
#' `est_to_loo()` replaces each block's value with the mean of all other blocks, weighted by their
#' lengths. `loo_to_est()` is its inverse. `NA` blocks stay `NA` and carry no weight.
#'
#' @param arr An array from [f2_from_geno()]; or a vector, or a matrix with one column per block.
#' @param block_lengths The number of SNPs in each block. An array has them in its names.
#' @return An object of the same shape and names as `arr`.
#' @examples
#' est_to_loo(c(0.1, 0.2, 0.6), block_lengths = c(10, 10, 20))
#' @export
est_to_loo <- function(arr, block_lengths = NULL) {
  lengths <- lengths_of_blocks(arr, block_lengths)
  arr[] <- t(leave_one_out(arr, lengths))
  arr
}

#' @rdname est_to_loo
#' @export
loo_to_est <- function(arr, block_lengths = NULL) {
  lengths <- lengths_of_blocks(arr, block_lengths)
  loo <- matrix(arr, ncol = length(lengths))
  weights <- down_columns(lengths, loo) * !is.na(loo)
  total <- row_totals(weights)
  rest <- (total - weights) * !is.na(loo)
  mean <- rowSums(rest * loo, na.rm = TRUE) / row_totals(rest)
  arr[] <- (total * mean - rest * loo) / weights
  alone <- which(rest == 0)
  arr[alone] <- loo[alone]
  arr
}

# The weights of an array's blocks, which admixtools' layout keeps in names such as "l424".
lengths_of_blocks <- function(arr, block_lengths = NULL) {
  if (!is.numeric(arr)) {
    fail("argument", "Values by block must be numbers, not {.obj_type_friendly {arr}}.")
  }
  n_blocks <- utils::tail(dim(arr) %||% length(arr), 1)
  if (is.null(block_lengths)) {
    names <- if (length(dim(arr)) == 3) dimnames(arr)[[3]]
    if (!length(names) || !all(grepl("^l[0-9.e+]+$", names))) {
      fail("argument", c(
        "Can't tell how many SNPs each block has.",
        i = "An array from {.fn f2_from_geno} names its blocks {.val l424}, {.val l772} and so on."
      ))
    }
    block_lengths <- as.double(substring(names, 2))
  }
  if (!is.numeric(block_lengths) || length(block_lengths) != n_blocks ||
    !all(is.finite(block_lengths) & block_lengths > 0)) {
    fail("argument", "{.arg block_lengths} must be {n_blocks} positive number{?s}, one per block.")
  }
  as.double(block_lengths)
}

# What pg_block_values describes. An array of doubles is not copied.
block_values <- function(values, weights) {
  list(values = if (is.double(values)) values else as.double(values), weights = as.double(weights))
}

# From a matrix or array whose last dimension is the blocks, to blocks by the chosen `cells`.
leave_one_out <- function(values, lengths, cells = seq_len(length(values) / length(lengths)),
                          threads = NULL) {
  args <- c(block_values(values, lengths), list(rows = as.integer(cells) - 1L))
  .Call(C_leave_one_out, core_job("Leaving out blocks", threads), args)
}

#' The weighted block jackknife
#'
#' @param loo A blocks-by-statistics matrix of leave-one-out values. NA blocks are left out.
#' @param lengths The blocks' weights. NULL takes the rows of `loo` as bootstrap replicates.
#' @param columns,factors For sums of statistics: a matrix of columns of `loo`, one row per sum,
#'   and the factor of each of its columns.
#' @return A list of `est`, `se`, `n_blocks` and `n_snps`.
#' @noRd
jackknife <- function(loo, lengths, columns = cbind(seq_len(ncol(loo))), factors = 1,
                      threads = NULL) {
  .Call(C_estimate_contrasts, core_job("Estimating errors", threads), list(
    replicates = loo, weights = if (!is.null(lengths)) as.double(lengths),
    columns = columns - 1L, factors = factors
  ))
}

# As jackknife(), for `sums`: statistics-by-blocks `numerators`, `denominators` and `n_snps`.
jackknife_sums <- function(sums, threads = NULL) {
  .Call(C_estimate_ratios, core_job("Estimating errors", threads), sums)
}

# The bias-corrected ratio of the weighted means of two statistics-by-blocks matrices
# (Busing et al. 1999). As in admixtools, this is another estimator than jackknife_sums(), which
# averages the leave-one-out ratios.
jackknife_ratio <- function(top, bottom, lengths) {
  sum_of <- function(x) rowSums(x, na.rm = TRUE)
  weights <- matrix(lengths, nrow(top), ncol(top), byrow = TRUE)
  mean_of <- function(x) sum_of(x * weights) / sum_of(weights * !is.na(x))
  known <- !is.na(top + bottom)
  ratio <- mean_of(top) / mean_of(bottom)
  loo <- t(leave_one_out(top, lengths) / leave_one_out(bottom, lengths))
  loo[!is.finite(loo)] <- NA
  weights[is.na(loo)] <- NA
  n_blocks <- rowSums(!is.na(loo))
  h <- sum_of(weights) / weights
  est <- sum_of(ratio - loo) + sum_of(loo / h)
  se <- sqrt(sum_of((h * ratio - (h - 1) * loo - est)^2 / (h - 1)) / n_blocks)
  list(
    est = ifelse(n_blocks > 1, est, ratio), se = ifelse(n_blocks > 1, se, NA_real_),
    n_blocks = rowSums(known), n_snps = drop(known %*% lengths)
  )
}

check_boot <- function(boot) {
  if (!rlang::is_bool(boot)) check_number(boot, min = 0, max = 1e6, whole = TRUE)
}

# How often each block (row) is drawn in each replicate (column).
draw_blocks <- function(n_blocks, n_replicates) {
  drawn <- sample.int(n_blocks, n_blocks * n_replicates, replace = TRUE)
  offsets <- rep(seq_len(n_replicates) - 1, each = n_blocks) * n_blocks
  matrix(tabulate(drawn + offsets, length(drawn)), n_blocks)
}

# Replicates by statistics, from statistics-by-blocks sums, which are resampled together.
resample_ratio <- function(numerators, denominators, draws) {
  unknown <- is.na(numerators + denominators)
  t(replace(numerators, unknown, 0) %*% draws / replace(denominators, unknown, 0) %*% draws)
}

# Gives the `estimates` of the jackknife the mean and standard deviation of bootstrap replicates.
with_bootstrap <- function(estimates, replicates, ...) {
  resampled <- jackknife(replicates, NULL, ...)
  estimates$est <- resampled$est
  estimates$se <- replace(resampled$se, estimates$n_blocks < 2, NA)
  estimates
}
