# The points and names of the plots that show each population as one point.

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
  n <- length(unique(points$pop))
  note <- if (is.null(labels) && n > most_named) ggplot2::labs(subtitle = too_many_to_name(n))
  labels <- labels %||% (n <= most_named)
  if (!is.character(labels)) check_flag(labels)
  if (is.character(labels)) labels <- known[match_known(labels, known, "population")]
  bold <- points[["bold"]] %||% logical(nrow(points))
  named <- bold | (if (is.character(labels)) points$pop %in% labels else labels)
  if (!any(named)) {
    return(note)
  }
  points$label <- ifelse(named, points$pop, "")
  points$face <- ifelse(bold, "bold", "plain")
  if (NROW(avoid)) {
    dots <- dots_along(avoid)
    points <- rbind(points[names(dots)], dots)
  }
  list(repel_labels(points, ggplot2::aes(fontface = .data$face), colour = "grey15"), note)
}

# About as many names as a figure of a page's width has room for.
most_named <- 150

too_many_to_name <- function(n) sprintf("Too many to name: %s.", count_of(n, "population"))

# The populations that define a figure.
anchor_layer <- function(points) {
  ggplot2::geom_point(
    ggplot2::aes(.data$x, .data$y), points,
    inherit.aes = FALSE, shape = 23, size = 2.6, fill = "black", colour = "white", stroke = 0.4
  )
}
