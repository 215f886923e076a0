# The kinship of the pairs that the search has kept, and whether drift could explain it.

# `pairs` has each person with its `neighbours`. No two who are `is_old` were screened together.
kinship_of <- function(counts, pairs, neighbours, is_old, is_one_person, z) {
  first <- pairs[, 1]
  second <- pairs[, 2]
  n <- nrow(counts$to_anchors)
  baseline <- unrelated_baseline(counts, is_one_person)
  people <- counts$people
  people$own_mismatch <- baseline_of(baseline, seq_len(n), seq_len(n))
  excess <- baseline_of(baseline, first, second) - counts$mismatch
  held <- match_pairs(neighbour_pairs(neighbours), pairs)
  error <- sqrt(counts$variance[held])
  drift <- private_drift(neighbours, excess[held], error, people, is_one_person)
  homozygosity <- pmax(people$own_mismatch - people$heterozygosity, 0)
  # Two people can share no more than this, as covariances go.
  shared <- sqrt(drift[first] * drift[second])
  shared <- ifelse(is_old[first], pmin(drift[second], homozygosity[first]), shared)
  diversity <- pmax((people$own_mismatch[first] + people$own_mismatch[second]) / 2 - shared, 1e-9)
  kinship <- (excess - shared) / diversity
  own_excess <- people$own_mismatch[first] - shared - (1 - people$self_kinship[first])
  linkage <- baseline$linkage * people$self_kinship[first] * people$self_kinship[second]
  se <- sqrt(counts$variance + linkage) / diversity
  self_kinship <- pmax(own_excess / diversity, 0.25)
  is_inbred <- why_homozygous(people, people$own_mismatch - drift)$is_inbred
  heterozygosity <- pmax(people$heterozygosity[first], people$heterozygosity[second])
  could_be_drift <- counts$mismatch > heterozygosity
  size <- pmax(people$size[first], people$size[second])
  is_open <- (could_be_drift & size < 5 & kinship < degree_limits[[1]]) %in% TRUE
  is_mate <- people$label[first] == people$label[second]
  strangers <- among_strangers(unique(c(pairs[is_open, ])), counts, baseline)
  is_abroad <- !is_mate & !strangers$is_spanned[first] & !strangers$is_spanned[second]
  may_be_drift <- could_be_drift & (is_inbred[first] | is_inbred[second]) |
    is_open & (is_abroad | size == 2 & is_mate)
  # Three or four with a label were taken for a population, but may as well be siblings.
  apart <- (strangers$mismatch[first] + strangers$mismatch[second]) / 2
  as_family <- 1 - counts$mismatch / apart
  is_absorbed <- kinship < z * se & as_family - kinship > degree_limits[[3]]
  sibs <- which(is_open & is_mate & size > 2 & is_absorbed & as_family > degree_limits[[2]])
  kinship[sibs] <- as_family[sibs]
  se[sibs] <- se[sibs] * diversity[sibs] / apart[sibs]
  may_be_drift[sibs] <- TRUE

  alike <- concordance(people, first, second, counts$mismatch, counts$shared, z)
  missed <- which(alike$is_copy & pmin(kinship, 1) <= pmax(degree_limits[[1]], z * se))
  kinship[missed] <- self_kinship[missed] <- 0.5
  se[missed] <- pmin(se[missed], alike$se[missed], na.rm = TRUE)
  list(
    self_kinship = self_kinship, kinship = kinship, se = se,
    n = as.integer(round(counts$shared)), overlap = counts$shared / people$calls[second],
    is_copy = alike$is_copy, may_be_drift = may_be_drift & !alike$is_copy
  )
}
