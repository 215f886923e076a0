#' F-statistics, split between the leading PCs and the rest
#'
#' Tells how much of an F2, F3 or F4 the first `k` PCs hold, and so how far their plot can be
#' trusted to show it.
#'
#' An F-statistic is an inner product of differences between populations, so it is a sum over PCs
#' (Peter 2022, eq. 2.9 and 2.10):
#' \deqn{F_4(A, B; C, D) = \sum_k (a_k - b_k)(c_k - d_k),}
#' with \eqn{F_2(A, B) = F_4(A, B; A, B)} and \eqn{F_3(A; B, C) = F_4(A, B; A, C)}.
#'
#' @section Fits from `aspca()`:
#' Every geometry function also takes an unscaled [aspca()] fit with population labels. A population
#' lies at the mean of its rows, each weighted by its observed fraction. Nothing is clipped.
#'
#' `est` and `se` come from the fit's masked genotypes, on all of its SNPs. They equal those of
#' `f2_from_geno(maxmiss = 1, poly_only = FALSE)`, `f3(outgroupmode = TRUE)` and [f4()].
#'
#' `approx`, and the scores in these plots, are corrected for sampling noise and missing calls, as
#' `vignette("methods")` explains. So a PC's contribution to F2 can be slightly negative.
#'
#' With up to half of the calls missing, `est` is the better estimate. With 90% missing, `approx`
#' on all PCs is closer to the true F3 and F4 (see `vignette("performance")`). It has no standard
#' error, so test for admixture with `est` and `se`.
#'
#' @param pca A fit from [f2_pca()] or [rotate_pca()], or from [aspca()] with population labels.
#' @param pop1,pop2,pop3,pop4 Populations, combined as in [f2()], [f3()] and [f4()]: every
#'   combination of the vectors; or the rows of a matrix or data frame in `pop1`; or all distinct
#'   statistics among `pop1` alone, by default among all populations. `pop1` is the target of F3.
#' @param k The number of leading PCs. A vector repeats each statistic for each number. A number
#'   beyond the fit's PCs means all of them.
#' @param ... `unique_only`, `comb` and `sure`, as in [f4()].
#' @param threads The number of threads. It does not change the result.
#' @return A tibble with the populations and:
#' * `k`.
#' * `est`: the statistic; `se` and `z`, by block jackknife, where the fit has blocks.
#' * `approx`: its part in the first `k` PCs.
#' * `truncated`: its part in all other directions.
#' * `clipped`: its part in the negative eigenvalues that [f2_pca()] set to zero.
#'
#' The three parts sum to `est`. `autoplot()` draws `approx` against `est`, for each `k`.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figures 4b and 6c.
#' @family geometry
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' pc_f3(pca, "Harbor", "Alder", "Granite", k = 1:4)
#' autoplot(pc_f4(pca, k = c(2, 5)))
#' @export
pc_f2 <- function(pca, pop1 = NULL, pop2 = NULL, k = 2, ..., threads = NULL) {
  local_threads(threads)
  split_statistics(pca, list(pop1, pop2), k, ...)
}

#' @rdname pc_f2
#' @export
pc_f3 <- function(pca, pop1 = NULL, pop2 = NULL, pop3 = NULL, k = 2, ..., threads = NULL) {
  local_threads(threads)
  split_statistics(pca, list(pop1, pop2, pop3), k, ...)
}

#' @rdname pc_f2
#' @export
pc_f4 <- function(pca, pop1 = NULL, pop2 = NULL, pop3 = NULL, pop4 = NULL, k = 2, ...,
                  threads = NULL) {
  local_threads(threads)
  split_statistics(pca, list(pop1, pop2, pop3, pop4), k, ...)
}

split_statistics <- function(pca, pops, k, ...) {
  check_k(k)
  space <- pc_space(pca)
  combinations <- space_combinations(space, pops, ...)
  quartets <- as_quartets(combinations)
  exact <- each_times(statistic_columns(space, combinations), length(k))
  clipped <- rep(clipped_part(space, quartets), each = length(k))
  approx <- interleave(lapply(k, function(k) pc_products(space, quartets, leading_pcs(space, k))))
  geometry_frame(c(
    each_times(combination_labels(space, combinations), length(k)),
    list(k = rep(k, nrow(quartets))), exact,
    list(approx = approx, truncated = exact$est - approx - clipped, clipped = clipped)
  ), "pc_statistics")
}

#' How well k PCs give the whole F2 matrix
#'
#' Helps to choose how many PCs to show, by how much of F2 the others hold.
#'
#' The leading PCs of [f2_pca()] are the best approximation of their rank to the double-centred F2
#' matrix. They need not be the best for F2 itself, so both errors are given.
#'
#' @inheritParams pc_f2
#' @return A tibble with one row for each number of PCs:
#' * `k`.
#' * `rmse`: the root mean squared error of F2, over pairs of populations.
#' * `f2_error`: the Frobenius norm of the error in the F2 matrix, over that of the matrix.
#' * `centred_error`: the same for the double-centred matrix.
#'
#' What remains at the last `k` was clipped or, in an [aspca()] fit, lies beyond its PCs.
#' `autoplot()` draws the two relative errors.
#' @family geometry
#' @examples
#' errors <- pc_error(f2_pca(popgeom_example("plink")))
#' head(errors)
#' autoplot(errors)
#' @export
pc_error <- function(pca, threads = NULL) {
  local_threads(threads)
  space <- pc_space(pca)
  check_complete_f2(space$f2)
  if (all(space$is_uncorrected)) {
    fail("data", "The fit has no F2: it is from outgroup F3, or from lone samples of ploidy 1.")
  }
  n <- length(space$pops)
  gram <- double_centred(space$f2)
  scores <- centre_columns(space$scores)
  is_cut <- lower.tri(diag(ncol(scores)))
  noise <- (space[["noise"]] %||% (0 * scores)) %*% !is_cut
  # The error in the inner products is E = gram - scores scores' + diag(noise). The norms of E, of
  # its centred form and of its distances follow from these sums, with no matrix for each k. They
  # run back from the last PC, so that a small error is not a difference of large sums.
  unfitted <- gram - tcrossprod(scores)
  rest <- diag(unfitted) + scores^2 %*% is_cut
  overlap <- crossprod(scores)^2
  growth <- 2 * colSums(overlap * is_cut) + diag(overlap) +
    2 * colSums(scores * (unfitted %*% scores))
  squares <- sum(unfitted^2) + colSums(growth * is_cut) + colSums(noise * (2 * rest + noise))
  own <- rest + noise
  in_f2 <- 2 * n * colSums(own^2) + 2 * colSums(own)^2 + 4 * squares - 8 * colSums(own * noise)
  centred <- squares - 2 * colSums(noise^2) / n + (colSums(noise) / n)^2
  geometry_frame(list(
    k = seq_along(in_f2), rmse = sqrt(pmax(in_f2, 0) / (n * (n - 1))),
    f2_error = sqrt(pmax(in_f2, 0) / sum(space$f2^2)),
    centred_error = sqrt(pmax(centred, 0) / sum(gram^2))
  ), "pc_error")
}
