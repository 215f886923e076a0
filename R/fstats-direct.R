# f3, f4 and D straight from genotypes, each row on the SNPs that its own populations have.

# In the order of pg_direct_statistic.
direct_statistics <- c("f4", "D", "f3", "normalised f3")

# Settles the samples, SNPs and blocks for statistics among `pops`, of an open_route().
direct_plan <- function(input, pops, is_f3 = FALSE) {
  options <- complete_options(
    Filter(Negate(is.null), input$given),
    direct_defaults[is_f3 | names(direct_defaults) != "outgroupmode"],
    numeric = c("poly_only", "apply_corr", "adjust_pseudohaploid", "minac2")
  )
  # admixtools gives every sample the same weight in an f4.
  if (options$estimator == "admixtools" && !is_f3) options$adjust_pseudohaploid <- FALSE
  selection <- select_by_table(input$data$snps, options)
  selection$lengths <- direct_blocks(selection, options$block_lengths, options$verbose)
  pops <- union(pops, input$known[match_known(options$outpop, input$known, "population")])
  plan <- open_grouping(input$data, pops, selection, options, is_needed = FALSE)
  if (!options$allsnps) plan$selection <- keep_complete_snps(plan)
  if (options$verbose) say_grouping(plan$grouping, plan$selection$lengths)
  c(plan, list(positions = match(input$known, pops), full_lengths = selection$lengths))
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
  as.integer(block_lengths[block_lengths > 0])
}

keep_complete_snps <- function(plan) {
  selection <- test_snps(plan$selection, plan$grouping)
  selection <- narrow(selection, has_flaw(selection$flaws, "maxmiss"), "allsnps")
  if (!plan$options$poly_only) {
    return(selection)
  }
  narrow(selection, has_flaw(selection$flaws, "fixed"), "poly_only")
}

# The statistic's sums by block. `rows` has 2 to 4 columns of positions in the route's populations.
direct_sums <- function(plan, rows, statistic = if (ncol(rows) == 3) "f3" else "f4") {
  options <- plan$options
  is_unbiased <- options$estimator == "unbiased"
  is_f3 <- ncol(rows) == 3
  # admixtools corrects only f3, by default only its target, and drops ties under poly_only.
  level <- function(option) as.integer(min(2, option * (1 + is_unbiased)))
  args <- c(quartet_sides(plan, rows), list(
    n_rows = nrow(rows), statistic = match(statistic, direct_statistics) - 1L,
    poly_only = level(options$poly_only * options$allsnps),
    correction = level(options$apply_corr * (is_unbiased || is_f3)), count_skipped = !is_unbiased
  ))
  sums <- sweep_grouping(
    plan$grouping, sweep_direct, args, plan$selection$snps, plan$selection$lengths
  )
  as_block_sums(sums, plan$full_lengths)
}

# For the `left` and the `right`, what pg_sides describes.
quartet_sides <- function(plan, rows) {
  rows[] <- plan$positions[rows]
  sides <- if (ncol(rows) == 3) {
    sources <- cbind(pmin(rows[, 2], rows[, 3]), pmax(rows[, 2], rows[, 3]))
    list(rows[, c(1, 1), drop = FALSE], sources)
  } else {
    list(rows[, 1:2, drop = FALSE], rows[, ncol(rows) - 1:0, drop = FALSE])
  }
  lapply(stats::setNames(sides, c("left", "right")), function(side) {
    keys <- as.double(side[, 1]) * max(side) + side[, 2]
    distinct <- sort(unique(keys))
    list(pops = side[match(distinct, keys), ] - 1L, of_rows = match(keys, distinct) - 1L)
  })
}

# Rows are taken in batches, so that their sums by block stay near 100 MB. A batch crosses a few
# left sides with a few right sides, each of which is computed once.
direct_estimates <- function(plan, rows, ..., boot = FALSE) {
  n_blocks <- length(plan$full_lengths)
  draws <- if (boot) draw_blocks(n_blocks, direct_replicates) else 0
  batch_size <- ceiling(5e6 / max(n_blocks, ncol(draws), 250))
  sides <- quartet_sides(plan, rows)
  ranked <- order(sides$left$of_rows %/% 64L, sides$right$of_rows)
  batches <- lapply(seq(0, length(ranked) - 1, by = batch_size), function(done) {
    batch <- ranked[seq(done + 1, min(length(ranked), done + batch_size))]
    sums <- direct_sums(plan, rows[batch, , drop = FALSE], ...)
    if (boot && plan$options$estimator == "admixtools") sums <- by_full_lengths(sums)
    estimate_as(plan$options, estimate_sums, sums, draws)
  })
  estimates <- lapply(join_by_name(batches), `[`, order(ranked))
  if (boot) estimates$se <- estimates$se * (1 - 1 / direct_replicates)
  estimates
}

# As in admixtools, which also scales the error as above.
direct_replicates <- 1000

# admixtools' bootstrap weighs each block by its full length.
by_full_lengths <- function(sums) {
  scale <- down_columns(sums$lengths, sums$n_snps) / pmax(sums$n_snps, 1)
  sums$numerators <- sums$numerators * scale
  sums$denominators <- sums$denominators * scale
  sums
}

# Where every population has every SNP, many f4 are cheaper from the products of pairs. NULL if they
# would not be, or would differ.
f4_by_products <- function(plan, rows) {
  pops <- plan$grouping$pops
  statistic <- if (corrects_f4(plan$options) && any(needs_f2(rows))) "f2" else "ap"
  if (nrow(rows) < length(pops)^2 / 4 + 200 || !rows_share_snps(plan, statistic == "f2")) {
    return(NULL)
  }
  selection <- plan$selection
  selection$lengths <- selection$lengths[selection$lengths > 0]
  blocks <- sum_pairs(
    plan, selection, statistic, plan_grid(plan)$pairs,
    as_means = TRUE, is_scaled = FALSE
  )$values
  if (statistic == "ap") blocks <- -2 * blocks
  attributes(blocks) <- block_attributes(pops, pops, selection$lengths, statistic)
  estimate_as(plan$options, array_estimates, blocks, array(plan$positions[rows], dim(rows)))
}

corrects_f4 <- function(options) options$estimator == "unbiased" && options$apply_corr

rows_share_snps <- function(plan, needs_two) {
  if (plan$options$allsnps && plan$options$poly_only) {
    return(FALSE)
  }
  coverage <- test_snps(plan$selection, plan$grouping)$coverage
  all(coverage[if (needs_two) "seen_twice" else "seen", ] == length(plan$selection$snps))
}

direct_result <- function(input, rows, plan, estimates, remedy = NULL, scale = NULL) {
  cause <- no_shared_snps
  if (anyNA(estimates$est)) {
    needs_two <- needs_own_term(rows, rep(TRUE, length(input$known)))
    cause <- ifelse(needs_two, paste(c(needs_two_alleles, remedy), collapse = " "), cause)
  }
  result <- new_fstats(rows, input$known, estimates, c("z", "p", "n"), cause, scale)
  with_exclusions(result, plan$grouping, plan$selection)
}

direct_f4 <- function(input, rows, boot, f4mode) {
  plan <- direct_plan(input, named_in(rows, input$known))
  estimates <- if (f4mode && !boot) f4_by_products(plan, rows)
  estimates <- estimates %||% direct_estimates(plan, rows, if (f4mode) "f4" else "D", boot = boot)
  direct_result(input, rows, plan, estimates, scale = if (!f4mode) "D")
}

f3_scales <- c("f3, not divided by heterozygosity", "f3, divided by the target's heterozygosity")

direct_f3 <- function(input, rows, boot) {
  plan <- direct_plan(input, named_in(rows, input$known), is_f3 = TRUE)
  is_divided <- !plan$options$outgroupmode
  direct_result(
    input, rows, plan,
    direct_estimates(plan, rows, if (is_divided) "normalised f3" else "f3", boot = boot),
    "If it is an outgroup, `outgroupmode = TRUE, apply_corr = FALSE` gives f3 plus a constant.",
    f3_scales[[1 + is_divided]]
  )
}
