# The summary and the plots of ancestry_sources().

# Below this z, another source can't be told from the closest.
closest_z <- stats::qnorm(0.975)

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
    lines <- if (length(targets) > most_listed) {
      count_closest(x)
    } else {
      vapply(targets, function(one) describe_mixture(x[x$target == one, ]), "")
    }
    heading <- paste0("Sources of ", subject_of(attr(x, "design")), ", with standard errors.")
    writeLines(c(strwrap(c(heading, pull_notes(x))), strwrap(lines, exdent = 2), ""))
  }
  NextMethod()
}

pull_notes <- function(x) {
  design <- attr(x, "design")
  pulls <- unique(attr(x, "pulls")[c("from", "reference")])
  is_together <- pulls$from %in% design$unresolved
  together <- unresolved_note(design, pulls$reference[is_together])
  pulls <- pulls[!is_together, ]
  stand_in <- paste0(" (as ", ifelse(is.na(pulls$reference), "called", pulls$reference), ")")
  removed <- paste0(pulls$from, replace(stand_in, which(pulls$from == pulls$reference), ""))
  left <- design$left
  cause <- ifelse(is.na(left), "nothing stands for it", paste("its reference", left, "is a source"))
  c(
    together,
    if (nrow(pulls)) paste0("Removed: the pull of ", paste(removed, collapse = " and "), "."),
    if (length(left)) paste0("Any pull of ", names(left), " stays, as ", cause, ".")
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

with_error <- function(share, se) sprintf("%s (%.1f)", percent(share), 100 * se)

describe_mixture <- function(rows) {
  target <- rows$target[[1]]
  if (anyNA(rows$weight)) {
    cause <- if (isTRUE(rows[["n"]][1] == 0)) "it has no SNP to use" else "no source fits it"
    return(paste0(target, ": no estimate, as ", cause, "."))
  }
  pulls <- attr(rows, "pulls")[attr(rows, "pulls")$target == target, ]
  is_together <- pulls$from %in% attr(rows, "design")$unresolved
  listed <- function(heading, names, is_shown) {
    shares <- paste(names, with_error(pulls$pull, pulls$se))[is_shown]
    if (length(shares)) paste0(heading, ": ", toString(shares), ".")
  }
  rows <- rows[order(-rows$weight), ]
  shown <- rows[rows$weight >= 0.0005, ]
  ties <- rows$source[!rows$closest & !(rows$z >= closest_z) %in% TRUE]
  test <- if (length(ties)) {
    paste("but not clearly closer than", paste(ties, collapse = " or "))
  } else {
    sprintf("by z = %.1f or more", min(rows$z, na.rm = TRUE))
  }
  paste(collapse = " ", c(
    paste0(target, ": ", toString(paste(shown$source, with_error(shown$weight, shown$se))), "."),
    paste0(rows$source[rows$closest][[1]], " is closest, ", test, "."),
    listed("Taken off the joint tracts", pulls$reference, is_together),
    listed("Pull", pulls$from, !is_together), large_pull_note(pulls[!is_together, ]),
    describe_residual(rows$residual[[1]], rows$residual_se[[1]])
  ))
}

describe_residual <- function(residual, se) {
  c(
    if (!is.na(residual)) sprintf("The f2 to the mixture is %.5f (%.5f).", residual, se),
    if (isTRUE(residual >= clear_z * se)) {
      "That is its own drift or a missing source, so the weights may not be shares of descent."
    }
  )
}

large_pull_note <- function(pulls) {
  is_large <- which(abs(pulls$pull) - closest_z * pulls$se > large_pull)
  if (length(is_large)) {
    paste(
      "The pull of", toString(unique(pulls$from[is_large])), "is large, as when a caller can",
      "hardly tell two ancestries apart. If so, keep them together."
    )
  }
}

count_closest <- function(x) {
  unclear <- x$target[!x$closest & !(x$z >= closest_z) %in% TRUE]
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
  paste(c(closest, large_pull_note(typical)), collapse = " ")
}

#' Plot the sources of an ancestry
#'
#' @param object A result of [ancestry_sources()].
#' @param pca A fit from [aspca()] that has the sources and the targets. The plot is then that of
#'   the fit, with each target's mixture: a diamond, tied to its sources by lines as wide as their
#'   weights (from 2%), and to the target's mean by a dotted one. That line is what the mixture
#'   leaves unexplained on these PCs, with the pull. At most 12 targets can be drawn.
#' @param pcs The two PCs to show.
#' @param ... With `pca`, passed to [autoplot.popgeom_aspca()].
#' @return A ggplot. Without `pca`, it shows the weights with their 95% intervals; or, for more than
#'   12 targets, a stacked bar for each.
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' calls <- read_ancestry(popgeom_example("msp"))
#' forest <- c("Alder", "Cedar", "Fir", "Willow")
#' mixture <- ancestry_sources(genotypes, calls, keep = "Forest", sources = forest)
#' autoplot(mixture)
#' autoplot(mixture, aspca(genotypes, calls, keep = "Forest", panel = forest, k = 2))
#' @exportS3Method ggplot2::autoplot popgeom_sources
autoplot.popgeom_sources <- function(object, pca = NULL, pcs = 1:2, ...) {
  if (!has_sources_columns(object) || all(is.na(object$weight))) {
    fail("data", "Can't plot: {.arg object} has no weights.")
  }
  shown <- as.data.frame(object)[!is.na(object$weight), ]
  shown[c("target", "source")] <- lapply(shown[c("target", "source")], in_order)
  if (!is.null(pca)) {
    if (!is_whole_mixture(object)) fail("data", "Can't draw a mixture without all of its sources.")
    return(mixtures_in_pca(shown, attr(object, "design"), pca, pcs, ...))
  }
  check_no_dots(...)
  is_few <- nlevels(shown$target) <= most_listed
  median_se <- stats::median(shown$se, na.rm = TRUE)
  title <- paste("Weight in", subject_of(attr(object, "design")))
  (if (is_few) weight_intervals(shown, title) else weight_bars(shown, title)) +
    plot_caption(c(
      if (is_few) "Bars are 95% intervals. The closest source is solid.",
      if (!is_few && !all(is.na(shown$se))) {
        sprintf("A weight's median standard error is %.0f points.", 100 * median_se)
      },
      pull_notes(object)
    ))
}

weight_intervals <- function(shown, title) {
  margin <- stats::qnorm(0.975) * shown$se
  shown$low <- pmax(shown$weight - margin, 0)
  shown$high <- pmin(shown$weight + margin, 1)
  colour <- plot_colours[["blue"]]
  ggplot2::ggplot(shown, ggplot2::aes(.data$weight, .data$source)) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$low, xmax = .data$high),
      colour = colour, na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(fill = .data$closest), shape = 21, size = 2, colour = colour) +
    ggplot2::scale_fill_manual(values = c(`TRUE` = colour, `FALSE` = "white"), guide = "none") +
    ggplot2::facet_wrap(~target) +
    x_axis(labels = percent_ticks, limits = 0:1) +
    ggplot2::scale_y_discrete(limits = rev) +
    ggplot2::labs(x = title, y = NULL) +
    theme_popgeom()
}

# Targets are sorted by the mean position of their sources, which puts like beside like.
weight_bars <- function(shown, title) {
  place <- rowsum(shown$weight * as.integer(shown$source), shown$target)
  shown$target <- factor(shown$target, levels(shown$target)[order(place)])
  shown$pop <- if (!is.null(shown[["pop"]])) in_order(shown$pop)
  is_named <- nlevels(shown$target) <= 50
  ggplot2::ggplot(shown, ggplot2::aes(.data$target, .data$weight, fill = .data$source)) +
    ggplot2::geom_col(width = if (is_named) 0.9 else 1) +
    (if (!is.null(shown[["pop"]])) ggplot2::facet_grid(~pop, scales = "free_x", space = "free_x")) +
    ggplot2::scale_fill_manual(values = cycled(plot_colours, levels(shown$source))) +
    ggplot2::scale_x_discrete(breaks = if (is_named) ggplot2::waiver()) +
    ggplot2::scale_y_continuous(labels = percent_ticks, expand = c(0, 0)) +
    ggplot2::labs(x = NULL, y = title, fill = NULL) +
    theme_popgeom(legend = "top") +
    ggplot2::theme(
      axis.text.x = ggplot2::element_text(size = 6.5, angle = 90, hjust = 1, vjust = 0.5)
    )
}

# The centre of the rows with each of `names`, each row counted by its observed share.
centres_in_fit <- function(pca, pcs, labels, names) {
  match_known(levels(names), labels, "population or sample of the PCA")
  group <- match(labels, levels(names))
  is_used <- !is.na(group)
  mass <- (pca$rows$fraction * pca$ploidy)[is_used]
  sums <- rowsum(cbind(pca$scores[is_used, pcs, drop = FALSE], 1) * mass, group[is_used])
  unname(sums[, 1:2, drop = FALSE] / sums[, 3])
}

mixtures_in_pca <- function(shown, design, pca, pcs, ...) {
  check_class(pca, "popgeom_aspca", "a fit from aspca()")
  pca <- up_to_date(pca)
  pcs <- check_pcs(pcs, pca)
  if (nlevels(shown$target) > most_listed) {
    fail("limit", c(
      "Can't draw the mixtures of {nlevels(shown$target)} targets. The limit is {most_listed}.",
      i = "Choose some, as in {.code object[object$target %in% chosen, ]}."
    ))
  }
  labels <- if (is.null(shown[["pop"]])) target_labels(pca$rows, design$parts) else pca$rows$id
  labels[is.na(labels) & pca$masked] <- "Admixed"
  targets <- centres_in_fit(pca, pcs, labels, shown$target)
  sources <- centres_in_fit(pca, pcs, pca$rows$pop, shown$source)[shown$source, , drop = FALSE]
  mixtures <- unname(rowsum(sources * shown$weight, shown$target))
  ties <- function(from, to, ...) {
    ends <- data.frame(x = from[, 1], y = from[, 2], xend = to[, 1], yend = to[, 2])
    mapping <- ggplot2::aes(.data$x, .data$y, xend = .data$xend, yend = .data$yend)
    ggplot2::geom_segment(mapping, ends, inherit.aes = FALSE, colour = "grey15", ...)
  }
  is_tied <- shown$weight >= 0.02
  figure <- autoplot(pca, pcs = pcs, ...)
  ends <- unique(rbind(sources[is_tied, , drop = FALSE], targets))
  figure +
    ggplot2::annotate("point", x = ends[, 1], y = ends[, 2], size = 0.9, colour = "grey15") +
    ties(
      mixtures[shown$target[is_tied], , drop = FALSE], sources[is_tied, , drop = FALSE],
      linewidth = 0.1 + 1.5 * shown$weight[is_tied], alpha = 0.5
    ) +
    ties(mixtures, targets, linewidth = 0.5, linetype = "11") +
    ggplot2::annotate(
      "point",
      x = mixtures[, 1], y = mixtures[, 2], shape = 23, size = 2.8, fill = "white", stroke = 0.7
    ) +
    plot_caption(c(
      figure$labels$caption,
      "A diamond is a fitted mixture. Solid lines lead to its sources' means, as wide as their
       weights, and a dotted one to its target's.",
      if (length(design$unresolved)) {
        paste0("The mixture is fitted with the ", toString(design$unresolved), " tracts as well.")
      }
    ))
}
