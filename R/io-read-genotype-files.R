# Finds the files of a set of genotypes, and tells their formats apart.
#
# A set is a list of the `path` and `format` of its genotype file and, where the format has them,
# the paths of its `snps` and `samples`.

geno_extensions <- c("geno", "tgeno", "eigenstratgeno", "packedancestrymapgeno")
genotype_extensions <- list(
  plink = "bed", eigenstrat = geno_extensions, packedancestrymap = geno_extensions,
  tgeno = c("tgeno", "geno"), pfile = "pgen", vcf = c("bcf", "vcf.gz", "vcf.bgz", "vcf"),
  ped = "ped"
)

# Each table's role, its layout, and the formats that its name suggests.
table_kinds <- list(
  bim = list(role = "snps", layout = "bim", formats = "plink"),
  pvar = list(role = "snps", layout = "bim", formats = "pfile"),
  snp = list(role = "snps", layout = "snp", formats = "eigenstrat"),
  map = list(role = "snps", layout = "map", formats = "ped"),
  pedsnp = list(role = "snps", layout = "map", formats = c("plink", "ped", "eigenstrat")),
  fam = list(role = "samples", layout = "fam", formats = "plink"),
  psam = list(role = "samples", layout = "psam", formats = "pfile"),
  ind = list(role = "samples", layout = "ind", formats = "eigenstrat"),
  pedind = list(role = "samples", layout = "pedind", formats = c("plink", "ped", "eigenstrat"))
)

# The extensions of a format's tables, the usual one first. NULL if it has no tables.
table_extensions <- function(format) {
  switch(format,
    bed = list(snps = c("bim", "pvar", "pedsnp"), samples = c("fam", "psam", "pedind")),
    pgen = list(snps = c("pvar", "bim"), samples = c("psam", "fam")),
    ped = list(snps = c("map", "pedsnp"), samples = "pedind"),
    digits = ,
    packed = ,
    tgeno = list(snps = c("snp", "pedsnp"), samples = c("ind", "pedind"))
  )
}

# Any file of a set may also end in .txt or .gz.
extension_pattern <- function(extensions) {
  paste0("(?i)[.](", paste(extensions, collapse = "|"), ")([.]txt)?([.]gz|[.]zst)?$")
}

# The entry of `table_kinds` that the file's name shows, or NULL.
table_kind <- function(path) {
  pattern <- extension_pattern(names(table_kinds))
  table_kinds[[tolower(sub(paste0(".*", pattern, "|.+"), "\\1", path, perl = TRUE))]]
}

# The layout of a set's `snps` or `samples`: by the table's name, or else the format's usual one.
table_layout <- function(set, role) {
  kind <- table_kind(set[[role]]) %||% table_kinds[[table_extensions(set$format)[[role]][[1]]]]
  kind$layout
}

# The sets that the user's `path` names, each once.
genotype_sets <- function(path, format = NULL) {
  sets <- spelled_out_set(path) %||% lapply(unname(path), genotype_set, format)
  sets[!duplicated(normalizePath(vapply(sets, `[[`, "", "path")))]
}

# From a genotype file, a prefix, one of a set's tables, or a Poseidon package.
genotype_set <- function(path, format) {
  if (is_poseidon_package(path)) {
    return(poseidon_set(path))
  }
  if (!utils::file_test("-f", path)) {
    return(new_set(file_of_set(path, unique(unlist(genotype_extensions[format %||% TRUE])))))
  }
  kind <- table_kind(path)
  if (is.null(kind)) {
    return(new_set(path))
  }
  prefix <- sub(extension_pattern(names(table_kinds)), "", path, perl = TRUE)
  named <- if (!endsWith(path, ".zst")) stats::setNames(list(path), kind$role)
  new_set(file_of_set(prefix, unlist(genotype_extensions[kind$formats])), named)
}

# A list of the one set whose files are all given, whatever their names; NULL if `path` is not that.
spelled_out_set <- function(path) {
  if (!length(path) %in% 2:3 || !all(utils::file_test("-f", path))) {
    return(NULL)
  }
  roles <- vapply(path, function(file) table_kind(file)$role %||% NA_character_, "")
  formats <- vapply(path[is.na(roles)], genotype_format, "")
  format <- formats[!is.na(formats)]
  has_tables <- length(format) == 1 && !is.null(table_extensions(format))
  if (!has_tables || (length(path) == 2 && format != "ped")) {
    return(NULL)
  }
  roles[is.na(roles)][!is.na(formats)] <- "path"
  # Tables whose names say nothing come in the usual order.
  roles[is.na(roles)] <- utils::head(setdiff(c("snps", "samples"), roles), sum(is.na(roles)))
  files <- stats::setNames(as.list(path), roles)
  if (!anyDuplicated(roles)) list(new_set(files$path, files[roles != "path"]))
}

# Looks beside `path` for the tables that are not among the `named` ones.
new_set <- function(path, named = NULL) {
  set <- c(list(path = path, format = sniff_genotypes(path)), named)
  extensions <- table_extensions(set$format)
  prefix <- set_prefix(path)
  # A .ped file lists its own samples.
  if (set$format == "ped" && is.null(find_in_set(prefix, "pedind"))) extensions$samples <- NULL
  for (role in names(extensions)) {
    set[[role]] <- set[[role]] %||% file_of_set(prefix, extensions[[role]])
  }
  set
}

set_prefix <- function(path) {
  known <- extension_pattern(c(geno_extensions, "bed", "ped"))
  sub(paste0(known, "|[.][^./\\\\]*([.]gz)?$"), "", path, perl = TRUE)
}

# The first file of the set with one of these extensions, or NULL.
find_in_set <- function(prefix, extensions) {
  for (suffix in c("", ".gz", ".txt", ".txt.gz")) {
    files <- paste0(prefix, ".", c(extensions, toupper(extensions)), suffix)
    found <- files[file.exists(files) & !dir.exists(files)]
    if (length(found)) {
      return(found[[1]])
    }
  }
}

file_of_set <- function(prefix, extensions) {
  found <- find_in_set(prefix, extensions)
  if (is.null(found)) {
    fail("file", c(
      "Can't find {.file {prefix}}.",
      x = "It is no file, nor the prefix of a {.or {.val {paste0('.', extensions)}}} file.",
      i = if (utils::file_test("-f", paste0(prefix, ".pvar.zst")) && "pvar" %in% extensions) {
        "Unpack the {.file .pvar.zst} file with {.code plink2 --zst-decompress}."
      } else if (all(extensions %in% names(table_kinds))) {
        "If the set's files are named otherwise, give each: genotypes, SNPs, samples."
      } else if (dir.exists(prefix) || grepl("*", prefix, fixed = TRUE)) {
        "Name each file, as {.fn Sys.glob} does."
      } else {
        "Check the path. The working directory is {.file {getwd()}}."
      }
    ))
  }
  found
}

is_gzipped <- function(path) starts_with_bytes(path, c(0x1f, 0x8b))

# Up to `n` bytes from the start of a file, after any decompression; none if that fails.
first_bytes <- function(path, n) {
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  tryCatch(readBin(connection, "raw", n), condition = function(condition) raw())
}

# By the file's first bytes; NA if they show none. A .ped file has only its name to show.
genotype_format <- function(path) {
  bytes <- first_bytes(path, 64)
  patterns <- c(
    sample_major = if (identical(bytes[1:3], as.raw(c(0x6c, 0x1b, 0)))) "", bed = "^l\033\001",
    pgen = "^l\033", packed = "^GENO ", tgeno = "^TGENO ", gds = "^COREARRAY",
    ped = if (grepl(extension_pattern("ped"), path, perl = TRUE)) "\\S",
    vcf = "^(BCF|[^#]{0,5}#(#|CHROM))", beagle = "^I[ \t]",
    rfmix = if (grepl("alleles", basename(path), ignore.case = TRUE)) "^[01]+(\r|\n|$)",
    digits = "^(\\xef\\xbb\\xbf)?[\r\n]*[0129]+[ \t]*(\r|\n|$)"
  )
  start <- rawToChar(bytes[bytes > 0])
  matches <- function(pattern) grepl(pattern, start, perl = TRUE, useBytes = TRUE)
  names(patterns)[Position(matches, patterns)]
}

sniff_genotypes <- function(path) {
  format <- genotype_format(path)
  if (is.na(format)) {
    is_empty <- !length(first_bytes(path, 1))
    fail("format", c(
      "{.file {path}} is {if (is_empty) 'empty or corrupt' else 'in no known genotype format'}.",
      i = "{.code ?read_genotypes} lists the formats."
    ))
  }
  if (format == "sample_major") {
    fail("format", c(
      "{.file {path}} has the sample-major layout of early versions of PLINK.",
      i = "Convert it with {.code plink --make-bed}."
    ))
  }
  if (format %in% c("pgen", "tgeno", "gds") && is_gzipped(path)) {
    fail("format", c("{.file {path}} can't be read while it is gzipped.", i = "Unpack it."))
  }
  format
}
