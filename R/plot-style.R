# The look that every plot shares. Titles go in labs() and guides in scales: the other way round,
# they would override the labs() and scales that a user adds.

# After Okabe and Ito, and Tol: told apart with any kind of colour vision, and visible on white.
plot_colours <- c(
  blue = "#0072B2", red = "#D55E00", green = "#009E73", pink = "#CC79A7", orange = "#E69F00",
  sky = "#56B4E9", indigo = "#332288", wine = "#882255", black = "#222222"
)

# Solid shapes first. Their number is coprime to that of the colours, so 99 pairs differ.
plot_shapes <- c(16, 17, 15, 18, 1, 2, 0, 5, 6, 3, 4)

# Sized to stay legible from a page's width down to one column of a journal. Legends stand below,
# where a narrow figure has room; their margin balances the y axis, to centre them on the figure.
theme_popgeom <- function() {
  text <- ggplot2::element_text
  points <- function(n) ggplot2::unit(n, "pt")
  ggplot2::theme_bw(base_size = 10) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(), strip.background = ggplot2::element_blank(),
      panel.border = ggplot2::element_rect(colour = "grey30", fill = NA, linewidth = 0.4),
      axis.ticks = ggplot2::element_line(colour = "grey30", linewidth = 0.3),
      panel.spacing = points(12), plot.margin = ggplot2::margin(6, 12, 6, 6), strip.clip = "off",
      legend.position = "bottom", legend.box = "vertical", legend.key.size = points(11),
      legend.margin = ggplot2::margin(), legend.box.margin = ggplot2::margin(r = 10, unit = "mm"),
      legend.box.spacing = points(6), legend.spacing = points(3), legend.spacing.x = points(3),
      legend.title = text(size = 7.5), legend.text = text(size = 7),
      axis.title = text(size = ggplot2::rel(0.9)), plot.title = text(size = ggplot2::rel(0.9)),
      plot.caption = text(colour = "grey30", hjust = 0, size = ggplot2::rel(0.7)),
      plot.caption.position = "plot", plot.title.position = "plot"
    )
}

# An x axis that leaves out the labels that would overlap.
x_axis <- function(..., scale = ggplot2::scale_x_continuous) {
  scale(..., guide = ggplot2::guide_axis(check.overlap = TRUE))
}

# Each of `sentences` starts a line, below those of `after`, a plot. No line is wider than a narrow
# figure.
plot_caption <- function(sentences, after = NULL) {
  lines <- c(after$labels$caption, strwrap(sentences, 62))
  if (length(lines)) ggplot2::labs(caption = paste(lines, collapse = "\n"))
}

# A few ticks, away from the edges of a panel, where they would meet those of the next.
inner_breaks <- function(limits) {
  inner <- limits + c(0.12, -0.12) * diff(limits)
  at <- pretty(inner, 3)
  at[at >= inner[[1]] & at <= inner[[2]]]
}

# A line at zero, if zero is among the `values`.
zero_line <- function(axis, values = 0) {
  if (min(values, na.rm = TRUE) <= 0 && max(values, na.rm = TRUE) >= 0) {
    at <- stats::setNames(list(0), paste0(axis, "intercept"))
    line <- if (axis == "x") ggplot2::geom_vline else ggplot2::geom_hline
    rlang::exec(line, !!!at, colour = "grey75", linewidth = 0.3)
  }
}

# A panel for each level of the column `panel`. Their names shrink and wrap, so that a row of them
# fits into `width` millimetres.
panel_facets <- function(panel, most = Inf, n_columns = NULL, width = 74) {
  n <- nlevels(panel)
  if (n > most) fail("limit", "Can't draw {n} panels. Keep the rows for at most {most}.")
  n_columns <- n_columns %||% if (n <= 3) n else ceiling(sqrt(n))
  size <- if (n > 16) 5.5 else if (n > 1) 7 else 8
  n_letters <- max(12, width / n_columns / letter_width(size))
  names <- ggplot2::as_labeller(function(names) wrapped(names, n_letters))
  list(
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), ncol = n_columns, labeller = names),
    ggplot2::theme(
      panel.spacing = ggplot2::unit(4, "pt"),
      axis.text = ggplot2::element_text(size = if (n > 1) max(5, size - 1)),
      strip.text = ggplot2::element_text(size = size, margin = ggplot2::margin(1, 0, 2, 0))
    )
  )
}

# In millimetres, for a font of `size` points.
letter_width <- function(size) 0.55 * size / ggplot2::.pt

# Breaks `text` into lines of `width` letters: at its semicolon if that is enough, or else at
# blanks, and last after the underscores and hyphens of names such as Russia_Samara_EBA_Yamnaya.
wrapped <- function(text, width) {
  for (end in c("(?<=;) (?=.{1,%1$d}$)", " ", "(?<=[_-])")) {
    first_line <- sprintf(paste0("(?m)^(?=.{%1$d}.)(.{1,%1$d})", end), as.integer(width))
    broken <- gsub(first_line, "\\1\n", text, perl = TRUE)
    if (!identical(broken, text)) {
      return(wrapped(broken, width))
    }
  }
  text
}

cycled <- function(values, names) stats::setNames(rep_len(values, length(names)), names)

# 0.0002, and not 2e-04.
plain_ticks <- function(at) format(at, scientific = FALSE, trim = TRUE, drop0trailing = TRUE)

percent_ticks <- function(share) paste0(100 * share, "%")

# An x axis that counts PCs, with whole-number breaks.
pc_axis <- function(n_pcs, name = "PC") {
  breaks <- if (n_pcs <= 20) seq_len(n_pcs) else pmax(pretty(c(1, n_pcs)), 1)
  list(x_axis(breaks = breaks), ggplot2::labs(x = name))
}

#' Plot a result
#'
#' Draws a fit, ancestry calls, F-statistics or a model. This is [ggplot2::autoplot()]; each kind of
#' result has its own help page.
#'
#' Text and legends are sized for a journal's column of 89 mm, and suit a page of 183 mm too.
#' Add themes, scales and [ggplot2::labs()] as to any ggplot. Where one legend shows both colour and
#' shape, give both the same title, or it splits in two.
#'
#' @param object What to plot.
#' @param ... Passed to the method.
#' @return A ggplot.
#' @usage autoplot(object, ...)
#' @seealso [autoplot.popgeom_aspca()], [autoplot.popgeom_f2_pca()], [autoplot.popgeom_ancestry()],
#'   [autoplot.popgeom_fstats()], [autoplot.popgeom_qpadm()], [autoplot.popgeom_sources()]
#' @examples
#' autoplot(f2_pca(popgeom_example("plink")))
#' @name autoplot
#' @rawNamespace export(autoplot)
NULL
