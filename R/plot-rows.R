# From a fit and the user's arguments to one frame of the rows to draw.

#' The rows of a fit and those of `projected`, as one frame
#'
#' @return Their own columns, over which these are written: `x`, `y` (NA if the row can't be drawn),
#'   `id`, `pop`, `fraction`, `is_front`, `value` (what `colour` asks for) and `panel`. The
#'   attribute `title` names the values.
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
  if (inherits(fit, "popgeom_aspca")) fit$masked | is_projected(fit) else logical(nrow(fit$rows))
}

# The `values` that colour shows, numbers or a factor, and their `title`.
colour_values <- function(frame, colour, fit) {
  if (is.null(colour)) {
    return(list(values = rep(NA, nrow(frame))))
  }
  if (is.null(names(colour)) && is.numeric(colour) && length(colour) == 1) {
    check_number(colour, min = 1, max = ncol(fit$scores), whole = TRUE)
    title <- sub(" (?=\\(\\S+$)", "\n", pc_titles(fit, colour), perl = TRUE)
    return(list(values = frame[[colnames(fit$scores)[[colour]]]], title = title))
  }
  shown <- row_values(frame, colour)
  if (all(is.na(shown$values))) fail("argument", "{.arg colour} has no value for any row.")
  shown
}

# The `values` of a column, or of a vector, for each row; and their `title`.
row_values <- function(frame, what, arg = caller_arg(what)) {
  title <- if (rlang::is_string(what) && is.null(names(what))) match_column(what, names(frame))
  known <- if (!is.null(title)) frame[[title]] else if (is.list(what)) unlist(what) else what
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
  list(values = unname(numbers_or_factor(known)[at]), title = title)
}

# Dates become years.
numbers_or_factor <- function(x) {
  if (inherits(x, c("Date", "POSIXt"))) x <- 1970 + as.numeric(as.Date(x)) / 365.2425
  if (!is.numeric(x) && !is.factor(x)) x <- in_order(as_text(x))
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
  if (is.numeric(values)) values <- numeric_panels(values, shown$title)
  panels <- c(levels(droplevels(values)), "unknown")
  values <- replace(as.character(values), is_split & is.na(values), "unknown")
  panel <- factor(values, intersect(panels, values))
  if (nlevels(panel) > most) {
    fail("limit", "Can't draw {nlevels(panel)} panels. Give {.arg facet} at most {most} values.")
  }
  panel
}

# A panel for each number if there are few, and otherwise for each quartile.
numeric_panels <- function(values, title) {
  is_few <- length(unique(values)) <= 9
  quartiles <- stats::quantile(values, 1:3 / 4, na.rm = TRUE)
  panel <- factor(if (is_few) values else findInterval(values, quartiles, left.open = TRUE))
  ranges <- tapply(values, panel, function(each) {
    paste(unique(as_text(signif(range(each), 5))), collapse = " to ")
  })
  levels(panel) <- trimws(paste(title, ranges))
  panel
}

# The points outside the axes of an F2 PCA whose errors would reach across the whole plot.
astray_points <- function(fit, pcs) {
  if (!is.null(fit[["source"]])) {
    return(astray_points(fit$source, 1:2))
  }
  if (all(fit[["shapes_axes"]]) || max(pcs) > NROW(fit[["covariance"]])) {
    return(NULL)
  }
  errors <- score_errors(fit$covariance, nrow(fit$scores))
  extent <- max(diff(apply(fit$scores[fit$shapes_axes, pcs], 2, range)))
  is_wide <- 4 * pmax(errors[, pcs[[1]]], errors[, pcs[[2]]]) > extent
  (fit$rows[["id"]] %||% fit$rows$pop)[!fit$shapes_axes & is_wide]
}
