layer_labels <- function(layer, pop) paste(layer, pop, recycle0 = TRUE)

# Several masks of the same genotypes as one object. Populations get their layer's number, from 0.
stack_layers <- function(layers) {
  sizes <- vapply(layers, nrow, 0L)
  masks <- Map(function(layer, before) {
    replace(layer$mask, "row", list(layer$mask$row + before))
  }, layers, cumsum(sizes) - sizes)
  x <- layers[[1]]
  x$mask <- join_by_name(masks)
  x$rows <- stack_rows(lapply(layers, `[[`, "rows"))
  x$rows$pop <- layer_labels(rep(seq_along(layers) - 1, sizes), x$rows$pop)
  x
}
