# Formats with a call for every haplotype and window. C streams them into runs of rows.

wide_formats <- c("msp", "fb", "viterbi", "forward", "vit", "markers", "loter")

# A list of calls: one for each file, or for each pair of calls and probabilities.
read_wide_calls <- function(files) {
  marker_files <- files$path[files$format == "markers"]
  files <- lapply(files, `[`, files$format != "markers")
  if (length(marker_files) && !any(files$format == "vit")) {
    fail("argument", "{.file {marker_files[1]}} lists markers. Give the {.file .vit} file too.")
  }
  if (!length(files$path)) {
    return(list())
  }
  files <- with_window_files(files)
  layouts <- wide_layouts(files)
  runs <- read_runs(layouts)

  stems <- call_stems(files$path)
  is_probability <- files$format %in% c("fb", "forward")
  partner <- ifelse(is_probability, match(stems, ifelse(is_probability, NA, stems)), NA)
  parts <- vector("list", length(runs))
  for (i in seq_along(runs)) {
    layout <- layouts[[i]]
    windows <- switch(files$format[[i]],
      msp = msp_windows(runs[[i]], layout$path),
      fb = fb_windows(runs[[i]], runs[[partner[[i]]]], layout$path)
    )
    # Rows become positions and codes ancestries one column at a time, to hold few copies.
    for (column in if (!is.null(windows)) c("first", "last", "code")) {
      runs[[i]][[column]] <- switch(column,
        first = windows$start[runs[[i]]$first],
        last = windows$end[runs[[i]]$last],
        code = decode_ancestry(runs[[i]]$code, layout$codes, layout$path)
      )
      release_tracts(length(runs[[i]]$code))
    }
    parts[[i]] <- switch(files$format[[i]],
      msp = ,
      fb = window_calls(runs[[i]], layout, windows),
      vit = vit_calls(runs[[i]], layout, marker_files),
      loter = loter_calls(runs[[i]], layout$path),
      rfmix1_calls(runs[[i]], layout)
    )
  }
  for (i in which(!is.na(partner))) {
    parts[[partner[[i]]]] <- with_posteriors(parts[[partner[[i]]]], parts[[i]], files$path[[i]])
  }
  parts[is.na(partner)]
}

read_runs <- function(layouts) {
  runs <- .Call(C_read_runs, core_job("Reading ancestry calls"), list(layouts = layouts))
  for (i in seq_along(runs)) {
    if (runs[[i]]$n_rows == 0) fail("format", "{.file {layouts[[i]]$path}} holds no calls.")
    runs[[i]]$labels <- as_utf8(runs[[i]]$labels)
  }
  runs
}

# Gnomix gives the ends of its windows only in the .msp file.
with_window_files <- function(files) {
  windowed <- files$format == "fb" & grepl("physical position", files$header, fixed = TRUE)
  wanted <- if (any(windowed)) setdiff(calls_beside(files$path[windowed], "msp"), files$path)
  if (length(wanted)) Map(c, files, describe_call_files(wanted)) else files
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
    chr = runs$labels[c(group, group)], pos = c(start, end),
    cm = c(runs$numbers[3, ], runs$numbers[4, ])
  )
  gaps <- which(next_start > end + 1 & next_start < Inf)
  # Gnomix counts the query's SNPs, but its windows end at the model's, which may be denser.
  spacing <- sum(end - start) / sum(runs$numbers[5, ])
  if (length(gaps)) spacing <- min(spacing, stats::median((next_start - end)[gaps]), na.rm = TRUE)
  list(
    group = group, start = as.integer(start), end = as.integer(end - (end == next_start)),
    gaps = gaps, map = map, spacing = if (is.finite(spacing)) spacing
  )
}

fb_windows <- function(runs, msp, path) {
  if (is.na(runs$numbers[3, 1])) {
    if (!identical(runs[c("n_rows", "first_rows")], msp[c("n_rows", "first_rows")])) {
      fail("format", "{.file {path}} needs the {.file .msp} file with the same name and rows, which
                      gives the ends of its windows.")
    }
    return(msp_windows(msp, path))
  }
  group <- row_groups(runs)
  pos <- runs$numbers[1, ]
  opens <- changes(group)
  previous <- ifelse(opens, pos - 1, c(0, pos[-length(pos)]))
  check_rows(is_position(pos) & pos >= previous, path)
  steps <- point_steps(runs$labels[group], pos, runs$numbers[3, ])
  if (!is.null(msp)) steps <- with_known_steps(steps, runs, msp, path)
  start <- replace(pos, !opens, steps$at)
  list(
    group = group, start = as.integer(start),
    end = as.integer(ifelse(c(opens[-1], TRUE), pos, c(start[-1], 0) - 1)),
    map = list(chr = runs$labels[group], pos = pos, cm = runs$numbers[2, ]),
    steps = lapply(steps, `[`, !(steps$is_known %||% FALSE))[c("chr", "left", "right", "n", "at")],
    spacing = if (length(steps$n)) sum(steps$right - steps$left) / sum(steps$n)
  )
}

# The rows of the .msp file start at steps. They also end within a step of the last point, unless
# one of the two files is cut short.
with_known_steps <- function(steps, points, msp, path) {
  key <- function(chr, pos) 2^32 * match(chr, msp$labels, 0L) + pos
  last_rows <- function(runs) c(runs$first_rows[-1] - 1L, runs$n_rows)
  if (identical(points$labels, msp$labels)) {
    last <- points$numbers[, last_rows(points), drop = FALSE]
    n_after <- rowsum(msp$numbers[5, ], row_groups(msp))[, 1] - last[3, ]
    is_cut <- last[1, ] > msp$numbers[2, last_rows(msp)] | n_after > 2 * max(steps$n, 10)
    if (any(is_cut, na.rm = TRUE)) {
      fail("format", c(
        "{.file {path}} and the {.file .msp} file beside it end at different places on chromosome
         {.val {msp$labels[which(is_cut)[1]]}}.",
        i = "One of them is cut short, or they are from different runs. Copy both again."
      ))
    }
  }
  starts <- key(msp$labels[row_groups(msp)], msp$numbers[1, ])[-msp$first_rows]
  step <- findInterval(starts, sort(key(steps$chr, steps$left)), left.open = TRUE)
  step <- c(NA, order(key(steps$chr, steps$left)))[step + 1L]
  inside <- which(starts <= key(steps$chr, steps$right)[step])
  steps$at[step[inside]] <- starts[inside] %% 2^32
  c(steps, list(is_known = seq_along(steps$at) %in% step[inside]))
}

row_groups <- function(runs) findInterval(seq_len(runs$n_rows), runs$first_rows)

check_rows <- function(valid, path) {
  if (!isTRUE(all(valid))) {
    fail("format", c(
      "Row {which.min(valid %in% TRUE)} of the calls in {.file {path}} has bad positions.",
      i = "They must be whole numbers below 2^31, without thousands separators, in rising order on
           each chromosome."
    ))
  }
}

# `runs` already has the positions of `windows`, and ancestries in place of codes.
window_calls <- function(runs, layout, windows) {
  n_groups <- length(runs$labels)
  group <- rep(seq_len(n_groups), each = layout$n_columns)
  homologs <- list(
    id = rep(layout$id, n_groups), haplotype = rep(layout$haplotype, n_groups),
    chr = runs$labels[group], size = runs$sizes, gaps = group * (length(windows$gaps) > 0)
  )
  tracts <- list(start = runs$first, end = runs$last, ancestry = runs$code)
  tracts$permille <- runs$permille
  before <- windows$gaps
  gaps <- list(
    set = windows$group[before], start = windows$end[before] + 1L,
    end = windows$start[before + 1L] - 1L
  )
  calls <- new_ancestry(names(layout$codes), homologs, tracts, gaps, windows$map)
  calls[c("steps", "spacing")] <- list(windows$steps, windows$spacing)
  if (any(windows$start > windows$end)) drop_empty_tracts(calls) else calls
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
numbered_calls <- function(homologs, tracts, lowest, path, ...) {
  codes <- lowest:min(99L, max(lowest, tracts$ancestry, na.rm = TRUE))
  tracts$ancestry <- decode_ancestry(tracts$ancestry, codes, path)
  homologs$chr <- rep(NA_character_, length(homologs$id))
  new_ancestry(as.character(codes), homologs[c("id", "haplotype", "chr", "size")], tracts, ...)
}

unnamed_homologs <- function(size) {
  n <- length(size) / 2
  list(id = rep(paste0("sample", seq_len(n)), each = 2), haplotype = rep(1:2, n), size = size)
}

rfmix1_calls <- function(runs, layout) {
  tracts <- list(start = runs$first, end = runs$last, ancestry = runs$code + (layout$n_classes > 0))
  tracts$permille <- runs$permille
  numbered_calls(unnamed_homologs(runs$sizes), tracts, 1L, layout$path, anonymous = TRUE)
}

loter_calls <- function(runs, path) {
  if (length(runs$sizes) %% 2 == 1) {
    fail("format", c(
      "{.file {path}} has {count_of(length(runs$sizes), 'row')}, but Loter writes two for each
       sample.",
      i = "Is it cut short, or turned so that SNPs are in rows?"
    ))
  }
  tracts <- list(start = runs$first, end = runs$last, ancestry = runs$code)
  numbered_calls(unnamed_homologs(runs$sizes), tracts, 0L, path, anonymous = TRUE)
}

# PCAmask's files count ancestries from 1, and those that PCAdmix writes from 0.
vit_calls <- function(runs, layout, marker_files) {
  path <- layout$path
  if (length(marker_files) != 1) marker_files <- calls_beside(path, "markers")
  if (length(marker_files) != 1) {
    fail("file", c(
      "Can't find the markers of {.file {path}}.",
      i = "Give both files, as in {.code c(\"mix.vit\", \"mix.markers\")}."
    ))
  }
  lines <- trimws(gsub("\"", "", text_lines(marker_files), fixed = TRUE))
  separator <- find_separator(substr(utils::head(lines, 100), 1, 200))
  windows <- strsplit(lines, paste0("[\\h", separator, "]+"), perl = TRUE)
  windows <- windows[grepl("\\w", lines, perl = TRUE)]
  is_pcadmix <- grepl("(?i)[.]vit[.]txt([.]gz)?$", path, perl = TRUE) || 0L %in% runs$code
  size <- lengths(windows) - 1L
  if (length(windows) != layout$n_columns || any(size == 0)) {
    fail("format", "{.file {marker_files}} must list markers for each of the
                    {count_of(layout$n_columns, 'window')} of {.file {path}}.")
  }
  ends <- cumsum(size)
  numbered_calls(
    c(split_haplotype_names(runs$labels, path), list(size = runs$sizes)),
    list(start = (ends - size + 1L)[runs$first], end = ends[runs$last], ancestry = runs$code),
    if (is_pcadmix) 0L else 1L, path,
    markers = unlist(windows)[-(ends - size + seq_along(size))]
  )
}
