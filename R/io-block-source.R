# In the order of pg_codec.
codecs <- c("alleles", "planes", "bed", "packed", "digits", "tgeno")

#' Packed records, one per SNP, in memory (`bytes`) or in a file (`path`)
#'
#' @param codec One of `codecs`.
#' @param n_slots,n_records The number of haplotypes and of SNPs.
#' @param stride,offset The bytes of one record, and those before the first.
#' @param slot_map For each slot of the genotypes object, this store's slot; NULL if they agree.
#' @noRd
new_store <- function(codec, n_slots, n_records, stride, offset = 0, bytes = NULL, path = NULL,
                      slot_map = NULL) {
  store <- list(
    codec = codec, n_slots = as.integer(n_slots), n_records = as.integer(n_records),
    stride = as.double(stride), offset = as.double(offset), slot_map = slot_map
  )
  if (is.null(path)) {
    return(c(store, list(bytes = bytes)))
  }
  c(store, file_reference(path))
}

# What pg_source_from() reads. The source's slots are those of the rows, in the rows' order.
block_source <- function(x) {
  if (jumps_about_tgeno(x)) x <- with_own_records(x)
  ploidy <- row_ploidy(x$rows)
  slots <- sequence(ploidy, x$rows$slot)
  source <- list(records = x$records, n_slots = length(slots), mask = x$mask, slots_by_row = ploidy)
  if (is_joined(x)) {
    return(c(source, list(stores = list(), join = join_source(x$stores[[1]], slots))))
  }
  stores <- lapply(do.call(c, lapply(x$stores, readable_stores)), function(store) {
    store$codec <- match(store$codec, codecs) - 1L
    store$slots <- if (is.null(store$slot_map)) slots else store$slot_map[slots + 1L]
    store
  })
  c(source, list(stores = stores))
}

# A pg_join of these `slots` of a joined store.
join_source <- function(store, slots) {
  join <- c(parts_with_slots(store, slots), store["n_records"])
  join$parts <- lapply(join$parts, function(part) {
    c(block_source(part), list(swapped = part$swapped))
  })
  join
}

# What a block_source() keeps in memory: its masks, and records that are in no file.
held_bytes <- function(source) {
  40 * length(source$mask$row) + sum(lengths(lapply(source$stores, `[[`, "bytes"))) +
    sum(vapply(source$join$parts, held_bytes, 0))
}

readable_stores <- function(store) {
  if (!is.null(store$cache)) {
    return(cached_stores(store))
  }
  if (!is.null(store$path)) store$path <- unchanged_path(store)
  list(store)
}

reads_tgeno <- function(x) any(vapply(plain_stores(x), `[[`, "", "codec") == "tgeno")

# Each step back in a TGENO file costs a read per sample, so shuffled SNPs are first put in memory.
jumps_about_tgeno <- function(x) {
  is.unsorted(x$records) && reads_tgeno(x) &&
    sum(diff(x$records[x$records != absent_record] %/% 4096L) < 0) > 100
}

# The bytes of a copy of the genotypes of `x`: two bits for each slot and SNP.
copied_bytes <- function(x) {
  2 * ceiling(sum(row_ploidy(x$rows)) / 8) * sum(x$records != absent_record)
}

# A copy of `x` in memory, which needs no file. What its mask hides is missing from the copy.
in_memory <- function(x) {
  gigabytes <- copied_bytes(x) / 1e9
  if (gigabytes > 64) {
    fail("limit", c(
      "A copy of these genotypes would take {round(gigabytes)} GB of memory, past the limit of 64.",
      i = "Select samples or SNPs first, with {.code x[rows, snps]}."
    ))
  }
  bytes <- .Call(C_copy_source, core_job("Copying genotypes"), list(source = block_source(x)))
  ploidy <- row_ploidy(x$rows)
  plane_bytes <- max(1, ceiling(sum(ploidy) / 8))
  n_snps <- length(x$records)
  x$stores <- list(new_store("planes", 8 * plane_bytes, n_snps, 2 * plane_bytes, bytes = bytes))
  x$rows$slot <- cumsum(ploidy) - ploidy
  x$records <- seq_len(n_snps) - 1L
  x$mask <- no_mask
  x
}

# As in_memory(), but the records keep their order, and the mask stays a list of tracts.
with_own_records <- function(x) {
  is_used <- tabulate(x$records + 1L, max(x$records, 0L) + 1L) > 0
  n_before <- c(0L, cumsum(is_used))
  renumbered <- function(records) n_before[pmin(records, length(is_used)) + 1L]
  copy <- in_memory(replace(x, c("records", "mask"), list(which(is_used) - 1L, no_mask)))
  is_present <- x$records != absent_record
  copy$records <- replace(x$records, is_present, renumbered(x$records[is_present]))
  copy$mask <- list(row = x$mask$row, from = renumbered(x$mask$from), to = renumbered(x$mask$to))
  copy
}
