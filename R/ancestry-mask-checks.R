# Catches calls that do not fit the genotypes, where masking would give a plausible wrong result.

is_reference <- function(rows, references) {
  references <- as_text(references)
  match_known(references, c(rows$pop, rows$id), "population or sample")
  rows$pop %in% references | rows$id %in% references
}

has_calls <- function(rows, calls, references) {
  rows$id %in% calls$homologs$id & !is_reference(rows, references)
}

# Drops samples whose calls seem to be lost, as they would pass for references.
drop_uncalled <- function(x, calls, references) {
  rows <- x$rows
  ids <- unique(calls$homologs$id)
  if (!any(rows$id %in% ids)) {
    fail("data", c(
      "The calls and the genotypes share no sample.",
      i = "The calls have {.val {utils::head(ids, 3)}}; the genotypes have
           {.val {utils::head(unique(rows$id), 3)}}."
    ))
  }
  called <- has_calls(rows, calls, references)
  if (!any(called)) fail("argument", "{.arg references} leaves no sample to mask.")
  loosely <- function(id) gsub("^0+|[[:punct:] ]", "", tolower(id))
  unused <- setdiff(ids, rows$id)
  lost <- !called & !rows$masked & !is_reference(rows, references)
  misspelt <- if (length(unused)) loosely(rows$id) %in% loosely(unused) else FALSE
  lost <- lost & (misspelt | (!is.na(rows$pop) & rows$pop %in% rows$pop[called]))
  if (any(lost)) {
    dropped <- unique(rows$id[lost])
    warn("ancestry", c(
      "Dropped {length(dropped)} sample{?s} that should have ancestry calls and {?has/have} none:
       {.val {dropped}}.",
      i = "Others of the same population have calls, or the calls spell the id differently.",
      i = "To keep samples or populations whole, name them in {.arg references}."
    ))
  }
  drop_rows(x, lost, "no ancestry calls")
}

check_maskable <- function(rows) {
  unphased <- unique(rows$id[!rows$phased])
  if (length(unphased)) {
    fail("data", c(
      "Can't mask {length(unphased)} unphased sample{?s}: {.val {unphased}}.",
      i = "Use the phased genotypes that the calls were made on. A PLINK .bed file holds no phase.",
      i = "Nor do several phase sets (PS) on a chromosome of a VCF: see {.code ?vcf_format}."
    ))
  }
  sample <- rows$slot - (rows$haplotype %in% 2L)
  twice <- rows$id[sample != sample[match(rows$id, rows$id)]]
  if (length(twice)) {
    fail("data", "Can't match calls to {.val {twice[1]}}: several samples have that id.")
  }
}
