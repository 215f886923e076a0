# Tests whether the order of the haplotypes in the calls fits the phase of the genotypes.

check_haplotype_order <- function(x, calls, called, grid) {
  fit <- phase_fit(x, calls, called, grid)
  if (is.null(fit)) {
    return()
  }
  samples <- names(which(fit$sample_z < -swap_bound(length(fit$sample_z))))
  chromosomes <- names(which(fit$chromosome_z < -5))
  # Noisy calls of real genomes agree as little as 0.45 in the right phase.
  if (length(samples) || length(chromosomes) || fit$slope + 3 * fit$se < 1 / 3) {
    fail("data", c(
      "The order of the haplotypes in the calls does not fit the phase of the genotypes.",
      x = if (length(samples)) "The haplotypes seem to be swapped in {.val {samples}}.",
      x = if (length(chromosomes)) "Chromosomes that seem swapped: {.val {chromosomes}}.",
      i = "Their agreement is {round(fit$slope, 2)}: 1 is a fit, 0 another phasing, -1 a swap.",
      i = "Use the genotypes that the calls were made on or, if the program corrected the phase,
           those that it wrote. {.code check_phase = FALSE} skips this test."
    ))
  }
}

# The z of a sample whose calls say nothing of its phase has a variance of about 2. The bound grows
# so that a false alarm is no likelier among `n` such samples than among 50.
swap_bound <- function(n) sqrt(5^2 + 4 * log(max(1, n / 50)))

#' How well the haplotypes' alleles follow their calls
#'
#' Phase does not depend on what is kept, so each pair of the commonest ancestries is used. Pairs,
#' because against a mixture of others the difference would vary between samples. A few samples and
#' SNPs show how each pair differs along the references' PCs; all samples are then tested.
#'
#' @return NULL if the data can't tell. Otherwise `slope` and its `se`, of the difference between a
#'   sample's two alleles on the difference that the calls predict, `sample_z` and `chromosome_z`.
#' @noRd
phase_fit <- function(x, calls, called, grid = call_grid(calls, x$snps, x$rows$id[called])) {
  whole <- evenly_spaced(which(!called & !x$rows$masked), 80)
  samples <- which(called & is.na(x$rows$haplotype) & !x$rows$masked)
  if (length(whole) < 10 || !length(samples) || length(calls$ancestries) < 2) {
    return(NULL)
  }
  tested <- tested_snps(grid$chr, x$snps$pos, min(10000, max(4000, 4e6 / length(samples))))
  x <- select_genotypes(x, snps = tested)
  grid$chr <- grid$chr[tested]
  weights <- reference_weights(x, whole, evenly_spaced(samples, 50), calls, grid)
  if (all(weights == 0)) {
    return(NULL)
  }
  # Linked SNPs err together, so errors are summed within blocks of SNPs before they are squared.
  block <- ceiling(seq_along(tested) * 40 / length(tested))
  chr <- replace(grid$chr, tabulate(grid$chr)[grid$chr] < 30, 0L)
  group <- cumsum(changes(block) | changes(chr))
  first <- which(changes(group) | changes(grid$chr))
  sums <- .Call(C_phase_agreement, core_job("Testing the phase"), c(
    phase_test(x, samples, calls, grid, first),
    list(
      references = block_source(select_genotypes(x, rows = whole)), weights = weights,
      groups = group[first] - 1L, n_groups = max(group)
    )
  ))
  if (all(sums$squares == 0)) {
    return(NULL)
  }
  by_group <- lapply(sums[c("agreement", "information")], matrix, max(group), byrow = TRUE)
  information <- sum(sums$snp_information)
  slope <- sum(sums$snp_agreement) / information
  residuals <- rowsum(sums$snp_agreement - slope * sums$snp_information, block)
  by_block <- rowsum(by_group$agreement, block[changes(group)])
  sample_z <- colSums(by_block) / sqrt(pmax(sums$squares, colSums(by_block^2) / 4))
  z <- chromosome_z(sums, lapply(by_group, rowsum, chr[changes(group)]), chr)
  names(z) <- x$snps$chr[match(sort(unique(chr)), chr)]
  list(
    slope = slope, se = sqrt(max(sum(residuals^2), sum(sums$squares))) / information,
    sample_z = stats::setNames(sample_z, x$rows$id[samples]),
    chromosome_z = z[sort(unique(chr)) > 0]
  )
}

# About `n` SNPs with calls, sorted. Short chromosomes get as many as the average one, on top.
tested_snps <- function(chr, pos, n) {
  sizes <- tabulate(chr)
  taken <- pmin(sizes, ceiling(n * pmax(sizes / sum(sizes), 1 / sum(sizes > 0))))
  before <- length(chr) - sum(sizes) + cumsum(sizes) - sizes
  within <- ceiling((sequence(taken) - 0.5) * rep.int(sizes / taken, taken))
  snps <- order(chr)[rep.int(before, taken) + within]
  snps[order(chr[snps], pos[snps])]
}

# pg_phase_test, for these rows of `x`. `first` are the SNPs that open stretches.
phase_test <- function(x, samples, calls, grid, first) {
  haplotypes <- list(id = rep(x$rows$id[samples], each = 2), haplotype = 1:2)
  sites <- list(records = x$records, chr = grid$chr, pos = as.integer(x$snps$pos))
  c(haplotype_calls(calls, grid_strands(grid, haplotypes), stretch_sites(sites, first)), list(
    samples = block_source(select_genotypes(x, rows = samples)),
    ranks = order(order(-tabulate(calls$tracts$ancestry, length(calls$ancestries)))) - 1L
  ))
}

# Each chromosome's agreement over its noise. Errors are shared along a sample and across a SNP, so
# the noise is the largest of those sums and of single cells.
chromosome_z <- function(sums, by_sample, chr) {
  row <- match(chr, sort(unique(chr)))
  agreement <- rowSums(by_sample$agreement)
  slope <- agreement / rowSums(by_sample$information)
  by_snp <- sums$snp_agreement - slope[row] * sums$snp_information
  squares <- rowsum(cbind(sums$snp_squares, by_snp^2), row)
  along <- rowSums((by_sample$agreement - slope * by_sample$information)^2)
  agreement / sqrt(pmax(squares[, 1], squares[, 2], along))
}

# For each pair of ancestries and each slot of the references, its weight in their difference. The
# weights of a pair that the references can't tell apart are zero.
reference_weights <- function(x, whole, samples, calls, grid) {
  snps <- evenly_spaced(seq_along(grid$chr), 4000)
  x <- select_genotypes(x, snps = snps)
  grid$chr <- grid$chr[snps]
  axes <- reference_axes(select_genotypes(x, rows = whole))
  test <- phase_test(x, samples, calls, grid, which(changes(grid$chr)))
  counts <- .Call(C_phase_counts, core_job(NULL), test)$counts
  dim(counts) <- c(18, length(snps))
  # For each pair, the kinds with no, one and two haplotypes of its first ancestry.
  effects <- vapply(list(c(2, 4, 1), c(3, 5, 1), c(3, 6, 2)), function(kinds) {
    pair_effect(counts[rep(3 * kinds, each = 3) - 2:0, , drop = FALSE], axes)
  }, numeric(ncol(axes$scores)))
  ploidy <- row_ploidy(x$rows[whole, ])
  t(axes$scores %*% effects / ploidy)[, rep(seq_along(whole), ploidy)]
}

# The references' leading PCs: `scores`, and by SNP their `loadings` and mean allele `frequency`.
reference_axes <- function(references) {
  frequencies <- t(allele_counts(references) / row_ploidy(references$rows))
  frequency <- rowMeans(frequencies, na.rm = TRUE)
  centred <- frequencies - frequency
  if (anyNA(centred)) centred[is.na(centred)] <- 0
  scores <- eigen(crossprod(centred), symmetric = TRUE)$vectors[, 1:4]
  frequency[is.na(frequency)] <- 0
  list(scores = scores, frequency = frequency, loadings = centred %*% scores)
}

# The frequency in one ancestry minus that in the other, in units of the loadings, from a regression
# of genotypes on the number of its haplotypes times the loadings. Zero unless it is clear.
# `counts` has a column per SNP, by genotype and then by that number.
pair_effect <- function(counts, axes) {
  loadings <- axes$loadings
  dosage <- rep(0:2, each = 3)
  genotype <- rep(0:2, 3)
  sums <- crossprod(counts, cbind(
    n = 1, d = dosage, dd = dosage^2, g = genotype, gd = genotype * dosage, gg = genotype^2
  ))
  weighted <- function(name) crossprod(loadings, loadings * sums[, name])
  mixed <- weighted("d")
  normal <- qr(rbind(cbind(weighted("dd"), mixed), cbind(mixed, weighted("n"))))
  if (normal$rank < 2 * ncol(loadings)) {
    return(numeric(ncol(loadings)))
  }
  inverse <- solve(normal)
  slopes <- seq_len(ncol(loadings))
  expected <- 2 * axes$frequency
  totals <- c(crossprod(loadings, sums[, c("gd", "g")] - expected * sums[, c("d", "n")]))
  effect <- drop(inverse %*% totals)[slopes]
  squares <- sums[, "gg"] - expected * (2 * sums[, "g"] - expected * sums[, "n"])
  variance <- sum(squares) / sum(counts)
  effect * isTRUE(sum(effect * solve(inverse[slopes, slopes], effect)) / variance > 100)
}
