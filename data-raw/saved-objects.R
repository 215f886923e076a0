# Rscript data-raw/saved-objects.R DIR
#
# Saves one small object of each class, from the simulated example, in a new directory. Each
# directory under tests/testthat/fixtures/saved/ was written once, and must open in later versions.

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

write_genotypes(genotypes, "genotypes.bed")
on_disk <- read_genotypes("genotypes")
on_disk$stores[[1]]$path <- "genotypes.bed" # instead of this machine's path
unlink(c("genotypes.bim", "genotypes.fam"))

pca <- f2_pca(genotypes, blgsize = 5e7)
objects <- list(
  genotypes = genotypes, on_disk = on_disk, calls = calls, masked = masked,
  aspca = aspca(masked, panel = c("Alder", "Fir"), k = 2, se = TRUE, blgsize = 5e7),
  f2_pca = pca, rotated = rotate_pca(pca, "Alder", "Granite"),
  f2_array = f2_from_geno(genotypes, blgsize = 5e7)
)
for (name in names(objects)) saveRDS(objects[[name]], paste0(name, ".rds"), compress = "xz")
extract_f2(genotypes, "f2", pops = c("Alder", "Granite", "Harbor"), blgsize = 5e7)
