#' Plot local or global ancestry
#'
#' Shows where each ancestry lies along the chromosomes, or how much of it there is.
#'
#' * `"tracts"` draws each haplotype as a bar, with haplotype 1 above haplotype 2. Places without a
#'   call are blank. One sample has a row for each chromosome; several have a row each.
#' * `"global"` draws a stacked bar of each person's shares, as [summary()][as_ancestry] gives them.
#'   Within a population, people are sorted by their largest ancestry and its share. Up to 60 are
#'   named. With more than 1,000, a bar is the mean of a few neighbours. A population too small to
#'   hold its name is widened, and the caption says so.
#' * `"chromosomes"` draws the samples' mean shares on each chromosome.
#'
#' @param object,x Calls from [read_ancestry()] or [as_ancestry()].
#' @param samples The samples to draw, in this order. By default, the first 30 for `"tracts"` and
#'   all for the others.
#' @param chromosomes The chromosomes to use. By default, all.
#' @param min_posterior Calls with a lower posterior are drawn as unknown, in grey. It is an error
#'   if the calls have no posteriors.
#' @param type `"tracts"`, `"global"` or `"chromosomes"`.
#' @param pops For `"global"`, the samples' populations: labelled genotypes, or what
#'   [read_genotypes()] takes as `pops`.
#' @param ... Passed from `plot()` to `autoplot()`.
#' @return A ggplot.
#' @examples
#' calls <- read_ancestry(popgeom_example("msp"))
#' autoplot(calls)
#' autoplot(calls, samples = as.data.frame(calls)$id[1])
#' autoplot(calls, type = "global", pops = popgeom_example("samples"))
#' @exportS3Method ggplot2::autoplot popgeom_ancestry
autoplot.popgeom_ancestry <- function(object, samples = NULL, chromosomes = NULL,
                                      min_posterior = 0, type = "tracts", pops = NULL, ...) {
  check_no_dots(...)
  check_number(min_posterior, min = 0, max = 1)
  type <- check_choice(type, c("tracts", "global", "chromosomes"))
  if (!is.null(pops) && type != "global") {
    fail("argument", '{.arg pops} needs {.code type = "global"}.')
  }
  object <- up_to_date(object)
  ids <- unique(object$homologs$id)
  shown <- samples %||% if (type == "tracts") utils::head(ids, 30) else ids
  shown <- ids[match_known(unique(as_text(shown)), ids, "sample")]
  labels <- unique(object$homologs$chr)
  keys <- chromosome_key(labels)
  labels <- labels[match_known(
    chromosome_key(as_text(chromosomes %||% keys[order(strtoi(keys, 10L))])), keys, "chromosome"
  )]
  calls <- confident_calls(object, shown, labels, min_posterior)
  is_cut <- is.null(samples) && length(shown) < length(ids)
  note <- if (is_cut) sprintf("The first 30 of %s.", count_of(length(ids), "sample"))
  figure <- switch(type,
    tracts = tract_plot(calls, shown, unique(labels)) + plot_caption(note),
    global = global_plot(calls, if (!is.null(samples)) shown, pops),
    chromosomes = chromosome_plot(calls, unique(labels))
  )
  figure + ggplot2::labs(fill = "Ancestry")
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
  fills[!duplicated(names(fills))]
}

# The mean shares in `long`, a summary of `calls`, for each level of `by`. The ancestries run from
# the largest, with the unknown last.
mean_shares <- function(long, by, calls) {
  ancestries <- as.character(ancestry_factor(unique(long$ancestry), calls))
  shares <- matrix(long$share, ncol = length(ancestries), byrow = TRUE)
  sums <- rowsum(shares, by[seq(1, nrow(long), length(ancestries))], na.rm = TRUE)
  shares <- `colnames<-`(sums / pmax(rowSums(sums), 1e-300), ancestries)
  shares[, order(colnames(shares) == "unknown", -colSums(shares)), drop = FALSE]
}

# `in_turn` are the samples in the order to draw them, or NULL to sort them.
global_plot <- function(calls, in_turn, pops) {
  long <- summary(calls)
  rows <- tibble::tibble(id = unique(long$id), pop = NA_character_)
  shares <- mean_shares(long, in_order(long$id), calls)
  if (inherits(pops, "popgeom_genotypes")) pops <- unique(sample_table(pops)[c("id", "pop")])
  if (!is.null(pops)) rows <- relabel(list(rows = rows), pops, NULL, NULL)$rows
  pop <- in_order(replace(rows$pop, is.na(rows$pop), unlabelled))
  largest <- max.col(shares, "first")
  turns <- if (is.null(in_turn)) {
    order(pop, largest, -shares[cbind(seq_along(pop), largest)])
  } else {
    order(pop, match(rows$id, in_turn))
  }
  stacked_bars(shares[turns, , drop = FALSE], if (!is.null(pops)) pop[turns], ancestry_fills(calls))
}

chromosome_plot <- function(calls, chromosomes) {
  long <- summary(calls, by = "chromosome")
  shares <- mean_shares(long, droplevels(factor(long$chr, chromosomes)), calls)
  stacked_bars(shares, NULL, ancestry_fills(calls)) +
    ggplot2::labs(x = "Chromosome", y = "Mean share")
}
