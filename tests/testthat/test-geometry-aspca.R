test_that("an aspca fit gives the exact statistics of its genotypes, and noise-free PC parts", {
  withr::local_seed(1)
  genotypes <- sampled_genotypes(tree_frequencies(1500), 4)
  fit <- aspca(genotypes, k = 4)
  blocks <- f2_from_geno(genotypes, poly_only = FALSE, verbose = FALSE)
  frame <- pc_f3(fit, k = Inf)
  expect_equal(frame[c("est", "se")], f3(blocks)[c("est", "se")], ignore_attr = TRUE)
  plain <- prcomp(as.matrix(genotypes) / 2 / sqrt(1500))
  variance <- plain$sdev[1:27]^2
  scores <- plain$x[, 1:4] %*% diag(sqrt(1 - mean(variance[5:27]) / variance[1:4]))
  pop <- genotypes$rows$pop
  means <- rowsum(scores, pop) / 4
  noise <- rowSums(rowsum((scores - means[pop, ])^2, pop)) / 3 / 4
  expected <- with(frame, slow_products(means, pop1, pop2, pop1, pop3) - noise[pop1])
  expect_equal(frame$approx, unname(expected), tolerance = 1e-2)
  expect_equal(pc_spectrum(fit, frame[1:3])$cumulative[4 * seq_len(nrow(frame))], frame$approx)
  expect_equal(pc_error(fit)$rmse[[3]], sqrt(mean(pc_f2(fit, k = 3)$truncated^2)))
  turned <- rotate_pca(fit, "A", "D")
  expect_equal(pc_f3(turned, k = Inf)$approx, frame$approx)
})

test_that("F2 read from the PCs of incomplete data is not inflated by sampling noise", {
  withr::local_seed(3)
  frequencies <- tree_frequencies(5000)
  frame <- pc_f2(aspca(sampled_genotypes(frequencies, 8, missing = 0.5), k = 6), k = 6)
  truth <- with(frame, slow_products(frequencies, pop1, pop2, pop1, pop2)) / 5000
  expect_equal(mean(frame$approx), mean(truth), tolerance = 0.05)
})

test_that("the geometry of masked haplotypes is drawn over them", {
  fit <- aspca(
    popgeom_example("vcf"), popgeom_example("msp"),
    keep = "Forest", pops = popgeom_example("samples"), k = 5,
    panel = c("Alder", "Birch", "Cedar", "Elm", "Fir", "Willow")
  )
  nearest <- pc_f2(fit, "Harbor", c("Alder", "Cedar", "Fir", "Willow"), k = 5)
  expect_equal(nearest$pop2[c(which.min(nearest$est), which.min(nearest$approx))], rep("Alder", 2))
  results <- list(
    f3_circle(fit, "Alder", "Fir"), f3_projection(fit, "Willow", "Harbor"),
    f4_ratio(fit, "Birch", "Elm", "Cedar", "Alder", "Fir")
  )
  for (result in results) {
    expect_equal(nrow(layer_with(autoplot(result), "GeomPoint")), nrow(fit$scores))
  }
  expect_equal(nrow(autoplot(rotate_pca(fit, "Alder", "Fir"))$data), nrow(fit$scores))
  angles <- f4_angle(fit, "Harbor", "Market", "Alder", "Fir", k = c(2, Inf))
  expect_lt(max(angles$angle), 45)
  expect_equal(is.na(angles$se), c(TRUE, FALSE))
})

test_that("fits that have no populations, or other units than F2's, are refused", {
  withr::local_seed(2)
  genotypes <- sampled_genotypes(tree_frequencies(300), 3)
  expect_error(pc_f2(aspca(genotypes, k = 2, scale = TRUE)), "scale", class = "popgeom_error")
  unlabelled <- aspca(as_genotypes(as.matrix(genotypes)), k = 2)
  expect_error(pc_f2(unlabelled), "pops", class = "popgeom_error")
})

test_that("with gaps, exact statistics and errors are those of f3() and f4() on the genotypes", {
  withr::local_seed(4)
  genotypes <- sampled_genotypes(tree_frequencies(3000), 4, missing = 0.6)
  fit <- aspca(genotypes, k = 3)
  same <- function(ours, direct) {
    expect_equal(ours[c("est", "z")], direct[c("est", "z")], ignore_attr = TRUE)
  }
  same(pc_f4(fit), f4(genotypes))
  same(quietly(f4_angle(fit, LETTERS[1:5])), f4(genotypes, LETTERS[1:5]))
  for (ours in list(pc_f3(fit), f3_circle(fit, "B", "E"), f3_projection(fit, "A", "M"))) {
    same(ours, f3(genotypes, as.matrix(ours[1:3]), outgroupmode = TRUE))
  }
  shared <- pc_f4(fit, rbind(c("B", "M", "M", "E"), c("B", "M", "E", "M"), c("M", "B", "E", "M")))
  expect_equal(shared$est, c(-1, 1, -1) * pc_f3(fit, "M", "B", "E")$est)
  share <- f4_ratio(fit, "C", "A", "M", "B", "E")
  parts <- f4(genotypes, "C", "A", c("M", "B"), "E")$est
  expect_equal(share$alpha, parts[[1]] / parts[[2]])
  expected <- sapply(0:29, function(block) {
    parts <- f4(genotypes[, -(100 * block + 1:100)], "C", "A", c("M", "B"), "E")$est
    parts[[1]] / parts[[2]]
  })
  expect_equal(share$se, 29 / sqrt(30) * sd(expected), tolerance = 0.05)
})

test_that("each fit answers with its own F2, whichever was asked before, on any threads", {
  withr::local_seed(9)
  data <- replicate(2, sampled_genotypes(tree_frequencies(500), 3), simplify = FALSE)
  fits <- lapply(data, aspca, k = 2)
  before <- getOption("popgeom.threads")
  for (i in c(1, 1, 2, 1)) {
    expect_equal(pc_f2(fits[[i]], threads = i)$est, f2(data[[i]], poly_only = FALSE)$est)
  }
  expect_identical(getOption("popgeom.threads"), before)
  expect_error(pc_f2(fits[[1]], threads = 0), "threads", class = "popgeom_error_argument")
})

test_that("a fit's F2 is not kept for another map, or past a change of its file", {
  withr::local_seed(10)
  x <- sampled_genotypes(tree_frequencies(600), 3)
  remapped <- x
  remapped$snps$cm <- 3 * x$snps$cm
  for (data in list(x, remapped)) {
    expect_equal(pc_f2(aspca(data, k = 2))$se, f2(data, poly_only = FALSE)$se)
  }
  prefix <- file.path(withr::local_tempdir(), "data")
  write_genotypes(x, paste0(prefix, ".bed"))
  fit <- aspca(prefix, k = 2)
  pc_f2(fit)
  cat("more", file = paste0(prefix, ".bed"), append = TRUE)
  expect_error(pc_f2(fit), "has changed", class = "popgeom_error_file")
})

test_that("a fit keeps its F2 for the next question, but not in a file or a comparison", {
  withr::local_seed(11)
  x <- sampled_genotypes(tree_frequencies(600), 3, missing = 0.1)
  fits <- lapply(1:2, \(i) aspca(x, k = 2))
  first <- pc_f3(fits[[1]])
  expect_true(identical(fits[[1]], fits[[2]]))
  saved <- serialize(fits[[1]], NULL)
  expect_lt(length(saved) - length(serialize(fits[[2]], NULL)), 100)
  expect_identical(pc_f3(unserialize(saved)), first)
  gc()
  memo <- memo_of(fits[[1]])
  memo$value$f2 <- 2 * memo$value$f2
  expect_equal(pc_f2(fits[[1]])$est, 2 * pc_f2(fits[[2]])$est)
})

test_that("PCs that missing calls sank into the noise get their part of F2 back", {
  withr::local_seed(4)
  fit <- aspca(sampled_genotypes(tree_frequencies(5000), 8, missing = 0.85), k = 6)
  frame <- pc_f2(fit, k = 6)
  expect_equal(mean(frame$approx), mean(frame$est), tolerance = 0.01)
})
