# Draws man/figures/overview.png. Run it from the package's root, with popgeom installed.

library(popgeom)

forest <- c("Alder", "Birch", "Cedar", "Elm", "Fir", "Willow")
study <- list(popgeom_example("vcf"), popgeom_example("msp"), "Forest", popgeom_example("samples"))
plots <- list(
  autoplot(do.call(aspca, c(study, list(panel = forest)))),
  autoplot(do.call(ancestry_sources, c(study, list(sources = forest))))
)

dir.create("man/figures", showWarnings = FALSE)
png("man/figures/overview.png", width = 1500, height = 600, res = 120)
for (side in 1:2) print(plots[[side]], vp = grid::viewport(x = side / 2 - 0.25, width = 0.5))
dev.off()
