# What a masked PCA of haplotype markers does beside one of SNPs.

#' As `fit_masked_pca()`, with the haplotypes of windows as markers
#'
#' @param survey The survey of the fitted points' SNPs, with their weights.
#' @return Also the `windows`, with the `n_carriers` of each and the `fitted_reserve()`.
#' @noRd
fit_haplotypes <- function(survey, emphasis, settings) {
  points <- survey$points
  windows <- haplotype_windows(survey$x)
  point <- rep.int(survey$point, row_ploidy(survey$x$rows))
  marked <- window_markers(
    survey$x, windows, settings$maxmem / 4,
    weights = (points$weight * points$ploidy / tabulate(point))[point]
  )
  freedom <- c(rowsum(marked$freedom, point))
  check_has_markers(points$id[freedom == 0])
  noise <- if (settings$robust) marker_noise(c(rowsum(marked$squares, point)) / freedom, points)
  markers <- survey_markers(marked$genotypes, points, settings, points$weight / (noise %||% 1))
  markers <- with_marker_weights(markers, marked$frequencies, length(windows$sizes))

  parts <- fit_masked_pca(markers, emphasis, settings)
  parts$kind <- with_phasing_kinds(parts$kind, parts$scores, markers, survey, settings)
  windows$n_carriers <- marked$n_carriers
  windows$reserve <- fitted_reserve(windows$reserve, point, parts, markers$points)
  c(parts, list(windows = windows))
}

# As survey_again(), with no new count if nothing changes.
survey_of <- function(survey, settings, kept, weight = 1) {
  if (all(kept) && all(weight == 1)) survey else survey_again(survey, settings, kept, weight)
}

# The survey of markers for the `points` of a survey of SNPs.
survey_markers <- function(markers, points, settings, weight = 1) {
  survey <- survey_genotypes(markers, settings, weight, points$ploidy)
  survey$points$snp_fraction <- points$fraction
  survey
}

#' A survey of SNPs, as `project_points()` needs it for a fit of either kind of marker
#'
#' @inheritParams window_markers
#' @return For haplotypes, a survey of the windows that any row observes. `markers` has the fit's
#'   marker behind each of its own, and `windows` their windows.
#' @noRd
survey_for_fit <- function(survey, fit, settings, shared = NULL) {
  windows <- fit[["windows"]]
  if (is.null(windows)) {
    return(survey)
  }
  observed <- (shared$x %||% seq_len(ncol(survey$x)))[survey$snps$rows > 0]
  kept <- replace(has_enough_snps(windows, observed), 1, TRUE) # a survey can't be empty
  marked <- window_markers(survey$x, select_windows(windows, kept), settings$maxmem / 4, shared)
  n <- windows$n_haplotypes
  c(survey_markers(marked$genotypes, survey$points, settings), list(
    markers = sequence(n[kept], (cumsum(n) - n + 1L)[kept]), windows = rep.int(which(kept), n[kept])
  ))
}

# The jackknife block of each SNP or marker of survey_for_fit(). `blocks` cuts up a table of SNPs.
survey_blocks <- function(survey, fit, blocks) {
  if (is.null(fit[["windows"]])) {
    return(blocks(survey$x$snps))
  }
  block <- blocks(new_snps(fit$windows$places))[survey$windows]
  cumsum(tabulate(block) > 0)[block]
}

# Each point's variance over the markers, beside the mean. A row with many rare haplotypes, as from
# a more diverse ancestry, is noisier than the rest, and would take a PC for itself.
marker_noise <- function(variance, points) {
  noise <- variance / stats::weighted.mean(variance, point_mass(points))
  1.05^round(log(noise, 1.05)) # rows of one weight are counted together
}

# Weighs each marker by 1 / frequency, as a chi-square does. The frequencies are those before
# `marker_noise()`, which they would otherwise undo.
with_marker_weights <- function(survey, frequencies, n_windows) {
  snps <- survey$snps
  is_flat <- snps$weight == 0
  weight <- replace(1 / frequencies, is_flat, 0)
  variance <- replace(snps$variance * weight / snps$weight, is_flat, 0)
  total <- sum(variance)
  # A window's markers sum to 1, so they vary in one direction fewer than their number.
  directions <- length(variance) - n_windows
  survey$sums[c("squares", "variance", "squared_variance", "frequency_variance")] <- list(
    sum(variance * (snps$rows - 1)), total, total^2 / directions,
    survey$sums$frequency_variance * total / survey$sums$variance
  )
  survey$snps[c("weight", "variance")] <- list(weight, variance)
  survey
}

check_has_markers <- function(lacking) {
  ids <- unique(lacking)
  if (length(ids)) {
    fail("data", c(
      "Can't place {.val {ids}}, which share{?s/} no window's haplotype with another row.",
      i = "Leave {cli::qty(ids)}{?it/them} out with {.arg exclude}, or use SNPs as markers."
    ))
  }
}

check_window_overlap <- function(windows, shared) {
  usable <- mean(has_enough_snps(windows, shared$x))
  present <- mean(windows$snps %in% shared$x)
  if (usable < present / 2 || usable == 0) {
    fail("data", c(
      "Can't project on haplotypes: {.arg newdata} has {percent(present)} of
       the fit's SNPs, but three quarters of them in only {percent(usable)} of its windows.",
      i = "Fit again on the SNPs that both have, or impute those that are absent."
    ))
  }
}

# The table of what a fit's loadings belong to.
fit_markers <- function(fit) {
  if (is.null(fit[["windows"]])) fit$genotypes$snps else marker_table(fit$windows)
}

# Each marker's window, by its first SNP, and its alleles: "1" and "0" where the file names none.
marker_labels <- function(windows, snps) {
  window <- marker_windows(windows)
  before <- (cumsum(windows$sizes) - windows$sizes)[window]
  sizes <- windows$sizes[window]
  names <- c(replace(snps$a2, is.na(snps$a2), "0"), replace(snps$a1, is.na(snps$a1), "1"))
  alleles <- lapply(seq_len(max(sizes)), function(place) {
    has_a1 <- floor(windows$haplotypes / 2^(place - 1)) %% 2
    replace(names[windows$snps[before + place] + nrow(snps) * has_a1], place > sizes, "")
  })
  c(
    lapply(snps[c("chr", "id", "pos")], `[`, windows$snps[before + 1L]),
    list(end = snps$pos[windows$snps[before + sizes]], haplotype = do.call(paste0, alleles))
  )
}

markers_line <- function(fit) {
  windows <- fit[["windows"]]
  if (!is.null(windows)) {
    sprintf(
      "%s in %s of up to %s", count_of(length(fit$snp_weight), "haplotype"),
      count_of(length(windows$sizes), "window"), count_of(windows$width, "SNP")
    )
  }
}

#' The kinds of PC, with those that phasing made
#'
#' Drift parts two groups as much at a SNP as at a haplotype. Errors of phase change no SNP's
#' frequency. Only a PC that follows the share of windows that rows lose needs this test.
#'
#' @param markers,snps The surveys of the fitted points.
#' @noRd
with_phasing_kinds <- function(kind, scores, markers, snps, settings) {
  points <- markers$points
  mass <- point_mass(points)
  kept <- points$fraction / points$snp_fraction
  for (pc in which(kind %in% c("structure", "masked only", "missingness"))) {
    follows <- stats::cov.wt(cbind(scores[, pc], kept), mass, cor = TRUE)$cor[1, 2]
    if (!isTRUE(abs(follows) > 0.3)) next
    side <- scores[, pc] > mean(stats::quantile(scores[, pc], c(0.02, 0.98)))
    excess <- vapply(list(snps, markers), split_excess, 0, side, settings)
    if (isTRUE(excess[[1]] < excess[[2]] / 2)) kind[[pc]] <- "phasing"
  }
  kind
}

# By how much the mean chi-square between the points on either `side` exceeds that of chance.
split_excess <- function(survey, side, settings) {
  sides <- lapply(list(side, !side), function(kept) {
    snps <- survey_again(survey, settings, kept)$snps
    list(p = snps$mean, n = snps$rows * mean(survey$points$ploidy[kept]))
  })
  a <- sides[[1]]
  b <- sides[[2]]
  p <- (a$n * a$p + b$n * b$p) / (a$n + b$n)
  chi_square <- (a$p - b$p)^2 / (p * (1 - p)) * (1 - 1 / (a$n + b$n)) / (1 / a$n + 1 / b$n)
  mean(chi_square[a$n > 0 & b$n > 0], na.rm = TRUE) - 1
}
