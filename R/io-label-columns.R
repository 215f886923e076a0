# Long columns of labels. Those of a SNP table are mostly not yet strings: see glue/altrep_labels.c.

# The distinct `labels`, as first seen, and each element's `code`. Quick where labels come in runs.
distinct_labels <- function(labels) {
  if (!is.character(labels)) labels <- as_text(labels)
  # Loading data.table for its rleid() would add a tenth to the first f2_from_geno().
  run <- .Call(C_number_runs, core_job(NULL), list(labels = labels))
  heads <- labels[cumsum(tabulate(run, max(run, 0L)))]
  distinct <- unique(heads)
  list(labels = distinct, code = if (anyDuplicated(heads)) match(heads, distinct)[run] else run)
}

same_labels <- function(x, y) {
  length(x) == length(y) &&
    .Call(C_same_labels, core_job(NULL), list(x = as.character(x), y = as.character(y)))
}

# The rows of SNP tables, one table after the other.
bind_snps <- function(tables) {
  args <- list(tables = tables, n_expected = sum(vapply(tables, nrow, 0)))
  new_snps(.Call(C_bind_snps, core_job(NULL), args)[snp_columns])
}
