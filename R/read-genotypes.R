#' Read genotypes
#'
#' Opens genotypes in any supported format. Every analysis takes the result, or the path itself.
#'
#' @section Formats:
#' The format is told from the file's first bytes. Genotypes count the allele `a1`.
#'
#' | Format | Files | `a1` | Population |
#' |---|---|---|---|
#' | PLINK 1 | `.bed`, `.bim`, `.fam` | column 5 | family id |
#' | PLINK 2 | `.pgen`, `.pvar`, `.psam` | ALT | its column, or FID |
#' | EIGENSTRAT | `.geno`, `.snp`, `.ind` | column 5 | column 3 |
#' | PACKEDANCESTRYMAP | the same | column 5 | column 3 |
#' | TGENO | the same, or `.tgeno` | column 5 | column 3 |
#' | [VCF, BCF][vcf_format] | one, compressed or not | ALT | none |
#'
#' PLINK 2, VCF and BCF keep phase, and are packed when opened. The others are held on disk.
#' The haplotype files of PCAmask and RFMix 1 are read too: see [read_ancestry()].
#'
#' * If a prefix has several sets, the order of preference is PLINK 1, `.geno`, `.tgeno`, PLINK 2,
#'   BCF, VCF. Name a file, or give `format`, to choose another.
#' * Per-chromosome files may come in any order and in different formats. They are put in the order
#'   of their chromosomes, and must have the same samples, which are matched by id.
#' * The sizes of a set's files must agree, as must the counts and hashes of ids in a packed `.geno`
#'   header. The hashes show whether ids were renamed or reordered; labels may be changed freely.
#' * Samples labelled `Ignore` and SNPs with a negative position are left out, as are multiallelic
#'   variants of PLINK 2. [exclusions()] lists them.
#' * `.snp` files may lack the alleles, and `.bim` files the genetic position. The alleles `0`, `X`
#'   and `.` are `NA`. SNP tables may be gzipped (`.bim.gz`).
#' * Of PLINK 2, the hard calls are used, not the dosages. A sample is phased if all its
#'   heterozygous calls are.
#'
#' @section Memory:
#' A file that is held on disk is streamed by each analysis. If the file changes, using the object
#' is an error. Saving an object reads its files through once, for a checksum. A saved object
#' therefore still works after they were touched or restored, or moved along with the working
#' directory.
#'
#' The other formats are packed when they are opened, at two to four bits per genotype. Up to
#' `maxmem` they stay in memory, and the object needs its file no more. Beyond that they are
#' streamed from a cache in [tempdir()], which is deleted when the object is collected or the call
#' fails. Without its cache, as after [readRDS()] in a new session, the object reads its file again.
#'
#' @section Sample tables:
#' `pops` may be text (tabs, commas, semicolons or spaces; UTF-8) or xlsx, with or without a header.
#' Titles and blank rows are skipped. The id column is the one that holds the most sample ids. The
#' population column is:
#'
#' * the one named `pop`, `population`, `population code`, `group`, `cluster` or the like;
#' * or else the only other column;
#' * or else where PLINK cluster files, `.fam` files and `.ind` files have it.
#'
#' Ids are text. An id without an exact match may differ in letter case and leading zeros; if no id
#' matches, a prefix is tried without (`FID_IID`). An id may be listed twice, but not with different
#' labels, unless family ids tell the samples apart.
#'
#' Labels are taken as they are spelled; a message names any that differ only in case or spacing.
#' Samples that `pops` does not label stay, with a message. They keep the population that they had,
#' unless the file's labels are mere family numbers or repeat the ids.
#'
#' @section Genetic maps:
#' `map` has a chromosome, a position and centimorgans, in columns with the headers of HapMap, Eagle
#' or SHAPEIT. Without a header it is a PLINK `.map` (4 columns) or an RFMix map (3). A file without
#' a chromosome column must have one in its name, as in `chr7`. Positions are interpolated linearly,
#' and held constant beyond the map's ends. Chromosomes that the map lacks get `NA`. Maps may be
#' gzipped, and their positions must be in base pairs.
#'
#' @section Limits:
#' A file set may have 5 million samples and 200 million SNPs. A line of its SNP table may take
#' 256 MB, as may a sample table. Genotype files may be of any size.
#'
#' @param path A prefix, any one file of a set, or a vector of these with one per chromosome.
#' @param pops Population labels that override the file's: a file, a data frame, or a vector named
#'   by sample id.
#' @param ... Must be empty.
#' @param format `"plink"`, `"pfile"`, `"eigenstrat"`, `"packedancestrymap"`, `"tgeno"` or `"vcf"`:
#'   which set to take from a prefix.
#' @param id_col,pop_col The columns of `pops` with the ids and the labels, by name or number.
#' @param map A genetic map that replaces the file's: a file, one per chromosome, or a data frame.
#' @param check_hashes If `FALSE`, accept a packed `.geno` file whose ids have been renamed.
#' @param maxmem The most packed genotypes to hold in memory, in megabytes.
#' @param threads The number of threads; see [popgeom-package].
#' @return A genotypes object: see [sample_table()].
#' @seealso [as_genotypes()], [merge_genotypes()]
#' @examples
#' read_genotypes(popgeom_example("plink"))
#' read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' @export
read_genotypes <- function(path, pops = NULL, ..., format = NULL, id_col = NULL, pop_col = NULL,
                           map = NULL, check_hashes = TRUE, maxmem = 256, threads = NULL) {
  if (!is.character(path) || !length(path) || anyNA(path)) {
    fail("argument", "{.arg path} must be one or more paths, not {.obj_type_friendly {path}}.")
  }
  if (!is.null(format)) check_choice(format, names(genotype_extensions))
  check_flag(check_hashes)
  check_number(maxmem, min = 0)
  check_no_dots(...)
  files <- vapply(path, genotype_file, "", format, USE.NAMES = FALSE)
  files <- files[!duplicated(normalizePath(files))]
  formats <- vapply(files, sniff_genotypes, "")
  x <- if (all(formats == "beagle")) {
    read_beagle(files)
  } else {
    shares <- maxmem * proportions(file.size(files))
    parts <- Map(read_genotype_file, files, formats, shares, check_hashes, list(threads))
    bind_chromosomes(parts, files)
  }
  genotypes_from(drop_negative_positions(x), pops, id_col = id_col, pop_col = pop_col, map = map)
}

# What every analysis calls on its path, prefix, paths or object.
genotypes_from <- function(x, pops = NULL, ..., format = NULL, id_col = NULL, pop_col = NULL,
                           map = NULL, maxmem = 256, threads = NULL) {
  if (is.character(x)) {
    return(read_genotypes(
      x, pops, ...,
      format = format, id_col = id_col, pop_col = pop_col, map = map, maxmem = maxmem,
      threads = threads
    ))
  }
  check_class(x, "popgeom_genotypes", "a path or a genotypes object")
  check_no_dots(...)
  if (!is.null(map)) x$snps$cm <- map_positions(x$snps, map)
  label_samples(x, pops, id_col, pop_col)
}

drop_negative_positions <- function(x) {
  if (min(0, x$snps$pos, na.rm = TRUE) == 0) {
    return(x)
  }
  drop_snps(x, !is.na(x$snps$pos) & x$snps$pos < 0, "negative position")
}

read_genotype_file <- function(path, format, maxmem, check_hashes = TRUE, threads = NULL) {
  switch(format,
    vcf = read_vcf(path, threads, maxmem),
    bed = read_bed(path, threads),
    pgen = read_pgen(path, threads, maxmem),
    beagle = read_beagle(path),
    rfmix = read_rfmix_alleles(path),
    sample_major = fail("format", c(
      "{.file {path}} has the sample-major layout of early versions of PLINK.",
      i = "Convert it with {.code plink --make-bed}."
    )),
    read_geno(path, format, check_hashes, threads)
  )
}
