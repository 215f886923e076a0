# The windows whose haplotypes serve as markers, chosen from the data.

# The widths to choose from, in SNPs. The last is PG_WINDOW_SNPS.
window_widths <- c(1L, 2L, 3L, 4L, 6L, 8L, 12L, 16L, 24L, 32L, 48L)

#' Cuts the genome into windows, and lists the haplotypes that several rows of `x` carry in each
#'
#' @param width The most SNPs of a window; by default from `window_width()`.
#' @return The `width`; the windows' `snps` and `haplotypes`, end to end; and by window their
#'   numbers (`sizes`, `n_haplotypes`) and the `places` of their first SNPs. Bit i of a haplotype
#'   is set if it has `a1` at the window's SNP i + 1. Windows that do not vary are left out.
#'   The `reserve` has the haplotypes that one more carrier would list: `n` carriers by window, with
#'   the `haplotypes` and `slots` of each.
#' @noRd
haplotype_windows <- function(x, width = NULL) {
  check_phased(x)
  map <- snp_map(x$snps)
  width <- width %||% window_width(x, map)
  sizes <- window_sizes(map, width)
  census <- count_haplotypes(x, map$order, sizes)
  varies <- census$n_listed > 1
  if (!any(varies)) {
    fail("data", c(
      "Can't use haplotypes as markers: no window has two that are each seen twice.",
      i = "Add samples, or use {.code markers = \"snps\"}."
    ))
  }
  first <- map$order[cumsum(sizes) - sizes + 1L]
  windows <- select_windows(kept = varies, list(
    width = width, snps = map$order, sizes = sizes, haplotypes = census$haplotypes,
    n_haplotypes = census$n_listed, places = lapply(x$snps[c("chr", "cm", "pos")], `[`, first)
  ))
  in_reserve <- rep.int(varies, census$n_reserve)
  c(windows, list(reserve = list(
    n = census$n_reserve[varies], haplotypes = census$reserve[in_reserve],
    slots = census$reserve_slots[in_reserve]
  )))
}

# What window_markers() reads of the windows that are `kept`.
select_windows <- function(windows, kept) {
  selected <- list(
    width = windows$width, snps = windows$snps[rep.int(kept, windows$sizes)],
    sizes = windows$sizes[kept],
    haplotypes = windows$haplotypes[rep.int(kept, windows$n_haplotypes)],
    n_haplotypes = windows$n_haplotypes[kept], places = lapply(windows$places, `[`, kept)
  )
  selected$n_reserve <- windows[["n_reserve"]][kept]
  selected
}

# Whether each window has three quarters of its SNPs among `snps`, as marking a haplotype needs.
has_enough_snps <- function(windows, snps) {
  is_present <- tabulate(snps, max(windows$snps))[windows$snps] > 0
  4 * diff(c(0, cumsum(is_present)[cumsum(windows$sizes)])) >= 3 * windows$sizes
}

# What pg_census holds.
count_haplotypes <- function(x, snps, sizes) {
  .Call(C_count_haplotypes, core_job("Counting haplotypes"), window_source(x, snps, sizes))
}

# Windows of nearly equal size, along the sorted SNPs. None spans two chromosomes, or a gap twice
# as long as a usual window.
window_sizes <- function(map, width) {
  is_first <- changes(map$chromosomes[map$order])
  steps <- c(0, diff(map$pos[map$order]))
  usual <- mean(steps[!is_first], trim = 0.01, na.rm = TRUE)
  runs <- diff(c(which(is_first | steps > 2 * width * usual), length(steps) + 1L))
  n <- (runs + width - 1L) %/% width
  run <- rep.int(seq_along(runs), n)
  (runs %/% n)[run] + (sequence(n) <= (runs %% n)[run])
}

# A longer window has more haplotypes to tell populations by, as long as its SNPs are linked. It
# also has more that are too rare to use, and only strong linkage makes up for losing those. Where
# markers have few carriers, a fitted row is much of its own, and new rows no longer compare.
window_width <- function(x, map) {
  trial <- try_widths(x, map)
  pays <- trial$linkage > 0.04 & trial$lost < pmin(0.03 + trial$linkage^2, 0.3) &
    trial$carriers >= 5
  window_widths[[max(1, which(pays))]]
}

#' How windows of each width fare, at places all over the genome
#'
#' @return By width: the share of calls that are `lost`, as they lie in no listed haplotype; the
#'   mean `carriers` of those; and the `linkage`. That is 1 - log(H) / log(H0), where two rows have
#'   the same haplotype with chance H, and would have with H0 if the SNPs were independent.
#' @noRd
try_widths <- function(x, map, n_places = 100) {
  chromosome <- map$chromosomes[map$order]
  left <- cumsum(tabulate(chromosome))[chromosome] - seq_along(chromosome) + 1L
  widths <- window_widths[window_widths <= stats::median(left)]
  longest <- max(widths)
  starts <- evenly_spaced(which(left >= longest), n_places)
  sizes <- rep(widths, length(starts))
  snps <- map$order[sequence(sizes, rep(starts, each = length(widths)))]
  census <- count_haplotypes(x, snps, sizes)
  by_width <- function(values) rowSums(matrix(values, length(widths)))
  by_window <- function(values) diff(c(0, cumsum(values))[c(0, cumsum(census$n_listed)) + 1])
  carriers <- as.double(census$carriers)
  pairs <- census$complete * (census$complete - 1)

  x <- select_genotypes(x, snps = map$order[sequence(rep(longest, length(starts)), starts)])
  single <- tally_genotypes(x, pca_layout(x, FALSE), rep(1, nrow(x$rows)), list())
  n <- single$snps$rows * mean(row_ploidy(x$rows))
  agree <- 1 - 2 * single$snps$mean * (1 - single$snps$mean) * n / pmax(n - 1, 1)
  by_chance <- matrix(apply(matrix(agree, longest), 2, cumprod), longest)[widths, ]
  log_mean <- function(sums) log(by_width(sums) / by_width(pairs))
  list(
    lost = 1 - by_width(by_window(carriers)) / by_width(census$calls) * widths,
    carriers = by_width(by_window(carriers)) / by_width(census$n_listed),
    linkage = 1 - log_mean(by_window(carriers * (carriers - 1))) / log_mean(by_chance * pairs)
  )
}
