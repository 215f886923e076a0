# Plots with a named row for each estimate.

#' Estimates with their intervals
#'
#' @param rows `name` (a factor, from the bottom up), `est`, `low`, `high` and `is_solid`; and maybe
#'   `panel`, and `se` for a thick bar of one standard error.
#' @param behind Layers to draw first.
#' @param n The most lines to name.
#' @param ... For the x scale.
#' @noRd
forest_plot <- function(rows, title, behind = NULL, n = Inf, ...) {
  places <- forest_places(levels(rows$name), n)
  names <- fitted_names(places$labels)
  rows$y <- places$y[rows$name]
  rows$scale <- ifelse(places$is_named[rows$name], 1, 0.3)
  panel <- rows[["panel"]]
  blue <- plot_colours[["blue"]]
  bars <- function(width, ...) {
    ends <- ggplot2::aes(..., linewidth = !!width * .data$scale^2)
    ggplot2::geom_linerange(ends, colour = blue, na.rm = TRUE)
  }
  ggplot2::ggplot(rows, ggplot2::aes(.data$est, .data$y)) +
    behind +
    bars(0.3, xmin = .data$low, xmax = .data$high) +
    (if (!is.null(rows[["se"]])) {
      bars(0.8, xmin = .data$est - .data$se, xmax = .data$est + .data$se)
    }) +
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$is_solid, size = names$size / 4.5 * .data$scale),
      shape = 21, colour = blue, stroke = 0.35
    ) +
    ggplot2::scale_fill_manual(values = c(`TRUE` = blue, `FALSE` = "white"), guide = "none") +
    ggplot2::scale_size_identity() +
    ggplot2::scale_linewidth_identity() +
    x_axis(breaks = if (nlevels(panel) > 1) inner_breaks else ggplot2::waiver(), ...) +
    ggplot2::scale_y_continuous(
      breaks = places$breaks, labels = names$labels, expand = ggplot2::expansion(add = 0.7)
    ) +
    rows_theme(names, title) +
    (if (!is.null(panel)) panel_facets(panel, n_columns = min(nlevels(panel), 4), width = 54))
}

# The height `y` of each of the sorted `names`, whether it `is_named`, and the axis' `breaks` and
# `labels`. Past `n` names, those in the middle share the height of `band` lines.
forest_places <- function(names, n, band = 8) {
  rank <- seq_along(names)
  is_named <- length(names) <= n | pmin(rank, rev(rank)) <= (n - band) / 2
  height <- ifelse(is_named, 1, band / sum(!is_named))
  y <- cumsum(height) - height / 2
  more <- if (!all(is_named)) sprintf("(%s)", count_of(sum(!is_named), "more", "more"))
  list(
    y = y, is_named = is_named,
    breaks = c(y[is_named], if (length(more)) mean(y[!is_named])), labels = c(names[is_named], more)
  )
}

# The `labels` and font `size` with which `names` fit into `height` points, and into a third of a
# narrow figure's width. A few long names wrap; many can only shrink.
fitted_names <- function(names, height = 230) {
  labels <- if (length(names) <= 15) wrapped(names, max(24, 0.55 * nchar(names))) else names
  lines <- strsplit(labels, "\n", fixed = TRUE)
  fitting <- min(height / length(names) / max(lengths(lines)), 170 / nchar(unlist(lines), "width"))
  list(labels = labels, size = min(8, max(4.5, fitting)))
}

names_text <- function(names, ...) ggplot2::element_text(size = names$size, lineheight = 0.8, ...)

# The y axis, x title and theme of a plot that maps the factor `name` to y.
named_rows_axes <- function(name, title) {
  names <- fitted_names(levels(droplevels(name)))
  list(ggplot2::scale_y_discrete(labels = names$labels), rows_theme(names, title))
}

# A long title ends with the panel, so that it can start under the names.
rows_theme <- function(names, title) {
  list(
    ggplot2::labs(x = wrapped(title, 46), y = NULL), theme_popgeom(),
    ggplot2::theme(
      panel.grid.major.y = ggplot2::element_line(colour = "grey94", linewidth = 0.25),
      axis.text.y = names_text(names), axis.title = ggplot2::element_text(size = 8),
      axis.title.x.bottom = ggplot2::element_text(hjust = if (nchar(title) > 32) 1 else 0.5)
    )
  )
}

top_down <- function(labels) factor(labels, rev(unique(labels)))

dashed_lines <- function(at) {
  ggplot2::geom_vline(xintercept = at, colour = "grey60", linetype = "dashed", linewidth = 0.3)
}
