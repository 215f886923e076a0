# The plots of f4_angle() and f4_ratio().

#' @exportS3Method ggplot2::autoplot popgeom_f4_angle
autoplot.popgeom_f4_angle <- function(object, ...) {
  check_no_dots(...)
  check_plottable(object, c(paste0("pop", 1:4), "k", "angle"))
  pops <- pop_columns(object)
  name <- member_names(pops)
  widest <- object$k == max(object$k)
  angles <- tibble::tibble(
    name = factor(name, unique(c(name[widest][order(object$angle[widest])], name))),
    pcs = k_labels(object$k), angle = object$angle,
    !!!interval_ends(object$angle, object[["se"]] %||% NA, c(0, 180))
  )[!is.na(object$angle), ]
  if (!nrow(angles)) {
    fail("data", c(
      "There is no angle to plot: all are {.code NA}.",
      i = "A difference within the noise has no direction. Choose populations that differ more."
    ))
  }
  apart <- ggplot2::position_dodge(0.6)
  correlation <- ggplot2::dup_axis(
    name = "Correlation", labels = function(angle) round(cospi(angle / 180), 2),
    guide = ggplot2::guide_axis(check.overlap = TRUE)
  )
  ggplot2::ggplot(angles, ggplot2::aes(.data$angle, .data$name, colour = .data$pcs)) +
    ggplot2::geom_vline(xintercept = 90, colour = "grey50", linewidth = 0.3) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$low, xmax = .data$high),
      position = apart, linewidth = 0.3, na.rm = TRUE, show.legend = FALSE
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$pcs), position = apart, size = 1.5) +
    group_scales(angles$pcs) +
    x_axis(
      labels = function(angle) paste0(angle, "\u00b0"),
      breaks = degree_breaks, sec.axis = correlation
    ) +
    named_rows_axes(
      angles$name, if (all(varying_columns(pops))) "Angle" else paste("Angle of", family_name(pops))
    )
}

degree_breaks <- function(limits) {
  if (diff(limits) < 45) pretty(limits) else seq(0, 180, if (diff(limits) > 100) 30 else 15)
}

#' @rdname f4_ratio
#' @param object A result of `f4_ratio()`, with one pair of references.
#' @param residual_pc The PC of the residual to show. By default, the one on which the targets'
#'   distance from their expected place best lines up with the other populations. A poor choice of
#'   sources shows there. A target's own drift, which leaves `alpha` alone, counts for less.
#' @param labels `TRUE`, `FALSE`, or the further populations to name.
#' @param ... Unused.
#' @exportS3Method ggplot2::autoplot popgeom_f4_ratio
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
  others <- scale(space$scores[!space$pops %in% object$target, , drop = FALSE], scale = FALSE)
  shared_miss <- colSums((scores("target") - expected)^2) * colSums(others^2)
  residual_pc <- residual_pc %||% which.max(shared_miss[-1])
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
    diamonds(unique(role(roles[-3]))) +
    ggplot2::geom_point(data = misses, colour = red, shape = 17, size = 2.2) +
    population_labels(points, labels, avoid = rbind(axis, sources, misses)) +
    pc_plane(space, pcs) +
    plot_caption(share_caption(object))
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
    shares$source2, sprintf("; %.2g off their line", shares$distance)
  )
}
