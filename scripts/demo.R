# Rscript scripts/demo.R DIR
#
# Runs both analyses on the simulated example, and writes their plots to DIR.

library(popgeom)

save_plot <- function(plot, name) {
  path <- file.path(commandArgs(TRUE)[1], name)
  ggplot2::ggsave(path, plot, width = 8, height = 6, dpi = 150)
  message("Wrote ", path, "\n")
}

# Where on the Forest cline do the Forest tracts of the admixed groups come from?
fit <- aspca(
  popgeom_example("vcf"),
  ancestry = popgeom_example("msp"), keep = "Forest", pops = popgeom_example("samples"),
  panel = c("Alder", "Birch", "Cedar", "Elm", "Fir", "Willow")
)
print(fit)
save_plot(autoplot(fit), "aspca.png")

# Which populations look like a mixture of Alder and Granite?
pca <- f2_pca(f2_from_geno(popgeom_example("plink")))
print(pca)
save_plot(autoplot(pca), "f2-pca.png")
save_plot(autoplot(f3_circle(pca, "Alder", "Granite")), "f3-circle.png")
