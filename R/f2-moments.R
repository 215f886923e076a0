# The moments that place new genotypes on an F2 PCA.

# See projection_axes(). The jackknife leaves out up to 128 groups of the fit's blocks in turn.
genotype_moments <- function(fit, axes, new, threads) {
  panel <- fitted_panel(fit, threads)
  newcomers <- new_panel(new$genotypes, new$pops, fit$estimator$adjust_pseudohaploid, threads)
  matched <- match_snps(fit$genotypes$snps, new$genotypes$snps)
  at <- match(fit$estimator$snps, matched$x)
  lengths <- if (is.null(fit[["blocks"]])) length(at) else lengths_of_blocks(fit$blocks)
  groups <- jackknife_groups(length(lengths))
  group <- rep(groups, lengths)[!is.na(at)]
  at <- at[!is.na(at)]
  if (!length(at)) fail("data", "The new genotypes have none of the SNPs of the fit.")
  args <- axis_args(fit, panel, matched$x[at], axes$leading)
  args$in_fit <- calls_in_fit(fit, new, matched)
  sums <- array(0, c(axes$size + 1, length(new$pops), max(groups)))
  runs <- runs_of(seq_along(at), length(new$pops))
  for (run in cli::cli_progress_along(runs, "Projecting")) {
    snps <- at[runs[[run]]]
    pieces <- rle(group[runs[[run]]])
    alleles <- allele_frequencies(newcomers, matched$y[snps])
    alleles$swapped <- as.integer(matched$swapped[snps])
    raw <- sweep_panel(panel, sweep_moments, c(args, alleles), matched$x[snps], pieces$lengths)
    raw <- matrix(raw$sums, ncol = length(new$pops) * length(pieces$values))
    sums[, , pieces$values] <- sums[, , pieces$values] + c(moments_of_sums(raw, axes))
  }
  n_snps <- matrix(sums[axes$size + 1, , ], length(new$pops))
  of <- function(i) {
    own <- matrix(sums[seq_len(axes$size), i, ], axes$size)
    counts <- down_columns(n_snps[i, ], own)
    deviations <- if (sum(n_snps[i, ] > 0) > 1) mean_deviations(own, matrix(counts, axes$size))
    list(means = rowSums(own) / sum(n_snps[i, ]), deviations = deviations)
  }
  unused <- excluded_snps(ncol(new$genotypes) - length(at), "matches no SNP of the fit")
  list(
    pops = new$pops, n_snps = as.integer(rowSums(n_snps)), of = of, groups = groups,
    exclusions = rbind(exclusions(new$genotypes), unused)
  )
}

sweep_moments <- function(args, threads) .Call(C_f2_moments, core_job(NULL, threads), args)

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

# From the columns of pg_f2_moments() to moments free of sampling noise, over a count of SNPs.
moments_of_sums <- function(sums, axes) {
  weights <- axes$weights
  n <- nrow(weights)
  noise_weights <- rbind(
    t(weights[, axes$pairs[, 1], drop = FALSE] * weights[, axes$pairs[, 2], drop = FALSE]),
    spread = 1 - 1 / n, norm = 0, n_snps = 0
  )
  rbind(
    crossprod(weights, sums[seq_len(n), , drop = FALSE]),
    sums[-seq_len(2 * n), , drop = FALSE] - noise_weights %*% sums[n + seq_len(n), , drop = FALSE]
  )
}
