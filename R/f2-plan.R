# From genotypes and options to the sums of pairs of populations, by block.

# In the order of pg_pair_statistic.
pair_statistics <- c("f2", "ap", "fst")

masked_defaults <- list(maxmiss = 1, poly_only = character(), remove_na = FALSE)

# Settles the samples and SNPs. `given` is a list of arguments of f2_from_geno().
f2_plan <- function(pref, given = list()) {
  defaults <- f2_defaults()
  options <- complete_options(given, defaults, numeric = c("minac2", "adjust_pseudohaploid"))
  if (is.logical(options$poly_only)) {
    check_flag(options$poly_only, arg = "poly_only")
    options$poly_only <- pair_statistics[options$poly_only]
  }
  match_known(options$poly_only, pair_statistics, "poly_only table")
  labelled <- label_populations(pref, options$inds, options$pops, options$format, options$threads)
  x <- labelled$genotypes
  pops <- labelled$pops
  if (!is.null(options$pops2)) {
    options$pops2 <- unique(x$rows$pop[match_pops(options$pops2, x$rows$pop)])
    pops <- union(pops, options$pops2)
  }
  if (!is.null(options$outpop)) check_string(options$outpop, arg = "outpop")
  outgroup <- sum(match_known(options$outpop, pops, "selected population"))
  selection <- select_by_table(x$snps, options)
  say_block_rule(selection$rule, options$verbose)
  panel <- new_panel(x, pops, options$adjust_pseudohaploid, options$threads, options$cluster)
  if (panel$masked) {
    unset <- setdiff(names(masked_defaults), names(given))
    options[unset] <- masked_defaults[unset]
  }
  selection <- select_by_counts(selection, panel, options, outgroup)
  list(panel = panel, selection = selection, options = options, outgroup = outgroup)
}

# The selection of SNPs for one of `pair_statistics`, with the `lengths` of its blocks.
plan_snps <- function(plan, statistic = "f2") {
  selection <- plan$selection
  if (statistic %in% plan$options$poly_only) {
    selection <- narrow(selection, has_flaw(selection$flaws, "uniform"), "poly_only")
  }
  c(selection, list(lengths = cut_blocks(selection$rule, selection$snps)))
}

# Pairs-by-blocks `values` and, if asked, `n_snps` and FST's `numerators` and `denominators`.
# `pairs` has two columns of positions in the panel's populations.
sum_pairs <- function(panel, selection, statistic, pairs, with_counts = FALSE, corrected = TRUE,
                      outgroup = 0L) {
  needs_two <- switch(statistic,
    f2 = panel$masked & corrected & selection$has_two,
    ap = FALSE,
    fst = TRUE
  )
  args <- list(
    statistic = match(statistic, pair_statistics) - 1L, corrected = corrected,
    outgroup = outgroup - 1L, min_counts = rep_len(1L + needs_two, length(panel$pops)),
    first = pairs[, 1] - 1L, second = pairs[, 2] - 1L, with_counts = with_counts
  )
  sweep_panel(panel, sweep_pairs, args, selection$snps, selection$lengths)
}

# As sum_pairs(), by the plan's options, and fit for one weight per block.
plan_blocks <- function(plan, selection, statistic, pairs, with_counts = FALSE) {
  panel <- plan$panel
  is_f2 <- statistic == "f2"
  corrected <- !is_f2 || plan$options$apply_corr
  sums <- sum_pairs(
    panel, selection, statistic, pairs, with_counts || panel$masked, corrected,
    outgroup = plan$outgroup * (is_f2 && plan$options$outpop_scale)
  )
  if (panel$masked) {
    sums$values <- even_out(sums$values, sums$denominators %||% sums$n_snps, selection$lengths)
    if (is_f2 && corrected) warn_single_haplotypes(panel$pops[!selection$has_two])
  }
  sums
}

# Block values whose mean and jackknife under the common `lengths` are those of `values` under each
# row's own `weights`. A row that has fewer than two blocks stays as it is.
even_out <- function(values, weights, lengths) {
  share <- weights / rowSums(weights)
  common <- lengths / sum(lengths)
  mean <- rowSums(share * values, na.rm = TRUE)
  # Departures from a mean that few blocks dominate are too small, as with n for n - 1.
  inflation <- sqrt((1 - sum(common^2)) / (1 - rowSums(share^2)))
  departure <- (values - mean) * inflation * share / down_columns(common, values)
  evened <- mean + replace(departure, is.na(departure), 0)
  few <- rowSums(weights > 0) < 2
  evened[few, ] <- values[few, ]
  evened
}

warn_single_haplotypes <- function(pops) {
  if (length(pops)) {
    cli::cli_warn(c(
      "No SNP has two haplotypes of {.or {.val {pops}}}, so f2 keeps their sampling noise.",
      i = "Join them to other populations, or leave them out."
    ))
  }
}

# The populations of the array's rows and columns, and its cells as `pairs`.
plan_grid <- function(plan) {
  pops <- plan$panel$pops
  columns <- plan$options$pops2 %||% pops
  pairs <- cbind(seq_along(pops), rep(match(columns, pops), each = length(pops)))
  list(rows = pops, columns = columns, pairs = pairs)
}

plan_array <- function(plan, statistic, selection = plan_snps(plan, statistic)) {
  grid <- plan_grid(plan)
  if (plan$options$verbose) say_panel(plan$panel, selection$lengths)
  sums <- plan_blocks(plan, selection, statistic, grid$pairs)
  # Within the list, so that R does not copy the values.
  attributes(sums$values) <- c(
    block_attributes(grid$rows, grid$columns, selection$lengths, statistic),
    attributes(with_exclusions(list(), plan$panel, selection))
  )
  sums$values
}

f2_array <- function(plan) {
  statistic <- statistic_of(plan$options$afprod, plan$options$fst)
  blocks <- plan_array(plan, statistic)
  if (statistic == "ap") blocks <- products_as_f2(blocks)
  if (plan$options$remove_na) drop_incomplete_blocks(blocks) else blocks
}
