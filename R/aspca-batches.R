# Rows are placed relative to each other through the SNPs that they share. Batches that share none,
# or a handful, would each get axes of their own, laid over the others' at random.

check_one_batch <- function(survey, settings, stride = 251L) {
  n_snps <- ncol(survey$x)
  fraction <- survey$points$fraction
  # Every row shares at least this many SNPs with the fullest.
  if ((min(fraction) + max(fraction) - 1) * n_snps > min(stride, n_snps / 50)) {
    return(invisible())
  }
  refuse_batches(batches_at(survey, NULL, settings), "no SNP")
  # Batches that share fewer SNPs than the stride come apart in most samples of that spacing. Rows
  # with few calls would come loose too, and are left out of account.
  is_full <- fraction * n_snps > 10 * stride
  if (sum(is_full) < 4) {
    return(invisible())
  }
  sampled <- lapply(stride %/% 5L * 1:5, function(first) {
    batches <- batches_at(survey, seq(first, n_snps, stride), settings, is_full)
    batches[lengths(batches) > 1]
  })
  refuse_batches(sampled[[order(lengths(sampled))[[3]]]], "almost no SNP")
}

# The ids of the `counted` points, in the groups that `snps` tie together.
batches_at <- function(survey, snps, settings, counted = TRUE) {
  x <- select_genotypes(survey$x, snps = snps)
  parts <- split_genotypes(x, snp_shards(ncol(x), settings$cluster), settings$cluster)
  layout <- survey[c("n_pairs", "ploidy", "row_order")]
  batch <- Reduce(join_batches, on_shards(settings$cluster, parts, shard_batches, layout))
  split(survey$points$id[counted], batch[order(survey$order)][counted])
}

shard_batches <- function(x, layout) {
  .Call(C_find_batches, core_job("Comparing calls"), list(source = pca_source(x, layout)))
}

refuse_batches <- function(batches, overlap) {
  if (length(batches) < 2) {
    return(invisible())
  }
  smallest <- cli::cli_vec(unique(batches[[which.min(lengths(batches))]]), list(`vec-trunc` = 5))
  fail("data", c(
    "Can't place all rows on the same axes: {length(batches)} batches share {overlap}.",
    x = "The smallest has {count_of(length(smallest), 'sample')}: {.val {smallest}}.",
    i = "Analyse each batch by itself, or add samples that observe the SNPs of all.",
    i = "If the batches should overlap, check that they have one genome build."
  ))
}
