# Stacked bars of each person's global ancestry.

# `in_turn` are the samples in the order to draw them, or NULL to sort them.
share_plot <- function(calls, in_turn, pops, most_bars = 1000) {
  people <- sorted_shares(calls, in_turn, pops)
  n <- length(people$id)
  is_named <- n <= 60
  sizes <- tabulate(people$pop)
  # A population's name takes about a 25th of a narrow figure.
  widths <- if (is_named) sizes else pmax(sizes, n / max(25, length(sizes)))
  per_bar <- ceiling(n / most_bars)
  bar <- group_numbers(people$pop, (data.table::rowid(people$pop) - 1) %/% per_bar)
  steps <- share_steps(people$shares, bar, (widths / sizes)[people$pop])
  steps$ancestry <- people$ancestries[steps$column]
  edges <- function(at, ...) ggplot2::geom_vline(xintercept = utils::head(at, -1), ...)
  upright <- function(size, hjust) {
    ggplot2::element_text(size = size, angle = 90, hjust = hjust, vjust = 0.5)
  }
  pop_axis <- ggplot2::dup_axis(
    name = NULL, breaks = cumsum(widths) - widths / 2, labels = levels(people$pop)
  )
  names_fit <- all(proportions(widths) >= nchar(levels(people$pop), "width") / 45)
  ggplot2::ggplot(steps, ggplot2::aes(.data$x, ymin = .data$low, ymax = .data$high)) +
    ggplot2::geom_ribbon(ggplot2::aes(fill = .data$ancestry)) +
    (if (is_named && n > 1) edges(seq_len(n), colour = "white", linewidth = 0.2)) +
    (if (length(sizes) > 1) edges(cumsum(widths), linewidth = 0.3)) +
    ancestry_fills(calls) +
    ggplot2::scale_x_continuous(
      breaks = if (is_named) seq_len(n) - 0.5, labels = if (is_named) people$id, expand = c(0, 0),
      sec.axis = if (is.null(pops)) ggplot2::waiver() else pop_axis
    ) +
    ggplot2::scale_y_continuous(labels = percent_ticks, expand = c(0, 0)) +
    ggplot2::labs(x = if (!is_named) count_of(n, "person", "people"), y = "Share") +
    plot_caption(c(
      if (per_bar > 1) sprintf("A bar is the mean of up to %d people.", per_bar),
      if (any(widths > sizes)) "Small populations are widened."
    )) +
    theme_popgeom() +
    legends_below() +
    ggplot2::theme(
      axis.ticks.x = ggplot2::element_blank(),
      axis.text.x.bottom = upright(min(7, max(4.5, 170 / n)), 1),
      axis.text.x.top = if (!names_fit) upright(if (length(sizes) > 12) 5 else 6.5, 0)
    )
}

# The people in the order of drawing: their `id`, `pop` and `shares`. The columns of the shares are
# the `ancestries`, from the largest, with the unknown last.
sorted_shares <- function(calls, in_turn, pops) {
  long <- summary(calls)
  rows <- tibble::tibble(id = unique(long$id), pop = NA_character_)
  if (!is.null(pops)) rows <- relabel(list(rows = rows), pops, NULL, NULL)$rows
  pop <- in_order(replace(rows$pop, is.na(rows$pop), unlabelled))
  ancestries <- unique(long$ancestry)
  shares <- matrix(replace(long$share, is.na(long$share), 0), nrow(rows), byrow = TRUE)
  stacking <- order(is.na(ancestries), -colSums(shares))
  shares <- shares[, stacking, drop = FALSE]
  largest <- max.col(shares, "first")
  turns <- if (is.null(in_turn)) {
    order(pop, largest, -shares[cbind(seq_along(pop), largest)])
  } else {
    order(pop, match(rows$id, in_turn))
  }
  list(
    id = rows$id[turns], pop = pop[turns], shares = shares[turns, , drop = FALSE],
    ancestries = ancestry_factor(ancestries[stacking], calls)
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
