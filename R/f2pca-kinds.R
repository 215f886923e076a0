# What each PC of an F2 PCA reflects, from how the parts of the genome agree on it.

# The constants of the verdict: see "Kinds of PC in an F2 PCA" in vignette("methods").
pc_verdict <- list(
  n_parts = 24, n_errors = 2.5, edge_errors = 5, least_leeway = 0.3, p_region = 1e-4,
  p_members = 0.01
)

# Noise is as likely to make an eigenvalue of either sign.
is_within_noise <- function(values) {
  leeway <- pmax(edge_leeway(values), pc_verdict$least_leeway)
  cumsum(values <= -min(values, 0) * (1 + leeway)) > 0
}

# For each PC, the share by which the largest eigenvalue of noise may exceed the smallest in size.
# With m dimensions left, its standard deviation is 0.9 m^(-2/3), by the law of Tracy and Widom.
edge_leeway <- function(values) {
  pc_verdict$edge_errors * 0.9 / pmax(rev(cumsum(rev(values != 0))), 1)^(2 / 3)
}

#' @param fit With blocks, and the `kind` that its eigenvalues alone give: noise, or NA.
#' @param perturbations From `gram_perturbations()`, for the leading PCs.
#' @return The kind of each PC.
#' @noRd
f2_pc_kinds <- function(fit, perturbations) {
  kind <- fit$kind
  open <- which(is.na(kind))
  if (!length(open)) {
    return(kind)
  }
  values <- fit$eigenvalues[open]
  vectors <- scale_columns(fit$scores[, open, drop = FALSE], 1 / sqrt(values)) * fit$shapes_axes
  leading <- utils::head(open, dim(perturbations)[[3]])
  # Each further PC costs a product with every block, so a large fit examines only some of them.
  most <- max(4, 2^27 %/% length(fit$blocks))
  later <- setdiff(open, leading)
  if (length(later) > most) later <- later[round(seq(1, length(later), length.out = most))]
  examined <- c(leading, later)
  more <- if (length(later)) gram_perturbations(fit, vectors[, later, drop = FALSE])
  parts <- block_parts(lengths_of_blocks(fit$blocks))
  # No part shows the chance of who was sampled, but the negative eigenvalues do.
  has_members <- is.null(fit[["groups"]])
  least <- has_members * membership_threshold(fit)[open]
  margin <- has_members * -min(fit$eigenvalues, 0) * pmin(edge_leeway(fit$eigenvalues)[open], 1)
  needed <- 0 * open
  for (i in seq_along(examined)) {
    pc <- examined[[i]]
    by_block <- if (pc %in% leading) perturbations[, , i] else more[, , i - length(leading)]
    set_aside <- c(which(!kind[seq_len(pc - 1)] %in% "noise"), pc)
    found <- replication_test(
      values[[pc]], vectors[, set_aside, drop = FALSE], by_block * fit$shapes_axes, parts
    )
    # The PCs since the last one examined get bars between its bar and this one's.
    since <- max(0, examined[i - 1]):pc
    needed[since[-1]] <- seq(needed[max(since[[1]], 1)], found$needed, along.with = since)[-1]
    replicates <- values > pmax(needed + margin, least)
    kind[since[-1]] <- ifelse(replicates[since[-1]], "structure", "noise")
    if (found$is_local) kind[[pc]] <- "one region"
  }
  points <- merged_points(fit)
  for (pc in intersect(leading, which(kind == "structure"))) {
    is_array <- follows_sets(points$scores[, pc], points$mass, points$pop, points$set)
    if (is_array) kind[[pc]] <- "missingness"
  }
  kind
}

# Consecutive blocks as parts of equal `size`. Jackknife deviations, times `from_blocks`, are what
# each part adds to the estimate beyond its share.
block_parts <- function(lengths) {
  weights <- proportions(lengths)
  part <- ceiling(pc_verdict$n_parts * (cumsum(weights) - weights / 2))
  is_in <- outer(part, unique(part), "==")
  from_blocks <- is_in * (weights - 1) / jackknife_scales(lengths)
  list(size = colSums(is_in * weights), from_blocks = from_blocks)
}

#' Whether the parts of the genome agree on a PC
#'
#' Each part's inner products move the PC's vector by a little. Noise whose moves towards the other
#' PCs have the length s reaches an eigenvalue of 2 s by fitting itself, whatever the linkage. A PC
#' replicates if it clears that by some errors: in the whole genome, or without the region that adds
#' most to it, or without the one that moves it most.
#'
#' @param vectors Of the earlier PCs that are not noise, and last of this one, with its `value`.
#' @param perturbation This PC's `gram_perturbations()`, points by blocks.
#' @param parts From `block_parts()`.
#' @return The eigenvalue that is `needed` to replicate, and whether the PC `is_local` to a region.
#' @noRd
replication_test <- function(value, vectors, perturbation, parts) {
  size <- parts$size
  moves <- perturbation %*% parts$from_blocks
  along <- crossprod(moves, vectors)
  excess <- along[, ncol(along)]
  # Inner products between the parts' moves: along this PC, and towards the later ones.
  own <- tcrossprod(excess)
  across <- crossprod(moves - tcrossprod(vectors, along))
  error <- function(products, kept) {
    share <- size[kept] / sum(size[kept])
    products <- products[kept, kept, drop = FALSE]
    squares <- diag(products) - 2 * share * row_totals(products) + share^2 * sum(products)
    sqrt(max(sum(squares / (1 - share)), 0)) / sum(size[kept])
  }
  bar <- function(kept) 2 * error(across, kept) + pc_verdict$n_errors * error(own, kept)
  all <- seq_along(size)
  if (length(all) < 5) {
    return(list(needed = bar(all), is_local = FALSE))
  }
  # A region may straddle two parts.
  without_largest <- function(x) all[-(which.max(x[-1] + x[-length(x)]) + 0:1)]
  surplus <- function(kept) max(sum(excess[-kept]) / sum(size[kept]), 0)
  rest <- without_largest(excess)
  calm <- without_largest(excess^2 + diag(across))
  n_errors <- -stats::qt(pc_verdict$p_region, length(rest) - 1)
  list(
    needed = min(bar(all), bar(rest) + surplus(rest), bar(calm) + surplus(calm)),
    is_local = surplus(rest) > max(value / 2, n_errors * error(own, rest) * sqrt(sum(size[-rest])))
  )
}

# Groups drawn from one structured population differ by who was drawn, all along the genome. F2
# takes half of what that is expected to add off every PC, so later eigenvalues fall short of zero.
# For each PC, the eigenvalue that this chance seldom reaches.
membership_threshold <- function(fit) {
  values <- fit$eigenvalues[fit$eigenvalues != 0]
  n_later <- length(values) - seq_along(values)
  shortfall <- pmax(cumsum(values) - sum(values), 0) / pmax(n_later, 1)
  shortfall * (2 * stats::qchisq(1 - pc_verdict$p_members, n_later + 1) - 1)
}
