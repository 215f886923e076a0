#' Ancestry-specific PCA
#'
#' Shows where one ancestry of admixed people comes from. Their haplotypes are masked, so that only
#' the tracts of that ancestry are left, and are placed in one PCA with reference populations
#' (Moreno-Estrada et al. 2013). Without ancestry calls, this is a PCA for any genotypes with
#' missing calls, such as ancient DNA.
#'
#' Missing calls are left out of the fit, not filled in. So a sample with few calls is placed less
#' precisely, but is not drawn to the centre of the plot. Below, a *row* is one point of the plot: a
#' haplotype or an individual.
#'
#' For one ancestry, give the genotypes, the calls as `ancestry`, the ancestry to `keep`, and a
#' `panel` of references from its continent. For ancient DNA, name the present-day populations in
#' `axes`, and the other samples are projected. Then print the fit, which tells who was dropped and
#' which PCs to distrust. `vignette("aspca")` goes through a study.
#'
#' @section Estimator:
#' The allele of row \eqn{i} at SNP \eqn{j} is modelled as the SNP's mean plus the row's scores
#' times the SNP's loadings: \eqn{x_{ij} = \mu_j + \sum_c a_{ic} s_{cj}}. The model is fitted to the
#' observed alleles, and its axes are then turned into principal components. There are two methods.
#'
#' * `"regularized"`, the default, is probabilistic PCA. The loadings have a normal prior, which
#'   keeps them from fitting noise. The scores have none, so they are not shrunk. It does no harm to
#'   ask for more PCs than the data have structure.
#' * `"pcamask"` is the least-squares fit of the paper's Text S1, for reproducing published
#'   analyses. Keep `k` small: with more PCs than there is structure, rows with few calls run off to
#'   large scores.
#'
#' With `robust = FALSE` and no missing call, the scores are those of `prcomp(counts / ploidy)`
#' divided by the square root of the number of SNPs, to about five digits. If the samples are
#' unrelated and outbred, the default finds the same PCs of structure. `vignette("methods")` has the
#' derivations.
#'
#' @section Rows with few calls:
#' How many SNPs a row needs depends on the populations: hundreds tell continents apart, while
#' neighbouring countries take thousands. So each row's error on PC1 and PC2 is compared with the
#' spread of all rows. If the error is larger, the centre of the plot would be a better guess than
#' the row's scores. `print()` and the plot then name the row as uncertain, unless it was dropped.
#'
#' Only rows with few calls can be dropped. Below, 100% is the number of SNPs in a well-covered row.
#'
#' * Under 3%, a row is projected, and does not shape the axes.
#' * Under 10%, a projected row is dropped if its error exceeds the spread, and any other row if its
#'   error is twice the spread.
#' * A row with 10,000 SNPs stays, unless they all lie in about 1% of the genome.
#'
#' [exclusions()] lists who was dropped. To set a fixed limit instead, give `min_fraction`.
#'
#' Rows are placed relative to each other through the SNPs that they share. It is an error if the
#' samples fall into batches that share none, or fewer than about 200 of many thousands.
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
#' Shallow sequencing and inbreeding turn heterozygotes into homozygotes. A sample that has lost a
#' share F of its heterozygotes is 1 + F times as noisy, and in an ordinary PCA it flies outwards.
#' Here it gets the weight 1 / (1 + F). So a pseudo-haploid sample counts half as much as a diploid
#' one.
#'
#' F is estimated by comparing the sample with those that are genetically nearest; labels play no
#' part. An F below about 0.05 is taken as 0, and that limit is higher for a row with few calls.
#' `fit$noise` has 1 + F for each row. It is 1 for projected rows, which noise does not bias.
#'
#' In a population of only one or two samples, drift looks like inbreeding and is treated as such.
#' If you know better, declare the ploidy with [sample_ploidy()]: 2 sets F to 0, and 1 sets it to 1.
#'
#' @section Relatives:
#' In an ordinary PCA, duplicates and families take PCs for themselves. Here the axes come from
#' people who are not related to the second degree, as found by [relatives()]. Their relatives stay
#' in the result, and are projected. `print()` names them, and `fit$relatives` has the `pairs` and
#' the `ids` of those who were projected.
#'
#' A large set of first cousins can still take a PC. So can the pairs that [relatives()] notes as
#' `"family or drift"`, since they are left in the fit; `print()` names the closest.
#'
#' @section Kinds of PC:
#' [summary()][popgeom_pca] says what each PC reflects, as its `kind`. Only `"structure"` is about
#' ancestry, so `print()` and the plots name the others.
#'
#' | Kind | The PC |
#' |---|---|
#' | `"structure"` | Replicates across distant parts of the genome, and has no cause listed here |
#' | `"noise"` | Is no stronger than noise with this linkage can be |
#' | `"one region"` | Has most of its strength from one chromosome or stretch: an inversion, say |
#' | `"few samples"` | Comes from at most five people, and from under an eighth of the samples |
#' | `"missingness"` | Follows the share of SNPs observed, or the array, even within populations |
#' | `"masked only"` | Sets masked rows beyond all references, by drift or miscalled tracts |
#' | `"phasing"` | Parts rows by their haplotypes but not by their SNPs, as unequal phasing does |
#'
#' Where the sets of a [merge][merge_genotypes] share no population, no data can tell their arrays
#' from their ancestry. A PC that lies mostly between such sets is `"structure"`, but is named too.
#'
#' @section Units:
#' Scores are in the units of F2: over all PCs, the squared distance between two rows is their mean
#' squared difference in allele frequency. With `scale = TRUE`, each SNP's difference is first
#' divided by \eqn{\sqrt{p(1 - p)}}. SNPs that fewer than two rows observe do not count.
#'
#' A PC's share is of the total variance, which is the variance in allele frequency among the rows
#' that observe a SNP, averaged over SNPs. Where calls are so few that the PCs add up to more, their
#' sum is the total.
#'
#' @section Standard errors:
#' `se = TRUE` tells how far each row may lie from where an endless genome of the same ancestry
#' would. The errors come from a jackknife over blocks of SNPs, with the axes held fixed. They are
#' widened for a row that observes few blocks, and are `NA` if it observes fewer than four.
#'
#' @param x Genotypes: a path, a prefix, one path per chromosome, or a genotypes object, masked or
#'   not. To fit several ancestries, read the files once with [read_genotypes()] and
#'   [read_ancestry()], and pass the results.
#' @param ancestry,keep Local-ancestry calls, and the ancestry to keep; see [mask_ancestry()]. A
#'   FLARE file holds both genotypes and calls, and needs only `keep`.
#' @param pops Names of the populations to use, or labels for the samples, such as a sample table;
#'   see [read_genotypes()].
#' @param k The number of PCs, at most 200. Very small data may have fewer.
#' @param min_fraction A fixed limit: rows that observe a smaller share of the SNPs are dropped, and
#'   all others are fitted. By default a row is kept if it can be placed; see below.
#' @param method The estimator; see below.
#' @param ... Passed to [mask_ancestry()], such as `min_posterior` and `trim`.
#' @param panel The populations to use as references, masked or not. Other unmasked samples are left
#'   out. By default, every sample without ancestry calls is a reference.
#' @param exclude Samples or populations to drop, by name.
#' @param axes Who shapes the axes: `"all"`; names of populations or samples; or `"references"`, if
#'   there are masked rows. The others are projected, as by [predict()][predict.popgeom_aspca].
#' @param rows `"haplotype"` for two points per person, or `"individual"` for one. By default,
#'   masked genotypes have haplotype rows, and others stay as they are. Individuals are less noisy,
#'   and switch errors in the phase do not affect them.
#' @param weights `"population"` gives each population the same weight, whatever its size. Or give
#'   numbers, named by sample or population. The rest get 1, and rows of weight 0 are projected.
#' @param outlier_rounds,outlier_sd As in smartpca: drop the rows that lie more than `outlier_sd`
#'   standard deviations out on any PC, and fit again, up to `outlier_rounds` times. A row with few
#'   calls may lie farther out, by its error.
#' @param scale Whether to divide each SNP by \eqn{\sqrt{p(1 - p)}}, as smartpca does (Patterson et
#'   al. 2006).
#' @param keepsnps Ids of the SNPs to use.
#' @param auto_only Whether to drop the sex chromosomes and mitochondria.
#' @param minmaf The least minor allele frequency, among the observed alleles.
#' @param maxmiss The largest share of rows that may lack a SNP.
#' @param max_r2,ld_window LD pruning: a SNP is dropped if its squared correlation with a kept SNP,
#'   among the `ld_window` before it, exceeds `max_r2`.
#' @param se Whether to estimate standard errors.
#' @param blgsize The size of a jackknife block, as in [f2_from_geno()]. The default is 10 cM, or
#'   10 Mb without a map, since haplotypes share longer stretches than populations do. It is smaller
#'   where that would leave fewer than 40 blocks.
#' @param seed The seed for the random start of `"pcamask"`. R's own random numbers are not used.
#' @param tolerance,max_sweeps A sweep is one pass over the genotypes. The fit stops when a sweep
#'   moves no PC by more than `tolerance` times its length, or after `max_sweeps`. PCs of noise
#'   never settle: the first two get 60 sweeps, and later ones are not waited for.
#' @param maxmem The memory of the fit, in megabytes per machine. Genotypes take two bits per
#'   haplotype and SNP. Those that do not fit are read again in each sweep, with the same result.
#'   Haplotype markers go to a temporary file if they take over a quarter of it.
#' @param cluster A cluster of the parallel package; see `vignette("large-data")`.
#' @param threads The number of threads; see [popgeom-package].
#' @param robust Whether noisy rows count for less, and relatives are kept from shaping the axes.
#'   `"pcamask"` does neither.
#' @param transitions,transversions Set one to `FALSE` to drop those SNPs. Damage in ancient DNA
#'   shows mostly as transitions.
#' @param markers `"haplotypes"` fits the haplotypes of short windows, which needs phased data.
#' @return A [popgeom_pca], which also records its call and settings.
#'   [as.data.frame()][popgeom_pca] gives the rows in the order of the file: `id`, `haplotype` (1 or
#'   2; `NA` for an individual), `pop`, `fraction` (the share of SNPs observed), the scores, and the
#'   samples' metadata. For `"pcamask"`, `fit$iterations` has each `iteration`'s `cost`, the
#'   learning `rate` that it tried, and whether it was `accepted`.
#' @seealso [autoplot()][autoplot.popgeom_aspca] to draw the fit, [predict()][predict.popgeom_aspca]
#'   to add samples, [snp_loadings()], and [ancestry_table()] for covariates.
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
aspca <- function(x, ancestry = NULL, keep = NULL, pops = NULL, k = 10, min_fraction = NULL,
                  method = c("regularized", "pcamask"), ..., panel = NULL, exclude = NULL,
                  axes = "all", rows = NULL, weights = NULL, outlier_rounds = 0, outlier_sd = 6,
                  scale = FALSE, keepsnps = NULL, auto_only = TRUE, minmaf = 0, maxmiss = 1,
                  max_r2 = 1, ld_window = 50, se = FALSE, blgsize = NULL, seed = 1,
                  tolerance = 1e-3, max_sweeps = 300, maxmem = 8000, threads = NULL,
                  cluster = NULL, robust = TRUE, transitions = TRUE, transversions = TRUE,
                  markers = c("snps", "haplotypes")) {
  local_threads(threads)
  check_number(k, min = 1, max = 200, whole = TRUE)
  if (!is.null(min_fraction)) check_number(min_fraction, min = 0, max = 1)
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
    cluster = cluster, outlier_rounds = outlier_rounds, outlier_sd = outlier_sd,
    se = se, blgsize = blgsize
  )

  x <- pca_genotypes(x, ancestry, keep, pops, rows, ..., maxmem = maxmem / 8)
  weigh <- row_weigher(x$rows, weights, axes, settings)
  if (!is.null(panel)) settings$panel <- as_text(panel)
  cohort <- unique(x$rows$id[x$rows$masked & !x$rows$pop %in% settings[["panel"]]])
  x <- choose_samples(x, panel, exclude)
  if (markers == "haplotypes") check_phased(x)
  x <- choose_snps(x, keepsnps, auto_only, transitions, transversions)
  survey <- filter_snps(drop_sparse(x, settings), settings)
  fit <- fit_in_rounds(survey, weigh, settings)
  announce_fit(fit, if (!missing(k)) k)
  # The total is an estimate too, and where calls are few it can fall short of its parts.
  fit$total_variance <- max(fit$total_variance, sum(fit$variance) * (1 + 1e-12))
  fit$cohort <- cohort
  with_origin(fit, "aspca")
}

# Fits again while there are outliers, or fitted points that can't be placed.
fit_in_rounds <- function(survey, weigh, settings, round = 1) {
  fit <- fit_and_project(survey, weigh, settings)
  lost <- is_unplaceable(fit, survey, settings)
  if (any(lost & fit$weights > 0)) {
    x <- drop_unplaceable(survey, lost)
    return(fit_in_rounds(drop_sparse(x, settings), weigh, settings, round))
  }
  outlier <- if (round <= settings$outlier_rounds) find_outliers(fit, settings$outlier_sd)
  if (!all(is.na(outlier))) {
    reason <- sprintf("outlier on PC%d in round %d", outlier, round)
    x <- drop_points(survey, !is.na(outlier), reason)
    return(fit_in_rounds(drop_sparse(x, settings), weigh, settings, round + 1))
  }
  if (settings$se) fit$covariance <- fit_covariance(fit, survey, settings, settings$blgsize)
  without_points(fit, survey, lost)
}

#' The fields of a `popgeom_aspca`
#'
#' A point is a row of the result: a haplotype, or an individual.
#'
#' | Field | Holds |
#' |---|---|
#' | `version`, `rows`, `scores`, `variance`, `total_variance` | See `new_pca()` |
#' | `covariance` | With `se = TRUE`: PCs by PCs by points |
#' | `masked` | By point: whether it is masked, and not in the `panel` |
#' | `ploidy`, `noise` | By point: the alleles that it counts, and 1 + F |
#' | `weights` | By point: the user's weight; 0 if it was projected |
#' | `sparse` | By point: whether it was projected for its few calls |
#' | `kind` | By PC: what it reflects |
#' | `shrinkage` | By PC: a new sample's least-squares score over its fitted one |
#' | `own_shrinkage` | By PC: the same for a sample of the fit |
#' | `loadings` | The mean and the PCs, by SNP |
#' | `snp_weight`, `n_snps` | Each SNP's weight, and how many SNPs two points observe |
#' | `windows` | With haplotypes as markers, which then take the place of the SNPs above |
#' | `genotypes` | The rows and SNPs of the fit, with their metadata |
#' | `witness` | A `thinned_copy()` of the fitted rows, to recognise them in `predict()` |
#' | `memo` | What the geometry functions have computed from the genotypes |
#' | `relatives` | Their `pairs`, and the `ids` of those who were projected |
#' | `cohort` | The ids of the masked samples outside the `panel`, before any was dropped |
#' | `convergence`, `iterations` | How the fit ended, and the steps of `"pcamask"` |
#' | `method`, `scale`, `individuals` | The settings that later steps need |
#' | `call`, `settings`, `popgeom_version`, `ancestry` | See `with_origin()` |
#'
#' Fits saved by earlier versions may lack `sparse`, `cohort` and the last four.
#' @noRd
point_fields <- c("masked", "ploidy", "noise", "weights", "sparse")

# Fits the points of positive weight, and projects the others.
fit_and_project <- function(survey, weigh, settings) {
  weights <- weigh(survey$points)
  families <- NULL
  if (settings$robust && sum(weights > 0) > 2) {
    rows <- which(weights[survey$point] > 0)
    families <- find_families(select_genotypes(survey$x, rows))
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
    memo = new_memo(),
    witness = thinned_copy(survey$x, which(fitted[survey$point])), class = "popgeom_aspca"
  ))
  fit$sparse <- is_sparse(survey$points, settings)
  if (!all(fitted)) {
    others <- survey_again(survey, settings, !fitted)
    relatives <- if (kin_could_tell(fit)) fitted_relatives(fit, others, NULL) else no_relatives
    axes <- out_of_sample_axes(fit)
    others <- survey_for_fit(others, axes, settings)
    fit$scores[!fitted, ] <- place_points(axes, others, relatives)$scores
  }
  add_exclusions(fit, exclusions(survey$x))
}

announce_fit <- function(fit, k) {
  if (!fit$convergence$converged) {
    warn("convergence", c(
      "The fit stopped after {fit$convergence$sweeps} sweeps, before all its PCs had settled.",
      i = "Raise {.arg max_sweeps}, or ask for fewer PCs."
    ))
  }
  if (sum(fit$variance) > 1.05 * fit$total_variance && fit$method == "pcamask") {
    warn("convergence", c(
      "Sparse rows have run off: the PCs hold more than the total variance.",
      i = "Lower {.arg k}, or use the default method."
    ))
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
  check_no_dots(...)
  scale <- sqrt(pca$snp_weight)
  loadings <- lapply(leading_pcs(pca, k), function(pc) pca$loadings[pc + 1, ] * scale)
  names(loadings) <- pc_names(length(loadings))
  snps <- pca$genotypes$snps
  if (!is.null(pca[["windows"]])) {
    return(new_snps(c(marker_labels(pca$windows, snps), loadings)))
  }
  new_snps(c(snps[c("chr", "id", "pos", "a1", "a2")], loadings))
}

# Relatives and sparse rows are projected too, but belong with the rest of their population.
is_projected <- function(fit) {
  fit$weights == 0 & !fit$rows$id %in% fit$relatives$ids & !(fit[["sparse"]] %||% FALSE)
}
