# Legends and colour bars. They stand below the panel, and fit a journal's column of 89 mm.

# Colour and shape scales, with one legend, for a plot that maps both to `groups`. The `colours` and
# `shapes` are dealt to the `known` groups in turn.
group_scales <- function(groups, name = NULL, colours = plot_colours, shapes = plot_shapes,
                         known = NULL) {
  groups <- if (is.factor(groups)) levels(droplevels(groups)) else unique(groups[!is.na(groups)])
  scale <- function(aesthetic, values, unknown, ...) {
    ggplot2::scale_discrete_manual(
      aesthetic,
      values = cycled(values, known %||% groups), breaks = groups, na.value = unknown,
      guide = key_legend(groups, ...)
    )
  }
  list(
    scale("colour", colours, "grey60", override.aes = list(alpha = 1, size = 1.7)),
    scale("shape", shapes, 4), ggplot2::labs(colour = name, shape = name)
  )
}

# A legend with as many columns as fit.
key_legend <- function(keys, ...) {
  n <- length(keys)
  size <- if (n > 36) 5.5 else if (n > 12) 6 else 7.5
  key <- 0.42 * size
  widths <- key + 2 + nchar(keys, "width") * letter_width(size)
  fits <- vapply(seq_len(n), function(n_rows) {
    sum(tapply(widths, (seq_len(n) - 1) %/% n_rows, max)) <= 80
  }, NA)
  n_rows <- min(which(fits), n)
  ggplot2::guide_legend(
    nrow = if (n_rows > 1 || n > 5) n_rows, label.theme = ggplot2::element_text(size = size),
    keywidth = ggplot2::unit(key, "mm"), keyheight = ggplot2::unit(key, "mm"),
    title.position = if (sum(widths) < 35) "left" else "top", ...
  )
}

# A scale for numbers, or for days since 1970 if `is_date`.
number_scale <- function(aesthetic, is_date = FALSE, guide = colour_bar(), ...) {
  as_date <- function(days) as.Date(days, origin = "1970-01-01")
  ggplot2::scale_colour_viridis_c(
    aesthetics = aesthetic, end = 0.95, guide = guide, ...,
    breaks = if (is_date) function(limits) bar_breaks(as_date(limits), 3) else bar_breaks,
    labels = if (is_date) function(at) date_ticks(as_date(at)) else plain_ticks
  )
}

colour_bar <- function() {
  ggplot2::guide_colourbar(
    order = 1, barwidth = 9, barheight = 0.5, title.position = "top", direction = "horizontal"
  )
}

# At most `most` round values within `limits`. More would run together.
bar_breaks <- function(limits, most = 4) {
  at <- pretty(limits)
  at <- as.numeric(at[at >= limits[[1]] & at <= limits[[2]]])
  if (length(at)) at[seq(1, length(at), ceiling(length(at) / most))] else as.numeric(limits)
}

# Without the day, or the month too, if all are the first.
date_ticks <- function(dates) {
  text <- format(dates)
  for (part in c("day", "month")) {
    if (all(endsWith(text, "-01"), na.rm = TRUE)) text <- sub("-01$", "", text)
  }
  text
}

# A point grows with the share of the SNPs that it observes. The smallest still shows its shape.
fraction_scale <- function(fraction, size) {
  keys <- unique(pmax(round(seq(min(fraction), max(fraction), length.out = 3), 2), 0.01))
  look <- list(shape = 1, alpha = 1, stroke = 0.3)
  scale <- ggplot2::scale_size(
    range = size * c(0.35, 1.3), limits = c(0, max(keys, fraction)), breaks = keys,
    labels = percent_ticks, guide = ggplot2::guide_legend(order = 3, override.aes = look)
  )
  list(scale, ggplot2::labs(size = "Observed"))
}
