#' What `aspca()` and `f2_pca()` share
#'
#' @param rows A tibble with one row per point: the leading columns of `as.data.frame()`.
#' @param scores A points-by-PCs matrix, in F2 units.
#' @param variance The variance along each PC.
#' @param total_variance The variance of which the PCs explain a share.
#' @param ... What the subclass adds. The shared methods know `covariance`, an array of leading PCs
#'   by leading PCs by points, and `axis_names`, for axes that are not plain PCs.
#' @param class `"popgeom_aspca"` or `"popgeom_f2_pca"`.
#' @noRd
new_pca <- function(rows, scores, variance, total_variance, ..., class) {
  colnames(scores) <- pc_names(ncol(scores))
  structure(
    list(
      version = current_version(class), rows = rows, scores = scores, variance = variance,
      total_variance = total_variance, ...
    ),
    class = c(class, "popgeom_pca")
  )
}

pc_names <- function(k) sprintf("PC%d", seq_len(k))

# The sign that gives each PC a positive third moment, which no reordering of points or flipping of
# alleles changes. A symmetric PC takes its sign from the first point, by name, that is off centre.
pc_signs <- function(scores, names) {
  by_name <- order_by_bytes(names)
  vapply(seq_len(ncol(scores)), function(pc) {
    x <- scores[, pc]
    cubes <- x * x * x
    skew <- sum(cubes)
    if (abs(skew) > 1e-4 * sum(abs(cubes))) {
      return(sign(skew))
    }
    x <- x[by_name]
    sign(c(x[abs(x) > 1e-2 * max(abs(x))], 1)[[1]])
  }, numeric(1))
}

# A few calls can put a point anywhere. This holds it where a genotype can be: on each PC between
# `low` and `high`, and over all PCs, the first ones first, within the squared distance `room`.
clamp_scores <- function(scores, low, high, room) {
  for (pc in seq_len(ncol(scores))) {
    scores[, pc] <- pmin(pmax(scores[, pc], low[[pc]], -sqrt(room)), high[[pc]], sqrt(room))
    room <- pmax(room - scores[, pc]^2, 0)
  }
  scores
}

axis_names <- function(pca) pca[["axis_names"]] %||% colnames(pca$scores)

leading_pcs <- function(space, k) seq_len(min(k, ncol(space$scores)))

check_k <- function(k, single = FALSE) {
  if (single) check_number(k, min = 1)
  if (!is.numeric(k) || !length(k) || anyNA(k) || any(k < 1 | k != round(k))) {
    fail("argument", "{.arg k} must hold numbers of PCs: whole numbers, at least 1.")
  }
}

# The plane of a plot. Returns it as integers.
check_pcs <- function(pcs, pca) {
  n_pcs <- ncol(pca$scores)
  if (n_pcs < 2) fail("argument", "A plane needs two PCs, but the fit has only {n_pcs}.")
  if (!is.numeric(pcs) || length(unique(pcs)) != 2 || length(pcs) != 2 || !all(pcs %in% 1:n_pcs)) {
    fail("argument", "{.arg pcs} must be two different whole numbers from 1 to {n_pcs}.")
  }
  if (!any(pca$variance[pcs] > 0)) {
    fail("argument", "PCs {pcs} were clipped to zero. The fit has {sum(pca$variance > 0)} others.")
  }
  as.integer(pcs)
}

# The columns se_PC1, ... of a frame of scores; none without a covariance.
score_errors <- function(covariance, n_points) {
  pcs <- seq_len(NROW(covariance))
  errors <- vapply(pcs, function(pc) sqrt(covariance[pc, pc, ]), numeric(n_points))
  matrix(errors, n_points, dimnames = list(NULL, sprintf("se_%s", pc_names(length(pcs)))))
}

# What as.data.frame() and predict() return.
score_frame <- function(rows, scores, covariance = NULL) {
  colnames(scores) <- pc_names(ncol(scores))
  cbind(as.data.frame(rows), scores, score_errors(covariance, nrow(scores)), row.names = NULL)
}

#' Scores and variances of a PCA
#'
#' The methods that all fits share.
#'
#' Scores are in F2 units: a squared distance over all PCs is a mean squared difference in allele
#' frequency. Each PC points to the side of its longer tail, so reruns agree.
#'
#' @section How a fit was made:
#' A fit from [aspca()] or [f2_pca()] has the elements `call`; `settings`, with the value of every
#' argument after the first, defaults included; and `popgeom_version`. Objects, tables and vectors
#' of over 1,000 values are replaced by a name such as `<data.frame>`, so the record stays small.
#' If the genotypes were masked, `ancestry` names what was kept, and `print()` shows the mask.
#'
#' @param x,object A `popgeom_pca`.
#' @param ... For `plot()`, passed to the fit's `autoplot()` method. Otherwise unused.
#' @return
#' * `as.data.frame()`: one row per point, with its labels, its scores `PC1`, `PC2`, ... and, where
#'   the fit has them, their block-jackknife standard errors `se_PC1`, `se_PC2`, ... Then
#'   comes the samples' metadata (see [read_genotypes()]). A population has a value where all its
#'   members have the same one.
#' * `summary()`: a tibble with one row per PC: `pc`, `variance`, its `share` of the total variance,
#'   the `cumulative` share, and its `kind`, as [aspca()] defines it; `NA` if the fit does not say.
#' * `plot()` draws what `autoplot()` returns, and returns it invisibly.
#' @name popgeom_pca
NULL

#' @rdname popgeom_pca
#' @export
as.data.frame.popgeom_pca <- function(x, ...) {
  x <- up_to_date(x)
  fit <- x[["source"]] %||% x
  frame <- score_frame(x$rows, x$scores, x[["covariance"]])
  with_metadata(frame, fit[["genotypes"]]$rows, points_of_rows(fit))
}

# The point of each row of a fit's genotypes, or NA.
points_of_rows <- function(fit) {
  rows <- fit[["genotypes"]]$rows
  if (is_masked_pca(fit)) row_points(rows, fit$individuals) else match(rows$pop, fit$rows$pop)
}

is_masked_pca <- function(fit) inherits(fit, "popgeom_aspca")

#' @rdname popgeom_pca
#' @export
summary.popgeom_pca <- function(object, ...) {
  object <- up_to_date(object)
  share <- object$variance / object$total_variance
  tibble::tibble(
    pc = seq_along(share), variance = object$variance, share = share, cumulative = cumsum(share),
    kind = object[["kind"]] %||% NA_character_
  )
}

#' @rdname popgeom_pca
#' @export
plot.popgeom_pca <- function(x, ...) {
  figure <- autoplot(x, ...)
  print(figure)
  invisible(figure)
}

#' @export
plot.popgeom_geometry <- plot.popgeom_pca

# For print methods: "PC1 41.3%, PC2 20.0%, ...".
variance_line <- function(pca, n_pcs = 5) {
  shown <- utils::head(summary(pca), n_pcs)
  parts <- paste(axis_names(pca)[shown$pc], percent(shown$share))
  paste(c(parts, if (length(pca$variance) > n_pcs) "..."), collapse = ", ")
}
