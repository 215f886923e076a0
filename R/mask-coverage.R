# Catches calls that cover less than they should, where masking would hide data without a word.

check_coverage <- function(x, called, calls, grid, allow_partial, needs_posteriors) {
  haplotypes <- haplotype_rows(x$rows[called, ])
  haplotypes$id <- x$rows$id[called][haplotypes$row]
  strands <- grid_strands(grid, haplotypes)
  spans <- strand_spans(calls, strands)
  inside <- x$snps$pos >= c(Inf, spans$first)[grid$chr + 1L] &
    x$snps$pos <= c(0, spans$last)[grid$chr + 1L]
  check_span(x$snps, grid, sum(inside))
  has_snps <- tabulate(grid$chr, nrow(strands)) > 0
  if (needs_posteriors) check_posteriors(calls, strands[has_snps, ])
  if (allow_partial) {
    return()
  }
  refuse <- function(wrong, problem, detail) {
    cells <- arrayInd(which(wrong), dim(wrong))
    cells <- cells[has_snps[cells[, 1]], , drop = FALSE]
    cells <- cells[is_usually_called(grid$chromosomes[cells[, 1]]), , drop = FALSE]
    ids <- unique(haplotypes$id[cells[, 2]])
    if (length(ids)) {
      first <- cells[1, 2]
      fail("data", c(
        "{length(ids)} sample{?s} {?has/have} calls {problem}: {.val {ids}}.",
        i = "Haplotype {haplotypes$haplotype[first]} of {.val {ids[1]}} {detail}
             {.val {grid$chromosomes[cells[cells[, 2] == first, 1]]}}.",
        i = "Look for files that are missing or cut short, or hide what has no calls with
             {.code allow_partial = TRUE}."
      ))
    }
  }
  refuse(strands == 0L, "on only some chromosomes", "has none on")
  short <- stops_short(spans, x$snps$pos, grid$chr) & is_usually_called(grid$chromosomes)
  if (any(short, na.rm = TRUE) && !has_omissions(calls)) {
    refuse(short, "that stop short", "ends before the others on")
  }
}

# Sex chromosomes and mitochondria often have no calls, or calls for one haplotype.
is_usually_called <- function(chr) !chromosome_key(chr) %in% non_autosomes

# A matrix like `strands` of each one's `end`, NA if it has no tracts; and by chromosome the `first`
# start and the `last` end.
strand_spans <- function(calls, strands) {
  strand <- replace(strands, strands == 0L, NA)
  size <- calls$strands$size[strand]
  before <- replace(strand_offsets(calls)[strand], size == 0L, NA)
  start <- matrix(calls$tracts$start[before + 1L], nrow(strands))
  end <- matrix(calls$tracts$end[before + size], nrow(strands))
  highest <- function(values) {
    if (anyNA(values)) values[is.na(values)] <- -Inf
    values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
  }
  list(end = end, first = -highest(-start), last = highest(end))
}

# Which strands miss over 1% of the range in which their chromosome has both calls and SNPs, at its
# end.
stops_short <- function(spans, pos, chr) {
  short <- spans$end < spans$last
  if (!any(short, na.rm = TRUE)) {
    return(short)
  }
  sorted <- order(chr, pos)
  sorted <- sorted[chr[sorted] > 0]
  extreme <- function(snps) replace(rep(NA, nrow(short)), chr[snps], pos[snps])
  first <- pmax(spans$first, extreme(rev(sorted)))
  last <- pmin(spans$last, extreme(sorted))
  margin <- ifelse(last > first, (last - first) / 100, NA)
  spans$end < last - margin
}

# Truncation takes only ends. Selected tracts, and calls made on different SNPs, also leave out
# places where another haplotype starts a tract. All the calls count, whatever part is masked.
has_omissions <- function(calls) {
  strand <- tract_strands(calls)
  chr <- distinct_labels(calls$strands$chr)$code[strand]
  start <- calls$tracts$start
  end_before <- replace(c(0L, calls$tracts$end)[seq_along(start)], changes(strand), -1L)
  holes <- which(start - 1L > end_before & is_usually_called(calls$strands$chr)[strand])
  starts_up_to <- function(pos) count_up_to(chr[holes], pos, chr, start)
  is_one_ancestry <- sum(tabulate(calls$tracts$ancestry) > 0) == 1
  is_one_ancestry || any(starts_up_to(start[holes] - 1L) > starts_up_to(end_before[holes]))
}

check_span <- function(snps, grid, n_inside) {
  if (n_inside == 0) {
    fail("data", c(
      "The calls cover none of the SNPs.",
      i = "The calls are on {.val {grid$chromosomes}}; the genotypes are on
           {.val {unique(snps$chr)}}.",
      i = "Check that both use the same chromosome names and genome build."
    ))
  }
  uncalled <- snps$chr[grid$chr == 0L]
  autosomes <- unique(uncalled)
  autosomes <- autosomes[is_usually_called(autosomes)]
  if (length(autosomes) || n_inside < (nrow(snps) - length(uncalled)) / 2) {
    warn_about_calls(c(
      "The calls span only {percent(n_inside / nrow(snps))} of the SNPs; masked samples are hidden
       at the others.",
      i = if (length(autosomes)) "There are no calls on {.val {autosomes}}.",
      i = "Check for missing files and for another genome build, or select the SNPs with calls."
    ))
  }
}

# Only the `strands` that will mask something need them.
check_posteriors <- function(calls, strands) {
  permille <- calls$tracts$permille %||% NA
  lacking <- if (anyNA(permille)) is.na(permille) & !is.na(calls$tracts$ancestry)
  strand <- if (any(lacking)) intersect(tract_strands(calls)[lacking], strands)
  if (length(strand)) {
    fail("data", c(
      "{.arg min_posterior} needs posteriors, but {.val {calls$strands$id[strand[1]]}} has none on
       chromosome {.val {calls$strands$chr[strand[1]]}}.",
      i = "Use {.code read_ancestry(posteriors = TRUE)}, with a probability file beside each file
           of calls. FLARE writes posteriors with {.code probs=true}."
    ))
  }
}
