# The centimorgans of `snps` by a map: a data frame, or one or more files.
map_positions <- function(snps, map) {
  if (is.data.frame(map)) {
    map <- map_columns(map, "`map`")
  } else {
    check_class(map, "character", "a data frame or the path of a genetic map")
    map <- join_by_name(lapply(map, read_map))
  }
  usable <- which(!is.na(map$pos) & !is.na(map$cm))
  chromosomes <- unique(chromosome_key(unique(snps$chr)))
  points <- split(usable, chromosomes[match_chromosomes(map$chr[usable], chromosomes)])
  by_chromosome <- split(seq_len(nrow(snps)), chromosome_key(snps$chr))
  shared <- intersect(names(by_chromosome), names(points))
  if (!length(shared)) fail("data", "{.arg map} has none of the chromosomes of the genotypes.")
  cm <- rep(NA_real_, nrow(snps))
  for (chr in shared) {
    known <- lapply(map[c("pos", "cm")], `[`, points[[chr]])
    known <- lapply(known, `[`, order(known$pos, known$cm))
    if (min(known$pos) == max(known$pos) || any(diff(known$cm) < -1e-3)) {
      fail("data", c(
        "The genetic positions of chromosome {chr} in {.arg map} do not rise with position.",
        i = "Name the columns {.field chr}, {.field pos} and {.field cm}."
      ))
    }
    at <- by_chromosome[[chr]]
    cm[at] <- stats::approx(known$pos, known$cm, snps$pos[at], rule = 2, ties = "ordered")$y
  }
  cm
}

read_map <- function(path) {
  check_file(path)
  table <- plain_map(path)
  if (is.null(table)) {
    table <- read_table(path, header = FALSE)
    first <- unlist(table[1, ])
    if (!grepl("^[-0-9]", first[[length(first)]])) table <- stats::setNames(table[-1, ], first)
  }
  map_columns(table, path)
}

# Maps have millions of rows, which are slow to read as text. NULL if the table is not plain.
plain_map <- function(path) {
  bytes <- file_bytes(path)
  start <- utils::head(bytes, 1000)
  if (!any(start == charToRaw("\n")) || any(start == 0)) {
    return(NULL)
  }
  separator <- find_separator(strsplit(rawToChar(start), "[\r\n]+", useBytes = TRUE)[[1]])
  table <- tryCatch(
    data.table::fread(
      text = rawToChar(bytes), sep = separator, dec = ".", integer64 = "double",
      data.table = FALSE, blank.lines.skip = TRUE, showProgress = FALSE, nThread = thread_count()
    ),
    error = function(error) NULL, warning = function(warning) NULL
  )
  if (sum(vapply(table, is.numeric, NA)) >= 2 && is.numeric(table[[ncol(table)]])) table
}

map_columns <- function(table, name) {
  keys <- column_key(names(table))
  find <- function(pattern) match(TRUE, grepl(pattern, keys) & !grepl("rate", keys))
  found <- c(chr = find("^ch"), pos = find("^(p?pos|bp|phys)"), cm = find("cm$|^g(en|pos)|^map"))
  if (all(grepl("^v[0-9]$", keys)) && ncol(table) %in% 3:4) {
    found[] <- if (ncol(table) == 3) 1:3 else c(1, 4, 3)
  }
  named <- regmatches(name, regexpr("(?i)chr[0-9XY]+(?=[^/]*$)", name, perl = TRUE))
  chr <- if (is.na(found[["chr"]])) named else table[[found[["chr"]]]]
  if (anyNA(found[-1]) || !length(chr)) {
    fail("format", c(
      "Can't find the chromosome, position and centimorgans in {.file {name}}.",
      i = "Name the columns {.field chr}, {.field pos} and {.field cm}."
    ))
  }
  pos <- as_numbers(table[[found[["pos"]]]], name)
  cm <- as_numbers(table[[found[["cm"]]]], name)
  check_map_units(pos, cm, name)
  spellings <- unique(chr)
  tibble::tibble(chr = sub("[.]0$", "", spellings)[match(chr, spellings)], pos = pos, cm = cm)
}

# Columns in another order, or positions in Mb, would interpolate to nonsense.
check_map_units <- function(pos, cm, name) {
  if (any(pos != round(pos) | abs(cm) > 1e4, na.rm = TRUE)) {
    fail("format", c(
      "{.file {name}} must have positions in whole base pairs, and under 10,000 centimorgans.",
      i = "Check the units, and name the columns {.field chr}, {.field pos} and {.field cm}."
    ))
  }
}
