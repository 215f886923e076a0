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
  ggplot2::ggplot(points[!is.na(points$panel), ], ggplot2::aes(.data$x, .data$y)) +
    (if (!is.null(facet)) facet_layers(points)) +
    (if (!is.null(span)) segment_layer(span, colour = "grey40", linewidth = 0.3)) +
    errors$layers +
    lapply(sets, set_layers) +
    lapply(sets, centre_symbols) +
    names$layers +
    lapply(sets, set_scales) +
    score_plane(fit, pcs, points) +
    plot_caption(c(
      kind_caption(fit, pcs), sprintf("Uncertain: %s.", uncertain_line(fit)),
      unique(unlist(lapply(sets, set_notes))), errors$note, names$note,
      notes
    ))
}

# Where rows are split among panels, the back is the background of each. Without a front, all rows
# are, in grey.
facet_layers <- function(points) {
  # More columns would leave no room for the panels' names in a narrow figure.
  is_tall <- nlevels(points$panel) %in% 26:40
  behind <- if (!any(points$is_front)) uncovered(points)[c("x", "y")]
  list(
    if (!is.null(behind)) ggplot2::geom_point(data = behind, colour = "grey85", size = 0.3),
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), ncol = if (is_tall) 5)
  )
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
  back <- points[!points$is_front, ]
  # References that all have one number, as an age of 0, are better told apart by population.
  is_flat <- is.numeric(back$value) && length(unique(back$value)) == 1
  if (is_flat && front$is_coloured) back$value <- NA
  back <- drawn_set(back, "back", title, NULL)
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
  # A background that is in every panel is better listed than named, as are a few long names.
  is_long <- nlevels(rows$pop) <= 20 & any(nchar(levels(rows$pop), "width") > 25)
  lists_pops <- !is_plain & !identical(levels(rows$pop), unlabelled) &
    (role == "front" | is_long | (role == "back" & set$n_panels > 1))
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

# The 95% ellipses of the fit's rows and of `projected`: their `layers`, and a `note` on rows that
# have none. References that are samples get none if other rows stand in front of them.
error_ellipses <- function(fit, projected, pcs, points) {
  own <- seq_len(nrow(points)) <= nrow(fit$rows)
  is_wanted <- is.finite(points$x) &
    (points$is_front | !any(points$is_front) | !inherits(fit, "popgeom_aspca"))
  covariances <- list(fit[["covariance"]], projected_covariance(projected))
  if (all(lengths(covariances) == 0)) {
    fail("argument", c(
      "Can't draw ellipses: there are no standard errors.",
      i = "{.fn aspca} needs {.code se = TRUE}, and {.fn f2_pca} needs blocks of SNPs."
    ))
  }
  paths <- Map(function(rows, covariance) {
    if (!is.null(covariance) && any(is_wanted[rows])) {
      scores <- matrix(0, length(rows), max(pcs))
      scores[, pcs] <- c(points$x[rows], points$y[rows])
      paths <- ellipse_paths(scores, covariance, pcs)
      paths$point <- rows[paths$point]
      paths$panel <- if (!anyNA(points$panel[paths$point])) points$panel[paths$point]
      paths[is_wanted[paths$point], ]
    }
  }, list(which(own), which(!own)), covariances)
  paths <- paths[lengths(paths) > 0]
  n_drawn <- length(unique(unlist(lapply(paths, `[[`, "point"))))
  n_lacking <- sum(is_wanted) - n_drawn
  list(
    layers = lapply(paths, error_layer, n_drawn),
    note = if (n_lacking > 0) sprintf("No error is known for %s.", count_of(n_lacking, "row"))
  )
}

# The frame may have been sorted or filtered, so its rows are found again by their errors.
projected_covariance <- function(projected) {
  covariance <- attr(projected, "covariance", exact = TRUE)
  if (!is.null(covariance) && !is.null(projected[["se_PC1"]])) {
    covariance[, , match(projected$se_PC1, sqrt(covariance[1, 1, ])), drop = FALSE]
  }
}

# The lines from which a rotated fit takes its first axes.
span_segments <- function(fit, pcs) {
  span <- fit[["span"]]
  if (!is.null(span)) {
    ends <- plane_points(pc_space(fit, statistics = FALSE), pcs, span)
    segments_between(ends[rep(1, length(span) - 1), ], ends[-1, ])
  }
}

# The axes, with room at the edges for names. Legends go underneath, where a narrow figure has room.
score_plane <- function(fit, pcs, points) {
  extent <- max(diff(range(points$x)), diff(range(points$y)))
  room <- ggplot2::expansion(add = extent * if (nlevels(points$pop) > 30) 0.09 else 0.06)
  is_paneled <- nlevels(points$panel) > 1
  breaks <- if (is_paneled) inner_breaks else ggplot2::waiver()
  list(
    pc_plane(fit, pcs), x_axis(expand = room, breaks = breaks),
    ggplot2::scale_y_continuous(expand = room, breaks = breaks), legends_below(),
    if (is_paneled) small_panels(nlevels(points$panel))
  )
}
