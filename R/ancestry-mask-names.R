# Tests whether the calls name their ancestries the right way round. Phase plays no part in it.
#
# Where a sample has more haplotypes of one ancestry than of another, its genotypes must lean the
# way in which those two differ. References that bear the ancestries' names tell that way outright.
# Otherwise the whole genome does, and each chromosome must agree with it.

# Something is already known to be swapped on the `suspect` chromosomes, so there less evidence
# tells that it is the names.
check_ancestry_names <- function(contrasts, suspect) {
  for (pair in contrasts$pairs) {
    difference <- named_difference(contrasts$x, pair$names)
    is_named <- !is.null(difference)
    if (!is_named) difference <- learnt_difference(pair, contrasts)
    if (is.null(difference)) next
    z <- dosage_z(pair$counts, difference, contrasts$chr)
    labels <- contrasts$x$snps$chr[match(as.integer(names(z$chromosomes)), contrasts$chr)]
    bounds <- ifelse(labels %in% suspect, swap_test$suspect_z, swap_test$z)
    swapped <- labels[z$chromosomes < bounds]
    everywhere <- is_named && z$genome < swap_test$z && !any(z$chromosomes > swap_test$agreeing_z)
    if (everywhere || length(swapped)) fail_as_misnamed(pair$names, swapped, everywhere, is_named)
  }
}

fail_as_misnamed <- function(names, chromosomes, everywhere, is_named) {
  fail("data", c(
    "The calls seem to have the names {.val {names}} the wrong way round.",
    x = if (is_named) {
      "Their {.val {names[1]}} tracts resemble the references labelled {.val {names[2]}}, or the
       reverse."
    },
    x = if (!everywhere) "The chromosomes that disagree with the others: {.val {chromosomes}}.",
    i = if (everywhere) {
      "Check the labels of the references, and the order of the codes. {.arg ancestries} in
       {.fn read_ancestry} renames them."
    } else {
      "Codes can differ between the files of chromosomes. Read each under its own header or names."
    },
    i = "{.code check_phase = FALSE} skips this test."
  ))
}

# By SNP, the `gap` in allele frequency between the populations that are called like two ancestries,
# and the `middle` of it. NULL unless each has two rows or more.
named_difference <- function(x, names) {
  rows <- lapply(tolower(names), function(name) {
    evenly_spaced(which(tolower(x$rows$pop) == name & !x$rows$masked), 40)
  })
  if (any(lengths(rows) < 2)) {
    return(NULL)
  }
  frequency <- lapply(rows, function(rows) {
    colMeans(allele_counts(select_genotypes(x, rows)) / row_ploidy(x$rows[rows, ]), na.rm = TRUE)
  })
  known <- function(values) replace(values, is.na(frequency[[1]] + frequency[[2]]), 0)
  list(
    gap = known(frequency[[1]] - frequency[[2]]),
    middle = known((frequency[[1]] + frequency[[2]]) / 2)
  )
}

# The same from the references' PCs. Chromosomes that disagree can cancel, and then the longest
# decides.
learnt_difference <- function(pair, contrasts) {
  effect <- pair$effect
  if (length(effect) && all(effect == 0)) {
    is_longest <- contrasts$chr == which.max(tabulate(contrasts$chr))
    effect <- pair_effect(scale_columns(pair$counts, is_longest), contrasts$axes)
  }
  if (any(effect != 0)) {
    list(gap = drop(contrasts$axes$loadings %*% effect), middle = contrasts$axes$frequency)
  }
}

#' How clearly genotypes lean the way that their calls predict
#'
#' On each chromosome, genotype minus twice `middle` is regressed on `gap`, and on `gap` times the
#' number of haplotypes of the first ancestry. The first term takes up the references' own drift.
#' The score of the second is summed within runs of ten SNPs, which err together.
#'
#' @param counts As pair_effect() takes them.
#' @return The score over its standard error: for the `genome`, and for the `chromosomes`, named by
#'   their value in `chr`.
#' @noRd
dosage_z <- function(counts, difference, chr) {
  sums <- dosage_sums(counts)
  gap <- difference$gap
  expected <- 2 * difference$middle
  row <- match(chr, sort(unique(chr)))
  total <- function(values) rowsum(values, row)[, 1]
  weight <- pmax(total(gap^2 * sums[, "n"]), 1e-12)
  mean_dosage <- (total(gap^2 * sums[, "d"]) / weight)[row]
  residual <- sums[, "g"] - expected * sums[, "n"]
  drift <- (total(gap * residual) / weight)[row]
  spread <- sums[, "d"] - mean_dosage * sums[, "n"]
  score <- gap * (sums[, "gd"] - mean_dosage * sums[, "g"] - (expected + drift * gap) * spread)
  information <- gap^2 * (sums[, "dd"] - mean_dosage * (sums[, "d"] + spread))
  slope <- (total(score) / pmax(total(information), 1e-12))[row]
  run <- cumsum(changes(row) | seq_along(row) %% 10 == 0)
  linked <- rowsum(rowsum(score - slope * information, run)^2, row[changes(run)])[, 1]
  # The floor is what independent genotypes give at a frequency of a half.
  variance <- pmax(linked, total(information) / 2, 1e-6)
  z <- total(score) / sqrt(variance)
  list(
    genome = sum(score) / sqrt(sum(variance)),
    chromosomes = stats::setNames(z, sort(unique(chr)))[tabulate(row) >= swap_test$least_snps]
  )
}
