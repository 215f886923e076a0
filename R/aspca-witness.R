# Whether a projected sample was in the fit, and so does not shrink. Ids cannot tell: data sets use
# the same ones for different people, and different ones for the same.

# A copy of the fitted rows at a sample of SNPs, so that a saved fit needs no file for this.
take_witness <- function(x, rows) {
  n_snps <- min(ncol(x), 4000, max(500, 2e7 %/% length(rows)))
  snps <- round(seq(1, ncol(x), length.out = n_snps))
  list(snps = snps, genotypes = join_rows(list(select_genotypes(x, rows, snps))))
}

#' The fitted point that each point may be
#'
#' @param shared From `match_snps()`.
#' @param scores The points' least-squares scores.
#' @return `point`, the candidate; `share`, how much of the point's sampling noise the fit has seen,
#'   from 0 to 1; and `is_same`, whether the two have the very same calls.
#' @noRd
find_in_fit <- function(fit, survey, shared, scores) {
  snps <- which(shared$x %in% fit$witness$snps)
  witness <- select_genotypes(fit$witness$genotypes, snps = match(shared$x[snps], fit$witness$snps))
  fitted <- which(fit$weights > 0)
  nearest <- likely_points(fit, fitted, survey$points, scores)
  found <- tibble::tibble(point = fitted[nearest], share = 0, is_same = FALSE)
  candidates <- if (length(snps)) which(!is.na(scores[, 1]))
  for (points in split(candidates, seq_along(candidates) %/% 500)) {
    new <- pooled_frequencies(survey$x, survey$point, points, snps)
    new[, shared$swapped[snps]] <- 1 - new[, shared$swapped[snps]]
    own <- pooled_frequencies(witness, row_points(witness$rows, fit$individuals), nearest[points])
    differs <- is.na(new) != is.na(own) | abs(new - own) > 0
    found$is_same[points] <- rowSums(differs, na.rm = TRUE) == 0 & rowSums(!is.na(new)) >= 30 &
      length(shared$x) == ncol(fit$genotypes)

    old <- pooled_frequencies(witness, witness$rows$id, fit$rows$id[found$point[points]])
    design <- cbind(1, scores[points, , drop = FALSE] * sqrt(fit$n_snps))
    expected <- design %*% fit$loadings[, shared$x[snps], drop = FALSE]
    found$share[points] <- shared_noise(new - expected, old - expected)
  }
  found$share[found$is_same] <- 1
  found
}

# The slope of new residuals on old ones where it is clearly above that of strangers, times the
# share of the new calls that the old have too.
shared_noise <- function(new, old) {
  both <- !is.na(new) & !is.na(old)
  slope <- rowSums(new * old, na.rm = TRUE) / rowSums(both * old^2, na.rm = TRUE)
  is_clear <- slope > 0.3 + 3 / sqrt(rowSums(both))
  ifelse(is_clear %in% TRUE, pmin(slope, 1) * rowSums(both) / rowSums(!is.na(new)), 0)
}

# Positions in `fitted`: of each point's namesake, or else of the point whose scores it repeats.
likely_points <- function(fit, fitted, points, scores, most_pairs = 1e9) {
  old <- fit$rows[fitted, ]
  found <- match(paste(points$id, points$haplotype), paste(old$id, old$haplotype))
  found <- ifelse(is.na(found), match(points$id, old$id), found)
  unnamed <- which(is.na(found) & !is.na(scores[, 1]))
  if (as.double(length(unnamed)) * length(fitted) <= most_pairs) {
    old <- scale_columns(fit$scores[fitted, , drop = FALSE], 1 / sqrt(fit$variance))
    new <- scale_columns(scores, 1 / sqrt(fit$variance) / fit$own_shrinkage)
    for (some in split(unnamed, seq_along(unnamed) %/% ceiling(1e6 / length(fitted)))) {
      closeness <- tcrossprod(cbind(new[some, , drop = FALSE], -0.5), cbind(old, rowSums(old^2)))
      found[some] <- max.col(closeness, "first")
    }
  }
  replace(found, is.na(found), 1L)
}

# The allele frequencies of the `wanted` groups of rows; NaN where they have no call.
pooled_frequencies <- function(x, group, wanted, snps = NULL) {
  rows <- which(group %in% wanted)
  counts <- unname(as.matrix(select_genotypes(x, rows, snps)))
  calls <- rowsum((!is.na(counts)) * row_ploidy(x$rows)[rows], group[rows], reorder = FALSE)
  frequencies <- rowsum(counts, group[rows], reorder = FALSE, na.rm = TRUE) / calls
  frequencies[match(wanted, unique(group[rows])), , drop = FALSE]
}
