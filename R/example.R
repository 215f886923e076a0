#' Simulated example data
#'
#' Paths to a small simulated study: 194 diploid individuals of 16 invented populations, at 12,000
#' linked SNPs on 10 chromosomes of 100 Mb and 100 cM each. No call is missing.
#'
#' @section Populations:
#' | Region | Populations | History |
#' |---|---|---|
#' | Forest | Alder, Birch, Cedar, Elm, Fir | A cline: neighbours exchange migrants |
#' | Forest | Willow | Split from Cedar, and isolated since |
#' | Sky | Heron, Plover, Wren | Plover and Wren are sisters |
#' | Stone | Flint, Granite, Marble | Granite and Marble are sisters |
#' | Outgroup | Comet | The regions' tree is (Comet, (Stone, (Sky, Forest))) |
#' | Admixed | Harbor | 55% Alder, 45% Granite |
#' | Admixed | Market | 44% Fir, 56% Granite |
#' | Admixed | Bridge | 32% Willow, 37% Flint, 31% Heron |
#'
#' The genealogies are from the coalescent simulator msprime. Each admixed haplotype is a mosaic of
#' further haplotypes of its sources, with tracts as after 8 generations, and its ancestry calls are
#' the truth. The share of Forest ancestry runs from 1% to 97%.
#'
#' Harbor and Market overlap on the leading PCs of whole genomes. Their Forest tracts lie at
#' opposite ends of the cline.
#'
#' @param file Which file:
#' * `"vcf"`: the phased genotypes, as a BGZF-compressed VCF. It is written to `tempdir()` at first
#'   use.
#' * `"msp"`: local ancestry (`Forest`, `Stone` or `Sky`) of the admixed groups, in the `.msp.tsv`
#'   format of RFMix2, compressed.
#' * `"samples"`: a table with the columns `id`, `pop` and `region`.
#' * `"plink"`: the prefix of the same genotypes as a PLINK set, with populations as family ids and
#'   a genetic map in Morgans.
#' @return A path. Without `file`, a named vector of all four.
#' @examples
#' popgeom_example()
#' samples <- read.delim(popgeom_example("samples"))
#' table(samples$pop, samples$region)
#' @export
popgeom_example <- function(file = NULL) {
  shipped <- function(name) file.path(system.file("extdata", package = "popgeom"), name)
  files <- c(
    vcf = file.path(tempdir(check = TRUE), "popgeom-example.vcf.gz"),
    msp = shipped("ancestry.msp.tsv.gz"), samples = shipped("samples.tsv"), plink = shipped("plink")
  )
  if (!is.null(file)) check_string(file)
  wanted <- if (is.null(file)) names(files) else check_choice(file, names(files))
  if ("vcf" %in% wanted && !file.exists(files[["vcf"]])) {
    write_phased(read_genotypes(files[["plink"]]), shipped("phase.bits"), files[["vcf"]])
  }
  if (is.null(file)) files else files[[file]]
}

# The VCF would be a seventh of the installed package, so only its phase is shipped: a bit for the
# first allele of each heterozygote, SNP by SNP.
write_phased <- function(x, phase, path) {
  counts <- unname(as.matrix(x))
  first <- counts %/% 2L
  mixed <- which(counts == 1L)
  first[mixed] <- as.integer(rawToBits(readBin(phase, "raw", file.size(phase))))[seq_along(mixed)]
  haplotypes <- as_genotypes(rbind(first, counts - first), snps = x$snps, ploidy = 1)
  haplotypes$rows$id <- rep(x$rows$id, 2)
  haplotypes$rows$haplotype <- rep(1:2, each = nrow(x))
  write_genotypes(haplotypes, path, paired = TRUE)
}
