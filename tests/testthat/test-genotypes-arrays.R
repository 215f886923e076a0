# Populations ((A1, A2), ((B1, B2), (C1, C2))) on three arrays, whose SNPs are common in a panel of
# A, of B and of C. The second array swaps the alleles of a share `faulty` of its SNPs.
three_arrays <- function(array, faulty = 0, n_snps = 20000) {
  drift <- function(p, fst) {
    p <- pmin(pmax(p, 1e-4), 1 - 1e-4)
    rbeta(n_snps, p * (1 / fst - 1), (1 - p) * (1 / fst - 1))
  }
  root <- rbeta(n_snps, 0.5, 0.5)
  inner <- drift(root, 0.03)
  clades <- list(drift(root, 0.03), drift(inner, 0.015), drift(inner, 0.015))
  truth <- sapply(rep(clades, each = 2), drift, 0.008)
  colnames(truth) <- paste0(rep(c("A", "B", "C"), each = 2), 1:2)
  pop <- rep(colnames(truth), each = 12)
  counts <- t(matrix(rbinom(72 * n_snps, 2, truth[, pop]), n_snps))
  rownames(counts) <- paste0(pop, "_", 1:12)
  snps <- tibble::tibble(
    chr = rep(1:20, each = n_snps / 20), id = paste0("rs", seq_len(n_snps)),
    pos = seq_len(n_snps) * 1e4, a1 = "A", a2 = "G"
  )
  is_faulty <- runif(n_snps) < faulty
  counts[array == 2, is_faulty] <- 2L - counts[array == 2, is_faulty]
  sets <- lapply(1:3, function(i) {
    typed <- rbinom(n_snps, 20, clades[[i]]) %in% 3:17 & runif(n_snps) < 0.6
    as_genotypes(counts[array == i, typed], pop[array == i], snps[typed, ])
  })
  merged <- quietly(do.call(merge_genotypes, c(sets, all = TRUE)))[rownames(counts), ]
  kept <- match(colnames(merged), snps$id)
  list(x = merged, truth = truth[kept, ], counts = counts[, kept], pop = pop)
}

said_of <- function(fit) paste(kind_phrases(fit), collapse = "; ")

test_that("arrays that coincide with populations give the true map, with a caution", {
  withr::local_seed(1)
  data <- three_arrays(rep(1:3, each = 24))
  fit <- aspca(data$x, k = 3)
  # The map that the same people would have if each were typed at every SNP.
  true <- prcomp(data$counts / 2, rank. = 2)$x / sqrt(ncol(data$counts))
  between_clades <- function(scores) c(dist(rowsum(scores, substr(data$pop, 1, 1))))
  expect_lt(max(abs(between_clades(fit$scores[, 1:2]) / between_clades(true) - 1)), 0.1)
  expect_gt(min(cancor(fit$scores[, 1:2], true)$cor), 0.95)
  expect_equal(summary(fit)$kind[1:2], rep("structure", 2))
  expect_match(said_of(fit), "PC1, PC2 are mostly between the merged sets")
})

test_that("an array's errors are told from structure where populations span the arrays", {
  withr::local_seed(2)
  array <- rep(1:3, 24)
  expect_no_match(said_of(aspca(three_arrays(array)$x, k = 3)), "array")
  fit <- aspca(three_arrays(array, faulty = 0.03)$x, k = 3)
  by_array <- apply(fit$scores, 2, function(pc) summary(lm(pc ~ factor(array)))$r.squared)
  expect_equal(sum(by_array > 0.8), 1)
  expect_equal(summary(fit)$kind, unname(ifelse(by_array > 0.8, "missingness", "structure")))

  # A quarter of each population is on another array, which shows that the PCs are no arrays.
  mostly <- (rep(0:2, each = 24) + (1:72 %% 4 == 0)) %% 3 + 1
  expect_no_match(said_of(aspca(three_arrays(mostly)$x, k = 2)), "array")
})

test_that("F-statistics across arrays estimate the truth at the SNPs that they can use", {
  withr::local_seed(3)
  for (array in list(rep(1:3, each = 24), rep(c(1, 2, 2, 3, 3, 1), each = 12))) {
    data <- three_arrays(array)
    is_typed <- rowsum(0 + !is.na(as.matrix(data$x)), data$pop) > 0
    true_f4 <- function(...) {
      p <- data$truth[colSums(!is_typed[c(...), ]) == 0, c(...)]
      mean((p[, 1] - p[, 2]) * (p[, 3] - p[, 4]))
    }
    quartets <- quietly(f4(data$x))
    pairs <- quietly(f2(data$x))
    z <- c(
      with(quartets, (est - mapply(true_f4, pop1, pop2, pop3, pop4)) / se),
      with(pairs, (est - mapply(true_f4, pop1, pop2, pop1, pop2)) / se)
    )
    expect_lt(max(abs(z)), 3.5)
    expect_lt(abs(quietly(f4(data$x, "A1", "A2", "B1", "C1"))$z), 3)
  }
})

test_that("a PCA of F2 says as much of arrays as one of genotypes", {
  withr::local_seed(4)
  x <- three_arrays(rep(1:3, each = 24))$x
  for (rows in c("population", "individual")) {
    fit <- quietly(f2_pca(x, rows = rows, maxmiss = 1))
    expect_output(print(fit), "PC1, PC2 are mostly between the merged sets")
  }
  array <- rep(1:3, 24)
  x <- three_arrays(array, faulty = 0.03)$x
  expect_no_match(said_of(quietly(f2_pca(x))), "array")
  fit <- quietly(f2_pca(x, rows = "individual"))
  on_array <- factor(array[match(fit$rows$pop, rownames(x))])
  by_array <- apply(fit$scores[, 1:3], 2, function(pc) summary(lm(pc ~ on_array))$r.squared)
  expect_gt(max(by_array), 0.8)
  expect_equal(summary(fit)$kind[1:3], unname(ifelse(by_array > 0.5, "missingness", "structure")))
})

test_that("sound arrays take no leading PC of F2, however many points the fullest has", {
  withr::local_seed(4)
  data <- three_arrays(rep(1:3, 24))
  fit <- quietly(f2_pca(data$x, rows = "individual"))
  true <- cmdscale(dist(t(data$truth[, data$pop])) / sqrt(nrow(data$truth)), eig = TRUE)
  scores <- fit$scores[match(rownames(data$x), fit$rows$pop), 1:2]
  expect_gt(min(cancor(scores, true$points)$cor), 0.93)
  expect_equal(fit$eigenvalues[1:2], true$eig[1:2], tolerance = 0.15)
})

test_that("an array is found among sets that are tied only in pairs", {
  withr::local_seed(5)
  set <- rep(c(1, 2, 4, 3), each = 10)
  pop <- rep(c("A", "B"), each = 20)
  scores <- set %in% 2:3 - 0.5 + rnorm(40, sd = 0.1)
  expect_true(follows_sets(scores, rep(1, 40), pop, set))
  expect_false(follows_sets(scores + 4 * ((pop == "A") - 0.5), rep(1, 40), pop, set))
})
