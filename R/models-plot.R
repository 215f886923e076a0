#' Plot qpAdm and qpWave models
#'
#' Shows how well a model fits, and what it says.
#'
#' * `"weights"`: each source's weight, with its 95% interval.
#' * `"misfit"`: the z of the misfit for each right population. This is the only plot of [qpwave()].
#' * `"pca"`: the target and its sources in a PCA.
#'
#' A table from [qpadm_rotate()] or [qpadm_multi()] is drawn as the p-values of its models.
#'
#' In a PCA, the cross is the weighted mean of the sources. A good model may leave it off the
#' target: the test sees only the directions in which the right populations differ, and not the
#' drift of the target or the sources since the mixture.
#'
#' @param object A model, or a table of models.
#' @param type What to draw. Giving `pca` implies `"pca"`.
#' @param pca A fit from [f2_pca()] or [aspca()] that has the target and the sources.
#' @param pcs The two PCs to draw.
#' @param n How many models to draw. Those that pass come first, and then the highest p-values.
#' @param ... Must be empty.
#' @return A ggplot.
#' @examples
#' blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
#' right <- c("Comet", "Birch", "Elm", "Heron", "Marble", "Flint")
#' fit <- qpadm(blocks, c("Alder", "Granite"), right, "Harbor")
#' autoplot(fit)
#' autoplot(fit, pca = f2_pca(blocks))
#' autoplot(qpadm_rotate(blocks, c("Alder", "Fir", "Granite"), "Harbor", right))
#' @exportS3Method ggplot2::autoplot popgeom_qpadm
autoplot.popgeom_qpadm <- function(object, type = c("weights", "misfit", "pca"), pca = NULL,
                                   pcs = 1:2, ...) {
  check_no_dots(...)
  is_wave <- is.null(object[["weights"]])
  if (missing(type)) type <- if (!is.null(pca)) "pca" else if (is_wave) "misfit" else "weights"
  type <- check_choice(type, if (is_wave) "misfit" else c("weights", "misfit", "pca"))
  plot <- switch(type,
    weights = weights_plot(object$weights),
    misfit = misfit_plot(attr(object, "about"), is_wave),
    pca = mixture_plot(object$weights, attr(object, "about")$right, pca, pcs)
  )
  verdict <- strsplit(describe_test(object$rankdrop[1, ]), "(?<=:) ", perl = TRUE)[[1]]
  plot + plot_caption(c(if (type == "weights") "Bars are 95% intervals.", verdict))
}

weights_plot <- function(weights) {
  rows <- tibble::tibble(name = top_down(weights$left), est = weights$weight, is_solid = TRUE)
  rows[c("low", "high")] <- interval_ends(weights$weight, weights$se, c(-Inf, Inf))
  title <- paste("Share of", weights$target[[1]])
  forest_plot(rows, title, dashed_lines(0:1), labels = percent_ticks)
}

misfit_plot <- function(about, is_wave) {
  z <- if (is_wave) abs(about$misfit) else about$misfit
  scores <- tibble::tibble(pop = top_down(about$right), z = z)
  ggplot2::ggplot(scores, ggplot2::aes(.data$z, .data$pop)) +
    dashed_lines(c(if (!is_wave) -2, 2)) +
    ggplot2::geom_col(fill = plot_colours[["blue"]], width = 0.6, na.rm = TRUE) +
    named_rows_axes(
      scores$pop, if (is_wave) "Misfit (|z|)" else "Misfit (z; positive if closer to the target)"
    )
}

mixture_plot <- function(weights, right, pca, pcs) {
  space <- pc_space(pca, statistics = FALSE)
  pcs <- check_pcs(pcs, pca)
  points <- stats::setNames(plane_points(space, pcs), c("label", "x", "y"))
  left <- match_known(c(weights$target[[1]], weights$left), space$pops, "population")
  sources <- points[left[-1], ]
  fitted <- c(label = "", lapply(sources[c("x", "y")], function(at) sum(weights$weight * at)))
  roles <- c("Target", "Source", "Fitted", "Right", "Other")
  points$role <- ifelse(points$label %in% right, "Right", "Other")
  points$role[left] <- rep(c("Target", "Source"), c(1, nrow(weights)))
  points$label[left[-1]] <- sprintf("%s %.0f%%", weights$left, 100 * weights$weight)
  points$label[points$role == "Other"] <- ""
  points <- rbind(points, tibble::as_tibble(c(fitted, role = "Fitted")))
  points$role <- factor(points$role, roles)
  colours <- c(plot_colours[c("red", "blue", "black")], "grey35", "grey75")
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_polygon(
      data = sources[grDevices::chull(sources$x, sources$y), ],
      colour = plot_colours[["blue"]], fill = plot_colours[["blue"]], alpha = 0.08, linewidth = 0.3
    ) +
    ggplot2::geom_path(data = points[c(left[[1]], nrow(points)), ], linetype = "dotted") +
    ggplot2::geom_point(ggplot2::aes(colour = .data$role, shape = .data$role), size = 2.2) +
    repel_labels(points) +
    group_scales(points$role, NULL, colours, c(17, 16, 4, 0, 20), roles) +
    pc_plane(space, pcs)
}

#' @rdname autoplot.popgeom_qpadm
#' @exportS3Method ggplot2::autoplot popgeom_models
autoplot.popgeom_models <- function(object, n = 25, ...) {
  check_no_dots(...)
  check_number(n, min = 1, whole = TRUE)
  tests <- model_tests(object)
  if (is.null(object[["left"]]) || all(is.na(tests$p))) {
    fail("argument", "{.arg object} must have tested models, with {.field left} and {.field p}.")
  }
  passes <- tests$p >= model_level & tests$feasible
  shown <- utils::head(order(!passes, -tests$p, na.last = NA), n)
  labels <- vapply(object$left[shown], paste, "", collapse = " + ")
  targets <- unlist(object[["target"]])[shown]
  if (length(unique(targets)) > 1) labels <- paste0(targets, ": ", labels)
  kinds <- c("Feasible", "A negative weight")
  lowest <- 1e-10
  models <- tibble::tibble(
    model = top_down(make.unique(labels, " #")), p = pmax(tests$p[shown], lowest),
    kind = factor(kinds[2 - tests$feasible[shown]], kinds)
  )
  ggplot2::ggplot(models, ggplot2::aes(.data$p, .data$model)) +
    dashed_lines(model_level) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$kind, shape = .data$kind), size = 2) +
    x_axis(scale = ggplot2::scale_x_log10) +
    group_scales(models$kind) +
    named_rows_axes(models$model, "p") +
    plot_caption(c(
      sprintf("Passing: %d of %s.", sum(passes, na.rm = TRUE), count_of(nrow(object), "model")),
      "A screen passes false models too.",
      if (any(models$p == lowest)) sprintf("Lower p are drawn at %g.", lowest)
    ))
}
