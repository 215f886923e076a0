# Haplotypes by SNPs, two rows for each of `pops`. In each segment of 12 SNPs a row copies one of
# ten founders, whose frequencies differ between populations by `drift`.
linked_alleles <- function(pops, n_segments = 200, drift = 0.03) {
  rows <- split(seq_len(2 * length(pops)), rep(pops, each = 2))
  do.call(cbind, lapply(seq_len(n_segments), function(segment) {
    founders <- matrix(rbinom(120, 1, rep(runif(12, 0.2, 0.8), each = 10)), 10)
    copied <- integer(2 * length(pops))
    for (own in rows) copied[own] <- sample(10, length(own), TRUE, rgamma(10, 0.1 / drift))
    founders[copied, ]
  }))
}

phased_rows <- function(alleles, pops) {
  paired_haplotypes(alleles[c(TRUE, FALSE), ], alleles[c(FALSE, TRUE), ], pops)
}

# Exchanges the two haplotypes of each of `people`, at this rate per SNP.
with_switches <- function(alleles, people, rate) {
  for (person in people) {
    is_switched <- cumsum(runif(ncol(alleles)) < rate) %% 2 == 1
    alleles[2 * person - 1:0, is_switched] <- alleles[2 * person - 0:1, is_switched]
  }
  alleles
}

# The markers of `alleles` in windows of these `sizes`, with the haplotypes that `listing` repeats.
twin_markers <- function(alleles, sizes, listing = alleles) {
  windows <- split(seq_len(ncol(alleles)), rep(seq_along(sizes), sizes))
  do.call(cbind, lapply(windows, function(snps) {
    complete <- stats::na.omit(listing[, snps, drop = FALSE])
    text <- apply(complete, 1, paste, collapse = "")
    listed <- complete[!duplicated(text) & text %in% text[duplicated(text)], , drop = FALSE]
    if (nrow(listed) < 2) {
      return(NULL)
    }
    marks <- t(apply(alleles[, snps, drop = FALSE], 1, function(row) {
      fits <- colSums(t(listed) != row, na.rm = TRUE) == 0
      if (sum(fits) == 1 && mean(is.na(row)) <= 0.25) fits + 0L else rep(NA, length(fits))
    }))
    unname(marks)
  })) |> unname()
}
