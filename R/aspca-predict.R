#' Project samples onto an ancestry-specific PCA
#'
#' Places new haplotypes, individuals or populations on the axes of an [aspca()] fit, by least
#' squares on the SNPs that each observes. SNPs are matched to the fit's by position and alleles, as
#' in [merge_genotypes()].
#'
#' A fitted sample helps to shape the axes, so it lies farther out than a new sample of the same
#' population: plain least squares shrinks new samples towards the origin, often by half. By
#' default each PC is stretched to undo that, by the factor that its strength over the noise implies
#' in a spiked covariance model (Lee, Zou and Wright 2010). The factors are `1 / fit$shrinkage`.
#' Unequal `weights` push the heavier rows of a fit outwards, so the correction is then right on
#' average, not for each population.
#'
#' Calls that were part of the fit do not shrink, and come back where they were. A close relative
#' of fitted samples is drawn towards them, by as much as it shares their sampling noise, and that
#' is taken off. Both are recognised by their genotypes, as in [relatives()], whatever their ids.
#'
#' A fit of haplotype markers takes phased samples only. Each is matched as if it had been in the
#' fit, so a haplotype that it shares with just one fitted row counts too. Samples may lack up to a
#' quarter of a window's SNPs; if that rules out most windows, fit again on the SNPs that both have.
#'
#' @section Standard errors:
#' Those of haplotypes and individuals are as in [aspca()], with the axes held fixed. Those of a
#' population say how far its position would move with other SNPs and other members. They add the
#' error of the axes, which is all that a population has on a PC that it defines, and the scatter of
#' its members beyond their own errors. A population of one person has no scatter to measure, so its
#' errors are those of that person's position.
#'
#' @param object A fit from [aspca()].
#' @param newdata Genotypes, in any form that [aspca()] takes. By default, those of the fit.
#' @param rows `"haplotype"`, `"individual"` or `"population"`. By default, masked genotypes have
#'   the kind of rows that the fit has, and others stay as they are.
#' @param correct Whether to correct for shrinkage.
#' @inheritParams aspca
#' @return A data frame with the columns of `as.data.frame(object)`. `fraction` is the share of the
#'   fit's SNPs observed, averaged over a population's members. A row that observes fewer SNPs than
#'   there are PCs has `NA` scores. [exclusions()] counts the SNPs that did not match.
#' @references Lee S, Zou F, Wright FA (2010). Convergence and prediction of principal component
#'   scores in high-dimensional settings. *Annals of Statistics* 38: 3605-3629.
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
#' fit <- aspca(genotypes, exclude = "Harbor", k = 2)
#' predict(fit, genotypes, rows = "population", se = TRUE)
#' @export
predict.popgeom_aspca <- function(object, newdata = NULL, ancestry = NULL, keep = NULL, pops = NULL,
                                  ..., rows = NULL, correct = TRUE, se = FALSE, blgsize = NULL,
                                  threads = NULL) {
  local_threads(threads)
  object <- up_to_date(object)
  if (nargs() == 1) {
    return(as.data.frame(object))
  }
  if (!is.null(rows)) check_choice(rows, c("haplotype", "individual", "population"))
  check_flag(correct)
  check_flag(se)
  x <- pca_genotypes(newdata %||% object$genotypes, ancestry, keep, pops, rows, ...)
  by_population <- identical(rows, "population")
  if (by_population) x <- drop_rows(x, is.na(x$rows$pop), "has no population")
  shared <- match_snps(object$genotypes$snps, x$snps)
  x <- add_exclusions(
    select_genotypes(x, snps = shared$y),
    excluded_snps(ncol(x) - length(shared$y), "matches no SNP of the fit")
  )
  check_not_empty(x)
  individuals <- if (is.null(rows)) object$individuals else rows == "individual"
  settings <- list(individuals = individuals, maxmem = 8000)
  survey <- survey_genotypes(x, settings, by_snp = !is.null(object[["windows"]]))
  points <- survey$points
  point <- survey$point
  points$fraction <- points$fraction * ncol(x) / ncol(object$genotypes)
  relatives <- if (correct) fitted_relatives(object, survey, shared)
  axes <- out_of_sample_axes(object)
  if (!is.null(object[["windows"]])) {
    check_window_overlap(object$windows, shared)
    survey <- survey_for_fit(survey, axes, settings, shared)
    shared <- NULL
  }
  blocks <- if (se) survey_blocks(survey, axes, function(snps) row_blocks(snps, blgsize))
  place <- function(group, ...) {
    place_points(axes, survey, relatives, blocks, shared, group, ...)
  }
  group <- if (by_population) match(points$pop, unique(points$pop)) else seq_len(nrow(points))
  projected <- place(group, are_people = !by_population)
  if (by_population && se) {
    person <- row_people(x$rows)[!duplicated(survey$point)]
    calls <- c(rowsum(point_mass(points), person))
    projected$covariance <- projected$covariance +
      axes_covariance(object, projected$scores, blgsize) +
      people_covariance(place(person), calls, group[!duplicated(person)])
  }
  if (by_population) {
    points <- tibble::tibble(
      id = unique(points$pop), haplotype = NA_integer_, pop = unique(points$pop),
      fraction = c(rowsum(points$fraction, group)) / tabulate(group)
    )
  }
  labels <- points[c("id", "haplotype", "pop", "fraction")]
  frame <- score_frame(labels, projected$scores, projected$covariance)
  frame <- with_metadata(frame, x$rows, group[point], object)
  add_exclusions(structure(frame, covariance = projected$covariance), exclusions(x))
}

#' The positions of points, or of groups of them, on a fit's axes
#'
#' @param relatives From `fitted_relatives()`; NULL for no correction of shrinkage.
#' @param are_people Whether each group is one person, or part of one.
#' @inheritParams project_points
#' @noRd
place_points <- function(fit, survey, relatives, blocks = NULL, shared = NULL,
                         group = seq_len(nrow(survey$points)), are_people = TRUE) {
  placed <- project_points(fit, survey, blocks, shared, group)
  if (is.null(relatives)) {
    return(replace(placed, "scores", list(possible_scores(placed$scores, fit))))
  }
  kin <- function(share) kin_sums(share, relatives, point_mass(survey$points), group)
  shared_noise <- kin(relatives$share)
  # A person has two genomes, however few of them its calls show.
  shared_genome <- kin(relatives$kinship * row_ploidy(fit$rows)[relatives$old])
  scores <- possible_scores(undo_shrinkage(placed$scores, fit, shared_noise, shared_genome), fit)
  same <- relatives[relatives$is_same & tabulate(group)[group[relatives$new]] == 1, ]
  scores[group[same$new], ] <- fit$scores[same$old, ]
  leverage <- if (!is.null(blocks)) shared_noise(fit_leverage(fit)) * are_people
  list(scores = scores, covariance = corrected_covariance(placed$covariance, fit, leverage))
}

# A function from a matrix by fitted point to one by group. It sums over a point's fitted relatives
# by their `share`, which in all is at most 1, and averages over a group's points by their `mass`.
kin_sums <- function(share, relatives, mass, group) {
  total <- function(values, index, n) {
    sums <- matrix(0, n, NCOL(values))
    sums[sort(unique(index)), ] <- rowsum(values, index)
    sums
  }
  part <- mass / pmax(rowsum(mass, group), 1e-300)[group] /
    pmax(c(total(share, relatives$new, length(group))), 1)
  share <- share * part[relatives$new]
  function(values) {
    total(share * values[relatives$old, , drop = FALSE], group[relatives$new], max(group))
  }
}

#' Where least-squares scores would have been in the fit
#'
#' They are `shrinkage` times the position, plus a pull towards each fitted relative: the share of
#' noise that the two have in common, times `own_shrinkage - shrinkage` of the relative's score.
#' Taking the pull off magnifies every error by 1 / `shrinkage`. So it is rather divided out where
#' the relatives' position is the point's own: as they come to hold all of its genome, and on a PC
#' of noise, where it has no other.
#'
#' @param shared_noise,shared_genome From `kin_sums()`.
#' @noRd
undo_shrinkage <- function(scores, fit, shared_noise, shared_genome) {
  ones <- array(1, dim(fit$scores))
  genome <- shared_genome(ones)
  as_own <- pmax(2 * genome - 1, down_columns(fit$kind %in% "noise", scores)) * shared_noise(ones)
  kin_position <- shared_genome(fit$scores) / pmax(genome, 1e-300)
  pull <- down_columns(fit$own_shrinkage - fit$shrinkage, scores)
  (scores - pull * (shared_noise(fit$scores) - as_own * kin_position)) /
    (down_columns(fit$shrinkage, scores) + pull * as_own)
}

#' Least-squares scores on a fit's axes, with no correction
#'
#' @param blocks Each SNP's block, or NULL for no covariance.
#' @param shared The fit's SNP (`x`) behind each of the survey's, and whether it is `swapped`.
#' @param group The points that are pooled, numbered by first appearance.
#' @return `scores`, groups by PCs, and `covariance`, PCs by PCs by groups.
#' @noRd
project_points <- function(fit, survey, blocks = NULL, shared = NULL,
                           group = seq_len(nrow(survey$points))) {
  columns <- survey[["markers"]] %||% seq_len(ncol(survey$x))
  shared <- shared %||% list(x = columns, swapped = logical(ncol(survey$x)))
  source <- pca_source(survey$x, survey)
  breaks <- length(shared$x)
  if (!is.null(blocks)) {
    source$records <- source$records[order(blocks)]
    shared <- lapply(shared[c("x", "swapped")], `[`, order(blocks))
    breaks <- cumsum(tabulate(blocks))
  }
  loadings <- fit$loadings[, shared$x, drop = FALSE]
  loadings[, shared$swapped] <- c(1, numeric(nrow(loadings) - 1)) - loadings[, shared$swapped]
  k <- ncol(fit$scores)
  leaders <- match(seq_len(max(group)), group[survey$order])
  core <- .Call(C_project, core_job("Projecting"), list(
    source = source, breaks = as.integer(breaks), bytes = 0, k = k, loadings = loadings,
    snp_mean = loadings[1, ], snp_weight = fit$snp_weight[shared$x],
    leaders = leaders[group[survey$order]] - 1L, se = !is.null(blocks)
  ))

  scores <- t(matrix(core$scores, k)[, leaders, drop = FALSE]) / sqrt(fit$n_snps)
  scores[rowsum(survey$points$fraction, group) * length(shared$x) < k - 0.5, ] <- NA
  list(scores = scores, covariance = if (!is.null(blocks)) {
    covariance <- array(core$covariance, c(k, k, length(group)))[, , leaders, drop = FALSE]
    covariance * rep(hotelling_factor(core$blocks[leaders]) / fit$n_snps, each = k^2)
  })
}
