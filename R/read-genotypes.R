#' Read genotypes
#'
#' Opens genotypes in any supported format. Every analysis takes the result, or the path itself.
#'
#' @section Formats:
#' The format is told from the file's first bytes. Genotypes count the allele `a1`.
#'
#' | Format | Files | `a1` | Population | Phase | Held |
#' |---|---|---|---|---|---|
#' | PLINK 1 | `.bed`, `.bim`, `.fam` | column 5 | family id | no | on disk |
#' | PLINK 2 | `.pgen`, `.pvar`, `.psam` | ALT | population column, or FID | yes | packed |
#' | EIGENSTRAT | `.geno`, `.snp`, `.ind` | column 5 | column 3 | no | on disk |
#' | PACKEDANCESTRYMAP | the same | column 5 | column 3 | no | on disk |
#' | TGENO | `.geno` or `.tgeno`, `.snp`, `.ind` | column 5 | column 3 | no | on disk |
#' | [VCF, BCF][vcf_format] | one, compressed or not | ALT | none | yes | packed |
#'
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
#' * PLINK 2 needs the pgenlibr package. Its hard calls are used, not its dosages.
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
#' A file set may have 5 million samples and 200 million SNPs, with lines of 16 MB in its SNP table.
#' A sample table may take 256 MB. Genotype files may be of any size.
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

geno_extensions <- c("geno", "tgeno", "eigenstratgeno", "packedancestrymapgeno")
genotype_extensions <- list(
  plink = "bed", eigenstrat = geno_extensions, packedancestrymap = geno_extensions,
  tgeno = c("tgeno", "geno"), pfile = "pgen", vcf = c("bcf", "vcf.gz", "vcf.bgz", "vcf")
)
table_formats <- c(
  bim = "plink", fam = "plink", snp = "eigenstrat", ind = "eigenstrat", pvar = "pfile",
  psam = "pfile"
)

# The file with the genotypes, from itself, its prefix or one of its tables.
genotype_file <- function(path, format) {
  table <- paste0("[.](", paste(names(table_formats), collapse = "|"), ")([.]gz|[.]zst)?$")
  is_file <- utils::file_test("-f", path)
  is_table <- is_file && grepl(table, path, ignore.case = TRUE)
  if (is_file && !is_table) {
    return(path)
  }
  if (is_table) {
    format <- table_formats[[tolower(sub(paste0(".*", table), "\\1", path, ignore.case = TRUE))]]
    path <- sub(table, "", path, ignore.case = TRUE)
  }
  file_of_set(path, unique(unlist(genotype_extensions[format %||% TRUE])))
}

file_of_set <- function(prefix, extensions) {
  files <- paste0(prefix, ".", c(extensions, toupper(extensions)))
  found <- files[utils::file_test("-f", files)]
  if (!length(found)) {
    fail("file", c(
      "Can't find {.file {prefix}}.",
      x = "It is no file, nor the prefix of a {.or {.val {paste0('.', extensions)}}} file.",
      i = if (utils::file_test("-f", paste0(prefix, ".pvar.zst")) && "pvar" %in% extensions) {
        "Unpack the {.file .pvar.zst} file with {.code plink2 --zst-decompress}."
      } else if (dir.exists(prefix) || grepl("*", prefix, fixed = TRUE)) {
        "Name each file, as {.fn Sys.glob} does."
      } else {
        "Check the path. The working directory is {.file {getwd()}}."
      }
    ))
  }
  found[[1]]
}

sniff_genotypes <- function(path) {
  magic <- list(
    bed = c(0x6c, 0x1b, 1), sample_major = c(0x6c, 0x1b, 0), pgen = c(0x6c, 0x1b), packed = "GENO",
    tgeno = "TGENO"
  )
  binary <- Filter(function(bytes) starts_with_bytes(path, bytes), magic)
  if (length(binary)) {
    return(names(binary)[[1]])
  }
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  bytes <- tryCatch(readBin(connection, "raw", 64), condition = function(condition) raw())
  patterns <- c(
    vcf = "^(BCF|[^#]{0,5}#(#|CHROM))", beagle = "^I[ \t]",
    rfmix = if (grepl("alleles", basename(path), ignore.case = TRUE)) "^[01]+(\r|\n|$)",
    digits = if (!starts_with_bytes(path, c(0x1f, 0x8b))) "^[0129]+(\r|\n|$)"
  )
  start <- rawToChar(bytes[bytes > 0])
  text <- Filter(function(pattern) grepl(pattern, start, useBytes = TRUE), patterns)
  if (!length(text)) {
    problem <- if (length(bytes)) "in no known genotype format" else "empty or corrupt"
    fail("format", c(
      "{.file {path}} is {problem}.",
      i = "{.code ?read_genotypes} lists the formats. Only VCF and BCF may be compressed."
    ))
  }
  names(text)[[1]]
}

read_genotype_file <- function(path, format, maxmem, check_hashes = TRUE, threads = NULL) {
  switch(format,
    vcf = read_vcf(path, threads, maxmem),
    bed = read_bed(path),
    pgen = read_pgen(path, maxmem),
    beagle = read_beagle(path),
    rfmix = read_rfmix_alleles(path),
    sample_major = fail("format", c(
      "{.file {path}} has the sample-major layout of early versions of PLINK.",
      i = "Convert it with {.code plink --make-bed}."
    )),
    read_geno(path, format, check_hashes)
  )
}

# One object from per-chromosome objects that have two slots per sample.
bind_chromosomes <- function(parts, files) {
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  chr <- chromosome_key(vapply(parts, function(part) part$snps$chr[1], ""))
  pos <- vapply(parts, function(part) part$snps$pos[1], 0)
  sorted <- order(strtoi(chr, 10L), chr, pos, method = "radix")
  parts <- unname(parts[sorted])
  files <- files[sorted]
  rows <- parts[[1]]$rows
  stores <- records <- list()
  for (i in seq_along(parts)) {
    own <- parts[[i]]$rows[matching_samples(rows$id, parts[[i]]$rows$id, files[c(1, i)]), ]
    rows$haplotype[is.na(own$haplotype)] <- NA
    rows$phased <- rows$phased & own$phased
    rows$pop[is.na(rows$pop)] <- own$pop[is.na(rows$pop)]
    slot_map <- if (!identical(own$slot, rows$slot)) sequence(rep(2L, nrow(own)), own$slot)
    records[[i]] <- parts[[i]]$records + sum(vapply(stores, `[[`, 0L, "n_records"))
    stores <- c(stores, lapply(parts[[i]]$stores, replace, "slot_map", list(slot_map)))
  }
  snps <- new_snps(join_by_name(lapply(parts, `[[`, "snps")))
  check_no_overlap(snps, vapply(parts, ncol, 0L), files)
  x <- new_genotypes(rows, snps, stores, unlist(records))
  do.call(add_exclusions, c(list(x), lapply(parts, exclusions)))
}

matching_samples <- function(ids, other_ids, files) {
  if (identical(ids, other_ids)) {
    return(seq_along(ids))
  }
  odd <- c(setdiff(ids, other_ids), setdiff(other_ids, ids))
  repeated <- c(ids[duplicated(ids)], other_ids[duplicated(other_ids)])
  if (length(odd) || length(repeated)) {
    fail("data", c(
      "Can't match the samples of {.file {files}}.",
      x = if (length(odd)) "Only in one: {.val {odd}}." else "Listed twice: {.val {repeated}}.",
      i = "Give the chromosomes of one data set. To add samples, see {.fn merge_genotypes}."
    ))
  }
  match(ids, other_ids)
}

# Chunks of a chromosome may meet at a site with several variants, but not share many.
check_no_overlap <- function(snps, sizes, files) {
  part <- rep(seq_along(sizes), sizes)
  site <- site_numbers(snps, unique(chromosome_key(snps$chr)))
  first_part <- part[match(site, site, incomparables = NA)]
  repeats <- which(first_part != part)
  if (length(unique(site[repeats])) >= min(length(sizes), pmax(sizes, 1)[part[repeats]])) {
    twice <- files[c(first_part[repeats[[1]]], part[repeats[[1]]])]
    fail("data", c("{.file {twice}} have SNPs in common.", i = "Give each chromosome once."))
  }
}
