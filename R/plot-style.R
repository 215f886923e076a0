# The look that every plot shares. Titles go in labs() and guides in scales: the other way round,
# they would override the labs() and scales that a user adds.

# After Okabe and Ito, and Tol: told apart with any kind of colour vision, and visible on white.
plot_colours <- c(
  blue = "#0072B2", red = "#D55E00", green = "#009E73", pink = "#CC79A7", orange = "#E69F00",
  sky = "#56B4E9", indigo = "#332288", wine = "#882255", black = "#222222"
)

# Solid shapes first. Their number is coprime to that of the colours, so 99 pairs differ.
plot_shapes <- c(16, 17, 15, 18, 1, 2, 0, 5, 6, 3, 4)

# Sized to stay legible from a page's width down to one column of a journal.
theme_popgeom <- function(legend = "right") {
  ggplot2::theme_bw(base_size = 10) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      panel.border = ggplot2::element_rect(colour = "grey30", fill = NA, linewidth = 0.4),
      axis.ticks = ggplot2::element_line(colour = "grey30", linewidth = 0.3),
      panel.spacing = ggplot2::unit(1, "lines"), plot.margin = ggplot2::margin(6, 12, 6, 6),
      strip.background = ggplot2::element_blank(), strip.clip = "off",
      legend.position = legend, legend.key.size = ggplot2::unit(0.8, "lines"),
      legend.margin = ggplot2::margin(), legend.box.spacing = ggplot2::unit(6, "pt"),
      legend.title = ggplot2::element_text(size = ggplot2::rel(0.9)),
      plot.title = ggplot2::element_text(size = ggplot2::rel(1)),
      plot.caption = ggplot2::element_text(colour = "grey30", hjust = 0, size = ggplot2::rel(0.7)),
      plot.caption.position = "plot"
    )
}

# An x axis that leaves out the labels that would overlap.
x_axis <- function(..., scale = ggplot2::scale_x_continuous) {
  scale(..., guide = ggplot2::guide_axis(check.overlap = TRUE))
}

# Each of `sentences` starts a line, and no line is wider than a narrow figure.
plot_caption <- function(sentences) {
  if (length(sentences)) ggplot2::labs(caption = paste(strwrap(sentences, 64), collapse = "\n"))
}

# Colour and shape scales, with one legend, for a plot that maps both to `groups`.
group_scales <- function(groups, name = NULL) {
  groups <- if (is.factor(groups)) levels(droplevels(groups)) else unique(groups[!is.na(groups)])
  list(
    ggplot2::scale_colour_manual(
      values = cycled(plot_colours, groups), breaks = groups, na.value = "grey60",
      guide = ggplot2::guide_legend(override.aes = list(alpha = 1, size = 1.7))
    ),
    ggplot2::scale_shape_manual(
      values = cycled(plot_shapes, groups), breaks = groups, na.value = 16
    ),
    ggplot2::labs(colour = name, shape = name)
  )
}

# A legend for below the panel, with as many columns as fit into a journal's 89 mm.
key_legend <- function(keys, ...) {
  n <- length(keys)
  size <- if (n > 36) 5.5 else if (n > 12) 6 else 7.5
  key <- 0.42 * size
  # In millimetres. A letter is about half as wide as the font is high.
  widths <- key + 2 + nchar(keys, "width") * 0.5 * size / ggplot2::.pt
  fits <- vapply(seq_len(n), function(n_rows) {
    sum(tapply(widths, (seq_len(n) - 1) %/% n_rows, max)) <= 80
  }, NA)
  n_rows <- min(which(fits), n)
  ggplot2::guide_legend(
    nrow = if (n_rows > 1 || n > 5) n_rows, label.theme = ggplot2::element_text(size = size),
    keywidth = ggplot2::unit(key, "mm"), keyheight = ggplot2::unit(key, "mm"),
    title.position = "top", ...
  )
}

colour_bar <- function() {
  ggplot2::guide_colourbar(
    order = 1, barwidth = 7, barheight = 0.5, title.vjust = 1, direction = "horizontal"
  )
}

# The margin balances the y axis, so that legends are centred on the figure and can fill its width.
legends_below <- function() {
  ggplot2::theme(
    legend.box.margin = ggplot2::margin(r = 10, unit = "mm"),
    legend.position = "bottom", legend.box = "vertical", legend.spacing = ggplot2::unit(3, "pt"),
    legend.spacing.x = ggplot2::unit(3, "pt"), legend.title = ggplot2::element_text(size = 7.5),
    legend.text = ggplot2::element_text(size = 7)
  )
}

# A few ticks, away from the edges of a panel, where they would meet those of the next.
inner_breaks <- function(limits) {
  inner <- limits + c(0.12, -0.12) * diff(limits)
  at <- pretty(inner, 3)
  at[at >= inner[[1]] & at <= inner[[2]]]
}

small_panels <- function(n) {
  size <- if (n > 16) 5.5 else if (n > 4) 7 else 8
  ggplot2::theme(
    panel.spacing = ggplot2::unit(3, "pt"),
    axis.text = ggplot2::element_text(size = max(5, size - 1)),
    strip.text = ggplot2::element_text(size = size, margin = ggplot2::margin(1, 0, 2, 0))
  )
}

cycled <- function(values, names) stats::setNames(rep_len(values, length(names)), names)

# 0.0002, and not 2e-04.
plain_ticks <- function(at) format(at, scientific = FALSE, trim = TRUE, drop0trailing = TRUE)

percent_ticks <- function(share) paste0(100 * share, "%")

# "PC1 (41.3%)", or "Europe PC1 (4.1%)" for a fit of one ancestry.
pc_titles <- function(pca, pcs) {
  ancestry <- paste((pca[["source"]] %||% pca)[["ancestry"]], collapse = " + ")
  names <- trimws(paste(ancestry, axis_names(pca)[pcs]))
  sprintf("%s (%s)", names, percent(pca$variance[pcs] / pca$total_variance))
}

# What a plot of two PCs adds: titles, the theme, and equal scales, so that distances are true.
pc_plane <- function(pca, pcs) {
  titles <- pc_titles(pca, pcs)
  list(ggplot2::labs(x = titles[[1]], y = titles[[2]]), ggplot2::coord_fixed(), theme_popgeom())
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

scree_plot <- function(pca, n_pcs = 20) {
  shown <- utils::head(summary(pca), n_pcs)
  ggplot2::ggplot(shown, ggplot2::aes(.data$pc, .data$share)) +
    ggplot2::geom_col(fill = plot_colours[["blue"]], width = 0.7) +
    pc_axis(nrow(shown)) +
    ggplot2::scale_y_continuous(labels = percent_ticks, expand = ggplot2::expansion(c(0, 0.05))) +
    ggplot2::labs(y = "Variance explained") +
    theme_popgeom()
}

# An x axis that counts PCs, with whole-number breaks.
pc_axis <- function(n_pcs, name = "PC") {
  breaks <- if (n_pcs <= 20) seq_len(n_pcs) else pmax(pretty(c(1, n_pcs)), 1)
  list(x_axis(breaks = breaks), ggplot2::labs(x = name))
}

#' Plot a result
#'
#' This is [ggplot2::autoplot()]. Fits, ancestry calls, F-statistics and their geometry have
#' methods, which are on their own help pages or on those of the functions that make them.
#'
#' Add themes, scales and [ggplot2::labs()] as to any ggplot. Where one legend shows both colour and
#' shape, give both the same title, or it splits in two.
#'
#' @param object What to plot.
#' @param ... Passed to the method.
#' @return A ggplot.
#' @usage autoplot(object, ...)
#' @seealso [autoplot.popgeom_aspca()], [autoplot.popgeom_f2_pca()], [autoplot.popgeom_ancestry()],
#'   [autoplot.popgeom_fstats()]
#' @examples
#' autoplot(f2_pca(popgeom_example("plink")))
#' @name autoplot
#' @rawNamespace export(autoplot)
NULL
