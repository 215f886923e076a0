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
  frequencies <- tree_frequencies(30000)
  new <- as.matrix(sampled_genotypes(frequencies[c("B", "E"), ], 30, missing = 0.9))
  new[1, ] <- NA
  swapped <- mapped_genotypes(2 - new[, 30000:1], NULL, 30000:1)
  swapped$snps[c("a1", "a2")] <- swapped$snps[c("a2", "a1")]
  for (missing in c(0, 0.5)) {
    pca <- f2_pca(sampled_genotypes(frequencies[1:6, ], 2, missing), maxmiss = 1, poly_only = FALSE)
    expect_warning(placed <- predict(pca, mapped_genotypes(new, NULL), individuals = TRUE), "B1")
    expect_warning(expect_equal(predict(pca, swapped, individuals = TRUE), placed), "B1")
    expect_equal(placed$PC1[[1]], NA_real_)
    gap <- mean(placed$PC1[2:30]) - mean(placed$PC1[31:60])
    expect_equal(gap, pca$scores[[2, 1]] - pca$scores[[5, 1]], tolerance = 0.05)
    expect_equal(sd(placed$PC1[31:60]) / mean(placed$se_PC1[31:60]), 1, tolerance = 0.3)
  }
  expect_equal(placed$n_snps[[1]], 0L)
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
  expect_equal(sum(exclusions(placed)$n), 3000 - count_snps(pca$blocks))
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

# Genotypes of `size` samples, in which a population lacks the SNPs where its row of `gaps` is TRUE.
gappy_genotypes <- function(frequencies, size, gaps) {
  counts <- as.matrix(sampled_genotypes(frequencies, size))
  counts[gaps[rep(seq_len(nrow(gaps)), each = size), ]] <- NA
  mapped_genotypes(counts, rep(rownames(frequencies), each = size))
}

test_that("with gaps in the fit, the last PCs solve the equations of F3", {
  withr::local_seed(10)
  frequencies <- `rownames<-`(matrix(runif(14 * 700, 0.1, 0.9), 14), LETTERS[1:14])
  x <- gappy_genotypes(frequencies, 3, matrix(runif(14 * 700) < 0.3, 14))
  # With one block, no overlap is believed to depart from the common scale.
  pca <- f2_pca(x, LETTERS[1:13], maxmiss = 1, poly_only = FALSE, blgsize = 1e9)
  alleles <- twin_alleles(as.matrix(x), x$rows$pop)
  p <- alleles$p
  f3 <- n <- matrix(0, 13, 13)
  for (i in 1:13) {
    for (j in setdiff(1:13, i)) {
      terms <- (p[j, ] - p[14, ]) * (p[j, ] - p[i, ]) - p[j, ] * (1 - p[j, ]) / 5
      f3[j, i] <- sum(terms, na.rm = TRUE)
      n[j, i] <- sum(!is.na(terms))
    }
  }
  gram <- double_centred(pca$f2)
  scale <- sum(f3) / sum(n * (diag(gram) - gram))
  u <- solve(diag(colSums(n)) - n + 1, colSums(f3 / scale - n * (diag(gram) - gram)))
  expected <- drop(u %*% pca$scores[, 11:12]) / pca$eigenvalues[11:12]
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    expect_equal(unlist(predict(pca, x, "N")[c("PC11", "PC12")]), expected, ignore_attr = TRUE)
  }
})

test_that("no pattern of gaps in the fit stretches a projection, and its errors cover", {
  withr::local_seed(11)
  n_snps <- 4000
  lacking <- function(n) seq(0.25, 0.5, length.out = n)
  patterns <- list(
    hard_snps = function(n) runif(n * n_snps) < outer(lacking(n), runif(n_snps, 0.3, 1.7)),
    tracts = function(n) matrix(runif(n * 40) < lacking(n), n)[, rep(1:40, each = 100)],
    two_arrays = function(n) outer(seq_len(n) %% 2, runif(n_snps), function(a, u) abs(a - u) < 0.4)
  )
  z <- NULL
  se_names <- c("se_PC1", "se_PC2")
  for (pattern in patterns) {
    ratios <- sapply(c(rep(6, 19), 36), function(n) {
      tree <- tree_frequencies(n_snps)
      frequencies <- `rownames<-`(tree[rep_len(1:6, n), ], paste0("P", seq_len(n), "_"))
      x <- gappy_genotypes(frequencies, 4, pattern(n))
      pca <- f2_pca(x, maxmiss = 1, poly_only = FALSE, remove_na = FALSE)
      gaps <- rbind(FALSE, runif(n_snps) < 0.7, abs(tree["B", ] - tree["C", ]) < 0.05)
      new <- gappy_genotypes(`rownames<-`(tree[c(2, 2, 2), ], c("all", "few", "odd")), 8, gaps)
      placed <- rbind(predict(pca, new), predict(pca, x, "P2_"))
      axes <- svd(scale(frequencies, scale = FALSE) / sqrt(n_snps), 2, 0)
      truth <- procrustes(axes$u %*% diag(axes$d[1:2]), pca$scores[, 1:2])[2, ]
      z <<- cbind(z, t(placed[pc_names(2)] - rep(truth, each = 4)) / t(placed[se_names]))
      c(placed$PC1 / truth[[1]], mean(placed$PC2) / truth[[2]])
    })
    expect_lt(max(abs(rowMeans(ratios[1:4, ]) - 1)), 0.05)
    expect_equal(mean(ratios[5, ]), 1, tolerance = 0.2)
  }
  expect_lt(max(abs(sqrt(rowMeans(z^2)) - 1)), 0.25)
})

test_that("a new population is placed where some fitted ones share none of its SNPs", {
  withr::local_seed(12)
  tree <- tree_frequencies(6000)
  frequencies <- `rownames<-`(tree[rep(1:6, 2), ], paste0("P", 1:12, "_"))
  # At the new one's SNPs, P1 has no call, and P2 and P3 have calls only where no other does.
  gaps <- matrix(FALSE, 12, 6000)
  gaps[1, 1:3000] <- gaps[2:3, 501:3000] <- gaps[4:12, 1:500] <- TRUE
  x <- gappy_genotypes(frequencies, 5, gaps)
  pca <- f2_pca(x, maxmiss = 1, poly_only = FALSE, remove_na = FALSE)
  new <- gappy_genotypes(tree["E", , drop = FALSE], 10, rbind(1:6000 > 3000))
  expect_equal(predict(pca, new)$PC1, pca$scores[[5, 1]], tolerance = 0.1)
})

test_that("SNPs that were chosen by frequency leave a projection within its errors", {
  withr::local_seed(13)
  two_arrays <- outer(rep(0:1, 3), runif(8000), function(array, u) abs(array - u) < 0.35)
  for (lacking in list(FALSE, runif(6 * 8000) < 0.3, two_arrays)) {
    z <- replicate(6, {
      tree <- tree_frequencies(8000)
      contrast <- function(from, to) abs(tree[from, ] - tree[to, ])
      gaps <- rbind(
        FALSE, contrast("A", "B") < 0.08, contrast("B", "E") > 0.06, abs(tree["D", ] - 0.5) < 0.15
      )
      new <- gappy_genotypes(`rownames<-`(tree[rep("B", 4), ], paste0("new", 1:4, "_")), 15, gaps)
      pca <- f2_pca(gappy_genotypes(tree[1:6, ], 10, matrix(lacking, 6, 8000)), maxmiss = 1)
      placed <- predict(pca, new)
      off <- t(t(placed[-1, pc_names(2)]) - unlist(placed[1, pc_names(2)]))
      expect_lt(max(abs(off[-2, 1])), 0.1 * abs(placed$PC1[[1]]))
      c(off / as.matrix(placed[-1, c("se_PC1", "se_PC2")]))
    })
    # B is the most extreme on the PCs that these SNPs mix, so it errs more than a typical one.
    expect_lt(sqrt(mean(z^2)), 1.6)
  }
})

test_that("missing SNPs do not lower the error, on leading PCs or on later ones", {
  withr::local_seed(14)
  frequencies <- `rownames<-`(matrix(runif(31 * 4000, 0.3, 0.7), 31), paste0("P", 1:31, "_"))
  new <- sampled_genotypes(frequencies[31, , drop = FALSE], 60)
  counts <- as.matrix(new)
  sparse <- mapped_genotypes(replace(counts, runif(length(counts)) < 0.9, NA), NULL)
  for (lacking in c(0, 0.2)) {
    x <- gappy_genotypes(frequencies[1:30, ], 10, matrix(runif(30 * 4000) < lacking, 30))
    pca <- f2_pca(x, maxmiss = 1, poly_only = FALSE)
    placed <- lapply(list(new, sparse), predict, object = pca, individuals = TRUE)
    on_pcs <- sapply(placed, function(frame) mean(rowSums(frame[pc_names(29)]^2)))
    error <- sapply(placed, function(frame) mean(frame$error))
    expect_lt(abs(diff(error)), diff(on_pcs) / 3)
  }
})

test_that("renamed samples of the fit are known by their calls", {
  withr::local_seed(15)
  genotypes <- sampled_genotypes(tree_frequencies(2000), 2, missing = 0.2)
  pca <- f2_pca(genotypes, maxmiss = 1)
  counts <- as.matrix(genotypes)
  renamed <- mapped_genotypes(`rownames<-`(2 - counts, paste0("s", 1:14)), genotypes$rows$pop)
  renamed$snps[c("a1", "a2")] <- renamed$snps[c("a2", "a1")]
  expect_equal(predict(pca, renamed), predict(pca, genotypes))
  changed <- runif(length(counts)) < 0.01
  counts[changed] <- sample(0:2, sum(changed), TRUE)
  anew <- mapped_genotypes(`rownames<-`(counts, paste0("s", 1:14)), genotypes$rows$pop)
  expect_equal(predict(pca, anew)$PC2, pca$scores[, 2], tolerance = 0.08)
})

test_that("children of fitted samples land where strangers do", {
  withr::local_seed(16)
  frequencies <- close_frequencies(30000)
  fitted <- sampled_genotypes(frequencies, 2)
  counts <- as.matrix(fitted)
  gamete <- function(parent) rbinom(30000, 1, counts[parent, ] / 2)
  children <- rbind(a = gamete(1) + gamete(2), e = gamete(9) + rbinom(30000, 1, frequencies[5, ]))
  pca <- f2_pca(fitted)
  placed <- predict(pca, mapped_genotypes(children, c("a", "e")))
  expect_equal(diff(placed$PC1), diff(pca$scores[c(1, 5), 1]), tolerance = 0.1)
})

test_that("the noise of lone and sparse pseudo-haploids in the fit does not shrink a projection", {
  withr::local_seed(17)
  frequencies <- close_frequencies(30000, 0.05)
  x <- sampled_genotypes(frequencies, 8)
  x <- mapped_genotypes(with_holes(one_allele(as.matrix(x)), 0.5), x$rows$pop)
  new <- sampled_genotypes(frequencies, 10)
  for (individuals in c(FALSE, TRUE)) {
    rows <- sequence(rep(if (individuals) 8 else 3, 5), 0:4 * 8 + 1)
    pca <- f2_pca(x[rows, ], individuals = individuals)
    centres <- colMeans(matrix(pca$scores[, 1], ncol = 5))
    slope <- sum(predict(pca, new)$PC1 * centres) / sum(centres^2)
    expect_equal(slope, 1, tolerance = 0.12)
  }
  expect_equal(predict(pca, x, individuals = TRUE)$PC1, pca$scores[, 1], tolerance = 0.15)
})

test_that("F2 values with a lone pseudo-haploid place a population as its genotypes do", {
  withr::local_seed(18)
  x <- sampled_genotypes(tree_frequencies(10000), 6)
  counts <- as.matrix(x)
  counts[c(7, 31), ] <- one_allele(counts[c(7, 31), ])
  x <- mapped_genotypes(counts, replace(x$rows$pop, c(7, 31), c("lone", "other")))
  fitted <- c(LETTERS[1:6], "lone")
  blocks <- suppressWarnings(f2_from_geno(x, poly_only = FALSE, verbose = FALSE))
  pca <- f2_pca(x, fitted, poly_only = FALSE)
  direct <- predict(pca, x, c("M", "other"))
  from_f2 <- predict(pca, blocks, c("M", "other"))
  expect_equal(from_f2[pc_names(2)], direct[pc_names(2)], tolerance = 0.02)
  expect_equal(from_f2$se_PC1, direct$se_PC1, tolerance = 0.2)
  expect_equal(is.na(c(direct$error, from_f2$error)), c(FALSE, TRUE, FALSE, TRUE))
  bare <- predict(pca, block_means(blocks)["M", fitted, drop = FALSE])
  expect_equal(bare[pc_names(2)], direct[1, pc_names(2)], tolerance = 0.02)
})

test_that("the error of a new population does not measure its coverage", {
  withr::local_seed(19)
  tree <- tree_frequencies(20000)
  pca <- f2_pca(sampled_genotypes(tree[c("A", "C", "D", "F"), ], 10))
  counts <- as.matrix(sampled_genotypes(tree["B", , drop = FALSE], 4))
  errors <- sapply(list(counts, with_holes(one_allele(counts), 0.5)), function(x) {
    predict(pca, mapped_genotypes(x, rep("B", 4)))$error
  })
  # Leaving its lone alleles uncorrected would add 0.05.
  expect_lt(abs(diff(errors)), 0.004)
})

test_that("a few calls give no place, or one that a genotype can have, within errors that cover", {
  withr::local_seed(20)
  frequencies <- close_frequencies(4000)
  x <- sampled_genotypes(frequencies, 8)
  n_calls <- rep(c(3, 12, 35, 100), each = 25)
  new <- one_allele(as.matrix(sampled_genotypes(frequencies["C", , drop = FALSE], 100)))
  for (i in 1:100) new[i, -sample(4000, n_calls[[i]])] <- NA
  for (individuals in c(FALSE, TRUE)) {
    pca <- f2_pca(x, individuals = individuals, poly_only = FALSE)
    expect_warning(
      placed <- predict(pca, mapped_genotypes(new, NULL), individuals = TRUE), "too few",
      class = "popgeom_warning_data"
    )
    is_lost <- is.na(placed$PC1)
    expect_true(all(is_lost[n_calls < 30]))
    expect_lt(mean(is_lost[n_calls > 30]), 0.15)
    expect_true(all(is.na(placed[is_lost, c("PC2", "se_PC1", "error")])))
    expect_equal(exclusions(placed)$pop, placed$pop[is_lost])
    placed <- placed[!is_lost, ]
    centre <- colMeans(as.matrix(x)) / 2
    loadings <- snp_loadings(pca, 2)$PC2
    widest <- max(sapply(c(-1, 1), \(side) abs(sum(((side * loadings > 0) - centre) * loadings))))
    expect_lte(max(abs(placed$PC2)), widest / sqrt(4000) + 1e-9)
    distances <- rowSums(placed[pc_names(ncol(pca$scores))]^2)
    expect_lte(max(distances), mean(pmax(centre, 1 - centre)^2) + 1e-9)
    expect_equal(sqrt(mean((placed$PC1 / placed$se_PC1)^2)), 1, tolerance = 0.3)
  }
})

test_that("the stretch of a new point is its eigenvalue over the true one", {
  withr::local_seed(21)
  noise <- matrix(rnorm(400^2, sd = 1 / sqrt(800)), 400)
  values <- eigen(1.8 / 400 + noise + t(noise), only.values = TRUE)$values
  expect_equal(out_of_sample_stretch(values)[1:2], c(values[[1]] / 1.8, 1), tolerance = 0.03)
})

test_that("on a fit of individuals, only unrelated samples are stretched, with their errors", {
  withr::local_seed(22)
  x <- sampled_genotypes(close_frequencies(3000, 0.022), 9)
  pca <- f2_pca(x[-1, ], rows = "individual")
  stretch <- out_of_sample_stretch(pca$eigenvalues)[[1]]
  expect_gt(stretch, 1.05)
  place <- function(fit) predict(fit, x[1:2, ], rows = "individual")[c("PC1", "se_PC1")]
  expect_equal(place(pca), place(replace(pca, "groups", NULL)) * c(stretch, 1))
})
