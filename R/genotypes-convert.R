#' Genotypes from a matrix or from another package
#'
#' Packs a matrix of allele counts at two bits per entry; [as.matrix()][sample_table] is the
#' inverse. Also converts the objects of other packages.
#'
#' @section Other packages:
#' Every analysis takes these objects as they are, and converts them each time; to do it once, call
#' `as_genotypes()`. They are read in parts, so no dense copy is made.
#'
#' | Object | Package | `a1` | Population |
#' |---|---|---|---|
#' | `genlight` | adegenet | the second allele | `pop()` |
#' | `vcfR` | vcfR | ALT | none |
#' | `bigSNP` | bigsnpr | `allele1` | a column such as `population`, or `family.ID` |
#' | `gen_tibble` | tidypopgen | `allele_alt` | its one grouping column, or `population` |
#' | An open GDS file | SNPRelate | the first allele | `pop.group` or the like, or the family |
#'
#' A `vcfR` object is read by the [rules for VCF][vcf_format], through a temporary file, and keeps
#' its phase. Dosages and polyploids are refused. Among diploids, a haploid counts as homozygous.
#' adegenet guesses that a sample without a 2 is haploid, so set `ploidy(x) <- 2` for diploids.
#'
#' @param x A samples-by-SNPs matrix of whole allele counts, with `NA` for missing calls. Its row
#'   names are the sample ids, and its column names the SNP ids. Or another package's object.
#' @param pops Population labels: one per row, or anything that [read_genotypes()] takes.
#' @param snps A data frame with one row per SNP and any of the columns `chr`, `id`, `cm`, `pos`,
#'   `a1` (the counted allele) and `a2`. The names in admixtools' `snpfile` work too. Only for a
#'   matrix, as is `ploidy`.
#' @param ploidy 2, or 1 if each row is one haplotype.
#' @return A genotypes object: see [sample_table()].
#' @examples
#' counts <- rbind(ann = c(0, 1, 2), bob = c(2, 1, NA))
#' snps <- data.frame(chr = 1, pos = 1:3 * 1000)
#' as_genotypes(counts, pops = c("North", "South"), snps = snps)
#' @export
as_genotypes <- function(x, pops = NULL, snps = NULL, ploidy = 2) {
  check_number(ploidy, min = 1, max = 2, whole = TRUE)
  if (is.data.frame(x) && !is_genotypes(x)) x <- as.matrix(x)
  has_ids <- !is.matrix(x) || !is.null(rownames(x))
  if (!is_genotypes(x)) {
    x <- from_matrix(x, snps, ploidy)
  } else if (is.null(snps) && ploidy == 2) {
    x <- genotypes_object(x)
  } else {
    fail("argument", "{.arg snps} and {.arg ploidy} are only for a matrix: {.arg x} has its own.")
  }
  if (is_label_per_row(pops, x$rows, has_ids)) {
    x$rows$pop <- label_text(pops)
    return(drop_ignored(x))
  }
  if (all(is.na(x$rows$pop))) check_label_count(pops, dim(x))
  apply_pops(x, pops)
}

is_label_per_row <- function(pops, rows, has_ids) {
  is.atomic(pops) && length(pops) == nrow(rows) && !are_table_paths(pops) &&
    (is.null(names(pops)) || (!has_ids && !any(names(pops) %in% rows$id)))
}

from_matrix <- function(x, snps, ploidy) {
  counts <- checked_counts(x, ploidy)
  rows <- new_rows(sample_ids(rownames(counts), nrow(counts)), ploidy = ploidy)
  if (!is.null(snps)) check_snp_table(snps, ncol(counts))
  reference <- if ("ref" %in% tolower(names(snps))) "a2" else NA_character_
  snps <- snp_table_of(snps, ncol(counts), colnames(counts))
  new_genotypes(rows, snps, list(pack_counts(counts, ploidy)), reference = reference)
}

sample_ids <- function(ids, n) as_text(ids %||% paste0("sample", seq_len(n)))

# One string without a name is a path.
check_label_count <- function(pops, size) {
  is_vector <- is.atomic(pops) && is.null(dim(pops)) && is.null(names(pops))
  if (is_vector && length(pops) > 1 && !are_table_paths(pops)) {
    fail("argument", c(
      "{.arg pops} has {count_of(length(pops), 'label')} for the {count_of(size[[1]], 'row')} of
       {.arg x}.",
      i = if (length(pops) == size[[2]]) {
        "Samples must be in rows. If they are in the columns, use {.code t(x)}."
      } else {
        "Give one label for each row, or name the labels by sample id."
      }
    ))
  }
}

# `before` counts the rows and columns that precede `x`, if it is part of a matrix.
checked_counts <- function(x, ploidy, before = c(0, 0)) {
  if (!all(is.matrix(x), is.numeric(x) | is.logical(x), length(x) > 0)) {
    fail("argument", "{.arg x} must be a matrix of allele counts, not {.obj_type_friendly {x}}.")
  }
  counts <- x
  in_range <- min(0, x, na.rm = TRUE) == 0 && max(0, x, na.rm = TRUE) <= ploidy
  if (in_range && !is.integer(x)) storage.mode(counts) <- "integer"
  if (!in_range || (is.double(x) && any(counts != x, na.rm = TRUE))) {
    at <- arrayInd(which.max(!is.na(x) & !x %in% 0:ploidy), dim(x))
    fail("argument", c(
      "{.arg x} has {x[at]} in row {as_text(before[1] + at[1])}, column
       {as_text(before[2] + at[2])}.",
      i = "Counts are whole numbers from 0 to {ploidy}, or {.code NA} if missing."
    ))
  }
  counts
}

snp_headers <- list(
  chr = c("chr", "chrom", "chromosome"), id = c("id", "snp", "rsid"), cm = "cm",
  pos = c("pos", "position", "bp"), a1 = c("a1", "alt"), a2 = c("a2", "ref")
)

check_snp_table <- function(snps, n) {
  check_class(snps, "data.frame", "a data frame")
  if (nrow(snps) != n) {
    fail("argument", "{.arg snps} has {nrow(snps)} row{?s}, but {.arg x} has {n} column{?s}.")
  }
  if (!any(tolower(names(snps)) %in% unlist(snp_headers))) {
    fail("argument", "{.arg snps} must have some of the columns {.field {names(snp_headers)}}.")
  }
}

# A table of `n` SNPs, from those columns that the list `snps` has.
snp_table_of <- function(snps, n, ids = NULL) {
  found <- vapply(snp_headers, function(names) match(TRUE, tolower(names(snps)) %in% names), 0L)
  columns <- Map(function(name, column) {
    values <- if (!is.na(column)) snps[[column]]
    if (name %in% c("cm", "pos")) {
      return(as_numbers(values %||% rep(NA_real_, n), paste0("`snps$", name, "`")))
    }
    if (name == "id") {
      ids <- values %||% ids %||% paste0("snp", seq_len(n))
      return(if (is.character(ids)) ids else as_text(ids))
    }
    labels <- unique(values %||% NA)
    rep_len(as_text(labels)[match(values %||% NA, labels)], n)
  }, names(snp_headers), found)
  new_snps(columns)
}

pack_counts <- function(counts, ploidy) {
  args <- list(counts = counts, ploidy = as.integer(ploidy))
  bytes <- .Call(C_pack_matrix, core_job("Packing genotypes"), args)
  codec <- if (ploidy == 1) "planes" else "packed"
  new_store(codec, ploidy * nrow(counts), ncol(counts), length(bytes) / ncol(counts), bytes = bytes)
}
