#' F4 as an angle
#'
#' F4 is the inner product of two differences. Divided by their lengths it is a correlation, the
#' cosine of the angle between them (Peter 2022, eq. 4.2):
#' \deqn{\cos \phi = F_4(A, B; C, D) / \sqrt{F_2(A, B) F_2(C, D)}.}
#' Independent drift gives 90 degrees. Two clines that look parallel on two PCs often part on the
#' third, so compare several `k`.
#'
#' Errors are from the block jackknife, to first order. On `k` PCs they allow for the uncertainty of
#' the PCs themselves, and need an unrotated [f2_pca()] fit; otherwise they are `NA`.
#'
#' @inheritParams pc_f2
#' @param k Numbers of leading PCs. `NULL`, or `Inf` within a vector, is the full space: the exact
#'   statistics.
#' @return A tibble with one row per statistic and `k`:
#' * `est`: F4 in that space.
#' * `cor`, and `angle` in degrees, from 0 to 180. They are `NA` where an F2 is not positive.
#' * Where the fit has blocks: `se`, the standard error of `angle`; and `z` and `p`, which test that
#'   the differences are orthogonal, that is, that `est` is 0 (eq. 4.4).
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
f4_angle <- function(pca, pop1 = NULL, pop2 = NULL, pop3 = NULL, pop4 = NULL, k = NULL, ...) {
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
  z <- est / errors$first
  # Unlike the derivative, this stays finite at 0 and 180 degrees.
  se <- (degrees(cor - errors$se) - degrees(cor + errors$se)) / 2
  c(columns, list(se = se, z = z, p = 2 * stats::pnorm(-abs(z))))
}

# Estimates of F2 and F4 can put a correlation slightly out of range.
as_cosine <- function(cor) pmin(pmax(cor, -1), 1)

degrees <- function(cor) acos(as_cosine(cor)) * 180 / pi

#' @export
autoplot.popgeom_f4_angle <- function(object, ...) {
  check_no_dots(...)
  check_plottable(object, c(paste0("pop", 1:4), "k", "angle"))
  pops <- pop_columns(object)
  name <- member_names(pops)
  widest <- object$k == max(object$k)
  margin <- stats::qnorm(0.975) * (object[["se"]] %||% NA)
  angles <- tibble::tibble(
    name = factor(name, unique(c(name[widest][order(object$angle[widest])], name))),
    pcs = k_labels(object$k), angle = object$angle,
    low = pmax(object$angle - margin, 0), high = pmin(object$angle + margin, 180)
  )[!is.na(object$angle), ]
  check_plottable(angles, "angle")
  apart <- ggplot2::position_dodge(0.6)
  correlation <- ggplot2::dup_axis(
    name = "Correlation", labels = function(angle) round(cospi(angle / 180), 2)
  )
  ggplot2::ggplot(angles, ggplot2::aes(.data$angle, .data$name, colour = .data$pcs)) +
    ggplot2::geom_vline(xintercept = 90, colour = "grey50", linewidth = 0.3) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$low, xmax = .data$high),
      position = apart, linewidth = 0.3, na.rm = TRUE, show.legend = FALSE
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$pcs), position = apart, size = 1.5) +
    group_scales(angles$pcs) +
    ggplot2::scale_x_continuous(
      paste("Angle of", family_name(pops), "in degrees"),
      breaks = degree_breaks, sec.axis = correlation
    ) +
    ggplot2::labs(y = NULL) +
    theme_popgeom() +
    ggplot2::theme(
      panel.grid.major.y = ggplot2::element_line(colour = "grey93", linewidth = 0.25),
      axis.text.y = ggplot2::element_text(size = min(8.8, max(4.5, 290 / nlevels(angles$name))))
    )
}

degree_breaks <- function(limits) {
  if (diff(limits) < 45) pretty(limits) else seq(0, 180, if (diff(limits) > 100) 30 else 15)
}

#' Admixture proportions as a ratio of projections
#'
#' The target and its two sources are projected on the axis between two references. The target's
#' position between the sources is its share from the first:
#' \deqn{\alpha = F_4(R_1, R_2; X, S_2) / F_4(R_1, R_2; S_1, S_2).}
#' Eq. 4.3 of Peter (2022), as printed, gives the share from the other source.
#'
#' The references must differ in their relation to the two sources, and have had no gene flow with
#' the target since. A recent mixture of the sampled sources lies on the line between them. Drift
#' since the admixture, a third source, or sources that only stand in for the true ones take it off
#' that line; of these, only a third source need bias `alpha`.
#'
#' @inheritParams pc_f2
#' @param ref1,ref2 The references.
#' @param target The admixed population.
#' @param source1,source2 Its sources. Vectors give every combination of the five arguments.
#' @return A tibble with the five populations and:
#' * `alpha`: the share from `source1`, from the exact statistics; `NA` if the denominator is 0.
#' * `se`: its block-jackknife standard error, to first order, where the fit has blocks.
#' * `distance`: from the target to the line through the sources, in the full space. Its square is
#'   in F2 units, and a negative estimate of that counts as 0.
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
f4_ratio <- function(pca, ref1, ref2, target, source1, source2) {
  space <- pc_space(pca)
  pops <- list(ref1 = ref1, ref2 = ref2, target = target, source1 = source1, source2 = source2)
  at <- cross_sets(lapply(pops, function(pop) unique(match_pops(pop, space$pops))), sure = TRUE)
  quartets <- function(...) at[, c(...), drop = FALSE]
  statistic <- function(...) exact_statistics(space, quartets(...))
  denominator <- statistic(1, 2, 4, 5)
  denominator[abs(denominator) <= 1e-12 * max(space$f2, na.rm = TRUE)] <- NA
  alpha <- statistic(1, 2, 3, 5) / denominator
  se <- if (!is.null(space[["blocks"]])) {
    parts <- list(quartets(1, 2, 3, 5), quartets(1, 2, 4, 5))
    propagated_errors(pca, space, parts, cbind(1 / denominator, -alpha / denominator))["se"]
  }
  product <- function(...) f2_products(space, quartets(...))
  off_line <- product(3, 5, 3, 5) - product(3, 5, 4, 5)^2 / positive(product(4, 5, 4, 5))
  geometry_frame(
    c(
      stats::setNames(combination_labels(space, at), names(pops)), list(alpha = alpha), se,
      list(distance = sqrt(pmax(off_line, 0)))
    ),
    "f4_ratio", if (is.null(pca[["source"]])) space else pc_space(pca$source, statistics = FALSE)
  )
}

#' @rdname f4_ratio
#' @param object A result of `f4_ratio()`, with one pair of references.
#' @param residual_pc The PC of the residual to show. By default, the one on which the targets are
#'   furthest from where `alpha` puts them, so that the plot does not hide a poor fit.
#' @param labels `TRUE`, `FALSE`, or the further populations to name.
#' @param ... Unused.
#' @export
autoplot.popgeom_f4_ratio <- function(object, residual_pc = NULL, labels = NULL, ...) {
  check_no_dots(...)
  roles <- c("ref1", "ref2", "target", "source1", "source2")
  check_plottable(object, c(roles, "alpha", "distance"), has_space = TRUE)
  object <- object[!is.na(object$alpha), ]
  if (nrow(unique(as.data.frame(object)[roles[1:2]])) != 1) {
    fail("argument", "The plot needs one pair of references, and an {.field alpha} for them.")
  }
  space <- turned_space(attr(object, "space"), c(object$ref2[[1]], object$ref1[[1]]))
  check_pcs(1:2, attr(object, "space"))
  scores <- function(role) space$scores[match(object[[role]], space$pops), , drop = FALSE]
  expected <- object$alpha * scores("source1") + (1 - object$alpha) * scores("source2")
  residual_pc <- residual_pc %||% which.max(colSums((scores("target") - expected)^2)[-1])
  check_number(residual_pc, min = 1, max = ncol(space$scores) - 1, whole = TRUE)
  pcs <- c(1, residual_pc + 1)
  points <- plane_points(space, pcs)
  points$bold <- points$pop %in% unlist(object[roles])
  role <- function(name) plane_points(space, pcs, unlist(object[name], use.names = FALSE))
  misses <- segments_between(role("target"), list(x = expected[, 1], y = expected[, pcs[[2]]]))
  axis <- segments_between(role("ref1"), role("ref2"))[1, ]
  sources <- unique(segments_between(role("source1"), role("source2")))
  labels <- labels %||% (nrow(points) <= 20)
  red <- plot_colours[["red"]]
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    sample_layer(sample_points(space, pcs)) +
    segment_layer(axis, colour = "grey60", linewidth = 0.3) +
    segment_layer(sources, linewidth = 0.45) +
    segment_layer(misses, colour = red, linewidth = 0.4, linetype = "22") +
    ggplot2::geom_point(data = points[!points$bold, ], colour = "grey35", size = 1.3) +
    ggplot2::geom_point(ggplot2::aes(.data$xend, .data$yend), misses, colour = red, shape = 1) +
    anchor_layer(unique(role(roles[-3]))) +
    ggplot2::geom_point(data = misses, colour = red, shape = 17, size = 2.2) +
    population_labels(points, labels, avoid = rbind(axis, sources, misses)) +
    population_plane(space, pcs) +
    ggplot2::labs(caption = share_caption(object))
}

turned_space <- function(space, span) {
  turn <- rotation_onto(space, match(span, space$pops))
  space$scores <- space$scores %*% turn$rotation
  if (!is.null(space[["samples"]])) space$samples <- space$samples %*% turn$rotation
  utils::modifyList(space, turn)
}

share_caption <- function(shares) {
  if (nrow(shares) > 6) {
    return(NULL)
  }
  error <- if (is.null(shares[["se"]])) "" else sprintf(" (SE %s)", percent(shares$se))
  paste0(
    shares$target, ": ", percent(shares$alpha), error, " from ", shares$source1, ", the rest from ",
    shares$source2, sprintf("; %.2g off their line", shares$distance),
    collapse = "\n"
  )
}
