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

# A population that never has two alleles cannot be corrected for its sample size. Its f2 are too
# large by a constant, which cancels in f4. Its f2 with itself is then a negative zero: that is zero
# to any program, and survives `[` and a directory. The attribute serves arrays without that cell.
uncorrected_pops <- function(blocks) {
  own <- intersect(rownames(blocks), colnames(blocks))
  cells <- match(own, rownames(blocks)) + (match(own, colnames(blocks)) - 1) * nrow(blocks)
  marked <- union(own[is_negative_zero(blocks[cells])], attr(blocks, "uncorrected", exact = TRUE))
  if (array_statistic(blocks) == "f2") marked else character()
}

is_negative_zero <- function(x) (1 / x) %in% -Inf

# As blocks[rows, columns, ], for labels, with what the array knows of its SNPs.
subset_blocks <- function(blocks, rows, columns = rows) {
  at <- list(match(rows, rownames(blocks)), match(columns, colnames(blocks)))
  support <- lapply(array_support(blocks), function(counts) counts[at[[1]], at[[2]], drop = FALSE])
  structure(blocks[at[[1]], at[[2]], , drop = FALSE], support = if (length(support)) support)
}

# Where pairs lack SNPs: matrices of their `n_snps` and `n_blocks`. A population with itself has
# those at which its sampling noise is known.
array_support <- function(blocks) attr(blocks, "support", exact = TRUE)

# Which blocks `remove_na` keeps. A pair without any value is left as it is.
complete_blocks <- function(blocks) {
  n_blocks <- dim(blocks)[[3]]
  if (!anyNA(blocks)) {
    return(rep(TRUE, n_blocks))
  }
  gaps <- rowSums(is.na(blocks), dims = 2)
  name_worst <- function(gaps) {
    worst <- arrayInd(which.max(gaps - diag(0.5, nrow(gaps), ncol(gaps))), dim(gaps))
    unique(c(rownames(blocks)[[worst[[1]]]], colnames(blocks)[[worst[[2]]]]))
  }
  needs <- if (array_statistic(blocks) == "fst") c(i = "FST needs two alleles from each side.")
  is_empty <- gaps == n_blocks
  if (any(is_empty)) {
    warn("estimate", c(
      "Some pairs, such as {.val {name_worst(gaps)}}, share too few SNPs to have a value.", needs
    ))
  }
  is_complete <- colSums(is.na(blocks), dims = 2) == sum(is_empty)
  gaps[is_empty] <- 0
  advice <- c(
    i = "The most are lacking for {.val {name_worst(gaps)}}: {max(gaps)} of {n_blocks}.", needs,
    i = "Leave out populations with few calls, or use {.code remove_na = FALSE}."
  )
  if (!any(is_complete)) fail("data", c("No block has a value for every pair.", advice))
  if (!all(is_complete)) {
    warn("blocks", c("Dropped {sum(!is_complete)} block{?s} in which a pair has no value.", advice))
  }
  is_complete
}

drop_incomplete_blocks <- function(blocks, is_complete = complete_blocks(blocks)) {
  if (all(is_complete)) {
    return(blocks)
  }
  kept <- structure(
    blocks[, , is_complete, drop = FALSE],
    statistic = attr(blocks, "statistic"), exclusions = attr(blocks, "exclusions")
  )
  n_snps <- sum(lengths_of_blocks(blocks)[!is_complete])
  add_exclusions(kept, excluded_snps(n_snps, "in a block where a pair has no value"))
}

# Each statistic as a sum of f2: the columns of its populations that form each pair, and the factor.
f2_terms <- list(
  f2 = list(first = 1, second = 2, factors = 1),
  f3 = list(first = c(1, 1, 2), second = c(2, 3, 3), factors = c(0.5, 0.5, -0.5)),
  f4 = list(first = c(1, 2, 1, 2), second = c(4, 3, 3, 4), factors = c(0.5, 0.5, -0.5, -0.5))
)

# `known` by `known`: the position of each pair within a block of the array, or NA.
pair_positions <- function(blocks, known) {
  column_starts <- (match(known, as_utf8(colnames(blocks))) - 1L) * nrow(blocks)
  cell <- outer(match(known, as_utf8(rownames(blocks))), column_starts, "+")
  replace(cell, is.na(cell), t(cell)[is.na(cell)])
}

# For each row and term, the position of its pair within a block of the array.
term_cells <- function(blocks, rows, known) {
  terms <- f2_terms[[ncol(rows) - 1]]
  cell <- pair_positions(blocks, known)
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

# f2, f3 or f4 from an array. `rows` has 2, 3 or 4 columns of positions in `known`.
array_sums <- function(blocks, rows, known = rownames(blocks)) {
  new_block_sums(
    blocks, lengths_of_blocks(blocks),
    cells = term_cells(blocks, rows, known), factors = f2_terms[[ncol(rows) - 1]]$factors
  )
}

# As estimate_sums(), with each row's own numbers of SNPs and blocks.
array_estimates <- function(blocks, rows, known = rownames(blocks), boot = FALSE, ...) {
  sums <- array_sums(blocks, rows, known)
  with_support(estimate_sums(sums, count_replicates(boot, sums), ...), blocks, list(rows), known)
}

# A row rests on the fewest SNPs and blocks that any pair across its sides has, in any of `rows`.
with_support <- function(estimates, blocks, rows, known) {
  support <- array_support(blocks)
  cell <- if (length(support)) pair_positions(blocks, known)
  for (name in names(support)) {
    counts <- array(support[[name]][c(cell)], dim(cell))
    for (quartets in lapply(rows, as_quartets)) {
      across <- function(left, right) counts[quartets[, c(left, right), drop = FALSE]]
      fewest <- Map(across, c(1, 1, 2, 2), c(3, 4, 3, 4))
      estimates[[name]] <- do.call(pmin, c(estimates[name], fewest, na.rm = TRUE))
    }
  }
  if (length(support)) {
    estimates$df <- ifelse(is.finite(estimates$df), estimates$n_blocks - 1, Inf)
    estimates$se[estimates$n_blocks < 2] <- NA
  }
  estimates
}

# Whether each row is an F2 or an F3 that needs the sampling noise of a population that `is_such`.
needs_own_term <- function(rows, is_such) {
  quartets <- as_quartets(rows)
  repeats <- function(i) {
    is_such[quartets[, i]] & (quartets[, i] == quartets[, 3] | quartets[, i] == quartets[, 4])
  }
  if (!any(is_such)) {
    return(logical(nrow(rows)))
  }
  (repeats(1) | repeats(2)) & quartets[, 1] != quartets[, 2] & quartets[, 3] != quartets[, 4]
}

# Allele-frequency products give only an f4 whose two sides share no population.
needs_f2 <- function(rows) {
  if (ncol(rows) < 4) {
    return(rep(TRUE, nrow(rows)))
  }
  rows[, 1] == rows[, 3] | rows[, 1] == rows[, 4] | rows[, 2] == rows[, 3] | rows[, 2] == rows[, 4]
}

check_not_genotypes <- function(cells) {
  if (is.matrix(cells) && looks_like_genotypes(cells)) {
    fail("argument", c(
      "The matrix holds only 0, 1 and 2, so it looks like genotypes, not F2 values.",
      i = "Wrap it in {.code as_genotypes(x, pops)}, with one population label for each row."
    ))
  }
}

# By its first cells, as it may be large. A few F2 values may be whole by chance.
looks_like_genotypes <- function(cells) {
  first <- cells[seq_len(min(length(cells), 1e4))]
  could_be_f2 <- nrow(cells) == ncol(cells) && all(diag(cells) %in% c(0, NA))
  !could_be_f2 && length(cells) > 20 && !all(is.na(first)) && all(first %in% c(0:2, NA))
}
