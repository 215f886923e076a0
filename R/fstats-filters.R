# A selection is a list: `snps`, positions in the order of the map, and `dropped`, the number of
# SNPs that each filter took, named by the filter.

filter_reasons <- c(
  auto_only = "not on an autosome", keepsnps = "not in keepsnps",
  transitions = "not a transversion", transversions = "not a transition",
  maxmiss = "missing in too many populations", `minmaf/maxmaf` = "minor allele frequency",
  minac2 = "fewer than two alleles in a population", outpop = "not polymorphic in outpop",
  poly_only = "not polymorphic", allsnps = "missing in a population"
)

# The bits of C's SNP flaws.
snp_flaws <- c(
  maxmiss = 1L, `minmaf/maxmaf` = 2L, minac2 = 4L, outpop = 8L, uniform = 16L, fixed = 32L
)

has_flaw <- function(flaws, flaw) as.logical(flaws & as.raw(snp_flaws[[flaw]]))

# `drop` has an element for each SNP of the selection.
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

with_exclusions <- function(result, panel, selection) {
  dropped <- excluded_snps(selection$dropped, unname(filter_reasons[names(selection$dropped)]))
  add_exclusions(result, exclusions(panel$genotypes), dropped)
}

# The filters that need only the SNP table. Adds the `rule` for cutting blocks.
select_by_table <- function(table, options) {
  if (!nrow(table)) fail("data", "The genotypes have no SNPs.")
  map <- snp_map(table)
  used <- if (options$auto_only) find_autosomes(map) else TRUE
  selection <- list(
    snps = map$order, dropped = integer(), rule = block_rule(map, options$blgsize, used)
  )
  if (!all(used)) selection <- narrow(selection, !used[map$chromosomes[map$order]], "auto_only")
  if (!is.null(options$keepsnps)) {
    if (!is.character(options$keepsnps) && !is.factor(options$keepsnps)) {
      fail("argument", "{.arg keepsnps} must be a vector of SNP ids.")
    }
    is_kept <- data.table::`%chin%`(table$id, as.character(options$keepsnps))
    selection <- narrow(selection, !is_kept[selection$snps], "keepsnps")
  }
  others <- list(transitions = c("AC", "AT", "CG", "GT"), transversions = c("AG", "CT"))
  for (filter in names(others)) {
    if (isFALSE(options[[filter]])) {
      is_other <- has_allele_pair(table, others[[filter]])
      selection <- narrow(selection, !is_other[selection$snps], filter)
    }
  }
  selection
}

has_allele_pair <- function(table, pairs) {
  bases <- c("A", "C", "G", "T")
  base_of <- function(allele) (data.table::chmatch(allele, c(bases, tolower(bases))) - 1L) %% 4L
  wanted <- outer(bases, bases, paste0) %in% pairs | t(outer(bases, bases, paste0)) %in% pairs
  wanted[4L * base_of(table$a1) + base_of(table$a2) + 1L] %in% TRUE
}

# Adds the `flaws` of each SNP, and `has_two`: whether a population ever has two alleles at a SNP.
test_snps <- function(selection, panel, maxmiss = 0, minmaf = 0, maxmaf = 0.5, min_counts = 0,
                      outgroup = 0L) {
  args <- list(
    maxmiss = as.double(maxmiss), minmaf = as.double(minmaf), maxmaf = as.double(maxmaf),
    min_counts = rep_len(as.integer(min_counts), length(panel$pops)), outgroup = outgroup - 1L
  )
  tested <- sweep_panel(panel, sweep_filters, args, selection$snps, join = function(parts) {
    field <- function(name) lapply(parts, `[[`, name)
    list(flaws = unlist(field("flaws")), has_two = Reduce(`|`, field("has_two")))
  })
  utils::modifyList(selection, tested)
}

# The filters of f2_from_geno() that need allele counts. It spares the pass if nothing needs it.
select_by_counts <- function(selection, panel, options, outgroup) {
  check_number(options$maxmiss, min = 0, arg = "maxmiss")
  check_number(options$minmaf, min = 0, max = 0.5, arg = "minmaf")
  check_number(options$maxmaf, min = 0, max = 1, arg = "maxmaf")
  check_number(as.double(options$minac2), min = 0, max = 2, arg = "minac2")
  needs_two <- switch(options$minac2 + 1,
    FALSE,
    TRUE,
    test_snps(list(), panel)$has_two
  )
  can_fail <- c(
    maxmiss = options$maxmiss < 1, `minmaf/maxmaf` = options$minmaf > 0 || options$maxmaf < 0.5,
    minac2 = any(needs_two), outpop = outgroup > 0
  )
  if (!any(can_fail, length(options$poly_only) > 0, panel$masked)) {
    return(c(selection, list(has_two = rep(NA, length(panel$pops)))))
  }
  selection <- test_snps(
    selection, panel, options$maxmiss, options$minmaf, options$maxmaf, 2 * needs_two, outgroup
  )
  for (filter in names(which(can_fail))) {
    selection <- narrow(selection, has_flaw(selection$flaws, filter), filter)
  }
  selection
}
