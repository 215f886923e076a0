# The reference that stands for each ancestry.

# mask_ancestry() for the functions that take `keep` alone.
mask_one_ancestry <- function(x, calls, keep, pops, ...) {
  if (is.null(keep)) {
    fail("argument", "{.arg keep} must name an ancestry: {.or {.val {calls$ancestries}}}.")
  }
  mask_ancestry(x, calls, keep, pops, ...)
}

# `x` ready to be stacked with other masks of itself.
as_layer <- function(x) {
  x$rows$pop[is.na(x$rows$pop) & x$rows$masked] <- "Admixed"
  lift_masks(x)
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
n_distance_snps <- 20000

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
  x <- select_genotypes(x, snps = if (length(shown)) evenly_spaced(shown, n_distance_snps) else 1L)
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

# Tracts that stand for themselves must have two draws at this share of the SNPs: the fit loses the
# rest.
least_seen_twice <- 1 / 2

#' What stands for each other ancestry
#'
#' That is the reference nearest to its tracts, if it is nearer to them than to the kept tracts and
#' is not the nearest to those too. Otherwise the tracts stand for themselves, if they can.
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
    seen_twice <- distances$seen_twice[[match(other, rownames(f2))]]
    if (seen_twice >= least_seen_twice) other else NA_character_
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
