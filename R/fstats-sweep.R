# Passes over the SNPs of a grouping, in this process or shared among the workers of its cluster.

#' One pass over some SNPs of a grouping
#'
#' Each block's result depends on that block alone, so workers that get whole blocks give exactly
#' the result of one process.
#'
#' @param routine One of the `sweep_*()` below, and `args` its own arguments.
#' @param snps Positions of SNPs, in the order of their blocks; NULL for all.
#' @param lengths The number of SNPs in each block; NULL where the routine has no use for blocks.
#' @param by_block Further arguments: matrices with a column for each block.
#' @param join Makes one result from a list of the workers' results.
#' @noRd
sweep_grouping <- function(grouping, routine, args = list(), snps = NULL, lengths = NULL,
                        by_block = list(),
                        join = function(parts) join_by_name(parts, cbind)) {
  x <- grouping$genotypes
  if (!is.null(snps) && (length(snps) != ncol(x) || is.unsorted(snps, strictly = TRUE))) {
    x$snps <- x$snps["pos"] # no routine reads the table, and its text is slow to subset
    x <- select_genotypes(x, snps = snps)
  }
  parts <- if (is.null(snps)) grouping[["parts"]] else grouping[["parts"]][snps]
  starts <- sort(union(seq(0, ncol(x), by = 2048), which(changes(parts)) - 1))
  lengths <- as.integer(lengths %||% diff(c(starts, ncol(x))))
  firsts <- pmin(cumsum(lengths) - lengths + 1L, ncol(x))
  by_block$block_parts <- rbind(if (length(parts)) parts[firsts] - 1L else 0L * lengths)
  args <- c(args, grouping[intersect(c("slot_pops", "joined", "ignores_halves"), names(grouping))])
  args$n_pops <- length(grouping$pops)
  if (is.null(grouping$cluster) || !ncol(x)) {
    # A result that has been in a list of shards is copied when it gets its attributes.
    shard <- list(genotypes = x, lengths = lengths, by_block = by_block)
    return(sweep_shard(shard, routine, args))
  }
  shards <- block_shards(x, lengths, grouping$cluster)
  of_block <- rep(seq_along(shards), vapply(shards, function(shard) length(shard$lengths), 0L))
  for (i in seq_along(shards)) {
    shards[[i]]$by_block <- lapply(by_block, function(values) values[, of_block == i])
  }
  join(on_shards(grouping$cluster, shards, sweep_shard, routine, args))
}

sweep_shard <- function(part, routine, args) {
  shard <- list(source = block_source(part$genotypes), block_lengths = part$lengths)
  routine(c(args, shard, part$by_block))
}

# Joins the workers' results: those that are `summed`, and the others by `bind`.
join_sums <- function(summed, bind) {
  function(parts) {
    joined <- join_by_name(parts, bind)
    for (name in summed) joined[[name]] <- Reduce(`+`, lapply(parts, `[[`, name))
    joined
  }
}

sweep_ploidy <- function(args) {
  .Call(C_count_heterozygotes, core_job("Finding ploidy"), args)
}

sweep_filters <- function(args) {
  .Call(C_test_snps, core_job("Filtering SNPs"), args)
}

sweep_alleles <- function(args) {
  .Call(C_tabulate_alleles, core_job("Counting alleles"), args)
}

sweep_pairs <- function(args) {
  .Call(C_sum_pairs, core_job("Summing blocks"), args)
}

sweep_direct <- function(args) {
  .Call(C_sum_direct, core_job("Summing blocks"), args)
}
