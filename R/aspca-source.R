# From genotypes to the points of a masked PCA, and what one pass over them tells.

row_points <- function(rows, individuals) {
  point <- seq_len(nrow(rows))
  if (!individuals) {
    return(point)
  }
  key <- paste(match(rows$id, rows$id), rows$pop, ifelse(is.na(rows$haplotype), point, 0))
  match(key, unique(key))
}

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
  "shared", "varying", "squares", "variance", "squared_variance", "frequency_variance"
)

# What pg_tally holds, from each shard of the SNPs.
tally_genotypes <- function(x, layout, weight, settings) {
  parts <- split_genotypes(x, snp_shards(ncol(x), settings$cluster), settings$cluster)
  args <- list(row_weight = weight, scale = isTRUE(settings$scale))
  counts <- on_shards(settings$cluster, parts, tally_shard, layout, args, settings$threads)
  join <- function(name, combine) Reduce(combine, lapply(counts, `[[`, name))
  by_snp <- rlang::set_names(c("rows", "mean", "weight", "variance"))
  list(
    slot_calls = join("slot_calls", `+`), is_heterozygous = join("is_heterozygous", `|`),
    snps = lapply(by_snp, join, c), sums = stats::setNames(as.list(join("sums", `+`)), tally_sums)
  )
}

tally_shard <- function(x, layout, args, threads) {
  args$source <- pca_source(x, layout)
  .Call(C_tally, core_job("Counting calls", threads), args)
}

#' Genotypes with their counts
#'
#' @param settings A list with `individuals`, `scale`, `threads` and `cluster`.
#' @param weight The weight of each row of `x`.
#' @return The layout, with `x`; `points`, a tibble of labels, `fraction`, `masked`, `ploidy` and
#'   `weight`; and the `snps` and `sums` of `pg_tally`.
#' @noRd
survey_genotypes <- function(x, settings, weight = rep(1, nrow(x))) {
  survey <- pca_layout(x, settings$individuals)
  first <- !duplicated(survey$point)
  weight <- weight[first]
  counts <- tally_genotypes(x, survey, weight[survey$order], settings)
  n_slots <- survey$ploidy
  last_slot <- cumsum(n_slots)
  first_slot <- last_slot - n_slots + 1L
  calls <- cbind(counts$slot_calls[first_slot], counts$slot_calls[last_slot])
  # A pseudo-haploid call is one allele written twice. Complete data are taken as they are.
  is_haploid <- is.na(x$rows$haplotype[first][survey$order]) & any(calls < ncol(x)) &
    !counts$is_heterozygous[first_slot] & calls[, 1] == calls[, 2] & calls[, 1] > 0
  if (any(is_haploid)) {
    survey$ploidy[is_haploid] <- 1L
    counts <- tally_genotypes(x, survey, weight[survey$order], settings)
  }
  back <- order(survey$order)
  points <- x$rows[first, c("id", "haplotype", "pop", "masked")]
  points$haplotype[n_slots[back] == 2] <- NA
  points$fraction <- rowMeans(calls)[back] / ncol(x)
  points$ploidy <- survey$ploidy[back]
  points$weight <- weight
  c(survey, list(x = x, points = points), counts[c("snps", "sums")])
}

# Numbers that follow the points' names, so that a random start does not depend on their order.
point_keys <- function(points) {
  as.double(order(order(points$id, points$haplotype, points$pop, method = "radix")))
}
