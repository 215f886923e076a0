#' Plot the sources of an ancestry
#'
#' Shows the weight of each source, or the fitted mixtures in a PCA.
#'
#' Weights are sorted, and have their 95% intervals. More than 12 targets get a stacked bar each.
#'
#' In a PCA, a diamond is a target's fitted mixture. Solid lines, as wide as the weights, lead to
#' the sources that give at least 2%. A dotted line leads to the target's mean. It is long if the
#' mixture fits badly on these PCs, or if miscalled tracts pull the target aside.
#'
#' @param object A result of [ancestry_sources()].
#' @param pca A fit from [aspca()] that has the sources and the targets, of which there may be 12.
#' @param pcs The two PCs to show.
#' @param ... With `pca`, passed to [autoplot.popgeom_aspca()].
#' @return A ggplot.
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' calls <- read_ancestry(popgeom_example("msp"))
#' forest <- c("Alder", "Cedar", "Fir", "Willow")
#' mixture <- ancestry_sources(genotypes, calls, keep = "Forest", sources = forest)
#' autoplot(mixture)
#' autoplot(mixture, aspca(genotypes, calls, keep = "Forest", panel = forest, k = 2))
#' @exportS3Method ggplot2::autoplot popgeom_sources
autoplot.popgeom_sources <- function(object, pca = NULL, pcs = 1:2, ...) {
  if (!has_sources_columns(object) || all(is.na(object$weight))) {
    fail("data", "Can't plot: {.arg object} has no weights.")
  }
  shown <- as.data.frame(object)[!is.na(object$weight), ]
  shown[c("target", "source")] <- lapply(shown[c("target", "source")], in_order)
  if (!is.null(pca)) {
    if (!is_whole_mixture(object)) fail("data", "Can't draw a mixture without all of its sources.")
    return(mixtures_in_pca(shown, attr(object, "design"), pca, pcs, ...))
  }
  check_no_dots(...)
  is_few <- nlevels(shown$target) <= most_listed
  median_se <- stats::median(shown$se, na.rm = TRUE)
  title <- paste("Weight in", subject_of(attr(object, "design")))
  figure <- if (is_few) weight_intervals(shown, title) else weight_bars(shown, title)
  figure +
    plot_caption(after = figure, c(
      if (is_few) "Bars are 95% intervals. Solid: clearly the closest source.",
      if (!is_few && !all(is.na(shown$se))) {
        sprintf("A weight's median standard error is %.0f points.", 100 * median_se)
      },
      pull_notes(object)
    ))
}

weight_intervals <- function(shown, title) {
  rows <- tibble::tibble(
    name = stats::reorder(shown$source, shown$weight), est = shown$weight, panel = shown$target,
    is_solid = shown$closest & !shown$target %in% shown$target[is_tied(shown)],
    # A weight without an error could be anything.
    !!!interval_ends(shown$weight, replace(shown$se, is.na(shown$se), Inf))
  )
  forest_plot(rows, title, labels = percent_ticks, limits = 0:1)
}

# Targets are sorted by the mean position of their sources, which puts like beside like.
weight_bars <- function(shown, title) {
  shares <- tapply(shown$weight, shown[c("target", "source")], sum, default = 0)
  pop <- if (!is.null(shown[["pop"]])) {
    in_order(replace(shown$pop, is.na(shown$pop), unlabelled)[!duplicated(shown$target)])
  }
  turns <- order(pop %||% numeric(nrow(shares)), shares %*% seq_len(ncol(shares)))
  stacked_bars(shares[turns, , drop = FALSE], pop[turns], cycled(plot_colours, colnames(shares))) +
    ggplot2::labs(y = title)
}

# A frame with the centre of the rows that have each of `names`. A row counts by the alleles that it
# observes.
centres_in_fit <- function(pca, pcs, labels, names) {
  match_known(levels(names), labels, "population or sample of the PCA")
  is_used <- labels %in% levels(names)
  rows <- data.frame(x = pca$scores[, pcs[[1]]], y = pca$scores[, pcs[[2]]], row.names = NULL)
  mass <- pca$rows$fraction * pca$ploidy
  sums <- rowsum(cbind(rows * mass, mass)[is_used, ], match(labels[is_used], levels(names)))
  sums[c("x", "y")] / sums$mass
}

mixtures_in_pca <- function(shown, design, pca, pcs, ...) {
  check_class(pca, "popgeom_aspca", "a fit from aspca()")
  pca <- up_to_date(pca)
  pcs <- check_pcs(pcs, pca)
  if (nlevels(shown$target) > most_listed) {
    fail("limit", c(
      "Can't draw the mixtures of {nlevels(shown$target)} targets. The limit is {most_listed}.",
      i = "Choose some, as in {.code object[object$target %in% chosen, ]}."
    ))
  }
  labels <- if (is.null(shown[["pop"]])) target_labels(pca$rows, design$parts) else pca$rows$id
  labels[is.na(labels) & pca$masked] <- "Admixed"
  targets <- centres_in_fit(pca, pcs, labels, shown$target)
  sources <- centres_in_fit(pca, pcs, pca$rows$pop, shown$source)[as.integer(shown$source), ]
  mixtures <- rowsum(sources * shown$weight, shown$target)
  is_drawn <- shown$weight >= 0.02
  ties <- segments_between(sources, mixtures[as.integer(shown$target), ])[is_drawn, ]
  figure <- autoplot(pca, pcs = pcs, ...)
  figure +
    ggplot2::geom_point(data = rbind(sources[is_drawn, ], targets), size = 0.9) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$xend, yend = .data$yend, linewidth = 0.1 + 1.5 * .data$weight),
      cbind(ties, weight = shown$weight[is_drawn]),
      alpha = 0.4
    ) +
    ggplot2::scale_linewidth_identity() +
    segment_layer(segments_between(mixtures, targets), linewidth = 0.5, linetype = "11") +
    diamonds(mixtures, fill = "white", colour = "black") +
    plot_caption(after = figure, c(
      "Diamond: a fitted mixture. Solid lines lead to its sources, as wide as their weights; a
       dotted line to its target.",
      if (length(design$unresolved)) {
        paste0("The mixture is fitted with the ", toString(design$unresolved), " tracts as well.")
      }
    ))
}
