test_that("projection from F2 is least squares, and its error completes F2", {
  withr::local_seed(1)
  points <- random_points(9)
  f2 <- squared_distances(points)
  pca <- f2_pca(f2[1:6, 1:6])
  centred <- sweep(points, 2, colMeans(points[1:6, ]))
  expected <- centred[7:9, ] %*% svd(centred[1:6, ])$v[, 1:5]
  table <- stats::setNames(as.data.frame(as.table(f2[7:9, 1:6])), c("pop1", "pop2", "est"))
  for (newdata in list(f2, f2[7:9, 6:1], f2[1:6, 7:9], table, 1.3 * f2)) {
    placed <- predict(pca, newdata)
    scores <- as.matrix(placed[pc_names(5)])
    expect_equal(abs(scores), abs(expected), ignore_attr = TRUE)
    between <- squared_distances(rbind(scores, pca$scores))[1:3, -(1:3)]
    expect_equal(between + placed$error, f2[7:9, 1:6], ignore_attr = TRUE)
  }
  turned <- rotate_pca(pca, "A", "B")
  expect_equal(predict(turned, f2, pops = LETTERS[1:6])[1:6], as.data.frame(turned))
  expect_error(predict(pca, f2[1:6, 1:6]), "no new", class = "popgeom_error_argument")
  expect_error(predict(pca, replace(f2[7:9, 1:6], 1, NA)), "no F2", class = "popgeom_error_data")
})

test_that("complete genotypes are placed where their F2 values put them", {
  withr::local_seed(2)
  genotypes <- sampled_genotypes(tree_frequencies(3000), 5)
  for (outpop in list(NULL, "A")) {
    pca <- f2_pca(genotypes, LETTERS[1:6], poly_only = FALSE, outpop = outpop)
    blocks <- f2_from_geno(genotypes, poly_only = FALSE, outpop = outpop, verbose = FALSE)
    direct <- predict(pca, genotypes, pops = "M")
    expect_equal(direct[names(direct) != "n_snps"], predict(pca, blocks), ignore_attr = TRUE)
  }
  expect_error(predict(f2_pca(blocks), genotypes), "genotypes", class = "popgeom_error_argument")
})

test_that("the errors of a projection are those of replicates that are refitted and aligned", {
  withr::local_seed(3)
  blocks <- f2_pca(sampled_genotypes(tree_frequencies(6000), 10), poly_only = FALSE)$blocks
  pca <- f2_pca(blocks, LETTERS[1:6])
  expected <- slow_jackknife_errors(blocks, function(f2) {
    replicate <- f2_pca(f2[1:6, 1:6])
    plane <- rbind(replicate$scores[, 1:2], as.matrix(predict(replicate, f2)[pc_names(2)]))
    procrustes(plane, rbind(pca$scores[, 1:2], 0))[7, ]
  })
  placed <- predict(pca, blocks)
  expect_equal(c(placed$se_PC1, placed$se_PC2), expected, tolerance = 0.1)
  edge <- layer_with(autoplot(pca, projected = placed, ellipses = TRUE), "GeomPolygon", 2)
  expect_equal(max(edge$x), placed$PC1 + sqrt(qchisq(0.95, 2)) * placed$se_PC1)
})

test_that("missing calls, swapped alleles and small references do not shrink a projection", {
  withr::local_seed(4)
  frequencies <- tree_frequencies(8000)
  new <- as.matrix(sampled_genotypes(frequencies[c("B", "E"), ], 30, missing = 0.9))
  new[1, ] <- NA
  swapped <- mapped_genotypes(2 - new[, 8000:1], NULL, 8000:1)
  swapped$snps[c("a1", "a2")] <- swapped$snps[c("a2", "a1")]
  for (missing in c(0, 0.5)) {
    pca <- f2_pca(sampled_genotypes(frequencies[1:6, ], 2, missing), maxmiss = 1, poly_only = FALSE)
    placed <- predict(pca, mapped_genotypes(new, NULL), individuals = TRUE)
    expect_equal(predict(pca, swapped, individuals = TRUE), placed)
    expect_equal(placed$PC1[[1]], NA_real_)
    gap <- mean(placed$PC1[2:30]) - mean(placed$PC1[31:60])
    expect_equal(gap, pca$scores[[2, 1]] - pca$scores[[5, 1]], tolerance = 0.05)
    expect_equal(sd(placed$PC1[31:60]) / mean(placed$se_PC1[31:60]), 1, tolerance = 0.3)
  }
  expect_equal(predict(pca, mapped_genotypes(new, NULL), individuals = TRUE)$n_snps[[1]], 0L)
})

test_that("a projection depends on no other population, thread count or instruction set", {
  withr::local_seed(5)
  genotypes <- sampled_genotypes(tree_frequencies(2500), 3, missing = 0.6)
  pca <- f2_pca(genotypes, LETTERS[1:6], maxmiss = 1)
  alone <- predict(pca, genotypes, "M", threads = 1)
  for (simd in simd_levels) {
    withr::local_options(popgeom.simd = simd)
    together <- predict(pca, genotypes, c("B", "C", "M"), threads = 2)
    expect_equal(together[3, ], alone, ignore_attr = TRUE)
  }
})

test_that("loadings with missing populations are those of the formula", {
  withr::local_seed(6)
  genotypes <- sampled_genotypes(tree_frequencies(333), 2, missing = 0.5)
  pca <- f2_pca(genotypes, maxmiss = 1, poly_only = FALSE)
  afs <- plink_to_afs(genotypes, verbose = FALSE)$afs
  centred <- sweep(afs - rowMeans(afs, na.rm = TRUE), 2, colMeans(!is.na(afs)), "/")
  expected <- replace(centred, is.na(centred), 0) %*% pca$scores[, 1:2] %*%
    diag(1 / pca$eigenvalues[1:2] / sqrt(333))
  expect_equal(as.matrix(snp_loadings(pca, k = 2)[pc_names(2)]), expected, ignore_attr = TRUE)
})

test_that("ellipses cover the truth where a plane's PC nearly ties with the next", {
  withr::local_seed(7)
  points <- qr.Q(qr(cbind(1, matrix(rnorm(40), 8))))[, -1] %*% diag(c(2, 1.03, 1, 0.3, 0.2))
  rownames(points) <- LETTERS[1:8]
  covered <- replicate(100, {
    blocks <- replicate(40, squared_distances(points %*% matrix(rnorm(125, sd = 0.2), 5)))
    dimnames(blocks)[[3]] <- rep("l25", 40)
    pca <- f2_pca(blocks)
    errors <- pca$scores[, 1:2] - procrustes(points[, 1:2], pca$scores[, 1:2])
    sapply(1:8, function(i) mahalanobis(errors[i, ], 0, pca$covariance[1:2, 1:2, i]))
  }) < qchisq(0.95, 2)
  expect_gt(mean(covered), 0.9)
  expect_lt(mean(covered), 0.98)
})

test_that("samples that were in the fit land on their population, and namesakes are not them", {
  withr::local_seed(8)
  frequencies <- tree_frequencies(3000)
  genotypes <- sampled_genotypes(frequencies, 2)
  pca <- f2_pca(genotypes)
  again <- predict(pca, genotypes)
  expect_equal(again[1:5], as.data.frame(pca)[1:5], ignore_attr = TRUE)
  alone <- predict(pca, genotypes, individuals = TRUE)
  expect_equal(c(rowsum(alone$PC2, genotypes$rows$pop)) / 2, pca$scores[, 2])
  namesakes <- as.matrix(sampled_genotypes(frequencies, 2))
  placed <- predict(pca, mapped_genotypes(namesakes, genotypes$rows$pop))
  rownames(namesakes) <- paste0("new", 1:14)
  expect_equal(predict(pca, mapped_genotypes(namesakes, genotypes$rows$pop)), placed)
  expect_equal(exclusions(placed)$n, 3000 - count_snps(pca$blocks))
})

test_that("a PC that is nearly zero does not swell the errors of a projection on others", {
  withr::local_seed(5)
  frequencies <- tree_frequencies(8000)
  new <- sampled_genotypes(frequencies[c("B", "E"), ], 150, missing = 0.9)
  pca <- f2_pca(sampled_genotypes(frequencies[1:6, ], 2), poly_only = FALSE)
  placed <- predict(pca, new, "E", individuals = TRUE)
  expect_equal(mean(placed$se_PC1) / sd(placed$PC1), 1, tolerance = 0.2)
})

test_that("fitted populations that lack the same SNPs do not shrink a projection", {
  withr::local_seed(9)
  tree <- tree_frequencies(6000)
  frequencies <- `rownames<-`(tree[rep(1:6, 4), ], paste0("P", 1:24, "_"))
  counts <- as.matrix(sampled_genotypes(frequencies, 2))
  counts[runif(length(counts)) > rep(runif(6000, 0.05, 0.7), each = 48)] <- NA
  fitted <- mapped_genotypes(counts, rep(rownames(frequencies), each = 2))
  pca <- f2_pca(fitted, maxmiss = 1, poly_only = FALSE)
  placed <- predict(pca, sampled_genotypes(tree[c("B", "E"), ], 20))
  expected <- mean(pca$scores[c(2, 8, 14, 20), 1] - pca$scores[c(5, 11, 17, 23), 1])
  expect_equal(placed$PC1[[1]] - placed$PC1[[2]], expected, tolerance = 0.05)
})
