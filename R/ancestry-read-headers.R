# What the first lines of a wide file say about its columns.

# For each file: what pg_calls_layout needs, the names of its haplotypes, and its codes.
wide_layouts <- function(files) {
  # Files often share their header, which may have 100,000 columns.
  shared <- files[c("format", "title", "header", "separator")]
  kind <- do.call(paste, lapply(shared, function(x) match(x, x)))
  columns <- header_columns(lapply(files, `[`, !duplicated(kind)))[match(kind, unique(kind))]
  unname(Map(function(columns, path, skip) {
    if (columns$n_columns < 1) fail("format", "{.file {path}} holds no calls.")
    c(columns, list(path = path, skip = max(0L, skip, na.rm = TRUE)))
  }, columns, files$path, files$skip))
}

header_columns <- function(files) {
  separators <- files$separator
  titles <- unique(files$title)
  codes <- Map(title_codes, titles, separators[match(titles, files$title)])
  codes <- codes[match(files$title, titles)]
  headers <- sub("(?i)(n|physical) (snps|position)", "\\1_\\2", files$header, perl = TRUE)
  headers[separators == " "] <- chartr("\t", " ", headers[separators == " "])
  fields <- strsplit(headers, separators, fixed = TRUE)

  lapply(seq_along(fields), function(i) {
    names <- fields[[i]]
    if (files$format[[i]] != "loter") names <- gsub("^[\\s\"]+|[\\s\"]+$", "", names, perl = TRUE)
    names <- names[nzchar(names)]
    columns <- switch(files$format[[i]],
      msp = msp_columns(names, codes[[i]], files$path[[i]]),
      fb = fb_columns(names, codes[[i]], files$path[[i]]),
      vit = list(n_leading = 1L, n_columns = length(names) - 1L, n_classes = 0L),
      loter = list(n_leading = 0L, n_columns = length(names), n_classes = 0L),
      rfmix1_columns(names, files$format[[i]] == "forward", files$path[[i]])
    )
    c(columns, list(
      separator = separators[[i]], transposed = files$format[[i]] %in% c("vit", "loter"),
      n_positions = match(files$format[[i]], c("fb", "msp"), 0L)
    ))
  })
}

# The codes in a file's first line, named by ancestry.
title_codes <- function(title, separator) {
  listed <- sub("^[^:]*:", "", gsub("\"", "", title, fixed = TRUE))
  between <- paste0("[ \t", separator, "]")
  if (grepl("Subpopulation", title, ignore.case = TRUE)) {
    pair <- paste0(".+?= ?[0-9]+(?=$|", between, ")")
    pairs <- regmatches(listed, gregexpr(pair, listed, perl = TRUE))[[1]]
    names <- sub("= ?[0-9]+$", "", sub(paste0("^", between, "+"), "", pairs))
    return(stats::setNames(as.integer(sub(".*=", "", pairs)), names))
  }
  names <- strsplit(listed, if (grepl("\t", listed)) "\t" else separator, fixed = TRUE)[[1]]
  names <- names[grepl("\\S", names)]
  stats::setNames(seq_along(names) - 1L, names)
}

msp_columns <- function(fields, codes, path) {
  names <- fields[-(1:6)]
  haplotype <- endsWith(names, ".0") + 2L * endsWith(names, ".1")
  if (any(haplotype == 0)) {
    fail("format", "The column {.val {names[haplotype == 0][1]}} of {.file {path}} must end in
                    .0 or .1.")
  }
  list(
    n_leading = 6L, n_columns = length(names), n_classes = 0L, codes = codes,
    id = substr(names, 1, nchar(names) - 2), haplotype = haplotype
  )
}

fb_columns <- function(fields, codes, path) {
  names <- fields[-(1:4)]
  first <- names[seq_along(names) %% length(codes) == 1 %% length(codes)]
  part <- function(parts) sub("(?i)^(.*):::hap([12]):::.*$", parts, first, perl = TRUE)
  expected <- paste0(rep(part("\\1:::hap\\2:::"), each = length(codes)), trimws(names(codes)))
  if (!length(codes) || !identical(tolower(names), tolower(expected))) {
    fail("format", "The columns of {.file {path}} must be named like {.val ID:::hap1:::AFR}, with
                    every haplotype's ancestries in the order of the first line.")
  }
  list(
    n_leading = 4L, n_columns = length(first), n_classes = length(codes), codes = codes,
    id = part("\\1"), haplotype = as.integer(part("\\2"))
  )
}

# Each haplotype's probabilities sum to 1, so a row's sum counts the haplotypes.
rfmix1_columns <- function(fields, probabilities, path) {
  n <- if (probabilities) round(sum(as_numbers(fields, quoted_path(path)))) else length(fields)
  if (!isTRUE(n > 0 && n %% 2 == 0 && length(fields) %% n == 0)) {
    fail("format", "The first row of {.file {path}} must cover two haplotypes for each sample.")
  }
  n <- as.integer(n)
  list(n_leading = 0L, n_columns = n, n_classes = if (probabilities) length(fields) %/% n else 0L)
}
