# The masks of genotypes that come without their calls.

# Shows what the mask hides, and hides the rest.
invert_mask <- function(x) {
  rows <- seq_len(nrow(x))
  row <- c(rows, x$mask$row)
  from <- c(0L * rows, x$mask$to)
  to <- c(0L * rows + max(x$records, x$mask$to) + 1L, x$mask$from)
  shown <- list(row = sort(row), from = from[order(row, from)], to = to[order(row, to)])
  x$mask <- lapply(shown, `[`, shown$from < shown$to)
  x
}

# A merge keeps each set's mask inside its part. This moves them all to the merge's own mask, and
# hides the same alleles.
lift_masks <- function(x) {
  if (!is_joined(x)) {
    return(x)
  }
  parts <- lapply(x$stores[[1]]$parts, lift_masks)
  places <- places_in_parts(x$stores[[1]], x$rows$slot)
  lifted <- lapply(seq_along(parts), function(i) {
    rows <- which(places$part == i)
    mask <- parts[[i]]$mask
    counts <- tabulate(mask$row, nrow(parts[[i]]$rows))
    n <- counts[places$row[rows]]
    ranges <- order(mask$row)[sequence(n, (cumsum(counts) - counts + 1L)[places$row[rows]])]
    mask <- list(row = rep(rows, n), from = mask$from[ranges], to = mask$to[ranges])
    ranges_in_join(mask, parts[[i]]$records)
  })
  mask <- join_masks(join_by_name(lifted), x$mask)
  x <- unmasked(x)
  x$mask <- mask
  x
}

# Ranges of a part's `records` as ranges of its join's. One is cut wherever their orders differ.
ranges_in_join <- function(mask, records) {
  present <- which(records != absent_record)
  sorted <- order(records[present])
  first <- findInterval(mask$from - 1L, records[present][sorted]) + 1L
  last <- findInterval(mask$to - 1L, records[present][sorted])
  hides <- which(first <= last)
  starts <- which(changes(sorted - seq_along(sorted)))
  first_run <- findInterval(first[hides], starts)
  n <- findInterval(last[hides], starts) - first_run + 1L
  run <- sequence(n, first_run)
  range <- rep(hides, n)
  first <- pmax(first[range], starts[run])
  last <- pmin(last[range], c(starts[-1] - 1L, length(sorted))[run])
  list(row = mask$row[range], from = present[sorted[first]] - 1L, to = present[sorted[last]])
}
