# How noisy each point of a masked PCA is, beside an outbred diploid of its own population.
#
# Shallow calls, inbreeding and pseudo-haploid calls all write heterozygotes as homozygotes. If a
# share F of them is lost, the variance of a genotype about its population's frequency grows from
# pq / 2 to (1 + F) pq / 2. A row's single alleles give pq whatever F is, once its squared distance
# from the mean, which the leading PCs of a pilot fit measure, is taken off.

#' @param survey From `survey_genotypes()`, with no weights.
#' @param fitted Which points shape the axes.
#' @return 1 + F for each fitted point. The haplotypes of one person have that person's F, since
#'   they repeat each other by as much.
#' @noRd
noise_levels <- function(survey, fitted, settings) {
  levels <- measured_noise(survey, fitted, settings)
  declared <- survey$x$rows[["ploidy"]][!duplicated(survey$point)][fitted]
  is_declared <- which(!is.na(declared) & survey$points$ploidy[fitted] == 2)
  replace(levels, is_declared, 2 / declared[is_declared])
}

measured_noise <- function(survey, fitted, settings, enough_calls = 20000) {
  levels <- rep(1, sum(fitted))
  settings[c("scale", "individuals")] <- list(FALSE, TRUE)
  rows <- which(fitted[survey$point])
  person <- row_points(survey$x$rows[rows, ], individuals = TRUE)
  slots <- tabulate(rep(person, row_ploidy(survey$x$rows)[rows]))
  if (length(slots) < 3 || max(slots) != 2 || survey$sums$varying == 0) {
    return(levels)
  }
  point <- survey$point[rows]
  is_split <- length(slots) < sum(fitted)
  survey_people <- function(n_snps) {
    snps <- evenly_spaced(which(survey$snps$rows > 1), n_snps)
    ploidy <- pmin(c(rowsum(survey$points$ploidy[point], person)), 2L)
    survey_genotypes(select_genotypes(survey$x, rows, snps), settings, ploidy = ploidy)
  }
  people <- if (is_split) survey_people(enough_calls / 2) else survey
  is_measured <- people$points$ploidy == 2 & people$points$paired > 0
  if (!is_split) is_measured <- is_measured & fitted
  if (!any(has_unusual_heterozygosity(people, enough_calls)[is_measured], na.rm = TRUE)) {
    return(levels)
  }
  people <- survey_people(ceiling(enough_calls / min(people$points$fraction[is_measured])))
  lost <- if (people$sums$varying > 0) lost_heterozygotes(people, settings) else 0
  points <- people$points
  level <- 1 + counted_loss(lost, points$paired) * points$paired / observed_snps(people)
  ifelse(points$ploidy == 2 & is.finite(level), level, 1)[person[!duplicated(point)]]
}

# Beside the whole sample. Where no one's is, no loss could count for much, and no pilot is needed.
has_unusual_heterozygosity <- function(survey, enough_calls) {
  paired <- survey$points$paired
  expected <- paired * survey$sums$heterozygosity / survey$sums$shared
  difference <- abs(1 - survey$points$heterozygotes / expected)
  counted_loss(difference, pmin(paired, enough_calls)) * paired / observed_snps(survey) > 0.02
}

# None of a loss up to a limit counts, and all of one past twice the limit. That joins what outbred
# people differ by with three standard errors.
counted_loss <- function(lost, calls) {
  limit <- sqrt(0.04^2 + 20 / calls)
  lost * pmin(pmax(lost / limit - 1, 0), 1)
}

# The SNPs at which each point has an allele: at least one, for a point that observes none.
observed_snps <- function(survey) {
  points <- survey$points
  slots <- 1 + is.na(points$haplotype)
  pmax(slots * points$fraction * ncol(survey$x) - points$paired, 1)
}

# F for each point of a survey.
lost_heterozygotes <- function(survey, settings) {
  points <- survey$points
  args <- fit_arguments(survey, replace(settings, "k", 0))
  # A SNP's mean is drawn towards each of its alleles, which shortens their distances from it.
  snps <- survey$snps
  snps$weight <- ifelse(snps$rows > 1, 1 + 1 / (snps$rows * mean(points$ploidy) - 1), 0)
  shards <- open_pca_shards(survey, snps, args, NULL, settings)
  on.exit(close_pca_shards(shards))
  no_scores <- matrix(0, nrow(points), 0)
  squares <- rowSums(part_sums(shards, survey, rbind(snps$mean), no_scores)$squares)
  calls <- pmax(points$ploidy * points$fraction * ncol(survey$x), 1)
  diagonal <- pmax(squares - (points$ploidy == 2) * points$heterozygotes / 2, 0.01 * squares, 1e-9)

  # With each row scaled to variance 1, a noisy row is no more apt to make a PC than any other.
  alleles <- calls / observed_snps(survey)
  args$row_weight <- args$coverage * args$total_variance / (alleles * diagonal)[survey$order]
  signal <- shared_variance(shards, args)
  signal <- signal[order(survey$order)] / points$fraction
  pq <- (squares - pmin(signal, 0.9) * diagonal) / calls
  lost <- 1 - points$heterozygotes / (2 * pq * points$paired)
  # Among C alleles, the mean takes (1 + 2 F - the mean F) / C off their squares, not just 1 / C.
  pull <- 2 * lost - sum(lost * calls * (points$ploidy == 2), na.rm = TRUE) / sum(calls)
  1 - (1 - lost) * (1 - pull * (mean(snps$weight) - 1))
}

# The share of each row's variance that it has in common with others, from the clear PCs of the
# rows' correlations. Each eigenvalue holds the rest of the variance as well.
shared_variance <- function(shards, args) {
  n <- args$n_rows
  for (k in unique(pmin(c(10, 30), n - 2))) {
    args[c("k", "tolerance", "max_sweeps")] <- list(as.integer(k), 0.05, 5L)
    core <- .Call(C_leading_eigenvectors, core_job(NULL), with_asker(args, shards))
    shares <- t(core$vectors)^2
    shared <- numeric(n)
    for (step in 1:8) {
      noise <- colSums(shares * (1 - shared)) * n / (n - 1)
      is_clear <- core$values > args$ceiling * noise
      shared <- drop(shares %*% ((core$values - noise) * is_clear))
    }
    if (!all(is_clear)) break
  }
  shared
}
