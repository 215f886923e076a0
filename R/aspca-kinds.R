# What each PC of a masked PCA reflects.

# The constants of the verdict: see "Kinds of PC" in vignette("methods").
kind_limits <- list(n_errors = 2.5, few_people = 6, few_share = 1 / 8, beyond_references = 1.5)

#' @param pcs From `fit_components()`.
#' @param parts From `genome_parts()`.
#' @return For each PC: its `kind`; the `noise` of the rows that make it, over that of all; and its
#'   `aspect`, the rows per independent SNP.
#' @noRd
examine_pcs <- function(pcs, shards, survey, args, parts) {
  k <- ncol(pcs$scores)
  verdicts <- list(kind = rep("noise", k), noise = rep(1, k), aspect = rep(args$aspect, k))
  # Linkage only raises the noise, so PCs below that of unlinked SNPs need no further look.
  large <- which(pcs$strength > args$ceiling)
  evidence <- if (length(large)) {
    replication(pcs, seq_len(max(large)), shards, survey, args, parts)
  }
  points <- survey$points
  points$set <- point_sets(survey$x$rows, survey$point)
  for (pc in large) {
    found <- evidence[[pc]]
    verdicts$kind[[pc]] <- pc_kind(pcs$scores[, pc], found, points, args$ceiling)
    if (is.finite(found$edge)) {
      verdicts$noise[[pc]] <- pcs$strength[[pc]] / found$strength
      verdicts$aspect[[pc]] <- max(args$aspect, (sqrt(found$edge) - 1)^2)
    }
  }
  verdicts
}

# The first kind that fits. `found` is from replication().
pc_kind <- function(scores, found, points, ceiling) {
  mass <- point_mass(points)
  fits <- c(
    noise = !isTRUE(found$strength > ceiling),
    `one region` = !found$replicates & found$in_one_region > 0.5,
    `few samples` = found$strength > found$edge & rests_on_few(scores, mass, points$id),
    noise = !found$replicates,
    missingness = follows_missingness(scores, mass, points),
    `masked only` = leaves_references(scores, mass, points$masked),
    structure = TRUE
  )
  names(which(fits))[[1]]
}

#' Whether the parts of the genome agree on each of the leading PCs
#'
#' Each part places the rows on a PC by itself. With c rows per independent SNP, a PC of strength
#' lambda has a share c / lambda of its variance from the disagreement of the parts, whatever the
#' linkage. That gives c, and with it the strength (1 + sqrt(c))^2 that noise reaches by fitting
#' itself. A PC replicates if it clears that by more than the parts' own strengths differ.
#'
#' @return For each PC: its `strength` over the noise of the rows that make it, the `edge`, whether
#'   it `replicates`, and the share of its excess over the noise that is `in_one_region`.
#' @noRd
replication <- function(pcs, leading, shards, survey, args, parts, most_points = 1000) {
  points <- survey$points
  n <- nrow(points)
  some <- evenly_spaced(order(point_keys(points)), most_points)
  scores <- pcs$scores[, leading, drop = FALSE]
  least_squares <- scale_columns(scores, pcs$own_shrinkage[leading] * sqrt(survey$sums$shared))
  loadings <- pcs$loadings
  if (length(leading) < ncol(pcs$scores)) loadings <- loadings[c(1, leading + 1), , drop = FALSE]
  sums <- part_sums(shards, survey, loadings, least_squares, some)
  mass <- point_mass(points)
  calls <- points$ploidy * points$fraction * ncol(survey$x)
  spread <- rowSums(sums$squares) / calls[some] * ncol(survey$x) / survey$sums$shared
  # The part of a point's weight that has evened out its noise already.
  evening <- (points$weight / args$emphasis[order(survey$order)])[some]

  lapply(leading, function(pc) {
    information <- matrix(sums$information[, , pc], length(some))
    variance <- jackknifed_variance(matrix(sums$residuals[, , pc], length(some)), information)
    disagreement <- mean(mass[some] * variance, na.rm = TRUE) * (n - 1) / max(n - 1 - pc, 0) /
      mean(mass * least_squares[, pc]^2)
    # Populations differ in diversity, and the noise of the most diverse would pass for structure.
    noise <- pmax(spread - rowSums(scores[some, seq_len(pc - 1), drop = FALSE]^2), spread / 10)
    noise <- noise * evening
    pull <- points$weight[some] * scores[some, pc]^2
    strength <- pcs$strength[[pc]] * mean(noise) / stats::weighted.mean(noise, pull * calls[some])
    size <- proportions(colSums(pull * sums$squares))
    excess <- strength * (proportions(colSums(pull * information)) - size)
    error <- sqrt(sum(excess^2 / (1 - size)))
    edge <- (1 + sqrt(disagreement * strength))^2
    excess <- excess + (strength - 1) * size
    neighbour <- pmax(c(excess[-1], 0), 0) * !c(changes(parts$chromosome)[-1], TRUE)
    list(
      strength = strength, edge = edge,
      replicates = isTRUE(strength - kind_limits$n_errors * error > edge),
      in_one_region = max(excess + neighbour, 0, na.rm = TRUE) / (strength - 1)
    )
  })
}

# The variance of each row's score between parts, or NA for a row that lies in one part.
jackknifed_variance <- function(residuals, information) {
  total <- rowSums(information)
  share <- information / total
  share[share > 0.999] <- NA
  rowSums((residuals - share * rowSums(residuals))^2 / (1 - share)) / total^2
}

# In effect five people or fewer, who are a small part of all.
rests_on_few <- function(scores, mass, id) {
  shares <- proportions(rowsum(mass * scores^2, id))
  1 / sum(shares^2) < min(kind_limits$few_people, kind_limits$few_share * length(shares))
}

# Within populations, scores follow the observed fraction or the set that was merged in.
follows_missingness <- function(scores, mass, points) {
  group <- paste(points$pop, points$masked)
  # The share of haplotype markers that a row has also follows its ancestry.
  observed <- points[["snp_fraction"]] %||% points$fraction
  follows_within(scores, mass, group, cbind(observed)) ||
    follows_sets(scores, mass, replace(group, is.na(points$pop), NA), points[["set"]])
}

# The masked rows lie well outside the span of the references.
leaves_references <- function(scores, mass, masked) {
  if (all(masked) || !any(masked)) {
    return(FALSE)
  }
  scores <- scores - stats::weighted.mean(scores[!masked], mass[!masked])
  reach <- min(utils::head(sort(abs(scores[!masked]), decreasing = TRUE), 3))
  stats::weighted.mean(scores[masked]^2, mass[masked]) > (kind_limits$beyond_references * reach)^2
}
