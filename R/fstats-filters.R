# A selection is a list: `snps`, positions in the order of the map, and `dropped`, the number of
# SNPs that each filter took, named by the filter.

filter_reasons <- c(
  auto_only = "not on an autosome", keepsnps = "not in keepsnps",
  transitions = "not a transversion", transversions = "not a transition",
  maxmiss = "missing in too many populations", `minmaf/maxmaf` = "minor allele frequency",
  minac2 = "fewer than two alleles in a population", outpop = "not polymorphic in outpop",
  poly_only = "not polymorphic", allsnps = "missing in a population",
  centring = "in too few populations, where gaps follow frequency"
)

# The bits of C's SNP flaws.
snp_flaws <- c(
  maxmiss = 1L, `minmaf/maxmaf` = 2L, minac2 = 4L, outpop = 8L, uniform = 16L, fixed = 32L
)

has_flaw <- function(flaws, flaw) as.logical(flaws & as.raw(snp_flaws[[flaw]]))

# `drop` has an element for each SNP of the selection. Blocks that have been cut, as `lengths`, keep
# their boundaries and may end up empty.
narrow <- function(selection, drop, filter) {
  n_dropped <- sum(drop)
  if (!n_dropped) {
    return(selection)
  }
  selection$dropped[[filter]] <- n_dropped
  if (n_dropped == length(drop)) fail_no_snps(selection$dropped)
  keep <- which(!drop)
  selection$snps <- selection$snps[keep]
  selection$flaws <- selection$flaws[keep]
  lengths <- selection[["lengths"]]
  if (length(lengths)) selection$lengths <- diff(c(0L, findInterval(cumsum(lengths), keep)))
  selection
}

fail_no_snps <- function(dropped) {
  filter <- names(dropped)[[length(dropped)]]
  reasons <- filter_reasons[names(dropped)]
  taken <- paste0(names(dropped), " dropped ", count_of(dropped, "SNP"), ": ", reasons, ".")
  fail("data", c(
    "No SNP is left after {.arg {filter}}.",
    stats::setNames(taken, rep("*", length(taken))),
    i = switch(filter,
      maxmiss = "Leave out populations with few calls, or use {.code maxmiss = 1}.",
      allsnps = "Leave out populations with few calls, or use {.code allsnps = TRUE}.",
      poly_only = "At least two populations must differ at a SNP."
    )
  ))
}

with_exclusions <- function(result, grouping, selection) {
  dropped <- excluded_snps(selection$dropped, unname(filter_reasons[names(selection$dropped)]))
  add_exclusions(result, exclusions(grouping$genotypes), dropped)
}

# The filters that need only the SNP table. Adds the `map`, and the `rule` for cutting blocks.
select_by_table <- function(table, options) {
  if (!nrow(table)) fail("data", "The genotypes have no SNPs.")
  map <- snp_map(table)
  used <- if (options$auto_only) find_autosomes(map) else TRUE
  selection <- list(
    snps = map$order, dropped = integer(), map = map,
    rule = block_rule(map, options$blgsize, used)
  )
  if (!all(used)) selection <- narrow(selection, !used[map$chromosomes[map$order]], "auto_only")
  if (!is.null(options$keepsnps)) {
    if (!is.character(options$keepsnps) && !is.factor(options$keepsnps)) {
      fail("argument", "{.arg keepsnps} must be a vector of SNP ids.")
    }
    is_kept <- data.table::`%chin%`(table$id, as.character(options$keepsnps))
    selection <- narrow(selection, !is_kept[selection$snps], "keepsnps")
  }
  for (kind in names(which(!unlist(options[names(other_kind)])))) {
    is_out <- is_filtered_by_kind(table, kind != "transitions", kind != "transversions")
    selection <- narrow(selection, is_out[selection$snps], kind)
  }
  if (options$blgsize == 0.05 && options$estimator == "unbiased") {
    selection$rule <- refine_blocks(selection$rule, selection$snps)
  }
  selection
}

# The pairs of alleles that stay when one kind of SNP is switched off.
other_kind <- list(transitions = c("AC", "AT", "CG", "GT"), transversions = c("AG", "CT"))

# By SNP: whether the two arguments of these names leave it out.
is_filtered_by_kind <- function(table, transitions, transversions) {
  is_out <- function(wanted, kind) {
    if (wanted) FALSE else !has_allele_pair(table, other_kind[[kind]])
  }
  rep_len(is_out(transitions, "transitions") | is_out(transversions, "transversions"), nrow(table))
}

has_allele_pair <- function(table, pairs) {
  bases <- c("A", "C", "G", "T")
  base_of <- function(allele) (data.table::chmatch(allele, c(bases, tolower(bases))) - 1L) %% 4L
  wanted <- outer(bases, bases, paste0) %in% pairs | t(outer(bases, bases, paste0)) %in% pairs
  wanted[4L * base_of(table$a1) + base_of(table$a2) + 1L] %in% TRUE
}

# In the order of PG_SEEN and those after it.
coverage_rows <- c("seen", "seen_twice", "kept_seen", "kept_seen_twice")

# Adds the `flaws` of each SNP; the `coverage`, those sums by populations; and all their `draws`.
test_snps <- function(selection, grouping, maxmiss = 0, minmaf = 0, maxmaf = 0.5, needs_two = FALSE,
                      outgroup = 0L, must_have = TRUE, finds_uniform = FALSE) {
  by_pop <- function(flags) rep_len(as.integer(flags), length(grouping$pops))
  args <- list(
    maxmiss = as.double(maxmiss), minmaf = as.double(minmaf), maxmaf = as.double(maxmaf),
    needs_two = by_pop(needs_two), must_have = by_pop(must_have), outgroup = outgroup - 1L,
    finds_uniform = finds_uniform
  )
  join <- join_sums(c("coverage", "draws"), c)
  tested <- sweep_grouping(grouping, sweep_filters, args, selection$snps, join = join)
  rownames(tested$coverage) <- coverage_rows
  utils::modifyList(selection, tested)
}

# `maxmiss = NULL` means 0 as long as that keeps this share of the SNPs.
few_gaps <- 0.9

#' The filters that need allele counts
#'
#' @param is_needed Whether the caller needs the pass even if no filter does.
#' @return The selection. After a pass it has `flaws`; `draws`, the mean number of alleles at a SNP;
#'   and by population, of the `n_tested` SNPs that `maxmiss` leaves, those `seen` and `seen_twice`.
#' @noRd
select_by_counts <- function(selection, grouping, options, outgroup, is_needed = TRUE) {
  maxmiss <- options$maxmiss %||% 0
  check_number(maxmiss, min = 0)
  check_number(options$minmaf, min = 0, max = 0.5, arg = "minmaf")
  check_number(options$maxmaf, min = 0, max = 1, arg = "maxmaf")
  check_number(as.double(options$minac2), min = 0, max = 2, arg = "minac2")
  needs_two <- switch(options$minac2 + 1,
    FALSE,
    TRUE,
    test_snps(list(), grouping)$coverage["seen_twice", ] > 0
  )
  can_fail <- c(
    maxmiss = maxmiss < 1, `minmaf/maxmaf` = options$minmaf > 0 || options$maxmaf < 0.5,
    minac2 = any(needs_two), outpop = outgroup > 0
  )
  if (!any(can_fail, is_needed)) {
    return(selection)
  }
  selection <- test_snps(
    selection, grouping, maxmiss, options$minmaf, options$maxmaf, needs_two, outgroup,
    must_have = !grouping$is_masked, finds_uniform = options$estimator == "admixtools"
  )
  selection <- settle_missing(selection, grouping, options)
  for (filter in names(which(can_fail[-1]))) {
    selection <- narrow(selection, has_flaw(selection$flaws, filter), filter)
  }
  selection
}

# Applies `maxmiss`, and sums up the coverage of the SNPs that it leaves.
settle_missing <- function(selection, grouping, options) {
  coverage <- selection$coverage
  n_snps <- length(selection$snps)
  is_missing <- has_flaw(selection$flaws, "maxmiss")
  n_kept <- n_snps - sum(is_missing)
  selection$draws <- selection$draws / n_snps
  if (is.null(options$maxmiss) && n_kept < few_gaps * n_snps) {
    return(c(selection, list(
      n_tested = n_snps, seen = coverage["seen", ], seen_twice = coverage["seen_twice", ]
    )))
  }
  lacking <- stats::setNames(1 - coverage["seen", ] / n_snps, grouping$pops)[!grouping$is_masked]
  if (n_kept < n_snps / 2 && options$maxmiss == 0) say_culprits(lacking, n_kept, n_snps)
  c(narrow(selection, is_missing, "maxmiss"), list(
    n_tested = n_kept, seen = coverage["kept_seen", ], seen_twice = coverage["kept_seen_twice", ]
  ))
}

# `lacking` is the share of the SNPs that each population lacks.
say_culprits <- function(lacking, n_kept, n_snps) {
  worst <- utils::head(sort(lacking[lacking >= max(lacking) / 2], decreasing = TRUE), 5)
  culprits <- paste0(encodeString(names(worst), quote = '"'), " (", percent(worst), ")")
  advice <- c(
    x = "The most are lacking in {culprits}.",
    i = "Leave out populations with few calls, or use {.code maxmiss = 1}."
  )
  if (!n_kept) fail("data", c("No SNP is left after {.arg maxmiss}.", advice))
  warn("maxmiss", c(
    "{.code maxmiss = 0} keeps only {count_of(n_kept, 'SNP')}, {percent(n_kept / n_snps)} of all.",
    advice
  ))
}

# The grouping, the outgroup and the selection that these options ask for.
open_grouping <- function(x, pops, selection, options, ...) {
  if (!is.null(options$outpop)) check_string(options$outpop, arg = "outpop")
  outgroup <- sum(match_known(options$outpop, pops, "selected population"))
  grouping <- new_grouping(
    x, pops, options$adjust_pseudohaploid, options$cluster, options$estimator,
    selection$map, options$auto_only
  )
  selection <- select_by_counts(selection, grouping, options, outgroup, ...)
  list(grouping = grouping, selection = selection, options = options, outgroup = outgroup)
}
