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
#'   number of SNPs, and that of the third dimension says what the array holds: `f2_block`,
#'   `ap_block` or `fst_block`. [exclusions()] lists what the filters dropped.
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
