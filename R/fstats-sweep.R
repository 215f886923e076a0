# Passes over the SNPs of a panel, in this process or shared among the workers of its cluster.

#' One pass over some SNPs of a panel
#'
#' Each block's result depends on that block alone, so workers that get whole blocks give exactly
#' the result of one process.
#'
#' @param routine One of the `sweep_*()` below, and `args` its own arguments.
#' @param snps Positions of SNPs, in the order of their blocks; NULL for all.
#' @param lengths The number of SNPs in each block; NULL where the routine has no use for blocks.
#' @param join Makes one result from a list of the workers' results.
#' @noRd
sweep_panel <- function(panel, routine, args = list(), snps = NULL, lengths = NULL,
                        join = function(parts) join_by_name(parts, cbind)) {
  x <- panel$genotypes
  if (!is.null(snps) && (length(snps) != ncol(x) || is.unsorted(snps, strictly = TRUE))) {
    x$snps <- x$snps["pos"] # no routine reads the table, and its text is slow to subset
    x <- select_genotypes(x, snps = snps)
  }
  lengths <- as.integer(lengths %||% diff(c(seq(0, ncol(x), by = 2048), ncol(x))))
  args <- c(args, list(n_pops = length(panel$pops), slot_pops = panel$slot_pops))
  if (is.null(panel$cluster) || !ncol(x)) {
    # A result that has been in a list of shards is copied when it gets its attributes.
    return(sweep_shard(list(genotypes = x, lengths = lengths), routine, args, panel$threads))
  }
  parts <- block_shards(x, lengths, panel$cluster)
  join(on_shards(panel$cluster, parts, sweep_shard, routine, args, panel$threads))
}

sweep_shard <- function(part, routine, args, threads) {
  shard <- list(source = block_source(part$genotypes), block_lengths = part$lengths)
  routine(c(args, shard), threads)
}

sweep_ploidy <- function(args, threads) {
  .Call(C_never_heterozygous, core_job("Finding ploidy", threads), args)
}

sweep_filters <- function(args, threads) {
  .Call(C_test_snps, core_job("Filtering SNPs", threads), args)
}

sweep_alleles <- function(args, threads) {
  .Call(C_tabulate_alleles, core_job("Counting alleles", threads), args)
}

sweep_pairs <- function(args, threads) {
  .Call(C_sum_pairs, core_job("Summing blocks", threads), args)
}

sweep_direct <- function(args, threads) {
  .Call(C_sum_direct, core_job("Summing blocks", threads), args)
}
