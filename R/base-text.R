# Values as text, for labels, messages and print methods.

# The one rule for encodings: text is UTF-8 in every locale, unless R has marked it as Latin-1.
# A byte that is not UTF-8 is spelled out, as in "<e9>", so that ids match wherever they come from.
as_utf8 <- function(text) {
  is_latin1 <- Encoding(text) == "latin1"
  if (any(is_latin1)) text[is_latin1] <- enc2utf8(text[is_latin1])
  iconv(text, "UTF-8", "UTF-8", sub = "byte")
}

# The same bytes without their mark, for a file's name or content. R would translate marked text to
# the locale, and the C locale has no accents.
as_bytes <- function(text) {
  text <- as_utf8(text)
  if (length(text)) Encoding(text) <- "unknown"
  text
}

# As order(), with text in the order of its bytes, which is the same in every locale.
order_by_bytes <- function(...) {
  keys <- lapply(list(...), function(key) if (is.character(key)) as_utf8(key) else key)
  do.call(order, c(unname(keys), method = "radix"))
}

sort_by_bytes <- function(x) x[order_by_bytes(x)]

# Users' labels as text. as.character() would write the id 100000 as "1e+05".
as_text <- function(x) {
  if (!is.numeric(x)) {
    return(as_utf8(as.character(x)))
  }
  values <- unique(x[!is.na(x)])
  sprintf("%.15g", as.double(values))[match(x, values)]
}

# "1,234 SNPs"
count_of <- function(n, noun, plural = paste0(noun, "s")) {
  paste(formatC(n, format = "d", big.mark = ","), ifelse(n == 1, noun, plural))
}

percent <- function(share) sprintf("%.1f%%", 100 * share)

first_few <- function(names, most = 3) {
  n_more <- length(names) - most
  toString(c(utils::head(names, most), if (n_more > 0) paste("and", n_more, "more")))
}

quoted_path <- function(path) paste0("'", path, "'")

print_fields <- function(title, fields) {
  writeLines(c(title, paste(format(paste0(names(fields), ":")), fields)))
}
