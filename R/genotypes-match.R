#' Match two SNP tables
#'
#' By chromosome and position, or by id if `by_id` or either table has no positions; then by
#' alleles. An unknown allele fits any. Stops if the tables seem to be on different genome builds.
#'
#' @param ambiguous What to do with A/T and C/G SNPs. `"auto"` drops them if the other SNPs show
#'   that strands differ, or are too few to tell.
#' @param may_be_disjoint Whether sharing almost no site earns only a warning.
#' @return A list: `x` and `y`, the matched rows, in the order of `x`; `swapped`, TRUE where `y`
#'   counts the other allele; `counts` and `y_counts`, the SNPs of `x` and of `y` in each of
#'   `match_cases`; and `y_case`, the position in `match_cases` of each SNP of `y`.
#' @noRd
match_snps <- function(x, y, ambiguous = "auto", may_be_disjoint = FALSE, by_id = FALSE) {
  by_position <- all(!by_id, has_positions(x), has_positions(y))
  if (by_position && ambiguous != "drop" && is_same_panel(x, y)) {
    counts <- stats::setNames(nrow(x) * (match_cases == "same"), match_cases)
    rows <- seq_len(nrow(x))
    return(list(
      x = rows, y = rows, swapped = logical(nrow(x)), counts = counts, y_counts = counts,
      y_case = rep(1L, nrow(x))
    ))
  }
  pairs <- if (by_position) {
    sites <- site_numbers(list(x, y))
    candidate_pairs(sites[[1]], sites[[2]])
  } else {
    ids <- replace(x$id, x$id %in% c("", "."), NA)
    candidate_pairs(match(ids, ids, incomparables = NA), match(y$id, ids, incomparables = NA))
  }
  pairs <- c(pairs, compare_pairs(x, y, pairs))
  y_case <- replace(rep(9L, nrow(y)), pairs$y, 8L - (pairs$case == 7L))
  pairs <- best_pairs(pairs)
  case <- without_lone_guesses(pairs)
  n_flipped <- sum(tabulate(case, 4)[3:4])
  n_stranded <- sum(case <= 4 & !pairs$ambiguous)
  if (ambiguous == "drop" || (ambiguous == "auto" && n_flipped >= 0.001 * n_stranded)) {
    case[pairs$ambiguous & case <= 4] <- 6L
  }
  counts <- stats::setNames(tabulate(case, length(match_cases)), match_cases)
  counts[["absent"]] <- nrow(x) - length(case)
  check_overlap(x, y, counts, by_position, may_be_disjoint)
  kept <- case <= 5
  # Of several pairs with one row of `y`, the best is assigned last.
  worst_first <- order(case, decreasing = TRUE, method = "radix")
  y_case[pairs$y[worst_first]] <- case[worst_first]
  list(
    x = pairs$x[kept], y = pairs$y[kept], swapped = case[kept] %% 2L == 0L, counts = counts,
    y_counts = stats::setNames(tabulate(y_case, length(match_cases)), match_cases), y_case = y_case
  )
}

match_cases <- c(
  "same", "swapped", "flipped", "flipped_swapped", "no_alleles", "ambiguous", "other_alleles",
  "duplicate", "absent"
)

has_positions <- function(snps) {
  is_placed <- function(rows) any(!is.na(snps$chr[rows]) & snps$pos[rows] > 0, na.rm = TRUE)
  is_placed(1) || is_placed(TRUE)
}

# The usual case of a projection, and much quicker to see. Some SNP must show the strand.
is_same_panel <- function(x, y) {
  is_same <- function(name) same_labels(x[[name]], y[[name]])
  shows_strand <- function(snps) any(x$a1[snps] %in% c("A", "T") & x$a2[snps] %in% c("C", "G"))
  identical(x$pos, y$pos) && all(vapply(c("chr", "a1", "a2"), is_same, NA)) &&
    (shows_strand(seq_len(min(1000, nrow(x)))) || shows_strand(TRUE))
}

# For each SNP table, one number per site; NA for a SNP that is not placed on a chromosome of the
# first table.
site_numbers <- function(tables) {
  chromosomes <- lapply(tables, function(snps) distinct_labels(snps$chr))
  known <- unique(chromosome_key(chromosomes[[1]]$labels))
  known <- known[!known %in% c(NA, "0")]
  Map(function(snps, chr) {
    site <- (2^33 * match_chromosomes(chr$labels, known))[chr$code] + snps$pos
    if (min(snps$pos, 1, na.rm = TRUE) > 0) site else replace(site, snps$pos <= 0, NA)
  }, tables, chromosomes)
}

# Every pair of rows at one site, as pg_pair_sites() lists them.
candidate_pairs <- function(x_sites, y_sites) {
  y_order <- order(y_sites, na.last = NA, method = "radix")
  args <- list(x = as.double(x_sites), y = as.double(y_sites[y_order]), y_rows = y_order)
  .Call(C_pair_sites, core_job(NULL), args)
}

# For each SNP, a number from 0 to 15 if both alleles are single bases, and NA otherwise.
allele_codes <- function(snps) .Call(C_allele_codes, core_job(NULL), as.list(snps[c("a1", "a2")]))

# Few sets of four alleles differ, so each is compared once.
compare_pairs <- function(x, y, pairs) {
  kind <- 16L * allele_codes(x)[pairs$x] + allele_codes(y)[pairs$y] + 1L
  others <- if (anyNA(kind)) which(is.na(kind)) else integer()
  kind[others] <- 256L + seq_along(others)
  alleles <- Map(function(column, rows, place) {
    c(c("A", "C", "G", "T")[0:255 %/% place %% 4 + 1], column[rows[others]])
  }, list(x$a1, x$a2, y$a1, y$a2), pairs[c("x", "x", "y", "y")], 4^(3:0))
  lapply(do.call(compare_alleles, alleles), `[`, kind)
}

# `case` is a position in `match_cases`. `ambiguous` pairs would match the other way if flipped.
compare_alleles <- function(x1, x2, y1, y2) {
  spellings <- unique(c(x1, x2, y1, y2))
  known <- unique(c("A", "C", "G", "T", toupper(spellings)))
  codes <- match(toupper(spellings), known, incomparables = NA)
  alleles <- lapply(list(x1, x2, y1, y2), function(allele) codes[match(allele, spellings)])
  fit <- function(a1, a2) {
    fits <- alleles[[1]] == a1 & alleles[[2]] == a2
    fits | is.na(fits)
  }
  flipped <- lapply(alleles[3:4], function(code) 5L - code) # longer alleles then fit nothing
  fits <- list(
    fit(alleles[[3]], alleles[[4]]), fit(alleles[[4]], alleles[[3]]),
    fit(flipped[[1]], flipped[[2]]), fit(flipped[[2]], flipped[[1]])
  )
  case <- rep(7L, length(x1))
  for (i in 4:1) case[fits[[i]]] <- i
  case[(is.na(x1) & is.na(x2)) | (is.na(y1) & is.na(y2))] <- 5L
  is_long <- nchar(known, "bytes") > 1
  is_indel <- (is_long[alleles[[1]]] | is_long[alleles[[2]]]) %in% TRUE
  is_whole <- !is.na(Reduce(`+`, alleles))
  list(
    case = case, ambiguous = (fits[[1]] & fits[[4]]) | (fits[[2]] & fits[[3]]),
    guessed = (case == 2 & is_indel) | (case %in% 3:4 & !is_whole)
  )
}

# A/AT and AT/A may be an insertion and a deletion, and a lone A fits any T on the other strand. So
# such a match counts only if other SNPs show that the sets do differ in that way.
without_lone_guesses <- function(pairs) {
  seen <- tabulate(pairs$case[!pairs$guessed & !pairs$ambiguous], 4)
  is_rare <- seen < 0.001 * sum(seen)
  replace(pairs$case, which(pairs$guessed & is_rare[pairs$case]), 7L)
}

# One pair per row of `x`, and each row of `y` used once. At a site with several variants, a fit on
# the other strand is another variant: A/G and A/C look like T/C and T/G.
best_pairs <- function(pairs) {
  if (!is.unsorted(pairs$x, strictly = TRUE) && max(tabulate(pairs$y)) < 2) {
    return(pairs)
  }
  crowded <- tabulate(pairs$x)[pairs$x] > 1 | tabulate(pairs$y)[pairs$y] > 1
  pairs$case[crowded & pairs$case %in% 3:4] <- 7L
  best <- order(pairs$case, method = "radix")
  best <- best[!duplicated(pairs$x[best])]
  pairs$case[best[duplicated(pairs$y[best]) & pairs$case[best] <= 5]] <- 8L
  lapply(pairs, `[`, sort(best))
}

check_overlap <- function(x, y, counts, by_position, may_be_disjoint) {
  n_sites <- nrow(x) - counts[["absent"]]
  smaller <- min(nrow(x), nrow(y))
  n_moved <- 0
  if (by_position && n_sites < smaller / 2) {
    same_id <- match(x$id, y$id, incomparables = NA)
    named <- grepl("^rs", x$id, useBytes = TRUE)
    n_moved <- sum(named & x$pos != y$pos[same_id], na.rm = TRUE)
    n_on_shared <- function(chr, other) sum(!is.na(match_chromosomes(chr, unique(other))))
    smaller <- min(n_on_shared(x$chr, y$chr), n_on_shared(y$chr, x$chr))
  }
  evidence <- if (n_moved > max(n_sites, 10)) {
    "{count_of(n_moved, 'SNP')} with the same id have different positions."
  } else if (counts[["other_alleles"]] > max(n_sites / 4, 10)) {
    "{counts[['other_alleles']]} of the {n_sites} shared sites have different alleles."
  }
  remedy <- if (by_position) {
    "If they are on different genome builds, match them by id with
     {.code merge_genotypes(by = \"id\")}, or lift one over to the build of the other."
  } else {
    "Check that both name their SNPs in the same way, as by rs numbers."
  }
  n_matched <- sum(counts[1:5])
  if (is.null(evidence) && (n_matched == 0 || n_sites < smaller / 100)) {
    evidence <- "{if (n_matched) paste('Only', n_matched) else 'None'} of {count_of(nrow(x), 'SNP')}
                 match by {if (by_position) 'position' else 'id'} and alleles."
    if (may_be_disjoint) {
      return(warn("data", c(evidence, i = remedy)))
    }
  }
  if (!is.null(evidence)) {
    fail("data", c("Can't match the SNPs of the two data sets.", x = evidence, i = remedy))
  }
}
