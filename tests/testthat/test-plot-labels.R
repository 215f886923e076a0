test_that("labels of dense clusters cover no point or label, and stay in the panel", {
  withr::local_seed(1)
  at <- rep(c(25 + 25i, 60 + 70i, 110 + 30i), c(26, 24, 12)) + 3 * (rnorm(62) + 1i * rnorm(62))
  half <- runif(62, 2, 8) + 1.3i
  centre <- place_labels(at, half, at, 135 + 100i)$centre
  apart <- function(i, to, reach) {
    abs(Re(to - centre[i])) >= Re(half[i] + reach) | abs(Im(to - centre[i])) >= Im(half[i] + reach)
  }
  expect_true(all(sapply(1:62, apart, to = at, reach = 0)))
  expect_true(all(sapply(1:62, function(i) apart(i, centre[-i], half[-i]))))
  expect_true(all(Re(centre - half) >= 0, Im(centre - half) >= 0))
  expect_true(all(Re(centre + half) <= 135, Im(centre + half) <= 100))
})

test_that("labels are drawn as they are written, and only for points in view", {
  withr::local_seed(2)
  withr::local_pdf(NULL)
  points <- random_points(4)
  rownames(points) <- c("{a}", "50%s", "x^2 (b)", "NA")
  pca <- f2_pca(squared_distances(points))
  drawn <- function(figure) {
    print(figure)
    grid::grid.force()
    grid::grid.get("names", grep = TRUE)$label
  }
  expect_setequal(drawn(autoplot(pca)), rownames(points))
  expect_equal(drawn(autoplot(pca, labels = "50%s")), "50%s")
  right_half <- ggplot2::coord_cartesian(xlim = c(0, 1), expand = FALSE)
  zoomed <- suppressMessages(autoplot(pca) + right_half)
  expect_setequal(drawn(zoomed), rownames(points)[pca$scores[, 1] > 0])
})

test_that("a small figure keeps bold names, and counts those that it has no room for", {
  withr::local_seed(3)
  points <- random_points(70)
  rownames(points) <- sprintf("Population_%02d", 1:70)
  pca <- f2_pca(squared_distances(points))
  figure <- autoplot(f3_projection(pca, "Population_01", "Population_02"))
  drawn <- function(inches, name) {
    withr::local_pdf(NULL, width = inches, height = inches)
    print(figure)
    grid::grid.force()
    grid::grid.get(name, grep = TRUE)$label
  }
  expect_setequal(drawn(8, "names"), rownames(points))
  expect_null(drawn(8, "hidden"))
  shown <- drawn(3, "names")
  expect_true(all(c("Population_01", "Population_02") %in% shown))
  expect_equal(drawn(3, "hidden"), paste("No room for", 70 - length(shown), "names"))
})
