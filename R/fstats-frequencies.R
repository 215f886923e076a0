#' Allele frequencies of populations
#'
#' The frequency of the first allele, and the number of alleles that it rests on, for each SNP and
#' population. The three names are admixtools'; each reads every format and genotypes objects.
#'
#' @inheritParams f2_from_geno
#' @param first,last The range of SNPs, from 1.
#' @param poly_only Whether to drop SNPs that are fixed for one allele in all populations.
#' @param numparts,numblocks Ignored.
#' @param verbose Whether to report the numbers of SNPs and populations.
#' @return A list:
#' * `afs`: a SNPs-by-populations matrix of frequencies, `NA` without calls.
#' * `counts`: the numbers of alleles. A sample whose [sample_ploidy()] is 1 gives one, as does a
#'   masked haplotype.
#' * `snpfile`: a tibble of those SNPs, with `SNP`, `CHR`, `cm` (in the file's unit), `POS`, `A1`
#'   and `A2`.
#' @examples
#' plink_to_afs(popgeom_example("plink"), pops = c("Alder", "Flint"), last = 3)
#' @export
plink_to_afs <- function(pref, inds = NULL, pops = NULL, adjust_pseudohaploid = TRUE, first = 1,
                         last = NULL, numblocks = 1, poly_only = FALSE, verbose = TRUE,
                         threads = NULL, estimator = "unbiased") {
  local_threads(threads)
  check_flag(poly_only)
  check_flag(verbose)
  estimator <- check_choice(estimator, estimators)
  if (!rlang::is_bool(adjust_pseudohaploid)) check_number(adjust_pseudohaploid, min = 0)
  labelled <- label_populations(pref, inds, pops)
  n_snps <- ncol(labelled$genotypes)
  check_number(first, min = 1, max = n_snps, whole = TRUE)
  last <- last %||% n_snps
  check_number(last, min = first, whole = TRUE)
  grouping <- new_grouping(
    labelled$genotypes, labelled$pops, adjust_pseudohaploid, estimator = estimator
  )
  snps <- seq(first, min(last, n_snps))
  if (poly_only) snps <- snps[!has_flaw(test_snps(list(snps = snps), grouping)$flaws, "fixed")]
  tables <- allele_frequencies(grouping, snps)
  tables$snpfile <- as_snpfile(select_genotypes(grouping$genotypes, snps = snps))
  dimnames(tables$afs) <- dimnames(tables$counts) <- list(tables$snpfile$SNP, grouping$pops)
  if (verbose) {
    counts <- count_of(dim(tables$afs), c("SNP", "population"))
    rlang::inform(c(i = paste0(counts[[1]], "; ", counts[[2]], ".")))
  }
  tables
}

#' @rdname plink_to_afs
#' @export
eigenstrat_to_afs <- function(pref, inds = NULL, pops = NULL, numparts = 100,
                              adjust_pseudohaploid = TRUE, verbose = TRUE, threads = NULL,
                              estimator = "unbiased") {
  local_threads(threads)
  packedancestrymap_to_afs(
    pref, inds, pops, adjust_pseudohaploid,
    verbose = verbose, estimator = estimator
  )
}

#' @rdname plink_to_afs
#' @export
packedancestrymap_to_afs <- function(pref, inds = NULL, pops = NULL, adjust_pseudohaploid = TRUE,
                                     first = 1, last = NULL, verbose = TRUE, threads = NULL,
                                     estimator = "unbiased") {
  local_threads(threads)
  # Under a prefix with several formats, the function's name says which is meant.
  if (rlang::is_string(pref) && file.exists(paste0(pref, ".geno"))) pref <- paste0(pref, ".geno")
  plink_to_afs(
    pref, inds, pops, adjust_pseudohaploid, first, last,
    verbose = verbose, estimator = estimator
  )
}

# admixtools' SNP table has the columns in the order of the file.
as_snpfile <- function(x) {
  snps <- x$snps
  columns <- list(
    SNP = snps$id, CHR = snps$chr, cm = as.double(snps$cm), POS = as.double(snps$pos),
    A1 = snps$a1, A2 = snps$a2
  )
  is_plink <- identical(x$stores[[1]]$codec, "bed")
  tibble::new_tibble(columns[if (is_plink) c(2, 1, 3:6) else 1:6], nrow = nrow(snps))
}
