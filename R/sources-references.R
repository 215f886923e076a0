# The masks of each ancestry, and the reference that stands for each ancestry.

# Reads the genotypes and calls once, for several masks. Returns the `genotypes` and `calls`, the
# `options` of mask_ancestry(), the ancestries that are `kept` and the `others`, and the `masked`.
open_masks <- function(x, ancestry, keep, pops, options, posteriors, whole = NULL) {
  calls <- ancestry_from(ancestry %||% own_calls(x), posteriors)
  if (is.null(keep)) {
    fail("argument", "{.arg keep} must name an ancestry: {.or {.val {calls$ancestries}}}.")
  }
  is_kept <- kept_ancestries(keep, NULL, calls$ancestries)[[1]]
  is_masking <- rlang::names2(options) %in% names(formals(mask_ancestry))
  x <- rlang::exec(genotypes_from, x, pops, !!!options[!is_masking])
  options <- options[is_masking]
  match_known(whole, x$rows$pop, "population")
  if (length(whole)) options$references <- union(options$references, whole)
  list(
    genotypes = x, calls = calls, options = options,
    kept = calls$ancestries[is_kept], others = calls$ancestries[!is_kept],
    masked = label_unlabelled(rlang::exec(mask_ancestry, x, calls, keep, !!!options))
  )
}

# The samples `ids` under another mask, without the checks that the first has been through.
mask_again <- function(masks, ids, keep, ...) {
  x <- select_genotypes(masks$genotypes, which(masks$genotypes$rows$id %in% ids))
  label_unlabelled(suppressWarnings(classes = "popgeom_warning_ancestry", mask_ancestry(
    x, masks$calls, keep, ...,
    allow_partial = TRUE, check_phase = FALSE
  )))
}

label_unlabelled <- function(x) {
  x$rows$pop[is.na(x$rows$pop) & x$rows$masked] <- "Admixed"
  x
}

as_one_population <- function(x, label = "tracts") {
  x$rows$pop <- rep(label, nrow(x))
  x
}

# The SNPs that the mask leaves to any of the chosen rows. Calls may cover few chromosomes.
shown_snps <- function(x, is_chosen) {
  ranges <- is_chosen[x$mask$row]
  passed <- function(edges) cumsum(tabulate(edges[ranges] + 1L, max(x$records) + 1L))
  which((passed(x$mask$from) - passed(x$mask$to))[x$records + 1L] < sum(is_chosen))
}

# Enough to tell which references are near; among those that these can't part, any will do.
survey_snps <- 20000

#' The f2 from each population of tracts to each reference
#'
#' SNPs count by the tracts' draws, as in the fit.
#'
#' @param x From stack_layers().
#' @param tracts,references Populations of `x`.
#' @return `f2`, tracts by references, and Inf without SNPs; and the share of SNPs at which each of
#'   the tracts is `seen_twice`.
#' @noRd
tract_distances <- function(x, tracts, references) {
  shown <- shown_snps(x, x$rows$pop %in% tracts)
  x <- select_genotypes(x, snps = if (length(shown)) evenly_spaced(shown, survey_snps) else 1L)
  alleles <- allele_frequencies(
    new_grouping(x, c(tracts, references), auto_only = TRUE)
  )
  n <- alleles$counts
  p <- replace(alleles$afs, n == 0, 0)
  noise <- p * (1 - p) / pmax(n - 1, 1)
  of_tracts <- function(values) values[, seq_along(tracts), drop = FALSE]
  is_known <- (n >= 2)[, -seq_along(tracts), drop = FALSE]
  total <- function(left, right = NULL) {
    right <- if (is.null(right)) is_known else right[, -seq_along(tracts), drop = FALSE] * is_known
    crossprod(of_tracts(left), right)
  }
  # Tracts that never overlap borrow the heterozygosity that the others show.
  own <- (colSums(n * noise) + sum(n * noise) / max(sum(n >= 2), 1)) / (colSums(n >= 2) + 1)
  squares <- total(n * p^2) - 2 * total(n * p, p) + total(n, p^2 - noise)
  f2 <- (squares - own[seq_along(tracts)] * total(n > 0)) / total(n)
  dimnames(f2) <- list(tracts, references)
  list(f2 = replace(f2, is.na(f2), Inf), seen_twice = colMeans(of_tracts(n) >= 2))
}

#' What stands for each other ancestry
#'
#' That is the reference nearest to its tracts, if it is nearer to them than to the kept tracts and
#' is not the nearest to those too. Otherwise the tracts stand for themselves. They must then cover
#' half of the SNPs, as the fit loses the rest.
#'
#' @param kept,others Rows of the tract_distances().
#' @return A population of the stack for each of `others`, or NA.
#' @noRd
stand_ins <- function(distances, kept, others) {
  f2 <- distances$f2
  vapply(others, USE.NAMES = FALSE, FUN.VALUE = "", function(other) {
    nearest <- which.min(f2[other, ])
    if (isTRUE(f2[other, nearest] < f2[kept, nearest] & nearest != which.min(f2[kept, ]))) {
      return(colnames(f2)[[nearest]])
    }
    if (distances$seen_twice[[match(other, rownames(f2))]] >= 0.5) other else NA_character_
  })
}

# More references of one ancestry would widen the errors, and seldom move the estimates.
most_own_references <- 5

# The references, but for those `taken`, that are nearer to these `tracts` than to any others in the
# rows of `f2`. The nearest come first.
own_references <- function(f2, tracts, taken = NULL) {
  is_own <- is.finite(f2[tracts, ]) & f2[tracts, ] <= apply(f2, 2, min)
  own <- colnames(f2)[is_own][order(f2[tracts, is_own])]
  utils::head(setdiff(own, taken), most_own_references)
}

# The names that users know for populations of a stack: NA for tracts.
reference_names <- function(labels) {
  ifelse(startsWith(labels, "0 "), substring(labels, 3), NA_character_)
}
