#' Many qpAdm models at once
#'
#' `qpadm_multi()` fits a table of models. `qpadm_rotate()` tries each subset of some candidates as
#' the sources, with the other candidates on the right; `rotate_models()` only lists those models.
#' `qpadm_p()` gives one model's test as a row. `qpwave_pairs()` tests whether each pair of left
#' populations is a clade. All fit as [qpadm()] does, on several threads.
#'
#' @section Screening yields false models:
#' **Many of the models that pass a screen are false.** A p-value above 0.05 says only that these
#' right populations could not reject the model, and among hundreds of wrong models some will pass.
#' In simulated screens, often more than half of those that passed were false, and a higher p-value
#' did not mark a better model (Flegontova et al. 2025). Choose few candidates on other evidence,
#' prefer the fewest sources, and report every model that you tried.
#'
#' @section Batches:
#' A model that cannot be fitted does not stop the others. It gives one warning and `NA`, and the
#' table gains a last column, `problem`, with the cause. In a list of full results it is `NULL`, and
#' the list has the causes as its attribute `problem`.
#'
#' Each model keeps the SNPs that it would have alone. A rotation, a batch with `allsnps = TRUE`,
#' and one without missing calls sum their f4 in a single pass over the genotypes, for up to 30,000
#' distinct f4. Otherwise each set of populations with gaps takes its own pass.
#'
#' @inheritParams qpadm
#' @param data,f2_blocks,f2_data An f2 array, an f2 directory or genotypes, as in [qpadm()].
#' @param models A data frame with the list columns `left` and `right`, and a column `target`.
#'   Without that, each model's first left population is its target.
#' @param allsnps For genotypes, whether each f4 uses all SNPs of its own four populations.
#' @param full_results `TRUE` gives all that [qpadm()] does, and `FALSE`, much faster, one test.
#' @param leftright The candidates. They may give up to about a million models.
#' @param rightfix Populations that are on the right in every model.
#' @param target The population to model. Without one, `qpadm_p()` gives the test of [qpwave()].
#' @param rnk The rank to test. By default it is one less than full.
#' @param weights Whether to add a column for the weight of each source.
#' @param auto_only,fudge,boot,cpp As in [qpadm()].
#' @param ... `constrained`, and the `...` and filters of [qpadm()].
#' @return `qpadm_p()`: a row of `f4rank`, `dof`, `chisq`, `p` and `feasible`.
#'
#'   `qpadm_multi()`: a list of results of [qpadm()] without `f4`; or, with `full_results = FALSE`,
#'   `models` with the columns of `qpadm_p()`.
#'
#'   `qpadm_rotate()`: a tibble of `left` and `right`, then the columns of `qpadm_p()` or the
#'   elements of [qpadm()]. `rightfix` comes first on the right. It has an
#'   [autoplot()][autoplot.popgeom_qpadm] method.
#'
#'   `rotate_models()`: a tibble of `left`, `right` and `target`. `rightfix` comes last.
#'
#'   `qpwave_pairs()`: a tibble of `pop1`, `pop2`, `chisq` and `p`, with each pair in both orders.
#' @references Flegontova, O. et al. (2025). Performance of qpAdm-based screens for genetic
#'   admixture on graph-shaped histories and stepping stone landscapes. *Genetics* 230.
#' @examples
#' blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
#' candidates <- c("Alder", "Fir", "Granite", "Flint", "Heron")
#' fixed <- c("Comet", "Birch", "Marble")
#' models <- qpadm_rotate(blocks, candidates, "Harbor", fixed)
#' models[models$p > 0.05 & models$feasible, ]
#' qpwave_pairs(blocks, c("Plover", "Wren", "Alder"), fixed)
#' @export
qpadm_rotate <- function(f2_blocks, leftright, target, rightfix = NULL, full_results = FALSE,
                         verbose = TRUE, ...) {
  models <- rotation(leftright, target, rightfix, is_fixed_first = TRUE)
  fitted <- fit_table(
    f2_blocks, models, full_results,
    verbose = verbose, ..., must_know = c(as_text(leftright), as_text(target), as_text(rightfix))
  )
  if (full_results) {
    results <- fitted$results
    elements <- names(results[[which.max(is.na(fitted$problem))]])
    columns <- lapply(rlang::set_names(elements), function(name) lapply(results, `[[`, name))
    columns$f4_var_rcond <- vapply(columns$f4_var_rcond, `%||%`, 0, NA_real_)
    columns$f4_var_singular_loadings <- rep(NA, length(results))
    fitted <- c(columns, fitted["problem"])
  }
  models_tibble(models[c("left", "right")], fitted)
}

#' @rdname qpadm_rotate
#' @export
rotate_models <- function(leftright, target, rightfix = NULL) {
  bare_tibble(rotation(leftright, target, rightfix, is_fixed_first = FALSE))
}

#' @rdname qpadm_rotate
#' @export
qpadm_multi <- function(data, models, allsnps = FALSE, full_results = TRUE, verbose = TRUE, ...) {
  check_model_table(models)
  fitted <- fit_table(
    data, models, full_results,
    allsnps = allsnps, verbose = verbose, ..., with_f4 = FALSE
  )
  if (!full_results) {
    return(models_tibble(as.list(models)[setdiff(names(models), names(fitted))], fitted))
  }
  results <- fitted$results
  if (!is.array(data) && !is_f2_directory(data)) names(results) <- seq_along(results)
  structure(results, problem = if (!all(is.na(fitted$problem))) fitted$problem)
}

check_model_table <- function(models) {
  if (!is.list(models) || !is.list(models[["right"]]) || !length(models[["right"]]) ||
    length(models[["left"]]) != length(models[["right"]])) {
    fail("argument", c(
      "{.arg models} must be a data frame with rows, and list columns {.field left} and
       {.field right}.",
      i = "{.fn rotate_models} makes one."
    ))
  }
}

# `must_know` are populations whose absence is an error, as it would spoil every model.
fit_table <- function(data, models, full_results, ..., constrained = FALSE, with_f4 = TRUE,
                      must_know = NULL) {
  check_flag(full_results)
  input <- open_models(data, list(...))
  match_known(must_know, input$known, "population")
  set <- new_models(
    as.list(models[["left"]]), models[["right"]], models[["target"]], input$known,
    has_target = TRUE
  )
  if (!full_results) {
    return(fit_briefly(input, set, constrained))
  }
  fit_fully(input, set, constrained, with_f4)
}

models_tibble <- function(models, fitted) {
  if (all(is.na(fitted$problem))) fitted$problem <- NULL
  bare_tibble(c(models, fitted), "popgeom_models")
}

#' @rdname qpadm_rotate
#' @export
qpadm_p <- function(f2_data, left, right, target = NULL, auto_only = TRUE, fudge = 0, boot = FALSE,
                    constrained = FALSE, rnk = NULL, cpp = TRUE, weights = FALSE, f4blocks = NULL,
                    ...) {
  check_flag(weights)
  job <- open_model(f2_data, left, right, target, f4blocks, list(...), list(auto_only = auto_only))
  sources <- job$models$known[job$models$left[-1]]
  if (!is.null(rnk)) check_number(rnk, min = 0, max = length(sources) - 1, whole = TRUE)
  row <- fit_briefly(job$input, job$models, constrained, rnk, with_weights = TRUE)
  shown <- if (weights) stats::setNames(as.list(row$weights[[1]]), sources) else list()
  bare_tibble(with_weight_columns(row[c("f4rank", "dof", "chisq", "p")], shown, row["feasible"]))
}

#' @rdname qpadm_rotate
#' @export
qpwave_pairs <- function(f2_data, left, right, ...) {
  input <- open_models(f2_data, list(...))
  left <- sort_by_bytes(pops_or_file(left, input$known))
  if (length(left) < 2 || anyDuplicated(left)) {
    fail("argument", "{.arg left} must have two populations or more, each of them once.")
  }
  pairs <- subsets(left, 2)
  sides <- split_runs(interleave(pairs), rep(2L, length(pairs[[1]])))
  right <- rep(list(pops_or_file(right, input$known)), length(sides))
  fitted <- fit_briefly(input, new_models(sides, right, NULL, input$known))
  kept <- c("chisq", "p", if (!all(is.na(fitted$problem))) "problem")
  columns <- c(
    list(pop1 = c(pairs[[1]], pairs[[2]]), pop2 = c(pairs[[2]], pairs[[1]])),
    lapply(fitted[kept], rep, 2)
  )
  bare_tibble(lapply(columns, `[`, order_by_bytes(columns$pop1, columns$pop2)))
}
