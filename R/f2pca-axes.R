# Which points shape the axes of an F2 PCA, and the fit to them.
#
# A `design` is a list, as is a fit, with the `f2` matrix and its `blocks`; `shapes_axes`, by point;
# and the `hidden` cells of R/f2pca-completion.R. A point outside the axes has its diagonal hidden.

#' @param input From `f2_input()`.
#' @param robust Whether points may be left outside the axes for their noise.
#' @return A design, with the `completed` F2 of the points that shape the axes.
#' @noRd
design_axes <- function(input, robust) {
  f2 <- input$f2
  n <- nrow(f2)
  design <- list(f2 = f2, blocks = input[["blocks"]], shapes_axes = !input$is_outside)
  design$related <- input$related
  is_free <- free_tips(input$longest_tips, design$shapes_axes, rownames(f2))
  unknown <- which(is.na(f2) & upper.tri(f2), arr.ind = TRUE)
  pairs <- unname(rbind(unknown, input$related))
  is_uneven <- any(is_free, !is.null(array_support(design$blocks)))
  may_be_noisy <- all(robust, !is.null(design$blocks), is_uneven)
  # Beside populations, a lone sample is as poor as a sparse one.
  is_poor <- has_few_snps(design$blocks, n) |
    (is.infinite(input$longest_tips) & is.null(input[["groups"]]))
  repeat {
    free <- which(is_free | !design$shapes_axes)
    design$hidden <- rbind(cbind(free, free, deparse.level = 0), unique_pairs(pairs))
    inner <- inner_cells(design)
    design$completed <- f2[design$shapes_axes, design$shapes_axes, drop = FALSE]
    if (!nrow(inner) && !may_be_noisy) break
    noise <- if (may_be_noisy) noise_of_points(design) else 0
    tips <- input$longest_tips[design$shapes_axes]
    completion <- complete_f2(design$completed, inner, tips, max(noise) + stats::median(noise))
    design$completed <- completion$f2
    if (!may_be_noisy) break
    # A point that measures its own distance from the centre well is noisy only by being far.
    is_far <- tips == 0 & diag(double_centred(completion$f2)) > 5 * noise
    may_leave <- is_poor[design$shapes_axes] & !is_far
    noisy <- which(design$shapes_axes)[is_too_noisy(noise, may_leave, completion$eigenvalues)]
    if (!length(noisy) || sum(design$shapes_axes) - length(noisy) < max(4, n / 5)) break
    design$shapes_axes[noisy] <- FALSE
  }
  design
}

# The points whose tips are fitted. That takes more pairs than tips; diploids can do without.
free_tips <- function(longest, shapes_axes, pops) {
  n_pairs <- choose(sum(shapes_axes), 2)
  is_lone <- is.infinite(longest) & shapes_axes
  if (sum(is_lone) >= n_pairs) {
    fail("data", c(
      "Can't tell the drift of {.val {pops[is_lone]}} from {?its/their} sampling noise.",
      x = "A lone sample of ploidy 1 has no F2, and there are too few others to place it among.",
      i = "Add populations, or join lone samples into one."
    ))
  }
  if (sum(longest[shapes_axes] > 0) < n_pairs) longest > 0 else is_lone
}

# The hidden cells among the points that shape the axes, numbered among those.
inner_cells <- function(design) {
  place <- replace(cumsum(design$shapes_axes), !design$shapes_axes, NA)
  cells <- matrix(place[design$hidden], ncol = 2)
  cells[!is.na(cells[, 1] + cells[, 2]), , drop = FALSE]
}

# Whether each point has under a third of the SNPs that the better quarter has: in its typical pair,
# or for its own sampling noise.
has_few_snps <- function(blocks, n) {
  shared <- array_support(blocks)$n_snps
  if (is.null(shared)) {
    return(logical(n))
  }
  n_snps <- pmin(apply(shared, 2, stats::median), diag(shared))
  n_snps < stats::quantile(n_snps, 0.75) / 3
}

# For each point that shapes the axes, the length of the errors of its inner products, which a few
# random sums of them measure. By themselves they make two eigenvalues, plus and minus that length.
noise_of_points <- function(design) {
  inner <- design$shapes_axes
  by_name <- order(order_by_bytes(rownames(design$f2)[inner]))
  signs <- if (sum(inner) > 12) sign(sin(outer(by_name + 1, 1:4 + 0.5)^2)) else diag(sum(inner))
  probes <- matrix(0, length(inner), ncol(signs))
  probes[inner, ] <- centre_columns(signs)
  pushes <- gram_pushes(design, probes)[inner, , , drop = FALSE]
  sqrt(rowSums(pushes^2) / max(sum(probes^2) / sum(inner), 1e-9))
}

# A point's noise matters if it stands out from that of others, and is a fifth of PC2. The worst go
# first, since their noise is in everyone's inner products.
is_too_noisy <- function(noise, may_leave, eigenvalues) {
  second <- max(eigenvalues[[2]], eigenvalues[[1]] / 10)
  # Among n points, one can't have more than the root of n times the noise of the others.
  usual <- stats::quantile(noise, 0.25) * min(2, sqrt(length(noise)) / 2)
  may_leave & noise > max(usual, second / 5, noise[may_leave] / 2)
}

# The fields of a fit that the eigendecomposition gives. Points outside the axes add PCs of zero.
decompose_f2 <- function(design) {
  inner <- design$shapes_axes
  n <- length(inner)
  f2 <- design$completed
  tips <- replace(numeric(n), inner, diag(f2) / 2)
  if (any(tips != 0)) f2 <- without_tips(f2)
  mds <- .Call(C_mds, core_job("Decomposing F2"), list(f2 = f2, n = nrow(f2)))
  if (mds$values[[1]] <= 0) {
    fail("data", "The F2 values show no variation between the populations: none is positive.")
  }
  scores <- scale_columns(mds$scores, pc_signs(mds$scores, rownames(f2)))
  clipped <- mds$clipped
  if (!all(inner)) {
    to_axes <- replace(design$f2, both_ways(design$hidden), NA)[!inner, inner, drop = FALSE]
    to_axes <- to_axes - down_columns(tips[inner], to_axes)
    check_placeable(to_axes)
    outside <- place_outside(to_axes, f2, scores, mds$values, !which(!inner) %in% design$related)
    back <- order(order(!inner))
    scores <- cbind(rbind(scores, outside)[back, , drop = FALSE], matrix(0, n, sum(!inner)))
    clipped <- rbind(clipped, matrix(0, sum(!inner), ncol(clipped)))[back, , drop = FALSE]
  }
  values <- sort(c(mds$values, numeric(sum(!inner))), decreasing = TRUE)
  list(
    scores = scores, variance = pmax(values[-n], 0) / (sum(inner) - 1), eigenvalues = values,
    kind = ifelse(is_within_noise(values)[-n], "noise", NA_character_),
    clipped = clipped, filled = design$completed[inner_cells(design)]
  )
}

# Noise is as likely to make an eigenvalue of either sign.
is_within_noise <- function(values) {
  cumsum(values <= -min(values, 0) * (1 + pmax(edge_leeway(values), 0.3))) > 0
}

# For each PC, the share by which the largest eigenvalue of noise may exceed the smallest in size.
# It falls with the power 2 / 3 of the dimensions that are left (Tracy and Widom).
edge_leeway <- function(values) 4.5 / pmax(rev(cumsum(rev(values != 0))), 1)^(2 / 3)

# What projection and loadings read: the fit as if it had only the points that shape its axes, with
# their `tips` taken off its `f2`. The `whole` fit and the `inner` cells that were filled go along.
axes_only <- function(fit) {
  keep <- fit$shapes_axes
  inner <- inner_cells(fit)
  f2 <- fit$f2[keep, keep, drop = FALSE]
  f2[inner] <- f2[inner[, 2:1, drop = FALSE]] <- fit$filled
  list(
    rows = fit$rows[keep, ], scores = fit$scores[keep, , drop = FALSE], f2 = without_tips(f2),
    tips = unname(diag(f2)) / 2, inner = inner, eigenvalues = fit$eigenvalues,
    variance = fit$variance, blocks = fit[["blocks"]], genotypes = fit[["genotypes"]],
    longest_tips = fit$longest_tips[keep], estimator = fit[["estimator"]], whole = fit
  )
}

check_placeable <- function(to_axes) {
  adrift <- rownames(to_axes)[rowSums(!is.na(to_axes)) == 0]
  if (length(adrift)) {
    fail("data", c(
      "{.val {adrift}} {?has/have} no F2 with any point that shapes the axes.",
      i = "Too few SNPs are shared. Choose the others with {.arg pops}."
    ))
  }
}
