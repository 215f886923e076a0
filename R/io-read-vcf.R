#' How VCF and BCF files are read
#'
#' [read_genotypes()] reads VCF 4.x and BCF 2, plain or compressed by gzip or bgzip. The genotypes
#' are packed at one bit per allele, or two where calls are missing. Files from bgzip and
#' BCF files are the fastest, since all threads can inflate them.
#'
#' @section Records:
#' * The counted allele, `a1`, is ALT. QUAL, FILTER and INFO are ignored, so filter on them
#'   beforehand.
#' * Records with one ALT allele are kept, SNPs and indels alike, as are invariant records, whose
#'   `a1` is `NA`. A multiallelic site that has been split into such records is kept as those.
#' * Records with several ALT alleles, with a symbolic one (`<DEL>`, `*`, a breakend) or without GT
#'   are dropped, and counted in [exclusions()]. So is a record whose ALT is `.` but in which some
#'   sample has the allele `1`.
#' * Contigs need not be declared, nor records sorted. An ID of `.` becomes `NA`.
#'
#' @section Calls:
#' | GT | Read as |
#' |---|---|
#' | `0/1` | A heterozygote. One such call makes the sample unphased; `0/0` and `1/1` do not. |
#' | `./.`, `.` | Missing. |
#' | `1/.` | Missing, as with `--vcf-half-call missing` in PLINK. |
#' | `1` | Homozygous, as in PLINK. If no call in the file is diploid, the rows are haploid. |
#' | `0/0/1` | An error: polyploids are not supported. |
#'
#' In a phased half call, `1|.`, the known haplotype is kept and the other is missing.
#'
#' In the phased VCF that Gnomix writes, known by its `##source` line, the allele `2` is missing.
#'
#' @section Depth and quality:
#' A call that fails a filter of [read_genotypes()] is missing. A message counts such calls.
#'
#' | Argument | Field | Drops |
#' |---|---|---|
#' | By default | DP | An unphased `0/0`, or a `0`, with a depth of 0 |
#' | `min_depth` | DP | Any call with fewer reads. `0` keeps every call. |
#' | `min_quality` | GQ | Any call of a lower quality |
#' | `min_probability` | GP | Any call whose own genotype is less probable |
#'
#' The default is there because joint callers write `0/0` where they saw no read. Imputed calls need
#' no reads, so it spares phased calls and records with a dosage (DS).
#'
#' A call passes a filter if its field is `.` or absent. But a filter on a field that no record has
#' is an error. A GP with a value above 1 is taken to be in phred units.
#'
#' @section Phase sets:
#' Phasing by reads gives phase sets, named in the field PS, with no phase from one to the next.
#' A sample with several phase sets on one chromosome therefore counts as unphased. If whole
#' chromosomes were phased afterwards, remove the old field: `bcftools annotate -x FORMAT/PS`.
#'
#' @section Damaged files and limits:
#' Checksums are verified, and a file from bgzip must have its end marker. A malformed record is an
#' error that names its line. Only an uncompressed file that was cut exactly between two records
#' cannot be told from a whole one.
#'
#' A file may have 5 million samples and 2,147,483,647 SNPs. Its header, and each line or record,
#' may take 256 MB.
#'
#' @name vcf_format
#' @examples
#' path <- tempfile(fileext = ".vcf")
#' writeLines(gsub(" ", "\t", c(
#'   "##fileformat=VCFv4.2",
#'   "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann bob",
#'   "1 100 rs1 A G . . . GT 0|1 1|1",
#'   "1 200 rs2 C G,T . . . GT 0|2 1|1",
#'   "1 300 rs3 T C . . . GT:DP 0/0:12 ./.:0"
#' )), path)
#' x <- read_genotypes(path)
#' as.matrix(x)
#' exclusions(x)
NULL

# In the order of pg_vcf_reason and of pg_vcf_key.
vcf_drop_reasons <- c("multiallelic", "symbolic allele", "no GT field", "called allele not in ALT")
vcf_keys <- c("GT", "DP", "GQ", "GP", "PS", "DS")

filtered_fields <- c(min_depth = "DP", min_quality = "GQ", min_probability = "GP")

# The `least` value of each filtered field, and whether a plain 0/0 `needs_reads`.
call_filters <- function(min_depth = NULL, min_quality = 0, min_probability = 0) {
  check_number(min_depth %||% 0, min = 0, arg = "min_depth")
  check_number(min_quality, min = 0)
  check_number(min_probability, min = 0, max = 1)
  least <- as.double(c(min_depth %||% 0, min_quality, min_probability))
  list(least = least, needs_reads = is.null(min_depth))
}

# Besides the genotypes, the attribute `reading` has what report_calls() tells.
read_vcf <- function(path, maxmem = Inf, filters = call_filters()) {
  header <- read_vcf_header(path)
  keys <- if (header$binary) bcf_dictionary(header$meta, "FILTER|INFO|FORMAT", "PASS")[vcf_keys]
  records <- record_collector(list(path = path, format = "vcf"), maxmem, filters)
  body <- .Call(C_read_vcf, core_job("Reading genotypes"), c(filters, list(
    path = path.expand(path), keys = as.integer(keys %||% rep(NA, length(vcf_keys))),
    two_is_missing = any(grepl("(?i)^##source=(gnomix|xgmix)", header$meta)), keep = records$keep,
    heap_bytes = min(1.5 * file.size(path), 1e6 * maxmem, 2e8)
  )))
  if (length(body$called) != length(header$samples)) fail_as_changed(path)
  if (!length(body$pos) && any(body$n_dropped > 0)) {
    dropped <- paste0(vcf_drop_reasons, ": ", body$n_dropped)[body$n_dropped > 0]
    fail("data", c(
      "{.file {path}} has no record with genotypes (GT) and one ALT allele.",
      i = "Dropped: {dropped}. See {.code ?vcf_format}."
    ))
  }
  snps <- tibble::new_tibble(list(
    chr = if (header$binary) bcf_contig_names(body$chr, header$meta, path) else body$chr,
    id = body$id, cm = rep(NA_real_, length(body$pos)), pos = body$pos, a1 = body$a1, a2 = body$a2
  ), nrow = length(body$pos))
  rows <- new_rows(header$samples, phased = !body$unphased & !body$split)
  if (any(body$called) && !any(body$diploid)) rows$haplotype <- 1L
  x <- new_genotypes(rows, snps, records$stores(), reference = "a2")
  attr(x, "reading") <- list(
    n_failed = body$n_failed, keys = vcf_keys[body$has_key],
    split = header$samples[body$split & !body$unphased]
  )
  add_exclusions(x, excluded_snps(body$n_dropped, vcf_drop_reasons))
}

# Says, once for all files, what the fields beside GT have changed.
report_calls <- function(readings, filters) {
  gather <- function(name) unlist(lapply(readings, `[[`, name))
  unused <- filtered_fields[filters$least > 0 & !filtered_fields %in% gather("keys")]
  if (length(unused)) {
    fail("argument", c(
      "Can't apply {.arg {names(unused)}}: the genotypes have no {.or {.field {unused}}} field.",
      i = "Only VCF and BCF files can have it."
    ))
  }
  n_failed <- sum(gather("n_failed"))
  split <- unique(gather("split"))
  if (n_failed > 0) {
    cli::cli_inform(c(i = paste(
      "Took {count_of(n_failed, 'call')} as missing:",
      if (any(filters$least > 0)) "they fail the filters." else "0/0 with a depth of 0."
    )))
  }
  if (length(split)) {
    split <- cli::cli_vec(split, list("vec-trunc" = 5))
    cli::cli_inform(c(i = "{count_of(length(split), 'sample')} with several phase sets (PS) on a
      chromosome count{if (length(split) == 1) 's' else ''} as unphased: {.val {split}}."))
  }
}

# A list of `meta`, the lines before #CHROM; `samples`; and `binary`, TRUE for BCF.
read_vcf_header <- function(path) {
  check_file(path)
  header <- .Call(C_vcf_header, core_job("Reading the header"), list(path = path.expand(path)))
  text <- as_utf8(rawToChar(header$text))
  lines <- strsplit(text, "\n", fixed = TRUE)[[1]]
  list(
    meta = lines[-length(lines)],
    samples = strsplit(lines[[length(lines)]], "\t", fixed = TRUE)[[1]][-(1:9)],
    binary = header$binary
  )
}

# The numbers by which BCF records refer to the IDs in these kinds of header line, named by ID.
bcf_dictionary <- function(meta, kinds, implicit = NULL) {
  lines <- grep(paste0("^##(", kinds, ")=<"), meta, value = TRUE, perl = TRUE)
  lines <- gsub('"(?:[^"\\\\]++|\\\\.)*+"', "", lines, perl = TRUE)
  value_of <- function(key) {
    sub(paste0("^(?:.*?[<,] *", key, "=([^,>]*))?.*$"), "\\1", lines, perl = TRUE)
  }
  id <- c(implicit, value_of("ID"))
  stated <- c(rep(NA, length(implicit)), strtoi(value_of("IDX"), 10L))[!duplicated(id)]
  rlang::set_names(ifelse(is.na(stated), seq_along(stated) - 1L, stated), unique(id))
}

bcf_contig_names <- function(numbers, meta, path) {
  contigs <- bcf_dictionary(meta, "contig")
  found <- match(numbers, as.character(contigs))
  if (anyNA(found)) {
    fail("format", c(
      "{.file {path}} has records on contig number {numbers[is.na(found)][1]}, which has no name.",
      i = "A BCF header must declare every contig. Write the file again, or use the VCF."
    ))
  }
  names(contigs)[found]
}
