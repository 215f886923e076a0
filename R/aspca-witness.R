# Whether a projected sample was in the fit, and so does not shrink. Ids cannot tell: data sets use
# the same ones for different people, and different ones for the same.

# A copy of the fitted rows at a sample of SNPs, so that a saved fit needs no file for this.
take_witness <- function(x, rows) {
  n_snps <- min(ncol(x), 4000, max(500, 2e7 %/% length(rows)))
  snps <- round(seq(1, ncol(x), length.out = n_snps))
  list(snps = snps, genotypes = join_rows(list(select_genotypes(x, rows, snps))))
}

#' For each point, how much of its sampling noise the fit has seen: 1 for a fitted sample
#'
#' @param shared From `match_snps()`.
#' @param scores The points' least-squares scores.
#' @noRd
share_in_fit <- function(fit, survey, shared, scores) {
  snps <- which(shared$x %in% fit$witness$snps)
  share <- numeric(nrow(scores))
  ids <- likely_ids(fit, survey$points$id, scores)
  candidates <- if (length(snps)) which(!is.na(ids) & !is.na(scores[, 1]))
  for (points in split(candidates, seq_along(candidates) %/% 500)) {
    new <- pooled_frequencies(survey$x, survey$point, points, snps)
    new[, shared$swapped[snps]] <- 1 - new[, shared$swapped[snps]]
    witness <- fit$witness$genotypes
    old <- pooled_frequencies(
      witness, witness$rows$id, ids[points], match(shared$x[snps], fit$witness$snps)
    )
    design <- cbind(1, scores[points, , drop = FALSE] * sqrt(fit$n_snps))
    expected <- design %*% fit$loadings[, shared$x[snps], drop = FALSE]
    both <- !is.na(new) & !is.na(old)
    old <- replace(old - expected, !both, 0)
    slope <- rowSums((new - expected) * old, na.rm = TRUE) / rowSums(old^2)
    is_clear <- slope > 0.3 + 3 / sqrt(rowSums(both))
    seen <- pmin(slope, 1) * rowSums(both) / rowSums(!is.na(new))
    share[points] <- ifelse(is_clear %in% TRUE, seen, 0)
  }
  share
}

# The fitted sample that each point might be: its namesake, or else the one that its scores repeat.
likely_ids <- function(fit, ids, scores, most_pairs = 1e9) {
  fitted <- which(fit$weights > 0)
  ids[!ids %in% fit$rows$id[fitted]] <- NA
  unnamed <- which(is.na(ids) & !is.na(scores[, 1]))
  if (as.double(length(unnamed)) * length(fitted) > most_pairs) {
    return(ids)
  }
  old <- scale_columns(fit$scores[fitted, , drop = FALSE], 1 / sqrt(fit$variance))
  new <- scale_columns(scores, 1 / sqrt(fit$variance) / fit$own_shrinkage)
  old <- cbind(old, rowSums(old^2) / 2)
  for (points in split(unnamed, seq_along(unnamed) %/% ceiling(1e6 / length(fitted)))) {
    closeness <- tcrossprod(cbind(new[points, , drop = FALSE], -1), old)
    ids[points] <- fit$rows$id[fitted[max.col(closeness, "first")]]
  }
  ids
}

# The allele frequencies of the `wanted` groups of rows; NaN where they have no call.
pooled_frequencies <- function(x, group, wanted, snps) {
  rows <- which(group %in% wanted)
  counts <- unname(as.matrix(select_genotypes(x, rows, snps)))
  calls <- rowsum((!is.na(counts)) * row_ploidy(x$rows)[rows], group[rows], reorder = FALSE)
  frequencies <- rowsum(counts, group[rows], reorder = FALSE, na.rm = TRUE) / calls
  frequencies[match(wanted, unique(group[rows])), , drop = FALSE]
}
