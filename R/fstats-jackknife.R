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
  arr[] <- t(leave_one_out(new_block_sums(arr, lengths_of_blocks(arr, block_lengths))))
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

#' The weighted block jackknife (Busing et al. 1999)
#'
#' @param replicates Leave-one-out values, blocks by cells. NA blocks are left out.
#' @param weights By block, or a matrix of statistics by blocks.
#' @param cells,factors As in new_block_sums().
#' @param whole Each statistic from all blocks, to correct a ratio's bias. Without it, the estimate
#'   is the weighted mean of the replicates.
#' @param allows_tracts Whether the covariances of neighbouring blocks count, where they are clear.
#'   That suits ratios. A plain statistic also follows the genome's regions, which is not noise.
#' @return A list of `est`, `se`, its degrees of freedom `df`, `n_blocks`, `n_snps` and, if asked
#'   for, `deviations`.
#' @noRd
jackknife <- function(replicates, weights, cells = cbind(seq_len(ncol(replicates))), factors = 1,
                      whole = NULL, allows_tracts = FALSE,
                      with_deviations = FALSE) {
  results <- .Call(C_jackknife, core_job("Estimating errors"), list(
    replicates = replicates, weights = weights, cells = cells - 1L, factors = factors,
    whole = whole, allows_tracts = allows_tracts, with_deviations = with_deviations
  ))
  c(Filter(Negate(is.null), results), list(df = results$n_blocks - 1))
}

# The `se` and `df` of statistics with these deviations, which are blocks by statistics.
errors_of_deviations <- function(deviations) {
  n <- nrow(deviations)
  errors <- jackknife(deviations, rep(1, n), allows_tracts = TRUE)
  list(se = errors$se * sqrt(n / (n - 1)), df = errors$df)
}

# From this many degrees of freedom on, a 95% interval by the normal law covers 94.7% or more.
many_blocks <- 100

# est / se follows Student's law. With few blocks, z is the normal score with the same p.
z_scores <- function(estimates) {
  z <- estimates$est / estimates$se
  few <- which(estimates$df < many_blocks & is.finite(z))
  tail <- stats::pt(-abs(z[few]), estimates$df[few], log.p = TRUE)
  replace(z, few, -sign(z[few]) * stats::qnorm(tail, log.p = TRUE))
}

# Errors that give Student's 95% interval when multiplied by 1.96.
student_errors <- function(estimates) {
  df <- c(ifelse(estimates$df < many_blocks, pmax(estimates$df, 1), Inf))
  distinct <- unique(df)
  c(estimates$se) * (stats::qt(0.975, distinct) / stats::qnorm(0.975))[match(df, distinct)]
}

# On fewer SNPs, a mean is too far from normal for an error to say anything.
fewest_snps <- 30

# The errors that can be trusted; NA for the others. admixtools' have infinite `df`, and all stay.
sound_errors <- function(estimates) {
  is_unsound <- estimates$n_snps < fewest_snps & is.finite(estimates$df)
  replace(estimates$se, is.na(estimates$est) | is.na(estimates$se) | is_unsound, NA)
}

p_values <- function(z) 2 * stats::pnorm(-abs(z))

check_boot <- function(boot) {
  if (!rlang::is_bool(boot)) check_number(boot, min = 0, max = 1e6, whole = TRUE)
}

# For the user's `boot`: there are at least as many replicates as blocks.
count_replicates <- function(boot, sums) if (boot) max(boot, length(sums$lengths)) else 0

# How often each block (row) is drawn in each replicate (column).
draw_blocks <- function(n_blocks, n_replicates) {
  drawn <- sample.int(n_blocks, n_blocks * n_replicates, replace = TRUE)
  offsets <- rep(seq_len(n_replicates) - 1, each = n_blocks) * n_blocks
  matrix(tabulate(drawn + offsets, length(drawn)), n_blocks)
}

# Gives the `estimates` of the jackknife the mean and standard deviation of each row of replicates.
with_bootstrap <- function(estimates, replicates) {
  replicates[!is.finite(replicates)] <- NA
  estimates$est <- rowMeans(replicates, na.rm = TRUE)
  squares <- rowSums((replicates - estimates$est)^2, na.rm = TRUE)
  se <- sqrt(squares / pmax(rowSums(!is.na(replicates)) - 1, 0))
  estimates$se <- replace(se, estimates$n_blocks < 2, NA)
  estimates
}
