# The layers from which every plot of populations in a plane is built.

# `pop`, `x` and `y` of each population.
plane_points <- function(space, pcs, pops = space$pops) {
  at <- unname(space$scores[match(pops, space$pops), pcs, drop = FALSE])
  tibble::tibble(pop = pops, x = at[, 1], y = at[, 2])
}

# The haplotypes or samples behind the populations, if the fit has any.
sample_points <- function(space, pcs) {
  at <- space[["samples"]]
  if (!is.null(at)) tibble::tibble(x = at[, pcs[[1]]], y = at[, pcs[[2]]])
}

sample_layer <- function(samples) {
  if (is.null(samples)) {
    return(NULL)
  }
  ggplot2::geom_point(
    ggplot2::aes(.data$x, .data$y), samples,
    inherit.aes = FALSE, colour = "grey50", alpha = 0.4, size = 0.7, shape = 16
  )
}

# Names the `points` that `labels` asks for. Those with `bold` set are always named. The labels
# keep off the segments in `avoid`.
population_labels <- function(points, labels = NULL, known = points$pop, avoid = NULL) {
  labels <- labels %||% (length(unique(points$pop)) <= 80)
  if (is.character(labels)) match_known(labels, known, "population") else check_flag(labels)
  bold <- points[["bold"]] %||% logical(nrow(points))
  named <- bold | (if (is.character(labels)) points$pop %in% labels else labels)
  if (!any(named)) {
    return(NULL)
  }
  points$label <- ifelse(named, points$pop, "")
  points$face <- ifelse(bold, "bold", "plain")
  if (NROW(avoid)) {
    dots <- avoid[rep(seq_len(nrow(avoid)), each = 100), ]
    share <- seq(0, 1, length.out = 100)
    dots <- tibble::tibble(
      x = dots$x + share * (dots$xend - dots$x), y = dots$y + share * (dots$yend - dots$y),
      label = "", face = "plain", panel = dots[["panel"]]
    )
    points <- rbind(points[names(dots)], dots)
  }
  repel_labels(points, ggplot2::aes(fontface = .data$face), colour = "grey15")
}

# The populations that define a figure.
anchor_layer <- function(points) {
  ggplot2::geom_point(
    ggplot2::aes(.data$x, .data$y), points,
    inherit.aes = FALSE, shape = 23, size = 2.6, fill = "black", colour = "white", stroke = 0.4
  )
}

segment_layer <- function(segments, ...) {
  ends <- ggplot2::aes(.data$x, .data$y, xend = .data$xend, yend = .data$yend)
  ggplot2::geom_segment(ends, segments, inherit.aes = FALSE, ...)
}

# Segments between the rows of two frames of points. They keep the other columns of `from`.
segments_between <- function(from, to) {
  from$xend <- to$x
  from$yend <- to$y
  from
}

# Equal scales, with room at the edges for labels.
population_plane <- function(space, pcs) {
  extent <- max(diff(apply(space$scores[, pcs], 2, range)))
  room <- ggplot2::expansion(add = extent * if (length(space$pops) > 30) 0.11 else 0.07)
  list(
    pc_plane(space, pcs),
    ggplot2::scale_x_continuous(expand = room), ggplot2::scale_y_continuous(expand = room)
  )
}

# "F3(X; Sardinian, Finnish)", from a list of two, three or four vectors of labels.
statistic_names <- function(pops) {
  template <- c("F2(%s, %s)", "F3(%s; %s, %s)", "F4(%s, %s; %s, %s)")[[length(pops) - 1]]
  do.call(sprintf, c(template, unname(as.list(pops))))
}

# What the rows of `pops` have in common, with X, Y, ... for the columns that vary.
family_name <- function(pops) {
  varies <- varying_columns(pops)
  shared <- lapply(pops, `[`, 1)
  shared[varies] <- c("X", "Y", "Z", "W")[seq_len(sum(varies))]
  statistic_names(shared)
}

# What tells the rows of `pops` apart: the one column that varies, or else the whole statistic.
member_names <- function(pops) {
  varies <- varying_columns(pops)
  if (sum(varies) == 1) pops[[which(varies)]] else statistic_names(pops)
}

varying_columns <- function(pops) vapply(pops, function(pop) any(pop != pop[1]), TRUE)

pop_columns <- function(frame) as.list(frame)[intersect(paste0("pop", 1:4), names(frame))]

# One panel for each value of the column `panel`, named even when it is alone.
panel_facets <- function(panel) {
  if (nlevels(panel) > 16) {
    fail("limit", "Can't draw {nlevels(panel)} panels. Keep the rows for at most 16.")
  }
  ggplot2::facet_wrap(ggplot2::vars(.data$panel))
}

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
#' @param ellipses `TRUE` draws 95% confidence ellipses. They need a fit with blocks of SNPs.
#' @param projected Further populations to draw: a result of [predict.popgeom_f2_pca()].
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' autoplot(pca, ellipses = TRUE)
#' autoplot(pca, type = "scree")
#' @export
autoplot.popgeom_f2_pca <- function(object, type = c("scores", "scree"), pcs = 1:2, colour = NULL,
                                    labels = NULL, ellipses = FALSE, projected = NULL, ...) {
  check_no_dots(...)
  if (check_choice(type, c("scores", "scree")) == "scree") {
    return(scree_plot(object))
  }
  pcs <- check_pcs(pcs, object)
  check_flag(ellipses)
  space <- pc_space(object, statistics = FALSE)
  points <- plane_points(space, pcs)
  points$bold <- points$pop %in% object[["span"]]
  added <- projected_points(projected, pcs)
  axes <- span_segments(object[["span"]], space, pcs)
  colour <- colour %||% default_colour(object, pcs)
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    sample_layer(sample_points(space, pcs)) +
    (if (!is.null(axes)) segment_layer(axes, colour = "grey40", linewidth = 0.3)) +
    (if (ellipses) ellipse_layer(object$scores, object[["covariance"]], pcs, "blue")) +
    coloured_points(points, colour, space) +
    projected_layers(projected, added, pcs, ellipses) +
    population_labels(rbind(points, added), labels, avoid = axes) +
    population_plane(space, pcs)
}

#' @rdname autoplot.popgeom_f2_pca
#' @usage NULL
#' @export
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
    points$value <- space$scores[, colour]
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
    ggplot2::scale_fill_viridis_c(name = name)
  )
}

ellipse_layer <- function(scores, covariance, pcs, colour) {
  ggplot2::geom_polygon(
    ggplot2::aes(group = .data$point), ellipse_paths(scores, covariance, pcs),
    fill = plot_colours[[colour]], colour = plot_colours[[colour]], alpha = 0.15, linewidth = 0.2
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
      ellipse_layer(scores, covariance[, , rows, drop = FALSE], pcs, "red")
    },
    if (!is.null(points)) {
      ggplot2::geom_point(data = points, colour = plot_colours[["red"]], shape = 17, size = 2)
    }
  )
}
