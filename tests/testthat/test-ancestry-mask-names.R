study <- withr::with_seed(1, mosaic_study(30, rep(600, 4)))
labelled <- function(names) {
  study$x$rows$pop <- rep(c("Town", names), c(30, 20, 20, 20))
  study$x
}
renamed <- function(where, from = "AB", to = "BA") {
  transform(study$tracts, ancestry = ifelse(where, chartr(from, to, ancestry), ancestry))
}

test_that("references that bear the ancestries' names show when those are the wrong way round", {
  x <- labelled(c("a", "B", "C"))
  expect_silent(mask_ancestry(x, study$tracts, "A"))
  swapped <- renamed(rep(TRUE, nrow(study$tracts)))
  expect_error(mask_ancestry(x, swapped, "C"), "wrong\\s+way", class = "popgeom_error_data")
  expect_error(mask_ancestry(x[c(1:32, 51:52), ], swapped, "A"), "\"[AB]\" and \"[AB]\"")
  rotated <- renamed(rep(TRUE, nrow(study$tracts)), "ABC", "BCA")
  expect_error(mask_ancestry(x, rotated, "A"), "wrong\\s+way\\s+round")
  expect_silent(mask_ancestry(x, swapped, "A", check_phase = FALSE))
  expect_silent(mask_ancestry(labelled(c("P", "Q", "R")), swapped, "A"))
})

test_that("names that are swapped on some chromosomes are not taken for swapped phase", {
  for (x in list(labelled(c("A", "B", "C")), study$x)) {
    error <- expect_error(mask_ancestry(x, renamed(study$tracts$chr == 3), "A"), "wrong\\s+way")
    expect_match(conditionMessage(error), "others:\\s+\"3\"[.]")
    expect_match(conditionMessage(error), "\"[AB]\" and \"[AB]\"")
    expect_error(mask_ancestry(x, renamed(study$tracts$chr > 2), "A"), "wrong\\s+way")
    other_phase <- transform(study$tracts, haplotype = ifelse(chr == 3, 3 - haplotype, haplotype))
    expect_error(mask_ancestry(x, other_phase, "A"), "does not fit the phase")
  }
})

test_that("the score equals that of a regression, and is standard without a signal", {
  withr::local_seed(2)
  simulate <- function(slope, n_chromosomes) {
    n <- 100 * n_chromosomes
    gap <- runif(n, -0.3, 0.3)
    cells <- data.frame(snp = rep(seq_len(n), each = 8), dosage = rbinom(8 * n, 2, 0.7))
    cells$gap <- gap[cells$snp]
    cells$g <- rbinom(8 * n, 2, 0.5 + cells$gap * (0.4 + slope * (cells$dosage - 1) / 2))
    counts <- matrix(tabulate(9 * cells$snp - 8 + 3 * cells$dosage + cells$g, 9 * n), 9)
    chr <- rep(seq_len(n_chromosomes), each = 100)
    list(cells = cells, z = dosage_z(counts, list(gap = gap, middle = rep(0.5, n)), chr))
  }
  run <- simulate(-1, 1)
  cells <- run$cells
  x <- stats::resid(stats::lm(I(gap * dosage) ~ 0 + gap, cells))
  fit <- stats::lm(I(g - 1) ~ 0 + gap + x, cells)
  linked <- sum(rowsum(x * stats::resid(fit), cells$snp %/% 10)^2)
  expect_equal(run$z$genome, sum(x * (cells$g - 1)) / sqrt(max(linked, sum(x^2) / 2)))
  z <- simulate(0, 300)$z$chromosomes
  expect_lt(abs(mean(z)), 0.2)
  expect_equal(stats::sd(z), 0.95, tolerance = 0.15)
})
