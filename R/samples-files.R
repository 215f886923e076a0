# The sample file of a set: .fam, .pedind, .psam or .ind. Its lines are in the order of the
# genotypes, so one line too many or too few shifts every label after it.

max_samples <- 5e6

pedigree_columns <- c("fid", "iid", "pat", "mat", "sex", "phenotype")

# The `rows` of a genotypes object. `layout` is "fam", "pedind", "psam" or "ind".
read_sample_file <- function(path, layout) rows_of_samples(sample_file_cells(path, layout), layout)

sample_file_cells <- function(path, layout) {
  check_table_size(path)
  lines <- text_lines(path)
  if (length(lines) > max_samples) fail("limit", "{.file {path}} has over 5 million samples.")
  columns <- if (layout == "ind") c("iid", "sex", "pop") else pedigree_columns
  plain_samples(lines, columns) %||% edited_samples(lines, columns, layout, path)
}

# A matrix of text, whose columns are named by their roles; the file's own names for them are the
# attribute `header`. NULL unless the lines are just as programs write them, which is twice as quick
# to read.
plain_samples <- function(lines, columns) {
  if (any(startsWith(lines[1], c("#FID", "#IID")), na.rm = TRUE)) {
    columns <- column_roles(strsplit(lines[[1]], "[ \t]+", perl = TRUE)[[1]], columns)
    lines <- lines[-1]
  }
  fields <- ifelse(columns == "sex", "(?:[012MFU]|NA)", "[^\\s\"#]++(?<![,;])")
  pattern <- paste0("^ *+", paste(fields, collapse = "[ \t]++"), "$")
  if (length(lines) && "iid" %in% columns && all(grepl(pattern, lines, perl = TRUE))) {
    words <- scan_lines(
      scan, lines, " ", "",
      what = "", na.strings = character(), quiet = TRUE, encoding = "UTF-8"
    )
    cells <- matrix(words, ncol = length(columns), byrow = TRUE, dimnames = list(NULL, columns))
    structure(cells, header = names(columns))
  }
}

# Likewise from lines as people and R save them.
edited_samples <- function(lines, columns, layout, path) {
  remark <- if (layout == "fam") "#[#\\s]" else "#(?!(?i)FID|IID)"
  used <- grep(paste0("^\\s*+(?!", remark, ").*[^\\s,;]"), lines, perl = TRUE)
  if (!length(used)) fail("format", "{.file {path}} lists no samples.")
  cells <- sample_cells(lines[used], columns, path)
  is_header <- are_sample_headers(cells)
  is_sample <- seq_len(nrow(cells)) > n_title_rows(cells, columns, is_header) & !is_header
  if (!any(is_sample)) fail("format", "{.file {path}} lists no samples.")
  header <- cells[match(TRUE, is_header), ]
  is_named <- any(column_key(header) %in% id_headers)
  if (is_named) columns <- column_roles(header[nzchar(header)], columns)
  cells <- cells[is_sample, , drop = FALSE]
  cells <- even_cells(cells, length(columns), used[is_sample], path)
  if (ncol(cells) > length(columns)) {
    cells <- without_extra_columns(cells, columns, is_named, any(grepl("\t", lines)), path)
  }
  if (ncol(cells) < max(match(c("iid", "pop"), columns), na.rm = TRUE)) {
    fail("format", "{.file {path}} must have the columns {.field {toupper(columns)}}.")
  }
  colnames(cells) <- columns[seq_len(ncol(cells))]
  structure(cells, header = names(columns)[seq_len(ncol(cells))])
}

is_sex <- function(text) {
  distinct <- unique(text)
  words <- "(?i)^(-?[0-9]+([.,]0+)?|[mfu?.-]|(fe)?male|unknown|other|n/?a)$"
  text %in% distinct[grepl(words, distinct, perl = TRUE)]
}

# Which rows have a sex where the format puts it: what tells a sample from a title or a header.
has_sex <- function(cells, columns) {
  place <- match("sex", columns)
  if (isTRUE(place <= ncol(cells))) is_sex(cells[, place]) else logical(nrow(cells))
}

row_widths <- function(cells) max.col(cells != "", "last")

# A matrix of text. Blanks separate the columns, unless another separator gives them their places as
# well. Files that were joined or edited mix tabs and spaces, and a label may hold a semicolon.
sample_cells <- function(lines, columns, path) {
  split <- function(separator) do.call(cbind, split_cells(lines, separator, path))
  fit <- function(cells) {
    widths <- row_widths(cells)
    width <- usual_width(widths)
    sum(has_sex(cells, columns) & widths == width) + (width == length(columns)) / 2
  }
  separator <- find_separator(utils::tail(lines, 200))
  cells <- split(separator)
  if (separator == " " || fit(cells) > nrow(cells)) {
    return(cells)
  }
  if (mean(has_sex(cells, columns)) < 0.5 && mean(grepl("\\s", cells[, 1])) >= 0.5) {
    return(split(" "))
  }
  # Quotes that suit the separator may be unclosed between blanks.
  spaced <- tryCatch(split(" "), popgeom_error = function(error) cells)
  if (fit(spaced) > max(fit(cells), 1 / 2)) spaced else cells
}

family_headers <- c("fid", "fam", "family", "familyid", "famid")

# The first row that names columns, and its copies, as files that were joined have. A lone word such
# as "name" may be a sample's id.
are_sample_headers <- function(cells) {
  known <- c(id_headers, pop_headers, family_headers, pedigree_columns, "gender", "status")
  names_columns <- function(row) {
    words <- cells[row, nzchar(cells[row, ])]
    numbers <- strtoi(sub("^[VX]", "", words), 10L)
    is_numbered <- length(words) > 2 && identical(diff(numbers), rep(1L, length(words) - 1))
    toupper(words[1]) %in% c("#FID", "#IID") || is_numbered ||
      (!any(is_sex(words)) && sum(column_key(words) %in% known) > 1)
  }
  row <- Find(names_columns, seq_len(min(nrow(cells), 10)))
  if (is.null(row)) logical(nrow(cells)) else colSums(t(cells) != cells[row, ]) == 0
}

# The rows above the samples: down to a known header, or else to the first sample, if nearly all the
# rest have a sex. The genotype file then shows whether the count is right.
n_title_rows <- function(cells, columns, is_header) {
  sexed <- has_sex(cells, columns)
  if (any(is_header)) {
    return(min(which(is_header | sexed)) - 1L)
  }
  first <- match(TRUE, sexed, nomatch = 1L)
  if (first > 10 || mean(sexed[first:length(sexed)]) <= 0.9) {
    return(0L)
  }
  # A sample of an odd sex is as wide as the others, and shares a cell with them, such as its label.
  widths <- row_widths(cells[seq_len(first), , drop = FALSE])
  is_sample <- function(row) {
    filled <- which(nzchar(cells[row, ]))
    widths[[row]] == widths[[first]] && any(t(cells[sexed, filled]) == cells[row, filled])
  }
  Position(is_sample, seq_len(first - 1), nomatch = first) - 1L
}

# The columns that are filled, which must be the same in each row.
even_cells <- function(cells, n_columns, line_numbers, path) {
  widths <- row_widths(cells)
  width <- if (n_columns %in% widths) n_columns else usual_width(widths)
  if (any(widths != width)) {
    odd <- which.max(widths != width)
    fail("format", c(
      "Line {line_numbers[odd]} of {.file {path}} has {widths[odd]} column{?s}, not {width}.",
      i = "Each line must be one sample. Put an id or label that has a space in quotes."
    ))
  }
  cells[, seq_len(width), drop = FALSE]
}

# More columns than the format has are row names from write.table(), further phenotypes or notes, or
# the work of a space in every label.
without_extra_columns <- function(cells, columns, is_named, has_tabs, path) {
  shifted <- cells[, -1, drop = FALSE]
  is_shifted <- all(
    has_sex(shifted, columns), nrow(cells) > 1, !duplicated(shifted[, match("iid", columns)])
  )
  has_row_names <- all(
    ncol(shifted) == length(columns), !duplicated(cells[, 1]), grepl("^[0-9]+$", cells[, 1])
  )
  if (has_row_names && (is_shifted || is_named)) {
    return(shifted)
  }
  label_runs_on <- identical(columns[[length(columns)]], "pop") && !has_tabs &&
    any(grepl("\\pL", cells[, length(columns) + 1], perl = TRUE))
  if (is_shifted || label_runs_on) {
    fail("format", c(
      "{.file {path}} has {ncol(cells)} columns, not {length(columns)}.",
      i = "Put an id or label that has a space in quotes, or separate the columns with tabs."
    ))
  }
  cells[, seq_along(columns), drop = FALSE]
}

# What each column of a header holds. Outside PLINK's own header, one of an unknown name holds what
# the format's `columns` have there.
column_roles <- function(header, columns) {
  keys <- column_key(header)
  roles <- stats::setNames(rep("other", length(keys)), sub("^#", "", header))
  names <- list(fid = family_headers, iid = id_headers, sex = c("sex", "gender"), pop = pop_headers)
  for (role in names(names)) {
    roles[utils::head(stats::na.omit(match(names[[role]], keys)), 1)] <- role
  }
  free <- which(roles[seq_along(columns)] == "other" & !columns %in% roles)
  if (startsWith(header[[1]], "#")) roles else replace(roles, free, columns[free])
}

# From a matrix whose columns are named by their roles.
rows_of_samples <- function(cells, layout) {
  column <- function(role) if (role %in% colnames(cells)) unname(cells[, role])
  phenotypes <- if (layout != "psam") column("phenotype")
  families <- if (layout != "pedind") column("fid")
  in_sixth <- pedigree_pop_column(families, phenotypes) == 6
  labels <- if (in_sixth) sixth_labels(families, phenotypes) else column("fid")
  labels <- column("pop") %||% labels %||% NA_character_
  labels[phenotypes %in% "Ignore"] <- "Ignore"
  # PLINK's and convertf's words for an unknown label. NA may be North America, except in a .psam.
  unknown <- c("", "???", if (layout != "ind") c("0", "-9"), if (layout == "psam") c("NA", "NONE"))
  rows <- new_rows(column("iid"), replace(labels, labels %in% unknown, NA))
  if (layout == "psam") rows$metadata <- psam_metadata(cells)
  rows
}

# The named columns that gave neither the ids nor the labels, and that say something. PLINK's word
# for no value is NONE in a column of categories, -9 in one of numbers, and 0 for a parent or sex.
psam_metadata <- function(cells) {
  header <- attr(cells, "header")
  roles <- colnames(cells)
  used <- c("iid", if ("pop" %in% roles) "pop" else "fid")
  others <- setdiff(seq_along(header), which(roles %in% used))
  columns <- lapply(stats::setNames(others, header[others]), function(column) {
    text <- unname(cells[, column])
    is_pedigree <- column_key(header[[column]]) %in% c("fid", "sid", "pat", "mat", "sex")
    values <- typed_column(replace(text, text %in% c("NONE", if (is_pedigree) "0"), NA))
    replace(values, values %in% -9, NA)
  })
  new_metadata(Filter(function(values) !all(is.na(values)), columns))
}

# 1 or 6. convertf numbers the families, and writes the populations in place of the phenotype.
pedigree_pop_column <- function(families, phenotypes) {
  statuses <- paste0(
    "(?i)^([-+.,0-9e]*[0-9.]|[-+]?inf|[-?]+|#?n[./]?[ad][.n]?|none|missing|unknown|ignore|",
    "case|control|(un)?affected|yes|no|true|false)$"
  )
  values <- stats::na.omit(unique(phenotypes))
  is_word <- !grepl(statuses, values, perl = TRUE)
  # Among measurements, a word stands for one that is missing.
  has_words <- sum(is_word) > 0 && sum(is_word) >= sum(grepl("^[-+]?[0-9]*[.,][0-9]+$", values))
  families <- families[!families %in% c("0", "-9")]
  groups <- unique(families)
  are_groups <- has_words && all(
    grepl("\\pL", groups, perl = TRUE), length(groups) > 1, length(groups) < length(families)
  )
  if (has_words && !are_groups) 6 else 1
}

# Where PLINK has merged convertf's samples with others, those still have a phenotype and a family.
sixth_labels <- function(families, phenotypes) {
  is_plain <- which(phenotypes %in% c("-9", 0:2) & grepl("\\pL", families, perl = TRUE))
  replace(phenotypes, is_plain, families[is_plain])
}
