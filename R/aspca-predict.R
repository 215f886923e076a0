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
#' Calls that were part of the fit do not shrink, and are not stretched; they are recognised by the
#' sample's id and confirmed by its genotypes.
#'
#' @param object A fit from [aspca()].
#' @param newdata Genotypes, in any form that [aspca()] takes. By default, the fit's own scores are
#'   returned.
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
                                  ..., rows = NULL, correct = TRUE, se = FALSE, blgsize = 0.05,
                                  threads = NULL) {
  if (is.null(newdata)) {
    return(as.data.frame(object))
  }
  if (!is.null(rows)) check_choice(rows, c("haplotype", "individual", "population"))
  check_flag(correct)
  check_flag(se)
  x <- pca_genotypes(newdata, ancestry, keep, pops, rows, threads, ...)
  by_population <- identical(rows, "population")
  if (by_population) x <- drop_rows(x, is.na(x$rows$pop), "has no population")
  shared <- match_snps(object$genotypes$snps, x$snps)
  x <- add_exclusions(
    select_genotypes(x, snps = shared$y),
    excluded_snps(ncol(x) - length(shared$y), "matches no SNP of the fit")
  )
  check_not_empty(x)
  individuals <- if (is.null(rows)) object$individuals else rows == "individual"
  survey <- survey_genotypes(x, list(individuals = individuals, threads = threads))
  points <- survey$points
  points$fraction <- points$fraction * ncol(x) / ncol(object$genotypes)
  in_fit <- if (correct) share_in_fit(object, survey, shared) else rep(1, nrow(points))

  group <- if (by_population) match(points$pop, unique(points$pop)) else seq_len(nrow(points))
  if (by_population) {
    calls <- points$ploidy * points$fraction
    in_fit <- c(rowsum(in_fit * calls, group) / pmax(rowsum(calls, group), 1e-300))
    points <- tibble::tibble(
      id = unique(points$pop), haplotype = NA_integer_, pop = unique(points$pop),
      fraction = c(rowsum(points$fraction, group)) / tabulate(group)
    )
  }
  projected <- project_points(object, survey, in_fit, threads, if (se) blgsize, shared, group)
  labels <- points[c("id", "haplotype", "pop", "fraction")]
  frame <- score_frame(labels, projected$scores, projected$covariance)
  add_exclusions(structure(frame, covariance = projected$covariance), exclusions(x))
}

#' Least-squares scores on a fit's axes
#'
#' @param in_fit For each group, the share of its calls that were in the fit, and so do not shrink.
#' @param blgsize NULL for no covariance.
#' @param shared The fit's SNP (`x`) behind each of the survey's, and whether it is `swapped`.
#' @param group The points that are pooled, numbered by first appearance.
#' @return `scores`, groups by PCs, and `covariance`, PCs by PCs by groups.
#' @noRd
project_points <- function(fit, survey, in_fit, threads, blgsize = NULL, shared = NULL,
                           group = seq_len(nrow(survey$points))) {
  shared <- shared %||% list(x = seq_len(ncol(survey$x)), swapped = logical(ncol(survey$x)))
  source <- pca_source(survey$x, survey)
  breaks <- length(shared$x)
  if (!is.null(blgsize)) {
    blocks <- snp_blocks(survey$x$snps, blgsize)
    source$records <- source$records[order(blocks)]
    shared <- lapply(shared[c("x", "swapped")], `[`, order(blocks))
    breaks <- cumsum(tabulate(blocks))
  }
  loadings <- fit$loadings[, shared$x, drop = FALSE]
  loadings[, shared$swapped] <- c(1, numeric(nrow(loadings) - 1)) - loadings[, shared$swapped]
  k <- ncol(fit$scores)
  leaders <- match(seq_len(max(group)), group[survey$order])
  core <- .Call(C_project, core_job("Projecting", threads), list(
    source = source, breaks = as.integer(breaks), cache_bytes = 0, k = k, loadings = loadings,
    snp_mean = loadings[1, ], snp_weight = fit$snp_weight[shared$x],
    leaders = leaders[group[survey$order]] - 1L, se = !is.null(blgsize)
  ))

  in_fit <- rep_len(in_fit, length(leaders))
  stretch <- 1 / (outer(1 - in_fit, fit$shrinkage) + in_fit) / sqrt(fit$n_snps)
  stretch[rowsum(survey$points$fraction, group) * length(shared$x) < k - 0.5, ] <- NA
  list(
    scores = t(matrix(core$scores, k)[, leaders, drop = FALSE]) * stretch,
    covariance = if (!is.null(blgsize)) {
      # A fitted row's noise also moves the axes towards it, which stretches its errors as much.
      stretch <- outer(fit$shrinkage, fit$shrinkage, function(a, b) 1 / (a * b * fit$n_snps))
      covariance <- array(core$covariance, c(k, k, length(group)))[, , leaders, drop = FALSE]
      covariance * outer(stretch, hotelling_factor(core$blocks[leaders]))
    }
  )
}

# A covariance from few blocks is itself uncertain. This widens a 95% ellipse to Hotelling's.
hotelling_factor <- function(blocks) {
  freedom <- ifelse(blocks >= 4, blocks - 1, NA)
  2 * freedom / (freedom - 1) * stats::qf(0.95, 2, freedom - 1) / stats::qchisq(0.95, 2)
}

# For each point, the share of its calls that the fit saw, from a sample of SNPs. Ids alone would
# not do, since two data sets may use the same ones.
share_in_fit <- function(fit, survey, shared) {
  fitted <- fit$genotypes
  is_fitted <- (fit$weights > 0)[row_points(fitted$rows, fit$individuals)]
  old_rows <- which(is_fitted & fitted$rows$id %in% survey$x$rows$id)
  new_rows <- which(survey$x$rows$id %in% fitted$rows$id[old_rows])
  share <- numeric(nrow(survey$points))
  if (length(new_rows) == 0) {
    return(share)
  }
  n_snps <- min(length(shared$x), 4000, max(200, 2e6 %/% length(new_rows)))
  snps <- round(seq(1, length(shared$x), length.out = n_snps))
  old <- pooled_counts(fitted, old_rows, shared$x[snps], fitted$rows$id[old_rows])
  new <- pooled_counts(survey$x, new_rows, snps, survey$point[new_rows])
  points <- unique(survey$point[new_rows])
  same_id <- match(survey$points$id[points], unique(fitted$rows$id[old_rows]))
  frequency <- new$alleles / new$calls
  frequency[, shared$swapped[snps]] <- 1 - frequency[, shared$swapped[snps]]
  difference <- abs(frequency - (old$alleles / old$calls)[same_id, , drop = FALSE])
  agrees <- rowSums(difference == 1, na.rm = TRUE) <= 0.002 * rowSums(!is.na(difference))
  seen <- rowSums(pmin(new$calls, old$calls[same_id, , drop = FALSE])) / pmax(rowSums(new$calls), 1)
  replace(share, points, seen * agrees)
}

pooled_counts <- function(x, rows, snps, group) {
  counts <- as.matrix(select_genotypes(x, rows, snps))
  list(
    alleles = rowsum(counts, group, reorder = FALSE, na.rm = TRUE),
    calls = rowsum((!is.na(counts)) * row_ploidy(x$rows)[rows], group, reorder = FALSE)
  )
}
