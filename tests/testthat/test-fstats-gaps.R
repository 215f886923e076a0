fixture <- autosomal_fixture()
alleles <- twin_alleles(fixture$counts, fixture$pops)
block <- twin_blocks(fixture$snps)
gappy_array <- function(x, ...) {
  f2_from_geno(x, maxmiss = 1, poly_only = FALSE, verbose = FALSE, ...)
}
of_pops <- function(pops) lapply(alleles, function(values) values[pops, ])

# Pseudo-haploids from each row of `frequencies`. `missing` is one share, or one for each entry.
ancient_genotypes <- function(frequencies, size, missing) {
  rows <- rep(seq_len(nrow(frequencies)), each = size)
  counts <- 2L * (runif(length(frequencies) * size) < frequencies[rows, ])
  counts[runif(length(counts)) < array(missing, dim(frequencies))[rows, ]] <- NA
  mapped_genotypes(counts, rownames(frequencies)[rows], seq(1, 15000, length.out = ncol(counts)))
}

test_that("an array with gaps equals its twin, with every instruction set", {
  patchy <- c("D", "E", "F", "G", "a")
  with_full <- c("D", "B", "E", "C", "F", "a")
  twins <- list(
    twin_centred_array(of_pops(patchy), block, patchy),
    twin_centred_array(of_pops(with_full), block, c("B", "C", "a")),
    twin_centred_array(of_pops(patchy[1:2]), block, patchy[1:2])
  )
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    for (twin in twins) {
      expect_equal(plain_array(gappy_array(fixture$x, pops = rownames(twin))), twin)
    }
  }
})

test_that("more populations than anchors equal their twin", {
  withr::local_seed(1)
  pops <- rep(sprintf("P%02d", 1:19), each = 2)
  counts <- random_counts(pops, 130, missing = rep(rep(c(0.5, 0.8), c(16, 3)), each = 2))
  x <- mapped_genotypes(counts, pops)
  seen <- sort(rowSums(rowsum(0 + !is.na(counts), pops) > 0), decreasing = TRUE)
  anchors <- evenly_spaced(names(seen)[seen >= seen[[2]] / 2], 16)
  twin <- twin_centred_array(twin_alleles(counts, pops), rep(1:2, c(100, 30)), anchors)
  blocks <- gappy_array(x, adjust_pseudohaploid = FALSE, blgsize = 0.05001 - 1e-6)
  is_known <- !is.na(blocks)
  expect_gt(mean(is_known), 0.95)
  expect_equal(plain_array(blocks)[is_known], twin[is_known])
})

test_that("f2 from genotypes takes the SNPs at which both populations have two alleles", {
  twin <- twin_ratio(twin_pair(alleles, "D", "E", "fst")$top, 1, block)
  result <- f2(fixture$x, "D", "E", maxmiss = 1)
  expect_equal(est_and_se(result), twin)
  expect_equal(count_snps(result), sum(alleles$n["D", ] > 1 & alleles$n["E", ] > 1))
})

test_that("small groups from one population do not differ, by any route", {
  withr::local_seed(2)
  frequencies <- matrix(runif(20000, 0.05, 0.95), 4, 20000, TRUE, list(LETTERS[1:4]))
  x <- ancient_genotypes(frequencies, 3, c(0.7, 0.5, 0.3, 0.1))
  dir <- withr::local_tempdir()
  extract_f2(x, dir, maxmiss = 1, verbose = FALSE)
  results <- list(
    f2(x), fst(x), f3(x), f2(gappy_array(x)), f3(f2_from_geno(x, verbose = FALSE)), f3(dir),
    fst(dir), pc_f3(f2_pca(x)), f4(x, "A", "B", "A", "C")
  )
  for (result in results) expect_lt(max(abs(result$est / result$se)), 4)
})

test_that("an array with gaps gives the statistics of structured populations", {
  withr::local_seed(3)
  frequencies <- tree_frequencies(40000)
  truth <- squared_distances(frequencies) / ncol(frequencies)
  # Two arrays of SNPs that follow the clades, and then scattered gaps.
  missing <- array(0.4, dim(frequencies), dimnames(frequencies))
  missing[c("A", "B", "C"), c(TRUE, FALSE, FALSE)] <- 1
  missing[c("D", "E", "F"), c(FALSE, TRUE, FALSE)] <- 1
  blocks <- gappy_array(ancient_genotypes(frequencies, 4, missing))
  pairs <- f2(blocks)
  expect_lt(max(abs(pairs$est - truth[cbind(pairs$pop1, pairs$pop2)]) / pairs$se), 4)
  fours <- f4(blocks)
  true_f4 <- with(fours, slow_products(frequencies, pop1, pop2, pop3, pop4)) / ncol(frequencies)
  expect_lt(sqrt(mean(((fours$est - true_f4) / fours$se)^2)), 1.5)
})

test_that("gaps that follow frequency give no false f4", {
  withr::local_seed(4)
  p <- runif(30000, 0.05, 0.95)
  drifted <- function() {
    pmin(pmax(p + rnorm(length(p), 0, sqrt(runif(1, 0, 0.1) * p * (1 - p))), 0), 1)
  }
  frequencies <- t(sapply(LETTERS[1:10], function(pop) drifted()))
  missing <- plogis(0.5 + outer(seq(-6, 6, length.out = 10), abs(p - 0.5) - 0.25))
  x <- ancient_genotypes(frequencies, 3, missing)
  expect_lt(sd(f4(gappy_array(x))$z), 1.2)
  expect_gt(sd(f4(gappy_array(x, estimator = "admixtools"))$z), 2)
})

test_that("few sparse populations keep only the SNPs that can be centred, if gaps need that", {
  withr::local_seed(6)
  p <- runif(60000, 0.05, 0.95)
  frequencies <- matrix(p, 6, length(p), TRUE, list(LETTERS[1:6]))
  slopes <- c(6, -6, 3, -3, 5, 0)
  blocks <- gappy_array(
    ancient_genotypes(frequencies, 6, plogis(2 + outer(slopes, abs(p - 0.5) - 0.25)))
  )
  expect_match(exclusions(blocks)$reason, "follow frequency")
  expect_lt(max(abs(with(f2(blocks), est / se))), 3.5)
  expect_equal(count_snps(gappy_array(ancient_genotypes(frequencies, 6, plogis(2)))), 60000)
})

test_that("an open maxmiss keeps the shared SNPs where a group's were ascertained", {
  withr::local_seed(7)
  frequencies <- tree_frequencies(20000)
  rare <- runif(20000) < 0.4
  frequencies[, rare] <- frequencies[, rare] / 4
  missing <- array(0, dim(frequencies), dimnames(frequencies))
  n_kept <- function(is_missing) {
    missing["A", is_missing] <- 1
    count_snps(f2_pca(ancient_genotypes(frequencies, 4, missing))$blocks)
  }
  expect_equal(n_kept(rare), sum(!rare))
  expect_equal(n_kept(sample(rare)), 20000)
})

test_that("a lone pseudo-haploid keeps its f4 and outgroup f3, but has no f2 or admixture f3", {
  blocks <- gappy_array(fixture$x)
  rectangle <- gappy_array(fixture$x, pops = c("F", "a"), pops2 = c("B", "C"))
  saved <- unserialize(serialize(blocks[, , ], NULL))
  for (data in list(blocks, blocks[-1, -1, -1], saved, rectangle)) {
    expect_warning(
      pairs <- f2(data, "F", "C"), "two independent", class = "popgeom_warning_estimate"
    )
    expect_identical(c(pairs$est, pairs$se), c(NA_real_, NA_real_))
    expect_false(anyNA(f3(data, "C", "F", "B")))
  }
  expect_warning(threes <- f3(blocks, c("F", "G"), "a", "B"), "outgroup")
  expect_equal(is.na(threes$est), c(TRUE, FALSE))
  expect_false(anyNA(f3(blocks, "F", "a", "B", estimator = "admixtools")))
  expect_false(anyNA(f4(blocks, "F", "a", "B", "C")))
  expect_false(anyNA(f2(gappy_array(fixture$x, apply_corr = FALSE))))
  expect_warning(shares <- pc_f2(f2_pca(blocks), c("F", "G"), "a"), "two independent")
  expect_equal(is.na(shares$est), c(TRUE, FALSE))
})

test_that("one sparse sample does not cost the others their SNPs", {
  withr::local_seed(5)
  pops <- c("Sparse", rep(c("A", "B", "C"), each = 5))
  counts <- random_counts(pops, 4000, missing = c(0.98, rep(0, 15)))
  x <- mapped_genotypes(counts, pops)
  n_sparse <- sum(!is.na(counts[1, ]))
  expect_equal(count_snps(f2(x)), ifelse(f2(x)$pop1 == "Sparse", n_sparse, 4000))
  expect_equal(count_snps(f2_pca(x)$blocks), 4000)
  expect_warning(
    blocks <- f2_from_geno(x, verbose = FALSE), "\"Sparse\" \\(9[78]",
    class = "popgeom_warning_maxmiss"
  )
  expect_equal(count_snps(blocks), n_sparse)
  expect_equal(count_snps(f4(gappy_array(x), "A", "B", "C", "Sparse")), n_sparse)
})

test_that("poly_only keeps ties, and by default the SNPs at which few alleles agree", {
  counts <- rbind(c(1, 0, 0, 2), c(1, 0, 2, 2))[, rep(1:4, 600)]
  x <- mapped_genotypes(counts, c("A", "B"))
  n_snps <- function(x, ...) {
    count_snps(f2_from_geno(x, ..., verbose = FALSE, adjust_pseudohaploid = FALSE))
  }
  expect_equal(n_snps(x), 2400)
  expect_equal(n_snps(x, poly_only = TRUE), 1200)
  expect_equal(n_snps(x, estimator = "admixtools"), 600)
  expect_equal(n_snps(x[rep(1:2, 25), ]), 1200)
})
