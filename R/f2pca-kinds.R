# What each PC of an F2 PCA reflects, from how the stretches of the genome agree on it.

#' @param fit With blocks, and the `kind` that its eigenvalues alone give: noise, or NA.
#' @param pushes From `gram_pushes()`, for the leading PCs.
#' @return The kind of each PC.
#' @noRd
f2_pc_kinds <- function(fit, pushes) {
  kind <- fit$kind
  open <- which(is.na(kind))
  if (!length(open)) {
    return(kind)
  }
  values <- fit$eigenvalues[open]
  vectors <- scale_columns(fit$scores[, open, drop = FALSE], 1 / sqrt(values)) * fit$shapes_axes
  leading <- utils::head(open, dim(pushes)[[3]])
  # Each further PC costs a product with every block, so a large fit examines only some of them.
  most <- max(4, 2^27 %/% length(fit$blocks))
  later <- setdiff(open, leading)
  if (length(later) > most) later <- later[round(seq(1, length(later), length.out = most))]
  examined <- c(leading, later)
  more <- if (length(later)) gram_pushes(fit, vectors[, later, drop = FALSE])
  lengths <- lengths_of_blocks(fit$blocks)
  # No stretch shows the chance of who was sampled, but the negative eigenvalues do.
  has_members <- is.null(fit[["groups"]])
  least <- has_members * chance_of_members(fit)[open]
  margin <- has_members * -min(fit$eigenvalues, 0) * pmin(edge_leeway(fit$eigenvalues)[open], 1)
  needed <- 0 * open
  for (i in seq_along(examined)) {
    pc <- examined[[i]]
    push <- if (pc %in% leading) pushes[, , i] else more[, , i - length(leading)]
    set_aside <- c(which(!kind[seq_len(pc - 1)] %in% "noise"), pc)
    found <- agreement(
      values[[pc]], vectors[, set_aside, drop = FALSE], push * fit$shapes_axes, lengths
    )
    # The PCs since the last one examined get bars between its bar and this one's.
    since <- max(0, examined[i - 1]):pc
    needed[since[-1]] <- seq(needed[max(since[[1]], 1)], found$needed, along.with = since)[-1]
    replicates <- values > pmax(needed + margin, least)
    kind[since[-1]] <- ifelse(replicates[since[-1]], "structure", "noise")
    if (found$is_local) kind[[pc]] <- "one region"
  }
  kind
}

#' Whether the stretches of the genome agree on a PC
#'
#' Each stretch's inner products move the PC's vector by a little. Noise whose moves towards the
#' other PCs have the length s reaches an eigenvalue of 2 s by fitting itself, whatever the linkage.
#' A PC replicates if it clears that by 2.5 errors, in the whole genome, or without the region
#' that adds most to it or that moves it most.
#'
#' @param vectors Of the earlier PCs that are not noise, and last of this one, with its `value`.
#' @param push Points by blocks of the given `lengths`.
#' @return The eigenvalue that is `needed` to replicate, and whether the PC `is_local` to a region.
#' @noRd
agreement <- function(value, vectors, push, lengths, n_parts = 24) {
  weights <- proportions(lengths)
  part <- ceiling(n_parts * (cumsum(weights) - weights / 2))
  size <- drop(rowsum(weights, part))
  # Parts by points: what each adds to the inner products times the vector, beyond its share.
  moves <- rowsum(t(push) * ((weights - 1) / jackknife_scales(lengths)), part)
  along <- moves %*% vectors
  excess <- along[, ncol(along)]
  across <- moves - tcrossprod(along, vectors)
  variance <- function(moves, parts) {
    share <- proportions(size[parts])
    moves <- cbind(moves)[parts, , drop = FALSE]
    sum((moves - outer(share, colSums(moves)))^2 / (1 - share)) / sum(size[parts])^2
  }
  bar <- function(parts) 2 * sqrt(variance(across, parts)) + 2.5 * sqrt(variance(excess, parts))
  parts <- seq_along(size)
  if (length(parts) < 5) {
    return(list(needed = bar(parts), is_local = FALSE))
  }
  # A region may straddle two parts.
  without_largest <- function(x) setdiff(parts, which.max(x[-1] + x[-length(x)]) + 0:1)
  surplus <- function(rest) max(sum(excess[-rest]) / sum(size[rest]), 0)
  rest <- without_largest(excess)
  calm <- without_largest(excess^2 + rowSums(across^2))
  chance <- sqrt(variance(excess, rest) * sum(size[-rest])) * -stats::qt(1e-4, length(rest) - 1)
  list(
    needed = min(bar(parts), bar(rest) + surplus(rest), bar(calm) + surplus(calm)),
    is_local = surplus(rest) > max(value / 2, chance)
  )
}

# Groups drawn from one structured population differ by who was drawn, all along the genome. F2
# takes half of what that is expected to add off every PC, so later eigenvalues fall short of zero.
# For each PC, the eigenvalue that this reaches once in a hundred draws.
chance_of_members <- function(fit) {
  values <- fit$eigenvalues[fit$eigenvalues != 0]
  n_later <- length(values) - seq_along(values)
  shortfall <- pmax(cumsum(values) - sum(values), 0) / pmax(n_later, 1)
  shortfall * (2 * stats::qchisq(0.99, n_later + 1) - 1)
}
