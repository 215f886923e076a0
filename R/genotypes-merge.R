#' Merge sets of samples
#'
#' Joins the samples of two or more data sets, at the SNPs that all of them have or at all their
#' SNPs. Masks, phase and the samples' other columns are kept.
#'
#' SNPs are matched on chromosome and position (`chr1` equals `1`), or on id if a set has no
#' positions. Genotypes are recoded to count the allele of `x` where the alleles are swapped, on
#' the other strand, or both. SNPs with other alleles do not match. Where a set gives no alleles, it
#' is taken to count the same one. A message gives the number of SNPs in each case. An indel
#' counts as swapped only if SNPs are too, since A/AT and AT/A may be two variants.
#'
#' It is an error if the sets seem to be on different genome builds: if most shared rs ids have
#' different positions, over a quarter of the shared sites have other alleles, or under 1% of the
#' smaller set's sites are shared. With `all = TRUE`, the last is only a warning.
#'
#' @section Several arrays:
#' Different arrays may share few SNPs. With `all = TRUE` a sample is missing at the SNPs that its
#' set lacks, and [aspca()] uses every call. Variants with other alleles at one site stay apart. An
#' A/T or C/G SNP whose strand is in doubt keeps only the calls of the first set that has it. SNPs
#' that the first genetic map lacks are placed on it by their positions.
#'
#' An array's own errors can take a PC. If some populations are in more than one set, such a PC has
#' the kind `"missingness"`. If none is, the fit names the PCs that lie between the sets: look at
#' `autoplot(fit, colour = "set")`. An F-statistic
#' uses the SNPs that its populations share, so its size depends on how those were ascertained. For
#' statistics that are to be compared, merge with `all = FALSE`.
#'
#' @section Memory and files:
#' A merge is a view of its sets, so a few samples can join a reference panel of any size. Sets that
#' are read from files are held in memory while they fit in `maxmem`, the smallest first. The
#' others stay in their files, which a message names. The merge then needs those files, even after
#' [saveRDS()], and stops with an error if one has gone or changed. To do without them, give
#' `maxmem = Inf`, or write the merge with [write_genotypes()].
#'
#' @param x,y,... Genotypes, masked or not, or paths. No sample id may be in two of them.
#' @param all Whether to keep the SNPs that only some of the sets have.
#' @param ambiguous What to do with A/T and C/G SNPs, whose alleles cannot show a strand flip.
#'   `"auto"` drops them if at least 0.1% of the other SNPs are flipped, and keeps them otherwise.
#' @param maxmem The most genotypes to copy into memory, in megabytes, at 4 bits per diploid
#'   genotype. A set past 64 GB is never copied: that is an error.
#' @return A genotypes object with the rows of each set in turn. It has the SNP table and order of
#'   `x`; with `all = TRUE`, the SNPs are sorted by chromosome and position. The samples' column
#'   `set` is `"set 1"`, `"set 2"` and so on, unless they already had one, as from an earlier merge.
#'   [exclusions()] counts the SNPs that each set lost. The reasons of `y` end in `(set 2)`, and so
#'   on.
#' @examples
#' x <- read_genotypes(popgeom_example("plink"))
#' merged <- merge_genotypes(x[1:10, ], x[11:30, 1:500])
#' exclusions(merged)
#' merge_genotypes(x[1:10, 301:900], x[11:30, 1:500], all = TRUE)
#' @export
merge_genotypes <- function(x, y, ..., all = FALSE, ambiguous = c("auto", "drop", "keep"),
                            maxmem = 32) {
  check_flag(all)
  ambiguous <- check_choice(ambiguous, c("auto", "drop", "keep"))
  check_number(maxmem, min = 0)
  sets <- lapply(unname(list(x, y, ...)), genotypes_from)
  ids <- unlist(lapply(sets, function(set) unique(set$rows$id)))
  if (anyDuplicated(ids)) {
    fail("data", c(
      "More than one set has the sample{?s} {.val {unique(ids[duplicated(ids)])}}.",
      i = "Keep each in one set: {.code y[!sample_table(y)$id %in% sample_table(x)$id, ]}."
    ))
  }
  aligned <- align_snps(sets, all, ambiguous)
  merged <- join_rows(with_set_column(sets), aligned$swapped, aligned$at, aligned$snps)
  merged$stores[[1]]$parts <- hold_small_parts(merged$stores[[1]]$parts, maxmem)
  dropped <- Map(function(set, lost, i) {
    dropped <- rbind(exclusions(set), lost)
    is_marked <- dropped$kind == "snp" & i > 1
    dropped$reason[is_marked] <- sprintf("%s (set %d)", dropped$reason[is_marked], i)
    dropped
  }, sets, aligned$lost, seq_along(sets))
  do.call(add_exclusions, c(list(merged), dropped))
}

# Gives the sets that have no column `set` the first numbers that the others do not use.
with_set_column <- function(sets) {
  labels <- lapply(sets, function(set) unique(set$rows[["metadata"]][["set"]]))
  used <- unlist(lapply(labels, as.character))
  free <- setdiff(paste("set", seq_len(length(used) + length(sets))), used)
  lacking <- which(vapply(labels, is.null, NA))
  sets[lacking] <- Map(function(set, label) {
    column <- new_metadata(list(set = rep(label, nrow(set))))
    set$rows$metadata <- updated_metadata(set$rows[["metadata"]], column)
    set
  }, sets[lacking], free[seq_along(lacking)])
  sets
}

# Copies into memory, within `maxmem`, the parts that need a file or are a small cut of a large
# object, and tells of the files that the others need.
hold_small_parts <- function(parts, maxmem) {
  files_of <- function(part) unlist(lapply(plain_stores(part), `[[`, "path"))
  sizes <- vapply(parts, copied_bytes, 0)
  held <- vapply(parts, function(part) sum(lengths(lapply(part$stores, `[[`, "bytes"))), 0)
  chosen <- intersect(order(sizes), which(lengths(lapply(parts, files_of)) > 0 | held > 2 * sizes))
  chosen <- chosen[cumsum(sizes[chosen]) <= 1e6 * maxmem]
  parts[chosen] <- lapply(parts[chosen], with_own_records)
  files <- unique(unlist(lapply(parts, files_of)))
  if (length(files)) {
    cli::cli_inform(c(i = "The merge reads from {.file {files}}: keep {?that file/those files}."))
  }
  parts
}
