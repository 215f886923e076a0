# Objects outlive the popgeom that made them, so each says which layout it has.

# For each class, the steps from one layout to the next: the first takes an object of version 1 and
# returns it as version 2 has it. To change a layout, add a step, and never edit an earlier one.
migrations <- list(
  # Version 3 only adds the store of a join, which earlier code cannot read.
  popgeom_genotypes = list(function(x) with_origin_of_stores(x), identity),

  popgeom_ancestry = list(
    function(x) replace(x, "undotted", FALSE),
    function(x) stats::setNames(x, sub("^strands$", "homologs", names(x)))
  ),

  popgeom_aspca = list(function(x) with_equal_noise(x), function(x) with_empty_reserve(x)),

  popgeom_f2_pca = list(function(x) with_all_shaping_axes(x)),

  popgeom_rotated_pca = list()
)

# The `version` that a new object of this class gets.
current_version <- function(class) length(migrations[[class]]) + 1L

# `x` in today's layout, with the objects that it holds. Every function that takes an object from
# the user calls this first. Anything of another class is returned as it is.
up_to_date <- function(x) {
  class <- stored_class(x)
  if (is.na(class)) {
    return(x)
  }
  loadNamespace("tibble") # readRDS() does not, and `[` would then treat tibbles as data frames
  version <- x[["version"]]
  current <- current_version(class)
  check_stored_version(version, current, class)
  for (field in which(!is.na(vapply(unclass(x), stored_class, "")))) {
    x[[field]] <- up_to_date(x[[field]])
  }
  while (version < current) {
    x <- migrations[[class]][[version]](x)
    x$version <- version <- version + 1L
  }
  x
}

stored_class <- function(x) oldClass(x)[oldClass(x) %in% names(migrations)][1] %||% NA_character_

check_stored_version <- function(version, current, class) {
  if (!rlang::is_scalar_integerish(version, finite = TRUE) || version < 1) {
    fail("format", c(
      "This {.cls {class}} object does not say which version it has.",
      i = "It was damaged or edited. Make it again from its files."
    ))
  }
  if (version > current) {
    fail("format", c(
      "This {.cls {class}} object has version {version}, from a later popgeom.",
      i = "popgeom {getNamespaceVersion('popgeom')} reads up to version {current}. Update popgeom."
    ))
  }
}

# Genotypes of version 1 knew their files, and so their format, only through stores on disk.
with_origin_of_stores <- function(x) {
  on_disk <- Filter(function(store) !is.null(store$path), x$stores)
  tables <- list(bed = c(".bim", ".fam"), pgen = c(".pvar", ".psam"), vcf = character())
  references <- c(bed = NA, pgen = "a2", vcf = "a2", packed = "a1", digits = "a1", tgeno = "a1")
  x$reference <- if (length(on_disk)) references[[on_disk[[1]]$codec]] else NA_character_
  add_inputs(x, from = lapply(on_disk, function(store) {
    endings <- tables[[store$codec]] %||% c(".snp", ".ind")
    with_tables <- function(path) c(path, sprintf("%s%s", sub("[.][^./]*$", "", path), endings))
    unknown <- rep(NA_real_, length(endings))
    list(inputs = list(
      path = with_tables(store$path), given = with_tables(store$given_path),
      size = c(store$size, unknown), time = c(store$stamp[[3]], unknown)
    ))
  }))
}

# Masked PCAs of version 1 took all rows as equally noisy, and knew only some of their PCs of noise.
with_equal_noise <- function(x) {
  x$noise <- rep(1, nrow(x$rows))
  x$kind <- ifelse(x$convergence$strength <= x$convergence$ceiling, "noise", NA_character_)
  x
}

# Fits of haplotypes of version 2 had one marker for a window of two haplotypes, and projected new
# rows on the fit's own markers, as a fit of endless rows would.
with_empty_reserve <- function(x) {
  n <- x[["windows"]]$n_haplotypes
  if (is.null(n)) {
    return(x)
  }
  is_pair <- rep.int(n == 2, n)
  is_added <- is_pair & sequence(n) == 2
  marker <- cumsum(!is_added)
  x$loadings <- x$loadings[, marker]
  x$loadings[, is_added] <- c(1, numeric(ncol(x$scores))) - x$loadings[, is_added]
  x$snp_weight <- x$snp_weight[marker] * ifelse(is_pair, 1 - x$loadings[1, ], 1)
  x$windows$n_carriers <- rep(Inf, length(n))
  x$windows$reserve <- list(
    n = integer(length(n)), haplotypes = double(), points = integer(),
    shares = matrix(0, 0, nrow(x$loadings))
  )
  x
}

# In F2 PCAs of version 1 every point shaped the axes, with its F2 as it was.
with_all_shaping_axes <- function(x) {
  n <- nrow(x$rows)
  x[c("shapes_axes", "longest_tips")] <- list(rep(TRUE, n), numeric(n))
  x[c("hidden", "filled")] <- list(matrix(0L, 0, 2), double())
  x
}
