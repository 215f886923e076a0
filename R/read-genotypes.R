#' Read genotypes
#'
#' @param path A file or a prefix.
#' @param pops Population labels: a file, a data frame or a named vector.
#' @param ... Unused.
#' @param threads The number of threads.
#' @return A genotypes object.
#' @export
read_genotypes <- function(path, pops = NULL, ..., threads = NULL) {
  x <- if (all(grepl("[.](vcf|vcf[.]b?gz|bcf)$", path))) read_vcf(path, threads) else read_bed(path)
  label_samples(x, pops)
}

# What every analysis calls on its path, prefix, paths or object.
genotypes_from <- function(x, pops = NULL, ..., threads = NULL) {
  if (is.character(x)) {
    return(read_genotypes(x, pops, ..., threads = threads))
  }
  check_class(x, "popgeom_genotypes", "a path or a genotypes object")
  label_samples(x, pops)
}

read_bed <- function(path) {
  files <- paste0(sub("[.](bed|bim|fam)$", "", path), c(".bed", ".bim", ".fam"))
  check_file(files)
  fam <- data.table::fread(file = files[[3]], header = FALSE, colClasses = "character")
  snps <- tibble::as_tibble(data.table::fread(
    file = files[[2]], header = FALSE, col.names = c("chr", "id", "cm", "pos", "a1", "a2"),
    colClasses = c("character", "character", "double", "double", "character", "character")
  ))
  n <- nrow(fam)
  store <- new_store("bed", 2 * n, nrow(snps), ceiling(n / 4), 3, path = files[[1]])
  new_genotypes(new_rows(fam[[2]], fam[[1]]), snps, list(store))
}

label_samples <- function(x, pops) {
  if (is.null(pops)) {
    return(x)
  }
  if (is.character(pops) && is.null(names(pops))) pops <- read_table(pops, header = FALSE)
  if (is.data.frame(pops)) pops <- stats::setNames(as.character(pops[[2]]), pops[[1]])
  labels <- as.character(pops)[match(x$rows$id, names(pops))]
  x$rows$pop <- ifelse(is.na(labels), x$rows$pop, labels)
  x
}
