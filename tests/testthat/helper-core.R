# The instruction sets that this machine runs, for tests that force each kernel variant.
simd_variants <- function() simd_levels[seq_len(machine()$simd + 1)]

# A samples-by-SNPs matrix of allele counts from populations that have drifted apart.
random_counts <- function(pops, n_snps, ploidy = 2, missing = 0, drift = 0.15) {
  group <- match(pops, unique(pops))
  ancestral <- rep(runif(n_snps, 0.1, 0.9), each = max(group))
  drifted <- ancestral + rnorm(length(ancestral), sd = drift)
  frequency <- matrix(pmin(pmax(drifted, 0), 1), max(group))
  counts <- matrix(rbinom(length(pops) * n_snps, ploidy, frequency[group, ]), length(pops))
  counts[runif(length(counts)) < missing] <- NA
  dimnames(counts) <- list(paste0(pops, "_", seq_along(pops)), paste0("rs", seq_len(n_snps)))
  counts
}
