# The simulated workloads. SNPs are unlinked, on 22 chromosomes and 3,550 cM in all.
# bench/run.R writes those that its cases need. To write one yourself, from the package's root:
#
#   Rscript -e 'source("bench/simulate.R"); simulate_workload("sparse", "build/sparse")'

# Each writes its files into `dir`. `scale` multiplies the number of SNPs.
workloads <- list(
  # The European analysis of Moreno-Estrada et al. (2013), and a small panel with few SNPs.
  masked = \(dir, scale) write_admixed(dir, 192821 * scale, references = 1441, fst = 0.003),
  sparse = \(dir, scale) write_admixed(dir, 30000 * scale, references = 135, fst = 0.01),
  # Between the two, at a size that smartpca's shrinkmode can finish.
  medium = \(dir, scale) write_admixed(dir, 60000 * scale, references = 270, fst = 0.004),
  # As many people and SNPs as `masked`, as plain diploid genotypes.
  complete = \(dir, scale) write_panel(dir, 192821 * scale, 1591, pops = 9, missing = 0),
  scattered = \(dir, scale) write_panel(dir, 192821 * scale, 1591, pops = 9, missing = 0.5),
  # The Western Eurasian set of Peter (2022), and a panel of mostly ancient DNA.
  modern = \(dir, scale) write_panel(dir, 597573 * scale, 1119, pops = 62, missing = 0.005),
  ancient = \(dir, scale) {
    write_panel(dir, 1233013 * scale, 1500, pops = 300, missing = 0.005, ancient_pops = 200)
  }
)

# Renaming the finished directory into place keeps an interrupted run from passing as a workload.
simulate_workload <- function(name, dir, scale = 1, seed = 1, write = workloads[[name]]) {
  message("Simulating ", dir)
  if (!is.loaded("draw")) load_draw()
  draft <- file.path(paste0(dir, ".draft"), name)
  dir.create(draft, showWarnings = FALSE, recursive = TRUE)
  on.exit(unlink(dirname(draft), recursive = TRUE))
  set.seed(seed)
  write(draft, scale)
  stopifnot(file.rename(draft, dir))
}

load_draw <- function() {
  file.copy("bench/draw.c", tempdir())
  flags <- file.path(tempdir(), "Makevars")
  writeLines("CFLAGS = -O3 -march=native -ffp-contract=off -fno-math-errno", flags)
  withr::local_envvar(R_MAKEVARS_USER = flags)
  tools::Rcmd(c("SHLIB", shQuote(file.path(tempdir(), "draw.c"))), stdout = FALSE)
  dyn.load(file.path(tempdir(), paste0("draw", .Platform$dynlib.ext)))
}

draw <- function(loadings, drift, group, copies, missing, sites, rarity = 1) {
  seed <- sample.int(.Machine$integer.max, 1)
  .Call("draw", loadings, drift, group, copies, as.double(missing), sites, rarity, seed)
}

write_tsv <- function(x, path, header = TRUE, ...) {
  data.table::fwrite(x, path, sep = "\t", col.names = header, quote = FALSE, scipen = 99, ...)
}

# SNPs at random among the base pairs of chromosomes from 250 Mb down to 40 Mb.
snp_table <- function(n) {
  starts <- cumsum(c(0, round(seq(250e6, 40e6, length.out = 22))))
  place <- sort(sample(starts[23], round(n)))
  chr <- findInterval(place - 1, starts)
  pos <- as.integer(place - starts[chr])
  morgans <- round(pos * 35.5 / starts[23], 8)
  data.frame(chr, id = paste0("rs", seq_along(pos)), morgans, pos, a1 = "A", a2 = "G")
}

# Writes the .bim and .fam, and returns the .bed, open for its records.
start_plink <- function(prefix, snps, pop, id) {
  write_tsv(snps, paste0(prefix, ".bim"), header = FALSE)
  write_tsv(data.frame(pop, id, 0, 0, 0, -9), paste0(prefix, ".fam"), header = FALSE)
  bed <- file(paste0(prefix, ".bed"), "wb")
  writeBin(as.raw(c(108, 27, 1)), bed)
  bed
}

# Samples of the `ancient_pops` are pseudo-haploid, and lack 10% to 90% of their calls.
write_panel <- function(dir, n_snps, samples, pops, missing, ancient_pops = 0) {
  pop <- rep(seq_len(pops), 1 + rmultinom(1, samples - pops, rep(1, pops)))
  is_ancient <- pop %in% sample(pops, ancient_pops)
  missing <- replace(rep(missing, samples), is_ancient, runif(sum(is_ancient), 0.1, 0.9))
  first <- 2L * seq_len(samples) - 1L
  copies <- rbind(first, first + !is_ancient)
  loadings <- sapply(1:6, \(factor) rnorm(pops, sd = 0.1 / factor))

  snps <- snp_table(n_snps)
  ids <- sprintf("I%05d", seq_len(samples))
  bed <- start_plink(file.path(dir, basename(dir)), snps, sprintf("P%03d", pop), ids)
  on.exit(close(bed))
  for (n in diff(unique(c(seq(0, nrow(snps), 10000), nrow(snps))))) {
    writeBin(draw(loadings, 0.04, rep(pop, each = 2), copies, missing, character(n))$bed, bed)
  }
}

# References come from a 3 by 3 grid of demes. The admixed have 4% to 90% of their ancestry (EUR)
# from its corners, and the rest (AFR) from a distant tenth group, 12 generations ago.
write_admixed <- function(dir, n_snps, references, fst, admixed = 150) {
  path <- \(suffix) file.path(dir, paste0("masked.", suffix))
  grid <- cbind(x = rep(-1:1, 3), y = rep(-1:1, each = 3))
  loadings <- rbind(grid %*% diag(sqrt(fst) * c(1, 0.65), 2, 3), c(0, 0, 0.45))
  deme <- c(seq_len(references) %% 9L + 1L, sample(c(1L, 3L, 7L, 9L), admixed, replace = TRUE))
  kind <- rep(c("Ref", "Adm"), c(references, admixed))
  people <- data.frame(
    id = sprintf("%.1s%05d", kind, sequence(c(references, admixed))), pop = paste0(kind, deme)
  )
  person <- rep(seq_along(deme), each = 2)
  haplotype <- paste0(people$id[person], c(".0", ".1"))
  has_calls <- kind[person] == "Adm"

  snps <- snp_table(n_snps)
  size <- max(5, nrow(snps) %/% 7000)
  windows <- split(seq_len(nrow(snps)), cumsum(sequence(tabulate(snps$chr)) %% size == 1))
  starts <- snps[vapply(windows, min, 0L), ]
  share <- rep(0.04 * (0.9 / 0.04)^runif(admixed), each = 2)
  european <- matrix(TRUE, length(haplotype), length(windows))
  european[has_calls, ] <- draw_tracts(starts, share)
  fraction <- drop(european %*% lengths(windows)) / nrow(snps)

  write_tsv(people, path("pops.tsv"))
  truth <- data.frame(haplotype, people[person, ], grid[deme[person], ], fraction)
  write_tsv(truth, path("truth.tsv"))
  calls <- `colnames<-`(t(european[has_calls, ]) + 0L, haplotype[has_calls])
  write_msp(path("msp.tsv"), snps, windows, calls)

  # For tools that read no tracts: each haplotype as a homozygous sample, already masked.
  kept <- which(fraction >= 0.03)
  bed <- start_plink(path("hap"), snps, truth$pop[kept], haplotype[kept])
  on.exit(close(bed))
  vcf <- start_vcf(path("vcf.gz"), people$id)
  on.exit(stopifnot("bgzip failed" = close(vcf) == 0), add = TRUE)
  sites <- with(snps, paste(chr, pos, id, a2, a1, ".", "PASS", ".", "GT", "", sep = "\t"))
  for (w in seq_along(windows)) {
    group <- replace(deme[person], !european[, w], 10L)
    hidden <- !european[kept, w]
    drawn <- draw(loadings, 0.15 * sqrt(fst), group, rbind(kept, kept), hidden, sites[windows[[w]]])
    writeBin(drawn$bed, bed)
    writeBin(drawn$vcf, vcf)
  }
}

# Haplotypes by windows: TRUE with the haplotype's `share`, drawn anew after each recombination.
draw_tracts <- function(starts, share) {
  distance <- ifelse(duplicated(starts$chr), c(0, diff(starts$morgans)), Inf)
  t(vapply(share, function(p) {
    tract <- cumsum(rexp(length(distance), 12) < distance)
    (runif(max(tract)) < p)[tract]
  }, logical(length(distance))))
}

# As in RFMix, a window ends where the next one of its chromosome starts.
write_msp <- function(path, snps, windows, calls) {
  first <- snps[vapply(windows, min, 0L), ]
  last <- snps[vapply(windows, max, 0L) + duplicated(first$chr, fromLast = TRUE), ]
  writeLines("#Subpopulation order/codes: AFR=0\tEUR=1", path)
  write_tsv(append = TRUE, path = path, data.frame(
    `#chm` = first$chr, spos = first$pos, epos = last$pos, sgpos = 100 * first$morgans,
    egpos = 100 * last$morgans, `n snps` = lengths(windows), calls, check.names = FALSE
  ))
}

start_vcf <- function(path, ids, level = 6) {
  vcf <- pipe(paste("bgzip --threads 2 -l", level, ">", shQuote(path)), "wb")
  columns <- c("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", ids)
  writeLines(con = vcf, c(
    "##fileformat=VCFv4.2", paste0("##contig=<ID=", 1:22, ">"),
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">', paste(columns, collapse = "\t")
  ))
  vcf
}
