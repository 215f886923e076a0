# Copies of one person, told by signs that need no baseline.

#' Duplicates among diploids, by how seldom their calls differ
#'
#' A person of a population with little diversity is hardly closer to itself than to its neighbours,
#' on the scale of all samples. On that of its own heterozygotes it is.
#'
#' @param mismatch,shared For each pair, its mismatch and the SNPs that it shares.
#' @return The `se` that KING's kinship has for strangers; and `is_copy`, if the two have under a
#'   tenth of the discordance of strangers and stand out by `z`, or the same calls at many SNPs.
#' @noRd
concordance <- function(people, first, second, mismatch, shared, z) {
  per_call <- people$heterozygosity * people$diversity / pmax(people$calls, 1)
  heterozygotes <- shared * pmin(per_call[first], per_call[second])
  overlap <- shared / pmax(people$calls[first], people$calls[second], 1)
  kinship <- 1 - mismatch / pmin(people$heterozygosity[first], people$heterozygosity[second])
  # Heterozygosity is known over each one's own calls, and varies in a part of them.
  se <- sqrt((0.25 + 0.5 * pmax(1 - overlap, 0)) / heterozygotes)
  is_same <- people$digest[first] == people$digest[second] & people$diversity[first] >= 300
  list(se = se, is_copy = is_same | (kinship > pmax(0.45, z * se)) %in% TRUE)
}

# Each person whose calls repeat those of an earlier one, with the first of those, as two columns.
same_calls <- function(people) {
  first <- match(people$digest, people$digest)
  again <- which(first < seq_along(first) & people$diversity >= 8)
  cbind(first[again], again, deparse.level = 0)
}

#' A test of whether three or more samples are libraries of one person
#'
#' In pairs, such libraries are like a population that has lost half of its diversity. But where
#' they disagree the person is heterozygous, and either allele is as often in the majority. In the
#' population it is the allele that is common elsewhere, with a slope of 1/3.
#'
#' @param panel The people who show which alleles are common.
#' @return A function of some people, which is `TRUE` if their slope could be 0 and lies `z`
#'   standard errors below 1/3.
#' @noRd
one_person_test <- function(x, person, panel) {
  frequencies <- function(people) {
    snps <- evenly_spaced(seq_len(ncol(x)), 50000)
    rows <- which(person %in% people)
    calls <- as.matrix(select_genotypes(x, rows, snps)) / row_ploidy(x$rows)[rows]
    rowsum(calls, person[rows]) / c(rowsum(rep(1, length(rows)), person[rows]))
  }
  others <- NULL
  known <- list()
  function(people, z = 2) {
    key <- toString(sort(people))
    if (is.null(known[[key]])) {
      others <<- others %||% frequencies(panel)
      lean <- 2 * colMeans(others[!sort(panel) %in% people, , drop = FALSE], na.rm = TRUE) - 1
      own <- frequencies(people)
      n <- colSums(!is.na(own))
      k <- colSums(own, na.rm = TRUE)
      skew <- (k * (n - k) * (2 * k - n) * lean)[n > 2]
      scale <- sum((k * (n - k) * (n - 2) * lean^2)[n > 2], na.rm = TRUE)
      known[[key]] <<- c(sum(skew, na.rm = TRUE), sqrt(sum(skew^2, na.rm = TRUE))) / scale
    }
    slope <- known[[key]][[1]]
    se <- known[[key]][[2]]
    # Errors in the calls of one person give a small slope too.
    isTRUE(abs(slope) < max(1 / 6, 4 * se) && slope + z * se < 1 / 3)
  }
}
