# Several masks of one set of records, as one genotypes object.

layer_labels <- function(layer, pop) paste(layer, pop, recycle0 = TRUE)

# Several masks of the same genotypes as one object. Populations get their layer's number, from 0.
stack_layers <- function(layers) {
  sizes <- vapply(layers, nrow, 0L)
  masks <- Map(function(layer, before) {
    replace(layer$mask, "row", list(layer$mask$row + before))
  }, layers, cumsum(sizes) - sizes)
  x <- layers[[1]]
  x$mask <- join_by_name(masks)
  x$rows <- stack_rows(lapply(layers, `[[`, "rows"))
  x$rows$pop <- layer_labels(rep(seq_along(layers) - 1, sizes), x$rows$pop)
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
