# Summaries of more rows than a figure can show one by one. Each takes a set from drawn_sets().

# Numbers the combinations of `a` and `b` in the order in which they first appear.
group_numbers <- function(a, b) {
  key <- match(a, a) + length(a) * as.double(match(b, b))
  match(key, unique(key))
}

# Each group's first row, moved to its mean, in which a row counts by its observed fraction. `n`
# is the group's size. A numeric `shade` is averaged; any other is NA unless the rows agree.
group_centres <- function(rows, group) {
  centres <- rows[!duplicated(group), c("x", "y", "pop", "shade", "panel")]
  weight <- pmax(rows$fraction, 1e-9)
  mean_of <- function(values) c(rowsum(weight * values, group) / rowsum(weight, group))
  centres[c("x", "y")] <- lapply(rows[c("x", "y")], mean_of)
  centres$n <- tabulate(group, nrow(centres))
  if (is.numeric(rows$shade)) {
    centres$shade <- mean_of(rows$shade)
  } else {
    centres$shade[group[which(rows$shade != centres$shade[group])]] <- NA
  }
  centres
}

# The groups that are summarised: those of the colours, or populations if colour shows a number.
crowd_groups <- function(rows) {
  group_numbers(if (is.numeric(rows$shade)) rows$pop else rows$shade, rows$panel)
}

crowd_centres <- function(set) group_centres(set$rows, crowd_groups(set$rows))

# The rows in the order of drawing. Groups take turns, so that none buries another and a small one
# lies on top. Past `most` rows, those that others would cover are left out.
uncovered <- function(rows, most = 10000, n_cells = 250) {
  if (nrow(rows) <= most_in_front) {
    return(rows)
  }
  turn <- data.table::rowidv(list(rows$pop))
  turns <- order(turn)
  if (nrow(rows) > most) {
    step <- max(diff(range(rows$x)), diff(range(rows$y)), 1e-300) / n_cells
    cell <- group_numbers(rows$x %/% step, rows$y %/% step)
    if (!is.null(rows[["panel"]])) cell <- group_numbers(cell, rows$panel)
    turns <- turns[!duplicated(cell[turns])]
  }
  rows[rev(turns), ]
}

# Gives both fill and outline the colour of a set's shade, on the scale that the set uses.
shade_mapping <- function(set, ...) {
  if (set$role == "front") {
    ggplot2::aes(fill = .data$shade, colour = ggplot2::after_scale(.data$fill), ...)
  } else {
    ggplot2::aes(colour = .data$shade, fill = ggplot2::after_scale(.data$colour), ...)
  }
}

# Faint `dots` under the polygons in `paths`, each of which belongs to the group `owner`.
crowd_layers <- function(set, dots, paths, owner, alpha) {
  paths[c("shade", "panel")] <- crowd_centres(set)[owner, c("shade", "panel")]
  list(
    ggplot2::geom_point(
      shade_mapping(set), uncovered(dots),
      shape = 16, size = 0.8 * dot_size(set), stroke = 0.2, alpha = 0.25, show.legend = FALSE
    ),
    ggplot2::geom_polygon(
      shade_mapping(set, group = .data$point), paths,
      alpha = alpha, linewidth = 0.2, show.legend = FALSE
    )
  )
}

# Each group's ellipse holds half of a normal cloud with the group's covariance.
centre_layers <- function(set) {
  groups <- split(set$rows[c("x", "y", "fraction")], crowd_groups(set$rows))
  spread <- vapply(groups, function(rows) {
    if (nrow(rows) < 5) NA * diag(2) else stats::cov.wt(rows[1:2], pmax(rows$fraction, 1e-9))$cov
  }, diag(2))
  paths <- ellipse_paths(as.matrix(crowd_centres(set)[c("x", "y")]), spread, 1:2, level = 0.5)
  crowd_layers(set, set$rows, paths, paths$point, alpha = 0.04)
}

# The means of a set that is summarised.
centre_symbols <- function(set) {
  if (set$style %in% c("centres", "density")) {
    set$rows <- set$rows[!is.na(set$rows$shade), ]
    set$rows <- cbind(crowd_centres(set), fraction = 1)
    set$n_panels <- min(set$n_panels, 9)
    set_points(set)
  }
}

density_layers <- function(set) {
  group <- crowd_groups(set$rows)
  found <- Map(density_contours, split(set$rows$x, group), split(set$rows$y, group))
  rings <- lapply(found, `[[`, "rings")
  owner <- rep(seq_along(rings), lengths(rings))
  rings <- do.call(c, rings)
  along <- function(axis) as.double(unlist(lapply(rings, `[[`, axis), use.names = FALSE))
  point <- rep(seq_along(rings), vapply(rings, function(ring) length(ring$x), 0))
  paths <- tibble::tibble(x = along("x"), y = along("y"), point)
  is_outside <- unsplit(lapply(found, `[[`, "is_outside"), group)
  crowd_layers(set, set$rows[is_outside, ], paths, owner[point], alpha = 0.18)
}

#' The smallest regions that hold given shares of some points
#'
#' The density is a histogram of `n` by `n` cells, smoothed by a normal kernel of Scott's width.
#'
#' @return `rings`, as from [grDevices::contourLines()], and whether each point `is_outside` them
#'   all. Fewer than 20 points have no rings.
#' @noRd
density_contours <- function(x, y, shares = c(0.5, 0.8, 0.95), n = 150) {
  if (length(x) < 20 || stats::sd(x) == 0 || stats::sd(y) == 0) {
    return(list(rings = list(), is_outside = rep(TRUE, length(x))))
  }
  axes <- lapply(list(x, y), function(at) {
    scott <- min(stats::sd(at), stats::IQR(at) / 1.34) / length(at)^(1 / 6)
    width <- max(scott, diff(range(at)) / n)
    # The margin lets every ring close.
    grid <- seq(min(at) - 5 * width, max(at) + 5 * width, length.out = n)
    cell <- 1 + round((at - grid[[1]]) / (grid[[2]] - grid[[1]]))
    list(grid = grid, cell = cell, kernel = stats::dnorm(outer(grid, grid, "-") / width))
  })
  cell <- axes[[1]]$cell + n * (axes[[2]]$cell - 1)
  density <- axes[[1]]$kernel %*% matrix(tabulate(cell, n^2), n) %*% axes[[2]]$kernel
  levels <- unique(stats::quantile(density[cell], 1 - shares, names = FALSE))
  list(
    rings = grDevices::contourLines(axes[[1]]$grid, axes[[2]]$grid, density, levels = levels),
    is_outside = density[cell] <= min(levels)
  )
}
