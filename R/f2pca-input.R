# What f2_pca() and its predict() take: genotypes, an f2 array or directory, or bare F2 values.

# A list with the `f2` matrix and whatever else the input has: its `blocks`; and `genotypes`, with
# the `estimator` that led from them to F2 and, for individuals, their `groups`. If
# `robust`, also what separate_relatives() adds.
f2_input <- function(data, pops, ..., individuals = FALSE, robust = FALSE, threads = NULL) {
  if (holds_genotypes(data)) {
    given <- list(..., threads = threads)
    labelled <- labelled_genotypes(data, pops, individuals, given)
    if (robust) labelled <- separate_relatives(labelled, threads)
    return(genotype_input(labelled, given))
  }
  if (...length() || individuals) {
    extra <- c(rlang::names2(list(...)), if (individuals) "individuals")
    fail("argument", "{.arg {extra}} can apply only to genotypes, not to finished F2 values.")
  }
  if (is_f2_directory(data)) data <- read_f2(data, if (!is.null(pops)) as_text(pops))
  if (length(dim(data)) != 3) {
    return(list(f2 = as_f2_matrix(data)))
  }
  check_blocks(data)
  if (array_statistic(data) != "f2") fail_not_f2()
  list(f2 = as_f2_matrix(block_means(data)), blocks = data)
}

fail_not_f2 <- function() {
  fail("argument", "The PCA needs F2 for every pair: no {.arg afprod}, {.arg fst} or {.arg pops2}.")
}

# Tables are told from genotype files by their extension.
holds_genotypes <- function(data) {
  if (!is.character(data) || is.array(data) || is_f2_directory(data)) {
    return(is_genotypes(data))
  }
  !is_f2_file(data)
}

# The `genotypes` and the `pops` to use. Individuals are their own populations, and keep their
# labels as `groups`.
labelled_genotypes <- function(data, pops, individuals, given) {
  if (individuals && is.null(pops) && is.null(given$inds)) {
    x <- genotypes_from(data, format = given$format, threads = given$threads)
    is_chosen <- !x$rows$pop %in% "Ignore"
  } else {
    labelled <- label_populations(data, given$inds, pops, given$format, given$threads)
    if (!individuals) {
      return(labelled)
    }
    x <- labelled$genotypes
    is_chosen <- x$rows$pop %in% labelled$pops
  }
  if (!isFALSE(given$adjust_pseudohaploid)) {
    x$rows$ploidy <- independent_alleles(x, given$threads, given$cluster, is_chosen)
  }
  names <- individual_names(x$rows)
  groups <- stats::setNames(x$rows$pop, names)[is_chosen & !duplicated(names)]
  x$rows$pop <- ifelse(is_chosen, names, NA)
  list(genotypes = x, pops = names(groups), groups = groups)
}

# An id that several populations share does not name one individual.
individual_names <- function(rows) {
  distinct <- unique(as.data.frame(rows)[c("id", "pop")])
  ifelse(rows$id %in% distinct$id[duplicated(distinct$id)], paste0(rows$pop, ":", rows$id), rows$id)
}

genotype_input <- function(labelled, given) {
  defaults <- list(verbose = FALSE, maxmiss = NULL)
  if (!is.null(labelled[["groups"]])) {
    defaults <- with_defaults(list(maxmiss = 1, remove_na = FALSE), defaults)
    if (length(labelled$pops) > 200) defaults$blgsize <- 1e9
  }
  given <- c(with_defaults(given, defaults), list(pops = labelled$pops))
  plan <- f2_plan(labelled$genotypes, given[!rlang::names2(given) %in% c("inds", "format")])
  options <- plan$options
  if (options$afprod || options$fst || !is.null(options$pops2)) fail_not_f2()
  selection <- plan_snps(plan)
  blocks <- plan_array(plan, "f2", selection)
  snps <- selection$snps
  if (options$remove_na && options$estimator == "admixtools") {
    is_complete <- complete_blocks(blocks)
    snps <- snps[rep(is_complete, selection$lengths)]
    blocks <- drop_incomplete_blocks(blocks, is_complete)
  }
  estimator <- list(
    pops = plan$panel$pops, snps = snps, apply_corr = options$apply_corr,
    adjust_pseudohaploid = options$adjust_pseudohaploid,
    scaling_pop = plan$outgroup * options$outpop_scale,
    is_complete = !has_gaps(plan, "f2")
  )
  c(labelled[setdiff(names(labelled), c("genotypes", "pops"))], list(
    f2 = as_f2_matrix(block_means(blocks)), blocks = blocks, genotypes = plan$panel$genotypes,
    estimator = estimator
  ))
}

# `input` for the points of a fit, with its `exclusions()`. By point, it has `is_outside` and
# `longest_tips`; and `related` pairs of them.
choose_points <- function(input, pops, robust) {
  all <- rownames(input$f2)
  chosen <- seq_along(all)
  if (!is.null(pops) && is.null(input[["genotypes"]])) chosen <- unique(match_pops(pops, all))
  n <- length(chosen)
  if (n < 2) fail("data", "A PCA needs at least two populations, but there {?is/are} {n}.")
  blocks <- input[["blocks"]]
  input <- add_exclusions(input, exclusions(blocks %||% list()))
  is_lost <- unplaceable(input$f2[chosen, chosen], can_fill = !is.null(blocks))
  if (any(is_lost)) {
    lost <- all[chosen[is_lost]]
    warn("data", "Left out {.val {lost}}: too few SNPs are shared with the others.")
    rows <- tibble::tibble(id = NA_character_, haplotype = NA_integer_, pop = lost)
    input <- add_exclusions(input, excluded_rows(rows, "shares too few SNPs with the others"))
    chosen <- chosen[!is_lost]
  }
  related <- matrix(match(input[["related"]], chosen), ncol = 2)
  input$related <- related[!is.na(related[, 1] + related[, 2]), , drop = FALSE]
  input$is_outside <- (input[["is_outside"]] %||% logical(length(all)))[chosen]
  input$longest_tips <- if (robust) longest_tips(input)[chosen] else numeric(length(chosen))
  input$f2 <- input$f2[chosen, chosen]
  input["blocks"] <- list(square_blocks(blocks, all[chosen]))
  input
}

# The points that have an F2 with under three others. The rest must be linked by pairs that do.
unplaceable <- function(f2, can_fill) {
  is_known <- !is.na(f2)
  is_lost <- rowSums(is_known) <= min(3, sum(rowSums(is_known) > 1) - 1)
  if (!can_fill || sum(!is_lost) < max(2, nrow(f2) / 2)) check_complete_f2(f2)
  kept <- rownames(f2)[!is_lost]
  linked <- if (anyNA(f2)) kept[linked_to_most(is_known[kept, kept])] else kept
  if (length(linked) < length(kept)) {
    fail("data", c(
      "Can't place batches that share no SNP.",
      x = "{.val {setdiff(kept, linked)}} share{?s/} none with {.val {linked}}.",
      i = "Fit each batch alone, with {.arg pops}."
    ))
  }
  is_lost
}

# How much sampling noise each point's F2 may still hold. A lone sample of ploidy 1 may hold any
# amount. But an individual with heterozygotes has the noise p (1 - p) - H / 4, where H is its
# heterozygosity and p (1 - p) is half of how often two of its group differ. So whatever else sets
# it apart, by more than the 2% that this may be off, is real.
longest_tips <- function(input) {
  pops <- rownames(input$f2)
  is_uncorrected <- pops %in% if (!is.null(input[["blocks"]])) uncorrected_pops(input$blocks)
  tips <- ifelse(is_uncorrected, Inf, 0)
  if (is.null(input[["groups"]]) || !input$estimator$apply_corr) {
    return(tips)
  }
  fit <- c(input, list(rows = list(pop = pops)))
  snps <- evenly_spaced(sort(input$estimator$snps), 2^15)
  counts <- count_observed(fit, new_panel(input$genotypes, pops, FALSE), snps)
  quarters <- counts$own_diversity * counts$mean_diversity / 2
  counted <- quarters * (2 - is_uncorrected)
  for (group in split(seq_along(pops), match(input$groups[pops], unique(input$groups)))) {
    some <- evenly_spaced(group, 100)
    differ <- input$f2[some, some] + outer(counted[some], counted[some], "+")
    diversity <- stats::median(differ[upper.tri(differ)], na.rm = TRUE) / 2
    known <- group[which(!is_uncorrected[group] | 4 * quarters[group] > diversity)]
    tips[known] <- pmax(1.02 * diversity - counted[known], 0, na.rm = TRUE)
  }
  tips
}

# The array for `pops` by `pops`; NULL if it lacks some of those cells, or has only one block.
square_blocks <- function(blocks, pops) {
  if (!all(pops %in% rownames(blocks) & pops %in% colnames(blocks)) || dim(blocks)[[3]] < 2) {
    return(NULL)
  }
  is_same <- identical(unname(dimnames(blocks)[1:2]), list(pops, pops))
  if (is_same) blocks else subset_blocks(blocks, pops)
}
