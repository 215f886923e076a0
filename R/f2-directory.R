#' Read an f2 directory
#'
#' Reads a directory written by [extract_f2()] or by admixtools. `f2_from_precomp()` gives the array
#' that [f2_from_geno()] would. `read_f2()` gives the stored values as they are.
#'
#' @inheritParams f2_from_geno
#' @param dir,f2_dir The directory.
#' @param pops,pops2 The populations of the rows and of the columns. By default the rows are all
#'   populations, and the columns are the rows.
#' @param inds,return_array,apply_corr Must keep their defaults: they belong to admixtools'
#'   per-individual directories, which popgeom does not read.
#' @param type `"f2"`, `"ap"` for allele-frequency products, or `"fst"`.
#' @param counts Whether to return each pair's number of SNPs instead of its value.
#' @param verbose Whether to report the numbers of populations, SNPs and blocks.
#' @return An array of populations by populations by blocks.
#' @examples
#' dir <- tempfile()
#' extract_f2(popgeom_example("plink"), dir, pops = c("Alder", "Flint", "Heron"))
#' f2(f2_from_precomp(dir))
#' unlink(dir, recursive = TRUE)
#' @export
f2_from_precomp <- function(dir, inds = NULL, pops = NULL, pops2 = NULL, afprod = FALSE,
                            fst = FALSE, return_array = TRUE, apply_corr = TRUE, remove_na = TRUE,
                            verbose = TRUE) {
  if (!is.null(inds) || !isTRUE(return_array) || !isTRUE(apply_corr)) {
    fail("argument", c(
      "{.arg inds}, {.arg return_array} and {.arg apply_corr} need a per-individual directory.",
      i = "popgeom does not implement those. Select samples in {.fn f2_from_geno} instead."
    ))
  }
  statistic <- statistic_of(afprod, fst)
  blocks <- precomputed_array(dir, pops, pops2, statistic, remove_na, verbose)
  negative <- which(rowMeans(blocks, na.rm = TRUE, dims = 2) < 0, arr.ind = TRUE)
  if (statistic == "f2" && nrow(negative)) {
    pair <- c(rownames(blocks)[[negative[1, 1]]], colnames(blocks)[[negative[1, 2]]])
    cli::cli_warn("f2 is negative for some pairs, such as {.val {pair}}. Are they one population?")
  }
  blocks
}

#' @rdname f2_from_precomp
#' @export
read_f2 <- function(f2_dir, pops = NULL, pops2 = NULL, type = "f2", counts = FALSE,
                    remove_na = TRUE, verbose = FALSE) {
  check_string(f2_dir)
  type <- check_choice(type, pair_statistics)
  check_flag(counts)
  check_flag(remove_na)
  check_flag(verbose)
  known <- directory_pops(f2_dir)
  pops <- known[match_pops(pops %||% known, known)]
  pops2 <- known[match_pops(pops2 %||% pops, known)]
  lengths <- read_block_lengths(f2_dir, type)
  paths <- pair_paths(rep(pops, length(pops2)), rep(pops2, each = length(pops)), type)
  first <- !duplicated(paths)
  values <- read_pairs(f2_dir, paths[first], length(lengths), column = 1 + counts)
  blocks <- t(if (counts) values * lengths else values)[match(paths, paths[first]), , drop = FALSE]
  attributes(blocks) <- block_attributes(pops, pops2, lengths, type)
  if (type == "fst" && !counts) blocks <- zero_self_pairs(blocks)
  if (verbose) say_blocks(lengths, union(pops, pops2))
  if (remove_na) drop_incomplete_blocks(blocks) else blocks
}

precomputed_array <- function(dir, pops, pops2, statistic, remove_na, verbose = FALSE) {
  blocks <- read_f2(dir, pops, pops2, statistic, remove_na = remove_na, verbose = verbose)
  if (statistic == "ap") products_as_f2(blocks) else blocks
}

lengths_file <- function(statistic) paste0("block_lengths_", statistic, ".rds")

# A pair is filed under the label that is first by bytes.
pair_paths <- function(first, second, statistic) {
  labels <- sort(unique(c(first, second)), method = "radix")
  first <- match(first, labels)
  second <- match(second, labels)
  paste0(labels[pmin(first, second)], "/", labels[pmax(first, second)], "_", statistic, ".rds")
}

# A directory without the marker is still taken for one, so that its error is the right one, unless
# it is also the prefix of genotype files.
is_f2_directory <- function(data) {
  rlang::is_string(data) && dir.exists(data) && (
    is_marked(data) || !any(startsWith(list.files(dirname(data)), paste0(basename(data), ".")))
  )
}

# Folders without a pair are the user's own.
directory_pops <- function(dir) {
  if (!dir.exists(dir)) fail("file", "Can't find the directory {.file {dir}}.")
  is_whole <- is_marked(dir)
  pops <- list.dirs(dir, full.names = FALSE, recursive = FALSE)
  if ("indivs" %in% pops) {
    fail("format", c(
      "{.file {dir}} has admixtools' per-individual layout, which popgeom does not implement.",
      i = "Write it again with {.fn extract_f2}."
    ))
  }
  if (!is_whole) {
    fail("format", c(
      "{.file {dir}} is not an f2 directory: it has no {.file {lengths_file('f2')}}.",
      i = "{.fn extract_f2} writes one. For genotypes, give a file or a prefix."
    ))
  }
  has_pair <- function(first, second) file.exists(file.path(dir, first, paste0(second, "_f2.rds")))
  is_pop <- has_pair(pops, pops)
  for (i in which(!is_pop)) is_pop[[i]] <- any(has_pair(pops[[i]], pops), has_pair(pops, pops[[i]]))
  if (!any(is_pop)) fail("format", "{.file {dir}} has no f2 files of any population.")
  sort(pops[is_pop])
}

read_block_lengths <- function(dir, statistic) {
  path <- file.path(dir, lengths_file(statistic))
  if (!file.exists(path)) {
    argument <- if (statistic == "ap") "afprod" else "fst"
    fail("file", c(
      "{.file {dir}} has no {statistic} files.",
      i = "Write it with {.code extract_f2({argument} = TRUE)}.",
      i = if (statistic == "ap") "Or use its f2 files: {.code f4(afprod = FALSE)}."
    ))
  }
  lengths <- tryCatch(readRDS(path), error = identity, warning = identity)
  if (!rlang::is_integerish(lengths, finite = TRUE) || !length(lengths) || any(lengths < 1)) {
    fail_damaged(path)
  }
  lengths
}

# Blocks by pairs.
read_pairs <- function(dir, paths, n_blocks, column) {
  swapped <- file.path(dir, sub("^(.*)/(.*)(_[^_]+)$", "\\2/\\1\\3", paths))
  paths <- file.path(dir, paths)
  absent <- !file.exists(paths)
  check_file(paths[absent][!file.exists(swapped[absent])])
  paths[absent] <- swapped[absent]
  values <- matrix(0, n_blocks, length(paths))
  damaged <- function(condition) fail_damaged(paths[[pair]])
  tryCatch(error = damaged, warning = damaged, for (pair in seq_along(paths)) {
    stored <- readRDS(paths[[pair]])
    stopifnot(is.numeric(stored), nrow(stored) == n_blocks)
    values[, pair] <- stored[, column]
  })
  replace(values, !is.finite(values), NA)
}

fail_damaged <- function(path) {
  fail("format", c(
    "{.file {path}} is damaged, or does not belong with the rest of its directory.",
    i = "Write the directory again with {.code extract_f2(overwrite = TRUE)}."
  ))
}
