# Applies `inds` and `pops`. Returns the `genotypes`, whose other rows have lost their labels but
# are still there, and the `pops` in order.
label_populations <- function(data, inds = NULL, pops = NULL, format = NULL) {
  x <- genotypes_from(data, format = format)
  if (is.null(inds) || labels_by_id(pops, x$rows)) {
    resolved <- resolve_pops(x, pops)
    x <- resolved$genotypes
    pops <- resolved$pops
  }
  if (!is.null(inds)) {
    x$rows$pop <- labels_of_inds(x$rows, as_text(inds), pops)
  } else if (is.null(pops)) {
    x <- drop_rows(x, is.na(x$rows$pop), "no population label")
  }
  known <- unique(x$rows$pop[!is.na(x$rows$pop)])
  if (!length(known)) {
    fail("data", c(
      "The samples have no population labels.",
      i = "Give them with {.code read_genotypes(path, pops = )}, or one for each row of a matrix
           with {.code as_genotypes(x, pops = )}."
    ))
  }
  list(genotypes = x, pops = if (is.null(pops)) known else unique(known[match_pops(pops, known)]))
}

# Otherwise, beside `inds`, they label by position.
labels_by_id <- function(pops, rows) {
  is.list(pops) || any(as_text(names(pops)) %in% rows$id) ||
    (length(pops) && !any(as_text(pops) %in% rows$pop) && are_table_paths(pops))
}

labels_of_inds <- function(rows, inds, pops) {
  match_known(inds, rows$id, "sample")
  if (anyDuplicated(inds)) {
    fail("argument", "{.arg inds} repeats {.val {unique(inds[duplicated(inds)])}}.")
  }
  if (is.null(pops)) {
    return(replace(rows$pop, !rows$id %in% inds, NA))
  }
  if (length(pops) != length(inds) || anyNA(pops)) {
    fail("argument", "With {.arg inds}, {.arg pops} must give one label for each sample.")
  }
  as_text(pops)[match(rows$id, inds)]
}

#' Populations as sets of slots, ready for passes over the SNPs
#'
#' A sample whose two alleles are not independent (R/fstats-ploidy.R) is `joined`, and counts once.
#'
#' @param x Genotypes. Rows of other populations than `pops` are not counted.
#' @param map The snp_map() of `x`. With `auto_only`, the caller reads no sex chromosome.
#' @noRd
new_grouping <- function(x, pops = unique(x$rows$pop), adjust_pseudohaploid = TRUE,
                      cluster = NULL, estimator = "unbiased", map = snp_map(x$snps),
                      auto_only = FALSE) {
  check_cluster(cluster)
  everyone <- x
  wanted <- x$rows$pop %in% pops
  order <- if (worth_gathering(x, wanted)) which(wanted) else seq_along(wanted)
  order <- order[haplotypes_together(x$rows[order, ])]
  if (!identical(order, seq_along(wanted))) x <- select_genotypes(x, rows = order)
  rows <- x$rows
  pop <- match(rows$pop, pops, nomatch = 0L)
  grouping <- list(
    genotypes = x, pops = pops, slot_pops = rep(pop, row_ploidy(rows)) - 1L,
    is_masked = seq_along(pops) %in% pop[rows$masked], n_samples = length(unique(rows$id[pop > 0])),
    n_joined = 0, cluster = cluster, everyone = everyone
  )
  if (!adjust_pseudohaploid) {
    return(grouping)
  }
  samples <- two_slot_samples(rows, pop)
  if (estimator == "admixtools") {
    ploidy <- window_ploidy(grouping, samples, adjust_pseudohaploid)
    return(join_samples(grouping, samples, cbind(ploidy), ignores_halves = TRUE))
  }
  parts <- ploidy_parts(map)
  if (!auto_only && any(parts > 1)) grouping$parts <- parts[map$chromosomes]
  ploidy <- lapply(seq_len(if (auto_only) 1 else max(parts, 1)), function(part) {
    is_main <- part == min(parts, Inf)
    if (is_main && !anyNA(samples$declared)) {
      return(samples$declared)
    }
    judge_ploidy(grouping, samples, snps_of_part(map, parts, part), is_main)$ploidy
  })
  join_samples(grouping, samples, do.call(cbind, ploidy))
}

# `ploidy` is samples by parts of the genome.
join_samples <- function(grouping, samples, ploidy, ignores_halves = FALSE) {
  if (any(ploidy == 1)) {
    grouping$joined <- matrix(FALSE, length(grouping$slot_pops), ncol(ploidy))
    grouping$joined[samples$slot, ] <- ploidy == 1
    grouping$ignores_halves <- ignores_halves
    grouping$n_joined <- sum(ploidy[, 1] == 1)
  }
  grouping
}

# By population: its independent alleles at a SNP that no sample lacks.
most_draws <- function(grouping) {
  pops <- grouping$slot_pops + 1L
  joined <- if (!is.null(grouping$joined)) grouping$joined[, 1]
  tabulate(pops, length(grouping$pops)) - tabulate(pops[joined], length(grouping$pops))
}

# The grouping with these of its populations, in this order.
reorder_grouping <- function(grouping, order) {
  grouping$slot_pops <- match(grouping$slot_pops + 1L, order, 0L) - 1L
  grouping$pops <- grouping$pops[order]
  grouping$is_masked <- grouping$is_masked[order]
  grouping
}

# Where a record has all samples, gathering many scattered ones costs more than reading past the
# others.
worth_gathering <- function(x, wanted) {
  n_runs <- sum(diff(c(FALSE, wanted)) == 1)
  !all(wanted) && (reads_tgeno(x) || n_runs <= nrow(x$rows) / 32 + 1)
}

# A list of `afs` and `counts`: SNPs-by-populations matrices.
allele_frequencies <- function(grouping, snps = NULL) {
  sweep_grouping(
    grouping, sweep_alleles, snps = snps, join = function(parts) join_by_name(parts, rbind)
  )
}

say_blocks <- function(lengths, pops, samples = NULL) {
  rlang::inform(c(i = paste0(
    count_of(sum(lengths), "SNP"), " in ", count_of(length(lengths), "block"), "; ", samples,
    count_of(length(pops), "population"), "."
  )))
}

say_grouping <- function(grouping, lengths) {
  haploid <- if (grouping$n_joined) sprintf(" (%d with ploidy 1)", grouping$n_joined)
  say_blocks(
    lengths, grouping$pops, paste0(count_of(grouping$n_samples, "sample"), haploid, " in ")
  )
}
