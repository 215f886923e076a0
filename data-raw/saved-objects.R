# Rscript data-raw/saved-objects.R DIR [NAME...]
#
# Saves one small object of each class, or only those named, from the simulated example, in a new
# directory. Each directory under tests/testthat/fixtures/saved/ was written once, and must open in
# later versions.

library(popgeom)
dir <- commandArgs(TRUE)[1]
stopifnot(dir.create(dir, recursive = TRUE))
setwd(dir)

pops <- c("Alder", "Fir", "Granite", "Harbor")
all <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
samples <- sample_table(all)
samples <- do.call(rbind, lapply(pops, function(pop) head(samples[samples$pop == pop, ], 4)))
chosen <- all[samples$id, seq(1, ncol(all), by = 40)]

# Through a file of their own, so that the objects hold no other records.
phased <- write_genotypes(chosen, tempfile(fileext = ".vcf"))
genotypes <- read_genotypes(phased, pops = samples[c("id", "pop")])
tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))
calls <- as_ancestry(tracts[tracts$id %in% samples$id, ])
masked <- mask_ancestry(genotypes, calls, keep = "Forest")

# A stretch of linked SNPs, and some that are windows by themselves.
linked <- write_genotypes(all[samples$id, c(1:150, 1:11 * 1000)], tempfile(fileext = ".vcf"))
linked <- read_genotypes(linked, pops = samples[c("id", "pop")])

write_genotypes(genotypes, "genotypes.bed")
on_disk <- read_genotypes("genotypes")
unlink(c("genotypes.bim", "genotypes.fam"))

# RFMix's posteriors at three points, with a step between each two.
columns <- paste0("ann:::hap", c(1, 1, 2, 2), ":::", c("Forest", "Stone"), collapse = " ")
writeLines(con = points <- tempfile(fileext = ".fb.tsv"), gsub(" ", "\t", c(
  "#reference_panel_population: Forest Stone",
  paste("chromosome physical_position genetic_position genetic_marker_index", columns),
  "1 100 0.1 0 1 0 0 1", "1 600 0.6 5 0.6 0.4 0 1", "1 1100 1.1 10 0 1 0 1"
)))

seven <- c(pops, "Cedar", "Flint", "Heron")
pca <- f2_pca(genotypes, blgsize = 5e7)
objects <- list(
  genotypes = genotypes, on_disk = on_disk, calls = calls, masked = masked,
  merged = merge_genotypes(masked[masked$rows$pop == "Harbor", ], on_disk[1:4, 80:11], all = TRUE),
  posteriors = read_ancestry(points),
  aspca = aspca(masked, panel = c("Alder", "Fir"), k = 2, se = TRUE, blgsize = 5e7),
  haplotypes = aspca(linked, k = 2, rows = "haplotype", axes = pops[1:3], markers = "haplotypes"),
  metadata = aspca(
    label_samples(masked[, seq(1, ncol(masked), by = 4)], samples[c("id", "pop", "region")]),
    panel = c("Alder", "Fir"), k = 1
  ),
  f2_axes = f2_pca(genotypes[, 1:100], axes = pops[1:3], blgsize = 5e7),
  f2_outgroup = f2_pca(f3(all, "Comet", seven, seven, outgroupmode = TRUE)),
  f2_pca = pca, rotated = rotate_pca(pca, "Alder", "Granite"),
  f2_array = f2_from_geno(genotypes, blgsize = 5e7),
  f2_gaps = f2_from_geno(masked, blgsize = 5e7, maxmiss = 1)
)

# Files go by their names, instead of this machine's paths.
without_folders <- function(x) {
  if (!is.list(x) || is.data.frame(x)) {
    return(x)
  }
  is_path <- rlang::names2(x) %in% c("path", "given", "given_path")
  parts <- unclass(x)
  parts[] <- Map(function(part, is_path) {
    if (is_path) basename(part) else without_folders(part)
  }, parts, is_path)
  `class<-`(parts, oldClass(x))
}

wanted <- if (length(commandArgs(TRUE)) > 1) commandArgs(TRUE)[-1] else c(names(objects), "f2")
for (name in intersect(wanted, names(objects))) {
  saveRDS(without_folders(objects[[name]]), paste0(name, ".rds"), compress = "xz")
}
if (!"on_disk" %in% wanted) unlink("genotypes.bed")
if ("f2" %in% wanted) {
  extract_f2(genotypes, "f2", pops = c("Alder", "Granite", "Harbor"), blgsize = 5e7)
}
