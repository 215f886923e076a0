# F3(O; A, B) for the rows of `points`, with O at `origin` and `tips` added to the self-pairs.
f3_table <- function(points, tips = 0, origin = 1) {
  products <- tcrossprod(points - origin) + diag(tips, nrow(points))
  pops <- rownames(points)
  data.frame(pop1 = "O", pop2 = pops[row(products)], pop3 = pops[col(products)], est = c(products))
}

plane <- function(n) matrix(rnorm(2 * n), n, dimnames = list(paste0("P", seq_len(n)), NULL))

test_that("outgroup F3 gives the shared drift, whatever the self-pairs hold", {
  withr::local_seed(1)
  points <- plane(12)
  table <- f3_table(points, tips = rexp(12, 0.1))
  pca <- f2_pca(table)
  expect_equal(squared_distances(named_scores(pca)), squared_distances(points), tolerance = 0.01)
  expect_equal(f2_pca(table[table$pop2 != table$pop3, ])$scores[c(12, 1:11), ], pca$scores)
  triangle <- table[lower.tri(diag(12)), ]
  expect_equal(named_scores(f2_pca(triangle))[pca$rows$pop, ], named_scores(pca))
  gappy <- named_scores(f2_pca(triangle[-c(3, 20, 41), ]))[pca$rows$pop, ]
  expect_equal(squared_distances(gappy), squared_distances(points), tolerance = 0.02)
  expect_output(print(pca), "outgroup F3 between 12 populations.*Outgroup: +O")
})

test_that("corrected self-pairs give the PCA of F2 under `robust = FALSE`", {
  withr::local_seed(2)
  blocks <- f2_from_geno(sampled_genotypes(tree_frequencies(2000), 4), verbose = FALSE)
  all <- rownames(blocks)
  pca <- f2_pca(f3(blocks, "A", all, all), robust = FALSE)
  expect_equal(pca[c("f2", "scores")], f2_pca(blocks, all[-1])[c("f2", "scores")])
})

test_that("the tables of qp3Pop and admixr, and files, are read alike", {
  withr::local_seed(3)
  table <- cbind(f3_table(plane(8), 1), se = 0.01)
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(table[5:1], path)
  others <- list(
    rbind(NA, table), path,
    stats::setNames(table[c(2, 3, 1, 4, 5)], c("A", "B", "C", "f3", "stderr")),
    stats::setNames(table[c(2, 3, 1, 4, 5)], c("Source 1", "Source 2", "Target", "f_3", "std. err"))
  )
  for (other in others) expect_equal(f2_pca(other)$scores, f2_pca(table)$scores)
})

test_that("a table that is not outgroup F3 is refused", {
  withr::local_seed(4)
  table <- f3_table(plane(5))
  refused <- function(table, why) expect_error(f2_pca(table), why, class = "popgeom_error_data")
  refused(stats::setNames(table, c("pop3", "pop2", "pop1", "est")), "If pop3 was the target")
  refused(rbind(table, transform(table, pop1 = "Q")), "rows of one outgroup")
  refused(transform(table, est = est + seq_along(est)), "F3 matrix is not symmetric")
  refused(f3_table(plane(3)), "too few")
  refused(subset(f3_table(plane(8)), pop2 < "P5" & pop3 >= "P5"), "lacks 42.9% of the pairs")
  refused(table[table$pop2 == "P1", ], "f3[(]data, outgroup, pops, pops")
})

test_that("lone pseudo-haploids land on their populations, and a sparse one takes no axis", {
  withr::local_seed(5)
  frequencies <- close_frequencies(20000, 0.05)
  x <- sampled_genotypes(rbind(frequencies, O = runif(20000, 0.2, 0.8)), 6)
  counts <- as.matrix(x)
  lone <- seq(1, 30, by = 3)
  counts[lone, ] <- with_holes(one_allele(counts[lone, ]), rep(c(0.3, 0.99), c(9, 1)))
  labels <- replace(x$rows$pop, lone, x$rows$id[lone])
  pops <- setdiff(labels, "O")
  x <- mapped_genotypes(counts, labels)
  pca <- f2_pca(quietly(f3(x, "O", pops, pops, outgroupmode = TRUE)))
  expect_false(pca$shapes_axes[pca$rows$pop == "E4"])
  pops <- setdiff(pops, "E4")
  truth <- cmdscale(dist(frequencies[substr(pops, 1, 1), ]) / sqrt(20000))
  turned <- function(pca) procrustes(centre_columns(named_scores(pca)[pops, 1:2]), truth)
  expect_equal(sum(turned(pca) * truth) / sum(truth^2), 1, tolerance = 0.07)
  expect_lt(sum((turned(pca) - truth)^2) / sum(truth^2), 0.05)
})

test_that("a fit of outgroup F3 gives F4 and projections, but no F2", {
  withr::local_seed(6)
  points <- plane(13)
  table <- f3_table(points, tips = rexp(13))
  pca <- f2_pca(table, exclude = "P13")
  frame <- pc_f4(pca, c("P1", "P2", "P3", "P4"))
  expect_equal(frame$est, with(frame, slow_products(points, pop1, pop2, pop3, pop4)))
  expect_warning(frame <- pc_f2(pca, "P1", "P2"), "only F4", class = "popgeom_warning_estimate")
  expect_equal(frame$est, NA_real_)
  expect_error(pc_error(pca), "no F2", class = "popgeom_error_data")
  for (fit in list(pca, f2_pca(squared_distances(points[-13, ])))) {
    placed <- predict(fit, table)
    found <- rbind(named_scores(fit)[, 1:2], P13 = c(placed$PC1, placed$PC2))
    expect_equal(squared_distances(found)[13, ], squared_distances(points)[13, ], tolerance = 0.01)
    expect_equal(placed$error, NA_real_)
  }
  expect_error(predict(pca, table[table$pop2 == "P13", ]), "every pair")
})
