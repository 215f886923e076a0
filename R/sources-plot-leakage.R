# The plot of check_leakage().

#' @rdname check_leakage
#' @param object A result of `check_leakage()`. The plot shows the pull under each mask,
#'   with its 95% interval.
#' @exportS3Method ggplot2::autoplot popgeom_leakage
autoplot.popgeom_leakage <- function(object, ...) {
  check_no_dots(...)
  if (!has_leakage_columns(object) || all(is.na(object$pull))) {
    fail("data", "Can't plot: {.arg object} has no estimate of a pull.")
  }
  design <- attr(object, "design")
  shown <- leakage_series(object, design)
  unknown <- setdiff(object$from, shown$from)
  dodge <- ggplot2::position_dodge(0.4)
  se <- replace(shown$se, is.na(shown$se), Inf)
  shown[c("low", "high")] <- interval_ends(shown$pull, se, c(-Inf, Inf))
  ggplot2::ggplot(shown, ggplot2::aes(
    .data$step, .data$pull,
    colour = .data$from, shape = .data$from, group = .data$from
  )) +
    zero_line("y") +
    ggplot2::geom_line(position = dodge, linewidth = 0.3) +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$low, ymax = .data$high), position = dodge) +
    ggplot2::geom_point(position = dodge, size = 2) +
    ggplot2::facet_grid(pop ~ series, scales = "free_x", space = "free_x", switch = "x") +
    x_axis(scale = ggplot2::scale_x_discrete) +
    ggplot2::scale_y_continuous(labels = percent_ticks) +
    group_scales(shown$from, "Towards") +
    ggplot2::labs(x = NULL, y = paste("Pull on", kept_tracts(design))) +
    plot_caption(c(
      "Bars are 95% intervals.",
      if (length(unknown)) paste0("No pull can be estimated for ", toString(unknown), ".")
    )) +
    theme_popgeom() +
    ggplot2::theme(strip.placement = "outside")
}

# The rows to draw. The calls as they are start both the trims and the thresholds.
leakage_series <- function(x, design) {
  x <- as.data.frame(x)[!is.na(x$pull), ]
  has_thresholds <- any(x$min_posterior > 0)
  trims <- x[x$min_posterior == 0 & (any(x$trim != "none") || !has_thresholds), ]
  thresholds <- x[x$trim == "none" & has_thresholds, ]
  steps <- as.character(thresholds$min_posterior)
  shown <- rbind(trims, thresholds)
  shown$step <- factor(c(trims$trim, steps), unique(c(design$trims, sort(steps))))
  shown$series <- factor(rep(1:2, c(nrow(trims), length(steps))), 1:2, c("Trim", "Least posterior"))
  shown$pop <- in_order(shown$pop)
  shown
}
