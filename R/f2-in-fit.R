# Which of the samples to be placed on an F2 PCA were in its fit.

# Fitted by new populations: the share of the new one's calls that are also in the fitted one. A
# sample is in both if it has the same id and, on some of the SNPs, no opposite homozygotes.
calls_in_fit <- function(fit, new, matched) {
  shares <- matrix(0, nrow(fit$rows), length(new$pops))
  new$genotypes$rows$id <- ids_in_fit(fit, new, matched)
  new_ids <- new$genotypes$rows$id[new$genotypes$rows$pop %in% new$pops]
  if (!any(fit$genotypes$rows$pop %in% fit$rows$pop & fit$genotypes$rows$id %in% new_ids)) {
    return(shares)
  }
  snps <- lapply(matched[c("x", "y", "swapped")], evenly_spaced, 1000)
  old <- sample_calls(fit$genotypes, fit$rows$pop, new_ids, snps$x)
  now <- sample_calls(new$genotypes, new$pops, new_ids, snps$y, snps$swapped)
  pairs <- merge(old$samples, now$samples, by = "id")
  in_pairs <- function(combine, part) {
    combine(old[[part]][, pairs$at.x, drop = FALSE], now[[part]][, pairs$at.y, drop = FALSE])
  }
  opposite <- abs(in_pairs(`-`, "afs")) == 1
  agrees <- colSums(opposite, na.rm = TRUE) <= 0.002 * colSums(!is.na(opposite))
  cell <- pairs$pop.x + nrow(shares) * (pairs$pop.y - 1)
  in_both <- .colSums(in_pairs(pmin.int, "counts"), length(snps$x), nrow(pairs))
  shares[sort(unique(cell))] <- rowsum(agrees * in_both, cell)
  scale_columns(shares, 1 / pmax(rowsum(colSums(now$counts), now$samples$pop), 1))
}

# The ids of the new rows, where a renamed sample has its id in the fit again. It is known by having
# the very same calls, among them enough of each allele to rule out chance.
ids_in_fit <- function(fit, new, matched) {
  ids <- new$genotypes$rows$id
  lost <- setdiff(ids_with_noise(fit$genotypes$rows, fit$rows$pop), ids)
  unknown <- setdiff(ids_with_noise(new$genotypes$rows, new$pops), fit$genotypes$rows$id)
  if (!length(lost) || !length(unknown)) {
    return(ids)
  }
  snps <- lapply(matched[c("x", "y", "swapped")], evenly_spaced, 250)
  old <- sample_calls(fit$genotypes, fit$rows$pop, lost, snps$x)
  now <- sample_calls(new$genotypes, new$pops, unknown, snps$y, snps$swapped)
  twins <- match(call_digests(now$afs), call_digests(old$afs), incomparables = NA)
  former <- old$samples$id[twins][match(ids, now$samples$id)]
  ifelse(is.na(former), ids, former)
}

# A large population has too little noise to be worth reading each of its samples.
ids_with_noise <- function(rows, pops) {
  pop <- match(rows$pop, pops)
  rows$id[which(tabulate(pop)[pop] <= 1000)]
}

# One number for each column, or NA if it has few calls of either allele.
call_digests <- function(afs) {
  is_telling <- pmin(colSums(afs > 0, na.rm = TRUE), colSums(afs < 1, na.rm = TRUE)) >= 15
  ifelse(is_telling, colSums(replace(afs, is.na(afs), 2) * sin(seq_len(nrow(afs)))), NA)
}

# The `samples` of `pops` that have one of the `ids`, and their allele_frequencies() at `snps`.
sample_calls <- function(x, pops, ids, snps, swapped = FALSE) {
  samples <- data.frame(id = x$rows$id, pop = match(x$rows$pop, pops))
  x$rows$pop <- paste(samples$pop, samples$id)
  is_first <- !is.na(samples$pop) & samples$id %in% ids & !duplicated(x$rows$pop)
  panel <- new_panel(x, x$rows$pop[is_first], adjust_pseudohaploid = FALSE)
  samples <- cbind(samples[is_first, ], at = seq_len(sum(is_first)))
  calls <- allele_frequencies(panel, snps)
  calls$afs[swapped, ] <- 1 - calls$afs[swapped, ]
  c(list(samples = samples), calls)
}
