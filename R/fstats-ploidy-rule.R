# The one rule for a sample's ploidy; see ?sample_ploidy.

# The rule reads this many runs of SNPs, of at most this length.
probe <- list(runs = 64, length = 1024)

# n samples that lack the share F of their heterozygotes have f2 too large by about F / 10n. That is
# let pass up to 1e-4, and F up to 2%, which large outbred samples reach through remote kinship. Of
# the median human population's heterozygotes, the most drifted keep about 70%.
deficit <- list(gross = 0.5, alone = 0.7, per_sample = 0.001, most_passed = 0.02, z = 4)

#' The ploidy of two_slot_samples(), from some SNPs
#'
#' @param is_main Whether these SNPs are the autosomes, or stand in for them. Elsewhere a sample
#'   that is declared diploid may still have one copy.
#' @return A list of each sample's `ploidy`, its `reason`, and its `expected` heterozygosity.
#' @noRd
judge_ploidy <- function(grouping, samples, snps, is_main = TRUE) {
  declared <- samples$declared
  if (!is_main) declared[declared == 2] <- NA
  if (!length(snps) || !length(declared)) {
    return(list(ploidy = rep(2L, length(declared)), reason = character(), expected = numeric()))
  }
  counts <- probe_samples(grouping, samples, snps)
  # Without a heterozygote, a sample needs no yardstick.
  is_unknown <- is.na(counts$expected) | counts$is_alone
  counts$expected[is_unknown] <- if (any(is_unknown & counts$heterozygotes > 0)) {
    typical_heterozygosity(grouping, snps)
  } else {
    NA
  }
  most <- ifelse(counts$is_alone, deficit$alone, deficit$gross) * counts$calls *
    replace(counts$expected, is.na(counts$expected), 0)
  is_short <- stats::ppois(counts$heterozygotes, most) < 0.001
  is_rest <- !is_short & is.na(declared)
  # Otherwise one pseudo-haploid would make its whole population look inbred.
  if (any(counts$is_inbred & is_rest & counts$group %in% counts$group[!is_rest])) {
    rest <- probe_samples(without(grouping, samples, !is_rest), lapply(samples, `[`, is_rest), snps)
    counts$is_inbred[is_rest] <- rest$is_inbred
  }
  together <- ifelse(counts$is_alone, -seq_along(is_rest), counts$group)
  has_few <- stats::ave((counts$heterozygotes - most) * is_rest, together, FUN = sum) <= 0
  reason <- rep("heterozygous as expected", length(is_rest))
  reason[has_few | counts$is_inbred] <- "population has too few heterozygotes"
  reason[is_short | (has_few & counts$is_alone)] <- "too few heterozygotes"
  reason[counts$calls == 0 & has_few] <- "no calls"
  reason[!is.na(declared)] <- "declared"
  ploidy <- ifelse(is.na(declared), 2L - (is_short | has_few | counts$is_inbred), declared)
  list(ploidy = ploidy, reason = reason, expected = counts$expected)
}

# That of the median population, or else how often lone samples differ, if that is less. It is from
# all the data, so that a sample's ploidy does not depend on which populations a call names.
typical_heterozygosity <- function(grouping, snps) {
  x <- grouping$everyone
  pop <- match(x$rows$pop, unique(x$rows$pop))
  sample <- sample_numbers(x$rows)
  is_first <- !duplicated(sample)
  rank <- data.table::rowidv(pop[is_first])[match(sample, sample[is_first])]
  is_read <- pop %in% evenly_spaced(unique(pop), 64) & rank <= ifelse(is.na(x$rows$pop), 64, 4)
  x <- select_genotypes(x, rows = which(is_read))
  some <- new_grouping(x, unique(x$rows$pop), FALSE, grouping$cluster)
  samples <- two_slot_samples(some$genotypes$rows, match(some$genotypes$rows$pop, some$pops))
  counts <- probe_samples(some, samples, snps)
  rates <- replace(counts$expected, duplicated(counts$group), NA)
  sort(c(stats::median(rates[!counts$is_alone], na.rm = TRUE), rates[counts$is_alone]))[1]
}

without <- function(grouping, samples, is_out) {
  grouping$slot_pops[c(samples$slot[is_out], samples$slot[is_out] + 1L)] <- -1L
  grouping
}

#' What the rule needs of each sample
#'
#' Samples that are alone in their population, or have none, are compared with each other.
#'
#' @return A list: `calls` and `heterozygotes`; the `expected` heterozygosity; the `group`; whether
#'   the sample `is_alone`; and whether its population clearly lacks heterozygotes, `is_inbred`.
#' @noRd
probe_samples <- function(grouping, samples, snps) {
  n_pops <- length(grouping$pops)
  n_draws <- tabulate(grouping$slot_pops + 1L, n_pops) - tabulate(samples$pop, n_pops)
  group_of <- ifelse(n_draws < 2 | is.na(grouping$pops), n_pops + 1L, seq_len(n_pops))
  grouping$slot_pops <- c(-1L, group_of - 1L)[grouping$slot_pops + 2L]
  grouping$pops <- seq_len(n_pops + 1)
  lengths <- diff(round(seq(0, length(snps), length.out = min(probe$runs, length(snps)) + 1)))
  read <- pmin(lengths, probe$length)
  snps <- snps[sequence(read, cumsum(lengths) - lengths + 1)]
  counts <- count_heterozygotes(grouping, samples, snps, read)
  by_run <- function(sum) counts$pops[seq(sum, by = 3, length.out = n_pops + 1), , drop = FALSE]
  n_compared <- row_totals(by_run(1))
  rate <- replace(row_totals(by_run(3)) / n_compared, n_compared < 100, NA)
  lacking <- estimate_sums(new_block_sums(by_run(3) - by_run(2), read, by_run(1), by_run(3)))
  least <- pmin(deficit$per_sample * c(n_draws, 0), deficit$most_passed)
  is_inbred <- lacking$est > least & (lacking$se == 0 | z_scores(lacking) > deficit$z)
  group <- group_of[samples$pop]
  c(counts[c("calls", "heterozygotes")], list(
    expected = rate[group], group = group, is_alone = group > n_pops,
    is_inbred = is_inbred[group] %in% TRUE & group <= n_pops
  ))
}

# The `pops` of pg_count_heterozygotes(), and the `calls` and `heterozygotes` of two_slot_samples().
count_heterozygotes <- function(grouping, samples, snps, lengths = NULL) {
  grouping$parts <- NULL
  grouping$joined <- cbind(seq_along(grouping$slot_pops) %in% samples$slot)
  grouping$ignores_halves <- FALSE
  counts <- sweep_grouping(
    grouping, sweep_ploidy, list(), snps, lengths, join = join_sums("slots", cbind)
  )
  of_samples <- counts$slots[samples$slot, , drop = FALSE]
  list(pops = counts$pops, calls = of_samples[, 1], heterozygotes = of_samples[, 2])
}

# admixtools' rule: a sample is diploid if it has a heterozygote among the first SNPs.
window_ploidy <- function(grouping, samples, window) {
  snps <- seq_len(min(if (isTRUE(window)) 1000 else window, ncol(grouping$genotypes)))
  1L + (count_heterozygotes(grouping, samples, snps)$heterozygotes > 0)
}
