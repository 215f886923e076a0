# Where a statistic's values come from: an array, a directory or genotypes.

#' Open the first argument of a statistic
#'
#' @param given The options that the user gave.
#' @return A list: `route`; `known` and `all`, as for pop_combinations(); `data`, the array, path
#'   or labelled genotypes; and the options that are still to be used, as `given`.
#' @noRd
open_route <- function(data, given) {
  if (is.array(data)) {
    check_blocks(data)
    known <- union(rownames(data), colnames(data))
    return(list(route = "array", data = data, known = known, all = rownames(data), given = given))
  }
  if (is_f2_directory(data)) {
    known <- directory_pops(data)
    return(list(route = "directory", data = data, known = known, all = known, given = given))
  }
  if (!is.character(data)) {
    check_class(data, "popgeom_genotypes", "an f2 array, an f2 directory or genotypes")
  }
  labelled <- label_populations(data, given[["inds"]], given[["pops"]], given$format, given$threads)
  list(
    route = "genotypes", data = labelled$genotypes, known = labelled$pops, all = labelled$pops,
    given = given[!rlang::names2(given) %in% c("inds", "pops", "format")]
  )
}

route_combinations <- function(input, args, ...) {
  pop_combinations(args, input$known, ..., all = input$all)
}

# The plan of f2_from_geno() for the populations in `rows`, and for an `outpop`.
route_plan <- function(input, rows, defaults = list()) {
  given <- with_defaults(input$given, defaults)
  f2_plan(input$data, c(given, list(pops = union(named_in(rows, input$known), given[["outpop"]]))))
}

# An array that has the pairs of `rows`. `statistic` is what to read from a directory.
route_array <- function(input, rows, statistic = "f2", sides = list(TRUE, TRUE)) {
  if (input$route == "genotypes") {
    return(f2_array(route_plan(input, rows)))
  }
  options <- precomputed_options(input$given, list(afprod = FALSE, fst = FALSE))
  if (input$route == "array") {
    return(input$data)
  }
  if (options$afprod || options$fst) statistic <- statistic_of(options$afprod, options$fst)
  pops <- lapply(sides, function(columns) named_in(rows[, columns], input$known))
  precomputed_array(input$data, pops[[1]], pops[[2]], statistic, options$remove_na)
}

# The finished result of a statistic that is a sum of an array's pairs.
array_result <- function(input, blocks, rows, boot, columns = NULL, weights = NULL) {
  estimates <- array_estimates(blocks, rows, input$known, boot, weights, input$given$threads)
  cause <- no_shared_snps
  if (array_statistic(blocks) == "ap" && any(needs_f2(rows))) {
    estimates$est[needs_f2(rows)] <- NA
    cause <- products_are_not_f2
  }
  result <- new_fstats(rows, input$known, estimates, columns, cause)
  add_exclusions(result, attr(blocks, "exclusions"))
}

products_are_not_f2 <- paste(
  "Allele-frequency products give only an f4 with no population on both sides.",
  "Make the array with `afprod = FALSE`."
)

# f4 from a directory's products, except where it is an f2 or f3.
directory_f4 <- function(input, rows, boot, afprod) {
  statistics <- ifelse(afprod & !needs_f2(rows), "ap", "f2")
  estimates <- list()
  for (statistic in unique(statistics)) {
    some <- statistics == statistic
    blocks <- route_array(input, rows, statistic, sides = list(1:2, 3:4))
    part <- array_estimates(
      blocks, rows[some, , drop = FALSE], input$known, boot,
      threads = input$given$threads
    )
    for (name in names(part)) estimates[[name]][some] <- part[[name]]
  }
  new_fstats(rows, input$known, estimates, c("z", "p"))
}

# Hudson's FST as a ratio of sums over all SNPs that a pair shares.
genotype_fst <- function(input, rows, boot) {
  plan <- route_plan(input, rows, list(maxmiss = 1, poly_only = FALSE))
  selection <- plan_snps(plan, "fst")
  if (plan$options$verbose) say_panel(plan$panel, selection$lengths)
  pairs <- matrix(match(input$known, plan$panel$pops)[rows], ncol = 2)
  sums <- sum_pairs(plan$panel, selection, "fst", pairs, with_counts = TRUE)
  estimates <- jackknife_sums(sums, plan$options$threads)
  estimates$est <- rowSums(sums$numerators) / rowSums(sums$denominators)
  if (boot) {
    draws <- draw_blocks(ncol(sums$values), max(boot, ncol(sums$values)))
    replicates <- resample_ratio(sums$numerators, sums$denominators, draws)
    estimates <- with_bootstrap(estimates, replicates)
  }
  cause <- paste(
    "FST needs SNPs with two alleles from each population, which a single pseudo-haploid sample",
    "never has. Add samples, or join populations."
  )
  with_exclusions(new_fstats(rows, input$known, estimates, cause = cause), plan$panel, selection)
}
