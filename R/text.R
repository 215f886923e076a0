# Values as text, for labels, messages and print methods.

# as.character() would write the id 100000 as "1e+05".
as_text <- function(x) {
  if (!is.numeric(x)) {
    return(as.character(x))
  }
  values <- unique(x[!is.na(x)])
  sprintf("%.15g", as.double(values))[match(x, values)]
}

# "1,234 SNPs"
count_of <- function(n, noun, plural = paste0(noun, "s")) {
  paste(formatC(n, format = "d", big.mark = ","), ifelse(n == 1, noun, plural))
}

percent <- function(share) sprintf("%.1f%%", 100 * share)

quoted_path <- function(path) paste0("'", path, "'")

print_fields <- function(title, fields) {
  writeLines(c(title, paste(format(paste0(names(fields), ":")), fields)))
}
