test_that("MDS of uncorrected F2 is the SVD of centred frequencies, loadings included", {
  withr::local_seed(1)
  genotypes <- sampled_genotypes(tree_frequencies(1000), 4)
  frequencies <- rowsum(as.matrix(genotypes), genotypes$rows$pop) / 8
  pca <- f2_pca(genotypes, apply_corr = FALSE, poly_only = FALSE)
  parts <- svd(scale(frequencies, scale = FALSE), 6, 6)
  expected <- parts$u %*% diag(parts$d[1:6]) / sqrt(1000)
  signs <- diag(sign(colSums(expected * pca$scores)))
  expect_equal(pca$scores, expected %*% signs, ignore_attr = TRUE)
  expect_equal(pca$variance, parts$d[1:6]^2 / 1000 / 6)
  loadings <- snp_loadings(pca)
  expect_equal(as.matrix(loadings[pc_names(6)]), parts$v %*% signs, ignore_attr = TRUE)
  expect_equal(loadings$id, paste0("rs", 1:1000))
  turned <- rotate_pca(pca, "A", "D")
  axis <- frequencies["D", ] - frequencies["A", ]
  expect_equal(snp_loadings(turned, k = 1)$PC1, axis / sqrt(sum(axis^2)), ignore_attr = TRUE)
  expect_error(snp_loadings(f2_pca(pca$f2)), "genotypes", class = "popgeom_error_argument")
})

test_that("negative eigenvalues are clipped, and reported", {
  withr::local_seed(2)
  f2 <- noisy_f2(12)
  pca <- f2_pca(f2)
  centring <- diag(12) - 1 / 12
  values <- eigen(-centring %*% f2 %*% centring / 2)$values
  expect_equal(pca$eigenvalues, values)
  expect_equal(pca$variance, pmax(values, 0)[1:11] / 11)
  expect_equal(squared_distances(named_scores(pca)) - squared_distances(pca$clipped), f2)
  expect_output(print(pca), paste("Clipped: +", sum(values < -1e-12), "negative"))
  expect_equal(sum(summary(pca)$share), 1)
})

test_that("the order of the populations changes no score", {
  withr::local_seed(3)
  f2 <- squared_distances(random_points(8))
  shuffled <- sample(8)
  expect_equal(f2_pca(f2[shuffled, shuffled])$scores, f2_pca(f2)$scores[shuffled, ])
})

test_that("every shape of F2 gives the same fit", {
  withr::local_seed(4)
  f2 <- squared_distances(random_points(5))
  dimnames(f2) <- rep(list(c("007", "NA", "a b", "{x}", "E-1")), 2)
  expected <- as.data.frame(f2_pca(f2))
  pairs <- as.data.frame(as.table(f2), stringsAsFactors = FALSE)
  names(pairs) <- c("pop1", "pop2", "est")
  long <- withr::local_tempfile(fileext = ".csv")
  writeLines("My F2;;", long)
  suppressWarnings(write.table(
    setNames(pairs, c("Pop1", "POP2", "F2")), long,
    sep = ";", dec = ",", row.names = FALSE, append = TRUE, eol = "\r\n"
  ))
  wide <- withr::local_tempfile(fileext = ".tsv")
  write.table(f2, wide, sep = "\t")
  shapes <- list(
    as.dist(f2), pairs, pairs[c(lower.tri(f2)), ], pairs[sample(25), ], f2[, 5:1], long, wide,
    replace(f2, upper.tri(f2, diag = TRUE), NA), as.data.frame(f2), data.frame(f2),
    `rownames<-`(f2, NULL)
  )
  for (shape in shapes) {
    expect_equal(as.data.frame(f2_pca(shape, pops = expected$pop)), expected)
  }
  expect_equal(f2_pca(f2, pops = c("NA", "007", "E-1"))$f2, f2[c(2, 1, 5), c(2, 1, 5)])
})

test_that("genotypes, their array and their directory give the same fit", {
  prefix <- popgeom_example("plink")
  expected <- as.data.frame(f2_pca(prefix))
  expect_equal(as.data.frame(f2_pca(f2_from_geno(prefix, verbose = FALSE))), expected)
  directory <- withr::local_tempdir()
  extract_f2(prefix, directory, verbose = FALSE)
  expect_equal(as.data.frame(f2_pca(directory, pops = expected$pop)), expected)
  expect_equal(f2_pca(prefix, pops = c("Fir", "Alder", "Wren"))$rows$pop, c("Fir", "Alder", "Wren"))
})

test_that("individuals can be the points", {
  withr::local_seed(5)
  genotypes <- sampled_genotypes(tree_frequencies(500), 2)
  pca <- f2_pca(genotypes, c("A", "D"), individuals = TRUE, apply_corr = FALSE, poly_only = FALSE)
  counts <- as.matrix(genotypes)[c(1, 2, 7, 8), ]
  expect_equal(pca$f2, squared_distances(counts / 2) / 500, ignore_attr = TRUE)
  expect_equal(pca$groups, c(A1 = "A", A2 = "A", D1 = "D", D2 = "D"))
})

test_that("a faulty F2 matrix gets a message that names the cause", {
  withr::local_seed(6)
  f2 <- squared_distances(random_points(4))
  refused <- function(data, cause, ...) {
    expect_error(f2_pca(data, ...), cause, class = "popgeom_error")
  }
  refused(replace(f2, 2, 1), "not symmetric")
  refused(replace(f2, c(2, 5), NA), "incomplete")
  refused(f2[1:2, 3:4], "incomplete")
  refused(unname(f2), "labelled")
  refused(dist(unname(f2)), "labelled")
  refused(f2 + 1, "with itself")
  refused(0 * f2, "no variation")
  refused(f2[1, 1, drop = FALSE], "at least two")
  refused(`dimnames<-`(f2, list(c("A", "A", "B", "C"), NULL)), "repeats")
  refused(data.frame(pop1 = "A", pop2 = "B", est = 1:2), "different values")
  refused(data.frame(pop1 = "A", pop2 = "B", pop3 = "C", pop4 = "D", est = 1), "neither F2")
  refused(data.frame(a = "A", b = "B"), "needs")
  refused(list(), "Can't find F2")
  refused(f2, "Available", pops = c("A", "Z"))
  refused(f2, "only to genotypes", maxmiss = 1)
})

test_that("standard errors are those of replicates that are refitted and aligned", {
  withr::local_seed(7)
  pca <- f2_pca(sampled_genotypes(tree_frequencies(6000), 10), poly_only = FALSE)
  expected <- slow_jackknife_errors(pca$blocks, function(f2) {
    procrustes(cmdscale(sqrt(f2), 2), pca$scores[, 1:2])
  })
  frame <- as.data.frame(pca)
  expect_lt(max(abs(c(frame$se_PC1, frame$se_PC2) / expected - 1)), 0.02)
  edge <- layer_with(autoplot(pca, ellipses = TRUE), "GeomPolygon")
  edge <- cbind(edge$x, edge$y)[edge$group == 3, ]
  distances <- mahalanobis(edge, pca$scores[3, 1:2], pca$covariance[1:2, 1:2, 3])
  expect_equal(distances, rep(qchisq(0.95, 2), nrow(edge)))
  expect_error(autoplot(f2_pca(pca$f2), ellipses = TRUE), "no standard errors")
})

test_that("a margin or a second spelling in a saved matrix does not become a population", {
  withr::local_seed(9)
  f2 <- squared_distances(random_points(4))
  path <- withr::local_tempfile(fileext = ".csv")
  saved <- function(table, ...) {
    utils::write.csv(table, path, ...)
    f2_pca(path)$f2
  }
  expect_equal(saved(rbind(f2, Total = colSums(f2))), f2)
  expect_equal(saved(cbind(f2, Mean = rowMeans(f2))), f2)
  expect_equal(saved(`colnames<-`(f2, letters[1:4])), f2)
  expect_equal(saved(data.frame(f2, pop = rownames(f2)), row.names = FALSE), f2)
  rownames(f2)[[2]] <- "B_old"
  expect_error(saved(f2), "one label", class = "popgeom_error_data")
})

test_that("a bare matrix of genotypes is told how to become an input", {
  counts <- matrix(rep_len(c(0:2, NA, 1), 60), 4, dimnames = list(letters[1:4], paste0("rs", 1:15)))
  pops <- c("A", "A", "B", "B")
  expect_error(f2_pca(counts, pops), "as_genotypes", class = "popgeom_error_argument")
  expect_error(f2_pca(matrix(counts[1:25], 5)), "as_genotypes", class = "popgeom_error_argument")
  expect_error(f2(counts), "as_genotypes", class = "popgeom_error_argument")
  expect_error(f4(counts), "as_genotypes", class = "popgeom_error_argument")
  expect_error(f2_pca(as_genotypes(counts), pops), "named by sample id")
})
