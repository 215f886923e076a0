# Rows with few calls: which may shape the axes, and which can be placed on them at all.
# vignette("methods") derives the limits.

# Beside the fuller rows, one with under this share of their SNPs adds next to nothing to the axes.
least_share_for_axes <- 0.03

# Over this share, a row is about as well placed as the data allow, however weak their structure.
most_share_to_judge <- 0.1

# A row that shapes the axes is dropped only if its error is twice the spread: four times the
# variance.
fitted_margin <- 4

# The customary least number of SNPs for a PCA of ancient DNA.
ample_snps <- 10000

# Each point's SNPs over those of the fuller points, which a handful of genomes do not decide.
share_of_fuller <- function(points) {
  fraction <- points$fraction
  fraction / sort(fraction, decreasing = TRUE)[[min(20, ceiling(length(fraction) / 2))]]
}

# The points that are only projected, for their few calls. None if the user gave `min_fraction`.
is_sparse <- function(points, settings) {
  is.null(settings$min_fraction) & share_of_fuller(points) < least_share_for_axes
}

#' The points for which the centre of the plot is a better guess than their own scores
#'
#' Their squared error on PC1 and PC2 exceeds the variance of those PCs. A PC1 of noise is no reason
#' to drop any but the sparsest. Their calls may lie in a few tracts, and are jackknifed.
#' @noRd
is_unplaceable <- function(fit, survey, settings, n_blocks = 300) {
  points <- survey$points
  is_judged <- is.null(settings$min_fraction) & share_of_fuller(points) < most_share_to_judge
  if (fit$kind[[1]] == "noise") is_judged <- is_judged & fit$sparse
  if (!any(is_judged)) {
    return(is_judged)
  }
  pcs <- plotted_pcs(fit)
  error <- rowSums(missing_call_variance(fit)[, pcs, drop = FALSE])
  if (any(fit$sparse)) {
    blocks <- function(snps) {
      along <- order(order(match(snps$chr, unique(snps$chr)), snps$pos))
      ceiling(along / max(length(along) / n_blocks, 1))
    }
    covariance <- jackknife_points(out_of_sample_axes(fit), survey, settings, fit$sparse, blocks)
    covariance <- corrected_covariance(covariance, fit, 0 * fit$scores[fit$sparse, , drop = FALSE])
    jackknifed <- rowSums(score_errors(covariance, sum(fit$sparse))[, pcs, drop = FALSE]^2)
    error[fit$sparse] <- pmax(error[fit$sparse], jackknifed)
  }
  is_ample <- points$fraction * ncol(survey$x) >= ample_snps
  limit <- sum(fit$variance[pcs]) * ifelse(fit$weights > 0, fitted_margin, 1)
  is_judged & (is.na(error + fit$scores[, 1]) | !is_ample & error > limit)
}

# PC1 and, unless it is noise, PC2.
plotted_pcs <- function(fit) if (isTRUE(fit$kind[2] != "noise")) 1:2 else 1

# Points by PCs: the variance that missing calls add to a score, were the SNPs unlinked.
missing_call_variance <- function(fit) {
  noise_per_snp <- fit$convergence$noise * fit$total_variance * mean(fit$ploidy)
  extra <- (fit$noise / fit$rows$fraction - 1) / fit$ploidy * noise_per_snp / fit$n_snps
  outer(extra, 1 / fit$shrinkage^2)
}

# Names the rows of a fit that missing calls can move by more than the spread of all, worst first,
# so that they do not pass for outliers. NULL if there are none, or if PC1 is noise.
uncertain_line <- function(fit) {
  if (!is_masked_pca(fit) || !isTRUE(fit[["kind"]][1] != "noise")) {
    return(NULL)
  }
  pcs <- plotted_pcs(fit)
  error <- rowSums(missing_call_variance(fit)[, pcs, drop = FALSE])
  worst <- order(-error)[seq_len(sum(error > sum(fit$variance[pcs])))]
  if (length(worst)) {
    paste0(
      count_of(length(worst), "row"), " with so few calls that a far position may be chance (",
      first_few(unique(fit$rows$id[worst])), ")"
    )
  }
}

drop_unplaceable <- function(survey, lost) {
  remedy <- "None can be placed. Keep them with {.code min_fraction = 0}"
  check_masked_left(survey$points, lost, remedy)
  n_snps <- round(survey$points$fraction[lost] * ncol(survey$x))
  reason <- paste0("observes ", count_of(n_snps, "SNP"), ", too few to place")
  drop_points(survey, lost, replace(character(length(lost)), lost, reason))
}

# `fit` without the points `lost`, which did not shape its axes.
without_points <- function(fit, survey, lost) {
  if (!any(lost)) {
    return(fit)
  }
  fit$genotypes <- drop_unplaceable(survey, lost)
  attr(fit, "exclusions") <- exclusions(fit$genotypes)
  fit$rows <- fit$rows[!lost, ]
  fit$scores <- fit$scores[!lost, , drop = FALSE]
  fit$covariance <- fit[["covariance"]][, , !lost, drop = FALSE]
  replace(fit, point_fields, lapply(fit[point_fields], `[`, !lost))
}

# Drops the points below `min_fraction`, or without a call. Returns the survey of what is left.
drop_sparse <- function(x, settings) {
  check_not_empty(x)
  survey <- survey_genotypes(x, settings)
  fraction <- survey$points$fraction
  least <- settings$min_fraction %||% 0
  sparse <- fraction < least | fraction == 0
  if (!any(sparse)) {
    return(survey)
  }
  remedy <- if (least > 0) paste("Lower {.arg min_fraction} from", least) else "Check the calls"
  check_masked_left(survey$points, sparse, remedy)
  reason <- sprintf("observes %.2f%% of SNPs, below min_fraction", floor(1e4 * fraction) / 100)
  reason[fraction == 0] <- "observes no SNP"
  drop_sparse(drop_points(survey, sparse, reason), settings)
}

check_masked_left <- function(points, lost, remedy) {
  if (any(points$masked) && all(lost[points$masked])) {
    fail("data", c(
      "No masked row is left. The fullest observes
       {percent(max(points$fraction[points$masked]))} of SNPs.",
      i = paste0(remedy, ", or keep another ancestry.")
    ))
  }
}
