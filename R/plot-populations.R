# The points and names of the plots that show each population as one point.

# The haplotypes or samples behind the populations, if the fit has any.
sample_points <- function(space, pcs) {
  at <- space[["samples"]]
  if (!is.null(at)) tibble::tibble(x = at[, pcs[[1]]], y = at[, pcs[[2]]])
}

sample_layer <- function(samples) {
  if (!is.null(samples)) {
    ggplot2::geom_point(data = samples, colour = "grey50", alpha = 0.4, size = 0.7, shape = 16)
  }
}

# Names the `points` that `labels` asks for, and those that are `bold`. Names keep off the segments
# in `avoid`.
population_labels <- function(points, labels = NULL, known = points$pop, avoid) {
  n <- length(unique(points$pop))
  note <- if (is.null(labels) && n > most_named) ggplot2::labs(subtitle = too_many_to_name(n))
  labels <- labels %||% (n <= most_named)
  if (is.character(labels)) {
    labels <- points$pop %in% known[match_known(labels, known, "population")]
  } else {
    check_flag(labels)
  }
  points$label <- ifelse(points$bold | labels, points$pop, "")
  points$face <- ifelse(points$bold, "bold", "plain")
  dots <- dots_along(avoid)
  points <- rbind(points[names(dots)], dots)
  list(repel_labels(points, ggplot2::aes(fontface = .data$face), colour = "grey15"), note)
}

# About as many names as a figure of a page's width has room for.
most_named <- 150

too_many_to_name <- function(n) sprintf("Too many to name: %s.", count_of(n, "population"))

# The populations that define a figure.
diamonds <- function(points, fill = "black", colour = "white") {
  ggplot2::geom_point(data = points, shape = 23, size = 2.7, fill = fill, colour = colour)
}
