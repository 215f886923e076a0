# Arrays of populations that lack different SNPs. Their sums of f2 must give unbiased f3 and f4, so
# each population has one own term, and each pair a centred product (src/fstats/centre.h).

# By population: whether so few SNPs show two alleles that its sampling noise is unknown.
is_uncorrected <- function(plan) {
  selection <- plan$selection
  is_lone <- selection$seen_twice < pmin(fewest_snps, selection$seen / 2)
  is_lone & plan$options$apply_corr & plan$options$estimator == "unbiased"
}

# By population: the alleles that a SNP needs to enter its own term.
own_min_counts <- function(plan) {
  corrects <- plan$options$apply_corr && plan$options$estimator == "unbiased"
  1L + (corrects & !is_uncorrected(plan))
}

has_gaps <- function(plan, statistic) {
  needs_two <- switch(statistic,
    f2 = own_min_counts(plan) > 1,
    ap = FALSE,
    fst = TRUE
  )
  selection <- plan$selection
  any(selection$seen < selection$n_tested | (needs_two & selection$seen_twice < selection$n_tested))
}

# As pair_blocks(), with each pair's blocks weighing by its own SNPs.
evened_blocks <- function(plan, selection, statistic, pairs, with_counts) {
  n_pops <- length(plan$grouping$pops)
  distinct <- distinct_pairs(pairs, n_pops)
  is_self <- pairs[, 1] == pairs[, 2]
  if (statistic == "fst") {
    pass <- sum_pairs(plan, selection, "fst", distinct$pairs, 2L)
  } else {
    pass <- centred_pass(plan, selection, statistic, distinct$pairs)
  }
  sums <- as_block_sums(pass, selection$lengths, cells = cbind(distinct$cell))
  totals <- cell_totals(sums)
  is_own <- seq_along(totals$est) <= n_pops
  scales <- rep(1, length(is_own))
  if (statistic != "fst" && !pass$is_scaled) {
    scales <- 1 / diversity_ratios(pass$levels, distinct$pairs, totals$n_snps)
  }
  # In the array, a pair's one block would pass for many that agree.
  scales[totals$n_blocks < min(2, length(sums$lengths)) & !is_own] <- NA
  has_own <- totals$n_snps[is_own] > 0
  if (statistic == "f2") {
    # In one order, so that the array is symmetric to the last bit.
    ends <- cbind(pmin(pairs[, 1], pairs[, 2]), pmax(pairs[, 1], pairs[, 2]))
    sums$cells <- cbind(sums$cells, ends * has_own[ends])
    sums$factors <- c(1, 1, 1)
  }
  if (statistic == "ap") sums$factors <- -1 / 2
  sums$cells[is_self, ] <- 0L
  table <- list(
    values = sums_by_block(sums, scales),
    support = lapply(totals[c("n_snps", "n_blocks")], `[`, distinct$cell),
    counts = if (with_counts) sums$n_snps[distinct$cell, , drop = FALSE],
    uncorrected = if (statistic == "f2") is_uncorrected(plan) | !has_own
  )
  # A constant cancels in every f4. This one gives the products their usual size.
  if (statistic == "ap") table$values <- table$values + (1 / 2 - mean_diversity(pass$levels))
  table
}

most_anchors <- 16L

# Populations with two alleles at every SNP, which need no pilot; or else an even choice of the
# fuller ones. The very fullest may all be of one array, whose SNPs would then set every centre.
choose_centre <- function(plan) {
  selection <- plan$selection
  ranked <- order(-selection$seen - selection$seen_twice, -most_draws(plan$grouping))
  ranked <- ranked[selection$seen[ranked] >= selection$seen[[ranked[[min(2, length(ranked))]]]] / 2]
  n_full <- sum(selection$seen_twice == selection$n_tested)
  if (n_full >= 2) ranked <- utils::head(ranked, min(most_anchors, n_full))
  evenly_spaced(ranked, most_anchors)
}

# Where gaps follow frequency: the relative change of diversity that counts, the least share of the
# SNPs worth keeping without gaps, and the anchors that a SNP needs. See vignette("methods").
ascertainment <- list(diversity = 0.02, least_kept = 1 / 4, anchors = 6, least_shared = 1 / 8)

# The plan of an array without the SNPs that would bias it, where gaps follow frequency.
keep_safe_snps <- function(plan) {
  anchors <- choose_centre(plan)
  is_missing <- has_flaw(plan$selection$flaws, "maxmiss")
  # Such SNPs may have been chosen in one branch, which no centre or scale undoes. So an open
  # `maxmiss` becomes 0, if that keeps a quarter of them.
  can_close <- any(is_missing) && mean(!is_missing) >= ascertainment$least_kept
  if (can_close && gaps_follow_frequency(plan, anchors, TRUE)) {
    return(require_pops(plan, !plan$grouping$is_masked, 0, "maxmiss"))
  }
  fewest <- anchors_needed(plan, anchors)
  if (!fewest || !gaps_follow_frequency(plan, anchors, FALSE)) {
    return(plan)
  }
  most_missing <- (length(anchors) - fewest + 0.5) / length(anchors)
  require_pops(plan, seq_along(plan$grouping$pops) %in% anchors, most_missing, "centring")
}

# A SNP with n anchors leans on the pilot by about 2 / n, and gaps that follow frequency bias the
# pilot. So SNPs need six anchors, or as many as leave an eighth of the anchors' shared SNPs. 0 if
# nearly all have them.
anchors_needed <- function(plan, anchors) {
  selection <- plan$selection
  if (all(selection$seen[anchors] == selection$n_tested)) {
    return(0)
  }
  some_snps <- evenly_spaced(selection$snps, 4096)
  n <- row_totals(
    allele_frequencies(reorder_grouping(plan$grouping, anchors), some_snps)$counts > 0
  )
  shared <- vapply(2:ascertainment$anchors, function(fewest) sum(choose(n[n >= fewest], 2)), 0)
  fewest <- 1 + sum(shared > shared[[1]] * ascertainment$least_shared)
  fewest * (sum(n[n < fewest]) > sum(n) / 100)
}

# The plan without the SNPs that more than `maxmiss` of the populations that `must_have` them lack.
require_pops <- function(plan, must_have, maxmiss, filter) {
  tested <- test_snps(plan$selection["snps"], plan$grouping, maxmiss, must_have = must_have)
  selection <- narrow(plan$selection, has_flaw(tested$flaws, "maxmiss"), filter)
  plan$selection <- utils::modifyList(selection, list(
    n_tested = length(selection$snps), seen = tested$coverage["kept_seen", ],
    seen_twice = tested$coverage["kept_seen_twice", ]
  ))
  plan
}

# Whether the SNPs of the anchors, or of all populations, differ in their diversity by 2% and beyond
# chance.
gaps_follow_frequency <- function(plan, anchors, of_all) {
  selection <- plan_snps(plan, "all")
  order <- if (of_all) union(anchors, which(selection$seen < selection$n_tested)) else anchors
  plan$grouping <- reorder_grouping(plan$grouping, order)
  levels <- sum_pairs(
    plan, selection, "f2", cbind(1L, 1L),
    n_anchors = length(anchors), is_scaled = FALSE
  )$levels
  before <- length(level_sums) * (which(selection$seen[order] < selection$n_tested) - 1)
  of_sets <- function(sum) levels[before + match(sum, level_sums), , drop = FALSE]
  mean <- mean_diversity(total_levels(levels))
  known <- of_sets("known")
  departures <- of_sets("diversity") - mean * known
  excess <- estimate_sums(new_block_sums(departures, selection$lengths, known))
  z <- stats::na.omit(z_scores(excess))
  any(abs(excess$est) > mean * ascertainment$diversity, na.rm = TRUE) &&
    sum(z^2) > stats::qchisq(0.95, length(z))
}

# In the order of PG_LEVEL_SNPS and those after it.
level_sums <- c("n_snps", "known", "diversity")

# Sets by sums, over all blocks.
total_levels <- function(levels) t(matrix(row_totals(levels), 3, dimnames = list(level_sums)))

# As sum_pairs(), centred. Its `levels` are total_levels().
centred_pass <- function(plan, selection, statistic, pairs) {
  anchors <- choose_centre(plan)
  needs_pilot <- any(plan$selection$seen_twice[anchors] < plan$selection$n_tested)
  min_counts <- if (statistic == "f2") own_min_counts(plan) else rep(1L, length(plan$grouping$pops))
  is_scaled <- statistic == "f2" && plan$outgroup > 0 && plan$options$outpop_scale
  plan <- put_first(plan, anchors)
  place <- order(plan$order)
  pilot <- if (needs_pilot) pilot_products(plan, selection, length(anchors), is_scaled)
  pass <- sum_pairs(
    plan, selection, "f2", array(place[pairs], dim(pairs)), min_counts[plan$order],
    n_anchors = length(anchors), pilot = pilot, is_scaled = is_scaled
  )
  levels <- total_levels(pass$levels)
  pass$levels <- levels[c(place, length(place) + place, nrow(levels)), ]
  c(pass, list(is_scaled = is_scaled))
}

# The plain products of the anchors with every population. Each block has its own, so that the
# jackknife sees their noise too; a pair without SNPs there takes its mean.
pilot_products <- function(plan, selection, n_anchors, is_scaled) {
  pairs <- cbind(seq_len(n_anchors), rep(seq_along(plan$grouping$pops), each = n_anchors))
  is_self <- pairs[, 1] == pairs[, 2]
  pass <- sum_pairs(plan, selection, "ap", pairs, is_scaled = is_scaled)
  means <- cell_totals(as_block_sums(pass, selection$lengths))$est
  known <- means[!is_self & !is.na(means)]
  means[is.na(means)] <- sum(known) / max(length(known), 1)
  is_empty <- pass$n_snps == 0
  ((pass$numerators + means * is_empty) / (pass$n_snps + is_empty) - 1 / 4) * !is_self
}

mean_diversity <- function(levels) {
  levels[[nrow(levels), "diversity"]] / max(levels[[nrow(levels), "known"]], 1)
}

# One SNP's diversity varies about ten times as much as the ratios below do.
prior_snps <- 10^2

#' p (1 - p) at the SNPs of each pair, over that of all SNPs
#'
#' Drift is proportional to p (1 - p), so dividing by this puts all pairs on one scale, even where
#' gaps follow frequency. Each population's ratio is measured. A pair's is the regression of
#' diversity on having either population, at having both.
#'
#' @param pairs Each population with itself, which gives the ratio of its own term; then the others.
#' @noRd
diversity_ratios <- function(levels, pairs, n_shared) {
  n_pops <- (nrow(levels) - 1) / 2
  ratios <- levels[, "diversity"] / levels[, "known"] / mean_diversity(levels)
  logs <- log(pmax(ratios, 0.1)) * levels[, "known"] / (levels[, "known"] + prior_snps)
  logs[!is.finite(logs)] <- 0
  n_snps <- levels[[nrow(levels), "n_snps"]]
  has <- levels[seq_len(n_pops), "n_snps"] / n_snps
  sd <- sqrt(pmax(has * (1 - has), 1e-12))
  slope <- has * logs[seq_len(n_pops)] / sd * (has < 1)
  step <- (1 - has) / sd
  i <- pairs[, 1]
  j <- pairs[, 2]
  overlap <- pmin(pmax((n_shared / n_snps - has[i] * has[j]) / (sd[i] * sd[j]), -0.5), 0.99)
  of_pairs <- step[i] * (slope[i] - overlap * slope[j]) + step[j] * (slope[j] - overlap * slope[i])
  exp(unname(replace(of_pairs / (1 - overlap^2), seq_len(n_pops), logs[n_pops + seq_len(n_pops)])))
}
