# Every text that a plot draws, apart from the names of points.
drawn_text <- function(plot) {
  withr::local_pdf(NULL)
  collect <- function(grob) {
    own <- if (inherits(grob, "text")) as.character(grob$label)
    c(own, unlist(lapply(c(grob$grobs, grob$children), collect), use.names = FALSE))
  }
  collect(suppressMessages(ggplot2::ggplotGrob(plot)))
}
