# Fails if a file of R/ uses a name from a later part, or if a name is defined twice or never used.
# A file's part is its prefix. Files that draw come last, whatever their prefix.

parts <- list(
  "base", c("io", "samples", "genotypes", "cluster"), "ancestry", "fstats", "kinship", "pca",
  c("aspca", "markers"), "f2pca", "geometry", "models", "sources",
  c("example", "admixtools", "popgeom"), "plot"
)

rank_of <- function(files) {
  prefixes <- ifelse(grepl("\\b(plot|report)\\b", files), "plot", sub("[-.].*", "", files))
  rep(seq_along(parts), lengths(parts))[match(prefixes, unlist(parts))]
}

definitions_in <- function(file) {
  assignments <- Filter(\(code) is.call(code) && code[[1]] == "<-", parse(file.path("R", file)))
  lapply(assignments, function(code) {
    uses <- codetools::findGlobals(as.function(list(code[[3]])))
    list(file = file, name = as.character(code[[2]]), uses = uses, mentions = all.names(code[[3]]))
  })
}

files <- list.files("R")
definitions <- do.call(c, lapply(files, definitions_in))
field <- \(name) lapply(definitions, `[[`, name)
homes <- setNames(unlist(field("file")), unlist(field("name")))
uses <- data.frame(file = rep(unname(homes), lengths(field("uses"))), name = unlist(field("uses")))
uses <- unique(uses[which(rank_of(homes[uses$name]) > rank_of(uses$file)), ])

# Methods and exports are in NAMESPACE, and workers call some functions by their quoted names.
text <- unlist(lapply(c("NAMESPACE", file.path("R", files)), readLines))
quoted <- gsub('"', "", unlist(regmatches(text, gregexpr('"[a-z_]+"', text))))
public <- sub(",", ".", gsub('^\\w+\\((\\w+::)?|\\)$|"', "", readLines("NAMESPACE")))
unused <- setdiff(names(homes), c(unlist(field("mentions")), public, quoted, ".onLoad"))

problems <- c(
  sprintf("%s belongs to no part.", files[is.na(rank_of(files))]),
  sprintf("%s uses %s of %s, a later part.", uses$file, uses$name, homes[uses$name]),
  sprintf("%s is defined twice.", names(homes)[duplicated(names(homes))]),
  sprintf("%s is never used.", unused)
)
writeLines(problems)
quit(status = length(problems) > 0)
