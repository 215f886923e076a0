#' Admixture proportions as a ratio of f4
#'
#' Estimates \eqn{\alpha = f_4(1, 2; 3, 4) / f_4(1, 2; 5, 4)} (Patterson et al. 2012): the share of
#' population 3 that comes from a relative of 5, the rest coming from a relative of 4. Population 1
#' must be closer to 5 than to 4, and 2 is an outgroup. [f4_ratio()] takes its two sources in the
#' other order: with the same five populations, it estimates \eqn{1 - \alpha}.
#'
#' The estimate is the jackknife's bias-corrected ratio. As in admixtools, a block whose denominator
#' is within 1e-6 of zero is left out. From genotypes, the SNPs are those at which all populations
#' of the call have calls; from masked genotypes, each f4 uses the SNPs of its own four.
#'
#' @inheritParams f2
#' @param pops Five populations, or a matrix or data frame with five columns.
#' @param auto_only,blgsize,poly_only For genotypes, as in [f2_from_geno()].
#' @param threads,cluster As in [f2_from_geno()].
#' @return A tibble of `pop1` to `pop5`, `alpha`, `se` and `z`.
#' @inherit f2_from_geno references seealso
#' @examples
#' qpf4ratio(popgeom_example("plink"), c("Marble", "Comet", "Harbor", "Alder", "Granite"))
#' @export
qpf4ratio <- function(data, pops, auto_only = TRUE, blgsize = 0.05, poly_only = FALSE, boot = FALSE,
                      verbose = FALSE, threads = NULL, cluster = NULL) {
  check_boot(boot)
  given <- list(auto_only = auto_only, blgsize = blgsize, poly_only = poly_only)
  changed <- !mapply(identical, given, formals(qpf4ratio)[names(given)])
  given <- c(given[changed], list(verbose = verbose, threads = threads, cluster = cluster))
  input <- open_route(data, given)
  if (is.null(dim(pops))) pops <- rbind(as.character(pops))
  if (ncol(pops) != 5) fail("argument", "{.arg pops} must have 5 populations, not {ncol(pops)}.")
  rows <- route_combinations(input, c(list(pops), vector("list", 4)), comb = FALSE)
  f4s <- ratio_blocks(input, rbind(rows[, 1:4], rows[, c(1, 2, 5, 4)]))
  top <- f4s$values[seq_len(nrow(rows)), , drop = FALSE]
  bottom <- f4s$values[-seq_len(nrow(rows)), , drop = FALSE]
  near_zero <- which(abs(bottom) < 1e-6)
  top[near_zero] <- bottom[near_zero] <- NA
  estimates <- jackknife_ratio(top, bottom, f4s$lengths)
  if (boot) {
    draws <- draw_blocks(ncol(top), max(boot, ncol(top))) * f4s$lengths
    estimates <- with_bootstrap(estimates, resample_ratio(top, bottom, draws))
  }
  result <- new_fstats(rows, input$known, estimates, "z", paste(
    "The denominator, f4(pop1, pop2; pop5, pop4), is zero or unknown in every block.",
    "pop1 and pop2 must differ from each other and from the rest, and pop4 from pop5."
  ))
  names(result)[names(result) == "est"] <- "alpha"
  result
}

# The f4 of each row in each block, as `values`, and the blocks' `lengths`.
ratio_blocks <- function(input, rows) {
  if (input$route != "genotypes") {
    blocks <- route_array(input, rows, if (any(needs_f2(rows))) "f2" else "ap")
  } else if (any(input$data$rows$masked)) {
    plan <- direct_plan(input, rows)
    sums <- sum_direct(plan, "f4")
    values <- even_out(sums$numerators / sums$n_snps, sums$n_snps, plan$full_lengths)
    return(list(values = values, lengths = plan$full_lengths))
  } else {
    defaults <- list(afprod = !any(needs_f2(rows)), poly_only = FALSE)
    blocks <- f2_array(route_plan(input, rows, defaults))
  }
  values <- block_statistics(blocks, rows, input$known)
  if (array_statistic(blocks) == "ap") values[needs_f2(rows), ] <- NA
  list(values = values, lengths = lengths_of_blocks(blocks))
}
