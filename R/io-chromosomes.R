# One spelling per chromosome, for matching: "chr1", "Chr01" and "1" give "1"; "chrM" gives "MT".
# The numeric codes of sex chromosomes stay numbers, as they are autosomes in other species.
chromosome_key <- function(chr) {
  labels <- unique(chr)
  keys <- sub("^0+(?=[0-9]+$)", "", sub("^CHR(OM(OSOME)?)?_?", "", toupper(labels)), perl = TRUE)
  keys[keys %in% "M"] <- "MT"
  keys[match(chr, labels)]
}

non_autosomes <- c("X", "Y", "XY", "PAR1", "PAR2", "MT", "Z", "W")

# The numbers that PLINK and EIGENSTRAT give to these chromosomes of humans.
numbered_chromosomes <- c(X = "23", Y = "24", XY = "25", MT = "26", MT = "90", XY = "91")

# As match(), for the chromosomes of two data sets, however spelled. One set may name X and the
# other number it, unless either shows another species: by a higher number, or by having both.
match_chromosomes <- function(chr, known, nomatch = NA_integer_) {
  chr <- distinct_labels(chr)
  keys <- lapply(list(chr$labels, known), chromosome_key)
  names <- names(numbered_chromosomes)
  is_human <- vapply(keys, function(keys) {
    !any(keys %in% 27:89, names %in% keys & numbered_chromosomes %in% keys)
  }, NA)
  if (all(is_human)) {
    keys <- lapply(keys, function(keys) {
      ifelse(keys %in% numbered_chromosomes, names[match(keys, numbered_chromosomes)], keys)
    })
  }
  found <- match(chr$labels, known)
  found[is.na(found)] <- match(keys[[1]], keys[[2]], nomatch)[is.na(found)]
  found[chr$code]
}

one_spelling <- function(chr) {
  labels <- unique(chr)
  # Programs that hold a chromosome's number as a float write 21.0.
  spellings <- sub("^([0-9]+)[.,]0$", "\\1", labels)
  keys <- chromosome_key(spellings)
  spellings[match(keys, keys)][match(chr, labels)]
}
