# Which populations and samples the plot of scores names, and where.

# The `layers` that name populations at their centres, and a `note` on those that are too many.
# `bold` are always named, and names keep off the segments in `avoid`.
point_names <- function(sets, labels, bold, avoid) {
  rows <- lapply(sets, `[[`, "rows")
  if (is.character(labels) || is.factor(labels)) {
    labels <- as_text(labels)
    known <- unlist(lapply(rows, function(each) c(levels(each$pop), each$id)))
    match_known(labels, unique(known), "population or sample")
  } else if (!is.null(labels)) {
    check_flag(labels)
  }
  named <- lapply(sets, set_names, labels, bold)
  counts <- vapply(named, function(each) length(unique(each$label)), 0)
  is_cut <- logical(length(sets))
  if (is.null(labels)) {
    is_cut[order(counts)] <- cumsum(sort(counts)) > most_named
    # The names of many groups in front would crowd out those of the references.
    is_coloured <- vapply(sets, function(set) set$role == "front" && set$is_coloured, NA)
    is_cut <- is_cut | (is_coloured & counts > 20 & length(sets) > 1)
  }
  named[is_cut] <- lapply(named[is_cut], function(each) each[each$face == "bold", ])
  list(
    layers = name_layers(named, sets, avoid),
    note = c(
      if (any(unlist(lapply(named, `[[`, "has_star")))) "Stars mark the means of populations.",
      if (any(is_cut)) too_many_to_name(sum(counts[is_cut]))
    )
  )
}

# A frame of the names that one set asks for: `x`, `y`, `label`, `face`, `shade`, `panel`, and
# whether its place `has_star`, which marks a mean that no other symbol does.
set_names <- function(set, labels, bold) {
  rows <- set$rows
  rows$panel <- rows[["panel"]] %||% NA
  pops <- if (isTRUE(labels) || (is.null(labels) && !set$listed)) levels(rows$pop) else labels
  chosen <- rows[rows$pop %in% setdiff(c(pops, bold), unlabelled), ]
  samples <- rows[rows$id %in% setdiff(c(labels, bold), rows$pop), ]
  samples$pop <- samples$id
  rows <- rbind(chosen, samples)
  named <- group_centres(rows, group_numbers(rows$pop, rows$panel))
  named$label <- as.character(named$pop)
  named$face <- ifelse(named$label %in% bold, "bold", "plain")
  named$has_star <- named$n > 1 & (set$is_coloured | set$style %in% c("points", "dots"))
  named
}

# Draws `named`, which has a frame from set_names() for each of `sets`. A name has its points'
# colour if the colour scale gives them one, and keeps clear of a sample of all points.
name_layers <- function(named, sets, avoid) {
  if (!sum(vapply(named, nrow, 0))) {
    return(NULL)
  }
  parts <- Map(label_rows, named, sets)
  if (!is.null(avoid)) {
    parts$lines <- data.frame(dots_along(avoid), has_star = FALSE, shade = NA, panel = NA)
  }
  panels <- unlist(lapply(sets, function(set) levels(set$rows[["panel"]])))
  labels <- in_every_panel(do.call(rbind, parts), panels)
  is_tinted <- !all(is.na(labels$shade))
  mapping <- if (is_tinted) ggplot2::aes(colour = .data$shade)
  ink <- if (!is_tinted) list(colour = "grey15")
  list(
    if (any(labels$has_star)) {
      rlang::exec(
        ggplot2::geom_point, mapping, labels[labels$has_star, ], !!!ink,
        shape = 8, size = 1.3, stroke = 0.4, show.legend = FALSE
      )
    },
    rlang::exec(repel_labels, labels, c(mapping, ggplot2::aes(fontface = .data$face)), !!!ink)
  )
}

# A set's `names`, followed by some of its points with empty labels, which the names keep off.
label_rows <- function(names, set) {
  is_tinted <- set$role != "front" && is.factor(names$shade) && !set$is_single
  # Many names would be driven far from their centres if they had to keep off their own points.
  n_avoided <- if (set$role == "back" && nrow(names) > 20 && !set$is_single) 0 else 400
  rows <- set$rows[evenly_spaced(seq_len(nrow(set$rows)), n_avoided), ]
  blank <- function(values, fill) c(values, rep(fill, nrow(rows)))
  data.frame(
    x = c(names$x, rows$x), y = c(names$y, rows$y), label = blank(names$label, ""),
    face = blank(names$face, "plain"), has_star = blank(names$has_star, FALSE),
    shade = blank(if (is_tinted) as.character(names$shade) else rep(NA, nrow(names)), NA),
    panel = c(as.character(names$panel), as.character(rows[["panel"]] %||% rep(NA, nrow(rows))))
  )
}

# Repeats the rows without a panel in each of `panels`.
in_every_panel <- function(rows, panels) {
  is_shared <- is.na(rows$panel)
  shared <- rows[rep(which(is_shared), length(panels)), ]
  shared$panel <- rep(panels, each = sum(is_shared))
  rows <- rbind(rows[!is_shared, ], shared)
  rows$panel <- factor(rows$panel, panels)
  rows
}
