# F2 values in whatever shape users hold them, as one labelled square matrix.

# Whether `data` names a table of F2 values rather than genotypes. Either may end in .txt.
is_f2_file <- function(data) {
  ends_in <- function(endings) {
    grepl(paste0("[.](", endings, ")([.]gz)?$"), data, ignore.case = TRUE, useBytes = TRUE)
  }
  rlang::is_string(data) && ends_in("csv|tsv|tab|txt|xlsx?|mat|dist|summary") &&
    !ends_in("(geno|snp|ind|ped|map|alleles|bgl|vcf)[.]txt")
}

# A square matrix over every label in `data`, with NA for the pairs that it lacks.
as_f2_matrix <- function(data) {
  if (inherits(data, "dist")) {
    data <- if (is.null(labels(data))) unname(as.matrix(data)) else as.matrix(data)
  }
  if (is.data.frame(data)) data <- table_cells(data)
  if (!is.matrix(data) || !is.numeric(data)) {
    fail("argument", c(
      "Can't find F2 values in {.obj_type_friendly {data}}.",
      i = "Give genotypes, an f2 array or directory, a matrix, a {.cls dist}, or a table."
    ))
  }
  check_not_genotypes(data)
  symmetrised(squared_up(data))
}

# A long table (pop1, pop2, est), or a matrix that was read as a table. plink2's .fst.summary is a
# long table, whose "#POP1" read.table() turns into "X.POP1".
table_cells <- function(table) {
  names <- sub("^x(?=pop1$)", "", column_key(names(table)), perl = TRUE)
  is_fst <- names %in% c("hudsonfst", "wcfst", "fst") & !any(names %in% c("est", "f2"))
  if (any(is_fst) && "pop2" %in% names) {
    cli::cli_inform(c(i = "Taking {.field {names(table)[is_fst][1]}} as the squared distance, in
      place of F2."))
  }
  names[is_fst | names == "f2"] <- "est"
  if ("pop3" %in% names) {
    fail("argument", c(
      "The table has a column {.field pop3}, but holds neither F2 nor outgroup F3.",
      i = "A table of F3 has the columns {.field pop1} to {.field pop3} and {.field est}."
    ))
  }
  columns <- match(c("pop1", "pop2", "est"), names)
  if (anyNA(columns)) wide_cells(table) else do.call(pair_cells, unname(as.list(table)[columns]))
}

# The rows' labels are in a column or are the row names. read.csv() and data.frame() rewrite labels
# in the header, but not in the rows.
wide_cells <- function(table) {
  key <- function(labels) tolower(make.names(as_bytes(as.character(labels))))
  names(table) <- as_utf8(names(table))
  holds_labels <- function(i) {
    (i == 1 && !nzchar(names(table)[[1]])) || any(key(table[[i]]) %in% key(names(table)[-i]))
  }
  label_column <- Position(holds_labels, seq_along(table))
  labels <- as_utf8(rownames(table))
  if (length(table) > 1 && !is.na(label_column)) {
    labels <- as_text(table[[label_column]])
    table <- table[-label_column]
  } else if (!is.character(attr(table, "row.names"))) {
    labels <- if (nrow(table) == length(table) && length(table) > 1) names(table)
  }
  if (is.null(labels)) {
    fail("argument", c(
      "The F2 table has the column{?s} {.field {names(table)}}.",
      i = "It needs {.field pop1}, {.field pop2} and {.field est}, or one column per population
           and labels on its rows."
    ))
  }
  original <- labels[match(key(names(table)), key(labels))]
  header <- ifelse(names(table) %in% labels | is.na(original), names(table), original)
  values <- unlist(lapply(table, f2_numbers), use.names = FALSE)
  cells <- matrix(values, length(labels), dimnames = list(labels, header))
  is_margin <- function(labels) tolower(labels) %in% c("total", "sum", "mean", "average")
  cells[!is_margin(labels), !is_margin(header), drop = FALSE]
}

f2_numbers <- function(column) {
  as_numbers(if (is.numeric(column)) column else as.character(column), "The F2 table")
}

pair_cells <- function(pop1, pop2, est, statistic = "F2") {
  pop1 <- as_text(pop1)
  pop2 <- as_text(pop2)
  est <- f2_numbers(est)
  pops <- unique(c(pop1, pop2))
  if (length(pops) > 20000) {
    fail("limit", c(
      "The {statistic} table names {count_of(length(pops), 'population')}, whose matrix would take
       {round(8e-9 * length(pops)^2)} GB. The limit is 20,000.",
      i = "Keep the rows of the populations that you need."
    ))
  }
  at <- cbind(match(pop1, pops), match(pop2, pops))[!is.na(est), , drop = FALSE]
  est <- est[!is.na(est)]
  cells <- matrix(NA_real_, length(pops), length(pops), dimnames = list(pops, pops))
  cells[at] <- est
  clash <- which(abs(cells[at] - est) > rounding_in(est))
  if (length(clash)) {
    pair <- pops[at[clash[[1]], ]]
    fail("data", c(
      "The {statistic} table has different values for the pair {.val {pair}}.",
      i = "Keep one row for each pair."
    ))
  }
  cells
}

# How far two copies of a value may differ after a trip through a file.
rounding_in <- function(values) {
  largest <- max(-min(0, values, na.rm = TRUE), values, na.rm = TRUE)
  if (is.infinite(largest)) fail("data", "An F2 value is infinite.")
  1e-6 * largest
}

# Gives rows and columns the same labels, in the same order.
squared_up <- function(cells) {
  spelled <- lapply(dimnames(cells), function(labels) if (length(labels)) as_utf8(labels))
  if (!identical(spelled, as.list(dimnames(cells)))) dimnames(cells) <- spelled
  rows <- rownames(cells) %||% colnames(cells)
  columns <- colnames(cells) %||% rows
  if (any(lengths(list(rows, columns)) != dim(cells), c(NA, "") %in% c(rows, columns))) {
    fail("argument", c(
      "The F2 values are not all labelled.",
      i = "Name the populations, for a matrix with {.code dimnames(x) <- list(pops, pops)}."
    ))
  }
  repeated <- unique(c(rows[duplicated(rows)], columns[duplicated(columns)]))
  if (length(repeated)) fail("argument", "The F2 matrix repeats the label{?s} {.val {repeated}}.")
  pops <- union(rows, columns)
  if (identical(unname(dimnames(cells)), list(pops, pops))) {
    return(cells)
  }
  check_one_spelling(cells[!rows %in% columns, !columns %in% rows, drop = FALSE])
  square <- cells[match(pops, rows), match(pops, columns), drop = FALSE]
  dimnames(square) <- list(pops, pops)
  square
}

# `strays` has the rows that are not columns, and the columns that are not rows.
check_one_spelling <- function(strays) {
  zeros <- which(strays == 0, arr.ind = TRUE)
  if (length(zeros)) {
    fail("data", c(
      "The row {.val {rownames(strays)[zeros[1, 1]]}} and the column
       {.val {colnames(strays)[zeros[1, 2]]}} of the F2 matrix have an F2 of 0.",
      i = "If they are one population, give them one label."
    ))
  }
}

# Fills each gap from the other triangle, and refuses triangles that disagree.
symmetrised <- function(cells, statistic = "F2") {
  if (!is.double(cells)) storage.mode(cells) <- "double"
  args <- list(cells = cells, n = nrow(cells), tolerance = rounding_in(cells))
  result <- .Call(C_symmetrise, core_job("Checking F2"), args)
  if (result$clash) {
    pair <- unique(rownames(cells)[arrayInd(result$clash, dim(cells))])
    fail("data", if (length(pair) == 1) {
      c(
        "The F2 of {.val {pair}} with itself is not 0.",
        i = "F2 is a squared distance, and this looks like a matrix of similarities.",
        i = "Give outgroup F3 as a table, in the layout of {.fn f3}."
      )
    } else {
      c(
        "The {statistic} matrix is not symmetric.",
        x = "The pair {.val {pair}} has the values {cells[rbind(pair, rev(pair))]}.",
        i = "If one triangle holds something else, or zeros, set it to {.code NA}."
      )
    })
  }
  dimnames(result$f2) <- unname(dimnames(cells))
  result$f2
}

check_complete_f2 <- function(f2) {
  if (!anyNA(f2)) {
    return(invisible())
  }
  n_gaps <- rowSums(is.na(f2))
  worst <- which.max(n_gaps)
  fail("data", c(
    "The F2 matrix is incomplete: it has no value for {count_of(sum(n_gaps) / 2, 'pair')}.",
    x = "{.val {names(worst)}} has none with {.or {.val {colnames(f2)[is.na(f2[worst, ])]}}}.",
    i = "A PCA needs every pair. Add them, or leave populations out with {.arg pops}."
  ))
}
