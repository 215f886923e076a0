# In the order of pg_codec.
codecs <- c("alleles", "planes", "bed")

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
  c(store, list(path = normalizePath(path), size = file.size(path)))
}

# What pg_source_from() reads. The source's slots are those of the rows, in the rows' order.
block_source <- function(x) {
  ploidy <- row_ploidy(x$rows)
  slots <- sequence(ploidy, x$rows$slot)
  stores <- lapply(x$stores, function(store) {
    store$codec <- match(store$codec, codecs) - 1L
    store$slots <- if (is.null(store$slot_map)) slots else store$slot_map[slots + 1L]
    store
  })
  c(
    list(stores = stores, records = x$records, n_slots = length(slots)),
    mask_toggles(x$mask, ploidy)
  )
}

mask_toggles <- function(mask, ploidy) {
  copies <- ploidy[mask$row]
  slots <- sequence(copies, (cumsum(ploidy) - ploidy)[mask$row])
  records <- c(rep(mask$from, copies), rep(mask$to, copies))
  by_record <- order(records)
  list(toggle_records = records[by_record], toggle_slots = c(slots, slots)[by_record])
}
