study <- withr::with_seed(1, sources_study())
leakage_of <- function(calls = study$tracts, x = study$x, ..., trim = "1 Mb") {
  check_leakage(x, calls, "A", ..., trim = trim)
}
without_pops <- function(...) study$x[!study$x$rows$pop %in% c(...), ]
overrunning <- overrun(study$tracts)
leaky <- leakage_of(overrunning)
at_fault <- "That points to the calls, unless"

test_that("each row is the fit of ancestry_sources() under its mask", {
  twins <- lapply(list(NULL, "1 Mb"), function(trim) {
    masked <- mask_ancestry(study$x, overrunning, "A", trim = trim)
    twin_mixture(draws_of(masked, c("mixed", "a", "b", "c", "far")), 3)
  })
  expect_equal(leaky$pull, sapply(twins, `[[`, "pull"), tolerance = 1e-7)
  expect_equal(leaky$offset, sapply(twins, `[[`, "offset"), tolerance = 1e-6)
  expect_equal(leaky$shift, c(NA, -diff(leaky$pull)))
  expect_identical(c(leaky$relative[[1]], leaky$proxy[[1]]), c("a", "far"))
  seen <- function(...) {
    sum(!is.na(as.matrix(mask_ancestry(study$x, overrunning, "A", ...))[-(1:96), ]))
  }
  expect_equal(leaky$kept, c(1, seen(trim = "1 Mb") / seen()))
})

test_that("a shift's error is that of refitting both masks without each block", {
  result <- leakage_of(overrunning, sources = c("a", "b"), blgsize = 2e7)
  refits <- sapply(list(NULL, "1 Mb"), function(trim) {
    masked <- mask_ancestry(study$x, overrunning, "A", trim = trim)
    draws <- draws_of(masked, c("mixed", "a", "b", "far"))
    sapply(1:40, function(left) twin_mixture(draws, 2, rep(1:40, each = 200) != left)$pull)
  })
  se <- sd(refits[, 1] - refits[, 2]) * 39 / sqrt(40) * qt(0.975, 39) / qnorm(0.975)
  expect_equal(result$shift_se[[2]], se, tolerance = 0.03)
})

test_that("ends that overrun are blamed on the calls, and explain the offset", {
  wrong <- mean(study$tracts$ancestry[overrunning$ancestry == "A"] == "B")
  for (result in list(leaky, leakage_of(overrunning, without_pops("far")))) {
    expect_equal(result$pull[[1]], wrong, tolerance = 0.15)
    # B tracts of one step vanish whole, where no trim reaches.
    expect_lt(abs(result$pull[[2]]), result$pull[[1]] / 3)
    expect_gt(result$explained[[1]], 0.6)
    expect_match(printed(result), paste0("Pulled towards B .*", at_fault, ".*Pulls explain"))
  }
})

test_that("true calls are not blamed, whatever the panel lacks, and nothing is bounded", {
  expect_match(printed(leakage_of()), "No clear pull towards B.*does not bound")
  pushed <- leakage_of(x = without_pops("a", "b"))
  expect_lt(pushed$z[[1]], -3)
  expect_match(printed(pushed), "Pushed away from B.*a panel that lacks the source")
  expect_no_match(printed(pushed), at_fault)
  expect_lt(pushed$explained[[1]], 0.5)
})

test_that("miscalls that no trim reaches give a pull, without blame", {
  set.seed(2)
  alleles <- unname(as.matrix(study$x))
  swapped <- runif(length(alleles)) < 0.1 & row(alleles) > 96
  alleles[swapped] <- alleles[cbind(sample(73:96, sum(swapped), TRUE), col(alleles)[swapped])]
  x <- as_genotypes(alleles, study$x$rows$pop, snp_table(study$x), ploidy = 1)
  x$rows[c("id", "haplotype")] <- study$x$rows[c("id", "haplotype")]
  result <- leakage_of(x = x)
  expect_gt(result$z[[1]], 5)
  expect_match(printed(result), "No trim clearly shifts it")
})

test_that("a posterior threshold is no evidence against the calls", {
  tracts <- overrunning
  tracts$posterior <- ifelse(tracts$ancestry == study$tracts$ancestry, 1, 0.6)
  result <- leakage_of(tracts, trim = 0)
  expect_equal(result$min_posterior, c(0, 0.9, 0.99))
  expect_gt(result$shift_z[[2]], 3)
  expect_no_match(printed(result), at_fault)
})

test_that("what can't be estimated is said", {
  expect_match(printed(leakage_of(x = without_pops("a", "b", "c"))), "no reference is of the kept")
  expect_match(printed(leakage_of(sources = c("a", "far"))), "no reference or tracts can stand")
  short <- leakage_of(study$tracts[study$tracts$chr == 1, ], study$x[, 1:400], blgsize = 2e7)
  expect_match(printed(short), "too few blocks")
})

test_that("one person whose tracts never overlap gets references of the right kind", {
  tracts <- study$tracts[study$tracts$id == "s49", ]
  halves <- split(tracts$ancestry, tracts$haplotype)
  tracts <- tracts[tracts$haplotype == 1 | halves[[1]] != halves[[2]], ]
  result <- leakage_of(tracts, study$x[1:98, ], trim = 0, allow_partial = TRUE)
  expect_identical(c(result$relative, result$proxy), c("a", "far"))
  expect_lt(abs(result$z), 3)
})

test_that("calls on a few chromosomes still let the tracts stand for themselves", {
  tracts <- overrunning[overrunning$chr <= 6, ]
  result <- suppressWarnings(leakage_of(tracts, without_pops("far"), blgsize = 5e6))
  expect_gt(result$z[[1]], 3)
})

test_that("sources may have calls, and an outgroup is left out", {
  x <- without_pops("a", "b", "c")
  x$rows$pop[x$rows$id %in% paste0("s", 49:68)] <- "kin"
  result <- leakage_of(x = x, sources = "kin")
  expect_identical(unique(paste(result$pop, result$relative)), "mixed kin")
  expect_lt(abs(result$z[[1]]), 3)
  expect_identical(leakage_of(x = x, relative = "kin"), result)
  expect_identical(leakage_of(outgroup = c("a", "far"))$proxy[[1]], NA_character_)
})

test_that("files give a row for each ancestry that a group has, and one warning", {
  labels <- utils::read.delim(popgeom_example("samples"))
  labels$pop[labels$id == "Alder01"] <- "Harbor"
  warnings <- capture_warnings(result <- suppressMessages(
    check_leakage(popgeom_example("vcf"), popgeom_example("msp"), "Forest", pops = labels)
  ))
  expect_length(warnings, 1)
  expect_equal(exclusions(result)$id, "Alder01")
  called <- result[result$trim == "none", ]
  expect_equal(called$pop, c("Harbor", "Market", "Bridge", "Bridge"))
  expect_equal(called$from, c("Stone", "Stone", "Stone", "Sky"))
  expect_equal(called$relative, c("Alder", "Fir", "Willow", "Willow"))
  expect_lt(max(abs(c(result$z, result$shift_z)), na.rm = TRUE), 3)
})

test_that("FLARE's file is both genotypes and calls", {
  x <- study$x[, 1:2000]
  alleles <- as.matrix(x)
  tracts <- overrunning[overrunning$chr <= 5, ]
  codes <- 1L * is.na(as.matrix(mask_ancestry(x, tracts, "A")))
  first <- c(TRUE, FALSE)
  cells <- matrix(nrow = nrow(x) / 2, sprintf(
    "%d|%d:%d:%d", alleles[first, ], alleles[!first, ], codes[first, ], codes[!first, ]
  ))
  line <- function(...) paste(c(...), collapse = "\t")
  header <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
  sites <- sprintf("%s\t%d\t.\tA\tG\t.\t.\t.\tGT:AN1:AN2", x$snps$chr, as.integer(x$snps$pos))
  path <- withr::local_tempfile(fileext = ".anc.vcf", lines = c(
    "##fileformat=VCFv4.2", "##ANCESTRY=<A=0,B=1>", line(header, x$rows$id[first]),
    paste(sites, apply(cells, 2, line), sep = "\t")
  ))
  result <- check_leakage(
    path,
    keep = "A", pops = unique(x$rows[c("id", "pop")]), references = c("a", "b", "c", "far")
  )
  expect_equal(result$pull[[1]], leakage_of(tracts, x)$pull[[1]])
  expect_error(check_leakage(path, keep = "A"), "needs a reference")
})

test_that("trims are in bases without a map, and masked samples need no label", {
  x <- study$x
  x$rows$pop[x$rows$pop %in% c("mixed", "c")] <- NA
  result <- leakage_of(x = x, trim = NULL)
  expect_equal(result$trim, c("none", "0.5 Mb", "1 Mb", "2 Mb", "4 Mb"))
  expect_equal(unique(result$pop), "Admixed")
  expect_equal(leakage_of(trim = c(0, "1 Mb"))$trim, c("none", "1 Mb"))
})

test_that("the plot shows every mask, and parts of the result still print", {
  expect_equal(ggplot2::layer_data(autoplot(leaky), 4)$y, leaky$pull)
  expect_no_match(printed(leaky[-1, ]), "mixed (Pulled|No clear)")
  expect_match(printed(leaky[c("pop", "z")]), "^# A tibble")
})

test_that("genotypes that are masked already give the same check", {
  expect_equal(leakage_of(x = mask_ancestry(study$x, study$tracts, "A")), leakage_of())
})

test_that("bad arguments are named", {
  refuses <- function(code, text) expect_error(code, text, class = "popgeom_error")
  refuses(leakage_of(outgroup = "mixed"), "unmasked")
  refuses(check_leakage(study$x, study$tracts, c("A", "B")), "no other ancestry")
  refuses(check_leakage(study$x, study$tracts), "must name an ancestry")
  refuses(leakage_of(sources = "a", outgroup = "a"), "outgroup")
  refuses(leakage_of(sources = "mixed"), "no group to check")
  refuses(leakage_of(trim = c("1 cM", "1 Mb")), "trim")
  refuses(leakage_of(trim = 2), "unit")
  refuses(leakage_of(min_posterior = 2), "min_posterior")
  refuses(leakage_of(x = without_pops("a", "b", "c", "far")), "needs a reference")
})

test_that("a trim never shows what an earlier mask hid", {
  trimmed <- mask_ancestry(study$x, study$tracts, "A", trim = "2 Mb")
  expect_equal(leakage_of(x = trimmed, trim = "1 Mb")$kept, c(1, 1))
})
