# From genotypes to the points of a masked PCA, and what one pass over them tells.

#' The points of a PCA, as the core reads them
#'
#' @param x Genotypes.
#' @param individuals Whether the two haplotype rows of a sample make one point.
#' @return A list. `point` gives the point of each row of `x`. `order` lists the points as the core
#'   has them, its `n_pairs` pairs of slots first; `ploidy` and `row_order` go with it.
#' @noRd
pca_layout <- function(x, individuals) {
  point <- row_points(x$rows, individuals)
  n_slots <- tabulate(rep(point, row_ploidy(x$rows)))
  if (any(n_slots > 2)) {
    fail("data", c(
      "Can't join haplotypes into individuals.",
      x = "{.val {unique(x$rows$id[n_slots[point] > 2])}} {?has/have} more than two."
    ))
  }
  order <- order(-n_slots)
  list(
    point = point, order = order, n_pairs = sum(n_slots == 2), ploidy = n_slots[order],
    row_order = order(-n_slots[point], point)
  )
}

# What pg_pca_source_from() reads.
pca_source <- function(x, layout) {
  if (is.unsorted(layout$row_order)) x <- select_genotypes(x, rows = layout$row_order)
  c(block_source(x), layout[c("n_pairs", "ploidy")])
}

# In the order of PG_SUM_SHARED and those after it.
tally_sums <- c(
  "shared", "varying", "squares", "variance", "squared_variance", "frequency_variance",
  "heterozygosity"
)

# What pg_tally holds, from each shard of the SNPs.
tally_genotypes <- function(x, layout, weight, settings) {
  parts <- split_genotypes(x, snp_shards(ncol(x), settings$cluster), settings$cluster)
  args <- list(row_weight = weight, scale = isTRUE(settings$scale))
  counts <- on_shards(settings$cluster, parts, tally_shard, layout, args)
  join <- function(name, combine) Reduce(combine, lapply(counts, `[[`, name))
  by_snp <- rlang::set_names(c("rows", "mean", "weight", "variance"))
  list(
    slot_calls = join("slot_calls", `+`), pair_counts = join("pair_counts", `+`),
    snps = lapply(by_snp, join, c), sums = stats::setNames(as.list(join("sums", `+`)), tally_sums)
  )
}

tally_shard <- function(x, layout, args) {
  args$source <- pca_source(x, layout)
  .Call(C_tally, core_job("Counting calls"), args)
}

#' Genotypes with their counts
#'
#' @param settings A list with `individuals`, `scale` and `cluster`; and maybe the
#'   `panel`, whose points do not count as `masked`.
#' @param weight The weight of each point.
#' @param ploidy The alleles that each point counts, if that is known already.
#' @param by_snp Whether `snps` and `sums` are wanted, which can take a second pass.
#' @return The layout, with `x`; the `snps` and `sums` of `pg_tally`; and `points`, a tibble of
#'   labels, `fraction`, `masked`, `ploidy`, `weight`, the SNPs with two alleles (`paired`) and the
#'   `heterozygotes` among them.
#' @noRd
survey_genotypes <- function(x, settings, weight = 1, ploidy = NULL, by_snp = TRUE) {
  survey <- pca_layout(x, settings$individuals)
  n_slots <- survey$ploidy
  weight <- rep_len(weight, length(n_slots))
  if (!is.null(ploidy)) survey$ploidy <- ploidy[survey$order]
  counts <- tally_genotypes(x, survey, weight[survey$order], settings)

  back <- order(survey$order)
  last_slot <- cumsum(n_slots)
  calls <- counts$slot_calls[last_slot - n_slots + 1L] + counts$slot_calls[last_slot]
  pairs <- matrix(c(counts$pair_counts, numeric(2 * sum(n_slots == 1))), 2)[, back, drop = FALSE]
  points <- x$rows[!duplicated(survey$point), c("id", "haplotype", "pop", "masked")]
  points$masked <- points$masked & !points$pop %in% settings[["panel"]]
  points$haplotype[n_slots[back] == 2] <- NA
  points <- tibble::new_tibble(c(points, list(
    fraction = calls[back] / 2 / ncol(x), ploidy = survey$ploidy[back], weight = weight,
    heterozygotes = pairs[1, ], paired = pairs[2, ]
  )), nrow = nrow(points))
  survey <- c(survey, list(x = x, points = points), if (by_snp) counts[c("snps", "sums")])
  is_haploid <- if (is.null(ploidy)) is_pseudo_haploid(survey, settings)
  if (!any(is_haploid)) {
    return(survey)
  }
  ploidy <- replace(points$ploidy, is_haploid, 1L)
  if (by_snp) {
    return(survey_genotypes(x, settings, weight, ploidy))
  }
  survey$points$ploidy <- ploidy
  replace(survey, "ploidy", list(ploidy[survey$order]))
}

# Whether each point is one allele written twice, so that the core need read only the first. One of
# ploidy 1 that has heterozygotes keeps both, and noise_levels() weighs it.
is_pseudo_haploid <- function(survey, settings) {
  points <- survey$points
  first <- !duplicated(survey$point)
  is_doubled <- is.na(survey$x$rows$haplotype[first]) & points$heterozygotes == 0 &
    points$paired > 0 & points$paired == round(points$fraction * ncol(survey$x))
  is_plain_pca <- isFALSE(settings$robust) && all(points$fraction == 1)
  if (!any(is_doubled) || is_plain_pca) {
    return(FALSE)
  }
  # Where no one has a heterozygote, the rule for ploidy can only say 1.
  if (all(is_doubled) && all(is.na(survey$x$rows[["ploidy"]]))) {
    return(is_doubled)
  }
  is_doubled & independent_alleles(survey$x, settings$cluster)[first] == 1
}

# The survey of the points that are `kept`, at some SNPs and with other weights.
survey_again <- function(survey, settings, kept, weight = 1, snps = NULL) {
  x <- select_genotypes(survey$x, if (!all(kept)) which(kept[survey$point]), snps)
  survey_genotypes(x, settings, weight, survey$points$ploidy[kept])
}

# How much each point counts: its weight times its alleles per SNP.
point_mass <- function(points) points$weight * points$ploidy * points$fraction

# Numbers that follow the points' names, so that a random start does not depend on their order.
point_keys <- function(points) {
  as.double(order(order_by_bytes(points$id, points$haplotype, points$pop)))
}
