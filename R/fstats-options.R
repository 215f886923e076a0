# The options that admixtools passes through `...`.

# They only chose how admixtools did its work.
ignored_options <- c("maxmem", "n_cores", "cols_per_chunk", "numparts", "numblocks", "cpp")

uncovered_options <- c("qpfstats", "snpwt", "cm_file")

estimators <- c("unbiased", "admixtools")

# All the caller's arguments but the `except`, including those in `...`.
all_options <- function(except, env = caller_env(), fn = rlang::caller_fn()) {
  c(mget(setdiff(names(formals(fn)), c(except, "...")), env), eval(quote(list(...)), env))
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
  defaults$estimator <- check_choice(defaults$estimator, estimators, "estimator")
  defaults
}

# The formals of f2_from_geno() are the one list of defaults.
f2_defaults <- local({
  defaults <- formals(f2_from_geno)
  names <- setdiff(names(defaults), c("pref", "...", ignored_options, uncovered_options))
  c(lapply(defaults[names], eval), list(minac2 = FALSE))
})

# From genotypes, f3 and f4 use each row's own SNPs.
direct_defaults <- local({
  for_arrays <- c("inds", "pops", "format", "pops2", "outpop_scale", "afprod", "fst", "remove_na")
  changed <- list(
    allsnps = TRUE, maxmiss = 1, poly_only = FALSE, outgroupmode = FALSE, block_lengths = NULL,
    verbose = FALSE
  )
  with_defaults(changed, f2_defaults[!names(f2_defaults) %in% for_arrays])
})

# For an array or a directory, whose SNPs and values were settled when it was made.
precomputed_options <- function(given, defaults) {
  given <- Filter(Negate(is.null), given)
  if (!is.null(given$blgsize)) {
    warn("argument", "{.arg blgsize} has no effect: an array or directory is already in blocks.")
  }
  given <- given[!rlang::names2(given) %in% c("blgsize", "format", "cluster")]
  defaults <- c(defaults, f2_defaults[c("remove_na", "threads", "estimator")], verbose = FALSE)
  settled <- c(names(f2_defaults), names(direct_defaults), "f4mode")
  refused <- setdiff(intersect(names(given), settled), names(defaults))
  if (length(refused)) {
    fail("argument", c(
      "{.arg {refused}} can't apply to an f2 array or directory, which holds finished values.",
      i = "Compute the statistic from the genotypes, or filter in {.fn extract_f2}."
    ))
  }
  complete_options(given, defaults)
}
