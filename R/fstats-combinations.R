#' The rows of a statistic of k populations
#'
#' @param args The list of `pop1` to `popk`, as `f2()`, `f3()` and `f4()` take them.
#' @param known The populations that exist.
#' @param all What a NULL `pop1` stands for.
#' @return An integer matrix of positions in `known`, with the columns `pop1` to `popk`.
#' @noRd
pop_combinations <- function(args, known, unique_only = TRUE, sure = FALSE, comb = TRUE,
                             all = known) {
  check_flag(unique_only)
  check_flag(sure)
  check_flag(comb)
  k <- length(args)
  given <- !vapply(args, is.null, NA)
  if (any(given[-1]) && !all(given)) {
    fail("argument", "Give all of {.arg {paste0('pop', 1:k)}}, or {.arg pop1} alone.")
  }
  first <- pop_table(args[[1]] %||% all, known, k)
  rows <- if (all(given)) {
    sets <- lapply(args, match_pops, known)
    if (comb) cross_sets(lapply(sets, unique), sure) else side_by_side_sets(sets)
  } else if (is.list(first)) {
    distinct_rows(do.call(cbind, lapply(first, match_pops, known)), comb)
  } else {
    set <- match_pops(first, known)
    rows <- if (unique_only) distinct_statistics(set, k, sure) else all_statistics(set, k, sure)
    distinct_rows(rows, anyDuplicated(set) > 0)
  }
  dimnames(rows) <- list(NULL, paste0("pop", seq_len(k)))
  rows
}

match_pops <- function(pops, known) {
  if (!is.atomic(pops) || !length(pops)) {
    fail("argument", "Populations must be given by name, not as {.obj_type_friendly {pops}}.")
  }
  match_known(as_text(pops), known, "population")
}

# A population may have the name of a file.
names_file <- function(x, known) {
  rlang::is_string(x) && !as_utf8(x) %in% known && utils::file_test("-f", x)
}

# A list of k columns, or a vector of populations.
pop_table <- function(x, known, k) {
  names <- paste0("pop", seq_len(k))
  if (names_file(x, known)) x <- read_pops(x, known)
  if (is.matrix(x)) x <- as.data.frame(unname(x))
  if (!is.data.frame(x)) {
    return(x)
  }
  if (setequal(grep("^pop[0-9]$", names(x), value = TRUE), names)) x <- x[names]
  if (ncol(x) != k) {
    fail("argument", "A table in {.arg pop1} must have {k} columns of populations, not {ncol(x)}.")
  }
  as.list(x)
}

read_pops <- function(path, known) {
  table <- read_table(path, header = FALSE)
  top <- unlist(table[1, ])
  if (all(grepl("^pop[0-9]?$", tolower(top)) & !top %in% known)) {
    table <- stats::setNames(table[-1, ], tolower(top))
  }
  if (ncol(table) == 1) table[[1]] else table
}

distinct_rows <- function(rows, needed) {
  if (!needed) {
    return(rows)
  }
  rows[data.table::rowidv(as.data.frame(rows)) == 1, , drop = FALSE]
}

check_size <- function(n_rows, sure, size = n_rows) {
  rows <- format(n_rows, big.mark = ",", scientific = FALSE)
  if (n_rows > 2e8) {
    fail("limit", "{rows} combinations are past the limit of 200 million. Name fewer populations.")
  }
  if (size > 1e6 && !sure) {
    fail("limit", "That is {rows} combinations. Use {.code sure = TRUE} to compute them all.")
  }
}

# The last set varies fastest.
cross_sets <- function(sets, sure) {
  n_rows <- prod(lengths(sets))
  check_size(n_rows, sure)
  each <- n_rows / cumprod(lengths(sets))
  do.call(cbind, Map(rep, sets, each = each, length.out = n_rows))
}

side_by_side_sets <- function(sets) {
  if (!all(lengths(sets) %in% c(1, max(lengths(sets))))) {
    fail("argument", "With {.code comb = FALSE}, all vectors must have one length, or length 1.")
  }
  do.call(cbind, sets)
}

# The columns of t(combn(set, k)), without its loop.
subsets <- function(set, k) {
  columns <- list(seq_along(set))
  while (length(columns) < k) {
    last <- columns[[length(columns)]]
    n_after <- length(set) - last
    columns <- c(lapply(columns, rep, n_after), list(sequence(n_after, last + 1L)))
  }
  lapply(columns, function(column) set[column])
}

distinct_statistics <- function(set, k, sure) {
  if (length(set) < k) {
    fail("argument", "This statistic needs at least {k} populations, not {length(set)}.")
  }
  n_subsets <- choose(length(set), k)
  check_size(n_subsets * if (k == 2) 1 else 3, sure, n_subsets * (k - 1))
  columns <- subsets(set, k)
  stacked <- function(...) unlist(columns[c(...)])
  in_turn <- function(...) c(do.call(rbind, columns[c(...)]))
  switch(k - 1,
    cbind(columns[[1]], columns[[2]]),
    cbind(stacked(1, 2, 3), stacked(2, 3, 1), stacked(3, 1, 2)),
    cbind(in_turn(1, 1, 1), in_turn(2, 3, 4), in_turn(3, 2, 2), in_turn(4, 4, 3))
  )
}

# admixtools asks for no `sure` here, so only a table of several GB does.
all_statistics <- function(set, k, sure) {
  n_rows <- if (k < 4) length(set)^k else choose(length(set), 2)^2
  check_size(n_rows, sure, n_rows / 20)
  if (k < 4) {
    return(cross_sets(rep(list(set), k), sure = TRUE))
  }
  pairs <- distinct_statistics(set, 2, sure = TRUE)
  crossed <- cross_sets(rep(list(seq_len(nrow(pairs))), 2), sure = TRUE)
  cbind(pairs[crossed[, 1], , drop = FALSE], pairs[crossed[, 2], , drop = FALSE])
}

# By the bytes of the labels, so that the locale has no say.
sort_combinations <- function(rows, known) {
  rank <- order(order_by_bytes(known))
  keys <- lapply(seq_len(ncol(rows)), function(column) rank[rows[, column]])
  rows[do.call(order, keys), , drop = FALSE]
}

# The populations in these rows, in the order of `known`.
named_in <- function(rows, known) known[tabulate(rows, length(known)) > 0]

# Every F-statistic is an inner product <a - b, c - d>. This gives a, b, c and d as columns.
as_quartets <- function(combinations) {
  combinations[, list(c(1, 2, 1, 2), c(1, 2, 1, 3), 1:4)[[ncol(combinations) - 1]], drop = FALSE]
}

# Populations by populations: in the lower triangle, whether one of the products takes their F2.
needed_pairs <- function(products, n_pops) {
  is_needed <- matrix(FALSE, n_pops, n_pops)
  for (quartets in products) {
    for (left in 1:2) for (right in 3:4) is_needed[quartets[, c(left, right), drop = FALSE]] <- TRUE
  }
  (is_needed | t(is_needed)) & lower.tri(is_needed, diag = TRUE)
}
