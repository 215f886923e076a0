#' Write genotypes to VCF or PLINK files
#'
#' Writes any genotypes, masked haplotypes included, for other programs. What a mask hides is
#' written as missing. Files are written under temporary names and take their place only when all
#' are complete, so a failure or an interrupt leaves existing files as they were.
#'
#' @section Samples:
#' A haplotype is a sample of its own, named `id_1` or `id_2`: haploid in VCF, and homozygous in
#' PLINK files, which have no other way to say it. With `paired = TRUE` the haplotypes of an
#' individual share a column instead, with calls such as `1|.` where one is masked. PLINK 2 reads
#' such a VCF with `--vcf-half-call`; in a bed file they are missing.
#'
#' Populations are the family ids of the `.fam` file; VCF has no place for them. White space in
#' names becomes `_`. Names that would repeat get their population as a prefix, and then a number.
#'
#' @section SNPs:
#' SNPs are sorted by position within each chromosome. The counted allele is ALT in VCF and the
#' first allele in the `.bim` file. An unknown chromosome or position is written as 0. If both
#' alleles are unknown, the counted one is called `2` and the other `1`.
#'
#' @param x Genotypes, or anything that [read_genotypes()] takes.
#' @param path A name that ends in `.vcf`; in `.vcf.gz` or `.vcf.bgz`, for the compression of bgzip,
#'   which can be indexed; or in `.bed`, for PLINK's `.bed`, `.bim` and `.fam`. A name without the
#'   ending of a genotype format is a PLINK prefix.
#' @param paired Whether to rejoin the two haplotypes of each individual.
#' @param threads The number of threads; see [popgeom-package].
#' @return The paths of the files, invisibly.
#' @seealso [vcf_format] for how VCF is read.
#' @examples
#' forest <- mask_ancestry(popgeom_example("vcf"), popgeom_example("msp"), keep = "Forest")
#' path <- write_genotypes(forest, tempfile(fileext = ".vcf.gz"))
#' read_genotypes(path)
#' @export
write_genotypes <- function(x, path, paired = FALSE, threads = NULL) {
  check_string(path)
  check_flag(paired)
  format <- export_format(path)
  x <- genotypes_from(x, threads = threads)
  if (any(dim(x) == 0)) fail("data", "{.arg x} has no samples or no SNPs to write.")
  paths <- path.expand(path)
  if (format == "bed") {
    paths <- paste0(sub("[.](bed|bim|fam)$", "", paths, ignore.case = TRUE), plink_endings)
  }
  check_targets(paths, x)
  chr <- distinct_labels(x$snps$chr)
  sorted <- order(chr$code, x$snps$pos)
  if (is.unsorted(sorted)) x <- select_genotypes(x, snps = sorted)
  samples <- if (paired) paired_samples(x) else row_samples(x)
  args <- list(
    source = block_source(samples$genotypes), snps = export_snps(x$snps),
    n_samples = length(samples$id), separators = samples$separators,
    header = if (format != "bed") vcf_header(samples$id, chr$labels)
  )
  replace_files(paths, function(drafts) {
    export <- function(format, file) {
      .Call(C_export_genotypes, core_job("Writing genotypes", threads), c(args, list(
        format = match(format, export_formats) - 1L, path = drafts[[file]],
        shown_path = paths[[file]]
      )))
    }
    export(format, 1)
    if (format == "bed") {
      export("bim", 2)
      write_fam(samples, drafts[[3]])
    }
  })
  invisible(paths)
}

# In the order of pg_export_format.
export_formats <- c("bed", "bim", "vcf", "bgzf")

plink_endings <- c(".bed", ".bim", ".fam")

export_format <- function(path) {
  ends_in <- function(pattern) grepl(paste0("[.](", pattern, ")$"), path, ignore.case = TRUE)
  if (ends_in("vcf[.]b?gz")) {
    return("bgzf")
  }
  if (ends_in("bcf|b?gz|bz2|xz|zst|zip|pgen|geno|ped") || grepl("(^|/)$", path)) {
    fail("argument", c(
      "Can't write {.file {path}}.",
      i = "{.arg path} must end in {.or {.file {c('.vcf', '.vcf.gz', '.bed')}}}."
    ))
  }
  if (ends_in("vcf")) "vcf" else "bed"
}

# src/io/export_sites.c spells what is unknown.
export_snps <- function(snps) {
  pos <- as.double(snps$pos)
  limits <- c(min(pos, 0, na.rm = TRUE), max(pos, 0, na.rm = TRUE))
  if (limits[[1]] < 0 || limits[[2]] >= 1e15 || any(pos != trunc(pos), na.rm = TRUE)) {
    fail("data", "The positions of {.arg x} must be whole numbers, and not negative.")
  }
  c(lapply(snps[c("chr", "id", "a1", "a2")], as_text), list(cm = as.double(snps$cm), pos = pos))
}

vcf_header <- function(ids, chromosomes) {
  contigs <- replace(without_spaces(chromosomes), chromosomes %in% c(NA, ""), "0")
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", ids)
  paste0(c(
    "##fileformat=VCFv4.2",
    "##source=popgeom",
    paste0("##contig=<ID=", unique(contigs), ">"),
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    paste(columns, collapse = "\t")
  ), "\n", collapse = "")
}

write_fam <- function(samples, path) {
  family <- replace(samples$pop, is.na(samples$pop) | samples$pop == "", "0")
  columns <- data.frame(family, samples$id, father = 0L, mother = 0L, sex = 0L, trait = -9L)
  data.table::fwrite(columns, path, quote = FALSE, sep = "\t", col.names = FALSE)
}
