# The plots of f3_circle() and f3_projection().

#' @rdname f3_circle
#' @param object A result of `f3_circle()`.
#' @param threshold The `abs(z)` above which F3 counts as significant.
#' @inheritParams autoplot.popgeom_f2_pca
#' @exportS3Method ggplot2::autoplot popgeom_f3_circle
autoplot.popgeom_f3_circle <- function(object, threshold = 3, labels = NULL, ...) {
  check_no_dots(...)
  check_number(threshold, min = 0)
  figure <- f3_figure(object, "pop1", c("pop2", "pop3"))
  space <- attr(object, "space")
  pcs <- attr(object, "pcs")
  marks <- f3_marks(object[["z"]], object$est, threshold)
  figure$points$mark <- marks$of_rows
  circles <- f3_circles(space, pcs, figure$from$pop, figure$to$pop)
  outline <- unit_circle()
  pair <- rep(seq_len(nrow(circles)), each = nrow(outline))
  disc <- function(radius, ...) {
    edge <- data.frame(
      x = circles$x[pair] + radius[pair] * outline[, 1],
      y = circles$y[pair] + radius[pair] * outline[, 2], panel = figure$from$panel[pair]
    )
    ggplot2::geom_polygon(data = edge, linewidth = 0.25, ...)
  }
  ggplot2::ggplot(figure$points, ggplot2::aes(.data$x, .data$y)) +
    disc(circles$shadow, fill = "grey96", colour = "grey45", linetype = "44") +
    disc(circles$circle, fill = "grey90", colour = "grey60") +
    sample_layer(sample_points(space, pcs)) +
    segment_layer(segments_between(figure$from, figure$to), colour = "grey40", linewidth = 0.3) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$mark, shape = .data$mark), size = 1.9) +
    marks$scales +
    f3_figure_frame(figure, space, pcs, labels) +
    plot_caption(c("Dashed: shadow of the ball where F3 < 0.", "Solid: F3 < 0 on these PCs."))
}

# Colour gives the sign of F3, and a solid point its significance.
f3_marks <- function(z, est, threshold) {
  names <- c("Negative", "Negative, not significant", "Positive, not significant", "Positive")
  is_clear <- if (is.null(z)) TRUE else !is.na(z) & abs(z) > threshold
  if (!is.null(z)) names[c(1, 4)] <- paste0(names[c(1, 4)], c(", z < -", ", z > "), threshold)
  marks <- droplevels(factor(names[ifelse(est < 0, 2 - is_clear, 3 + is_clear)], names))
  colours <- plot_colours[c("red", "red", "blue", "blue")]
  list(of_rows = marks, scales = group_scales(marks, "Exact F3", colours, c(17, 2, 1, 16), names))
}

# The `points` of an F3 plot, and the two fixed populations of each panel, `from` and `to`.
f3_figure <- function(frame, varying, fixed) {
  check_plottable(frame, c(paste0("pop", 1:3), "est", "x", "y"), has_space = TRUE)
  pops <- pop_columns(frame)
  panel <- in_order(statistic_names(replace(pops, varying, "X")))
  first <- !duplicated(panel)
  anchors <- lapply(pops[fixed], function(pop) {
    points <- plane_points(attr(frame, "space"), attr(frame, "pcs"), pop[first])
    tibble::add_column(points, panel = panel[first], bold = TRUE)
  })
  points <- tibble::tibble(pop = pops[[varying]], x = frame$x, y = frame$y, panel, bold = FALSE)
  expected <- plane_points(attr(frame, "space"), attr(frame, "pcs"), points$pop)
  if (!isTRUE(all.equal(points[names(expected)], expected))) {
    fail("argument", "The rows come from different fits or planes. Plot each on its own.")
  }
  list(points = points, from = anchors[[1]], to = anchors[[2]])
}

f3_figure_frame <- function(figure, space, pcs, labels) {
  anchors <- rbind(figure$from, figure$to)
  list(
    diamonds(anchors),
    population_labels(
      rbind(figure$points[names(anchors)], anchors), labels, space$pops,
      avoid = segments_between(figure$from, figure$to)
    ),
    pc_plane(space, pcs), panel_facets(anchors$panel, most = 16)
  )
}

#' @rdname f3_projection
#' @param object A result of `f3_projection()`.
#' @inheritParams autoplot.popgeom_f2_pca
#' @exportS3Method ggplot2::autoplot popgeom_f3_projection
autoplot.popgeom_f3_projection <- function(object, labels = NULL, ...) {
  check_no_dots(...)
  check_plottable(object, c("foot_x", "foot_y"))
  figure <- f3_figure(object, "pop3", c("pop1", "pop2"))
  space <- attr(object, "space")
  pcs <- attr(object, "pcs")
  figure$points$value <- object$est
  drops <- segments_between(figure$points, list(x = object$foot_x, y = object$foot_y))
  drops <- drops[!is.na(drops$xend), ]
  # Feet can fall beyond the target, so the axis is continued to each.
  targets <- figure$to[as.integer(drops$panel), ]
  beyond <- segments_between(targets, list(x = drops$xend, y = drops$yend))
  ggplot2::ggplot(figure$points, ggplot2::aes(.data$x, .data$y)) +
    sample_layer(sample_points(space, pcs)) +
    segment_layer(drops, colour = "grey75", linewidth = 0.2) +
    segment_layer(beyond, colour = "grey50", linewidth = 0.2) +
    segment_layer(segments_between(figure$from, figure$to), linewidth = 0.45) +
    ggplot2::geom_point(ggplot2::aes(.data$xend, .data$yend), drops, size = 0.5) +
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$value),
      shape = 21, size = 2.1, stroke = 0.25, colour = "grey20"
    ) +
    number_scale("fill") +
    ggplot2::labs(fill = "Exact F3") +
    f3_figure_frame(figure, space, pcs, labels)
}
