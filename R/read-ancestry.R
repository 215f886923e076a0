#' Read local-ancestry calls
#'
#' Reads the output of RFMix, Gnomix, XGMix, FLARE and other programs into one table of tracts,
#' which serves any number of ancestries and thresholds in [mask_ancestry()]. Wide files are
#' streamed, so memory grows with the number of tracts and not with the size of the file.
#'
#' Files may be split by chromosome or by sample, and may be compressed with gzip. Samples and
#' ancestries are matched by name, each file through its own codes; `chr1` equals `1`; ids are text,
#' so `007` and `NA` stay as they are. Ancestry names that differ only by surrounding spaces are one
#' ancestry. A position that no call covers is unknown, and is masked.
#'
#' @section Formats:
#' **RFMix 2, `.msp.tsv`.** `ID.0` is haplotype 1, the allele left of `|`. Where a row's `epos` is
#' the next row's `spos`, that position belongs to the next row; otherwise `epos` is included.
#'
#' **RFMix 2, `.fb.tsv`.** Together with the `.msp.tsv` of the same name, it gives the posterior of
#' each call (0 where another ancestry is more probable). Alone, it gives the most probable
#' ancestry, from its first point to its last. A position takes the values of the nearest point.
#'
#' **Gnomix `.msp` and `.fb`; XGMix `.msp.tsv` and `.fb.tsv`.** Windows include both ends, and
#' positions between windows are unknown (see `fill_gaps`). Probabilities are joined by row to the
#' `.msp` file beside them. If Gnomix corrected the phase, mask its `query_file_phased.vcf`.
#'
#' **FLARE, `.anc.vcf.gz`.** A tract runs from its first marker to its last. Posteriors are read if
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
#' BED. `UNK` and `UNKNOWN` are unknown. Columns `Fbk` and `Confidence` give posteriors.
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
#' @section Limits:
#' Positions go up to 2,147,483,647, and so does the number of tracts. A line may have 256 MB.
#' Posteriors of wide files are rounded down to 0.01, or to 0.001 above 0.99, so thresholds such as
#' 0.9, 0.95 and 0.999 are exact and others are rounded up.
#'
#' @param path Files, or a directory that holds the calls of one program.
#' @param ... Not used.
#' @param posteriors If `TRUE`, also read the probability file beside each file of calls, for
#'   `min_posterior` in [mask_ancestry()]. Probability files named in `path` are always read.
#' @param ancestries New names for the ancestries: in the order of their codes, or named by the old
#'   ones, as in `c("0" = "EUR", "1" = "AFR")`. Ancestries given one name become one.
#' @param samples For RFMix 1 and admix-kit: the sample ids, in the file's order.
#' @param snps For RFMix 1, admix-kit and PCAmask: the SNPs that the calls were made on, as
#'   genotypes, their path, or a data frame with `chr` and `pos`. A file for one chromosome takes
#'   the chromosome that has its number of SNPs.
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
  if (...length()) fail("argument", "Unknown or unnamed argument in {.arg ...}: {...names()}")
  check_flag(posteriors)
  check_flag(fill_gaps)
  files <- describe_call_files(call_paths(path, posteriors))
  snps <- snp_places(snps)
  wide <- files$format %in% wide_formats
  parts <- c(
    read_wide_calls(lapply(files, `[`, wide), threads),
    read_beds(files$path[files$format == "bed"]),
    lapply(files$path[files$format == "bp"], read_breakpoints),
    lapply(files$path[files$format == "lanc"], read_lanc, samples, snps),
    lapply(files$path[files$format == "flare"], function(path) {
      calls_from_table(read_flare_calls(path, posteriors, threads), quoted_path(path))
    })
  )
  parts <- lapply(parts, identify_calls, samples, snps, alone = length(parts) == 1)
  calls <- rename_ancestries(bind_calls(parts), ancestries)
  if (fill_gaps) calls["gaps"] <- list(NULL)
  calls
}

# What mask_ancestry() and others call on their paths, table or calls.
ancestry_from <- function(ancestry, posteriors = FALSE, threads = NULL) {
  if (is.character(ancestry)) {
    return(read_ancestry(ancestry, posteriors = posteriors, threads = threads))
  }
  check_class(ancestry, c("popgeom_ancestry", "data.frame"), "paths, calls or a table of tracts")
  if (is.data.frame(ancestry)) calls_from_table(ancestry, "`ancestry`") else ancestry
}

quoted_path <- function(path) paste0("'", path, "'")

# How each format's file names end, before any ".gz".
call_endings <- c(
  msp = "msp([.](tsv|csv|txt))?", fb = "fb([.](tsv|csv|txt))?", viterbi = "viterbi([.]txt)?",
  forward = "forwardbackward([.]txt)?", vit = "vit([.]txt)?", markers = "markers([.]txt)?",
  bed = "bed", bp = "bp", lanc = "lanc", flare = "anc[.]vcf"
)

ending_pattern <- function(endings) paste0("(?i)[.](", paste(endings, collapse = "|"), ")([.]gz)?$")

format_by_name <- function(path) {
  format <- rep("", length(path))
  for (name in names(call_endings)) {
    format[grepl(ending_pattern(call_endings[[name]]), path, perl = TRUE)] <- name
  }
  format
}

call_stems <- function(path) sub(ending_pattern(call_endings), "", path, perl = TRUE)

# The files of these formats that share their name with one of `path`.
companions <- function(path, formats) {
  beside <- list.files(unique(dirname(path)), full.names = TRUE)
  beside[format_by_name(beside) %in% formats & call_stems(beside) %in% call_stems(path)]
}

call_paths <- function(path, posteriors) {
  if (!is.character(path) || !length(path) || anyNA(path)) {
    fail("argument", "{.arg path} must name files of local-ancestry calls, or their directory.")
  }
  is_directory <- dir.exists(path)
  check_file(path[!is_directory])
  path <- c(path[!is_directory], unlist(lapply(path[is_directory], calls_in_directory)))
  folders <- unique(dirname(path))
  path <- file.path(normalizePath(folders, "/")[match(dirname(path), folders)], basename(path))
  unique(c(path, if (posteriors) companions(path, c("fb", "forward"))))
}

calls_in_directory <- function(directory) {
  path <- list.files(directory, full.names = TRUE)
  format <- format_by_name(path)
  format[format == "bed" & !grepl(bed_name, basename(path), perl = TRUE)] <- ""
  found <- setdiff(format, c("", "markers"))
  found <- setdiff(found, c(if ("msp" %in% found) "fb", if ("viterbi" %in% found) "forward"))
  if (length(found) != 1) {
    fail("file", c(
      "{.file {directory}} holds {if (length(found)) 'several kinds of' else 'no'} ancestry calls.",
      i = if (length(found)) "Choose among {.file {basename(path[match(found, format)])}}.",
      i = "{.help read_ancestry} lists the formats."
    ))
  }
  path <- path[format == found]
  # chr2 before chr10.
  path[order(gsub("[0-9]+", "", path), nchar(path), path, method = "radix")]
}

# Each file's format and, for RFMix 2 and its like, the two lines of its header.
describe_call_files <- function(path) {
  heads <- lapply(path, readLines, n = 8, warn = FALSE, encoding = "UTF-8", skipNul = TRUE)
  lines <- iconv(unlist(heads), "UTF-8", "UTF-8", sub = "byte")
  file <- rep(seq_along(path), lengths(heads))
  starts <- substr(lines, 1, 100)
  first_line <- function(pattern) {
    found <- which(grepl(pattern, starts, perl = TRUE, ignore.case = TRUE))
    found[match(seq_along(path), file[found])]
  }
  header <- first_line("^\\W*(chm\\W+spos|chromosome\\W+physical.position)")
  format <- format_by_name(path)
  format[!is.na(first_line("^##fileformat=VCF"))] <- "flare"
  format[!is.na(header)] <- ifelse(grepl("(?i)spos", starts[header]), "msp", "fb")[!is.na(header)]
  files <- list(
    path = path, format = format, skip = header - match(seq_along(path), file) + 1L,
    title = lines[first_line("^\\W*(Subpopulation order|reference_panel_population)")],
    header = lines[ifelse(is.na(header), first_line("\\w"), header)]
  )
  check_call_files(files)
  files
}

check_call_files <- function(files) {
  refuse <- function(wrong, problem, hint = NULL) {
    if (any(wrong)) fail("format", c("{.file {files$path[wrong][1]}} {problem}.", i = hint))
  }
  refuse(is.na(files$header), "is empty")
  refuse(
    files$format == "", "is in no known format of ancestry calls",
    "{.help read_ancestry} lists the formats; {.fn as_ancestry} takes any table of tracts."
  )
  refuse(
    files$format %in% c("msp", "fb") & is.na(files$skip + nchar(files$title)),
    "lacks the line that names the ancestries, or the line that names the columns",
    "Keep both header lines as the program wrote them."
  )
}

snp_places <- function(snps) {
  if (is.character(snps) || inherits(snps, "popgeom_genotypes")) {
    x <- genotypes_from(snps)
    snps <- x$snps[order(x$records), ]
  }
  if (!is.null(snps) && !(is.data.frame(snps) && "chr" %in% names(snps) &&
    all(is_position(snps[["pos"]])))) {
    fail("argument", "{.arg snps} must be genotypes or a data frame with {.field chr} and {.field pos}.")
  }
  snps
}

# Gives names and positions to calls whose file has none.
identify_calls <- function(calls, samples, snps, alone) {
  if (calls$anonymous && !is.null(samples)) calls <- name_samples(calls, samples)
  if (is_unplaced(calls) && !is.null(snps)) calls <- place_calls(calls, snps)
  if (is_unplaced(calls) && !alone) {
    fail("argument", c(
      "Can't join files of calls that have no positions.",
      i = "Give {.arg snps}, or read one file. Of RFMix 1, read one iteration."
    ))
  }
  calls
}

name_samples <- function(calls, samples) {
  placeholders <- unique(calls$strands$id)
  if (length(samples) != length(placeholders) || anyNA(samples) || anyDuplicated(samples)) {
    fail("data", c(
      "The calls are for {count_of(length(placeholders), 'unnamed sample')}, but there are
       {count_of(length(unique(samples)), 'id')} to match them with.",
      i = "Give {.fn read_ancestry} their ids in the file's order, as {.arg samples}."
    ))
  }
  calls$strands$id <- as_text(samples)[match(calls$strands$id, placeholders)]
  calls$anonymous <- FALSE
  calls
}

rename_ancestries <- function(calls, new) {
  names <- trimws(calls$ancestries, whitespace = "[\\h\\v]")
  if (anyDuplicated(names)) {
    cli::cli_inform("Names that differ only by spaces are read as one ancestry:
                     {.val {unique(names[duplicated(names)])}}.")
  }
  if (!is.null(new)) {
    if (!is.character(new) || anyNA(new) || (!rlang::is_named(new) && length(new) < length(names))) {
      fail("argument", "{.arg ancestries} must give a name for each of {.val {names}}.")
    }
    if (!rlang::is_named(new)) names(new) <- names[seq_along(new)]
    match_known(names(new)[!is.na(names(new))], names, "ancestry")
    names <- ifelse(names %in% names(new), new[match(names, names(new))], names)
  }
  calls$ancestries <- names
  calls <- conformed(calls, unique(names), FALSE, 0L)
  calls$ancestries <- unique(names)
  calls
}
