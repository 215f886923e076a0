blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
right <- example_right
three <- c("Willow", "Flint", "Wren")
gappy <- write_gappy_example(tempfile())

quiet_qpadm <- function(...) suppressWarnings(qpadm(..., verbose = FALSE))

test_that("each rank has the least chi-square, however badly the model fits", {
  withr::local_seed(1)
  for (left in list(c("Bridge", three), c("Alder", "Wren", "Granite", "Fir"))) {
    f4s <- slow_f4_matrix(blocks, left, right)
    ranks <- qpwave(blocks, left, right)$rankdrop
    expect_identical(ranks$dof, c(4L, 10L, 18L))
    expect_equal(ranks$chisq[[1]], slow_minimum(f4s)$chisq, tolerance = 1e-6)
    expect_equal(ranks$chisq[[2]], slow_minimum(f4s, 2, 3)$chisq, tolerance = 1e-6)
    expect_equal(ranks$chisq[[3]], slow_chisq(f4s, diag(3)))
  }
})

test_that("weights, p-values and errors follow their formulas, with unequal blocks", {
  withr::local_seed(2)
  three[[3]] <- "Heron"
  right[[4]] <- "Wren"
  uneven <- blocks[, , sample(200)] # so that no tract spans neighbours
  dimnames(uneven)[[3]] <- paste0("l", sample(20:200, dim(blocks)[[3]], replace = TRUE))
  f4s <- slow_f4_matrix(uneven, c("Bridge", three), right)
  fit <- qpadm(uneven, three, right, "Bridge")
  expect_equal(fit$weights$weight, slow_minimum(f4s)$weights, tolerance = 1e-4)
  expect_equal(fit$f4_var_rcond, 1 / norm(f4s$q, "1") / norm(solve(f4s$q), "1"))
  statistic <- slow_minimum(f4s, q = f4s$sandwich)$chisq
  expect_equal(
    fit$rankdrop$p[[1]], pf(statistic * 196 / (4 * 199), 4, 196, lower.tail = FALSE),
    tolerance = 1e-5
  )
  # Moving every block alike moves the f4, and leaves their covariance.
  weights_at <- function(shift) {
    moved <- aperm(array(t(f4s$y) + shift, c(6, 3, 200)), c(2, 1, 3))
    dimnames(moved) <- list(Bridge = three, Comet = right[-1], dimnames(uneven)[[3]])
    qpadm(NULL, NULL, NULL, "Bridge", f4blocks = moved)$weights$weight
  }
  expect_equal(weights_at(0), fit$weights$weight)
  slopes <- apply(1e-6 * diag(18), 2, function(step) (weights_at(step) - weights_at(-step)) / 2e-6)
  rest <- 199 - 4 * mean(f4s$n^2) / mean(f4s$n)^2
  se <- sqrt(diag(slopes %*% f4s$sandwich %*% t(slopes)) * (199 + statistic) / rest)
  # Neighbours that agree by chance widen an error, which they do for one weight in six.
  expect_equal(min(fit$weights$se / se), qt(0.975, rest) / qnorm(0.975), tolerance = 1e-3)
  # In their own order, blocks share the tracts of the target's admixture.
  expect_gt(min(qpadm(blocks, three, right, "Bridge")$weights$se / se), 1.2)
})

test_that("the order of the populations changes nothing", {
  withr::local_seed(3)
  sets <- replicate(100, sample(rownames(blocks), 13), simplify = FALSE)
  shuffled <- function() {
    sides <- list(left = 1:5, right = 6:13)
    models <- lapply(sides, function(at) lapply(sets, function(set) sample(set[at])))
    qpadm_multi(blocks, models, full_results = FALSE)
  }
  one <- shuffled()
  other <- shuffled()
  expect_lt(max(abs(one$chisq / other$chisq - 1)), 1e-7)
  expect_lt(max(abs(log(one$p / other$p))), 1e-5)
})

test_that("admixtools without its ridge has the same weights, and no lower chi-square", {
  theirs <- read.csv(test_path("fixtures", "qpadm-admixtools-2.0.10.csv"))
  ours <- run_peer_models(qpadm, gappy)
  expect_identical(ours$left, theirs$left)
  expect_lt(max(abs(ours$weight - theirs$weight) / theirs$se), 0.1)
  same_f4 <- theirs$route != "allsnps"
  expect_lt(max(ours$chisq[same_f4] / theirs$chisq[same_f4]), 1 + 1e-6)
  # With `allsnps`, each f4 weighs its blocks by its own SNPs here, and by the most of any there.
  expect_lt(max(abs(ours$chisq - theirs$chisq)), 0.5)
})

test_that("a row of popdrop is that model, and is tested against the full one", {
  sources <- c("Alder", "Fir", "Granite")
  drops <- qpadm(blocks, sources, right, "Harbor")$popdrop
  expect_identical(drops$pat, c("000", "001", "010", "100", "011", "101", "110"))
  for (row in seq_len(nrow(drops))) {
    kept <- sources[!is.na(drops[row, sources])]
    alone <- qpadm_p(blocks, kept, right, "Harbor", weights = TRUE)
    expect_equal(drops[row, names(alone)], alone)
  }
  expect_equal(drops$dofdiff, c(NA, drops$wt[-1]))
  expect_equal(drops$chisqdiff[-1], drops$chisq[-1] - drops$chisq[[1]])
  expect_identical(drops$pat[which(drops$p_nested > 0.01)], "010")
  expect_identical(drops$best[1:4], c(NA, FALSE, TRUE, FALSE))
})

test_that("a constrained fit is the best one on the simplex", {
  sources <- c("Harbor", "Granite", "Wren")
  free <- qpadm(blocks, sources, right, "Alder")
  bound <- qpadm(blocks, sources, right, "Alder", constrained = TRUE)
  expect_false(free$popdrop$feasible[[1]])
  weights <- bound$weights$weight
  expect_identical(is.na(bound$weights$se), weights == 0)
  expect_equal(c(min(weights), sum(weights)), c(0, 1))
  f4s <- slow_f4_matrix(blocks, c("Alder", sources), right)
  expect_equal(bound$rankdrop$chisq[[1]], slow_chisq(f4s, weights))
  grid <- subset(expand.grid(a = 0:20, b = 0:20), a + b <= 20)
  on_grid <- apply(grid, 1, function(w) slow_chisq(f4s, c(w, 20 - sum(w))))
  expect_lte(bound$rankdrop$chisq[[1]], min(on_grid))
  expect_lt(bound$rankdrop$p[[1]], free$rankdrop$p[[1]])
  expect_identical(
    qpadm(blocks, three, right, "Bridge", constrained = TRUE)$weights,
    qpadm(blocks, three, right, "Bridge")$weights
  )
})

test_that("true models are rejected and covered as promised, with few unequal blocks", {
  withr::local_seed(4)
  n <- round(seq(50, 250, length.out = 22))
  names <- list(T = c("A", "B"), R = paste0("R", 1:9), paste0("l", n))
  truth <- c(0.7, -0.3) %o% seq(-10, 10, length.out = 9)
  runs <- replicate(600, {
    f4s <- array(c(truth) + rnorm(18 * 22) * rep(sqrt(1 + 150 / n), each = 18), c(2, 9, 22), names)
    fit <- quiet_qpadm(NULL, NULL, NULL, "T", f4blocks = f4s)
    c(fit$rankdrop$p[[1]] < 0.05, abs(fit$weights$weight[[1]] - 0.3) < 1.96 * fit$weights$se[[1]])
  })
  expect_lt(abs(mean(runs[1, ]) - 0.055), 0.025)
  expect_lt(abs(mean(runs[2, ]) - 0.95), 0.03)
})

test_that("few and very unequal blocks let no gross misfit pass, and reject no more true models", {
  withr::local_seed(5)
  n <- ceiling(100 * qlnorm(ppoints(40), sdlog = 1.5))
  names <- list(T = "A", R = paste0("R", 1:14), paste0("l", n))
  rejected <- function(z, times) {
    mean(replicate(times, {
      f4s <- rnorm(14 * 40) * rep(sqrt(sum(n) / n), each = 14) + c(z, numeric(13))
      qpadm_p(NULL, NULL, NULL, "T", f4blocks = array(f4s, c(1, 14, 40), names))$p < 0.05
    }))
  }
  expect_identical(rejected(100, 20), 1)
  expect_lt(rejected(0, 200), 0.08)
})

test_that("the table of f4 agrees with f4()", {
  fit <- qpadm(blocks, three, right, "Bridge")
  expect_named(
    fit, c("f4_var_rcond", "f4_var_singular_loadings", "weights", "f4", "rankdrop", "popdrop")
  )
  own <- fit$f4[fit$f4$pop2 != "fit", ]
  plain <- f4(blocks, own[1:4], estimator = "admixtools")
  expect_equal(c(own$est / plain$est, own$se / plain$se), rep(1, 2 * 3 * 42))
  fitted <- fit$f4$est[fit$f4$pop2 == "fit"]
  expect_equal(fitted, colSums(matrix(own$est * own$weight, 3)))
  wave <- qpwave(gappy, three, right, allsnps = TRUE, verbose = FALSE)$f4
  direct <- f4(gappy, wave[1:4], verbose = FALSE)
  expect_equal(wave$est, direct$est)
  expect_equal(wave$n, direct$n)
})

test_that("directories, files of names and masked genotypes are taken", {
  dir <- withr::local_tempdir()
  pops <- c("Harbor", "Alder", "Granite", right)
  extract_f2(popgeom_example("plink"), dir, pops = pops, verbose = FALSE)
  names <- withr::local_tempfile(lines = right)
  from_dir <- qpadm(dir, c("Harbor", "Alder", "Granite"), names, "Harbor")
  direct <- quiet_qpadm(popgeom_example("plink"), c("Alder", "Granite"), right, "Harbor")
  expect_equal(from_dir$weights$weight, direct$weights$weight, tolerance = 1e-3)
  files <- popgeom_example()
  forest <- suppressMessages(
    mask_ancestry(files[["vcf"]], files[["msp"]], "Forest", files[["samples"]])
  )
  tracts <- suppressMessages(
    quiet_qpadm(forest, c("Alder", "Granite"), right, "Harbor", allsnps = TRUE)$weights
  )
  expect_lt(abs(tracts$weight[[1]] - 1), 3 * tracts$se[[1]])
  expect_lt(tracts$se[[1]], 0.03)
})

test_that("a model that cannot be fitted says why", {
  expect_error(qpadm(blocks, three, right[1:2], "Bridge"), "Too few right")
  expect_error(qpadm(blocks, three, c(right, "Wren"), "Bridge"), "Wren.*twice")
  expect_error(qpadm(blocks, "Bridge", right, "Bridge"), "needs a source")
  expect_error(qpadm(blocks, three, right, "Nobody"), "Nobody")
  expect_error(qpadm(blocks, three, right, c("Bridge", "Harbor")), "one population")
  expect_error(qpadm(blocks[, , 1:6], three, right, "Bridge"), "need 7 blocks")
  expect_error(qpadm(blocks, three, right, "Bridge", singular_threshold = 0.5), "condition")
  expect_error(qpadm(blocks, three, right, "Bridge", alsnps = TRUE), "alsnps")
  copy <- function(pop) {
    at <- c(rownames(blocks), pop)
    twice <- blocks[at, at, ]
    rownames(twice)[[length(at)]] <- colnames(twice)[[length(at)]] <- "Twin"
    twice
  }
  for (pop in c("Comet", "Elm")) {
    expect_error(qpadm(copy(pop), three, c(right, "Twin"), "Bridge"), "Twin.*other\\s+right")
  }
  expect_error(qpadm(copy("Flint"), c(three, "Twin"), right, "Bridge"), "Twin.*other\\s+left")
  expect_warning(
    qpadm(blocks, c("Plover", "Granite", "Wren"), right[1:6], "Harbor"), "Plover, Wren apart"
  )
  untested <- qpadm(blocks, c("Alder", "Granite"), c("Birch", "Marble"), "Harbor")
  expect_identical(untested$rankdrop$p[[1]], NA_real_)
  expect_output(print(untested), "Not tested")
  few <- quiet_qpadm(blocks[, , 1:15], three, right, "Bridge")
  expect_identical(is.na(few$rankdrop$p), c(FALSE, FALSE, TRUE))
})

test_that("the printout gives the verdict, and the right population that breaks the model", {
  expect_output(print(qpadm(blocks, c("Alder", "Granite"), right, "Harbor")), "Not rejected")
  expect_output(
    print(qpadm(blocks, c("Alder", "Fir", "Granite"), right, "Harbor")), "well: Alder \\+ Granite"
  )
  expect_output(print(qpwave(blocks, c("Alder", "Granite", "Harbor"), right)), "2\\s+streams")
  for (culprit in c("Comet", "Heron")) {
    leaky <- blocks
    leaky["Harbor", culprit, ] <- leaky[culprit, "Harbor", ] <- blocks["Harbor", culprit, ] - 0.005
    expect_output(
      print(qpadm(leaky, c("Alder", "Granite"), right, "Harbor")),
      paste0("Rejected.*greatest for ", culprit, " \\(z = [0-9]")
    )
  }
})

test_that("a small error is not printed as 0", {
  fit <- qpadm(blocks, c("Alder", "Granite"), right, "Harbor")
  fit$weights[c("weight", "se")] <- list(c(1.00004, -0.00004), c(0.00003, NA))
  expect_output(print(fit), "Alder +1.00004 +0.00003\n +Granite +-0.00004 +NA")
})

test_that("a batch gives what each model gives alone, on its own SNPs and blocks", {
  models <- tibble::tibble(
    left = list(c("Alder", "Granite"), three, "Fir"), right = list(right, rev(right), right[1:4]),
    target = c("Harbor", "Bridge", "Market")
  )
  holed <- blocks
  holed["Wren", , 3:9] <- holed[, "Wren", 3:9] <- NA
  for (data in list(holed, gappy)) {
    for (allsnps in c(FALSE, TRUE)) {
      full <- qpadm_multi(data, models, allsnps, verbose = FALSE)
      brief <- qpadm_multi(data, models, allsnps, full_results = FALSE, verbose = FALSE)
      for (i in 1:3) {
        alone <- quiet_qpadm(
          data, models$left[[i]], models$right[[i]], models$target[[i]],
          allsnps = allsnps
        )
        tables <- c("weights", "rankdrop", "popdrop")
        expect_equal(full[[i]][tables], alone[tables])
        expect_equal(brief$chisq[[i]], alone$rankdrop$chisq[[1]])
      }
    }
  }
  expect_equal(
    qpadm_p(holed, three, right, "Bridge"), qpadm_p(blocks[, , -(3:9)], three, right, "Bridge")
  )
})

test_that("one bad model does not stop a batch", {
  models <- list(
    left = list(c("Bridge", three), c("Harbor", "Nobody"), c("Harbor", "Elm"), c("Market", "Fir")),
    right = rep(list(right), 4)
  )
  empty <- blocks
  empty["Fir", , ] <- empty[, "Fir", ] <- NA
  expect_warning(brief <- qpadm_multi(empty, models, full_results = FALSE), "3 models of 4")
  expect_equal(brief$p, c(qpadm_p(blocks, three, right, "Bridge")$p, NA, NA, NA))
  expect_true(all(mapply(grepl, c("Nobody", "twice", "under 30 SNPs"), brief$problem[-1])))
  expect_warning(full <- qpadm_multi(empty, models), "3 models of 4")
  expect_identical(lengths(full) > 0, c(TRUE, FALSE, FALSE, FALSE))
  expect_error(qpadm_multi(blocks, lapply(models, `[`, 2:3)), "any of the models")
})

test_that("a rotation has every subset, whatever the threads and instructions", {
  candidates <- c("Alder", "Fir", "Granite", "Flint", "Wren", "Willow")
  listed <- rotate_models(candidates, "Harbor", right[1:2])
  expected <- unlist(lapply(1:3, combn, x = candidates, simplify = FALSE), recursive = FALSE)
  expect_identical(listed$left, expected)
  expect_identical(listed$right, lapply(expected, \(left) c(setdiff(candidates, left), right[1:2])))
  rotate <- function(...) qpadm_rotate(blocks, candidates, "Harbor", right[1:2], ...)
  rotated <- rotate(threads = 1)
  expect_named(rotated, c("left", "right", "f4rank", "dof", "chisq", "p", "feasible"))
  expect_identical(rotate(threads = 2), rotated)
  expect_equal(qpadm_multi(blocks, listed, full_results = FALSE)$chisq, rotated$chisq)
  expect_equal(model_tests(rotate(full_results = TRUE)), model_tests(rotated))
  for (simd in simd_variants()) {
    expect_equal(withr::with_options(list(popgeom.simd = simd), rotate()), rotated)
  }
  expect_error(rotate_models(candidates, "Fir"), "twice")
  expect_error(rotate_models(paste0("P", 1:40), "Fir"), class = "popgeom_error_limit")
  expect_error(qpadm_rotate(blocks, c(candidates, "Nobody"), "Harbor"), "Nobody")
})

test_that("qpwave_pairs() and qpadm_p() give qpwave()'s tests", {
  pairs <- qpwave_pairs(blocks, three, right)
  expect_identical(pairs$pop1, rep(sort(three), each = 2))
  alone <- Map(function(...) qpwave(blocks, c(...), right)$rankdrop$chisq, pairs$pop1, pairs$pop2)
  expect_equal(pairs$chisq, unlist(alone, use.names = FALSE))
  expect_equal(
    c(qpadm_p(blocks, three, right)$chisq, qpadm_p(blocks, three, right, rnk = 0)$chisq),
    qpwave(blocks, three, right)$rankdrop$chisq
  )
})

test_that("plots show the weights, the fitted point and the models", {
  fit <- qpadm(blocks, three, right, "Bridge")
  expect_true(all(three %in% drawn_text(autoplot(fit))))
  expect_true(all(right %in% drawn_text(autoplot(fit, "misfit"))))
  pca <- f2_pca(blocks)
  plot <- autoplot(fit, pca = pca)
  expect_true("Fitted" %in% drawn_text(plot))
  scores <- pca$scores[match(three, pca$rows$pop), 1]
  expect_equal(plot$data$x[plot$data$role == "Fitted"], sum(fit$weights$weight * scores))
  rotated <- qpadm_rotate(blocks, c("Alder", "Fir", "Granite"), "Harbor", right)
  expect_true("Alder + Granite" %in% drawn_text(autoplot(rotated)))
  expect_error(autoplot(rotated["left"]), "tested models")
})
