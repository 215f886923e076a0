# The plot of two PCs, for every kind of fit. Masked and projected rows are the front; the other
# rows are the back. This file decides what is shown, and R/plot-marks.R how it looks.

# The arguments are those of autoplot.popgeom_aspca().
score_plot <- function(fit, pcs, colour, labels, ellipses, projected, facet, style) {
  pcs <- check_pcs(pcs, fit)
  check_flag(ellipses)
  if (!is.null(style)) check_choice(style, c("points", "centres", "density"))
  points <- score_points(fit, projected, pcs, colour, facet)
  is_shown <- is.finite(points$x) & is.finite(points$y)
  notes <- if (!all(is_shown)) {
    sprintf("Not shown, for too few SNPs: %s.", first_few(unique(points$id[!is_shown])))
  }
  errors <- if (ellipses) error_ellipses(fit, projected, pcs, points)
  title <- attr(points, "title")
  points <- points[is_shown, ]
  sets <- drawn_sets(points, title, style)
  span <- span_segments(fit, pcs)
  names <- point_names(sets, labels, fit[["span"]], span)
  breaks <- if (nlevels(points$panel) > 1) inner_breaks else ggplot2::waiver()
  ggplot2::ggplot(points[!is.na(points$panel), ], ggplot2::aes(.data$x, .data$y)) +
    (if (!is.null(facet) && !any(points$is_front)) grey_copy(points)) +
    (if (!is.null(span)) segment_layer(span, colour = "grey40", linewidth = 0.3)) +
    errors$layers +
    lapply(sets, set_layers) +
    lapply(sets, centre_symbols) +
    names$layers +
    lapply(sets, set_scales) +
    pc_plane(fit, pcs, cbind(points$x, points$y), nlevels(points$pop), breaks) +
    (if (!is.null(facet)) panel_facets(points$panel)) +
    plot_caption(c(
      kind_caption(fit, pcs), sprintf("Uncertain: %s.", uncertain_line(fit)),
      unique(unlist(lapply(sets, set_notes))), errors$note, names$note,
      notes
    ))
}

# The background of each panel, if there are no references to serve as one.
grey_copy <- function(points) {
  ggplot2::geom_point(data = uncovered(points)[c("x", "y")], colour = "grey85", size = 0.3)
}

# More rows than this in front hide each other and the back, and are summarised.
most_in_front <- 500

#' The back and the front, in the order in which they are drawn
#'
#' @return One or two sets. Each has `rows`, with the `shade` that colour shows; a `role`, which is
#'   `"front"`, `"back"` or `"alone"` (a back without a front); a `style`; whether it `has_legend`,
#'   with its `title`; and whether its populations are `listed` by that or by the panels' names.
#'   `shared` is the range or the levels of the shades, if both sets show the same values.
#' @noRd
drawn_sets <- function(points, title, style) {
  if (!any(points$is_front)) {
    return(list(drawn_set(points, "alone", title, style)))
  }
  front <- drawn_set(points[points$is_front, ], "front", title, style, nlevels(points$pop))
  if (all(points$is_front)) {
    return(list(front))
  }
  back <- back_set(points[!points$is_front, ], title, front$is_coloured)
  if (back$is_coloured && front$is_coloured) {
    # A value has one colour, whether it is in the back or in front.
    if (is.numeric(points$value)) {
      back$shared <- front$shared <- range(points$value, na.rm = TRUE)
      back$has_legend <- FALSE
    } else {
      back$shared <- front$shared <- union(levels(front$rows$shade), levels(back$rows$shade))
      back$title <- paste(c(title, "(references)"), collapse = " ")
    }
  }
  back$is_on_top <- front$style != "points"
  if (back$is_on_top) list(front, back) else list(back, front)
}

# References that share one value, such as an age of 0, are better told apart by population.
back_set <- function(rows, title, is_front_coloured) {
  value <- unique(rows$value)
  if (!is_front_coloured || length(value) > 1 || is.na(value)) {
    return(drawn_set(rows, "back", title, NULL))
  }
  if (rows$is_date[[1]]) value <- as.Date(value, origin = "1970-01-01")
  note <- sprintf("All references have the %s %s.", title %||% "value", as_text(value))
  c(drawn_set(replace(rows, "value", NA), "back", title, NULL), note = note)
}

drawn_set <- function(rows, role, title, style, n_pops = 0) {
  rows$pop <- droplevels(rows$pop)
  set <- list(
    role = role, n_panels = nlevels(rows$panel), is_coloured = !all(is.na(rows$value)),
    is_single = !anyDuplicated(rows$pop)
  )
  by_panel <- set$n_panels > 1 && are_same_groups(rows$pop, rows$panel)
  # Lone points need no colour to hold them together, and few of them need no legend. Nor do colours
  # help a front of more populations than can be named.
  is_plain <- by_panel | (set$is_single & (role != "front" | n_pops <= 30)) |
    (role == "front" & nlevels(rows$pop) > most_named)
  shade <- if (set$is_coloured) rows$value else if (is_plain) factor(role) else rows$pop
  rows$shade <- if (is.factor(shade)) droplevels(shade) else shade
  # Names that would recur in every panel are better listed, as are a few long ones.
  is_long <- nlevels(rows$pop) <= 20 & any(nchar(levels(rows$pop), "width") > 25)
  is_labelled <- !identical(levels(rows$pop), unlabelled)
  lists_pops <- !is_plain & (role == "front" | (is_labelled & (is_long | set$n_panels > 1)))
  set$has_legend <- (set$is_coloured | lists_pops) & nlevels(rows$shade) <= most_in_legend
  set$listed <- by_panel | (set$has_legend & are_same_groups(rows$pop, rows$shade))
  if (role == "back") rows$panel <- NULL
  set$title <- if (set$is_coloured) title
  c(set, list(rows = rows, style = style %||% default_style(rows, role)))
}

are_same_groups <- function(a, b) is.factor(b) && identical(as.character(a), as.character(b))

# "dots" are small points without outlines.
default_style <- function(rows, role) {
  if (role != "front") {
    return("dots")
  }
  if (max(table(rows$panel)) <= most_in_front) {
    return("points")
  }
  if (is.numeric(rows$shade)) {
    return("dots")
  }
  if (max(rowSums(table(rows$panel, rows$shade) > 0)) <= 3) "density" else "centres"
}

# The lines from which a rotated fit takes its first axes.
span_segments <- function(fit, pcs) {
  span <- fit[["span"]]
  if (!is.null(span)) {
    ends <- plane_points(pc_space(fit, statistics = FALSE), pcs, span)
    segments_between(ends[rep(1, length(span) - 1), ], ends[-1, ])
  }
}
