# One spelling per chromosome, for matching: "chr1", "Chr01" and "1" give "1"; "chrM" gives "MT".
# The numeric codes of sex chromosomes stay numbers, as they are autosomes in other species.
chromosome_key <- function(chr) {
  labels <- unique(chr)
  keys <- sub("^0+(?=[0-9]+$)", "", sub("^CHR(OM(OSOME)?)?_?", "", toupper(labels)), perl = TRUE)
  keys[keys %in% "M"] <- "MT"
  keys[match(chr, labels)]
}
