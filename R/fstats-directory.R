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
  blocks <- read_f2(dir, pops, pops2, statistic, remove_na = remove_na, verbose = verbose)
  if (statistic == "ap") blocks <- products_as_f2(blocks)
  negative <- which(rowMeans(blocks, na.rm = TRUE, dims = 2) < 0, arr.ind = TRUE)
  if (statistic == "f2" && nrow(negative)) {
    pair <- c(rownames(blocks)[[negative[1, 1]]], colnames(blocks)[[negative[1, 2]]])
    warn(
      "negative", "f2 is negative for some pairs, such as {.val {pair}}. Are they one population?"
    )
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
  if (is.null(pops) && is.null(pops2)) pops2 <- stored_columns(f2_dir, known)
  pops <- known[match_pops(pops %||% known, known)]
  pops2 <- known[match_pops(pops2 %||% pops, known)]
  blocks <- read_array(f2_dir, pops, pops2, type, remove_na, counts)
  if (verbose) say_blocks(lengths_of_blocks(blocks), union(pops, pops2))
  blocks
}

# A directory written with `pops2` lacks the pairs of two populations that are not among them.
stored_columns <- function(dir, pops) {
  paths <- find_pairs(dir, rep(pops, length(pops)), rep(pops, each = length(pops)), "f2")
  is_absent <- matrix(is.na(paths), length(pops))
  is_column <- colSums(is_absent) == 0
  others <- is_absent[!is_column, !is_column, drop = FALSE]
  # One absent pair is a lost file.
  if (any(is_column) && all(others[upper.tri(others)]) && sum(others) > 2) pops[is_column] else pops
}

# `is_needed` says, rows by columns, which pairs must be there. The others may be absent.
read_array <- function(dir, pops, pops2, statistic, remove_na, counts = FALSE, is_needed = TRUE) {
  lengths <- read_block_lengths(dir, statistic)
  first <- rep(pops, length(pops2))
  second <- rep(pops2, each = length(pops))
  paths <- find_pairs(dir, first, second, statistic)
  absent <- is.na(paths) & is_needed & (first != second | statistic == "ap")
  if (any(absent)) {
    fail("file", c(
      "Can't find {.file {file.path(dir, pair_paths(first, second, statistic)[absent][[1]])}}.",
      i = "If the directory was written with {.arg pops2}, it has only the pairs with one of those."
    ))
  }
  distinct <- unique(paths)
  stored <- read_pairs(distinct, length(lengths))
  by_pair <- function(values) t(values)[match(paths, distinct), , drop = FALSE]
  blocks <- by_pair(if (counts) stored$shares * lengths else stored$values)
  attributes(blocks) <- block_attributes(pops, pops2, lengths, statistic)
  if (statistic == "fst" && !counts) blocks <- zero_self_pairs(blocks)
  if (counts) {
    return(blocks)
  }
  is_kept <- if (remove_na) complete_blocks(blocks) else rep(TRUE, length(lengths))
  blocks <- drop_incomplete_blocks(blocks, is_kept)
  if (statistic == "f2" && !setequal(pops, pops2)) {
    attr(blocks, "uncorrected") <- stored_uncorrected(dir, union(pops, pops2), length(lengths))
  }
  if (any(stored$shares < 1, na.rm = TRUE)) {
    over_blocks <- function(values) {
      matrix(round(colSums(values * is_kept, na.rm = TRUE))[match(paths, distinct)], length(pops))
    }
    attr(blocks, "support") <- list(
      n_snps = over_blocks(stored$shares * lengths), n_blocks = over_blocks(stored$shares > 0)
    )
  }
  blocks
}

# NULL if there are none; see uncorrected_pops().
stored_uncorrected <- function(dir, pops, n_blocks) {
  is_marked <- is_negative_zero(read_pairs(find_pairs(dir, pops, pops, "f2"), n_blocks)$values[1, ])
  if (any(is_marked)) pops[is_marked]
}

lengths_file <- function(statistic) paste0("block_lengths_", statistic, ".rds")

# A pair is filed under the label that is first by bytes.
pair_paths <- function(first, second, statistic, swapped = FALSE) {
  labels <- sort_by_bytes(unique(c(first, second)))
  first <- match(first, labels)
  second <- match(second, labels)
  labels <- as_bytes(labels)
  ends <- list(pmin(first, second), pmax(first, second))
  if (swapped) ends <- rev(ends)
  paste0(labels[ends[[1]]], "/", labels[ends[[2]]], "_", statistic, ".rds")
}

# The path of each pair's file, under either label; NA if there is none.
find_pairs <- function(dir, first, second, statistic) {
  paths <- file.path(dir, pair_paths(first, second, statistic))
  absent <- which(!file.exists(paths))
  if (length(absent)) {
    others <- file.path(dir, pair_paths(first, second, statistic, swapped = TRUE)[absent])
    paths[absent] <- ifelse(file.exists(others), others, NA)
  }
  paths
}

# A directory without the marker is still taken for one, so that its error is the right one, unless
# it is a Poseidon package or also the prefix of genotype files.
is_f2_directory <- function(data) {
  is_folder <- rlang::is_string(data) && dir.exists(data)
  if (!is_folder || file.exists(file.path(data, "POSEIDON.yml"))) {
    return(FALSE)
  }
  sets <- paste0(data, ".", c("bed", "geno", "geno.gz", "geno.txt", "pgen", "ped"))
  sets <- sets[file.exists(sets)]
  if (length(sets) && is_marked(data)) {
    fail("file", c(
      "{.file {data}} is both an f2 directory and the prefix of {.file {sets}}.",
      i = "Give {.file {paste0(data, '/')}} for the directory, or {.file {sets[[1]]}} for the
           genotypes."
    ))
  }
  is_marked(data) || !any(startsWith(list.files(dirname(data)), paste0(basename(data), ".")))
}

# Folders without a pair are the user's own. With `pops2`, a population may have no folder.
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
  partners <- lapply(file.path(dir, pops), function(folder) {
    files <- as_utf8(list.files(folder))
    sub("_f2[.]rds$", "", files[endsWith(files, "_f2.rds") & files != lengths_file("f2")])
  })
  folders <- rep(as_utf8(pops), lengths(partners))
  partners <- unlist(partners)
  is_pair <- folders %in% folders[folders == partners] | partners %in% as_utf8(pops)
  pops <- union(folders[is_pair], partners[is_pair])
  if (!length(pops)) fail("format", "{.file {dir}} has no f2 files of any population.")
  sort(pops)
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

# Blocks by pairs: the `values`, and the `shares` of each block's SNPs that they rest on. Where a
# path is NA, the value is zero.
read_pairs <- function(paths, n_blocks) {
  values <- matrix(0, n_blocks, length(paths))
  shares <- values + 1
  damaged <- function(condition) fail_damaged(paths[[pair]])
  tryCatch(error = damaged, warning = damaged, for (pair in which(!is.na(paths))) {
    stored <- readRDS(paths[[pair]])
    stopifnot(is.numeric(stored), nrow(stored) == n_blocks)
    values[, pair] <- stored[, 1]
    shares[, pair] <- stored[, 2]
  })
  list(values = replace(values, !is.finite(values), NA), shares = shares)
}

fail_damaged <- function(path) {
  fail("format", c(
    "{.file {path}} is damaged, or does not belong with the rest of its directory.",
    i = "Write the directory again with {.code extract_f2(overwrite = TRUE)}."
  ))
}
