# Tests whether the order of the haplotypes in the calls fits the phase of the genotypes.

check_haplotype_order <- function(x, calls, called, kept, threads) {
  fit <- phase_fit(x, calls, called, kept, threads)
  if (is.null(fit)) {
    return()
  }
  swapped <- names(which(fit$z < -5))
  if (length(swapped) || fit$slope + 3 * fit$se < 0.5) {
    fail("data", c(
      "The order of the haplotypes in the calls does not fit the phase of the genotypes.",
      x = if (length(swapped)) "The haplotypes seem to be swapped in {.val {swapped}}.",
      i = "Their agreement is {round(fit$slope, 2)}: 1 is a fit, 0 another phasing, -1 a swap.",
      i = "Use the genotypes that the calls were made on or, if the program corrected the phase,
           those that it wrote. {.code check_phase = FALSE} skips this test."
    ))
  }
}

#' How well the haplotypes' alleles follow their calls
#'
#' @return NULL if the data can't tell. Otherwise `slope` and its `se`, of the difference between a
#'   sample's two alleles on the difference that the calls predict, and a `z` for each sample.
#' @noRd
phase_fit <- function(x, calls, called, kept, threads = NULL) {
  whole <- evenly_spaced(which(!called & !x$rows$masked), 80)
  samples <- evenly_spaced(which(called & is.na(x$rows$haplotype) & !x$rows$masked), 50)
  if (length(whole) < 10 || !length(samples) || length(kept) < 2) {
    return(NULL)
  }
  # One pair of ancestries: against a mixture of others, the difference would vary between samples.
  common <- order(-tabulate(calls$tracts$ancestry, length(kept)))
  own <- common[kept[common]][[1]]
  other <- setdiff(common[order(kept[common])], own)[[1]]
  snps <- evenly_spaced(which(called_chromosomes(x$snps, calls) > 0), 4000)
  x <- select_genotypes(x, snps = snps)
  axes <- reference_axes(select_genotypes(x, rows = whole))
  x <- split_haplotypes(select_genotypes(x, rows = samples))
  visible <- function(ancestry) {
    only <- seq_along(kept) == ancestry
    x$mask <- hidden_ranges(x, seq_len(nrow(x)), calls, only, threads = threads)
    unname(as.matrix(x))
  }
  alleles <- visible(own)
  is_kept <- !is.na(alleles)
  alleles[!is_kept] <- visible(other)[!is_kept]
  first <- c(TRUE, FALSE)
  pair <- function(values, combine) {
    combine(values[first, , drop = FALSE], values[!first, , drop = FALSE])
  }
  difference <- ancestry_difference(pair(alleles, `+`), pair(is_kept, `+`), axes)
  if (is.null(difference)) {
    return(NULL)
  }
  observed <- pair(alleles, `-`)
  predicted <- pair(is_kept, `-`) * rep(difference, each = length(samples)) * !is.na(observed)
  agreement <- predicted * replace(observed, is.na(observed), 0L)
  information <- sum(predicted^2)
  # Linked SNPs err together, so errors are summed within blocks of SNPs before they are squared.
  blocks <- ceiling(seq_along(difference) * 40 / length(difference))
  slope <- sum(agreement) / information
  residuals <- rowsum(colSums(agreement - slope * predicted^2), blocks)
  noise <- sqrt(pmax(rowSums(agreement^2), colSums(rowsum(t(agreement), blocks)^2) / 4))
  if (information > 0) {
    list(
      slope = slope, se = sqrt(max(sum(residuals^2), sum(agreement^2))) / information,
      z = stats::setNames(rowSums(agreement) / noise, x$rows$id[first])
    )
  }
}

evenly_spaced <- function(x, n) x[round(seq(1, length(x), length.out = min(n, length(x))))]

# The references' mean allele `frequency` and the `loadings` of their leading PCs, by SNP.
reference_axes <- function(references) {
  frequencies <- unname(as.matrix(references)) / row_ploidy(references$rows)
  frequency <- colMeans(frequencies, na.rm = TRUE)
  centred <- frequencies - rep(frequency, each = nrow(frequencies))
  centred[is.na(centred)] <- 0
  scores <- eigen(tcrossprod(centred), symmetric = TRUE)$vectors[, 1:4]
  list(frequency = frequency, loadings = crossprod(centred, scores))
}

# By SNP, the frequency in the kept ancestry minus that in the other, from a regression of
# genotypes on the number of kept haplotypes times the loadings. NULL unless it is clear.
ancestry_difference <- function(genotypes, dosage, axes) {
  excess <- genotypes - rep(2 * axes$frequency, each = nrow(genotypes))
  seen <- !is.na(excess)
  excess[!seen] <- 0
  dosage <- dosage * seen
  loadings <- axes$loadings
  weighted <- function(weights) crossprod(loadings, loadings * colSums(weights))
  mixed <- weighted(dosage)
  normal <- qr(rbind(cbind(weighted(dosage^2), mixed), cbind(mixed, weighted(seen))))
  if (normal$rank < 2 * ncol(loadings)) {
    return(NULL)
  }
  inverse <- solve(normal)
  slopes <- seq_len(ncol(loadings))
  totals <- c(crossprod(loadings, cbind(colSums(excess * dosage), colSums(excess))))
  effect <- drop(inverse %*% totals)[slopes]
  chi_squared <- sum(effect * solve(inverse[slopes, slopes], effect)) / mean(excess[seen]^2)
  if (isTRUE(chi_squared > 100)) drop(loadings %*% effect)
}
