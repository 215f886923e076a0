# Every text that a plot draws, apart from the names of points.
drawn_text <- function(plot) {
  withr::local_pdf(NULL)
  collect <- function(grob) {
    own <- if (inherits(grob, "text")) as.character(grob$label)
    c(own, unlist(lapply(c(grob$grobs, grob$children), collect), use.names = FALSE))
  }
  collect(suppressMessages(ggplot2::ggplotGrob(plot)))
}

# The names on a plot of scores, with their places.
names_on <- function(plot) {
  labels <- layer_with(plot, "GeomPlacedText")
  labels[nzchar(labels$label), ]
}

caption_of <- function(plot) gsub("\n", " ", plot$labels$caption)

# A fit whose rows have the populations `back` and, masked, `front`. Each population is a normal
# cloud of unit variance. `...` are columns of the sample table.
cloud_fit <- function(back, front = NULL, ...) {
  pop <- c(back, front)
  n <- length(pop)
  group <- match(pop, unique(pop))
  scores <- matrix(rnorm(2 * max(group), sd = 10), ncol = 2)[group, ] + rnorm(2 * n)
  masked <- seq_len(n) > length(back)
  fit <- aspca(as_genotypes(random_counts(rep(c("A", "B"), 5), 100)), k = 2)
  by_row <- lengths(fit) == 10 & vapply(fit, is.atomic, NA)
  fit[by_row] <- lapply(fit[by_row], function(values) rep(values[[1]], n))
  fit$rows <- tibble::tibble(
    id = paste0("s", seq_len(n)), haplotype = NA_integer_, pop,
    fraction = ifelse(masked, runif(n, 0.1, 0.9), 1), ...
  )
  fit[c("scores", "masked", "kind")] <- list(`colnames<-`(scores, pc_names(2)), masked, NULL)
  fit
}
