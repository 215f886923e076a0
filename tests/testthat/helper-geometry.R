# Points with named rows, and their squared distances: an F2 matrix with nothing to clip.
random_points <- function(n, dimensions = n + 3) {
  spread <- rep(0.1 * 0.7^seq_len(dimensions), each = n)
  matrix(rnorm(n * dimensions, sd = spread), n, dimnames = list(LETTERS[seq_len(n)], NULL))
}

squared_distances <- function(points) as.matrix(dist(points))^2

# An F2 matrix whose estimation noise leaves negative eigenvalues.
noisy_f2 <- function(n) {
  noise <- matrix(rnorm(n * n, sd = 3e-4), n)
  (squared_distances(random_points(n, 3)) + 1e-3 + noise + t(noise)) * (1 - diag(n))
}

# The inner product <a - b, c - d> for each row of a frame of labels.
slow_products <- function(points, a, b, c, d) {
  difference <- function(from, to) points[from, , drop = FALSE] - points[to, , drop = FALSE]
  unname(rowSums(difference(a, b) * difference(c, d)))
}

named_scores <- function(pca) `rownames<-`(pca$scores, pca$rows$pop)

# Genotypes drawn from a populations-by-SNPs matrix of frequencies, with 100 SNPs to a block.
sampled_genotypes <- function(frequencies, size, missing = 0) {
  pops <- rep(rownames(frequencies), each = size)
  counts <- matrix(rbinom(length(pops) * ncol(frequencies), 2, frequencies[pops, ]), length(pops))
  counts[runif(length(counts)) < missing] <- NA
  rownames(counts) <- paste0(pops, seq_len(size))
  mapped_genotypes(counts, pops)
}

mapped_genotypes <- function(counts, pops, snp = seq_len(ncol(counts))) {
  snps <- data.frame(
    chr = "1", id = paste0("rs", snp), cm = snp * 5.001e-4, pos = snp * 5e4, a1 = "A", a2 = "G"
  )
  as_genotypes(counts, pops, snps)
}

# Frequencies on a tree ((A, (B, C)), (D, (E, F))), and M, which is 30% B and 70% E.
tree_frequencies <- function(n_snps) {
  drift <- function(from, sd) pmin(pmax(from + rnorm(n_snps, sd = sd), 0.01), 0.99)
  root <- runif(n_snps, 0.25, 0.75)
  left <- drift(root, 0.12)
  right <- drift(root, 0.12)
  inner_left <- drift(left, 0.12)
  inner_right <- drift(right, 0.07)
  tips <- rbind(
    A = drift(left, 0.03), B = drift(inner_left, 0.03), C = drift(inner_left, 0.04),
    D = drift(right, 0.03), E = drift(inner_right, 0.03), F = drift(inner_right, 0.05)
  )
  rbind(tips, M = 0.3 * tips["B", ] + 0.7 * tips["E", ])
}

# The delete-one jackknife variance of each value of `statistic(f2)`, for blocks of one length.
slow_jackknife_errors <- function(blocks, statistic) {
  g <- dim(blocks)[[3]]
  replicates <- sapply(seq_len(g), function(b) c(statistic(rowMeans(blocks[, , -b], dims = 2))))
  replicates <- matrix(replicates, ncol = g)
  sqrt((g - 1) / g * rowSums((replicates - rowMeans(replicates))^2))
}

# `points`, turned to lie as close to `target` as they can.
procrustes <- function(points, target) {
  parts <- svd(crossprod(points, target))
  points %*% tcrossprod(parts$u, parts$v)
}

layer_with <- function(figure, geom, which = 1) {
  layers <- which(vapply(figure$layers, function(layer) inherits(layer$geom, geom), TRUE))
  ggplot2::layer_data(figure, layers[[which]])
}
