test_that("the parts of each statistic are sums over PCs, and add up to it", {
  withr::local_seed(1)
  for (f2 in list(squared_distances(random_points(7)), noisy_f2(9))) {
    pca <- f2_pca(f2)
    scores <- named_scores(pca)
    check <- function(frame, a, b, c, d) {
      at <- function(i, j) f2[cbind(i, j)]
      expect_equal(frame$est, (at(a, d) + at(b, c) - at(a, c) - at(b, d)) / 2)
      expect_equal(frame$approx, slow_products(scores[, 1:3], a, b, c, d))
      expect_equal(frame$truncated, slow_products(scores[, -(1:3)], a, b, c, d))
      expect_equal(frame$approx + frame$truncated + frame$clipped, frame$est)
    }
    with(frame <- pc_f2(pca, k = 3), check(frame, pop1, pop2, pop1, pop2))
    with(frame <- pc_f3(pca, k = 3), check(frame, pop1, pop2, pop1, pop3))
    with(frame <- pc_f4(pca, k = 3), check(frame, pop1, pop2, pop3, pop4))
  }
  expect_lt(min(pc_f2(pca)$clipped), 0)
})

test_that("F4 has the sign of (A - B)(C - D)", {
  points <- cbind(c(A = 1, B = 0, C = 3, D = 1), c(0, 0, 1, 2))
  expect_equal(pc_f4(f2_pca(squared_distances(points)), "A", "B", "C", "D")$est, 2)
})

test_that("rows, estimates and errors are those of f2(), f3() and f4()", {
  blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
  pca <- f2_pca(blocks)
  pops <- c("Wren", "Alder", "Harbor", "Granite")
  same <- function(ours, theirs) {
    columns <- intersect(names(ours), names(theirs))
    expect_equal(as.list(ours)[columns], as.list(theirs)[columns], ignore_attr = TRUE)
  }
  same(pc_f2(pca), f2(blocks))
  same(pc_f3(pca, "Market", pops[1:2], pops[3:4]), f3(blocks, "Market", pops[1:2], pops[3:4]))
  same(pc_f4(pca, pops), f4(blocks, pops))
})

test_that("truncated F2 never falls as k grows", {
  withr::local_seed(2)
  frame <- pc_f2(f2_pca(noisy_f2(10)), k = c(1:9, Inf))
  expect_gte(min(diff(matrix(frame$approx, 10))), -1e-15)
  expect_equal(frame$truncated[frame$k == Inf], numeric(45))
})

test_that("pc_error() gives the norms of the errors, and PCs minimise the centred one", {
  withr::local_seed(3)
  f2 <- noisy_f2(9)
  pca <- f2_pca(f2)
  centred <- function(x) (diag(9) - 1 / 9) %*% x %*% (diag(9) - 1 / 9)
  relative <- function(points, form) {
    norm(form(f2 - squared_distances(points)), "F") / norm(form(f2), "F")
  }
  for (fit in list(pca, rotate_pca(pca, "A", "B"))) {
    by_k <- function(form) sapply(1:8, function(k) relative(fit$scores[, 1:k], form))
    expect_equal(pc_error(fit)$f2_error, by_k(identity))
    expect_equal(pc_error(fit)$centred_error, by_k(centred))
  }
  errors <- pc_error(pca)
  expect_lt(max(errors$f2_error[[8]], errors$centred_error[[8]]), 1e-12)
  expect_equal(errors$rmse[[2]], sqrt(mean(with(pc_f2(pca), est - approx)^2)))
  # Stretching PC1 makes up for part of what is cut off, but only in F2.
  expect_lt(relative(1.01 * pca$scores[, 1], identity), errors$f2_error[[1]])
  expect_gt(relative(1.01 * pca$scores[, 1], centred), errors$centred_error[[1]])
})

test_that("the spectrum, the PCs needed and the best plane agree with a search", {
  withr::local_seed(4)
  pca <- f2_pca(squared_distances(random_points(8)))
  rows <- pc_f4(pca)[1:4]
  spectrum <- pc_spectrum(pca, rows)
  terms <- sapply(1:7, function(pc) {
    with(rows, slow_products(named_scores(pca)[, pc, drop = FALSE], pop1, pop2, pop3, pop4))
  })
  est <- rowSums(terms)
  expect_equal(spectrum$contribution, c(t(terms)))
  expect_equal(spectrum$cumulative, c(apply(terms, 1, cumsum)))
  needed <- apply(terms, 1, function(x) max(0, which(abs(cumsum(x) / sum(x) - 1) > 0.1)) + 1)
  expect_equal(pcs_needed(pca, rows, tolerance = 0.1)$k, needed)
  planes <- combn(7, 2)
  sums <- terms[, planes[1, ]] + terms[, planes[2, ]]
  winner <- max.col(sums * sign(est), "first")
  best <- best_pcs(pca, rows)
  expect_equal(rbind(best$pc_x, best$pc_y), planes[, winner])
  expect_equal(best$best, sums[cbind(seq_along(est), winner)])
  expect_equal(best$leading, sums[, 1])
  one <- pc_spectrum(pca, "A", "B", "C", k = 2)
  expect_equal(one$cumulative[[2]], pc_f3(pca, "A", "B", "C")$approx)
})

test_that("bad arguments are named", {
  withr::local_seed(5)
  pca <- f2_pca(squared_distances(random_points(5)))
  expect_error(pc_f2(pca, "A", "Z"), "Z", class = "popgeom_error_argument")
  expect_error(pc_f2(pca, k = 0.5), "whole", class = "popgeom_error_argument")
  expect_error(pc_f2(pca$f2), "f2_pca", class = "popgeom_error_argument")
  expect_error(pc_spectrum(pca, "A"), "two populations", class = "popgeom_error_argument")
  expect_error(f3_circle(pca, "A", "B", pcs = c(1, 9)), "1 to 4", class = "popgeom_error_argument")
  expect_error(f3_circle(pca, "A", "A"), "different", class = "popgeom_error_argument")
  expect_error(rotate_pca(pca, "A", c("B", "A")), "span", class = "popgeom_error_data")
})
