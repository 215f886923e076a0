# Population labels from a file, a data frame or a named vector.

# Headers as column_key() spells them, best first.
id_headers <- c(
  "iid", "id", "sample", "sampleid", "samplename", "geneticid", "individual", "individualid", "ind",
  "name"
)
pop_headers <- c(
  "pop", "population", "populationcode", "popid", "populationid", "populationname", "pops",
  "groupid", "group", "groupname", "grouplabel", "cluster", "label"
)

column_key <- function(names) gsub("[^a-z0-9]", "", tolower(names))

label_samples <- function(x, pops, id_col = NULL, pop_col = NULL) {
  if (!is.null(pops)) {
    labels <- labels_from_table(x$rows, label_table(pops), id_col, pop_col)
    unlabelled <- is.na(labels)
    if (any(unlabelled)) {
      own <- x$rows$pop
      keeps <- mean(grepl("[[:alpha:]]", own) & own != x$rows$id) >= 0.5
      if (keeps) labels[unlabelled] <- own[unlabelled]
      ids <- cli::cli_vec(unique(x$rows$id[unlabelled]), list("vec-trunc" = 5))
      cli::cli_inform(c(i = "{.arg pops} has no label for {length(ids)} sample{?s}, kept
        {if (keeps) 'as labelled before' else 'without a population'}: {.val {ids}}."))
    }
    x$rows$pop <- labels
    report_near_twins(unique(labels))
  }
  drop_ignored(x)
}

# "French" and "french." are more often a slip than two populations.
report_near_twins <- function(pops) {
  keys <- gsub("[\\h_]|[.]$", "", tolower(pops), perl = TRUE)
  twins <- pops[keys %in% keys[duplicated(keys)]]
  if (length(twins)) {
    cli::cli_inform(c("!" = "These labels look alike, but count as different populations:
      {.val {sort(twins)}}."))
  }
}

drop_ignored <- function(x) drop_rows(x, x$rows$pop %in% "Ignore", "labelled Ignore")

# Numbers in full, so that the id 100000 is not "1e+05".
label_text <- function(values) {
  text <- if (is.numeric(values)) sprintf("%.15g", values) else trim_cells(as.character(values))
  empty_as_na(replace(text, is.na(values), NA))
}

empty_as_na <- function(text) replace(text, !nzchar(text), NA)

check_table_size <- function(path) {
  if (file.size(path) > 2^28) {
    fail("limit", "{.file {path}} takes over 256 MB. Is it a table of samples?")
  }
}

# A list of `cells`, columns of text whose first rows may be a header, and a `name` for messages.
label_table <- function(pops) {
  if (is.data.frame(pops)) {
    cells <- Map(c, names(pops), lapply(pops, label_text))
    if (.row_names_info(pops) > 0 && is.character(attr(pops, "row.names"))) {
      cells <- c(cells, list(c("", rownames(pops))))
    }
    return(list(cells = unname(cells), name = "`pops`", header = 1L))
  }
  if (is_table_path(pops)) {
    check_file(pops)
    check_table_size(pops)
    cells <- lapply(read_table(unname(pops), header = FALSE), empty_as_na)
    return(list(cells = unname(cells), name = paste0("'", pops, "'")))
  }
  if (!is.atomic(pops) || is.null(names(pops))) {
    fail("argument", c(
      "{.arg pops} must be a file, a data frame, or a vector of labels named by sample id.",
      i = "To select populations, subset: {.code x[sample_table(x)$pop %in% pops, ]}."
    ))
  }
  label_table(data.frame(id = names(pops), pop = label_text(unname(pops))))
}

# A string that names a file, or looks as if it were meant to.
is_table_path <- function(pops) {
  rlang::is_string(pops) &&
    (utils::file_test("-f", pops) || (is.null(names(pops)) && grepl("[./\\\\]", pops)))
}

labels_from_table <- function(rows, table, id_col, pop_col) {
  cells <- table$cells
  header_row <- table$header %||% find_header(cells, rows$id, c(id_col, pop_col))
  header <- vapply(cells, `[`, "", header_row)
  if (!is.na(header_row)) cells <- lapply(cells, `[`, -seq_len(header_row))
  id_col <- named_column(id_col, header, table$name)
  pop_col <- named_column(pop_col, header, table$name)
  ids <- ids_as_listed(rows$id, unlist(cells[id_col %||% TRUE]))
  id_col <- id_col %||% find_id_column(cells, header, ids, pop_col)
  if (!any(ids %in% cells[[id_col]])) {
    fail("data", c(
      "{table$name} lists none of the samples.",
      i = "The genotypes have ids such as {.val {utils::head(unique(rows$id), 3)}}."
    ))
  }
  labels <- cells[[pop_col %||% find_pop_column(cells, header, id_col, table$name)]]
  labels[labels %in% "#N/A"] <- NA
  listed <- replace(cells[[id_col]], is.na(labels), NA)
  clashes <- function() unique(listed[listed %in% ids & labels != labels[match(listed, listed)]])
  conflicts <- clashes()
  if (length(conflicts) && id_col == 2) {
    # PLINK's ids need only be unique within a family.
    listed <- ifelse(listed %in% conflicts, paste(cells[[1]], listed), listed)
    in_family <- ids %in% conflicts
    ids[in_family] <- paste(rows$pop, ids)[in_family]
    if (all(ids[in_family] %in% listed)) conflicts <- clashes()
  }
  if (length(conflicts)) {
    fail("data", c(
      "{table$name} gives more than one population for {.val {conflicts}}.",
      i = "Keep one row per sample."
    ))
  }
  labels[match(ids, listed)]
}

# The first row with a known column name, above every sample.
find_header <- function(cells, ids, given) {
  top <- lapply(cells, utils::head, 20)
  first_row <- function(test) min(vapply(top, function(x) match(TRUE, c(test(x), TRUE)), 0L))
  known <- c(id_headers, pop_headers, if (is.character(given)) column_key(given))
  row <- first_row(function(column) column_key(column) %in% known)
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
  found <- c(which(header == column), which(column_key(header) == column_key(column)))
  if (!length(found)) {
    fail("argument", c(
      "{name} has no column {.val {column}}.",
      i = if (!all(is.na(header))) "It has {.val {header}}."
    ))
  }
  found[[1]]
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
    found <- spare[match(keys, key(spare), incomparables = shared)]
    ifelse(samples %in% listed | is.na(found), samples, found)
  }
  spelled <- respell(function(id) sub("^0+(?=[0-9]+$)", "", tolower(id), perl = TRUE))
  if (!any(spelled %in% listed)) {
    bare <- sub("^[^_]*_", "", samples)
    spelled <- ifelse(bare %in% bare[duplicated(bare)], samples, bare)
    if (any(spelled %in% listed)) {
      cli::cli_inform(c(i = "Matched ids without their prefix, as in {.val {samples[[1]]}}."))
    }
  }
  spelled[match(ids, samples)]
}

# Among equals, a known header decides; then the later column, as PLINK's FID precedes its IID.
find_id_column <- function(cells, header, ids, pop_col) {
  n_found <- vapply(cells, function(column) sum(unique(ids) %in% column), 0L)
  n_found[pop_col] <- -1L
  plink_order <- length(cells) > 2 & seq_along(cells) == 2
  order(-n_found, match(column_key(header), id_headers), !plink_order)[[1]]
}

find_pop_column <- function(cells, header, id_col, name) {
  others <- seq_along(cells)[-id_col]
  named <- others[order(match(column_key(header[others]), pop_headers), na.last = NA)]
  if (length(named) > 1) {
    cli::cli_inform(c(i = "Populations are from the column {.val {header[named[[1]]]}}, not
      {.or {.val {header[named[-1]]}}}. Choose with {.arg pop_col}."))
  }
  found <- c(
    named,
    if (length(others) == 1 && !column_key(header[others]) %in% c("sex", "gender")) others,
    if (all(is.na(header) | grepl("^[VX][0-9]+$", header)) || "fid" %in% column_key(header)) {
      customary_pop_column(cells, id_col)
    }
  )
  if (!length(found)) {
    example <- vapply(cells[others], `[`, "", 1)
    columns <- paste0(others, ": ", ifelse(is.na(header[others]), example, header[others]))
    fail("format", c(
      "Can't tell which column of {name} has the populations.",
      i = if (length(others)) "Give {.arg pop_col}, by name or number: {.or {.val {columns}}}."
    ))
  }
  found[[1]]
}

# Where a PLINK cluster file, an .ind file and a .fam file have it; NULL for other shapes.
customary_pop_column <- function(cells, id_col) {
  is_sex <- function(column) all(toupper(column) %in% c("M", "F", "U", 0:2, -9, NA))
  switch(paste(id_col, "of", length(cells)),
    "2 of 3" = 3,
    "1 of 3" = if (is_sex(cells[[2]])) 3,
    "2 of 6" = if (is_sex(cells[[5]])) 1
  )
}
