# The layers from which every plot of populations in a plane is built.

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

# Points without names, which keep labels off `segments`.
dots_along <- function(segments) {
  dots <- segments[rep(seq_len(nrow(segments)), each = 100), ]
  share <- seq(0, 1, length.out = 100)
  tibble::tibble(
    x = dots$x + share * (dots$xend - dots$x), y = dots$y + share * (dots$yend - dots$y),
    label = "", face = "plain", panel = dots[["panel"]]
  )
}

# The populations that define a figure.
anchor_layer <- function(points) {
  ggplot2::geom_point(
    ggplot2::aes(.data$x, .data$y), points,
    inherit.aes = FALSE, shape = 23, size = 2.6, fill = "black", colour = "white", stroke = 0.4
  )
}

segment_layer <- function(segments, ...) {
  ends <- ggplot2::aes(.data$x, .data$y, xend = .data$xend, yend = .data$yend)
  ggplot2::geom_segment(ends, segments, inherit.aes = FALSE, ...)
}

# Segments between the rows of two frames of points. They keep the other columns of `from`.
segments_between <- function(from, to) {
  from$xend <- to$x
  from$yend <- to$y
  from
}

# Equal scales, with room at the edges for labels.
population_plane <- function(space, pcs) {
  extent <- max(diff(apply(space$scores[, pcs], 2, range)))
  room <- ggplot2::expansion(add = extent * if (length(space$pops) > 30) 0.11 else 0.07)
  list(pc_plane(space, pcs), x_axis(expand = room), ggplot2::scale_y_continuous(expand = room))
}

# "F3(X; Sardinian, Finnish)", from a list of two, three or four vectors of labels.
statistic_names <- function(pops) {
  template <- c("F2(%s, %s)", "F3(%s; %s, %s)", "F4(%s, %s; %s, %s)")[[length(pops) - 1]]
  do.call(sprintf, c(template, unname(as.list(pops))))
}

# What the rows of `pops` have in common, with X, Y, ... for the columns that vary.
family_name <- function(pops) {
  varies <- varying_columns(pops)
  shared <- lapply(pops, `[`, 1)
  shared[varies] <- c("X", "Y", "Z", "W")[seq_len(sum(varies))]
  statistic_names(shared)
}

# What tells the rows of `pops` apart: the one column that varies, or else the whole statistic.
member_names <- function(pops) {
  varies <- varying_columns(pops)
  if (sum(varies) == 1) pops[[which(varies)]] else statistic_names(pops)
}

# Long names of statistics on two lines, where there are few enough rows for that.
folded_names <- function(names) {
  if (length(names) > 12 || all(nchar(names) <= 24)) names else sub("; ", ";\n", names)
}

varying_columns <- function(pops) vapply(pops, function(pop) any(pop != pop[1]), TRUE)

pop_columns <- function(frame) as.list(frame)[intersect(paste0("pop", 1:4), names(frame))]

# One panel for each value of the column `panel`, named even when it is alone.
panel_facets <- function(panel) {
  if (nlevels(panel) > 16) {
    fail("limit", "Can't draw {nlevels(panel)} panels. Keep the rows for at most 16.")
  }
  ggplot2::facet_wrap(ggplot2::vars(.data$panel))
}
