# Formats that list tracts.

bed_name <- "^(.+?)(?:_anc)?[._]([AB])(?:[._](?![AB][._])[^._]+)*(?i)[.]bed(?:[.]gz)?$"

read_beds <- function(paths) {
  unnamed <- !grepl(bed_name, basename(paths), perl = TRUE)
  if (any(unnamed)) {
    fail("format", c(
      "Can't tell the sample and haplotype of {.file {paths[unnamed][1]}}.",
      i = "Name tract files like {.file ID_A.bed} and {.file ID_B.bed}."
    ))
  }
  id <- sub(bed_name, "\\1", basename(paths), perl = TRUE)
  haplotype <- match(sub(bed_name, "\\2", basename(paths), perl = TRUE), c("A", "B"))
  unname(Map(read_tract_bed, paths, id, haplotype))
}

read_tract_bed <- function(path, id, haplotype) {
  where <- quoted_path(path)
  cells <- as.list(read_table(path, header = FALSE))
  if (length(cells) < 4) {
    fail("format", "{.file {path}} must have a chromosome, a start, an end and an ancestry.")
  }
  # Some files repeat their header before each chromosome.
  is_header <- !grepl("^[-0-9]", cells[[2]]) & !grepl("^[-0-9]", cells[[3]])
  names(cells) <- tolower(vapply(cells, `[`, "", which(is_header)[1]))
  rows <- which(!is_header)
  start <- as_numbers(cells[[2]][rows], where)
  sorted <- order(match(cells[[1]][rows], cells[[1]]), start)
  cells <- lapply(cells, `[`, rows[sorted])
  start <- start[sorted]
  end <- as_numbers(cells[[3]], where)
  abuts <- !changes(cells[[1]]) & start == c(0, end[-length(end)]) & start < end
  table <- list(
    id = rep(id, length(end)), haplotype = rep(haplotype, length(end)), chr = cells[[1]],
    start = start + abuts, end = end,
    ancestry = replace(cells[[4]], toupper(cells[[4]]) %in% c("UNK", "UNKNOWN", ""), NA)
  )
  if (all(c("fbk", "confidence") %in% names(cells))) {
    agrees <- tolower(cells$fbk) == tolower(cells[[4]])
    table$posterior <- as_numbers(cells$confidence, where) * agrees
  }
  calls <- calls_from_table(table, where)
  if (length(cells) >= 6) {
    cm <- as_numbers(c(cells[[5]], cells[[6]]), where)
    calls$map <- list(chr = rep(table$chr, 2), pos = c(start, end), cm = cm)
  }
  calls
}

read_flare <- function(path, posteriors, threads) {
  tracts <- read_flare_calls(path, posteriors, threads)
  close_posterior_steps(calls_from_table(tracts, quoted_path(path)))
}

read_breakpoints <- function(path) {
  fields <- scan_fields(
    path,
    what = list(name = "", chr = "", end = 0, cm = 0), fill = TRUE, multi.line = FALSE,
    sep = if (any(grepl("\t", readLines(path, 8, warn = FALSE), useBytes = TRUE))) "\t" else "",
    strip.white = TRUE, na.strings = character(), quote = ""
  )
  opens <- !nzchar(fields$chr) & nzchar(fields$name)
  if (!isTRUE(opens[1])) fail("format", "{.file {path}} must start with the name of a haplotype.")
  haplotypes <- split_haplotype_names(sub("^\ufeff", "", fields$name[opens]), path)
  owner <- cumsum(opens)[nzchar(fields$chr)]
  rows <- lapply(fields, `[`, nzchar(fields$chr))
  start <- c(0, rows$end)[seq_along(owner)] + 1
  start[changes(owner) | changes(rows$chr)] <- 1
  filled <- !(start == rows$end + 1) %in% TRUE
  table <- c(lapply(haplotypes, `[`, owner), rows[c("chr", "end")])
  table[c("start", "ancestry")] <- list(start, rows$name)
  calls <- calls_from_table(lapply(table, `[`, filled), quoted_path(path))
  map <- list(chr = rows$chr, pos = rows$end, cm = rows$cm)
  calls$map <- lapply(map, `[`, rows$end < .Machine$integer.max)
  calls
}

# scan(), with its complaints as errors that name the file.
scan_fields <- function(path, ..., file = path) {
  tryCatch(scan(file, ..., quiet = TRUE, encoding = "UTF-8"), error = function(error) {
    fail("format", "Can't read {.file {path}}: {conditionMessage(error)}.")
  })
}

read_lanc <- function(path, samples, snps) {
  text <- textConnection(chartr(":", " ", text_lines(path)))
  on.exit(close(text))
  numbers <- scan_fields(path, what = 0L, file = text)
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
  strand <- 2L * cumsum(opens)[run[first]] - (first <= length(stop))
  tracts <- list(
    start = start[run[first]], end = stop[run[c(first[-1] - 1L, length(code))]],
    ancestry = code[first]
  )
  calls <- numbered_calls(
    unnamed_strands(tabulate(strand)), lapply(tracts, `[`, order(strand)), 0L, path,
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
