#' What `aspca()` and `f2_pca()` share
#'
#' @param rows A tibble with one row per point: the leading columns of `as.data.frame()`.
#' @param scores A points-by-PCs matrix, in F2 units.
#' @param variance The variance along each PC.
#' @param total_variance The variance of which the PCs explain a share.
#' @param ... What the subclass adds.
#' @param class `"popgeom_aspca"` or `"popgeom_f2_pca"`.
#' @noRd
new_pca <- function(rows, scores, variance, total_variance, ..., class) {
  colnames(scores) <- pc_names(ncol(scores))
  structure(
    list(
      version = 1L, rows = rows, scores = scores, variance = variance,
      total_variance = total_variance, ...
    ),
    class = c(class, "popgeom_pca")
  )
}

pc_names <- function(k) sprintf("PC%d", seq_len(k))

# The sign that gives each PC a positive third moment, which no reordering of points or flipping of
# alleles changes. A symmetric PC takes its sign from the first point, by name, that is off centre.
pc_signs <- function(scores, names) {
  by_name <- order(names, method = "radix")
  vapply(seq_len(ncol(scores)), function(pc) {
    x <- scores[by_name, pc]
    skew <- sum(x^3)
    clear <- c(skew[abs(skew) > 1e-4 * sum(abs(x)^3)], x[abs(x) > 1e-2 * max(abs(x))], 1)
    sign(clear[[1]])
  }, numeric(1))
}

#' @export
as.data.frame.popgeom_pca <- function(x, ...) {
  cbind(as.data.frame(x$rows), x$scores, row.names = NULL)
}
