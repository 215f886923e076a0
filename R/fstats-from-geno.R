#' Compute f2 once, for many statistics
#'
#' Every F-statistic is a sum of f2 values. `f2_from_geno()` reads the genotypes once, and gives f2
#' for every pair of populations in each jackknife block. From that array, [f2()], [f3()], [f4()],
#' [qpf4ratio()], [qpadm()] and [f2_pca()] take milliseconds. admixtools' `qpgraph()` accepts it
#' too.
#'
#' With allele frequencies \eqn{a} and \eqn{b} from \eqn{n_A} and \eqn{n_B} alleles, a SNP gives
#' \deqn{(a - b)^2 - \frac{a(1 - a)}{n_A - 1} - \frac{b(1 - b)}{n_B - 1}} (Patterson et al. 2012).
#' The last two terms take out the sampling noise. [sample_ploidy()] says how many alleles each
#' sample counts for.
#'
#' The SNP filters look at all selected populations together, so a pair's f2 depends on which others
#' you select. The array takes 8 bytes for each ordered pair and block: 56 MB for 100 populations in
#' 700 blocks, and 5.6 GB for 1,000. The limit is 8 GB. If there are gaps, making the array takes as
#' much memory again.
#'
#' @section Gaps:
#' A population has a gap at a SNP where it has no call, or only one allele, whose sampling noise
#' cannot be measured. If each pair simply used its own SNPs, a population's own drift would differ
#' from pair to pair, and give false f3 and f4. popgeom measures each population's own drift and
#' noise once, so that they cancel, and puts all pairs on the scale of all the array's SNPs.
#' `vignette("methods")` derives the estimator. Without gaps it is the formula above.
#'
#' Four things follow for data with gaps:
#' * One block's value is no longer that block's f2. It is rescaled so that means and standard
#'   errors come out right in any program that reads the array. A pair with SNPs in fewer than two
#'   blocks is `NA`.
#' * A population with two alleles at fewer than 30 SNPs, such as one pseudo-haploid sample, keeps
#'   its sampling noise. That adds a constant to all its f2, which cancels in f4, and in f3 with it
#'   as a source. A graph takes it for drift on the population's own branch. Its [f2()] and its
#'   admixture [f3()] are `NA`, as long as the array has its cell with itself.
#' * If rare alleles are missing more or less often than common ones, and no populations are well
#'   covered, SNPs that few populations have are left out. [exclusions()] counts them.
#' * Nothing can correct SNPs that were chosen for varying in one branch, as when a chip is merged
#'   with sequence data. For such data use `maxmiss = 0`, or [f3()] and [f4()] on the genotypes.
#'
#' After [mask_ancestry()], each haplotype counts one allele where it has the kept ancestry. Masked
#' populations do not count towards `maxmiss`.
#'
#' @param pref Genotypes: a prefix, a path, several per-chromosome paths, or a genotypes object.
#' @param inds,pops Which samples, in which populations. `pops` alone selects populations, in that
#'   order. `inds` alone selects samples, which keep their labels. With both, `inds[i]` gets the
#'   label `pops[i]`. `pops` may also give labels, as in [read_genotypes()].
#' @param blgsize The width of a block: Morgans, or base pairs if 100 or more. See
#'   [get_block_lengths()].
#' @param maxmem Ignored: memory does not grow with the number of SNPs.
#' @param maxmiss The largest fraction of populations that may have no call at a SNP. If 0 loses
#'   over half of the SNPs, a warning names the populations to blame. `NULL` is 0 where that keeps
#'   nine tenths of them, or a quarter if gaps follow allele frequency; otherwise it is 1.
#' @param minmaf,maxmaf The range of minor allele frequencies to keep, over all selected samples.
#' @param pops2 The populations of the array's columns, if not all.
#' @param outpop Keep only SNPs that are polymorphic in this population.
#' @param outpop_scale Whether to divide each SNP's f2 by \eqn{p(1 - p)} in `outpop`.
#' @param transitions,transversions `FALSE` keeps only SNPs of the other kind.
#' @param auto_only Whether to keep only autosomes.
#' @param keepsnps The ids of the SNPs to consider. The other filters still apply.
#' @param afprod Whether to return allele-frequency products, shifted to resemble f2. They give f4
#'   of four different populations, and nothing else.
#' @param fst Whether to return Hudson's FST of each block.
#' @param poly_only Which of `"f2"`, `"ap"` (products) and `"fst"` leave out SNPs that are fixed for
#'   one allele. `TRUE` is all three and `FALSE` none. `NULL` is `"f2"`, as in admixtools, for
#'   unmasked data with 100 alleles or more at the average SNP. Otherwise it is none: few alleles
#'   often agree by chance, and f2 without those SNPs is too large.
#' @param format The file format, where one prefix has several.
#' @param adjust_pseudohaploid Whether samples count by their [sample_ploidy()]. With `FALSE`, each
#'   counts two alleles. A number means `TRUE`.
#' @param remove_na Whether to drop each block that only some pairs have a value for. That happens
#'   in admixtools' arrays and directories.
#' @param apply_corr Whether to correct f2 for sample size.
#' @param qpfstats Must be `FALSE`: popgeom does not have that estimator.
#' @param verbose Whether to report the numbers of SNPs, blocks and samples.
#' @param ... `minac2`, as in [extract_f2()].
#' @param estimator `"admixtools"` gives the numbers of admixtools, biases included; see
#'   [admixtools-differences].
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
                         keepsnps = NULL, afprod = FALSE, fst = FALSE, poly_only = NULL,
                         format = NULL, adjust_pseudohaploid = TRUE, remove_na = TRUE,
                         apply_corr = TRUE, qpfstats = FALSE, verbose = TRUE, ...,
                         estimator = "unbiased", threads = NULL, cluster = NULL) {
  local_threads(threads)
  given <- all_options(except = "pref")
  plan <- f2_plan(pref, given)
  # The SNPs' names are done with. R's collector can then make room for the array in one quick step.
  plan$grouping$genotypes$snps <- plan$grouping$genotypes$snps["pos"]
  plan$grouping$everyone <- NULL
  f2_array(plan)
}
