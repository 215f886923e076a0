# Finds files of genotypes, and tells their formats apart.

geno_extensions <- c("geno", "tgeno", "eigenstratgeno", "packedancestrymapgeno")
genotype_extensions <- list(
  plink = "bed", eigenstrat = geno_extensions, packedancestrymap = geno_extensions,
  tgeno = c("tgeno", "geno"), pfile = "pgen", vcf = c("bcf", "vcf.gz", "vcf.bgz", "vcf")
)
table_formats <- c(
  bim = "plink", fam = "plink", snp = "eigenstrat", ind = "eigenstrat", pvar = "pfile",
  psam = "pfile"
)

# The file with the genotypes, from itself, its prefix or one of its tables.
genotype_file <- function(path, format) {
  table <- paste0("[.](", paste(names(table_formats), collapse = "|"), ")([.]gz|[.]zst)?$")
  is_file <- utils::file_test("-f", path)
  is_table <- is_file && grepl(table, path, ignore.case = TRUE)
  if (is_file && !is_table) {
    return(path)
  }
  if (is_table) {
    format <- table_formats[[tolower(sub(paste0(".*", table), "\\1", path, ignore.case = TRUE))]]
    path <- sub(table, "", path, ignore.case = TRUE)
  }
  file_of_set(path, unique(unlist(genotype_extensions[format %||% TRUE])))
}

file_of_set <- function(prefix, extensions) {
  files <- paste0(prefix, ".", c(extensions, toupper(extensions)))
  found <- files[utils::file_test("-f", files)]
  if (!length(found)) {
    fail("file", c(
      "Can't find {.file {prefix}}.",
      x = "It is no file, nor the prefix of a {.or {.val {paste0('.', extensions)}}} file.",
      i = if (utils::file_test("-f", paste0(prefix, ".pvar.zst")) && "pvar" %in% extensions) {
        "Unpack the {.file .pvar.zst} file with {.code plink2 --zst-decompress}."
      } else if (dir.exists(prefix) || grepl("*", prefix, fixed = TRUE)) {
        "Name each file, as {.fn Sys.glob} does."
      } else {
        "Check the path. The working directory is {.file {getwd()}}."
      }
    ))
  }
  found[[1]]
}

# The file of the same set as `path` that has one of these extensions.
file_beside <- function(path, extensions) file_of_set(sub("[.][^./\\\\]*$", "", path), extensions)

sniff_genotypes <- function(path) {
  magic <- list(
    bed = c(0x6c, 0x1b, 1), sample_major = c(0x6c, 0x1b, 0), pgen = c(0x6c, 0x1b), packed = "GENO",
    tgeno = "TGENO"
  )
  binary <- Filter(function(bytes) starts_with_bytes(path, bytes), magic)
  if (length(binary)) {
    return(names(binary)[[1]])
  }
  connection <- gzfile(path, "rb")
  on.exit(close(connection))
  bytes <- tryCatch(readBin(connection, "raw", 64), condition = function(condition) raw())
  patterns <- c(
    vcf = "^(BCF|[^#]{0,5}#(#|CHROM))", beagle = "^I[ \t]",
    rfmix = if (grepl("alleles", basename(path), ignore.case = TRUE)) "^[01]+(\r|\n|$)",
    digits = if (!starts_with_bytes(path, c(0x1f, 0x8b))) "^[0129]+(\r|\n|$)"
  )
  start <- rawToChar(bytes[bytes > 0])
  text <- Filter(function(pattern) grepl(pattern, start, useBytes = TRUE), patterns)
  if (!length(text)) {
    problem <- if (length(bytes)) "in no known genotype format" else "empty or corrupt"
    fail("format", c(
      "{.file {path}} is {problem}.",
      i = "{.code ?read_genotypes} lists the formats. Only VCF and BCF may be compressed."
    ))
  }
  names(text)[[1]]
}
