# Whether ancestry_sources() finds known weights, with intervals that cover them.
#
# The group is 20 people, half of ancestry A and half of B. Its A tracts come from A1 and A2, and
# the sources on offer are 20 people of each of A1, A2 and A3. In the cases of a close ancestry, A3
# takes the place of B.

# The pool with each deme's haplotypes in a new order, so that references and donors change.
shuffle_demes <- function(chromosomes) {
  deme <- match(sub("_donor", "", origin), unique(sub("_donor", "", origin)))
  lapply(chromosomes, function(chromosome) {
    chromosome$alleles <- chromosome$alleles[, order(deme, runif(length(deme)))]
    chromosome
  })
}

# `deme` gives each haplotype's source of A. With `founders`, each chromosome of the group is a
# copy of one of so many, tracts and all.
admixed_genome <- function(pool, deme, founders = NULL, b = "B", n_chromosomes = 22) {
  n <- length(deme)
  tracts <- draw_ancestry(rep(0.5, n), n_chromosomes)
  copied <- if (is.null(founders)) 1:n else sample(sample(n, founders), n * n_chromosomes, TRUE)
  copied <- matrix(copied, n, n_chromosomes)
  homologs <- split(seq_len(nrow(tracts)), tracts[c("chr", "row")])
  homologs <- homologs[(t(copied) - 1) * n_chromosomes + seq_len(n_chromosomes)]
  tracts <- tracts[unlist(homologs), ]
  tracts$row <- rep(rep(1:n, each = n_chromosomes), lengths(homologs))
  tracts$deme <- deme[copied[cbind(tracts$row, tracts$chr)]]
  donors <- match(paste0(deme, "_donor"), origin) + seq_len(n) - 1
  x <- assemble_genome(
    shuffle_demes(sample(pool, n_chromosomes)), haplotypes_of(c(demes, "B", "Out")), tracts,
    donors[copied], haplotypes_of(paste0(b, "_donor"))[copied]
  )
  x$rows$pop <- sub(".*_admixed", "Admixed", x$rows$pop)
  list(x = x, tracts = tracts)
}

# A caller whose errors depend on the alleles, as real ones do: a hidden Markov model over windows
# of 1 cM, in which SNPs are taken as unlinked and then tempered. It learns B from the population
# `b`. `bias` is added to each window's log odds of A, and makes A tracts overrun.
call_tracts <- function(x, b = "B", bias = 0, width = 20) {
  alleles <- as.matrix(x)
  pop <- x$rows$pop
  frequency <- \(pops) (colSums(alleles[pop %in% pops, ]) + 1) / (sum(pop %in% pops) + 2)
  p <- frequency(setdiff(demes, b))
  q <- frequency(b)
  by_snp <- t(alleles[pop == "Admixed", ]) * (qlogis(p) - qlogis(q)) + log((1 - p) / (1 - q))
  window <- (seq_along(p) - 1) %/% width
  # Windows by homologs, which are chromosomes within haplotypes.
  evidence <- matrix(rowsum(by_snp, window) / 3 + bias, snps_per_chromosome / width)
  passed <- function(order) {
    odds <- 0 * evidence
    for (i in seq_along(order)[-1]) {
      before <- order[[i - 1]]
      odds[order[[i]], ] <- qlogis(0.05 + 0.9 * plogis(odds[before, ] + evidence[before, ]))
    }
    odds
  }
  steps <- seq_len(nrow(evidence))
  is_a <- passed(steps) + evidence + passed(rev(steps)) > 0
  first <- x$snps[!duplicated(window), ]
  join_pieces(data.frame(
    row = rep(seq_len(ncol(by_snp)), each = nrow(first)), chr = as.integer(first$chr),
    start = ifelse(duplicated(first$chr), first$pos, 1), is_a = c(is_a)
  ))
}

tract_length <- \(tracts) tracts$end - tracts$start + 1

# The share of the length called A that is B.
miscalled_share <- function(called, truth) {
  places <- expand.grid(pos = seq(5e5, 1e8, 1e6), chr = 1:max(truth$chr), row = 1:max(truth$row))
  is_a <- function(tracts) {
    key <- \(x, pos) (x$row * 100 + x$chr) * 1e9 + pos
    tracts$is_a[findInterval(key(places, places$pos), key(tracts, tracts$start))]
  }
  mean(!is_a(truth)[is_a(called)])
}

score_sources <- function(case, genome, calls, ..., sources = demes, rows = "population") {
  fit <- ancestry_sources(genome$x, as_calls(calls), "A", sources = sources, rows = rows, ...)
  kept <- genome$tracts[genome$tracts$is_a, ]
  target <- if (rows == "population") rep("Admixed", nrow(kept)) else admixed_ids(kept$row)
  truth <- prop.table(xtabs(tract_length(kept) ~ target + factor(kept$deme, demes)), 1)
  error <- fit$weight - truth[cbind(fit$target, fit$source)]
  data.frame(case, error, se = fit$se, wrong = miscalled_share(calls, genome$tracts))
}

sources_replicate <- function(pool) {
  deme <- rep_len(c("A1", "A2", "A1", "A1", "A2"), 40)
  genome <- admixed_genome(pool, deme)
  drifted <- admixed_genome(pool, deme, founders = 20)
  called <- call_tracts(genome$x)
  overrun <- call_tracts(genome$x, bias = 1)
  lacks_b <- list(x = genome$x[genome$x$rows$pop != "B", ], tracts = genome$tracts)
  close <- admixed_genome(pool, rep_len(c("A1", "A1", "A1", "A1", "A2"), 40), b = "A3")
  sorted <- call_tracts(close$x, b = "A3")
  rbind(
    score_sources("True tracts", genome, genome$tracts),
    score_sources("True tracts, with `trim = 0`", genome, genome$tracts, trim = 0),
    score_sources("True tracts, after a bottleneck of 10 people", drifted, drifted$tracts),
    score_sources("Called tracts", genome, called),
    score_sources("Called tracts, after the bottleneck", drifted, call_tracts(drifted$x)),
    score_sources("Called tracts that overrun", genome, call_tracts(genome$x, bias = 0.4)),
    score_sources("Called tracts that overrun far", genome, overrun),
    score_sources("The same, without B in the panel", lacks_b, overrun),
    score_sources("Overrunning far, with `trim = 0`", genome, overrun, trim = 0),
    score_sources("Overrunning far, with `others = FALSE`", genome, overrun, others = FALSE),
    score_sources("Called tracts of a close ancestry", close, sorted, sources = demes[1:2]),
    score_sources("The same, fitted apart", close, sorted, sources = demes[1:2], others = "A3"),
    score_sources("Called tracts, by haplotypes", genome, called, markers = "haplotypes"),
    score_sources("Each person's called tracts", genome, called, rows = "individual")
  )
}

study_sources <- function() {
  pool <- chromosome_pool(settings$seed)
  runs <- replicate_rows(100, \() sources_replicate(pool))
  rows <- lapply(split(runs, factor(runs$case, unique(runs$case))), function(x) {
    data.frame(
      Tracts = x$case[[1]], Miscalled = format_percent(mean(x$wrong)),
      `RMSE of a weight` = format_percent(sqrt(mean(x$error^2))),
      `Mean SE` = format_percent(mean(x$se)),
      `95% intervals cover` = format_coverage(abs(x$error) <= qnorm(0.975) * x$se),
      check.names = FALSE
    )
  })
  print_table("`ancestry_sources()` on simulated mixtures", do.call(rbind, rows))
}
