#' Place new populations on an F2 PCA
#'
#' Puts new populations or samples, such as ancient genomes, on an existing map without changing its
#' axes. It also says how far each lies off the map (Peter 2022, eq. 2.12).
#'
#' @section From genotypes:
#' SNPs and alleles are matched to those of the fit, whose files must still be in place. Each new
#' point is placed by least squares on its own SNPs, from its F3 with pairs of fitted populations.
#' So missing calls widen its errors, but do not pull it to the origin. `vignette("methods")` has
#' the equations.
#'
#' * **Fitted samples and their relatives** are recognised by their calls, whatever their ids. The
#'   noise that they share with the fit is taken out, so they do not overshoot.
#' * **On a fit of individuals**, an unrelated sample would fall short, because the axes are partly
#'   noise. Its scores are stretched to undo that.
#' * **Another array** may hardly measure some PC. That PC then gets a large error.
#' * **A VCF of only the new samples' variant sites** gives wrong places, as it lacks their other
#'   genotypes. Call the samples at the fit's SNPs.
#' * **Too few SNPs** give `NA` scores, a warning and a row in [exclusions()]. A point needs 30
#'   SNPs, and they must tell the fitted populations apart. Other scores are held to what a genotype
#'   can have, unless `outpop` rescaled the SNPs.
#'
#' @section From F2 or outgroup F3:
#' Each new population needs a value with every one that shapes the axes. If `newdata` also has the
#' pairs among those, it may rest on other SNPs than the fit. A table of F3 must have them.
#'
#' @inheritParams f2_pca
#' @param object A fit from [f2_pca()].
#' @param newdata Anything that [f2_pca()] takes, or a matrix of F2 between new and fitted
#'   populations. Without it, the fit's own scores are returned.
#' @param pops The populations to place or, with genotypes, the samples' labels. By default, all
#'   populations of the genotypes, or those of a table or array that are not in the fit.
#' @param rows `"individual"` places each sample of the genotypes on its own.
#' @param ... Unused.
#' @return A data frame with the columns of `as.data.frame(object)`, and:
#' * `error`: the squared distance from the space of the PCs, in F2 units. PCs within the noise are
#'   not part of that space. It is an estimate, and can be negative. It is `NA` where F2 is unknown,
#'   as for a lone sample of ploidy 1.
#' * `n_snps`, from genotypes: the SNPs used.
#'
#' Standard errors include the uncertainty of the axes. They need genotypes, or an array or
#' directory that has the fitted populations too.
#' @seealso The argument `projected` of [autoplot.popgeom_f2_pca()].
#' @examples
#' prefix <- popgeom_example("plink")
#' sources <- c("Alder", "Cedar", "Fir", "Willow", "Flint", "Granite", "Heron")
#' pca <- f2_pca(prefix, pops = sources)
#' admixed <- predict(pca, prefix, pops = c("Harbor", "Market", "Bridge"))
#' admixed[c("pop", "PC1", "PC2", "se_PC1", "error")]
#' autoplot(pca, projected = admixed, ellipses = TRUE)
#' @export
predict.popgeom_f2_pca <- function(object, newdata = NULL, pops = NULL, ...,
                                   rows = c("population", "individual"), individuals = FALSE,
                                   threads = NULL) {
  object <- up_to_date(object)
  check_no_dots(...)
  individuals <- choose_rows(rows, individuals) == "individual"
  local_threads(threads)
  if (is.null(newdata)) {
    return(as.data.frame(object))
  }
  fit <- axes_only(object)
  axes <- projection_axes(fit)
  grouping <- if (holds_genotypes(newdata)) fitted_grouping(fit)
  new <- if (!is.null(grouping)) labelled_genotypes(newdata, pops, individuals)
  moments <- if (is.null(grouping)) {
    used_self_pairs <- !is.null(object[["outgroup"]]) && !any(fit$longest_tips > 0)
    input <- f2_input(newdata, individuals = individuals, robust = !used_self_pairs)
    f2_moments(fit, axes, input, pops)
  } else {
    genotype_moments(fit, grouping, axes, new)
  }
  placed <- place_populations(object, axes, moments)
  # Only unscaled frequencies have a known range.
  if (!is.null(grouping) && !any(fit$estimator$scaling_pop > 0)) {
    placed$scores <- clamp_to_genotypes(placed$scores, fit, grouping, axes)
  }
  frame <- score_frame(data.frame(pop = moments$pops), placed$scores, placed$covariance)
  frame$error <- replace(placed$error, moments$is_uncorrected, NA)
  frame$n_snps <- moments[["n_snps"]]
  members <- new$genotypes$rows
  frame <- with_metadata(frame, members, match(members$pop, frame$pop), object)
  attr(frame, "covariance") <- placed$covariance
  lost <- moments$pops[is.na(frame$PC1)]
  lost <- report_unplaced(lost, "too few SNPs to tell the fitted points apart")
  add_exclusions(frame, rbind(moments[["exclusions"]], lost))
}

# The `scores` of the new points on all PCs, their `covariance` or NULL, and their `error`.
place_populations <- function(fit, axes, moments) {
  placed <- lapply(moments$each, place_population, axes, axis_movements(fit, axes, moments$groups))
  stack <- function(name, parts = placed) do.call(rbind, lapply(parts, `[[`, name))
  scores <- matrix(0, length(placed), ncol(fit$scores))
  scores[, seq_len(ncol(axes$weights))] <-
    stack("products", moments$each) %*% axes$weights / c(stack("scale"))
  scores[, axes$leading] <- stack("scores")
  scores[is.na(scores[, 1]), ] <- NA
  on_pcs <- pmax(rowSums(scores[, which(axes$is_clear), drop = FALSE]^2) - c(stack("noise")), 0)
  cells <- unlist(lapply(placed, `[[`, "covariance"))
  # Only among individuals do the negative eigenvalues surely show the edge of the noise.
  if (!is.null(fit[["groups"]]) && !is.null(moments[["in_fit"]])) {
    stretch <- out_of_sample_stretch(fit$eigenvalues)[seq_len(ncol(scores))]
    stretch <- 1 + outer(1 - moments$in_fit, stretch - 1)
    scores <- scores * stretch
    cells <- cells * c(apply(stretch[, axes$leading, drop = FALSE], 1, tcrossprod))
  }
  covariance <- array(cells, c(dim(axes$pair_rows), length(placed)), list(NULL, NULL, moments$pops))
  list(
    scores = scores, covariance = if (!all(is.na(cells))) covariance,
    error = replace(c(stack("norm")) - on_pcs, is.na(on_pcs), NA)
  )
}

# The scores, within the limits that a sample of the SNPs sets to any genotype.
clamp_to_genotypes <- function(scores, fit, grouping, axes) {
  snps <- evenly_spaced(sort(fit$estimator$snps), 2^12)
  frequencies <- allele_frequencies(grouping, snps)$afs
  centre <- rowMeans(frequencies, na.rm = TRUE)
  shares <- pmax(colMeans(!is.na(frequencies)), 1 / length(snps))
  centred <- replace(frequencies - centre, is.na(frequencies), 0)
  loadings <- centred %*% (axes$weights[, axes$leading, drop = FALSE] / shares)
  limits <- matrix(c(-Inf, Inf), 2, ncol(scores))
  for (pc in axes$leading) {
    ends <- cbind(pmin(loadings[, pc], 0), pmax(loadings[, pc], 0)) - centre * loadings[, pc]
    limits[, pc] <- range(colMeans(ends, na.rm = TRUE), fit$scores[, pc])
  }
  clamp_scores(scores, limits[1, ], limits[2, ], mean(pmax(centre, 1 - centre)^2, na.rm = TRUE))
}

# As genotype_moments(), from an f2_input().
f2_moments <- function(fit, axes, input, pops) {
  known <- rownames(input$f2)
  old <- match_known(fit$rows$pop, known, "fitted population")
  new <- if (is.null(pops)) which(!known %in% fit$whole$rows$pop) else match_pops(pops, known)
  if (!length(new)) {
    fail("argument", c("{.arg newdata} has no new population.", i = "Name some in {.arg pops}."))
  }
  f2 <- input$f2[old, c(old, new), drop = FALSE]
  among <- seq_along(old)
  is_free <- input[["is_tip_unknown"]] %||% logical(length(known))
  free <- which(is_free[old])
  cells <- unique(rbind(fit$inner, cbind(free, free, deparse.level = 0)))
  hidden <- both_ways(cells)
  is_lacking <- replace(is.na(f2), hidden, FALSE)
  has_own <- !any(is_lacking)
  lacking <- which(is_lacking & (col(f2) > length(old) | !is.null(input[["outgroup"]])), TRUE)
  if (length(lacking)) {
    fail("data", c(
      "There is no F2 between {.val {colnames(f2)[lacking[1, 2:1]]}}.",
      i = "A new population needs its F2 with every fitted one. A table of F3 needs every pair."
    ))
  }
  if (!has_own) {
    f2[, among] <- fit$f2 + outer(fit$tips, fit$tips, "+")
  } else if (nrow(hidden)) {
    f2[, among] <- complete_f2(f2[, among], cells, replace(fit$longest_tips, free, Inf))$f2
  }
  means <- moments_of_f2(f2, axes)
  blocks <- if (has_own) square_blocks(input[["blocks"]], known)
  deviations <- if (!is.null(blocks)) {
    by_block <- cell_deviations(blocks, c(outer(old, (c(old, new) - 1L) * nrow(blocks), "+")))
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
    own <- (i - 1) * axes$size + seq_len(axes$rows$spread)
    list(products = products[, i], means = means[, i], deviations = deviations[own, ])
  })
  same_blocks <- identical(dimnames(blocks)[[3]], dimnames(fit[["blocks"]])[[3]])
  list(
    pops = known[new], each = each, groups = if (same_blocks) seq_along(dimnames(blocks)[[3]]),
    is_uncorrected = is_free[new] | is_uncorrected_in(input[["blocks"]], known[new])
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
