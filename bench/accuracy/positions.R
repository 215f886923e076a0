# How near masked haplotypes come to their deme, on the workloads of write_admixed().

# `scores` has `haplotype`, PC1 and PC2. The best linear map of the references onto the grid of
# demes removes each method's own sign, rotation and scale. Masked haplotypes are then compared with
# the centre of their deme's references, relative to its distance from the origin.
score_positions <- function(scores, truth) {
  points <- merge(scores[c("haplotype", "PC1", "PC2")], truth[truth$fraction >= 0.03, ])
  is_reference <- startsWith(points$pop, "Ref")
  place <- as.matrix(points[c("x", "y")])
  line <- lm(place ~ PC1 + PC2, points, subset = is_reference)
  mapped <- predict(line, points)
  deme <- substring(points$pop, 4)
  centre <- apply(mapped, 2, \(axis) tapply(axis[is_reference], deme[is_reference], mean)[deme])
  bands <- split(which(!is_reference), fraction_band(points$fraction[!is_reference]))[1:3]
  errors <- lapply(bands, function(i) {
    size <- sum(centre[i, ]^2)
    slope <- sum(mapped[i, ] * centre[i, ]) / size
    sprintf("%.2f / %.2f", slope, sqrt(sum((mapped[i, ] - centre[i, ])^2) / size))
  })
  r2 <- 1 - sum(residuals(line)^2) / sum(place[is_reference, ]^2)
  data.frame(`Reference R2` = sprintf("%.3f", r2), errors, check.names = FALSE)
}

popgeom_scores <- function(path) {
  x <- mask_ancestry(path("vcf.gz"), path("msp.tsv"), "EUR", path("pops.tsv"))
  is_reference <- startsWith(sample_table(x)$pop, "Ref")
  projected <- function(k, ...) {
    fit <- aspca(x[is_reference, ], k = k)
    rbind(as.data.frame(fit), predict(fit, x[!is_reference, ], ...))
  }
  frames <- list(
    "`aspca()`, k = 2" = as.data.frame(aspca(x, k = 2)),
    "`aspca()`, k = 10" = as.data.frame(aspca(x, k = 10)),
    '`aspca(method = "pcamask")`, k = 2' = as.data.frame(aspca(x, k = 2, method = "pcamask")),
    "`predict()`, k = 2" = projected(2),
    "`predict()`, k = 10" = projected(10),
    "`predict(correct = FALSE)`, k = 2" = projected(2, correct = FALSE)
  )
  lapply(frames, transform, haplotype = paste0(id, ".", haplotype - 1))
}

smartpca_scores <- function(path) {
  modes <- c("smartpca, lsqproject" = FALSE, "smartpca, shrinkmode" = TRUE)
  lapply(modes, function(shrinkmode) {
    parameters <- smartpca_parameters(path("hap"), shrinkmode)
    stopifnot(system2(find_smartpca(), c("-p", shQuote(parameters)), stdout = FALSE) == 0)
    read.table(paste0(parameters, ".evec"), col.names = c("haplotype", "PC1", "PC2", "label"))
  })
}

study_positions <- function(workload) {
  dir <- sprintf("build/bench/scale-1-seed-%d/%s", settings$seed, workload)
  if (!dir.exists(dir)) simulate_workload(workload, dir, seed = settings$seed)
  path <- \(suffix) file.path(dir, paste0("masked.", suffix))
  scores <- c(popgeom_scores(path), if (length(find_smartpca())) smartpca_scores(path))
  rows <- lapply(scores, score_positions, read.delim(path("truth.tsv")))
  print_table(
    sprintf("Positions on `%s`: slope (best 1) / RMSE (best 0), by observed fraction", workload),
    cbind(Method = names(scores), do.call(rbind, rows))
  )
}
