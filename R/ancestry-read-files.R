# Finds files of ancestry calls, and tells their formats apart.

# How each format's file names end, before any ".gz".
call_endings <- c(
  msp = "msp([.](tsv|csv|txt))?", fb = "fb([.](tsv|csv|txt))?", viterbi = "viterbi([.]txt)?",
  forward = "forwardbackward([.]txt)?", vit = "vit([.]txt)?", markers = "markers([.]txt)?",
  bed = "bed", bp = "bp", lanc = "lanc", flare = "anc[.]vcf", npy = "npy"
)

ending_pattern <- function(endings) paste0("(?i)[.](", paste(endings, collapse = "|"), ")([.]gz)?$")

format_by_name <- function(path) {
  format <- rep("", length(path))
  for (name in names(call_endings)) {
    format[grepl(ending_pattern(call_endings[[name]]), path, perl = TRUE)] <- name
  }
  format
}

call_stems <- function(path) sub(ending_pattern(call_endings), "", path, perl = TRUE)

# The files of these formats that share their name with one of `path`.
calls_beside <- function(path, formats) {
  beside <- list.files(unique(dirname(path)), full.names = TRUE)
  beside[format_by_name(beside) %in% formats & call_stems(beside) %in% call_stems(path)]
}

call_paths <- function(path, posteriors) {
  if (!is.character(path) || !length(path) || anyNA(path)) {
    fail("argument", "{.arg path} must name files of local-ancestry calls, or their directory.")
  }
  is_directory <- dir.exists(path)
  check_file(path[!is_directory])
  path <- c(path[!is_directory], unlist(lapply(path[is_directory], calls_in_directory)))
  folders <- unique(dirname(path))
  path <- file.path(normalizePath(folders, "/")[match(dirname(path), folders)], basename(path))
  unique(c(path, if (posteriors) calls_beside(path, c("fb", "forward"))))
}

calls_in_directory <- function(directory) {
  path <- list.files(directory, full.names = TRUE)
  format <- format_by_name(path)
  names <- basename(path)
  is_tracts <- grepl(bed_name, names, perl = TRUE) |
    (grepl(gnomix_bed_name, names, perl = TRUE) & any(grepl("_0[.]bed", names)))
  is_plink <- paste0(call_stems(path), ".bim") %in% path
  format[format == "bed" & (is_plink | !is_tracts)] <- ""
  # Loter's input is saved like its output, so its files must be named.
  format[format == "npy"] <- ""
  found <- setdiff(format, c("", "markers"))
  found <- setdiff(found, c(if ("msp" %in% found) "fb", if ("viterbi" %in% found) "forward"))
  if (length(found) != 1) {
    fail("file", c(
      "{.file {directory}} holds {if (length(found)) 'several kinds of' else 'no'} ancestry calls.",
      i = if (length(found)) "Choose among {.file {basename(path[match(found, format)])}}.",
      i = "{.help read_ancestry} lists the formats."
    ))
  }
  path <- path[format == found]
  path[natural_order(path)]
}

# Each file's `format`, its `separator`, its `header` (or else its first line) and the `next_line`.
# For RFMix 2 and its like also the `title` that names the ancestries, and the lines to `skip`.
describe_call_files <- function(path) {
  heads <- lapply(path, first_lines)
  lines <- as_utf8(unlist(heads))
  file <- rep(seq_along(path), lengths(heads))
  starts <- substr(lines, 1, 300)
  first_of <- function(found) which(found)[match(seq_along(path), file[found])]
  first_line <- function(pattern) first_of(grepl(pattern, starts, perl = TRUE, ignore.case = TRUE))
  wide <- first_line("^\\W*(chm\\W+spos\\W+epos\\W+sgpos|chromosome\\W+physical.position)")
  format <- format_by_name(path)
  title <- first_line("^\\W*(Subpopulation order|reference_panel_population)")
  is_open <- format %in% c("", "bed") & is.na(title)
  is_open <- is_open[file] & !grepl("[\t ,;][0-9]+[\t ,;]", starts, perl = TRUE)
  is_open[is_open] <- is_cohort_header(starts[is_open], path[file[is_open]])
  cohort <- first_of(is_open)
  wide[!is.na(cohort)] <- NA
  gnomix <- first_line("^\\W*chm\\W+spos\\W+epos\\W+ancestry")
  numbers <- first_line("^\\W*[0-9][-+.e0-9]*([ \t,;\"]+[0-9][-+.e0-9]*)+\\W*$")
  header <- Reduce(function(found, other) ifelse(is.na(found), other, found), list(
    wide, cohort, gnomix, ifelse(format == "", numbers, NA), first_line("\\w")
  ))
  format[format == "" & !is.na(numbers)] <- "loter"
  format[!is.na(cohort)] <- "table"
  format[!is.na(first_line("^##fileformat=VCF"))] <- "flare"
  format[!is.na(first_line("^<93>NUMPY"))] <- "npy"
  format[!is.na(wide)] <- ifelse(grepl("(?i)spos", starts[wide]), "msp", "fb")[!is.na(wide)]
  below <- seq_along(file) - header[file]
  is_row <- (below >= 0) %in% TRUE & grepl("\\w\\W.*\\w", starts, perl = TRUE)
  next_line <- first_of(is_row & below > 0)
  before <- header - match(seq_along(path), file)
  files <- list(
    path = path, format = format,
    separator = call_separators(split(starts[is_row], factor(file[is_row], seq_along(path)))),
    skip = ifelse(is.na(wide), ifelse(format == "loter", before, NA), before + 1L),
    title = lines[title],
    header = sub("^\ufeff", "", lines[header]),
    next_line = ifelse(format == "table", lines[next_line], NA)
  )
  check_call_files(files)
  files
}

# Enough to pass a title, but only one of the rows that a matrix of calls has, which may be vast.
first_lines <- function(path) {
  connection <- file(path, "r")
  on.exit(close(connection))
  read <- function(n) readLines(connection, n, warn = FALSE, skipNul = TRUE)
  first <- read(1)
  is_enough <- sum(nchar(first, "bytes")) > 1e5 || any(grepl("NUMPY", first, useBytes = TRUE))
  c(first, if (!is_enough) read(9))
}

# There may be thousands of files, but few ways in which their lines are punctuated.
call_separators <- function(rows) {
  shapes <- gsub("[\\w.]+", "0", vapply(rows, paste, "", collapse = "\n"), perl = TRUE)
  distinct <- !duplicated(shapes)
  unname(vapply(rows[distinct], find_separator, ""))[match(shapes, shapes[distinct])]
}

check_call_files <- function(files) {
  refuse <- function(wrong, problem, hint = NULL) {
    if (any(wrong)) fail("format", c("{.file {files$path[wrong][1]}} {problem}.", i = hint))
  }
  refuse(
    grepl("[.](tar([.]\\w+)?|t[gx]z|tbz2?|zip|7z|rar)$", files$path, ignore.case = TRUE),
    "is an archive", "Unpack it, as {.fn untar} or {.fn unzip} does, and give the directory."
  )
  refuse(is.na(files$header), "is empty")
  refuse(
    files$format == "", "is in no known format of ancestry calls",
    "{.help read_ancestry} lists the formats; {.fn as_ancestry} takes any table of tracts."
  )
  refuse(
    files$format %in% c("msp", "fb") & is.na(files$skip + nchar(files$title)),
    "lacks the line that names the ancestries, or the line that names the columns",
    "Keep both header lines as the program wrote them."
  )
}
