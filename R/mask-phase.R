# Tests whether the order of the haplotypes in the calls fits the phase of the genotypes.

check_haplotype_order <- function(x, calls, called, threads) {
  fit <- phase_fit(x, calls, called, threads)
  if (is.null(fit)) {
    return()
  }
  samples <- names(which(fit$sample_z < -5))
  chromosomes <- names(which(fit$chromosome_z < -5))
  if (length(samples) || length(chromosomes) || fit$slope + 3 * fit$se < 0.5) {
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

#' How well the haplotypes' alleles follow their calls
#'
#' Phase does not depend on what is kept, so the pair of ancestries that tells most is used. One
#' pair, because against a mixture of others the difference would vary between samples.
#'
#' @return NULL if the data can't tell. Otherwise `slope` and its `se`, of the difference between a
#'   sample's two alleles on the difference that the calls predict, `sample_z` and `chromosome_z`.
#' @noRd
phase_fit <- function(x, calls, called, threads = NULL) {
  whole <- evenly_spaced(which(!called & !x$rows$masked), 80)
  samples <- evenly_spaced(which(called & is.na(x$rows$haplotype) & !x$rows$masked), 50)
  if (length(whole) < 10 || !length(samples) || length(calls$ancestries) < 2) {
    return(NULL)
  }
  calls <- select_strands(calls, calls$strands$id %in% x$rows$id[samples])
  x <- select_genotypes(x, snps = evenly_spaced(which(called_chromosomes(x$snps, calls) > 0), 4000))
  if (ncol(x) == 0) {
    return(NULL)
  }
  axes <- reference_axes(select_genotypes(x, rows = whole))
  x <- split_haplotypes(select_genotypes(x, rows = samples))
  common <- order(-tabulate(calls$tracts$ancestry, length(calls$ancestries)))
  visible <- lapply(utils::head(common, 3), function(ancestry) {
    only <- seq_along(common) == ancestry
    x$mask <- hidden_ranges(x, seq_len(nrow(x)), calls, only, threads = threads)
    unname(as.matrix(x))
  })
  fits <- utils::combn(visible, 2, function(two) list(pair_fit(two[[1]], two[[2]], axes, x)))
  fits <- Filter(length, fits)
  # Not by `se`, which grows with the very faults that are sought.
  if (length(fits)) fits[[which.max(vapply(fits, `[[`, 0, "power"))]]
}

# `own` and `other` are the alleles of `x` where it has either of two ancestries.
pair_fit <- function(own, other, axes, x) {
  is_own <- !is.na(own)
  alleles <- replace(other, is_own, own[is_own])
  first <- c(TRUE, FALSE)
  pair <- function(values, combine) {
    combine(values[first, , drop = FALSE], values[!first, , drop = FALSE])
  }
  difference <- ancestry_difference(pair(alleles, `+`), pair(is_own, `+`), axes)
  if (is.null(difference)) {
    return(NULL)
  }
  observed <- pair(alleles, `-`)
  predicted <- pair(is_own, `-`) * rep(difference, each = nrow(observed)) * !is.na(observed)
  agreement <- predicted * replace(observed, is.na(observed), 0L)
  information <- sum(predicted^2)
  # Linked SNPs err together, so errors are summed within blocks of SNPs before they are squared.
  blocks <- ceiling(seq_along(difference) * 40 / length(difference))
  slope <- sum(agreement) / information
  residuals <- rowsum(colSums(agreement - slope * predicted^2), blocks)
  noise <- sqrt(pmax(rowSums(agreement^2), colSums(rowsum(t(agreement), blocks)^2) / 4))
  if (any(agreement != 0)) {
    list(
      slope = slope, se = sqrt(max(sum(residuals^2), sum(agreement^2))) / information,
      power = information / sqrt(sum(agreement^2)),
      sample_z = stats::setNames(rowSums(agreement) / noise, x$rows$id[first]),
      chromosome_z = chromosome_z(t(agreement), t(predicted^2), x$snps$chr)
    )
  }
}

# Each chromosome's agreement over its noise, from SNPs-by-samples matrices. Errors are shared
# along a sample and across a SNP, so the noise is the largest of those sums and of single cells.
chromosome_z <- function(agreement, information, chr) {
  chr <- in_order(chr)
  total <- function(values) rowSums(rowsum(values, chr))
  slope <- total(agreement) / total(information)
  residuals <- agreement - slope[chr] * information
  variance <- pmax(
    total(agreement^2), total(rowSums(residuals)^2), rowSums(rowsum(residuals, chr)^2)
  )
  (total(agreement) / sqrt(variance))[table(chr) >= 30]
}

# The references' mean allele `frequency` and the `loadings` of their leading PCs, by SNP.
reference_axes <- function(references) {
  frequencies <- unname(as.matrix(references)) / row_ploidy(references$rows)
  frequency <- colMeans(frequencies, na.rm = TRUE)
  centred <- frequencies - rep(frequency, each = nrow(frequencies))
  centred[is.na(centred)] <- 0
  scores <- eigen(tcrossprod(centred), symmetric = TRUE)$vectors[, 1:4]
  list(frequency = frequency, loadings = crossprod(centred, scores))
}

# By SNP, the frequency in one ancestry minus that in the other, from a regression of
# genotypes on the number of its haplotypes times the loadings. NULL unless it is clear.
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
