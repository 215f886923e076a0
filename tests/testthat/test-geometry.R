test_that("outside the shadow F3 is positive, but for its clipped part", {
  withr::local_seed(1)
  pops <- LETTERS[1:10]
  for (f2 in list(squared_distances(random_points(10)), noisy_f2(10))) {
    for (pcs in list(1:2, c(3, 1))) {
      circle <- f3_circle(f2_pca(f2), pops, pops, pcs)
      expect_equal(nrow(circle), 720)
      expect_gt(min(with(circle, (est - clipped)[!in_shadow])), 0)
      expect_equal(circle$in_circle, circle$approx < 0)
      expect_true(all(circle$in_shadow[circle$in_circle]))
      expect_true(any(circle$in_shadow & circle$est > 0))
    }
  }
})

test_that("the circles are drawn with the radii of the ball and of the plane", {
  withr::local_seed(2)
  pca <- f2_pca(squared_distances(random_points(7)))
  figure <- autoplot(f3_circle(pca, "A", "B"))
  diameters <- sapply(1:2, function(i) diff(range(layer_with(figure, "GeomPolygon", i)$x)))
  expect_equal(diameters^2, with(pc_f2(pca, "A", "B"), c(est, approx)))
})

test_that("a foot is the orthogonal projection in the full space", {
  withr::local_seed(3)
  pca <- f2_pca(squared_distances(random_points(7)))
  scores <- named_scores(pca)
  frame <- f3_projection(pca, "A", "B", pcs = 2:3)
  axis <- scores["B", ] - scores["A", ]
  along <- c(sweep(scores[frame$pop3, ], 2, scores["A", ]) %*% axis)
  feet <- sweep(outer(along / sum(axis^2), axis), 2, scores["A", ], "+")
  expect_equal(frame$est, along)
  expect_equal(cbind(frame$foot_x, frame$foot_y), feet[, 2:3], ignore_attr = TRUE)
})

test_that("rotation keeps all distances, and puts the span on the leading axes", {
  withr::local_seed(4)
  f2 <- squared_distances(random_points(8))
  pca <- f2_pca(f2)
  for (to in list("B", c("B", "E", "C"))) {
    turned <- rotate_pca(pca, "A", to)
    scores <- named_scores(turned)
    residual <- scores[, -seq_along(to)]
    expect_equal(squared_distances(scores), f2)
    expect_equal(residual[to, ], residual[rep("A", length(to)), ], ignore_attr = TRUE)
    expect_equal(unname(cov(residual)), diag(sort(turned$variance[-seq_along(to)], TRUE)))
    expect_equal(turned$variance, unname(apply(scores, 2, var)))
    f4 <- pc_f4(turned, "B", "A", "F", "G", k = 1)
    expect_equal(scores[["F", 1]] - scores[["G", 1]], f4$est / sqrt(f2[["A", "B"]]))
    expect_equal(f4$approx, f4$est)
  }
  expect_equal(rotate_pca(turned, "C", "D"), rotate_pca(pca, "C", "D"))
  expect_output(print(turned), "A to B")
})

test_that("angles and their errors match a refit of every replicate", {
  withr::local_seed(5)
  pca <- f2_pca(sampled_genotypes(tree_frequencies(6000), 10), poly_only = FALSE)
  slow_angle <- function(f2, k) {
    gram <- if (is.finite(k)) tcrossprod(cmdscale(sqrt(f2), k)) else -f2 / 2
    product <- function(i, j) sum(gram[i, j] * c(1, -1, -1, 1))
    u <- c("A", "M")
    v <- c("C", "D")
    acos(product(u, v) / sqrt(product(u, u) * product(v, v))) * 180 / pi
  }
  k <- c(2, 3, Inf)
  angles <- f4_angle(pca, "A", "M", "C", "D", k = k)
  expect_equal(angles$angle, sapply(k, slow_angle, f2 = pca$f2))
  slow_cosines <- function(f2) cos(sapply(k, slow_angle, f2 = f2) * pi / 180)
  reach <- qt(0.975, 59) * slow_jackknife_errors(pca$blocks, slow_cosines)
  ends <- acos(angles$cor + outer(reach, c(-1, 1))) * 180 / pi
  errors <- apply(abs(ends - angles$angle), 1, max) / qnorm(0.975)
  expect_lt(max(abs(angles$se / errors - 1)), 0.02)
  clades <- f4_angle(pca, "B", "C", "E", "F")
  expect_equal(clades$p, f4(pca$blocks, "B", "C", "E", "F")$p)
  expect_lt(abs(clades$angle - 90), 3 * clades$se)
  expect_equal(f4_angle(f2_pca(pca$f2), "A", "B", "B", "A")$angle, 180)
})

test_that("a difference within the noise, or on PCs that tie, has no angle", {
  withr::local_seed(7)
  p <- runif(6000, 0.2, 0.8)
  drift <- function(from, sd) pmin(pmax(from + rnorm(6000, sd = sd), 0), 1)
  left <- drift(p, 0.1)
  star <- rbind(
    A = drift(left, 0.05), B = drift(left, 0.05), C = drift(p, 0.05), D = drift(p, 0.05)
  )
  pca <- f2_pca(sampled_genotypes(star, 10))
  expect_warning(
    angles <- f4_angle(pca, "A", "B", "C", "D", k = c(2, Inf)), "no clear direction on 2"
  )
  expect_equal(is.na(angles$angle), c(TRUE, FALSE))
  pca <- f2_pca(
    pca$genotypes, inds = paste0(rep(c("A", "C", "D"), each = 10), 1:10),
    pops = rep(c("A", "Twin", "C", "D"), c(5, 5, 10, 10))
  )
  expect_warning(same <- f4_angle(pca, "A", "Twin", "C", "D"), "no clear direction")
  expect_equal(is.na(c(same$angle, same$p)), c(TRUE, FALSE))
  expect_error(autoplot(same), "no angle to plot", class = "popgeom_error_data")
})

test_that("f4_ratio() recovers the share from the first source", {
  withr::local_seed(6)
  frequencies <- tree_frequencies(6000)
  exact <- f4_ratio(f2_pca(squared_distances(frequencies)), "C", "A", c("M", "D"), "B", "E")
  expect_equal(exact$alpha[[1]], 0.3)
  from_e <- t(frequencies) - frequencies["E", ]
  off_line <- lm.fit(from_e[, "B", drop = FALSE], from_e[, "D"])
  expect_equal(exact$distance, c(0, sqrt(sum(off_line$residuals^2))), tolerance = 1e-6)
  pca <- f2_pca(sampled_genotypes(frequencies, 10), poly_only = FALSE)
  share <- f4_ratio(pca, "C", "A", "M", "B", "E")
  expect_lt(abs(share$alpha - 0.3), 3 * share$se)
  expect_lt(share$se, 0.03)
  expected <- slow_jackknife_errors(pca$blocks, function(f2) {
    axis <- f2["A", ] - f2["C", ]
    (axis[["M"]] - axis[["E"]]) / (axis[["B"]] - axis[["E"]])
  })
  expect_equal(share$se, expected, tolerance = 0.01)
  expect_equal(f4_ratio(pca, "C", "A", "M", "B", "B")$alpha, NA_real_)
  other <- qpf4ratio(pca$blocks, c("C", "A", "M", "B", "E"))
  expect_equal(other$alpha, 1 - share$alpha, tolerance = 0.01)
  expect_warning(f4_ratio(pca, "B", "C", "M", "E", "F"), "In row 1, the denominator")
  error <- slow_jackknife_errors(pca$blocks, function(f2) {
    f2["D", "E"] - (f2["D", "E"] + f2["B", "E"] - f2["B", "D"])^2 / 4 / f2["B", "E"]
  })
  off <- f4_ratio(pca, "C", "A", "D", "B", "E")
  lowest <- sqrt(off$distance^2 - qt(0.975, 59) * error)
  expect_equal(off$se_distance, (off$distance - lowest) / qnorm(0.975), tolerance = 0.01)
  expect_equal(qt(off$p_distance, 59), -off$distance^2 / error, tolerance = 0.01)
})

test_that("every result can be drawn, and planes have equal scales", {
  pca <- f2_pca(popgeom_example("plink"))
  pops <- pca$rows$pop
  planes <- list(
    pca, rotate_pca(pca, "Alder", c("Granite", "Wren")),
    f3_circle(pca, c("Alder", "Fir"), "Granite"),
    f3_projection(pca, "Comet", "Wren"), best_pcs(pca, "Cedar", "Alder", "Fir"),
    f4_ratio(pca, "Marble", "Comet", "Harbor", "Granite", "Alder"), pc_f3(pca, k = c(2, 5))
  )
  others <- list(
    pc_error(pca), pc_spectrum(pca, "Comet", "Wren", pops), pc_spectrum(pca, "Comet", pops[1:3]),
    pcs_needed(pca, pops, pops),
    quietly(f4_angle(pca, pops, "Flint", "Alder", "Fir", k = c(2, Inf)))
  )
  for (result in planes) expect_equal(autoplot(result)$coordinates$ratio, 1)
  for (result in c(planes, others)) expect_silent(ggplot2::ggplot_build(autoplot(result)))
  circle <- f3_circle(pca, "Alder", "Granite")
  expect_equal(autoplot(circle[circle$z < -3, ])$data$pop, circle$pop1[circle$z < -3])
  mixed <- rbind(circle, f3_circle(pca, "Alder", "Wren", pcs = 3:4))
  expect_error(autoplot(mixed), "different fits or planes", class = "popgeom_error_argument")
  expect_error(autoplot(pca, pcs = 14:15), "clipped", class = "popgeom_error_argument")
  withr::local_pdf(NULL)
  expect_s3_class(plot(circle), "ggplot")
  expect_error(autoplot(circle[0, ]), "no rows", class = "popgeom_error_argument")
  expect_error(autoplot(circle[1:4]), "needs the columns", class = "popgeom_error_argument")
})

test_that("a misspelt argument is refused", {
  withr::local_seed(1)
  pca <- f2_pca(squared_distances(random_points(5)))
  for (ask in list(pc_f2, pc_f3, pc_f4, f4_angle, pc_spectrum, pcs_needed, best_pcs)) {
    expect_error(
      ask(pca, cbind("A", "B"), unique = FALSE), "unique", class = "popgeom_error_argument"
    )
  }
})
