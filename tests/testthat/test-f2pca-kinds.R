test_that("clines and a lone drifted population are structure, and an inversion is one region", {
  withr::local_seed(1)
  frequencies <- close_frequencies(12000, 0.03)
  drifted <- pmin(pmax(frequencies["C", ] + rnorm(12000, sd = 0.1), 0), 1)
  x <- sampled_genotypes(rbind(frequencies, G = drifted), 10)
  for (individuals in c(FALSE, TRUE)) {
    kind <- summary(f2_pca(x, individuals = individuals))$kind
    expect_equal(kind, rep(c("structure", "noise"), c(3, length(kind) - 3)))
  }
  counts <- as.matrix(x)
  counts[, 851:1250] <- rbinom(60, 2, 0.4)
  pca <- f2_pca(mapped_genotypes(counts, x$rows$pop), individuals = TRUE)
  expect_equal(pca$kind[1:5], c("one region", rep("structure", 3), "noise"))
  expect_output(print(pca), "PC1 is due to one region")
  expect_match(autoplot(pca)$labels$caption, "PC1 is due to one region")
  expect_equal(f2_pca(pca$f2)$kind[[1]], NA_character_)
})

test_that("random labels are seldom structure, among equals or in a structured sample", {
  withr::local_seed(2)
  for (step in c(0, 0.08)) {
    frequencies <- close_frequencies(3000, step)[c("A", "E"), ]
    counts <- as.matrix(sampled_genotypes(frequencies, 32))
    kinds <- replicate(20, {
      f2_pca(mapped_genotypes(counts, sample(rep(LETTERS[1:8], 8))), robust = FALSE)$kind
    })
    expect_lte(sum(colSums(kinds != "noise") > 0), 1)
  }
})

test_that("every PC of a fit with blocks has a kind, also past the tenth", {
  withr::local_seed(3)
  frequencies <- `rownames<-`(matrix(runif(16 * 4000, 0.3, 0.7), 16), LETTERS[1:16])
  x <- sampled_genotypes(frequencies[rep(1:16, 2), ] |> `rownames<-`(paste0("P", 1:32, "_")), 10)
  expect_equal(f2_pca(x)$kind, rep(c("structure", "noise"), c(15, 16)))
})

test_that("the bar for replication is that of the jackknife over parts", {
  withr::local_seed(4)
  grams <- replicate(3, crossprod(matrix(rnorm(500), 100) %*% diag(5:1)))
  whole <- apply(grams, 1:2, mean)
  axes <- eigen(whole)
  first <- axes$vectors[, 1]
  without <- \(block) apply(grams[, , -block], 1:2, mean)
  perturbations <- sapply(1:3, \(block) (without(block) - whole) %*% first) * sqrt(2 / 3)
  moves <- crossprod(axes$vectors, perturbations)
  expect_equal(
    replication_test(axes$values[[1]], cbind(first), perturbations, block_parts(rep(10, 3)))$needed,
    2 * sqrt(sum(moves[-1, ]^2)) + 2.5 * sqrt(sum(moves[1, ]^2))
  )
})
