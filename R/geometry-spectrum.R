#' Which PCs carry an F-statistic
#'
#' When a plot and a statistic seem to disagree, the statistic lies on other PCs. These functions
#' find them. Give two populations for F2, three for F3, or four for F4.
#' * `pc_spectrum()` lists what each PC contributes.
#' * `pcs_needed()` counts the leading PCs that the statistic needs.
#' * `best_pcs()` finds the two PCs that show it best. Its plot sets them beside PC1 and PC2.
#'
#' PC \eqn{k} contributes \eqn{(a_k - b_k)(c_k - d_k)} to \eqn{F_4(A, B; C, D)}, and likewise to F2
#' and F3 (see [pc_f2()]).
#'
#' @inheritParams pc_f2
#' @param k The number of leading PCs to list; by default all.
#' @param tolerance How far from the statistic the leading PCs may be, as a share of it.
#' @return A tibble with the populations, the statistic `est`, and:
#' * `pc_spectrum()`, one row per statistic and PC: `pc`, `contribution` and `cumulative`. Over all
#'   PCs of an [f2_pca()] fit, `cumulative` reaches `est` less its clipped part (see [pc_f2()]).
#' * `pcs_needed()`: `k`, the fewest PCs whose sum comes within `tolerance` of `est` and stays
#'   there, or within one `se` if that is wider. It is `NA` if all PCs together miss it.
#' * `best_pcs()`: `pc_x` and `pc_y`, the two PCs that contribute most in the direction of the
#'   statistic's sign; `best`, their sum; and `leading`, the sum of the first two PCs.
#'
#' Each has an `autoplot()` method.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figures 4c, 4e, 6d and 6e.
#' @family geometry
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' autoplot(pc_spectrum(pca, c("Harbor", "Market", "Bridge"), "Alder", "Granite"))
#' pcs_needed(pca, "Alder", c("Fir", "Heron"))
#' autoplot(best_pcs(pca, "Cedar", "Alder", "Fir"))
#' @export
pc_spectrum <- function(pca, pop1, pop2 = NULL, pop3 = NULL, pop4 = NULL, k = Inf, ...,
                        threads = NULL) {
  local_threads(threads)
  check_k(k, single = TRUE)
  space <- pc_space(pca)
  combinations <- given_combinations(space, list(pop1, pop2, pop3, pop4), ...)
  quartets <- as_quartets(combinations)
  pcs <- leading_pcs(space, k)
  if (as.double(nrow(quartets)) * length(pcs) > 5e7) {
    fail("limit", c(
      "{count_of(nrow(quartets), 'statistic')} on {length(pcs)} PCs are over 50 million rows.",
      i = "Lower {.arg k}, or summarise with {.fn pcs_needed} or {.fn best_pcs}."
    ))
  }
  contributions <- lapply(pcs, pc_contributions(space, quartets))
  statistics <- c(
    combination_labels(space, combinations), list(est = exact_statistics(space, combinations))
  )
  geometry_frame(c(each_times(statistics, length(pcs)), list(
    pc = rep(pcs, nrow(quartets)), contribution = interleave(contributions),
    cumulative = interleave(Reduce(`+`, contributions, accumulate = TRUE))
  )), "pc_spectrum")
}

# The populations that are given say which statistic is meant.
given_combinations <- function(space, pops, ...) {
  n_given <- max(0, which(!vapply(pops, is.null, TRUE)))
  order <- if (n_given == 1) NCOL(pops[[1]]) else n_given
  if (!order %in% 2:4) {
    fail("argument", "Give two populations for F2, three for F3, or four for F4.")
  }
  space_combinations(space, pops[seq_len(order)], ...)
}

# A function that gives one PC's contribution to each statistic.
pc_contributions <- function(space, quartets) {
  columns <- lapply(1:4, function(i) quartets[, i])
  net_matches <- function(i) (columns[[i]] == columns[[3]]) - (columns[[i]] == columns[[4]])
  noise <- space[["noise"]]
  matches <- if (!is.null(noise)) lapply(1:2, net_matches)
  function(pc) {
    x <- unname(space$scores[, pc])
    products <- (x[columns[[1]]] - x[columns[[2]]]) * (x[columns[[3]]] - x[columns[[4]]])
    if (is.null(noise)) {
      return(products)
    }
    products - matches[[1]] * noise[columns[[1]], pc] + matches[[2]] * noise[columns[[2]], pc]
  }
}

#' @rdname pc_spectrum
#' @export
pcs_needed <- function(pca, pop1, pop2 = NULL, pop3 = NULL, pop4 = NULL, tolerance = 0.05, ...,
                       threads = NULL) {
  local_threads(threads)
  check_number(tolerance, min = 0)
  space <- pc_space(pca)
  combinations <- given_combinations(space, list(pop1, pop2, pop3, pop4), ...)
  quartets <- as_quartets(combinations)
  exact <- statistic_columns(space, combinations)
  rounding <- 1e-12 * max(space$f2, na.rm = TRUE)
  margin <- pmax(tolerance * abs(exact$est), exact$se %||% 0, rounding, na.rm = TRUE)
  contributions <- pc_contributions(space, quartets)
  missed <- exact$est
  k <- rep(1L, nrow(quartets))
  for (pc in leading_pcs(space, Inf)) {
    missed <- missed - contributions(pc)
    k[abs(missed) > margin] <- pc + 1L
  }
  k[k > ncol(space$scores) | is.na(missed)] <- NA
  geometry_frame(c(combination_labels(space, combinations), exact, list(k = k)), "pcs_needed")
}

#' @rdname pc_spectrum
#' @export
best_pcs <- function(pca, pop1, pop2 = NULL, pop3 = NULL, pop4 = NULL, ..., threads = NULL) {
  local_threads(threads)
  space <- pc_space(pca)
  check_pcs(1:2, pca)
  combinations <- given_combinations(space, list(pop1, pop2, pop3, pop4), ...)
  quartets <- as_quartets(combinations)
  est <- exact_statistics(space, combinations)
  direction <- ifelse(est < 0, -1, 1)
  contributions <- pc_contributions(space, quartets)
  first <- second <- ifelse(is.na(est), NA, -Inf)
  first_pc <- second_pc <- rep(NA_integer_, length(est))
  for (pc in union(1:2, which(space$variance > 0))) {
    gain <- direction * contributions(pc)
    rows <- which(gain > second)
    second[rows] <- pmin(gain[rows], first[rows])
    is_first <- gain[rows] > first[rows]
    second_pc[rows] <- ifelse(is_first, first_pc[rows], pc)
    first_pc[rows[is_first]] <- pc
    first[rows] <- pmax(gain[rows], first[rows])
  }
  geometry_frame(c(combination_labels(space, combinations), list(
    est = est, pc_x = pmin(first_pc, second_pc), pc_y = pmax(first_pc, second_pc),
    best = direction * (first + second), leading = pc_products(space, quartets, 1:2)
  )), "best_pcs", space)
}
