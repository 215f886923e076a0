# From genotypes and options to the sums of pairs of populations, by block.

# In the order of pg_pair_statistic.
pair_statistics <- c("f2", "ap", "fst")

#' Settles the samples and SNPs
#'
#' @param given A list of arguments of f2_from_geno().
#' @param n_pairs The pairs that the caller will ask for, if not those of the whole array.
#' @param n_files The files that it will write for each.
#' @noRd
f2_plan <- function(pref, given = list(), n_pairs = NULL, n_files = 0) {
  options <- f2_options(given)
  labelled <- label_populations(pref, options$inds, options$pops, options$format)
  x <- labelled$genotypes
  pops <- labelled$pops
  if (!is.null(options$pops2)) {
    options$pops2 <- unique(x$rows$pop[match_pops(options$pops2, x$rows$pop)])
    pops <- union(pops, options$pops2)
  }
  selection <- select_by_table(x$snps, options)
  n_cells <- length(pops) * as.double(length(options$pops2 %||% pops))
  n_blocks <- length(cut_blocks(selection$rule, selection$snps))
  check_pairs_size(n_pairs %||% n_cells, n_blocks, n_files)
  say_block_rule(selection$rule, options$verbose)
  needs_pass <- is.null(n_pairs) || !identical(options$poly_only, character())
  plan <- open_grouping(x, pops, selection, options, is_needed = needs_pass)
  if (is.null(options$poly_only)) {
    plan$options$poly_only <- pair_statistics[1][is_ample(plan) && !any(x$rows$masked)]
  }
  if (is.null(n_pairs) && options$estimator == "unbiased") keep_safe_snps(plan) else plan
}

f2_options <- function(given) {
  options <- complete_options(given, f2_defaults, numeric = c("minac2", "adjust_pseudohaploid"))
  if (options$estimator == "admixtools") {
    options$maxmiss <- options$maxmiss %||% 0
    options$poly_only <- options$poly_only %||% "f2"
  }
  if (is.logical(options$poly_only)) {
    check_flag(options$poly_only, arg = "poly_only")
    options$poly_only <- pair_statistics[options$poly_only]
  }
  match_known(options$poly_only, pair_statistics, "poly_only table")
  options
}

check_pairs_size <- function(n_pairs, n_blocks, n_files) {
  way_out <- c(i = "Choose populations with {.arg pops}, or pair a few with all by {.arg pops2}.
    {.fn f3} and {.fn f4} from genotypes take any number.")
  n_files <- n_files * n_pairs / 2
  if (n_files > 5e6) {
    fail("limit", c(
      "The directory would have {round(n_files / 1e6)} million files. The limit is 5 million.",
      way_out
    ))
  }
  if (n_pairs * n_blocks > 1e9) {
    fail("limit", c(
      "{count_of(n_pairs, 'pair')} of populations in {count_of(n_blocks, 'block')} would take
       {round(8e-9 * n_pairs * n_blocks)} GB. The limit is 8 GB.",
      way_out,
      i = "A larger {.arg blgsize} gives fewer blocks."
    ))
  }
}

# Whether a SNP has so many alleles that they seldom all agree by chance: with 100, under 1% of SNPs
# with a frequency of 5% do. Without the SNPs at which fewer agree, f2 would depend on sample size.
ample_draws <- 100
is_ample <- function(plan) plan$selection$draws >= ample_draws

# By SNP. admixtools also drops ties, which are the negative terms of a small sample's f2.
is_monomorphic <- function(plan) {
  flaw <- if (plan$options$estimator == "admixtools") "uniform" else "fixed"
  has_flaw(plan$selection$flaws, flaw)
}

# The selection of SNPs for one of `pair_statistics`, with the `lengths` of its blocks.
plan_snps <- function(plan, statistic = "f2") {
  selection <- plan$selection
  if (statistic %in% plan$options$poly_only) {
    selection <- narrow(selection, is_monomorphic(plan), "poly_only")
  }
  c(selection, list(lengths = cut_blocks(selection$rule, selection$snps)))
}

#' One pass for pairs of populations
#'
#' @param pairs Two columns of positions in the grouping's populations.
#' @param min_counts The alleles that each population needs at a SNP.
#' @param as_means Whether to give each block's mean, as `values`. Otherwise the result has
#'   `numerators`, `n_snps` and FST's `denominators`. All are pairs by blocks.
#' @param n_anchors,pilot As in pg_centring, which adds the `levels`.
#' @noRd
sum_pairs <- function(plan, selection, statistic, pairs, min_counts = 1L, as_means = FALSE,
                      n_anchors = 0L, pilot = NULL, is_scaled = statistic == "f2") {
  options <- plan$options
  args <- list(
    statistic = match(statistic, pair_statistics) - 1L,
    corrected = statistic != "f2" || options$apply_corr > 0,
    outgroup = if (is_scaled && isTRUE(options$outpop_scale)) plan$outgroup - 1L else -1L,
    min_counts = rep_len(as.integer(min_counts), length(plan$grouping$pops)),
    first = pairs[, 1] - 1L, second = pairs[, 2] - 1L, as_means = as_means, n_anchors = n_anchors
  )
  by_block <- if (!is.null(pilot)) list(pilot = pilot) else list()
  sweep_grouping(plan$grouping, sweep_pairs, args, selection$snps, selection$lengths, by_block)
}

# The `sums` of a pass as the one type.
as_block_sums <- function(sums, lengths, ...) {
  new_block_sums(sums$numerators, lengths, sums$n_snps, sums[["denominators"]], ...)
}

# The plan with these populations first, whose products with all others are the cheapest to form.
put_first <- function(plan, first) {
  order <- union(first, seq_along(plan$grouping$pops))
  plan$grouping <- reorder_grouping(plan$grouping, order)
  plan$outgroup <- match(plan$outgroup, order, 0L)
  c(plan, list(order = order))
}

# Each of the `pairs` once, in either order, after every population with itself; and the `cell` of
# each among them.
distinct_pairs <- function(pairs, n_pops) {
  pairs <- rbind(cbind(seq_len(n_pops), seq_len(n_pops)), pairs)
  keys <- pmax(pairs[, 1], pairs[, 2]) * as.double(n_pops) + pmin(pairs[, 1], pairs[, 2])
  is_new <- !duplicated(keys)
  list(pairs = pairs[is_new, , drop = FALSE], cell = match(keys, keys[is_new])[-seq_len(n_pops)])
}

#' The values of an array or a directory
#'
#' @return A list: `values`, pairs by blocks. Where pairs lack SNPs, the `support` of each and, if
#'   asked for, their `counts` by block.
#' @noRd
pair_blocks <- function(plan, selection, statistic, pairs, with_counts = FALSE) {
  min_counts <- 1L + (statistic == "fst")
  is_plain <- plan$options$estimator == "admixtools" ||
    (!has_gaps(plan, statistic) && (statistic != "fst" || is_ample(plan)))
  table <- if (!is_plain) {
    evened_blocks(plan, selection, statistic, pairs, with_counts)
  } else if (with_counts && has_gaps(plan, statistic)) {
    sums <- sum_pairs(plan, selection, statistic, pairs, min_counts)
    values <- sums$numerators / (sums$denominators %||% sums$n_snps)
    values[is.nan(values)] <- NA
    values[pairs[, 1] == pairs[, 2] & statistic != "ap", ] <- 0
    list(values = values, counts = sums$n_snps)
  } else {
    sum_pairs(plan, selection, statistic, pairs, min_counts, as_means = TRUE)
  }
  if (statistic == "f2") {
    table$uncorrected <- table$uncorrected %||% is_uncorrected(plan)
    marked <- which(pairs[, 1] == pairs[, 2] & table$uncorrected[pairs[, 1]])
    table$values[marked, ] <- -table$values[marked, ] # see uncorrected_pops()
  }
  table
}

# The populations of the array's rows and columns, and its cells as `pairs`.
plan_grid <- function(plan) {
  pops <- plan$grouping$pops
  columns <- plan$options$pops2 %||% pops
  pairs <- cbind(seq_along(pops), rep(match(columns, pops), each = length(pops)))
  list(rows = pops, columns = columns, pairs = pairs)
}

plan_array <- function(plan, statistic, selection = plan_snps(plan, statistic)) {
  grid <- plan_grid(plan)
  if (plan$options$verbose) say_grouping(plan$grouping, selection$lengths)
  table <- pair_blocks(plan, selection, statistic, grid$pairs)
  # Within the list, so that R does not copy the values.
  attributes(table$values) <- c(
    block_attributes(grid$rows, grid$columns, selection$lengths, statistic),
    attributes(with_exclusions(list(), plan$grouping, selection)),
    if (length(table$support)) list(support = lapply(table$support, matrix, length(grid$rows))),
    if (any(table$uncorrected)) list(uncorrected = grid$rows[table$uncorrected])
  )
  table$values
}

f2_array <- function(plan) {
  statistic <- statistic_of(plan$options$afprod, plan$options$fst)
  blocks <- plan_array(plan, statistic)
  if (statistic == "ap") blocks <- products_as_f2(blocks)
  if (plan$options$remove_na) drop_incomplete_blocks(blocks) else blocks
}
