#' f2 by block, from genotypes
#'
#' Computes f2 for every pair of populations in each jackknife block. The array goes into [f2()],
#' [f3()], [f4()], [qpf4ratio()] and `f2_pca()`, and into admixtools' `qpadm()` and `qpgraph()`.
#'
#' With allele frequencies \eqn{a} and \eqn{b} from \eqn{n_A} and \eqn{n_B} alleles, a SNP gives
#' \deqn{(a - b)^2 - \frac{a(1 - a)}{n_A - 1} - \frac{b(1 - b)}{n_B - 1}}
#' (Patterson et al. 2012). A population with one allele has no correction. A block's value is the
#' mean over its SNPs at which both populations have calls.
#'
#' The filters look at the selected populations together, so a pair's f2 depends on which others are
#' selected, unless `maxmiss = 1` and `poly_only = FALSE`. The array takes 8 bytes for each
#' ordered pair and block: 56 MB for 100 populations in 700 blocks, and 5.6 GB for 1,000.
#'
#' @section Masked genotypes:
#' After `mask_ancestry()`, each haplotype counts one allele where it has the kept ancestry. Few
#' SNPs are then seen in every population and coverage varies along the genome, so, whichever
#' populations a call names:
#' * `maxmiss` defaults to 1 and `remove_na` to `FALSE`.
#' * `poly_only` defaults to `FALSE`. Small samples often tie by chance, and f2 without those SNPs
#'   is too large.
#' * A SNP at which a population shows a single allele is skipped for that population, since its
#'   sampling noise cannot be corrected.
#' * Each pair's blocks weigh by the pair's own SNPs. The array has one weight per block, so each
#'   block's departure from the pair's mean is scaled by the share of the pair's SNPs that it holds.
#'   Means and standard errors are right in any program that reads the array, but a single block's
#'   value is no longer that block's f2.
#'
#' [f3()] and [f4()] are more precise straight from masked genotypes than from the array, as they
#' then use the same SNPs for all of a row's populations.
#'
#' @param pref Genotypes: a prefix, a path, several per-chromosome paths, or a genotypes object.
#' @param inds,pops Which samples, in which populations. `pops` alone selects populations, in that
#'   order. `inds` alone selects samples, which keep their labels. With both, `inds[i]` gets the
#'   label `pops[i]`. `pops` may also be a file or data frame of labels, as in [read_genotypes()].
#' @param blgsize The width of a block: Morgans, or base pairs if 100 or more. See
#'   [get_block_lengths()].
#' @param maxmem Ignored: memory does not grow with the number of SNPs.
#' @param maxmiss The largest fraction of populations that may have no call at a SNP.
#' @param minmaf,maxmaf The range of minor allele frequencies to keep, over all selected samples.
#' @param pops2 The populations of the array's columns, if not all.
#' @param outpop Keep only SNPs that are polymorphic in this population.
#' @param outpop_scale Whether to divide each SNP's f2 by \eqn{p(1 - p)} in `outpop`.
#' @param transitions,transversions `FALSE` keeps only SNPs of the other kind.
#' @param auto_only Whether to keep only autosomes.
#' @param keepsnps The ids of the SNPs to consider. The other filters still apply.
#' @param afprod Whether to return allele-frequency products, shifted to resemble f2. They give f4
#'   of four different populations with less noise when calls are missing, and nothing else.
#' @param fst Whether to return Hudson's FST of each block.
#' @param poly_only Which of `"f2"`, `"ap"` (products) and `"fst"` use only SNPs at which the
#'   populations differ. `TRUE` is all three and `FALSE` none.
#' @param format The file format, where one prefix has several.
#' @param adjust_pseudohaploid Whether a sample without any heterozygous call counts one allele per
#'   SNP instead of two. A number means `TRUE`.
#' @param remove_na Whether to drop each block in which any pair has no value.
#' @param apply_corr Whether to correct f2 for sample size.
#' @param qpfstats Must be `FALSE`: popgeom does not have that estimator.
#' @param verbose Whether to report the numbers of SNPs, blocks and samples.
#' @param ... `minac2`, as in [extract_f2()].
#' @param threads The number of threads. It does not change the result.
#' @param cluster A cluster of the parallel package. Each worker reads its own blocks of SNPs, from
#'   the same path, and returns their sums. It does not change the result. `threads` is then the
#'   number on each worker.
#' @return An array of populations by populations by blocks. The name of a block is `l` and its
#'   number of SNPs. [exclusions()] lists what the filters dropped.
#' @references Patterson, N. et al. (2012). Ancient admixture in human history. *Genetics* 192,
#'   1065-1093.
#' @seealso [admixtools-differences]
#' @examples
#' blocks <- f2_from_geno(popgeom_example("plink"))
#' f3(blocks, "Harbor", "Alder", "Granite")
#' @export
f2_from_geno <- function(pref, inds = NULL, pops = NULL, blgsize = 0.05, maxmem = 8000, maxmiss = 0,
                         minmaf = 0, maxmaf = 0.5, pops2 = NULL, outpop = NULL, outpop_scale = TRUE,
                         transitions = TRUE, transversions = TRUE, auto_only = TRUE,
                         keepsnps = NULL, afprod = FALSE, fst = FALSE, poly_only = "f2",
                         format = NULL, adjust_pseudohaploid = TRUE, remove_na = TRUE,
                         apply_corr = TRUE, qpfstats = FALSE, verbose = TRUE, ..., threads = NULL,
                         cluster = NULL) {
  given <- given_options(except = "pref")
  f2_array(f2_plan(pref, given))
}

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
  say_block_rule(selection$rule)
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
  departure <- (values - mean) * inflation * share / rep(common, each = nrow(values))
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
