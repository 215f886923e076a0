#' The one step from a fit to what the geometry needs
#'
#' @param statistics FALSE is for drawing or turning a fit of samples: it leaves out `f2` and
#'   `blocks`, and leaves the scores as they are.
#' @return A list:
#' * `pops`, and their `scores`, populations by PCs.
#' * `noise`: the sampling variance of each score, or NULL if the scores are free of it.
#' * `clipped`: scores whose squared distances count negatively.
#' * `f2`: the exact F2 matrix; `blocks`: its f2 array, or NULL.
#' * `plan`: the source of F3 and F4, if they are not sums of F2; see space_plan().
#' * `is_uncorrected`: by population, whether its F2 keep its sampling noise.
#' * `samples`: the scores of the points to draw underneath, or NULL.
#' * `variance`, `total_variance` and `axis_names`, as in a fit.
#' @noRd
pc_space <- function(pca, statistics = TRUE) {
  pca <- up_to_date(pca)
  check_class(pca, "popgeom_pca", "a fit from `f2_pca()` or `aspca()`")
  fit <- pca[["source"]] %||% pca
  space <- if (inherits(fit, "popgeom_f2_pca")) {
    list(
      pops = fit$rows$pop, scores = pca$scores, clipped = fit$clipped, f2 = fit$f2,
      blocks = fit[["blocks"]]
    )
  } else {
    sample_space(fit, pca[["rotation"]], statistics)
  }
  space$is_uncorrected <- is_uncorrected_in(space[["blocks"]], space$pops) |
    is.infinite(fit[["longest_tips"]] %||% 0)
  space$axis_names <- axis_names(pca)
  c(space, pca[c("variance", "total_variance")])
}

# Rows of positions in `space$pops`, in the order in which f2(), f3() and f4() give them.
space_combinations <- function(space, pops, ..., unique_only = TRUE, sure = FALSE, comb = TRUE) {
  check_no_dots(...)
  rows <- pop_combinations(pops, space$pops, unique_only, sure, comb)
  if (length(pops) < 4) sort_combinations(rows, space$pops) else rows
}

quartet_products <- function(gram, quartets) {
  at <- function(i, j) gram[quartets[, i] + nrow(gram) * (quartets[, j] - 1)]
  (at(1, 3) - at(1, 4)) - (at(2, 3) - at(2, 4))
}

f2_products <- function(space, quartets) -quartet_products(space$f2, quartets) / 2

exact_statistics <- function(space, combinations) {
  if (is_direct(space, combinations)) {
    return(space_estimates(space, combinations)$est)
  }
  where_known(space, combinations, f2_products(space, as_quartets(combinations)))
}

where_known <- function(space, combinations, values) {
  replace(values, needs_own_term(combinations, space$is_uncorrected), NA)
}

# Says why some of these statistics are NA, if they are.
warn_uncorrected <- function(space, combinations) {
  is_unknown <- needs_own_term(combinations, space$is_uncorrected)
  cause <- if (is.null(space[["blocks"]])) "Outgroup F3 gives only F4 among the other populations."
  warn_unknown(
    combination_labels(space, combinations), is_unknown, "statistic", cause %||% needs_two_alleles
  )
}

# The part of each statistic that lies in the columns `pcs` of `scores`, less its sampling `noise`.
score_products <- function(scores, quartets, pcs = seq_len(ncol(scores)), noise = NULL) {
  is_used <- tabulate(quartets, nrow(scores)) > 0
  gram <- tcrossprod(scores[is_used, pcs, drop = FALSE])
  if (!is.null(noise)) diag(gram) <- diag(gram) - rowSums(noise[is_used, pcs, drop = FALSE])
  if (!all(is_used)) quartets[] <- cumsum(is_used)[quartets]
  quartet_products(gram, quartets)
}

pc_products <- function(space, quartets, pcs) {
  score_products(space$scores, quartets, pcs, space[["noise"]])
}

clipped_part <- function(space, quartets) -score_products(space$clipped, quartets)

# The columns pop1, pop2, ...
combination_labels <- function(space, combinations) {
  labels <- lapply(seq_len(ncol(combinations)), function(i) space$pops[combinations[, i]])
  stats::setNames(labels, paste0("pop", seq_along(labels)))
}

# `pop`, `x` and `y` of each population.
plane_points <- function(space, pcs, pops = space$pops) {
  at <- unname(space$scores[match(pops, space$pops), pcs, drop = FALSE])
  tibble::tibble(pop = pops, x = at[, 1], y = at[, 2])
}

# `est`, and its `se` and `z` where blocks are known.
statistic_columns <- function(space, combinations) {
  warn_uncorrected(space, combinations)
  if (is.null(space[["blocks"]])) {
    return(list(est = exact_statistics(space, combinations)))
  }
  estimates <- space_estimates(space, combinations)
  c(estimates[c("est", "se")], list(z = z_scores(estimates)))
}

# A result: a tibble that carries what its plot needs.
geometry_frame <- function(columns, class, space = NULL, ...) {
  space$blocks <- space$plan <- NULL
  tibble::new_tibble(
    lapply(columns, unname), space = space, ...,
    nrow = length(columns[[1]]), class = paste0("popgeom_", c(class, "geometry"))
  )
}

# Users may keep some rows of a result, but its plot needs these columns.
check_plottable <- function(frame, columns, has_space = FALSE) {
  absent <- setdiff(columns, names(frame))
  if (length(absent)) fail("argument", "The plot needs the column{?s} {.field {absent}}.")
  if (!nrow(frame)) fail("argument", "There are no rows to plot.")
  if (has_space && is.null(attr(frame, "space"))) {
    fail("argument", "The frame has lost its fit. Plot it before joining or reshaping it.")
  }
}
