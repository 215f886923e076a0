#' Merge sets of samples
#'
#' Joins the samples of two or more data sets at the SNPs that all of them have.
#'
#' SNPs are matched on chromosome and position (`chr1` equals `1`), or on id if a set has no
#' positions. Genotypes are recoded to count the allele of `x` where the alleles are swapped, on
#' the other strand, or both. SNPs with other alleles are dropped. Where a set gives no alleles, it
#' is taken to count the same one. A message gives the number of SNPs in each case. An indel
#' counts as swapped only if SNPs are too, since A/AT and AT/A may be two variants.
#'
#' It is an error if the sets seem to be on different genome builds: if most shared rs ids have
#' different positions, over a quarter of the shared sites have other alleles, or under 1% of the
#' smaller set's sites are shared.
#'
#' The result is held in memory, at 4 bits per diploid genotype, so subset large panels first.
#' Past 64 GB it is refused.
#'
#' @param x,y,... Genotypes, masked or not, or paths. No sample id may be in two of them.
#' @param ambiguous What to do with A/T and C/G SNPs, whose alleles cannot show a strand flip.
#'   `"auto"` drops them if at least 0.1% of the other SNPs are flipped, and keeps them otherwise.
#' @return A genotypes object with the rows of each set in turn, and the SNP table and order of `x`.
#'   [exclusions()] counts the SNPs that each set lost. The reasons of `y` end in `(set 2)`, and so
#'   on.
#' @examples
#' x <- read_genotypes(popgeom_example("plink"))
#' merged <- merge_genotypes(x[1:10, ], x[11:30, 1:500])
#' exclusions(merged)
#' @export
merge_genotypes <- function(x, y, ..., ambiguous = c("auto", "drop", "keep")) {
  ambiguous <- check_choice(ambiguous, c("auto", "drop", "keep"))
  parts <- lapply(unname(list(x, y, ...)), genotypes_from)
  ids <- unlist(lapply(parts, function(part) unique(part$rows$id)))
  if (anyDuplicated(ids)) {
    fail("data", c(
      "More than one set has the sample{?s} {.val {unique(ids[duplicated(ids)])}}.",
      i = "Keep each in one set: {.code y[!sample_table(y)$id %in% sample_table(x)$id, ]}."
    ))
  }
  dropped <- lapply(parts, exclusions)
  swapped <- list(rep(FALSE, ncol(parts[[1]])))
  reasons <- c(
    ambiguous = "A/T or C/G with the strand in doubt",
    other_alleles = "other alleles in another set",
    duplicate = "listed twice", absent = "absent from another set"
  )
  for (i in seq_along(parts)[-1]) {
    matched <- match_snps(parts[[1]]$snps, parts[[i]]$snps, ambiguous)
    report_matches(matched$counts)
    earlier <- seq_len(i - 1)
    parts[earlier] <- lapply(parts[earlier], select_genotypes, snps = matched$x)
    parts[[i]] <- select_genotypes(parts[[i]], snps = matched$y)
    parts[[1]]$snps <- complete_snps(parts[[1]]$snps, parts[[i]]$snps, matched$swapped)
    swapped <- c(lapply(swapped, `[`, matched$x), list(matched$swapped))
    lost <- function(counts) excluded_snps(unname(counts[names(reasons)]), unname(reasons))
    dropped[earlier] <- lapply(dropped[earlier], rbind, lost(matched$counts))
    dropped[[i]] <- rbind(dropped[[i]], lost(matched$y_counts))
  }
  for (i in seq_along(parts)[-1]) {
    is_snp <- dropped[[i]]$kind == "snp"
    dropped[[i]]$reason[is_snp] <- sprintf("%s (set %d)", dropped[[i]]$reason[is_snp], i)
  }
  do.call(add_exclusions, c(list(join_rows(parts, swapped)), dropped))
}

# Takes from `other` a map that `snps` lacks, and the second allele of an invariant site.
complete_snps <- function(snps, other, swapped) {
  if (!any(snps$cm > 0, na.rm = TRUE) && any(other$cm > 0, na.rm = TRUE)) snps$cm <- other$cm
  rows <- which(is.na(snps$a1) | is.na(snps$a2))
  if (!length(rows)) {
    return(snps)
  }
  a1 <- ifelse(swapped[rows], other$a2[rows], other$a1[rows])
  a2 <- ifelse(swapped[rows], other$a1[rows], other$a2[rows])
  lacks_a1 <- which(is.na(snps$a1[rows]) & (is.na(a2) | snps$a2[rows] == a2))
  lacks_a2 <- which(is.na(snps$a2[rows]) & (is.na(a1) | snps$a1[rows] == a1))
  snps$a1[rows[lacks_a1]] <- a1[lacks_a1]
  snps$a2[rows[lacks_a2]] <- a2[lacks_a2]
  snps
}

report_matches <- function(counts) {
  wording <- c(
    "the same", "with swapped alleles", "on the other strand", "on the other strand and swapped",
    "without alleles to compare", "A/T or C/G with the strand in doubt", "with other alleles",
    "listed twice", "not shared"
  )
  cases <- paste(formatC(counts, format = "d", big.mark = ","), wording)
  kept <- seq_along(counts) <= 5
  cli::cli_inform(c(
    i = "Matched {count_of(sum(counts[kept]), 'SNP')}: {cases[kept & counts > 0]}.",
    i = if (any(counts[!kept] > 0)) "Dropped {cases[!kept & counts > 0]}."
  ))
}
