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
