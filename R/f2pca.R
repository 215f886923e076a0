#' PCA of populations, from their F2
#'
#' Draws a map of populations on which distances are F2, so that F3 and F4 can be read from it. It
#' takes genotypes, a table of F2, or a table of outgroup F3. Unlike an ordinary PCA, it does not
#' push small samples outwards, because F2 is corrected for sample size.
#'
#' The method is classical multidimensional scaling (Peter 2022, eq. 2.6 to 2.9). The scores \eqn{P}
#' solve \deqn{P P^T = -C F_2 C / 2,} where \eqn{C} centres. Noise in F2 can make some eigenvalues
#' negative. These are clipped, that is, set to zero, and [pc_f2()] shows what that does to any
#' statistic.
#'
#' From genotypes, missing calls are treated as in [f2_from_geno()]. If two points share no SNP, the
#' PCs fill in their F2. A point is left out if it has an F2 with fewer than three others. A matrix
#' or table of F2 must have every pair.
#'
#' @section Outgroup F3:
#' Give the result of `f3(data, outgroup, pops, pops)`, from popgeom or admixtools, or a table from
#' qp3Pop or admixr. One order of each pair is enough, and under a quarter of the pairs may be
#' missing.
#'
#' The map shows the drift that populations share. A population's own drift gets no axis, and
#' neither does its sampling noise, so lone pseudo-haploid samples are welcome. Both are in the
#' self-pairs, F3(outgroup; A, A), which are therefore not used. If they are corrected for sample
#' size, as those of [f3()] are, `robust = FALSE` uses them and gives the PCA of F2.
#'
#' Keep the column `se`, which tells noisy samples from the others. Remove relatives first (see
#' [relatives()]): in a table they look like two populations that share much drift. The scores are
#' in F2 units if F3 was not divided by heterozygosity. They have no standard errors and the PCs no
#' kinds, so distrust a PC that is hardly larger than the clipped eigenvalues in the printout.
#'
#' @section Relatives and noise:
#' By default, three things are kept from taking a PC. `print()` names the samples concerned.
#' * **Duplicates and relatives** to the second degree, found in genotypes as by [relatives()].
#'   Relatives leave their populations until no two are left, and [exclusions()] lists them. One who
#'   is a point alone is projected instead, and a duplicate lies on its original. Nobody is removed
#'   from data that are mostly one family, or for a pair that is `"family or drift"`.
#' * **Sampling noise that F2 can't remove.** A lone sample of ploidy 1 (see [sample_ploidy()]) has
#'   no heterozygotes to measure its noise by. It is placed by its F3 and F4 with the others, which
#'   are free of that noise. So is an individual with too few heterozygotes for its population. An
#'   outlier with enough of them keeps its axis.
#' * **Points with few SNPs**, or lone samples of ploidy 1 among populations. They are projected if
#'   their errors are large enough to bend PC2.
#'
#' @section Kinds of PC:
#' [summary()][popgeom_pca] gives each PC a `kind`. `print()` and the plots name the PCs that are
#' not structure.
#' * `"structure"`: distant parts of the genome agree on it. The axis of one drifted population is
#'   structure.
#' * `"one region"`: most of it comes from one part, such as an inversion.
#' * `"noise"`: chance could have made it, in the SNPs or in who was sampled.
#' * `"missingness"`: it parts the individuals of one population by the set of a
#'   [merge][merge_genotypes] that they came from, which points to errors of an array.
#'
#' A PC of structure that lies mostly between the sets of a merge is named too, as it may show their
#' arrays. A matrix or table of F2 has no SNP blocks to compare, so its PCs are `"noise"` or `NA`.
#'
#' @section Standard errors:
#' With genotypes, an f2 array or a directory, the first ten PCs get block-jackknife errors. Turning
#' a plot does not change what it shows, so a turn within PC1-2, PC3-4 and so on does not count as
#' error. Errors are large where PCs of different planes have nearly the same variance.
#'
#' @param data One of:
#' * genotypes, masked or not: an object, a path or a prefix (see [read_genotypes()]);
#' * an array from [f2_from_geno()], or a directory from [extract_f2()];
#' * a labelled matrix (one triangle is enough) or a `dist` that holds F2 itself, not its root;
#' * a table of F2 with the columns `pop1`, `pop2` and `est`, or a table of outgroup F3;
#' * a `.csv`, `.tsv`, `.txt` or `.xlsx` file with such a matrix or table, or plink2's
#'   `.fst.summary`.
#' @param pops The populations to use; by default all. With genotypes it may instead label the
#'   samples: a file, a data frame or a named vector, as in [read_genotypes()].
#' @param ... For genotypes, passed to [f2_from_geno()].
#' @param rows `"individual"` makes each sample of the genotypes a point. Each pair then uses all
#'   the SNPs that both have (`maxmiss = 1`). Above 200 samples, blocks are whole chromosomes unless
#'   `blgsize` is given, to save memory.
#' @param individuals `TRUE` is the same as `rows = "individual"`.
#' @param exclude Samples or populations to drop, by name.
#' @param axes The points that shape the axes, by name or by population; by default all. The others
#'   are projected from their F2 with these.
#' @param robust `FALSE` scales the F2 matrix as it is, with its relatives and noise. That is the
#'   default under `estimator = "admixtools"`.
#' @param threads The number of threads. It does not change the result.
#' @return A [popgeom_pca] with one PC fewer than it has points. Its element `f2` is the matrix,
#'   `eigenvalues` has them all before clipping, and `shapes_axes` is `FALSE` for projected points.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}.
#' @seealso [autoplot.popgeom_f2_pca()], [predict.popgeom_f2_pca()] and [snp_loadings()].
#'   `vignette("geometry")` is a tour, and `vignette("methods")` has the formulas.
#' @family geometry
#' @examples
#' prefix <- popgeom_example("plink")
#' pca <- f2_pca(prefix)
#' pca
#' head(as.data.frame(pca)[c("pop", "PC1", "PC2", "se_PC1", "se_PC2")])
#' autoplot(pca)
#'
#' pops <- setdiff(pca$rows$pop, "Comet")
#' f2_pca(f3(prefix, "Comet", pops, pops, outgroupmode = TRUE))
#' @export
f2_pca <- function(data, pops = NULL, ..., rows = c("population", "individual"),
                   individuals = FALSE, exclude = NULL, axes = NULL, robust = TRUE,
                   threads = NULL) {
  local_threads(threads)
  rows <- choose_rows(rows, individuals)
  check_flag(robust)
  given <- list(...)
  if (missing(robust)) robust <- !identical(given[["estimator"]], "admixtools")
  input <- f2_input(data, pops, given, rows == "individual", exclude, robust)
  fit <- new_f2_pca(choose_points(input, axes, robust), robust)
  # With every tip fitted, structure too makes negative eigenvalues.
  if (!is.null(fit[["outgroup"]]) && any(fit$longest_tips > 0)) fit$kind[fit$variance > 0] <- NA
  if (!is.null(fit$blocks)) {
    moves <- plane_shifts(fit)
    fit$covariance <- score_covariance(fit, moves)
    fit$axis_shifts <- axis_shifts(fit, moves)
    fit$kind <- f2_pc_kinds(fit, moves$perturbations)
  }
  with_origin(place_duplicates(fit, input[["duplicates"]]), "f2_pca")
}

choose_rows <- function(rows, individuals) {
  check_flag(individuals)
  if (individuals) "individual" else check_choice(rows, c("population", "individual"))
}

#' The fit, without its errors
#'
#' @param input From `choose_points()`.
#' @return What `new_pca()` and `decompose_f2()` give; the `f2`, `blocks`, `shapes_axes` and
#'   `hidden` of the design; and from the input its `longest_tips` and, where it has them, its
#'   `genotypes`, `estimator`, `groups`, `relatives`, `outgroup` and `projected`.
#' @noRd
new_f2_pca <- function(input, robust) {
  design <- design_axes(input, robust)
  parts <- decompose_f2(design)
  optional <- c("relatives", "genotypes", "estimator", "groups", "outgroup", "projected")
  fit <- rlang::inject(new_pca(
    tibble::tibble(pop = rownames(input$f2)), !!!parts,
    total_variance = sum(parts$variance), !!!design[c("f2", "blocks", "shapes_axes", "hidden")],
    longest_tips = input$longest_tips, !!!input[intersect(optional, names(input))],
    class = "popgeom_f2_pca"
  ))
  add_exclusions(fit, exclusions(input))
}

# One person has one place. `duplicates` holds the originals' names, and is named by the copies'.
place_duplicates <- function(fit, duplicates) {
  from <- match(duplicates[fit$rows$pop], fit$rows$pop)
  copies <- which(!is.na(from))
  fit$scores[copies, ] <- fit$scores[from[copies], ]
  if (!is.null(fit[["covariance"]])) fit$covariance[, , copies] <- fit$covariance[, , from[copies]]
  fit
}

#' @export
print.popgeom_f2_pca <- function(x, ...) {
  x <- up_to_date(x)
  noun <- if (is.null(x[["groups"]])) "population" else "individual"
  statistic <- if (is.null(x[["outgroup"]])) "F2" else "outgroup F3"
  print_fields(paste("PCA of the", statistic, "between", count_of(nrow(x$scores), noun)), c(
    origin_lines(x),
    Data = if (!is.null(x[["blocks"]])) {
      paste(count_of(count_snps(x$blocks), "SNP"), "in", count_of(dim(x$blocks)[[3]], "block"))
    },
    Outgroup = x[["outgroup"]], Relatives = relatives_line(x[["relatives"]]),
    Projected = projected_line(x), Variance = variance_line(x), PCs = kind_line(x),
    Clipped = clipped_line(x$eigenvalues)
  ))
  invisible(x)
}

# Relatives have a line of their own.
projected_line <- function(fit) {
  rows <- fit[["genotypes"]]$rows
  related <- rows$pop[rows$id %in% fit[["relatives"]]$ids]
  noisy <- setdiff(fit$rows$pop[!fit$shapes_axes], c(related, fit[["projected"]]))
  phrases <- c(
    if (length(fit[["projected"]])) paste(first_few(fit$projected), "(not in `axes`)"),
    if (length(noisy)) paste0(first_few(noisy), "; too noisy to shape the axes")
  )
  if (length(phrases)) paste(phrases, collapse = "; ")
}

clipped_line <- function(values) {
  if (min(values) >= 0) {
    return("nothing")
  }
  sprintf(
    "%s set to zero; the largest was %s%% of PC1",
    count_of(sum(values < 0), "negative eigenvalue"),
    format(-100 * min(values) / values[[1]], digits = 2)
  )
}
