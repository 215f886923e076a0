# Labels that keep off the points, off each other and off each other's lines. Their sizes are known
# only when the plot is drawn, so they are placed then. Places are complex numbers, in millimetres.

# `data` has the columns x, y and label; a point with an empty label is still avoided. `mapping`
# adds aesthetics, and `...` fixes them.
repel_labels <- function(data, mapping = NULL, ...) {
  n <- length(unique(data$label))
  if (n <= 20) data$label <- wrapped(data$label, 26)
  aesthetics <- ggplot2::aes(.data$x, .data$y, label = .data$label)
  aesthetics[names(mapping)] <- mapping
  ggplot2::layer(
    label_geom(), "identity", data, aesthetics, "identity",
    params = list(size = if (n > 40) 1.9 else if (n > 20) 2.5 else 3.1, na.rm = TRUE, ...),
    inherit.aes = FALSE, show.legend = FALSE, check.param = FALSE
  )
}

label_geom <- function() {
  ggplot2::ggproto(
    "GeomPlacedText", ggplot2::GeomText,
    draw_panel = function(data, panel_params, coord) {
      grid::gTree(points = coord$transform(data, panel_params), cl = "popgeom_labels")
    }
  )
}

#' @exportS3Method grid::makeContent
makeContent.popgeom_labels <- function(x) {
  points <- x$points[which(pmax(abs(x$points$x - 0.5), abs(x$points$y - 0.5)) <= 0.5), ]
  is_named <- !is.na(points$label) & nzchar(points$label)
  if (!any(is_named)) {
    return(x)
  }
  panel <- in_mm(grid::unit(1, "npc"), grid::unit(1, "npc"))
  points$at <- complex(real = points$x * Re(panel), imaginary = points$y * Im(panel))
  named <- points[is_named, ]
  named$extent <- vapply(seq_len(nrow(named)), function(row) {
    text <- grid::textGrob(named$label[[row]], gp = label_font(named[row, ]))
    in_mm(grid::grobWidth(text), grid::grobHeight(text))
  }, 0i)
  named <- fit_labels(named, panel)
  n_hidden <- sum(is_named) - nrow(named)
  below_note <- panel - 2.2i * (n_hidden > 0)
  places <- place_labels(named$at, padded_half(named$extent), points$at, below_note)
  grid::setChildren(x, label_grobs(named, places, n_hidden))
}

in_mm <- function(width, height) {
  grid::convertWidth(width, "mm", TRUE) + 1i * grid::convertHeight(height, "mm", TRUE)
}

padded_half <- function(extent) extent / 2 + 0.4 + 0.45i

label_font <- function(labels, colour = labels$colour) {
  grid::gpar(
    col = colour, fontsize = labels$size * ggplot2::.pt, fontfamily = labels$family,
    fontface = labels$fontface, lineheight = 0.8
  )
}

# Shrinks labels that would cover more than the share `room` of the panel, or most of its width,
# down to 5 points. If that is not enough, keeps the bold ones and then the most isolated.
fit_labels <- function(labels, panel, room = 0.3) {
  area <- function(corner) Re(corner) * Im(corner)
  covered <- function(labels) 4 * area(padded_half(labels$extent)) / area(panel)
  fitting <- min(sqrt(room / sum(covered(labels))), 0.6 * Re(panel) / Re(labels$extent))
  scale <- min(1, max(fitting, 5 / ggplot2::.pt / max(labels$size)))
  labels$size <- scale * labels$size
  labels$extent <- scale * labels$extent
  is_bold <- labels$fontface == "bold"
  crowding <- vapply(labels$at, function(at) sum(1 / (1 + Mod(labels$at - at))), 0)
  turns <- order(!is_bold, crowding)
  fits <- cumsum(covered(labels)[turns]) <= 1.25 * room | seq_along(turns) <= max(sum(is_bold), 1)
  labels[sort(turns[fits]), ]
}

label_grobs <- function(labels, places, n_hidden) {
  text <- function(centre, ...) {
    names <- rep_len(labels$label, length(centre))
    grid::textGrob(names, Re(centre), Im(centre), default.units = "mm", ...)
  }
  halo <- c(outer(places$centre, 0.2 * exp(2i * pi * 1:8 / 8), "+"))
  start <- labels$at + 0.9 * exp(1i * Arg(places$end - labels$at))
  grid::gList(
    grid::segmentsGrob(
      Re(start), Im(start), Re(places$end), Im(places$end), "mm",
      gp = grid::gpar(col = ifelse(places$has_line, labels$colour, NA), alpha = 0.8, lwd = 0.55)
    ),
    text(halo, gp = label_font(labels, "#FFFFFFB0")),
    text(places$centre, gp = label_font(labels), name = "names"),
    if (n_hidden > 0) {
      grid::textGrob(
        paste("No room for", count_of(n_hidden, "name")), 0.99, 0.99,
        just = c(1, 1), gp = grid::gpar(fontsize = 5, fontface = "italic"), name = "hidden"
      )
    }
  )
}

#' Place labels, the least crowded first
#'
#' @param at,half Each label's point, and half of its width and height.
#' @param obstacles All points.
#' @param panel The corner opposite 0.
#' @return A list: each label's `centre`, the `end` of its line, and whether it `has_line`.
#' @noRd
place_labels <- function(at, half, obstacles, panel) {
  obstacles <- obstacles[!duplicated(round(obstacles))]
  turns <- order(vapply(at, function(point) sum(Mod(obstacles - point) < 8), 0))
  points <- list(at = at[turns], half = half[turns], obstacles = obstacles, panel = panel)
  places <- .Call(C_place_labels, core_job(NULL), points)
  lapply(places, `[`, order(turns))
}
