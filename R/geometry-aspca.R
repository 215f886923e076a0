# The populations of a masked PCA, as `pc_space()` gives them to the geometry.

# A population lies at the mean of its rows, each weighted by how much of it was observed.
# `rotation` turns the fit's PCs, or is NULL.
sample_space <- function(fit, rotation, statistics) {
  if (statistics && (fit$scale || !is.null(fit[["windows"]]))) {
    fail("argument", c(
      "The fit {if (is.null(fit[['windows']])) 'scales each SNP' else 'has haplotypes as markers'},
       so its distances are not F2.",
      i = "Fit it again with {.code scale = FALSE} and {.code markers = \"snps\"}."
    ))
  }
  pops <- unique(fit$rows$pop[!is.na(fit$rows$pop)])
  if (length(pops) < 2) {
    fail("argument", c(
      "The geometry needs at least two populations, but the fit has {length(pops)}.",
      i = "Label the samples with the argument {.arg pops} of {.fn aspca}."
    ))
  }
  labelled <- which(!is.na(fit$rows$pop))
  group <- match(fit$rows$pop[labelled], pops)
  weight <- fit$rows$fraction[labelled]
  sizes <- c(rowsum(weight, group))
  means <- function(values) unname(rowsum(weight * values, group) / sizes)
  centres_of <- function(scores) means(scores[labelled, , drop = FALSE])
  noise_of <- function(scores) {
    deviations <- scores[labelled, , drop = FALSE] - centres_of(scores)[group, , drop = FALSE]
    means(deviations^2) / pmax(tabulate(group) - 1, 1)
  }
  turn <- function(scores) if (is.null(rotation)) scores else scores %*% rotation

  exact <- if (statistics) sample_statistics(fit, pops)
  scores <- if (statistics) denoised_scores(fit) else fit$scores
  noise <- noise_of(turn(scores))
  if (statistics) {
    stretch <- restoring_stretch(fit, centres_of(scores), noise_of(scores), sizes, exact$f2)
    scores <- scale_columns(scores, stretch)
  }
  scores <- turn(scores)
  centres <- centres_of(scores)
  space <- list(pops = pops, scores = centres, noise = noise, clipped = centres[, 0])
  c(space, list(samples = scores), exact)
}

# The exact `f2`, `blocks` and `plan` of a fit, on all of its SNPs, so that they have the scores'
# unit. One fit is usually asked many questions in a row, so its memo keeps them.
sample_statistics <- function(fit, pops) {
  x <- fit$genotypes
  lapply(plain_stores(x), readable_stores) # fails if a file has changed
  memo <- memo_of(fit)
  if (!identical(memo$key, list(x, pops))) {
    blocks <- suppressMessages(f2_from_geno(
      x,
      pops = pops, maxmiss = 1, poly_only = FALSE, auto_only = FALSE, remove_na = FALSE
    ))
    memo$value <- list(
      f2 = as_f2_matrix(block_means(blocks)), blocks = square_blocks(blocks, pops),
      plan = if (any(fit$rows$fraction < 1)) space_plan(x, pops)
    )
    memo$key <- list(x, pops)
  }
  memo$value
}

# A PC is fitted to the samples' noise too, which adds the same variance to each. As in
# probabilistic PCA, that is the mean variance of the PCs that were left out.
denoised_scores <- function(fit) {
  n_left_out <- sum(fit$weights > 0) - 1 - length(fit$variance)
  left_out <- max(0, fit$total_variance - sum(fit$variance))
  noise <- if (n_left_out > 0) left_out / n_left_out else min(fit$variance)
  scale_columns(fit$scores, sqrt(pmax(1 - noise / fit$variance, 0)))
}

#' The factor that gives each PC back what missing calls took from it
#'
#' Missing calls raise the noise. If noise can reach a share r of a PC's excess over its mean, the
#' PC loses about r^4 of its part in F2, and structure below that edge is spread over all PCs.
#' The exact F2 needs no PC. So the PCs are stretched, each by what it stands to lose, until they
#' hold as much as the exact F2 has in the directions that they span.
#'
#' @param centres,noise,sizes The populations' scores, their sampling variances, and their weights.
#' @noRd
restoring_stretch <- function(fit, centres, noise, sizes, f2) {
  known <- rep(TRUE, nrow(f2))
  while (anyNA(f2[known, known])) known[[which.max(known * (is.na(f2) %*% known))]] <- FALSE
  root <- sqrt(proportions(sizes[known]))
  centring <- (diag(length(root)) - tcrossprod(root)) * down_columns(root, diag(length(root)))
  centres <- centring %*% centres[known, , drop = FALSE]
  span <- qr(centres)
  basis <- crossprod(centring, qr.Q(span)[, seq_len(span$rank), drop = FALSE])
  exact <- -sum(basis * (f2[known, known] %*% basis)) / 2
  held <- sum(centres^2) - sum(colSums(centring^2) * noise[known, ])
  # Complete data lose nothing, and from half of the calls missing all of the shortfall is made up.
  shortfall <- (exact - held) * min(1, 2 * (1 - mean(fit$rows$fraction[fit$weights > 0])))
  state <- fit$convergence
  loss <- ((state$ceiling - 1) / (pmax(state$strength, state$ceiling) - 1))^4
  at_stake <- sum(loss * colSums(centres^2))
  if (at_stake > 0) sqrt(pmax(1 + loss * shortfall / at_stake, 0)) else loss^0
}
