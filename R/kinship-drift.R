# Members of a small, drifted population are alike as relatives are. Two things tell them apart.
# Drift makes a person's own two alleles as alike as those of two members. And in a population all
# are alike, while a family has members, such as the parents, who are not.

#' The people with whom each one is compared
#'
#' @param first,second,closeness The pairs that are at all close.
#' @param label Each person's population as a number, or NA.
#' @return Matrices with a row for each person, and NA for nobody: its four `nearest`; `beyond`, the
#'   nearest of those; the six that are `next_nearest`; and up to six `mates` with its label.
#' @noRd
neighbours_of <- function(first, second, closeness, label) {
  n <- length(label)
  person <- c(first, second)
  by_person <- order(person, -c(closeness, closeness))
  rank <- sequence(tabulate(person, n))
  kept <- by_person[rank <= 10]
  near <- matrix(NA_integer_, n, 10)
  near[cbind(person[kept], rank[rank <= 10])] <- c(second, first)[kept]
  nearest <- near[, 1:4, drop = FALSE]
  beyond <- matrix(nearest[c(nearest), ], n)
  beyond[beyond == row(beyond) | is.na(nearest[, 4])] <- NA
  near[is.na(near[, 10]), ] <- NA
  mates <- label_mates(label, 6)
  mates[is.na(nearest[, 1]), ] <- NA
  list(nearest = nearest, beyond = beyond, next_nearest = near[, 5:10, drop = FALSE], mates = mates)
}

# Others of each one's label, at even steps around it. Files often list a family together.
label_mates <- function(label, most) {
  by_label <- order(label)
  sizes <- tabulate(label)
  size <- sizes[label]
  start <- (cumsum(sizes) - sizes)[label]
  steps <- outer(pmax(1, (size - 1) %/% most), seq_len(most))
  steps[steps >= size] <- NA
  matrix(by_label[start + (order(by_label) - start - 1 + steps) %% size + 1], length(label))
}

# Each person with each of its neighbours, as two columns. Some are NA.
neighbour_pairs <- function(neighbours) {
  others <- do.call(cbind, neighbours)
  cbind(c(row(others)), c(others))
}

row_minima <- function(x) do.call(pmin.int, c(lapply(seq_len(ncol(x)), \(j) x[, j]), na.rm = TRUE))

#' The drift that each person shares with its population and that the baseline lacks
#'
#' @param neighbours From `neighbours_of()`.
#' @param excess,error For each of `neighbour_pairs()`, how far the mismatch lies below the
#'   baseline, and its standard error.
#' @param people Each one's `heterozygosity`, `missing` share, and `own_mismatch`, the baseline with
#'   itself; and its `label` and `person` as numbers.
#' @param is_one_person From `one_person_test()`.
#' @return In units of the mismatch.
#' @noRd
private_drift <- function(neighbours, excess, error, people, is_one_person) {
  n <- length(people$own_mismatch)
  part <- rep(names(neighbours), vapply(neighbours, ncol, 0L))
  dim(excess) <- dim(error) <- c(n, length(part))
  # `z` offsets the chance by which the least of several is low, or the nearest are near.
  least <- function(parts, z, needed) {
    cells <- excess[, part %in% parts, drop = FALSE] + z * error[, part %in% parts, drop = FALSE]
    replace(row_minima(cells), is.na(needed), 0)
  }
  # Five who are all alike are a population, unless their circle has two strangers.
  in_circle <- least(c("nearest", "beyond"), 2, neighbours$nearest[, 4])
  in_circle <- row_minima(cbind(in_circle, matrix(in_circle[neighbours$nearest], n)))
  in_circle <- pmin(in_circle, least("nearest", 0, neighbours$nearest[, 4]))
  # Or unless they are as alike as siblings, among others of their label. A label that all have
  # says nothing.
  is_among_others <- least("mates", 0, neighbours$mates[, 4]) < in_circle / 3 &
    !is.na(neighbours$mates[, 4]) & length(unique(people$label)) > 1
  is_sibship <- is_among_others & in_circle > degree_limits[[2]] * people$own_mismatch &
    in_circle < degree_limits[[1]] * people$own_mismatch
  in_circle[is_sibship] <- 0
  # A child by an outsider brings strangers into a circle. So eleven are a population anyway, as
  # are three with a label.
  drift <- pmax(
    in_circle,
    least(c("nearest", "next_nearest"), -1.5, neighbours$next_nearest[, 1]),
    least("mates", 1, neighbours$mates[, 2]), 0
  )
  homozygosity <- people$own_mismatch - people$heterozygosity
  # Libraries of one person differ half as often as strangers do.
  is_half <- abs(excess[, part == "nearest", drop = FALSE] / people$own_mismatch - 0.5) < 0.1
  is_half[is.na(is_half)] <- FALSE
  is_half[(row_totals(is_half + 0) < 2)[neighbours$nearest] %in% TRUE] <- FALSE
  for (one in which(row_totals(is_half + 0) > 1 & pmin(drift, homozygosity) > 0.1)) {
    alike <- c(one, neighbours$nearest[one, is_half[one, ]])
    if (is_one_person(people$person[alike])) drift[one] <- 0
  }
  is_shallow <- why_homozygous(people, people$own_mismatch - drift)$is_shallow
  is_drift <- which(excess[, 1] + error[, 1] > homozygosity - 0.05 & !is_shallow)
  drift[is_drift] <- homozygosity[is_drift]
  # Outgroups are far from everyone, which is no sign that their own population is diverse.
  diversity <- sort(people$own_mismatch - drift, decreasing = TRUE)
  drift <- pmax(drift, people$own_mismatch - 1.05 * diversity[[min(5, ceiling(n / 2))]])
  pmax(pmin(drift, homozygosity, 0.95 * people$own_mismatch), 0)
}

#' Why each person has fewer heterozygotes than its population's `diversity`
#'
#' If the reads at a SNP are Poisson and none is seen with the chance m, both alleles are seen at
#' (1 - m^0.5)^2 of the heterozygotes, and 2 m^0.5 / (1 + m^0.5) of those called are lost. Uneven
#' depth loses fewer. Gaps that people with all their heterozygotes have too are not from depth.
#'
#' @return `is_shallow`, if it lacks about what its missing calls imply; `is_inbred`, if it lacks
#'   more, but is not haploid.
#' @noRd
why_homozygous <- function(people, diversity) {
  lost <- 1 - people$heterozygosity / pmax(diversity, 1e-9)
  usual <- max(0, stats::median(people$missing[lost < 0.02]), na.rm = TRUE)
  implied <- 2 - 2 / (1 + sqrt(pmax(people$missing - usual, 0)))
  is_beyond <- lost > 1.2 * implied + 0.01
  list(is_shallow = lost > 0.6 * implied & !is_beyond, is_inbred = is_beyond & lost < 0.95)
}

#' How people compare with the eight nearest anchors who are strangers to them
#'
#' Where the anchors have a person's population, it differs from those as they do from each other.
#' Elsewhere the baseline lacks the drift that it shares with others from its part of the world.
#'
#' @param some The people to judge.
#' @return For each person, or NA if not among `some`: its `mismatch` with those anchors, and
#'   whether it `is_spanned`.
#' @noRd
among_strangers <- function(some, counts, baseline) {
  anchors <- counts$anchors
  right <- baseline$right[anchors, , drop = FALSE]
  among <- tcrossprod(baseline$left[anchors, , drop = FALSE], right)
  mismatch <- within <- rep(NA_real_, nrow(counts$to_anchors))
  label <- counts$people$label
  for (one in some) {
    expected <- drop(right %*% baseline$left[one, ])
    is_stranger <- expected - counts$to_anchors[one, ] < hidden_kinship
    strangers <- which(is_stranger & !label[anchors] %in% label[one])
    near <- utils::head(strangers[order(expected[strangers])], 8)
    mismatch[one] <- mean(expected[near])
    within[one] <- mean(among[near, near, drop = FALSE][upper.tri(diag(length(near)))])
  }
  list(mismatch = mismatch, is_spanned = (abs(mismatch / within - 1) < 0.025) %in% TRUE)
}

# The pairs within each label of three or four whose heterozygosity can't vouch for them.
small_label_pairs <- function(label, heterozygosity) {
  is_small <- tabulate(label)[label] %in% 3:4 & heterozygosity < 0.75
  unique_pairs(neighbour_pairs(list(label_mates(replace(label, !is_small, NA), 3))))
}
