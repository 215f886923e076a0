# The estimator of ancestry_sources() and check_leakage(). src/sources/mixture.h states it.

# PG_MOST_WEIGHTS.
most_references <- 64

#' A panel and its blocks
#'
#' Tracts span more than the blocks of the F-statistics, so these are those of aspca().
#'
#' @param x Genotypes on the autosomes, in which every row has a population.
#' @param most_blocks Neighbouring blocks are joined until they are no more than this.
#' @noRd
mixture_plan <- function(x, blgsize, most_blocks = 1000) {
  blocks <- row_blocks(x$snps, blgsize)
  if (max(blocks) > most_blocks) blocks <- ceiling(blocks * most_blocks / max(blocks))
  grouping <- new_grouping(x, auto_only = TRUE)
  list(grouping = grouping, snps = order(blocks), lengths = tabulate(blocks))
}

# The panel of the rows that have a `unit`, with the units, from 1 to `n`, as its populations.
grouping_of_units <- function(grouping, unit, n) {
  ploidy <- row_ploidy(grouping$genotypes$rows)
  is_kept <- !is.na(unit)
  if (!all(is_kept)) grouping$genotypes <- select_genotypes(grouping$genotypes, which(is_kept))
  grouping$joined <- grouping[["joined"]][rep(is_kept, ploidy), , drop = FALSE]
  grouping$slot_pops <- rep(unit[is_kept], ploidy[is_kept]) - 1L
  grouping$pops <- seq_len(n)
  grouping
}

#' Fits each target
#'
#' @param target For each row of the plan's panel, the number of its target, or NA.
#' @param sources,others Populations of the panel.
#' @param n_together How many `others`, from the first, are of ancestries that are fitted with the
#'   kept one. The residual is that of their joint tracts.
#' @param batch_bytes The memory of the sums by block. Targets are taken in batches that fit it.
#' @return A list. `weight`, `pull`, `excess`, `residual` and `offset` each have `est`, `se` and
#'   `df`, as matrices with a column for each target, and perhaps `deviations`, as blocks by those
#'   cells. `n_snps` is by target.
#' @noRd
fit_mixtures <- function(plan, target, sources, others, n_together = 0, with_deviations = FALSE,
                         batch_bytes = 2^27) {
  references <- c(sources, others)
  n <- length(references)
  if (n > most_references) {
    fail("limit", c(
      "A mixture of {n} populations is past the limit of {most_references}.",
      i = "Join close sources under one label, or leave out distant ones."
    ))
  }
  reference <- match(plan$grouping$genotypes$rows$pop, references)
  args <- list(n_references = n, n_sources = length(sources))
  args$n_fitted <- args$n_sources + as.integer(n_together)
  n_targets <- max(target, na.rm = TRUE)
  size <- ceiling(batch_bytes / (4 * (n^2 + n + 8) * length(plan$lengths)))
  fits <- lapply(seq(0, n_targets - 1, by = size), function(done) {
    in_batch <- which(target > done & target <= done + size)
    unit <- replace(reference, in_batch, as.integer(n + target[in_batch] - done))
    grouping <- grouping_of_units(plan$grouping, unit, n + min(size, n_targets - done))
    fit <- sweep_grouping(grouping, sweep_mixtures, args, plan$snps, plan$lengths)
    errors <- errors_of_deviations(fit$deviations)
    fit$se <- array(errors$se, dim(fit$est))
    # Quantiles are slow, so the degrees of freedom are rounded down to a tenth.
    df <- floor(10 * (fit$n_blocks - 1)) / 10
    fit$df <- array(pmin(errors$df, rep(df, each = nrow(fit$est))), dim(fit$est))
    fit[c("est", "se", "df", "n_snps", if (with_deviations) "deviations")]
  })
  sizes <- c(
    weight = length(sources), pull = length(others), excess = length(sources),
    residual = 1, offset = 1
  )
  mixture_statistics(join_by_name(fits, cbind), rep(in_order(names(sizes)), sizes))
}

sweep_mixtures <- function(args) {
  .Call(C_fit_mixtures, core_job("Fitting mixtures"), args)
}

mixture_statistics <- function(fits, kind) {
  fits$est[is.nan(fits$est)] <- NA
  fits$se[!is.finite(fits$se) | is.na(fits$est) | fits$df < fewest_df] <- NA
  fits$se[, fits$n_snps < fewest_snps] <- NA
  parts <- lapply(split(seq_along(kind), kind), function(rows) {
    part <- lapply(fits[c("est", "se", "df")], function(values) values[rows, , drop = FALSE])
    if (!is.null(fits$deviations)) {
      part$deviations <- fits$deviations[, seq_along(kind) %in% rows, drop = FALSE]
    }
    part
  })
  c(parts, list(n_snps = c(fits$n_snps)))
}

# With fewer degrees of freedom, an error says nothing.
fewest_df <- 3

# Explains why no target has a SNP at which all the `references` have two draws.
fail_no_mixture <- function(plan, references, labels) {
  coverage <- test_snps(list(), plan$grouping)$coverage
  share <- coverage["seen_twice", match(references, plan$grouping$pops)] / length(plan$snps)
  if (!any(coverage["seen", startsWith(plan$grouping$pops, "1 ")] > 0)) {
    fail("data", "The targets have no alleles to fit: all are masked or missing.")
  }
  fail("data", c(
    "The targets have no SNP at which every reference has two independent alleles.",
    x = "{.val {labels[which.min(share)]}} has two at {percent(min(share))} of SNPs.",
    i = "Leave out such a population, or join it to a close one. One pseudo-haploid sample is not
         enough."
  ))
}
