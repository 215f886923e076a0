# The options that admixtools passes through `...`.

# They only chose how admixtools did its work.
ignored_options <- c("maxmem", "n_cores", "cols_per_chunk", "numparts", "numblocks", "cpp")

uncovered_options <- c("qpfstats", "snpwt", "cm_file")

# The caller's arguments that the user gave, including those in `...`.
given_options <- function(except, frame = sys.parent()) {
  env <- sys.frame(frame)
  call <- match.call(sys.function(frame), sys.call(frame), envir = parent.frame(2))
  names <- setdiff(intersect(names(call), names(formals(sys.function(frame)))), except)
  c(mget(names, env), eval(quote(list(...)), env))
}

with_defaults <- function(given, defaults) c(given, defaults[!names(defaults) %in% names(given)])

# Fills in the `defaults`. An option whose default is TRUE or FALSE must be a flag, unless it is one
# of the `numeric` ones.
complete_options <- function(given, defaults, numeric = NULL) {
  if (!all(nzchar(rlang::names2(given)))) fail("argument", "Arguments in {.arg ...} must be named.")
  is_on <- vapply(given, function(value) length(value) && !isFALSE(value), NA)
  uncovered <- intersect(names(given)[is_on], uncovered_options)
  if (length(uncovered)) {
    fail("argument", "popgeom does not implement {.arg {uncovered}}. Use admixtools for that.")
  }
  given <- given[!names(given) %in% c(ignored_options, uncovered_options)]
  unknown <- setdiff(names(given), names(defaults))
  if (length(unknown)) {
    fail("argument", c(
      "The argument{?s} {.arg {unknown}} can't be used here.",
      i = "These can: {.arg {names(defaults)}}."
    ))
  }
  for (name in names(given)) {
    if (name %in% numeric && !is.logical(given[[name]])) {
      check_number(given[[name]], min = 0, whole = TRUE, arg = name)
    } else if (is.logical(defaults[[name]])) {
      check_flag(given[[name]], arg = name)
    }
  }
  defaults[names(given)] <- given
  defaults
}

f2_defaults <- function() {
  defaults <- formals(f2_from_geno)
  names <- setdiff(names(defaults), c("pref", "...", ignored_options, uncovered_options))
  c(lapply(defaults[names], eval), list(minac2 = FALSE))
}

# For an array or a directory, whose SNPs and estimator were settled when it was made.
precomputed_options <- function(given, defaults) {
  given <- Filter(Negate(is.null), given)
  if (!is.null(given$blgsize)) {
    cli::cli_warn("{.arg blgsize} has no effect: an array or directory is already in blocks.")
  }
  given <- given[!rlang::names2(given) %in% c("blgsize", "format", "cluster")]
  defaults <- c(defaults, list(remove_na = TRUE, verbose = FALSE, threads = NULL))
  settled <- c(names(f2_defaults()), names(direct_defaults), "f4mode")
  refused <- setdiff(intersect(names(given), settled), names(defaults))
  if (length(refused)) {
    fail("argument", c(
      "{.arg {refused}} can't apply to an f2 array or directory, which holds finished values.",
      i = "Compute the statistic from the genotypes, or filter in {.fn extract_f2}."
    ))
  }
  complete_options(given, defaults)
}
