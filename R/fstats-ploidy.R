#' See or declare which samples are pseudo-haploid
#'
#' To correct for sample size, popgeom must know how many independent alleles each sample has. A
#' diploid has two. A pseudo-haploid sample has one, and so, in effect, has an inbred line or a
#' sample called from few reads. `sample_ploidy()` shows what the F-statistics and both PCAs take
#' each sample for, and why. `sample_ploidy<-` overrules it.
#'
#' A sample of ploidy 1 counts once, with a heterozygote as half an allele. The correction then
#' comes from the variance between samples, which is right at any level of inbreeding. A population
#' needs two such samples to have an f2, an FST or an admixture f3.
#'
#' @section The rule:
#' A diploid should be heterozygous as often as two samples of its population differ at one allele
#' each. That rate is the `expected` one. Ploidy is 1 in four cases:
#' * The sample has clearly fewer than half of the expected heterozygotes.
#' * The population's other samples together have at most half.
#' * They lack more than 2% of them, by over four standard errors. For fewer than 20 samples the
#'   limit is lower: 0.1% for each sample.
#' * The sample is alone in its population, and has at most 70% of the heterozygotes of the data's
#'   median population.
#'
#' A population whose members differ in ancestry also lacks heterozygotes. Counting its samples once
#' causes no bias, and costs hardly any precision.
#'
#' In a lone sample, lost heterozygotes look like drift. So one that was called at 5x passes for a
#' diploid with 15% more drift. And a true diploid with very little diversity, such as a Neanderthal
#' among modern humans, is taken for pseudo-haploid. Declare such samples.
#'
#' The rule reads up to 65,536 SNPs, spread over the autosomes. Each sex chromosome is judged by
#' itself, so that males count once on X.
#'
#' @param x Genotypes. `sample_ploidy()` also takes a path.
#' @param pops,threads As in [read_genotypes()].
#' @param value 1, 2, or `NA` to leave it to the rule: one for all samples, one for each, or a
#'   vector named by samples or populations.
#' @return A tibble with a row for each sample: `id`; `pop`; its `calls` of both alleles on the
#'   autosomes; its `heterozygosity`, and what is `expected`; its `ploidy`; and the `reason` for
#'   that.
#' @examples
#' x <- read_genotypes(popgeom_example("plink"))
#' sample_ploidy(x)
#' sample_ploidy(x) <- c(Alder = 1)
#' f2(x, "Alder", "Fir")
#' @export
sample_ploidy <- function(x, pops = NULL, threads = NULL) {
  local_threads(threads)
  x <- genotypes_from(x, pops)
  judged <- judge_rows(x)
  counts <- count_heterozygotes(judged$grouping, judged$samples, judged$snps)
  rows <- judged$grouping$genotypes$rows
  sample <- judged$sample_of_row
  is_first <- is.na(sample) | !duplicated(sample)
  of_rows <- function(values) values[sample[is_first]]
  tibble::tibble(
    id = rows$id[is_first], pop = rows$pop[is_first],
    calls = of_rows(counts$calls),
    heterozygosity = of_rows(ifelse(counts$calls > 0, counts$heterozygotes / counts$calls, NA)),
    expected = of_rows(judged$expected),
    ploidy = ifelse(is.na(sample[is_first]), 1L, of_rows(judged$ploidy)),
    reason = ifelse(is.na(sample[is_first]), "one haplotype", of_rows(judged$reason))
  )
}

#' @rdname sample_ploidy
#' @export
`sample_ploidy<-` <- function(x, value) {
  x <- genotypes_object(x)
  rows <- x$rows
  if (!is.atomic(value) || is.factor(value) || !length(value) || !all(value %in% c(1, 2, NA))) {
    fail("argument", "A ploidy must be 1, 2 or {.code NA}.")
  }
  declared <- rows[["ploidy"]] %||% rep(NA_integer_, nrow(rows))
  if (is.null(names(value))) {
    sample <- sample_numbers(rows)
    if (!length(value) %in% c(1, max(sample))) {
      fail("argument", "Give one ploidy, one for each of the {max(sample)} samples, or named ones.")
    }
    declared <- rep_len(value, max(sample))[sample]
  } else {
    names <- as_text(names(value))
    match_known(names, c(rows$id, rows$pop), "sample or population")
    at <- match(rows$id, names)
    at[is.na(at)] <- match(rows$pop, names)[is.na(at)]
    declared[!is.na(at)] <- value[at[!is.na(at)]]
  }
  x$rows$ploidy <- as.integer(declared)
  x
}

# For each row of `x`, the ploidy of its sample on the autosomes; NA where it is not `wanted`.
independent_alleles <- function(x, cluster = NULL, wanted = rep(TRUE, nrow(x))) {
  everyone <- x
  x$rows$place <- seq_len(nrow(x))
  if (!all(wanted)) x <- select_genotypes(x, rows = which(wanted))
  judged <- judge_rows(x, cluster, everyone)
  ploidy <- judged$ploidy[judged$sample_of_row]
  pmax(ploidy, 1L, na.rm = TRUE)[match(seq_along(wanted), judged$grouping$genotypes$rows$place)]
}

# judge_ploidy() for all rows, labelled or not, with what it took.
judge_rows <- function(x, cluster = NULL, everyone = x) {
  grouping <- new_grouping(x, unique(x$rows$pop), FALSE, cluster)
  grouping$everyone <- everyone
  rows <- grouping$genotypes$rows
  samples <- two_slot_samples(rows, match(rows$pop, grouping$pops))
  map <- snp_map(x$snps)
  parts <- ploidy_parts(map)
  snps <- snps_of_part(map, parts, min(parts, Inf))
  sample_of_row <- match(sample_numbers(rows), sample_numbers(rows)[samples$row])
  c(
    judge_ploidy(grouping, samples, snps),
    list(grouping = grouping, samples = samples, snps = snps, sample_of_row = sample_of_row)
  )
}

# The two haplotype rows of a sample get one number.
sample_numbers <- function(rows) {
  if (all(is.na(rows$haplotype))) {
    return(seq_len(nrow(rows)))
  }
  row_points(rows, individuals = TRUE)
}

# An order of the rows in which each sample's haplotypes are adjacent.
haplotypes_together <- function(rows) order(sample_numbers(rows))

first_slots <- function(rows) cumsum(row_ploidy(rows)) - row_ploidy(rows) + 1L

# The counted samples that have two slots: their first `row` and `slot`, their `pop`, and their
# `declared` ploidy. `pop` has one for each row, 0 if it is not counted.
two_slot_samples <- function(rows, pop) {
  sample <- sample_numbers(rows)
  n_slots <- tabulate(rep(sample, row_ploidy(rows)), nrow(rows))
  row <- which(pop > 0 & !duplicated(sample) & n_slots[sample] == 2)
  declared <- rows[["ploidy"]][row] %||% rep(NA_integer_, length(row))
  list(row = row, slot = first_slots(rows)[row], pop = pop[row], declared = declared)
}
