# A masked object keeps the calls that masked it, so that its other ancestries can be shown again.
#
# `x$maskings` has an entry for each mask_ancestry() that went into `x`: its `calls`, fitted to the
# SNPs; its `trim` and `min_posterior`; and for the rows that it masked, their masking_keys() and
# the ancestries `kept`. Subsets leave the entries as they are, and merges put them together.
# Objects that were saved earlier have none.

# Labels and order may change, and ancestries side by side share their ids.
masking_keys <- function(rows) paste(rows$id, rows[["kept"]])

# `kept` lists the ancestries for each row of `x`.
add_masking <- function(x, called, calls, kept, trim, min_posterior) {
  keys <- masking_keys(x$rows)
  rows <- which(called)[!duplicated(keys[called])]
  x$maskings <- c(x$maskings, list(list(
    calls = replace(calls, "inputs", list(NULL)), trim = trim, min_posterior = min_posterior,
    keys = keys[rows], kept = kept[rows]
  )))
  x
}

# A fit holds its genotypes, and has no use for their calls.
without_maskings <- function(x) {
  size <- sum(vapply(x$maskings, function(masking) n_tracts(masking$calls), 0))
  x$maskings <- NULL
  release_tracts(size)
  x
}

#' How the rows of `x` were masked
#'
#' @param x Masked rows, from lift_masks(). Of several masks on a row, the last counts.
#' @return The `calls` of these rows, the ancestries that are `kept` and the `others`, and the
#'   `trim` and `min_posterior`. Stops unless all rows keep the same ancestries.
#' @noRd
shared_masking <- function(x) {
  maskings <- list()
  is_left <- rep(TRUE, nrow(x))
  for (masking in rev(x$maskings)) {
    found <- match(masking_keys(x$rows), masking$keys)
    is_own <- is_left & !is.na(found)
    if (!any(is_own)) next
    masking$calls <- up_to_date(masking$calls)
    is_wanted <- masking$calls$homologs$id %in% x$rows$id[is_own]
    if (!all(is_wanted)) masking$calls <- select_homologs(masking$calls, is_wanted)
    masking$kept <- unique(masking$kept[found[is_own]])
    maskings <- c(maskings, list(masking))
    is_left <- is_left & !is_own
  }
  if (any(is_left)) maskings <- c(maskings, list(masking_from_mask(x, which(is_left))))
  kept <- unique(unlist(lapply(maskings, `[[`, "kept")))
  for (masking in maskings) {
    if (!all(vapply(masking$kept, setequal, NA, intersect(kept, masking$calls$ancestries)))) {
      fail_as_unlike(x)
    }
  }
  calls <- bind_calls(lapply(maskings, `[[`, "calls"))
  calls$homologs$chr <- one_spelling(calls$homologs$chr)
  # Only some of the calls may have posteriors.
  mildest <- maskings[[which.min(vapply(maskings, `[[`, 0, "min_posterior"))]]
  list(
    calls = calls, kept = kept, others = setdiff(calls$ancestries, kept), trim = mildest$trim,
    min_posterior = mildest$min_posterior
  )
}

fail_as_unlike <- function(x) {
  fail("argument", c(
    "The masked populations {.val {unique(x$rows$pop)}} do not all keep the same ancestries.",
    i = "Take one ancestry at a time, by naming its populations in {.arg target}."
  ))
}

# The one other ancestry of rows whose calls were not kept.
hidden_tracts <- "the hidden tracts"

# A masking whose calls are read off the mask of these `rows`: what it shows, and what it hides.
masking_from_mask <- function(x, rows) {
  x <- select_genotypes(x, rows, order_by_bytes(x$snps$chr, x$snps$pos))
  haplotype <- paste(x$rows$id, x$rows$haplotype)
  if (any(x$rows$pop != x$rows$pop[match(haplotype, haplotype)], na.rm = TRUE)) fail_as_unlike(x)
  x <- select_genotypes(x, which(!duplicated(haplotype)))
  mask <- ranges_in_join(x$mask, x$records)
  row <- c(seq_len(nrow(x)), mask$row)
  from <- c(integer(nrow(x)), mask$to)
  to <- c(rep(ncol(x), nrow(x)), mask$from)
  shown <- list(row = sort(row), from = from[order(row, from)], to = to[order(row, to)])
  tracts <- join_by_name(list(lapply(shown, `[`, shown$from < shown$to), mask))
  ancestries <- c("the kept", hidden_tracts)
  calls <- calls_from_table(where = "The mask", list(
    id = x$rows$id[tracts$row], haplotype = x$rows$haplotype[tracts$row],
    chr = rep("", length(tracts$row)), start = tracts$from + 1L, end = tracts$to,
    ancestry = rep(ancestries, c(sum(shown$from < shown$to), length(mask$row)))
  ))
  calls$ancestries <- union(calls$ancestries, ancestries)
  list(calls = place_calls(calls, x$snps), min_posterior = 0, kept = list(ancestries[[1]]))
}

# The masked rows `x` with their mask replaced by one that keeps `keep` of the `calls`.
mask_again <- function(x, calls, keep, trim = NULL, min_posterior = 0) {
  rule <- mask_rule(trim, min_posterior, x$snps, calls)
  replace(x, "mask", list(hidden_ranges(x, seq_len(nrow(x)), calls, keep, rule)))
}
