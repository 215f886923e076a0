study <- withr::with_seed(1, {
  pops <- rep(c("A", "B", "C"), 40)
  alleles <- linked_alleles(pops, 600, drift = 0.02)
  x <- phased_rows(alleles, pops)
  list(pops = pops, alleles = alleles, x = x, fit = aspca(x, k = 2, markers = "haplotypes"))
})

scatter <- function(fit) {
  centres <- apply(fit$scores, 2, stats::ave, fit$rows$pop)
  sqrt(sum((fit$scores - centres)^2) / sum(centres^2))
}

test_that("the fit is the PCA of the twin's markers over the roots of their frequencies", {
  # With each row twice, every haplotype is a marker.
  alleles <- study$alleles[rep(1:60, 2), 1:1200]
  x <- phased_rows(alleles, study$pops[rep(1:30, 2)])
  fit <- aspca(x, k = 2, markers = "haplotypes", robust = FALSE)
  markers <- twin_markers(alleles, window_sizes(snp_map(x$snps), fit$windows$width))
  twin <- stats::prcomp(markers, scale. = sqrt(colMeans(markers)))$x / sqrt(ncol(markers))
  expect_same_pcs(fit$scores, twin[, 1:2], 1e-3)
})

test_that("the fit is sharper than that of SNPs", {
  fit <- study$fit
  expect_lt(scatter(fit), 0.9 * scatter(aspca(study$x, k = 2)))
  expect_equal(fit$kind, rep("structure", 2))
  expect_equal(fit$rows$fraction, rep(1, 240))
  expect_output(print(fit), "Markers: .* haplotypes in .* windows of up to")
})

test_that("threads, streaming and a cluster give the same fit, and leave no file", {
  again <- function(...) aspca(study$x, k = 2, markers = "haplotypes", ...)$scores
  before <- list.files(tempdir())
  expect_identical(again(threads = 1), again(threads = 2))
  expect_equal(again(maxmem = 0), study$fit$scores, tolerance = 1e-6)
  expect_equal(list.files(tempdir()), before)
  cluster <- local_cluster()
  expect_equal(again(cluster = cluster), study$fit$scores, tolerance = 1e-3)
  expect_equal(again(cluster = cluster, maxmem = 0), study$fit$scores, tolerance = 1e-3)
})

test_that("a saved fit places new samples without shrinkage, and its own where they were", {
  withr::local_seed(2)
  fit <- unserialize(serialize(aspca(study$x[1:150, ], k = 2, markers = "haplotypes"), NULL))
  new <- study$x[151:240, ]
  place <- function(x, ...) as.matrix(predict(fit, x, ...)[c("PC1", "PC2")])
  centres <- (rowsum(fit$scores, fit$rows$pop) / 50)[new$rows$pop, ]
  slope <- function(scores) sum(scores * centres) / sum(centres^2)
  expect_equal(slope(place(new)), 1, tolerance = 0.1)
  expect_lt(slope(place(new, correct = FALSE)), 0.5)
  expect_equal(place(study$x[1:150, ]), fit$scores, ignore_attr = TRUE)
  expect_equal(place(study$x[1:150, -1]), fit$scores, ignore_attr = TRUE, tolerance = 0.05)

  other <- phased_rows(1L - study$alleles[151:240, ], study$pops[76:120])
  other$snps[c("a1", "a2")] <- other$snps[c("a2", "a1")]
  expect_equal(place(other[, rev(seq_len(ncol(other)))]), place(new), tolerance = 1e-6)
  most <- new[, runif(ncol(new)) < 0.9]
  expect_equal(slope(place(most)), slope(place(new)), tolerance = 0.1)
  expect_error(place(new[, seq(1, ncol(new), 2)]), "three quarters", class = "popgeom_error_data")
  pooled <- predict(fit, new, rows = "population", se = TRUE)
  expect_lt(max(abs(pooled$PC1 - centres[c(1, 3, 5), 1]) / pooled$se_PC1), 4)
})

test_that("masked rows are noisy but not drawn in, and their errors say how noisy", {
  x <- study$x
  masked <- 181:240
  x$mask <- list(row = masked, from = rep(c(0L, 3600L), 30), to = rep(c(3600L, 7200L), 30))
  x$rows$masked[masked] <- TRUE
  for (axes in c("all", "references")) {
    fit <- aspca(x, k = 2, markers = "haplotypes", se = TRUE, axes = axes, blgsize = 36e5)
    centres <- (rowsum(fit$scores[-masked, ], x$rows$pop[-masked]) / 60)[x$rows$pop[masked], ]
    expect_equal(sum(fit$scores[masked, ] * centres) / sum(centres^2), 1, tolerance = 0.1)
    z <- (fit$scores[masked, ] - centres) / score_errors(fit$covariance, 240)[masked, ]
    expect_equal(sqrt(mean(z^2)), 1, tolerance = 0.25)
  }
})

test_that("individuals lie between their haplotypes, and relatives are found", {
  people <- aspca(study$x, k = 2, markers = "haplotypes", rows = "individual")
  means <- rowsum(study$fit$scores, rep(1:120, each = 2))
  expect_gt(min(stats::cancor(people$scores, means)$cor), 0.99)
  twice <- phased_rows(study$alleles[c(1:240, 1:2), ], c(study$pops, "A"))
  fit <- aspca(twice, k = 2, markers = "haplotypes")
  expect_setequal(unlist(fit$relatives$pairs[c("id1", "id2")]), c("s1", "s121"))
  expect_equal(fit$scores[241:242, ], fit$scores[1:2, ])
})

test_that("a cohort that is phased worse does not pass for structure", {
  withr::local_seed(3)
  pops <- rep(c("A", "B"), 100)
  alleles <- with_switches(linked_alleles(pops, 600), 101:200, 0.1)
  fit <- aspca(phased_rows(alleles, pops), k = 2, markers = "haplotypes")
  expect_gt(abs(cor(fit$scores[, 2], rep(0:1, each = 200))), 0.8)
  expect_equal(fit$kind, c("structure", "phasing"))
  expect_output(print(fit), "PC2 is due to phasing")
})

test_that("a more diverse population is structure, though it loses more windows", {
  withr::local_seed(4)
  pops <- rep(c("A", "B"), each = 40)
  alleles <- linked_alleles(pops, 300)
  is_new <- runif(length(alleles)) < 0.03 & row(alleles) > 80
  fit <- aspca(phased_rows(abs(alleles - is_new), pops), k = 2, markers = "haplotypes")
  expect_equal(fit$kind[[1]], "structure")
})

test_that("rows with many rare haplotypes take no PC for themselves", {
  withr::local_seed(5)
  pops <- rep("A", 60)
  alleles <- linked_alleles(pops, 400)
  # In each segment, two pairs among the first 16 rows have alleles of their own.
  for (snp in seq(1, ncol(alleles), 6)) {
    pair <- sample(16, 2)
    alleles[, snp] <- seq_len(120) %in% pair
  }
  share <- function(robust) {
    fit <- aspca(phased_rows(alleles, pops), k = 5, markers = "haplotypes", robust = robust)
    sum(fit$scores[1:16, -1]^2) / sum(fit$scores[, -1]^2)
  }
  fair <- 16 / 120
  expect_gt(share(robust = FALSE), 3 * fair)
  expect_lt(share(robust = TRUE), 2 * fair)
})

test_that("loadings name each marker's window and haplotype", {
  loadings <- snp_loadings(study$fit)
  expect_named(loadings, c("chr", "id", "pos", "end", "haplotype", "PC1", "PC2"))
  snps <- study$x$snps
  best <- loadings[which.max(loadings$PC1), ]
  window <- snps$chr == best$chr & snps$pos >= best$pos & snps$pos <= best$end
  text <- apply(study$alleles[, window], 1, function(a) paste(c("C", "A")[a + 1], collapse = ""))
  expect_gt(cor(text == best$haplotype, study$fit$scores[, 1]), 0.2)
  drawn <- ggplot2::layer_data(autoplot(study$fit, type = "loadings", pcs = 1))
  expect_equal(max(drawn$y), best$PC1, tolerance = 0.02)
})

test_that("unphased data and the geometry are refused", {
  plink <- popgeom_example("plink")
  expect_error(aspca(plink, markers = "haplotypes"), "not phased", class = "popgeom_error_data")
  unphased <- on_chromosomes(study$alleles[1:5, ] + study$alleles[6:10, ])
  expect_error(predict(study$fit, unphased), "not phased", class = "popgeom_error_data")
  expect_error(pc_f2(study$fit), "haplotypes as markers", class = "popgeom_error_argument")
  expect_error(aspca(study$x[1:2, ], markers = "haplotypes"), "seen twice")
  expect_error(aspca(study$x, markers = "windows"), class = "popgeom_error_argument")
})

test_that("a masked population that the panel names is a reference", {
  x <- mask_ancestry(
    popgeom_example("vcf"), popgeom_example("msp"), "Forest", popgeom_example("samples")
  )
  panel <- c("Alder", "Birch", "Harbor")
  for (markers in c("snps", "haplotypes")) {
    fit <- aspca(x, panel = panel, axes = "references", k = 2, markers = markers)
    expect_equal(fit$scores, aspca(x, panel = panel, axes = panel, k = 2, markers = markers)$scores)
    expect_equal(unique(fit$rows$pop[in_front(fit)]), c("Market", "Bridge"))
  }
  expect_output(print(fit), "References: .* in 3 populations")
  expect_error(aspca(x[x$rows$masked, ], axes = "references"), "name them in `panel`")
})
