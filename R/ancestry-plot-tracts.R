# Each haplotype's tracts as a bar along the chromosomes.

tract_plot <- function(calls, shown, chromosomes) {
  bars <- tract_bars(calls, chromosomes)
  by_chromosome <- length(shown) == 1
  rows <- if (by_chromosome) bars$chr else factor(bars$id, shown)
  bars$top <- 0.42 * (bars$haplotype == 1) - 0.02 - as.integer(rows)
  plot <- ggplot2::ggplot(bars) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$start, xmax = .data$end, ymin = .data$top - 0.38, ymax = .data$top,
      fill = .data$ancestry
    )) +
    ggplot2::scale_fill_manual(values = ancestry_fills(calls)) +
    ggplot2::scale_y_continuous(
      breaks = -seq_len(nlevels(rows)), labels = levels(rows), expand = ggplot2::expansion(0, 0.2)
    ) +
    ggplot2::labs(
      x = if (is_unplaced(calls)) "SNP" else "Position (Mb)", title = if (by_chromosome) shown,
      y = if (by_chromosome) "Chromosome"
    ) +
    theme_popgeom() +
    ggplot2::theme(
      panel.border = ggplot2::element_blank(), axis.ticks.y = ggplot2::element_blank(),
      axis.text.y = ggplot2::element_text(size = ggplot2::rel(if (nlevels(rows) > 15) 0.8 else 1))
    )
  plot + if (by_chromosome || nlevels(bars$chr) == 1) x_axis() else chromosomes_side_by_side(bars)
}

# The tracts to draw, with neighbours of one ancestry joined so that no seams show.
tract_bars <- function(calls, chromosomes) {
  calls["gaps"] <- list(NULL)
  bars <- as.data.frame(calls)
  bars$ancestry <- ancestry_factor(bars$ancestry, calls)
  # haptools closes each chromosome with the largest integer.
  open <- bars$end == .Machine$integer.max
  bars$end[open] <- stats::ave(ifelse(open, bars$start, bars$end), bars$chr, FUN = max)[open]
  unit <- if (is_unplaced(calls)) 1 else 1e6
  distance <- bars$start - c(0, bars$end[-nrow(bars)])
  first <- which(changes(homolog_keys(bars)) | changes(bars$ancestry) | distance > unit / 4 + 1)
  end <- bars$end[c(first[-1] - 1L, nrow(bars))]
  bars <- bars[first, tract_columns]
  bars$start <- (bars$start - 1) / unit
  bars$end <- end / unit
  bars$chr <- factor(bars$chr, chromosomes, exclude = NULL)
  bars
}

chromosomes_side_by_side <- function(bars) {
  span <- tapply(c(bars$start, bars$end), rep(bars$chr, 2), function(at) diff(range(at)))
  # Of narrow neighbours, every other one is named.
  is_named <- span > 0.05 * sum(span, na.rm = TRUE) | seq_along(span) %% 2 == 1
  names <- stats::setNames(ifelse(is_named, levels(bars$chr), ""), levels(bars$chr))
  list(
    ggplot2::facet_grid(
      cols = ggplot2::vars(.data$chr), scales = "free_x", space = "free_x", switch = "x",
      labeller = ggplot2::as_labeller(names)
    ),
    ggplot2::scale_x_continuous(breaks = NULL, expand = ggplot2::expansion(0)),
    ggplot2::labs(x = "Chromosome"),
    ggplot2::theme(
      panel.spacing = ggplot2::unit(2, "pt"), strip.text = ggplot2::element_text(size = 7)
    )
  )
}
