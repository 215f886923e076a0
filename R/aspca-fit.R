# Runs the core's fit, and puts its result on the scale of ordinary PCA.

#' @param survey From `survey_genotypes()`, with each point's `emphasis` over its noise as weight.
#' @param emphasis The user's weight of each point.
#' @param settings The arguments of `aspca()` that steer the fit.
#' @return The fields of a fit that depend on the fitted points alone.
#' @noRd
fit_masked_pca <- function(survey, emphasis, settings) {
  if (survey$sums$varying == 0) {
    fail("data", c(
      "Can't run a PCA: no SNP differs among the {count_of(nrow(survey$points), 'row')} that observe
       it.",
      i = "Check that the samples are not all identical, and that their masks overlap."
    ))
  }
  check_one_batch(survey, settings)
  snp_weight <- survey$snps$weight
  args <- fit_arguments(survey, settings, emphasis)
  start <- if (args$pcamask) pcamask_start(args, survey$snps$mean, survey$x$snps$pos, settings$seed)
  parts <- genome_parts(survey$x$snps)
  is_shuffled <- is.unsorted(parts$order)
  if (is_shuffled) {
    survey$x <- select_genotypes(survey$x, snps = parts$order)
    survey$snps <- lapply(survey$snps, `[`, parts$order)
    start$loadings <- start$loadings[, parts$order]
  }
  shards <- open_pca_shards(survey, survey$snps, args, start$loadings, settings, parts$ends)
  on.exit(close_pca_shards(shards))
  pcs <- fit_components(shards, survey, c(args, list(scores = start$scores)), settings)
  verdicts <- examine_pcs(pcs, shards, survey, args, parts)
  pcs <- refit_without_noise(pcs, verdicts, shards, survey, args, settings)
  ratio <- out_of_sample_ratio(pcs$strength / verdicts$noise, verdicts$aspect)

  fit <- list(
    loadings = if (is_shuffled) pcs$loadings[, order(parts$order)] else pcs$loadings,
    snp_weight = snp_weight, n_snps = as.integer(survey$sums$shared),
    shrinkage = pcs$own_shrinkage * ratio, own_shrinkage = pcs$own_shrinkage, kind = verdicts$kind,
    convergence = c(pcs$convergence, list(strength = pcs$strength, ceiling = args$ceiling)),
    iterations = pcs$iterations
  )
  scores <- if (args$pcamask) pcs$scores else possible_scores(pcs$scores, fit)
  mass <- point_mass(survey$points)
  n <- length(mass)
  c(fit, list(
    scores = scores, variance = colSums(scores^2 * mass) / sum(mass) * n / (n - 1),
    total_variance = survey$sums$frequency_variance / fit$n_snps
  ))
}

# By how much linkage may widen the noise. Neighbouring windows of haplotypes are always linked.
linkage_margin <- c(snps = 1.2, haplotypes = 1.4)

# What pg_data and pg_fit take, with the points in the core's order.
fit_arguments <- function(survey, settings, emphasis = survey$points$weight) {
  points <- survey$points
  sums <- survey$sums
  # A SNP that fewer than two points observe says nothing about their distances.
  coverage <- points$ploidy * points$fraction * ncol(survey$x) / sums$shared
  # Points per SNP, where SNPs of unequal variance count as fewer.
  aspect <- nrow(points) * sums$squared_variance / sums$variance^2
  # The strength of the largest PC of unlinked noise: the edge of the Marchenko-Pastur law.
  edge <- (1 + sqrt(aspect))^2
  markers <- if (is.null(points[["snp_fraction"]])) "snps" else "haplotypes"
  ceiling <- 1 + linkage_margin[[markers]] * (edge - 1)
  missing <- 1 - mean(points$fraction)
  # PCs of noise would take most of the sweeps, so they are waited for only where those cost little.
  size <- as.double(nrow(points)) * ncol(survey$x)
  exact <- !settings$robust || size <= 1e6
  is_patient <- exact || (missing > 0 && size <= most_patient_size())
  list(
    n_rows = nrow(points), aspect = aspect, ceiling = ceiling, exact = exact,
    least = if (!is_patient) ceiling else if (missing > 0) edge else 0,
    max_steps = if (is_patient) as.integer(settings$max_sweeps) else 10L,
    row_weight = points$weight[survey$order], emphasis = emphasis[survey$order],
    coverage = coverage[survey$order], total_variance = sums$variance, total_squares = sums$squares,
    k = as.integer(min(settings$k, nrow(points) - 1, sums$varying)),
    max_sweeps = as.integer(settings$max_sweeps), tolerance = as.double(settings$tolerance),
    keys = point_keys(points)[survey$order], missing = missing,
    pcamask = settings$method == "pcamask"
  )
}

# The most genotypes with gaps for which a fit waits for its PCs of noise.
most_patient_size <- function() 3e7

# Runs the core. Returns the `scores` and `loadings`, what scale_components() says of each PC, and
# a `restart` from which the core can go on.
fit_components <- function(shards, survey, args, settings) {
  core <- .Call(C_masked_pca, core_job("Fitting the PCA"), with_asker(args, shards))
  points <- survey$points
  pcs <- scale_components(core, args, sum(points$weight * points$ploidy))
  ordered <- core$scores[pcs$index, , drop = FALSE]
  scores <- t(ordered[, order(survey$order), drop = FALSE] * pcs$factor) / sqrt(survey$sums$shared)
  signs <- pc_signs(scores * point_mass(points)^(1 / 3), point_keys(points))
  to_loadings <- scale_columns(matrix(core$to_loadings, args$k)[, pcs$index, drop = FALSE], signs)
  c(pcs, list(
    scores = scale_columns(scores, signs),
    loadings = pca_loadings(shards, cbind(c(1, core$centre), rbind(0, to_loadings)), core$rejected),
    restart = ordered / sqrt(core$certainty[pcs$index] * args$total_variance),
    convergence = core[c("sweeps", "converged", "noise")],
    iterations = if (args$pcamask) iteration_frame(core)
  ))
}

# The share by which PCs of noise may draw the sparsest row towards the origin.
tolerated_shrinkage <- 1 / 200

# Each PC of noise takes up about one independent call's worth of a row's own noise, which draws a
# row with few calls towards the origin on every other PC. Where that could tell, the PCs before
# them are fitted again by themselves. So they are if the fit stopped at `max_steps`: linkage lifts
# noise past the ceiling, and it would never settle.
refit_without_noise <- function(pcs, verdicts, shards, survey, args, settings) {
  k <- max(2, which(verdicts$kind != "noise"))
  fewest_calls <- min(survey$points$fraction) * args$n_rows / max(verdicts$aspect)
  is_cut_short <- !pcs$convergence$converged && pcs$convergence$sweeps < args$max_sweeps &&
    args$max_steps < args$max_sweeps
  is_drawn_in <- (ncol(pcs$scores) - k) / fewest_calls >= tolerated_shrinkage
  if (args$pcamask || args$missing == 0 || !(is_cut_short || is_drawn_in)) {
    return(pcs)
  }
  k <- min(k, ncol(pcs$scores))
  args[c("k", "scores", "noise", "max_steps")] <- list(
    as.integer(k), pcs$restart[seq_len(k), ], pcs$convergence$noise, args$max_sweeps
  )
  again <- fit_components(shards, survey, args, settings)
  leading <- seq_len(ncol(again$scores))
  pcs$scores[, leading] <- again$scores
  pcs$loadings[c(1, leading + 1), ] <- again$loadings
  for (name in c("strength", "own_shrinkage")) pcs[[name]][leading] <- again[[name]]
  again$convergence$sweeps <- again$convergence$sweeps + pcs$convergence$sweeps
  replace(pcs, "convergence", again["convergence"])
}

# The scores, within the limits that the fit's loadings set to any genotype.
possible_scores <- function(scores, fit) {
  limits <- .Call(C_score_limits, core_job(NULL), fit[c("loadings", "snp_weight")])
  unit <- sqrt(fit$n_snps)
  clamp_scores(scores, limits$low / unit, limits$high / unit, limits$squares / fit$n_snps)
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
#' is put back in the amount that complete data would have. The core's scores are those of
#' posterior mean loadings, whose squares are short of the true ones by their `certainty`.
#'
#' @param full_mass The weight that the points would have with no call missing.
#' @return Largest PC first: its `index` in `core`; the `factor` for the core's scores; its
#'   `strength` over the noise; and the ratio of a fitted point's least-squares score to its score
#'   (`own_shrinkage`).
#' @noRd
scale_components <- function(core, args, full_mass) {
  strength <- core$strength[seq_along(core$squares)]
  noise <- if (args$pcamask || args$missing == 0) 0 else core$noise
  observed <- sum(args$row_weight * args$coverage) / full_mass
  variance <- core$squares / core$certainty / args$total_variance / observed
  factor <- sqrt((1 + noise / variance) / core$certainty)

  # Regularised loadings are drawn in by their certainty, and least squares on them is too large.
  own_shrinkage <- 1 / (core$certainty * factor)
  pcs <- list(
    index = seq_along(factor), factor = factor, strength = strength, own_shrinkage = own_shrinkage
  )
  lapply(pcs, `[`, order(core$squares * factor^2, decreasing = TRUE))
}

# A new sample's score falls short of a fitted one's by signal / (signal + 1). In a spiked
# covariance model, strength = (1 + signal) (1 + aspect / signal) (Lee, Zou and Wright 2010).
out_of_sample_ratio <- function(strength, aspect) {
  excess <- pmax(strength - 1 - aspect, 2 * sqrt(aspect))
  signal <- (excess + sqrt(pmax(excess^2 - 4 * aspect, 0))) / 2
  signal / (signal + 1)
}
