# How the sets of drawn_sets() look. The front has outlined shapes and uses the fill scale. The back
# uses the colour scale, so that each can have its own groups and legend.

# Eleven fills and five shapes, cycled together, give 55 different symbols.
front_fills <- function() c(plot_colours[c(2, 1, 3:8)], "#F0E442", "#222222", "#C8C8C8")
front_shapes <- c(21, 24, 22, 23, 25)
most_in_legend <- 55

# Open shapes let the front show through, and can't be taken for it.
back_shapes <- function(set) if (set$is_single && !set$is_coloured) 16 else c(1, 2, 0, 3, 5, 6, 4)

# References are dark on top of a crowd. Otherwise many are duller than a few, to leave the eye to
# the front.
back_colours <- function(set) {
  if (!is.null(set$shared)) {
    return(front_fills())
  }
  share <- if (set$is_on_top || nlevels(set$rows$shade) > length(plot_colours)) 0.55 else 0.2
  # The front's first colours come last, lest a reference seem to belong with a group in front.
  colours <- grDevices::col2rgb(plot_colours[c(9, 5, 7, 6, 8, 4, 3, 1, 2)])
  grey <- if (set$is_on_top) 0 else 115
  grDevices::rgb(t((1 - share) * colours + share * grey), maxColorValue = 255)
}

set_layers <- function(set) {
  is_known <- !is.na(set$rows$shade)
  unknown <- uncovered(set$rows[!is_known, ])
  ringed <- set$rows[set$rows$is_ringed, ]
  set$rows <- set$rows[is_known, ]
  list(
    if (nrow(unknown)) {
      shape <- if (set$role == "front") 1 else 16
      ggplot2::geom_point(data = unknown, colour = "grey70", shape = shape, size = dot_size(set))
    },
    switch(set$style,
      points = set_points(set),
      dots = set_points(set, uncovered(set$rows)),
      centres = centre_layers(set),
      density = density_layers(set)
    ),
    if (nrow(ringed)) {
      ggplot2::geom_point(data = ringed, shape = 1, size = 2 * dot_size(set), stroke = 0.3)
    }
  )
}

# Sentences for the caption.
set_notes <- function(set) {
  n_shades <- nlevels(set$rows$shade)
  c(
    switch(set$style,
      centres = "An ellipse holds about half of a group, around its mean.",
      density = "Contours hold 50%, 80% and 95% of a group."
    ),
    set[["note"]], if (any(set$rows$is_ringed)) "Ringed points did not shape the axes.",
    if (anyNA(set$rows$shade)) sprintf("Pale grey: no %s.", set$title %||% "value"),
    if (set$is_coloured && n_shades > most_in_legend) {
      sprintf("Too many for a legend: %s.", count_of(n_shades, "colour"))
    }
  )
}

# Points shrink as their number grows, and with their panel.
dot_size <- function(set) {
  n <- nrow(set$rows) / if (set$role == "back") 1 else set$n_panels
  size <- min(1.7, max(0.35, 6.5 / n^0.25))
  if (set$role == "back") size <- 0.7 * size
  size * min(1, (3 / set$n_panels)^0.4)
}

is_sized <- function(set) {
  set$role != "back" && set$style %in% c("points", if (set$role == "alone") "dots") &&
    min(set$rows$fraction) < 0.8 && (set$role == "front" || nrow(set$rows) <= 2000)
}

set_points <- function(set, rows = set$rows) {
  if (set$role == "front") front_points(set, rows) else back_points(set, rows)
}

# The largest points are drawn first, so that none is hidden.
front_points <- function(set, rows) {
  mapping <- ggplot2::aes(fill = .data$shade, shape = .data$shade, size = .data$fraction)
  size <- dot_size(set)
  look <- list(size = 1.2 * size, colour = "grey10", stroke = min(0.2, 0.1 * size))
  if (set$style == "dots") look <- list(size = size, colour = "white", stroke = 0, alpha = 0.6)
  if (is.numeric(rows$shade)) look$shape <- 21
  if (is_sized(set)) {
    look$size <- NULL
    rows <- rows[order(-rows$fraction), ]
  }
  rlang::exec(ggplot2::geom_point, mapping[setdiff(names(mapping), names(look))], rows, !!!look)
}

back_points <- function(set, rows) {
  mapping <- ggplot2::aes(colour = .data$shade, shape = .data$shade, size = .data$fraction)
  look <- list(stroke = min(0.35, max(0.25, 0.3 * dot_size(set))), alpha = 0.9)
  if (!is_sized(set)) look$size <- dot_size(set)
  geom <- ggplot2::GeomPoint
  if (is.numeric(rows$shade) || set$role == "back") look$shape <- 16
  if (is.factor(rows$shade) && set$role == "back") {
    rows$symbol <- shade_values(set, back_shapes(set))[as.integer(rows$shade)]
    mapping$symbol <- rlang::quo(.data$symbol)
    geom <- symbol_geom()
  }
  ggplot2::layer(
    geom, "identity", rows, mapping[setdiff(names(mapping), names(look))], "identity",
    params = look
  )
}

# Points whose `symbol` is their shape. A plot has one shape scale, and the front has taken it.
symbol_geom <- function() {
  ggplot2::ggproto(
    "GeomSymbol", ggplot2::GeomPoint,
    optional_aes = "symbol",
    draw_panel = function(data, panel_params, coord) {
      data$shape <- data$symbol
      ggplot2::GeomPoint$draw_panel(data, panel_params, coord)
    }
  )
}

# `values` cycled over a set's shades. Without a legend they cycle along the first axis, so that
# neighbours differ.
shade_values <- function(set, values) {
  shades <- levels(set$rows$shade)
  turns <- if (set$has_legend) shades else shades[order(tapply(set$rows$x, set$rows$shade, mean))]
  cycled(values, set$shared %||% turns)[match(shades, set$shared %||% turns)]
}

set_scales <- function(set) {
  aesthetic <- if (set$role == "front") "fill" else "colour"
  titled <- c(aesthetic, if (set$role != "back" && !is.numeric(set$rows$shade)) "shape")
  list(
    if (is.numeric(set$rows$shade)) {
      number_scale(
        aesthetic, set$rows$is_date[[1]], if (set$has_legend) colour_bar() else "none",
        limits = set$shared, na.value = "grey15"
      )
    } else {
      shade_scales(set, aesthetic)
    },
    rlang::exec(ggplot2::labs, !!!rlang::rep_named(titled, list(set$title))),
    if (is_sized(set)) fraction_scale(set$rows$fraction, dot_size(set))
  )
}

shade_scales <- function(set, aesthetic) {
  shades <- levels(set$rows$shade)
  style <- switch(set$role,
    front = list(front_fills(), front_shapes),
    back = list(back_colours(set), back_shapes(set)),
    alone = list(plot_colours, plot_shapes)
  )
  values <- lapply(style, shade_values, set = set)
  key <- list(alpha = 1, size = 1.7, stroke = if (set$role == "front") 0.2 else 0.4)
  if (set$role == "back") key[c("size", "shape")] <- list(1.3, unname(values[[2]]))
  if (set$role == "front") key$colour <- "grey10"
  order <- 1 + (set$role == "back")
  legend <- function(...) if (set$has_legend) key_legend(shades, order = order, ...) else "none"
  list(
    ggplot2::scale_discrete_manual(
      aesthetic,
      values = values[[1]], breaks = shades, na.value = "grey15", guide = legend(override.aes = key)
    ),
    if (set$role != "back") {
      ggplot2::scale_shape_manual(values = values[[2]], breaks = shades, guide = legend())
    }
  )
}
