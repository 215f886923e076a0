#' How popgeom differs from admixtools
#'
#' The F-statistics take the arguments of admixtools 2.0.10 and return its shapes. On many outbred
#' diploids with few gaps, they give its numbers. On small, pseudo-haploid, inbred or patchy samples
#' its defaults are biased, and popgeom's differ.
#'
#' @section Where the estimator differs:
#' To get admixtools' numbers on any data, give `estimator = "admixtools"` to every call: to
#' [f2_from_geno()] or [extract_f2()], and to the statistic. That undoes every row of this table.
#'
#' ```{r, child = "man/chunks/admixtools-estimator.md"}
#' ```
#'
#' @section Other differences:
#' These hold with either estimator.
#'
#' ```{r, child = "man/chunks/admixtools-other.md"}
#' ```
#'
#' popgeom also reads TGENO files, and leaves out samples with the label `Ignore`, as AdmixTools
#' does. It stops if a packed file's header disagrees with its `.ind` or `.snp`, or if a name is
#' both a directory and a prefix. Whatever it cannot estimate is `NA`, with the cause and the
#' remedy.
#'
#' The numbering is taken to be human unless it goes on past 26, or the data have at least 20 of the
#' chromosomes 1 to 22 and show another species: by chromosome lengths that are not human, or by an
#' X or Z beside a chromosome 23. Where the data cannot show it, use `auto_only = FALSE`.
#'
#' An array or directory keeps the values that it was made with. One that admixtools made from
#' patchy data has its biases, so make it again from the genotypes.
#'
#' Not implemented, and an error: `qpfstats`, `snpwt`, `cm_file` and per-individual directories. For
#' `qpgraph()`, give popgeom's arrays or directories to admixtools. `vignette("qpadm")` lists what
#' differs in [qpadm()] and [qpwave()].
#'
#' @name admixtools-differences
NULL
