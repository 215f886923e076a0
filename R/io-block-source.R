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
  if (jumps_about_tgeno(x)) {
    records <- sort(unique(x$records))
    in_order <- join_rows(list(select_genotypes(x, snps = match(records, x$records))))
    x <- select_genotypes(in_order, snps = match(x$records, records))
  }
  ploidy <- row_ploidy(x$rows)
  slots <- sequence(ploidy, x$rows$slot)
  stores <- lapply(do.call(c, lapply(x$stores, readable_stores)), function(store) {
    store$codec <- match(store$codec, codecs) - 1L
    store$slots <- if (is.null(store$slot_map)) slots else store$slot_map[slots + 1L]
    store
  })
  c(
    list(stores = stores, records = x$records, n_slots = length(slots)),
    mask_toggles(x$mask, ploidy)
  )
}

readable_stores <- function(store) {
  if (!is.null(store$cache)) {
    return(cached_stores(store))
  }
  if (!is.null(store$path)) store$path <- unchanged_path(store)
  list(store)
}

# Each step back in a TGENO file costs a read per sample, so shuffled SNPs are first put in memory.
jumps_about_tgeno <- function(x) {
  any(vapply(x$stores, `[[`, "", "codec") == "tgeno") && is.unsorted(x$records) &&
    sum(diff(x$records %/% 4096L) < 0) > 100
}

# The rows of objects with the same SNPs, in memory and with their masks applied. `swapped` tells,
# for each object, at which SNPs to count the other allele.
join_rows <- function(parts, swapped = list(FALSE)) {
  n_snps <- ncol(parts[[1]])
  check_joined_size(sum(vapply(parts, function(part) sum(row_ploidy(part$rows)), 0)), n_snps)
  sources <- Map(function(part, swapped) {
    c(block_source(part), list(swapped = rep_len(as.integer(swapped), n_snps)))
  }, parts, swapped)
  n_bytes <- (vapply(sources, `[[`, 0L, "n_slots") + 7L) %/% 8L
  rows <- Map(function(part, first_slot) {
    ploidy <- row_ploidy(part$rows)
    part$rows$slot <- first_slot + cumsum(ploidy) - ploidy
    part$rows
  }, parts, 8L * (cumsum(n_bytes) - n_bytes))
  args <- list(parts = sources, n_snps = n_snps, plane_bytes = sum(n_bytes))
  bytes <- .Call(C_join_sources, core_job("Copying genotypes"), args)
  store <- new_store("planes", 8 * sum(n_bytes), n_snps, 2 * sum(n_bytes), bytes = bytes)
  first <- parts[[1]]
  x <- new_genotypes(stack_rows(rows), first$snps, list(store), reference = first$reference)
  add_inputs(x, from = parts)
}

check_joined_size <- function(n_slots, n_snps) {
  gigabytes <- n_slots * n_snps / 4e9
  if (gigabytes > 64) {
    fail("limit", c(
      "Joining {count_of(n_slots, 'haplotype')} by {count_of(n_snps, 'SNP')} would take
       {round(gigabytes)} GB of memory, past the limit of 64.",
      i = "Select samples or SNPs first, with {.code x[rows, snps]}, or merge the files with
           bcftools or PLINK: one file is streamed."
    ))
  }
}

mask_toggles <- function(mask, ploidy) {
  copies <- ploidy[mask$row]
  slots <- sequence(copies, (cumsum(ploidy) - ploidy)[mask$row])
  records <- c(rep(mask$from, copies), rep(mask$to, copies))
  by_record <- order(records)
  list(toggle_records = records[by_record], toggle_slots = c(slots, slots)[by_record])
}
