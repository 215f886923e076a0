allele_table <- function(alleles, pos = seq_along(alleles), chr = "1") {
  allele <- function(i) replace(substr(alleles, i, i), substr(alleles, i, i) == ".", NA)
  tibble::tibble(chr, id = paste0("rs", seq_along(alleles)), pos, a1 = allele(1), a2 = allele(2))
}

test_that("each case is told and counted", {
  x <- allele_table(c("AG", "AG", "AG", "AG", "AT", "AG", ".G", "AG", "AG"))
  y <- allele_table(c("ag", "GA", "TC", "CT", "AT", "AC", "GA", ".."), chr = "chr1")
  matched <- match_snps(x, y[8:1, ])
  expect_equal(matched$x, c(1:4, 7:8))
  expect_equal(matched$y, 9 - matched$x)
  expect_equal(matched$swapped, c(FALSE, TRUE, FALSE, TRUE, TRUE, FALSE))
  expect_equal(unname(matched$counts), c(1, 2, 1, 1, 1, 1, 1, 0, 1))
  y$pos <- NA
  expect_equal(match_snps(x, y[8:1, ]), matched)
})

test_that("A/T and C/G stay only where the strand is not in doubt", {
  x <- allele_table(c("AG", "AT"))
  expect_equal(match_snps(x, allele_table(c("GA", "TA")))$swapped, c(TRUE, TRUE))
  expect_equal(match_snps(x, allele_table(c("TC", "TA")))$x, 1)
  expect_equal(match_snps(x, allele_table(c("TC", "TA")), "keep")$x, 1:2)
  expect_equal(match_snps(x, x, "drop")$x, 1)
})

test_that("variants at one site match by their alleles, once each", {
  x <- allele_table(c("CA", "GA", "GA"), pos = 5)
  matched <- match_snps(x, allele_table(c("GA", "TA", "CA"), pos = 5))
  expect_equal(matched[c("x", "y")], list(x = 1:2, y = c(3L, 1L)))
  expect_equal(matched$counts[["duplicate"]], 1)
})

test_that("the rows at each site are paired, in tables of any order", {
  withr::local_seed(5)
  for (n in c(0, 1, 2, 7, 300)) {
    for (arrange in c(identity, sort)) {
      x <- arrange(sample(c(NA, 1:200), 100, TRUE))
      y <- sample(c(NA, 1:200), n, TRUE)
      equal <- unname(which(outer(y, x, "=="), arr.ind = TRUE))
      expect_identical(candidate_pairs(x, y), list(x = equal[, 2], y = equal[, 1]))
    }
  }
  expect_length(candidate_pairs(rep(1, 50), rep(1, 50))$x, 50 * 16)
})

test_that("another genome build is an error", {
  x <- allele_table(rep("AG", 300), pos = 1:300 * 10)
  moved <- transform(x, pos = pos + (pos > 300))
  expect_error(match_snps(x, moved), "different\\s+positions")
  expect_error(match_snps(x, transform(x, id = NA, pos = pos + (pos > 10))), "Only 1 ")
  expect_error(match_snps(x, transform(x, a2 = "C")), "different\\s+alleles")
})

test_that("splitting, recoding and merging gives the matrix back", {
  withr::local_seed(1)
  counts <- random_counts(rep("A", 77), 200, missing = 0.1)
  snps <- allele_table(rep("AG", 200))
  recoded <- function(rows, kept) {
    case <- sample(4, 200, replace = TRUE)
    counts[, case > 2] <- 2L - counts[, case > 2]
    snps <- allele_table(c("AG", "TC", "GA", "CT")[case])
    as_genotypes(counts[rows, kept], snps = snps[kept, ])
  }
  x <- as_genotypes(counts[1:5, ], snps = snps)
  x$mask <- list(row = 2L, from = 10L, to = 50L)
  merged <- suppressMessages(merge_genotypes(x, recoded(6:40, sample(190)), recoded(41:77, 200:6)))
  counts[2, 11:50] <- NA
  expect_identical(as.matrix(merged), counts[, 6:190])
  expect_equal(exclusions(merged)$n, c(10, 5, 5, 10))
  expect_equal(
    exclusions(merged)$reason, sprintf("absent from another set (set %d)", c(1, 1, 2, 3))
  )
  expect_error(merge_genotypes(x, x), "A_1")
})

test_that("a swapped indel or a flipped lone allele matches only beside SNPs that do the same", {
  snps <- function(a1, a2) tibble::tibble(chr = "1", id = NA, pos = seq_along(a1), a1 = a1, a2 = a2)
  x <- snps(c("G", "AT", NA, "G", "G"), "A")
  y <- snps(c("G", "A", "C", "A", "C"), c("A", "AT", "T", "G", "T"))
  expect_equal(match_snps(x[1:3, ], y[1:3, ])$x, 1)
  expect_equal(match_snps(x, y)$x, 1:5)
})

test_that("SNPs on no chromosome, or on chromosome 0, never have a site", {
  has_site <- vapply(1:3000, function(i) {
    snps <- list(chr = c(paste0("c", i), NA, "0"), pos = c(1, 1, 1))
    !is.na(site_numbers(list(snps))[[1]])
  }, logical(3))
  expect_equal(rowSums(has_site), c(3000, 0, 0))
})

test_that("each set's losses and its SNPs in the result add up to its size", {
  withr::local_seed(2)
  random_set <- function(id) {
    alleles <- sample(c("AG", "GA", "TC", "AT", "AC"), 300, TRUE, c(30, 30, 5, 4, 1))
    snps <- replace(allele_table(alleles), "pos", list(sample(330, 300, TRUE)))
    as_genotypes(matrix(1, 1, 300, dimnames = list(id, NULL)), snps = snps)
  }
  merged <- quietly(merge_genotypes(random_set("a"), random_set("b"), random_set("c")))
  lost <- exclusions(merged)
  set <- sub(".*set ", "", lost$reason)
  expect_equal(c(rowsum(lost$n, set)), rep(300 - ncol(merged), 3))
  expect_true("A/T or C/G with the strand in doubt (set 2)" %in% lost$reason)
})

test_that("X matches 23 only in sets that may be human", {
  on <- function(chr) tibble::tibble(chr, id = NA, pos = 1, a1 = "A", a2 = "G")
  expect_equal(match_snps(on(c("1", "23", "26")), on(c("chrM", "chrX", "chr1")))$y, 3:1)
  expect_equal(match_snps(on(c("1", "23", "X")), on(c("1", "X")))$x, c(1, 3))
})

test_that("a declared ploidy is carried along", {
  x <- as_genotypes(rbind(a = 0:2, b = 0:2))
  declared <- x[2, ]
  declared$rows$ploidy <- 1L
  expect_identical(quietly(merge_genotypes(x[1, ], declared))$rows$ploidy, c(NA, 1L))
})

test_that("a merge that is too large for memory is refused before it starts", {
  vast <- select_genotypes(as_genotypes(diag(2)), rep(1L, 2e5), rep(1L, 5e5))
  expect_error(in_memory(join_rows(list(vast, vast))), "100\\s+GB", class = "popgeom_error_limit")
})

one_sample <- function(id, n_snps = 20) {
  counts <- matrix(1, 1, n_snps, dimnames = list(id, NULL))
  as_genotypes(counts, snps = allele_table(rep("AG", n_snps)))
}

test_that("a merge records where each sample came from, through merges of merges", {
  merge <- function(...) quietly(merge_genotypes(...))
  sets_of <- function(...) sample_table(merge(...))$set
  sets <- Map(one_sample, letters[1:4], c(20, 20, 18, 19))
  ab <- merge(sets$a, sets$b)
  cd <- merge(sets$c, sets$d)
  expect_identical(sets_of(ab, cd), paste("set", 1:4))
  expect_identical(sets_of(ab[2, ], cd), paste("set", 2:4))
  expect_identical(
    exclusions(merge(ab, cd))$reason,
    paste("absent from another set", c("(set 1, set 2)", "(set 4)"))
  )
  expect_identical(sets_of(sets), letters[1:4])
  expect_identical(sets_of(HO = sets$a, sets$b), c("HO", "set 2"))
  expect_identical(sets_of(old = ab, new = sets$c), c("old: set 1", "old: set 2", "new"))
  expect_identical(sets_of(merge(sets[1:2]), a = sets$c), c("a", "b", "a"))
  expect_identical(merge(y = sets$b, x = sets$a), ab)
  expect_identical(sets_of(ab[0, ], sets$c[0, ], sets$d), "set 2")

  own <- function(x) label_samples(x, data.frame(id = rownames(x), set = "train"), pop_col = FALSE)
  for (merged in list(merge(own(sets$a), own(sets$b)), own(ab))) {
    expect_identical(sample_table(merged)$set, c("set 1", "set 2"))
    expect_identical(sample_table(merged)$meta_set, c("train", "train"))
  }
  expect_error(merge(ab, cd, TRUE), "Argument 3 is `TRUE`", class = "popgeom_error_argument")
  expect_error(merge(ab, cd, al = TRUE), "in full")
  expect_error(merge(ab, data.frame()), "Argument 2 is a data frame")
  expect_error(merge(ab), "two or more")
})

test_that("sets on two builds merge by id, with the positions of the first that has any", {
  withr::local_seed(3)
  counts <- random_counts(rep("A", 8), 60, missing = 0.1)
  snps <- allele_table(rep("AG", 60), pos = 1:60 * 10)
  snps$id <- c(paste0("rs", 1:58), ".", ".")
  x <- as_genotypes(counts[1:4, ], snps = snps)
  x$snps$id <- snps$id
  at <- sample(3:60)
  lifted <- transform(snps, pos = pos + 3, a1 = a2, a2 = a1)[at, ]
  y <- as_genotypes(2 - counts[5:8, at], snps = lifted)
  y$snps$id <- lifted$id
  expect_error(merge_genotypes(x, y), "by = \"id\"", fixed = TRUE)
  merged <- quietly(merge_genotypes(x, y, by = "id"))
  expect_equal(unname(as.matrix(merged)), unname(counts[, 3:58]))
  expect_identical(snp_table(merged), snp_table(x)[3:58, ])
  expect_error(merge_genotypes(x, y, by = "id", all = TRUE), "two genome builds")

  unplaced <- as_genotypes(2 - counts[5:8, at], snps = lifted[c("id", "a1", "a2")])
  merged <- quietly(merge_genotypes(unplaced, x))
  expect_equal(unname(as.matrix(merged)), unname(2 - counts[c(5:8, 1:4), 3:58]))
  expect_identical(snp_table(merged)[c("chr", "pos")], snp_table(x)[3:58, c("chr", "pos")])
})

test_that("a merge of masked and unmasked sets prints its people, not its rows", {
  masked <- quietly(mask_ancestry(popgeom_example("vcf"), popgeom_example("msp"), "Forest"))
  ids <- unique(masked$rows$id[masked$rows$masked])[1:3]
  x <- read_genotypes(popgeom_example("vcf"))
  merged <- quietly(merge_genotypes(x[setdiff(rownames(x), ids)[1:4], ], masked[ids, ]))
  expect_output(print(merged), "7 samples in 10 rows by.*ancestry: 3 samples")
})

test_that("one flip in a thousand SNPs puts the strand of A/T SNPs in doubt", {
  n_ambiguous <- function(n) {
    x <- allele_table(c("AT", rep("AG", n)))
    match_snps(x, allele_table(c("AT", "TC", rep("AG", n - 1))))$counts[["ambiguous"]]
  }
  expect_equal(c(n_ambiguous(990), n_ambiguous(1010)), c(1, 0))
})
