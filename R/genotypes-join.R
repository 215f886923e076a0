# The rows of several genotypes objects side by side, as a view of their records.
#
# A join has one store, of the codec "joined". Its slots are those of its `parts`, one part after
# the other, and its record r is SNP r of each part. A part is a list of:
# * `rows`, one for each of its slots, and `stores` and `mask`, as in a genotypes object;
# * `records`, with `absent_record` at the SNPs that it lacks;
# * `swapped`, raw, and 1 at the SNPs where the join counts the other allele; or NULL for none.
# A part may itself be a join.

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
  parts <- Map(new_part, sets, at, swapped)
  rows <- stack_rows(lapply(sets, `[[`, "rows"))
  ploidy <- row_ploidy(rows)
  rows$slot <- cumsum(ploidy) - ploidy
  store <- list(codec = "joined", n_slots = sum(ploidy), n_records = nrow(snps), parts = parts)
  add_inputs(new_genotypes(rows, snps, list(store), reference = sets[[1]]$reference), from = sets)
}

new_part <- function(x, at, swapped) {
  ploidy <- row_ploidy(x$rows)
  slots <- sequence(ploidy, x$rows$slot)
  records <- x$records[at]
  if (anyNA(records)) records[is.na(records)] <- absent_record
  list(
    rows = tibble::new_tibble(list(haplotype = rep(1L, length(slots)), slot = slots)),
    stores = x$stores, mask = select_genotypes(x, rep(seq_along(ploidy), ploidy))$mask,
    records = records, swapped = if (any(swapped)) as.raw(rep_len(swapped, length(records)))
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
