# Which points shape the axes of an F2 PCA, and the fit to them.
#
# A `design` is a list, as is a fit, with the `f2` matrix and its `blocks`; `shapes_axes`, by point;
# and the `hidden` cells of R/f2pca-completion.R. A point outside the axes has its diagonal hidden.

#' @param input From `choose_points()`.
#' @param robust Whether points may be left outside the axes for their noise.
#' @return A design, with the `completed` F2 of the points that shape the axes.
#' @noRd
design_axes <- function(input, robust) {
  f2 <- input$f2
  design <- list(
    f2 = f2, blocks = input[["blocks"]], errors = input[["errors"]], related = input$related,
    shapes_axes = !input$is_outside
  )
  is_free <- free_tips(input$longest_tips, design$shapes_axes, rownames(f2))
  unknown <- which(is.na(f2) & upper.tri(f2), arr.ind = TRUE)
  pairs <- unique_pairs(unname(rbind(unknown, input$related)))
  is_uneven <- any(is_free, !is.null(array_support(design$blocks)))
  may_be_noisy <- all(robust, is_uneven, !is.null(design$blocks %||% design$errors))
  fewest <- max(4, noisy_point$kept_share * sum(design$shapes_axes))
  repeat {
    inner <- design$shapes_axes
    free <- which(is_free | !inner)
    design$hidden <- rbind(cbind(free, free, deparse.level = 0), pairs)
    cells <- inner_cells(design)
    tips <- input$longest_tips[inner]
    design$completed <- f2[inner, inner, drop = FALSE]
    if (!may_be_noisy) {
      if (nrow(cells)) design$completed <- complete_f2(design$completed, cells, tips)$f2
      return(design)
    }
    noise <- noise_of_points(design)
    # The errors of a table are mostly the outgroup's, which centring removes.
    reach <- if (!is.null(design$blocks)) max(noise) + stats::median(noise)
    completion <- complete_f2(design$completed, cells, tips, reach)
    overshoot <- is_free[inner] * overshoot_tips(noise, completion$eigenvalues[[1]])
    design$completed <- completion$f2 + diag(2 * overshoot)
    # A point that measures its own distance from the centre well is noisy only by being far.
    is_far <- tips == 0 & diag(double_centred(completion$f2)) > noisy_point$far * noise
    is_noisy <- is_too_noisy(noise, is_poor(input)[inner] & !is_far, completion$eigenvalues)
    if (!any(is_noisy) || sum(!is_noisy) < fewest) {
      return(design)
    }
    design$shapes_axes[inner] <- !is_noisy
  }
}

# When a point is projected for its noise: see "Noisy points" in vignette("methods").
noisy_point <- list(snp_share = 1 / 3, over_usual = 2, pc2_share = 0.2, far = 5, kept_share = 0.2)

# Noise of the length s pulls a PC towards its point, as s^2 / eigenvalue on the diagonal would.
# Taking that off as a tip keeps noisier points from overshooting. It holds for a PC above the
# noise.
overshoot_tips <- function(noise, eigenvalue) {
  excess <- pmax(noise^2 - stats::quantile(noise, 0.25)^2, 0)
  if (eigenvalue > 2 * max(noise)) excess / eigenvalue else 0
}

# The points whose tips are fitted. That takes more pairs than tips; diploids can do without.
free_tips <- function(longest, shapes_axes, pops) {
  n_pairs <- choose(sum(shapes_axes), 2)
  is_lone <- is.infinite(longest) & shapes_axes
  if (sum(is_lone) >= n_pairs) {
    fail("data", c(
      "Can't tell the drift of {.val {pops[is_lone]}} from {?its/their} sampling noise.",
      x = "A lone sample of ploidy 1, or a population in a table of F3, has no F2. There are too few
           others to place it among.",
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

# Whether each point has far fewer SNPs than others, in its typical pair or by itself. Among
# populations, a lone sample is as poor. A table has only its errors to tell by.
is_poor <- function(input) {
  if (!is.null(input[["errors"]])) {
    variances <- apply(input$errors^2, 2, function(each) stats::median(c(each[each > 0], Inf)))
    return(noisy_point$snp_share * variances > stats::median(variances))
  }
  is_lone <- is.infinite(input$longest_tips) & is.null(input[["groups"]])
  shared <- array_support(input$blocks)$n_snps %||% (0 * input$f2 + 1)
  n_snps <- pmin(apply(shared, 2, stats::median, na.rm = TRUE), diag(shared))
  is_lone | n_snps < noisy_point$snp_share * stats::quantile(n_snps, 0.75)
}

# For each point that shapes the axes, the root of the summed variances of its inner products. With
# blocks, a few sums with pseudo-random signs measure it (Hutchinson's estimator).
noise_of_points <- function(design) {
  inner <- design$shapes_axes
  if (is.null(design$blocks)) {
    return(sqrt(rowSums(design$errors[inner, inner]^2)))
  }
  by_name <- order(order_by_bytes(rownames(design$f2)[inner]))
  signs <- if (sum(inner) > 12) sign(sin(outer(by_name + 1, 1:4 + 0.5)^2)) else diag(sum(inner))
  probes <- matrix(0, length(inner), ncol(signs))
  probes[inner, ] <- centre_columns(signs)
  perturbations <- gram_perturbations(design, probes)[inner, , , drop = FALSE]
  sqrt(rowSums(perturbations^2) / max(sum(probes^2) / sum(inner), 1e-9))
}

# A point's noise matters if it stands out from that of others, and could bend PC2. The worst go
# first, since their noise is in everyone's inner products.
is_too_noisy <- function(noise, may_leave, eigenvalues) {
  second <- max(eigenvalues[[2]], eigenvalues[[1]] / 10)
  # Among n points, one can't have more than the root of n times the noise of the others.
  usual <- stats::quantile(noise, 0.25) * min(noisy_point$over_usual, sqrt(length(noise)) / 2)
  may_leave & noise > max(usual, noisy_point$pc2_share * second, noise[may_leave] / 2)
}

# The `scores`, `variance`, `eigenvalues` and `kind` of the PCs; the `clipped` scores; and the
# values that were `filled` into the inner_cells(). Points outside the axes add PCs of zero.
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
  unlinked <- rownames(to_axes)[rowSums(!is.na(to_axes)) == 0]
  if (length(unlinked)) {
    fail("data", c(
      "{.val {unlinked}} {?has/have} no F2 with any point that shapes the axes.",
      i = "Too few SNPs are shared. Choose the others with {.arg pops}."
    ))
  }
}
