#' Read genotypes
#'
#' Opens a file or set of files of genotypes, and labels its samples. Every analysis takes the
#' result. Analyses also take the path itself, so you need this function only to look at the data,
#' to subset or filter them, or to read them once for several analyses.
#'
#' @section Formats:
#' The format is told from the file's first bytes. Genotypes count the allele `a1`.
#'
#' | Format | Files | `a1` | Population |
#' |---|---|---|---|
#' | PLINK 1 | `.bed`, `.bim`, `.fam` | column 5 | family id |
#' | PLINK 2 | `.pgen`, `.pvar`, `.psam` | ALT | its column, or FID |
#' | PLINK text | `.ped`, `.map` | the rarer allele | family id |
#' | convertf's PLINK | `.bed` or `.ped`, `.pedsnp`, `.pedind` | column 5 | column 6 |
#' | EIGENSTRAT | `.geno`, `.snp`, `.ind` | column 5 | column 3 |
#' | PACKEDANCESTRYMAP | the same | column 5 | column 3 |
#' | TGENO | the same, or `.tgeno` | column 5 | column 3 |
#' | Poseidon package | a folder with `POSEIDON.yml` | as in its format | first `Group_Name` |
#' | SNPRelate's GDS | one: see [as_genotypes()] | its first allele | its `pop.group` |
#' | [VCF, BCF][vcf_format] | one, compressed or not | ALT | none |
#'
#' PLINK 2, VCF and BCF keep phase. The haplotype files of PCAmask and RFMix 1 are read too: see
#' [read_ancestry()]. Poseidon packages need the package yaml.
#'
#' * Names may end in `.txt` or `.gz`. Every file but a `.pgen`, TGENO or GDS may be gzipped. If a
#'   set's files have no common prefix, give all of them: genotypes, SNPs, samples.
#' * If a prefix has several sets, the order of preference is PLINK 1, `.geno`, `.tgeno`, PLINK 2,
#'   BCF, VCF, `.ped`. Name a file, or give `format`, to choose another.
#' * Samples labelled `Ignore` and SNPs with a negative position are left out. So are multiallelic
#'   variants of `.ped` and PLINK 2, and those of a `.bed` or `.pgen` with a symbolic allele, as in
#'   a VCF. [exclusions()] lists them.
#' * `.snp` files may lack the alleles, and `.bim` and `.map` files the genetic position. The
#'   alleles `0`, `X` and `.` are `NA`, and the chromosome `1.0` is `1`.
#' * Of PLINK 2, the hard calls are used, not the dosages. A sample is phased if all its
#'   heterozygous calls are.
#' * A `.ped` file has genotypes as `A G` or `AG`. The alleles `0`, `N`, `-`, `.`, `?`, `NA` and
#'   `-9` are missing, and half a call is an error. Beside a `.pedsnp`, 1 to 4 are A, C, G and T.
#'
#' @section Several files:
#' Files with the same samples, matched by id, are chromosomes of one data set. They may come in any
#' order and in different formats, and are put in the order of their chromosomes. Files with no
#' sample in common, such as a query and a reference panel, are merged at their shared SNPs by
#' [merge_genotypes()]. Either may be split by chromosome.
#'
#' @section A set's own tables:
#' Titles, a header and quotes are skipped in `.fam`, `.ind`, `.ped` and SNP files.
#'
#' convertf writes populations in column 6 of a `.fam` or `.ped`, where PLINK has the phenotype. So
#' if that column has words, other than case and control, they are the populations, unless the
#' family ids already name two or more groups. A sample with `-9`, `0`, `1` or `2` among such words
#' is labelled by its family id.
#'
#' A line too many or too few would shift the labels, so three things are checked:
#'
#' * The sizes of a set's files must agree.
#' * The ids must match the hashes in the header of a packed `.geno`, so they can't be renamed or
#'   reordered. Population labels may be changed freely.
#' * The last sample of a `.bed` must not have two copies of `a1` at every SNP. That is how the
#'   file's padding reads if the `.fam` has a line too many.
#'
#' @section Memory:
#' A `.bed` or `.geno` that is not gzipped is held on disk, and streamed by each analysis. If the
#' file changes, using the object is an error. Saving an object reads its files through once, for a
#' checksum. A saved object therefore still works after they were touched or restored, or moved
#' along with the working directory.
#'
#' The other formats are packed when they are opened, at two to four bits per genotype. Up to
#' `maxmem` they stay in memory, and the object needs its file no more. Beyond that they are
#' streamed from a cache in [tempdir()], which is deleted when the object is collected or the call
#' fails. Without its cache, as after [readRDS()] in a new session, the object reads its file again.
#'
#' @section Sample tables:
#' `pops` means the same in every function: names select populations, and a named vector, a table
#' or files label the samples. [label_samples()] has an example of each. Several tables, in a vector
#' of paths or a list, must agree.
#'
#' A file may be text (tabs, commas, semicolons or spaces) or xlsx, with or without a header.
#' Titles and blank rows are skipped, and quotes count only around a whole cell. The id column is
#' the one that holds the most sample ids. The population column is:
#'
#' * the one named `pop`, `population`, `population code`, `group`, `cluster` or the like;
#' * or else the only other column, unless it holds sexes, measurements or dates;
#' * or else where PLINK cluster files, `.fam` files and `.ind` files have it.
#'
#' Ids are text. An id that has no exact match may differ in letter case and leading zeros. If no id
#' matches at all, the genotypes' ids are taken to be PLINK's `FID_IID`, and the part after the
#' family is looked up. An id may be listed twice, but with different labels only if family ids tell
#' the samples apart.
#'
#' Text is UTF-8 in every locale. A byte that is not, as in a Latin-1 file, is spelled like `<e9>`.
#' In a `Group_Name` column, as in Poseidon's `.janno`, `A;B` means `A`.
#'
#' Labels are taken as they are spelled; a message names any that differ only in case or spacing.
#' Samples that `pops` does not label stay, with a message. They keep the population that they had,
#' unless the file's labels are mere family numbers or repeat the ids.
#'
#' @section Metadata:
#' The other named columns of a sample table, an AADR `.anno`, a `.janno` or a `.psam` stay with the
#' samples, through subsets, masks and merges. They are the last columns of [sample_table()] and of
#' every frame of scores. [subset()][sample_table] selects by them, and [label_samples()] relabels.
#'
#' * A column of numbers, or of `TRUE` and `FALSE`, gets that type. Codes such as `007` stay text,
#'   and so does a column in which `1,234` could be either of two numbers. A data frame's columns
#'   keep their types, unless they hold `..` or `n/a`.
#' * An empty cell, `.`, `..`, `n/a` and `NA` are missing; but `NA` is a value among other codes of
#'   two capitals.
#' * Columns keep their names, except for names that popgeom's own columns have, such as `pop`,
#'   `id`, `set` or `PC1`. Those get the prefix `meta_`.
#' * Where an argument names a column, the start of the name is enough.
#' * If a sample is listed twice with different values, it gets `NA`. In scores of populations, so
#'   does a population whose members differ.
#' * A later table adds its columns, and its values replace earlier ones. If a column then mixes
#'   numbers and words, as it may after a merge too, it becomes text, with a message.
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
#' 256 MB. A sample table may take as much, in 100 million cells. Genotype files may be of any size,
#' except that a `.ped` may take 128 GB: while it is read, a sixteenth of its size is in memory.
#'
#' @param path A prefix, any one file of a set, or a Poseidon package; a vector of these; or all the
#'   files of one set.
#' @param pops Names of the populations to keep; or labels that override the file's: files, a data
#'   frame, or a vector named by sample id.
#' @param ... Must be empty.
#' @param format `"plink"`, `"pfile"`, `"eigenstrat"`, `"packedancestrymap"`, `"tgeno"`, `"vcf"` or
#'   `"ped"`: which set to take from a prefix.
#' @param id_col,pop_col The columns of `pops` with the ids and the labels, by name or number.
#'   Without a table, `pop_col` names a column of the set's `.psam` or `.janno`. `pop_col = FALSE`
#'   takes only the metadata from `pops`.
#' @param map A genetic map that replaces the file's: a file, one per chromosome, or a data frame.
#' @param min_depth,min_quality,min_probability For VCF and BCF, calls with a lower DP, GQ or GP are
#'   missing: see [vcf_format]. By default only an unphased `0/0` with a depth of 0 is.
#' @param check_hashes If `FALSE`, accept a packed `.geno` file whose ids have been renamed, and a
#'   `.bed` whose last sample looks like padding.
#' @param maxmem The most packed genotypes to hold in memory, in megabytes.
#' @param threads The number of threads; see [popgeom-package].
#' @return A genotypes object: see [sample_table()].
#' @seealso [as_genotypes()], [merge_genotypes()]
#' @examples
#' read_genotypes(popgeom_example("plink"))
#' read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' @export
read_genotypes <- function(path, pops = NULL, ..., format = NULL, id_col = NULL, pop_col = NULL,
                           map = NULL, min_depth = NULL, min_quality = 0, min_probability = 0,
                           check_hashes = TRUE, maxmem = 256, threads = NULL) {
  local_threads(threads)
  if (!is.character(path) || !length(path) || anyNA(path)) {
    fail("argument", "{.arg path} must be one or more paths, not {.obj_type_friendly {path}}.")
  }
  if (!is.null(format)) check_choice(format, names(genotype_extensions))
  filters <- call_filters(min_depth, min_quality, min_probability)
  check_flag(check_hashes)
  check_number(maxmem, min = 0)
  check_no_dots(...)
  sets <- genotype_sets(path, format)
  files <- vapply(sets, `[[`, "", "path")
  parts <- if (all(vapply(sets, `[[`, "", "format") == "beagle")) {
    list(add_inputs(read_beagle(files), files))
  } else {
    shares <- maxmem * proportions(file.size(files))
    Map(read_set, sets, shares, check_hashes, list(filters))
  }
  report_calls(lapply(parts, attr, "reading"), filters)
  x <- drop_negative_positions(join_sets(lapply(parts, `attr<-`, "reading", NULL), files))
  genotypes_from(x, pops, id_col = id_col, pop_col = pop_col, map = map)
}

# What every analysis calls on its path, prefix, paths or object.
genotypes_from <- function(x, pops = NULL, ..., format = NULL, id_col = NULL, pop_col = NULL,
                           map = NULL, maxmem = 256) {
  if (is.character(x)) {
    return(read_genotypes(
      x, pops, ...,
      format = format, id_col = id_col, pop_col = pop_col, map = map, maxmem = maxmem
    ))
  }
  x <- genotypes_object(x)
  filters <- intersect(...names(), names(filtered_fields))
  if (length(filters)) {
    fail("argument", "{.arg {filters}} can apply only while a file is read, not to an object.")
  }
  check_no_dots(...)
  if (!is.null(map)) x$snps$cm <- map_positions(x$snps, map)
  if (is.character(map)) x <- add_inputs(x, map)
  apply_pops(x, pops, id_col, pop_col)
}

drop_negative_positions <- function(x) {
  if (min(0, x$snps$pos, na.rm = TRUE) == 0) {
    return(x)
  }
  drop_snps(x, !is.na(x$snps$pos) & x$snps$pos < 0, "negative position")
}

# One set of genotype_sets().
read_set <- function(set, maxmem, check_hashes, filters) {
  x <- switch(set$format,
    vcf = read_vcf(set$path, maxmem, filters),
    bed = read_bed(set, check_hashes, maxmem),
    pgen = read_pgen(set, maxmem),
    ped = read_ped(set, maxmem),
    gds = read_gds(set$path),
    beagle = read_beagle(set$path),
    rfmix = read_rfmix_alleles(set$path),
    read_geno(set, check_hashes, maxmem)
  )
  if (!is.null(set$manifest)) x$rows <- poseidon_rows(x$rows, set$janno)
  add_inputs(x, unlist(set[names(set) != "format"]))
}
