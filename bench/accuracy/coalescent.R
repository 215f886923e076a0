# Genomes with linkage, put together from a pool of chromosomes that scrm simulates.
#
# Demes A1, A2 and A3 make up the kept ancestry, B is the other one, and Out is an outgroup. Each
# has 1,000 diploids, so linkage reaches about ten times as far as in humans. A chromosome has
# 100 cM, at 1 Mb per cM.

demes <- c("A1", "A2", "A3")
# Haplotypes in the order of the simulation. Donors supply the tracts of the admixed.
panel <- c(A1 = 40, A1_donor = 60, A2 = 40, A2_donor = 60, A3 = 40, A3_donor = 60)
panel <- c(panel, B = 20, B_donor = 60, Out = 20)
origin <- rep(names(panel), panel)
snps_per_chromosome <- 2000

simulate_chromosome <- function(seed) {
  lines <- system2("scrm", stdout = TRUE, c(
    sum(panel), 1, "-t 750 -r 4000 100000000 -l 0 -p 9 -I 5 100 100 100 80 20",
    "-ej 0.01 2 1 -ej 0.015 3 1 -ej 0.12 4 1 -ej 0.25 5 1 -seed", seed
  ))
  common_snps(lines, sum(panel))
}

# `pos`, and `alleles` as raw SNPs by haplotypes, for SNPs with a minor allele frequency over 5%.
common_snps <- function(lines, n_haplotypes) {
  place <- scan(text = sub("positions:", "", lines[startsWith(lines, "positions:")]), quiet = TRUE)
  alleles <- vapply(tail(lines, n_haplotypes), charToRaw, raw(length(place)), USE.NAMES = FALSE)
  alleles <- alleles == charToRaw("1")
  pos <- as.integer(ceiling(1e8 * place))
  common <- which(abs(rowMeans(alleles) - 0.5) < 0.45 & !duplicated(pos))
  stopifnot(length(common) >= snps_per_chromosome)
  kept <- common[round(seq(1, length(common), length.out = snps_per_chromosome))]
  list(pos = pos[kept], alleles = array(as.raw(alleles[kept, ]), c(length(kept), n_haplotypes)))
}

chromosome_pool <- function(seed, size = 100, simulate = simulate_chromosome,
                            name = "chromosomes") {
  path <- sprintf("build/bench/%s-%d-seed-%d.rds", name, size, seed)
  if (!file.exists(path)) {
    saveRDS(lapply(seed * size + seq_len(size), simulate), path, compress = FALSE)
  }
  readRDS(path)
}

# Tracts 10 generations after admixture, for haplotypes with these `shares` of ancestry A.
draw_ancestry <- function(shares, n_chromosomes) {
  homologs <- expand.grid(chr = seq_len(n_chromosomes), row = seq_along(shares))
  n_pieces <- 1 + rpois(nrow(homologs), 10)
  homolog <- rep(seq_len(nrow(homologs)), n_pieces)
  is_first <- !duplicated(homolog)
  start <- ifelse(is_first, 1, ceiling(runif(length(homolog), 1, 1e8)))
  pieces <- data.frame(homologs[homolog, ], start = start[order(homolog, start)], row.names = NULL)
  pieces$is_a <- runif(length(homolog)) < shares[pieces$row]
  join_pieces(pieces)
}

# From sorted pieces (row, chr, start, is_a) to tracts that alternate in ancestry and have an `end`.
join_pieces <- function(pieces) {
  is_first <- function(x) c(TRUE, diff(x$row) != 0 | diff(x$chr) != 0)
  pieces <- pieces[c(is_first(pieces)[-1] | diff(pieces$start) > 0, TRUE), ]
  tracts <- pieces[is_first(pieces) | c(TRUE, diff(pieces$is_a) != 0), ]
  tracts$end <- ifelse(c(is_first(tracts)[-1], TRUE), 1e8, c(tracts$start[-1] - 1, 0))
  tracts
}

admixed_ids <- \(row) sprintf("Adm%03d", (row + 1) %/% 2)

as_calls <- function(tracts) {
  as_ancestry(data.frame(
    id = admixed_ids(tracts$row), haplotype = 2 - tracts$row %% 2,
    tracts[intersect(c("chr", "start", "end", "posterior"), names(tracts))],
    ancestry = ifelse(tracts$is_a, "A", "B")
  ))
}

# Haplotype rows: the pool's haplotypes `references`, then the admixed, labelled like "A1_admixed".
# `a_donors` and `b_donors` give each admixed row its two haplotypes of the pool: as vectors, or as
# rows by chromosomes.
assemble_genome <- function(chromosomes, references, tracts, a_donors, b_donors) {
  n <- max(tracts$row)
  donors <- lapply(list(a = a_donors, b = b_donors), matrix, n, length(chromosomes))
  alleles <- Map(function(chromosome, own, chr) {
    n_snps <- findInterval(own$end, chromosome$pos) - findInterval(own$start - 1, chromosome$pos)
    is_b <- rep(!own$is_a, n_snps)
    admixed <- chromosome$alleles[, donors$a[, chr]]
    admixed[is_b] <- chromosome$alleles[, donors$b[, chr]][is_b]
    t(cbind(chromosome$alleles[, references], admixed))
  }, chromosomes, split(tracts, tracts$chr), seq_along(chromosomes))
  ids <- c(sprintf("Ref%03d", (seq_along(references) + 1) %/% 2), admixed_ids(seq_len(n)))
  pops <- c(origin[references], sub("donor", "admixed", origin[donors$a[, 1]]))
  haplotype_genotypes(alleles, chromosomes, ids, pops)
}

# `alleles` has a raw haplotypes-by-SNPs matrix for each chromosome.
haplotype_genotypes <- function(alleles, chromosomes, ids, pops) {
  pos <- unlist(lapply(chromosomes, `[[`, "pos"))
  chr <- rep(seq_along(chromosomes), each = snps_per_chromosome)
  counts <- as.integer(unlist(alleles))
  dim(counts) <- c(length(ids), length(pos))
  snps <- data.frame(chr, pos, cm = pos / 1e6, a1 = "A", a2 = "G")
  x <- as_genotypes(counts, pops, snps, ploidy = 1)
  # as_genotypes() has no way to pair haplotypes, and a VCF for each genome would take too long.
  x$rows[c("id", "haplotype")] <- list(ids, rep_len(1:2, length(ids)))
  x
}

# The first `n` haplotypes of each of these groups of the pool.
haplotypes_of <- function(groups, n = Inf) {
  unlist(lapply(groups, \(group) head(which(origin == group), n)))
}
