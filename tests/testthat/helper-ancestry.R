# Writes rows whose fields are separated by single spaces, with tabs.
call_file <- function(name, ..., folder = NULL, separator = "\t", eol = "\n") {
  if (is.null(folder)) dir.create(folder <- tempfile())
  path <- file.path(folder, name)
  lines <- gsub("~", " ", gsub(" ", separator, c(...), fixed = TRUE), fixed = TRUE)
  writeBin(charToRaw(enc2utf8(paste0(lines, eol, collapse = ""))), path)
  path
}

msp_header <- function(ids = "ann", codes = "AFR=0 EUR=1") {
  columns <- paste0(rep(ids, each = 2), c(".0", ".1"), collapse = " ")
  c(
    paste0("#Subpopulation~order/codes:~", codes),
    paste("#chm spos epos sgpos egpos n~snps", columns)
  )
}

# Phased diploids from a matrix with two rows per sample.
phased_genotypes <- function(ids, pos, chr = "7", pops = NA_character_, cm = NA_real_,
                             alleles = matrix(1L, 2 * length(ids), length(pos))) {
  x <- as_genotypes(alleles, ploidy = 1)
  x$snps[c("chr", "pos", "cm")] <- data.frame(chr, pos, cm)
  x$rows <- new_rows(ids, pops, phased = TRUE)
  x
}

# One string per haplotype, with the initial of the ancestry at each position, or "." for none.
painted <- function(calls, pos, chr = "7", ids = "ann", ..., x = phased_genotypes(ids, pos, chr)) {
  letters <- matrix(".", 2 * length(ids), length(pos))
  for (name in calls$ancestries) {
    letters[!is.na(as.matrix(mask_ancestry(x, calls, name, ...)))] <- substr(name, 1, 1)
  }
  apply(letters, 1, paste, collapse = "")
}

# Tracts over positions 1 to 1000, some of them unknown, and some stretches without any.
random_tracts <- function(ids, chromosomes, n = 12) {
  homologs <- expand.grid(chr = chromosomes, haplotype = 1:2, id = ids, stringsAsFactors = FALSE)
  tracts <- homologs[rep(seq_len(nrow(homologs)), each = n), 3:1]
  tracts$end <- c(replicate(nrow(homologs), c(sort(sample(999, n - 1)), 1000L)))
  tracts$start <- c(0L, tracts$end[-nrow(tracts)]) %% 1000L + 1L
  tracts$ancestry <- sample(c("A", "B", "C", NA), nrow(tracts), TRUE, c(3, 3, 3, 1))
  tracts$posterior <- sample(c(0.6, 0.9, 0.95, 1), nrow(tracts), TRUE)
  tracts <- tracts[runif(nrow(tracts)) > 0.1, c(tract_columns, "posterior")]
  rownames(tracts) <- NULL
  tracts
}

# The slow twin of mask_ancestry(): whether one haplotype is visible at one position.
slow_is_visible <- function(tracts, pos, keep, min_posterior = 0, trim = 0) {
  tracts <- tracts[!is.na(tracts$ancestry), ]
  kept <- tracts$ancestry %in% keep
  here <- which(tracts$start <= pos & pos <= tracts$end)
  if (!length(here) || !kept[here] || tracts$posterior[here] < min_posterior) {
    return(FALSE)
  }
  before <- which(!kept & seq_along(kept) < here)
  after <- which(!kept & seq_along(kept) > here)
  (!length(before) || pos >= tracts$start[max(before) + 1] + trim) &&
    (!length(after) || pos <= tracts$end[min(after) - 1] - trim)
}

# 20 references of each of three sources, and `n` samples with one tract on each chromosome.
mosaic_study <- function(n, sizes) {
  chr <- rep(seq_along(sizes), sizes)
  frequencies <- matrix(stats::rbeta(3 * length(chr), 3, 3), 3)
  ids <- paste0("s", seq_len(n + 60))
  sources <- rbind(
    matrix(sample(3, 2 * n * length(sizes), TRUE), 2 * n),
    matrix(rep(1:3, each = 40), 120, length(sizes))
  )
  cells <- cbind(c(sources[, chr]), rep(seq_along(chr), each = nrow(sources)))
  alleles <- matrix(stats::runif(nrow(cells)) < frequencies[cells], nrow(sources))
  alleles[sample(length(alleles), length(alleles) / 50)] <- NA
  tracts <- expand.grid(haplotype = 1:2, id = ids[1:n], chr = seq_along(sizes))
  list(
    x = phased_genotypes(ids, sequence(sizes), as.character(chr), alleles = alleles),
    tracts = cbind(tracts, start = 1, end = 1e6, ancestry = LETTERS[sources[1:(2 * n), ]])
  )
}

# Calls without the record of their files, to compare with those of other files.
calls_in <- function(...) replace(read_ancestry(...), "inputs", NULL)
