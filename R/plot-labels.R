# Labels that keep off the points, off each other and off each other's lines. Their sizes are known
# only when the plot is drawn, so they are placed then. Places are complex numbers, in millimetres.

# `data` has the columns x, y and label; a point with an empty label is still avoided. `mapping`
# adds aesthetics, and `...` fixes them.
repel_labels <- function(data, mapping = NULL, ...) {
  n <- length(unique(data$label))
  aesthetics <- ggplot2::aes(.data$x, .data$y, label = .data$label)
  aesthetics[names(mapping)] <- mapping
  ggplot2::layer(
    label_geom(), "identity", data, aesthetics, "identity",
    params = list(size = if (n > 40) 2.3 else if (n > 20) 2.7 else 3.1, na.rm = TRUE, ...),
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
  in_mm <- function(width, height) {
    grid::convertWidth(width, "mm", TRUE) + 1i * grid::convertHeight(height, "mm", TRUE)
  }
  points <- x$points[which(pmax(abs(x$points$x - 0.5), abs(x$points$y - 0.5)) <= 0.5), ]
  is_named <- !is.na(points$label) & nzchar(points$label)
  if (!any(is_named)) {
    return(x)
  }
  named <- points[is_named, ]
  font <- function(rows, colour = named$colour[rows]) {
    grid::gpar(
      col = colour, fontsize = named$size[rows] * ggplot2::.pt, fontfamily = named$family[rows],
      fontface = named$fontface[rows]
    )
  }
  rows <- seq_len(nrow(named))
  sizes <- vapply(rows, function(row) {
    text <- grid::textGrob(named$label[[row]], gp = font(row))
    in_mm(grid::grobWidth(text), grid::grobHeight(text))
  }, 0i)
  panel <- in_mm(grid::unit(1, "npc"), grid::unit(1, "npc"))
  at <- complex(real = points$x * Re(panel), imaginary = points$y * Im(panel))
  places <- place_labels(at[is_named], sizes / 2 + 0.4 + 0.45i, at, panel)
  text <- function(centre, ...) {
    labels <- rep_len(named$label, length(centre))
    grid::textGrob(labels, Re(centre), Im(centre), default.units = "mm", ...)
  }
  halo <- c(outer(places$centre, 0.2 * exp(2i * pi * 1:8 / 8), "+"))
  start <- at[is_named] + 0.9 * exp(1i * Arg(places$end - at[is_named]))
  grid::setChildren(x, grid::gList(
    grid::segmentsGrob(
      Re(start), Im(start), Re(places$end), Im(places$end), "mm",
      gp = grid::gpar(col = ifelse(places$has_line, named$colour, NA), alpha = 0.8, lwd = 0.55)
    ),
    text(halo, gp = font(rows, "#FFFFFFB0")), text(places$centre, gp = font(rows), name = "names")
  ))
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
