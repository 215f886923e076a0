# Population labels and metadata from files, data frames or a named vector.

relabel <- function(x, pops, id_col, pop_col) {
  rows <- x$rows
  several <- (is.list(pops) && !is.data.frame(pops)) || are_table_paths(pops)
  tables <- lapply(if (several && length(pops)) pops else list(pops), label_table)
  by_table <- lapply(needed_tables(tables, rows$id), look_up_samples, rows, id_col, pop_col)
  metadata <- lapply(by_table, `[[`, "metadata")
  x$rows$metadata <- Reduce(updated_metadata, metadata, rows[["metadata"]])
  if (!isFALSE(pop_col)) {
    labels <- agreed_labels(lapply(by_table, `[[`, "labels"), rows$id)
    x$rows$pop <- completed_labels(labels, rows, "`pops`")
  }
  files <- unlist(lapply(tables, `[[`, "path"))
  if (length(files)) add_inputs(x, files) else x
}

relabel_by_column <- function(x, column) {
  check_string(column, "pop_col")
  rows <- x$rows
  columns <- names(rows[["metadata"]]) %||% character()
  # The column that gave the labels is not among the metadata.
  if (column_key(column) %in% pop_headers && !length(find_column(column, columns))) {
    return(x)
  }
  column <- match_column(column, columns)
  labels <- label_text(rows$metadata[[column]])
  labels[rows$pop %in% "Ignore"] <- "Ignore"
  with_new_pops(x, completed_labels(labels, rows, paste0("The column '", column, "'")))
}

# `renames` has the new names of some populations, named by the old.
rename_pops <- function(x, renames) {
  old <- unique(x$rows$pop)
  at <- match_known(names(renames), old, "population")
  new <- replace(old, at, label_text(unname(renames)))
  if (!identical(new[at], label_text(unname(renames)))) {
    fail("argument", "{.arg pops} gives two new names for one population. List each once.")
  }
  with_new_pops(x, new[match(x$rows$pop, old)])
}

# The labels that the samples first had stay, as the column `former_pop`.
with_new_pops <- function(x, pops) {
  if (!all(is.na(x$rows$pop))) {
    x$rows$metadata <- x$rows[["metadata"]] %||% x$rows[0]
    x$rows$metadata$former_pop <- x$rows$metadata[["former_pop"]] %||% x$rows$pop
  }
  x$rows$pop <- pops
  x
}

# `labels`, where those that are missing are the old ones of `rows`, if these are worth keeping.
completed_labels <- function(labels, rows, source) {
  unlabelled <- is.na(labels)
  if (any(unlabelled)) {
    keeps <- mean(grepl("\\pL", rows$pop, perl = TRUE) & rows$pop != rows$id) >= 0.5
    if (keeps) labels[unlabelled] <- rows$pop[unlabelled]
    ids <- cli::cli_vec(unique(rows$id[unlabelled]), list("vec-trunc" = 5))
    cli::cli_inform(c(i = "{source} has no label for {length(ids)} sample{?s}, kept
      {if (keeps) 'as labelled before' else 'without a population'}: {.val {ids}}."))
  }
  report_near_twins(unique(labels))
  labels
}

# Tables that list no sample are passed over, if the others list them all.
needed_tables <- function(tables, ids) {
  if (length(tables) == 1) {
    return(tables)
  }
  listed <- lapply(tables, function(table) as_utf8(ids) %in% unlist(table$cells))
  if (all(Reduce(`|`, listed))) tables[vapply(listed, any, NA)] else tables
}

# One label for each id, from those of several tables.
agreed_labels <- function(by_table, ids) {
  Reduce(function(labels, more) {
    clash <- which(labels != more)
    if (length(clash)) {
      fail("data", c(
        "The tables in {.arg pops} give different populations for {.val {unique(ids[clash])}}.",
        i = "List each sample in one table."
      ))
    }
    ifelse(is.na(labels), more, labels)
  }, by_table)
}

# "French" and "french." are more often a slip than two populations.
report_near_twins <- function(pops) {
  keys <- gsub("[\\h_]|[.]$", "", tolower(pops), perl = TRUE)
  twins <- pops[keys %in% keys[duplicated(keys)]]
  if (length(twins)) {
    cli::cli_inform(c("!" = "These labels look alike, but count as different populations:
      {.val {sort_by_bytes(twins)}}."))
  }
}

drop_ignored <- function(x) drop_rows(x, x$rows$pop %in% "Ignore", "labelled Ignore")

label_text <- function(values) empty_as_na(trim_cells(as_text(values)))

empty_as_na <- function(text) replace(text, !nzchar(text), NA)

check_table_size <- function(path) {
  if (file.size(path) > 2^28) {
    fail("limit", c(
      "{.file {path}} takes {round(file.size(path) / 2^20)} MB. A sample table may take 256 MB.",
      i = "Check that it is the right file, and keep only the columns that you need."
    ))
  }
}

# A list of `cells`, columns of text whose first rows may be a header, and a `name` for messages.
# That of a data frame also has its `columns` as they were.
label_table <- function(pops) {
  if (NCOL(pops) > 1 || is.data.frame(pops)) {
    return(labels_of_frame(as.data.frame(pops)))
  }
  if (rlang::is_string(pops) && (is.null(names(pops)) || are_table_paths(pops))) {
    return(labels_of_file(unname(pops)))
  }
  if (!is.atomic(pops) || is.null(names(pops))) {
    fail("argument", "{.arg pops} must be names of populations, or label the samples: files, a data
                      frame, or a vector named by sample id.")
  }
  labels_of_frame(data.frame(id = names(pops), pop = label_text(unname(pops))))
}

labels_of_frame <- function(frame) {
  cells <- Map(c, as_utf8(names(frame)), lapply(frame, function(column) {
    if (is.atomic(column) && NCOL(column) == 1) label_text(column) else rep(NA, nrow(frame))
  }))
  if (.row_names_info(frame) > 0 && is.character(attr(frame, "row.names"))) {
    cells <- c(cells, list(c("", as_utf8(rownames(frame)))))
  }
  list(cells = unname(cells), name = "`pops`", header = 1L, columns = as.list(frame))
}

labels_of_file <- function(path) {
  check_file(path)
  check_table_size(path)
  table <- read_table(path, header = FALSE)
  cells <- unname(lapply(table, empty_as_na))
  list(cells = cells, name = quoted_path(path), path = path, uneven = attr(table, "uneven"))
}

# For each of `rows`, the table's `labels` and `metadata`. `pop_col = FALSE` asks for no labels.
look_up_samples <- function(table, rows, id_col, pop_col) {
  rows$id <- as_utf8(rows$id)
  cells <- table$cells
  header_row <- table$header %||% find_header(cells, rows$id, c(id_col, pop_col))
  header <- vapply(cells, `[`, "", header_row)
  if (!is.na(header_row)) cells <- lapply(cells, `[`, -seq_len(header_row))
  id_col <- named_column(id_col, header, table$name)
  has_labels <- !isFALSE(pop_col)
  pop_col <- if (has_labels) named_column(pop_col, header, table$name)
  candidates <- cells[id_col %||% !numbers_rows(cells, header)]
  ids <- ids_as_listed(rows$id, unlist(candidates))
  check_even_rows(table, c(ids, rows$id))
  id_col <- id_col %||% find_id_column(cells, header, ids, pop_col)
  if (!any(ids %in% cells[[id_col]])) {
    fail("data", c(
      "{table$name} lists none of the samples.",
      i = "The genotypes have ids such as {.val {utils::head(unique(rows$id), 3)}}.",
      i = "{table$name} has {.val {utils::head(cells[[id_col]], 3)}}.",
      i = did_you_mean(cells[[id_col]], unique(rows$pop))
    ))
  }
  if (is.null(table$header) && id_col == 1) check_header_place(header, cells, ids, table$name)
  label_col <- if (has_labels) pop_col %||% find_pop_column(cells, header, id_col, table$name)
  labels <- if (has_labels) column_labels(cells, header, id_col, label_col, is.null(pop_col))
  keys <- sample_keys(ids, rows$pop, cells, id_col, labels, table$name)
  list(
    labels = labels[!is.na(labels)][match(keys$ids, keys$listed[!is.na(labels)])],
    metadata = table_metadata(table, cells, header, c(id_col, label_col), keys)
  )
}

# The named columns that are not `used`, for the samples `keys$ids`; or NULL.
table_metadata <- function(table, cells, header, used, keys) {
  others <- setdiff(which(!is.na(header) & nzchar(header)), used)
  columns <- if (is.null(table[["columns"]])) {
    lapply(cells[others], typed_column)
  } else {
    lapply(table$columns[others], frame_column)
  }
  metadata <- new_metadata(stats::setNames(columns, sub("^#FID$", "FID", header[others])))
  if (!is.null(metadata)) {
    samples <- unique(keys$ids)
    by_sample <- shared_metadata(metadata, match(keys$listed, samples), length(samples))
    by_sample[match(keys$ids, samples), ]
  }
}

# The label of each of the table's rows. `is_found` tells that the user did not name the column.
column_labels <- function(cells, header, id_col, column, is_found) {
  key <- column_key(header[[column]])
  is_fam <- all(is_found, id_col == 2, column == 6, !key %in% pop_headers)
  labels <- if (is_fam) sixth_labels(cells[[1]], cells[[6]]) else cells[[column]]
  labels[labels %in% c("#N/A", "???", "..")] <- NA
  if (key %in% "groupname") first_group(labels) else labels
}

# The samples' `ids` and the table's `listed` ones, such that equal ones have one label.
sample_keys <- function(ids, families, cells, id_col, labels, name) {
  listed <- cells[[id_col]]
  labelled <- which(!is.na(labels))
  clashes <- function() {
    keys <- listed[labelled]
    unique(keys[keys %in% ids & labels[labelled] != labels[labelled][match(keys, keys)]])
  }
  conflicts <- clashes()
  if (length(conflicts) && id_col == 2) {
    # PLINK's ids need only be unique within a family.
    listed <- ifelse(listed %in% conflicts, paste(cells[[1]], listed), listed)
    in_family <- ids %in% conflicts
    ids[in_family] <- paste(families, ids)[in_family]
    if (all(ids[in_family] %in% listed)) conflicts <- clashes()
  }
  if (length(conflicts)) {
    fail("data", c(
      "{name} gives more than one population for {.val {conflicts}}.",
      i = "Keep one row per sample."
    ))
  }
  list(ids = ids, listed = listed)
}

# Each id as the table spells it. Spreadsheets drop leading zeros, and PLINK exports FID_IID.
ids_as_listed <- function(ids, listed) {
  if (all(ids %in% listed)) {
    return(ids)
  }
  samples <- unique(ids)
  listed <- unique(listed[!is.na(listed)])
  respell <- function(key) {
    keys <- key(samples)
    spare <- setdiff(listed, samples)
    shared <- c(keys[duplicated(keys)], key(spare)[duplicated(key(spare))])
    # Given several `incomparables`, match() overlooks some, by where their strings lie in memory.
    found <- replace(spare[match(keys, key(spare))], keys %in% shared, NA)
    ifelse(samples %in% listed | is.na(found), samples, found)
  }
  spelled <- respell(function(id) sub("^0+(?=[0-9]+$)", "", tolower(id), perl = TRUE))
  if (!any(spelled %in% listed)) {
    bare <- sub("^(.+)_\\1$|^[^_]*_", "\\1", samples, perl = TRUE)
    spelled <- ifelse(bare %in% bare[duplicated(bare)] | !bare %in% listed, samples, bare)
    if (any(spelled %in% listed)) {
      cli::cli_inform(c(i = "Matched ids without their prefix, as in {.val {samples[[1]]}}."))
    }
  }
  spelled[match(ids, samples)]
}
