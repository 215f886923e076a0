# The genotypes of other packages. Each is read through its own package, a few megabytes at a time.

foreign_classes <- c("genlight", "vcfR", "bigSNP", "gen_tbl", "gds.class")

# Whether `x` is a genotypes object, ours or another package's.
is_genotypes <- function(x) inherits(x, c("popgeom_genotypes", foreign_classes))

# What genotypes_from() calls on anything but a path.
genotypes_object <- function(x) {
  check_class(x, c("popgeom_genotypes", foreign_classes), "a path or a genotypes object")
  switch(Find(function(class) inherits(x, class), foreign_classes) %||% "",
    genlight = from_genlight(x),
    vcfR = from_vcfr(x),
    bigSNP = from_bigsnp(x),
    gen_tbl = from_gen_tibble(x),
    gds.class = from_gds(x),
    up_to_date(x)
  )
}

#' Packs a matrix that is never held whole
#'
#' @param ids,pops The samples' ids and labels; either may be NULL.
#' @param snps A list of the columns of a SNP table that are known.
#' @param size The numbers of samples and of SNPs.
#' @param read A function of some SNPs' numbers or, if `by_sample`, some samples': their part of the
#'   samples-by-SNPs matrix.
#' @param ploidy For each sample, 1 or 2. Among diploids, a haploid counts as homozygous.
#' @noRd
pack_in_parts <- function(ids, pops, snps, size, read, ploidy = 2, by_sample = FALSE,
                          reference = NA_character_) {
  if (any(size == 0)) fail("data", "{.arg x} has no samples or no SNPs.")
  if (any(ploidy > 2)) {
    fail("data", "{.arg x} has a ploidy of {max(ploidy)}. Polyploids are not supported.")
  }
  copies <- rep_len(max(ploidy) / ploidy, size[[1]])
  ploidy <- max(ploidy)
  rows <- new_rows(sample_ids(ids, size[[1]]), label_text(pops %||% NA), ploidy)
  snps <- snp_table_of(snps, size[[2]])
  snps$id[snps$id %in% c("", ".")] <- NA
  for (allele in c("a1", "a2")) snps[[allele]][snps[[allele]] %in% c("", ".", "0")] <- NA
  # Whole bytes of samples, so that the parts join without gaps.
  step <- 8 * ceiling(2^18 / size[[1 + by_sample]])
  along <- seq_len(size[[2 - by_sample]])
  parts <- unname(split(along, (along - 1L) %/% as.integer(step)))
  stores <- lapply(parts, function(part) {
    counts <- read(part)
    scale <- if (by_sample) copies[part] else copies
    if (any(scale != 1)) counts <- counts * scale
    before <- (part[[1]] - 1) * c(by_sample, !by_sample)
    pack_counts(checked_counts(counts, ploidy, before), ploidy)
  })
  if (by_sample) {
    stores <- in_memory(join_rows(Map(function(part, store) {
      new_genotypes(new_rows(rows$id[part], ploidy = ploidy), snps, list(store))
    }, parts, stores)))$stores
  }
  new_genotypes(rows, snps, stores, reference = reference)
}

# The labels in a table of samples: its column of populations, or else of families.
labels_in <- function(samples) {
  known <- c(pop_headers, "popgroup", "familyid", "family")
  column <- stats::na.omit(match(known, column_key(names(samples))))[1]
  if (!is.na(column)) replace(as_text(samples[[column]]), samples[[column]] %in% 0, NA)
}

# One allele of each of "A/G" and so on.
allele_of <- function(pairs, which) {
  if (length(pairs)) toupper(sub("^([^/]*)/?(.*)$", paste0("\\", which), pairs))
}

from_genlight <- function(x) {
  rlang::check_installed("adegenet", "to read a genlight object.")
  alleles <- adegenet::alleles(x)
  snps <- list(
    chr = adegenet::chr(x), id = x@loc.names, pos = adegenet::position(x),
    a1 = allele_of(alleles, 2), a2 = allele_of(alleles, 1)
  )
  pack_in_parts(
    adegenet::indNames(x), adegenet::pop(x), snps, c(length(x@gen), adegenet::nLoc(x)),
    function(samples) do.call(rbind, lapply(x@gen[samples], as.integer)),
    ploidy = genlight_ploidy(x), by_sample = TRUE
  )
}

# Unless it is told, adegenet takes each sample's highest count for its ploidy, so a diploid without
# a 2 passes for a haploid. A stored ploidy may be no more than that guess.
genlight_ploidy <- function(x) {
  ploidy <- pmax(1, adegenet::ploidy(x))
  if (is.null(x@ploidy) || all(ploidy == max(ploidy, 1))) {
    return(max(ploidy, 1))
  }
  warn("data", c(
    "{.arg x} has {count_of(sum(ploidy == 1), 'haploid sample')} among diploids; each call of theirs
     counts as a homozygote.",
    i = "adegenet takes any sample without a 2 for a haploid. If all are diploid, first set
         {.code ploidy(x) <- 2}."
  ))
  ploidy
}

# Through a file, so that every rule for VCF holds here too.
from_vcfr <- function(x) {
  if (!nrow(x@fix) || ncol(x@gt) < 2) fail("data", "{.arg x} has no samples or no SNPs.")
  path <- tempfile("vcfR", tempdir(check = TRUE), ".vcf")
  on.exit(unlink(path, expand = FALSE))
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
  meta <- c("##fileformat=VCFv4.2", grep("^##fileformat", x@meta, value = TRUE, invert = TRUE))
  header <- paste(c(columns, as_text(colnames(x@gt)[-1])), collapse = "\t")
  write_bytes(line_bytes(c(meta, header)), path)
  records <- seq_len(nrow(x@fix))
  for (part in runs_of(records, ncol(x@gt))) {
    cells <- cbind(x@fix[part, 1:7, drop = FALSE], ".", x@gt[part, , drop = FALSE])
    cells <- lapply(seq_len(ncol(cells)), function(column) cells[, column])
    data.table::fwrite(cells, path, append = TRUE, quote = FALSE, sep = "\t", na = ".", eol = "\n")
  }
  genotypes <- read_genotypes(path, maxmem = Inf)
  left_out <- exclusions(genotypes)
  if (ncol(genotypes) + sum(left_out$n[left_out$kind == "snp"]) != length(records)) {
    fail("file", "Can't write {.arg x} to {.file {dirname(path)}} to read it. Is the disk full?")
  }
  replace(genotypes, "inputs", list(NULL))
}

from_bigsnp <- function(x) {
  rlang::check_installed("bigsnpr", "to read a bigSNP object.")
  size <- dim(x$genotypes)
  if (!identical(as.double(size), as.double(c(nrow(x$fam), nrow(x$map))))) {
    fail("data", c(
      "The {.field fam} and {.field map} of {.arg x} do not fit its {.field genotypes}.",
      i = "Subset all three together, with {.fn bigsnpr::snp_subset}."
    ))
  }
  columns <- c(
    chr = "chromosome", id = "marker.ID", cm = "genetic.dist", pos = "physical.pos", a1 = "allele1",
    a2 = "allele2"
  )
  pack_in_parts(
    x$fam[["sample.ID"]], labels_in(x$fam), lapply(columns, function(name) x$map[[name]]), size,
    function(snps) x$genotypes[, snps, drop = FALSE]
  )
}

from_gen_tibble <- function(x) {
  rlang::check_installed("tidypopgen", "to read a gen_tibble.")
  loci <- tidypopgen::show_loci(x)
  columns <- c(
    chr = "chromosome", id = "name", cm = "genetic_dist", pos = "position", a1 = "allele_alt",
    a2 = "allele_ref"
  )
  groups <- setdiff(names(attr(x, "groups")), ".rows")
  # Pseudo-haploids have the code -2 or -1, and counts of 0 and 2.
  ploidy <- if (tidypopgen::show_ploidy(x) < 0) 2 else tidypopgen::indiv_ploidy(x)
  pack_in_parts(
    x[["id"]], if (length(groups) == 1) x[[groups]] else labels_in(x),
    lapply(columns, function(name) loci[[name]]), c(nrow(x), nrow(loci)),
    function(snps) matrix(tidypopgen::show_genotypes(x, loci_indices = snps), nrow(x)),
    ploidy = ploidy, reference = "a2"
  )
}

read_gds <- function(path) {
  rlang::check_installed("gdsfmt", "to read a GDS file.")
  file <- tryCatch(
    gdsfmt::openfn.gds(path.expand(path), allow.duplicate = TRUE),
    error = function(error) fail("format", "{.file {path}} is a damaged GDS file. Copy it again.")
  )
  on.exit(gdsfmt::closefn.gds(file))
  from_gds(file)
}

# SNPRelate's layout: `genotype` counts the first allele, and anything above 2 is missing.
from_gds <- function(x) {
  rlang::check_installed("gdsfmt", "to read a GDS file.")
  node <- function(name) gdsfmt::index.gdsn(x, name, silent = TRUE)
  values <- function(name) if (!is.null(node(name))) gdsfmt::read.gdsn(node(name))
  tryCatch(gdsfmt::ls.gdsn(x), error = function(error) {
    fail("file", "{.file {x$filename}} is closed. Open it again with {.fn SNPRelate::snpgdsOpen}.")
  })
  calls <- node("genotype")
  size <- if (!is.null(calls)) gdsfmt::objdesp.gdsn(calls)$dim
  if (length(size) != 2) {
    fail("format", c(
      "{.file {x$filename}} does not hold genotypes as SNPRelate does.",
      i = "A file of SeqArray is converted by {.fn SeqArray::seqGDS2SNP}."
    ))
  }
  by_sample <- !"sample.order" %in% names(gdsfmt::get.attr.gdsn(calls))
  read <- function(part) {
    counts <- gdsfmt::read.gdsn(calls, c(1, part[[1]]), c(-1, length(part)), simplify = "none")
    counts[counts > 2] <- NA
    if (by_sample) t(counts) else counts
  }
  alleles <- values("snp.allele")
  snps <- list(
    chr = gds_chromosomes(values("snp.chromosome"), node("snp.chromosome")),
    id = values("snp.rs.id") %||% values("snp.id"), pos = values("snp.position"),
    a1 = allele_of(alleles, 1), a2 = allele_of(alleles, 2)
  )
  # Only a file that was made from a VCF has its filters.
  reference <- if (is.null(node("snp.annot/filter"))) NA_character_ else "a1"
  if (by_sample) size <- rev(size)
  genotypes <- pack_in_parts(
    values("sample.id"), labels_in(values("sample.annot")), snps, size, read,
    by_sample = by_sample, reference = reference
  )
  add_inputs(genotypes, x$filename)
}

# SNPRelate's numbers are not PLINK's (its Y is 25), but the file names them.
gds_chromosomes <- function(chr, node) {
  if (!is.numeric(chr)) {
    return(chr)
  }
  codes <- unlist(gdsfmt::get.attr.gdsn(node))
  codes <- codes[!startsWith(rlang::names2(codes), "autosome")]
  ifelse(chr %in% codes, names(codes)[match(chr, codes)], as_text(chr))
}
