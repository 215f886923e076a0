# The rows of several genotypes objects side by side, as a view of their records.
#
# A join has one store, of the codec "joined". Its slots are those of its `parts`, one part after
# the other, and its record r is SNP r of each part. A part is a list of:
# * `rows`, one for each of its slots, and `stores` and `mask`, as in a genotypes object;
# * `records`, with `absent_record` at the SNPs that it lacks;
# * `swapped`, raw, and 1 at the SNPs where the join counts the other allele; or NULL for none.
# A part is itself a join only if that was masked.

# PG_ABSENT of the core.
absent_record <- -1L

#' Join the rows of genotypes objects
#'
#' @param sets Genotypes objects.
#' @param swapped For each set, at which SNPs of the result to count the other allele.
#' @param at For each set, which of its SNPs is each of `snps`; NA if it lacks that one.
#' @param snps The SNP table of the result.
#' @noRd
join_rows <- function(sets, swapped = list(FALSE), at = list(TRUE), snps = sets[[1]]$snps) {
  pieces <- Map(as_parts, sets, at, swapped)
  parts <- do.call(c, lapply(pieces, `[[`, "parts"))
  slots <- lapply(pieces, `[[`, "slots")
  slots <- unlist(slots) + rep(cumsum(lengths(slots)) - lengths(slots), lengths(slots))
  rows <- stack_rows(lapply(sets, `[[`, "rows"))
  ploidy <- row_ploidy(rows)
  rows$slot <- slots[cumsum(ploidy) - ploidy + 1L]
  store <- list(codec = "joined", n_slots = sum(ploidy), n_records = nrow(snps), parts = parts)
  joined <- new_genotypes(rows, snps, list(store), reference = sets[[1]]$reference)
  joined$maskings <- do.call(c, lapply(sets, `[[`, "maskings"))
  add_inputs(joined, from = sets)
}

# The `parts` that `x` brings to a join, and where its `slots` are among theirs. A join brings its
# own parts, so that a long series of merges does not nest past what R's stack allows.
as_parts <- function(x, at, swapped) {
  ploidy <- row_ploidy(x$rows)
  slots <- sequence(ploidy, x$rows$slot)
  whole <- part_at(list(
    rows = tibble::new_tibble(list(haplotype = rep(1L, length(slots)), slot = slots)),
    stores = x$stores, mask = select_genotypes(x, rep(seq_along(ploidy), ploidy))$mask,
    records = x$records
  ), at, swapped)
  if (!is_joined(x) || length(x$mask$row)) {
    return(list(parts = list(whole), slots = seq_along(slots) - 1L))
  }
  own <- parts_with_slots(x$stores[[1]], slots)
  if (!identical(whole$records, seq_len(x$stores[[1]]$n_records) - 1L) || any(swapped)) {
    at <- replace(whole$records + 1L, whole$records == absent_record, NA)
    own$parts <- lapply(own$parts, part_at, at, swapped)
  }
  own
}

# The part at some of its SNPs, or NA for an absent one, counting the other allele where `swapped`.
part_at <- function(part, at, swapped) {
  records <- part$records[at]
  if (anyNA(records)) records[is.na(records)] <- absent_record
  if (!is.null(part$swapped)) swapped <- xor(swapped, as.logical(part$swapped[at]))
  swapped <- if (any(swapped)) as.raw(rep_len(swapped, length(records)))
  replace(part, c("records", "swapped"), list(records, swapped))
}

# The `parts` of a joined store that have any of the `slots`, cut to those, and where the `slots`
# then are among theirs.
parts_with_slots <- function(store, slots) {
  places <- places_in_parts(store, slots)
  rows <- unname(split(places$row, places$part))
  list(
    parts = Map(select_genotypes, store$parts[sort(unique(places$part))], rows),
    slots = order(order(places$part)) - 1L
  )
}

is_joined <- function(x) length(x$stores) == 1 && x$stores[[1]]$codec == "joined"

# For each of these slots of a joined store, its `part` and its `row` there.
places_in_parts <- function(store, slots) {
  sizes <- vapply(store$parts, function(part) nrow(part$rows), 0L)
  first_slots <- cumsum(sizes) - sizes
  part <- findInterval(slots, first_slots)
  list(part = part, row = slots - first_slots[part] + 1L)
}

# The stores that hold the records of `x`, through all the levels of a join.
plain_stores <- function(x) {
  if (is_joined(x)) do.call(c, lapply(x$stores[[1]]$parts, plain_stores)) else x$stores
}

# `x` with nothing hidden, by its own mask or by those of its parts.
unmasked <- function(x) {
  if (is_joined(x)) x$stores[[1]]$parts <- lapply(x$stores[[1]]$parts, unmasked)
  x$mask <- no_mask
  x
}
