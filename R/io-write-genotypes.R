#' Write genotypes to VCF, PLINK or EIGENSTRAT files
#'
#' Saves genotypes for other programs, such as PLINK, smartpca or bcftools: a subset, a merge, or
#' haplotypes that are masked by ancestry. What a mask hides is written as missing.
#'
#' Files take their place only when all are complete, so a failure, a full disk or an interrupt
#' leaves existing files as they were. It is an error to write over a file that `x` came from:
#' its genotypes, labels, map or ancestry calls.
#'
#' @section Samples:
#' A haplotype is a sample of its own, named `id_1` or `id_2`: haploid in VCF, and homozygous in
#' the other formats, which have no other way to say it. With `paired = TRUE` the haplotypes of an
#' individual share a column instead, with calls such as `1|.` where one is masked. PLINK 2 reads
#' such a VCF with `--vcf-half-call`; in the other formats they are missing.
#'
#' Populations become the family ids of a `.fam` file and the labels of an `.ind` file. A sample
#' without one gets `0` and `???` there. VCF has no place for populations, and no format has one for
#' the other metadata: save those from [sample_table()].
#'
#' White space in names becomes `_`, with a message. Ids that would repeat get their population as a
#' prefix, and then a number. It is an error if two names would become one, or if a name would
#' change its meaning: a population called `0` would be read back as none.
#'
#' @section SNPs:
#' SNPs are sorted by position within each chromosome. An unknown chromosome or position is written
#' as 0. If both alleles are unknown, the counted one is called `2` and the other `1`.
#'
#' The counted allele, `a1`, is written as ALT in VCF, and in column 5 of a `.bim` or `.snp` file.
#' The exception is a conversion between EIGENSTRAT, which counts the reference allele, and VCF or
#' PLINK 2, which count ALT. The reference allele then stays the reference, so a count of 2 in the
#' old file is a 0 in the new one.
#'
#' @section EIGENSTRAT:
#' The `.geno` file is packed (PACKEDANCESTRYMAP), as smartpca and admixtools read it. The map is in
#' Morgans, or 0 where there is none. Chromosomes lose any `chr` prefix and are sorted by number;
#' X, Y, MT and XY become 23, 24, 90 and 91, unless another chromosome has that number. A SNP
#' without an id is named by its place, as `7_1042`. A warning tells of what smartpca can't read:
#' chromosomes without a number, and ids of over 39 bytes.
#'
#' @param x Genotypes, or anything that [read_genotypes()] takes.
#' @param path A name that ends in `.vcf`; in `.vcf.gz` or `.vcf.bgz`, for the compression of bgzip,
#'   which can be indexed; in `.bed`, for PLINK's `.bed`, `.bim` and `.fam`; or in `.geno`, for
#'   EIGENSTRAT's `.geno`, `.snp` and `.ind`. A name without the ending of a genotype format is a
#'   PLINK prefix.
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
  local_threads(threads)
  check_string(path)
  check_flag(paired)
  format <- export_format(path)
  x <- genotypes_from(x)
  if (any(dim(x) == 0)) fail("data", "{.arg x} has no samples or no SNPs to write.")
  paths <- export_paths(path.expand(path), format)
  check_targets(paths, x)
  if (format == "geno") x$snps <- eigenstrat_snps(x$snps)
  chr <- distinct_labels(x$snps$chr)
  spelled_names(chr$labels, "chromosome")
  rank <- if (format == "geno") order(order(strtoi(chr$labels, 10L)))[chr$code] else chr$code
  sorted <- order(rank, x$snps$pos)
  if (is.unsorted(sorted)) x <- select_genotypes(x, snps = sorted)
  samples <- if (paired) paired_samples(x) else row_samples(x)
  export_files(samples, chr$labels, format, paths)
  if (format == "geno") warn_of_smartpca(samples$id, x$snps$id, chr$labels)
  invisible(paths)
}

export_files <- function(samples, chromosomes, format, paths) {
  x <- samples$genotypes
  other_allele <- counts_other_allele(x, format)
  if (other_allele) x$snps[c("a1", "a2")] <- x$snps[c("a2", "a1")]
  args <- list(
    source = block_source(x), snps = export_snps(x$snps), n_samples = length(samples$id),
    separators = samples$separators, other_allele = other_allele
  )
  header <- switch(format,
    bed = as.raw(c(0x6c, 0x1b, 1)),
    geno = packed_header(samples$id, x$snps$id),
    vcf_header(samples$id, chromosomes)
  )
  replace_files(paths, function(drafts) {
    export <- function(format, file, header = raw()) {
      .Call(C_export_genotypes, core_job("Writing genotypes"), c(args, list(
        format = match(format, export_formats) - 1L, path = drafts[[file]],
        shown_path = paths[[file]], header = header
      )))
    }
    endings <- set_endings[[format]]
    if (!is.null(endings)) {
      write_sample_file(samples, endings[[3]], drafts[[3]], paths[[3]])
      export(endings[[2]], 2)
    }
    export(format, 1, header)
  })
}

# In the order of pg_export_format.
export_formats <- c("bed", "geno", "bim", "snp", "vcf", "bgzf")

set_endings <- list(bed = c("bed", "bim", "fam"), geno = c("geno", "snp", "ind"))

ending_in <- function(endings) paste0("(?i)[.](", paste(endings, collapse = "|"), ")$")

export_format <- function(path) {
  ends_in <- function(endings) grepl(ending_in(endings), path, perl = TRUE)
  if (ends_in("vcf[.]b?gz")) {
    return("bgzf")
  }
  unwritten <- c("bcf|b?gz|bz2|xz|zst|zip|pgen|ped", setdiff(geno_extensions, "geno"))
  if (ends_in(unwritten) || grepl("(^|/)$", path)) {
    fail("argument", c(
      "Can't write {.file {path}}.",
      i = "{.arg path} must end in {.or {.file {c('.vcf', '.vcf.gz', '.bed', '.geno')}}}."
    ))
  }
  if (ends_in("vcf")) "vcf" else if (ends_in(set_endings$geno)) "geno" else "bed"
}

export_paths <- function(path, format) {
  endings <- set_endings[[format]]
  if (is.null(endings)) {
    return(path)
  }
  paste0(sub(ending_in(endings), "", path, perl = TRUE), ".", endings)
}

check_targets <- function(paths, x) {
  folder <- dirname(paths[[1]])
  if (!dir.exists(folder)) fail("file", "Can't find the folder {.file {folder}}. Create it first.")
  locked <- paths[dir.exists(paths) | (file.exists(paths) & file.access(paths, 2) != 0)]
  if (length(locked)) fail("file", "Can't replace {.file {locked}}. Choose another name.")
  inputs <- paths[is_input(paths, x)]
  if (length(inputs)) {
    fail("file", "Can't replace {.file {inputs}}, which {.arg x} came from. Choose another name.")
  }
}

# VCF counts ALT, and EIGENSTRAT the reference allele. PLINK 1 knows no reference.
counts_other_allele <- function(x, format) {
  opposite <- switch(format, bed = "none", geno = "a2", "a1")
  identical(x$reference, opposite) && !(is.na(x$snps$a1[1]) && all(is.na(c(x$snps$a1, x$snps$a2))))
}

# src/io/export_sites.c spells what is unknown.
export_snps <- function(snps) {
  pos <- as.double(snps$pos)
  limits <- c(min(pos, 0, na.rm = TRUE), max(pos, 0, na.rm = TRUE))
  if (limits[[1]] < 0 || limits[[2]] >= 1e15 || any(pos != trunc(pos), na.rm = TRUE)) {
    fail("data", "The positions of {.arg x} must be whole numbers, and not negative.")
  }
  labels <- lapply(snps[c("chr", "id", "a1", "a2")], function(labels) {
    if (is.character(labels)) labels else as_text(labels)
  })
  c(labels, list(cm = as.double(snps$cm), pos = pos))
}

vcf_header <- function(ids, chromosomes) {
  contigs <- replace(without_spaces(chromosomes), chromosomes %in% c(NA, ""), "0")
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", ids)
  line_bytes(c(
    "##fileformat=VCFv4.2",
    "##source=popgeom",
    paste0("##contig=<ID=", unique(contigs), ">"),
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    paste(columns, collapse = "\t")
  ))
}

line_bytes <- function(lines) charToRaw(paste0(as_bytes(lines), "\n", collapse = ""))
