# The slope of `rows` of the first PC on the centres of the other rows of their populations.
slope_on_centres <- function(pca, pops, rows) {
  centres <- tapply(pca$scores[-rows, 1], pops[-rows], mean)[pops[rows]]
  sum(pca$scores[rows, 1] * centres) / sum(centres^2)
}

test_that("tips and unknown pairs of a matrix of low rank are found again", {
  withr::local_seed(1)
  for (n in c(12, 90)) {
    f2 <- unname(squared_distances(matrix(rnorm(2 * n), n)))
    tips <- runif(n, 5, 10) * (seq_len(n) > 3)
    cells <- rbind(cbind(4:n, 4:n), c(1, 5), c(2, 3))
    noisy <- f2 + outer(tips, tips, "+") * (1 - diag(n))
    noisy[both_ways(tail(cells, 2))] <- NA
    completed <- complete_f2(noisy, cells, rep(Inf, n), noise_reach = 0.5)$f2
    expect_equal(diag(completed) / 2, tips, tolerance = 0.005)
    expect_equal(without_tips(completed), f2, tolerance = 0.01)
    expect_equal(max(diag(complete_f2(noisy, cells, rep(2, n))$f2)), 4)
  }
})

test_that("a duplicate and a family leave the axes of individuals as they were, and stay", {
  withr::local_seed(2)
  x <- sampled_genotypes(close_frequencies(20000), 6)
  counts <- as.matrix(x)
  gamete <- function(parent) rbinom(20000, 1, counts[parent, ] / 2)
  child <- function() gamete(1) + gamete(2)
  added <- rbind(again = counts[30, ], son = child(), daughter = child())
  together <- mapped_genotypes(rbind(counts, added), c(x$rows$pop, "E", "A", "A"))
  clean <- f2_pca(x, individuals = TRUE, poly_only = FALSE)
  pca <- f2_pca(together, individuals = TRUE, poly_only = FALSE)
  expect_equal(pca$shapes_axes, 1:33 <= 30)
  expect_equal(abs(pca$scores[1:30, 1:2]), abs(clean$scores[, 1:2]), tolerance = 0.01)
  expect_equal(pca$variance[1:2], clean$variance[1:2], tolerance = 0.01)
  expect_equal(pca$scores[31, ], pca$scores[30, ])
  expect_equal(mean(pca$scores[32:33, 1]), mean(pca$scores[1:2, 1]), tolerance = 0.15)
  expect_equal(pca$covariance[1, 1, 32], pca$covariance[1, 1, 1], tolerance = 0.4)
  expect_output(print(pca), "Relatives: E6 and again \\(same person\\).*3 samples do not shape")
  expect_equal(abs(snp_loadings(pca, 1)$PC1), abs(snp_loadings(clean, 1)$PC1), tolerance = 0.01)
  plain <- f2_pca(together, individuals = TRUE, robust = FALSE)
  expect_lt(abs(cor(plain$scores[1:30, 1], clean$scores[, 1])), 0.9)
})

test_that("relatives leave their populations, but no population is lost", {
  withr::local_seed(3)
  x <- sampled_genotypes(close_frequencies(20000), 4)
  counts <- as.matrix(x)
  copies <- `rownames<-`(counts[c(1, 1, 20, 20), ], c("again", "once more", "lone", "twin"))
  pca <- f2_pca(mapped_genotypes(rbind(counts, copies), c(x$rows$pop, "A", "A", "lone", "twin")))
  expect_setequal(na.omit(exclusions(pca)$id), c("again", "once more", "E4"))
  expect_equal(pca$rows$pop[!pca$shapes_axes], "twin")
  expect_equal(pca$f2[1:4, 1:4], f2_pca(x)$f2[1:4, 1:4], tolerance = 0.02)
  expect_equal(pca$scores[7, ], pca$scores[6, ])
})

test_that("individuals land with their populations, whatever their calls", {
  withr::local_seed(4)
  x <- sampled_genotypes(close_frequencies(20000, 0.03), 9)
  rows <- seq(1, 45, by = 3)
  flaws <- list(
    \(x) with_holes(one_allele(x), 0.5), \(x) read_at_depth(x, 1), \(x) read_at_depth(x, 5),
    \(x) ifelse(runif(length(x)) < 0.25, one_allele(x), x)
  )
  for (flaw in flaws) {
    counts <- as.matrix(x)
    counts[rows, ] <- flaw(counts[rows, ])
    pca <- f2_pca(mapped_genotypes(counts, x$rows$pop), individuals = TRUE)
    expect_equal(slope_on_centres(pca, x$rows$pop, rows), 1, tolerance = 0.12)
    expect_equal(summary(pca)$kind[c(1, 5)], c("structure", "noise"))
  }
})

test_that("a diploid from far away keeps its axis under any label", {
  withr::local_seed(5)
  frequencies <- close_frequencies(10000)
  x <- sampled_genotypes(frequencies, 6)
  far <- runif(10000, 0.2, 0.8)
  counts <- rbind(as.matrix(x), far = strangers(1, far)[1, ])
  pca <- f2_pca(mapped_genotypes(counts, c(x$rows$pop, "A")), individuals = TRUE)
  expect_gt(pca$scores[31, 1]^2, 0.7 * mean((far - frequencies[3, ])^2))
})

test_that("a lone pseudo-haploid lands on its population, within errors that cover", {
  withr::local_seed(6)
  z <- replicate(25, {
    x <- sampled_genotypes(close_frequencies(8000), 11)
    counts <- as.matrix(x)
    counts[1, ] <- with_holes(one_allele(counts[1, ]), 0.3)
    pca <- f2_pca(mapped_genotypes(counts, replace(x$rows$pop, 1, "lone")), maxmiss = 1)
    frame <- as.data.frame(pca)
    expect_lt(frame$se_PC1[[1]], 0.4 * abs(frame$PC1[[2]]))
    sign(frame$PC1[[2]]) * (frame$PC1[[1]] - frame$PC1[[2]]) / sqrt(sum(frame$se_PC1[1:2]^2))
  })
  expect_lt(abs(mean(z)), 0.6)
  expect_equal(sd(z), 1, tolerance = 0.35)
})

test_that("a lone pseudo-haploid needs two others to be placed among, and no blocks", {
  withr::local_seed(9)
  x <- sampled_genotypes(tree_frequencies(5000)[c("A", "E"), ], 6)
  counts <- as.matrix(x)
  counts[1, ] <- one_allele(counts[1, ])
  x <- mapped_genotypes(counts, replace(x$rows$pop, 1, "lone"))
  for (blgsize in c(0.05, 1e9)) {
    pca <- f2_pca(x, blgsize = blgsize)
    expect_equal(pca$scores[1, 1], pca$scores[2, 1], tolerance = 0.2)
  }
  expect_error(f2_pca(x, c("lone", "E")), "sampling noise", class = "popgeom_error_data")
})

test_that("a sparse sample costs no SNPs and takes no axis", {
  withr::local_seed(7)
  x <- sampled_genotypes(close_frequencies(20000), 8)
  counts <- rbind(as.matrix(x), sparse = with_holes(one_allele(as.matrix(x)[1, ] * 0 + 1), 0.997))
  pca <- f2_pca(mapped_genotypes(counts, c(x$rows$pop, "sparse")))
  expect_equal(count_snps(pca$blocks), 20000)
  expect_equal(pca$scores[1:5, 1:2]^2, f2_pca(x)$scores[, 1:2]^2, tolerance = 0.01)
  expect_output(print(pca), "Projected: sparse; too noisy")
  figure <- autoplot(pca, ellipses = TRUE, colour = 3)
  expect_match(figure$labels$caption, "Not shown, for too few SNPs: sparse")
  expect_equal(nrow(layer_with(figure, "GeomPoint")), 5)
})

test_that("individuals are placed when some pairs share no tract, but not disjoint batches", {
  withr::local_seed(8)
  x <- sampled_genotypes(tree_frequencies(6000)[1:6, ], 6)
  counts <- as.matrix(x)
  rows <- seq(1, 36, by = 2)
  counts[rows, ][outer(seq_along(rows) %% 3, (1:6000 - 1) %/% 2000, "!=")] <- NA
  pca <- f2_pca(mapped_genotypes(counts, x$rows$pop), individuals = TRUE)
  expect_equal(sum(is.na(pca$f2)), 18 * 12)
  expect_equal(slope_on_centres(pca, x$rows$pop, rows), 1, tolerance = 0.05)
  expect_false(anyNA(as.data.frame(pca)))
  new <- sampled_genotypes(tree_frequencies(6000)["M", , drop = FALSE], 2)
  expect_false(is.na(predict(pca, new)$se_PC1))
  expect_error(
    f2_pca(mapped_genotypes(counts[rows, ], NULL), individuals = TRUE), "share no SNP",
    class = "popgeom_error_data"
  )
  counts[2, ] <- NA
  expect_warning(pca <- f2_pca(mapped_genotypes(counts, NULL), individuals = TRUE), "A2")
  expect_equal(setdiff(rownames(counts), pca$rows$pop), na.omit(exclusions(pca)$pop)[[1]])
})

test_that("a projected point without an F2 to the axes is named", {
  to_axes <- rbind(placed = c(NA, 0.1), adrift = c(NA, NA))
  expect_error(check_placeable(to_axes), '"adrift" has no F2', class = "popgeom_error_data")
})

test_that("noisier individuals do not overshoot on a weak PC", {
  withr::local_seed(10)
  place <- rep(-2:2, each = 12)
  is_poor <- seq_along(place) %% 3 == 1
  ratios <- replicate(12, {
    frequencies <- rep(runif(10000, 0.3, 0.7), each = 60) + outer(place, rnorm(10000, sd = 0.024))
    counts <- matrix(rbinom(6e5, 2, frequencies), 60)
    counts[is_poor, ] <- with_holes(one_allele(counts[is_poor, ]), 0.5)
    pc1 <- f2_pca(people_genotypes(counts, LETTERS[place + 3]), rows = "individual")$scores[, 1]
    slopes <- rowsum(pc1 * place, is_poor) / rowsum(place^2, is_poor)
    slopes[[2]] / slopes[[1]]
  })
  expect_equal(mean(ratios), 1, tolerance = 0.07)
})

test_that("`axes` projects the other points, and `exclude` drops them", {
  withr::local_seed(11)
  x <- sampled_genotypes(tree_frequencies(3000), 5)
  alone <- f2_pca(x, exclude = "M", poly_only = FALSE)
  expect_equal(alone$scores, f2_pca(x, LETTERS[1:6], poly_only = FALSE)$scores)
  pca <- f2_pca(x, axes = LETTERS[1:6], poly_only = FALSE)
  expect_equal(pca$scores[1:6, 1:5], alone$scores)
  placed <- unlist(predict(alone, x, "M")[c("PC1", "PC2", "se_PC1")])
  expect_equal(unlist(as.data.frame(pca)[7, names(placed)]), placed, tolerance = 0.02)
  expect_output(print(pca), "Projected: M \\(not in `axes`\\)\n")
  expect_equal(f2_pca(pca$f2, exclude = "M")$scores, alone$scores)
  people <- f2_pca(x, rows = "individual", axes = c("A", "E", "B1"), exclude = c("A1", "F"))
  expect_equal(people$rows$pop[people$shapes_axes], c(paste0("A", 2:5), "B1", paste0("E", 1:5)))
  expect_setequal(na.omit(exclusions(people)$id), c("A1", paste0("F", 1:5)))
  expect_error(f2_pca(x, axes = "A"), "two unrelated", class = "popgeom_error_argument")
  expect_error(f2_pca(x, axes = c("A", "Z")), "Z", class = "popgeom_error_argument")
})

test_that("a fit keeps the ploidy that it gave its samples", {
  withr::local_seed(12)
  x <- sampled_genotypes(tree_frequencies(2000), 3)
  counts <- as.matrix(x)
  counts[2:3, ] <- one_allele(counts[2:3, ])
  pca <- f2_pca(mapped_genotypes(counts, x$rows$pop))
  expect_equal(pca$genotypes$rows$ploidy, 2 - 1:21 %in% 2:3)
  judged <- pca
  judged$genotypes$rows$ploidy <- NULL
  expect_equal(predict(pca, x, "M"), predict(judged, x, "M"))
})
