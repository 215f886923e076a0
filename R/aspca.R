#' Ancestry-specific PCA
#'
#' Principal components of the observed entries only: of haplotypes masked to one local ancestry,
#' together with a reference panel (Moreno-Estrada et al. 2013), or of any genotypes with missing
#' calls, such as ancient DNA. A sparsely observed row is noisy, but is not drawn to the origin.
#'
#' @section Estimator:
#' Both methods fit \eqn{x_{ij} = \mu_j + \sum_c a_{ic} s_{cj}} to the observed alleles, and take
#' the PCs from the SVD of the product \eqn{AS}, in which each row counts by its observed fraction.
#'
#' * `"regularized"` is probabilistic PCA. Each SNP's loadings are normal with that SNP's variance,
#'   and are integrated out with its mean; the scores have no prior. Asking for more PCs than the
#'   data have structure does no harm: if rows have so few calls that PCs of noise would draw them
#'   in, the leading PCs are fitted again by themselves.
#' * `"pcamask"` follows Text S1 of the paper. It centres each SNP on its observed mean, and
#'   minimises the squared error by gradient steps from a random start. Steps are divided by the
#'   second derivative; the learning rate starts at 1, grows by a tenth after a step that lowers the
#'   cost, and is halved after one that does not, which is undone. When `k` exceeds the real
#'   structure, this cost lets sparse rows run off to large scores, so keep `k` small.
#'
#' With `robust = FALSE` and nothing missing, the result is that of `prcomp(counts / ploidy)`,
#' divided by the square root of the number of SNPs, to about five digits. On unrelated, outbred
#' samples the default has the same PCs of structure.
#'
#' Rows are placed relative to each other through the SNPs that they share. Batches that share none,
#' or fewer than about 200 of many thousands, are an error.
#'
#' A few calls could put a row anywhere. Regularised and projected scores are held within the range
#' that genotypes can have.
#'
#' @section Haplotypes as markers:
#' Close populations differ more in their haplotypes than in single SNPs, so with phased data
#' `markers = "haplotypes"` places each row more precisely. Each chromosome is cut into windows.
#' Every haplotype of a window that two fitted rows carry, and at least one row in 500, becomes a
#' 0/1 marker and is divided by the square root of its frequency. Distances are then not F2, so
#' [pc_f2()] and its kin refuse the fit.
#'
#' The width of the windows comes from the data, and `print()` gives it. It is the largest, up to 48
#' SNPs, at which the SNPs are linked and few haplotypes are too rare to use. Thin arrays and small
#' panels get short windows, and unlinked SNPs stay single. Thin sequence data with `minmaf = 0.05`,
#' or rare variants will fill the windows.
#'
#' A row lacks a window unless it has three quarters of the SNPs, and they fit exactly one marker.
#' Errors of phase or genotype mostly make new haplotypes, so they cost a row windows and hardly
#' move it. A row with many rare haplotypes is noisier, and with `robust = TRUE` counts for less.
#'
#' Haplotypes also show recent common ancestors more clearly than SNPs do. The members of a
#' population can therefore spread as widely as on SNPs, though each has a smaller standard error.
#'
#' SNP filters, `fraction`, noise and relatives all refer to the SNPs. [snp_loadings()] has a row
#' for each marker: its window's `chr`, first `id`, `pos` and `end`, and its `haplotype`.
#'
#' @section Noisy rows:
#' A diploid row counts as two haplotypes with one score, and a pseudo-haploid row as one; see
#' [sample_ploidy()].
#'
#' Shallow calls and inbreeding turn heterozygotes into homozygotes. A row that has lost a share F
#' of them has 1 + F times the variance, and in plain PCA flies outwards. Here it counts by
#' 1 / (1 + F). F is measured beside the row's own population, from the genotypes and not the
#' labels. Up to about 0.05, or more with few calls, it is taken as 0. `$noise` has each row's
#' 1 + F, and is 1 for rows that were projected, which noise does not bias.
#'
#' The drift of a population with only one or two samples can't be told from inbreeding, and is
#' taken as such. If you know better, declare the ploidy: 2 sets F to 0, and 1 sets it to 1.
#'
#' @section Relatives:
#' Duplicates and families would take PCs for themselves. So the axes come from people who are
#' unrelated to the second degree, as [relatives()] finds them. The others stay in the result: they
#' are projected, with allowance for their fitted relatives. `print()` names them. `$relatives` has
#' the `pairs`, and the `ids` of those who were projected.
#'
#' Many first cousins can still take a PC. So can the pairs that [relatives()] notes as `"family or
#' drift"`: they shape the axes, and `print()` names the closest.
#'
#' @section Kinds of PC:
#' [summary()][popgeom_pca] gives each PC a `kind`. `print()` and the plots name those that are not
#' structure.
#'
#' | Kind | The PC |
#' |---|---|
#' | `"structure"` | Replicates across chromosomes, or distant parts of one, and is none below |
#' | `"noise"` | Is no stronger than noise with this linkage can be |
#' | `"one region"` | Has most of its strength from one chromosome or stretch: an inversion, say |
#' | `"few samples"` | Rests on five people or fewer, who are under an eighth of all |
#' | `"missingness"` | Follows the observed fraction or the merged `set`, within populations too |
#' | `"masked only"` | Sets masked rows beyond all references, by drift or miscalled tracts |
#' | `"phasing"` | Parts rows by their haplotypes but not by their SNPs, as unequal phasing does |
#'
#' Where the sets of a [merge][merge_genotypes] share no population, no data can tell their arrays
#' from their ancestry. A PC that lies mostly between such sets is `"structure"`, but is named too.
#'
#' @section Units:
#' Scores are in F2 units: a squared distance over all PCs is a mean squared difference in allele
#' frequency, over the SNPs that at least two rows observe. The total variance, of which PCs explain
#' a share, is the variance of the rows' allele frequencies among the rows that observe a SNP,
#' averaged over those SNPs; or the sum of the PCs' variances, where few calls make that larger.
#' With `scale = TRUE`, both are in units of \eqn{p(1 - p)}.
#'
#' @section Convergence:
#' A sweep is one pass over the genotypes. The fit stops when every PC that stands out from the
#' noise moves by less than `tolerance`. PCs within the noise have no preferred direction: the first
#' two get 60 sweeps to emerge, and later ones are not waited for.
#'
#' @section Standard errors:
#' With `se = TRUE`, each row's scores are jackknifed over blocks of SNPs with the axes held fixed.
#' The errors say how far a row lies from where an endless genome of the same ancestry would. They
#' are widened by Hotelling's factor for the number of blocks that the row observes, and are `NA`
#' below four blocks.
#'
#' @param x Genotypes: a path, a prefix, per-chromosome paths, or a genotypes object, masked or not.
#'   To analyse several ancestries from one read, pass the results of [read_genotypes()] and
#'   [read_ancestry()].
#' @param ancestry,keep Local-ancestry calls, and the ancestry to keep; see [mask_ancestry()]. A
#'   FLARE file holds both genotypes and calls, and needs only `keep`.
#' @param pops Names of the populations to use, or labels for the samples; see [read_genotypes()].
#' @param k The number of PCs, at most 200. The fit has fewer if the data have a lower rank.
#' @param min_fraction Rows that observe a smaller share of the SNPs are dropped. It is an error if
#'   that leaves no masked row.
#' @param method The estimator.
#' @param ... Passed to [mask_ancestry()], such as `min_posterior` and `trim`.
#' @param panel The populations that are the references, in the fit and its plots, whether or not
#'   they are masked. Other unmasked samples are dropped. By default the references are all samples
#'   without calls.
#' @param exclude Samples or populations to drop, by name.
#' @param axes The rows that define the axes: `"all"`, `"references"` (see `panel`), or
#'   names of populations. The others are projected, as by [predict.popgeom_aspca()].
#' @param rows `"haplotype"` or `"individual"`. By default, masked genotypes have haplotype rows and
#'   others stay as they are. Individual rows are less noisy, and blind to phase switches.
#' @param weights `"population"` gives each population the same weight. A numeric vector gives
#'   weights by the name of a sample or population; the rest get 1, and rows of weight 0 are
#'   projected.
#' @param outlier_rounds,outlier_sd As in smartpca: up to this many times, drop the rows that lie
#'   more than `outlier_sd` standard deviations out on any PC, and fit again. A sparse row is
#'   allowed its extra noise.
#' @param scale Whether to divide each SNP by \eqn{\sqrt{p(1 - p)}} (Patterson et al. 2006).
#' @param keepsnps Ids of the SNPs to use.
#' @param auto_only Whether to drop the sex chromosomes and mitochondria.
#' @param minmaf The least minor allele frequency, among the observed alleles.
#' @param maxmiss The largest share of rows that may lack a SNP.
#' @param max_r2,ld_window LD pruning: along each chromosome, a SNP is dropped if its squared
#'   correlation with a kept SNP among the `ld_window` before it exceeds `max_r2`.
#' @param se Whether to estimate standard errors.
#' @param blgsize The size of a jackknife block, as in [f2_from_geno()]. Haplotypes share longer
#'   stretches than populations do, so the default is 10 cM, or 10 Mb without a map; or less, where
#'   that would leave fewer than 40 blocks.
#' @param seed The seed of the random start of `"pcamask"`. R's own random numbers are not used.
#' @param tolerance The movement in one sweep, relative to a PC's length, at which it has settled.
#' @param max_sweeps The most sweeps to make.
#' @param maxmem The memory of the fit, in megabytes per machine. What its buffers leave of this
#'   holds genotypes, at two bits per haplotype and SNP. The rest are read again in each sweep, with
#'   the same result. Haplotype markers past a quarter of it go to a temporary file.
#' @param cluster A cluster of the parallel package. `vignette("large-data")` tells how its workers
#'   share out the SNPs.
#' @param threads The number of threads; see [popgeom-package].
#' @param robust Whether noisy rows count for less, and relatives are kept from shaping the axes.
#'   `"pcamask"` does neither.
#' @param transitions,transversions `FALSE` keeps only SNPs of the other kind. Damage in ancient DNA
#'   is mostly transitions.
#' @param markers `"haplotypes"` fits the haplotypes of short windows, which needs phased data.
#' @return A `popgeom_pca`. [as.data.frame()][popgeom_pca] gives `id`, `haplotype` (1 or 2; `NA` for
#'   a diploid row), `pop`, `fraction` (the share of SNPs observed) and the scores, in the order of
#'   the file. See also [summary()][popgeom_pca], [autoplot()][autoplot.popgeom_aspca],
#'   [snp_loadings()], [predict()][predict.popgeom_aspca] and [exclusions()]. For `"pcamask"`,
#'   `$iterations` is a tibble of each `iteration`'s `cost`, the learning `rate` that it tried, and
#'   whether it was `accepted`.
#' @references
#' Moreno-Estrada A et al. (2013). Reconstructing the population genetic history of the Caribbean.
#' *PLoS Genetics* 9: e1003925.
#'
#' Patterson N, Price AL, Reich D (2006). Population structure and eigenanalysis. *PLoS Genetics*
#' 2: e190.
#' @examples
#' fit <- aspca(
#'   popgeom_example("vcf"), popgeom_example("msp"),
#'   keep = "Forest", pops = popgeom_example("samples"),
#'   panel = c("Alder", "Birch", "Cedar", "Elm", "Fir", "Willow"), k = 3
#' )
#' fit
#' head(as.data.frame(fit))
#' autoplot(fit)
#' @export
aspca <- function(x, ancestry = NULL, keep = NULL, pops = NULL, k = 10, min_fraction = 0.03,
                  method = c("regularized", "pcamask"), ..., panel = NULL, exclude = NULL,
                  axes = "all", rows = NULL, weights = NULL, outlier_rounds = 0, outlier_sd = 6,
                  scale = FALSE, keepsnps = NULL, auto_only = TRUE, minmaf = 0, maxmiss = 1,
                  max_r2 = 1, ld_window = 50, se = FALSE, blgsize = NULL, seed = 1,
                  tolerance = 1e-3, max_sweeps = 300, maxmem = 8000, threads = NULL,
                  cluster = NULL, robust = TRUE, transitions = TRUE, transversions = TRUE,
                  markers = c("snps", "haplotypes")) {
  check_number(k, min = 1, max = 200, whole = TRUE)
  check_number(min_fraction, min = 0, max = 1)
  method <- check_choice(method, c("regularized", "pcamask"))
  markers <- check_choice(markers, c("snps", "haplotypes"))
  if (!is.null(rows)) check_choice(rows, c("haplotype", "individual"))
  check_number(outlier_rounds, min = 0, whole = TRUE)
  check_number(outlier_sd, min = 1)
  check_flag(robust)
  check_flag(scale)
  check_flag(auto_only)
  check_flag(transitions)
  check_flag(transversions)
  check_number(minmaf, min = 0, max = 0.5)
  check_number(maxmiss, min = 0, max = 1)
  check_number(max_r2, min = 0, max = 1)
  check_number(ld_window, min = 1, max = 10000, whole = TRUE)
  check_flag(se)
  check_number(seed, min = -.Machine$integer.max, max = .Machine$integer.max, whole = TRUE)
  check_number(tolerance, min = 1e-6, max = 0.1)
  check_number(max_sweeps, min = 4, max = 1e6, whole = TRUE)
  check_number(maxmem, min = 0)
  check_cluster(cluster)
  settings <- list(
    k = k, method = method, min_fraction = min_fraction,
    individuals = identical(rows, "individual"), robust = robust && method == "regularized",
    markers = markers, scale = scale || markers == "haplotypes", minmaf = minmaf, maxmiss = maxmiss,
    max_r2 = max_r2, ld_window = ld_window,
    seed = seed, tolerance = tolerance, max_sweeps = max_sweeps, maxmem = maxmem,
    threads = threads, cluster = cluster
  )

  x <- pca_genotypes(x, ancestry, keep, pops, rows, threads, ..., maxmem = maxmem / 8)
  weigh <- row_weigher(x$rows, weights, axes)
  x <- choose_samples(x, panel, exclude)
  if (!is.null(panel)) settings$panel <- as_text(panel)
  if (markers == "haplotypes") check_phased(x)
  x <- choose_snps(x, keepsnps, auto_only, transitions, transversions)
  survey <- filter_snps(drop_sparse(x, settings), settings)
  for (round in seq(0, outlier_rounds)) {
    fit <- fit_and_project(survey, weigh, settings)
    outlier <- if (round < outlier_rounds) find_outliers(fit, survey$points, outlier_sd)
    if (all(is.na(outlier))) break
    reason <- sprintf("outlier on PC%d in round %d", outlier, round + 1)
    survey <- drop_sparse(drop_points(survey, !is.na(outlier), reason), settings)
  }
  if (se) fit$covariance <- fit_covariance(fit, survey, settings, blgsize)
  announce_fit(fit, if (!missing(k)) k)
  # The total is an estimate too, and where calls are few it can fall short of its parts.
  fit$total_variance <- max(fit$total_variance, sum(fit$variance) * (1 + 1e-12))
  fit
}

#' Fits the points of positive weight, and projects the others
#'
#' @return What `new_pca()` holds, and:
#' * by point: `masked` (FALSE in the `panel`), `ploidy`,
#'   `weights` (the user's; 0 if projected) and `noise`;
#' * by PC: `kind`, and the ratio of a least-squares score to a fitted one for a new sample
#'   (`shrinkage`) and for a fitted one (`own_shrinkage`);
#' * by SNP: `loadings`, whose first row is the mean, and `snp_weight`; `n_snps` counts those that
#'   two points observe;
#' * `windows`, only with haplotypes as markers, which then take the place of the SNPs above;
#' * `genotypes`; `witness`, a copy of the fitted rows at some SNPs; and `relatives`;
#' * `convergence` and `iterations`; and the settings `method`, `scale` and `individuals`.
#' @noRd
fit_and_project <- function(survey, weigh, settings) {
  weights <- weigh(survey$points)
  families <- NULL
  if (settings$robust && sum(weights > 0) > 2) {
    rows <- which(weights[survey$point] > 0)
    families <- find_families(select_genotypes(survey$x, rows), settings$threads)
    weights <- weigh(survey$points, seq_along(weights) %in% survey$point[rows[families$set_aside]])
  }
  fitted <- weights > 0
  if (sum(fitted) < 2) {
    fail("data", c(
      "A PCA needs at least two rows to define its axes, but has {sum(fitted)}.",
      i = if (all(survey$points$masked)) "If the references are masked, name them in {.arg panel}."
    ))
  }
  noise <- rep(1, length(fitted))
  if (settings$robust) noise[fitted] <- noise_levels(survey, fitted, settings)
  basis <- survey_of(survey, settings, fitted, (weights / noise)[fitted])
  fit_basis <- if (settings$markers == "haplotypes") fit_haplotypes else fit_masked_pca
  parts <- fit_basis(basis, weights[fitted], settings)
  parts$scores <- parts$scores[pmax(cumsum(fitted), 1), , drop = FALSE]
  fit <- rlang::inject(new_pca(
    survey$points[c("id", "haplotype", "pop", "fraction")], !!!parts,
    method = settings$method, scale = settings$scale, individuals = settings$individuals,
    masked = survey$points$masked, ploidy = survey$points$ploidy, weights = weights,
    noise = noise, relatives = families[c("pairs", "ids")], genotypes = survey$x,
    witness = take_witness(survey$x, which(fitted[survey$point])), class = "popgeom_aspca"
  ))
  if (!all(fitted)) {
    others <- survey_again(survey, settings, !fitted)
    relatives <- fitted_relatives(fit, others, NULL, settings$threads)
    axes <- newcomer_axes(fit)
    others <- survey_for_fit(others, axes, settings)
    fit$scores[!fitted, ] <- place_points(axes, others, relatives, settings$threads)$scores
  }
  add_exclusions(fit, exclusions(survey$x))
}

announce_fit <- function(fit, k) {
  if (!fit$convergence$converged) {
    cli::cli_warn(c(
      "The fit stopped after {fit$convergence$sweeps} sweeps, before all its PCs had settled.",
      i = "Raise {.arg max_sweeps}, or ask for fewer PCs."
    ), class = "popgeom_warning_convergence")
  }
  if (sum(fit$variance) > 1.05 * fit$total_variance && fit$method == "pcamask") {
    cli::cli_warn(c(
      "Sparse rows have run off: the PCs hold more than the total variance.",
      i = "Lower {.arg k}, or use the default method."
    ), class = "popgeom_warning_convergence")
  }
  if (isTRUE(ncol(fit$scores) < k)) {
    cli::cli_inform("The data have only {ncol(fit$scores)} PC{?s}, not {k}.")
  }
}

#' @rdname snp_loadings
#' @export
snp_loadings.popgeom_aspca <- function(pca, k = Inf, ...) {
  pca <- up_to_date(pca)
  check_k(k, single = TRUE)
  scale <- sqrt(pca$snp_weight)
  loadings <- lapply(leading_pcs(pca, k), function(pc) pca$loadings[pc + 1, ] * scale)
  names(loadings) <- pc_names(length(loadings))
  snps <- pca$genotypes$snps
  if (!is.null(pca[["windows"]])) {
    return(new_snps(c(marker_labels(pca$windows, snps), loadings)))
  }
  new_snps(c(snps[c("chr", "id", "pos", "a1", "a2")], loadings))
}
