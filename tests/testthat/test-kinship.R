two_populations <- function(n_snps = 12000) {
  root <- runif(n_snps, 0.1, 0.9)
  a <- drifted(root, 0.15)
  b <- drifted(root, 0.15)
  list(root = root, a = a, b = b, others = rbind(strangers(20, a), strangers(20, b)))
}

expect_pedigree <- function(x, within = 0.04) {
  found <- relatives(people_genotypes(x), 0.085)
  pairs <- paste(found$id1, found$id2)
  expect_setequal(setdiff(pairs, "half grandchild"), names(pedigree_kinship))
  expect_lt(max(abs(found$kinship - pedigree_kinship[pairs]), na.rm = TRUE), within)
}

test_that("mismatches are those of the formula, in every instruction set and at any length", {
  withr::local_seed(1)
  for (n_snps in c(70, 512, 9001)) {
    x <- with_holes(strangers(35, runif(n_snps, 0.1, 0.9)), rep(c(0, 0.02, 0.4), length.out = 35))
    x[c(2, 3, 6), ] <- one_allele(x[c(2, 3, 6), ])
    pairs <- t(combn(35L, 2))
    by_snp <- x[pairs[, 1], ] / 2 * (1 - x[pairs[, 2], ] / 2) +
      x[pairs[, 2], ] / 2 * (1 - x[pairs[, 1], ] / 2)
    expected <- rowSums(by_snp, TRUE) / drop((!is.na(by_snp)) %*% colMeans(by_snp, TRUE))
    source <- people_source(people_genotypes(x), 1:35, 1:35, seq_len(n_snps))
    for (simd in simd_variants()) {
      withr::local_options(popgeom.simd = simd)
      counts <- compare_people(source, c(3L, 35L), pairs)
      expect_equal(counts$shared, rowSums(!is.na(by_snp)))
      # Eight SNPs of like diversity share their mean, which is rough only among very few.
      expect_equal(counts$mismatch, expected, tolerance = if (n_snps < 512) 5e-3 else 1e-3)
      expect_equal(counts$to_anchors[-35, 2], counts$mismatch[pairs[, 2] == 35])
    }
  }
})

test_that("outbred diploids of one population get KING's kinship", {
  withr::local_seed(2)
  p <- runif(8000, 0.1, 0.9)
  x <- with_holes(rbind(pedigree(p), strangers(40, p)), 0.02)
  found <- relatives(people_genotypes(x), -Inf)
  expect_equal(nrow(found), choose(47, 2))
  rownames(x) <- people_genotypes(x)$rows$id
  one <- x[found$id1, ]
  other <- x[found$id2, ]
  is_shared <- !is.na(one + other)
  least <- pmin(rowSums(one == 1 & is_shared), rowSums(other == 1 & is_shared))
  king <- unname(0.5 - rowSums((one - other)^2, TRUE) / 4 / least)
  expect_equal(found$n, unname(rowSums(is_shared)))
  expect_equal(found$kinship[1:17], king[1:17], tolerance = 0.04)
  expect_equal(found$degree[1:18], rep(0:3, c(1, 10, 6, 1)))
  expect_equal(unique(found$note[-(1:18)]), "unrelated")
  expect_equal(sd(found$kinship[-(1:18)]), mean(found$se[-(1:18)]), tolerance = 0.15)
})

test_that("a pedigree is found in pseudo-haploid, shallow, sparse and mixed calls", {
  withr::local_seed(3)
  world <- two_populations(20000)
  family <- pedigree(world$a)
  expect_pedigree(rbind(family, world$others), 0.02)
  expect_pedigree(one_allele(rbind(family, world$others)))
  for (depth in c(2, 5)) expect_pedigree(rbind(read_at_depth(family, depth), world$others))
  family[c(1, 3), ] <- with_holes(one_allele(family[c(1, 3), ]), 0.4)
  expect_pedigree(rbind(family, world$others))
})

test_that("a family needs no strangers beside it", {
  withr::local_seed(4)
  family <- pedigree(runif(10000, 0.1, 0.9))
  expect_pedigree(family, 0.025)
  expect_equal(relatives(people_genotypes(family[3:4, ]))$kinship, 0.25, tolerance = 0.08)
  expect_equal(nrow(relatives(people_genotypes(family[1:2, ]))), 0)
})

test_that("admixture hides no relative and makes none", {
  withr::local_seed(5)
  world <- two_populations(20000)
  hybrids <- t(replicate(6, colSums(founder(world$a, world$b))))
  x <- rbind(pedigree(world$a, world$b), hybrids, world$others)
  expect_pedigree(x, 0.03)
  expect_pedigree(one_allele(x), 0.045)
})

test_that("drift, inbred lines and faulty samples are not families", {
  withr::local_seed(6)
  world <- two_populations(8000)
  expect_none <- function(x, pops = NULL) {
    expect_equal(nrow(relatives(people_genotypes(x, pops))), 0)
    expect_false(any(find_families(people_genotypes(x, pops))$set_aside))
  }
  isolate <- function(n) rbind(strangers(n, drifted(world$a, 0.2)), world$others)
  labels <- function(n) rep(c("isolate", "a", "b"), c(n, 20, 20))
  expect_none(isolate(2))
  expect_none(with_holes(isolate(3), 0.03))
  expect_none(one_allele(isolate(5)), labels(5))
  expect_none(one_allele(isolate(6)))
  lines <- do.call(rbind, lapply(c(5, 8, 12), \(n) strangers(n, drifted(world$root, 0.7))))
  expect_none(one_allele(lines))
  contaminated <- world$others
  contaminated[1:2, ][runif(16000) < 0.15] <- 1
  expect_none(contaminated)
  two <- people_genotypes(one_allele(isolate(2)), labels(2))
  expect_equal(with(relatives(two), paste(degree, note)), "NA family or drift")
  expect_false(any(find_families(two)$set_aside))
  three <- people_genotypes(one_allele(isolate(3)), labels(3))
  expect_true(all(is.na(relatives(three)$degree)))
  expect_false(any(find_families(three)$set_aside))
})

test_that("many libraries of one person are duplicates, and a population as alike is not", {
  withr::local_seed(14)
  world <- two_populations(20000)
  person <- strangers(1, world$a)
  for (n in c(3, 5, 12)) {
    libraries <- rbind(with_holes(one_allele(person[rep(1, n), ]), 0.3), world$others)
    isolate <- rbind(one_allele(strangers(n, drifted(world$a, 0.45))), world$others)
    for (label in c("grave", "a")) {
      pops <- rep(c(label, "a", "b"), c(n, 20, 20))
      expect_equal(relatives(people_genotypes(libraries, pops))$degree, rep(0, choose(n, 2)))
      expect_equal(sum(find_families(people_genotypes(libraries, pops))$set_aside), n - 1)
    }
    pops <- rep(c("isolate", "a", "b"), c(n, 20, 20))
    expect_false(any(find_families(people_genotypes(isolate, pops))$set_aside))
  }
})

test_that("siblings without heterozygotes are a family within a label, and in doubt as one", {
  withr::local_seed(15)
  world <- two_populations(20000)
  parents <- list(founder(world$a), founder(world$a))
  sibs <- t(replicate(6, colSums(do.call(child_of, parents))))
  for (calls in list(one_allele(sibs), read_at_depth(sibs, 1), read_at_depth(sibs, 3))) {
    x <- people_genotypes(rbind(calls, world$others), rep(c("a", "b"), c(26, 20)))
    expect_equal(relatives(x)$degree, rep(1, 15))
    expect_equal(sum(find_families(x)$set_aside), 5)
  }
  pops <- rep(c("grave", "a", "b"), c(3, 20, 20))
  x <- people_genotypes(rbind(one_allele(sibs[1:3, ]), world$others), pops)
  expect_match(relatives_line(find_families(x)), "s1 and s2 \\(family or drift\\)")
  found <- relatives(x)
  expect_equal(found$note, rep("family or drift", 3))
  expect_equal(found$kinship, rep(0.25, 3), tolerance = 0.15)
})

test_that("lone samples from an unsampled part of the world are not called relatives", {
  withr::local_seed(16)
  world <- two_populations(15000)
  pops <- c("x", "y", "z", rep(c("a", "b"), each = 20))
  far <- drifted(world$root, 0.2)
  lone <- t(replicate(3, strangers(1, drifted(far, 0.05))[1, ]))
  x <- people_genotypes(one_allele(rbind(lone, world$others)), pops)
  expect_equal(relatives(x)$note, rep("family or drift", 3))
  expect_false(any(find_families(x)$set_aside))
  x <- people_genotypes(one_allele(rbind(pedigree(world$a)[1:3, ], world$others)), pops)
  expect_equal(relatives(x)$degree, c(1, 1))
})

test_that("a duplicate is found in a population with little diversity", {
  withr::local_seed(17)
  world <- two_populations(3000)
  poor <- drifted(world$a, 0.9)
  x <- rbind(strangers(10, poor), one_allele(strangers(1, poor)), world$others)
  expect_false(0 %in% suppressMessages(relatives(people_genotypes(x)))$degree)
  x <- people_genotypes(rbind(x, exact = x[1, ], gappy = with_holes(x[2, ], 0.05), line = x[11, ]))
  found <- suppressMessages(relatives(x))
  copies <- with(found, paste(id1, id2)[degree %in% 0])
  expect_setequal(copies, c("s1 exact", "s2 gappy", "s11 line"))
  expect_setequal(find_families(x)$ids, c("exact", "gappy", "line"))
})

test_that("samples that share only uninformative SNPs are not related by that", {
  withr::local_seed(7)
  p <- runif(12000, 0.02, 0.98)
  x <- one_allele(strangers(40, p))
  x[1:2, abs(p - 0.5) < 0.3] <- NA
  expect_equal(nrow(relatives(people_genotypes(x))), 0)
})

test_that("pairs with too few SNPs are counted, and get no kinship", {
  withr::local_seed(8)
  x <- strangers(30, runif(3000, 0.1, 0.9))
  x[30, ] <- replace(x[1, ], -(1:20), NA)
  genotypes <- people_genotypes(x)
  expect_message(
    found <- relatives(genotypes), "29 pairs of 435.*s30",
    class = "popgeom_message_too_few_snps"
  )
  expect_equal(nrow(found), 0)
  found <- suppressMessages(relatives(genotypes, -Inf))
  expect_equal(is.na(found$kinship), found$id2 == "s30")
  expect_equal(unique(found$note[found$id2 == "s30"]), "too few SNPs")
})

test_that("haplotype rows, masks, threads and instruction sets change no kinship", {
  masked <- mask_ancestry(popgeom_example("vcf"), popgeom_example("msp"), "Forest")
  expected <- relatives(popgeom_example("vcf"), 0.02, threads = 1)
  expect_gt(nrow(expected), 1)
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    expect_equal(relatives(masked, 0.02, threads = 2), expected, ignore_attr = TRUE)
  }
})

test_that("relatives are found among more people than there are anchors", {
  withr::local_seed(9)
  root <- runif(6000, 0.1, 0.9)
  others <- do.call(rbind, lapply(1:30, \(pop) strangers(10, drifted(root, 0.08))))
  expect_pedigree(rbind(pedigree(root), others), 0.045)
})

test_that("an unrelated subset keeps parents, and the fuller copy of a duplicate", {
  withr::local_seed(10)
  p <- runif(5000, 0.1, 0.9)
  x <- rbind(pedigree(p)[2:4, ], strangers(20, p))
  x <- rbind(x, poor = with_holes(x[4, ], 0.3), full = x[5, ])
  x[5, ] <- with_holes(x[5, ], 0.3)
  families <- find_families(people_genotypes(x))
  expect_equal(families$ids, c("son", "daughter", "s5", "poor"))
  expect_match(relatives_line(families), "\\(same person\\).*2 more pairs.*4 samples do not shape")
  trios <- do.call(rbind, replicate(8, unname(pedigree(p)[3:1, ]), simplify = FALSE))
  expect_equal(find_families(people_genotypes(trios))$set_aside, rep(c(TRUE, FALSE, FALSE), 8))
  expect_null(relatives_line(find_families(people_genotypes(x[4:23, ]))))
})

test_that("among very many people, each meets only those near it in the order of genotypes", {
  withr::local_seed(11)
  x <- strangers(600, runif(1500, 0.2, 0.8))
  x[591:600, ] <- x[1:10, ]
  pairs <- close_pairs(search_pairs(people_genotypes(x), 1:600, 0.35, "quick", reach = 5L)$pairs)
  expect_setequal(paste(pairs$first, pairs$second), paste(1:10, 591:600))
})

test_that("new samples are told how much noise they share with fitted ones", {
  withr::local_seed(12)
  p <- runif(30000, 0.1, 0.9)
  family <- pedigree(p)
  old <- rbind(family[1:2, ], strangers(30, p))
  new <- rbind(family["son", ], old[3, ], with_holes(one_allele(old[4, ]), 0.5), strangers(1, p))
  old[4, 1:15000] <- NA
  swapped <- runif(30000) < 0.5
  new[, swapped] <- 2 - new[, swapped]
  found <- relatives_in_fit(people_genotypes(old), people_genotypes(new), 1:32, 1:4, swapped)
  expect_equal(found$new, c(1, 1, 2, 3))
  expect_equal(found$old, 1:4)
  expect_equal(found$is_same, c(FALSE, FALSE, TRUE, FALSE))
  expect_equal(found$share, c(0.5, 0.5, 1, 0.5), tolerance = 0.06)
})

test_that("what can't be compared gets an error, and what is all alike no relatives", {
  withr::local_seed(13)
  genotypes <- people_genotypes(strangers(3, runif(600, 0.1, 0.9)))
  expect_error(relatives(genotypes[1, ]), "two samples", class = "popgeom_error_data")
  expect_error(relatives(genotypes, "close"), "min_kinship", class = "popgeom_error_argument")
  expect_error(check_comparable(genotypes, 1e4, 0), "Raise", class = "popgeom_error_limit")
  for (x in list(matrix(0, 4, 100), matrix(c(0, 1, NA), 3, 1), rbind(c(1, NA), c(NA, 1)))) {
    expect_message(found <- relatives(people_genotypes(x)), "too few SNPs")
    expect_equal(nrow(found), 0)
  }
})

test_that("a large projection screens on enough SNPs to find a pseudo-haploid's parent", {
  n <- 10500
  people <- list(calls = rep(512, n), self_kinship = rep(1, n), diversity = rep(200, n))
  pilot <- list(people = people, total_diversity = 400)
  screened <- function(all_snps) {
    plan_search(pilot, 2^15, degree_limits[[3]], "quick", 500, all_snps)$screen_snps
  }
  expect_equal(screened(2^15), 512)
  expect_gt(screened(1.2e6), 16384)
})

test_that("a parent and child of an isolate that has no anchor have a kinship of a quarter", {
  withr::local_seed(18)
  root <- runif(6000, 0.2, 0.8)
  p <- drifted(root, 0.3)
  parent <- founder(p)
  x <- strangers(600, root)
  x[2:3, ] <- rbind(colSums(parent), colSums(child_of(parent, founder(p))))
  expect_equal(relatives(people_genotypes(x))$kinship, 0.25, tolerance = 0.08)
})

test_that("a kinship's error is the spread of strangers, also where SNPs are linked", {
  withr::local_seed(19)
  x <- strangers(60, runif(5000, 0.1, 0.9))
  for (copies in c(1, 6)) {
    found <- relatives(people_genotypes(x[, rep(1:5000, each = copies)]), -Inf)
    expect_equal(mean(found$se), sd(found$kinship), tolerance = 0.15)
  }
})
