# The verdicts of check_leakage().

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
