# One spelling per chromosome, for matching: "chr1", "Chr01" and "1" give "1"; "chrM" gives "MT".
# The numeric codes of sex chromosomes stay numbers, as they are autosomes in other species.
chromosome_key <- function(chr) {
  labels <- unique(chr)
  keys <- sub("^0+(?=[0-9]+$)", "", sub("^CHR(OM(OSOME)?)?_?", "", toupper(labels)), perl = TRUE)
  keys[keys %in% "M"] <- "MT"
  keys[match(chr, labels)]
}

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
