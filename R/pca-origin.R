# How a fit was made: its call, settings and mask, for a paper's methods.

#' A fit with the record of its making
#'
#' @param name That of the function which makes the fit, and which must be the caller.
#' @return `fit` with its `call`; the `settings`, which are the values of all arguments but the
#'   first; the `popgeom_version`; and, if it has masked rows, the `ancestry` that they keep.
#' @noRd
with_origin <- function(fit, name) {
  env <- caller_env()
  call <- match.call(get(name), sys.call(sys.parent()), envir = parent.frame(2))
  call[[1]] <- as.name(name)
  arguments <- setdiff(names(formals(get(name)))[-1], "...")
  fit$call <- without_data(call)
  fit$settings <- lapply(c(mget(arguments, env), eval(quote(list(...)), env)), without_data)
  fit$popgeom_version <- unname(getNamespaceVersion("popgeom"))
  kept <- fit[["genotypes"]]$rows[["kept"]]
  fit$ancestry <- if (!all(is.na(kept))) unique(kept[!is.na(kept)])
  fit
}

# A value or call in which all but short vectors have given way to a name, such as `<data.frame>`.
# do.call() puts whole objects in a call, and a formula or function would bring its environment.
without_data <- function(x, longest = 1000) {
  if (is.call(x) && !identical(x[[1]], quote(`function`))) {
    return(as.call(lapply(as.list(unclass(x)), without_data)))
  }
  if (is.factor(x)) x <- as.character(x)
  is_short <- is.null(x) || is.name(x) ||
    (is.atomic(x) && length(x) <= longest && all(names(attributes(x)) %in% "names"))
  if (is_short) x else as.name(paste0("<", if (is.call(x)) "function" else class(x)[[1]], ">"))
}

# Fields of a fit's printout. Fits from before the record was kept have none.
origin_lines <- function(fit) {
  rules <- fit[["genotypes"]]$rows[["mask_rule"]]
  c(
    Ancestry = if (!is.null(fit[["ancestry"]])) toString(fit$ancestry),
    Mask = if (!all(is.na(rules))) paste(unique(rules[!is.na(rules)]), collapse = "; ")
  )
}
