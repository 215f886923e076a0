# The heat map of a statistic over pairs of populations.

heat_map <- function(est, pops, name) {
  varies <- if (ncol(pops) == 2) 1:2 else unname(which(varying_columns(pops)))
  if (length(varies) != 2) {
    fail("argument", "A heat map needs two populations that vary, but has {length(varies)}.")
  }
  is_symmetric <- identical(varies, symmetric_columns(pops))
  values <- pair_matrix(est, pops[[varies[[1]]]], pops[[varies[[2]]]], is_symmetric)
  is_square <- identical(rownames(values), colnames(values))
  down <- like_with_like(values)
  values <- values[down, if (is_square) down else like_with_like(t(values)), drop = FALSE]
  cells <- tibble::tibble(
    x = in_order(colnames(values))[col(values)],
    y = factor(rownames(values), rev(rownames(values)))[row(values)], est = c(values)
  )
  is_named <- max(dim(values)) <= 100
  across <- fitted_names(levels(cells$x), 150)
  down <- fitted_names(levels(cells$y), 150)
  text <- function(...) if (is_named) names_text(...) else ggplot2::element_blank()
  if (ncol(pops) > 2) name <- wrapped(family_name(pops, rev(varies), name), 46)
  ggplot2::ggplot(cells, ggplot2::aes(.data$x, .data$y, fill = .data$est)) +
    (if (is_named) ggplot2::geom_tile() else ggplot2::geom_raster()) +
    number_scale("fill", na.value = "grey92") +
    ggplot2::scale_x_discrete(labels = across$labels) +
    ggplot2::scale_y_discrete(labels = down$labels) +
    ggplot2::coord_fixed(expand = FALSE) +
    ggplot2::labs(x = NULL, y = NULL, fill = name) +
    plot_caption(if (!is_named) too_many_to_name(length(unique(unlist(dimnames(values)))))) +
    theme_popgeom() +
    centred_caption() +
    ggplot2::theme(
      axis.text.x = text(across, angle = 90, hjust = 1, vjust = 0.5), axis.text.y = text(down),
      axis.ticks = ggplot2::element_blank(), axis.ticks.length = ggplot2::unit(0, "pt")
    )
}

# `est` by `down` and `across`. A statistic that `is_symmetric` fills both triangles, unless the two
# sides have no population in common. A population's value with itself is then left out, as it would
# stretch the scale.
pair_matrix <- function(est, down, across, is_symmetric) {
  is_square <- is_symmetric && any(down %in% across)
  names <- if (is_square) rep(list(union(down, across)), 2) else list(unique(down), unique(across))
  values <- matrix(NA_real_, length(names[[1]]), length(names[[2]]), dimnames = names)
  at <- cbind(match(down, names[[1]]), match(across, names[[2]]))
  if (is_square) values[at[, 2:1, drop = FALSE]] <- est
  values[at] <- est
  if (any(values[at] != est, na.rm = TRUE)) {
    fail("argument", "A heat map needs one estimate for each pair, but some have several.")
  }
  if (is_square) diag(values) <- NA
  values
}

# An order of the rows. Each branch of their tree is turned to follow the rows' main trend.
like_with_like <- function(values) {
  if (nrow(values) < 3) {
    return(seq_len(nrow(values)))
  }
  distances <- stats::dist(values[, evenly_spaced(seq_len(ncol(values)), 200), drop = FALSE])
  distances[is.na(distances)] <- max(distances, 0, na.rm = TRUE)
  trend <- as.matrix(distances)[, which.max(colSums(as.matrix(distances)))]
  tree <- stats::as.dendrogram(stats::hclust(distances, "average"))
  stats::order.dendrogram(stats::reorder(tree, trend, mean))
}
