#' Where admixture F3 is negative
#'
#' Shows on a PCA plot which populations can have a negative F3 for two sources, and so may be
#' mixtures of them.
#'
#' \eqn{F_3(X; A, B)} is negative exactly when X lies inside the ball whose diameter runs from A to
#' B (Peter 2022, eq. 4.1). On a plane of two PCs, that ball casts a circular shadow. A smaller
#' circle runs through A and B within the plane.
#'
#' Outside the shadow F3 is positive, apart from its `clipped` part. Inside, it may have either
#' sign, since other PCs can take a population out of the ball.
#'
#' @inheritParams pc_f2
#' @param pop2,pop3 The two sources. Vectors give every pair, and a panel for each.
#' @param pcs The two PCs of the plane.
#' @return A tibble with a row for each other population `pop1`:
#' * `est`: the exact F3(`pop1`; `pop2`, `pop3`); `se` and `z` where the fit has blocks.
#' * `approx`, `clipped`: its parts in the plane, and in the negative eigenvalues.
#' * `in_shadow`, `in_circle`: whether `pop1` lies inside the shadow, and inside the smaller circle.
#' * `x`, `y`: its position in the plane.
#'
#' `autoplot()` draws both circles, and marks each population by the sign of its exact F3 and by
#' whether `abs(z)` exceeds `threshold`.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figures 3 and 4a.
#' @family geometry
#' @examples
#' circle <- f3_circle(f2_pca(popgeom_example("plink")), "Alder", "Granite")
#' circle[circle$in_shadow, ]
#' autoplot(circle)
#' @export
f3_circle <- function(pca, pop2, pop3, pcs = 1:2, threads = NULL) {
  local_threads(threads)
  space <- pc_space(pca)
  pcs <- check_pcs(pcs, pca)
  triples <- with_each_other(space, pop2, pop3)[, c(3, 1, 2), drop = FALSE]
  quartets <- as_quartets(triples)
  labels <- combination_labels(space, triples)
  points <- plane_points(space, pcs, labels$pop1)
  circles <- f3_circles(space, pcs, labels$pop2, labels$pop3)
  distance <- sqrt((points$x - circles$x)^2 + (points$y - circles$y)^2)
  geometry_frame(c(labels, statistic_columns(space, triples), list(
    approx = pc_products(space, quartets, pcs), clipped = clipped_part(space, quartets),
    in_shadow = distance < circles$shadow, in_circle = distance < circles$circle,
    x = points$x, y = points$y
  )), "f3_circle", space, pcs = pcs)
}

# Each pair of different populations from `first` and `second`, with each of the others.
with_each_other <- function(space, first, second) {
  ends <- lapply(list(first, second), function(pops) unique(match_pops(pops, space$pops)))
  triples <- cross_sets(c(ends, list(seq_along(space$pops))), sure = TRUE)
  differ <- function(i, j) triples[, i] != triples[, j]
  triples <- triples[differ(1, 2) & differ(1, 3) & differ(2, 3), , drop = FALSE]
  if (!nrow(triples)) {
    fail("argument", "F3 needs two different populations here, and a third in the fit.")
  }
  triples
}

# The centre, and the radii of the `shadow` and of the `circle`, for each pair of sources.
f3_circles <- function(space, pcs, pop2, pop3) {
  from <- plane_points(space, pcs, pop2)
  to <- plane_points(space, pcs, pop3)
  pairs <- as_quartets(cbind(match(pop2, space$pops), match(pop3, space$pops)))
  in_plane <- (from$x - to$x)^2 + (from$y - to$y)^2
  over_all_pcs <- f2_products(space, pairs) - clipped_part(space, pairs)
  tibble::tibble(
    x = (from$x + to$x) / 2, y = (from$y + to$y) / 2,
    shadow = sqrt(pmax(over_all_pcs, in_plane)) / 2, circle = sqrt(in_plane) / 2
  )
}

#' Outgroup F3 as a projection
#'
#' Shows on a PCA plot which populations share most drift with a target.
#'
#' \eqn{F_3(O; U, X)} is proportional to how far X projects along the axis from the outgroup O to
#' the target U (Peter 2022, section 4d). The foot of each projection is found in the full space. So
#' on the page, the line to it meets the axis at a right angle only if the two PCs hold the whole
#' statistic.
#'
#' @inheritParams f3_circle
#' @param outgroup,target The ends of the axis. Vectors give every pair, and a panel for each.
#' @return A tibble with a row for each other population `pop3`; `pop1` is the outgroup and `pop2`
#'   the target:
#' * `est`: the exact F3(`pop1`; `pop2`, `pop3`); `se` and `z` where the fit has blocks.
#' * `approx`: its part in the plane.
#' * `position`: `est` over F2(`pop1`, `pop2`), which is 0 at the outgroup and 1 at the target.
#' * `x`, `y`, `foot_x`, `foot_y`: the population and its foot, in the plane.
#'
#' `autoplot()` draws the axis and the feet, and colours the populations by F3.
#' @references Peter (2022) \doi{10.1098/rstb.2020.0413}, figures 5 and 6a.
#' @family geometry
#' @examples
#' shared <- f3_projection(f2_pca(popgeom_example("plink")), "Comet", "Granite")
#' head(shared[order(-shared$est), ])
#' autoplot(shared)
#' @export
f3_projection <- function(pca, outgroup, target, pcs = 1:2, threads = NULL) {
  local_threads(threads)
  space <- pc_space(pca)
  pcs <- check_pcs(pcs, pca)
  triples <- with_each_other(space, outgroup, target)
  quartets <- as_quartets(triples)
  labels <- combination_labels(space, triples)
  exact <- statistic_columns(space, triples)
  position <- exact$est / positive(space$f2[triples[, 1:2, drop = FALSE]])
  points <- lapply(labels, plane_points, space = space, pcs = pcs)
  foot <- function(axis) (1 - position) * points$pop1[[axis]] + position * points$pop2[[axis]]
  geometry_frame(c(labels, exact, list(
    approx = pc_products(space, quartets, pcs), position = position,
    x = points$pop3$x, y = points$pop3$y, foot_x = foot("x"), foot_y = foot("y")
  )), "f3_projection", space, pcs = pcs)
}
