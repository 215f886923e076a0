# From the sums over a new population's SNPs to the moments that place it on an F2 PCA.
#
# Let u be the inner products of a new population x with the fitted ones, and G theirs with one
# another, all from their centre. Then F3(j; x, i) = u[i] - u[j] + G[j, j] - G[i, j]. Each F3 is
# summed over the SNPs that its own three populations have, and over the anchors j. That gives one
# linear equation for each i, whose coefficients are counts of SNPs. G is the fit's times a scale,
# with its leading PCs mixed as their overlaps on these SNPs say.
# Without gaps in the fit, G drops out, and the solution is Gower's formula on the SNPs of x.

# From one new population's columns of pg_sum_projection(): its `products` with all fitted
# populations, the `means` of its moments, their `deviations` by block, the share of the fit's SNPs
# that it lacks, and the summed variance of its products on the clear PCs past the leading ones.
moments_of_sums <- function(sums, design, axes) {
  n_pairs <- length(axes$pair_rows)
  pairs <- seq_len(n_pairs)
  n_snps <- sums$overlaps[n_pairs + 3, ]
  # Where it shows one allele, its sampling noise is in proportion to the SNP's diversity.
  own <- row_totals(sums$overlaps[n_pairs + 4:7, , drop = FALSE])
  names(own) <- c("once", "twice", "diversity", "own")
  is_uncorrected <- design$args$corrected && own[["twice"]] < min(fewest_snps, sum(n_snps) / 2)
  noise <- own[["once"]] * own[["own"]] / max(own[["diversity"]], 1e-300)
  terms <- list(
    f3 = sums$f3, spread = sums$overlaps[n_pairs + 1, ],
    distances = sums$overlaps[n_pairs + 2, ] - noise * n_snps / max(sum(n_snps), 1),
    overlaps = sums$overlaps[pairs, , drop = FALSE] - crossprod(design$noise_weights, sums$noise)
  )
  solve_sums <- if (design$args$has_gaps) solve_with_gaps else solve_complete
  solved <- solve_sums(terms, n_snps, sums$n_shared, design, axes)
  total <- sum(n_snps)
  deviations <- function(sums) mean_deviations(sums, n_snps)
  if (!is.null(solved$by_overlaps) && sum(n_snps > 0) > 1) {
    scales <- solved$others[n_pairs + 1, ] / axes$spread
    departures <- solved$others[pairs, , drop = FALSE] - outer(c(diag(sqrt(n_pairs))), scales)
    variance <- row_totals(deviations(departures)^2) * (total / sum(scales))^2
    weight <- reliability(row_totals(departures) / sum(scales), variance)$weight
    solved$products <- solved$products - solved$by_overlaps %*% (weight * departures)
  }
  products <- row_totals(solved$products) / total
  by_block <- rbind(crossprod(design$leading, solved$products), solved$others)
  moments <- list(
    products = replace(products, design$order, products), n_snps = as.integer(total),
    is_uncorrected = is_uncorrected,
    means = c(row_totals(by_block) / total, solved$norm), missing_share = 1 - total / design$n_snps
  )
  if (sum(n_snps > 0) < 2) {
    return(moments)
  }
  c(moments, list(
    deviations = deviations(by_block),
    trailing_variance = sum(deviations(crossprod(design$trailing, solved$products))^2)
  ))
}

# Both solvers give the `norm`, and sums by block of the `products` and of the `others`: the
# overlaps and the spread. With gaps, the products are still to be corrected `by_overlaps`.
solve_complete <- function(terms, n_snps, n_shared, design, axes) {
  n <- nrow(terms$f3)
  spread <- terms$spread / (2 * n)
  list(
    products = terms$f3 / n, others = rbind(terms$overlaps, spread),
    norm = sum(terms$distances - spread) / (n * sum(n_snps))
  )
}

# A block adds what it has beyond its expectation, given its own counts of SNPs, to its share of
# each estimate. So blocks do not differ by which populations they have.
solve_with_gaps <- function(terms, n_snps, n_shared, design, axes) {
  anchors <- design$anchors
  storage.mode(n_shared) <- "double"
  counts <- matrix(row_totals(n_shared), length(anchors))
  expected <- crossprod(design$expected, n_shared)
  expected_spread <- expected[nrow(expected), ]
  # F2 on these SNPs, over F2 on those of the fit.
  scale <- sum(terms$spread) / sum(expected_spread)
  if (!is.finite(scale)) {
    return(list(products = NA * terms$f3, others = NA * rbind(terms$overlaps, n_snps), norm = NA))
  }
  scale_shifts <- (terms$spread - scale * expected_spread) / sum(expected_spread)
  offsets <- colSums(counts * design$f3)
  solve_products <- product_solver(counts, design$scores)
  products <- drop(solve_products(cbind(row_totals(terms$f3) - scale * offsets)))
  f3 <- scale * design$f3 - outer(products[anchors], products, "-")
  residuals <- terms$f3 - .colSums(n_shared * c(f3), length(anchors), length(terms$f3))
  shifts <- solve_products(residuals - outer(offsets, scale_shifts))

  expected <- expected[-nrow(expected), , drop = FALSE]
  n_typical <- sum(counts[design$coverage > 0]) / sum(design$coverage)
  misfit <- terms$overlaps - scale * expected - outer(rowSums(expected), scale_shifts)
  misfit <- even_misfit(misfit, counts / n_typical, design)
  scales <- scale * n_snps / sum(n_snps) + scale_shifts
  norms <- sum(terms$distances, diag(counts) * (2 * products[anchors] - scale * design$norms))
  # What each overlap adds to G[j, j] - G[i, j], summed over the anchors.
  left <- design$scores[, row(axes$pair_rows), drop = FALSE]
  right <- design$scores[anchors, col(axes$pair_rows), drop = FALSE]
  mixed <- crossprod(counts, left[anchors, , drop = FALSE] * right) -
    left * crossprod(counts, right)
  list(
    by_overlaps = solve_products(mixed),
    products = outer(products, n_snps) + sum(n_snps) * shifts, norm = norms / sum(diag(counts)),
    others = sum(n_snps) * rbind(
      outer(c(diag(length(axes$leading))), scales) + misfit / n_typical, scales * axes$spread
    )
  )
}

# Each pair counts in the overlaps by its `shares`, which are the design's `coverage` if gaps are
# independent. If they are not, as on two arrays, a departure of one overlap shows in the others.
# That is a linear map, undone here as far as the pairs that share SNPs allow.
even_misfit <- function(misfit, shares, design) {
  is_pair <- design$coverage > 0
  if (mean((shares[is_pair] / design$coverage[is_pair] - 1)^2) < 0.1^2) {
    return(misfit)
  }
  k <- ncol(design$scores)
  cells <- matrix(seq_len(k^2), k)
  apart <- design$scores[row(shares), , drop = FALSE] - design$scores[col(shares), , drop = FALSE]
  shapes <- -c(shares) / 2 * apart[, row(cells), drop = FALSE] * apart[, col(cells), drop = FALSE]
  # F2 is blind to an overlap's difference from its transpose, which stays as it is.
  skew <- (diag(k^2) - diag(k^2)[t(cells), ]) / 2
  1.01 * solve(crossprod(design$pair_weights, shapes) + skew + diag(0.01, k^2), misfit)
}

# A function that solves, for each column of its argument h and centred, the equations
# sum over anchors j of counts[j, i] * (u[i] - u[j]) = h[i].
# A population that no shared SNPs link to the others gets what its leading `scores` predict.
product_solver <- function(counts, scores) {
  diag(counts) <- 0
  linked <- linked_to_most(counts[, seq_len(nrow(counts))])
  counts <- counts[linked, , drop = FALSE]
  totals <- colSums(counts)
  seen <- totals > 0
  # Only differences of u are known, so the constant added here makes its sum zero.
  laplacian <- diag(totals[linked]) - counts[, linked] + mean(totals[linked])
  function(h) {
    h[linked, ] <- solve(laplacian, h[linked, , drop = FALSE])
    through_anchors <- crossprod(counts[, -linked, drop = FALSE], h[linked, , drop = FALSE])
    h[-linked, ] <- (h[-linked, , drop = FALSE] + through_anchors) / totals[-linked]
    if (!all(seen)) {
      model <- cbind(1, scores[, seq_len(min(ncol(scores), sum(seen) %/% 2)), drop = FALSE])
      slopes <- qr.coef(qr(model[seen, , drop = FALSE]), h[seen, , drop = FALSE])
      h[!seen, ] <- model[!seen, , drop = FALSE] %*% replace(slopes, is.na(slopes), 0)
    }
    centre_columns(h)
  }
}

# The populations that a chain of shared SNPs links to the one that shares the most.
linked_to_most <- function(counts) {
  linked <- which.max(colSums(counts))
  repeat {
    more <- union(linked, which(rowSums(counts[, linked, drop = FALSE]) > 0))
    if (length(more) == length(linked)) {
      return(linked)
    }
    linked <- more
  }
}
