#' Stacked bars of shares
#'
#' @param shares A matrix with a named row for each bar, in order, and a named column for each part.
#' @param pop The rows' populations, as a factor; or NULL.
#' @param fills The parts' colours, in the order of the legend.
#' @noRd
stacked_bars <- function(shares, pop, fills, most_bars = 1000) {
  n <- nrow(shares)
  has_pops <- !is.null(pop)
  pop <- pop %||% factor(character(n))
  is_named <- n <= 60
  sizes <- tabulate(pop)
  # A population's name takes about a 25th of a narrow figure.
  widths <- if (is_named) sizes else pmax(sizes, n / max(25, length(sizes)))
  per_bar <- ceiling(n / most_bars)
  bar <- group_numbers(pop, (data.table::rowid(pop) - 1) %/% per_bar)
  steps <- share_steps(shares, bar, (widths / sizes)[pop])
  steps$ancestry <- factor(colnames(shares), names(fills))[steps$column]
  edges <- function(at, ...) ggplot2::geom_vline(xintercept = utils::head(at, -1), ...)
  upright <- function(size, hjust) {
    ggplot2::element_text(size = size, angle = 90, hjust = hjust, vjust = 0.5)
  }
  pop_axis <- ggplot2::dup_axis(
    name = NULL, breaks = cumsum(widths) - widths / 2, labels = levels(pop)
  )
  names_fit <- all(proportions(widths) >= nchar(levels(pop), "width") / 45)
  ggplot2::ggplot(steps, ggplot2::aes(.data$x, ymin = .data$low, ymax = .data$high)) +
    ggplot2::geom_ribbon(ggplot2::aes(fill = .data$ancestry)) +
    (if (is_named && n > 1) edges(seq_len(n), colour = "white", linewidth = 0.2)) +
    (if (length(sizes) > 1) edges(cumsum(widths), linewidth = 0.3)) +
    ggplot2::scale_fill_manual(values = fills, guide = key_legend(names(fills))) +
    ggplot2::scale_x_continuous(
      breaks = if (is_named) seq_len(n) - 0.5, labels = if (is_named) rownames(shares),
      expand = c(0, 0), sec.axis = if (has_pops) pop_axis else ggplot2::waiver()
    ) +
    ggplot2::scale_y_continuous(labels = percent_ticks, expand = c(0, 0)) +
    ggplot2::labs(x = if (!is_named) count_of(n, "person", "people"), y = "Share", fill = NULL) +
    plot_caption(c(
      if (per_bar > 1) sprintf("A bar is the mean of up to %d people.", per_bar),
      if (any(widths > sizes)) "Small populations are widened."
    )) +
    theme_popgeom() +
    ggplot2::theme(
      axis.ticks.x = ggplot2::element_blank(),
      axis.text.x.bottom = upright(min(7, max(4.5, 170 / n)), 1),
      axis.text.x.top = if (!names_fit) upright(if (length(sizes) > 12) 5 else 6.5, 0)
    )
}

# The outline of stacked bars, which unlike separate bars has no seams: `x`, `low` and `high` for
# each `column` of `shares`. Each row of `shares` has a `bar` and a `width`.
share_steps <- function(shares, bar, width) {
  means <- rowsum(shares, bar) / tabulate(bar)
  high <- means %*% upper.tri(diag(ncol(means)), diag = TRUE)
  ends <- cumsum(rowsum(width, bar))
  corners <- rep(seq_along(ends), each = 2)
  data.frame(
    x = interleave(list(c(0, utils::head(ends, -1)), ends)),
    column = rep(seq_len(ncol(means)), each = length(corners)),
    low = c((high - means)[corners, ]), high = c(high[corners, ])
  )
}
