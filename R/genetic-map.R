# The centimorgans of `snps` by a map: a data frame, or one or more files.
map_positions <- function(snps, map) {
  if (is.data.frame(map)) {
    map <- map_columns(map, "`map`")
  } else {
    check_class(map, "character", "a data frame or the path of a genetic map")
    map <- do.call(rbind, lapply(map, read_map))
  }
  map <- map[!is.na(map$pos) & !is.na(map$cm), ]
  points <- split(map[-1], x_as_23(map$chr))
  by_chromosome <- split(seq_len(nrow(snps)), x_as_23(snps$chr))
  shared <- intersect(names(by_chromosome), names(points))
  if (!length(shared)) fail("data", "{.arg map} has none of the chromosomes of the genotypes.")
  cm <- rep(NA_real_, nrow(snps))
  for (chr in shared) {
    known <- points[[chr]][order(points[[chr]]$pos, points[[chr]]$cm), ]
    if (length(unique(known$pos)) < 2 || any(diff(known$cm) < -1e-3)) {
      fail("data", c(
        "The genetic positions of chromosome {chr} in {.arg map} do not rise with position.",
        i = "Name the columns {.field chr}, {.field pos} and {.field cm}."
      ))
    }
    at <- by_chromosome[[chr]]
    cm[at] <- stats::approx(known$pos, known$cm, snps$pos[at], rule = 2, ties = "ordered")$y
  }
  cm
}

read_map <- function(path) {
  table <- read_table(path, header = FALSE)
  first <- unlist(table[1, ])
  if (!grepl("^[-0-9]", first[[length(first)]])) {
    table <- stats::setNames(table[-1, ], first)
  }
  map_columns(table, path)
}

map_columns <- function(table, name) {
  keys <- column_key(names(table))
  find <- function(pattern) match(TRUE, grepl(pattern, keys) & !grepl("rate", keys))
  found <- c(chr = find("^ch"), pos = find("^(p?pos|bp|phys)"), cm = find("cm$|^g(en|pos)|^map"))
  if (all(grepl("^v[0-9]$", keys)) && ncol(table) %in% 3:4) {
    found[] <- if (ncol(table) == 3) 1:3 else c(1, 4, 3)
  }
  named <- regmatches(name, regexpr("(?i)chr[0-9XY]+(?=[^/]*$)", name, perl = TRUE))
  chr <- if (is.na(found[["chr"]])) named else as.character(table[[found[["chr"]]]])
  if (anyNA(found[-1]) || !length(chr)) {
    fail("format", c(
      "Can't find the chromosome, position and centimorgans in {.file {name}}.",
      i = "Name the columns {.field chr}, {.field pos} and {.field cm}."
    ))
  }
  tibble::tibble(
    chr = chr, pos = as_numbers(table[[found[["pos"]]]], name),
    cm = as_numbers(table[[found[["cm"]]]], name)
  )
}
