#' F4 as an angle
#'
#' Tells whether two differences between populations point the same way. An angle of 90 degrees
#' means independent drift, and a small one means that they follow the same cline.
#'
#' The cosine of the angle is F4 over the lengths of the two differences (Peter 2022, eq. 4.2):
#' \deqn{\cos \phi = F_4(A, B; C, D) / \sqrt{F_2(A, B) F_2(C, D)}.}
#' Two clines that look parallel on two PCs often part on the third, so compare several `k`.
#'
#' Errors come from the block jackknife. For a finite `k` they include the uncertainty of the PCs,
#' and are `NA` unless the fit is an unrotated [f2_pca()].
#'
#' @inheritParams pc_f2
#' @param k Numbers of leading PCs. `NULL`, or `Inf` within a vector, is the full space: the exact
#'   statistics.
#' @return A tibble with one row per statistic and `k`:
#' * `est`: F4 in that space.
#' * `cor`, and `angle` in degrees, from 0 to 180. They are `NA` where a difference has no clear
#'   direction: where its F2 in that space is within three standard errors of 0.
#' * `se`, if the fit has blocks. `angle` plus or minus 1.96 `se` contains its 95% interval.
#' * `z` and `p`, likewise: the test of a right angle, that is, of `est` being 0 (eq. 4.4).
#'
#' `autoplot()` draws the angles by `k`, with 95% intervals.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figure 4d.
#' @family geometry
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' angles <- f4_angle(pca, c("Market", "Heron"), "Flint", "Alder", "Fir", k = c(2, 4, Inf))
#' angles
#' autoplot(angles)
#' @export
f4_angle <- function(pca, pop1 = NULL, pop2 = NULL, pop3 = NULL, pop4 = NULL, k = NULL, ...,
                     threads = NULL) {
  local_threads(threads)
  k <- k %||% Inf
  check_k(k)
  space <- pc_space(pca)
  quartets <- space_combinations(space, list(pop1, pop2, pop3, pop4), ...)
  by_k <- lapply(k, function(k) angle_columns(pca, space, quartets, k))
  columns <- lapply(rlang::set_names(names(by_k[[1]])), function(name) {
    interleave(lapply(by_k, `[[`, name))
  })
  labels <- each_times(combination_labels(space, quartets), length(k))
  geometry_frame(c(labels, list(k = rep(k, nrow(quartets))), columns), "f4_angle")
}

angle_columns <- function(pca, space, quartets, k) {
  statistic <- function(combinations) {
    if (is.finite(k)) {
      return(pc_products(space, as_quartets(combinations), leading_pcs(space, k)))
    }
    exact_statistics(space, combinations)
  }
  sides <- list(quartets[, 1:2, drop = FALSE], quartets[, 3:4, drop = FALSE])
  squares <- lapply(sides, function(side) positive(statistic(side)))
  est <- statistic(quartets)
  lengths <- sqrt(squares[[1]] * squares[[2]])
  cor <- as_cosine(est / lengths)
  columns <- list(est = est, cor = cor, angle = degrees(cor))
  if (is.null(space[["blocks"]])) {
    return(columns)
  }
  slopes <- cbind(1 / lengths, -cor / squares[[1]] / 2, -cor / squares[[2]] / 2)
  errors <- propagated_errors(pca, space, c(list(quartets), lapply(sides, as_quartets)), slopes, k)
  z <- z_scores(list(est = est, se = errors$parts[, 1], df = errors$df))
  columns <- c(columns, list(se = transformed_error(cor, errors, degrees), z = z, p = p_values(z)))
  # A difference within the noise points anywhere, and so does one on PCs that nearly tie.
  is_vague <- do.call(cbind, squares) < clear_denominator * errors$parts[, 2:3, drop = FALSE]
  is_vague <- rowSums(is_vague, na.rm = TRUE) > 0 | (is.na(cor) & !is.na(errors$parts[, 1]))
  warn_unknown(combination_labels(space, quartets), is_vague, "angle", paste0(
    "A difference has no clear direction", if (is.finite(k)) paste(" on", count_of(k, "PC")),
    ": its F2 is unknown, or within three standard errors of 0."
  ))
  unknown <- c("cor", "angle", "se", if (is.finite(k)) c("z", "p"))
  replace(columns, unknown, lapply(columns[unknown], replace, is_vague, NA))
}

# An error for `transform(est)`, such that 1.96 of them each way hold the transformed 95% interval.
# The derivative fails where an angle nears 0 or 180 degrees, or a distance 0.
transformed_error <- function(est, errors, transform) {
  reach <- stats::qnorm(0.975) * student_errors(errors)
  departure <- function(sign) abs(transform(est + sign * reach) - transform(est))
  pmax(departure(-1), departure(1)) / stats::qnorm(0.975)
}

# Estimates of F2 and F4 can put a correlation slightly out of range.
as_cosine <- function(cor) pmin(pmax(cor, -1), 1)

degrees <- function(cor) acos(as_cosine(cor)) * 180 / pi

#' Admixture proportions as a ratio of projections
#'
#' Estimates how much of a target's ancestry comes from each of two sources, and tests whether the
#' target lies on the line between them.
#'
#' All three are projected on the axis between two references. The target's position between the
#' sources is its share from the first:
#' \deqn{\alpha = F_4(R_1, R_2; X, S_2) / F_4(R_1, R_2; S_1, S_2).}
#' For the same five names, [qpf4ratio()] gives \eqn{1 - \alpha}, as do admixtools and eq. 4.3 of
#' Peter (2022).
#'
#' The references must differ in their relation to the two sources, and must have had no gene flow
#' with the target since it formed. Three things take a target off the line: its own drift, sources
#' that only stand in for the true ones, and a third source. Only the last need bias `alpha`.
#'
#' @inheritParams pc_f2
#' @param ref1,ref2 The references.
#' @param target The admixed population.
#' @param source1,source2 Its sources. Vectors give every combination of the five arguments.
#' @return A tibble with the five populations and:
#' * `alpha`: the share from `source1`, from the exact statistics; `NA` if the denominator is 0.
#' * `se`: its standard error, as in [qpf4ratio()], where the fit has blocks. Both are `NA` if the
#'   denominator is within three standard errors of 0.
#' * `distance`: from the target to the line through the sources, in the full space. Its square is
#'   in F2 units, and a negative estimate of that counts as 0.
#' * `se_distance`: `distance` plus or minus 1.96 of these contains its 95% interval.
#' * `p_distance`: the one-sided test that the target lies on the line.
#'
#' `autoplot()` draws the axis between the references against a PC of the residual, and joins each
#' target to the point that `alpha` predicts for it.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figure 7.
#' @family geometry
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' shares <- f4_ratio(pca, "Marble", "Comet", c("Harbor", "Bridge"), "Granite", "Alder")
#' shares
#' autoplot(shares)
#' @export
f4_ratio <- function(pca, ref1, ref2, target, source1, source2, threads = NULL) {
  local_threads(threads)
  space <- pc_space(pca)
  pops <- list(ref1 = ref1, ref2 = ref2, target = target, source1 = source1, source2 = source2)
  at <- cross_sets(lapply(pops, function(pop) unique(match_pops(pop, space$pops))), sure = TRUE)
  quartets <- function(...) at[, c(...), drop = FALSE]
  shares <- ratio_columns(space, quartets(1, 2, 3, 5), quartets(1, 2, 4, 5))
  geometry_frame(
    c(
      stats::setNames(combination_labels(space, at), names(pops)), shares,
      distance_columns(pca, space, quartets(3, 4, 5))
    ),
    "f4_ratio", if (is.null(pca[["source"]])) space else pc_space(pca$source, statistics = FALSE)
  )
}

ratio_columns <- function(space, top, bottom) {
  denominator <- exact_statistics(space, bottom)
  denominator[abs(denominator) <= 1e-12 * max(space$f2, na.rm = TRUE)] <- NA
  alpha <- exact_statistics(space, top) / denominator
  if (is.null(space[["blocks"]])) {
    return(list(alpha = alpha))
  }
  warn_uncorrected(space, rbind(top, bottom))
  ratios <- in_batches(space, nrow(top), function(rows) {
    sums <- lapply(list(top, bottom), function(part) space_sums(space, part[rows, , drop = FALSE]))
    estimate_ratios(sums[[1]], sums[[2]])
  })
  weak <- as.character(which(ratios$is_weak & !is.na(alpha)))
  if (length(weak)) {
    warn("estimate", c(
      "In row{?s} {weak}, the denominator is within three standard errors of 0, so {.field alpha} is
       NA.",
      i = "Choose references that differ in their relation to the two sources."
    ))
  }
  alpha[ratios$is_weak] <- NA
  list(alpha = alpha, se = replace(ratios$se, is.na(alpha), NA))
}

# From the first of each row of `trios` to the line through the other two.
distance_columns <- function(pca, space, trios) {
  parts <- lapply(list(c(1, 3, 1, 3), c(1, 3, 2, 3), c(2, 3, 2, 3)), function(columns) {
    trios[, columns, drop = FALSE]
  })
  products <- lapply(parts, function(part) where_known(space, part, f2_products(space, part)))
  along <- products[[2]] / positive(products[[3]])
  square <- products[[1]] - along * products[[2]]
  root <- function(square) sqrt(pmax(square, 0))
  if (is.null(space[["blocks"]])) {
    return(list(distance = root(square)))
  }
  errors <- propagated_errors(pca, space[c("pops", "blocks")], parts, cbind(1, -2 * along, along^2))
  list(
    distance = root(square), se_distance = transformed_error(pmax(square, 0), errors, root),
    p_distance = stats::pnorm(-z_scores(c(errors, list(est = square))))
  )
}
