#' Plot the populations of a PCA
#'
#' Both axes have the same scale, so a squared distance on the page is the part of F2 that the two
#' PCs hold.
#'
#' @param object A fit from [f2_pca()] or [rotate_pca()].
#' @param type `"scores"`, or `"scree"` for the variance that each PC explains.
#' @param pcs The two PCs to show.
#' @param colour A named vector that gives each population a group, or the number of a third PC.
#'   By default, individuals take the colour of their population, and a rotated fit that of the next
#'   PC.
#' @param labels `TRUE`, `FALSE`, or the populations to name. By default all are named, up to 80.
#'   In a small figure names shrink, and a note counts those that find no room.
#' @param ellipses `TRUE` draws 95% confidence ellipses. They need a fit with blocks of SNPs.
#' @param projected Further populations to draw: a result of [predict.popgeom_f2_pca()].
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' autoplot(pca, ellipses = TRUE)
#' autoplot(pca, type = "scree")
#' @exportS3Method ggplot2::autoplot popgeom_f2_pca
autoplot.popgeom_f2_pca <- function(object, type = c("scores", "scree"), pcs = 1:2, colour = NULL,
                                    labels = NULL, ellipses = FALSE, projected = NULL, ...) {
  object <- up_to_date(object)
  check_no_dots(...)
  if (check_choice(type, c("scores", "scree")) == "scree") {
    return(scree_plot(object))
  }
  pcs <- check_pcs(pcs, object)
  check_flag(ellipses)
  space <- pc_space(object, statistics = FALSE)
  shown <- !space$pops %in% astray_points(object, pcs)
  covariance <- object[["covariance"]][, , shown, drop = FALSE]
  caption <- c(kind_caption(object, pcs), astray_caption(space$pops[!shown]))
  space$scores[!shown, ] <- 0
  points <- plane_points(space, pcs)[shown, ]
  points$bold <- points$pop %in% object[["span"]]
  added <- projected_points(projected, pcs)
  axes <- span_segments(object[["span"]], space, pcs)
  colour <- colour %||% default_colour(object, pcs)
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    sample_layer(sample_points(space, pcs)) +
    (if (!is.null(axes)) segment_layer(axes, colour = "grey40", linewidth = 0.3)) +
    (if (ellipses) ellipse_layer(object$scores[shown, , drop = FALSE], covariance, pcs, "grey45")) +
    coloured_points(points, colour, space) +
    projected_layers(projected, added, pcs, ellipses) +
    population_labels(rbind(points, added), labels, c(space$pops, added$pop), axes) +
    population_plane(space, pcs) +
    plot_caption(caption)
}

# The points outside the axes whose errors would reach across the whole plot.
astray_points <- function(fit, pcs) {
  if (!is.null(fit[["source"]])) {
    return(astray_points(fit$source, 1:2))
  }
  errors <- score_errors(fit[["covariance"]], nrow(fit$scores))
  if (max(pcs) > ncol(errors) || all(fit[["shapes_axes"]])) {
    return(NULL)
  }
  extent <- max(diff(apply(fit$scores[fit$shapes_axes, pcs], 2, range)))
  fit$rows$pop[!fit$shapes_axes & 4 * pmax(errors[, pcs[[1]]], errors[, pcs[[2]]]) > extent]
}

astray_caption <- function(pops) {
  if (length(pops)) sprintf("Not shown, for too few SNPs: %s.", first_few(pops))
}

#' @rdname autoplot.popgeom_f2_pca
#' @usage NULL
#' @exportS3Method ggplot2::autoplot popgeom_rotated_pca
autoplot.popgeom_rotated_pca <- function(object, ...) autoplot.popgeom_f2_pca(object, ...)

default_colour <- function(pca, pcs) {
  groups <- (pca[["source"]] %||% pca)[["groups"]]
  if (is.null(groups) && !is.null(pca[["span"]]) && max(pcs) < ncol(pca$scores)) {
    return(max(pcs) + 1)
  }
  groups
}

coloured_points <- function(points, colour, space) {
  if (is.null(colour)) {
    return(ggplot2::geom_point(colour = plot_colours[["blue"]], size = 1.6))
  }
  if (is.numeric(colour) && is.null(names(colour))) {
    check_number(colour, min = 1, max = ncol(space$scores), whole = TRUE)
    points$value <- space$scores[match(points$pop, space$pops), colour]
    return(filled_points(points, sub(" (?=\\(\\S+$)", "\n", pc_titles(space, colour), perl = TRUE)))
  }
  if (!any(points$pop %in% names(colour))) {
    fail("argument", "{.arg colour} must be the number of a PC, or a vector named by population.")
  }
  points$value <- unname(colour[points$pop])
  if (is.numeric(colour)) {
    return(filled_points(points, NULL))
  }
  by_group <- ggplot2::aes(colour = .data$value, shape = .data$value)
  list(ggplot2::geom_point(by_group, points, size = 1.8), group_scales(points$value))
}

# Points whose fill shows the column `value`.
filled_points <- function(points, name) {
  list(
    ggplot2::geom_point(
      ggplot2::aes(.data$x, .data$y, fill = .data$value), points,
      inherit.aes = FALSE, shape = 21, size = 2.1, stroke = 0.25, colour = "grey20"
    ),
    ggplot2::scale_fill_viridis_c(), ggplot2::labs(fill = name)
  )
}

ellipse_layer <- function(scores, covariance, pcs, colour) {
  ggplot2::geom_polygon(
    ggplot2::aes(group = .data$point), ellipse_paths(scores, covariance, pcs),
    fill = colour, colour = colour, alpha = 0.15, linewidth = 0.2
  )
}

# The lines from which a rotated fit takes its first axes.
span_segments <- function(span, space, pcs) {
  if (is.null(span)) {
    return(NULL)
  }
  from <- plane_points(space, pcs, rep(span[[1]], length(span) - 1))
  segments_between(from, plane_points(space, pcs, span[-1]))
}

projected_points <- function(projected, pcs) {
  if (is.null(projected)) {
    return(NULL)
  }
  columns <- c("pop", pc_names(max(pcs))[pcs])
  if (!is.data.frame(projected) || !all(columns %in% names(projected))) {
    fail("argument", "{.arg projected} must be a result of {.fn predict} with {.field {columns}}.")
  }
  points <- stats::setNames(tibble::as_tibble(projected[columns]), c("pop", "x", "y"))
  tibble::add_column(points[!is.na(points$x), ], bold = FALSE)
}

projected_layers <- function(projected, points, pcs, ellipses) {
  covariance <- attr(projected, "covariance")
  list(
    if (ellipses && !is.null(covariance)) {
      rows <- match(projected$pop, dimnames(covariance)[[3]])
      scores <- as.matrix(projected[pc_names(max(pcs))])
      ellipse_layer(scores, covariance[, , rows, drop = FALSE], pcs, plot_colours[["red"]])
    },
    if (!is.null(points)) {
      ggplot2::geom_point(data = points, colour = plot_colours[["red"]], shape = 17, size = 2)
    }
  )
}
