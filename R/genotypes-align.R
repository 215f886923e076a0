# One SNP table for several sets of genotypes.

#' The SNPs that all sets have, or with `all` those that any has
#'
#' @return A list: the `snps`; and for each set, `at` and `swapped`, as join_rows() takes them, and
#'   the exclusions of the SNPs that it `lost`.
#' @noRd
align_snps <- function(sets, all, by_id, ambiguous) {
  first <- sets[[1]]$snps
  aligned <- list(
    snps = first, at = list(seq_len(nrow(first))), swapped = list(logical(nrow(first))),
    lost = list(NULL)
  )
  # A union of placed and unplaced SNPs could list one SNP as both.
  is_placed <- vapply(sets, function(set) has_positions(set$snps), NA)
  by_id <- by_id || (all && !all(is_placed))
  for (set in sets[-1]) {
    matched <- match_snps(aligned$snps, set$snps, ambiguous, may_be_disjoint = all, by_id = by_id)
    if (all && by_id) check_one_build(aligned$snps$pos[matched$x], set$snps$pos[matched$y])
    report_matches(matched, all)
    aligned <- add_set(aligned, set$snps, matched, all)
    if (all) {
      has_other_reference <- isTRUE(set$reference != sets[[1]]$reference)
      aligned <- add_own_snps(aligned, set$snps, matched, has_other_reference)
    }
  }
  if (if (all) all(is_placed) else any(is_placed) > is_placed[[1]]) sort_snps(aligned) else aligned
}

# A union takes positions from every set. These are of the SNPs that two of them share.
check_one_build <- function(pos, other) {
  if (isTRUE(mean((pos != other)[pos > 0 & other > 0], na.rm = TRUE) > 0.5)) {
    fail("data", c(
      "With {.code all = TRUE}, the positions would be a mix of two genome builds.",
      i = "Keep only the shared SNPs, with {.code all = FALSE}, or lift one set over."
    ))
  }
}

# The cases of match_snps() in which a set loses a SNP. A union loses only those of the first two.
loss_reasons <- c(
  ambiguous = "A/T or C/G with the strand in doubt", duplicate = "listed twice",
  other_alleles = "other alleles in another set", absent = "absent from another set"
)

lost_snps <- function(counts, all) {
  reasons <- if (all) loss_reasons[1:2] else loss_reasons
  excluded_snps(unname(counts[names(reasons)]), unname(reasons))
}

# `aligned` with one more set, whose SNPs are `other`.
add_set <- function(aligned, other, matched, all) {
  aligned$snps <- complete_snps(aligned$snps, other, matched)
  own <- list(at = matched$y, swapped = matched$swapped)
  if (all) {
    n <- nrow(aligned$snps)
    own <- Map(replace, list(at = rep(NA_integer_, n), swapped = logical(n)), list(matched$x), own)
  } else {
    aligned <- select_aligned(aligned, matched$x)
    aligned$lost <- lapply(aligned$lost, rbind, lost_snps(matched$counts, all))
  }
  own$lost <- lost_snps(matched$y_counts, all)
  aligned[names(own)] <- Map(function(earlier, own) c(earlier, list(own)), aligned[names(own)], own)
  aligned
}

select_aligned <- function(aligned, snps) {
  if (length(snps) == nrow(aligned$snps) && !is.unsorted(snps)) {
    return(aligned)
  }
  aligned$snps <- select_snps(aligned$snps, snps)
  aligned$at <- lapply(aligned$at, `[`, snps)
  aligned$swapped <- lapply(aligned$swapped, `[`, snps)
  aligned
}

has_map <- function(snps) max(snps$cm, 0, na.rm = TRUE) > 0

# Takes from `other` the positions or map that `snps` lacks, and an invariant site's second allele.
complete_snps <- function(snps, other, matched) {
  lacks <- function(has) !has(snps) && has(other)
  for (name in c(if (lacks(has_positions)) c("chr", "pos"), if (lacks(has_map)) "cm")) {
    snps[[name]] <- other[[name]][replace(rep(NA_integer_, nrow(snps)), matched$x, matched$y)]
  }
  codes <- allele_codes(snps)
  pairs <- if (anyNA(codes)) which(is.na(codes[matched$x]))
  own <- select_snps(snps[c("a1", "a2", "pos")], matched$x[pairs])
  pairs <- pairs[is.na(own$a1) | is.na(own$a2)]
  if (!length(pairs)) {
    return(snps)
  }
  rows <- matched$x[pairs]
  other <- select_snps(other[c("a1", "a2", "pos")], matched$y[pairs])
  a1 <- ifelse(matched$swapped[pairs], other$a2, other$a1)
  a2 <- ifelse(matched$swapped[pairs], other$a1, other$a2)
  lacks_a1 <- which(is.na(snps$a1[rows]) & (is.na(a2) | snps$a2[rows] == a2))
  lacks_a2 <- which(is.na(snps$a2[rows]) & (is.na(a1) | snps$a1[rows] == a1))
  snps$a1[rows[lacks_a1]] <- a1[lacks_a1]
  snps$a2[rows[lacks_a2]] <- a2[lacks_a2]
  snps
}

# Appends the SNPs that only the last set has. With `swap`, they count its other allele.
add_own_snps <- function(aligned, other, matched, swap) {
  own <- which((match_cases %in% c("other_alleles", "absent"))[matched$y_case])
  if (!length(own)) {
    return(aligned)
  }
  added <- select_snps(other, own)
  chr <- distinct_labels(added$chr)
  known <- distinct_labels(aligned$snps$chr)$labels
  spelled <- known[match_chromosomes(chr$labels, known)]
  added$chr <- ifelse(is.na(spelled), chr$labels, spelled)[chr$code]
  # Another map may have another unit or origin.
  is_same_map <- identical(aligned$snps$cm[matched$x], other$cm[matched$y]) && length(matched$x)
  if (!is_same_map && has_map(aligned$snps)) added$cm <- NA_real_
  if (swap) added[c("a1", "a2")] <- added[c("a2", "a1")]
  aligned$snps <- bind_snps(list(aligned$snps, added))
  is_last <- seq_along(aligned$at) == length(aligned$at)
  aligned$at <- Map(c, aligned$at, list(rep(NA, length(own)), own)[1 + is_last])
  aligned$swapped <- Map(c, aligned$swapped, lapply(is_last & swap, rep, length(own)))
  aligned
}

sort_snps <- function(aligned) {
  chr <- distinct_labels(aligned$snps$chr)
  key <- chromosome_key(chr$labels)
  rank <- order(order_by_bytes(strtoi(key, 10L), key))[chr$code]
  sorted <- order(rank, aligned$snps$pos, method = "radix")
  aligned <- select_aligned(aligned, sorted)
  if (anyNA(aligned$snps$cm) && has_map(aligned$snps)) {
    aligned$snps$cm <- filled_map(aligned$snps$cm, aligned$snps$pos, rank[sorted])
  }
  aligned
}

# For sorted SNPs. Interpolates `cm`; beyond a chromosome's known positions, at the genome's rate.
filled_map <- function(cm, pos, chromosome) {
  sizes <- tabulate(chromosome)
  snps <- Map(function(size, end) end - size + seq_len(size), sizes, cumsum(sizes))
  known <- lapply(snps, function(snps) snps[!is.na(cm[snps] + pos[snps])])
  ends <- vapply(known, function(snps) snps[c(1, max(length(snps), 1))], integer(2))
  span <- function(values) sum(values[ends[2, ]] - values[ends[1, ]], na.rm = TRUE)
  rate <- span(cm) / max(span(pos), 1)
  for (i in seq_along(snps)) {
    unknown <- snps[[i]][is.na(cm[snps[[i]]])]
    excess <- cm[known[[i]]] - rate * pos[known[[i]]]
    cm[unknown] <- rate * pos[unknown] + if (isTRUE(diff(pos[ends[, i]]) > 0)) {
      stats::approx(pos[known[[i]]], excess, pos[unknown], rule = 2, ties = "ordered")$y
    } else {
      c(excess, 0)[[1]]
    }
  }
  pmax(cm, min(0, cm[unlist(known)]))
}

report_matches <- function(matched, all) {
  wording <- c(
    "the same", "with swapped alleles", "on the other strand", "on the other strand and swapped",
    "without alleles to compare", "A/T or C/G with the strand in doubt", "with other alleles",
    "listed twice", if (all) "at new sites" else "not shared"
  )
  counts <- if (all) matched$y_counts else matched$counts
  fate <- c(rep("matched", 5), "dropped", "added", "dropped", "added")
  if (!all) fate[fate == "added"] <- "dropped"
  cases <- paste(formatC(counts, format = "d", big.mark = ","), wording)
  listed <- function(kind) toString(cases[fate == kind & counts > 0])
  lines <- c(
    matched = sprintf("Matched %s: %s.", count_of(sum(counts[1:5]), "SNP"), listed("matched")),
    added = sprintf("Added %s.", listed("added")),
    dropped = sprintf("Dropped %s.", listed("dropped"))
  )
  # cli would take longer to format this than a small merge takes.
  rlang::inform(rlang::set_names(lines[names(lines) %in% fate[counts > 0]], "i"))
}
