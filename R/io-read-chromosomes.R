# Joins files that each hold some of the chromosomes, or some of the samples.

# Parts that share a sample are chromosomes of one data set. Several data sets are merged.
join_sets <- function(parts, files) {
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  ids <- lapply(parts, function(part) part$rows$id)
  part <- rep(seq_along(parts), lengths(ids))
  first_with <- vapply(split(part[match(unlist(ids), unlist(ids))], part), min, 0L)
  data_sets <- Map(bind_chromosomes, split(parts, first_with), split(files, first_with))
  if (length(data_sets) == 1) {
    return(data_sets[[1]])
  }
  add_inputs(do.call(merge_genotypes, unname(data_sets)), from = parts)
}

# One object from per-chromosome objects that have two slots per sample.
bind_chromosomes <- function(parts, files) {
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  chr <- chromosome_key(vapply(parts, function(part) part$snps$chr[1], ""))
  pos <- vapply(parts, function(part) part$snps$pos[1], 0)
  sorted <- order_by_bytes(strtoi(chr, 10L), chr, pos)
  parts <- unname(parts[sorted])
  files <- files[sorted]
  rows <- parts[[1]]$rows
  stores <- records <- vector("list", length(parts))
  n_records <- vapply(parts, function(part) sum(store_numbers(part$stores, "n_records")), 0)
  first_records <- as.integer(cumsum(n_records) - n_records)
  for (i in seq_along(parts)) {
    own <- parts[[i]]$rows[matching_samples(rows$id, parts[[i]]$rows$id, files[c(1, i)]), ]
    rows$haplotype[is.na(own$haplotype)] <- NA
    rows$phased <- rows$phased & own$phased
    rows$pop[is.na(rows$pop)] <- own$pop[is.na(rows$pop)]
    rows$metadata <- updated_metadata(own[["metadata"]], rows[["metadata"]])
    slot_map <- if (!identical(own$slot, rows$slot)) sequence(rep(2L, nrow(own)), own$slot)
    records[[i]] <- parts[[i]]$records + first_records[[i]]
    stores[[i]] <- lapply(parts[[i]]$stores, replace, "slot_map", list(slot_map))
  }
  snps <- bind_snps(lapply(parts, `[[`, "snps"))
  check_no_overlap(snps, vapply(parts, ncol, 0L), files)
  stores <- do.call(c, stores)
  x <- new_genotypes(rows, snps, stores, unlist(records), reference = parts[[1]]$reference)
  do.call(add_exclusions, c(list(add_inputs(x, from = parts)), lapply(parts, exclusions)))
}

matching_samples <- function(ids, other_ids, files) {
  if (identical(ids, other_ids)) {
    return(seq_along(ids))
  }
  odd <- c(setdiff(ids, other_ids), setdiff(other_ids, ids))
  repeated <- c(ids[duplicated(ids)], other_ids[duplicated(other_ids)])
  if (length(odd) || length(repeated)) {
    fail("data", c(
      "Can't match the samples of {.file {files}}.",
      x = if (length(odd)) "Only in one: {.val {odd}}." else "Listed twice: {.val {repeated}}.",
      i = "Files must share all their samples, as chromosomes do, or none, as a query and a panel
           do. Or read them apart, subset them, and use {.fn merge_genotypes}."
    ))
  }
  match(ids, other_ids)
}

# Chunks of a chromosome may meet at a site with several variants, but not share many.
check_no_overlap <- function(snps, sizes, files) {
  site <- site_numbers(list(snps))[[1]]
  if (isFALSE(is.unsorted(site, strictly = TRUE))) {
    return()
  }
  part <- rep(seq_along(sizes), sizes)
  first_part <- part[match(site, site, incomparables = NA)]
  repeats <- which(first_part != part)
  if (length(unique(site[repeats])) >= min(length(sizes), pmax(sizes, 1)[part[repeats]])) {
    twice <- files[c(first_part[repeats[[1]]], part[repeats[[1]]])]
    fail("data", c("{.file {twice}} have SNPs in common.", i = "Give each chromosome once."))
  }
}
