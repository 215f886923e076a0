#' Plot F-statistics
#'
#' Shows the rows of [f3()], [f4()] or [qpf4ratio()] as a sorted forest plot, and those of [f2()] or
#' [fst()] as a heat map. You can filter the result first, with `[` or dplyr.
#'
#' In a forest plot, thick bars reach one standard error each way and thin bars three. A point is
#' solid if its thin bar misses zero. Rows are named by the populations that vary. If the same rows
#' recur for a few values of the other populations, each of those gets a panel. A statistic that
#' is there twice, as f3(A; B, C) and f3(A; C, B), is drawn once.
#'
#' A heat map puts like populations together, by average-linkage clustering of their rows. Its names
#' need a page's width from about 40 populations, and are left out past 100.
#'
#' A caption counts the rows that have no estimate.
#'
#' @param object,x A result of one of those functions.
#' @param type `"forest"` or `"heatmap"`. A heat map needs two populations that vary, as in
#'   `f3(data, outgroup, pops, pops)`. It is the default for pairs, unless they all share a
#'   population.
#' @param n The most lines of a forest plot, at least 10. With more rows, both ends are named and
#'   the rest are squeezed in between. A line needs about 2 mm of the figure's height.
#' @param ... Passed from `plot()` to `autoplot()`.
#' @return A ggplot.
#' @examples
#' blocks <- f2_from_geno(popgeom_example("plink"), verbose = FALSE)
#' sources <- c("Alder", "Birch", "Cedar", "Fir", "Willow")
#' autoplot(f4(blocks, "Comet", sources, "Granite", c("Harbor", "Market")))
#' autoplot(f2(blocks))
#' @exportS3Method ggplot2::autoplot popgeom_fstats
autoplot.popgeom_fstats <- function(object, type = NULL, n = 60, ...) {
  check_no_dots(...)
  check_number(n, min = 10)
  value <- if (is.null(object[["alpha"]])) "est" else "alpha"
  n_pops <- max(2, sum(grepl("^pop[1-5]$", union(names(object), names(attr(object, "support"))))))
  columns <- paste0("pop", seq_len(n_pops))
  check_plottable(object, c(columns, value))
  pops <- tibble::as_tibble(lapply(as.list(object)[columns], as_text))
  rows <- tibble::tibble(est = object[[value]], se = object[["se"]] %||% NA_real_)
  is_known <- is.finite(rows$est)
  if (!any(is_known)) fail("data", "Can't plot: no row has an estimate.")
  is_square <- n_pops == 2 && is.null(shared_pop(pops))
  type <- check_choice(type %||% if (is_square) "heatmap" else "forest", c("forest", "heatmap"))
  name <- statistic_symbol(object, n_pops)
  figure <- switch(type,
    forest = forest_plot(rows[is_known, ], pops[is_known, ], name, n),
    heatmap = heat_map(rows$est, pops, name)
  )
  unknown <- do.call(paste, c(pops[!is_known, varying_columns(pops)], sep = "/"))
  figure + plot_caption(c(figure$labels$caption, if (!all(is_known)) {
    sprintf("No estimate for %s: %s.", count_of(sum(!is_known), "row"), first_few(unknown))
  }))
}

#' @rdname autoplot.popgeom_fstats
#' @export
plot.popgeom_fstats <- function(x, ...) plot.popgeom_pca(x, ...)

# A population that is in every one of `pairs`, or NULL.
shared_pop <- function(pairs) {
  Find(function(pop) all(pairs[[1]] == pop | pairs[[2]] == pop), unlist(pairs[1, ]))
}

statistic_symbol <- function(result, n_pops) {
  if (identical(attr(result, "scale", exact = TRUE), "D")) {
    return("D")
  }
  attr(result, "statistic", exact = TRUE) %||% c("Estimate", "f3", "f4", "f4 ratio")[[n_pops - 1]]
}

# The columns of populations that can change places without changing the statistic.
symmetric_columns <- function(pops) if (ncol(pops) <= 3) ncol(pops) - 1:0

forest_plot <- function(rows, pops, name, n) {
  pair <- symmetric_columns(pops)
  if (!is.null(pair)) {
    sides <- list(do.call(pmin, pops[pair]), do.call(pmax, pops[pair]))
    is_first <- data.table::rowidv(unname(c(sides, pops[-pair], list(signif(rows$est, 10))))) == 1
    rows <- rows[is_first, ]
    pops <- pops[is_first, ]
    hub <- shared_pop(pops[pair])
    if (length(hub) && all(varying_columns(pops[pair]))) {
      is_turned <- pops[[pair[[1]]]] != hub
      pops[is_turned, pair] <- pops[is_turned, rev(pair)]
    }
  }
  roles <- forest_roles(pops)
  rows[c("name", "panel")] <- roles[c("name", "panel")]
  places <- forest_places(levels(stats::reorder(in_order(rows$name), rows$est)), n)
  at <- match(rows$name, places$names)
  rows$y <- places$y[at]
  rows$weight <- ifelse(places$is_named[at], 1, 0.3)
  rows$is_clear <- !is.na(rows$se) & abs(rows$est) > significant_z * rows$se
  blue <- plot_colours[["blue"]]
  bars <- function(n_errors, width) {
    ends <- ggplot2::aes(
      xmin = .data$est - n_errors * .data$se, xmax = .data$est + n_errors * .data$se,
      linewidth = width * .data$weight^2
    )
    ggplot2::geom_linerange(ends, colour = blue, na.rm = TRUE)
  }
  reach <- significant_z * replace(rows$se, is.na(rows$se), 0)
  is_paneled <- nlevels(rows$panel) > 1
  text_size <- min(8, max(5, 230 / length(places$breaks)))
  ggplot2::ggplot(rows, ggplot2::aes(.data$est, .data$y)) +
    zero_line("x", c(rows$est - reach, rows$est + reach, if (ncol(pops) == 4) 0)) +
    bars(significant_z, 0.25) +
    bars(1, 0.8) +
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$is_clear, size = text_size / 5 * .data$weight),
      shape = 21, colour = blue, stroke = 0.35
    ) +
    ggplot2::scale_fill_manual(values = c(`TRUE` = blue, `FALSE` = "white"), guide = "none") +
    ggplot2::scale_size_identity() +
    ggplot2::scale_linewidth_identity() +
    (if (is_paneled) ggplot2::facet_wrap(ggplot2::vars(.data$panel), ncol = 4)) +
    x_axis(labels = plain_ticks, breaks = if (is_paneled) inner_breaks else ggplot2::waiver()) +
    ggplot2::scale_y_continuous(
      breaks = places$breaks, labels = places$labels, expand = ggplot2::expansion(add = 0.7)
    ) +
    ggplot2::labs(x = statistic_title(name, roles$shared), y = roles$title) +
    plot_caption(if (!all(is.na(rows$se))) "Bars: 1 and 3 standard errors. Solid: |z| > 3.") +
    theme_popgeom() +
    ggplot2::theme(
      panel.grid.major.y = ggplot2::element_line(colour = "grey94", linewidth = 0.25),
      panel.spacing = ggplot2::unit(6, "pt"), axis.text.y = ggplot2::element_text(size = text_size),
      axis.text.x = ggplot2::element_text(size = if (is_paneled) 6 else 8),
      axis.title = ggplot2::element_text(size = 8.5), strip.text = ggplot2::element_text(size = 7.5)
    )
}

# The |z| past which an F-statistic is commonly taken to differ from zero.
significant_z <- 3

# Each row's `name` and `panel`, the `title` of the names, and the populations that all rows have
# `shared`, with letters for those that vary.
forest_roles <- function(pops, most_panels = 8) {
  varies <- which(varying_columns(pops))
  if (!length(varies)) varies <- ncol(pops)
  letters <- c("X", "Y", "Z", "W", "V")[seq_along(varies)]
  joined <- function(columns) do.call(paste, c(unname(pops[columns]), sep = ", "))
  is_main <- seq_along(varies) == which.max(lengths(lapply(pops[varies], unique)))
  panel <- in_order(if (all(is_main)) character(nrow(pops)) else joined(varies[!is_main]))
  # Panels help only if their rows recur, so that most of the grid is filled.
  n_cells <- nlevels(panel) * length(unique(joined(varies[is_main])))
  if (nlevels(panel) > most_panels || nrow(pops) <= n_cells / 2) {
    is_main[] <- TRUE
    panel <- in_order(character(nrow(pops)))
  }
  levels(panel) <- paste(toString(letters[!is_main]), "=", levels(panel))
  name <- joined(varies[is_main])
  # Rows that were bound from several results may repeat a statistic.
  copy <- data.table::rowid(name, panel)
  list(
    name = ifelse(copy > 1, sprintf("%s (%d)", name, copy), name), panel = panel,
    title = toString(letters[is_main]), shared = replace(unlist(pops[1, ]), varies, letters)
  )
}

# Such as "f4(Mbuti, X; French, Han)".
statistic_title <- function(name, pops) {
  before <- seq_len(c(2, 1, 2, 2)[[length(pops) - 1]])
  sides <- c(toString(pops[before]), if (length(pops) > 2) toString(pops[-before]))
  sprintf("%s(%s)", name, paste(sides, collapse = if (sum(nchar(pops)) > 36) ";\n" else "; "))
}

# The height `y` of each of the sorted `names`, whether it `is_named`, and the axis' `breaks` and
# `labels`. Past `n` names, those in the middle share the height of `band` lines.
forest_places <- function(names, n, band = 8) {
  rank <- seq_along(names)
  is_named <- length(names) <= n | pmin(rank, rev(rank)) <= (n - band) / 2
  height <- ifelse(is_named, 1, band / sum(!is_named))
  y <- cumsum(height) - height / 2
  more <- if (!all(is_named)) sprintf("(%s)", count_of(sum(!is_named), "more", "more"))
  list(
    names = names, y = y, is_named = is_named,
    breaks = c(y[is_named], if (length(more)) mean(y[!is_named])), labels = c(names[is_named], more)
  )
}
