# How far to stay from switches of ancestry.

no_trim <- list(size = 0, genetic = FALSE)

# `trim` as a list: `size`, in base pairs or centimorgans, and `genetic`.
parse_trim <- function(trim) {
  if (is.null(trim) || (is.numeric(trim) && identical(as.double(trim), 0))) {
    return(no_trim)
  }
  units <- c(cm = 1, bp = 1, kb = 1e3, mb = 1e6)
  pattern <- "^ *([0-9]*[.]?[0-9]+(e[-+]?[0-9]+)?) *(cm|bp|kb|mb) *$"
  if (!rlang::is_string(trim) || !grepl(pattern, tolower(trim))) {
    fail("argument", c(
      "{.arg trim} must be a length with its unit: cM, Mb, kb or bp.",
      i = "For example, {.code trim = \"2 cM\"} or {.code trim = \"500 kb\"}."
    ))
  }
  unit <- sub(pattern, "\\3", tolower(trim))
  size <- as.double(sub(pattern, "\\1", tolower(trim))) * units[[unit]]
  list(size = size, genetic = unit == "cm" && size > 0)
}

# What the core hides besides other ancestries: a pg_trim, and calls under `min_permille`.
mask_rule <- function(trim = NULL, min_posterior = 0, snps = NULL, calls = NULL) {
  list(
    trim = with_genetic_map(parse_trim(trim), snps, calls),
    min_permille = as.integer(ceiling(1000 * min_posterior - 1e-6))
  )
}

# Adds what pg_trim needs for centimorgans: the points of the map on each chromosome of the calls.
with_genetic_map <- function(trim, snps, calls) {
  if (!trim$genetic) {
    return(trim)
  }
  chromosomes <- unique(calls$homologs$chr)
  maps <- list(tidy_map(list(chr = snps$chr, pos = snps$pos, cm = centimorgans(snps))), calls$map)
  points <- lapply(maps, function(map) {
    # factor() would make a string of each SNP's number.
    chr <- match_chromosomes(as.character(map$chr), chromosomes)
    chr <- structure(chr, levels = as.character(seq_along(chromosomes)), class = "factor")
    cm <- lapply(split(as.double(map$cm), chr), cummax)
    is_mapped <- vapply(cm, function(cm) length(cm) > 1 && cm[[length(cm)]] > cm[[1]], NA)
    list(pos = split(as.double(map$pos), chr), cm = cm, is_mapped = is_mapped)
  })
  lacking <- !points[[1]]$is_mapped
  points <- Map(replace, points[[1]], list(lacking), lapply(points[[2]], `[`, lacking))
  unmapped <- which(!points$is_mapped)
  if (length(unmapped)) unmapped <- intersect(unmapped, match_chromosomes(snps$chr, chromosomes))
  if (length(unmapped)) {
    fail("data", c(
      "Can't trim in cM: there is no genetic map for {.val {chromosomes[unmapped]}}.",
      i = "Give the genotypes a map, or trim in base pairs, as in {.code trim = \"1 Mb\"}."
    ))
  }
  c(trim, list(
    offsets = c(0L, cumsum(lengths(points$pos, use.names = FALSE))),
    pos = unlist(points$pos, use.names = FALSE), cm = unlist(points$cm, use.names = FALSE)
  ))
}

describe_mask <- function(trim, min_posterior) {
  paste0(
    if (is.character(trim)) paste(trimws(trim), "trimmed at each switch") else "no trim", ", ",
    if (min_posterior > 0) paste("posterior at least", min_posterior) else "any posterior"
  )
}
