# From a fit and the user's arguments to one frame of the rows to draw.

#' The rows of a fit and those of `projected`, as one frame
#'
#' @return Their own columns, over which these are written: `x`, `y` (NA if the row can't be drawn),
#'   `id`, `pop`, `fraction`, `is_front`, `is_ringed`, `value` (what `colour` asks for), `is_date`
#'   and `panel`. The attribute `title` names the values.
#' @noRd
score_points <- function(fit, projected, pcs, colour, facet) {
  base <- fit[["source"]] %||% fit
  columns <- colnames(fit$scores)[pcs]
  frame <- named_rows(as.data.frame(fit), base[["groups"]])
  frame[frame$id %in% astray_points(fit, pcs), columns] <- NA
  is_front <- in_front(base)
  if (!is.null(projected)) {
    if (!is.data.frame(projected) || !all(c("pop", columns) %in% names(projected))) {
      fail("argument", "{.arg projected} must be a result of {.fn predict} with
                        {.field {c('pop', columns)}}.")
    }
    added <- named_rows(as.data.frame(projected))
    is_twice <- added$pop %in% frame$pop[is_front]
    frame <- data.table::setDF(data.table::rbindlist(list(frame, added), fill = TRUE))
    is_front <- c(is_front, rep(TRUE, nrow(added)))
  }
  shown <- colour_values(frame, colour, fit)
  panel <- facet_panels(frame, facet, is_front | !any(is_front))
  pop <- replace(frame$pop, is.na(frame$pop), unlabelled)
  if (!is.null(projected)) {
    twice <- nrow(fit$rows) + which(is_twice)
    pop[twice] <- paste(pop[twice], "(projected)")
  }
  fraction <- frame[["fraction"]] %||% rep(1, nrow(frame))
  frame[c("x", "y", "pop", "fraction", "is_front", "value", "panel")] <- list(
    frame[[columns[[1]]]], frame[[columns[[2]]]], in_order(pop),
    replace(fraction, is.na(fraction), 1), is_front, shown$values, panel
  )
  frame$is_ringed <- seq_along(pop) %in% which(!(base[["shapes_axes"]] %||% TRUE)) & !is_front
  frame$is_date <- inherits(frame$value, "Date")
  if (frame$is_date[[1]]) frame$value <- as.numeric(frame$value)
  structure(frame, title = shown$title)
}

unlabelled <- "unlabelled"

# Gives each row an `id` and a `pop`. `groups` are the populations of an F2 PCA of individuals.
named_rows <- function(frame, groups = NULL) {
  frame$id <- as_text(frame[["id"]] %||% frame$pop)
  frame$pop <- as_text(if (is.null(groups)) frame$pop else groups[frame$id])
  frame
}

in_front <- function(fit) {
  if (inherits(fit, "popgeom_aspca")) {
    return(fit$masked | is_projected(fit))
  }
  fit$rows$pop %in% fit[["projected"]]
}

# The `values` that colour shows, numbers, dates or a factor, and their `title`.
colour_values <- function(frame, colour, fit) {
  if (is.null(colour)) {
    return(list(values = rep(NA, nrow(frame))))
  }
  if (is.null(names(colour)) && is.numeric(colour) && length(colour) == 1) {
    check_number(colour, min = 1, max = ncol(fit$scores), whole = TRUE)
    return(list(values = frame[[colnames(fit$scores)[[colour]]]], title = pc_titles(fit, colour)))
  }
  shown <- row_values(frame, colour)
  if (all(is.na(shown$values))) fail("argument", "{.arg colour} has no value for any row.")
  shown
}

# The `values` of a column, or of a vector, for each row; and their `title`. That is the name as it
# was typed, since a column of the AADR can have a name of 120 letters.
row_values <- function(frame, what, arg = caller_arg(what)) {
  is_column <- rlang::is_string(what) && is.null(names(what))
  known <- if (is_column) frame[[match_column(what, names(frame))]] else what
  if (is.list(what)) known <- unlist(what)
  at <- if (is.null(names(what))) {
    if (length(known) == nrow(frame)) seq_along(known)
  } else {
    keys <- as_text(names(known))
    data.table::fcoalesce(match(frame$id, keys), match(frame$pop, keys))
  }
  if (!is.atomic(known) || all(is.na(at))) {
    fail("argument", c(
      "{.arg {arg}} must name a column, or be a vector named by population or sample.",
      i = "A vector without names needs a value for each of the {nrow(frame)} rows."
    ))
  }
  title <- if (is_column) as.character(cli::ansi_strtrim(as_text(what), 40, "..."))
  list(values = unname(scale_values(known)[at]), title = title)
}

# `x` as numbers, dates or a factor.
scale_values <- function(x) {
  if (inherits(x, "POSIXt")) x <- as.Date(format(x, "%Y-%m-%d"))
  if (!is.numeric(x) && !inherits(x, c("factor", "Date"))) x <- in_order(as_text(x))
  replace(x, is.infinite(x), NA)
}

# The panel of each row that `is_split`. The others get NA, and are drawn in every panel.
facet_panels <- function(frame, facet, is_split, most = 64) {
  if (is.null(facet)) {
    return(factor(character(nrow(frame))))
  }
  shown <- row_values(frame, facet)
  values <- replace(shown$values, !is_split, NA)
  if (all(is.na(values))) fail("argument", "{.arg facet} has no value for the rows to be split.")
  if (!is.factor(values)) values <- numeric_panels(values, shown$title)
  panels <- c(levels(droplevels(values)), "unknown")
  values <- replace(as.character(values), is_split & is.na(values), "unknown")
  panel <- factor(values, intersect(panels, values))
  if (nlevels(panel) > most) {
    fail("limit", "Can't draw {nlevels(panel)} panels. Give {.arg facet} at most {most} values.")
  }
  panel
}

# A panel for each number or date if there are few, and otherwise for each quartile.
numeric_panels <- function(values, title) {
  at <- as.numeric(values)
  quartiles <- stats::quantile(at, 1:3 / 4, na.rm = TRUE)
  if (length(unique(at)) > 9) at <- findInterval(at, quartiles, left.open = TRUE)
  ranges <- tapply(values, at, function(each) {
    ends <- if (is.numeric(each)) signif(range(each), 5) else range(each)
    paste(unique(as_text(ends)), collapse = " to ")
  })
  factor(at, labels = trimws(paste(title, ranges)))
}
