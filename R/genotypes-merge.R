#' Merge sets of samples
#'
#' Puts the samples of two or more data sets together, such as new genomes and a reference panel.
#' The result has the SNPs that every set has or, with `all = TRUE`, those that any set has. Masks,
#' phase and metadata are kept.
#'
#' SNPs are matched by chromosome and position (`chr1` equals `1`), and then by their alleles. If a
#' set has the alleles swapped, on the other strand, or both, its genotypes are recoded to count the
#' allele of the first set. If it gives no alleles, it is taken to count that allele already. A
#' message gives the number of SNPs in each case.
#'
#' A/AT and AT/A may be one indel with swapped alleles, or two variants. They are matched only if
#' the two sets also have swapped alleles at other SNPs.
#'
#' @section Different genome builds:
#' `by = "id"` matches SNPs by their ids, such as rs numbers, and needs no liftover. The result has
#' the positions of the first set that has any. A set without positions is always matched by id.
#'
#' Otherwise the merge stops if the builds seem to differ: if most shared rs ids have different
#' positions, if over a quarter of the shared sites have other alleles, or if under 1% of the
#' smaller set's sites are shared. With `all = TRUE`, the last is only a warning.
#'
#' @section Several arrays:
#' Different arrays may share few SNPs. With `all = TRUE` a sample is missing at the SNPs that its
#' set lacks, and [aspca()] uses every call. The sets must be on one build. Variants with other
#' alleles at one site stay apart. An A/T or C/G SNP whose strand is in doubt keeps only the calls
#' of the first set that has it. SNPs that the first genetic map lacks are interpolated on it.
#'
#' A PC may show an array's errors instead of ancestry. The fit can tell the two apart if some
#' population was typed on several arrays, and then gives the PC the kind `"missingness"`. If each
#' population is on one array, it can only point out the PCs that separate the arrays. Look at them
#' with `autoplot(fit, colour = "set")`.
#'
#' An F-statistic uses the SNPs that its populations share, so its size depends on how those were
#' ascertained. For statistics that you will compare, merge with `all = FALSE`.
#'
#' @section Memory and files:
#' A merge is a view of its sets, so a few samples can join a reference panel of any size. Sets that
#' are read from files are held in memory while they fit in `maxmem`, the smallest first. The
#' others stay in their files, which a message names. The merge then needs those files, even after
#' [saveRDS()], and stops with an error if one has gone or changed. To do without them, give
#' `maxmem = Inf`, or write the merge with [write_genotypes()].
#'
#' @param ... Two or more sets, or a list of them: genotypes, masked or not, or paths. No sample id
#'   may be in two of them. Names, as in `HO = a, Omni = b`, become the names of the sets.
#' @param all Whether to keep the SNPs that only some of the sets have.
#' @param by Whether to match SNPs by `"position"` or by `"id"`.
#' @param ambiguous What to do with A/T and C/G SNPs, whose alleles cannot show a strand flip.
#'   `"auto"` drops them if at least 0.1% of the other SNPs are flipped, and keeps them otherwise.
#' @param maxmem The most genotypes to copy into memory, in megabytes, at 4 bits per diploid
#'   genotype. A set past 64 GB is never copied: that is an error.
#' @return A genotypes object with the rows of each set in turn. Its SNPs are in the order of the
#'   first set. With `all = TRUE`, or if the first set has no positions, they are sorted.
#'
#'   The column `set` of [sample_table()] tells where each sample came from: the name that you gave,
#'   or `"set 1"`, `"set 2"` and so on. When a merge is merged again, its sets stay apart, and only
#'   sets that you gave the same name become one. [exclusions()] counts the SNPs that each set lost,
#'   with the set's name after the reason.
#' @examples
#' x <- read_genotypes(popgeom_example("plink"))
#' merged <- merge_genotypes(panel = x[1:10, ], new = x[11:30, 1:500])
#' exclusions(merged)
#' merge_genotypes(x[1:10, 301:900], x[11:30, 1:500], all = TRUE)
#' @export
merge_genotypes <- function(..., all = FALSE, by = c("position", "id"),
                            ambiguous = c("auto", "drop", "keep"), maxmem = 32) {
  check_flag(all)
  by <- check_choice(by, c("position", "id"))
  ambiguous <- check_choice(ambiguous, c("auto", "drop", "keep"))
  check_number(maxmem, min = 0)
  sets <- sets_to_merge(list(...))
  ids <- unlist(lapply(sets, function(set) unique(set$rows$id)), use.names = FALSE)
  if (anyDuplicated(ids)) {
    fail("data", c(
      "More than one set has the sample{?s} {.val {unique(ids[duplicated(ids)])}}.",
      i = "Keep each in one set: {.code subset(y, !id %in% sample_table(x)$id)}."
    ))
  }
  aligned <- align_snps(unname(sets), all, by == "id", ambiguous)
  sets <- with_set_names(sets, aligned$lost)
  merged <- join_rows(sets, aligned$swapped, aligned$at, aligned$snps)
  merged$stores[[1]]$parts <- hold_small_parts(merged$stores[[1]]$parts, maxmem)
  do.call(add_exclusions, c(list(merged), lapply(sets, exclusions)))
}

# Genotypes, under the user's names or "". The names `x` and `y` only give the order.
sets_to_merge <- function(sets) {
  if (length(sets) == 1 && rlang::is_bare_list(sets[[1]])) sets <- sets[[1]]
  names(sets) <- as_utf8(rlang::names2(sets))
  is_set <- vapply(sets, inherits, NA, c("popgeom_genotypes", foreign_classes))
  odd <- match(FALSE, is_set | vapply(sets, is.character, NA))
  if (length(sets) < 2 || !is.na(odd)) {
    fail("argument", c(
      "Give two or more sets to merge, as genotypes or paths.",
      x = if (!is.na(odd)) "Argument {odd} is {.obj_type_friendly {sets[[odd]]}}.",
      i = "Name {.arg all}, {.arg by}, {.arg ambiguous} and {.arg maxmem} in full."
    ))
  }
  sets <- sets[order(names(sets) != "x")]
  stats::setNames(lapply(sets, genotypes_from), sub("^[xy]$", "", names(sets)))
}

# The `sets` with their column `set`, and with the SNPs that each `lost` among its exclusions. The
# numbers of one that is itself a merge move up past those of the sets before it.
with_set_names <- function(sets, lost) {
  n_before <- 0L
  for (i in seq_along(sets)) {
    set <- sets[[i]]
    dropped <- exclusions(set)
    former <- set$rows[["metadata"]][["set"]]
    labels <- unique(paste(former %||% "set 1"))
    text <- c(labels, dropped$reason)
    places <- gregexpr("(?<=\\bset )[0-9]{1,6}\\b", text, perl = TRUE)
    numbers <- lapply(regmatches(text, places), as.integer)
    regmatches(text, places) <- lapply(numbers, `+`, n_before)
    n_before <- n_before + max(length(labels), unlist(numbers))
    dropped$reason <- utils::tail(text, nrow(dropped))
    renamed <- text[seq_along(labels)]
    name <- names(sets)[[i]]
    if (nzchar(name)) renamed <- if (length(labels) > 1) paste0(name, ": ", renamed) else name
    is_untagged <- c(dropped$kind == "snp" & is.null(former), rep(TRUE, NROW(lost[[i]])))
    dropped <- rbind(dropped, lost[[i]])
    dropped$reason[is_untagged] <- paste0(dropped$reason[is_untagged], " (", toString(renamed), ")")
    set$rows$metadata <- set$rows[["metadata"]] %||% set$rows[0]
    set$rows$metadata$set <- rep_len(renamed[match(paste(former %||% labels), labels)], nrow(set))
    sets[[i]] <- `attr<-`(set, "exclusions", dropped)
  }
  unname(sets)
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
