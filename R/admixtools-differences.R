#' How popgeom differs from admixtools
#'
#' The F-statistics take the arguments of admixtools 2.0.10 and return its shapes. On sound input
#' they give its numbers. These are the cases in which they do not, on purpose.
#'
#' * **A genetic map in centimorgans**: tells it from Morgans, says so, and cuts 5 cM blocks.
#' * **A TGENO file**: reads it.
#' * **A packed header that disagrees with `.ind` or `.snp`**: stops with an error.
#' * **Chromosomes such as `2L` and `2R`; scaffolds**: compares labels as text; `chr2` equals `2`.
#' * **Unsorted SNPs**: cuts blocks in order of position within each chromosome.
#' * **One chromosome without a map**: cuts it into blocks of 2 Mb.
#' * **`auto_only`**: drops X, Y, XY, MT, Z and W by name, and says so.
#' * **Chromosomes 23 to 26, 90 and 91**: drops them only where the numbering is human (see below).
#' * **Ploidy**: finds it from all of a sample's calls, by one rule for every route and format.
#' * **f4 with a population on both sides, from a directory**: gives the f2 or f3 that it is.
#' * **The same, or f2 or f3, from an array of allele-frequency products**: gives `NA`, and says
#'   why.
#' * **`fst()` from genotypes**: takes a ratio of sums over each pair's SNPs, as `plink2 --fst`
#'   does.
#' * **`fst()` of an f2 array made by popgeom, or of a part of one**: stops with an error.
#' * **A filter or `f4mode = FALSE` with an array or directory**: stops with an error.
#' * **`keepsnps`**: combines with the other filters.
#' * **`inds` without `pops`**: keeps the file's labels, as admixtools does.
#' * **The label `Ignore`**: leaves those samples out, as AdmixTools does.
#' * **`overwrite = TRUE`**: replaces all f2 files, so no stale pair survives, and no other file.
#' * **Duplicate rows; self-pairs with `pops2`**: gives the value of the definition.
#' * **`outpop` or the D statistic with `poly_only`**: gives the value of the definition.
#' * **`n_cores` above 1 without `outdir`**: returns the arrays.
#' * **Bootstrap**: gives `NA` blocks no weight; resamples both parts of a ratio together.
#' * **`qpf4ratio()` with several rows**: drops a row's unusable blocks from that row alone.
#' * **A statistic that cannot be estimated; one block**: gives `NA`, with the cause and the remedy.
#'
#' The numbering is taken to be human unless it goes on past 26, or the data have at least 20 of the
#' chromosomes 1 to 22 and show another species: by chromosome lengths that are not human, or by an
#' X or Z beside a chromosome 23. Where the data cannot show it, use `auto_only = FALSE`.
#'
#' Not implemented, and an error: `qpfstats`, `snpwt`, `cm_file` and per-individual directories. For
#' `qpadm()`, `qpwave()` and `qpgraph()`, give popgeom's arrays or directories to admixtools.
#'
#' @name admixtools-differences
NULL
