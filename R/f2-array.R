# The array of values by block, in admixtools' layout. It says twice what it holds: in the name of
# its third dimension, such as "f2_block", which survives `[`; and in its `statistic` attribute,
# which survives `dimnames<-`. Arrays of admixtools have neither, and are taken on trust.

block_attributes <- function(rows, columns, lengths, statistic) {
  labels <- list(rows, columns, sprintf("l%d", as.integer(lengths)))
  list(
    dim = c(length(rows), length(columns), length(lengths)),
    dimnames = stats::setNames(labels, c("", "", paste0(statistic, "_block"))),
    statistic = statistic
  )
}

array_statistic <- function(blocks, presumed = "f2") {
  named <- pair_statistics[paste0(pair_statistics, "_block") %in% names(dimnames(blocks))]
  c(named, attr(blocks, "statistic", exact = TRUE), presumed)[[1]]
}

statistic_of <- function(afprod, fst) {
  check_flag(afprod)
  check_flag(fst)
  if (afprod && fst) fail("argument", "Only one of {.arg afprod} and {.arg fst} can be TRUE.")
  pair_statistics[[1 + afprod + 2 * fst]]
}

check_blocks <- function(blocks) {
  check_not_genotypes(blocks)
  names <- dimnames(blocks)
  if (!is.numeric(blocks) || length(names) != 3 || !all(lengths(names))) {
    fail("argument", c(
      "An f2 array must have named rows, columns and blocks, as from {.fn f2_from_geno}.",
      i = "Keep all three dimensions when you subset one: {.code drop = FALSE}."
    ))
  }
}

# f4 is the same sum of these as of f2.
products_as_f2 <- function(blocks) {
  blocks <- 2 * (max(blocks, -Inf, na.rm = TRUE) - blocks)
  if (identical(rownames(blocks), colnames(blocks))) zero_self_pairs(blocks) else blocks
}

zero_self_pairs <- function(blocks) {
  cells <- which(outer(rownames(blocks), colnames(blocks), "=="))
  blocks[outer(cells, (seq_len(dim(blocks)[[3]]) - 1) * prod(dim(blocks)[1:2]), "+")[TRUE]] <- 0
  blocks
}

drop_incomplete_blocks <- function(blocks) {
  if (!anyNA(blocks)) {
    return(blocks)
  }
  incomplete <- is.na(colSums(blocks, dims = 2))
  gaps <- rowSums(is.na(blocks), dims = 2)
  worst <- arrayInd(which.max(gaps - diag(0.5, nrow(gaps), ncol(gaps))), dim(gaps))
  pair <- unique(c(rownames(blocks)[[worst[[1]]]], colnames(blocks)[[worst[[2]]]]))
  advice <- c(
    i = "The most are lacking for {.val {pair}}: {max(gaps)} of {length(incomplete)}.",
    i = if (array_statistic(blocks) == "fst") "FST needs two alleles from each population.",
    i = "Leave out populations with few calls, or use {.code remove_na = FALSE}."
  )
  if (all(incomplete)) fail("data", c("No block has a value for every pair.", advice))
  cli::cli_warn(c("Dropped {sum(incomplete)} block{?s} in which a pair has no value.", advice))
  kept <- structure(
    blocks[, , !incomplete, drop = FALSE],
    statistic = attr(blocks, "statistic"), exclusions = attr(blocks, "exclusions")
  )
  n_snps <- sum(lengths_of_blocks(blocks)[incomplete])
  add_exclusions(kept, excluded_snps(n_snps, "in a block where a pair has no value"))
}

# Each statistic as a sum of f2: the columns of its populations that form each pair, and the factor.
f2_terms <- list(
  f2 = list(first = 1, second = 2, factors = 1),
  f3 = list(first = c(1, 1, 2), second = c(2, 3, 3), factors = c(0.5, 0.5, -0.5)),
  f4 = list(first = c(1, 2, 1, 2), second = c(4, 3, 3, 4), factors = c(0.5, 0.5, -0.5, -0.5))
)

# For each row and term, the position of its pair within a block of the array.
term_cells <- function(blocks, rows, known) {
  terms <- f2_terms[[ncol(rows) - 1]]
  column_starts <- (match(known, colnames(blocks)) - 1L) * nrow(blocks)
  cell <- outer(match(known, rownames(blocks)), column_starts, "+")
  cell[is.na(cell)] <- t(cell)[is.na(cell)]
  diag(cell)[is.na(diag(cell))] <- if (array_statistic(blocks) != "ap") zero_cell(blocks) else NA
  at <- rows[, terms$first] + (rows[, terms$second] - 1L) * length(known)
  cells <- cell[c(at)]
  if (anyNA(cells)) {
    pair <- known[arrayInd(at[[which.max(is.na(cells))]], dim(cell))]
    fail("argument", "The array has no value for {.val {pair}}. Compute it without {.arg pops2}.")
  }
  matrix(cells, nrow(rows))
}

# Any self-pair serves for those that a rectangular array lacks.
zero_cell <- function(blocks) which(outer(rownames(blocks), colnames(blocks), "=="))[1]

# Cells by blocks.
cell_values <- function(blocks, cells) {
  offsets <- (seq_len(dim(blocks)[[3]]) - 1) * prod(dim(blocks)[1:2])
  matrix(blocks[c(outer(cells, offsets, "+"))], length(cells))
}

#' f2, f3 or f4 from an array
#'
#' @param rows A matrix of 2, 3 or 4 columns of positions in `known`.
#' @param weights Replace the block lengths in the jackknife, but not in the means.
#' @return As jackknife().
#' @noRd
array_estimates <- function(blocks, rows, known = rownames(blocks), boot = FALSE, weights = NULL,
                            threads = NULL) {
  lengths <- lengths_of_blocks(blocks)
  columns <- term_cells(blocks, rows, known)
  is_used <- tabulate(columns, prod(dim(blocks)[1:2])) > 0
  columns[] <- cumsum(is_used)[columns]
  factors <- f2_terms[[ncol(rows) - 1]]$factors
  loo <- leave_one_out(blocks, lengths, which(is_used), threads)
  estimates <- jackknife(loo, lengths_of_blocks(blocks, weights), columns, factors, threads)
  if (!boot) {
    return(estimates)
  }
  values <- cell_values(blocks, which(is_used))
  draws <- draw_blocks(length(lengths), max(boot, length(lengths))) * lengths
  replicates <- resample_ratio(values, array(1, dim(values)), draws)
  with_bootstrap(estimates, replicates, columns, factors, threads)
}

# The value of each row's statistic in each block.
block_statistics <- function(blocks, rows, known = rownames(blocks)) {
  cells <- term_cells(blocks, rows, known)
  factors <- f2_terms[[ncol(rows) - 1]]$factors
  term_values <- function(term) factors[[term]] * cell_values(blocks, cells[, term])
  Reduce(`+`, lapply(seq_along(factors), term_values))
}

# Allele-frequency products give only an f4 whose two sides share no population.
needs_f2 <- function(rows) {
  if (ncol(rows) < 4) {
    return(rep(TRUE, nrow(rows)))
  }
  rows[, 1] == rows[, 3] | rows[, 1] == rows[, 4] | rows[, 2] == rows[, 3] | rows[, 2] == rows[, 4]
}
