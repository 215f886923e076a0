study <- withr::with_seed(1, sources_study())
abc <- c("a", "b", "c")
sources_of <- function(calls = study$tracts, x = study$x, ..., sources = abc) {
  ancestry_sources(x, calls, "A", sources = sources, ...)
}

expect_twin <- function(rows, twin) {
  expect_equal(rows$weight, twin$weight, tolerance = 1e-7)
  expect_equal(rows$excess, twin$excess, tolerance = 1e-7)
  expect_equal(rows$residual[[1]], twin$residual, tolerance = 1e-6)
  expect_equal(rows$n[[1]], twin$n)
}

test_that("groups and people match the formula, with gaps, under every instruction set", {
  set.seed(2)
  masked <- mask_ancestry(study$x, overrun(study$tracts), "A")
  alleles <- as.matrix(masked)
  alleles[runif(length(alleles)) < 0.03] <- NA
  alleles[2:24, 1:50] <- NA
  x <- as_genotypes(unname(alleles), masked$rows$pop, snp_table(masked), ploidy = 1)
  x$rows[c("id", "haplotype")] <- masked$rows[c("id", "haplotype")]
  twins <- lapply(c(mixed = "mixed", s49 = "s49", s88 = "s88"), function(target) {
    twin_mixture(draws_of(x, c(target, abc, "far")), 3)
  })
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    group <- ancestry_sources(x, sources = abc, others = "far")
    expect_twin(group, twins$mixed)
    expect_equal(attr(group, "pulls")$pull, twins$mixed$pull, tolerance = 1e-7)
    people <- ancestry_sources(x, sources = abc, others = "far", rows = "individual")
    for (id in c("s49", "s88")) expect_twin(people[people$target == id, ], twins[[id]])
  }
})

test_that("errors are those of refitting without each block", {
  masked <- mask_ancestry(study$x, overrun(study$tracts), "A")
  fit <- ancestry_sources(masked, sources = c("a", "b"), others = "far", trim = 0, blgsize = 2e7)
  draws <- draws_of(masked, c("mixed", "a", "b", "far"))
  block <- rep(1:40, each = 200)
  refits <- sapply(1:40, function(left) unlist(twin_mixture(draws, 2, block != left)))
  se <- apply(refits, 1, sd) * 39 / sqrt(40) * qt(0.975, 39) / qnorm(0.975)
  expect_equal(fit$se[[1]], se[["weight1"]], tolerance = 0.03)
  expect_equal(fit$excess_se[[2]], se[["excess2"]], tolerance = 0.03)
  expect_equal(fit$residual_se[[1]], se[["residual"]], tolerance = 0.03)
  expect_equal(attr(fit, "pulls")$se, se[["pull"]], tolerance = 0.03)
})

test_that("miscalls do not move the weights, with or without the other ancestry in the panel", {
  true <- sources_of()
  expect_lt(max(abs(true$weight - c(0.7, 0.3, 0)) / true$se), 3)
  expect_lt(max(true$se), 0.05)
  expect_identical(true$closest, c(TRUE, FALSE, FALSE))
  expect_gt(min(true$z[-1]), 5)
  called <- overrun(study$tracts)
  expect_gt(sources_of(called, others = FALSE, trim = 0)$weight[[3]], 0.1)
  fits <- list(
    sources_of(called, trim = 0),
    sources_of(called, study$x[study$x$rows$pop != "far", ], trim = 0),
    ancestry_sources(mask_ancestry(study$x, called, "A"), sources = abc, trim = 0)
  )
  whole <- sources_of(trim = 0)
  for (fit in fits) expect_lt(max(abs(fit$weight - whole$weight)), 0.02)
  expect_lt(max(abs(sources_of(called)$weight - true$weight)), 0.02)
  pulls <- do.call(rbind, lapply(fits, attr, "pulls"))
  expect_identical(pulls$reference, c("far", NA, "far"))
  wrong <- mean(study$tracts$ancestry[called$ancestry == "A"] == "B")
  expect_equal(pulls$pull, rep(wrong, 3), tolerance = 0.15)
})

test_that("cores lose a sixth of their row's mean tract at each switch, and nothing elsewhere", {
  set.seed(6)
  masked <- mask_ancestry(study$x, study$tracts, "A")[95:110, ]
  # SNPs that leave no hidden range empty.
  for (snps in list(1:8000, sample(seq(2, 8000, 3)), 2001:2400)) {
    x <- masked[, snps]
    chr <- x$snps$chr[order(snps)]
    expected <- apply(!is.na(as.matrix(x))[, order(snps)], 1, function(is_shown) {
      n_tracts <- sum(is_shown & (changes(is_shown) | changes(chr)))
      depth <- floor(sum(is_shown) / max(n_tracts, 1) / 6)
      at <- seq_along(chr)
      Reduce(`&`, lapply(-depth:depth, function(step) {
        near <- pmin(pmax(at + step, 1), length(at))
        is_shown[near] | chr[near] != chr
      }))
    })
    expect_equal(!is.na(as.matrix(tract_cores(x))[, order(snps)]), t(expected), ignore_attr = TRUE)
  }
})

test_that("the cores are fitted unless a trim is given, from calls or from masked genotypes", {
  masked <- mask_ancestry(study$x, study$tracts, "A")
  twin <- function(x) twin_mixture(draws_of(x, c("mixed", abc, "far")), 3)
  expect_twin(sources_of(), twin(tract_cores(masked)))
  expect_twin(ancestry_sources(masked, sources = abc), twin(tract_cores(masked)))
  trimmed <- mask_ancestry(study$x, study$tracts, "A", trim = "1 Mb")
  expect_twin(sources_of(trim = "1 Mb"), twin(trimmed))
})

test_that("sets that were masked before a merge keep their cores and their pull", {
  set.seed(8)
  x <- study$x
  x$snps[c("ref", "alt")] <- list("A", "G")
  called <- overrun(study$tracts)
  cohort <- mask_ancestry(x[-(1:96), ], called, "A")
  merged <- function(...) suppressMessages(merge_genotypes(...))
  expected <- ancestry_sources(mask_ancestry(x, called, "A"), sources = abc)
  nested <- merged(x[49:96, ], merged(cohort[41:80, ], x[1:48, ]), cohort[1:40, ])
  for (view in list(merged(cohort, x[1:96, ]), nested)) {
    fit <- ancestry_sources(view, sources = abc)
    expect_equal(fit$weight, expected$weight, tolerance = 1e-9)
    expect_equal(attr(fit, "pulls"), attr(expected, "pulls"), tolerance = 1e-9)
  }
  expect_identical(printed(fit), printed(sources_of(called)))
  # As they were saved before masks kept their calls.
  nested <- without_maskings(nested)
  fit <- ancestry_sources(nested, sources = abc)
  expect_equal(fit$weight, expected$weight, tolerance = 1e-9)
  expect_match(printed(fit), "saved without its calls.* If there are several, that can bias")
  expect_equal(sources_of(called, nested)$weight, expected$weight, tolerance = 1e-9)
  expect_match(printed(ancestry_sources(in_memory(nested), sources = abc)), "hidden tracts stays")
  for (at in list(1:8000, sample(8000), replace(8000:1, sample(8000, 3000), NA))) {
    view <- join_rows(list(x[1:4, ], cohort[1:6, ]), at = list(TRUE, at))[c(9, 2, 5, 9), ]
    lifted <- lift_masks(view)
    expect_identical(as.matrix(lifted), as.matrix(view))
    expect_setequal(lifted$mask$row, c(1, 3, 4))
  }
})

test_that("masked genotypes keep their calls through subsets, labels, merges and saving", {
  set.seed(9)
  x <- study$x
  x$snps[c("ref", "alt")] <- list("A", "G")
  called <- overrun(study$tracts)
  called$ancestry[called$ancestry == "B" & called$chr > 15] <- "C"
  expect_as_with_calls <- function(masked, whole, ...) {
    fits <- list(ancestry_sources(masked, sources = abc, ...), sources_of(called, whole))
    expect_equal(fits[[1]]$weight, fits[[2]]$weight, tolerance = 1e-9)
    pulls <- lapply(fits, attr, "pulls")
    expect_equal(pulls[[1]]$pull, pulls[[2]]$pull, tolerance = 1e-9)
    expect_match(pulls[[1]]$from[[1]], "^B")
  }
  masked <- unserialize(serialize(mask_ancestry(x, called, "A"), NULL))
  rows <- c(150:121, 1:96)
  snps <- sort(sample(8000, 5000))
  expect_as_with_calls(masked[rows, snps], x[rows, snps])
  labels <- stats::setNames(sub("mixed", "cohort", x$rows$pop), x$rows$id)[c(TRUE, FALSE)]
  expect_as_with_calls(label_samples(masked, labels), x)
  expect_as_with_calls(mask_ancestry(mask_ancestry(x, called, c("A", "C")), called, "A"), x)

  both <- mask_ancestry(x, called, side_by_side = c("B", "A"))
  expect_as_with_calls(both, x, target = "mixed_A")
  for (one in list(both, without_maskings(both))) {
    expect_error(ancestry_sources(one, sources = abc), "do not all keep the same ancestries")
  }

  # Each set has calls of its own, which name the kept ancestry and the chromosomes differently.
  renamed <- transform(called, ancestry = sub("A", "a1", ancestry), chr = paste0("chr", chr))
  sets <- list(mask_ancestry(x[137:176, ], renamed, "a1"), mask_ancestry(x[1:136, ], called, "A"))
  expect_as_with_calls(suppressMessages(do.call(merge_genotypes, sets)), x)
  expect_null(aspca(masked, k = 2)$genotypes$maskings)
})

test_that("close ancestries that a caller sorts by their alleles are fitted together", {
  set.seed(7)
  root <- runif(20000, 0.2, 0.8)
  p <- sapply(c(a = 1, b = 1, near = 1), function(one) drifted(root, 0.01))
  chances <- cbind(p[, rep(1:3, each = 40)], (p %*% c(0.54, 0.06, 0.4))[, rep(1, 40)])
  alleles <- t(runif(length(chances)) < unname(chances)) + 0
  pops <- rep(c(colnames(p), "mixed"), each = 40)
  snps <- data.frame(chr = rep(1:20, each = 1000), pos = 1:1000 * 1e5)
  x <- as_genotypes(alleles, pops, snps, ploidy = 1)
  x$rows[c("id", "haplotype")] <- list(paste0("s", rep(1:80, each = 2)), rep(1:2, 80))
  # Each window of 50 SNPs goes to the nearer side of the panel.
  sides <- cbind(colMeans(alleles[1:80, ]), colMeans(alleles[81:120, ]))
  by_snp <- (t(alleles[121:160, ]) - rowMeans(sides)) * (sides[, 1] - sides[, 2])
  calls <- expand.grid(end = 1:20 * 5e6, chr = 1:20, haplotype = 1:2, id = paste0("s", 61:80))
  calls$start <- calls$end - 5e6 + 1
  calls$ancestry <- ifelse(c(rowsum(by_snp, rep(1:400, each = 50))) > 0, "A", "B")
  fit_of <- function(x, ...) ancestry_sources(x, calls, "A", sources = c("a", "b"), ...)
  apart <- fit_of(x, others = "near")
  expect_gt((0.9 - apart$weight[[1]]) / apart$se[[1]], 5)
  fit <- fit_of(x)
  expect_lt(abs(fit$weight[[1]] - 0.9) / fit$se[[1]], 2.5)
  expect_lt(fit$se[[1]], 0.06)
  twin <- twin_mixture(draws_of(x, c("mixed", "a", "b", "near")), 2)
  twin$residual <- twin$residual * (1 - twin$pull)^2
  expect_twin(fit, twin)
  expect_match(printed(fit), "A and B are too close.*\\(near\\).*B, as 4.% of the joint tracts")
  masked <- mask_ancestry(x, calls, "A")
  expect_identical(ancestry_sources(masked, sources = c("a", "b")), fit)
  expect_twin(ancestry_sources(without_maskings(masked), sources = c("a", "b")), twin)
  expect_twin(fit_of(masked), twin)
  # Whole genomes have the same residual, and so the same error of it.
  whole <- ancestry_sources(x, sources = c("a", "b", "near"))
  expect_equal(fit$residual_se[[1]], whole$residual_se[[1]], tolerance = 1e-6)
  expect_no_match(printed(fit), "is large")
  expect_match(printed(fit_of(x[pops != "near", ])), "The weights are those of both")

  # Sorted by every 5 SNPs, the tracts lie much further apart than their references.
  calls <- expand.grid(end = 1:200 * 5e5, chr = 1:20, haplotype = 1:2, id = paste0("s", 61:80))
  calls$start <- calls$end - 5e5 + 1
  calls$ancestry <- ifelse(c(rowsum(by_snp, rep(1:4000, each = 5))) > 0, "A", "B")
  expect_twin(suppressWarnings(fit_of(x)), twin)
})

test_that("samples that are part of a population do not take its name", {
  one <- sources_of(target = "s49")
  expect_identical(unique(one$target), "s49")
  three <- sources_of(target = paste0("s", 49:51))
  expect_identical(unique(three$target), "3 of mixed")
  expect_identical(unique(sources_of(target = paste0("s", 49:88))$target), "mixed")
  pca <- aspca(study$x, study$tracts, "A", panel = abc, k = 2)
  figure <- autoplot(one, pca)
  tie <- ggplot2::layer_data(figure, length(figure$layers) - 1)
  own <- pca$rows$id == "s49"
  expect_equal(tie$xend, weighted.mean(pca$scores[own, 1], pca$rows$fraction[own]))
})

test_that("a pull whose reference is a source stays, and is named", {
  fit <- sources_of(sources = c("a", "b", "far"))
  expect_equal(nrow(attr(fit, "pulls")), 0)
  expect_output(print(fit), "Any pull of B stays, as its reference far is a source")
})

test_that("a source with calls is a masked reference, and no target", {
  x <- study$x
  x$rows$pop[x$rows$id %in% paste0("s", 49:68)] <- "kin"
  fit <- sources_of(x = x, sources = c("kin", "c"), trim = 0)
  expect_identical(unique(fit$target), "mixed")
  masked <- mask_ancestry(x, study$tracts, "A")
  expect_twin(fit, twin_mixture(draws_of(masked, c("mixed", "kin", "c", "far")), 2))
  expect_gt(fit$weight[[1]], 0.95)
})

test_that("pseudo-haploid and shallow samples count once, as sources and as targets", {
  set.seed(3)
  alleles <- unname(as.matrix(study$x))
  counts <- alleles[c(TRUE, FALSE), ] + alleles[c(FALSE, TRUE), ]
  pops <- study$x$rows$pop[c(TRUE, FALSE)]
  is_once <- pops %in% c("a", "mixed")
  counts[is_once, ] <- from_reads(counts[is_once, ], 1)
  x <- as_genotypes(counts, pops, snp_table(study$x))
  draws <- function(rows) list(counts[rows, , drop = FALSE] / 2)
  references <- c(draws(pops == "a"), draws_of(study$x, c("b", "far")))
  offered <- c("a", "b", "far")
  group <- ancestry_sources(x, sources = offered, target = "mixed")
  expect_twin(group, twin_mixture(c(draws(pops == "mixed"), references), 3))
  people <- ancestry_sources(x, sources = offered, target = "mixed", rows = "individual")
  one <- ancestry_sources(x, sources = offered, target = x$rows$id[49:60], rows = "individual")
  expect_equal(people$weight[1:36], one$weight, tolerance = 1e-9)
  expect_equal(people$se[1:36], one$se, tolerance = 1e-9)
  expect_true(all(is.na(people$residual)))
})

test_that("haplotypes tell apart sources that SNPs can't, and need phase", {
  set.seed(4)
  # Neighbouring SNPs agree more often in `a` than in `b`, at the same frequencies.
  chance <- rep(c(0.99, 0.69, 0.99, 0.69), c(40, 40, 28, 12))
  first <- matrix(runif(120 * 2000) < 0.5, 120)
  second <- first == (runif(length(first)) < chance)
  alleles <- cbind(first, second)[, order(rep(1:2000, 2))] + 0
  snps <- data.frame(chr = rep(1:20, each = 200), pos = 1:200 * 1e5)
  x <- as_genotypes(alleles, rep(c("a", "b", "mixed"), each = 40), snps, ploidy = 1)
  fit <- ancestry_sources(x, sources = c("a", "b"), markers = "haplotypes")
  expect_lt(abs(fit$weight[[1]] - 0.7), 0.03)
  expect_lt(fit$se[[1]], 0.02)
  expect_gt(ancestry_sources(x, sources = c("a", "b"))$se[[1]], 0.1)
  expect_error(
    ancestry_sources(popgeom_example("plink"), sources = c("Alder", "Fir"), markers = "haplotypes"),
    "not phased"
  )
})

test_that("threads and batches change nothing", {
  withr::local_options(popgeom.threads = 1)
  plan <- mixture_plan(mask_ancestry(study$x, study$tracts, "A"), NULL)
  target <- match(plan$grouping$genotypes$rows$id, paste0("s", 49:88))
  whole <- fit_mixtures(plan, target, abc, "far")
  expect_equal(fit_mixtures(plan, target, abc, "far", batch_bytes = 1e5), whole, tolerance = 1e-9)
  withr::local_options(popgeom.threads = 2)
  expect_identical(fit_mixtures(plan, target, abc, "far"), whole)
})

test_that("sources that can't be told apart get wide errors, and an empty target none", {
  x <- study$x
  x$rows$pop[1:12] <- "twin"
  fit <- sources_of(x = x, sources = c("a", "twin", "b"))
  expect_gt(min(fit$se[1:2]), 0.25)
  expect_equal(sum(fit$weight[1:2]), 0.7, tolerance = 0.1)
  expect_match(printed(fit), "pin down the weight of twin.* or a. Closest: The data can't tell")
  tracts <- study$tracts
  tracts$ancestry[tracts$id == "s49"] <- "B"
  fit <- sources_of(tracts, target = c("s49", "s50"), rows = "individual")
  expect_identical(is.na(fit$weight), rep(c(TRUE, FALSE), each = 3))
  expect_match(printed(fit), "s49 No estimate, as it has no SNP")
  expect_error(sources_of(tracts, target = "s49"), "no alleles to fit")
  tracts$ancestry[tracts$id == "s49" & tracts$chr == 1 & tracts$end <= 1e7] <- "A"
  expect_match(printed(sources_of(tracts, target = "s49", others = "far")), "can't tell, as its")
})

test_that("bad input is refused with its cause", {
  refuses <- function(code, text) expect_error(code, text, class = "popgeom_error")
  refuses(ancestry_sources(study$x), "two or more")
  refuses(sources_of(sources = c("a", "a")), "two or more")
  refuses(sources_of(sources = c("a", "z")), "Can't find the population")
  refuses(sources_of(target = "a"), "part of a reference")
  refuses(ancestry_sources(study$x, sources = abc, trim = "1 Mb"), "needs `ancestry`")
  refuses(sources_of(others = "a"), "can't be in")
  refuses(sources_of(keepsnps = "none"), "No SNP is left")
  refuses(ancestry_sources(study$x, study$tracts, sources = abc), "must name an ancestry")
  refuses(ancestry_sources(study$x, sources = unique(study$x$rows$pop)), "no target")
  refuses(sources_of(x = study$x[-(2:24), ]), '"a" has two at 0.0%')
})

test_that("summaries and plots show the weights", {
  fit <- sources_of()
  expect_match(printed(fit), "pull of B \\(measured by far\\).*Closest: a, which leads by z")
  ends <- round(100 * (fit$weight[[1]] + c(0, -1.96, 1.96) * fit$se[[1]]))
  expect_match(printed(fit), do.call(sprintf, c("Weights: a %d%% \\(%d to %d\\)", as.list(ends))))
  expect_no_match(printed(fit), "can't")
  close <- fit
  close$z[[2]] <- 2.97
  expect_match(printed(close), "can't tell: a or b. a leads by z = 2.9, and 3 would be clear")
  expect_identical(unique(ggplot2::layer_data(autoplot(close), 2)$fill), "white")
  expect_output(print(fit[1, ]), "^# A tibble")
  people <- sources_of(rows = "individual")
  expect_output(print(people), "Of 40 targets, the closest is a for")
  expect_equal(ggplot2::layer_data(autoplot(fit), 2)$x, fit$weight)
  bars <- ggplot2::layer_data(autoplot(people))
  expect_equal(sort(bars$ymax - bars$ymin), sort(rep(people$weight, 2)))
  pca <- aspca(study$x, study$tracts, "A", panel = abc, k = 2)
  figure <- autoplot(fit, pca)
  centres <- rowsum(pca$scores, pca$rows$pop)[abc, ] / 24
  diamond <- ggplot2::layer_data(figure, length(figure$layers))
  expect_equal(c(diamond$x, diamond$y), c(fit$weight %*% centres))
  expect_error(autoplot(people, pca), "The limit is 12")
})

test_that("on haplotypes, a diverse source keeps its share, with or without errors in the target", {
  set.seed(5)
  # Each stretch of 20 SNPs copies one of so many founders. Many of `wide` are seen only once.
  origin <- rep(c(1, 2, 1, 2), c(30, 90, 18, 12))
  alleles <- do.call(cbind, lapply(1:200, function(stretch) {
    founders <- matrix(runif(64 * 20) < 0.5, 64) + 0
    founders[ifelse(origin == 1, sample(60, 150, TRUE), sample(61:64, 150, TRUE)), ]
  }))
  snps <- data.frame(chr = rep(1:20, each = 200), pos = 1:200 * 1e5)
  for (rate in c(0, 0.01)) {
    is_wrong <- row(alleles) > 120 & runif(length(alleles)) < rate
    pops <- rep(c("wide", "narrow", "mixed"), c(30, 90, 30))
    x <- as_genotypes(abs(alleles - is_wrong), pops, snps, ploidy = 1)
    for (rows in c("population", "individual")) {
      fit <- ancestry_sources(x, sources = c("wide", "narrow"), markers = "haplotypes", rows = rows)
      expect_lt(abs(mean(fit$weight[fit$source == "wide"]) - 0.6), 0.02)
      expect_equal(nrow(attr(fit, "pulls")), 0)
    }
  }
})

test_that("haplotypes give the weights and the pull of masked tracts", {
  fit <- sources_of(overrun(study$tracts), markers = "haplotypes")
  expect_lt(max(abs(fit$weight - c(0.7, 0.3, 0)) / fit$se), 3)
  on_snps <- attr(sources_of(overrun(study$tracts)), "pulls")
  expect_equal(attr(fit, "pulls")$pull, on_snps$pull, tolerance = 0.1)
})

test_that("summaries and plots of many targets keep their caveats", {
  people <- sources_of(rows = "individual")
  expect_match(autoplot(people)$labels$caption, sprintf("is\\s%.0f\\s", 100 * median(people$se)))
  expect_no_match(count_closest(people), "is large")
  attr(people, "pulls")$pull <- -0.8
  expect_match(count_closest(people), "The pull of B is large")
})

test_that("ancestries that are fitted together get the calls and the trim of the last mask", {
  called <- overrun(study$tracts)
  called$ancestry[called$start %in% (1e6 * 10:19 + 1)] <- "C"
  masked <- mask_ancestry(mask_ancestry(study$x, study$tracts, "A"), called, "A", trim = "1 Mb")
  is_target <- masked$rows$masked
  masking <- shared_masking(masked[is_target, ])
  joint <- target_tracts(masked, is_target, character(), masking, "B", only_cores = FALSE)
  expected <- mask_ancestry(study$x, called, c("A", "B"), trim = "1 Mb")[is_target, ]
  expect_identical(as.matrix(joint), as.matrix(expected))
})
