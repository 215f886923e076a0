#' Turn a PCA so that its first axes run through given populations
#'
#' Gives a plot whose first axis is a cline of your choice, from one population to another. The
#' other axes are the PCs of what is left. Each further population in `to` gets an axis that points
#' to it, at a right angle to those before.
#'
#' Distances do not change, so every F-statistic keeps its value. On the first axis, the distance
#' from X to Y is proportional to F4(`from`, `to`; X, Y), less its clipped part. An [aspca()] fit is
#' turned within the PCs that it has.
#'
#' @inheritParams pc_f2
#' @param from The population at the low end of the axes.
#' @param to The population at the high end, or several.
#' @return A `popgeom_pca`, which every geometry function takes. Its columns `PC1`, `PC2`, ... are
#'   the new axes. It has no standard errors for its scores.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figure 6b.
#' @family geometry
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' autoplot(rotate_pca(pca, "Alder", "Granite"))
#' rotate_pca(pca, "Willow", c("Flint", "Heron"))
#' @export
rotate_pca <- function(pca, from, to) {
  pca <- up_to_date(pca)
  check_string(from)
  fit <- if (inherits(pca, "popgeom_rotated_pca")) pca$source else pca
  space <- pc_space(fit, statistics = FALSE)
  span <- c(match_pops(from, space$pops), match_pops(to, space$pops))
  turn <- rotation_onto(space, span)
  new_pca(
    fit$rows, fit$scores %*% turn$rotation, turn$variance, fit$total_variance,
    axis_names = turn$axis_names, span = space$pops[span], rotation = turn$rotation, source = fit,
    class = "popgeom_rotated_pca"
  ) |> add_exclusions(exclusions(fit))
}

# The `rotation` of uncorrelated PCs onto the populations `span`, with the new axes' `variance` and
# `axis_names`.
rotation_onto <- function(space, span) {
  pops <- space$pops[span]
  directions <- t(space$scores[span[-1], , drop = FALSE]) - space$scores[span[[1]], ]
  decomposed <- qr(directions)
  lengths <- diag(qr.R(decomposed))
  if (decomposed$rank < ncol(directions) || any(abs(lengths) < 1e-7 * max(abs(space$scores)))) {
    fail("data", c(
      "{.val {pops}} do not span {count_of(ncol(directions), 'direction')} in this fit.",
      i = "Give populations that differ, none of which lies in line with the others."
    ))
  }
  basis <- qr.Q(decomposed, complete = TRUE)
  leading <- seq_along(lengths)
  residual <- basis[, -leading, drop = FALSE]
  if (ncol(residual)) {
    spread <- crossprod(sqrt(space$variance) * residual)
    residual <- residual %*% eigen(spread, symmetric = TRUE)$vectors
    residual <- scale_columns(residual, pc_signs(space$scores %*% residual, space$pops))
  }
  rotation <- cbind(scale_columns(basis[, leading, drop = FALSE], sign(lengths)), residual)
  list(
    rotation = rotation, variance = colSums(space$variance * rotation^2),
    axis_names = c(
      paste(pops[[1]], "to", pops[[2]]), sprintf("Towards %s", pops[-(1:2)]),
      sprintf("Residual %s", pc_names(ncol(residual)))
    )
  )
}

#' @export
print.popgeom_rotated_pca <- function(x, ...) {
  x <- up_to_date(x)
  print_fields(paste("PCA rotated onto", toString(x$span)), c(
    Size = paste(count_of(nrow(x$scores), "point"), "on", count_of(ncol(x$scores), "axis", "axes")),
    Variance = variance_line(x, 4)
  ))
  invisible(x)
}

#' @export
predict.popgeom_rotated_pca <- function(object, ...) {
  object <- up_to_date(object)
  placed <- stats::predict(object$source, ...)
  pcs <- pc_names(nrow(object$rotation))
  placed[pcs] <- as.matrix(placed[pcs]) %*% object$rotation
  add_exclusions(placed[!startsWith(names(placed), "se_PC")], exclusions(placed))
}

#' @export
snp_loadings.popgeom_rotated_pca <- function(pca, k = 10, ...) { # nolint: object_length_linter.
  pca <- up_to_date(pca)
  check_k(k, single = TRUE)
  loadings <- snp_loadings(pca$source, k = Inf, ...)
  pcs <- pc_names(nrow(pca$rotation))
  turned <- as.matrix(loadings[pcs]) %*% pca$rotation[, leading_pcs(pca, k), drop = FALSE]
  colnames(turned) <- pc_names(ncol(turned))
  tibble::as_tibble(cbind(loadings[setdiff(names(loadings), pcs)], turned))
}
