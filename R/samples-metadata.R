# Metadata: the other columns of a sample table. Genotypes hold them as one tibble, the column
# `metadata` of their `rows`, which is absent if there are none. Frames for users have them flat.

# The columns that sample_table() and the frames of scores have of their own. `set` lies among
# the metadata, but only merge_genotypes() writes it.
own_columns <- "^(id|haplotype|pop|phased|masked|set|fraction|error|n_snps|PC[0-9]+|se_PC.*)$"

# A tibble of the `columns`, a named list, under names that are distinct and none of ours; or NULL.
new_metadata <- function(columns) {
  if (!length(columns)) {
    return(NULL)
  }
  names <- names(columns)
  clashes <- grepl(own_columns, names)
  names[clashes] <- paste0("meta_", names[clashes])
  names[order(clashes)] <- make.unique(names[order(clashes)], sep = "_")
  tibble::new_tibble(stats::setNames(columns, names), nrow = NROW(columns[[1]]))
}

# How the AADR, Poseidon, PLINK and spreadsheets say that a value is missing, in lower case.
missing_words <- c("", ".", "..", "na", "n/a", "#n/a", "nan")

# Numbers or logicals, if every known value of the text is one.
typed_column <- function(text) {
  values <- unique(text)
  is_short <- which(nchar(values, "bytes") <= max(nchar(missing_words)))
  values[is_short[tolower(values[is_short]) %in% missing_words]] <- NA
  known <- values[!is.na(values)]
  # Among codes such as EU and AF, NA is North America or Namibia.
  if (length(known) > 1 && all_match(known, "^[A-Z]{2}$")) known <- c(known, "NA")
  is_logical <- all_match(known, "(?i)^(true|false)$")
  typed <- if (is_logical) toupper(known) == "TRUE" else read_numbers(known) %||% known
  typed[match(text, known)]
}

# The first value spares most columns a look at the rest.
all_match <- function(text, pattern) {
  matches <- function(text) all(grepl(pattern, text, perl = TRUE))
  matches(utils::head(text, 1)) && matches(text)
}

# The numbers that `text` spells with a decimal point, or with a decimal comma; NULL if neither
# fits. Codes such as 007, the well 1E5 or a long barcode are no numbers. If both fit, as for
# 1.234, a point is decimal; but 1,234 may be either, and is left as text.
read_numbers <- function(text) {
  fits <- function(decimal, thousands) {
    whole <- paste0("0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}([\\h", thousands, "][0-9]{3}){1,4}")
    digits <- sprintf("((%s)([%s][0-9]*)?|[%s][0-9]+)", whole, decimal, decimal)
    all_match(text, paste0("^(?![0-9]+E[0-9]+$)[-+\u2212]?", digits, "([eE][-+]?[0-9]+)?$"))
  }
  has_point <- fits(".", ",")
  has_commas <- any(grepl(",", text, fixed = TRUE))
  if (if (has_commas) has_point == fits(",", ".") else !has_point) {
    return(NULL)
  }
  plain <- gsub(if (has_point) "[\\h,]" else "[\\h.]", "", text, perl = TRUE)
  if (all_match(plain, "^-?[0-9]{1,9}$")) as.integer(plain) else as_numbers(plain)
}

# A data frame's column keeps its type, unless the AADR's or Poseidon's missing values made it text.
frame_column <- function(values) {
  if (!is.character(values) || !is.null(dim(values))) {
    return(values)
  }
  if (any(values %in% c("..", "n/a"))) typed_column(label_text(values)) else as_utf8(values)
}

#' The metadata of groups of rows
#'
#' @param group For each row of `metadata`, its group from 1 to `n`, or NA.
#' @return A tibble of `n` rows, with a value wherever all rows of the group have that same one.
#' @noRd
shared_metadata <- function(metadata, group, n) {
  first <- match(seq_len(n), group)
  shared <- metadata[first, ]
  others <- which(!is.na(group) & duplicated(group))
  for (column in if (length(others)) seq_along(metadata)) {
    values <- metadata[[column]]
    code <- if (is.null(dim(values))) match(values, values) else row_codes(values)
    differs <- group[others][code[others] != code[first[group[others]]]]
    if (length(differs)) shared[column] <- metadata[replace(first, differs, NA), column]
  }
  shared
}

row_codes <- function(table) {
  keys <- do.call(paste, unname(as.data.frame(table)))
  match(keys, keys)
}

#' A frame for users, with the metadata as its last columns
#'
#' @param rows Those of a genotypes object, or NULL.
#' @param group For each of `rows`, its row of `frame`, or NA.
#' @param fit A fit whose columns the frame must have too, so that the two can be stacked.
#' @noRd
with_metadata <- function(frame, rows, group = seq_len(nrow(frame)), fit = NULL) {
  n <- nrow(frame)
  columns <- as.list(fit[["genotypes"]]$rows[["metadata"]][rep(NA_integer_, n), ])
  own <- if (!is.null(rows[["metadata"]])) shared_metadata(rows$metadata, group, n)
  columns[names(own)] <- as.list(own)
  for (name in names(columns)) frame[[name]] <- columns[[name]]
  frame
}

# The `rows` of several genotypes objects, one after the other. What one of them lacks is NA.
stack_rows <- function(tables) stack_columns(tables, vapply(tables, nrow, 0L))

# `tables` are tibbles of `sizes` rows, or NULL.
stack_columns <- function(tables, sizes) {
  names <- unique(unlist(lapply(tables, names)))
  columns <- lapply(rlang::set_names(names), function(name) {
    parts <- unname(lapply(tables, `[[`, name))
    if (any(vapply(parts, is.data.frame, NA))) {
      return(stack_columns(parts, sizes))
    }
    stack_values(parts, sizes, name)
  })
  tibble::new_tibble(columns, nrow = sum(sizes))
}

# Parts of different types become text. One that has no value takes the type of the others.
stack_values <- function(parts, sizes, name) {
  is_known <- !vapply(parts, function(part) all(is.na(part)), NA)
  if (!any(is_known)) is_known[[match(FALSE, vapply(parts, is.null, NA))]] <- TRUE
  known <- parts[is_known]
  types <- lapply(known, function(part) if (is.numeric(part)) NCOL(part) else class(part))
  if (length(unique(types)) > 1) {
    if (!all(vapply(known, is_text, NA))) {
      cli::cli_inform(c("!" = "The column {.val {short_names(name)}} is now text: it mixes values
        such as {.val {vapply(known, function(part) as_text(part[!is.na(part)])[[1]], '')}}."))
    }
    known <- lapply(known, as_text)
  }
  place <- cumsum(rep(is_known, sizes))
  place[!rep(is_known, sizes)] <- NA
  if (is.matrix(known[[1]])) {
    return(do.call(rbind, known)[place, , drop = FALSE])
  }
  do.call(c, known)[place]
}

is_text <- function(values) is.character(values) || is.factor(values)

# `old` with the columns of `new`, whose values take the place of any old ones. Both may be NULL.
updated_metadata <- function(old, new) {
  if (is.null(old) || is.null(new)) {
    return(old %||% new)
  }
  n <- nrow(old)
  for (name in names(new)) {
    is_new <- !name %in% names(old) | rowSums(!is.na(new[name])) > 0
    # Values that are replaced have no say in the type.
    kept <- if (!all(is_new)) old[replace(seq_len(n), is_new, NA), name]
    old[name] <- stack_columns(list(kept, new[name]), c(n, n))[seq_len(n) + n * is_new, ]
  }
  old
}

# The full name of a column, given as it is, in other letter case and punctuation, or by its start.
match_column <- function(name, names) {
  found <- find_column(name, names)
  if (length(found) > 1) {
    fail("argument", c(
      "More than one column could be {.val {name}}: {.val {short_names(names[found])}}.",
      i = "Give more of its name."
    ))
  }
  names[[if (length(found)) found else match_known(name, short_names(names), "column")]]
}

# For messages. The AADR's names run to 200 characters, and some differ only near their ends.
short_names <- function(names) {
  short <- sub("^(.{24}).{4,}(.{14})$", "\\1...\\2", names)
  ifelse(short %in% short[duplicated(short)], names, short)
}

# The positions of the columns that fit `name` best; maybe none.
find_column <- function(name, names) {
  keys <- column_key(names)
  tests <- list(
    names == as_utf8(name), keys == column_key(name),
    nchar(name, "bytes") > 2 & startsWith(keys, column_key(name))
  )
  Find(length, lapply(tests, which)) %||% integer()
}
