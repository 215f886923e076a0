# The plots of pc_f2(), pc_f3(), pc_f4() and pc_error().

#' @exportS3Method ggplot2::autoplot popgeom_pc_statistics
autoplot.popgeom_pc_statistics <- function(object, ...) {
  check_no_dots(...)
  check_plottable(object, c("pop1", "pop2", "k", "est", "approx"))
  name <- family_name(pop_columns(object))
  object$pcs <- k_labels(object$k)
  limits <- range(object$est, object$approx, na.rm = TRUE)
  is_crowded <- nrow(object) > 1000
  ggplot2::ggplot(object, ggplot2::aes(.data$est, .data$approx)) +
    zero_line("x", limits) +
    zero_line("y", limits) +
    ggplot2::geom_abline(colour = "grey30", linewidth = 0.3) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$pcs, shape = .data$pcs),
      size = if (is_crowded) 0.6 else 1.6, alpha = if (is_crowded) 0.4 else 0.85
    ) +
    group_scales(object$pcs) +
    x_axis() +
    ggplot2::coord_fixed(xlim = limits, ylim = limits) +
    ggplot2::labs(x = wrapped(name, 40), y = "Its part in the leading PCs") +
    theme_popgeom()
}

k_labels <- function(k) {
  known <- sort(unique(k))
  factor(k, known, ifelse(is.finite(known), count_of(pmin(known, 1e9), "PC"), "Full space"))
}

#' @exportS3Method ggplot2::autoplot popgeom_pc_error
autoplot.popgeom_pc_error <- function(object, ...) {
  check_no_dots(...)
  check_plottable(object, c("k", "f2_error", "centred_error"))
  errors <- tibble::tibble(
    k = rep(object$k, 2), error = c(object$f2_error, object$centred_error),
    of = rep(c("F2 matrix", "Double-centred"), each = nrow(object))
  )
  ggplot2::ggplot(errors, ggplot2::aes(.data$k, .data$error, colour = .data$of)) +
    ggplot2::geom_line(linewidth = 0.4) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$of), size = if (nrow(object) > 30) 1 else 1.6) +
    group_scales(errors$of) +
    pc_axis(max(object$k), "Number of PCs") +
    ggplot2::scale_y_continuous(limits = c(0, NA), labels = percent_ticks) +
    ggplot2::labs(y = "Relative error") +
    theme_popgeom()
}
