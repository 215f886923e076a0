# A masked PCA of 100,000 simulated haplotypes by 200,000 SNPs, every one of them masked by tracts:
# from files to the default ten PCs, once in memory, and under a cap of 1.5 GB from a VCF and from
# a pgen, which plink2 makes.
#
#   R_LIBS=build/lib Rscript bench/biobank.R DIR [PEOPLE] [SNPS] [RUNS]
#
# The files are simulated into DIR on first use. At full size they take 8 GB. RUNS is a regular
# expression for the input and `maxmem`, such as "pgen".

for (file in c("simulate.R", "measure.R")) source(file.path("bench", file))
arguments <- replace(c("", "50000", "200000", ""), seq_along(commandArgs(TRUE)), commandArgs(TRUE))
settings <- list(threads = 2, repeats = 1)

# As write_admixed(), but with no references, and one window of 1 cM in memory at a time.
workloads$biobank <- function(dir, scale) {
  ids <- sprintf("A%06d", seq_len(as.numeric(arguments[[2]])))
  snps <- snp_table(as.numeric(arguments[[3]]))
  grid <- cbind(x = rep(-1:1, 3), y = rep(-1:1, each = 3))
  loadings <- rbind(grid %*% diag(sqrt(0.003) * c(1, 0.65), 2, 3), c(0, 0, 0.45))
  deme <- rep(sample(9L, length(ids), replace = TRUE), each = 2)
  share <- rep(runif(length(ids), 0.1, 0.9), each = 2)
  write_tsv(data.frame(grid[deme, ]), file.path(dir, "truth.tsv"))

  vcf <- start_vcf(file.path(dir, "biobank.vcf.gz"), ids, level = 1)
  msp <- file(file.path(dir, "biobank.msp.tsv"), "wb")
  on.exit(lapply(list(vcf, msp), close))
  haplotypes <- paste0(rep(ids, each = 2), c(".0", ".1"))
  columns <- c("#chm", "spos", "epos", "sgpos", "egpos", "n snps", haplotypes)
  writeLines(c("#Subpopulation order/codes: AFR=0\tEUR=1", paste(columns, collapse = "\t")), msp)
  sites <- with(snps, paste(chr, pos, id, a2, a1, ".", "PASS", ".", "GT", "", sep = "\t"))
  european <- logical(length(deme))
  opens_window <- !duplicated(1000 * snps$chr + snps$morgans %/% 0.01)
  for (window in split(seq_along(sites), cumsum(opens_window))) {
    first <- snps[min(window), ]
    last <- snps[max(window) + (snps$chr[max(window) + 1] %in% first$chr), ]
    chance <- if (min(window) == match(first$chr, snps$chr)) 1 else 0.11
    redrawn <- which(runif(length(deme)) < chance)
    european[redrawn] <- runif(length(redrawn)) < share[redrawn]
    start <- sprintf(
      "%d\t%d\t%d\t%.2f\t%.2f\t%d", first$chr, first$pos, last$pos, 100 * first$morgans,
      100 * last$morgans, length(window)
    )
    writeBin(c(charToRaw(start), as.raw(rbind(9L, 48L + european)), as.raw(10)), msp)
    group <- replace(deme, !european, 10L)
    writeBin(draw(loadings, 0.008, group, integer(), double(), sites[window])$vcf, vcf)
  }
}

dir <- arguments[[1]]
if (!dir.exists(dir)) simulate_workload("biobank", dir)
path <- \(extension) file.path(normalizePath(dir), paste0("biobank.", extension))
if (!file.exists(path("pgen")) && nzchar(find_program("PLINK2", "plink2"))) {
  converting <- c("--vcf", path("vcf.gz"), "--make-pgen", "--memory", 2000, "--out")
  execute(command(find_program("PLINK2", "plink2"), c(converting, sub(".$", "", path("")))))
}

# R and OpenBLAS's buffer take 300 MB, and the rest of the cap goes with the number of people.
# OpenBLAS retries for ever if it can't have that buffer.
share <- as.numeric(arguments[[2]]) / 50000
cap <- sprintf("--data=%.0f", 1e6 * (300 + 1200 * share))
runs <- data.frame(input = c("vcf.gz", "vcf.gz", "pgen"), maxmem = c(20000, rep(750 * share, 2)))
runs <- runs[file.exists(path(runs$input)) & grepl(arguments[[4]], do.call(paste, runs)), ]
outputs <- replicate(nrow(runs), tempfile())

cat("| Input | `maxmem` | Files to scores (s) | Peak memory (MB) |\n")
cat("| --- | --- | --- | --- |\n")
for (run in seq_len(nrow(runs))) {
  input <- runs$input[[run]]
  maxmem <- runs$maxmem[[run]]
  analysis <- popgeom({
    fit <- aspca(.(path(input)), .(path("msp.tsv")), "EUR", maxmem = .(maxmem))
    saveRDS(fit$scores, .(outputs[[run]]))
  })
  # The cap counts memory that is reserved but unused, of which OpenBLAS takes much for each thread.
  capped <- c(if (maxmem < 20000) cap, analysis$program, analysis$arguments)
  figures <- measure(command("prlimit", capped, c(OPENBLAS_NUM_THREADS = 1)))
  cat(sprintf("| %s | %.0f | %.0f | %.0f |\n", input, maxmem, figures[[1]], figures[[2]]))
}
scores <- lapply(outputs, readRDS)
truth <- read.delim(file.path(dir, "truth.tsv"))
cat("\nIdentical scores:", length(unique(scores)) == 1, "\n")
agreement <- abs(diag(cor(scores[[1]][, 1:2], truth)))
cat("Correlation with the true coordinates:", round(agreement, 3), "\n")
