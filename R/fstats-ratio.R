#' Admixture proportions as a ratio of f4
#'
#' `qpf4ratio()` estimates how much of an admixed population comes from one of its two sources. Give
#' five populations, in this order:
#'
#' | Place | Population |
#' |---|---|
#' | 1 | A relative of the source whose share you want |
#' | 2 | An outgroup |
#' | 3 | The admixed population |
#' | 4 | The other source |
#' | 5 | The source whose share you want |
#'
#' The share is \eqn{\alpha = f_4(1, 2; 3, 4) / f_4(1, 2; 5, 4)} (Patterson et al. 2012), less the
#' bias that the jackknife finds. [f4_ratio()] takes its two sources in the other order, so the same
#' five populations give \eqn{1 - \alpha} there.
#'
#' The result is `NA` if the denominator is within three standard errors of zero, since the ratio
#' could then be anything. As in admixtools, a block whose denominator is within 1e-6 of zero is
#' left out. From genotypes, both f4 come from one [f2_from_geno()] array, with `maxmiss = NULL`.
#'
#' Tracts of recent admixture span many blocks. Where neighbouring blocks clearly go together, the
#' jackknife's error is widened for that; the bootstrap's is not. With 100 blocks or fewer, `z`
#' allows for their number, as in [f4()].
#'
#' @inheritParams f2
#' @param pops Five populations, or a matrix or data frame with five columns.
#' @param auto_only,blgsize,poly_only For genotypes, as in [f2_from_geno()].
#' @param threads,cluster As in [f2_from_geno()].
#' @param ... `estimator` and, for genotypes, other arguments of [f2_from_geno()].
#' @return A tibble of `pop1` to `pop5`, `alpha`, `se` and `z`.
#' @inherit f2_from_geno references seealso
#' @examples
#' qpf4ratio(popgeom_example("plink"), c("Marble", "Comet", "Harbor", "Alder", "Granite"))
#' @export
qpf4ratio <- function(data, pops, auto_only = TRUE, blgsize = 0.05, poly_only = FALSE, boot = FALSE,
                      verbose = FALSE, threads = NULL, cluster = NULL, ...) {
  local_threads(threads)
  check_boot(boot)
  given <- list(auto_only = auto_only, blgsize = blgsize, poly_only = poly_only)
  changed <- !mapply(identical, given, formals(qpf4ratio)[names(given)])
  given <- c(given[changed], list(verbose = verbose, cluster = cluster, ...))
  input <- open_route(data, given)
  if (is.null(dim(pops))) pops <- rbind(as_text(pops))
  if (ncol(pops) != 5) fail("argument", "{.arg pops} must have 5 populations, not {ncol(pops)}.")
  rows <- route_combinations(input, c(list(pops), vector("list", 4)), comb = FALSE)
  parts <- list(rows[, 1:4, drop = FALSE], rows[, c(1, 2, 5, 4), drop = FALSE])
  blocks <- ratio_array(input, do.call(rbind, parts))
  values <- lapply(parts, function(f4s) sums_by_block(array_sums(blocks, f4s, input$known)))
  is_peers <- identical(input$given$estimator, "admixtools")
  # admixtools' bound, unless the f4 themselves are that small.
  bound <- if (is_peers) 1e-6 else pmin(1e-6, rowMeans(abs(values[[2]]), na.rm = TRUE) / 100)
  near_zero <- which(abs(values[[2]]) <= bound)
  sums <- lapply(values, function(f4s) {
    new_block_sums(replace(f4s, near_zero, NA), lengths_of_blocks(blocks))
  })
  estimates <- estimate_as(
    input$given, estimate_ratios, sums[[1]], sums[[2]], count_replicates(boot, sums[[1]]),
    allows_tracts = !is_peers, weakest = if (is_peers) 0 else clear_denominator
  )
  estimates <- with_support(estimates, blocks, parts, input$known)
  estimates <- without_unheld(estimates, input, blocks, parts, paste(
    "The denominator, f4(pop1, pop2; pop5, pop4), is unknown or within three standard errors of 0.",
    "Choose pop1 and pop2 that differ in their relation to pop4 and pop5."
  ))
  result <- new_fstats(rows, input$known, estimates, "z", estimates$cause)
  names(result)[names(result) == "est"] <- "alpha"
  add_exclusions(result, attr(blocks, "exclusions"))
}

# Products serve where no f4 has a population on both sides.
ratio_array <- function(input, f4s) {
  takes_products <- !any(needs_f2(f4s))
  if (input$route != "genotypes") {
    return(route_array(input, f4s, if (takes_products) "ap" else "f2"))
  }
  f2_array(route_plan(input, f4s, list(afprod = takes_products, poly_only = FALSE)))
}
