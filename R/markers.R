# The haplotypes of short windows, as 0/1 markers that any analysis can take for SNPs.

blank_population <- "blank"

#' Markers whose frequencies mix as those of populations do
#'
#' A haplotype too rare to list counts as zeros. As a gap, it would make a diverse source lose more
#' of its share than the others. Errors of phase or genotype then scale a row's markers down, as if
#' it were mixed with the `blank_population`, whose two rows are added and carry nothing.
#' @noRd
mixing_markers <- function(x) {
  windows <- haplotype_windows(x)
  blank <- select_genotypes(x, 1L)
  pops <- c(x$rows$pop, blank_population, blank_population)
  x <- stack_layers(list(x, blank, blank))
  x$rows$pop <- pops
  x$rows$id[pops == blank_population] <- c("<blank 1>", "<blank 2>")
  window_markers(x, windows, n_blank = 2L * row_ploidy(blank$rows))$genotypes
}

#' The markers of given windows
#'
#' A row lacks a window's markers unless it carries one of them. So errors of phase or genotype,
#' which mostly make new haplotypes, cost a row calls and do not move it.
#'
#' @param windows From `haplotype_windows()` or `out_of_sample_axes()`.
#' @param shared The windows' SNP (`x`) behind each SNP of `x`, and whether it is `swapped`; NULL if
#'   `x` has the SNPs from which the windows were made.
#' @param maxmem Megabytes. Larger markers go to a temporary file, until the user's call ends.
#' @param n_blank As in `pg_markers`.
#' @param weights The weight of each slot in the frequencies.
#' @return What `pg_marker_counts` holds, and `genotypes` with the rows of `x` and its mask applied.
#'   A marker has the place of its window's first SNP.
#' @noRd
window_markers <- function(x, windows, maxmem = 8000, shared = NULL, n_blank = 0, weights = 1) {
  check_phased(x)
  shared <- shared %||% list(x = seq_len(ncol(x)), swapped = logical(ncol(x)))
  snps <- match(windows$snps, shared$x)
  ploidy <- row_ploidy(x$rows)
  stride <- 2 * ((sum(ploidy) + 7) %/% 8)
  ends <- cumsum(windows$n_haplotypes)
  is_spilled <- stride * length(windows$haplotypes) > 1e6 * maxmem
  piece <- (ends * stride) %/% if (is_spilled) max(1e6 * maxmem, 1e6) else 2^30
  n_reserve <- windows[["n_reserve"]] %||% integer(length(ends))
  counts <- list(squares = 0, freedom = 0)
  mark <- function(chosen) {
    sizes <- windows$sizes[chosen]
    own <- snps[sum(windows$sizes[seq_len(chosen[[1]] - 1)]) + seq_len(sum(sizes))]
    starts <- c(0L, cumsum(windows$n_haplotypes[chosen]))
    n <- starts[[length(starts)]]
    args <- c(window_source(x, own, sizes, shared$swapped), list(
      marker_starts = starts, haplotypes = windows$haplotypes[max(ends[chosen]) - n + seq_len(n)],
      n_reserve = n_reserve[chosen], n_blank = as.integer(n_blank),
      slot_weights = rep_len(as.double(weights), sum(ploidy))
    ))
    found <- .Call(C_mark_haplotypes, core_job("Marking haplotypes"), args)
    counts <<- list(
      squares = counts$squares + found$squares, freedom = counts$freedom + found$freedom,
      frequencies = c(counts$frequencies, found$frequencies),
      n_carriers = c(counts$n_carriers, found$n_carriers)
    )
    new_store("planes", 4 * stride, n, stride, bytes = found$records)
  }
  pieces <- unname(split(seq_along(ends), match(piece, unique(piece))))
  stores <- if (is_spilled) list(spilled_store(pieces, mark)) else lapply(pieces, mark)
  x$rows$slot <- cumsum(ploidy) - ploidy
  records <- seq_along(windows$haplotypes) - 1L
  c(counts, list(genotypes = new_genotypes(x$rows, marker_table(windows), stores, records)))
}

# The window of each marker.
marker_windows <- function(windows) rep.int(seq_along(windows$sizes), windows$n_haplotypes)

# The markers' table of "SNPs".
marker_table <- function(windows) {
  unknown <- rep(NA_character_, length(windows$haplotypes))
  places <- lapply(windows$places, rep.int, windows$n_haplotypes)
  new_snps(c(places, list(id = unknown, a1 = unknown, a2 = unknown))[snp_columns])
}

# What pg_windows holds. `snps` has the SNP of `x` at each place of each window, or NA.
window_source <- function(x, snps, sizes, swapped = logical(ncol(x))) {
  is_present <- !is.na(snps)
  snps <- snps[is_present]
  source <- block_source(x)
  source$records <- source$records[snps]
  list(
    source = source, sizes = sizes, starts = c(0L, cumsum(is_present)[cumsum(sizes)]),
    places = sequence(sizes, 0L)[is_present], swapped = as.integer(swapped[snps])
  )
}

# One store in a temporary file, of the stores that `make` gives for the `pieces`.
spilled_store <- function(pieces, make) {
  cache <- claim_cache(rlang::new_environment(list(size = 0)))
  on_exit_of(calling_frame(), function() delete_cache(cache))
  for (piece in pieces) append_to_cache(cache, make(piece))
  n_records <- sum(store_numbers(cache$stores, "n_records"))
  c(cache$stores[[1]][c("codec", "n_slots")], list(n_records = n_records, cache = cache))
}

check_phased <- function(x) {
  if (all(x$rows$phased)) {
    return(invisible())
  }
  ids <- cli::cli_vec(unique(x$rows$id[!x$rows$phased]), list(`vec-trunc` = 5))
  fail("data", c(
    "Can't use haplotypes as markers: {count_of(length(ids), 'sample')}
     {cli::qty(length(ids))}{?is/are} not phased.",
    x = "Unphased: {.val {ids}}.",
    i = "Give phased VCF, BCF or pgen files: PLINK 1 and EIGENSTRAT files hold no phase.",
    i = "Or leave these samples out, or use {.code markers = \"snps\"}."
  ))
}
