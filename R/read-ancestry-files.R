# Finds files of ancestry calls, and tells their formats apart.

# How each format's file names end, before any ".gz".
call_endings <- c(
  msp = "msp([.](tsv|csv|txt))?", fb = "fb([.](tsv|csv|txt))?", viterbi = "viterbi([.]txt)?",
  forward = "forwardbackward([.]txt)?", vit = "vit([.]txt)?", markers = "markers([.]txt)?",
  bed = "bed", bp = "bp", lanc = "lanc", flare = "anc[.]vcf"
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
  format[format == "bed" & !grepl(bed_name, basename(path), perl = TRUE)] <- ""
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
  # chr2 before chr10.
  path[order(gsub("[0-9]+", "", path), nchar(path), path, method = "radix")]
}

# Each file's format, the separator that a list of tracts would have and, for RFMix 2 and its like,
# the two lines of its header.
describe_call_files <- function(path) {
  heads <- lapply(path, readLines, n = 8, warn = FALSE, encoding = "UTF-8", skipNul = TRUE)
  lines <- iconv(unlist(heads), "UTF-8", "UTF-8", sub = "byte")
  file <- rep(seq_along(path), lengths(heads))
  starts <- substr(lines, 1, 100)
  first_line <- function(pattern) {
    found <- which(grepl(pattern, starts, perl = TRUE, ignore.case = TRUE))
    found[match(seq_along(path), file[found])]
  }
  header <- first_line("^\\W*(chm\\W+spos|chromosome\\W+physical.position)")
  format <- format_by_name(path)
  format[!is.na(first_line("^##fileformat=VCF"))] <- "flare"
  format[!is.na(header)] <- ifelse(grepl("(?i)spos", starts[header]), "msp", "fb")[!is.na(header)]
  # A comma between digits may be a decimal comma, so it counts only before the first space.
  separator <- rep(" ", length(path))
  patterns <- c("," = "^(\"[^\"]*\"|[^ ])*, ?\"?\\d", ";" = ";", "\t" = "\\S.*\t.*\\S")
  for (each in names(patterns)) separator[!is.na(first_line(patterns[[each]]))] <- each
  files <- list(
    path = path, format = format, separator = separator,
    skip = header - match(seq_along(path), file) + 1L,
    title = lines[first_line("^\\W*(Subpopulation order|reference_panel_population)")],
    header = lines[ifelse(is.na(header), first_line("\\w"), header)]
  )
  check_call_files(files)
  files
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
