# What `pops` means: names select populations; a named vector, a table or files label the samples,
# and so does the name of a column of their metadata. A vector named by population renames those.

#' Resolve `pops`, for every function that takes genotypes
#'
#' @return A list of the `genotypes`, relabelled if `pops` gives labels, and the `pops` that it
#'   selects, in its order and each once; NULL if it selects none. No row is dropped for not being
#'   selected.
#' @noRd
resolve_pops <- function(x, pops, id_col = NULL, pop_col = NULL) {
  if (names_column(pops, x$rows)) {
    return(resolve_pops(x, NULL, pop_col = pops))
  }
  if (renames_populations(pops, x$rows)) {
    return(resolve_pops(rename_pops(x, pops), NULL))
  }
  if (!is.null(pops) && !names_populations(pops, x$rows)) {
    return(list(genotypes = drop_ignored(relabel(x, pops, id_col, pop_col)), pops = NULL))
  }
  if (!is.null(pop_col) && !isFALSE(pop_col)) x <- relabel_by_column(x, pop_col)
  x <- drop_ignored(x)
  list(genotypes = x, pops = if (!is.null(pops)) known_populations(pops, x$rows))
}

# The populations that `pops` names, in its order and each once.
known_populations <- function(pops, rows) {
  pops <- as_text(pops)
  known <- as_utf8(rows$pop)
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
  known <- unique(rows$pop[!is.na(known)])
  columns <- if (length(pops) == 1 && !pops %in% known) names(rows[["metadata"]])
  if (length(did_you_mean(pops, columns)) && !pops %in% columns) {
    match_known(pops, c(known, short_names(columns)), "population or column")
  }
  known[unique(match_known(pops, known, "population"))]
}

# A population or a file of the same name comes first.
names_column <- function(pops, rows) {
  rlang::is_string(pops) && is.null(names(pops)) && !as_utf8(pops) %in% rows$pop &&
    as_utf8(pops) %in% names(rows[["metadata"]]) && !utils::file_test("-f", as_bytes(pops))
}

# Some name is that of a population, and has another label beside it. None is a sample's.
renames_populations <- function(pops, rows) {
  old <- if (is_text(pops)) as_text(names(pops))
  length(old) && any(old %in% stats::na.omit(rows$pop) & old != as_text(pops), na.rm = TRUE) &&
    !any(old %in% rows$id) && !are_table_paths(pops)
}

#' Give samples new populations, or more columns
#'
#' Changes which population each sample belongs to, or adds columns such as age and site to
#' [sample_table()]. No genotypes are copied.
#'
#' | To | Give |
#' |---|---|
#' | Label from a sample table, and add its other columns | `"samples.tsv"`, or a data frame |
#' | Only add a table's columns | the table, and `pop_col = FALSE` |
#' | Label by a column that the samples have | `"region"`, or the start of a long name |
#' | Rename or join populations | `c(Alder = "Wood", Birch = "Wood")` |
#' | Move some samples | `c(Alder01 = "Outlier")`, named by sample id |
#' | Keep some populations | `c("Alder", "Birch")` |
#'
#' @param x Genotypes, or a path.
#' @param pops One of the above. [read_genotypes()] tells how sample tables are read.
#' @param id_col,pop_col The table's columns with the ids and the labels, by name or number. Without
#'   a table, `pop_col` is a column of `sample_table(x)`. The start of a long name is enough.
#' @return Genotypes. Samples that get no label keep the one that they had. After you label by a
#'   column or rename populations, the original labels are in the column `former_pop`.
#' @examples
#' x <- label_samples(popgeom_example("vcf"), popgeom_example("samples"))
#' summary(label_samples(x, "region"))
#' summary(label_samples(x, c(Alder = "Wood", Birch = "Wood")))
#'
#' ages <- data.frame(id = sample_table(x)$id, age = seq_len(nrow(x)))
#' sample_table(label_samples(x, ages, pop_col = FALSE))
#' @export
label_samples <- function(x, pops = NULL, id_col = NULL, pop_col = NULL) {
  # Elsewhere only a whole name is a column, lest a misspelt population relabel the samples.
  if (rlang::is_string(pops) && is.null(c(names(pops), pop_col)) && !are_table_paths(pops)) {
    x <- genotypes_from(x)
    columns <- names(x$rows[["metadata"]]) %||% character()
    if (!as_utf8(pops) %in% x$rows$pop && length(find_column(pops, columns))) {
      pops <- match_column(pops, columns)
    }
  }
  genotypes_from(x, pops, id_col = id_col, pop_col = pop_col)
}

# As resolve_pops(), with the rows of other populations dropped.
apply_pops <- function(x, pops, id_col = NULL, pop_col = NULL) {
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
