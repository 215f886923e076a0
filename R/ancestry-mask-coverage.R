# Catches calls that cover less than they should, where masking would hide data without a word.

# When calls stop short, as in a file that was cut. vignette("methods") gives the reasons.
cut_test <- list(share = 1 / 100, least_snps = 10, over_start = 2, over_spacing = 20)

# Calls that span a smaller share of the SNPs get a warning.
least_span <- 1 / 2

check_coverage <- function(x, called, calls, grid, allow_partial) {
  haplotypes <- haplotype_rows(x$rows[called, ])
  haplotypes$id <- x$rows$id[called][haplotypes$row]
  homologs <- grid_homologs(grid, haplotypes)
  spans <- homolog_spans(calls, homologs)
  limits <- cbind(before = -1, first = spans$first - 1, last = spans$last, end = Inf)
  up_to <- sites_up_to(grid, limits)
  has_snps <- up_to[, "end"] > up_to[, "before"]
  is_autosome <- autosome_test(x$snps, c(grid$chromosomes, grid$labels))
  check_span(x$snps, grid, up_to, is_autosome)
  if (allow_partial) {
    return()
  }
  refuse <- function(wrong, problem, detail) {
    cells <- arrayInd(which(wrong), dim(wrong))
    cells <- cells[has_snps[cells[, 1]], , drop = FALSE]
    cells <- cells[is_autosome(grid$chromosomes[cells[, 1]]), , drop = FALSE]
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
  refuse(homologs == 0L, "on only some chromosomes", "has none on")
  position_of <- function(site) grid$site[ifelse(has_snps, site, NA_integer_)] - grid$origin
  extent <- list(first = position_of(up_to[, "before"] + 1), last = position_of(up_to[, "end"]))
  short <- stops_short(spans, extent) & is_autosome(grid$chromosomes)
  n_beyond <- up_to[, "end"] - up_to[, "last"]
  is_cut <- all_stop_short(spans, extent, n_beyond, calls$spacing) & is_autosome(grid$chromosomes)
  if (any(short, is_cut, na.rm = TRUE) && !has_omissions(calls, is_autosome)) {
    refuse(short, "that stop short", "ends before the others on")
    if (any(is_cut, na.rm = TRUE)) fail_as_cut(which(is_cut), grid, spans$last, n_beyond)
  }
}

fail_as_cut <- function(chr, grid, last, n_beyond) {
  fail("data", c(
    "The calls of all samples stop short on {.val {grid$chromosomes[chr]}}.",
    x = "On {.val {grid$chromosomes[chr[1]]}} they end at position {as.integer(last[chr[1]])},
         before the last {count_of(n_beyond[chr[1]], 'SNP')}.",
    i = "Look for a file that is cut short or on another genome build, or hide what has no calls
         with {.code allow_partial = TRUE}."
  ))
}

# A function that tells which chromosomes are autosomes. The others often have no calls, or calls
# for one haplotype.
autosome_test <- function(snps, chromosomes) {
  keys <- chromosome_key(chromosomes)
  is_numbered <- any(keys %in% numbered_chromosomes) && has_human_numbering(snp_map(snps))
  others <- c(non_autosomes, if (is_numbered) numbered_chromosomes)
  function(chr) !chromosome_key(chr) %in% others
}

# The number of SNPs at which none of the haplotypes `rows` has a call. One haplotype leaves most of
# them, so more are asked only about what is left.
count_uncovered <- function(x, rows, calls, grid, sites) {
  left <- sites$records
  for (asked in split(rows, ceiling(log(seq_along(rows), 8)))) {
    gaps <- hidden_ranges(x, asked, calls, calls$ancestries, grid = grid, sites = sites)
    n_up_to <- function(edges) findInterval(left, sort(edges))
    left <- if (length(gaps$from)) left[n_up_to(gaps$from) - n_up_to(gaps$to) == length(asked)]
    if (!length(left)) break
  }
  length(left)
}

# A matrix like `homologs` of each one's `end`, NA if it has no tracts; and by chromosome the
# `first` start and the `last` end.
homolog_spans <- function(calls, homologs) {
  homolog <- replace(homologs, homologs == 0L, NA)
  size <- calls$homologs$size[homolog]
  before <- replace(homolog_offsets(calls)[homolog], size == 0L, NA)
  start <- matrix(calls$tracts$start[before + 1L], nrow(homologs))
  end <- matrix(calls$tracts$end[before + size], nrow(homologs))
  highest <- function(values) {
    if (anyNA(values)) values[is.na(values)] <- -Inf
    values[cbind(seq_len(nrow(values)), max.col(values, "first"))]
  }
  list(end = end, first = -highest(-start), last = highest(end))
}

# Which homologs end too early, within the range where their chromosome has both calls and SNPs.
stops_short <- function(spans, extent) {
  first <- pmax(spans$first, extent$first)
  last <- pmin(spans$last, extent$last)
  margin <- ifelse(last > first, cut_test$share * (last - first), NA)
  spans$end < last - margin
}

# On which chromosomes the SNPs run on well past all calls. Calls on fewer SNPs, or for one region,
# leave out some at both ends, whereas a file that is cut loses only its end.
all_stop_short <- function(spans, extent, n_beyond, spacing) {
  allowed <- cut_test$share * (extent$last - extent$first) +
    cut_test$over_start * pmax(0, spans$first - extent$first)
  allowed <- pmax(allowed, cut_test$over_spacing * (spacing %||% 0))
  n_beyond > cut_test$least_snps & extent$last - spans$last > allowed
}

# Truncation takes only ends. Selected tracts, and calls made on different SNPs, also leave out
# places where another haplotype starts a tract. All the calls count, whatever part is masked.
has_omissions <- function(calls, is_autosome) {
  homolog <- tract_homologs(calls)
  chr <- distinct_labels(calls$homologs$chr)$code[homolog]
  start <- calls$tracts$start
  end_before <- replace(c(0L, calls$tracts$end)[seq_along(start)], changes(homolog), -1L)
  holes <- which(start - 1L > end_before & is_autosome(calls$homologs$chr)[homolog])
  starts_up_to <- function(pos) count_up_to(chr[holes], pos, chr, start)
  is_one_ancestry <- sum(tabulate(calls$tracts$ancestry) > 0) == 1
  is_one_ancestry || any(starts_up_to(start[holes] - 1L) > starts_up_to(end_before[holes]))
}

check_span <- function(snps, grid, up_to, is_autosome) {
  n_inside <- sum(pmax(0, up_to[, "last"] - up_to[, "first"]))
  if (n_inside == 0) {
    fail("data", c(
      "The calls cover none of the SNPs.",
      i = "The calls are on {.val {grid$chromosomes}}; the genotypes are on
           {.val {unique(snps$chr)}}.",
      i = "Check that both use the same chromosome names and genome build."
    ))
  }
  uncalled <- if (sum(up_to[, "end"] - up_to[, "before"]) < nrow(snps)) snps$chr[grid$chr == 0L]
  autosomes <- unique(uncalled)
  autosomes <- autosomes[is_autosome(autosomes)]
  if (length(autosomes) || n_inside < least_span * (nrow(snps) - length(uncalled))) {
    warn("ancestry", c(
      "The calls span only {percent(n_inside / nrow(snps))} of the SNPs; masked samples are hidden
       at the others.",
      i = if (length(autosomes)) "There are no calls on {.val {autosomes}}.",
      i = "Check for missing files and for another genome build, or select the SNPs with calls."
    ))
  }
}

# Only the `homologs` that will mask something need them.
check_posteriors <- function(calls, homologs) {
  permille <- calls$tracts$permille %||% NA
  lacking <- if (anyNA(permille)) is.na(permille) & !is.na(calls$tracts$ancestry)
  homolog <- if (any(lacking)) intersect(tract_homologs(calls)[lacking], homologs)
  if (length(homolog)) {
    fail("data", c(
      "{.arg min_posterior} needs posteriors, but {.val {calls$homologs$id[homolog[1]]}} has none on
       chromosome {.val {calls$homologs$chr[homolog[1]]}}.",
      i = "Use {.code read_ancestry(posteriors = TRUE)}, with a probability file beside each file
           of calls. FLARE writes posteriors with {.code probs=true}."
    ))
  }
}
