#' The tract table
#'
#' A homolog is one haplotype on one chromosome. Its tracts are consecutive, sorted and disjoint.
#'
#' @param ancestries The names that `tracts$ancestry` counts.
#' @param homologs A list: `id`, `haplotype`, `chr`, `size` (its number of tracts) and `gaps` (its
#'   set in `gaps`, or 0). Calls that know only the order of their SNPs have `chr` NA, and count
#'   SNPs in `start` and `end`.
#' @param tracts A list of integers: `start` and `end` (inclusive), `ancestry` (NA if unknown) and,
#'   if the calls have posteriors, `permille`.
#' @param gaps A list of integers, sorted: `set`, `start`, `end`. Nothing is called there although
#'   tracts run across, so that gaps between windows are stored once and not once per haplotype.
#' @param map Points of the genetic map: `chr`, `pos`, `cm`.
#' @param anonymous TRUE if the file names no samples, so that only their order is known.
#' @param markers The ids of the SNPs that `start` and `end` count, if known.
#' @return A list of these and its `version`. Readers may then set:
#' * `steps`: where posteriors change between RFMix's points; see point_steps().
#' * `spacing`: the usual base pairs between the SNPs that were called, if tracts end at SNPs.
#' * `undotted`: TRUE if the ids have `_` for `.`, as in the names of Gnomix's files.
#' * `inputs`: see add_inputs().
#' @noRd
new_ancestry <- function(ancestries, homologs, tracts, gaps = NULL, map = NULL, anonymous = FALSE,
                         markers = NULL) {
  homologs$gaps <- homologs$gaps %||% integer(length(homologs$size))
  calls <- list(
    version = current_version("popgeom_ancestry"), ancestries = ancestries, homologs = homologs,
    tracts = tracts, gaps = gaps, map = map, anonymous = anonymous, markers = markers,
    steps = NULL, spacing = NULL, undotted = FALSE, inputs = NULL
  )
  class(calls) <- "popgeom_ancestry"
  calls
}

#' Local-ancestry calls from a table
#'
#' Turns a table of tracts into calls for [mask_ancestry()]. Use it for a program that
#' [read_ancestry()] does not know, or to edit calls: `as.data.frame()` gives the table back.
#' `summary()` gives each person's share of each ancestry.
#'
#' @param x For `as_ancestry()`, a data frame with one row per tract, in any order:
#' * `id`: the sample.
#' * `haplotype`: 1 for the allele left of `|` in a VCF, 2 for the right one.
#' * `chr`, `start`, `end`: the place in base pairs, both ends included. Tracts of one haplotype
#'   must not overlap.
#' * `ancestry`: a name, or `NA` if unknown.
#' * `posterior` (optional): the probability of that ancestry.
#' @param object Calls.
#' @param by `"chromosome"` gives the shares on each chromosome, in the order 1, 2, ..., X, Y.
#' @param ... Not used.
#' @return `as_ancestry()` gives calls for [mask_ancestry()]; `as.data.frame()` gives the table.
#'
#'   `summary()` gives a tibble of `id`, `ancestry` and `share`, and `chr` if asked. A share is of
#'   the length of the sample's tracts: in base pairs, or in SNPs for calls without positions.
#'   Unknown ancestry is listed as `NA`, so a sample's shares sum to 1. A tract without a stated
#'   end, such as haptools may write last, is not counted.
#' @examples
#' tracts <- data.frame(
#'   id = "ann", haplotype = c(1, 1, 2), chr = "7", start = c(1, 501, 1),
#'   end = c(500, 900, 900), ancestry = c("AFR", "EUR", "EUR")
#' )
#' calls <- as_ancestry(tracts)
#' calls
#' as.data.frame(calls)
#' summary(calls)
#' summary(calls, by = "chromosome")
#' @export
as_ancestry <- function(x) {
  if (inherits(x, "popgeom_ancestry")) {
    return(up_to_date(x))
  }
  check_class(x, "data.frame", "a data frame of tracts")
  rename_ancestries(calls_from_table(x, "`x`"))
}

tract_columns <- c("id", "haplotype", "chr", "start", "end", "ancestry")

# `table` is a list of columns. `where` names it in errors, or names the source of each row.
calls_from_table <- function(table, where) {
  check_tract_table(table, where)
  labels_of <- function(x) distinct_labels(if (is.factor(x)) as.character(x) else x)
  ancestry <- labels_of(table$ancestry)
  ancestries <- as_text(levels(table$ancestry) %||% sort_by_bytes(setdiff(ancestry$labels, NA)))
  table$haplotype <- match(table$haplotype, 1:2)
  id <- labels_of(table$id)
  chr <- labels_of(table$chr)
  id$labels <- as_utf8(id$labels)
  chr$labels <- one_spelling(as_utf8(chr$labels))
  codes <- lapply(list(id, chr), function(column) match(column$labels, column$labels)[column$code])
  homolog <- homolog_numbers(codes[[1]], table$haplotype, codes[[2]])
  sorted <- order(homolog, table$start, method = "radix")
  arranged <- if (is.unsorted(sorted)) function(column) column[sorted] else identity
  tracts <- lapply(list(
    start = as.integer(table$start), end = as.integer(table$end),
    ancestry = match(as_utf8(ancestry$labels), ancestries)[ancestry$code]
  ), arranged)
  tracts$permille <- if (!is.null(table[["posterior"]])) as_permille(arranged(table$posterior))
  is_first <- changes(arranged(homolog))
  overlaps <- !is_first & tracts$start <= c(0L, tracts$end)[seq_along(sorted)]
  names_of <- function(rows) {
    list(
      id = id$labels[id$code[rows]], haplotype = table$haplotype[rows],
      chr = chr$labels[chr$code[rows]]
    )
  }
  if (any(overlaps)) {
    at <- sorted[[which.max(overlaps)]]
    twice <- names_of(at)
    fail("format", c(
      "{where[min(at, length(where))]} gives haplotype {twice$haplotype} of {.val {twice$id}} two
       calls at position {as.integer(table$start[at])} of chromosome {.val {twice$chr}}.",
      i = "Give each call once. A tract includes both its start and its end."
    ))
  }
  first <- which(is_first)
  size <- c(first[-1], length(sorted) + 1L) - first
  new_ancestry(ancestries, c(names_of(sorted[first]), list(size = size)), tracts)
}

check_tract_table <- function(table, where) {
  absent <- setdiff(tract_columns, names(table))
  if (length(absent)) fail("argument", "{where} lacks the column{?s} {.field {absent}}.")
  if (!length(table$id)) fail("format", "{where} holds no calls.")
  insist <- function(valid, rule) {
    if (!isTRUE(all(valid))) {
      at <- which.min(valid %in% TRUE)
      source <- where[[min(at, length(where))]]
      fail("format", "{source} has a bad tract (number {at - match(source, where) + 1}): {rule}.")
    }
  }
  if (anyNA(table$id) || anyNA(table$chr)) {
    insist(!is.na(table$id) & !is.na(table$chr), "the id and the chromosome must not be missing")
  }
  insist(table$haplotype %in% 1:2, "the haplotype must be 1 or 2")
  if (!are_positions(table$start) || !are_positions(table$end)) {
    insist(
      is_position(table$start) & is_position(table$end),
      "the start and the end must be whole numbers from 0 to 2147483647, without separators"
    )
  }
  insist(table$start <= table$end, "the start must not lie after the end")
  posterior <- table[["posterior"]]
  if (!is.null(posterior)) {
    valid <- if (is.numeric(posterior)) posterior >= 0 & posterior <= 1.01 else FALSE
    insist(is.na(posterior) | valid, "the posterior must be a number from 0 to 1")
  }
}

is_position <- function(x) {
  if (is.numeric(x)) !is.na(x) & x >= 0 & x <= .Machine$integer.max & x == trunc(x) else FALSE
}

# As all(is_position(x)), with few copies.
are_positions <- function(x) {
  is.numeric(x) && all(is_position(c(min(x, 0), max(x, 0)))) &&
    (is.integer(x) || all(x == trunc(x)))
}

as_permille <- function(posterior) {
  .Call(C_as_permille, core_job(NULL), list(posteriors = as.double(posterior)))
}

# A number per homolog that sorts by sample, haplotype and chromosome, each as first seen.
homolog_keys <- function(homologs) {
  codes <- lapply(homologs[c("id", "chr")], function(labels) distinct_labels(labels)$code)
  homolog_numbers(codes$id, homologs$haplotype, codes$chr)
}

# Integers sort several times faster than doubles.
homolog_numbers <- function(id, haplotype, chr) {
  n <- max(chr, 0L)
  if (2 * (max(id, 0) + 2) * n > .Machine$integer.max) n <- as.double(n)
  (2L * id + haplotype) * n + chr
}

#' @rdname as_ancestry
#' @export
as.data.frame.popgeom_ancestry <- function(x, ...) {
  x <- cut_at_gaps(up_to_date(x))
  sorted <- order(homolog_keys(x$homologs))
  size <- x$homologs$size[sorted]
  tracts <- lapply(x$tracts, `[`, sequence(size, homolog_offsets(x)[sorted] + 1L))
  tracts$ancestry <- x$ancestries[tracts$ancestry]
  tracts$posterior <- if (!is.null(tracts$permille)) tracts$permille / 1000
  tracts$permille <- NULL
  list2DF(c(lapply(x$homologs[c("id", "haplotype", "chr")], function(column) {
    rep.int(column[sorted], size)
  }), tracts))
}

#' @rdname as_ancestry
#' @export
summary.popgeom_ancestry <- function(object, by = c("sample", "chromosome"), ...) {
  object <- up_to_date(object)
  by <- check_choice(by, c("sample", "chromosome"))
  if (by == "chromosome" && is_unplaced(object)) {
    fail("data", c(
      "These calls know only the order of their SNPs, and no chromosomes.",
      i = "Read them with {.code read_ancestry(snps = )}."
    ))
  }
  labels <- object$homologs[c("id", if (by == "chromosome") "chr")]
  key <- distinct_labels(labels$id)$code
  if (by == "chromosome") {
    key <- homolog_numbers(key, 0L, match(labels$chr, sorted_chromosomes(unique(labels$chr))))
  }
  keys <- sort(unique(key))
  ancestries <- c(object$ancestries, if (anyNA(object$tracts$ancestry)) NA)
  n <- length(ancestries)
  ancestry <- replace(object$tracts$ancestry, is.na(object$tracts$ancestry), n)
  cell <- n * (match(key, keys)[tract_homologs(object)] - 1L) + ancestry
  lengths <- matrix(0, n, length(keys))
  lengths[sort(unique(cell))] <- rowsum(tract_lengths(object), cell)
  tibble::new_tibble(c(
    lapply(labels, `[`, rep(match(keys, key), each = n)),
    list(ancestry = rep(ancestries, length(keys)), share = c(proportions(lengths, 2)))
  ), nrow = length(lengths))
}

# As in a karyotype: 1, 2, 10, X, Y, MT, and then the others.
sorted_chromosomes <- function(labels) {
  keys <- chromosome_key(labels)
  labels[natural_order(keys, strtoi(keys, 10L), match(keys, non_autosomes))]
}

# Puts chr2 before chr10. The keys in `...` come first.
natural_order <- function(text, ...) {
  order_by_bytes(..., gsub("[0-9]+", "", text), nchar(text, "bytes"), text)
}

# A tract that runs on to the end of its chromosome has no known length.
tract_lengths <- function(calls) {
  end <- calls$tracts$end
  (end - as.double(calls$tracts$start) + 1) * (end < .Machine$integer.max)
}

#' @export
print.popgeom_ancestry <- function(x, ...) {
  x <- up_to_date(x)
  chromosomes <- unique(x$homologs$chr)
  span <- tract_lengths(x)
  share <- vapply(seq_along(x$ancestries), function(a) sum(span[which(x$tracts$ancestry == a)]), 0)
  place <- if (is_unplaced(x)) {
    paste(count_of(max(x$tracts$end), "SNP"), "without positions")
  } else {
    count_of(length(chromosomes), "chromosome")
  }
  names <- c(x$ancestries, if (anyNA(x$tracts$ancestry)) "unknown")
  share <- c(share, sum(span) - sum(share))[seq_along(names)] / max(1, sum(span))
  writeLines(c(
    paste0(
      "Local ancestry of ", count_of(length(unique(x$homologs$id)), "sample"), " on ", place, ": ",
      count_of(length(span), "tract"), if (!is.null(x$tracts$permille)) ", with posteriors"
    ),
    strwrap(paste("Share of the length:", toString(paste(names, percent(share)))), exdent = 2)
  ))
  invisible(x)
}

# R collects garbage only when its own heap fills, so after work on many tracts it would keep
# hundreds of megabytes while the core allocates beside them.
release_tracts <- function(n) if (n > 4e6) gc(FALSE)

n_tracts <- function(calls) length(calls$tracts$start)

is_unplaced <- function(calls) anyNA(calls$homologs$chr)

# The number of tracts before each homolog, and their total.
homolog_offsets <- function(calls) c(0L, cumsum(calls$homologs$size))

tract_homologs <- function(calls) rep.int(seq_along(calls$homologs$size), calls$homologs$size)
