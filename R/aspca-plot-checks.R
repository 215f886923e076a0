# The plots by which a fit is checked.

scree_plot <- function(pca, n_pcs = 20) {
  shown <- utils::head(summary(pca), n_pcs)
  ggplot2::ggplot(shown, ggplot2::aes(.data$pc, .data$share)) +
    ggplot2::geom_col(fill = plot_colours[["blue"]], width = 0.7) +
    pc_axis(nrow(shown)) +
    ggplot2::scale_y_continuous(labels = percent_ticks, expand = ggplot2::expansion(c(0, 0.05))) +
    ggplot2::labs(y = "Variance explained") +
    theme_popgeom()
}

fraction_plot <- function(fit, pcs, colour, projected) {
  points <- do.call(rbind, lapply(pcs, function(pc) {
    points <- score_points(fit, projected, c(pc, pc), colour, NULL)
    points[c("x", "score", "pc")] <- list(points$fraction, points$y, factor(pc_titles(fit, pc)))
    points[!is.na(points$y), ]
  }))
  # The axis shows the fraction, so the points' sizes need not.
  is_shown <- points$is_front | !any(points$is_front)
  shown <- replace(points[is_shown, ], "fraction", 1)
  set <- drawn_set(shown, "front", attr(points, "title"), NULL, Inf)
  if (set$style != "points") set$style <- "dots"
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    zero_line("y") +
    sample_layer(points[!is_shown, ]) +
    set_layers(set) +
    set_scales(set) +
    ggplot2::facet_wrap(ggplot2::vars(.data$pc), scales = "free_y") +
    x_axis(labels = percent_ticks) +
    ggplot2::labs(x = "SNPs observed", y = "Score") +
    theme_popgeom() +
    plot_caption(c(kind_caption(fit, pcs), set_notes(set)))
}

loading_plot <- function(fit, pcs) {
  axis <- genome_axis(fit_markers(fit))
  frame <- do.call(rbind, lapply(pcs, function(pc) {
    loading <- fit$loadings[pc + 1, ] * sqrt(fit$snp_weight)
    shown <- seq_along(loading)
    # Of points that would cover each other, one is enough.
    if (length(loading) > 20000) {
      cell <- 200L * cut(axis$position, 600, labels = FALSE) + cut(loading, 120, labels = FALSE)
      shown <- which(!duplicated(cell))
    }
    tibble::tibble(
      position = axis$position[shown], is_odd = axis$chr[shown] %% 2 == 1,
      pc = factor(pc_titles(fit, pc)), loading = loading[shown]
    )
  }))
  ggplot2::ggplot(frame, ggplot2::aes(.data$position, .data$loading, colour = .data$is_odd)) +
    ggplot2::geom_point(shape = 16, size = 0.5, alpha = 0.6, show.legend = FALSE) +
    ggplot2::facet_wrap(ggplot2::vars(.data$pc), ncol = 1) +
    ggplot2::scale_colour_manual(values = c(`TRUE` = plot_colours[["blue"]], `FALSE` = "grey55")) +
    axis$scale +
    ggplot2::labs(x = axis$title, y = "Loading") +
    theme_popgeom()
}

# Chromosomes end to end. SNPs without positions, or on many contigs, are counted instead.
genome_axis <- function(snps) {
  names <- unique(snps$chr)
  chr <- match(snps$chr, names)
  if (anyNA(snps$pos) || anyNA(names) || all(snps$pos == 0) || length(names) > 60) {
    position <- seq_along(chr)
    return(list(position = position, chr = rep(1, length(chr)), title = "SNP", scale = x_axis()))
  }
  first <- tapply(snps$pos, chr, min)
  span <- tapply(snps$pos, chr, max) - first + 1
  list(
    position = unname(snps$pos + (cumsum(span) - span - first)[chr]), chr = chr,
    title = "Chromosome",
    scale = x_axis(
      breaks = unname(cumsum(span) - span / 2), labels = names, expand = ggplot2::expansion(0.01)
    )
  )
}

cost_plot <- function(fit) {
  steps <- fit$iterations
  if (is.null(steps)) fail("argument", 'Only {.code method = "pcamask"} records its iterations.')
  steps <- steps[-1, ]
  panels <- c("Cost minus final cost", "Learning rate")
  frame <- tibble::tibble(
    iteration = rep(steps$iteration, 2), panel = rep(panels, each = nrow(steps)),
    value = c(steps$cost - min(steps$cost), steps$rate),
    step = rep(ifelse(steps$accepted, "accepted", "rejected"), 2)
  )
  ggplot2::ggplot(frame[frame$value > 0, ], ggplot2::aes(.data$iteration, .data$value)) +
    ggplot2::geom_line(colour = "grey60", linewidth = 0.3) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$step, shape = .data$step), size = 1.2) +
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), ncol = 1, scales = "free_y") +
    x_axis() +
    ggplot2::scale_y_log10() +
    group_scales(c("accepted", "rejected"), "Step") +
    ggplot2::labs(x = "Iteration", y = NULL) +
    theme_popgeom()
}
