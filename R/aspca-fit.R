# Runs the core's fit, and puts its result on the scale of ordinary PCA.

#' @param survey From `survey_genotypes()`.
#' @param settings The arguments of `aspca()` that steer the fit.
#' @return The fields of a fit that depend on the fitted points alone.
#' @noRd
fit_masked_pca <- function(survey, settings) {
  points <- survey$points
  snps <- survey$snps
  sums <- survey$sums
  if (sums$varying == 0) {
    fail("data", c(
      "Can't run a PCA: no SNP differs among the {count_of(nrow(points), 'row')} that observe it.",
      i = "Check that the samples are not all identical, and that their masks overlap."
    ))
  }
  # A SNP that fewer than two points observe says nothing about their distances.
  n_snps <- as.integer(sums$shared)
  coverage <- points$ploidy * points$fraction * ncol(survey$x) / n_snps
  # Points per SNP, where SNPs of unequal variance count as fewer.
  aspect <- nrow(points) * sums$squared_variance / sums$variance^2
  # The strength of the largest PC of unlinked noise: the edge of the Marchenko-Pastur law.
  edge <- (1 + sqrt(aspect))^2
  args <- list(
    n_rows = nrow(points), aspect = aspect, edge = edge, ceiling = 1 + 1.2 * (edge - 1),
    row_weight = points$weight[survey$order], coverage = coverage[survey$order],
    total_variance = sums$variance, total_squares = sums$squares,
    k = as.integer(min(settings$k, nrow(points) - 1, sums$varying)),
    max_sweeps = as.integer(settings$max_sweeps), tolerance = as.double(settings$tolerance),
    keys = point_keys(points)[survey$order], missing = 1 - mean(points$fraction),
    pcamask = settings$method == "pcamask"
  )
  start <- if (args$pcamask) pcamask_start(args, snps$mean, survey$x$snps$pos, settings$seed)
  shards <- open_pca_shards(survey, snps, args, start$loadings, settings)
  on.exit(close_pca_shards(shards))
  ask <- function(request) list(answer = ask_pca_shards(shards, request))
  core <- .Call(
    C_masked_pca, core_job("Fitting the PCA", settings$threads),
    c(args, list(scores = start$scores, ask = ask))
  )

  pcs <- scale_components(core, args, sum(points$weight * points$ploidy))
  scores <- t(core$scores[pcs$index, order(survey$order), drop = FALSE] * pcs$factor) / sqrt(n_snps)
  mass <- points$weight * coverage
  signs <- pc_signs(scores * mass^(1 / 3), point_keys(points))
  to_loadings <- scale_columns(matrix(core$to_loadings, args$k)[, pcs$index, drop = FALSE], signs)
  n <- nrow(points)
  list(
    scores = scale_columns(scores, signs),
    variance = colSums(scores^2 * mass) / sum(mass) * n / (n - 1),
    total_variance = sums$frequency_variance / n_snps,
    loadings = pca_loadings(shards, cbind(c(1, core$centre), rbind(0, to_loadings)), core$rejected),
    snp_weight = snps$weight, n_snps = n_snps, shrinkage = pcs$shrinkage,
    own_shrinkage = pcs$own_shrinkage,
    convergence = list(
      sweeps = core$sweeps, converged = core$converged, noise = core$noise,
      strength = pcs$strength, ceiling = args$ceiling
    ),
    iterations = if (args$pcamask) iteration_frame(core)
  )
}

# Random factors that follow the points' names and the SNPs' positions and minor alleles.
pcamask_start <- function(args, means, positions, seed) {
  random <- function(keys, width) {
    args <- list(keys = as.double(keys), width = width, seed = as.integer(seed))
    .Call(C_random_start, core_job("Drawing a start"), args)
  }
  keys <- if (anyNA(positions) || all(positions == 0)) seq_along(positions) else positions
  minor <- sign(round(0.5 - means, 9))
  list(
    scores = random(-args$keys, args$k),
    loadings = random(keys, args$k + 1L) * rep(minor, each = args$k + 1)
  )
}

iteration_frame <- function(core) {
  steps <- seq_len(core$sweeps)
  tibble::tibble(
    iteration = steps - 1L, cost = core$costs[steps], rate = c(NA, core$rates[steps[-1]]),
    accepted = c(NA, diff(core$costs[steps]) < 0)
  )
}

#' The scale of each PC
#'
#' The regularised fit takes the noise out of a PC's variance, where ordinary PCA leaves it in. It
#' is put back in the amount that complete data would have.
#'
#' @param full_mass The weight that the points would have with no call missing.
#' @return Largest PC first: its `index` in `core`; the `factor` for the core's scores; its
#'   `strength` over the noise; and the ratio of a least-squares score to
#'   a fitted one, for a new sample (`shrinkage`) and for a fitted one (`own_shrinkage`).
#' @noRd
scale_components <- function(core, args, full_mass) {
  strength <- core$strength[seq_along(core$squares)]
  noise <- if (args$pcamask || args$missing == 0) 0 else core$noise
  observed <- sum(args$row_weight * args$coverage) / full_mass
  variance <- core$squares / core$certainty / args$total_variance / observed
  factor <- sqrt((1 + noise / variance) / core$certainty)

  # Regularised loadings are drawn in by their certainty, and least squares on them is too large.
  own_shrinkage <- 1 / (core$certainty * factor)
  # A new sample's score falls short of a fitted one's by signal / (signal + 1), where the signal
  # follows from the strength as in a spiked covariance model (Lee, Zou and Wright 2010).
  excess <- pmax(strength, args$edge) - 1 - args$aspect
  signal <- (excess + sqrt(pmax(excess^2 - 4 * args$aspect, 0))) / 2
  pcs <- tibble::tibble(
    index = seq_along(factor), factor, strength, own_shrinkage,
    shrinkage = own_shrinkage * signal / (signal + 1)
  )
  pcs[order(core$squares * factor^2, decreasing = TRUE), ]
}
