# Tests whether the order of the haplotypes in the calls fits the phase of the genotypes.

check_haplotype_order <- function(fit) {
  if (is.null(fit)) {
    return()
  }
  samples <- names(which(fit$sample_z < -swap_bound(length(fit$sample_z))))
  chromosomes <- swapped_chromosomes(fit)
  is_rephased <- fit$slope + swap_test$n_errors * fit$se < swap_test$least_agreement
  if (length(samples) || length(chromosomes) || is_rephased) {
    fail("data", c(
      "The order of the haplotypes in the calls does not fit the phase of the genotypes.",
      x = if (length(samples)) "The haplotypes seem to be swapped in {.val {samples}}.",
      x = if (length(chromosomes)) "Chromosomes that seem swapped: {.val {chromosomes}}.",
      i = "Their agreement is {round(fit$slope, 2)}: 1 is a fit, 0 another phasing, -1 a swap.",
      i = "Use the genotypes that the calls were made on or, if the program corrected the phase,
           those that it wrote. {.code check_phase = FALSE} skips this test."
    ))
  }
}

swapped_chromosomes <- function(fit) names(which(fit$chromosome_z < swap_test$z))

# The z of a sample whose calls say nothing of its phase has a variance of about 2. The bound grows
# so that a false alarm is no likelier among `n` such samples than among 50.
swap_bound <- function(n) sqrt(swap_test$z^2 + 4 * log(max(1, n / 50)))

#' How well the haplotypes' alleles follow their calls
#'
#' Phase does not depend on what is kept, so each pair of the commonest ancestries is used. Pairs,
#' because against a mixture of others the difference would vary between samples. A few samples and
#' SNPs show how each pair differs along the references' PCs; all samples are then tested.
#'
#' @param contrasts From ancestry_contrasts().
#' @return NULL if the data can't tell. Otherwise `slope` and its `se`, of the difference between a
#'   sample's two alleles on the difference that the calls predict, `sample_z` and `chromosome_z`.
#' @noRd
phase_fit <- function(contrasts) {
  if (!any(contrasts$weights != 0)) {
    return(NULL)
  }
  x <- contrasts$tested
  grid <- contrasts$grid
  samples <- contrasts$samples
  tested <- seq_along(grid$chr)
  # Linked SNPs err together, so errors are summed within blocks of SNPs before they are squared.
  block <- ceiling(seq_along(tested) * 40 / length(tested))
  chr <- replace(grid$chr, tabulate(grid$chr)[grid$chr] < swap_test$least_snps, 0L)
  group <- cumsum(changes(block) | changes(chr))
  first <- which(changes(group) | changes(grid$chr))
  sums <- .Call(C_phase_agreement, core_job("Testing the phase"), c(
    phase_test(x, samples, contrasts$calls, grid, first),
    list(
      references = block_source(select_genotypes(x, rows = contrasts$whole)),
      weights = contrasts$weights, groups = group[first] - 1L, n_groups = max(group)
    )
  ))
  if (all(sums$squares == 0)) {
    return(NULL)
  }
  by_group <- lapply(sums[c("agreement", "information")], matrix, max(group), byrow = TRUE)
  information <- sum(sums$snp_information)
  slope <- sum(sums$snp_agreement) / information
  residuals <- rowsum(sums$snp_agreement - slope * sums$snp_information, block)
  by_block <- rowsum(by_group$agreement, block[changes(group)])
  sample_z <- colSums(by_block) / sqrt(pmax(sums$squares, colSums(by_block^2) / 4))
  z <- chromosome_z(sums, lapply(by_group, rowsum, chr[changes(group)]), chr)
  names(z) <- x$snps$chr[match(sort(unique(chr)), chr)]
  list(
    slope = slope, se = sqrt(max(sum(residuals^2), sum(sums$squares))) / information,
    sample_z = stats::setNames(sample_z, x$rows$id[samples]),
    chromosome_z = z[sort(unique(chr)) > 0]
  )
}

# Each chromosome's agreement over its noise. Errors are shared along a sample and across a SNP, so
# the noise is the largest of those sums and of single cells.
chromosome_z <- function(sums, by_sample, chr) {
  row <- match(chr, sort(unique(chr)))
  agreement <- rowSums(by_sample$agreement)
  slope <- agreement / rowSums(by_sample$information)
  by_snp <- sums$snp_agreement - slope[row] * sums$snp_information
  squares <- rowsum(cbind(sums$snp_squares, by_snp^2), row)
  along <- rowSums((by_sample$agreement - slope * by_sample$information)^2)
  agreement / sqrt(pmax(squares[, 1], squares[, 2], along))
}
