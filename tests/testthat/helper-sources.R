# Sources `a`, `b` and `c` of ancestry A, `far` of ancestry B, and 40 admixed people. Their A
# tracts are 70% from `a` and 30% from `b`. `tracts` are the true ones, in steps of 10 SNPs.
sources_study <- function(n_chromosomes = 20, n_admixed = 40) {
  n_snps <- 400 * n_chromosomes
  root <- runif(n_snps, 0.1, 0.9)
  p <- lapply(c(a = 0.03, b = 0.03, c = 0.03, far = 0.3), function(fst) drifted(root, fst))
  p$c <- 0.8 * p$c + 0.2 * p$far
  tracts <- expand.grid(
    piece = 1:40, chr = seq_len(n_chromosomes), row = seq_len(2 * n_admixed)
  )
  is_a <- cumsum(runif(nrow(tracts)) < 0.1) %% 2 == 0
  from <- ifelse(rep(is_a, each = 10), 0.7 * p$a + 0.3 * p$b, p$far)
  chances <- cbind(do.call(cbind, rep(p, each = 24)), matrix(from, n_snps))
  pops <- c(rep(names(p), each = 24), rep("mixed", 2 * n_admixed))
  snps <- data.frame(chr = rep(seq_len(n_chromosomes), each = 400), pos = 1:400 * 1e5)
  alleles <- t(runif(length(chances)) < chances) + 0
  dimnames(alleles) <- NULL
  x <- as_genotypes(alleles, pops, snps, ploidy = 1)
  x$rows$id <- paste0("s", (seq_along(pops) + 1) %/% 2)
  x$rows$haplotype <- rep_len(1:2, length(pops))
  list(x = x, tracts = data.frame(
    id = x$rows$id[96 + tracts$row], haplotype = 2 - tracts$row %% 2, chr = tracts$chr,
    start = (tracts$piece - 1) * 1e6 + 1, end = tracts$piece * 1e6,
    ancestry = ifelse(is_a, "A", "B")
  ))
}

# Each A tract runs on for one step.
overrun <- function(tracts) {
  follows_a <- c(FALSE, head(tracts$ancestry, -1) == "A") & tracts$start > 1
  replace(tracts, "ancestry", list(replace(tracts$ancestry, follows_a, "A")))
}

# The estimator from its formula, by trying every set of sources. `draws` is a list of matrices of
# independent draws by SNPs: the target, the `k` sources, then the others.
twin_mixture <- function(draws, k, snps = TRUE, is_bounded = TRUE) {
  draws <- lapply(draws, function(values) values[, snps, drop = FALSE])
  n <- sapply(draws, function(values) colSums(!is.na(values)))
  used <- n[, 1] > 0 & apply(n[, -1] >= 2, 1, all)
  n <- n[used, ]
  p <- sapply(draws, colMeans, na.rm = TRUE)[used, ]
  spread <- sapply(seq_along(draws), function(i) {
    colSums((draws[[i]][, used, drop = FALSE] - rep(p[, i], each = nrow(draws[[i]])))^2, TRUE)
  }) / (n - 1)
  weight <- n[, 1] / sum(n[, 1])
  f3 <- crossprod((p[, 1] - p[, -1]) * sqrt(weight)) - diag(colSums(weight * (spread / n)[, -1])) -
    mean(spread[n[, 1] >= 2, 1]) / mean(n[, 1])
  cost <- function(w) c(w %*% f3 %*% w)
  best <- function(others) {
    sets <- if (is_bounded) seq_len(2^k - 1) else 2^k - 1
    fits <- lapply(sets, function(set) {
      set <- c(which(bitwAnd(set, 2^(1:k - 1)) > 0), others)
      replace(numeric(nrow(f3)), set, prop.table(solve(f3[set, set], rep(1, length(set)))))
    })
    fits <- Filter(function(w) !is_bounded || all(w[1:k] >= 0), fits)
    fits[[which.min(sapply(fits, cost))]]
  }
  w <- best(seq_len(nrow(f3))[-(1:k)])
  kept <- sum(w[1:k])
  f2 <- sapply(1:k, function(i) cost(replace(w, 1:k, kept * (1:k == i)))) / kept^2
  list(
    weight = w[1:k] / kept, pull = w[-(1:k)], excess = f2 - min(f2), residual = cost(w) / kept^2,
    offset = cost(best(NULL)), n = sum(used)
  )
}

draws_of <- function(x, pops) {
  alleles <- as.matrix(x)
  lapply(pops, function(pop) alleles[x$rows$pop == pop | x$rows$id == pop, , drop = FALSE])
}

printed <- function(x) gsub(" +", " ", paste(capture.output(print(x)), collapse = " "))
