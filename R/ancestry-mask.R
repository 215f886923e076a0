#' Mask haplotypes by local ancestry
#'
#' Leaves each admixed person only the parts of their genome that come from one ancestry, so that
#' [aspca()], [ancestry_sources()] and the F-statistics describe that ancestry alone. It splits
#' phased samples into haplotypes, and hides each wherever its ancestry is another or is unknown.
#'
#' * Samples are matched to calls by name. Every sample with calls is masked, even in a reference
#'   population, unless you name it in `references`.
#' * Samples without calls are references, and stay whole. An unphased one stays one diploid row.
#' * Masking twice hides what either mask hides.
#' * SNPs outside all calls stay for the references. [exclusions()] counts them.
#' * In human data, chromosome `X` matches `23`, and so on for PLINK's and EIGENSTRAT's numbers.
#'
#' @section Checks:
#' Calls that do not fit the genotypes would still give plausible results. So masking stops if:
#' * **The calls share no sample or no position with the genotypes.**
#' * **They are on another genome build.** It shows when neighbouring tracts all end at the same
#'   distance from a SNP.
#' * **They seem cut short.** A sample lacks an autosome that others have, or calls end over 1%
#'   before the other haplotypes' or before the SNPs. Selected tracts, calls of a single ancestry,
#'   and calls made on different sets of SNPs may end anywhere. See `allow_partial`.
#' * **Two ancestries have each other's names.** A swap on some chromosomes shows against the rest.
#'   A swap on all shows only if two reference populations bear the names of those ancestries.
#' * **The calls have another phase than the genotypes**, as when either was phased again. This is
#'   tested overall, in each sample and on each chromosome.
#'
#' The last two tests compare the three commonest ancestries. They need ten references that tell two
#' of those apart, and are silent otherwise. Populations named like the ancestries suffice for the
#' test of names.
#'
#' Masking warns if:
#' * **A sample seems to have lost its calls.** Others of its population have calls, or the calls
#'   spell its id with another case or punctuation. It would pass for a reference, so it is dropped,
#'   and listed by [exclusions()].
#' * **An autosome has no calls**, or the calls span under half of the SNPs.
#' * **Tracts of RFMix 2, Gnomix or FLARE do not end at SNPs.** That means another genome build, or
#'   merely other SNPs of the same build.
#'
#' `vignette("methods")` gives each test and its thresholds.
#'
#' @param x Phased genotypes: a path, a prefix, several paths or a genotypes object.
#' @param ancestry Calls: what [read_ancestry()] or [as_ancestry()] takes or returns. Not needed
#'   if `x` is the path of FLARE's output, which holds both genotypes and calls.
#' @param keep The ancestry to keep. Several are kept together, as one.
#' @param pops Population labels, as in [read_genotypes()].
#' @param ... Passed to [read_genotypes()] if `x` is a path.
#' @param side_by_side In place of `keep`: ancestries to set side by side as separate populations.
#'   Masked samples appear once for each, labelled like `PUR_EUR` and `PUR_NAT`; references appear
#'   once. A named list joins ancestries: `list(West = c("EUR", "MID"), AFR = "AFR")`.
#' @param min_posterior Hide calls with a lower posterior probability. The calls must have
#'   posteriors; for paths, they are looked for beside the calls.
#' @param trim How much to hide on the kept side of each switch to another ancestry, with its unit:
#'   `"2 cM"`, `"1 Mb"`, `"500 kb"` or `"100 bp"`. Nothing is trimmed at the ends of chromosomes, or
#'   between kept ancestries. Centimorgans come from the genotypes' map, or else from the calls.
#' @param references Samples or populations to leave whole, whether or not they have calls.
#' @param allow_partial If `TRUE`, calls that skip a chromosome or stop short are no error, and what
#'   they leave out is hidden.
#' @param check_phase If `FALSE`, skip the tests of the haplotypes' order and of the ancestries'
#'   names.
#' @param threads The number of threads; see [popgeom-package].
#' @return A genotypes object with one row per haplotype, in the order of the samples in `x`. It
#'   keeps the calls, for [ancestry_sources()].
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' calls <- read_ancestry(popgeom_example("msp"))
#' mask_ancestry(genotypes, calls, keep = "Forest", trim = "1 cM")
#' mask_ancestry(genotypes, calls, side_by_side = c("Forest", "Stone"))
#' @export
mask_ancestry <- function(x, ancestry = NULL, keep = NULL, pops = NULL, ..., side_by_side = NULL,
                          min_posterior = 0, trim = NULL, references = NULL,
                          allow_partial = FALSE, check_phase = TRUE, threads = NULL) {
  local_threads(threads)
  check_number(min_posterior, min = 0, max = 1)
  check_flag(allow_partial)
  check_flag(check_phase)
  parse_trim(trim)
  calls <- ancestry_from(ancestry %||% own_calls(x), min_posterior > 0)
  kept <- kept_ancestries(keep, side_by_side, calls$ancestries)
  x <- genotypes_from(x, pops, ...)
  x <- add_inputs(x, from = list(calls))
  calls <- fit_calls(calls, x)
  x <- drop_uncalled(x, calls, references)
  called <- has_calls(x$rows, calls, references)
  check_maskable(x$rows[called, ])
  grid <- call_grid(calls, x$snps, x$rows$id[called])
  check_build(calls, grid)
  check_coverage(x, called, calls, grid, allow_partial)
  if (check_phase) check_alleles_follow_calls(x, calls, called, grid)
  rule <- mask_rule(trim, min_posterior, x$snps, calls)
  release_tracts(n_tracts(calls))

  side <- haplotype_rows(x$rows, ifelse(called, length(kept), 1L))
  x <- split_haplotypes(x, side)
  called <- called[side$row]
  sites <- mask_sites(x, grid)
  hidden <- lapply(seq_along(kept), function(i) {
    hidden_ranges(x, which(called & side$copy == i), calls, kept[[i]], rule, grid, sites)
  })
  n_uncovered <- count_uncovered(x, which(called & side$copy == 1), calls, grid, sites)
  x <- add_exclusions(x, excluded_snps(n_uncovered, "no ancestry call (hidden in masked samples)"))
  x$mask <- join_masks(x$mask, if (length(hidden) > 1) join_by_name(hidden) else hidden[[1]])
  x$rows$masked <- x$rows$masked | called
  x$rows <- with_mask_record(
    x$rows, called,
    kept = vapply(kept, paste, "", collapse = "+")[side$copy],
    mask_rule = describe_mask(trim, min_posterior)
  )
  x <- add_masking(x, called, calls, unname(kept)[side$copy], trim, min_posterior)
  if (!is.null(side_by_side)) {
    prefix <- ifelse(is.na(x$rows$pop), "", paste0(x$rows$pop, "_"))
    x$rows$pop[called] <- paste0(prefix, names(kept)[side$copy])[called]
  }
  x
}

# The mask that leaves these haplotype `rows` only the ancestries `kept`, under a mask_rule().
hidden_ranges <- function(x, rows, calls, kept, rule = mask_rule(),
                          grid = call_grid(calls, x$snps, x$rows$id[rows]),
                          sites = mask_sites(x, grid)) {
  homologs <- grid_homologs(grid, lapply(x$rows[c("id", "haplotype")], `[`, rows))
  if (rule$min_permille > 0) check_posteriors(calls, homologs[unique(sites$chromosomes), ])
  .Call(C_hidden_ranges, core_job("Masking"), c(
    haplotype_calls(calls, homologs, sites), rule,
    list(rows = rows, kept = calls$ancestries %in% kept)
  ))
}

# For functions that mask only if they are given calls, and were not.
genotypes_as_they_are <- function(x, pops, ...) {
  masking <- intersect(...names(), names(formals(mask_ancestry)))
  if (length(masking)) {
    fail("argument", "{.arg {masking}} need{?s/} {.arg ancestry}, the calls to mask by.")
  }
  genotypes_from(x, pops, ...)
}

# `x`, if it names files that hold calls beside their genotypes.
own_calls <- function(x) {
  if (!is.character(x) || !all(format_by_name(x) == "flare")) {
    fail("argument", c(
      "Masking needs {.arg ancestry}, the calls to mask by.",
      i = "Only the path of FLARE's {.file .anc.vcf.gz} gives both genotypes and calls."
    ))
  }
  x
}

# For each mask to make, the ancestries that it keeps.
kept_ancestries <- function(keep, side_by_side, ancestries) {
  if (is.null(keep) == is.null(side_by_side) || is.list(keep)) {
    fail("argument", c(
      "Give either {.arg keep}, the ancestries to keep together, or {.arg side_by_side}, those to
       set apart as populations.",
      i = "The calls have {.val {ancestries}}."
    ))
  }
  sets <- if (is.null(keep)) as.list(side_by_side) else list(keep)
  if (!length(sets) || !all(lengths(sets) > 0, vapply(sets, is.atomic, NA))) {
    fail("argument", "Name at least one of the ancestries {.val {ancestries}}.")
  }
  labels <- vapply(lapply(sets, as_text), paste, "", collapse = "+")
  labels <- as_text(ifelse(nzchar(rlang::names2(sets)), rlang::names2(sets), labels))
  if (anyDuplicated(labels)) fail("argument", "{.arg side_by_side} must not repeat an ancestry.")
  stats::setNames(lapply(sets, function(set) {
    ancestries[sort(unique(match_known(as_text(set), ancestries, "ancestry")))]
  }), labels)
}

# The calls with the names and positions that their file lacks, and without the gaps that hold SNPs.
fit_calls <- function(calls, x) {
  if (!all(is_position(c(min(x$snps$pos, 0), max(x$snps$pos, 0))))) {
    fail("data", "Can't mask: every SNP needs a position from 0 to 2147483647.")
  }
  if (calls$anonymous) calls <- name_samples(calls, unique(x$rows$id[order(x$rows$slot)]))
  if (is_unplaced(calls)) calls <- place_calls(calls, snp_places(x))
  if (calls$undotted) calls$homologs$id <- with_dots(calls$homologs$id, unique(x$rows$id))
  if (!is.null(calls$steps)) calls <- place_steps(calls, x$snps)
  if (!length(calls$gaps$set)) {
    return(calls)
  }
  chromosomes <- unique(calls$homologs$chr)
  chr <- match_chromosomes(x$snps$chr, chromosomes, 0L)
  sorted <- order(chr, x$snps$pos)
  gap_chr <- match(calls$homologs$chr[match(calls$gaps$set, calls$homologs$gaps)], chromosomes, -1L)
  snps_up_to <- function(pos) count_up_to(gap_chr, pos, chr[sorted], x$snps$pos[sorted])
  cut_at_gaps(calls, snps_up_to(calls$gaps$end) > snps_up_to(calls$gaps$start - 1L))
}

# `ids` as `known` has them, where only one of those gives the id when its dots become `_`.
with_dots <- function(ids, known) {
  undotted <- chartr(".", "_", known)
  found <- match(ids, undotted, incomparables = undotted[duplicated(undotted)])
  ifelse(is.na(found), ids, known[found])
}

# The rows to come: each one's `row` in `rows`, which `copy` of it, and its `haplotype`.
haplotype_rows <- function(rows, copies = 1L) {
  splits <- is.na(rows$haplotype) & rows$phased
  size <- 1L + splits
  row <- rep.int(seq_along(size), size * copies)
  within <- sequence(size * copies) - 1L
  list(
    row = row, copy = within %/% size[row] + 1L,
    haplotype = ifelse(splits[row], within %% 2L + 1L, rows$haplotype[row])
  )
}

split_haplotypes <- function(x, rows = haplotype_rows(x$rows)) {
  x <- select_genotypes(x, rows = rows$row)
  x$rows$slot <- x$rows$slot + (is.na(x$rows$haplotype) & rows$haplotype %in% 2L)
  x$rows$haplotype <- rows$haplotype
  x
}

# Hides what either mask hides.
join_masks <- function(old, new) {
  if (!length(old$row)) {
    return(new)
  }
  both <- Map(c, old[names(new)], new)
  row <- c(both$row, both$row)
  edge <- c(both$from, both$to)
  sorted <- order(row, edge, method = "radix")
  opens <- sorted <= length(both$row)
  depth <- cumsum(2L * opens - 1L)
  first <- sorted[opens & depth == 1]
  list(row = row[first], from = edge[first], to = edge[sorted[depth == 0]])
}

# `rows` with columns of text, `...`, that tell how the `called` ones were masked. A second mask is
# recorded after the first.
with_mask_record <- function(rows, called, ...) {
  record <- list(...)
  for (name in names(record)) {
    old <- rows[[name]] %||% rep(NA_character_, nrow(rows))
    new <- rep_len(record[[name]], nrow(rows))
    rows[[name]] <- ifelse(called, ifelse(is.na(old) | old == new, new, paste(old, "&", new)), old)
  }
  rows
}
