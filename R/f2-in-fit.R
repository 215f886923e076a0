# Which of the samples to be placed on an F2 PCA were in its fit.

# Fitted by new populations: the share of the new one's calls that are also in the fitted one. A
# sample is in both if it has the same id and, on some of the SNPs, no opposite homozygotes.
calls_in_fit <- function(fit, new, matched) {
  shares <- matrix(0, nrow(fit$rows), length(new$pops))
  new_ids <- new$genotypes$rows$id[new$genotypes$rows$pop %in% new$pops]
  if (!any(fit$genotypes$rows$pop %in% fit$rows$pop & fit$genotypes$rows$id %in% new_ids)) {
    return(shares)
  }
  snps <- evenly_spaced(seq_along(matched$x), 1000)
  old <- sample_calls(fit$genotypes, fit$rows$pop, new_ids, matched$x[snps])
  now <- sample_calls(new$genotypes, new$pops, new_ids, matched$y[snps])
  swapped <- matched$swapped[snps]
  now$afs[swapped, ] <- 1 - now$afs[swapped, ]
  pairs <- merge(old$samples, now$samples, by = "id")
  in_pairs <- function(combine, part) {
    combine(old[[part]][, pairs$at.x, drop = FALSE], now[[part]][, pairs$at.y, drop = FALSE])
  }
  opposite <- abs(in_pairs(`-`, "afs")) == 1
  agrees <- colSums(opposite, na.rm = TRUE) <= 0.002 * colSums(!is.na(opposite))
  cell <- pairs$pop.x + nrow(shares) * (pairs$pop.y - 1)
  in_both <- .colSums(in_pairs(pmin.int, "counts"), length(snps), nrow(pairs))
  shares[sort(unique(cell))] <- rowsum(agrees * in_both, cell)
  scale_columns(shares, 1 / pmax(rowsum(colSums(now$counts), now$samples$pop), 1))
}

# The `samples` of `pops` that have one of the `ids`, and their allele_frequencies() at `snps`.
sample_calls <- function(x, pops, ids, snps) {
  samples <- data.frame(id = x$rows$id, pop = match(x$rows$pop, pops))
  x$rows$pop <- paste(samples$pop, samples$id)
  is_first <- !is.na(samples$pop) & samples$id %in% ids & !duplicated(x$rows$pop)
  panel <- new_panel(x, x$rows$pop[is_first], adjust_pseudohaploid = FALSE)
  samples <- cbind(samples[is_first, ], at = seq_len(sum(is_first)))
  c(list(samples = samples), allele_frequencies(panel, snps))
}
