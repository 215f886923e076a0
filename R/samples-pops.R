# What `pops` means: names select populations; a named vector, a table or files label the samples.

#' Resolve `pops`, for every function that takes genotypes
#'
#' @return A list of the `genotypes`, relabelled if `pops` gives labels, and the `pops` that it
#'   selects, in its order and each once; NULL if it selects none. No row is dropped for not being
#'   selected.
#' @noRd
resolve_pops <- function(x, pops, id_col = NULL, pop_col = NULL) {
  if (!names_populations(pops, x$rows)) {
    if (!is.null(pops)) x <- relabel(x, pops, id_col, pop_col)
    return(list(genotypes = drop_ignored(x), pops = NULL))
  }
  x <- drop_ignored(x)
  pops <- as_text(pops)
  known <- as_utf8(x$rows$pop)
  one_per_row <- length(pops) == length(known) && anyDuplicated(pops) && !identical(pops, known)
  if (one_per_row || all(is.na(known))) {
    fail("argument", c(
      if (one_per_row) {
        "{.arg pops} has a label for each row, but no ids."
      } else {
        "Can't find {.or {.val {unique(pops)}}}: the samples have no population labels."
      },
      i = "To label them, give a file, a data frame, or a vector of labels named by sample id."
    ))
  }
  known <- unique(x$rows$pop[!is.na(known)])
  list(genotypes = x, pops = known[unique(match_known(pops, known, "population"))])
}

# As resolve_pops(), with the rows of other populations dropped.
label_samples <- function(x, pops, id_col = NULL, pop_col = NULL) {
  resolved <- resolve_pops(x, pops, id_col, pop_col)
  x <- resolved$genotypes
  drop_rows(x, !is.null(resolved$pops) & !x$rows$pop %in% resolved$pops, "not among pops")
}

# A population may have the name of a file, and a vector of populations may have names of its own.
names_populations <- function(pops, rows) {
  if (!all(is.atomic(pops), length(pops) > 0, NCOL(pops) == 1)) {
    return(FALSE)
  }
  is_known <- as_text(pops) %in% stats::na.omit(rows$pop)
  if (!is.null(names(pops))) {
    names <- as_utf8(names(pops))
    by_sample <- any(tolower(names) %in% tolower(rows$id)) && !identical(names, as_text(pops))
    return(all(is_known) && !by_sample && !anyDuplicated(pops))
  }
  any(is_known) || !are_table_paths(pops)
}

# Strings that name files, or look as if they were meant to.
are_table_paths <- function(pops) {
  looks <- "[/\\\\]|[.](txt|[ct]sv|tab|xlsx?|gz|fam|ind|psam|j?anno|panel|clst|map)$"
  is_path <- function(text) {
    # R warns of an accent that the locale lacks.
    suppressWarnings(utils::file_test("-f", text)) ||
      (is.null(names(pops)) && grepl(looks, text, useBytes = TRUE))
  }
  is.character(pops) && !anyNA(pops) && is.null(Find(Negate(is_path), pops))
}
