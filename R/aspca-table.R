#' One row per person: ancestry fractions and ancestry-specific PCs
#'
#' Joins the global ancestry of everyone in the calls with their scores in one [aspca()] fit for
#' each ancestry. By default the table is ready as covariates of an association test; with
#' `covariates = FALSE` it has the plain numbers, for a paper's supplement.
#'
#' A person's fraction of an ancestry is its share of the length of their tracts of known ancestry.
#' Their score is the mean of their haplotypes' scores, weighted by how much each observes.
#'
#' @section Covariates:
#' Where someone's European ancestors came from matters to a trait in proportion to how much of the
#' genome they gave. So each PC is **multiplied by the person's fraction** of its ancestry, after it
#' has been centred on the cohort. Someone without that ancestry then has exactly 0, and a noisy
#' score from a few short tracts counts for little. Each such column is scaled to a standard
#' deviation of 1. No cell is missing, so the regression loses nobody: a person who has an ancestry
#' but is not in its fit gets 0 too, the cohort's mean, and a message names any who have over 5%.
#'
#' Fractions sum to 1, which a regression with an intercept cannot take. So that of the commonest
#' ancestry is left out, as is any column that does not vary.
#'
#' PLINK knows a person by their family id too, so give the cohort's `.fam` or `.psam` as `fam`:
#'
#' ```
#' table <- ancestry_table(calls, fits, fam = "cohort.fam")
#' write.table(table, "covariates.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
#' plink2 --bfile cohort --pheno traits.tsv --covar covariates.tsv --glm hide-covar
#' ```
#'
#' @param ancestry The calls: what [read_ancestry()] or [as_ancestry()] takes or returns.
#' @param fits A fit of masked genotypes from [aspca()], or a list of them. Each knows its ancestry.
#'   One saved by an earlier popgeom does not: name it in the list, as in `list(AFR = fit)`.
#' @param k The number of PCs from each fit: one number, or one for each. A message names those that
#'   are not structure; see [aspca()].
#' @param covariates Whether to shape the table for a regression. If `FALSE`, it has every fraction,
#'   the scores as the fits have them, and `NA` for a person who is not in a fit.
#' @param fam The `.fam` or `.psam` of the association test. It can be left out if that has no
#'   family ids, or only `0`. A message names its samples that have no calls.
#' @return A tibble with a row for each person in the calls: `FID`, if `fam` is given; `IID`, which
#'   is PLINK's name for the id; a fraction for each ancestry, such as `AFR`; and PCs such as
#'   `AFR_PC1`. Blanks in these names become `_`.
#' @seealso [summary()][as_ancestry] of the calls, for shares by chromosome.
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
#' calls <- read_ancestry(popgeom_example("msp"))
#' forest <- aspca(genotypes, calls, "Forest", panel = c("Alder", "Cedar", "Fir", "Willow"), k = 2)
#' stone <- aspca(genotypes, calls, "Stone", panel = c("Flint", "Granite", "Marble"), k = 2)
#' ancestry_table(calls, list(forest, stone))
#' @export
ancestry_table <- function(ancestry, fits = list(), k = 2, covariates = TRUE, fam = NULL) {
  check_flag(covariates)
  fits <- checked_fits(fits)
  if (!length(k) %in% c(1, length(fits))) {
    fail("argument", "{.arg k} must be one number, or one for each of the {length(fits)} fit{?s}.")
  }
  for (each in k) check_number(each, min = 1, whole = TRUE, arg = "k")
  calls <- named_calls(ancestry_from(ancestry), fits)
  fractions <- known_fractions(calls)
  ids <- rownames(fractions)
  scores <- Map(person_scores, fits, names(fits), k, list(ids), list(calls$ancestries))
  scores <- do.call(c, unname(scores))
  twice <- names(scores)[duplicated(names(scores))]
  if (length(twice)) fail("argument", "{.arg fits} has more than one fit of {.val {twice}}.")
  pcs <- Map(function(scores, kept) {
    parts <- if (kept %in% colnames(fractions)) kept else strsplit(kept, "+", fixed = TRUE)[[1]]
    share <- rowSums(fractions[, match_known(parts, colnames(fractions), "ancestry"), drop = FALSE])
    colnames(scores) <- paste0(kept, "_", colnames(scores))
    if (covariates) weighted_scores(scores, share, kept) else scores
  }, scores, names(scores))
  if (covariates) fractions <- regression_fractions(fractions)
  values <- do.call(cbind, c(list(fractions), unname(pcs)))
  if (covariates) values <- values[, apply(values, 2, function(x) any(x != x[[1]])), drop = FALSE]
  columns <- lapply(seq_len(ncol(values)), function(column) unname(values[, column]))
  names(columns) <- gsub("\\s+", "_", colnames(values))
  columns <- c(if (!is.null(fam)) family_ids(ids, fam), list(IID = ids), columns)
  names(columns) <- make.unique(names(columns), sep = "_")
  tibble::new_tibble(columns, nrow = length(ids))
}

# A list of the `FID` of each of `ids`; 0, as PLINK has it, where the file gives none.
family_ids <- function(ids, fam) {
  check_string(fam)
  check_file(fam)
  cells <- sample_file_cells(fam, if (grepl("[.]psam([.]gz)?$", fam)) "psam" else "fam")
  listed <- cells[, "iid"]
  twice <- intersect(ids, listed[duplicated(listed)])
  if (length(twice) || !any(ids %in% listed)) {
    fail("data", c(
      "{.file {fam}} must list the people of the calls, each once.",
      x = if (length(twice)) "It repeats {.val {twice}}." else "It has none of them."
    ))
  }
  uncalled <- setdiff(listed, ids)
  if (length(uncalled)) {
    cli::cli_inform(c("!" = "{count_of(length(uncalled), 'sample')} of {.file {fam}} without calls
      will be left out of a regression: {first_few(uncalled)}."))
  }
  families <- if ("fid" %in% colnames(cells)) unname(cells[match(ids, listed), "fid"])
  list(FID = replace(families %||% rep("0", length(ids)), is.na(families), "0"))
}

# A list of masked fits, up to date, whose names are "" where the user gave none.
checked_fits <- function(fits) {
  if (is.object(fits) || !is.list(fits)) fits <- list(fits)
  stats::setNames(lapply(fits, function(fit) {
    check_class(fit, "popgeom_aspca", "a fit from aspca(), or a list of them", "fits")
    fit <- up_to_date(fit)
    if (!any(fit$genotypes$rows$masked)) {
      fail("argument", "Each of {.arg fits} must be of one ancestry, but one has no masked rows.")
    }
    fit
  }), rlang::names2(fits))
}

# The calls, with the ids that the genotypes have.
named_calls <- function(calls, fits) {
  if (calls$anonymous) {
    fail("data", c(
      "The calls do not name their samples.",
      i = "Read them with {.code read_ancestry(samples = )}."
    ))
  }
  known <- unlist(lapply(fits, function(fit) c(fit$rows$id, exclusions(fit)$id)))
  if (calls$undotted) calls$homologs$id <- with_dots(calls$homologs$id, unique(as.character(known)))
  calls
}

# People by ancestries. A person with no tract of known ancestry has NaN.
known_fractions <- function(calls) {
  shares <- summary(calls)
  shares <- shares[!is.na(shares$ancestry), ]
  names <- list(unique(shares$id), calls$ancestries)
  proportions(matrix(shares$share, length(names[[1]]), byrow = TRUE, dimnames = names), 1)
}

# For each ancestry that the fit keeps, the people `ids` by its first `k` PCs; NA outside the fit.
person_scores <- function(fit, name, k, ids, known) {
  rows <- fit$genotypes$rows
  rows <- rows[!duplicated(row_points(rows, fit$individuals)), ]
  kept <- rows[["kept"]] %||% ifelse(rows$masked, name, NA)
  if (any(kept %in% "")) {
    fail("argument", c(
      "A fit from an earlier popgeom does not know its ancestry.",
      i = "Name it in {.arg fits}, as in {.code list(AFR = fit)}."
    ))
  }
  ancestries <- unique(kept[!is.na(kept)])
  if (nzchar(name) && !name %in% ancestries && name %in% known) {
    fail("argument", "{.arg fits} calls a fit {.val {name}}, but it is of {.val {ancestries}}.")
  }
  if (!any(rows$id[!is.na(kept)] %in% ids)) {
    fail("data", "The calls lack a fit's masked samples, such as {.val {rows$id[rows$masked][1]}}.")
  }
  scores <- fit$scores[, leading_pcs(fit, k), drop = FALSE]
  announce_table_pcs(fit, k, ancestries)
  lapply(rlang::set_names(ancestries), function(each) {
    own <- which(kept %in% each & !is.na(scores[, 1]))
    weight <- fit$rows$fraction[own]
    means <- rowsum(weight * scores[own, , drop = FALSE], rows$id[own]) /
      c(rowsum(weight, rows$id[own]))
    `rownames<-`(means[match(ids, rownames(means)), , drop = FALSE], ids)
  })
}

announce_table_pcs <- function(fit, k, ancestries) {
  notes <- c(
    if (k > ncol(fit$scores)) paste0("there is no PC", ncol(fit$scores) + 1),
    if (length(ancestries) > 1) "these ancestries share their axes",
    kind_phrases(fit, leading_pcs(fit, k))
  )
  if (length(notes)) {
    cli::cli_inform(c(i = "In the fit of {.val {ancestries}}, {paste(notes, collapse = '; ')}."))
  }
}

# The `share` of an ancestry times its centred scores. Centring by the squared share makes a column
# orthogonal to the share, and changes no regression that has both.
weighted_scores <- function(scores, share, kept) {
  is_known <- !is.na(scores[, 1]) & !is.na(share)
  lacking <- rownames(scores)[which(!is_known & share > 0.05)]
  if (length(lacking)) {
    cli::cli_inform(c(i = "{count_of(length(lacking), 'person', 'people')} with over 5% of
      {.val {kept}} but no score in its fit got the cohort's mean: {first_few(lacking)}."))
  }
  scores[!is_known, ] <- share[!is_known] <- 0
  centre <- colSums(share^2 * scores) / max(sum(share^2), 1e-300)
  values <- share * (scores - down_columns(centre, scores))
  scale_columns(values, 1 / pmax(apply(values, 2, stats::sd), 1e-12, na.rm = TRUE))
}

# Without the commonest ancestry. A person with no known tract gets the means.
regression_fractions <- function(fractions) {
  means <- colMeans(fractions, na.rm = TRUE)
  fractions[is.na(fractions)] <- down_columns(means, fractions)[is.na(fractions)]
  fractions[, -which.max(means), drop = FALSE]
}
