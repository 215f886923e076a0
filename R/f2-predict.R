#' Place new populations on an F2 PCA
#'
#' Projects populations on the fitted axes, and says how much of each lies off them (Peter 2022,
#' eq. 2.12). The F2 between a new and a fitted population is their squared distance on the PCs plus
#' the projection error.
#'
#' From genotypes, SNPs and alleles are matched to those of the fit, whose genotypes must still be
#' in place. Each new population is placed by least squares on the SNPs at which it has a call, so
#' missing data widen its errors but do not pull it to the origin. Its position follows from its F3
#' with pairs of fitted populations, each on the SNPs that all three have. So neither the gaps nor
#' the sampling noise of the fitted populations stretch or shrink a projection; see
#' `vignette("methods")`.
#'
#' Samples that were in the fit do not overshoot: the noise that they share with it is taken out.
#' They are known by their ids and calls, or under other ids by identical calls. That misses a
#' renamed sample with very few calls, and one that was also genotyped anew.
#'
#' Like the fit itself, this takes the gaps of the fitted populations to be unrelated to their
#' frequencies. A new population's SNPs may be related to them, as those of another array are. Its
#' scores can then be biased on PCs that those SNPs measure poorly, and on weak PCs if groups of
#' fitted populations have different SNPs. To avoid that, fit on the same SNPs, with `keepsnps`.
#'
#' From F2 values, each new population needs its F2 with every fitted one. If `newdata` also has the
#' F2 among the fitted populations, those are used, so it may rest on other SNPs than the fit did.
#'
#' @param object A fit from [f2_pca()].
#' @param newdata Genotypes or F2 values, in any form that [f2_pca()] takes. A matrix may be new by
#'   fitted populations. Without it, the fit's own scores are returned.
#' @param pops The populations to place or, with genotypes, the samples' labels. By default, all
#'   populations of the genotypes, or those in the F2 values that are not in the fit.
#' @param individuals If `TRUE`, each sample of the genotypes is placed on its own.
#' @param ... Unused.
#' @param threads The number of threads. It does not change the result.
#' @return A data frame with the columns of `as.data.frame(object)`, and:
#' * `error`: the squared distance from the space of the PCs, in F2 units. PCs whose eigenvalue is
#'   smaller than the largest clipped one are noise, and do not count as part of that space. The
#'   error is what the scores leave of F2, plus the variance that missing SNPs add to the scores. It
#'   is an estimate, and can be negative. For a single pseudo-haploid sample it includes sampling
#'   variance, as F2 does.
#' * `n_snps`, from genotypes: the SNPs used. A population without any has `NA` scores.
#'
#' Standard errors need genotypes, or an array or directory that includes the fitted populations.
#' They add the uncertainty of the axes, as in [f2_pca()], to that of the position among the fitted
#' populations.
#' @seealso The argument `projected` of [autoplot.popgeom_f2_pca()].
#' @examples
#' prefix <- popgeom_example("plink")
#' sources <- c("Alder", "Cedar", "Fir", "Willow", "Flint", "Granite", "Heron")
#' pca <- f2_pca(prefix, pops = sources)
#' admixed <- predict(pca, prefix, pops = c("Harbor", "Market", "Bridge"))
#' admixed[c("pop", "PC1", "PC2", "se_PC1", "error")]
#' autoplot(pca, projected = admixed, ellipses = TRUE)
#' @export
predict.popgeom_f2_pca <- function(object, newdata = NULL, pops = NULL, ..., individuals = FALSE,
                                   threads = NULL) {
  check_no_dots(...)
  check_flag(individuals)
  local_threads(threads)
  if (is.null(newdata)) {
    return(as.data.frame(object))
  }
  axes <- projection_axes(object)
  moments <- if (holds_genotypes(newdata)) {
    new <- labelled_genotypes(newdata, pops, individuals, list())
    genotype_moments(object, axes, new)
  } else {
    f2_moments(object, axes, f2_input(newdata, NULL, individuals = individuals), pops)
  }
  movements <- axis_movements(object, axes, moments$groups)
  placed <- lapply(moments$each, place_population, axes, movements)
  stack <- function(parts, name) do.call(rbind, lapply(parts, `[[`, name))
  scores <- matrix(0, length(placed), ncol(object$scores))
  scores[, seq_len(ncol(axes$weights))] <-
    stack(moments$each, "products") %*% axes$weights / c(stack(placed, "scale"))
  scores[, axes$leading] <- stack(placed, "scores")
  scores[is.na(scores[, 1]), ] <- NA
  cells <- unlist(lapply(placed, `[[`, "covariance"))
  covariance <- if (!all(is.na(cells))) {
    array(cells, c(dim(axes$pair_rows), length(placed)), list(NULL, NULL, moments$pops))
  }
  frame <- score_frame(data.frame(pop = moments$pops), scores, covariance)
  on_pcs <- rowSums(scores[, which(axes$is_clear), drop = FALSE]^2)
  on_pcs <- pmax(on_pcs - c(stack(placed, "noise")), 0)
  frame$error <- replace(c(stack(placed, "norm")) - on_pcs, is.na(on_pcs), NA)
  frame$n_snps <- moments[["n_snps"]]
  attr(frame, "covariance") <- covariance
  add_exclusions(frame, moments[["exclusions"]])
}

# A population is placed from a few means over its SNPs, with y its centred frequencies and l the
# leading loadings: the `products` l y, the `overlaps` of pairs of loadings, the `spread` of the
# fitted populations, and the `norm` y^2. `rows` says where each is in a vector of moments.
projection_axes <- function(fit) {
  values <- fit$eigenvalues[fit$eigenvalues > 0]
  n_leading <- min(10, length(values))
  sizes <- c(products = n_leading, overlaps = n_leading^2, spread = 1, norm = 1)
  rows <- split(seq_len(sum(sizes)), rep(names(sizes), sizes))
  list(
    weights = loading_weights(fit, seq_along(values)), leading = seq_len(n_leading),
    pair_rows = matrix(rows$overlaps, n_leading), rows = rows, size = sum(sizes),
    spread = sum(fit$eigenvalues), is_clear = values > -min(fit$eigenvalues)
  )
}

# A point moves with the fitted populations around it. Its leading scores times `carried` are that
# movement in each block and on each leading PC, or in each of the `groups` of blocks.
axis_movements <- function(fit, axes, groups) {
  leading <- axes$weights[, axes$leading, drop = FALSE]
  moves <- if (!is.null(fit[["blocks"]])) plane_shifts(fit)
  carried <- crossprod(matrix(moves$shifts %||% (0 * leading), nrow(leading)), leading)
  if (length(groups)) {
    carried <- rowsum(carried, c(outer(groups, max(groups) * (axes$leading - 1L), "+")))
  }
  list(carried = carried, fading = moves$fading %||% 0, same_blocks = length(groups) > 0)
}

# The leading `scores`, and the `noise` that missing SNPs add to the sum of all squared scores.
# `moments` has the `means` and their `deviations`, by blocks, whose squares sum to variances.
place_population <- function(moments, axes, movements) {
  means <- moments$means
  rows <- axes$rows
  leading <- axes$leading
  n_leading <- length(leading)
  scale <- positive(means[[rows$spread]] / axes$spread)
  placed <- list(
    scores = NA * leading, covariance = rep(NA_real_, n_leading^2), scale = scale,
    norm = means[[rows$norm]] / scale, noise = 0
  )
  if (is.na(scale)) {
    return(placed)
  }
  solved <- seq_len(count_solvable(moments, axes$pair_rows, scale))
  overlaps <- diag(scale, n_leading)
  overlaps[solved, solved] <- means[axes$pair_rows[solved, solved]]
  inverse <- solve(overlaps)
  scores <- placed$scores <- drop(inverse %*% means[leading])
  deviations <- moments$deviations
  if (NCOL(deviations) > 1) {
    # The derivatives of the products less the overlaps times the scores, by each moment.
    slopes <- diag(1, n_leading, nrow(deviations))
    cells <- axes$pair_rows[solved, solved, drop = FALSE]
    slopes[cbind(c(row(cells)), c(cells))] <- -scores[col(cells)]
    slopes[, rows$spread] <- -replace(scores, solved, 0) / axes$spread
    own <- crossprod(deviations, t(inverse %*% slopes))
    carried <- matrix(movements$carried %*% (scores * (leading %in% solved)), ncol = n_leading)
    shifts <- if (movements$same_blocks) own + carried else rbind(own, carried)
    placed$covariance <- point_covariance(shifts, scores, movements$fading)
    variance <- sum(own[, axes$is_clear[leading]]^2, moments[["trailing_variance"]] / scale^2)
    placed$noise <- variance * (moments[["missing_share"]] %||% 0)
  }
  placed
}

# How many leading PCs are solved together. On all SNPs the loadings are orthonormal. On some, their
# overlaps are used as far as they stay near that, or are measured well enough to be inverted.
# Beyond, they are noise, and only their common `scale` is used.
count_solvable <- function(moments, pair_rows, scale) {
  n <- nrow(pair_rows)
  up_to_each <- function(cells) cumsum(rowsum(c(cells), c(pmax(row(pair_rows), col(pair_rows)))))
  overlaps <- matrix(moments$means[pair_rows], n) / scale
  k <- sum(up_to_each((overlaps - diag(n))^2) < 0.25)
  if (k == n || NCOL(moments$deviations) < 2) {
    return(k)
  }
  noise <- up_to_each(row_totals(moments$deviations^2)[pair_rows]) / scale^2
  is_measured <- function(k) noise[[k]] < 0.1 * min(svd(overlaps[1:k, 1:k], 0, 0)$d)^2
  while (k < n && is_measured(k + 1)) k <- k + 1
  k
}

f2_moments <- function(fit, axes, input, pops) {
  known <- rownames(input$f2)
  old <- match_known(fit$rows$pop, known, "fitted population")
  new <- if (is.null(pops)) setdiff(seq_along(known), old) else match_pops(pops, known)
  if (!length(new)) {
    fail("argument", c("{.arg newdata} has no new population.", i = "Name some in {.arg pops}."))
  }
  lacking <- which(is.na(input$f2[old, new, drop = FALSE]), arr.ind = TRUE)
  if (length(lacking)) {
    pair <- known[c(new[lacking[1, 2]], old[lacking[1, 1]])]
    fail("data", c(
      "There is no F2 between {.val {pair}}.",
      i = "A new population needs its F2 with every fitted one."
    ))
  }
  f2 <- input$f2[old, c(old, new), drop = FALSE]
  has_own <- !anyNA(f2)
  if (!has_own) f2[, seq_along(old)] <- fit$f2
  means <- moments_of_f2(f2, axes)
  blocks <- if (has_own) square_blocks(input[["blocks"]], known)
  deviations <- if (!is.null(blocks)) {
    by_block <- block_deviations(blocks, old, c(old, new))
    apply(by_block, 1, function(cells) moments_of_f2(matrix(cells, length(old)), axes))
  }
  products <- (diag(double_centred(f2[, seq_along(old)])) - f2[, -seq_along(old), drop = FALSE]) / 2
  each <- lapply(seq_along(new), function(i) {
    own <- (i - 1) * axes$size + seq_len(axes$size)
    list(products = products[, i], means = means[, i], deviations = deviations[own, ])
  })
  same_blocks <- identical(dimnames(blocks)[[3]], dimnames(fit[["blocks"]])[[3]])
  list(pops = known[new], each = each, groups = if (same_blocks) seq_along(dimnames(blocks)[[3]]))
}

# Gower's (1968) formula for adding points. `f2` is fitted by fitted and new populations.
moments_of_f2 <- function(f2, axes) {
  old <- seq_len(nrow(f2))
  gram <- double_centred(f2[, old])
  to_new <- f2[, -old, drop = FALSE]
  leading <- axes$weights[, axes$leading, drop = FALSE]
  shared <- c(crossprod(leading, gram %*% leading), sum(diag(gram)))
  unname(rbind(
    crossprod(leading, diag(gram) - to_new) / 2, matrix(shared, length(shared), ncol(to_new)),
    colMeans(to_new) - mean(diag(gram))
  ))
}
