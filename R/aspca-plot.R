#' Plot an ancestry-specific PCA
#'
#' @param object A fit from [aspca()].
#' @param type What to show:
#' * `"scores"`: two PCs on equal scales (`"fraction"` if there is only one).
#'   References are a pale background, named at their centres.
#'   Masked and projected rows stand in front, sized by the fraction that they observe.
#'   Only this type uses `ellipses`, `colour` and `labels`.
#' * `"scree"`: the share of variance on each PC.
#' * `"loadings"`: loadings along the genome. A peak means that one region, not the whole genome,
#'   drives a PC. Of more than 20,000 SNPs, those that others would cover are left out.
#' * `"fraction"`: scores against the observed fraction. Noise widens towards the left; a trend
#'   suggests that the masks, or miscalled ancestry, drive a PC.
#' * `"cost"`: the cost and learning rate of each iteration of `method = "pcamask"`.
#' @param pcs The PCs to show: two for `"scores"`.
#' @param ellipses Whether to draw 95% confidence ellipses around the rows in front. The fit needs
#'   `se = TRUE`.
#' @param colour A named vector that gives each reference population a group, such as its region.
#'   Colour then shows the groups, and a colour scale that you add applies to them.
#' @param labels `TRUE`, `FALSE`, or the populations to name, up to 100. `TRUE` names the
#'   references, and the populations in front if they are too many for a legend.
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' fit <- aspca(
#'   popgeom_example("vcf"), popgeom_example("msp"),
#'   keep = "Stone", pops = popgeom_example("samples"),
#'   panel = c("Flint", "Granite", "Marble"), k = 2
#' )
#' autoplot(fit)
#' autoplot(fit, "fraction")
#' @exportS3Method ggplot2::autoplot popgeom_aspca
autoplot.popgeom_aspca <- function(object, type = "scores", pcs = NULL, ellipses = FALSE,
                                   colour = NULL, labels = TRUE, ...) {
  object <- up_to_date(object)
  check_no_dots(...)
  type <- check_choice(type, c("scores", "scree", "loadings", "fraction", "cost"))
  check_flag(ellipses)
  k <- ncol(object$scores)
  pcs <- pcs %||% seq_len(min(2, k))
  if (!is.numeric(pcs) || length(pcs) == 0 || !all(pcs %in% seq_len(k))) {
    fail("argument", "{.arg pcs} must be whole numbers from 1 to {k}.")
  }
  if (k == 1 && type == "scores") type <- "fraction"
  figure <- switch(type,
    scores = score_plot(object, check_pcs(pcs, object), ellipses, colour, labels %||% TRUE),
    scree = scree_plot(object),
    loadings = loading_plot(object, pcs),
    fraction = fraction_plot(object, pcs),
    cost = cost_plot(object)
  )
  if (type == "cost") {
    return(figure)
  }
  kinds <- kind_caption(object, if (type == "scree") seq_len(k) else pcs)
  figure + plot_caption(c(kinds, figure$labels$caption))
}

in_front <- function(fit) fit$masked | is_projected(fit)

# Relatives are projected too, but belong with the rest of their population.
is_projected <- function(fit) {
  fit$weights == 0 & !fit$rows$id %in% fit$relatives$ids & !(fit[["sparse"]] %||% FALSE)
}

# Populations in the order of the file, which is often that of geography.
plot_frame <- function(fit) {
  frame <- as.data.frame(fit)
  pop <- ifelse(is.na(frame$pop), "unlabelled", frame$pop)
  frame$pop <- in_order(pop)
  frame
}

score_plot <- function(fit, pcs, ellipses, colour, labels) {
  frame <- plot_frame(fit)
  front <- in_front(fit)
  columns <- colnames(fit$scores)[pcs]
  frame$shade <- if (is.null(colour)) frame$pop else reference_groups(frame$pop, colour, !front)
  # Populations that no legend lists are named on the plot.
  named <- !is.na(fit$rows$pop) & (!front | nlevels(droplevels(frame$pop[front])) > 24)
  if (is.character(labels)) labels <- as_text(labels)
  if (is.character(labels)) match_known(labels, fit$rows$pop, "population") else check_flag(labels)
  named <- if (is.character(labels)) fit$rows$pop %in% labels else named & labels
  ggplot2::ggplot(frame, ggplot2::aes(.data[[columns[[1]]]], .data[[columns[[2]]]])) +
    (if (ellipses) row_ellipses(fit, pcs, front | !any(front))) +
    (if (!all(front)) reference_layers(frame[!front, ], columns[[1]], colour, any(front))) +
    (if (any(front)) front_layers(frame[front, ])) +
    reference_labels(frame[named, ], columns, frame[!named, ]) +
    x_axis() +
    ggplot2::labs(colour = NULL) +
    pc_plane(fit, pcs)
}

# Dark enough for text, and too dull to be taken for a row in front.
quiet_colours <- c("#44505C", "#8A6F4D", "#5C7A6B", "#86607A", "#54749B", "#7A7A3D")

# The group of each row, in the order of a factor's levels or else of `colour`.
reference_groups <- function(pop, colour, is_reference) {
  groups <- colour[names(colour) %in% pop[is_reference] & !is.na(colour)]
  if (!length(groups)) fail("argument", "{.arg colour} must be a vector named by population.")
  known <- if (is.factor(groups)) droplevels(groups) else in_order(unlist(groups))
  unname(known[match(pop, names(groups))])
}

reference_layers <- function(references, first_axis, groups, quiet) {
  palette <- if (quiet) quiet_colours else plot_colours
  mapping <- ggplot2::aes(colour = .data$shade, size = .data$fraction)
  look <- list(shape = 16, alpha = if (quiet) 0.35 else 0.6)
  is_sized <- !quiet && min(references$fraction) < 0.8
  if (!is_sized) look$size <- if (nrow(references) > 1500) 0.9 else 1.4
  list(
    rlang::exec(ggplot2::geom_point, mapping, references, !!!look),
    if (is.null(groups)) {
      population_colours(references[[first_axis]], references$pop, palette)
    } else {
      group_colours(levels(references$shade), palette, chroma = if (quiet) 30 else 70)
    },
    if (is_sized) fraction_scale()
  )
}

# Colours that must repeat cycle along the first axis, so that neighbours differ.
population_colours <- function(scores, pop, palette) {
  centre <- tapply(scores, droplevels(pop), stats::median)
  pops <- names(if (length(centre) > length(palette)) sort(centre) else centre)
  ggplot2::scale_colour_manual(values = cycled(palette, pops), guide = "none", na.value = "grey20")
}

# A legend can't repeat a colour, so more groups than the palette has get evenly spaced hues.
group_colours <- function(groups, palette, chroma) {
  n <- length(groups)
  if (n > length(palette)) palette <- grDevices::hcl(360 * (1:n) / n, chroma, rep_len(c(38, 58), n))
  ggplot2::scale_colour_manual(
    values = cycled(palette, groups), breaks = groups, na.value = "grey60",
    guide = ggplot2::guide_legend(order = 3, override.aes = list(alpha = 1, shape = 16, size = 2))
  )
}

# A point's area is the fraction that it observes.
fraction_scale <- function() {
  scale <- ggplot2::scale_size_area(
    max_size = 3, limits = c(0, 1), breaks = c(0.05, 0.25, 0.5, 1),
    labels = c("5%", "25%", "50%", "100%"),
    guide = ggplot2::guide_legend(order = 2, override.aes = list(shape = 1, alpha = 1))
  )
  list(scale, ggplot2::labs(size = "Observed"))
}

# A named ring at each population's median. Names keep clear of a sample of the other points.
reference_labels <- function(references, columns, front, most = 100) {
  pop <- droplevels(references$pop)
  if (nlevels(pop) == 0 || nlevels(pop) > most) {
    return(NULL)
  }
  others <- rbind(references, front)
  others <- others[evenly_spaced(seq_len(nrow(others)), 400), ]
  along <- function(column) c(tapply(references[[column]], pop, stats::median), others[[column]])
  labels <- tibble::tibble(
    x = along(columns[[1]]), y = along(columns[[2]]),
    label = c(levels(pop), character(nrow(others))),
    shade = rep_len(references$shade[match(levels(pop), pop)], length(.data$label))
  )
  list(
    ggplot2::geom_point(
      ggplot2::aes(.data$x, .data$y, colour = .data$shade), labels[nzchar(labels$label), ],
      shape = 21, fill = "white", size = 1.6, stroke = 0.8
    ),
    repel_labels(labels, ggplot2::aes(colour = .data$shade))
  )
}

# Outlined points by population, the largest at the back.
front_layers <- function(front, sized = TRUE) {
  groups <- levels(droplevels(front$pop))
  legend <- function(...) {
    is_useful <- length(groups) <= 24 && !identical(groups, "unlabelled")
    if (is_useful) ggplot2::guide_legend(order = 1, ...) else "none"
  }
  mapping <- ggplot2::aes(fill = .data$pop, shape = .data$pop, size = .data$fraction)
  look <- c(list(colour = "grey10", stroke = 0.25, alpha = 0.85), if (!sized) list(size = 1.6))
  list(
    rlang::exec(ggplot2::geom_point, mapping, front[order(-front$fraction), ], !!!look),
    ggplot2::scale_fill_manual(
      values = cycled(plot_colours[c(2, 1, 3:8)], groups), breaks = groups,
      guide = legend(override.aes = list(size = 2.5))
    ),
    ggplot2::scale_shape_manual(values = cycled(21:25, groups), breaks = groups, guide = legend()),
    ggplot2::labs(fill = NULL, shape = NULL),
    if (sized) fraction_scale()
  )
}

row_ellipses <- function(fit, pcs, shown) {
  if (is.null(fit[["covariance"]])) {
    fail("argument", "Ellipses need standard errors: call {.fn aspca} with {.code se = TRUE}.")
  }
  paths <- ellipse_paths(fit$scores, fit$covariance, pcs)
  unknown <- length(setdiff(which(shown), paths$point))
  list(
    ggplot2::geom_path(
      ggplot2::aes(.data$x, .data$y, group = .data$point), paths[shown[paths$point], ],
      colour = "grey35", linewidth = 0.2, alpha = min(0.7, max(0.12, 2.5 / sqrt(sum(shown))))
    ),
    if (unknown > 0) {
      plot_caption(sprintf("Too uncertain for an ellipse: %s.", count_of(unknown, "row")))
    }
  )
}
