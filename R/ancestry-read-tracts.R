# Formats that list tracts.

# The rows of all `files`: `file`, and a column of each of the `kinds` (see src/io/cells.h).
read_cells <- function(files, kinds) {
  local_threads(1) # the files are many and small
  sources <- Map(list, path = files$path, separator = files$separator, USE.NAMES = FALSE)
  args <- list(files = sources, kinds = paste(kinds, collapse = ""))
  cells <- .Call(C_read_cells, core_job("Reading ancestry calls"), args)
  file <- rep.int(seq_along(sources), cells$sizes)
  columns <- c(stats::setNames(cells$columns, names(kinds)), list(file = file))
  for (i in which(kinds == "t")) {
    if (!all(validUTF8(columns[[i]]))) columns[[i]] <- as_utf8(columns[[i]])
  }
  columns
}

read_flare <- function(path, posteriors) {
  tracts <- read_flare_calls(path, posteriors)
  calls <- calls_from_table(tracts, quoted_path(path))
  # From one tract's last marker to the next one's first.
  after <- which(!changes(utils::head(tract_homologs(calls), 5000)))
  calls$spacing <- if (length(after)) {
    stats::median(calls$tracts$start[after] - calls$tracts$end[after - 1L])
  }
  close_posterior_steps(calls)
}

read_breakpoints <- function(path, separator) {
  rows <- read_cells(
    list(path = path, separator = separator), c(ancestry = "t", chr = "t", end = "p", cm = "n")
  )
  opens <- !nzchar(rows$chr)
  if (!isTRUE(opens[1])) fail("format", "{.file {path}} must start with the name of a haplotype.")
  haplotypes <- split_haplotype_names(rows$ancestry[opens], path)
  owner <- cumsum(opens)[!opens]
  rows <- lapply(rows, `[`, !opens)
  start <- c(0, rows$end)[seq_along(owner)] + 1
  start[changes(owner) | changes(rows$chr)] <- 1
  table <- c(lapply(haplotypes, `[`, owner), rows[c("chr", "end", "ancestry")], list(start = start))
  repeated <- which(start == rows$end + 1)
  if (length(repeated)) table <- lapply(table, `[`, -repeated)
  calls <- calls_from_table(table, quoted_path(path))
  map <- list(chr = rows$chr, pos = rows$end, cm = rows$cm)
  calls$map <- lapply(map, `[`, rows$end < .Machine$integer.max)
  calls
}

read_lanc <- function(path, samples, snps) {
  args <- list(path = path, separator = ":")
  numbers <- .Call(C_read_whole_numbers, core_job("Reading ancestry calls"), args)
  stop <- numbers[c(TRUE, FALSE)][-1]
  pair <- numbers[c(FALSE, TRUE)][-1]
  opens <- c(TRUE, stop == numbers[1])
  start <- c(0L, stop) * (!opens) + 1L
  sound <- length(stop) == length(pair) && length(stop) > 0 && sum(opens) - 1 == numbers[2] &&
    opens[[length(opens)]] && all(stop >= start[seq_along(stop)], pair %in% 0:99)
  if (!isTRUE(sound)) {
    fail("format", "{.file {path}} must give each of its {numbers[2]} samples runs like
                    {.val 12:01} that rise to SNP {numbers[1]}. Is it cut short?")
  }
  # Both haplotypes' runs, one list after the other, with equal neighbours joined.
  code <- c(pair %/% 10L, pair %% 10L)
  first <- which(rep(opens[seq_along(stop)], 2) | changes(code))
  run <- rep(seq_along(stop), 2)
  homolog <- 2L * cumsum(opens)[run[first]] - (first <= length(stop))
  tracts <- list(
    start = start[run[first]], end = stop[run[c(first[-1] - 1L, length(code))]],
    ancestry = code[first]
  )
  calls <- numbered_calls(
    unnamed_homologs(tabulate(homolog)), lapply(tracts, `[`, order(homolog)), 0L, path,
    anonymous = TRUE
  )
  identify_calls(
    calls, samples %||% plink2_columns(path, ".psam", c(id = "IID"))$id,
    snps %||% plink2_columns(path, ".pvar", c(chr = "CHROM", pos = "POS")),
    alone = TRUE
  )
}

# Columns of the .psam or .pvar beside `path`, with every row; NULL if there is no such file.
plink2_columns <- function(path, extension, columns) {
  path <- paste0(call_stems(path), extension)
  if (!file.exists(path)) {
    return(NULL)
  }
  table <- read_table(path)
  if (!all(columns %in% names(table))) {
    fail("format", "{.file {path}} must have the column{?s} {.field {columns}}.")
  }
  table <- stats::setNames(as.list(table[columns]), names(columns))
  table$pos <- if (!is.null(table$pos)) as_numbers(table$pos, quoted_path(path))
  table
}
