#' Plot local or global ancestry
#'
#' Shows where each ancestry lies along the chromosomes, or how much of it each person has.
#'
#' * `"tracts"` draws each haplotype as a bar, with haplotype 1 above haplotype 2. Places without a
#'   call are blank. One sample has a row for each chromosome; several have a row each, with the
#'   chromosomes side by side.
#' * `"global"` draws a stacked bar of each person's shares, as [summary()][as_ancestry] gives them.
#'   People are sorted by their largest ancestry and then by its share, within their population.
#'   Up to 60 are named. Of more than 1,000, each bar is the mean of some neighbours in that order.
#'   A population that is too small to hold its name is widened, and the caption says so.
#'
#' @param object,x Calls from [read_ancestry()] or [as_ancestry()].
#' @param samples The samples to draw, in this order. By default, the first 30 for `"tracts"` and
#'   all for `"global"`.
#' @param chromosomes The chromosomes to use. By default, all.
#' @param min_posterior Calls with a lower posterior are drawn as unknown, in grey. It is an error
#'   if the calls have no posteriors.
#' @param type `"tracts"` or `"global"`.
#' @param pops For `"global"`, labels for the samples, as in [read_genotypes()].
#' @param ... Passed from `plot()` to `autoplot()`.
#' @return A ggplot.
#' @examples
#' calls <- read_ancestry(popgeom_example("msp"))
#' autoplot(calls)
#' autoplot(calls, samples = as.data.frame(calls)$id[1])
#' autoplot(calls, type = "global", pops = popgeom_example("samples"))
#' @exportS3Method ggplot2::autoplot popgeom_ancestry
autoplot.popgeom_ancestry <- function(object, samples = NULL, chromosomes = NULL,
                                      min_posterior = 0, type = c("tracts", "global"), pops = NULL,
                                      ...) {
  check_no_dots(...)
  check_number(min_posterior, min = 0, max = 1)
  is_global <- check_choice(type, c("tracts", "global")) == "global"
  if (!is.null(pops) && !is_global) fail("argument", '{.arg pops} needs {.code type = "global"}.')
  object <- up_to_date(object)
  ids <- unique(object$homologs$id)
  shown <- samples %||% if (is_global) ids else utils::head(ids, 30)
  shown <- ids[match_known(unique(as_text(shown)), ids, "sample")]
  labels <- unique(object$homologs$chr)
  keys <- chromosome_key(labels)
  labels <- labels[match_known(
    chromosome_key(as_text(chromosomes %||% keys[order(strtoi(keys, 10L))])), keys, "chromosome"
  )]
  calls <- confident_calls(object, shown, labels, min_posterior)
  if (is_global) {
    return(share_plot(calls, if (!is.null(samples)) shown, pops))
  }
  note <- if (is.null(samples) && length(ids) > 30) {
    paste0("The first 30 of ", count_of(length(ids), "sample"), ".")
  }
  tract_plot(calls, shown, unique(labels)) + plot_caption(note)
}

#' @rdname autoplot.popgeom_ancestry
#' @export
plot.popgeom_ancestry <- function(x, ...) plot.popgeom_pca(x, ...)

# The calls of `samples` on `chromosomes`, with those below `min_posterior` made unknown.
confident_calls <- function(calls, samples, chromosomes, min_posterior) {
  chosen <- calls$homologs$id %in% samples & calls$homologs$chr %in% chromosomes
  if (!any(chosen)) fail("argument", "These samples have no calls on these chromosomes.")
  if (min_posterior > 0) check_posteriors(calls, which(chosen))
  if (!all(chosen)) calls <- select_homologs(calls, chosen)
  if (min_posterior > 0) calls$tracts$ancestry[calls$tracts$permille / 1000 < min_posterior] <- NA
  calls
}

ancestry_factor <- function(ancestry, calls) {
  factor(replace(ancestry, is.na(ancestry), "unknown"), unique(c(calls$ancestries, "unknown")))
}

ancestry_fills <- function(calls) {
  fills <- c(cycled(plot_colours, calls$ancestries), unknown = "grey80")
  list(ggplot2::scale_fill_manual(values = fills), ggplot2::labs(fill = "Ancestry"))
}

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
    ancestry_fills(calls) +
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
      panel.spacing = ggplot2::unit(2, "pt"),
      legend.position = "top", legend.justification = "right",
      strip.text = ggplot2::element_text(size = ggplot2::rel(0.7))
    )
  )
}
