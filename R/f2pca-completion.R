# Cells of an F2 matrix that the leading PCs fill in: pairs that share no SNP or that are related,
# and the sampling noise of a point that can't measure its own.
#
# That noise adds the same length to all of the point's F2, like a tip on a tree. Centring makes it
# the same to take the tip off each of them as to give the point an F2 of twice the tip with itself.
# So tips are cells too, those of the diagonal.

# `cells` has two columns of positions, each pair once.
both_ways <- function(cells) rbind(cells, cells[cells[, 1] != cells[, 2], 2:1, drop = FALSE])

# The inner products about the centre.
double_centred <- function(f2) -centre_columns(t(centre_columns(f2))) / 2

# Proper F2 again, from a matrix with twice each tip on its diagonal.
without_tips <- function(f2) f2 - outer(diag(f2), diag(f2), "+") / 2

#' Fills `cells` so that each has the inner product that the clear PCs give it
#'
#' As in principal-axis factoring, the cells and the PCs are found in turns. A PC is clear if its
#' eigenvalue exceeds the most negative one, which only noise can make. It must exceed `noise_reach`
#' even without the cells of the diagonal, or a noisy point would uphold an axis of its own.
#'
#' @param longest_tips By point.
#' @param noise_reach The largest eigenvalue of noise. By default, twice the size of the most
#'   negative one, since fitting the diagonal draws that in.
#' @return `f2`, with twice each tip on its diagonal, and its leading `eigenvalues`.
#' @noRd
complete_f2 <- function(f2, cells, longest_tips, noise_reach = NULL) {
  n <- nrow(f2)
  cells <- both_ways(cells)
  first <- cells[, 1]
  second <- cells[, 2]
  is_own <- first == second
  lowest <- ifelse(is_own, -longest_tips[first], -Inf)
  products <- -starting_f2(f2, cells) / 2
  products[cells] <- pmax(products[cells], lowest)
  # Among many points, the 40 strongest axes of either sign come by one multiplication in each turn.
  is_small <- n <= 64
  span <- if (is_small) diag(n) else sin(outer(seq_len(n), 1:40)^2)
  for (turn in seq(if (is_small) 1 else -3, 60)) {
    span <- centre_columns(if (is_small) span else qr.Q(qr(span)))
    image <- products %*% cbind(1 / n, span)
    means <- image[, 1]
    image <- centre_columns(image[, -1])
    axes <- eigen(crossprod(span, image), symmetric = TRUE)
    values <- axes$values
    vectors <- span %*% axes$vectors
    if (!is_small) span <- image
    if (turn < 1) next
    inner <- products[cells] - means[first] - means[second] + mean(means)
    measured <- values - drop(crossprod(vectors[first[is_own], , drop = FALSE]^2, inner[is_own]))
    edge <- max(-min(values), 1e-9 * values[[1]])
    clear <- which(values > edge & measured > noise_reach %||% (2 * edge))
    vectors <- vectors[, clear, drop = FALSE]
    fitted <- row_totals(
      scale_columns(vectors, values[clear])[first, , drop = FALSE] * vectors[second, , drop = FALSE]
    )
    misfit <- inner - fitted
    # The PCs follow a point's own cell by its leverage, so the step can be that much longer.
    leverage <- (row_totals(vectors^2)[first] + 1 / n) * is_own
    step <- pmin(misfit / pmax(1 - leverage, 0.25), products[cells] - lowest)
    products[cells] <- products[cells] - step
    if (all(abs(step) <= 2e-4 * values[[1]])) break
  }
  list(f2 = -2 * products, eigenvalues = values)
}

# Pairs start with an inner product of zero. A point starts as far from the centre as its inner
# product with any other one shows it to be at least.
starting_f2 <- function(f2, cells) {
  f2[cells] <- NA
  own <- row_effects(f2, is.na(f2))
  f2[cells] <- own[cells[, 1]] + own[cells[, 2]]
  free <- cells[cells[, 1] == cells[, 2], 1]
  gram <- double_centred(f2)
  norms <- diag(gram)
  gram <- pmax(gram[free, , drop = FALSE], 0)
  norms[free] <- gram[cbind(seq_along(free), max.col(gram, "first"))]
  least <- scale_columns(gram^2, 1 / pmax(norms, apply(rbind(gram, 1e-300), 2, max)))
  least <- least[cbind(seq_along(free), max.col(least, "first"))]
  f2[cbind(free, free)] <- f2[cbind(free, free)] - 2 * least
  f2
}

# The terms of f2[i, j] = own[i] + own[j], by least squares on the cells that are not hidden.
row_effects <- function(f2, is_hidden) {
  f2[is_hidden] <- 0
  known <- 1 - is_hidden
  sums <- row_totals(f2)
  counts <- pmax(row_totals(known), 1)
  own <- (sums / counts) - sum(sums) / sum(counts) / 2
  for (turn in 1:12) own <- own + 0.7 * ((sums - drop(known %*% own)) / counts - own)
  own
}

#' Scores of points that do not shape the axes, by Gower's formula
#'
#' @param to_axes Their F2 with the points that do, NA where it is unknown or hidden.
#' @param f2,scores Those of these points, and `values` all eigenvalues.
#' @param is_unrelated For each, whether it has no relative among these.
#' @noRd
place_outside <- function(to_axes, f2, scores, values, is_unrelated) {
  noise <- -min(values)
  stretch <- out_of_sample_stretch(values)[seq_len(ncol(scores))]
  values <- values[seq_len(ncol(scores))]
  products <- (down_columns(diag(double_centred(f2)), to_axes) - to_axes) / 2
  # Unknown products are those of the likeliest scores, if these vary as the fitted ones do.
  clear <- which(values > noise)
  model <- cbind(1, scale_columns(scores[, clear, drop = FALSE], sqrt(values[clear])))
  ridge <- diag(c(0, rep(max(noise, 1e-4 * values[[1]])^2, length(clear))), ncol(model))
  for (point in which(is.na(row_totals(products)))) {
    is_known <- !is.na(products[point, ])
    known <- model[is_known, , drop = FALSE]
    slopes <- solve(crossprod(known) + ridge, crossprod(known, products[point, is_known]), tol = 0)
    products[point, !is_known] <- model[!is_known, , drop = FALSE] %*% slopes
  }
  # Dividing by an eigenvalue that is within the noise would swell the noise.
  inverse <- ifelse(values > 0, 1 / pmax(values, noise), 0)
  scale_columns(unname(products) %*% scores, inverse) * (1 + outer(is_unrelated, stretch - 1))
}

# Noise raises an eigenvalue t to t + e^2 / 4 t, where e is the edge of the noise, and a point that
# shares none of that noise falls short by the ratio of the two (Benaych-Georges and Nadakuditi
# 2011). The ratio is unstable within a tenth of the edge, so such PCs get no stretch.
out_of_sample_stretch <- function(values) {
  edge <- -min(values, 0)
  ifelse(values > 1.1 * edge, 2 / (1 + sqrt(pmax(1 - (edge / values)^2, 0))), 1)
}
