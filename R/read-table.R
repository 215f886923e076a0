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

file_bytes <- function(path) .Call(C_read_bytes, core_job(NULL), list(path = path.expand(path)))

text_lines <- function(path) {
  connection <- rawConnection(file_bytes(path))
  on.exit(close(connection))
  lines <- readLines(connection, warn = FALSE, encoding = "UTF-8", skipNul = TRUE)
  if (!all(validUTF8(lines))) {
    fail("format", c(
      "Line {which.min(validUTF8(lines))} of {.file {path}} is not UTF-8 text.",
      i = "Save the file as UTF-8 (in Excel, {.val CSV UTF-8})."
    ))
  }
  if (length(lines)) lines[[1]] <- sub("^\ufeff", "", lines[[1]])
  lines
}

text_cells <- function(path) {
  lines <- text_lines(path)
  lines <- lines[grepl("[^\\s,;]", lines, perl = TRUE) & !grepl("^(##|sep=.$)", lines)]
  if (!length(lines)) {
    return(list())
  }
  separator <- guess_separator(utils::tail(lines, 200))
  # A quote that opens no cell is text, as in the seconds of a latitude.
  quote <- if (any(grepl("(^|[\\s,;])\"", lines, perl = TRUE))) "\"" else ""
  scan_lines <- function(read, ...) {
    connection <- textConnection(lines, encoding = "bytes")
    on.exit(close(connection))
    read(connection, sep = separator, quote = quote, comment.char = "", ...)
  }
  widths <- scan_lines(utils::count.fields)
  cells <- withCallingHandlers(
    scan_lines(
      scan,
      what = rep(list(""), max(widths, na.rm = TRUE)), fill = TRUE, multi.line = FALSE,
      na.strings = character(), strip.white = TRUE, quiet = TRUE, encoding = "UTF-8"
    ),
    warning = function(warning) {
      fail("format", c("{.file {path}} has an unclosed quote.", i = "Remove or pair it."))
    }
  )
  cells <- lapply(cells, trim_cells)
  widths <- widths[!is.na(widths)]
  structure(
    align_top(cells, widths, spaced = separator == ""),
    uneven = uneven_rows(cells, widths, separator)
  )
}

# The first separator that most lines have. A comma between digits may be a decimal comma.
guess_separator <- function(lines) {
  lines <- gsub("\"[^\"]*\"", "x", lines)
  separators <- c("\t", ";", ",", "", ",", "")
  patterns <- c("\\S.*\t", ";", "(?<!\\d),|,(?!\\d)", "\\S\\s+\\S", ",", "")
  share <- vapply(patterns, function(pattern) mean(grepl(pattern, lines, perl = TRUE)), 0)
  separators[[which.max(share > 0.5)]]
}

usual_width <- function(widths) max(widths) + 1L - which.max(rev(tabulate(widths)))

# Cells often hold spaces and commas, but hardly tabs. Between spaces, an empty cell vanishes too.
uneven_rows <- function(cells, widths, separator) {
  width <- usual_width(widths)
  is_uneven <- if (separator == "") {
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
