# Argument checks. Each names the caller's argument in its error.

check_flag <- function(x, arg = caller_arg(x)) {
  if (!rlang::is_bool(x)) fail("argument", "{.arg {arg}} must be TRUE or FALSE.")
}

check_string <- function(x, arg = caller_arg(x)) {
  if (!rlang::is_string(x)) fail("argument", "{.arg {arg}} must be a single string.")
}

check_number <- function(x, min = -Inf, max = Inf, whole = FALSE, arg = caller_arg(x)) {
  is_number <- is.numeric(x) && length(x) == 1 && !is.na(x)
  if (!is_number || !all(x >= min, x <= max, !whole || (is.finite(x) && x == round(x)))) {
    kind <- if (whole) "whole number" else "number"
    range <- if (is.finite(max)) " from {min} to {max}" else if (is.finite(min)) ", at least {min}"
    fail("argument", paste0("{.arg {arg}} must be a single {kind}", range, "."))
  }
}

check_class <- function(x, class, what, arg = caller_arg(x)) {
  if (!inherits(x, class)) {
    fail("argument", "{.arg {arg}} must be {what}, not {.obj_type_friendly {x}}.")
  }
}

# Returns the choice. An argument left at its default vector gives the first.
check_choice <- function(x, choices, arg = caller_arg(x)) {
  if (identical(x, choices)) {
    return(choices[[1]])
  }
  if (!rlang::is_string(x, choices)) {
    fail("argument", "{.arg {arg}} must be {.or {.val {choices}}}.")
  }
  x
}

# Returns the positions of `x` in `known`. `noun` is "population", "sample" or the like.
match_known <- function(x, known, noun) {
  if (is.character(x) || is.factor(x)) x <- as_text(x)
  if (is.character(known)) known <- as_utf8(known)
  positions <- match(x, known)
  if (anyNA(positions)) {
    unknown <- unique(x[is.na(positions)])
    guess <- did_you_mean(unknown, known)
    most <- if (is.null(guess)) 100 else 20
    known <- cli::cli_vec(unique(known[!is.na(known)]), list("vec-trunc" = most))
    fail("argument", c(
      "Can't find the {noun} {.or {.val {unknown}}}.",
      i = guess,
      i = if (length(known)) "Available: {.val {known}}." else "The data have no such labels."
    ))
  }
  positions
}

# A line for fail(), with the `known` names that are nearest to the first few `unknown`; or NULL.
# A name is near if, letter case aside, it takes at most one edit for every three characters, and
# three in all. So is a name that starts with the unknown one, as an id with its suffix does.
# Two swapped neighbours are the likeliest slip.
did_you_mean <- function(unknown, known) {
  known <- unique(as_text(known[!is.na(known)]))
  spellings <- tolower(known)
  nearest <- function(name) {
    edits <- c(utils::adist(name, substr(spellings, 1, nchar(name) + 4)))
    if (nchar(name) > 2) edits <- pmin(edits, ifelse(startsWith(spellings, name), 1, Inf))
    at <- seq_len(max(nchar(name) - 1, 0))
    letter <- function(at) substring(name, at, at)
    swapped <- if (length(at)) {
      paste0(substring(name, 1, at - 1), letter(at + 1), letter(at), substring(name, at + 2))
    }
    edits[spellings %in% swapped & edits > 0] <- 1 / 2
    utils::head(known[edits == min(edits, Inf) & edits <= min(ceiling(nchar(name) / 3), 3)], 3)
  }
  unknown <- substr(tolower(utils::head(as_text(unknown[!is.na(unknown)]), 3)), 1, 100)
  guesses <- unique(unlist(lapply(unknown, nearest)))
  if (length(guesses)) {
    line <- cli::format_inline("Did you mean {.or {.val {cli::ansi_strtrim(guesses, 60)}}}?")
    gsub("([{}])", "\\1\\1", line)
  }
}

check_file <- function(path) {
  absent <- path[!file.exists(path) | dir.exists(path)]
  if (length(absent)) {
    fail("file", c(
      "Can't find the file{?s} {.file {absent}}.",
      i = "Check the path. The working directory is {.file {getwd()}}."
    ))
  }
}

check_names <- function(x, arg = caller_arg(x)) {
  if (!(is.character(x) || is.factor(x)) || anyNA(x)) {
    fail("argument", "{.arg {arg}} must be names, not {.obj_type_friendly {x}}.")
  }
}

check_no_dots <- function(...) {
  if (...length()) {
    names <- rlang::names2(rlang::enexprs(...))
    fail("argument", c(
      "Unknown argument{?s}: {.arg {replace(names, !nzchar(names), '...')}}.",
      i = "Check the spelling. Several values of one argument go in {.code c()}."
    ))
  }
}
