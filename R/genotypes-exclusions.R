#' What was left out, and why
#'
#' Lists each sample or haplotype that was dropped on the way to `x`, and how many SNPs were
#' dropped for each reason. SNPs that no ancestry call covers are counted too, although references
#' keep them, and so are those that each set lost in a merge.
#'
#' @param x Genotypes, a fit, or another result of popgeom.
#' @return A tibble, in the order in which things were dropped:
#' * `kind`: `"sample"`, `"haplotype"` or `"snp"`.
#' * `id`, `haplotype`, `pop`: who was dropped; `NA` for SNPs.
#' * `n`: how many; 1 for a sample or haplotype.
#' * `reason`: why.
#' @examples
#' counts <- rbind(a = c(0, 1, 2), b = c(2, 1, NA))
#' exclusions(as_genotypes(counts))
#' @export
exclusions <- function(x) {
  if (!is.list(x) && !is.array(x)) {
    fail("argument", "{.arg x} must be a result of popgeom, not {.obj_type_friendly {x}}.")
  }
  attr(up_to_date(x), "exclusions", exact = TRUE) %||% excluded_snps(0, "")
}

# Objects keep their exclusions in an attribute, so that arrays and frames can have them too.
add_exclusions <- function(x, ...) {
  attr(x, "exclusions") <- rbind(exclusions(x), ...)
  x
}

# `rows` has the columns id, haplotype and pop.
excluded_rows <- function(rows, reason) {
  n <- nrow(rows)
  tibble::new_tibble(list(
    kind = c("haplotype", "sample")[1 + is.na(rows$haplotype)],
    id = rows$id, haplotype = rows$haplotype, pop = rows$pop,
    n = rep(1L, n), reason = rep_len(reason, n)
  ), nrow = n)
}

excluded_snps <- function(n, reason) {
  some <- n > 0
  size <- sum(some)
  tibble::new_tibble(list(
    kind = rep("snp", size), id = rep(NA_character_, size), haplotype = rep(NA_integer_, size),
    pop = rep(NA_character_, size), n = as.integer(n[some]), reason = reason[some]
  ), nrow = size)
}
