# Duplicates and families among the samples of an F2 PCA.

#' Leaves no two related samples to shape the axes
#'
#' A relative leaves its population, whose sampling noise it would make look too small. If it is all
#' that its population has, it stays, and the population is placed from outside the axes.
#'
#' @param labelled From `labelled_genotypes()`.
#' @return `labelled`, with fewer samples in its populations, and: `is_outside`, by population; the
#'   `related` pairs of populations; the `duplicates`, for `place_duplicates()`; and the
#'   `relatives`, for `relatives_line()`.
#' @noRd
separate_relatives <- function(labelled) {
  x <- labelled$genotypes
  rows <- which(x$rows$pop %in% labelled$pops)
  chosen <- autosomes_if_any(select_genotypes(x, rows))
  pop <- match(chosen$rows$pop, labelled$pops)
  if (!is.null(labelled[["groups"]])) chosen$rows$pop <- unname(labelled$groups[pop])
  # The smaller population has more need of its sample.
  families <- find_families(chosen, priority = -tabulate(pop)[pop])
  is_out <- families$set_aside
  is_outside <- tabulate(pop[!is_out], length(labelled$pops)) == 0
  person <- row_people(chosen$rows)
  stays <- !is_out | (is_outside[pop] & person %in% person[!duplicated(pop)])
  pairs <- matrix(replace(pop, !stays, NA)[families$rows], ncol = 2)
  across <- which(is_outside[pairs[, 1]] != is_outside[pairs[, 2]])
  is_lone <- tabulate(pop[stays & !duplicated(person)], length(is_outside)) == 1
  same <- across[families$is_copy[across] & is_lone[pairs[across, 1]] & is_lone[pairs[across, 2]]]
  outer <- ifelse(is_outside[pairs[same, 1]], pairs[same, 1], pairs[same, 2])
  duplicates <- stats::setNames(labelled$pops[rowSums(pairs)[same] - outer], labelled$pops[outer])
  gone <- rows[!stays]
  x <- add_exclusions(x, excluded_rows(x$rows[gone, ], "duplicate or relative of another sample"))
  x$rows$pop[gone] <- NA
  labelled$genotypes <- x
  c(labelled, list(
    is_outside = is_outside, relatives = families[c("pairs", "ids")],
    related = pairs[across, , drop = FALSE], duplicates = duplicates
  ))
}

autosomes_if_any <- function(x) {
  map <- snp_map(x$snps)
  is_autosome <- suppressMessages(find_autosomes(map))[map$chromosomes]
  if (any(is_autosome)) select_genotypes(x, snps = which(is_autosome)) else x
}

# Fitted by new populations: the slope of the new one's sampling noise on the fitted one's, which
# they share through samples that are the same or related.
shared_noise <- function(fit, new, matched) {
  shares <- matrix(0, nrow(fit$rows), length(new$pops))
  # A large population has too little noise to be worth reading each of its samples.
  members <- function(x, pops) {
    pop <- match(x$rows$pop, pops)
    rows <- which(tabulate(pop)[pop] <= 1000)
    list(rows = rows, pop = pop[rows], person = row_people(x$rows[rows, ]))
  }
  old <- members(fit$genotypes, fit$rows$pop)
  now <- members(new$genotypes, new$pops)
  if (!length(old$rows) || !length(now$rows)) {
    return(shares)
  }
  n_snps <- min(2^17, max(2^10, 1e8 %/% (length(old$rows) + length(now$rows))))
  snps <- lapply(matched[c("x", "y", "swapped")], evenly_spaced, n_snps)
  part <- function(x, rows, snps, groups) {
    if (!is.null(groups)) x$rows$pop <- unname(groups[x$rows$pop])
    select_genotypes(x, rows, snps)
  }
  found <- relatives_in_fit(
    part(fit$genotypes, old$rows, snps$x, fit$whole[["groups"]]),
    part(new$genotypes, now$rows, snps$y, new[["groups"]]), old$person, now$person, snps$swapped,
    length(matched$x)
  )
  new_pop <- now$pop[!duplicated(now$person)]
  calls <- attr(found, "calls")
  part_of_pop <- calls / pmax(rowsum(calls, new_pop), 1)[match(new_pop, sort(unique(new_pop)))]
  cell <- old$pop[match(found$old, old$person)] + nrow(shares) * (new_pop[found$new] - 1)
  shares[sort(unique(cell))] <- rowsum(found$share * part_of_pop[found$new], cell)
  shares
}
