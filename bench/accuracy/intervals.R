# How often the 95% interval of a masked f3 or f4 holds the truth.
#
# Each genome draws its chromosomes from the pool with replacement, so the value for an endless
# genome is that of the whole pool. It is worked out here from the unmasked donors.

true_statistics <- function(pool) {
  rowMeans(vapply(pool, function(chromosome) {
    p <- lapply(split(seq_along(origin), origin), \(i) rowMeans(chromosome$alleles[, i] == 1))
    near <- lapply(c(A1 = "A1", A2 = "A2", A3 = "A3"), function(deme) {
      rowMeans(chromosome$alleles[, haplotypes_of(deme, 20)] == 1)
    })
    a <- p$A1_donor
    correction <- a * (1 - a) / (panel[["A1_donor"]] - 1)
    f3 <- mean((a - near$A2) * (a - p$B) - correction)
    c(
      f3, f3 / mean(2 * (a * (1 - a) + correction)), mean((p$Out - a) * (p$Out - near$A2)) -
        mean(p$Out * (1 - p$Out)) / (panel[["Out"]] - 1),
      mean((a - near$A3) * (near$A1 - near$A2)), mean((a - near$A2) * (p$B - p$Out))
    )
  }, numeric(5)))
}

statistic_names <- c(
  "f3(T; A2, B)", "the same, over heterozygosity", "f3(Out; T, A2)", "f4(T, A3; A1, A2)",
  "f4(T, A2; B, Out)"
)

# One genome serves every share of kept ancestry, with 20 haplotypes each.
interval_replicate <- function(pool, shares, n_chromosomes = 10) {
  tracts <- draw_ancestry(rep(shares, each = 20), n_chromosomes)
  donors <- replicate(n_chromosomes, sample(haplotypes_of("A1_donor")))
  x <- assemble_genome(
    sample(pool, n_chromosomes, replace = TRUE), haplotypes_of(c(demes, "B", "Out"), 20), tracts,
    donors, haplotypes_of("B_donor")
  )
  targets <- names(shares)
  labels <- setNames(c(sample_table(x)$pop[1:100], rep(targets, each = 20)), sample_table(x)$id)
  labels <- labels[!duplicated(names(labels))]
  x <- mask_ancestry(x, as_calls(tracts), "A", labels, check_phase = FALSE)
  results <- list(
    f3(x, targets, "A2", "B", outgroupmode = TRUE), f3(x, targets, "A2", "B"),
    f3(x, "Out", targets, "A2", outgroupmode = TRUE),
    f4(x, targets, "A3", "A1", "A2"), f4(x, targets, "A2", "B", "Out")
  )
  do.call(rbind, Map(function(result, statistic) {
    target <- if (statistic == 3) result$pop2 else result$pop1
    data.frame(statistic, target = factor(target, targets), est = result$est, se = result$se)
  }, results, seq_along(results)))
}

study_intervals <- function() {
  pool <- chromosome_pool(settings$seed)
  shares <- c("5% kept" = 0.05, "15% kept" = 0.15, "60% kept" = 0.6)
  runs <- replicate_rows(300, \() interval_replicate(pool, shares))
  covered <- abs(runs$est - true_statistics(pool)[runs$statistic]) <= qnorm(0.975) * runs$se
  cells <- tapply(covered, runs[c("statistic", "target")], format_coverage)
  print_table(
    "Coverage of 95% intervals; T is 10 masked people with ancestry from A1, on 10 Morgans",
    data.frame(Statistic = statistic_names, cells, check.names = FALSE)
  )
}
