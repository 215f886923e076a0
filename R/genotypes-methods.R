#' Look at and subset genotypes
#'
#' A genotypes object acts like a matrix with a row per sample (or per haplotype, once masked) and
#' a column per SNP. Subsetting copies no genotypes.
#'
#' @param x,object Genotypes. `sample_table()` and `snp_table()` also take a path.
#' @param i,j Rows and SNPs: positions, negative positions, logical vectors or ids. A sample's id
#'   selects all its haplotypes.
#' @param subset A condition on the columns of `sample_table(x)`. Rows for which it is `NA` are
#'   dropped. The start of a long name is enough, unless you have a variable of that name.
#' @param drop,... Ignored.
#' @return
#' * `sample_table()`: a tibble of `id`, `haplotype` (1 or 2; `NA` for a diploid row), `pop`,
#'   `phased` and `masked`, and then the samples' metadata: see [read_genotypes()].
#' * `snp_table()`: a tibble of `chr`, `id`, `cm` (the genetic position, in the file's unit), `pos`,
#'   `a1` (the counted allele) and `a2`. What the file does not give is `NA`.
#' * `as.matrix()`: the copies of `a1` as integers, with `NA` where missing or masked. It takes 4
#'   bytes per genotype. Where a sample has two haplotype rows, they are named `id.1` and `id.2`.
#' * `summary()`: a tibble with a row for each `pop`: its numbers of `samples` and of `rows`, and
#'   how many of those rows are `phased` and `masked`.
#' @examples
#' x <- read_genotypes(popgeom_example("plink"))
#' sample_table(x)
#' summary(x)
#' alder <- x[sample_table(x)$pop == "Alder", snp_table(x)$chr == "1"]
#' alder
#' as.matrix(alder[1:3, 1:5])
#'
#' labelled <- label_samples(x, popgeom_example("samples"))
#' subset(labelled, region == "Forest" & pop != "Alder")
#' @export
sample_table <- function(x) flat_rows(genotypes_from(x)$rows)

flat_rows <- function(rows) {
  with_metadata(rows[c("id", "haplotype", "pop", "phased", "masked")], rows)
}

#' @rdname sample_table
#' @export
snp_table <- function(x) genotypes_from(x)$snps

#' @rdname sample_table
#' @export
`[.popgeom_genotypes` <- function(x, i, j, drop = FALSE) {
  if (nargs() - (!missing(drop)) < 3) {
    fail("argument", "Give both rows and SNPs: {.code x[rows, ]} or {.code x[, snps]}.")
  }
  x <- up_to_date(x)
  select_genotypes(
    x,
    rows = if (!missing(i)) index_positions(i, x$rows$id, "sample", row_names(x$rows)),
    snps = if (!missing(j)) index_positions(j, x$snps$id, "SNP")
  )
}

#' @rdname sample_table
#' @export
subset.popgeom_genotypes <- function(x, subset, ...) {
  check_no_dots(...)
  x <- up_to_date(x)
  condition <- rlang::enquo(subset)
  columns <- flat_rows(x$rows)
  keep <- rlang::eval_tidy(condition, column_mask(columns, condition))
  if (isTRUE(rlang::quo_get_expr(condition))) keep <- rep(TRUE, nrow(x))
  if (!is.logical(keep) || length(keep) != nrow(x)) {
    fail("argument", c(
      "{.arg subset} must be TRUE or FALSE for each of {count_of(nrow(x), 'row')}.",
      i = "Write a condition on the columns of {.code sample_table(x)}."
    ))
  }
  if (!any(keep, na.rm = TRUE)) {
    labels <- unlist(lapply(Filter(is_text, columns), function(column) as_text(unique(column))))
    unknown <- setdiff(strings_in(rlang::quo_squash(condition)), labels)
    cli::cli_inform(c("!" = "No sample meets the condition.", i = did_you_mean(unknown, labels)))
  }
  select_genotypes(x, rows = which(keep))
}

strings_in <- function(code) {
  if (is.call(code)) unlist(lapply(as.list(code), strings_in)) else if (is.character(code)) code
}

# The `columns`, for evaluating `condition`. Another name is looked up as the start of a column's,
# if it is ever evaluated.
column_mask <- function(columns, condition) {
  mask <- rlang::as_environment(as.list(columns))
  lapply(setdiff(all.vars(condition), c(names(columns), ".data", ".env")), function(name) {
    outside <- get0(name, rlang::quo_get_env(condition))
    column <- function() {
      found <- match_column(name, names(columns))
      if (is.null(outside) || is.function(outside)) {
        return(columns[[found]])
      }
      fail("argument", c(
        "{.var {name}} could be your variable or the column {.val {short_names(found)}}.",
        i = "Write {.code .env${name}} for the variable, or more of the column's name."
      ))
    }
    is_column <- is.null(outside) || length(find_column(name, names(columns)))
    if (is_column) delayedAssign(name, column(), assign.env = mask)
  })
  for (operator in c("<", "<=", ">", ">=")) mask[[operator]] <- numeric_comparison(operator)
  mask <- rlang::new_data_mask(mask)
  mask$.data <- rlang::as_data_pronoun(columns)
  mask
}

# R would compare text with a number letter by letter, so that "1000" < 500.
numeric_comparison <- function(operator) {
  compare <- match.fun(operator)
  function(a, b) {
    text <- if (is.numeric(b)) a else if (is.numeric(a)) b
    if (is_text(text)) {
      text <- as_text(stats::na.omit(text))
      example <- utils::head(text[order(!is.na(suppressWarnings(as.double(text))))], 1)
      fail("argument", c(
        "Can't compare text, such as {.val {example}}, with a number.",
        i = "Convert the column with {.fn as.numeric}, which makes words {.code NA}."
      ))
    }
    compare(a, b)
  }
}

index_positions <- function(index, ids, noun, names = ids) {
  n <- length(ids)
  if (is.character(index) || is.factor(index)) {
    return(named_positions(as_text(index), ids, noun, names))
  }
  fits <- if (is.logical(index)) {
    length(index) %in% c(1, n)
  } else {
    is.numeric(index) && all(abs(index) <= n, index == round(index), na.rm = TRUE) &&
      (all(index >= 0, na.rm = TRUE) || all(index <= 0, na.rm = TRUE))
  }
  if (!fits || anyNA(index)) {
    fail("argument", c(
      "Can't select from {count_of(n, noun)} with this index.",
      i = "Give ids, positions up to {n}, or a logical vector of that length, without {.code NA}."
    ))
  }
  seq_len(n)[index]
}

named_positions <- function(index, ids, noun, names) {
  wanted <- unique(index)
  found <- match(ids, wanted)
  found[is.na(found)] <- match(names[is.na(found)], wanted)
  absent <- wanted[!seq_along(wanted) %in% found]
  if (length(absent)) {
    fail("argument", c(
      "Can't find the {noun} {.or {.val {absent}}}.",
      i = if (noun != "SNP") did_you_mean(absent, ids)
    ))
  }
  hits <- which(!is.na(found))
  repeated <- wanted[unique(found[hits][duplicated(names[hits])])]
  if (length(repeated)) {
    fail("argument", c("More than one {noun} is called {.val {repeated}}.", i = "Give positions."))
  }
  as.integer(unlist(split(hits, found[hits])[match(index, wanted)], use.names = FALSE))
}

row_names <- function(rows) {
  split <- !is.na(rows$haplotype) & (rows$masked | rows$id %in% rows$id[rows$haplotype %in% 2])
  replace(rows$id, split, paste0(rows$id, ".", rows$haplotype)[split])
}

#' @export
dim.popgeom_genotypes <- function(x) c(nrow(x$rows), nrow(x$snps))

#' @export
dimnames.popgeom_genotypes <- function(x) list(row_names(x$rows), x$snps$id)

#' @rdname sample_table
#' @export
as.matrix.popgeom_genotypes <- function(x, ...) {
  x <- up_to_date(x)
  counts <- allele_counts(x)
  dimnames(counts) <- dimnames(x)
  counts
}

allele_counts <- function(x) {
  args <- list(source = block_source(x), n_rows = nrow(x), ploidy = row_ploidy(x$rows))
  .Call(C_unpack_matrix, core_job("Unpacking genotypes"), args)
}

#' @rdname sample_table
#' @export
summary.popgeom_genotypes <- function(object, ...) {
  object <- up_to_date(object)
  pops <- unique(object$rows$pop)
  count <- function(chosen) tabulate(match(object$rows$pop, pops)[chosen], length(pops))
  tibble::tibble(
    pop = pops, samples = count(is_first_row(object$rows)), rows = count(TRUE),
    phased = count(object$rows$phased), masked = count(object$rows$masked)
  )
}

# Whether each row is the first of its sample.
is_first_row <- function(rows) is.na(rows$haplotype) | !duplicated(rows[c("id", "pop")])

#' @export
print.popgeom_genotypes <- function(x, ...) {
  rows <- up_to_date(x)$rows
  is_diploid <- is.na(rows$haplotype)
  unit <- if (any(is_diploid, !nrow(rows))) "sample" else "haplotype"
  if (length(unique(is_diploid)) > 1) rows <- rows[is_first_row(rows), ]
  n_chromosomes <- sum(!is.na(unique(x$snps$chr)))
  sizes <- table(in_order(rows$pop))
  pops <- paste0(names(sizes), " (", sizes, ")")
  left_out <- exclusions(x)
  kinds <- c(sample = "sample", haplotype = "haplotype", snp = "SNP")
  n_out <- vapply(names(kinds), function(kind) sum(left_out$n[left_out$kind == kind]), 0)
  writeLines(c(
    paste0(
      "Genotypes: ", count_of(nrow(rows), unit),
      if (nrow(rows) < nrow(x)) paste(" in", count_of(nrow(x), "row")),
      " by ", count_of(ncol(x), "SNP"),
      if (n_chromosomes) paste(" on", count_of(n_chromosomes, "chromosome")),
      if (all(any(is_diploid), rows$phased)) ", phased"
    ),
    if (length(sizes)) {
      cli::ansi_strtrim(paste0(count_of(length(sizes), "population"), ": ", toString(pops)))
    },
    if (anyNA(rows$pop)) paste("No population:", count_of(sum(is.na(rows$pop)), unit)),
    if (!is.null(rows[["metadata"]])) {
      cli::ansi_strtrim(paste("Metadata:", toString(cli::ansi_strtrim(names(rows$metadata), 24))))
    },
    if (any(rows$masked)) paste("Masked by local ancestry:", count_of(sum(rows$masked), unit)),
    if (nrow(left_out)) {
      paste0("Left out: ", toString(count_of(n_out, kinds)[n_out > 0]), "; see exclusions()")
    }
  ))
  invisible(x)
}
