# Small operations on vectors, matrices and lists that base R lacks.

# TRUE where a value differs from the one before it; NA beside an NA.
changes <- function(x) c(TRUE, x[-1] != x[-length(x)])[seq_along(x)]

evenly_spaced <- function(x, n) {
  if (n >= length(x)) x[seq_along(x)] else x[round(seq.int(1, length(x), length.out = n))]
}

in_order <- function(x) factor(x, unique(x))

# For an estimate that serves as a squared length or a scale.
positive <- function(x) replace(x, which(x <= 0), NA)

# Runs of `x`, short enough that a matrix of one by `width` takes about 16 MB.
runs_of <- function(x, width) {
  size <- max(1024, 2^21 %/% width)
  lapply(seq(1, by = size, length.out = ceiling(length(x) / size)), function(first) {
    x[first:min(first + size - 1, length(x))]
  })
}

# The first element of each vector, then the second of each, and so on.
interleave <- function(vectors) c(do.call(rbind, as.list(vectors)))

each_times <- function(columns, times) {
  if (times > 1) lapply(columns, rep, each = times) else columns
}

# From a list of lists with the same names, one such list.
join_by_name <- function(parts, bind = c) do.call(Map, c(list(bind), parts))

# As rowSums(), which is several times slower.
row_totals <- function(x) drop(x %*% rep(1, ncol(x)))

# As rep(values, each = nrow(x)), which is several times slower.
down_columns <- function(values, x) rep.int(values, rep.int(nrow(x), length(values)))

scale_columns <- function(x, factors) x * down_columns(factors, x)

centre_columns <- function(x) x - down_columns(colMeans(x), x)
