# The pass over the genotypes that places new populations on an F2 PCA. R/f2pca-equations.R has the
# estimator.

#' @param fit From `axes_only()`, with its `fitted_grouping()` and its `projection_axes()`.
#' @param new From `labelled_genotypes()`.
#' @return For `each` of the new `pops`, its `moments_of_sums()`; also its `n_snps`, whether it
#'   `is_uncorrected`, and the share of its noise that is `in_fit`. The jackknife leaves out
#'   `groups` of the fit's blocks, fewer for a large fit.
#' @noRd
genotype_moments <- function(fit, grouping, axes, new) {
  matched <- match_snps(fit$genotypes$snps, new$genotypes$snps)
  at <- match(fit$estimator$snps, matched$x)
  lengths <- if (is.null(fit[["blocks"]])) length(at) else lengths_of_blocks(fit$blocks)
  n_groups <- min(length(lengths), 128, max(32, 2^14 %/% nrow(fit$rows)))
  groups <- as.integer(ceiling(seq_along(lengths) * n_groups / length(lengths)))
  lengths <- tabulate(rep(groups, lengths)[!is.na(at)], max(groups))
  at <- at[!is.na(at)]
  if (!length(at)) fail("data", "The new genotypes have none of the SNPs of the fit.")
  design <- anchor_design(fit, axes, observed_counts(fit, grouping, matched$x[at]))
  grouping <- reorder_grouping(grouping, design$order)
  in_fit <- shared_noise(fit, new, matched)[design$order, , drop = FALSE]
  # A batch's sums take about 128 MB.
  per_block <- nrow(in_fit) * (2 + design$args$has_gaps * length(design$anchors) / 2) + axes$size
  batch_size <- ceiling(2^24 / per_block / max(groups))
  batches <- split(seq_along(new$pops), (seq_along(new$pops) - 1) %/% batch_size)
  adjust <- fit$estimator$adjust_pseudohaploid
  each <- lapply(cli::cli_progress_along(batches, "Projecting"), function(batch) {
    pops <- batches[[batch]]
    placed <- new_grouping(new$genotypes, new$pops[pops], adjust)
    args <- c(design$args, in_fit_args(in_fit[, pops, drop = FALSE]), list(
      new = sweep_grouping(placed, function(args) args, list(), matched$y[at], lengths),
      swapped = as.integer(matched$swapped[at])
    ))
    sums <- sweep_grouping(grouping, sweep_projection, args, matched$x[at], lengths)
    lapply(seq_along(pops), function(i) {
      columns <- i + length(pops) * (seq_along(lengths) - 1)
      moments_of_sums(lapply(sums, function(part) part[, columns, drop = FALSE]), design, axes)
    })
  })
  each <- lapply(unlist(each, recursive = FALSE), with_shrunk_spread, axes)
  unused <- excluded_snps(ncol(new$genotypes) - length(at), "matches no SNP of the fit")
  list(
    pops = new$pops, each = each, n_snps = vapply(each, `[[`, 0L, "n_snps"), groups = groups,
    in_fit = pmin(colSums(in_fit), 1),
    is_uncorrected = vapply(each, `[[`, TRUE, "is_uncorrected"),
    exclusions = rbind(exclusions(new$genotypes), unused)
  )
}

sweep_projection <- function(args) .Call(C_sum_projection, core_job(NULL), args)

# The sparse form of shared_noise() that pg_f2_projection takes.
in_fit_args <- function(shares) {
  cells <- which(shares > 0)
  list(
    in_fit_starts = as.integer(c(0, cumsum(colSums(shares > 0)))), in_fit_shares = shares[cells],
    in_fit_pops = (cells - 1L) %% nrow(shares)
  )
}

# With gaps, the cost grows with the anchors, and any choice of them is unbiased. These span the
# leading PCs, and otherwise have the most SNPs.
choose_anchors <- function(scores, observed, most = 32) {
  if (all(observed == 1) || nrow(scores) <= most) {
    return(seq_len(nrow(scores)))
  }
  spanning <- qr(t(observed * scores), LAPACK = TRUE)$pivot[seq_len(ncol(scores))]
  union(spanning, order(-observed))[seq_len(most)]
}

# What all new populations share. The fitted ones are taken in an `order` with the anchors first.
anchor_design <- function(fit, axes, counts) {
  observed <- counts$shares
  leading <- axes$weights[, axes$leading, drop = FALSE]
  chosen <- choose_anchors(leading, observed)
  order <- union(chosen, seq_along(observed))
  anchors <- seq_along(chosen)
  # The shortest sums of anchors that lie one unit along each leading PC.
  parts <- svd(centre_columns(fit$scores[chosen, axes$leading, drop = FALSE]))
  towards <- parts$u %*% (t(parts$v) / pmax(parts$d, 1e-8 * parts$d[[1]]))
  args <- c(
    axis_args(fit, leading / observed, counts, order, length(anchors)),
    list(anchor_weights = towards / observed[chosen], has_gaps = any(observed < 1))
  )
  # The weights of pairs of an anchor `j` and a fitted `i`, by pairs of PCs.
  weigh_pairs <- function(j, i) {
    args$weights[i, row(axes$pair_rows), drop = FALSE] *
      args$anchor_weights[j, col(axes$pair_rows), drop = FALSE]
  }
  design <- list(
    order = order, anchors = anchors, args = args, noise_weights = weigh_pairs(anchors, anchors),
    leading = leading[order, , drop = FALSE], n_snps = length(fit$estimator$snps),
    trailing = axes$weights[order, setdiff(which(axes$is_clear), axes$leading), drop = FALSE]
  )
  if (!args$has_gaps) {
    return(design)
  }
  f2 <- fit$f2[chosen, order]
  gram <- double_centred(fit$f2)[chosen, order]
  spread <- f2 * (col(f2) <= nrow(f2))
  pair_weights <- weigh_pairs(c(row(f2)), c(col(f2)))
  c(design, list(
    f3 = diag(gram) - gram, norms = diag(gram),
    scores = fit$scores[order, axes$leading, drop = FALSE],
    # What a SNP that a pair has is expected to add to the overlaps and the spread.
    expected = cbind(-c(f2) / 2 * pair_weights, c(spread)), pair_weights = pair_weights,
    coverage = c(outer(observed[chosen], observed[order]) * (row(f2) != col(f2)))
  ))
}
