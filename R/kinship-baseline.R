# The mismatch that two people would have if they were unrelated: a term for each, less the inner
# product of their ancestries. It is fitted to the pairs among some anchors, with relatives hidden,
# and everyone else is placed by their mismatches with those. src/kinship/mismatch.h defines the
# mismatch, which is about 1 for a typical pair.

# The kinship, and the standard errors, above which a pair is hidden from the baseline.
hidden_kinship <- 0.05
hidden_z <- 3

# A mismatch is half believed where its error is the least kinship that is hidden.
credible_variance <- hidden_kinship^2

#' @param counts From `compare_people()`, with each person's `label` and `person` as numbers.
#' @param is_one_person From `one_person_test()`.
#' @return `left` and `right`, whose rows' inner products are the baseline; and `linkage`, the
#'   variance that pairs have beyond that of unlinked SNPs, over their self-kinships.
#' @noRd
unrelated_baseline <- function(counts, is_one_person) {
  anchors <- counts$anchors
  fit <- fit_anchors(
    counts$to_anchors[anchors, , drop = FALSE], counts$anchor_variance[anchors, , drop = FALSE],
    lapply(counts$people, `[`, anchors), is_one_person
  )
  terms <- .Call(C_place_people, core_job(NULL), list(
    mismatch = counts$to_anchors, variance = counts$anchor_variance, own = fit$terms[, 1],
    design = cbind(1, -scale_columns(fit$terms[, -1, drop = FALSE], fit$signs)),
    credible_variance = credible_variance, hidden_kinship = hidden_kinship, hidden_z = hidden_z
  ))
  terms[anchors, ] <- fit$terms
  c(baseline_factors(terms, fit$signs), list(linkage = fit$linkage))
}

# `terms` has each person's own term, then its ancestry. Batches with different SNPs can be more
# alike between than within, and so an axis of ancestry may have either of the `signs`.
baseline_factors <- function(terms, signs) {
  ancestry <- terms[, -1, drop = FALSE]
  list(
    left = cbind(terms[, 1], 1, ancestry),
    right = cbind(1, terms[, 1], -scale_columns(ancestry, signs))
  )
}

baseline_of <- function(factors, first, second) {
  row_totals(factors$left[first, , drop = FALSE] * factors$right[second, , drop = FALSE])
}

# How far a mismatch is believed over its baseline, from 0 to 1.
credibility <- function(variance) 1 / (1 + variance / credible_variance)

# Relatives are first told from drift without any ancestry, which would take them for a population.
fit_anchors <- function(mismatch, variance, people, is_one_person) {
  n <- nrow(mismatch)
  diag(variance) <- Inf
  belief <- credibility(variance)
  view_of <- function(expected, ...) {
    without_relatives(mismatch, variance, expected, people, is_one_person, ...)
  }
  own <- own_terms(mismatch, belief, rep(0.5, n))
  # Where most pairs are related, heterozygosity is all that shows how unrelated people differ.
  own <- pmax(own, people$heterozygosity / 2)
  # Mostly no pair could be a relative's whatever its drift, which then need not be found.
  heterozygosity <- outer_minima(people$heterozygosity)
  least_excess <- pmax.int(hidden_kinship * heterozygosity, hidden_z * sqrt(variance))
  could_hide <- function(unrelated) any(unrelated - mismatch > least_excess)
  view <- list(is_hidden = FALSE)
  if (could_hide(outer_minima(2 * own))) view <- view_of(outer(own, own, "+"))
  for (pass in seq_len(1 + any(view$is_hidden))) {
    own <- own_terms(mismatch, belief * !view$is_hidden, own)
    view <- view_of(outer(own, own, "+"))
  }
  for (pass in 1:3) {
    fit <- ancestry_axes(view$mismatch, sqrt(mean(belief^2 * pmin.int(variance, 1e6))))
    expected <- do.call(tcrossprod, unname(baseline_factors(fit$terms, fit$signs)))
    was_hidden <- view$is_hidden
    if (!any(was_hidden) && !could_hide(expected)) break
    view <- view_of(expected, has_ancestry = TRUE)
    if (identical(was_hidden, view$is_hidden)) break
  }
  # Half of the squared deviations of a normal variable are below 0.455 of its variance.
  beyond <- ((expected - mismatch)^2 / 0.455 - variance) / tcrossprod(people$self_kinship)
  is_clear <- !view$is_hidden & variance <= stats::quantile(variance, 0.25, names = FALSE)
  fit$linkage <- max(0, stats::median(beyond[is_clear]), na.rm = TRUE)
  fit
}

outer_minima <- function(x) pmin.int(x, rep.int(x, rep.int(length(x), length(x))))

# Weighted least squares for mismatch[i, j] = own[i] + own[j], drawn a little towards `prior`.
own_terms <- function(mismatch, weight, prior) {
  pull <- 1e-3
  normal <- weight + diag(row_totals(weight) + pull, nrow(weight))
  drop(solve(normal, row_totals(weight * mismatch) + pull * prior))
}

# The mismatches among the anchors, in which relatives, noise and the diagonal give way to what is
# `expected` after shared drift.
without_relatives <- function(mismatch, variance, expected, people, is_one_person,
                              has_ancestry = FALSE) {
  excess <- expected - mismatch
  error <- sqrt(variance)
  people$own_mismatch <- diag(expected)
  cells <- which(excess > pmax.int(hidden_kinship / 2, error), arr.ind = TRUE)
  cells <- cells[cells[, 1] < cells[, 2], , drop = FALSE]
  first <- cells[, 1]
  second <- cells[, 2]
  neighbours <- neighbours_of(first, second, excess[cells] - 2 * error[cells], people$label)
  held <- neighbour_pairs(neighbours)
  drift <- private_drift(neighbours, excess[held], error[held], people, is_one_person)
  shared <- sqrt(drift[first] * drift[second])
  within <- people$own_mismatch - drift
  diversity <- pmax(within, people$heterozygosity)
  diversity <- pmin(diversity[first], diversity[second])
  unrelated <- expected[cells] - shared
  # Without ancestry, relatives must also be more alike than either one's own population.
  if (!has_ancestry) unrelated <- pmin(unrelated, diversity)
  is_related <- unrelated - mismatch[cells] >
    pmax(hidden_kinship * diversity, hidden_z * error[cells])
  related <- rbind(cells[is_related, , drop = FALSE], cells[is_related, 2:1, drop = FALSE])
  mismatch <- expected - credibility(variance) * excess
  mismatch[related] <- expected[related] - shared[is_related]
  diag(mismatch) <- within
  list(mismatch = mismatch, is_hidden = replace(array(FALSE, dim(excess)), related, TRUE))
}

# Classical scaling, on the axes that are stronger than `noise` in each cell or a distant relative
# would make them. What weaker ones leave is taken as drift.
ancestry_axes <- function(mismatch, noise) {
  n <- nrow(mismatch)
  means <- rowMeans(mismatch)
  axes <- eigen(outer(means, means, "+") - mean(means) - mismatch, symmetric = TRUE)
  kept <- abs(axes$values) > 0.15 + 2.5 * noise * sqrt(n)
  ancestry <- scale_columns(axes$vectors[, kept, drop = FALSE], sqrt(abs(axes$values[kept])))
  list(terms = cbind(means - mean(means) / 2, ancestry), signs = sign(axes$values[kept]))
}
