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
makeContent.popgeom_labels <- function(x) { # nolint: object_name_linter.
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

#' Give each label in turn the best of its possible places, until none moves
#'
#' @param at,half Each label's point, and half of its width and height.
#' @param obstacles All points.
#' @param panel The corner opposite 0.
#' @return A list: each label's `centre`, the `end` of its line, and whether it `has_line`.
#' @noRd
place_labels <- function(at, half, obstacles, panel) {
  obstacles <- obstacles[!duplicated(round(obstacles))]
  options <- Map(label_options, at, half, list(obstacles), panel)
  centre <- end <- at
  has_line <- is_placed <- logical(length(at))
  crowding <- vapply(at, function(point) sum(Mod(obstacles - point) < 8), 0)
  for (round in seq_len(if (length(at) > 200) 1 else 6)) {
    before <- centre
    for (i in order(crowding)) {
      is_placed[[i]] <- FALSE
      own <- options[[i]]
      j <- which(is_placed)
      cost <- own$cost + 100 * rowSums(boxes_meet(own$centre, half[[i]], centre[j], half[j]))
      best <- utils::head(order(cost), 60)
      lines <- j[has_line[j]]
      cost <- cost[best] +
        9 * rowSums(lines_meet_boxes(at[[i]], own$end[best], centre[j], half[j])) +
        9 * colSums(lines_meet_boxes(at[lines], end[lines], own$centre[best], half[[i]])) +
        3 * rowSums(straddles(at[[i]], own$end[best], at[lines], end[lines]) &
          t(straddles(at[lines], end[lines], at[[i]], own$end[best])))
      chosen <- best[[which.min(cost)]]
      centre[[i]] <- own$centre[[chosen]]
      end[[i]] <- own$end[[chosen]]
      has_line[[i]] <- own$has_line[[chosen]]
      is_placed[[i]] <- TRUE
    }
    if (all(centre == before)) break
  }
  list(centre = centre, end = end, has_line = has_line)
}

# A label's places, on rings around its point, and what each would cost without other labels.
label_options <- function(at, half, obstacles, panel) {
  direction <- exp(2i * pi * 0:31 / 32)
  distance <- rep(c(1.2, 2, 3.2, 4.5, 6, 8, 10, 12, 14.5, 17, 20, 24, 29, 35), each = 32)
  end <- at + distance * direction
  side <- function(part) pmin(pmax(2 * part, -1), 1)
  centre <- end + Re(half) * side(Re(direction)) + 1i * Im(half) * side(Im(direction))
  inner <- panel / 2 - half
  is_outside <- abs(Re(centre - panel / 2)) > Re(inner) | abs(Im(centre - panel / 2)) > Im(inner)
  n_covered <- rowSums(boxes_meet(centre, half, obstacles, 0.8 + 0.8i))
  # A label beside two points needs a line to its own, and room for that line.
  is_shared <- rowSums(boxes_meet(centre, half, obstacles[Mod(obstacles - at) > 0], 1.6 + 1.6i)) > 0
  has_line <- distance > 2.5
  n_crossed <- rowSums(lines_meet_boxes(at, end, obstacles[Mod(obstacles - at) > 2], 0.6 + 0.6i))
  cost <- distance + 1000 * is_outside + 40 * sqrt(n_covered) + 4 * sqrt(n_crossed) +
    is_shared * (8 - 3 * has_line)
  list(centre = centre, end = end, has_line = has_line, cost = cost)
}

# The three tests below give a matrix: their first shapes by their second.
boxes_meet <- function(centre, half, other, other_half) {
  gap <- outer(centre, other, "-")
  reach <- half + down_columns(rep_len(other_half, length(other)), gap)
  abs(Re(gap)) < Re(reach) & abs(Im(gap)) < Im(reach)
}

lines_meet_boxes <- function(from, to, centre, half) {
  along <- (to - from) / 2
  extent <- complex(real = abs(Re(along)), imaginary = abs(Im(along)))
  half <- rep_len(half, length(centre))
  boxes_meet(from + along, extent, centre, half) &
    abs(leftness(from, to, centre)) < 2 * Im(outer(extent, half))
}

# Whether the ends of the second lines lie on opposite sides of the first.
straddles <- function(from, to, other_from, other_to) {
  other_from <- rep_len(other_from, length(other_to))
  leftness(from, to, other_from) * leftness(from, to, other_to) < 0
}

leftness <- function(from, to, point) Im(outer(Conj(to - from), point) - Conj(to - from) * from)
