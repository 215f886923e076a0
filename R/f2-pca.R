#' PCA of populations, from their F2
#'
#' F2 is a squared distance, so classical multidimensional scaling of the F2 matrix is a PCA of
#' unscaled allele frequencies (Peter 2022, eq. 2.6 to 2.9). The scores \eqn{P} solve
#' \deqn{P P^T = -C F_2 C / 2,}
#' where \eqn{C} centres. Unlike a PCA of sample frequencies, it inherits the correction of F2 for
#' sample size, so small samples are not pushed outwards.
#'
#' That correction, and pairs that rest on different SNPs, can make eigenvalues negative. They are
#' clipped to zero; `print()` says how much was clipped, and [pc_f2()] gives the part of any
#' statistic that was. Each PC points to the side of its longer tail.
#'
#' Every pair needs a value. From genotypes, [f2_from_geno()] decides what happens to missing calls.
#'
#' @section Standard errors:
#' With genotypes, an f2 array or a directory, the first ten PCs get block-jackknife errors. Turning
#' a plot changes nothing in it, so each replicate is first turned to fit the estimate, within each
#' of the planes PC1-2, PC3-4, and so on. Replicates are taken to first order. Where a PC's variance
#' is close to that of a PC in another plane, the two mix; its errors are then large, and include
#' the second order.
#'
#' @param data One of:
#' * genotypes, masked or not: an object, a path or a prefix (see [read_genotypes()]);
#' * an array from [f2_from_geno()], or a directory from [extract_f2()];
#' * a labelled matrix (one triangle is enough) or a `dist` that holds F2 itself, not its root;
#' * a table with the columns `pop1`, `pop2` and `est`, with each pair once or in both orders;
#' * a `.csv`, `.tsv`, `.txt` or `.xlsx` file with such a matrix or table.
#' @param pops The populations to use; by default all. With genotypes it may instead label the
#'   samples: a file, a data frame or a named vector, as in [read_genotypes()].
#' @param ... For genotypes, passed to [f2_from_geno()].
#' @param individuals If `TRUE`, each sample of the genotypes is a point of its own. Each pair then
#'   uses all the SNPs that both have (`maxmiss = 1`). Above 200 samples, blocks are whole
#'   chromosomes unless `blgsize` is given, since memory grows with pairs times blocks.
#' @param threads The number of threads. It does not change the result.
#' @return A [popgeom_pca] with one PC fewer than it has populations; clipped PCs are zero. Its
#'   elements `f2` and `eigenvalues` hold the matrix and all eigenvalues, before clipping.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}.
#' @seealso [autoplot.popgeom_f2_pca()], [predict.popgeom_f2_pca()], [snp_loadings()], and
#'   `vignette("geometry")`.
#' @family geometry
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' pca
#' head(as.data.frame(pca)[c("pop", "PC1", "PC2", "se_PC1", "se_PC2")])
#' autoplot(pca)
#' @export
f2_pca <- function(data, pops = NULL, ..., individuals = FALSE, threads = NULL) {
  local_threads(threads)
  check_flag(individuals)
  input <- f2_input(data, pops, ..., individuals = individuals, threads = threads)
  f2 <- input$f2
  if (!is.null(pops) && is.null(input[["genotypes"]])) {
    chosen <- unique(match_pops(pops, rownames(f2)))
    f2 <- f2[chosen, chosen, drop = FALSE]
  }
  n <- nrow(f2)
  if (n < 2) fail("data", "A PCA needs at least two populations, but there {?is/are} {n}.")
  check_complete_f2(f2)
  mds <- .Call(C_mds, core_job("Decomposing F2"), list(f2 = f2, n = n))
  if (mds$values[[1]] <= 0) {
    fail("data", "The F2 values show no variation between the populations: none is positive.")
  }
  variance <- pmax(mds$values[-n], 0) / (n - 1)
  scores <- scale_columns(mds$scores, pc_signs(mds$scores, rownames(f2)))
  fit <- new_pca(
    tibble::tibble(pop = rownames(f2)), scores, variance, sum(variance),
    eigenvalues = mds$values, clipped = mds$clipped, f2 = f2,
    blocks = square_blocks(input[["blocks"]], rownames(f2)), genotypes = input[["genotypes"]],
    estimator = input[["estimator"]], groups = input[["groups"]], class = "popgeom_f2_pca"
  )
  if (!is.null(fit$blocks)) fit$covariance <- score_covariance(fit)
  add_exclusions(fit, exclusions(input[["blocks"]] %||% list()))
}

double_centred <- function(f2) -centre_columns(t(centre_columns(f2))) / 2

#' @export
print.popgeom_f2_pca <- function(x, ...) {
  noun <- if (is.null(x[["groups"]])) "population" else "individual"
  negative <- x$eigenvalues[x$eigenvalues < 0]
  share <- -sum(negative) / sum(x$eigenvalues[x$eigenvalues > 0])
  clipped <- sprintf(
    "%s, %s%% of the variance kept",
    count_of(length(negative), "negative eigenvalue"), format(100 * share, digits = 2)
  )
  print_fields(paste("PCA of the F2 between", count_of(nrow(x$scores), noun)), c(
    Data = if (!is.null(x[["blocks"]])) {
      paste(count_of(count_snps(x$blocks), "SNP"), "in", count_of(dim(x$blocks)[[3]], "block"))
    },
    Variance = variance_line(x),
    Clipped = if (length(negative)) clipped else "nothing"
  ))
  invisible(x)
}
