# A simulated data set of the size of the Allen Ancient DNA Resource: 17,000 samples in 4,000 groups
# by 1.23 million SNPs, in TGENO. Times what is usually done with it, each in a fresh process.
#
#   R_LIBS=build/lib Rscript bench/aadr.R DIR [REGEX OF TASKS]
#
# The files are simulated into DIR on first use, and take 5.3 GB.

for (file in c("simulate.R", "measure.R")) source(file.path("bench", file))
arguments <- replace(c("", "."), seq_along(commandArgs(TRUE)), commandArgs(TRUE))
settings <- list(threads = 2, repeats = 1)

# 100 modern groups of 20 diploids, and 3,900 ancient groups, each a mixture of two modern ones.
# The ancient samples are pseudo-haploid, with calls at 1% to 90% of the SNPs. In 200 groups the
# second sample is a child of the first, and in 50 it is the same person.
workloads$aadr <- function(dir, scale) {
  sizes <- c(rep(20, 100), 1 + rmultinom(1, 15000 - 3900, rexp(3900)^2))
  pops <- c(sprintf("Modern%03d", 1:100), sprintf("Ancient%04d", 1:3900))
  modern <- sapply(1:6, \(factor) rnorm(100, sd = 0.1 / factor))
  share <- runif(3900)
  pick <- \() modern[sample(100, 3900, replace = TRUE), ]
  loadings <- cbind(rbind(modern, share * pick() + (1 - share) * pick()), 0.04)
  group <- rep(seq_along(pops), sizes)
  ids <- sprintf("I%05d", seq_along(group))
  coverage <- ifelse(group <= 100, 0.995, 0.01 + 0.89 * rbeta(length(group), 0.7, 1.3))
  new_keys <- \(n) sample.int(.Machine$integer.max, n)
  keys <- matrix(new_keys(3 * length(group)), 3)

  first <- match(sample(which(sizes > 1 & seq_along(sizes) > 100), 250), group)
  degree <- rep(1:0, c(200, 50))
  keys[1, first + 1] <- keys[1, first]
  keys[2, first[degree == 0] + 1] <- keys[2, first[degree == 0]]
  write_tsv(data.frame(id1 = ids[first], id2 = ids[first + 1], degree), file.path(dir, "truth.tsv"))

  snps <- snp_table(1233013 * scale)
  drift_keys <- cbind(new_keys(1), new_keys(length(pops)))
  draw_group <- function(g, keys, coverage) {
    .Call("draw_samples", nrow(snps), drift_keys[g, ], loadings[g, ], keys, coverage, g > 100)
  }
  geno <- start_tgeno(file.path(dir, "aadr"), snps, ids, pops[group])
  for (g in seq_along(pops)) writeBin(draw_group(g, keys[, group == g], coverage[group == g]), geno)
  close(geno)

  # A study's own ten samples, in PLINK files that lack a tenth of the SNPs.
  own <- tempfile()
  geno <- start_tgeno(own, snps, sprintf("New%02d", 1:10), "New")
  writeBin(draw_group(101, new_keys(30), runif(10, 0.1, 0.8)), geno)
  close(geno)
  own <- popgeom::read_genotypes(own)[, runif(nrow(snps)) < 0.9]
  popgeom::write_genotypes(own, file.path(dir, "ten.bed"))
}

# Writes the .snp and .ind, and returns the .geno, open for its records.
start_tgeno <- function(prefix, snps, id, pop) {
  write_tsv(snps[c(2, 1, 3:6)], paste0(prefix, ".snp"), header = FALSE)
  write_tsv(data.frame(id, "U", pop), paste0(prefix, ".ind"), header = FALSE)
  hash <- function(ids) {
    hash <- .Call(popgeom:::C_hash_ids, popgeom:::core_job(NULL), list(ids = ids))
    sprintf("%x%04x", hash %/% 65536, hash %% 65536)
  }
  header <- charToRaw(paste("TGENO", length(id), nrow(snps), hash(id), hash(snps$id)))
  geno <- file(paste0(prefix, ".geno"), "wb")
  writeBin(c(header, raw(48 - length(header))), geno)
  geno
}

dir <- arguments[[1]]
if (!dir.exists(dir)) simulate_workload("aadr", dir)
aadr <- file.path(normalizePath(dir), "aadr")
ten <- file.path(normalizePath(dir), "ten")
modern <- sprintf("Modern%03d", 1:100)
ancient <- sprintf("Ancient%04d", 1:3900)

tasks <- list(
  "Opening it" = popgeom(read_genotypes(.(aadr))),
  "qpAdm on 15 groups" = popgeom(
    qpadm(.(aadr), .(modern[1:3]), .(modern[9 * 1:11]), .(ancient[[1]]), allsnps = TRUE)
  ),
  "f4 of one against 4,000 groups" = popgeom(
    f4(.(aadr), .(modern[[1]]), .(c(modern[-(1:3)], ancient)), .(modern[[2]]), .(modern[[3]]))
  ),
  "PCA of 2,000 moderns" = popgeom(aspca(.(aadr), pops = .(modern), k = 4)),
  "Projecting 10,000 samples" = popgeom(
    predict(fit, x[2000 + 1:10000, ]),
    x = read_genotypes(.(aadr)), fit = aspca(x[seq(1, 2000, 4), ], k = 4)
  ),
  "Finding relatives" = popgeom(relatives(.(aadr))),
  "Merging ten samples in" = popgeom(merge_genotypes(.(aadr), .(ten), all = TRUE)),
  "qpAdm on 15 groups of the merge" = popgeom(
    qpadm(x, .(modern[1:3]), .(modern[9 * 1:11]), "New", allsnps = TRUE),
    x = merge_genotypes(.(aadr), .(ten), all = TRUE)
  )
)

cat("| Task | Seconds | Peak memory (MB) |\n| --- | --- | --- |\n")
for (task in grep(arguments[[2]], names(tasks), value = TRUE)) {
  figures <- measure(tasks[[task]])
  cat(sprintf("| %s | %.1f | %.0f |\n", task, figures[[1]], figures[[2]]))
}
