#' Plot the contributions of PCs to F-statistics
#'
#' @param object A result of [pc_spectrum()].
#' @param type `"heatmap"` gives each statistic a row, and `"box"` pools them. By default, up to 12
#'   statistics get a heat map.
#' @param k The number of leading PCs to show.
#' @param ... Unused.
#' @return A ggplot. The heat map's last columns hold the rest of each statistic, and its total.
#' @examples
#' pca <- f2_pca(popgeom_example("plink"))
#' autoplot(pc_spectrum(pca, "Comet", "Harbor", pca$rows$pop), type = "box", k = 6)
#' @exportS3Method ggplot2::autoplot popgeom_pc_spectrum
autoplot.popgeom_pc_spectrum <- function(object, type = NULL, k = 10, ...) {
  check_no_dots(...)
  check_k(k, single = TRUE)
  check_plottable(object, c("pop1", "pop2", "est", "pc", "contribution", "cumulative"))
  shown <- object[object$pc <= k, ]
  check_plottable(shown, "pc")
  type <- type %||% if (sum(shown$pc == min(shown$pc)) > 12) "box" else "heatmap"
  switch(check_choice(type, c("box", "heatmap")),
    heatmap = spectrum_heatmap(shown),
    spectrum_boxes(shown)
  )
}

spectrum_boxes <- function(shown) {
  ggplot2::ggplot(shown, ggplot2::aes(.data$pc, .data$contribution, group = .data$pc)) +
    zero_line("y") +
    ggplot2::geom_boxplot(
      fill = "#BFDCEE", colour = "grey20", linewidth = 0.3, width = 0.65, outlier.size = 0.7
    ) +
    pc_axis(max(shown$pc)) +
    ggplot2::labs(y = wrapped(paste("Contribution to", family_name(pop_columns(shown))), 40)) +
    theme_popgeom()
}

spectrum_heatmap <- function(shown) {
  name <- statistic_names(pop_columns(shown))
  last <- shown$pc == max(shown$pc)
  cells <- tibble::tibble(
    name = factor(c(name, name[last], name[last]), rev(unique(name))),
    pc = in_order(c(shown$pc, rep(c("Rest", "Total"), each = sum(last)))),
    value = c(shown$contribution, (shown$est - shown$cumulative)[last], shown$est[last])
  )
  limit <- max(abs(cells$value), na.rm = TRUE)
  ggplot2::ggplot(cells, ggplot2::aes(.data$pc, .data$name, fill = .data$value)) +
    ggplot2::geom_tile(colour = "grey85", linewidth = 0.2) +
    ggplot2::geom_vline(xintercept = nlevels(cells$pc) - 0.5, colour = "grey30", linewidth = 0.4) +
    ggplot2::scale_fill_gradient2(
      low = plot_colours[["red"]], high = plot_colours[["blue"]],
      limits = c(-limit, limit), breaks = unique(-1:1 * signif(0.7 * limit, 1)),
      labels = function(value) sprintf("%g", value), guide = colour_bar()
    ) +
    ggplot2::coord_cartesian(expand = FALSE) +
    x_axis(scale = ggplot2::scale_x_discrete) +
    named_rows_axes(cells$name, "PC") +
    ggplot2::labs(fill = "Contribution") +
    ggplot2::theme(
      aspect.ratio = if (nlevels(cells$name) < 4) 1.5 * nlevels(cells$name) / nlevels(cells$pc),
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
    )
}

#' @exportS3Method ggplot2::autoplot popgeom_pcs_needed
autoplot.popgeom_pcs_needed <- function(object, ...) {
  check_no_dots(...)
  check_plottable(object, c("pop1", "pop2", "k"))
  n_pcs <- max(object$k, 2, na.rm = TRUE)
  share <- cumsum(tabulate(object$k, n_pcs)) / nrow(object)
  reached <- data.frame(k = seq_len(n_pcs), share = share)
  ggplot2::ggplot(reached, ggplot2::aes(.data$k, .data$share)) +
    ggplot2::geom_step(colour = plot_colours[["blue"]], linewidth = 0.4) +
    ggplot2::geom_point(colour = plot_colours[["blue"]], size = 1.2) +
    pc_axis(n_pcs, "Number of PCs") +
    ggplot2::scale_y_continuous(limits = 0:1, labels = percent_ticks) +
    ggplot2::labs(y = "Statistics reached", title = wrapped(family_name(pop_columns(object)), 42)) +
    theme_popgeom()
}

#' @exportS3Method ggplot2::autoplot popgeom_best_pcs
autoplot.popgeom_best_pcs <- function(object, labels = FALSE, ...) {
  check_no_dots(...)
  check_plottable(object, c("pop1", "pop2", "est", "pc_x", "pc_y", "best", "leading"), TRUE)
  if (nrow(object) > 1 || is.na(object$est)) {
    fail("argument", "The plot shows one statistic with a value. Keep one row: {.code x[1, ]}.")
  }
  space <- attr(object, "space")
  pops <- unlist(pop_columns(object), use.names = FALSE)
  ends <- c(as_quartets(rbind(pops)))
  planes <- list(1:2, c(object$pc_x, object$pc_y))
  titles <- sprintf(
    "%s: %.2g\n%s", c("First two PCs", "Best two PCs"), c(object$leading, object$best),
    vapply(planes, function(pcs) paste(c("x:", "y:"), pc_titles(space, pcs), collapse = "\n"), "")
  )
  in_panels <- function(locate) {
    panels <- Map(function(pcs, title) cbind(locate(pcs), panel = title), planes, in_order(titles))
    do.call(rbind, panels)
  }
  points <- in_panels(function(pcs) plane_points(space, pcs))
  points$bold <- points$pop %in% pops
  arrows <- in_panels(function(pcs) {
    at <- plane_points(space, pcs, ends)
    segments_between(at[c(1, 3), ], at[c(2, 4), ])
  })
  title <- wrapped(sprintf("%s = %.2g", statistic_names(as.list(pops)), object$est), 42)
  samples <- if (!is.null(space$samples)) in_panels(function(pcs) sample_points(space, pcs))
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    sample_layer(samples) +
    ggplot2::geom_point(colour = "grey55", size = 1.3) +
    diamonds(points[points$bold, ]) +
    segment_layer(
      arrows,
      colour = rep(unname(plot_colours[c("blue", "red")]), 2), linewidth = 0.6,
      arrow = ggplot2::arrow(angle = 20, length = ggplot2::unit(2.2, "mm"), type = "closed")
    ) +
    population_labels(points, labels, avoid = arrows) +
    pc_plane(space, 1:2) +
    panel_facets(points$panel) +
    ggplot2::labs(x = NULL, y = NULL, title = title)
}
