#' Plot an ancestry-specific PCA
#'
#' Draws the samples on two PCs, or one of the checks of a fit.
#'
#' @section The plot of scores:
#' Both axes have the same scale, so distances are true. There are two kinds of points.
#'
#' * The **samples under study** are those that are masked or projected. They are filled symbols
#'   with a legend. A symbol grows with the share of SNPs that its sample observes.
#' * The **references** are all others. They are small symbols, and each population is named beside
#'   a star at its mean. A few very long names go into a legend instead.
#'
#' Groups differ in shape as well as colour, and the colours suit colour-blind readers. To change
#' them, add a fill scale for the samples under study, or a colour scale for the references.
#'
#' A legend lists up to 55 groups, and up to 150 more are named on the plot. A note counts any that
#' are left out. Of more than 10,000 dots, those that others would cover are not drawn.
#'
#' Legends stand below the plot and fit a column of 89 mm; one of 50 groups is 40 to 60 mm high. In
#' a wide figure you can add `theme(legend.position = "right")`, or `facet_wrap(~panel, ncol = 8)`.
#'
#' @param object A fit from [aspca()].
#' @param type What to show:
#' * `"scores"`: two PCs (`"fraction"` if there is only one).
#' * `"scree"`: the share of variance on each PC.
#' * `"loadings"`: loadings along the genome. A peak means that one region, not the whole genome,
#'   drives a PC. Of more than 20,000 SNPs, those that others would cover are left out.
#' * `"fraction"`: scores against the observed fraction. Noise widens towards the left; a trend
#'   suggests that the masks, or miscalled ancestry, drive a PC. It uses `colour` and `projected`.
#' * `"cost"`: the cost and learning rate of each iteration of `method = "pcamask"`.
#' @param pcs The PCs to show: two for `"scores"`.
#' @param ellipses Whether to draw 95% confidence ellipses around the samples under study, or around
#'   all points if there are none. The fit, or `projected`, needs `se = TRUE`.
#' @param colour,color What colour shows in place of the population: a column of
#'   [as.data.frame()][popgeom_pca], a vector named by population or sample, a value for each row,
#'   or the number of a third PC. The start of a column's name is enough, and becomes the legend's
#'   title. Numbers and dates get a colour bar, and a missing value is grey. References stay
#'   coloured by population unless their values differ.
#' @param labels `TRUE`, `FALSE`, or the populations and samples to name. By default, the
#'   populations that no legend lists. `colour = "pop"` puts them all in a legend.
#' @param projected More samples to draw: a result of [predict()] on this fit.
#' @param facet A column or a named vector, as for `colour`, with up to 64 values. Each value gets a
#'   panel with its samples under study, over all references. If there are only references, they are
#'   split, over a grey copy of the whole. More than nine numbers or dates are cut into quartiles.
#' @param style How to draw the samples under study, or all points if there are none:
#' * `"points"`: a symbol for each, however many. The default for up to 500 in a panel.
#' * `"density"`: contours that hold 50%, 80% and 95% of each group, and dots outside them. The
#'   default for more samples in up to three groups.
#' * `"centres"`: each group's mean over faint dots. A group of five or more has an ellipse, which
#'   would hold half of it if it were normal. A sample counts by the share of SNPs that it observes.
#'   The default for more groups.
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' fit <- aspca(
#'   popgeom_example("vcf"), popgeom_example("msp"),
#'   keep = "Stone", pops = popgeom_example("samples"),
#'   panel = c("Flint", "Granite", "Marble"), k = 2
#' )
#' autoplot(fit)
#' autoplot(fit, colour = "fraction", facet = "pop")
#' autoplot(fit, "fraction")
#' @exportS3Method ggplot2::autoplot popgeom_aspca
autoplot.popgeom_aspca <- function(object, type = "scores", pcs = NULL, ellipses = FALSE,
                                   colour = color, labels = NULL, projected = NULL, facet = NULL,
                                   style = NULL, color = NULL, ...) {
  object <- up_to_date(object)
  check_no_dots(...)
  type <- check_choice(type, c("scores", "scree", "loadings", "fraction", "cost"))
  k <- ncol(object$scores)
  pcs <- pcs %||% seq_len(min(2, k))
  if (!is.numeric(pcs) || length(pcs) == 0 || !all(pcs %in% seq_len(k))) {
    fail("argument", "{.arg pcs} must be whole numbers from 1 to {k}.")
  }
  if (k == 1 && type == "scores") type <- "fraction"
  switch(type,
    scores = score_plot(object, pcs, colour, labels, ellipses, projected, facet, style),
    scree = scree_plot(object) + plot_caption(kind_caption(object, seq_len(k))),
    loadings = loading_plot(object, pcs) + plot_caption(kind_caption(object, pcs)),
    fraction = fraction_plot(object, pcs, colour, projected),
    cost = cost_plot(object)
  )
}

fraction_plot <- function(fit, pcs, colour, projected) {
  points <- do.call(rbind, lapply(pcs, function(pc) {
    points <- score_points(fit, projected, c(pc, pc), colour, NULL)
    points[c("x", "score", "pc")] <- list(points$fraction, points$y, factor(pc_titles(fit, pc)))
    points[!is.na(points$y), ]
  }))
  # The axis shows the fraction, so the points' sizes need not.
  is_shown <- points$is_front | !any(points$is_front)
  shown <- replace(points[is_shown, ], "fraction", 1)
  set <- drawn_set(shown, "front", attr(points, "title"), NULL, Inf)
  if (set$style != "points") set$style <- "dots"
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    zero_line("y") +
    sample_layer(points[!is_shown, ]) +
    set_layers(set) +
    set_scales(set) +
    ggplot2::facet_wrap(ggplot2::vars(.data$pc), scales = "free_y") +
    x_axis(labels = percent_ticks) +
    ggplot2::labs(x = "SNPs observed", y = "Score") +
    theme_popgeom() +
    legends_below() +
    plot_caption(c(kind_caption(fit, pcs), set_notes(set)))
}

loading_plot <- function(fit, pcs) {
  axis <- genome_axis(fit_markers(fit))
  frame <- do.call(rbind, lapply(pcs, function(pc) {
    loading <- fit$loadings[pc + 1, ] * sqrt(fit$snp_weight)
    shown <- seq_along(loading)
    # Of points that would cover each other, one is enough.
    if (length(loading) > 20000) {
      cell <- 200L * cut(axis$position, 600, labels = FALSE) + cut(loading, 120, labels = FALSE)
      shown <- which(!duplicated(cell))
    }
    tibble::tibble(
      position = axis$position[shown], is_odd = axis$chr[shown] %% 2 == 1,
      pc = factor(pc_titles(fit, pc)), loading = loading[shown]
    )
  }))
  ggplot2::ggplot(frame, ggplot2::aes(.data$position, .data$loading, colour = .data$is_odd)) +
    ggplot2::geom_point(shape = 16, size = 0.5, alpha = 0.6, show.legend = FALSE) +
    ggplot2::facet_wrap(ggplot2::vars(.data$pc), ncol = 1) +
    ggplot2::scale_colour_manual(values = c(`TRUE` = plot_colours[["blue"]], `FALSE` = "grey55")) +
    axis$scale +
    ggplot2::labs(x = axis$title, y = "Loading") +
    theme_popgeom()
}

# Chromosomes end to end. SNPs without positions, or on many contigs, are counted instead.
genome_axis <- function(snps) {
  names <- unique(snps$chr)
  chr <- match(snps$chr, names)
  if (anyNA(snps$pos) || anyNA(names) || all(snps$pos == 0) || length(names) > 60) {
    position <- seq_along(chr)
    return(list(position = position, chr = rep(1, length(chr)), title = "SNP", scale = x_axis()))
  }
  first <- tapply(snps$pos, chr, min)
  span <- tapply(snps$pos, chr, max) - first + 1
  list(
    position = unname(snps$pos + (cumsum(span) - span - first)[chr]), chr = chr,
    title = "Chromosome",
    scale = x_axis(
      breaks = unname(cumsum(span) - span / 2), labels = names, expand = ggplot2::expansion(0.01)
    )
  )
}

cost_plot <- function(fit) {
  steps <- fit$iterations
  if (is.null(steps)) fail("argument", 'Only {.code method = "pcamask"} records its iterations.')
  steps <- steps[-1, ]
  panels <- c("Cost minus final cost", "Learning rate")
  frame <- tibble::tibble(
    iteration = rep(steps$iteration, 2), panel = rep(panels, each = nrow(steps)),
    value = c(steps$cost - min(steps$cost), steps$rate),
    step = rep(ifelse(steps$accepted, "accepted", "rejected"), 2)
  )
  ggplot2::ggplot(frame[frame$value > 0, ], ggplot2::aes(.data$iteration, .data$value)) +
    ggplot2::geom_line(colour = "grey60", linewidth = 0.3) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$step), size = 1.2) +
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), ncol = 1, scales = "free_y") +
    x_axis() +
    ggplot2::scale_y_log10() +
    ggplot2::scale_colour_manual(
      values = c(accepted = plot_colours[["blue"]], rejected = plot_colours[["red"]])
    ) +
    ggplot2::labs(x = "Iteration", y = NULL, colour = "Step") +
    theme_popgeom()
}
