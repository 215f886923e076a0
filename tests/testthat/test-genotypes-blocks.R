snps <- autosomal_fixture()$snps
lengths_of <- function(snps, ...) {
  get_block_lengths(data.frame(CHR = snps$chr, cm = snps$cm, POS = snps$pos), ...)
}

test_that("blocks equal their twin", {
  expect_identical(lengths_of(snps), tabulate(twin_blocks(snps)))
  expect_identical(lengths_of(snps, 3e6), tabulate(twin_blocks(transform(snps, cm = pos), 3e6)))
})

test_that("a map in centimorgans gives the same blocks, and is announced", {
  in_cm <- transform(snps, cm = 100 * cm)
  expect_message(lengths <- lengths_of(in_cm), "centimorgans; blocks are 5 cM")
  expect_equal(lengths, lengths_of(snps))
  expect_equal(lengths_of(in_cm, 5, verbose = FALSE), lengths)
  expect_equal(centimorgans(in_cm), in_cm$cm)
  expect_equal(centimorgans(snps), in_cm$cm)
  expect_equal(centimorgans(in_cm[1:20, ]), in_cm$cm[1:20])
})

test_that("chromosomes are text, and SNPs may come in any order", {
  arms <- transform(snps, chr = c("2L", "2R", "scaffold_2", "chr2")[as.integer(chr)])
  expect_equal(lengths_of(arms), lengths_of(snps))
  expect_equal(lengths_of(transform(snps, chr = paste0(c("chr", ""), chr))), lengths_of(snps))
  shuffled <- withr::with_seed(1, sample(nrow(snps)))
  blocks <- snp_blocks(snps[shuffled, ])
  twin <- twin_blocks(snps)[shuffled]
  expect_equal(match(blocks, blocks), match(twin, twin))
  x <- autosomal_fixture()$x
  pops <- c("a", "B", "C", "D")
  expect_equal(f4(select_genotypes(x, snps = shuffled), pops), f4(x, pops))
})

test_that("without a map, blocks follow what is known", {
  physical <- function(snps) tabulate(twin_blocks(transform(snps, cm = pos), 2e6))
  last <- snps$chr == "4"
  expect_message(lengths <- lengths_of(transform(snps, cm = cm * !last)), "2 Mb on \"4\"")
  expect_equal(lengths, c(lengths_of(snps[!last, ]), physical(snps[last, ])))
  expect_message(lengths <- lengths_of(transform(snps, cm = NA)), "no genetic map")
  expect_equal(lengths, physical(snps))
  expect_equal(lengths_of(transform(snps, cm = 0, pos = 0), verbose = FALSE), rep(200, 4))
  nowhere <- transform(snps, chr = NA, cm = NA, pos = NA)
  expect_equal(lengths_of(nowhere, verbose = FALSE), rep(8, 100))
})

test_that("sex chromosomes go by name, and by number only in humans", {
  dropped <- function(chr, pos = 4e7) {
    map <- snp_map(data.frame(chr = as.character(chr), pos = pos, cm = 0))
    map$labels[!suppressMessages(find_autosomes(map))]
  }
  named <- c("chrX", "y", "XY", "chrM", "Z", "W")
  expect_equal(dropped(c(0:2, "2L", "scaffold23", named)), named)
  expect_equal(dropped(c(1:24, 90, 91)), c("23", "24", "90", "91"))
  expect_equal(dropped(1:26, c(rep(4e7, 24), 1.5e8, 16000)), c("23", "24", "25", "26"))
  expect_equal(dropped(c(1:38, "X")), "X")
  expect_equal(dropped(c(1:24, "X")), "X")
  expect_length(dropped(1:26), 0)
  human <- c(seq(2.49e8, 4.7e7, length.out = 22), 1.55e8, 5.7e7)
  expect_equal(dropped(1:24, human), c("23", "24"))
  expect_equal(dropped(c(1:23, "X"), replace(human, 23, 2e6)), c("23", "X"))
  expect_equal(dropped(1:23, c(human[1:22] / 2, 1.55e8)), "23")
  fish <- seq(3.8e7, 2.3e7, length.out = 24)
  expect_length(dropped(1:24, fish), 0)
  expect_length(dropped(c(1:20, 22:23), fish[1:22]), 0)
  expect_length(dropped(1:24, seq(2.02e8, 4.2e7, length.out = 24)), 0)
  expect_message(find_autosomes(snp_map(list(chr = 1:24, pos = fish, cm = 0 * fish))), "Kept")
  expect_length(dropped(1:100), 0)
  expect_message(x <- keep_autosomes(fstats_fixture()$all), "200 SNPs on chromosome \"23\"")
  expect_equal(c(ncol(x), exclusions(x)$n), c(800, 200))
})

test_that("statistics say once for each set of SNPs how blocks are cut", {
  withr::local_seed(1)
  withr::local_options(rlib_message_verbosity = "default")
  x <- sampled_genotypes(tree_frequencies(200), 2)
  x$snps$cm <- 0
  x$snps$pos <- x$snps$pos + as.integer(Sys.time()) %% 100000L # new to this session
  expect_message(f2(x), "no genetic map")
  expect_silent(f4(x, "A", "B", "C", "D"))
  expect_match(capture_messages(f2(x, verbose = TRUE)), "no genetic map", all = FALSE)
  expect_message(f2(x[, -1]), "no genetic map")
})

test_that("a short genome gets narrower blocks, unless a width is chosen", {
  withr::local_seed(1)
  pops <- rep(LETTERS[1:4], 3)
  x <- as_genotypes(random_counts(pops, 1000), pops, data.frame(chr = "un", pos = 1:1000 * 1e4))
  n_blocks <- function(...) dim(quietly(f2_from_geno(x, ...)))[[3]]
  expect_equal(n_blocks(), 20)
  expect_equal(n_blocks(blgsize = 0.05), 20)
  expect_equal(n_blocks(blgsize = 2e6), 5)
  expect_equal(n_blocks(estimator = "admixtools"), 5)
  expect_equal(dim(quietly(f2_from_geno(x[, 1:100])))[[3]], 5)
})

test_that("the blocks of very many scaffolds are joined", {
  snps <- data.frame(CHR = paste0("scaffold", rep(1:10000, each = 2)), POS = c(10, 20))
  expect_equal(get_block_lengths(snps, verbose = FALSE), rep(20L, 1000))
})

test_that("auto_only drops unplaced contigs only beside human chromosomes", {
  kept <- function(chr, ends = 1e6) {
    map <- snp_map(data.frame(chr, pos = ends, cm = 0))
    map$labels[quietly(find_autosomes(map))]
  }
  unplaced <- c("chr1_KI270706v1_random", "chrUn_GL000195v1", "GL000192.1", "99")
  expect_equal(kept(c(1:22, unplaced, "0", "contig7")), as.character(1:22))
  expect_equal(kept(c("22", unplaced, "contig7")), c("22", "contig7"))
  expect_equal(kept(c(1:38, "99", "contig7")), c(1:38, "99", "contig7"))
  expect_equal(kept(c("Un_1", "99")), c("Un_1", "99"))
})
