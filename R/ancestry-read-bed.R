# Tables with a row per tract: a BED file for each haplotype, or one table for a cohort.

bed_name <- "^(.+?)(?:_anc)?[._]([AB])(?:[._](?![AB][._])[^._]+)*(?i)[.]bed(?:[.]gz)?$"

# Some versions of Gnomix leave a line end in the name of the last file.
gnomix_bed_name <- "^(.+)_([01])\\s*(?i)[.]bed(?:[.]gz)?$"

# What read_cells() makes of each column. The first eight are those of a haplotype's file.
tract_kinds <- c(
  chr = "t", start = "p", end = "p", ancestry = "t", start_cm = "n", end_cm = "n", best = "t",
  confidence = "n", id = "t", haplotype = "t", posterior = "n"
)

# The headers of a cohort's table, as column_key() spells them, with the likeliest first.
tract_headers <- list(
  chr = c("chr", "chrom", "chromosome", "chm", "contig", "seqnames"),
  start = c("start", "chromstart", "begin", "spos", "startbp", "startpos", "from", "left"),
  end = c("end", "chromend", "stop", "epos", "endbp", "endpos", "to", "right"),
  ancestry = c("ancestry", "anc", "assignment", "source", "label", "population", "pop", "name"),
  start_cm = c("startcm", "cmbegin", "sgpos"), end_cm = c("endcm", "cmend", "egpos"),
  id = c("id", "sample", "sampleid", "iid", "individual", "indiv", "ind"),
  haplotype = c("haplotype", "hap", "haplo", "copy", "phase", "strand"),
  posterior = c("posterior", "probability", "prob", "confidence")
)

# Which of these lines name a chromosome, a start, and a haplotype or, unless the line's file is
# named after one, a sample.
is_cohort_header <- function(lines, paths) {
  words <- gsub("[^a-z0-9]+", " ", gsub("[_.]", "", tolower(lines)))
  names_any <- function(names) {
    grepl(paste0("\\b(", paste(names, collapse = "|"), ")\\b"), words, perl = TRUE)
  }
  names_owner <- names_any(c("haplotype", "hap")) |
    (names_any(tract_headers$id) & !grepl(bed_name, basename(paths), perl = TRUE))
  names_any(tract_headers$chr) & names_any(tract_headers$start) & names_owner
}

read_beds <- function(files) {
  if (!length(files$path)) {
    return(list())
  }
  haplotypes <- bed_haplotypes(files)
  rows <- read_cells(files, tract_kinds[1:8])
  headers <- which(is.na(rows$start))
  has_posteriors <- rows$file[headers][tolower(rows$best[headers]) == "fbk"]
  if (length(has_posteriors)) {
    agrees <- tolower(rows$best) == tolower(rows$ancestry)
    rows$posterior <- ifelse(rows$file %in% has_posteriors, rows$confidence * agrees, NA_real_)
  }
  rows <- without_headers(rows[setdiff(names(rows), c("best", "confidence"))])
  incomplete <- c(setdiff(seq_along(files$path), rows$file), rows$file[!nzchar(rows$ancestry)])
  if (length(incomplete)) {
    fail("format", "Each tract of {.file {files$path[incomplete[1]]}} must have a chromosome, a
                    start, an end and an ancestry.")
  }
  rows[c("id", "haplotype")] <- lapply(haplotypes[c("id", "haplotype")], `[`, rows$file)
  calls <- calls_from_rows(rows, rows$file, quoted_path(files$path)[rows$file])
  calls$undotted <- any(haplotypes$is_gnomix)
  list(calls)
}

# Titles and headers, which some files repeat before each chromosome.
without_headers <- function(rows) {
  if (anyNA(rows$start)) lapply(rows, `[`, !is.na(rows$start) | !is.na(rows$end)) else rows
}

bed_haplotypes <- function(files) {
  names <- as_utf8(basename(files$path))
  # Without Gnomix's header, only a file ID_0 shows that ID_1 is the second haplotype.
  has_first <- sub(gnomix_bed_name, "\\1_0", names, perl = TRUE) %in% call_stems(names)
  is_gnomix <- grepl(gnomix_bed_name, names, perl = TRUE) & (
    grepl("^\\W*chm\\b", files$header, ignore.case = TRUE) |
      (has_first & !grepl(bed_name, names, perl = TRUE))
  )
  unnamed <- !is_gnomix & !grepl(bed_name, names, perl = TRUE)
  if (any(unnamed)) {
    fail("format", c(
      "Can't tell the sample and haplotype of {.file {files$path[unnamed][1]}}.",
      i = "Name tract files like {.file ID_A.bed} and {.file ID_B.bed}, or give the table a header
           with the columns {.field sample} and {.field haplotype}."
    ))
  }
  part <- function(group) {
    ifelse(
      is_gnomix, sub(gnomix_bed_name, group, names, perl = TRUE),
      sub(bed_name, group, names, perl = TRUE)
    )
  }
  haplotype <- c(A = 1L, B = 2L, "0" = 1L, "1" = 2L)[part("\\2")]
  list(id = part("\\1"), haplotype = unname(haplotype), is_gnomix = is_gnomix)
}

read_tract_table <- function(path, separator, header, next_line) {
  columns <- tract_table_columns(path, separator, header, next_line)
  kinds <- replace(rep("n", max(columns)), columns, tract_kinds[names(columns)])
  names(kinds) <- replace(rep("other", length(kinds)), columns, names(columns))
  rows <- read_cells(list(path = path, separator = separator), kinds)[names(columns)]
  rows <- without_headers(rows)
  if (is.null(rows$haplotype) || is.null(rows$id)) {
    names <- distinct_labels(rows$id %||% rows$haplotype)
    rows[c("id", "haplotype")] <- lapply(split_haplotype_names(names$labels, path), `[`, names$code)
  } else {
    rows$haplotype <- haplotype_numbers(rows$haplotype, path)
  }
  rows$id[!nzchar(rows$id)] <- NA
  rows$chr[!nzchar(rows$chr)] <- NA
  calls_from_rows(rows, 2 * distinct_labels(rows$id)$code + rows$haplotype, quoted_path(path))
}

# The number of each column that the table has, named as in `tract_kinds`.
tract_table_columns <- function(path, separator, header, next_line) {
  lines <- c(sub("^#+ *", "", header), next_line[!is.na(next_line)])
  cells <- split_cells(lines, separator, path)
  names <- column_key(vapply(cells, `[[`, "", 1))
  # write.table() leaves the column of row names out of the header.
  shift <- isTRUE(diff(attr(cells, "widths")) == 1) && nzchar(cells[[length(cells)]][[2]])
  columns <- vapply(tract_headers, function(known) stats::na.omit(match(known, names))[1], 0L)
  absent <- names(which(is.na(columns[c("chr", "start", "end", "ancestry")])))
  if (all(is.na(columns[c("id", "haplotype")]))) absent <- c(absent, "sample")
  if (length(absent)) {
    fail("format", c(
      "The table of tracts {.file {path}} lacks the column{?s} {.field {absent}}.",
      i = "Name its columns {.field {tract_columns}}."
    ))
  }
  columns[!is.na(columns)] + shift
}

# From 1 and 2, 0 and 1, or A and B, maybe after a word, as in hap1.
haplotype_numbers <- function(labels, path) {
  labels <- distinct_labels(labels)
  endings <- sub("^([012])[.,]0$", "\\1", labels$labels)
  endings <- sub("(?i)^(?:h|hap|haplotype|.*[._])?[ _]?(.)$", "\\1", endings, perl = TRUE)
  numbers <- numbered_haplotypes(toupper(endings))
  if (anyNA(numbers)) {
    fail("format", c(
      "Can't tell the two haplotypes in {.file {path}}, which has {.val {labels$labels}}.",
      i = "Number them 1 and 2, or 0 and 1, with the allele left of {.code |} first."
    ))
  }
  numbers[labels$code]
}

# `rows` has columns of `tract_kinds`. `owner` numbers each row's haplotype, and `where` is as for
# calls_from_table().
calls_from_rows <- function(rows, owner, where) {
  chr <- distinct_labels(rows$chr)$code
  sorted <- order(owner, chr, rows$start, rows$end, method = "radix")
  start <- rows$start[sorted]
  end <- rows$end[sorted]
  after <- which(start == c(NA, end)[seq_along(sorted)] & start < end)
  before <- sorted[after - 1L]
  after <- sorted[after]
  abuts <- after[owner[after] == owner[before] & chr[after] == chr[before]]
  cm <- c(rows$start_cm, rows$end_cm)
  map <- if (length(cm) == 2 * length(start) && !all(is.na(cm))) {
    list(chr = rep(rows$chr, 2), pos = c(rows$start, rows$end), cm = cm)
  }
  rows$start[abuts] <- rows$start[abuts] + 1
  names <- unique(rows$ancestry)
  names <- sort_by_bytes(names[!toupper(names) %in% c("UNK", "UNKNOWN", "NA", ".", "")])
  rows$ancestry <- factor(rows$ancestry, names)
  calls <- calls_from_table(rows, where)
  calls["map"] <- list(map)
  calls
}
