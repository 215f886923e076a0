#' Store f2 in a directory, for later sessions
#'
#' `extract_f2()` computes f2, allele-frequency products and FST for every pair of populations, as
#' [f2_from_geno()] does, and writes them to a directory in admixtools' layout. Give that directory
#' to [f2()], [fst()], [f3()], [f4()], [qpf4ratio()], [qpadm()] or admixtools' `qpgraph()`, and each
#' reads only the pairs that it needs.
#'
#' A call that fails or is killed leaves an earlier directory as it was. The files are written to a
#' hidden folder beside `outdir`, and moved in at the end. On Linux that is one step, if the
#' directory holds nothing else. Otherwise the files move one by one; should the call be killed just
#' then, popgeom puts the earlier files back when it next reads or writes the directory. The next
#' write also removes the hidden folder.
#'
#' Populations become folder names, so a label such as `a/b` is an error. The limit is 5 million
#' files, or about 1,800 populations.
#'
#' @inheritParams f2_from_geno
#' @param outdir The directory, or `NULL` to return the arrays instead.
#' @param minac2 `TRUE` keeps only SNPs with two alleles in every population. 2 exempts populations
#'   that never have two.
#' @param pops2 If given, only pairs with one of these populations are stored.
#' @param overwrite Whether `outdir` may already have files. All its f2, product and FST files are
#'   then replaced, including those of other populations. No other file is touched.
#' @param fst,afprod Whether to store FST and allele-frequency products too.
#' @param maxmem,cols_per_chunk,n_cores Ignored. See `threads`.
#' @param ... Not used.
#' @return Invisibly, a tibble of the SNPs that passed the filters; `poly` says which are
#'   polymorphic. With `outdir = NULL`, a list of `f2_blocks`, `ap_blocks`, `fst_blocks` and
#'   `block_lengths_f2`.
#' @inheritSection f2_from_geno Gaps
#' @inherit f2_from_precomp examples
#' @seealso [f2_from_precomp()], [admixtools-differences]
#' @export
extract_f2 <- function(pref, outdir, inds = NULL, pops = NULL, blgsize = 0.05, maxmem = 8000,
                       maxmiss = 0, minmaf = 0, maxmaf = 0.5, minac2 = FALSE, pops2 = NULL,
                       outpop = NULL, outpop_scale = TRUE, transitions = TRUE, transversions = TRUE,
                       auto_only = TRUE, keepsnps = NULL, overwrite = FALSE, format = NULL,
                       adjust_pseudohaploid = TRUE, cols_per_chunk = NULL, fst = TRUE,
                       afprod = TRUE, poly_only = NULL, apply_corr = TRUE, qpfstats = FALSE,
                       n_cores = 1, verbose = TRUE, ..., estimator = "unbiased", threads = NULL,
                       cluster = NULL) {
  local_threads(threads)
  check_flag(fst)
  check_flag(afprod)
  check_flag(overwrite)
  if (!is.null(outdir)) check_outdir(outdir, overwrite)
  given <- all_options(except = c("pref", "outdir", "overwrite", "fst", "afprod"))
  statistics <- pair_statistics[c(TRUE, afprod, fst)]
  plan <- f2_plan(pref, given, n_files = length(statistics) * !is.null(outdir))
  selection <- plan_snps(plan)
  if (verbose) say_grouping(plan$grouping, selection$lengths)
  plan$options$verbose <- FALSE
  if (is.null(outdir)) {
    arrays <- lapply(pair_statistics, function(s) if (s %in% statistics) plan_array(plan, s))
    names(arrays) <- paste0(pair_statistics, "_blocks")
    return(c(arrays, list(block_lengths_f2 = selection$lengths)))
  }
  check_folder_names(plan$grouping$pops)
  replace_f2_files(outdir, function(staging) write_tables(staging, plan, statistics))
  in_file_order <- order(plan$selection$snps)
  snps <- as_snpfile(select_genotypes(plan$grouping$genotypes, snps = sort(plan$selection$snps)))
  snps$poly <- !is_monomorphic(plan)[in_file_order]
  invisible(snps)
}

check_outdir <- function(outdir, overwrite) {
  check_string(outdir)
  if (!nzchar(outdir) || (file.exists(outdir) && !dir.exists(outdir))) {
    fail("file", "{.arg outdir} must be a directory, and {.file {outdir}} can't be one.")
  }
  if (!overwrite && (is_marked(outdir) || length(list.files(outdir)))) {
    fail("file", c(
      "The directory {.file {outdir}} is not empty.",
      i = "Use {.code overwrite = TRUE} to replace its f2 files."
    ))
  }
}

check_folder_names <- function(pops) {
  unfit <- grepl("^$|^[.]|[/\\\\[:cntrl:]]|^indivs$", pops) | nchar(pops, "bytes") > 240
  if (any(unfit)) fail_folder_names(pops[unfit])
}

fail_folder_names <- function(pops) {
  fail("file", c(
    "Can't make a folder for the population{?s} {.val {pops}}.",
    i = "A label can't have a slash, start with a dot, or be {.val indivs}. On some systems, labels
         must differ by more than case.",
    i = "Give other labels with {.arg inds} and {.arg pops}, or use {.fn f2_from_geno}."
  ))
}

write_tables <- function(dir, plan, statistics) {
  grid <- plan_grid(plan)
  made <- vapply(file.path(dir, as_bytes(grid$rows)), dir.create, NA, showWarnings = FALSE)
  if (!all(made)) fail_folder_names(grid$rows[!made])
  pairs <- distinct_pairs(grid$pairs, length(grid$rows))$pairs
  for (statistic in statistics) {
    selection <- plan_snps(plan, statistic)
    table <- pair_blocks(plan, selection, statistic, pairs, with_counts = TRUE)
    save_checked(selection$lengths, file.path(dir, lengths_file(statistic)))
    names <- list(NULL, c(statistic, "counts"))
    paths <- pair_paths(grid$rows[pairs[, 1]], grid$rows[pairs[, 2]], statistic)
    for (pair in cli::cli_progress_along(paths, "Writing f2 files")) {
      n_snps <- if (is.null(table$counts)) selection$lengths else table$counts[pair, ]
      columns <- c(table$values[pair, ], n_snps / selection$lengths)
      save_checked(matrix(columns, ncol = 2, dimnames = names), file.path(dir, paths[[pair]]))
    }
  }
}

# As saveRDS(compress = FALSE), which does not always report a full disk.
save_checked <- function(value, path) write_bytes(serialize(value, NULL), path)
