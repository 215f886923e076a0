# Where a statistic's values come from: an array, a directory or genotypes.

#' Open the first argument of a statistic
#'
#' @param given The options that the user gave.
#' @return A list: `route`; `known` and `all`, as for pop_combinations(); `data`, the array, path
#'   or labelled genotypes; and the options that are still to be used, as `given`.
#' @noRd
open_route <- function(data, given) {
  local_threads(given[["threads"]], calling_frame())
  if (is.array(data)) {
    check_blocks(data)
    known <- as_utf8(union(rownames(data), colnames(data)))
    return(list(route = "array", data = data, known = known, all = rownames(data), given = given))
  }
  if (is_f2_directory(data)) {
    known <- directory_pops(data)
    return(list(route = "directory", data = data, known = known, all = known, given = given))
  }
  if (!is.character(data) && !is_genotypes(data)) {
    check_class(data, "popgeom_genotypes", "an f2 array, an f2 directory or genotypes")
  }
  labelled <- label_populations(data, given[["inds"]], given[["pops"]], given$format)
  list(
    route = "genotypes", data = labelled$genotypes, known = labelled$pops, all = labelled$pops,
    given = given[!rlang::names2(given) %in% c("inds", "pops", "format")]
  )
}

route_combinations <- function(input, args, ...) {
  pop_combinations(args, input$known, ..., all = input$all)
}

# The plan of f2_from_geno() for the populations in `rows`, and for an `outpop`.
route_plan <- function(input, rows, defaults = list(), ...) {
  given <- with_defaults(input$given, with_defaults(defaults, list(maxmiss = NULL)))
  pops <- union(named_in(rows, input$known), given[["outpop"]])
  f2_plan(input$data, c(given, list(pops = pops)), ...)
}

# An array that has the pairs of `rows`. `statistic` is what to read from a directory.
route_array <- function(input, rows, statistic = "f2", sides = list(TRUE, TRUE)) {
  if (input$route == "genotypes") {
    return(f2_array(route_plan(input, rows, list(fst = statistic == "fst"))))
  }
  options <- precomputed_options(input$given, list(afprod = FALSE, fst = FALSE))
  if (input$route == "array") {
    return(input$data)
  }
  if (options$afprod || options$fst) statistic <- statistic_of(options$afprod, options$fst)
  at <- lapply(sides, function(columns) which(tabulate(rows[, columns], length(input$known)) > 0))
  is_needed <- needed_pairs(list(as_quartets(rows)), length(input$known))
  blocks <- read_array(
    input$data, input$known[at[[1]]], input$known[at[[2]]], statistic, options$remove_na,
    is_needed = (is_needed | t(is_needed))[at[[1]], at[[2]]]
  )
  if (statistic == "ap") products_as_f2(blocks) else blocks
}

# Calls `estimate`, such as estimate_sums(). admixtools takes blocks to be many.
estimate_as <- function(options, estimate, ...) {
  estimates <- estimate(...)
  if (identical(options$estimator, "admixtools")) estimates$df[] <- Inf
  estimates
}

# As array_estimates(), with NA and its `cause` for the statistics that the array does not hold.
held_estimates <- function(input, blocks, rows, boot, weights = NULL) {
  if (!is.null(weights)) weights <- lengths_of_blocks(blocks, weights)
  estimates <- estimate_as(
    input$given, array_estimates, blocks, rows, input$known, boot,
    weights = weights
  )
  without_unheld(estimates, input, blocks, list(rows))
}

# For estimates that rest on one statistic from each matrix of `rows`.
without_unheld <- function(estimates, input, blocks, rows, cause = no_shared_snps) {
  is_product <- array_statistic(blocks) == "ap"
  is_lone <- input$known %in% as_utf8(uncorrected_pops(blocks)) &
    !identical(input$given$estimator, "admixtools")
  is_unheld <- Reduce(`|`, lapply(rows, function(rows) {
    if (is_product) needs_f2(rows) else needs_own_term(rows, is_lone)
  }))
  if (any(is_unheld)) {
    estimates$est[is_unheld] <- NA
    cause <- ifelse(is_unheld, if (is_product) products_are_not_f2 else array_needs_two, cause)
  }
  c(estimates, list(cause = cause))
}

products_are_not_f2 <- paste(
  "Allele-frequency products give only an f4 with no population on both sides.",
  "Make the array with `afprod = FALSE`."
)

array_needs_two <- paste(
  needs_two_alleles, 'If it is an outgroup, `estimator = "admixtools"` gives f3 plus a constant.'
)

# The finished result of a statistic that is a sum of an array's pairs.
array_result <- function(input, blocks, rows, boot, columns = NULL, weights = NULL, scale = NULL) {
  estimates <- held_estimates(input, blocks, rows, boot, weights)
  result <- new_fstats(rows, input$known, estimates, columns, estimates$cause, scale)
  add_exclusions(result, attr(blocks, "exclusions"))
}

# f4 from a directory's products, except where it is an f2 or f3.
directory_f4 <- function(input, rows, boot, afprod) {
  statistics <- ifelse(afprod & !needs_f2(rows), "ap", "f2")
  estimates <- list()
  for (statistic in unique(statistics)) {
    some <- rows[statistics == statistic, , drop = FALSE]
    blocks <- route_array(input, some, statistic, sides = list(1:2, 3:4))
    part <- held_estimates(input, blocks, some, boot)
    for (name in names(part)) estimates[[name]][statistics == statistic] <- part[[name]]
  }
  new_fstats(rows, input$known, estimates, c("z", "p"), estimates$cause)
}

# Whether f2() or fst() can give each pair its own SNPs, rather than go through an array.
takes_own_pairs <- function(input) {
  given <- input$given
  input$route == "genotypes" && !identical(given$estimator, "admixtools") &&
    !isTRUE(given[["afprod"]]) && !isTRUE(given[["fst"]])
}

# f2, or Hudson's FST as a ratio of sums, over the SNPs at which both populations have two alleles.
genotype_pairs <- function(input, rows, statistic, boot) {
  defaults <- if (statistic == "fst") list(maxmiss = 1, poly_only = FALSE) else list()
  plan <- route_plan(input, rows, defaults, n_pairs = nrow(rows))
  selection <- plan_snps(plan, statistic)
  if (plan$options$verbose) say_grouping(plan$grouping, selection$lengths)
  pairs <- matrix(match(input$known, plan$grouping$pops)[rows], ncol = 2)
  plan <- put_first(plan, order(-tabulate(pairs)))
  pairs[] <- order(plan$order)[pairs]
  min_counts <- 1L + (statistic == "fst" || plan$options$apply_corr)
  n_blocks <- length(selection$lengths)
  draws <- if (boot) draw_blocks(n_blocks, count_replicates(boot, selection)) else 0
  # A batch's sums take up to 3 GB. Each costs a pass, but only 500 populations or more need two.
  batches <- runs_of(seq_len(nrow(pairs)), max(n_blocks, ncol(draws)) / 50)
  estimates <- join_by_name(lapply(batches, function(batch) {
    sums <- sum_pairs(plan, selection, statistic, pairs[batch, , drop = FALSE], min_counts)
    sums <- as_block_sums(sums, selection$lengths)
    estimates <- estimate_as(plan$options, estimate_sums, sums, draws)
    if (statistic == "fst" && !boot) estimates$est <- cell_totals(sums)$est
    estimates
  }))
  result <- new_fstats(rows, input$known, estimates, cause = needs_two_alleles)
  with_exclusions(result, plan$grouping, selection)
}
