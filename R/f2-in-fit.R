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
  now$frequency[, swapped] <- 1 - now$frequency[, swapped]
  pairs <- merge(old$samples, now$samples, by = "id")
  in_pairs <- function(combine, part) {
    combine(old[[part]][pairs$row.x, , drop = FALSE], now[[part]][pairs$row.y, , drop = FALSE])
  }
  opposite <- abs(in_pairs(`-`, "frequency")) == 1
  agrees <- rowSums(opposite, na.rm = TRUE) <= 0.002 * rowSums(!is.na(opposite))
  cell <- pairs$pop.x + nrow(shares) * (pairs$pop.y - 1)
  shares[sort(unique(cell))] <- rowsum(agrees * rowSums(in_pairs(pmin, "calls")), cell)
  scale_columns(shares, 1 / pmax(rowsum(rowSums(now$calls), now$samples$pop), 1))
}

# The `samples` of `pops` that have one of the `ids`, with their `calls` and `frequency` at `snps`.
sample_calls <- function(x, pops, ids, snps) {
  rows <- which(x$rows$pop %in% pops & x$rows$id %in% ids)
  samples <- data.frame(id = x$rows$id[rows], pop = match(x$rows$pop[rows], pops))
  by_sample <- function(y) rowsum(y, paste(samples$pop, samples$id), reorder = FALSE, na.rm = TRUE)
  counts <- as.matrix(select_genotypes(x, rows, snps))
  calls <- by_sample((!is.na(counts)) * row_ploidy(x$rows)[rows])
  list(
    samples = cbind(unique(samples), row = seq_len(nrow(calls))), calls = calls,
    frequency = by_sample(counts) / calls
  )
}
