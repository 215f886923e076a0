test_that("pruning that takes many rounds equals a plain walk, on any threads", {
  withr::local_seed(1)
  n_snps <- 1000
  counts <- matrix(stats::rbinom(1000 * n_snps, 2, 0.3), 1000)
  for (snp in sample(200:n_snps, 200)) counts[1:800, snp] <- counts[1:800, sample(snp - 1, 1)]
  chr <- rep(1:4, c(850, 1, 2, 147))
  linked <- stats::cor(counts)^2 > 0.3 & outer(chr, chr, `==`)
  keep <- logical(n_snps)
  for (snp in seq_len(n_snps)) keep[[snp]] <- !any(linked[snp, ] & keep & snp - 1:n_snps <= 700)
  x <- as_genotypes(counts, snps = data.frame(chr, pos = 1:n_snps))
  for (threads in 1:2) {
    fit <- aspca(x, k = 1, max_r2 = 0.3, ld_window = 700, threads = threads)
    expect_equal(fit$genotypes$snps$pos, which(keep))
  }
})
