# What the PCAs ask about relatives: who must not shape the axes, and who is related to a fit.

#' Duplicates and relatives to the second degree, and an unrelated subset
#'
#' @param priority For each row: who is kept first.
#' @return `pairs`, as `relatives()` gives them, and after them those of the first degree that may
#'   be drift; `set_aside`, for each row of `x` whether it is outside the subset; `ids`, the people
#'   who are; and the sure pairs again as `rows` of `x`, with whether each `is_copy` of one person.
#' @noRd
find_families <- function(x, priority = numeric(nrow(x))) {
  person <- row_people(x$rows)
  first_rows <- match(seq_len(max(person)), person)
  people <- x$rows[first_rows, ]
  found <- search_pairs(unmasked(x), person, degree_limits[[3]], "quick")
  pairs <- close_pairs(found$pairs)
  is_out <- outside_unrelated(pairs, priority[first_rows], found$calls)
  # A sample that is mostly one family is about that family.
  if (sum(!is_out) < max(3, length(is_out) / 5)) {
    copies <- pairs[pairs$kinship > degree_limits[[1]], ]
    is_out <- outside_unrelated(copies, priority[first_rows], found$calls)
    if (sum(!is_out) < 3) is_out[] <- FALSE
  }
  close <- found$pairs[found$pairs$is_clear & found$pairs$kinship > degree_limits[[2]], ]
  list(
    pairs = rbind(pair_table(pairs, people), pair_table(close[close$may_be_drift, ], people)),
    set_aside = is_out[person], ids = people$id[is_out],
    rows = cbind(first_rows[pairs$first], first_rows[pairs$second]),
    is_copy = pairs$kinship > degree_limits[[1]]
  )
}

close_pairs <- function(pairs) {
  pairs[pairs$is_clear & pairs$kinship > degree_limits[[3]] & !pairs$may_be_drift, ]
}

# Within a `priority`, people with few relatives are kept first, so parents before their children;
# then those with more calls.
outside_unrelated <- function(pairs, priority, calls) {
  n <- length(calls)
  kin <- split(c(pairs$second, pairs$first), factor(c(pairs$first, pairs$second), seq_len(n)))
  is_out <- logical(n)
  turns <- order(-priority, lengths(kin), -calls)
  for (person in turns[lengths(kin)[turns] > 0]) {
    if (!is_out[[person]]) is_out[kin[[person]]] <- TRUE
  }
  is_out
}

# A field of a fit's printout, or NULL. `families` is from find_families().
relatives_line <- function(families, most = 3) {
  pairs <- families$pairs
  if (!NROW(pairs)) {
    return(NULL)
  }
  links <- c("same person", "1st degree", "2nd degree")[pairs$degree + 1]
  links[is.na(links)] <- pairs$note[is.na(links)]
  named <- utils::head(sprintf("%s and %s (%s)", pairs$id1, pairs$id2, links), most)
  n_more <- nrow(pairs) - most
  rest <- if (n_more > 0) paste(count_of(n_more, "more pair"), "in relatives()")
  n_out <- length(families$ids)
  verb <- if (n_out == 1) "does" else "do"
  effect <- if (n_out) paste(count_of(n_out, "sample"), verb, "not shape the axes")
  paste(c(toString(c(named, rest)), effect), collapse = "; ")
}

#' The fitted points whose sampling noise each new point shares
#'
#' @param old,new Genotypes with the same SNPs.
#' @param old_point,new_point The point of each row: one row, or two haplotypes.
#' @param swapped The SNPs at which `new` counts the other allele.
#' @inheritParams search_pairs
#' @return A tibble with a row for each related pair of a `new` and an `old` point:
#' * `kinship`: the covariance of their allele frequencies over p (1 - p), which is 1/2 for a
#'   diploid with itself and 1 for a haploid;
#' * `overlap`: the part of the new point's calls that the old one has too;
#' * `share`: the slope of the new point's noise on the old one's, over all of its calls;
#' * `is_same`: whether the two have the very same calls.
#'
#' Its attribute `calls` counts those of each new point.
#' @noRd
relatives_in_fit <- function(old, new, old_point, new_point, swapped = FALSE,
                             all_snps = ncol(old)) {
  n_old <- max(old_point)
  parts <- lapply(list(old, new), function(x) {
    x$rows <- x$rows[c("id", "haplotype", "pop", "slot", "phased", "masked")]
    x
  })
  x <- in_memory(join_rows(parts, list(FALSE, swapped)))
  person <- c(old_point, n_old + new_point)
  everyone <- people_source(x, person, seq_len(max(person)), seq_len(ncol(x)))
  people <- compare_people(everyone)$people
  fresh <- seq_len(max(new_point)) + n_old
  # Thirty calls are too few for a kinship, but enough that strangers differ in one.
  is_telling <- people$calls[fresh] >= 30 & people$diversity[fresh] >= 8
  twin <- replace(match(people$digest[fresh], people$digest[seq_len(n_old)]), !is_telling, NA)
  first <- twin[!is.na(twin)]
  second <- fresh[!is.na(twin)]
  own <- people$self_kinship[first]
  found <- list(
    first = first, second = second, kinship = own, self_kinship = own, overlap = rep(1, length(own))
  )
  if (length(second) < length(fresh) && ncol(x) > 0) {
    sought <- c(seq_len(n_old), fresh[is.na(twin)])
    rows <- which(person %in% sought)
    pairs <- close_pairs(search_pairs(
      select_genotypes(x, rows), match(person[rows], sought), degree_limits[[3]], "quick",
      n_old, all_snps
    )$pairs)
    pairs$second <- sought[pairs$second]
    found <- Map(c, found, pairs[names(found)])
  }
  kinship <- pmin(found$kinship, found$self_kinship)
  found <- tibble::new_tibble(list(
    new = found$second - n_old, old = found$first, kinship = kinship, overlap = found$overlap,
    share = found$overlap * kinship / found$self_kinship,
    is_same = seq_along(kinship) <= length(first)
  ))
  structure(found[order(found$new, found$old), ], calls = people$calls[fresh])
}
