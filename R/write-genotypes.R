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
  sorted <- order(data.table::chmatch(x$snps$chr, x$snps$chr), x$snps$pos)
  if (is.unsorted(sorted)) x <- select_genotypes(x, snps = sorted)
  samples <- if (paired) paired_samples(x) else row_samples(x)
  snps <- export_snps(x$snps, unknown_allele = if (format == "bed") "0" else ".")
  replace_files(paths, function(drafts) {
    args <- list(
      source = block_source(samples$genotypes), format = match(format, export_formats) - 1L,
      path = drafts[[1]], shown_path = paths[[1]], n_samples = length(samples$id)
    )
    if (format == "bed") {
      write_plink_tables(samples, snps, drafts)
    } else {
      snps$a2[snps$a2 == "."] <- "N"
      args <- c(args, snps, samples["separators"], header = vcf_header(samples, snps))
    }
    .Call(C_export_genotypes, core_job("Writing genotypes", threads), args)
  })
  invisible(paths)
}

# In the order of pg_export_format.
export_formats <- c("bed", "vcf", "bgzf")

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

check_targets <- function(paths, x) {
  folder <- dirname(paths[[1]])
  if (!dir.exists(folder)) fail("file", "Can't find the folder {.file {folder}}. Create it first.")
  locked <- paths[dir.exists(paths) | (file.exists(paths) & file.access(paths, 2) != 0)]
  if (length(locked)) fail("file", "Can't replace {.file {locked}}. Choose another name.")
  sources <- unlist(lapply(x$stores, `[[`, "path"))
  in_use <- paths[normalizePath(paths, mustWork = FALSE) %in% sources]
  if (length(in_use)) {
    fail("file", "{.arg x} reads its genotypes from {.file {in_use}}. Choose another name.")
  }
}

# Calls write() on temporary names, and then puts all of those files in place, or none.
replace_files <- function(paths, write) {
  paths <- normalizePath(paths, mustWork = FALSE)
  drafts <- tempfile(rep("popgeom", length(paths)), dirname(paths), ".part")
  on.exit(unlink(drafts, expand = FALSE))
  if (!all(file.create(drafts, showWarnings = FALSE))) {
    fail("file", "Can't write in the folder {.file {dirname(paths[[1]])}}. Check its permissions.")
  }
  write(drafts)
  exists <- file.exists(paths)
  Sys.chmod(drafts[exists], file.mode(paths[exists]), use_umask = FALSE)
  old <- paste0(drafts, ".old")[exists]
  from <- c(paths[exists], drafts)
  to <- c(old, paths)
  suspendInterrupts(for (step in seq_along(from)) {
    if (!suppressWarnings(file.rename(from[[step]], to[[step]]))) {
      done <- rev(seq_len(step - 1))
      file.rename(to[done], from[done])
      fail("file", "Can't replace {.file {paths}}. Close other programs that use {?it/them}.")
    }
  })
  unlink(old, expand = FALSE)
}

# The samples of a file: `genotypes`, in which each has one slot or each has two, and their `id`,
# `pop` and `separators`, 0 for a haploid.
export_samples <- function(genotypes, id, pop, separators) {
  pop <- without_spaces(pop)
  id <- without_spaces(id)
  repeats <- id %in% id[duplicated(id)] & !is.na(pop)
  id[repeats] <- paste(pop, id, sep = "_")[repeats]
  list(genotypes = genotypes, id = make.unique(id, "_"), pop = pop, separators = separators)
}

without_spaces <- function(text) {
  text <- enc2utf8(text)
  spaced <- grep("[ \\t\\r\\n]", text, perl = TRUE, useBytes = TRUE)
  replace(text, spaced, chartr(" \t\r\n", "____", text[spaced]))
}

phase_separators <- function(rows) charToRaw("/|")[1 + (rows$phased | !is.na(rows$haplotype))]

row_samples <- function(x) {
  rows <- x$rows
  haploid <- !is.na(rows$haplotype)
  numbered <- haploid & any(rows$masked, rows$haplotype == 2, na.rm = TRUE)
  id <- ifelse(numbered, paste(rows$id, rows$haplotype, sep = "_"), rows$id)
  if (!all(haploid)) x <- select_genotypes(x, rows = rep(seq_along(id), 1 + haploid))
  export_samples(x, id, rows$pop, replace(phase_separators(rows), haploid, as.raw(0)))
}

# A haplotype that has no partner stands in for it, hidden throughout.
paired_samples <- function(x) {
  rows <- x$rows
  diploid <- is.na(rows$haplotype)
  copy <- data.table::rowid(rows$id, rows$pop, rows$haplotype)
  individual <- paste(match(rows$id, rows$id), match(rows$pop, rows$pop), diploid, copy)
  first <- which(!duplicated(individual))
  wanted <- paste(rep(individual[first], each = 2), 1:2)
  found <- match(wanted, paste(individual, ifelse(diploid, 1L, rows$haplotype)))
  stand_in <- rep(first, each = 2)
  used <- !(is.na(found) & diploid[stand_in])
  x <- select_genotypes(x, rows = ifelse(is.na(found), stand_in, found)[used])
  absent <- which(is.na(found[used]))
  hidden <- list(absent, rep(0L, length(absent)), rep(.Machine$integer.max, length(absent)))
  x$mask <- Map(c, lapply(x$mask[c("row", "from", "to")], `[`, !x$mask$row %in% absent), hidden)
  export_samples(x, rows$id[first], rows$pop[first], phase_separators(rows[first, ]))
}

export_snps <- function(snps, unknown_allele) {
  known <- function(text, otherwise, unknown = "") {
    replace(without_spaces(text), data.table::`%chin%`(text, c(NA, unknown)), otherwise)
  }
  # Chromosomes and alleles have few spellings.
  known_labels <- function(text, ...) {
    labels <- unique(text)
    known(labels, ...)[data.table::chmatch(text, labels)]
  }
  pos <- replace(as.double(snps$pos), is.na(snps$pos), 0)
  if (any(pos < 0 | pos >= 1e15 | pos != round(pos))) {
    fail("data", "The positions of {.arg x} must be whole numbers, and not negative.")
  }
  alleles <- lapply(snps[c("a1", "a2")], known_labels, unknown_allele, c("", "0", "."))
  nameless <- alleles$a1 == unknown_allele & alleles$a2 == unknown_allele
  list(
    chr = known_labels(snps$chr, "0"), id = known(snps$id, "."),
    cm = replace(snps$cm, is.na(snps$cm), 0), pos = pos,
    a1 = replace(alleles$a1, nameless, "2"), a2 = replace(alleles$a2, nameless, "1")
  )
}

vcf_header <- function(samples, snps) {
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", samples$id)
  paste0(c(
    "##fileformat=VCFv4.2",
    "##source=popgeom",
    paste0("##contig=<ID=", unique(snps$chr), ">"),
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
    paste(columns, collapse = "\t")
  ), "\n", collapse = "")
}

write_plink_tables <- function(samples, snps, paths) {
  write <- function(columns, path) {
    data.table::fwrite(columns, path, quote = FALSE, sep = "\t", col.names = FALSE, scipen = 100)
  }
  write(snps, paths[[2]])
  family <- replace(samples$pop, is.na(samples$pop) | samples$pop == "", "0")
  write(data.frame(family, samples$id, father = 0L, mother = 0L, sex = 0L, trait = -9L), paths[[3]])
}
