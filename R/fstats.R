#' f2 and FST: how far apart two populations are
#'
#' `f2()` measures the genetic drift that separates two populations. `fst()` gives the same distance
#' as a share of their diversity, which makes it comparable between studies.
#'
#' f2 is the mean squared difference in allele frequency, less the part that is due to sampling;
#' [f2_from_geno()] has the formula. FST is Hudson's estimator (Bhatia et al. 2013). It divides the
#' sum of those differences by the summed chance that two alleles, one from each population, differ.
#' For outbred diploids it equals `plink2 --fst`.
#'
#' From genotypes, each pair uses the SNPs at which both populations have two independent alleles
#' (see [sample_ploidy()]). A single pseudo-haploid sample never has two, so both statistics are
#' `NA` for it. `maxmiss` defaults to `NULL` in `f2()`, and to 1 in `fst()`.
#'
#' FST cannot be computed from an array of f2, and `fst()` refuses one. It takes an array made with
#' `fst = TRUE`, or a directory. If those hold large samples without gaps, it averages the ratios of
#' their blocks, as admixtools does. An array made by admixtools does not say what it holds, and is
#' taken on trust.
#'
#' @section Errors:
#' Standard errors come from the weighted block jackknife (Busing et al. 1999). They need at least
#' 30 SNPs, in at least two blocks.
#'
#' With 100 blocks or fewer, `est / se` follows Student's t rather than the normal law, and `p`
#' allows for that. `z` is then the normal score that has the same `p`, so it is a little nearer to
#' 0 than `est / se`.
#'
#' The jackknife takes blocks to be independent. After admixture in the last 20 generations or so,
#' tracts of ancestry are longer than blocks, and the errors are too small. For such a population,
#' make each chromosome one block: `blgsize = 1e9`.
#'
#' @param data An array from [f2_from_geno()], a directory from [extract_f2()], or genotypes: a
#'   prefix, paths or an object, masked or not.
#' @param pop1,pop2 Populations. Two vectors give every combination. `pop1` alone gives the
#'   statistics among its populations, or, as a matrix, data frame or file, one statistic per row.
#'   `NULL` is all populations.
#' @param boot `TRUE` or a number of replicates, to resample blocks instead of leaving them out.
#'   There are at least as many replicates as blocks.
#' @param sure Must be `TRUE` for more than about a million rows.
#' @param unique_only For `pop1` alone: whether to leave out rows that repeat a population or only
#'   reorder another row.
#' @param verbose Whether to report the numbers of SNPs, blocks and samples read from genotypes.
#' @param ... With genotypes, arguments of [f2_from_geno()], such as `cluster`. With a directory,
#'   `remove_na`. Always, `threads` and `estimator`.
#' @return A tibble of `pop1`, `pop2`, `est` and `se`, sorted by population. It prints the numbers
#'   of SNPs and blocks that it rests on; see also [count_snps()].
#' @references Bhatia, G. et al. (2013). Estimating and interpreting FST: the impact of rare
#'   variants. *Genome Research* 23, 1514-1521.
#'
#'   Busing, F. et al. (1999). Delete-m jackknife for unequal m. *Statistics and Computing* 9, 3-8.
#' @seealso [admixtools-differences]
#' @examples
#' f2(popgeom_example("plink"), "Alder", c("Birch", "Flint", "Heron"))
#' fst(popgeom_example("plink"), c("Alder", "Flint", "Heron"))
#' @export
f2 <- function(data, pop1 = NULL, pop2 = NULL, boot = FALSE, sure = FALSE, unique_only = TRUE,
               verbose = FALSE, ...) {
  check_boot(boot)
  input <- open_route(data, list(verbose = verbose, ...))
  rows <- route_combinations(input, list(pop1, pop2), unique_only, sure)
  rows <- sort_combinations(rows, input$known)
  if (takes_own_pairs(input)) {
    return(structure(genotype_pairs(input, rows, "f2", boot), statistic = "f2"))
  }
  structure(array_result(input, route_array(input, rows), rows, boot), statistic = "f2")
}

#' @rdname f2
#' @export
fst <- function(data, pop1 = NULL, pop2 = NULL, boot = FALSE, verbose = FALSE, ...) {
  check_boot(boot)
  input <- open_route(data, list(verbose = verbose, ...))
  rows <- sort_combinations(route_combinations(input, list(pop1, pop2), sure = TRUE), input$known)
  if (takes_own_pairs(input)) {
    return(structure(genotype_pairs(input, rows, "fst", boot), statistic = "FST"))
  }
  sides <- if (is.null(pop2)) list(1:2, 1:2) else list(1, 2)
  blocks <- route_array(input, rows, "fst", sides)
  if (array_statistic(blocks, presumed = "fst") != "fst") {
    fail("argument", c(
      "{.arg data} is not an array of FST.",
      i = "Use the genotypes, or {.code f2_from_geno(fst = TRUE)}."
    ))
  }
  structure(array_result(input, blocks, rows, boot), statistic = "FST")
}

#' f3: admixture and shared drift
#'
#' `f3()` answers two questions. Is a population admixed? It is if \eqn{f_3(A; B, C)} is clearly
#' negative, with it as the target \eqn{A} and relatives of its sources as \eqn{B} and \eqn{C}.
#' Which populations are closest to each other? With an outgroup as \eqn{A}, f3 is larger the more
#' drift \eqn{B} and \eqn{C} share.
#'
#' f3 is the mean of \eqn{(a - b)(a - c)} over SNPs, for the allele frequencies \eqn{a}, \eqn{b} and
#' \eqn{c}, less the sampling variance of \eqn{a} (Patterson et al. 2012). So the target needs two
#' independent alleles at a SNP (see [sample_ploidy()]), and the others need one.
#'
#' From an array or directory, it is \eqn{(f_2(A, B) + f_2(A, C) - f_2(B, C)) / 2}. From genotypes,
#' each row uses the SNPs at which its own three populations have calls. As in AdmixTools, it is
#' then **divided by the target's heterozygosity**, unless `outgroupmode = TRUE`. Only the undivided
#' value is on the scale of f2 and of the geometry. The printout says which you have.
#'
#' @inheritSection f2 Errors
#' @inheritParams f2
#' @param pop1,pop2,pop3 The target and the two sources. Three vectors give every combination.
#'   `pop1` alone gives the statistics among its populations, or, as a matrix, data frame or file,
#'   one statistic per row. `NULL` is all populations.
#' @param blgsize For genotypes, the width of a block; `NULL` is 0.05 Morgans. See
#'   [get_block_lengths()].
#' @param block_lengths For genotypes, the number of SNPs in each block, in place of `blgsize`. For
#'   an array or directory, other weights for the jackknife.
#' @param ... `threads` and `estimator`; with a directory, `remove_na`; and with genotypes:
#' * `allsnps = TRUE`: `FALSE` uses only SNPs at which all populations of the call have calls.
#' * `poly_only = FALSE`: `TRUE` skips SNPs that are fixed for one allele in a row's populations or,
#'   with `allsnps = FALSE`, in all.
#' * `outgroupmode = FALSE`.
#' * As in [f2_from_geno()]: the SNP filters `transitions`, `transversions`, `auto_only`,
#'   `keepsnps`, `minmaf`, `maxmaf`, `minac2`, `outpop` (which scales nothing here) and `maxmiss`
#'   (by default 1); and `apply_corr`, `adjust_pseudohaploid`, `inds`, `pops`, `format` and
#'   `cluster`.
#' @return A tibble of `pop1` to `pop3`, `est`, `se`, `z` and the two-sided `p`. From genotypes,
#'   `n` is the row's number of SNPs; otherwise rows are sorted by population.
#' @inherit f2_from_geno references seealso
#' @examples
#' f3(popgeom_example("plink"), "Harbor", c("Alder", "Fir"), "Granite")
#' @export
f3 <- function(data, pop1 = NULL, pop2 = NULL, pop3 = NULL, boot = FALSE, sure = FALSE,
               unique_only = TRUE, blgsize = NULL, block_lengths = NULL, verbose = FALSE, ...) {
  check_boot(boot)
  input <- open_route(data, list(verbose = verbose, blgsize = blgsize, ...))
  rows <- route_combinations(input, list(pop1, pop2, pop3), unique_only, sure)
  if (input$route == "genotypes") {
    input$given$block_lengths <- block_lengths
    return(direct_f3(input, rows, boot))
  }
  rows <- sort_combinations(rows, input$known)
  array_result(
    input, route_array(input, rows), rows, boot, c("z", "p"), block_lengths, f3_scales[[1]]
  )
}

#' @rdname f3
#' @export
qp3pop <- f3

#' f4 and the D statistic: a test for gene flow
#'
#' `f4()` tests whether four populations fit a tree in which \eqn{A} and \eqn{B} are on one side,
#' and \eqn{C} and \eqn{D} on the other. If they do, \eqn{f_4(A, B; C, D)} is zero. A positive value
#' shows that \eqn{A} and \eqn{C}, or \eqn{B} and \eqn{D}, share more drift than that tree allows. A
#' negative value shows the same of \eqn{A} and \eqn{D}, or of \eqn{B} and \eqn{C}.
#'
#' f4 is the mean of \eqn{(a - b)(c - d)} over SNPs, for the four allele frequencies (Patterson et
#' al. 2012). The D statistic has the same sign. It divides the sum of these terms by the sum of
#' \eqn{(a + b - 2ab)(c + d - 2cd)}.
#'
#' From an array or directory, f4 is \eqn{(f_2(A, D) + f_2(B, C) - f_2(A, C) - f_2(B, D)) / 2}. From
#' genotypes, each row uses the SNPs at which its own four populations have calls. If one population
#' stands on both sides, the f4 is really an f3 or an f2, and popgeom corrects it for sample size as
#' one.
#'
#' @inheritSection f2 Errors
#' @inheritParams f3
#' @param pop1,pop2,pop3,pop4 Populations. Four vectors give every combination. `pop1` alone gives
#'   the statistics among its populations, or, as a matrix, data frame or file, one statistic per
#'   row. `NULL` is all populations.
#' @param boot `TRUE` or a number of replicates, to resample blocks instead of leaving them out.
#'   There are at least as many replicates as blocks; from genotypes, always 1,000.
#' @param comb `FALSE` takes the four vectors side by side instead of combining them.
#' @param block_lengths For genotypes, the number of SNPs in each block, in place of `blgsize`.
#' @param f4mode `FALSE` gives the D statistic, which needs genotypes.
#' @param afprod For a directory, whether to use its allele-frequency products instead of its f2.
#' @param cpp Ignored.
#' @param ... As in [f3()], without `outgroupmode`.
#' @return A tibble of `pop1` to `pop4`, `est`, `se`, `z` and the two-sided `p`. From genotypes,
#'   `n` is the row's number of SNPs.
#' @inherit f2_from_geno references seealso
#' @examples
#' f4(popgeom_example("plink"), "Marble", "Comet", c("Harbor", "Birch"), "Alder")
#' @export
f4 <- function(data, pop1 = NULL, pop2 = NULL, pop3 = NULL, pop4 = NULL, boot = FALSE, sure = FALSE,
               unique_only = TRUE, comb = TRUE, blgsize = NULL, block_lengths = NULL, f4mode = TRUE,
               afprod = TRUE, cpp = TRUE, verbose = is.character(data), ...) {
  check_boot(boot)
  check_flag(f4mode)
  check_flag(afprod)
  input <- open_route(data, list(verbose = verbose, blgsize = blgsize, ...))
  rows <- route_combinations(input, list(pop1, pop2, pop3, pop4), unique_only, sure, comb)
  if (input$route == "genotypes") {
    input$given$block_lengths <- block_lengths
    return(direct_f4(input, rows, boot, f4mode))
  }
  if (!f4mode) input$given$f4mode <- FALSE
  if (input$route == "directory") {
    return(directory_f4(input, rows, boot, afprod))
  }
  array_result(input, route_array(input, rows), rows, boot, c("z", "p"))
}

#' @rdname f4
#' @export
qpdstat <- f4
