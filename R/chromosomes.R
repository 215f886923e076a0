# One spelling per chromosome, for matching: "chr1", "Chr01" and "1" give "1"; "chrM" gives "MT".
# The numeric codes of sex chromosomes stay numbers, as they are autosomes in other species.
chromosome_key <- function(chr) {
  labels <- unique(chr)
  keys <- sub("^0+(?=[0-9]+$)", "", sub("^CHR(OM(OSOME)?)?_?", "", toupper(labels)), perl = TRUE)
  keys[keys %in% "M"] <- "MT"
  keys[match(chr, labels)]
}

non_autosomes <- c("X", "Y", "XY", "PAR1", "PAR2", "MT", "Z", "W")

# Keys for matching two data sets, where one may name X and Y and the other number them, as PLINK
# and EIGENSTRAT do for humans. A set that has chromosomes 23 or 24 as well keeps the names.
x_as_23 <- function(chr) {
  keys <- chromosome_key(chr)
  labels <- unique(keys)
  if (any(labels %in% c("23", "24")) || !any(labels %in% c("X", "Y"))) {
    return(keys)
  }
  replace(replace(keys, keys %in% "X", "23"), keys %in% "Y", "24")
}

one_spelling <- function(chr) {
  labels <- unique(chr)
  # Programs that hold a chromosome's number as a float write 21.0.
  spellings <- sub("^([0-9]+)[.,]0$", "\\1", labels)
  keys <- chromosome_key(spellings)
  spellings[match(keys, keys)][match(chr, labels)]
}
