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
#' Samples that were in the fit, and their relatives to the second degree, do not overshoot: the
#' noise that they share with it is taken out. They are known by their calls, as in [relatives()],
#' whatever their ids.
#'
#' A new population's SNPs may have been chosen by frequency, as those of another array are. The PCs
#' are then told apart on those SNPs, and a PC that they hardly measure gets a large error. But a
#' VCF of only the new samples' variant sites lacks their other genotypes, which no projection can
#' make good. Call the samples at the fit's SNPs.
#'
#' A population with under 30 SNPs, or whose SNPs do not tell the fitted ones apart, gets `NA`
#' scores and a warning, and [exclusions()] lists it. Noise can still throw a score far, so scores
#' from genotypes are held to what a genotype can have (but not with `outpop`, which rescales SNPs).
#'
#' On a fit of individuals, a stranger shares none of the noise in the axes and would fall short.
#' Each PC is stretched to undo that, by what its eigenvalue and the most negative one imply.
#'
#' From F2 values, each new population needs its F2 with every one that shapes the axes. If
#' `newdata` also has the F2 among those, they are used, so it may rest on other SNPs than the fit.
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
#'   is an estimate, and can be negative. For a lone sample of ploidy 1 it is `NA`, as F2 is: its
#'   drift can't be told from its sampling noise.
#' * `n_snps`, from genotypes: the SNPs used.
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
  object <- up_to_date(object)
  check_no_dots(...)
  check_flag(individuals)
  local_threads(threads)
  if (is.null(newdata)) {
    return(as.data.frame(object))
  }
  object <- axes_only(object)
  axes <- projection_axes(object)
  new <- if (holds_genotypes(newdata)) labelled_genotypes(newdata, pops, individuals, list())
  moments <- if (!is.null(new)) {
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
  is_lost <- is.na(scores[, 1])
  scores[is_lost, ] <- NA
  cells <- unlist(lapply(placed, `[[`, "covariance"))
  covariance <- if (!all(is.na(cells))) {
    array(cells, c(dim(axes$pair_rows), length(placed)), list(NULL, NULL, moments$pops))
  }
  on_pcs <- rowSums(scores[, which(axes$is_clear), drop = FALSE]^2)
  # Only among individuals do the negative eigenvalues surely show the edge of the noise.
  if (!is.null(object$whole[["groups"]]) && !is.null(moments[["in_fit"]])) {
    stretch <- stretch_of_strangers(object$eigenvalues)[seq_len(ncol(scores))]
    stretch <- 1 + outer(1 - moments$in_fit, stretch - 1)
    scores <- scores * stretch
    if (!is.null(covariance)) {
      covariance <- covariance * c(apply(stretch[, axes$leading, drop = FALSE], 1, tcrossprod))
    }
  }
  # Only unscaled frequencies have a known range.
  if (holds_genotypes(newdata) && !any(object$estimator$scaling_pop > 0)) {
    scores <- within_reach(scores, object, axes)
  }
  frame <- score_frame(data.frame(pop = moments$pops), scores, covariance)
  on_pcs <- pmax(on_pcs - c(stack(placed, "noise")), 0)
  frame$error <- replace(c(stack(placed, "norm")) - on_pcs, is.na(on_pcs), NA)
  frame$error[moments$is_uncorrected] <- NA
  frame$n_snps <- moments[["n_snps"]]
  members <- new$genotypes$rows
  frame <- with_metadata(frame, members, match(members$pop, frame$pop), object$whole)
  attr(frame, "covariance") <- covariance
  add_exclusions(frame, rbind(moments[["exclusions"]], report_unplaced(moments$pops[is_lost])))
}

report_unplaced <- function(pops) {
  if (!length(pops)) {
    return(NULL)
  }
  warn("data", c(
    "Can't place {.val {pops}}: {?its/their} SNPs are too few to tell the fitted points apart.",
    i = "The scores are {.code NA}. Samples that are pooled into a population have more SNPs."
  ))
  rows <- tibble::tibble(id = NA_character_, haplotype = NA_integer_, pop = pops)
  excluded_rows(rows, "too few SNPs to tell the fitted points apart")
}

# As possible_scores() does for aspca(), from a sample of the SNPs: on each leading PC between the
# lowest and the highest genotype, and over all PCs, the first ones first, as near as the farthest.
within_reach <- function(scores, fit, axes) {
  snps <- evenly_spaced(sort(fit$estimator$snps), 2^12)
  frequencies <- allele_frequencies(fitted_panel(fit), snps)$afs
  centre <- rowMeans(frequencies, na.rm = TRUE)
  shares <- pmax(colMeans(!is.na(frequencies)), 1 / length(snps))
  centred <- replace(frequencies - centre, is.na(frequencies), 0)
  loadings <- centred %*% (axes$weights[, axes$leading, drop = FALSE] / shares)
  for (pc in axes$leading) {
    ends <- cbind(pmin(loadings[, pc], 0), pmax(loadings[, pc], 0)) - centre * loadings[, pc]
    limits <- range(colMeans(ends, na.rm = TRUE), fit$scores[, pc])
    scores[, pc] <- pmin(pmax(scores[, pc], limits[[1]]), limits[[2]])
  }
  room <- mean(pmax(centre, 1 - centre)^2, na.rm = TRUE)
  for (pc in seq_len(ncol(scores))) {
    scores[, pc] <- sign(scores[, pc]) * pmin(abs(scores[, pc]), sqrt(room))
    room <- pmax(room - scores[, pc]^2, 0)
  }
  scores
}

f2_moments <- function(fit, axes, input, pops) {
  known <- rownames(input$f2)
  old <- match_known(fit$rows$pop, known, "fitted population")
  new <- if (is.null(pops)) which(!known %in% fit$whole$rows$pop) else match_pops(pops, known)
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
  among <- seq_along(old)
  hidden <- both_ways(fit$inner)
  has_own <- !anyNA(replace(f2, hidden, 0))
  if (!has_own) {
    f2[, among] <- fit$f2 + outer(fit$tips, fit$tips, "+")
  } else if (nrow(hidden)) {
    f2[, among] <- complete_f2(f2[, among], fit$inner, fit$longest_tips)$f2
  }
  means <- moments_of_f2(f2, axes)
  blocks <- if (has_own) square_blocks(input[["blocks"]], known)
  deviations <- if (!is.null(blocks)) {
    by_block <- block_deviations(blocks, old, c(old, new))
    apply(by_block, 1, function(cells) {
      cells <- matrix(cells, length(old))
      if (nrow(hidden)) {
        own <- row_effects(cells[, among], replace(array(FALSE, dim(fit$f2)), hidden, TRUE))
        cells[hidden] <- own[hidden[, 1]] + own[hidden[, 2]]
      }
      moments_of_f2(cells, axes)
    })
  }
  products <- (diag(double_centred(f2[, among])) + diag(f2) / 2 - f2[, -among, drop = FALSE]) / 2
  each <- lapply(seq_along(new), function(i) {
    own <- (i - 1) * axes$size + seq_len(axes$size)
    list(products = products[, i], means = means[, i], deviations = deviations[own, ])
  })
  same_blocks <- identical(dimnames(blocks)[[3]], dimnames(fit[["blocks"]])[[3]])
  list(
    pops = known[new], each = each, groups = if (same_blocks) seq_along(dimnames(blocks)[[3]]),
    is_uncorrected = if (!is.null(input[["blocks"]])) known[new] %in% uncorrected_pops(input$blocks)
  )
}

# Gower's (1968) formula for adding points. `f2` is fitted by fitted and new populations, with
# twice each one's tip on its diagonal.
moments_of_f2 <- function(f2, axes) {
  old <- seq_len(nrow(f2))
  gram <- double_centred(f2[, old])
  to_new <- f2[, -old, drop = FALSE] - diag(f2) / 2
  leading <- axes$weights[, axes$leading, drop = FALSE]
  shared <- c(crossprod(leading, gram %*% leading), sum(diag(gram)))
  unname(rbind(
    crossprod(leading, diag(gram) - to_new) / 2, matrix(shared, length(shared), ncol(to_new)),
    colMeans(to_new) - mean(diag(gram))
  ))
}
