# The verdicts and the plot of check_leakage().

#' @export
print.popgeom_leakage <- function(x, ...) {
  if (has_leakage_columns(x)) {
    heading <- paste("The pull of other ancestries on", kept_tracts(attr(x, "design")))
    verdicts <- unlist(lapply(split(x, in_order(x$pop)), leakage_verdict))
    caveat <- "A pull is net. Miscalls that resemble the kept ancestry give none, so it does not
      bound their share."
    if (length(verdicts)) writeLines(c(heading, verdicts, "", strwrap(caveat), ""))
  }
  NextMethod()
}

has_leakage_columns <- function(x) {
  columns <- c(
    "pop", "from", "trim", "min_posterior", "pull", "se", "z", "shift_z", "explained", "relative"
  )
  !is.null(attr(x, "design")) && all(columns %in% names(x))
}

is_as_called <- function(x) x$trim == "none" & x$min_posterior == 0

# The lines on the rows of one population; NULL if the calls as they are were filtered out.
leakage_verdict <- function(rows) {
  called <- rows[is_as_called(rows), ]
  if (!nrow(called)) {
    return(NULL)
  }
  findings <- vapply(seq_len(nrow(called)), function(i) {
    describe_pull(called[i, ], rows[rows$from == called$from[[i]] & rows$trim != "none", ])
  }, "")
  offset <- if (!is.na(called$explained[[1]])) {
    sprintf("Pulls explain %.0f%% of its offset from the sources.", 100 * called$explained[[1]])
  }
  paragraphs <- c(findings, offset, large_pull_note(called))
  c("", rows$pop[[1]], strwrap(paragraphs, indent = 2, exdent = 4))
}

# `called` is one row, of the calls as they are, and `trimmed` are those of its trims.
describe_pull <- function(called, trimmed) {
  if (is.na(called$z)) {
    cause <- if (is.na(called$relative)) {
      "no reference is of the kept ancestry"
    } else if (is.na(called$pull)) {
      "no reference or tracts can stand for it"
    } else {
      "too few blocks of SNPs have the tracts"
    }
    return(sprintf("Can't tell for %s, as %s.", called$from, cause))
  }
  is_pulled <- abs(called$z) >= clear_z
  way <- "No clear pull towards"
  if (is_pulled) way <- if (called$pull > 0) "Pulled towards" else "Pushed away from"
  trimmed <- trimmed[!is.na(trimmed$shift_z), ]
  clearest <- trimmed[which.max(abs(trimmed$shift_z)), ]
  causes <- "may come from the calls, old gene flow, or a panel that lacks the source."
  cause <- if (isTRUE(abs(clearest$shift_z) >= clear_z)) {
    c(
      sprintf(
        "The ends of tracts differ from their cores (z = %.1f): a trim of %s moves the pull to
         %s. That points to the calls, unless short tracts come from an older wave of admixture.",
        clearest$shift_z, clearest$trim, percent(clearest$pull)
      ),
      if (abs(clearest$z) >= clear_z) paste("The pull that is left", causes)
    )
  } else if (is_pulled) {
    paste(if (nrow(trimmed)) "No trim clearly shifts it, so it" else "It", causes)
  }
  size <- sprintf("(%s, SE %s).", percent(called$pull), percent(called$se))
  paste(c(way, called$from, size, cause), collapse = " ")
}

#' @rdname check_leakage
#' @param object A result of `check_leakage()`. The plot shows the pull under each mask,
#'   with its 95% interval.
#' @exportS3Method ggplot2::autoplot popgeom_leakage
autoplot.popgeom_leakage <- function(object, ...) {
  check_no_dots(...)
  if (!has_leakage_columns(object) || all(is.na(object$pull))) {
    fail("data", "Can't plot: {.arg object} has no estimate of a pull.")
  }
  design <- attr(object, "design")
  shown <- leakage_series(object, design)
  unknown <- setdiff(object$from, shown$from)
  dodge <- ggplot2::position_dodge(0.4)
  se <- replace(shown$se, is.na(shown$se), Inf)
  shown[c("low", "high")] <- interval_ends(shown$pull, se, c(-Inf, Inf))
  ggplot2::ggplot(shown, ggplot2::aes(
    .data$step, .data$pull,
    colour = .data$from, shape = .data$from, group = .data$from
  )) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60", linewidth = 0.3) +
    ggplot2::geom_line(position = dodge, linewidth = 0.3) +
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$low, ymax = .data$high), position = dodge) +
    ggplot2::geom_point(position = dodge, size = 2) +
    ggplot2::facet_grid(pop ~ series, scales = "free_x", space = "free_x", switch = "x") +
    x_axis(scale = ggplot2::scale_x_discrete) +
    ggplot2::scale_y_continuous(labels = percent_ticks) +
    group_scales(shown$from, "Towards") +
    ggplot2::labs(x = NULL, y = paste("Pull on", kept_tracts(design))) +
    plot_caption(c(
      "Bars are 95% intervals.",
      if (length(unknown)) paste0("No pull can be estimated for ", toString(unknown), ".")
    )) +
    theme_popgeom(legend = "top") +
    ggplot2::theme(strip.placement = "outside")
}

# The rows to draw. The calls as they are start both the trims and the thresholds.
leakage_series <- function(x, design) {
  x <- as.data.frame(x)[!is.na(x$pull), ]
  has_thresholds <- any(x$min_posterior > 0)
  trims <- x[x$min_posterior == 0 & (any(x$trim != "none") || !has_thresholds), ]
  thresholds <- x[x$trim == "none" & has_thresholds, ]
  steps <- as.character(thresholds$min_posterior)
  shown <- rbind(trims, thresholds)
  shown$step <- factor(c(trims$trim, steps), unique(c(design$trims, sort(steps))))
  shown$series <- factor(rep(1:2, c(nrow(trims), length(steps))), 1:2, c("Trim", "Least posterior"))
  shown$pop <- in_order(shown$pop)
  shown
}
