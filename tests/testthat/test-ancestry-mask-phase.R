test_that("calls whose haplotypes do not fit the phase are caught", {
  x <- read_genotypes(popgeom_example("vcf"))
  tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))
  swapped <- function(where) transform(tracts, haplotype = ifelse(where, 3 - haplotype, haplotype))
  fit <- phase_fit(ancestry_contrasts(x, as_ancestry(tracts), x$rows$id %in% tracts$id))
  expect_equal(fit$slope, 1, tolerance = 0.1)
  expect_error(mask_ancestry(x, swapped(tracts$id == tracts$id[1]), "Forest"), tracts$id[1])
  alternate <- match(tracts$chr, unique(tracts$chr)) %% 2 == 0
  expect_error(mask_ancestry(x, swapped(alternate), "Forest"), "does not fit the phase")
  expect_error(mask_ancestry(x, swapped(alternate), "Sky"), "does not fit the phase")
  expect_error(mask_ancestry(x, swapped(tracts$chr == tracts$chr[1]), "Sky"), "seem\\s+swapped")
  unchecked <- mask_ancestry(x, swapped(alternate), "Forest", check_phase = FALSE)
  expect_equal(nrow(unchecked), 2 * nrow(x))
})

test_that("the test of phase stays quiet when the references lack one of three sources", {
  x <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
  calls <- read_ancestry(popgeom_example("msp"))
  rows <- which(x$rows$id %in% calls$homologs$id | x$rows$pop %in% c("Alder", "Heron"))
  for (keep in calls$ancestries) {
    expect_silent(mask_ancestry(select_genotypes(x, rows), calls, keep))
  }
})

test_that("a swap is seen in any one sample, and on a tiny chromosome", {
  withr::local_seed(1)
  study <- mosaic_study(110, c(rep(1200, 8), 60))
  mask <- function(where) {
    mask_ancestry(study$x, transform(study$tracts, haplotype = abs(3 * where - haplotype)), "A")
  }
  expect_silent(mask(FALSE))
  expect_error(mask(study$tracts$id == "s2"), "swapped\\s+in\\s+\"s2\"")
  expect_error(mask(study$tracts$chr == 9), "swapped:\\s+\"9\"")
})

test_that("among many samples, chance alone does not make one seem swapped", {
  check <- function(z) {
    names(z) <- paste0("s", seq_along(z))
    check_haplotype_order(list(slope = 1, se = 0.01, sample_z = z))
  }
  by_chance <- function(n) stats::qnorm(stats::ppoints(n), sd = 1.5)
  expect_silent(check(by_chance(20000)))
  expect_error(check(c(-9, by_chance(20000))), "swapped\\s+in\\s+\"s1\"")
  expect_error(check(c(-5.1, by_chance(40))), "swapped\\s+in\\s+\"s1\"")
})

test_that("the agreement equals its slow twin", {
  withr::local_seed(2)
  study <- mosaic_study(40, c(300, 200))
  x <- study$x
  calls <- as_ancestry(study$tracts)
  contrasts <- ancestry_contrasts(x, calls, 1:100 <= 40)
  weights <- contrasts$weights
  alleles <- unname(as.matrix(split_haplotypes(x)))
  centred <- scale(alleles[-(1:80), ], scale = FALSE)
  difference <- weights %*% replace(centred, is.na(centred), 0)
  common <- calls$ancestries[order(-tabulate(calls$tracts$ancestry))]
  rank <- matrix(match(study$tracts$ancestry, common), 80)[, as.integer(x$snps$chr)]
  first <- c(TRUE, FALSE)
  pair <- cbind(c(pmin(3, pmax(1, rank[first, ] + rank[!first, ] - 2))), rep(1:500, each = 40))
  predicted <- sign(rank[!first, ] - rank[first, ]) * difference[pair]
  observed <- (alleles[first, ] - alleles[!first, ])[1:40, ]
  slope <- sum(predicted * observed, na.rm = TRUE) / sum(predicted[!is.na(observed)]^2)
  expect_equal(phase_fit(contrasts)$slope, slope)
  expect_equal(slope, 1, tolerance = 0.1)
})

test_that("a low agreement stops the masking if it is clear, even with nothing swapped", {
  check <- function(slope, se) {
    check_haplotype_order(list(slope = slope, se = se, sample_z = 0, chromosome_z = 0))
  }
  expect_error(check(0.2, 0.04), "agreement is 0.2", class = "popgeom_error_data")
  expect_no_error(check(0.2, 0.05))
  expect_no_error(check(0.45, 0.001))
})
