#' Plot F-statistics
#'
#' Draws the rows of [f3()], [f4()] or [qpf4ratio()] as a sorted forest plot, and those of [f2()] or
#' [fst()] as a heat map.
#'
#' In a forest plot, thick bars reach one standard error each way and thin bars three. A point is
#' solid if its thin bar misses zero. Rows are named by the populations that vary. If the same rows
#' recur for a few targets, each target gets a panel. f3(A; B, C) and f3(A; C, B) are drawn once.
#'
#' A heat map puts similar populations together, by average-linkage clustering. From about 25
#' populations, or 15 with long names, it needs a page's width. Past 100 it has no names.
#'
#' Rows and populations without an estimate are left out, and the caption says so.
#'
#' You can choose rows first, with `[` or with dplyr's `filter()` and `slice_max()`. `group_by()`
#' turns the result into a plain table, which can't be plotted; `semi_join(result, chosen)` gives
#' the chosen rows back as a result.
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
    forest = statistics_forest(rows[is_known, ], pops[is_known, ], name, n),
    heatmap = heat_map(rows$est[is_known], pops[is_known, ], name)
  )
  figure + plot_caption(unknown_notes(pops, is_known), after = figure)
}

#' @rdname autoplot.popgeom_fstats
#' @export
plot.popgeom_fstats <- function(x, ...) plot.popgeom_pca(x, ...)

# Names the populations that have no estimate at all, and counts the other rows without one.
unknown_notes <- function(pops, is_known) {
  absent <- setdiff(unlist(pops), unlist(pops[is_known, ]))
  is_left <- !is_known & !Reduce(`|`, lapply(pops, `%in%`, absent))
  left <- do.call(paste, c(pops[is_left, varying_columns(pops)], sep = " / "))
  c(
    if (length(absent)) sprintf("No estimate for %s.", first_few(absent)),
    if (any(is_left)) {
      sprintf("No estimate for %s: %s.", count_of(sum(is_left), "row"), first_few(left, 1))
    }
  )
}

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

statistics_forest <- function(rows, pops, name, n) {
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
  rows$name <- stats::reorder(in_order(roles$name), rows$est)
  rows$panel <- if (nlevels(roles$panel) > 1) roles$panel
  reach <- significant_z * rows$se
  rows[c("low", "high")] <- list(rows$est - reach, rows$est + reach)
  rows$is_solid <- !is.na(reach) & abs(rows$est) > reach
  zero <- zero_line("x", c(rows$est, rows$low, rows$high, if (ncol(pops) == 4) 0))
  forest_plot(rows, family_name(pops, roles$varies, name), zero, n, labels = plain_ticks) +
    ggplot2::labs(y = roles$title) +
    plot_caption(if (!all(is.na(rows$se))) "Bars: 1 and 3 standard errors. Solid: |z| > 3.")
}

# The |z| past which an F-statistic is commonly taken to differ from zero.
significant_z <- 3

# Each row's `name` and `panel`, the `title` of the names, and the columns in which it `varies`.
forest_roles <- function(pops, most_panels = 8) {
  varies <- which(varying_columns(pops))
  if (!length(varies)) varies <- ncol(pops)
  letters <- place_letters[seq_along(varies)]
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
    name = ifelse(copy > 1, sprintf("%s (%d)", name, copy), name), panel = panel, varies = varies,
    title = paste0("Population", if (sum(is_main) > 1) "s", " ", toString(letters[is_main]))
  )
}
