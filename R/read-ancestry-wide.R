# Formats with a call for every haplotype and window. C streams them into runs of rows.

wide_formats <- c("msp", "fb", "viterbi", "forward", "vit", "markers")

# A list of calls: one for each file, or for each pair of calls and probabilities.
read_wide_calls <- function(files, threads) {
  marker_files <- files$path[files$format == "markers"]
  files <- lapply(files, `[`, files$format != "markers")
  if (length(marker_files) && !any(files$format == "vit")) {
    fail("argument", "{.file {marker_files[1]}} lists markers only. Give the {.file .vit} file too.")
  }
  if (!length(files$path)) {
    return(list())
  }
  files <- with_window_files(files)
  layouts <- wide_layouts(files)
  runs <- .Call(C_read_runs, core_job("Reading ancestry calls", threads), list(layouts = layouts))
  empty <- vapply(runs, `[[`, 0L, "n_rows") == 0
  if (any(empty)) fail("format", "{.file {files$path[empty][1]}} holds no calls.")

  stems <- call_stems(files$path)
  is_probability <- files$format %in% c("fb", "forward")
  partner <- ifelse(is_probability, match(stems, ifelse(is_probability, NA, stems)), NA)
  parts <- lapply(seq_along(runs), function(i) {
    switch(files$format[[i]],
      msp = window_calls(runs[[i]], layouts[[i]], msp_windows(runs[[i]], files$path[[i]])),
      fb = window_calls(runs[[i]], layouts[[i]], fb_windows(runs[[i]], runs[[partner[[i]]]], files$path[[i]])),
      vit = vit_calls(runs[[i]], layouts[[i]], marker_files),
      rfmix1_calls(runs[[i]], layouts[[i]])
    )
  })
  for (i in which(!is.na(partner))) {
    parts[[partner[[i]]]] <- with_posteriors(parts[[partner[[i]]]], parts[[i]], files$path[[i]])
  }
  parts[is.na(partner)]
}

# Gnomix gives the ends of its windows only in the .msp file.
with_window_files <- function(files) {
  windowed <- files$format == "fb" & grepl("physical position", files$header, fixed = TRUE)
  wanted <- if (any(windowed)) setdiff(companions(files$path[windowed], "msp"), files$path)
  if (length(wanted)) Map(c, files, describe_call_files(wanted)) else files
}

# For each file: what pg_calls_layout needs, the names of its haplotypes, and its codes.
wide_layouts <- function(files) {
  titles <- unique(files$title)
  separators <- ifelse(
    is.na(files$skip), " ", sub("^\\W*\\w+\"?(.).*", "\\1", substr(files$header, 1, 100), perl = TRUE)
  )
  codes <- Map(title_codes, titles, separators[match(titles, files$title)])[match(files$title, titles)]
  headers <- sub("(?i)(n|physical) (snps|position)", "\\1_\\2", files$header, perl = TRUE)
  blank <- is.na(files$skip) | separators == " "
  headers[blank] <- gsub("[ \t]+", " ", headers[blank], perl = TRUE)
  fields <- strsplit(headers, separators, fixed = TRUE)
  file <- factor(rep(seq_along(fields), lengths(fields)), seq_along(fields))
  fields <- gsub("^[\\s\"]+|[\\s\"]+$", "", unlist(fields), perl = TRUE)
  fields <- split(fields[nzchar(fields)], file[nzchar(fields)])

  lapply(seq_along(fields), function(i) {
    columns <- switch(files$format[[i]],
      msp = msp_columns(fields[[i]], codes[[i]], files$path[[i]]),
      fb = fb_columns(fields[[i]], codes[[i]], files$path[[i]]),
      vit = list(n_leading = 1L, n_columns = length(fields[[i]]) - 1L, n_classes = 0L),
      rfmix1_columns(fields[[i]], files$format[[i]] == "forward", files$path[[i]])
    )
    if (columns$n_columns < 1) fail("format", "{.file {files$path[[i]]}} holds no calls.")
    c(columns, list(
      path = files$path[[i]], separator = separators[[i]], transposed = files$format[[i]] == "vit",
      skip = max(0L, files$skip[[i]], na.rm = TRUE)
    ))
  })
}

# The codes in a file's first line, named by ancestry.
title_codes <- function(title, separator) {
  listed <- sub("^[^:]*:", "", gsub("\"", "", title, fixed = TRUE))
  between <- paste0("[ \t", separator, "]")
  if (grepl("Subpopulation", title, ignore.case = TRUE)) {
    pairs <- regmatches(listed, gregexpr(paste0(".+?=[0-9]+(?=$|", between, ")"), listed, perl = TRUE))[[1]]
    names <- sub("=[0-9]+$", "", sub(paste0("^", between, "+"), "", pairs))
    return(stats::setNames(as.integer(sub(".*=", "", pairs)), names))
  }
  names <- strsplit(listed, separator, fixed = TRUE)[[1]]
  names <- names[grepl("\\S", names)]
  stats::setNames(seq_along(names) - 1L, names)
}

msp_columns <- function(fields, codes, path) {
  names <- fields[-(1:6)]
  haplotype <- endsWith(names, ".0") + 2L * endsWith(names, ".1")
  if (any(haplotype == 0)) {
    fail("format", "The column {.val {names[haplotype == 0][1]}} of {.file {path}} must end in .0 or .1.")
  }
  list(
    n_leading = 6L, n_columns = length(names), n_classes = 0L, codes = codes,
    id = substr(names, 1, nchar(names) - 2), haplotype = haplotype
  )
}

fb_columns <- function(fields, codes, path) {
  names <- fields[-(1:4)]
  pattern <- "^(.*):::hap([12]):::(.*)$"
  first <- names[seq_along(names) %% length(codes) == 1 %% length(codes)]
  expected <- paste0(rep(sub(pattern, "\\1:::hap\\2:::", first, perl = TRUE), each = length(codes)), trimws(names(codes)))
  if (!length(codes) || !identical(names, expected)) {
    fail("format", "The columns of {.file {path}} must be named like {.val ID:::hap1:::AFR}, with
                    every haplotype's ancestries in the order of the first line.")
  }
  list(
    n_leading = 4L, n_columns = length(first), n_classes = length(codes), codes = codes,
    id = sub(pattern, "\\1", first, perl = TRUE), haplotype = as.integer(sub(pattern, "\\2", first, perl = TRUE))
  )
}

# Each haplotype's probabilities sum to 1, so a row's sum counts the haplotypes.
rfmix1_columns <- function(fields, probabilities, path) {
  n <- if (probabilities) round(sum(as_numbers(fields, quoted_path(path)))) else length(fields)
  if (!isTRUE(n > 0 && n %% 2 == 0 && length(fields) %% n == 0)) {
    fail("format", "The first row of {.file {path}} must cover two haplotypes for each sample.")
  }
  list(n_leading = 0L, n_columns = as.integer(n), n_classes = as.integer(probabilities * length(fields) / n))
}

# What each row covers: `start`, `end` and `group` (its chromosome's number), and the `map`.
msp_windows <- function(runs, path) {
  group <- row_groups(runs)
  start <- runs$numbers[1, ]
  end <- runs$numbers[2, ]
  next_start <- c(start[-1], Inf)
  next_start[runs$first_rows[-1] - 1L] <- Inf
  check_rows(is_position(start) & is_position(end) & start <= end & end <= next_start, path)
  map <- list(
    chr = runs$labels[c(group, group)], pos = c(start, end), cm = c(runs$numbers[3, ], runs$numbers[4, ])
  )
  list(
    group = group, start = as.integer(start), end = as.integer(end - (end == next_start)),
    gaps = which(next_start > end + 1 & next_start < Inf), map = map
  )
}

fb_windows <- function(runs, msp, path) {
  if (is.na(runs$numbers[3, 1])) {
    if (!identical(runs[c("n_rows", "first_rows")], msp[c("n_rows", "first_rows")])) {
      fail("format", "{.file {path}} needs the {.file .msp} file with the same name and rows, which
                      gives the ends of its windows.")
    }
    # The .msp file has the gaps; without them here, each of its tracts is covered whole.
    return(msp_windows(msp, path))
  }
  group <- row_groups(runs)
  pos <- runs$numbers[1, ]
  opens <- changes(group)
  previous <- ifelse(opens, pos - 1, c(0, pos[-length(pos)]))
  check_rows(is_position(pos) & pos >= previous, path)
  start <- floor((previous + pos) / 2) + 1
  list(
    group = group, start = as.integer(start),
    end = as.integer(ifelse(c(opens[-1], TRUE), pos, c(start[-1], 0) - 1)),
    map = list(chr = runs$labels[group], pos = pos, cm = runs$numbers[2, ])
  )
}

row_groups <- function(runs) findInterval(seq_len(runs$n_rows), runs$first_rows)

check_rows <- function(valid, path) {
  if (!isTRUE(all(valid))) {
    fail("format", c(
      "Row {which.min(valid %in% TRUE)} of the calls in {.file {path}} has bad positions.",
      i = "They must be whole numbers below 2^31, in rising order on each chromosome."
    ))
  }
}

window_calls <- function(runs, layout, windows) {
  n_groups <- length(runs$labels)
  group <- rep(seq_len(n_groups), each = layout$n_columns)
  strands <- list(
    id = rep(layout$id, n_groups), haplotype = rep(layout$haplotype, n_groups),
    chr = runs$labels[group], size = runs$sizes, gaps = group * (length(windows$gaps) > 0)
  )
  tracts <- list(
    start = windows$start[runs$first], end = windows$end[runs$last],
    ancestry = decode_ancestry(runs$code, layout$codes, layout$path)
  )
  tracts$permille <- runs$permille
  if (any(windows$start > windows$end)) {
    filled <- tracts$start <= tracts$end
    strands$size <- tabulate(rep.int(seq_along(group), runs$sizes)[filled], length(group))
    tracts <- lapply(tracts, `[`, filled)
  }
  before <- windows$gaps
  gaps <- list(set = windows$group[before], start = windows$end[before] + 1L, end = windows$start[before + 1L] - 1L)
  new_ancestry(names(layout$codes), strands, tracts, gaps, windows$map)
}

decode_ancestry <- function(code, codes, path) {
  ancestry <- match(code, codes)
  if (anyNA(ancestry) && !all(is.na(code[is.na(ancestry)]))) {
    fail("format", "{.file {path}} has the ancestry code {setdiff(code, c(codes, NA))[1]}, but its
                    codes are {.val {codes}}.")
  }
  ancestry
}

# Calls whose ancestries are known only by their codes, which count from `lowest`.
numbered_calls <- function(strands, tracts, lowest, path, ...) {
  codes <- lowest:max(lowest, min(99L, max(lowest, tracts$ancestry, na.rm = TRUE)))
  tracts$ancestry <- decode_ancestry(tracts$ancestry, codes, path)
  strands$chr <- rep(NA_character_, length(strands$id))
  new_ancestry(as.character(codes), strands[c("id", "haplotype", "chr", "size")], tracts, ...)
}

unnamed_strands <- function(size) {
  n <- length(size) / 2
  list(id = rep(paste0("sample", seq_len(n)), each = 2), haplotype = rep(1:2, n), size = size)
}

rfmix1_calls <- function(runs, layout) {
  tracts <- list(start = runs$first, end = runs$last, ancestry = runs$code + (layout$n_classes > 0))
  tracts$permille <- runs$permille
  numbered_calls(unnamed_strands(runs$sizes), tracts, 1L, layout$path, anonymous = TRUE)
}

vit_calls <- function(runs, layout, marker_files) {
  path <- layout$path
  if (length(marker_files) != 1) marker_files <- companions(path, "markers")
  if (length(marker_files) != 1) {
    fail("file", c(
      "Can't find the markers of {.file {path}}.",
      i = "Give both files, as in {.code c(\"mix.vit\", \"mix.markers\")}."
    ))
  }
  windows <- strsplit(trimws(text_lines(marker_files)), "[ \t]+", perl = TRUE)
  windows <- windows[lengths(windows) > 0]
  size <- lengths(windows) - 1L
  if (length(windows) != layout$n_columns || any(size == 0)) {
    fail("format", "{.file {marker_files}} must list markers for each of the
                    {count_of(layout$n_columns, 'window')} of {.file {path}}.")
  }
  ends <- cumsum(size)
  numbered_calls(
    c(split_haplotype_names(runs$labels, path), list(size = runs$sizes)),
    list(start = (ends - size + 1L)[runs$first], end = ends[runs$last], ancestry = runs$code),
    1L, path,
    markers = unlist(windows)[-(ends - size + seq_along(size))]
  )
}

# Samples and haplotypes from names such as ann_A and ann_B, ann_1 and ann_2, or ann.0 and ann.1.
split_haplotype_names <- function(names, path) {
  stems <- sub("[._][AB012]$", "", names)
  endings <- substring(names, nchar(stems) + 2)
  haplotype <- match(endings, c("A", "B", if ("0" %in% endings) 0:1 else 1:2))
  if (anyNA(haplotype)) {
    fail("format", c(
      "Can't tell the sample of the haplotype {.val {names[is.na(haplotype)][1]}} in {.file {path}}.",
      i = "Name haplotypes like {.val ID_A} and {.val ID_B}, or {.val ID_1} and {.val ID_2}."
    ))
  }
  list(id = stems, haplotype = 2L - haplotype %% 2L)
}
