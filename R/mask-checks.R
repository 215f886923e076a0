# Catches calls that do not fit the genotypes, where masking would give a plausible wrong result.

is_reference <- function(rows, references) {
  references <- as_text(references)
  match_known(references, c(rows$pop, rows$id), "population or sample")
  rows$pop %in% references | rows$id %in% references
}

has_calls <- function(rows, calls, references) {
  rows$id %in% calls$strands$id & !is_reference(rows, references)
}

# Drops samples whose calls seem to be lost, as they would pass for references.
drop_uncalled <- function(x, calls, references) {
  rows <- x$rows
  ids <- unique(calls$strands$id)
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
    warn_about_calls(c(
      "Dropped {length(dropped)} sample{?s} that should have ancestry calls and {?has/have} none:
       {.val {dropped}}.",
      i = "Others of the same population have calls, or the calls spell the id differently.",
      i = "To keep samples or populations whole, name them in {.arg references}."
    ))
  }
  drop_rows(x, lost, "no ancestry calls")
}

warn_about_calls <- function(message, envir = caller_env()) {
  cli::cli_warn(message, class = "popgeom_warning_ancestry", .envir = envir)
}

check_maskable <- function(x, calls, called, allow_partial) {
  rows <- x$rows[called, ]
  unphased <- unique(rows$id[!rows$phased])
  if (length(unphased)) {
    fail("data", c(
      "Can't mask {length(unphased)} unphased sample{?s}: {.val {unphased}}.",
      i = "Use the phased genotypes that the calls were made on. A PLINK .bed file holds no phase."
    ))
  }
  sample <- rows$slot - (rows$haplotype %in% 2L)
  twice <- rows$id[sample != sample[match(rows$id, rows$id)]]
  if (length(twice)) {
    fail("data", "Can't match calls to {.val {twice[1]}}: several samples have that id.")
  }
  chr <- called_chromosomes(x$snps, calls)
  release_tracts(n_tracts(calls))
  check_span(x$snps, calls, chr)
  release_tracts(n_tracts(calls))
  if (!allow_partial) check_chromosomes(rows, calls, unique(chr[chr > 0]))
}

# Sex chromosomes and mitochondria often have no calls, or calls for one haplotype.
is_usually_called <- function(chr) !chromosome_key(chr) %in% non_autosomes

check_span <- function(snps, calls, chr) {
  filled <- which(calls$strands$size > 0)
  offsets <- strand_offsets(calls)
  chromosomes <- unique(calls$strands$chr)
  group <- match(calls$strands$chr[filled], chromosomes)
  extreme <- function(position, sign) {
    sorted <- order(sign * position)
    c(NA, position[sorted][match(seq_along(chromosomes), group[sorted])])[chr + 1L]
  }
  inside <- snps$pos >= extreme(calls$tracts$start[offsets[filled] + 1L], 1L) &
    snps$pos <= extreme(calls$tracts$end[offsets[filled + 1L]], -1L)
  n_inside <- sum(inside, na.rm = TRUE)
  if (n_inside == 0) {
    fail("data", c(
      "The calls cover none of the SNPs.",
      i = "The calls are on {.val {chromosomes}}; the genotypes are on {.val {unique(snps$chr)}}.",
      i = "Check that both use the same chromosome names and genome build."
    ))
  }
  uncalled <- unique(snps$chr[chr == 0])
  uncalled <- uncalled[is_usually_called(uncalled)]
  if (length(uncalled) || n_inside < sum(chr > 0) / 2) {
    warn_about_calls(c(
      "The calls span only {percent(n_inside / length(chr))} of the SNPs; masked samples are hidden
       at the others.",
      i = if (length(uncalled)) "There are no calls on {.val {uncalled}}.",
      i = "Check for missing files and for another genome build, or select the SNPs with calls."
    ))
  }
}

check_chromosomes <- function(rows, calls, shared) {
  haplotypes <- haplotype_rows(rows)
  id <- rows$id[haplotypes$row]
  absent <- strand_matrix(calls, id, haplotypes$haplotype)[shared, , drop = FALSE] == 0
  absent[!is_usually_called(rownames(absent)), ] <- FALSE
  partial <- which(colSums(absent) > 0)
  if (length(partial)) {
    first <- partial[[1]]
    fail("data", c(
      "{length(unique(id[partial]))} sample{?s} {?has/have} calls on only some chromosomes:
       {.val {unique(id[partial])}}.",
      i = "Haplotype {haplotypes$haplotype[first]} of {.val {id[first]}} has none on
           {.val {rownames(absent)[absent[, first]]}}.",
      i = "Add the missing files, or hide those chromosomes with {.code allow_partial = TRUE}."
    ))
  }
}

check_posteriors <- function(calls) {
  permille <- calls$tracts$permille %||% NA
  lacking <- if (anyNA(permille)) is.na(permille) & !is.na(calls$tracts$ancestry)
  if (any(lacking)) {
    strand <- tract_strands(calls)[which.max(lacking)]
    fail("data", c(
      "{.arg min_posterior} needs posteriors, but {.val {calls$strands$id[strand]}} has none on
       chromosome {.val {calls$strands$chr[strand]}}.",
      i = "Use {.code read_ancestry(posteriors = TRUE)}, with a probability file beside each file
           of calls. FLARE writes posteriors with {.code probs=true}."
    ))
  }
}
