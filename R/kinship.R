#' Duplicates and relatives
#'
#' Finds the pairs of samples that are the same person or close relatives. The samples may be
#' diploid, pseudo-haploid, shallow or sparse, and from any mix of populations.
#'
#' [aspca()] and [f2_pca()] run the same search, to the second degree, so that duplicates and close
#' families take no PC.
#'
#' @section Estimator:
#' Draw one allele from each of two people. Their mismatch \eqn{m} is the chance that the alleles
#' differ, over that chance for all samples at the same SNPs. Pseudo-haploid calls and shallow reads
#' make it noisier, but do not bias it. The kinship is
#' \deqn{(b - m) / h.}
#' Here \eqn{b} is the mismatch that the two would have if they were unrelated, and \eqn{h} is the
#' mismatch within their populations. Both come from the leading PCs of up to 200 unrelated samples.
#'
#' For outbred diploids of one population this agrees with KING (Manichaikul et al. 2010), as in
#' `plink2 --make-king-table`. Unlike KING, it holds for relatives of different ancestry.
#'
#' All pairs are first compared on a sample of the SNPs. Those that may reach `min_kinship` are then
#' compared on all of them. Masks are ignored, since kinship belongs to the whole genome, and the
#' two haplotype rows of a sample count as one person. Whatever their kinship, two samples are
#' duplicates if their calls are identical, or differ under a tenth as often as those of strangers.
#'
#' @section Drift or family:
#' The members of a small, isolated population are as alike as relatives. In diploids,
#' heterozygosity tells the two apart. Pseudo-haploid, shallow and inbred samples are instead judged
#' by how many are alike, and by their labels.
#'
#' | Samples that are alike | Are taken for |
#' |---|---|
#' | Libraries of one person, under any labels | Duplicates. Three or more need thousands of SNPs |
#' | Five or more | A population. Kinship is what a pair has beyond the rest |
#' | Up to ten, as alike as siblings, whose label has others who are not | A family |
#' | Two, who have a label to themselves | Undecided |
#' | Three or four, as alike as siblings, who have a label to themselves | Undecided |
#' | Two with different labels, from a region that no other samples cover | Undecided |
#' | Two diploids who are inbred enough to explain their likeness | Undecided |
#' | Any other small group, such as unlabelled outgroups | A family |
#'
#' So give an isolate its own label. An undecided pair has the `note` `"family or drift"`, and no
#' `degree`. It stays in a PCA, so remove one of the two if you know them to be related.
#'
#' @section Too few SNPs:
#' A pair is listed only if its kinship is clearly above 0: by four standard errors, and by up to
#' seven if there are very many pairs. To show a parent and child, diploids must share about 200
#' SNPs, and pseudo-haploids 600. A message counts the pairs that share fewer.
#'
#' @param x Genotypes: a path, a prefix, per-chromosome paths, or a genotypes object, masked or not.
#' @param min_kinship The least kinship to list. The default is the lower limit of the third degree.
#'   At 0 or below, pairs are listed whether they stand out or not, and `-Inf` lists them all.
#' @param ... Passed to [read_genotypes()].
#' @param pops Names of the populations to use, or labels for the samples; see [read_genotypes()].
#' @param auto_only Whether to drop the sex chromosomes and mitochondria.
#' @param threads The number of threads. It does not change the result.
#' @return A tibble of pairs, closest first:
#' * `id1`, `id2`: the samples, in the order of the file.
#' * `kinship`: at most 0.5, for duplicates and identical twins; 0.25 for parent and child or full
#'   siblings; and half as much with each further degree. `NA` if the pair shares too few SNPs.
#' * `degree`: 0 for a duplicate, with KING's limits of 0.354, 0.177, 0.0884 and 0.0442. `NA` if the
#'   data can't show the pair to be related.
#' * `n`: the SNPs at which both have a call.
#' * `se`: the standard error that the kinship would have if the two were unrelated. With under
#'   2,000 independent SNPs it can be a fifth too small.
#' * `pop1`, `pop2`: their populations.
#' * `note`: why `degree` is `NA`: `"too few SNPs"`, `"unrelated"` or `"family or drift"`.
#' @references Manichaikul A et al. (2010). Robust relationship inference in genome-wide association
#'   studies. *Bioinformatics* 26: 2867-2873.
#' @examples
#' counts <- as.matrix(read_genotypes(popgeom_example("plink")))
#' gamete <- function(parent) rbinom(ncol(counts), 1, counts[parent, ] / 2)
#' counts <- rbind(counts, again = counts[1, ], child = gamete(2) + gamete(3))
#' relatives(as_genotypes(counts))
#' @export
relatives <- function(x, min_kinship = 0.0442, ..., pops = NULL, auto_only = TRUE, threads = NULL) {
  local_threads(threads)
  check_number(min_kinship, max = 0.5)
  check_flag(auto_only)
  x <- unmasked(genotypes_from(x, pops, ...))
  if (auto_only) x <- keep_autosomes(x)
  person <- row_people(x$rows)
  check_comparable(x, max(person, 0), min_kinship)
  found <- search_pairs(x, person, min_kinship, "full")
  pairs <- found$pairs
  is_listed <- pairs$kinship >= min_kinship & (pairs$is_clear | min_kinship <= 0)
  people <- x$rows[match(seq_len(max(person)), person), ]
  announce_blind_pairs(found$blind_pairs, people$id)
  add_exclusions(pair_table(pairs[is_listed, ], people), exclusions(x))
}

check_comparable <- function(x, n_people, min_kinship, most_pairs = 2e7) {
  if (n_people < 2 || ncol(x) == 0) {
    fail("data", c(
      "Can't look for relatives without two samples and a SNP.",
      x = "The data have {count_of(n_people, 'sample')} and {count_of(ncol(x), 'SNP')}.",
      i = if (ncol(x) == 0) "To use more than the autosomes, set {.code auto_only = FALSE}."
    ))
  }
  if (min_kinship <= 0 && choose(n_people, 2) > most_pairs) {
    fail("limit", c(
      "Can't list over {count_of(most_pairs, 'pair')}, as {count_of(n_people, 'sample')} have.",
      i = "Raise {.arg min_kinship} above 0, or select fewer samples."
    ))
  }
}

# What users see of the pairs of `search_pairs()`. `people` has the `id` and `pop` of each.
pair_table <- function(pairs, people) {
  pairs <- pairs[order(!pairs$is_clear, -pairs$kinship), ]
  kinship <- pmin(pairs$kinship, 0.5)
  note <- rep(NA_character_, nrow(pairs))
  note[pairs$may_be_drift] <- "family or drift"
  note[!pairs$is_clear] <- ifelse(pairs$is_blind, "too few SNPs", "unrelated")[!pairs$is_clear]
  degree <- as.integer(round(-log2(2 * ifelse(is.na(note), kinship, NA))))
  tibble::new_tibble(list(
    id1 = people$id[pairs$first], id2 = people$id[pairs$second],
    kinship = replace(kinship, note %in% "too few SNPs", NA), degree = degree, n = pairs$n,
    se = pairs$se, pop1 = people$pop[pairs$first], pop2 = people$pop[pairs$second], note = note
  ))
}

announce_blind_pairs <- function(by_person, ids) {
  if (any(by_person > 0)) {
    n_pairs <- sum(as.double(by_person)) / 2
    worst <- ids[order(-by_person)][seq_len(min(5, sum(by_person > max(by_person) / 2)))]
    cli::cli_inform(c(
      "Can't judge {count_of(n_pairs, 'pair')} of {format(choose(length(ids), 2), big.mark = ',',
       scientific = FALSE)}: too few SNPs are shared to tell a parent from a stranger.",
      i = "Most often in them: {.val {worst}}."
    ), class = "popgeom_message_too_few_snps")
  }
}
