# The cores of tracts. Near a switch, a caller keeps the alleles that look like its panel, which
# draws the weights of ancestry_sources() towards that panel.

# Each end of a tract loses this share of its row's mean tract, so a row loses a third at most.
end_share <- 1 / 6

#' The tracts that a mask leaves, in SNPs
#'
#' @return The sorted `records`, and the SNPs before each of the `borders` of their chromosomes. By
#'   hidden range, the SNPs before its start (`from`) and its end (`to`). By row, the SNPs `shown`
#'   and their `n_tracts`.
#' @noRd
measure_tracts <- function(x) {
  sorted <- order(x$records)
  before <- c(0L, cumsum(tabulate(x$records + 1L, max(x$mask$to, 0L))))
  from <- before[x$mask$from + 1L]
  to <- before[x$mask$to + 1L]
  is_border <- c(changes(x$snps$chr[sorted]), TRUE)
  n_borders <- c(0L, cumsum(is_border))
  by_row <- function(values) {
    rowsum(c(values, integer(nrow(x))), c(x$mask$row, seq_len(nrow(x))))[, 1]
  }
  # A tract starts after each range, and at each start of a chromosome that no range hides.
  gained <- (to > from & !is_border[to + 1L]) - (n_borders[to + 1L] - n_borders[from + 1L])
  list(
    records = x$records[sorted], borders = which(is_border) - 1L, from = from, to = to,
    shown = ncol(x) - by_row(to - from), n_tracts = sum(is_border) - 1 + by_row(gained)
  )
}

# Widens each hidden range, within its chromosomes.
tract_cores <- function(x) {
  if (!length(x$mask$row)) {
    return(x)
  }
  tracts <- measure_tracts(x)
  hides <- which(tracts$to > tracts$from)
  row <- x$mask$row[hides]
  from <- tracts$from[hides]
  to <- tracts$to[hides]
  depth <- as.integer(end_share * tracts$shown / pmax(tracts$n_tracts, 1))[row]
  from <- pmax(from - depth, tracts$borders[findInterval(from, tracts$borders)])
  to <- pmin(to + depth, tracts$borders[findInterval(to - 1L, tracts$borders) + 1L])
  wide <- list(row = row, from = tracts$records[from + 1L], to = tracts$records[to] + 1L)
  x$mask <- join_masks(x$mask, wide)
  x
}
