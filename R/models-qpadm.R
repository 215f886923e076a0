#' qpAdm and qpWave: a target as a mixture of sources
#'
#' `qpadm()` tests whether a target population can be a mixture of some sources, and estimates their
#' shares (Haak et al. 2015). `qpwave()` counts the separate streams of ancestry in a set of
#' populations (Reich et al. 2012).
#'
#' The target and the sources are the *left* populations. Both functions judge them by how they
#' relate to some more distant *right* populations. They presume that no right population exchanged
#' genes with a left one after the left ones parted from their common ancestors. A model that is not
#' rejected is usually one of many: see [qpadm_rotate()].
#'
#' @section Fits, tests and errors:
#' Both functions test the rank of the matrix of \eqn{f_4(L_0, L_i; R_0, R_j)}. \eqn{L_0} is the
#' target or the first left population, and \eqn{R_0} is the first right one. If the target is a
#' mixture of the sources, the same mixture of the matrix's rows is zero.
#'
#' `chisq` is the smallest chi-square between that matrix and any of the lower rank, under the
#' covariance of the weighted block jackknife. It is found by Newton's method from several starts,
#' with no ridge.
#'
#' `p` is not simply the tail of `chisq`, which would reject too many true models. It allows for two
#' things. The covariance is estimated from few blocks (Hotelling's test). And under linkage, a
#' block with more SNPs is not that much more precise (a sandwich covariance). With many equal
#' blocks, neither matters. With few and very unequal ones the test loses power, so a huge `chisq`
#' also rejects a model. A model needs at least as many blocks as right populations.
#'
#' A weight plus or minus 1.96 `se` is a 95% interval. The errors allow for the same two things, and
#' for the long tracts of recent admixture. They mean little if the model is rejected. Nor do they
#' if the right populations cannot tell the sources apart, which gives a warning.
#'
#' With `constrained = TRUE`, the fit is the best one without a negative weight. A weight that is
#' held at 0 adds a degree of freedom (Cox and Shi 2023), and has no error. The errors of the other
#' weights take that 0 as known.
#'
#' @section Which SNPs:
#' From genotypes, a model uses the SNPs at which all of its populations have calls. With
#' `allsnps = TRUE`, each f4 uses those of its own four, which suits ancient and masked samples. The
#' result then depends on which population is first on each side: put a well-covered one first on
#' the right. A single pseudo-haploid sample can be any population of a model.
#'
#' A directory is read as allele-frequency products. From an array or directory, a model leaves out
#' the blocks that any of its pairs lacks; with `allsnps = TRUE`, each f4 leaves out only its own.
#' [exclusions()] lists what was left out.
#'
#' @inheritParams f2
#' @param left,right Populations, or files with one name on each line. For `qpadm()`, `left` are the
#'   sources, at most 16. A test needs more right populations than sources.
#' @param target The population to model. `NULL` gives `qpwave()`.
#' @param f4blocks In place of `data`, `left` and `right`: an array of f4, left by right populations
#'   by blocks, whose first two dimensions are named after \eqn{L_0} and \eqn{R_0}.
#' @param auto_only,blgsize,poly_only For genotypes, as in [f4()].
#' @param constrained Whether weights must lie between 0 and 1. It has no effect without a target.
#' @param getcov `FALSE` gives `NA` for the errors of the weights.
#' @param return_f4 Whether `qpadm()` returns `f4` from genotypes too.
#' @param singular_threshold An `f4_var_rcond` below this is an error.
#' @param fudge,fudge_twice,boot,cpp Ignored. There is no ridge, and the tests and errors already
#'   have the covariance that a bootstrap of blocks would estimate.
#' @param ... `allsnps` and `threads`; with genotypes, also the filters and labels of [f3()].
#' @return A list, which prints its verdict and has an [autoplot()][autoplot.popgeom_qpadm] method:
#' * `f4_var_rcond`: the reciprocal condition number of the covariance of all f4. It is 0 with more
#'   f4 than blocks, which leaves only the lower ranks `NA`.
#' * `f4_var_singular_loadings`: `NULL`. A singular model is an error that names the population.
#' * `weights`, for `qpadm()`: `target`, `left`, `weight`, `se` and `z`.
#' * `f4`: for `qpwave()`, the matrix. For `qpadm()`, \eqn{f_4} of the target and each source, or
#'   their weighted sum `"fit"`, against each pair of right populations.
#' * `rankdrop`: `f4rank`, `dof`, `chisq` and `p` for each rank. The first row is the model.
#'   `dofdiff`, `chisqdiff` and `p_nested` test the next lower rank against each.
#' * `popdrop`, for `qpadm()`: each subset of the sources, fitted as if run alone on the full
#'   model's SNPs. `pat` has a 1 for each dropped source, and `wt` counts them. `feasible` means
#'   that no weight is negative. `best` marks the lowest `chisq` of each size, feasible fits first.
#'   `dofdiff`, `chisqdiff` and `p_nested` test the row against the full model.
#' @references Cox, G. and Shi, X. (2023). Simple adaptive size-exact testing for full-vector and
#'   subvector inference in moment inequality models. *Review of Economic Studies* 90, 201-228.
#'
#'   Haak, W. et al. (2015). Massive migration from the steppe was a source for Indo-European
#'   languages in Europe. *Nature* 522, 207-211.
#'
#'   Reich, D. et al. (2012). Reconstructing Native American population history. *Nature* 488,
#'   370-374.
#' @seealso [qpadm_rotate()] for many models, and `vignette("qpadm")`.
#' @examples
#' right <- c("Comet", "Birch", "Elm", "Heron", "Marble", "Flint")
#' qpadm(popgeom_example("plink"), c("Alder", "Granite"), right, "Harbor")
#' qpwave(popgeom_example("plink"), c("Alder", "Granite", "Harbor"), right)
#' @export
qpadm <- function(data, left, right, target, f4blocks = NULL, fudge = 0, fudge_twice = FALSE,
                  auto_only = TRUE, blgsize = 0.05, poly_only = FALSE, boot = FALSE, getcov = TRUE,
                  constrained = FALSE, return_f4 = FALSE, cpp = TRUE, singular_threshold = NA,
                  verbose = TRUE, ...) {
  check_flag(getcov)
  check_flag(return_f4)
  if (!isTRUE(is.na(singular_threshold))) check_number(singular_threshold, min = 0)
  filters <- list(auto_only = auto_only, blgsize = blgsize, poly_only = poly_only)
  job <- open_model(data, left, right, target, f4blocks, list(verbose = verbose, ...), filters)
  with_f4 <- switch(job$input$route,
    f4 = FALSE,
    genotypes = return_f4 || is.null(target),
    TRUE
  )
  result <- fit_fully(job$input, job$models, constrained, with_f4)$results[[1]]
  if (isTRUE(result$f4_var_rcond < singular_threshold)) {
    fail("data", c(
      "The covariance's condition, {signif(result$f4_var_rcond, 2)}, is below
       {.arg singular_threshold}.",
      i = "Leave out populations that are nearly the same, or use more blocks."
    ))
  }
  if (!getcov && !is.null(target)) result$weights[c("se", "z")] <- NA_real_
  alike <- attr(result, "about")$alike
  if (length(alike)) warn("model", c("{describe_alike(alike)}", i = "{alike_remedy}"))
  result
}

#' @rdname qpadm
#' @export
qpwave <- function(data, left, right, fudge = 0, auto_only = TRUE, blgsize = 0.05,
                   poly_only = FALSE, boot = FALSE, constrained = FALSE, cpp = TRUE,
                   singular_threshold = NA, verbose = TRUE, ...) {
  qpadm(
    data, left, right, NULL,
    auto_only = auto_only, blgsize = blgsize, poly_only = poly_only,
    singular_threshold = singular_threshold, verbose = verbose, ...
  )
}

# The `input`, and `models` with one model.
open_model <- function(data, left, right, target, f4blocks, given, filters) {
  if (!is.null(f4blocks)) {
    return(open_f4_blocks(f4blocks, target, given))
  }
  input <- open_models(data, given, filters)
  list(input = input, models = one_model(left, right, target, input$known))
}
