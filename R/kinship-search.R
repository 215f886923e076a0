# The search for related pairs: all pairs on a sample of SNPs, then the candidates on all of them.

n_anchors <- c(screen = 100, final = 200)

# The least kinship of a duplicate, and of the first, second and third degree.
degree_limits <- 2^-(1:4 + 0.5)

# The `person` of each row, where no person has more than two haplotypes.
row_people <- function(rows) {
  point <- row_points(rows, individuals = TRUE)
  copy <- integer(length(point))
  copy[order(point)] <- (sequence(tabulate(point)) - 1L) %/% 2L
  key <- point + copy * as.double(length(point))
  match(key, unique(key))
}

# What the core reads: two slots for each of `people`, at `snps`.
people_source <- function(x, person, people, snps) {
  first <- match(people, person)
  last <- length(person) + 1L - match(people, rev(person))
  rows <- rbind(first, ifelse(row_ploidy(x$rows)[first] == 1, last, NA))
  x <- select_genotypes(x, rows[!is.na(rows)])
  x$records <- x$records[snps]
  x$snps <- new_snps(list(pos = snps))
  block_source(x)
}

#' The mismatch of everyone with the `anchors`, and of the `pairs`
#'
#' @param few_gaps See `pg_compare_people()`.
#' @return For the pairs, `mismatch`, its `variance` and the SNPs `shared`. People by anchors,
#'   `to_anchors` and `anchor_variance`. And `people`, a list of their own sums.
#' @noRd
compare_people <- function(source, anchors = integer(), pairs = matrix(0L, 0, 2), few_gaps = 0) {
  core <- .Call(C_compare_people, core_job("Comparing samples"), list(
    source = source, anchors = anchors, first = pairs[, 1], second = pairs[, 2], few_gaps = few_gaps
  ))
  people <- core[c("calls", "diversity", "heterozygosity", "self_kinship", "digest")]
  people$missing <- 1 - core$calls / length(source$records)
  kept <- c("mismatch", "variance", "shared", "to_anchors", "anchor_variance", "total_diversity")
  c(core[kept], list(anchors = anchors, people = people))
}

#' Pairs of people and their kinship
#'
#' @param person The person of each row of `x`, from 1.
#' @param min_kinship The pairs sought. Others come back too; at 0 or below, all.
#' @param effort `"full"` ends on all SNPs. `"quick"` costs a small part of a PCA, and so finds only
#'   the closer degrees among very many people.
#' @param n_old If positive, only pairs of one of the first `n_old` people and one of the rest.
#' @param all_snps How many SNPs the PCA has, of which `x` may be a sample.
#' @param ... Replaces parts of `plan_search()`.
#' @return `pairs`: `first` and `second`, people in rising order; `kinship`, which is 1 for equal
#'   haploids, its `se`, and the first's `self_kinship` on that scale;
#'   `n`, the SNPs compared, and their `overlap` with the second's calls;
#'   `is_clear`, whether it stands out among so many pairs;
#'   `is_blind` (see `pg_screen`); and `may_be_drift`. By person, `calls` in a sample of SNPs, and
#'   `blind_pairs`.
#' @noRd
search_pairs <- function(x, person, min_kinship, effort, n_old = 0L, all_snps = ncol(x), ...) {
  n <- max(person)
  pops <- x$rows$pop[match(seq_len(n), person)]
  label <- match(pops, unique(pops), incomparables = NA)
  source_of <- function(people, n_snps) {
    people_source(x, person, people, evenly_spaced(seq_len(ncol(x)), n_snps))
  }
  pilot <- compare_people(source_of(seq_len(n), 1024))
  plan <- plan_search(pilot, ncol(x), min_kinship, effort, n_old, all_snps)
  plan <- utils::modifyList(plan, list(...))
  calls <- pilot$people$calls
  covered <- which(calls >= stats::median(calls) / 4)
  anchors <- lapply(n_anchors, \(size) sort(evenly_spaced(covered[order(label[covered])], size)))
  is_one_person <- one_person_test(x, person, evenly_spaced(anchors$screen, 40))

  turns <- if (plan$reach < n) by_genotypes(x, person) else seq_len(n)
  source <- source_of(turns, plan$screen_snps)
  screened <- screen_people(source, turns, anchors$screen, label, plan, is_one_person)
  sought <- unique_pairs(rbind(
    cbind(screened$first, screened$second)[screened$may_reach, , drop = FALSE],
    if (n_old == 0) same_calls(pilot$people),
    if (n_old == 0) small_label_pairs(label, pilot$people$heterozygosity)
  ))
  if (min_kinship <= 0) sought <- cbind(sequence(seq_len(n) - 1L), rep(seq_len(n), seq_len(n) - 1L))
  pairs <- sought
  if (nrow(sought)) {
    closeness <- screened$excess - 2 * screened$error
    neighbours <- neighbours_of(screened$first, screened$second, closeness, label)
    is_idle <- tabulate(c(sought, neighbours$nearest[unique(c(sought)), ]), n) == 0
    neighbours <- lapply(neighbours, \(others) replace(others, is_idle, NA))
    pairs <- unique_pairs(rbind(sought, neighbour_pairs(neighbours)))
    people <- sort(unique(c(anchors$final, pairs)))
    place <- function(some) `dim<-`(match(some, people), dim(some))
    source <- source_of(people, plan$final_snps)
    counts <- compare_people(source, place(anchors$final), place(pairs))
    counts$people$label <- label[people]
    counts$people$person <- people
    counts$people$size <- tabulate(label)[label[people]]
    neighbours <- lapply(neighbours, \(others) place(others[people, , drop = FALSE]))
    is_old <- people <= n_old
    found <- kinship_of(counts, place(pairs), neighbours, is_old, is_one_person, plan$z_final)
  } else {
    found <- list(
      self_kinship = double(), kinship = double(), se = double(), n = integer(), overlap = double(),
      is_copy = logical(), may_be_drift = logical()
    )
  }
  found <- tibble::new_tibble(c(list(first = pairs[, 1], second = pairs[, 2]), found))
  found$is_clear <- found$is_copy | pmin(found$kinship, 1) > plan$z_final * found$se
  found$is_blind <- plan$z_final * found$se > 0.25
  found <- found[match_pairs(sought, pairs), ]
  list(pairs = found, calls = calls, blind_pairs = screened$blind_pairs)
}

# One number for each row of a two-column matrix, whichever comes first in it.
pair_keys <- function(pairs) pmin(pairs[, 1], pairs[, 2]) * 2^26 + pmax(pairs[, 1], pairs[, 2])

match_pairs <- function(pairs, table) match(pair_keys(pairs), pair_keys(table))

# Pairs with the lower person first, each once and in order. Those with an NA are dropped.
unique_pairs <- function(pairs) {
  keys <- sort(unique(pair_keys(pairs)))
  cbind(as.integer(keys %/% 2^26), as.integer(keys %% 2^26))
}

# How many SNPs each round takes, and by how much a pair must stand out in it.
plan_search <- function(pilot, n_snps, min_kinship, effort, n_old, all_snps) {
  people <- pilot$people
  n <- length(people$calls)
  min_kinship <- max(min_kinship, 0.01)
  n_pairs <- max(1, if (n_old > 0) as.double(n_old) * (n - n_old) else choose(n, 2))
  # The variance of a mismatch on one SNP, for two of the noisier people.
  noise <- people$self_kinship * pilot$total_diversity / pmax(people$diversity, 1e-9)
  is_quick <- effort == "quick"
  # A quick search confirms on few more SNPs, and so must allow for a small family of poor samples.
  variance <- 0.4 * stats::quantile(noise, if (is_quick) 0.98 else 0.85, names = FALSE)^2 /
    max(pilot$total_diversity / min(n_snps, 1024), 1e-3)
  # The cut then lies `z_missed` standard errors below the limit, and five above strangers.
  z_missed <- if (is_quick) 1.5 else 3.3
  wanted <- variance * ((z_missed + 5.1) / min_kinship)^2
  # In pairs times SNPs, and in genotypes held.
  affordable <- min(if (is_quick) max(4e9, 10 * n * all_snps) / n_pairs, 2e9 / n)
  steps <- min(ceiling(max(wanted, 1024) / 512), affordable %/% 512)
  screen_snps <- min(n_snps, 512 * max(1, steps))
  final_snps <- if (is_quick) min(n_snps, max(8 * screen_snps, 16384)) else n_snps
  false_candidates <- if (is_quick) max(2000, 2e7 / n) else 2e6
  # Past this many pairs, people so outnumber SNPs that only a large family outweighs the noise.
  most_pairs <- if (is_quick && n_old == 0) max(2e7, as.double(n) * n_snps / 4) else Inf
  list(
    reach = as.integer(if (n_pairs > most_pairs) most_pairs / n else n),
    screen_snps = screen_snps, final_snps = final_snps, min_kinship = as.double(min_kinship),
    n_old = as.integer(n_old), share = screen_snps / final_snps,
    z_missed = z_missed,
    z_final = max(4, stats::qnorm(0.003 / n_pairs, lower.tail = FALSE)),
    # A quick search is mostly spared its last round.
    z_reach = if (is_quick) stats::qnorm(0.1 / n_pairs, lower.tail = FALSE) else -Inf,
    z_screen = stats::qnorm(min(false_candidates / n_pairs, 1), lower.tail = FALSE)
  )
}

# An order of the people in which duplicates, and less surely relatives, are near each other.
by_genotypes <- function(x, person) {
  rows <- match(seq_len(max(person)), person)
  counts <- as.matrix(select_genotypes(x, rows, evenly_spaced(seq_len(ncol(x)), 64)))
  spread <- apply(counts, 2, stats::var, na.rm = TRUE) * colMeans(!is.na(counts))^4
  do.call(order, lapply(order(-spread), \(snp) counts[, snp]))
}

# The candidates of `pg_screen`. `source` has the people in the order of `turns`.
screen_people <- function(source, turns, anchors, label, plan, is_one_person) {
  # Gaps in under 2% of the SNPs can only make a pair look more alike, which the last round undoes.
  plan$few_gaps <- 0.02
  counts <- compare_people(source, match(anchors, turns), few_gaps = plan$few_gaps)
  counts$people$label <- label[turns]
  counts$people$person <- turns
  # The anchors may hold only some of a person's libraries, and the last round can still say no.
  baseline <- unrelated_baseline(counts, \(people) is_one_person(people, z = -3))
  core <- .Call(C_screen_people, core_job("Looking for relatives"), c(plan, list(
    source = source, rank = ncol(baseline$left), left = t(baseline$left), right = t(baseline$right)
  )))
  core$may_reach <- core$may_reach & core$excess > plan$z_reach * core$error
  people <- counts$people
  mismatch <- baseline_of(baseline, core$first, core$second) - core$excess
  at_most <- pmin(people$calls[core$first], people$calls[core$second])
  core$may_reach <- core$may_reach |
    concordance(people, core$first, core$second, mismatch, at_most, 3)$is_copy
  in_turn <- order(core$first, core$second)
  c(
    lapply(core[c("first", "second")], \(people) turns[people[in_turn]]),
    lapply(core[c("excess", "error", "may_reach")], `[`, in_turn),
    list(blind_pairs = core$blind_pairs[order(turns)])
  )
}
