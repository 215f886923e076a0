# Loter's matrix as NumPy saves it, which numpy.lib.format describes: a row for each haplotype.

read_loter_npy <- function(path) {
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  layout <- npy_layout(connection, path)
  shape <- layout$shape
  # The file has one line after another: haplotypes or, in Fortran's order, SNPs.
  n_lines <- shape[[1 + layout$by_column]]
  width <- shape[[2 - layout$by_column]]
  size <- max(1, 2^22 %/% width)
  parts <- list()
  last <- NULL
  for (first in seq(0, n_lines - 1, by = size)) {
    codes <- read_npy_values(connection, layout, width * min(size, n_lines - first), path)
    before <- if (layout$by_column) c(last %||% rep(-1L, width), codes) else c(-1L, codes)
    is_new <- codes != before[seq_along(codes)]
    if (!layout$by_column) is_new[seq(1, length(codes), by = width)] <- TRUE
    if (layout$by_column) last <- utils::tail(codes, width)
    at <- which(is_new) - 1L
    parts[[length(parts) + 1]] <- list(
      line = as.integer(first + at %/% width + 1), place = as.integer(at %% width + 1),
      code = as.integer(codes[at + 1L])
    )
  }
  runs <- join_by_name(parts)
  names(runs)[1:2] <- if (layout$by_column) c("first", "homolog") else c("homolog", "first")
  runs <- lapply(runs, `[`, order(runs$homolog, method = "radix"))
  runs$last <- c(runs$first[-1], 1L) - 1L
  runs$last[runs$last == 0L] <- as.integer(shape[[2]])
  loter_calls(c(runs, list(sizes = tabulate(runs$homolog, shape[[1]]))), path)
}

npy_layout <- function(connection, path) {
  start <- readBin(connection, "raw", 8)
  n_bytes <- readBin(connection, "integer", size = if (start[7] == 1) 2 else 4, endian = "little")
  bytes <- readBin(connection, "raw", min(max(n_bytes, 0, na.rm = TRUE), 1e4))
  header <- as_utf8(rawToChar(bytes[bytes > 0]))
  field <- function(pattern) regmatches(header, regexec(pattern, header))[[1]][-1]
  type <- field("'descr': *'([<>|=]?)([biu][1248]|f[48])'")
  shape <- as.double(field("'shape': *[(]([0-9]+)L?, *([0-9]+)L?[)]"))
  if (!length(type) || !length(shape) || any(shape < 1)) {
    fail("format", c(
      "{.file {path}} is not a matrix of numbers with a row for each haplotype.",
      i = "Of what {.code loter_local_ancestry()} returns, save only the first element."
    ))
  }
  if (shape[[1]] > 2 * max_samples || shape[[2]] > 2e8) {
    fail("limit", "{.file {path}} has over 5 million samples or 200 million SNPs.")
  }
  list(
    shape = shape, by_column = grepl("'fortran_order': *True", header),
    what = if (startsWith(type[[2]], "f")) "double" else "integer",
    size = as.integer(substring(type[[2]], 2)), endian = if (type[[1]] == ">") "big" else "little"
  )
}

read_npy_values <- function(connection, layout, n, path) {
  bytes <- readBin(connection, "raw", n * layout$size)
  if (length(bytes) < n * layout$size) fail("format", "{.file {path}} is cut short. Copy it again.")
  values <- readBin(bytes, layout$what, n, layout$size, endian = layout$endian)
  if (!are_positions(values) || max(values) > 99) {
    fail("format", "{.file {path}} must hold only ancestry codes: whole numbers from 0 to 99.")
  }
  values
}
