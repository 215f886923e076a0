# The plane of two PCs: its axes, and the lines and ellipses in it.

# "PC1 (41.3%)", or "Europe PC1 (4.1%)" for a fit of one ancestry.
pc_titles <- function(pca, pcs) {
  ancestry <- paste((pca[["source"]] %||% pca)[["ancestry"]], collapse = " + ")
  names <- trimws(paste(ancestry, axis_names(pca)[pcs]))
  sprintf("%s (%s)", names, percent(pca$variance[pcs] / pca$total_variance))
}

# Titles, the theme, and equal scales, so that distances are true. The edges leave room for the
# names of `n_names` populations at `scores`, which has two columns.
pc_plane <- function(pca, pcs, scores = pca$scores[, pcs], n_names = nrow(scores),
                     breaks = ggplot2::waiver()) {
  titles <- pc_titles(pca, pcs)
  extent <- max(diff(apply(scores, 2, range)))
  room <- ggplot2::expansion(add = extent * if (n_names > 30) 0.1 else 0.07)
  list(
    ggplot2::labs(x = titles[[1]], y = titles[[2]]), x_axis(expand = room, breaks = breaks),
    ggplot2::scale_y_continuous(expand = room, breaks = breaks), ggplot2::coord_fixed(),
    theme_popgeom(), centred_caption()
  )
}

# Equal scales can narrow a plot, and a caption that starts at its edge would leave the page.
centred_caption <- function() ggplot2::theme(plot.caption = ggplot2::element_text(hjust = 0.5))

segment_layer <- function(segments, ...) {
  ggplot2::geom_segment(ggplot2::aes(xend = .data$xend, yend = .data$yend), segments, ...)
}

# Segments between the rows of two frames of points. They keep the other columns of `from`.
segments_between <- function(from, to) {
  from$xend <- to$x
  from$yend <- to$y
  from
}

# Points without names, which keep labels off `segments`.
dots_along <- function(segments) {
  dots <- segments[rep(seq_len(nrow(segments)), each = 100), ]
  share <- seq(0, 1, length.out = 100)
  tibble::tibble(
    x = dots$x + share * (dots$xend - dots$x), y = dots$y + share * (dots$yend - dots$y),
    label = "", face = "plain", panel = dots[["panel"]]
  )
}

# `n` points around the unit circle, as rows.
unit_circle <- function(n = 121) {
  angle <- seq(0, 2 * pi, length.out = n)
  cbind(cos(angle), sin(angle))
}

# A frame of confidence ellipses: `point` (the row of `scores`), `x` and `y`. `covariance` is
# PCs by PCs by points.
ellipse_paths <- function(scores, covariance, pcs, level = 0.95) {
  if (is.null(covariance) || max(pcs) > nrow(covariance)) {
    fail("argument", c(
      "Can't draw ellipses: the fit has no standard errors for {.and {pc_names(max(pcs))[pcs]}}.",
      i = "Errors come from blocks of SNPs, and cover the leading PCs. See the fit's help page."
    ))
  }
  circle <- unit_circle(49) * sqrt(stats::qchisq(level, 2))
  # The Cholesky factor of each 2 by 2 covariance, written out so that a singular one is fine.
  sd_x <- sqrt(covariance[pcs[[1]], pcs[[1]], ])
  shear <- ifelse(sd_x > 0, covariance[pcs[[1]], pcs[[2]], ] / sd_x, 0)
  sd_rest <- sqrt(pmax(covariance[pcs[[2]], pcs[[2]], ] - shear^2, 0))
  point <- rep(which(is.finite(sd_rest)), each = nrow(circle))
  tibble::tibble(
    point = point,
    x = unname(scores[point, pcs[[1]]] + sd_x[point] * circle[, 1]),
    y = unname(scores[point, pcs[[2]]] + shear[point] * circle[, 1] + sd_rest[point] * circle[, 2])
  )
}
