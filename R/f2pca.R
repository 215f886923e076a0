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
#' From genotypes, [f2_from_geno()] decides what happens to missing calls. Where there are blocks of
#' SNPs, a pair that shares none gets the F2 that the PCs give it, and a point that has an F2 with
#' under three others is left out. A bare matrix needs every pair.
#'
#' @section Relatives and noise:
#' By default, none of these takes a PC:
#' * **Duplicates and relatives** to the second degree, found in genotypes as by [relatives()].
#'   Only an unrelated subset shapes the axes. The others leave their populations, and
#'   [exclusions()] lists them. An individual, or a population that has nobody else, stays and is
#'   projected, from its F2 with those it is not related to; a duplicate takes the place of its
#'   twin. A sample that is mostly one family is left as it is, and so are the pairs that
#'   [relatives()] notes as `"family or drift"`.
#' * **Sampling noise that F2 keeps.** A lone sample of ploidy 1 (see [sample_ploidy()]) can't tell
#'   its drift from its noise, so both count as noise: it lies where its F3 and F4 with the others
#'   put it. The same goes for a diploid individual, up to the heterozygotes that it lacks among its
#'   population; so an outlier that lacks none keeps its axis.
#' * **A noisy point**, whose errors stand out from those of the better quarter and reach a fifth
#'   of PC2. It is projected if it has under a third of their SNPs, or is such a lone sample among
#'   populations. The plot leaves it out if its errors would span the plot.
#'
#' `print()` names them.
#'
#' @section Kinds of PC:
#' [summary()][popgeom_pca] gives each PC a `kind`. `print()` and the plots name those that are not
#' structure.
#' * `"structure"`: distant stretches of the genome agree on it. The axis of one drifted population
#'   is structure.
#' * `"one region"`: most of it comes from one stretch, such as an inversion.
#' * `"noise"`: it is no larger than the disagreement of the stretches, or the negative eigenvalues,
#'   show noise to be. Between populations, that includes the chance of who was sampled.
#'
#' Without blocks, a PC that the negative eigenvalues do not show to be noise has the kind `NA`.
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
#' * a `.csv`, `.tsv`, `.txt` or `.xlsx` file with such a matrix or table, or plink2's
#'   `.fst.summary`.
#' @param pops The populations to use; by default all. With genotypes it may instead label the
#'   samples: a file, a data frame or a named vector, as in [read_genotypes()].
#' @param ... For genotypes, passed to [f2_from_geno()].
#' @param individuals If `TRUE`, each sample of the genotypes is a point of its own. Each pair then
#'   uses all the SNPs that both have (`maxmiss = 1`). Above 200 samples, blocks are whole
#'   chromosomes unless `blgsize` is given, since memory grows with pairs times blocks.
#' @param robust `FALSE` gives plain scaling of the F2 matrix, as does `estimator = "admixtools"`.
#' @param threads The number of threads. It does not change the result.
#' @return A [popgeom_pca] with one PC fewer than it has populations; clipped PCs are zero. Its
#'   elements `f2` and `eigenvalues` hold the matrix and all eigenvalues, before clipping;
#'   `shapes_axes` is `FALSE` for the points that were projected.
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
f2_pca <- function(data, pops = NULL, ..., individuals = FALSE, robust = TRUE, threads = NULL) {
  local_threads(threads)
  check_flag(individuals)
  check_flag(robust)
  if (missing(robust)) robust <- !identical(list(...)[["estimator"]], "admixtools")
  input <- f2_input(data, pops, ..., individuals = individuals, robust = robust, threads = threads)
  input <- choose_points(input, pops, robust)
  design <- design_axes(input, robust)
  parts <- decompose_f2(design)
  fit <- rlang::inject(new_pca(
    tibble::tibble(pop = rownames(input$f2)), !!!parts,
    total_variance = sum(parts$variance), !!!design[c("f2", "blocks", "shapes_axes", "hidden")],
    longest_tips = input$longest_tips, relatives = input[["relatives"]],
    genotypes = input[["genotypes"]], estimator = input[["estimator"]], groups = input[["groups"]],
    class = "popgeom_f2_pca"
  ))
  if (!is.null(fit$blocks)) {
    moves <- plane_shifts(fit)
    fit$covariance <- score_covariance(fit, moves)
    fit$kind <- f2_pc_kinds(fit, moves$pushes)
  }
  with_origin(add_exclusions(at_twins(fit, input[["twins"]]), exclusions(input)), "f2_pca")
}

# One person has one place.
at_twins <- function(fit, twins) {
  twin <- match(twins[fit$rows$pop], fit$rows$pop)
  copies <- which(!is.na(twin))
  fit$scores[copies, ] <- fit$scores[twin[copies], ]
  if (!is.null(fit[["covariance"]])) fit$covariance[, , copies] <- fit$covariance[, , twin[copies]]
  fit
}

double_centred <- function(f2) -centre_columns(t(centre_columns(f2))) / 2

#' @export
print.popgeom_f2_pca <- function(x, ...) {
  x <- up_to_date(x)
  noun <- if (is.null(x[["groups"]])) "population" else "individual"
  negative <- x$eigenvalues[x$eigenvalues < 0]
  share <- -sum(negative) / sum(x$eigenvalues[x$eigenvalues > 0])
  clipped <- sprintf(
    "%s, %s%% of the variance kept",
    count_of(length(negative), "negative eigenvalue"), format(100 * share, digits = 2)
  )
  print_fields(paste("PCA of the F2 between", count_of(nrow(x$scores), noun)), c(
    origin_lines(x),
    Data = if (!is.null(x[["blocks"]])) {
      paste(count_of(count_snps(x$blocks), "SNP"), "in", count_of(dim(x$blocks)[[3]], "block"))
    },
    Relatives = relatives_line(x[["relatives"]]), Projected = sparse_line(x),
    Variance = variance_line(x), PCs = kind_line(x),
    Clipped = if (length(negative)) clipped else "nothing"
  ))
  invisible(x)
}

# The points that are outside the axes for their noise, as a field of the printout; or NULL.
sparse_line <- function(fit) {
  rows <- fit[["genotypes"]]$rows
  pops <- setdiff(fit$rows$pop[!fit$shapes_axes], rows$pop[rows$id %in% fit[["relatives"]]$ids])
  if (length(pops)) paste0(first_few(pops), "; too noisy to shape the axes")
}
