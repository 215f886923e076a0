# How often a haplotype's 95% ellipse holds the place of its source deme.
#
# That place is the centre of the deme's fitted reference haplotypes, leaving out the haplotype
# itself. It owes nothing to the correction for shrinkage, which is thus tested too. Being a mean
# of few, it has an error of its own, which is added to the ellipse.

# For each row of `points`, whether its ellipse on PC1 and PC2 holds the centre of its deme.
covers_source <- function(points, covariance, references) {
  deme <- substr(points$pop, 1, 2)
  scores <- as.matrix(points[c("PC1", "PC2")])
  panel_scores <- as.matrix(references[c("PC1", "PC2")])
  distance <- vapply(seq_along(deme), function(i) {
    is_self <- references$id == points$id[i] & references$haplotype == points$haplotype[i]
    others <- panel_scores[references$pop == deme[i] & !is_self, ]
    total <- covariance[1:2, 1:2, i] + cov(others) / nrow(others)
    if (anyNA(total)) NA else mahalanobis(scores[i, ], colMeans(others), total)
  }, 0)
  data.frame(band = fraction_band(points$fraction), covered = distance <= qchisq(0.95, 2))
}

ellipse_replicate <- function(pool, n_references, n_chromosomes, k) {
  donors <- haplotypes_of(paste0(demes, "_donor"))
  shares <- rep(0.03 * (0.9 / 0.03)^runif(length(donors) / 2), each = 2)
  tracts <- draw_ancestry(shares, n_chromosomes)
  chromosomes <- sample(pool, n_chromosomes)
  x <- assemble_genome(
    chromosomes, haplotypes_of(demes, n_references), tracts,
    donors, haplotypes_of("B_donor")
  )
  masked <- mask_ancestry(x, as_calls(tracts), "A", check_phase = FALSE)
  joint <- aspca(masked, k = k, se = TRUE)
  fitted <- as.data.frame(joint)

  is_admixed <- !sample_table(masked)$pop %in% demes
  panel_fit <- aspca(masked[!is_admixed, ], k = k)
  projected <- predict(panel_fit, masked[is_admixed, ], se = TRUE)
  # Whole genomes of the demes that the fit has not seen.
  unmixed <- draw_ancestry(rep(1, 60), n_chromosomes)
  whole <- assemble_genome(
    chromosomes, integer(), unmixed, haplotypes_of(paste0(demes, "_donor"), 20), 1
  )
  whole <- predict(panel_fit, whole, se = TRUE)
  cover <- \(points) covers_source(points, attr(points, "covariance"), as.data.frame(panel_fit))
  rbind(
    cbind(of = "`aspca()`", covers_source(fitted, joint$covariance, fitted)),
    cbind(of = "`predict()`", rbind(cover(projected), cover(whole)))
  )
}

study_ellipses <- function() {
  pool <- chromosome_pool(settings$seed)
  designs <- data.frame(
    n_references = c(40, 40, 16, 40), n_chromosomes = c(22, 22, 22, 10), k = c(2, 10, 10, 10)
  )
  rows <- lapply(split(designs, seq_len(nrow(designs))), function(design) {
    points <- replicate_rows(10, \() do.call(ellipse_replicate, c(list(pool), design)))
    cells <- tapply(points$covered, points[c("of", "band")], format_coverage)
    data.frame(
      `Reference haplotypes` = 3 * design$n_references, Morgans = design$n_chromosomes,
      k = design$k, Of = rownames(cells), cells, check.names = FALSE
    )
  })
  print_table("Coverage of 95% ellipses, by observed fraction", do.call(rbind, rows))
}
