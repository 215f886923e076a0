# The summary of ancestry_sources().

# The data can't pin down a weight whose interval spans more than this.
widest_interval <- 0.5

# More targets than this are counted, and not listed or named.
most_listed <- 12

# A caller that must part two close ancestries gives pulls beyond this.
large_pull <- 0.25

has_sources_columns <- function(x) {
  columns <- c("target", "source", "weight", "se", "closest", "z", "residual", "residual_se")
  !is.null(attr(x, "design")) && all(columns %in% names(x))
}

# Whether no source has been filtered out, so that a summary would be true.
is_whole_mixture <- function(x) {
  has_sources_columns(x) && nrow(x) > 0 &&
    all(table(x$target) == attr(x, "design")$n_sources)
}

subject_of <- function(design) if (length(design$keep)) kept_tracts(design) else "the targets"

kept_tracts <- function(design) paste(paste(design$keep, collapse = " + "), "tracts")

#' @export
print.popgeom_sources <- function(x, ...) {
  if (is_whole_mixture(x)) {
    targets <- unique(x$target)
    heading <- paste("Sources of", subject_of(attr(x, "design")))
    lines <- if (length(targets) > most_listed) {
      c("", strwrap(count_closest(x)))
    } else {
      heading <- paste0(heading, ", with 95% intervals")
      unlist(lapply(targets, function(one) c("", one, describe_mixture(x[x$target == one, ]))))
    }
    writeLines(c(heading, strwrap(pull_notes(x), exdent = 2), lines, ""))
  }
  NextMethod()
}

pull_notes <- function(x) {
  design <- attr(x, "design")
  pulls <- unique(attr(x, "pulls")[c("from", "reference")])
  is_together <- pulls$from %in% design$unresolved
  together <- unresolved_note(design, pulls$reference[is_together])
  pulls <- pulls[!is_together, ]
  stand_in <- ifelse(is.na(pulls$reference), "its own tracts", pulls$reference)
  stand_in <- paste0(" (measured by ", stand_in, ")")
  removed <- paste0(pulls$from, replace(stand_in, which(pulls$from == pulls$reference), ""))
  left <- design$left
  cause <- ifelse(is.na(left), "nothing stands for it", paste("its reference", left, "is a source"))
  c(
    together,
    if (nrow(pulls)) paste0("The pull of ", paste(removed, collapse = " and "), " is removed."),
    if (length(left)) paste0("Any pull of ", names(left), " stays, as ", cause, "."),
    if (hidden_tracts %in% c(pulls$from, names(left), design$unresolved)) {
      "This mask was saved without its calls, so its other ancestries count as one. If there are
       several, that can bias the weights: give `ancestry` and `keep` too."
    }
  )
}

unresolved_note <- function(design, references) {
  if (!length(design$unresolved)) {
    return(NULL)
  }
  other <- paste(design$unresolved, collapse = " + ")
  paste0(
    paste(design$keep, collapse = " + "), " and ", other, " are too close to tell apart on tracts ",
    "this short, so the tracts of both are fitted together. ",
    if (length(references)) {
      paste0(
        "The weights hold only if ", other, " is matched by its references (", toString(references),
        "), which are taken off."
      )
    } else {
      "The weights are those of both."
    }
  )
}

# The ends of the 95% intervals of estimates that lie within `limits`.
interval_ends <- function(est, se, limits = 0:1) {
  margin <- stats::qnorm(0.975) * se
  list(low = pmax(est - margin, limits[[1]]), high = pmin(est + margin, limits[[2]]))
}

# Adding 0 turns a negative zero positive.
with_intervals <- function(names, est, ends) {
  points <- function(share) round(100 * share) + 0
  interval <- sprintf(" (%.0f to %.0f)", points(ends$low), points(ends$high))
  sprintf("%s %.0f%%%s", names, points(est), ifelse(is.na(ends$low), "", interval))
}

# Each set of lines, wrapped beside its name. Empty sets are left out.
labelled_lines <- function(paragraphs) {
  paragraphs <- paragraphs[lengths(paragraphs) > 0]
  labels <- paste0("  ", format(paste0(names(paragraphs), ":")), " ")
  unlist(Map(function(label, lines) {
    indent <- nchar(label, "width")
    width <- max(0.9 * getOption("width") - indent, 30)
    strwrap(lines, width, initial = label, prefix = strrep(" ", indent))
  }, labels, paragraphs), use.names = FALSE)
}

# The lines on the `rows` of one target.
describe_mixture <- function(rows) {
  if (anyNA(rows$weight)) {
    cause <- if (isTRUE(rows[["n"]][1] == 0)) "it has no SNP to use" else "no source fits it"
    return(paste0("  No estimate, as ", cause, "."))
  }
  if (all(is.na(rows$se))) {
    return("  The data can't tell, as its alleles lie in too few blocks of SNPs to give errors.")
  }
  pulls <- attr(rows, "pulls")[attr(rows, "pulls")$target == rows$target[[1]], ]
  labelled_lines(list(
    Weights = describe_weights(rows[order(-rows$weight), ]),
    Closest = describe_closest(rows),
    Removed = describe_removed(pulls, attr(rows, "design")$unresolved),
    Residual = describe_residual(rows$residual[[1]], rows$residual_se[[1]])
  ))
}

describe_weights <- function(rows) {
  ends <- interval_ends(rows$weight, rows$se)
  loose <- rows$source[which(ends$high - ends$low > widest_interval)]
  # Of many sources, most have no weight.
  is_shown <- rows$weight >= 0.005 | seq_along(rows$weight) <= 5
  c(
    with_intervals(rows$source, rows$weight, ends)[is_shown],
    if (length(loose)) paste0("The data can't pin down the weight of ", either_of(loose), ".")
  )
}

either_of <- function(names, most = 5) {
  n_more <- length(names) - most
  if (n_more > 1) names <- c(names[seq_len(most)], paste(n_more, "more"))
  n <- length(names)
  if (n == 1) names else paste(toString(names[-n]), "or", names[[n]])
}

# By row, whether the source is not the closest, and yet not clearly further.
is_tied <- function(rows) !rows$closest & !(rows$z >= clear_z) %in% TRUE

describe_closest <- function(rows) {
  closest <- rows$source[rows$closest][[1]]
  lead <- min(rows$z[!rows$closest])
  if (!any(is_tied(rows))) {
    return(sprintf("%s, which leads by z = %.1f", closest, lead))
  }
  tied <- rows$source[is_tied(rows)][order(rows$z[is_tied(rows)])]
  c(
    paste0("The data can't tell: ", either_of(c(closest, tied)), "."),
    if (!is.na(lead)) {
      shown <- min(lead, clear_z - 0.1)
      sprintf("%s leads by z = %.1f, and %d would be clear.", closest, shown, clear_z)
    }
  )
}

describe_removed <- function(pulls, unresolved) {
  is_together <- pulls$from %in% unresolved
  together <- tapply(pulls$pull[is_together], pulls$from[is_together], sum)
  pulls <- pulls[!is_together, ]
  sizes <- with_intervals(pulls$from, pulls$pull, interval_ends(pulls$pull, pulls$se, c(-Inf, Inf)))
  c(
    sprintf("%s, as %.0f%% of the joint tracts", names(together), 100 * together),
    sprintf("The pull of %s", sizes),
    large_pull_note(pulls)
  )
}

describe_residual <- function(residual, se) {
  c(
    if (!is.na(residual)) sprintf("f2 = %.5f (SE %.5f)", round(residual, 5) + 0, se),
    if (isTRUE(residual >= clear_z * se)) {
      "That is drift or a missing source, so the weights may not be shares of descent."
    }
  )
}

large_pull_note <- function(pulls) {
  is_large <- which(abs(pulls$pull) - stats::qnorm(0.975) * pulls$se > large_pull)
  if (length(is_large)) {
    paste(
      "The pull of", toString(unique(pulls$from[is_large])), "is large, as when a caller can",
      "hardly tell two ancestries apart. That biases all results on either: keep them together."
    )
  }
}

count_closest <- function(x) {
  unclear <- x$target[is_tied(x)]
  best <- x[which(x$closest), ]
  source <- factor(best$source, unique(x$source))
  n <- table(source)
  clear <- table(source[!best$target %in% unclear])
  counts <- sprintf("%s for %d (%d clearly)", names(n), n, clear)[order(-n)][seq_len(sum(n > 0))]
  targets <- count_of(length(unique(x$target)), "target")
  pulls <- attr(x, "pulls")
  # Among many targets, a few pulls are large by chance.
  typical <- lapply(pulls[c("pull", "se")], function(values) {
    is_shown <- pulls$target %in% x$target & !pulls$from %in% attr(x, "design")$unresolved
    c(tapply(values[is_shown], in_order(pulls$from[is_shown]), stats::median, na.rm = TRUE))
  })
  typical$from <- names(typical$pull)
  closest <- paste0("Of ", targets, ", the closest is ", toString(counts), ".")
  ends <- interval_ends(x$weight, x$se)
  n_loose <- length(unique(x$target[!(ends$high - ends$low <= widest_interval) %in% TRUE]))
  loose <- if (n_loose) paste0("For ", n_loose, ", the data can't pin down every weight.")
  paste(c(closest, loose, large_pull_note(typical)), collapse = " ")
}
