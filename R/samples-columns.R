# Which columns of a sample table hold the ids and the labels.

# Headers as column_key() spells them, best first.
id_headers <- c(
  "iid", "id", "sample", "sampleid", "samplename", "geneticid", "individual", "individualid", "ind",
  "poseidonid", "individ", "name"
)
pop_headers <- c(
  "pop", "population", "populationcode", "popid", "populationid", "populationname", "pops",
  "groupid", "group", "groupname", "grouplabel", "cluster", "label"
)

# A name without its case and punctuation. One in another alphabet stays as it is.
column_key <- function(names) {
  keys <- tolower(gsub("[^A-Za-z0-9]", "", names, useBytes = TRUE))
  replace(keys, keys %in% "", as_text(names[keys %in% ""]))
}

# As column_key(), without the explanation in brackets that the AADR gives after a name.
header_key <- function(names) column_key(sub("(?<=\\S)\\s+[([].*", "", names, perl = TRUE))

check_even_rows <- function(table, ids) {
  at <- match(TRUE, table$uneven %in% ids)
  if (!is.na(at)) {
    fail("format", c(
      "In {table$name}, the row of {.val {table$uneven[[at]]}} has too many or too few cells.",
      i = "If a cell is empty or holds a space or comma, put it in quotes, or separate with tabs."
    ))
  }
}

# A short header is taken to skip the row names. That is wrong if it then misplaces the ids' name.
check_header_place <- function(header, cells, ids, name) {
  names_ids <- column_key(header[2]) %in% setdiff(id_headers, "name")
  if (is.na(header[[1]]) && names_ids && !any(ids %in% cells[[2]])) {
    fail("format", c(
      "The header of {name} does not line up with its rows.",
      i = "Name every column. If a label holds a space or comma, put it in quotes."
    ))
  }
}

# The first row with a known column name, above every sample.
find_header <- function(cells, ids, given) {
  top <- lapply(cells, utils::head, 20)
  first_row <- function(test) min(vapply(top, function(x) match(TRUE, c(test(x), TRUE)), 0L))
  known <- c(id_headers, pop_headers, if (is.character(given)) header_key(given))
  row <- first_row(function(column) header_key(column) %in% known)
  if (row < first_row(function(column) column %in% ids)) row else NA_integer_
}

named_column <- function(column, header, name, arg = caller_arg(column)) {
  if (is.null(column)) {
    return(NULL)
  }
  if (is.numeric(column)) {
    check_number(column, 1, length(header), whole = TRUE, arg = arg)
    return(column)
  }
  check_string(column, arg)
  if (all(is.na(header))) {
    fail("argument", "{name} has no column {.val {column}}, nor a header. Give a number.")
  }
  match(match_column(column, header[!is.na(header)]), header)
}

# Which columns only count the rows, in a table whose header names its ids.
numbers_rows <- function(cells, header) {
  names_ids <- column_key(header) %in% id_headers
  if (!any(names_ids)) {
    return(names_ids)
  }
  !names_ids & vapply(cells, identical, NA, as.character(seq_along(cells[[1]])))
}

# Among equals, a known header decides; then the later column, as PLINK's FID precedes its IID.
find_id_column <- function(cells, header, ids, pop_col) {
  n_found <- vapply(cells, function(column) sum(unique(ids) %in% column), 0L)
  n_found[pop_col] <- -1L
  rank <- match(header_key(header), id_headers)
  if (any(n_found > 0 & !is.na(rank))) n_found[numbers_rows(cells, header)] <- 0L
  plink_order <- length(cells) > 2 & seq_along(cells) == 2
  order(-n_found, rank, !plink_order)[[1]]
}

find_pop_column <- function(cells, header, id_col, name) {
  others <- seq_along(cells)[-id_col]
  named <- others[order(match(header_key(header[others]), pop_headers), na.last = NA)]
  if (length(named) > 1) {
    cli::cli_inform(c(i = "Populations are from the column {.val {header[named[[1]]]}}, not
      {.or {.val {header[named[-1]]}}}. Choose with {.arg pop_col}."))
  }
  is_unnamed <- all(is.na(header) | grepl("^[VX][0-9]+$", header))
  found <- c(
    named,
    if (length(others) == 1 && may_be_labels(cells[[others]], header[others], is_unnamed)) others,
    if (is_unnamed || "fid" %in% column_key(header)) customary_pop_column(cells, id_col)
  )
  if (!length(found)) {
    example <- vapply(cells[others], `[`, "", 1)
    columns <- paste0(others, ": ", ifelse(is.na(header[others]), example, header[others]))
    fail("format", c(
      "Can't tell which column of {name} has the populations.",
      i = if (length(others)) "Give {.arg pop_col}, by name or number: {.or {.val {columns}}}.",
      i = "To add the columns and keep the samples' populations, use {.code pop_col = FALSE}."
    ))
  }
  found[[1]]
}

# Sexes, measurements and dates are no populations. Without a header, small whole numbers may be
# those of clusters.
may_be_labels <- function(values, name, is_unnamed) {
  values <- values[!tolower(values) %in% c(NA, missing_words)]
  is_measure <- grepl("(?i)^([-+\u2212]?[.,]?[0-9][-+0-9.,/: e]*|true|false)$", values, perl = TRUE)
  are_clusters <- is_unnamed && all(grepl("^(-9|[0-9]{1,2})$", values[is_measure]))
  !column_key(name) %in% c("sex", "gender") && (are_clusters || mean(c(is_measure, 0)) < 0.5)
}

# Where a PLINK cluster file, an .ind file and a .fam file have it; NULL for other shapes.
customary_pop_column <- function(cells, id_col) {
  holds_sex <- function(column) all(toupper(column) %in% c("M", "F", "U", 0:2, -9, NA))
  switch(paste(id_col, "of", length(cells)),
    "2 of 3" = 3,
    "1 of 3" = if (holds_sex(cells[[2]])) 3,
    "2 of 6" = if (holds_sex(cells[[5]])) pedigree_pop_column(cells[[1]], cells[[6]])
  )
}
