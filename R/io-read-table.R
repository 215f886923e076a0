#' Read a table as people and spreadsheets save it
#'
#' Takes text (tabs, semicolons, commas or spaces; gzipped or not) and xlsx. Titles, `##` lines,
#' blank rows, and blank columns are dropped.
#'
#' @param header If TRUE, the first row names the columns; a leading `#` is dropped, and a header
#'   that is one cell short, as from `write.table()`, leaves the first name empty.
#' @return A tibble of trimmed text, with `""` for an empty cell. See `as_numbers()`. Its
#'   attribute `uneven` has the cells of any rows that a stray separator may have shifted.
#' @noRd
read_table <- function(path, header = TRUE) {
  check_string(path)
  check_file(path)
  cells <- if (is_workbook(path)) workbook_cells(path) else text_cells(path)
  uneven <- attr(cells, "uneven")
  cells <- without_blanks(cells)
  if (!length(cells)) fail("format", "{.file {path}} is empty.")
  if (length(cells) > 1) {
    n_filled <- Reduce(`+`, lapply(cells, nzchar))
    cells <- without_blanks(cells, keep = cumsum(n_filled > 1) > 0 | all(n_filled < 2))
  }
  names(cells) <- paste0("V", seq_along(cells))
  if (header) {
    names <- sub("^#\\s*", "", vapply(cells, `[[`, "", 1, USE.NAMES = FALSE))
    cells <- stats::setNames(lapply(cells, `[`, -1), names)
  }
  tibble::new_tibble(cells, nrow = length(cells[[1]]), uneven = uneven)
}

without_blanks <- function(cells, keep = Reduce(`|`, lapply(cells, nzchar))) {
  Filter(function(column) any(nzchar(column)), lapply(cells, `[`, keep))
}

is_workbook <- function(path) {
  starts_with_bytes(path, c(0x50, 0x4b, 3, 4)) || starts_with_bytes(path, c(0xd0, 0xcf, 0x11, 0xe0))
}

starts_with_bytes <- function(path, bytes) {
  if (is.character(bytes)) bytes <- charToRaw(bytes)
  identical(readBin(normalizePath(path), "raw", length(bytes)), as.raw(bytes))
}

workbook_cells <- function(path) {
  rlang::check_installed("readxl", "to read spreadsheets.")
  sheet <- tryCatch(
    readxl::read_excel(path, col_names = FALSE, col_types = "text", .name_repair = "minimal"),
    error = function(error) {
      fail("format", c("Can't read {.file {path}} as a spreadsheet.", i = "Save it as CSV."))
    }
  )
  lapply(sheet, function(column) trim_cells(replace(column, is.na(column), "")))
}

# After any decompression, which has the same limit.
file_bytes <- function(path) {
  if (isTRUE(file.size(path) > 2^30)) {
    fail("limit", c(
      "{.file {path}} takes {round(file.size(path) / 2^30, 1)} GB. The limit for a table is 1 GB.",
      i = "Check that it is the right file, and keep only the rows and columns that you need."
    ))
  }
  .Call(C_read_bytes, core_job(NULL), list(path = path.expand(path)))
}

# The lines of a text file, compressed or not, whatever ends them.
text_lines <- function(path) {
  bytes <- file_bytes(path)
  if (any(utils::head(bytes, 100) == 0)) {
    fail("format", c(
      "{.file {path}} is not UTF-8 text.",
      i = "Save the file as UTF-8 (in Excel, {.val CSV UTF-8})."
    ))
  }
  connection <- rawConnection(bytes)
  on.exit(close(connection))
  lines <- as_utf8(readLines(connection, warn = FALSE, skipNul = TRUE))
  if (length(lines)) lines[[1]] <- sub("^\ufeff", "", lines[[1]])
  lines
}

text_cells <- function(path) {
  lines <- text_lines(path)
  lines <- lines[grepl("[^\\s,;]", lines, perl = TRUE) & !grepl("^(##|sep=.$)", lines)]
  if (!length(lines)) {
    return(list())
  }
  separator <- find_separator(utils::tail(lines, 200))
  cells <- split_cells(lines, separator, path)
  widths <- attr(cells, "widths")
  structure(
    align_top(cells, widths, spaced = separator == " "),
    uneven = uneven_rows(cells, widths, separator)
  )
}

# The one way to find a separator: the first of tab, semicolon, comma and blanks (" ") that splits
# most of these lines. A comma between digits may be a decimal comma, so it is tried last.
find_separator <- function(lines) {
  lines <- gsub("\"[^\"]*\"", "x", trimws(as_utf8(lines), "left"), perl = TRUE)
  lines <- lines[nzchar(lines)]
  splits <- function(separator, text) {
    length(text) > 0 && mean(scan_lines(utils::count.fields, text, separator, "") > 1) > 0.5
  }
  pointed <- gsub("(?<=\\d),(?=\\d)", ".", lines, perl = TRUE)
  Find(function(separator) splits(separator, pointed), c("\t", ";", ",", " ")) %||%
    if (splits(",", lines)) "," else " "
}

scan_lines <- function(read, lines, separator, quote, ...) {
  connection <- textConnection(lines, encoding = "bytes")
  on.exit(close(connection))
  read(connection, sep = sub(" ", "", separator), quote = quote, comment.char = "", ...)
}

# Columns of trimmed text, with "" where a row is short, and the `widths` of the rows.
split_cells <- function(lines, separator, path) {
  has_quotes <- any(grepl("\"", lines, fixed = TRUE))
  if (has_quotes) lines <- hide_stray_quotes(lines, separator, path)
  widths <- scan_lines(utils::count.fields, lines, separator, "\"")
  check_cell_count(sum(!is.na(widths)), max(widths, na.rm = TRUE), path)
  cells <- scan_lines(
    scan, lines, separator, "\"",
    what = rep(list(""), max(widths, na.rm = TRUE)), nmax = length(widths), fill = TRUE,
    multi.line = FALSE, na.strings = character(), strip.white = TRUE, quiet = TRUE,
    encoding = "UTF-8"
  )
  if (has_quotes) cells <- lapply(cells, gsub, pattern = stray_quote, replacement = "\"")
  structure(lapply(cells, trim_cells), widths = widths[!is.na(widths)])
}

# One wide row widens every row.
check_cell_count <- function(n_rows, n_columns, path) {
  if (as.double(n_rows) * n_columns > 1e8 || n_columns > 1e5) {
    fail("limit", c(
      "{.file {path}} has {count_of(n_rows, 'row')} of up to {count_of(n_columns, 'cell')}.",
      i = "A table may have 100,000 columns and 100 million cells. Keep only those that you need."
    ))
  }
}

# Stands for a quote that is text, while the cells are split.
stray_quote <- "\001"

# Quotes count only around a whole cell, and never around a tab. Others are text, as in 5" of bone.
hide_stray_quotes <- function(lines, separator, path) {
  edge <- paste0("\n", if (separator == " ") " \t" else separator)
  start <- paste0("(?<![^", edge, "]) *")
  inside <- switch(separator,
    " " = "(?:[^\"\n\\\\]++|\\\\.)*+",
    "\t" = "(?:[^\"\t]++|\"\")*+",
    "(?:[^\"]++|\"\")*+"
  )
  whole_cell <- paste0(start, "\"", inside, "\"(?= *(?:[", edge, "]|$))")
  text <- gsub(
    paste0(whole_cell, "(*SKIP)(*FAIL)|\""), stray_quote, paste(lines, collapse = "\n"),
    perl = TRUE, useBytes = TRUE
  )
  unclosed <- paste0(start, stray_quote, "[^", stray_quote, edge, "]*+(?!", stray_quote, ")")
  if (separator != "\t" && grepl(unclosed, text, perl = TRUE, useBytes = TRUE)) {
    fail("format", c("{.file {path}} has an unclosed quote.", i = "Remove or pair it."))
  }
  text
}

usual_width <- function(widths) max(widths) + 1L - which.max(rev(tabulate(widths)))

# Cells often hold spaces and commas, but hardly tabs. Between spaces, an empty cell vanishes too.
uneven_rows <- function(cells, widths, separator) {
  width <- usual_width(widths)
  is_uneven <- if (separator == " ") {
    widths != width & widths > 1
  } else if (separator != "\t") {
    Reduce(`|`, lapply(cells[-seq_len(max(width, widths[[1]]))], nzchar))
  }
  if (any(is_uneven)) do.call(cbind, lapply(cells, `[`, is_uneven))
}

# Shifts a header that is one cell short. Between spaces, only its width tells a title from a row.
align_top <- function(cells, widths, spaced) {
  width <- usual_width(widths)
  first <- match(width, widths)
  is_short <- first > 1 && width > 2 && widths[[first - 1]] == width - 1
  if (is_short && any(nzchar(cells[[width]]))) {
    first <- first - 1L
    shifted <- c("", vapply(cells, `[[`, "", first))
    cells <- Map(replace, cells, first, shifted[seq_along(cells)])
  }
  if (spaced) lapply(cells, function(column) column[first:length(column)]) else cells
}

trim_cells <- function(text) gsub("^[\\h\\v]+|[\\h\\v]+$", "", text, perl = TRUE)

# Numbers from a column of read_table(), with a decimal point or comma. `where` names the column.
as_numbers <- function(text, where) {
  if (is.numeric(text)) {
    return(as.double(text))
  }
  text <- as.character(text)
  numbers <- suppressWarnings(as.double(chartr(",\u2212", ".-", text)))
  others <- text[is.na(numbers)]
  wrong <- others[!toupper(others) %in% c(NA, "", "NA", "NAN", ".", "#N/A", "N/A")]
  if (length(wrong)) fail("format", "{where} has {.val {wrong[[1]]}} where a number should be.")
  numbers
}
