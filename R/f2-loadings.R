# The allele frequencies behind an F2 PCA: its loadings, and the moments that place new genotypes.
# They are read a run of SNPs at a time.

#' SNP loadings of a PCA
#'
#' How much each SNP's `a1` allele weighs on each PC. Centred allele frequencies times the loadings,
#' over the root of the number of SNPs, are the scores.
#'
#' For [f2_pca()], the fit must come from genotypes that are still in place. With
#' `apply_corr = FALSE` and no missing population, the loadings are the right singular vectors of
#' the centred frequencies, of length 1. The correction for sample size takes sampling noise out of
#' the scores but cannot take it out of single SNPs, so the loadings are then longer, most for weak
#' PCs. A missing frequency counts as the SNP's mean.
#'
#' @param pca A `popgeom_pca`.
#' @param k For [f2_pca()], the number of leading PCs.
#' @param ... Unused.
#' @return A tibble with one row per SNP of the fit: `chr`, `id`, `pos`, `a1`, `a2`, `PC1`, ...
#' @examples
#' snp_loadings(f2_pca(popgeom_example("plink")), k = 2)
#' @export
snp_loadings <- function(pca, ...) UseMethod("snp_loadings")

#' @rdname snp_loadings
#' @export
snp_loadings.popgeom_f2_pca <- function(pca, k = 10, ...) {
  check_number(k, min = 1)
  check_k(k)
  read <- fitted_frequencies(pca)
  pcs <- leading_pcs(pca, k)
  snps <- sort(pca$estimator$snps)
  values <- pca$eigenvalues[pcs]
  weights <- scale_columns(pca$scores[, pcs, drop = FALSE], ifelse(values > 0, 1 / values, 0))
  loadings <- lapply(runs_of(snps, nrow(weights)), function(run) {
    fitted <- read(run)
    fitted$centred %*% weights * sqrt(fitted$weight / length(snps))
  })
  table <- select_genotypes(pca$genotypes, snps = snps)$snps[c("chr", "id", "pos", "a1", "a2")]
  tibble::as_tibble(c(table, as.data.frame(do.call(rbind, loadings))))
}

#' @export
snp_loadings.popgeom_rotated_pca <- function(pca, k = 10, ...) { # nolint: object_length_linter.
  check_number(k, min = 1)
  loadings <- snp_loadings(pca$source, k = Inf, ...)
  pcs <- pc_names(nrow(pca$rotation))
  turned <- as.matrix(loadings[pcs]) %*% pca$rotation[, leading_pcs(pca, k), drop = FALSE]
  colnames(turned) <- pc_names(ncol(turned))
  tibble::as_tibble(cbind(loadings[setdiff(names(loadings), pcs)], turned))
}

# Runs of `x`, short enough that a matrix of one by `width` stays in the processor's cache.
runs_of <- function(x, width) {
  size <- max(1024, 2^18 %/% width)
  lapply(seq(1, by = size, length.out = ceiling(length(x) / size)), function(first) {
    x[first:min(first + size - 1, length(x))]
  })
}

# A function from SNPs to their `afs`, NA without calls, and the sampling `variance` of these.
frequency_reader <- function(x, pops, estimator, min_counts = 1) {
  panel <- new_panel(x, pops, estimator$adjust_pseudohaploid)
  function(snps) {
    alleles <- allele_frequencies(panel, snps)
    afs <- alleles$afs
    if (any(min_counts > 1)) afs[alleles$counts < down_columns(min_counts, afs)] <- NA
    # One allele has a frequency of 0 or 1, so its variance is 0 whatever it is divided by.
    copies <- alleles$counts - (alleles$counts > 1)
    list(afs = afs, variance = estimator$apply_corr * afs * (1 - afs) / copies)
  }
}

# A function from SNPs to the fitted populations' `centred` frequencies, their `mean`, the `noise`
# in their squares, the noise `shared` with the mean, and each SNP's `weight`. A missing frequency
# counts as the mean, and the others are scaled up to make good its absence.
fitted_frequencies <- function(fit) {
  if (is.null(fit[["genotypes"]])) {
    fail("argument", c(
      "This needs a fit from genotypes, but the fit was made from F2 values.",
      i = "Call {.fn f2_pca} on the genotypes."
    ))
  }
  read <- frequency_reader(fit$genotypes, fit$rows$pop, fit$estimator, fit$estimator$min_counts)
  function(snps) {
    fitted <- read(snps)
    mean <- rowMeans(fitted$afs, na.rm = TRUE)
    centred <- fitted$afs - mean
    noise <- variance <- fitted$variance
    n_seen <- ncol(centred)
    if (anyNA(centred)) {
      is_missing <- is.na(centred)
      n_seen <- pmax(n_seen - rowSums(is_missing), 1)
      seen <- down_columns(pmax(1 - colMeans(is_missing), 1e-9), centred)
      centred <- replace(centred, is_missing, 0) / seen
      variance <- replace(variance, is_missing, 0) / seen
      noise <- variance + centred^2 * (1 - seen)
    }
    scaling <- fitted$afs[, fit$estimator$scaling_pop]
    weight <- if (length(scaling)) 1 / (scaling * (1 - scaling)) else 1
    list(centred = centred, mean = mean, noise = noise, shared = variance / n_seen, weight = weight)
  }
}

# See projection_axes(). The jackknife leaves out up to 128 runs of the fit's blocks in turn.
genotype_moments <- function(fit, axes, new) {
  read_fitted <- fitted_frequencies(fit)
  read_new <- frequency_reader(new$genotypes, new$pops, fit$estimator)
  snps <- fit$estimator$snps
  matched <- match_snps(fit$genotypes$snps, new$genotypes$snps)
  at <- match(snps, matched$x)
  lengths <- if (is.null(fit[["blocks"]])) length(snps) else lengths_of_blocks(fit$blocks)
  block <- rep(as.integer(ceiling(seq_along(lengths) * min(1, 128 / length(lengths)))), lengths)
  blocks <- split(at[!is.na(at)], block[!is.na(at)])
  if (!length(blocks)) fail("data", "The new genotypes have none of the SNPs of the fit.")
  run_sums <- function(run) {
    placed <- read_new(matched$y[run])
    swapped <- matched$swapped[run]
    placed$afs[swapped, ] <- 1 - placed$afs[swapped, ]
    moment_sums(read_fitted(matched$x[run]), placed, axes)
  }
  sums <- array(0, c(axes$size + 1, length(blocks), length(new$pops)))
  for (b in cli::cli_progress_along(blocks, "Projecting")) {
    runs <- runs_of(blocks[[b]], nrow(fit$scores) + length(new$pops))
    sums[, b, ] <- Reduce(`+`, lapply(runs, run_sums))
  }
  n_snps <- matrix(sums[axes$size + 1, , ], length(blocks))
  moments <- function(i) {
    own <- matrix(sums[seq_len(axes$size), , i], axes$size)
    means <- rowSums(own) / sum(n_snps[, i])
    left_out <- (outer(means, n_snps[, i]) - own)[, n_snps[, i] > 0, drop = FALSE]
    weights <- n_snps[n_snps[, i] > 0, i]
    scales <- jackknife_scales(weights) / (sum(weights) - weights)
    list(means = means, deviations = scale_columns(left_out, scales))
  }
  list(pops = new$pops, n_snps = as.integer(colSums(n_snps)), of = moments)
}

# Moments by new populations, summed over each one's SNPs; the last row counts those. Each product
# of a frequency with itself, even through the mean, has its sampling variance taken off.
moment_sums <- function(fitted, placed, axes) {
  n <- ncol(fitted$centred)
  y <- placed$afs - fitted$mean
  is_seen <- !is.na(y)
  y[!is_seen] <- 0
  seen <- is_seen * fitted$weight
  weights <- axes$weights
  first <- axes$pairs[, 1]
  second <- axes$pairs[, 2]
  loadings <- fitted$centred %*% weights[, seq_len(nrow(axes$pair_rows)), drop = FALSE]
  shared <- crossprod(fitted$shared, seen)
  spread <- fitted$centred^2 %*% rep(1, n) - (fitted$centred %*% rep(1, n))^2 / n
  noise <- crossprod(fitted$noise, seen)
  rbind(
    crossprod(weights, crossprod(fitted$centred, y * seen) + shared),
    crossprod(loadings[, first, drop = FALSE] * loadings[, second, drop = FALSE], seen) -
      crossprod(weights[, first, drop = FALSE] * weights[, second, drop = FALSE], noise),
    crossprod(spread, seen) - colSums(noise) * (1 - 1 / n),
    colSums((y * y - placed$variance) * seen, na.rm = TRUE) - colSums(shared) / n,
    colSums(is_seen)
  )
}
