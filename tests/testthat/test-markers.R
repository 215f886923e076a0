test_that("markers are those of the twin, with gaps, at any width and on any kernel", {
  withr::local_seed(1)
  pops <- rep(c("A", "B"), c(17, 18))
  alleles <- linked_alleles(pops, 80, drift = 0.3)
  alleles[runif(length(alleles)) < 0.01] <- NA
  x <- phased_rows(alleles, pops)
  for (width in c(1L, 5L, 33L, 48L)) {
    expected <- twin_markers(alleles, window_sizes(snp_map(x$snps), width))
    for (simd in simd_variants()) {
      withr::local_options(popgeom.simd = simd)
      markers <- window_markers(x, haplotype_windows(x, width))$genotypes
      expect_equal(unname(as.matrix(markers)), expected)
    }
  }
})

test_that("a mask hides markers as missing calls do, and new rows get the listed ones", {
  withr::local_seed(2)
  pops <- rep("A", 30)
  alleles <- linked_alleles(pops, 40)
  x <- phased_rows(alleles, pops)
  x$mask <- list(row = c(3L, 50L), from = c(7L, 100L), to = c(200L, 431L))
  alleles[3, 8:200] <- alleles[50, 101:431] <- NA
  markers <- window_markers(x, haplotype_windows(x[1:20, ], width = 12L))$genotypes
  expect_equal(unname(as.matrix(markers)), twin_markers(alleles, rep(12, 40), alleles[1:20, ]))
  expect_equal(markers$snps$pos %% 12e5, rep(1e5, ncol(markers)))
})

test_that("a large sample lists haplotypes that one row in 500 carries, and reserves the next", {
  alleles <- matrix(0L, 2000, 40)
  alleles[1:4, 1] <- alleles[5:7, 2] <- 1L
  windows <- haplotype_windows(on_chromosomes(alleles, ploidy = 1), width = 2L)
  expect_equal(windows$haplotypes, c(1, 0))
  expect_equal(windows$reserve, list(n = 3, haplotypes = c(2, 2, 2), slots = 5:7))
})

test_that("marking gives the weighted frequencies and each row's distance, in one piece or many", {
  withr::local_seed(5)
  pops <- rep("A", 200)
  alleles <- linked_alleles(pops, 1000)
  alleles[runif(length(alleles)) < 0.01] <- NA
  x <- phased_rows(alleles, pops)
  windows <- haplotype_windows(x, width = 10L)
  weights <- runif(400)
  marked <- window_markers(x, windows, weights = weights)
  marks <- unname(as.matrix(marked$genotypes))
  window <- marker_windows(windows)
  p <- colSums(marks * weights, na.rm = TRUE) / colSums(weights * !is.na(marks))
  is_called <- !is.na(marks[, !duplicated(window)])
  expected <- list(
    squares = colSums((t(marks) - p)^2 / p, na.rm = TRUE),
    freedom = drop(is_called %*% (tabulate(window) - 1)), frequencies = p,
    n_carriers = colSums(is_called)
  )
  expect_equal(marked[names(expected)], expected)
  expect_equal(window_markers(x, windows, maxmem = 0, weights = weights)[names(expected)], expected)
})

test_that("markers are counted rightly with a weight of its own for each row", {
  withr::local_seed(6)
  # Past 4,096 rows, the words that hold carriers are listed in more than one go.
  for (n in c(50, 2100)) {
    pops <- rep("A", n)
    alleles <- linked_alleles(pops, 20)
    alleles[runif(length(alleles)) < 0.05] <- NA
    x <- phased_rows(alleles, pops)
    markers <- window_markers(x, haplotype_windows(x, width = 12L))$genotypes
    marks <- unname(as.matrix(markers))
    weights <- runif(2 * n)
    snps <- survey_genotypes(markers, list(individuals = FALSE), weights)$snps
    expect_equal(snps$rows, colSums(!is.na(marks)))
    expect_equal(snps$mean, apply(marks, 2, stats::weighted.mean, weights, na.rm = TRUE))
  }
})

test_that("a row with gaps takes a haplotype of the reserve only if no other fits", {
  rows <- rbind(c(0, 0, 0, 0), c(1, 1, 0, 0), c(0, 0, 0, 1), c(1, 0, 1, 1), c(0, 1, 1, 0))
  alleles <- rows[c(3:5, 1, 1, 4), rep(1:4, 20)]
  alleles[5:6, seq(4, 80, 4)] <- NA
  x <- on_chromosomes(alleles, ploidy = 1)
  windows <- list(
    snps = 1:4, sizes = 4L, haplotypes = c(0, 3, 8, 13), n_haplotypes = 4L, n_reserve = 2L,
    places = x$snps[1, c("chr", "cm", "pos")]
  )
  marks <- unname(as.matrix(window_markers(x, windows)$genotypes))
  expect_equal(marks, diag(4)[c(3, 4, NA, 1, 1, 4), ])
})

test_that("no window spans chromosomes or a long gap, whatever the order of the SNPs", {
  snps <- data.frame(chr = rep(1:2, c(201, 7)), pos = c(1:100, 1e4 + 1:101, 1:7), cm = NA)
  sizes <- window_sizes(snp_map(snps[208:1, ]), 48L)
  expect_equal(sizes, c(7, 34, 33, 33, 34, 34, 33))
})

test_that("windows are as long as linkage and the sample allow", {
  withr::local_seed(3)
  pops <- rep(c("A", "B"), 60)
  x <- phased_rows(linked_alleles(pops, 400), pops)
  width <- function(x) haplotype_windows(x)$width
  expect_gte(width(x), 8)
  expect_lt(width(x[1:24, ]), width(x))
  expect_equal(width(x[, seq(1, ncol(x), 12)]), 1)
  unlinked <- random_counts(rep(pops, 2), 2000, ploidy = 1, drift = 0.05)
  expect_equal(width(on_chromosomes(unlinked, ploidy = 1)), 1)
})

test_that("damaged windows are an error", {
  withr::local_seed(4)
  x <- phased_rows(linked_alleles(rep("A", 10), 20), "A"[rep(1, 10)])
  windows <- haplotype_windows(x, width = 6L)
  windows$haplotypes[[2]] <- NA
  expect_error(window_markers(x, windows), "damaged", class = "popgeom_error_data")
})
