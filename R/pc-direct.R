# F3 and F4 of an aspca() fit with gaps. Its pairs of populations rest on different SNPs, so a sum
# of their F2 is noisy. These come straight from the genotypes, as in f3() and f4().

# `est`, `se` and, for a function of several statistics, the `deviations` of each by block.
direct_products <- function(space, quartets, with_deviations = FALSE) {
  # Where a population is on both sides, put it first on each. That is an F3, or an F2.
  on_right <- function(i) quartets[, i] == quartets[, 3] | quartets[, i] == quartets[, 4]
  is_f3 <- on_right(1) | on_right(2)
  turn_left <- is_f3 & !on_right(1)
  quartets[turn_left, 1:2] <- quartets[turn_left, 2:1]
  turn_right <- is_f3 & quartets[, 1] != quartets[, 3]
  quartets[turn_right, 3:4] <- quartets[turn_right, 4:3]
  signs <- ifelse(turn_left == turn_right, 1, -1)

  options <- list(pops = space$pops, auto_only = FALSE, apply_corr = 2)
  all_pops <- matrix(seq_along(space$pops), length(space$pops), 3)
  plan <- suppressMessages(direct_plan(open_route(space$genotypes, options), all_pops))
  n <- nrow(quartets)
  result <- list(est = numeric(n), se = numeric(n))
  if (with_deviations) result$deviations <- matrix(0, n, length(plan$full_lengths))
  for (run in runs_of(seq_len(n), length(plan$full_lengths))) {
    for (rows in split(run, is_f3[run])) {
      statistic <- if (is_f3[[rows[[1]]]]) "f3" else "f4"
      sums <- sum_direct(plan, statistic, quartets[rows, , drop = FALSE])
      estimates <- jackknife_sums(sums)
      result$est[rows] <- signs[rows] * estimates$est
      result$se[rows] <- estimates$se
      if (with_deviations) {
        result$deviations[rows, ] <- signs[rows] * mean_deviations(sums$numerators, sums$n_snps)
      }
    }
  }
  lapply(result, function(values) replace(values, is.nan(values), NA))
}

# As propagated_errors().
direct_errors <- function(space, products, slopes) {
  runs <- lapply(runs_of(seq_len(nrow(slopes)), dim(space$blocks)[[3]]), function(rows) {
    parts <- lapply(products, function(quartets) {
      direct_products(space, quartets[rows, , drop = FALSE], with_deviations = TRUE)
    })
    terms <- lapply(seq_along(parts), function(i) slopes[rows, i] * parts[[i]]$deviations)
    list(se = sqrt(rowSums(Reduce(`+`, terms)^2)), first = parts[[1]]$se)
  })
  join_by_name(runs)
}
