#' @section Options:
#' * `popgeom.threads`: the default for every `threads` argument. Unset, popgeom uses all the
#'   threads that OpenMP offers. It uses at most 2 under `R CMD check`, and 1 in a forked child,
#'   where OpenMP would hang.
#' * `popgeom.simd`: the highest instruction set to use: `"portable"`, `"avx2"` or `"avx512"`.
#'   Unset, popgeom takes the best that the processor has.
#'
#' @section Errors:
#' Every error has the class `popgeom_error`, and one of `popgeom_error_argument`, `_file`,
#' `_format`, `_data`, `_limit`, `_memory` and `_cluster`.
#'
#' @keywords internal
#' @useDynLib popgeom, .registration = TRUE, .fixes = "C_"
#' @importFrom rlang .data %||% caller_arg caller_env
"_PACKAGE"
