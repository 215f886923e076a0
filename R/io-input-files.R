# Genotypes and calls remember the files that they came from, so that no writer replaces one.

# `x`, which also came from the files `paths` and from those of the objects in the list `from`.
add_inputs <- function(x, paths = character(), from = list()) {
  info <- file.info(paths, extra_cols = FALSE)
  added <- list(
    path = normalizePath(paths, mustWork = FALSE), given = unname(paths), size = info$size,
    time = as.double(info$mtime)
  )
  known <- lapply(c(list(x), unname(from)), `[[`, "inputs")
  inputs <- join_by_name(c(list(added), Filter(Negate(is.null), known)))
  x$inputs <- lapply(inputs, `[`, !duplicated(paste(inputs$path, inputs$time)))
  x
}

# Whether the file at each of `paths` is one that `x` came from. One that is no longer where it was
# read is known by its size, with its name or its time. So is one that a relative path now finds, as
# in a copy of the project's folder.
is_input <- function(paths, x) {
  inputs <- add_inputs(x)$inputs
  has_size <- function(path) is.na(inputs$size) | (file.size(path) == inputs$size) %in% TRUE
  has_left <- !file.exists(inputs$path) | !has_size(inputs$path)
  found_now <- normalizePath(inputs$given, mustWork = FALSE)
  file.exists(paths) & vapply(normalizePath(paths, mustWork = FALSE), function(path) {
    time <- as.double(file.mtime(path))
    is_alike <- basename(path) == basename(inputs$path) | inputs$time %in% time
    any(path == inputs$path | has_size(path) & (path == found_now | has_left & is_alike))
  }, NA, USE.NAMES = FALSE)
}
