# What ancestry_sources() does about each other ancestry: it takes off its pull and, if the calls
# can't resolve it from the kept one, fits the tracts of both.

# The tracts of this many people show which reference an ancestry is near.
n_compared_people <- 500

#' The other ancestries of the targets
#'
#' @param masking The shared_masking() of the targets.
#' @return For each pull, its ancestry (`from`) and the `label` of its stand-in in a stack of the
#'   references, the targets and these `layers`. An ancestry that is `unresolved` has a pull for
#'   each of its own references, which may be none.
#' @noRd
find_pulls <- function(x, is_target, masking, sources) {
  is_masked <- is_target & x$rows$masked
  ids <- evenly_spaced(unique(x$rows$id[is_masked]), n_compared_people)
  kept <- as_one_population(select_genotypes(x, which(is_masked & x$rows$id %in% ids)))
  # A merge of 0.2.0 made what was hidden missing.
  if (!length(masking$others) || !length(kept$mask$row)) {
    from <- intersect(masking$others, hidden_tracts)
    return(list(from = from, label = rep(NA_character_, length(from))))
  }
  layers <- lapply(rlang::set_names(masking$others), mask_again, x = kept, calls = masking$calls)
  is_candidate <- !is_target & !is.na(x$rows$pop) & (!x$rows$masked | x$rows$pop %in% sources)
  candidates <- select_genotypes(x, which(is_candidate))
  tracts <- layer_labels(seq_len(length(layers) + 1), "tracts")
  distances <- tract_distances(
    stack_layers(c(list(candidates, kept), unname(layers))), tracts,
    layer_labels(0, unique(candidates$rows$pop))
  )
  is_present <- rowSums(is.finite(distances$f2))[-1] > 0
  sources <- layer_labels(0, sources)
  # The user's trim or threshold would shorten the kept tracts.
  separation <- function(other, pair) {
    both <- list(mask_again(kept, masking$calls, masking$kept), layers[[other]])
    tract_separation(candidates, both, pair)
  }
  f2_between <- function(pair) {
    c(tract_distances(stack_layers(list(candidates)), pair[[1]], pair[[2]])$f2)
  }
  found <- lapply(unname(which(is_present)), function(other) {
    other_references(distances, other, sources, separation, f2_between)
  })
  labels <- lapply(found, `[[`, "labels")
  from <- names(layers)[is_present]
  list(
    from = rep(from, lengths(labels)), label = as.character(unlist(labels)),
    layers = unname(layers), unresolved = from[vapply(found, `[[`, NA, "is_unresolved")]
  )
}

#' The `labels` that stand for one other ancestry, and whether it `is_unresolved`
#'
#' @param distances From the kept tracts, and then from those of each other ancestry.
#' @param separation Measures `other` by a pair of references.
#' @param f2_between Gives the f2 of a pair of references.
#' @noRd
other_references <- function(distances, other, sources, separation, f2_between) {
  f2 <- distances$f2
  tracts <- rownames(f2)
  label <- stand_ins(distances, tracts[[1]], tracts[[other + 1]])
  nearest <- sources[[which.min(f2[1, sources])]]
  # A caller pushes very short tracts far apart, however near their references are.
  is_near <- isTRUE(f2[other + 1, nearest] - f2[1, nearest] < most_unresolved_f2) ||
    (!label %in% c(NA, nearest, tracts) && f2_between(c(nearest, label)) < most_unresolved_f2)
  is_unresolved <- is_near && !label %in% c(NA, nearest) && isTRUE(
    separation(other, c(nearest, if (label %in% tracts) tracts[[2]] else label)) < least_separation
  )
  if (is_unresolved) label <- own_references(f2, tracts[[other + 1]], sources)
  list(labels = label, is_unresolved = is_unresolved)
}

# Two ancestries are unresolved if the best test on a tract's alleles errs over 5% of the time. They
# are then under this many standard deviations apart.
least_separation <- 2 * stats::qnorm(0.95)

# Past an Fst of 0.05, references are too inexact to stand for whole tracts. This is that f2 at
# common SNPs, whose heterozygosity is about a third.
most_unresolved_f2 <- 0.05 / 3

# So many haplotypes give the noise of one to within a few percent.
tested_haplotypes <- 20

#' How many standard deviations apart two ancestries are, on one tract
#'
#' A haplotype's pull is 0 for one ancestry and 1 for the other. Its jackknife error allows for
#' linkage, and is scaled from all its SNPs to the mean tract of the ancestry with shorter tracts.
#'
#' @param tracts The same rows, masked to the kept ancestry and to the other.
#' @param pair What stands for each, in the stack of the `references` and the `tracts`.
#' @noRd
tract_separation <- function(references, tracts, pair) {
  sizes <- lapply(tracts, measure_tracts)
  shorter <- min(vapply(sizes, function(one) sum(one$shown) / sum(one$n_tracts), 0))
  tested <- utils::head(order(-sizes[[1]]$shown), tested_haplotypes)
  kept <- select_genotypes(tracts[[1]], tested)
  kept$rows$pop <- as.character(seq_along(tested))
  plan <- mixture_plan(stack_layers(list(references, kept, tracts[[2]])), NULL)
  target <- match(plan$grouping$genotypes$rows$pop, layer_labels(1, kept$rows$pop))
  errors <- fit_mixtures(plan, target, pair[[1]], pair[[2]])$pull$se
  sqrt(shorter / mean(errors^2 * sizes[[1]]$shown[tested], na.rm = TRUE))
}
