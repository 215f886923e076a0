# Draws man/figures/overview.png. Run it from the package's root, with popgeom installed.

library(popgeom)

fit <- aspca(
  popgeom_example("vcf"), popgeom_example("msp"), "Forest", popgeom_example("samples"),
  panel = c("Alder", "Birch", "Cedar", "Elm", "Fir", "Willow")
)
circle <- f3_circle(f2_pca(popgeom_example("plink")), "Alder", "Granite")
plots <- list(autoplot(fit) + ggplot2::ggtitle("Forest tracts alone"), autoplot(circle))

dir.create("man/figures", showWarnings = FALSE)
png("man/figures/overview.png", width = 1500, height = 540, res = 120)
for (side in 1:2) print(plots[[side]], vp = grid::viewport(x = side / 2 - 0.25, width = 0.5))
dev.off()
