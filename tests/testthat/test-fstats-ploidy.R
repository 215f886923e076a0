withr::local_seed(1)
p <- runif(8000, 0.05, 0.95)
diploids <- function(n) matrix(rbinom(n * length(p), 2, rep(p, each = n)), n)

# Each heterozygote is lost with the chance `lost`.
lose_heterozygotes <- function(counts, lost) {
  at <- which(counts == 1 & runif(length(counts)) < lost)
  replace(counts, at, 2L * rbinom(length(at), 1, 0.5))
}

kinds <- c(Diploid = 0, Inbred = 0.85, Selfing = 0.15, Pseudo = 1)
pops <- c(rep(names(kinds), each = 4), "Diploid", "Lone", "LonePseudo", "LoneInbred")
lost <- c(rep(kinds, each = 4), 1, 0, 1, 0.85)
counts <- lose_heterozygotes(diploids(20), lost)
counts[c(13, 17, 19), 1:3] <- 1L
counts[runif(length(counts)) < 0.2] <- NA
dimnames(counts) <- list(paste0("s", 1:20), NULL)
x <- mapped_genotypes(counts, pops)

test_that("a sample has ploidy 1 where it or its population lacks heterozygotes", {
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    table <- sample_ploidy(x)
    expect_equal(table$ploidy, unname(2L - (lost > 0)))
    expect_equal(table$calls, unname(rowSums(!is.na(counts))))
    expect_equal(table$heterozygosity, unname(rowMeans(counts == 1, na.rm = TRUE)))
  }
  expect_equal(table$expected, rep(mean(2 * p * (1 - p)), 20), tolerance = 0.02)
  expect_equal(table$reason[c(1, 5, 9)], c(
    "heterozygous as expected", "too few heterozygotes", "population has too few heterozygotes"
  ))
  expect_equal(independent_alleles(x), table$ploidy)
})

test_that("samples that count once give the variance between samples", {
  draws <- twin_draws(counts, pops, lost > 0)
  block <- twin_blocks(snp_table(x))
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    tables <- plink_to_afs(x, verbose = FALSE)
    expect_equal(tables$afs, t(draws$p), ignore_attr = TRUE)
    expect_equal(tables$counts, t(draws$n), ignore_attr = TRUE)
    pair <- c("Diploid", "Selfing")
    terms <- (draws$p["Diploid", ] - draws$p["Selfing", ])^2 - colSums(draws$v[pair, ])
    expect_equal(est_and_se(f2(x, pair, maxmiss = 1)), twin_ratio(terms, 1, block))
    # After a lone haplotype, a sample's two slots can lie in two words.
    shifted <- x[c(1, rep(1:20, 4)), ]
    shifted$rows[1, c("haplotype", "pop")] <- list(1L, "Odd")
    expect_equal(plink_to_afs(shifted, verbose = FALSE)$afs[, -1], tables$afs)
  }
})

test_that("one draw has no variance and no heterozygosity, even if it is a half", {
  lone <- function(...) f3(x, "LoneInbred", "Diploid", "Lone", apply_corr = FALSE, ...)
  expect_warning(expect_identical(lone()$est, NA_real_), "two independent alleles")
  pops <- c("LoneInbred", "Lone")
  kept <- colSums(is.na(counts[c(18, 20), ])) == 0
  blocks <- f2_from_geno(x, pops = pops, verbose = FALSE)
  noise <- (counts[18, kept] == 1) / 4
  expect_equal(
    f2(blocks, estimator = "admixtools")$est,
    mean((counts[18, kept] - counts[20, kept])^2 / 4 - noise)
  )
})

test_that("no loss of heterozygotes makes groups of one population differ", {
  groups <- names(kinds)
  for (result in list(f2(x, groups), fst(x, groups), f3(x, groups))) {
    expect_lt(max(abs(result$est / result$se)), 4)
  }
  expect_gt(with(f2(x, "Diploid", "Selfing", adjust_pseudohaploid = FALSE), est / se), 4)
})

test_that("diploids with too few calls to show a heterozygote stay diploid", {
  sparse <- diploids(400)[, 1:300]
  sparse[runif(length(sparse)) < 0.99] <- NA
  expect_equal(unique(sample_ploidy(mapped_genotypes(sparse, rep("A", 400)))$ploidy), 2)
})

test_that("a lone sample's ploidy does not depend on which populations a call names", {
  far <- matrix(rbinom(4 * length(p), 2, rep(rbeta(length(p), 2 * p, 2 - 2 * p), each = 4)), 4)
  counts <- rbind(lose_heterozygotes(diploids(2), c(0.4, 0)), diploids(8), far)
  x <- mapped_genotypes(counts, rep(c("Shallow", "Deep", "B", "C", "Far"), c(1, 1, 4, 4, 4)))
  expect_equal(sample_ploidy(x)$ploidy[1:2], 1:2)
  for (pops in list(c("Shallow", "Deep"), c("Shallow", "Deep", "Far"))) {
    expect_equal(
      c(plink_to_afs(x, pops = pops, last = 1, verbose = FALSE)$counts[, 1:2]),
      c(Shallow = 1, Deep = 2)
    )
  }
})

test_that("ploidy can be declared", {
  sample_ploidy(x) <- c(LoneInbred = 2, Diploid = 1, s2 = 2)
  table <- sample_ploidy(x)
  expect_equal(table$ploidy[c(1:3, 20)], c(1, 2, 1, 2))
  expect_equal(which(table$reason == "declared"), c(1:4, 17, 20))
  expect_gt(f2(x[-1, ], "LoneInbred", "Diploid")$est, 0.05)
  sample_ploidy(x) <- 2
  expect_equal(f2(x), f2(x, adjust_pseudohaploid = FALSE))
  sample_ploidy(x) <- NA
  expect_equal(sample_ploidy(x)$ploidy, unname(2L - (lost > 0)))
  expect_error(sample_ploidy(x) <- 4, "1, 2 or", class = "popgeom_error_argument")
  expect_error(sample_ploidy(x) <- c(1, 2), "each of the 20 samples")
  expect_error(sample_ploidy(x) <- c(Nobody = 1), "Nobody")
})

test_that("males count once on X, masked or not", {
  on_x <- seq_along(p) > 4000
  haplotypes <- matrix(rbinom(24 * length(p), 1, rep(p, each = 24)), 24)
  is_male <- rep(c(TRUE, TRUE, FALSE), 4)
  haplotypes[2 * which(is_male), on_x] <- haplotypes[2 * which(is_male) - 1, on_x]
  snps <- data.frame(chr = ifelse(on_x, "X", "1"), pos = seq_along(p) * 5e4)
  split <- as_genotypes(haplotypes, rep(c("A", "B"), each = 12), snps, ploidy = 1)
  split$rows[c("id", "haplotype")] <- list(rep(letters[1:12], each = 2), rep(1:2, 12))
  whole <- as_genotypes(rowsum(haplotypes, rep(1:12, each = 2)), rep(c("A", "B"), each = 6), snps)
  masked <- split
  masked$rows$masked <- TRUE
  masked$mask <- list(row = c(1L, 4L), from = c(5000L, 4500L), to = c(6000L, 5500L))
  for (data in list(whole, split, masked)) {
    expect_equal(
      plink_to_afs(data, verbose = FALSE)$counts[, "A"], ifelse(on_x, 8, 12), ignore_attr = TRUE
    )
    for (snps in list(TRUE, on_x)) {
      expect_lt(abs(with(quietly(f2(data[, snps], auto_only = FALSE)), est / se)), 4)
    }
  }
  expect_equal(sample_ploidy(masked)$ploidy, rep(2, 12))
})

test_that("admixtools' rule looks for a heterozygote among the first SNPs", {
  late <- as_genotypes(
    rbind(c(rep(c(0, 2), 1000), 1), c(1, rep(c(2, 0), 1000))), c("late", "early")
  )
  counts_by <- function(...) {
    unname(plink_to_afs(late, ..., last = 1, verbose = FALSE, estimator = "admixtools")$counts)
  }
  expect_equal(counts_by(), cbind(1, 2))
  expect_equal(counts_by(adjust_pseudohaploid = 3000), cbind(2, 2))
})
