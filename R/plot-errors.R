# The standard errors of scores, as ellipses.

# The 95% ellipses of the fit's rows and of `projected`: their `layers`, and a `note` on rows that
# have none. References that are samples get none if other rows stand in front of them.
error_ellipses <- function(fit, projected, pcs, points) {
  own <- seq_len(nrow(points)) <= nrow(fit$rows)
  is_wanted <- is.finite(points$x) &
    (points$is_front | !any(points$is_front) | !inherits(fit, "popgeom_aspca"))
  covariances <- list(fit[["covariance"]], projected_covariance(projected))
  if (all(lengths(covariances) == 0)) {
    fail("argument", c(
      "Can't draw ellipses: there are no standard errors.",
      i = "{.fn aspca} needs {.code se = TRUE}, and {.fn f2_pca} needs blocks of SNPs."
    ))
  }
  paths <- Map(function(rows, covariance) {
    if (!is.null(covariance) && any(is_wanted[rows])) {
      scores <- matrix(0, length(rows), max(pcs))
      scores[, pcs] <- c(points$x[rows], points$y[rows])
      paths <- ellipse_paths(scores, covariance, pcs)
      paths$point <- rows[paths$point]
      paths$panel <- if (!anyNA(points$panel[paths$point])) points$panel[paths$point]
      paths[is_wanted[paths$point], ]
    }
  }, list(which(own), which(!own)), covariances)
  paths <- paths[lengths(paths) > 0]
  n_drawn <- length(unique(unlist(lapply(paths, `[[`, "point"))))
  n_lacking <- sum(is_wanted) - n_drawn
  list(
    layers = lapply(paths, error_layer, n_drawn),
    note = if (n_lacking > 0) sprintf("No error is known for %s.", count_of(n_lacking, "row"))
  )
}

# The frame may have been sorted or filtered, so its rows are found again by their errors.
projected_covariance <- function(projected) {
  covariance <- attr(projected, "covariance", exact = TRUE)
  if (!is.null(covariance) && !is.null(projected[["se_PC1"]])) {
    covariance[, , match(projected$se_PC1, sqrt(covariance[1, 1, ])), drop = FALSE]
  }
}

# The more ellipses there are, the fainter each is.
error_layer <- function(paths, n) {
  ggplot2::geom_polygon(
    ggplot2::aes(group = .data$point), paths,
    colour = grDevices::gray(0.35, min(0.7, max(0.12, 4 / sqrt(n)))), fill = "grey45",
    alpha = min(0.12, 2 / n), linewidth = 0.2
  )
}

# The points outside the axes of an F2 PCA whose errors would reach across the whole plot.
astray_points <- function(fit, pcs) {
  if (!is.null(fit[["source"]])) {
    return(astray_points(fit$source, 1:2))
  }
  if (all(fit[["shapes_axes"]]) || max(pcs) > NROW(fit[["covariance"]])) {
    return(NULL)
  }
  errors <- score_errors(fit$covariance, nrow(fit$scores))
  extent <- max(diff(apply(fit$scores[fit$shapes_axes, pcs], 2, range)))
  is_wide <- 4 * pmax(errors[, pcs[[1]]], errors[, pcs[[2]]]) > extent
  (fit$rows[["id"]] %||% fit$rows$pop)[!fit$shapes_axes & is_wide]
}
