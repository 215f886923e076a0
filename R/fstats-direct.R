# f3, f4 and D straight from genotypes.

# In the order of pg_direct_statistic.
direct_statistics <- c("f4", "D", "f3", "normalised f3")

direct_defaults <- list(
  allsnps = TRUE, poly_only = FALSE, auto_only = TRUE, keepsnps = NULL, adjust_pseudohaploid = TRUE,
  apply_corr = TRUE, outgroupmode = FALSE, blgsize = 0.05, block_lengths = NULL, verbose = FALSE,
  threads = NULL, cluster = NULL
)

# Settles the samples, SNPs and blocks. Its `quartets` are `rows` as positions in the panel.
direct_plan <- function(input, rows) {
  is_f3 <- ncol(rows) == 3
  options <- complete_options(
    Filter(Negate(is.null), input$given),
    direct_defaults[is_f3 | !names(direct_defaults) %in% c("apply_corr", "outgroupmode")],
    numeric = c("poly_only", "apply_corr", "adjust_pseudohaploid")
  )
  selection <- select_by_table(input$data$snps, options)
  selection$lengths <- direct_blocks(selection, options$block_lengths, options$verbose)
  pops <- named_in(rows, input$known)
  panel <- new_panel(
    input$data, pops, options$adjust_pseudohaploid, options$threads, options$cluster
  )
  plan <- list(
    panel = panel, selection = selection, options = options, full_lengths = selection$lengths,
    quartets = matrix(match(input$known, pops)[rows[, if (is_f3) c(1, 2, 1, 3) else 1:4]], ncol = 4)
  )
  if (!options$allsnps) plan$selection <- keep_complete_snps(selection, panel, options$poly_only)
  if (options$verbose) say_panel(panel, plan$selection$lengths)
  plan
}

direct_blocks <- function(selection, block_lengths, verbose) {
  if (is.null(block_lengths)) {
    say_block_rule(selection$rule, verbose)
    return(cut_blocks(selection$rule, selection$snps))
  }
  n_snps <- length(selection$snps)
  if (!rlang::is_integerish(block_lengths, finite = TRUE) || any(block_lengths < 0) ||
    sum(block_lengths) != n_snps) {
    fail("argument", "{.arg block_lengths} must be counts that sum to the {n_snps} SNPs used.")
  }
  as.integer(block_lengths)
}

# The blocks keep their boundaries, and may end up empty.
keep_complete_snps <- function(selection, panel, poly_only) {
  block <- integer(ncol(panel$genotypes))
  block[selection$snps] <- rep(seq_along(selection$lengths), selection$lengths)
  selection <- test_snps(selection, panel)
  selection <- narrow(selection, has_flaw(selection$flaws, "maxmiss"), "allsnps")
  if (poly_only) selection <- narrow(selection, has_flaw(selection$flaws, "fixed"), "poly_only")
  selection$lengths <- tabulate(block[selection$snps], length(selection$lengths))
  selection
}

# Rows-by-blocks `numerators`, `denominators` and `n_snps`.
sum_direct <- function(plan, statistic, quartets = plan$quartets) {
  options <- plan$options
  args <- c(quartet_sides(quartets, statistic), list(
    n_rows = nrow(quartets), statistic = match(statistic, direct_statistics) - 1L,
    poly_only = as.integer(min(2, options$poly_only * options$allsnps)),
    correction = as.integer(min(2, options$apply_corr %||% 0)), count_skipped = !plan$panel$masked
  ))
  sweep_panel(plan$panel, sweep_direct, args, plan$selection$snps, plan$selection$lengths)
}

# For the `left` and the `right`, what pg_sides describes.
quartet_sides <- function(quartets, statistic) {
  sides <- list(left = quartets[, 1:2, drop = FALSE], right = quartets[, 3:4, drop = FALSE])
  if (!statistic %in% c("f4", "D")) {
    sources <- cbind(pmin(quartets[, 2], quartets[, 4]), pmax(quartets[, 2], quartets[, 4]))
    sides <- list(left = quartets[, c(1, 1), drop = FALSE], right = sources)
  }
  lapply(sides, function(side) {
    keys <- as.double(side[, 1]) * max(side) + side[, 2]
    distinct <- sort(unique(keys))
    list(pops = side[match(distinct, keys), ] - 1L, of_rows = match(keys, distinct) - 1L)
  })
}

# Rows are taken in batches, so that their sums by block stay near 100 MB. A batch crosses a few
# left sides with a few right sides, each of which is computed once.
direct_estimates <- function(plan, statistic, boot) {
  n_blocks <- length(plan$full_lengths)
  draws <- if (boot) draw_blocks(n_blocks, 1000)
  batch_size <- ceiling(6e6 / max(n_blocks, ncol(draws), 250))
  sides <- quartet_sides(plan$quartets, statistic)
  ranked <- order(sides$left$of_rows %/% 64L, sides$right$of_rows)
  batches <- lapply(seq(0, length(ranked) - 1, by = batch_size), function(done) {
    rows <- ranked[seq(done + 1, min(length(ranked), done + batch_size))]
    sums <- sum_direct(plan, statistic, plan$quartets[rows, , drop = FALSE])
    estimates <- jackknife_sums(sums, plan$options$threads)
    if (boot) bootstrap_direct(plan, sums, estimates, draws) else estimates
  })
  lapply(join_by_name(batches), `[`, order(ranked))
}

# admixtools weighs each block by its full length, which masked data do not fill.
bootstrap_direct <- function(plan, sums, estimates, draws) {
  full_lengths <- rep(plan$full_lengths, each = nrow(sums$n_snps))
  scale <- if (plan$panel$masked) 1 else full_lengths / sums$n_snps
  replicates <- resample_ratio(sums$numerators * scale, sums$denominators * scale, draws)
  estimates <- with_bootstrap(estimates, replicates)
  estimates$se <- estimates$se * (1 - 1 / ncol(draws))
  estimates
}

# Where every population has every SNP, many f4 are cheaper from the products of pairs. NULL if they
# would not be, or would differ.
f4_by_products <- function(plan) {
  pops <- plan$panel$pops
  options <- plan$options
  if (nrow(plan$quartets) < length(pops)^2 / 4 + 200 || (options$allsnps && options$poly_only)) {
    return(NULL)
  }
  selection <- plan$selection
  if (options$allsnps && any(has_flaw(test_snps(selection, plan$panel)$flaws, "maxmiss"))) {
    return(NULL)
  }
  selection$lengths <- selection$lengths[selection$lengths > 0]
  blocks <- -2 * sum_pairs(plan$panel, selection, "ap", plan_grid(plan)$pairs)$values
  attributes(blocks) <- block_attributes(pops, pops, selection$lengths, "ap")
  array_estimates(blocks, plan$quartets, threads = options$threads)
}

direct_result <- function(input, rows, plan, estimates, cause = no_shared_snps) {
  result <- new_fstats(rows, input$known, estimates, c("z", "p", "n"), cause)
  with_exclusions(result, plan$panel, plan$selection)
}

direct_f4 <- function(input, rows, boot, f4mode) {
  plan <- direct_plan(input, rows)
  estimates <- if (f4mode && !boot) f4_by_products(plan)
  estimates <- estimates %||% direct_estimates(plan, if (f4mode) "f4" else "D", boot)
  direct_result(input, rows, plan, estimates)
}

direct_f3 <- function(input, rows, boot) {
  if (boot) cli::cli_warn("f3 from genotypes has no bootstrap, so the errors are the jackknife's.")
  plan <- direct_plan(input, rows)
  statistic <- if (plan$options$outgroupmode) "f3" else "normalised f3"
  direct_result(input, rows, plan, direct_estimates(plan, statistic, boot = FALSE), paste(
    "f3 needs SNPs with two alleles from the target and one from each source. For a target of one",
    "pseudo-haploid sample, use `outgroupmode = TRUE, apply_corr = FALSE`."
  ))
}
