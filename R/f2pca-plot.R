#' Plot the populations of a PCA
#'
#' Draws populations on two PCs. A squared distance on the page is the part of F2 that these PCs
#' hold. A ring marks a point that the fit kept from shaping the axes, as too noisy or related.
#' A rotated fit shows the lines of its first axes, and is coloured by the next PC.
#'
#' @inheritSection autoplot.popgeom_aspca The plot of scores
#' @param object A fit from [f2_pca()] or [rotate_pca()].
#' @param type `"scores"`, or `"scree"` for the variance that each PC explains.
#' @param pcs The two PCs to show.
#' @param labels `TRUE`, `FALSE`, or the populations to name. By default, those that no legend
#'   lists, up to 150. In a small figure names shrink, and a note counts those that find no room.
#' @param ellipses `TRUE` draws 95% confidence ellipses. They need a fit with blocks of SNPs.
#' @inheritParams autoplot.popgeom_aspca
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' autoplot(pca, ellipses = TRUE)
#' autoplot(pca, type = "scree")
#' @exportS3Method ggplot2::autoplot popgeom_f2_pca
autoplot.popgeom_f2_pca <- function(object, type = c("scores", "scree"), pcs = 1:2, colour = color,
                                    labels = NULL, ellipses = FALSE, projected = NULL, facet = NULL,
                                    style = NULL, color = NULL, ...) {
  object <- up_to_date(object)
  check_no_dots(...)
  if (check_choice(type, c("scores", "scree")) == "scree") {
    return(scree_plot(object))
  }
  colour <- colour %||% next_axis(object, check_pcs(pcs, object))
  score_plot(object, pcs, colour, labels, ellipses, projected, facet, style)
}

#' @rdname autoplot.popgeom_f2_pca
#' @usage NULL
#' @exportS3Method ggplot2::autoplot popgeom_rotated_pca
autoplot.popgeom_rotated_pca <- function(object, ...) autoplot.popgeom_f2_pca(object, ...)

# The axis after `pcs`, if the fit is a rotated one of populations.
next_axis <- function(fit, pcs) {
  base <- fit[["source"]]
  has_pops <- inherits(base, "popgeom_f2_pca") && is.null(base[["groups"]])
  if (has_pops && max(pcs) < ncol(fit$scores)) max(pcs) + 1
}
