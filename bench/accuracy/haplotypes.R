# Haplotypes against SNPs as markers, on a 3 by 3 lattice of demes with human linkage.
#
# Each deme has 15,000 diploids and 30 references; the corners also give 30 masked people each. A
# chromosome is 10 Mb with 2,000 common SNPs. Its positions are stretched tenfold, to the 100 Mb
# that the helpers in coalescent.R expect.

lattice <- expand.grid(x = -1:1, y = -1:1)
lattice_sizes <- 60 + 60 * (lattice$x != 0 & lattice$y != 0)

simulate_lattice <- function(seed) {
  migration <- 30 * (as.matrix(dist(lattice)) == 1)
  lines <- system2("scrm", stdout = TRUE, c(
    sum(lattice_sizes), 1, "-t 4000 -r 7200 10000000 -l 0 -p 9 -I 9", lattice_sizes, "-ma",
    migration, paste("-ej 0.01", 2:9, 1), "-eM 0.01 0 -eN 0.01 0.47 -seed", seed
  ))
  common_snps(lines, sum(lattice_sizes))
}

# `alleles` has haplotypes as rows. Switches exchange the two haplotypes of each of `people`.
with_switches <- function(alleles, people, per_snp) {
  for (person in people) {
    is_switched <- cumsum(runif(ncol(alleles)) < per_snp) %% 2 == 1
    alleles[2 * person - 1:0, is_switched] <- alleles[2 * person - 0:1, is_switched]
  }
  alleles
}

with_allele_errors <- function(alleles, rate) {
  wrong <- sample.int(length(alleles), rate * length(alleles), useHash = TRUE)
  replace(alleles, wrong, xor(alleles[wrong], as.raw(1)))
}

# Each masked haplotype has one breakpoint on each chromosome.
lattice_calls <- function(n_people, n_chromosomes) {
  shares <- rep(exp(runif(n_people, log(0.08), log(0.9))), each = 2)
  pieces <- expand.grid(start = 1:2, chr = seq_len(n_chromosomes), row = seq_along(shares))
  pieces$start <- ifelse(pieces$start == 1, 1, ceiling(runif(nrow(pieces), 1, 1e8)))
  pieces$is_a <- runif(nrow(pieces)) < shares[pieces$row]
  as_calls(join_pieces(pieces))
}

# The figures pool `n_draws` of the tracts, since one draw has few rows in the band of 3-8%.
study_haplotypes <- function(n_chromosomes = 14, n_draws = 8) {
  chromosomes <- chromosome_pool(settings$seed, n_chromosomes, simulate_lattice, "lattice")
  is_masked <- sequence(lattice_sizes) > 60
  deme <- rep(1:9, lattice_sizes)[order(is_masked)]
  ids <- c(sprintf("Ref%03d", (1:540 + 1) %/% 2), admixed_ids(1:240))
  pops <- paste0(substr(ids, 1, 3), deme)
  draws <- replicate(n_draws, lattice_calls(120, n_chromosomes), simplify = FALSE)
  genome <- function(switched = NULL, per_mb = 0, errors = 0) {
    alleles <- lapply(chromosomes, function(chromosome) {
      alleles <- t(chromosome$alleles[, order(is_masked)])
      with_allele_errors(with_switches(alleles, switched, per_mb / 200), errors)
    })
    haplotype_genotypes(alleles, chromosomes, ids, pops)
  }
  clean <- genome()
  worse_cohort <- genome(271:390, 1)
  every <- \(step) clean[, seq(1, ncol(clean), step)]
  cases <- list(
    "One SNP per 5 kb" = list(x = clean),
    "0.5% errors, a switch per 1.5 Mb" = list(x = genome(1:390, 1 / 1.5, 0.005)),
    "A switch per Mb in the cohort only" = list(x = worse_cohort),
    "The same, projected" = list(x = worse_cohort, axes = "references"),
    "One SNP per 20 kb" = list(x = every(4)),
    "One SNP per 80 kb" = list(x = every(16)),
    "10 references a deme" = list(x = clean[c(rep(1:60 <= 20, 9), rep(TRUE, 240)), ])
  )
  rows <- Map(names(cases), cases, f = function(name, case) {
    masked <- lapply(draws, \(calls) mask_ancestry(case$x, calls, "A"))
    do.call(rbind, lapply(c("snps", "haplotypes"), function(markers) {
      fits <- lapply(masked, aspca, markers = markers, axes = c(case$axes, "all")[[1]])
      points <- do.call(rbind, Map(on_lattice, fits, seq_along(fits)))
      data.frame(
        Data = name, Markers = markers, Width = max(fits[[1]]$windows$width, 1),
        score_positions(points, points[c("haplotype", "pop", "fraction", "x", "y")]),
        `Cohort's PC` = toString(unique(unlist(lapply(fits, cohort_pc)))), check.names = FALSE
      )
    }))
  })
  print_table("Haplotypes as markers: slope / RMSE of masked haplotypes", do.call(rbind, rows))
}

# A fit's rows with their demes' places. PC1 and PC2 are turned to fit the references' places, so
# that the rows of several draws can be pooled.
on_lattice <- function(fit, draw) {
  points <- transform(as.data.frame(fit), haplotype = paste(draw, id, haplotype))
  points <- cbind(points, lattice[substring(points$pop, 4), ])
  line <- lm(cbind(x, y) ~ PC1 + PC2, points, subset = !fit$masked)
  points[c("PC1", "PC2")] <- predict(line, points)
  points
}

# The kind of the PC on which the masked rows lie farthest from the references of their own demes,
# if they lie two standard deviations away.
cohort_pc <- function(fit) {
  is_corner <- fit$rows$pop %in% sub("Adm", "Ref", fit$rows$pop[fit$masked])
  centre <- \(rows) apply(fit$scores[rows, ], 2, weighted.mean, fit$rows$fraction[rows])
  offset <- abs(centre(fit$masked) - centre(is_corner)) / apply(fit$scores[is_corner, ], 2, sd)
  pc <- which.max(offset)
  if (offset[[pc]] > 2) fit$kind[[pc]] else "none"
}
