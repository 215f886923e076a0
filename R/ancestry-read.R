#' Read local-ancestry calls
#'
#' Reads which ancestry each stretch of each haplotype has, as RFMix, Gnomix, XGMix, FLARE or
#' another program called it. Give the result to [mask_ancestry()], [aspca()] or
#' [ancestry_sources()]. One reading serves every ancestry and threshold.
#'
#' * The format is found from the files. They may be gzipped, and split by chromosome or by sample.
#' * Samples and ancestries are matched by name, so each file may have its own codes.
#' * `chr1` is the same as `1`. Ancestry names that differ only in case or surrounding spaces are
#'   the same too. Ids are text, so `007` and `NA` stay as they are.
#' * A position that no call covers has unknown ancestry, and is masked.
#' * Memory grows with the number of tracts, not with the size of the files.
#'
#' @section Formats:
#' **RFMix 2, `.msp.tsv`.** `ID.0` is haplotype 1, the allele left of `|`. Where a row's `epos` is
#' the next row's `spos`, that position belongs to the next row; otherwise `epos` is included.
#'
#' **RFMix 2, `.fb.tsv`.** Beside the `.msp.tsv` of the same name, it gives each call's posterior,
#' which is 0 where another ancestry is more probable. Alone, it gives the most probable ancestry
#' from its first point to its last. The file has values only at some SNPs. As in RFMix, they change
#' at the SNP midway between two of those, rounded down. That SNP is looked up in `snps`, or in the
#' genotypes when they are masked. Until then, SNPs are taken to be evenly spaced.
#'
#' **Gnomix `.msp` and `.fb`; XGMix `.msp.tsv` and `.fb.tsv`.** Windows include both ends, and
#' positions between windows are unknown (see `fill_gaps`). Probabilities are joined by row to the
#' `.msp` file beside them. If Gnomix corrected the phase, mask its `query_file_phased.vcf`.
#'
#' **Gnomix's BED files**, `ID_0.bed` and `ID_1.bed` in `query_results_bed`. Give one such directory
#' for each chromosome. A tract spans the gaps between its windows. Gnomix writes `_` for each `.`
#' of an id, which masking undoes.
#'
#' **FLARE, `.anc.vcf.gz`.** A tract runs from its first marker to its last. It has posteriors if
#' FLARE ran with `probs=true`. The same file also gives the genotypes.
#'
#' **RFMix 1, `.Viterbi.txt` and `.ForwardBackward.txt`.** These hold no names or positions: give
#' `samples`, `snps` and `ancestries`, or mask genotypes that have exactly the same samples and
#' SNPs in the same order. After `PopPhased`, those are the `allelesRephased` file of the same
#' iteration, which [read_genotypes()] reads.
#'
#' **Tract BED (ancestry_pipeline, Tracts).** One file per haplotype, named like `ID_A.bed` and
#' `ID_B.bed` or `ID_anc_A_cM.bed`, with chromosome, start, end, ancestry and optionally both ends
#' in cM. Both ends are included, but a start that equals the previous end is not, as in standard
#' BED. `UNK` and `UNKNOWN` are unknown. Further columns `Fbk` and `Confidence` give posteriors.
#'
#' **One table for a cohort**, under any name, with a header and a row per tract. Its columns are
#' those of [as_ancestry()], in any order, or have usual names such as `sample`, `hap`, `chrom`,
#' `begin` and `stop`. Haplotypes are 1 and 2, 0 and 1, or A and B; without their column, ids end
#' like `ID_A` or `ID.0`. Ends are read as in tract BED, and an empty or `NA` ancestry is unknown.
#'
#' **Loter**, as text or `.npy`: a matrix with two rows per sample and a column per SNP. Ancestries
#' are named `"0"`, `"1"` and so on, in the order of its references. It holds no names or positions:
#' see RFMix 1. Loter's phase correction changes the haplotypes without writing them, so calls for
#' masking must be made without it.
#'
#' **haptools, `.bp`.** `ID_1` and `ID_2` open haplotypes. A tract starts after the previous end.
#'
#' **admix-kit, `.lanc`.** Samples and positions come from the `.psam` and `.pvar` of the same name,
#' or from `samples` and `snps`. Ancestries are named `"0"`, `"1"` and so on.
#'
#' **PCAmask, `.vit`.** One row per haplotype, named like `ID_A` and `ID_B`; `-9` is unknown. The
#' `.markers` file of the same name, or one given in `path`, lists each window's markers, which are
#' matched to SNP ids. [read_genotypes()] reads the Beagle files. This layout follows public
#' pipelines that prepare PCAmask's input.
#'
#' **PCAdmix, `.vit.txt` and `.markers.txt`.** The same, but ancestries count from 0, in the order
#' of `-anc`.
#'
#' @section Limits:
#' Positions go up to 2,147,483,647, and so does the number of tracts. A line may have 256 MB.
#' Posteriors are rounded down to 0.01, or to 0.001 above 0.99; those in tables of tracts, to 0.001.
#' So thresholds such as 0.9, 0.95 and 0.999 are exact, and finer ones are in effect rounded up.
#'
#' @param path Files, or a directory that holds the calls of one program.
#' @param ... Not used.
#' @param posteriors If `TRUE`, also read the probability file beside each file of calls, and
#'   FLARE's posteriors, for `min_posterior` in [mask_ancestry()]. Probability files named in
#'   `path` are always read.
#' @param ancestries New names for the ancestries: in the order of their codes, or named by the old
#'   ones, as in `c("0" = "EUR", "1" = "AFR")`. Ancestries given one name become one.
#' @param samples For RFMix 1, Loter and admix-kit: the sample ids, in the file's order.
#' @param snps For formats without positions, and RFMix 2's posteriors: the SNPs that the calls were
#'   made on, as genotypes, their path, or a data frame with `chr` and `pos`. A file for one
#'   chromosome takes the chromosome that has its number of SNPs.
#' @param fill_gaps If `TRUE`, positions between two windows of a `.msp` file that have the same
#'   ancestry take that ancestry. With genotypes that are denser than the windows' SNPs, this keeps
#'   masks small and analyses fast.
#' @param threads The number of threads; see [popgeom-package].
#' @return Calls, with methods for `print()`, [as.data.frame()][as_ancestry] and
#'   [autoplot()][autoplot.popgeom_ancestry].
#' @examples
#' calls <- read_ancestry(popgeom_example("msp"))
#' calls
#' head(as.data.frame(calls))
#' @export
read_ancestry <- function(path, ..., posteriors = FALSE, ancestries = NULL, samples = NULL,
                          snps = NULL, fill_gaps = FALSE, threads = NULL) {
  local_threads(threads)
  check_no_dots(...)
  check_flag(posteriors)
  check_flag(fill_gaps)
  files <- describe_call_files(call_paths(path, posteriors))
  snps <- snp_places(snps)
  of_format <- function(formats) lapply(files, `[`, files$format %in% formats)
  table_fields <- c("path", "separator", "header", "next_line")
  parts <- c(
    read_wide_calls(of_format(wide_formats)),
    read_beds(of_format("bed")),
    .mapply(read_tract_table, of_format("table")[table_fields], NULL),
    lapply(of_format("npy")$path, read_loter_npy),
    unname(Map(read_breakpoints, of_format("bp")$path, of_format("bp")$separator)),
    lapply(of_format("lanc")$path, read_lanc, samples, snps),
    lapply(of_format("flare")$path, read_flare, posteriors)
  )
  parts <- lapply(parts, identify_calls, samples, snps, alone = length(parts) == 1)
  if (fill_gaps) parts <- lapply(parts, replace, "gaps", list(NULL))
  release_tracts(sum(vapply(parts, n_tracts, 0)))
  calls <- bind_calls(parts)
  rm(parts)
  add_inputs(rename_ancestries(join_homologs(calls), ancestries), files$path)
}

# What mask_ancestry() and others call on their paths, table or calls.
ancestry_from <- function(ancestry, posteriors = FALSE) {
  if (is.character(ancestry)) {
    return(read_ancestry(ancestry, posteriors = posteriors))
  }
  check_class(ancestry, c("popgeom_ancestry", "data.frame"), "paths, calls or a table of tracts")
  as_ancestry(ancestry)
}

snp_places <- function(snps) {
  if (is.character(snps) || is_genotypes(snps)) {
    x <- genotypes_from(snps)
    snps <- x$snps[order(x$records), ]
  }
  is_table <- is.data.frame(snps) && "chr" %in% names(snps) && are_positions(snps[["pos"]])
  if (!is.null(snps) && !is_table) {
    fail("argument", "{.arg snps} must be genotypes or a table with {.field chr} and {.field pos}.")
  }
  snps
}

# Gives names and positions to calls whose file has none.
identify_calls <- function(calls, samples, snps, alone) {
  if (calls$anonymous && !is.null(samples)) calls <- name_samples(calls, samples)
  if (is_unplaced(calls) && !is.null(snps)) calls <- place_calls(calls, snps)
  if (!is.null(calls$steps) && !is.null(snps)) calls <- place_steps(calls, snps)
  if (is_unplaced(calls) && !alone) {
    fail("argument", c(
      "Can't join files of calls that have no positions.",
      i = "Give {.arg snps}, or read one file. Of RFMix 1, read one iteration."
    ))
  }
  calls
}

name_samples <- function(calls, samples) {
  placeholders <- unique(calls$homologs$id)
  if (length(samples) != length(placeholders) || anyNA(samples) || anyDuplicated(samples)) {
    fail("data", c(
      "The calls are for {count_of(length(placeholders), 'unnamed sample')}, but there are
       {count_of(length(unique(samples)), 'id')} to match them with.",
      i = "Give {.fn read_ancestry} their ids in the file's order, as {.arg samples}."
    ))
  }
  calls$homologs$id <- as_text(samples)[match(calls$homologs$id, placeholders)]
  calls$anonymous <- FALSE
  calls
}

rename_ancestries <- function(calls, new = NULL) {
  names <- trimws(calls$ancestries, whitespace = "[\\h\\v]")
  names <- names[match(tolower(names), tolower(names))]
  if (anyDuplicated(names)) {
    cli::cli_inform("Names that differ only by spaces or case are read as one ancestry:
                     {.val {unique(names[duplicated(names)])}}.")
  }
  if (!is.null(new)) {
    is_short <- !rlang::is_named(new) && length(new) < length(names)
    if (!is.character(new) || anyNA(new) || is_short) {
      fail("argument", "{.arg ancestries} must give a name for each of {.val {names}}.")
    }
    old <- if (rlang::is_named(new)) as_text(names(new)) else names[seq_along(new)]
    new <- stats::setNames(as_text(new), old)
    match_known(names(new)[!is.na(names(new))], names, "ancestry")
    names <- ifelse(names %in% names(new), unname(new)[match(names, names(new))], names)
  }
  calls$ancestries <- names
  calls <- conformed(calls, unique(names), FALSE, 0L)
  calls$ancestries <- unique(names)
  calls
}
