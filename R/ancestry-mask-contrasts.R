# What the tests of names and of phase share: how the commonest ancestries differ in their alleles.

# The thresholds of both tests. vignette("methods") gives their reasons.
swap_test <- list(
  z = -5, # below this, a sample, a chromosome or the genome is swapped
  suspect_z = -1.5, # suffices for the names on a chromosome that failed the test of phase
  agreeing_z = 3, # a chromosome above this is clearly not swapped
  least_agreement = 1 / 3, # of the phase, after adding `n_errors` standard errors
  n_errors = 3,
  least_contrast = 100, # the Wald statistic from which the references tell two ancestries apart
  least_references = 10,
  least_snps = 30 # on a chromosome that is judged by itself
)

# Names come first, since swapped names would also look like swapped haplotypes.
check_alleles_follow_calls <- function(x, calls, called, grid) {
  contrasts <- ancestry_contrasts(x, calls, called, grid)
  fit <- phase_fit(contrasts)
  check_ancestry_names(contrasts, swapped_chromosomes(fit))
  check_haplotype_order(fit)
}

#' Genotypes by local ancestry, in some samples and at some SNPs
#'
#' @return NULL if there is nothing to compare. Otherwise a list:
#' * `tested` and `grid`: the genotypes and the grid at the SNPs to test, with the `calls`, and the
#'   rows of the `samples` to test and of the `whole` references.
#' * `x` and `chr`: the same at up to 4,000 of those SNPs, with the references' `axes` there.
#' * `pairs`: for each pair of the three commonest ancestries, their `names`, the `counts` that
#'   pair_effect() takes, and its `effect`.
#' * `weights`: for each pair and each slot of the references, its weight in their difference; zero
#'   for a pair that the references can't tell apart.
#'
#' With too few references there are no `axes`, `effect` or `weights`.
#' @noRd
ancestry_contrasts <- function(x, calls, called,
                               grid = call_grid(calls, x$snps, x$rows$id[called])) {
  whole <- evenly_spaced(which(!called & !x$rows$masked), 80)
  samples <- which(called & is.na(x$rows$haplotype) & !x$rows$masked)
  is_named <- tolower(calls$ancestries) %in% tolower(unique(x$rows$pop))
  has_axes <- length(whole) >= swap_test$least_references
  if ((!has_axes && sum(is_named) < 2) || !length(samples) || length(is_named) < 2) {
    return(NULL)
  }
  tested <- tested_snps(grid$chr, x$snps$pos, min(10000, max(4000, 4e6 / length(samples))))
  grid$chr <- grid$chr[tested]
  contrasts <- list(
    tested = select_genotypes(x, snps = tested), grid = grid, calls = calls, samples = samples,
    whole = whole
  )
  snps <- evenly_spaced(seq_along(tested), 4000)
  x <- select_genotypes(contrasts$tested, snps = snps)
  grid$chr <- grid$chr[snps]
  axes <- if (has_axes) reference_axes(select_genotypes(x, rows = whole))
  pairs <- ancestry_pairs(x, evenly_spaced(samples, 50), calls, grid, axes)
  if (!is.null(axes)) {
    ploidy <- row_ploidy(x$rows[whole, ])
    effects <- vapply(pairs, `[[`, numeric(ncol(axes$scores)), "effect")
    contrasts$weights <- t(axes$scores %*% effects / ploidy)[, rep(seq_along(whole), ploidy)]
  }
  pairs <- Filter(function(pair) !anyNA(pair$names), pairs)
  c(contrasts, list(x = x, chr = grid$chr, axes = axes, pairs = pairs))
}

ancestry_pairs <- function(x, samples, calls, grid, axes) {
  test <- phase_test(x, samples, calls, grid, which(changes(grid$chr)))
  counts <- .Call(C_phase_counts, core_job(NULL), test)$counts
  dim(counts) <- c(18, length(grid$chr))
  # For each pair, the kinds with no, one and two haplotypes of its first ancestry.
  lapply(list(c(2, 4, 1), c(3, 5, 1), c(3, 6, 2)), function(kinds) {
    counts <- counts[rep(3 * kinds, each = 3) - 2:0, , drop = FALSE]
    list(
      names = calls$ancestries[order(test$ranks)[kinds[c(3, 1)]]], counts = counts,
      effect = if (!is.null(axes)) pair_effect(counts, axes)
    )
  })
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
  c(haplotype_calls(calls, grid_homologs(grid, haplotypes), stretch_sites(sites, first)), list(
    samples = block_source(select_genotypes(x, rows = samples)),
    ranks = order(order(-tabulate(calls$tracts$ancestry, length(calls$ancestries)))) - 1L
  ))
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
  sums <- dosage_sums(counts)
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
  wald <- sum(effect * solve(inverse[slopes, slopes], effect)) / variance
  effect * isTRUE(wald > swap_test$least_contrast)
}

# By SNP, the sums of 1, the number of haplotypes `d`, the genotype `g`, and their products.
dosage_sums <- function(counts) {
  dosage <- rep(0:2, each = 3)
  genotype <- rep(0:2, 3)
  crossprod(counts, cbind(
    n = 1, d = dosage, dd = dosage^2, g = genotype, gd = genotype * dosage, gg = genotype^2
  ))
}
