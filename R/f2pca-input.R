# What f2_pca() and its predict() take: genotypes, an f2 array or directory, or a table.

#' @param given Arguments of `f2_from_geno()`.
#' @return A list with the `f2` matrix, the `pops` that are wanted, and whatever else the input has:
#' * an array or genotypes: the `blocks`;
#' * genotypes: themselves, the `estimator` that led to F2, the `groups` of individuals and, if
#'   `robust`, what `separate_relatives()` adds;
#' * outgroup F3: what `outgroup_input()` adds.
#' @noRd
f2_input <- function(data, pops = NULL, given = list(), individuals = FALSE, exclude = NULL,
                     robust = FALSE) {
  if (holds_genotypes(data)) {
    labelled <- labelled_genotypes(data, pops, individuals, given, exclude)
    return(genotype_input(if (robust) separate_relatives(labelled) else labelled, given))
  }
  extra <- c(rlang::names2(given), if (individuals) "rows = \"individual\"")
  if (length(extra)) {
    fail("argument", "{.arg {extra}} can apply only to genotypes, not to finished F2 values.")
  }
  if (is_f2_directory(data)) data <- read_f2(data, if (!is.null(pops)) as_text(pops))
  if (rlang::is_string(data)) data <- read_table(data)
  input <- if (length(dim(data)) == 3) {
    check_blocks(data)
    if (array_statistic(data) != "f2") fail_not_f2()
    list(f2 = as_f2_matrix(block_means(data)), blocks = data)
  } else {
    outgroup_input(data, uses_self_pairs = !robust) %||% list(f2 = as_f2_matrix(data))
  }
  known <- rownames(input$f2)
  named <- function(pops) if (!is.null(pops)) known[match_pops(pops, known)]
  c(input, list(pops = setdiff(named(pops) %||% known, named(exclude))))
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
labelled_genotypes <- function(data, pops, individuals, given = list(), exclude = NULL) {
  if (individuals && is.null(pops) && is.null(given$inds)) {
    x <- genotypes_from(data, format = given$format)
    labelled <- list(genotypes = x, pops = setdiff(x$rows$pop, "Ignore"))
  } else {
    labelled <- label_populations(data, given$inds, pops, given$format)
  }
  x <- choose_samples(labelled$genotypes, NULL, exclude)
  if (!individuals) {
    return(list(genotypes = x, pops = intersect(labelled$pops, x$rows$pop)))
  }
  is_chosen <- x$rows$pop %in% labelled$pops
  if (!isFALSE(given$adjust_pseudohaploid)) {
    x$rows$ploidy <- independent_alleles(x, cluster = given$cluster, wanted = is_chosen)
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
    pops = plan$grouping$pops, snps = snps, apply_corr = options$apply_corr,
    adjust_pseudohaploid = options$adjust_pseudohaploid,
    scaling_pop = plan$outgroup * options$outpop_scale,
    is_complete = !has_gaps(plan, "f2")
  )
  labelled$genotypes <- with_declared_ploidy(plan$grouping)
  labelled$pops <- rownames(blocks)
  c(labelled, list(f2 = as_f2_matrix(block_means(blocks)), blocks = blocks, estimator = estimator))
}

# The grouping's genotypes, so that projections and loadings need not judge their ploidy again.
with_declared_ploidy <- function(grouping) {
  x <- grouping$genotypes
  if (is.null(grouping[["parts"]])) {
    joined <- grouping[["joined"]][first_slots(x$rows)] %||% FALSE
    x$rows$ploidy <- ifelse(x$rows$pop %in% grouping$pops, 2L - joined, NA_integer_)
  }
  x
}

# `input` for the points that can be placed, with its `exclusions()`. It gains `is_outside` and
# `longest_tips` by point, the `related` pairs of points, and the names of those that `axes` leaves
# to be `projected`.
choose_points <- function(input, axes, robust) {
  all <- rownames(input$f2)
  chosen <- match(input$pops, all)
  n <- length(chosen)
  if (n < 2) fail("data", "A PCA needs at least two populations, but there {?is/are} {n}.")
  blocks <- input[["blocks"]]
  f2 <- input$f2[chosen, chosen]
  # A table that crosses two sets of populations says nothing of either's own structure.
  can_fill <- !is.null(blocks) || (!is.null(input[["outgroup"]]) && mean(is.na(f2)) < 1 / 4)
  if (!can_fill && !is.null(input[["outgroup"]])) {
    fail("data", c(
      "The F3 table lacks {percent(mean(is.na(f2[upper.tri(f2)])))} of the pairs of populations.",
      i = "A PCA needs all against all, as in {.code f3(data, outgroup, pops, pops)}."
    ))
  }
  is_lost <- unplaceable(f2, can_fill)
  lost <- report_unplaced(input$pops[is_lost], "too few SNPs are shared with the others")
  input <- add_exclusions(input, rbind(exclusions(blocks %||% list()), lost))
  chosen <- chosen[!is_lost]
  related <- matrix(match(input[["related"]], chosen), ncol = 2)
  input$related <- related[!is.na(related[, 1] + related[, 2]), , drop = FALSE]
  is_projected <- !names_points(axes, all[chosen], input[["groups"]])
  input$projected <- if (any(is_projected)) all[chosen][is_projected]
  input$is_outside <- is_projected | input[["is_outside"]][chosen] %||% FALSE
  if (sum(!input$is_outside) < 2) fail("argument", "{.arg axes} needs two unrelated points.")
  input$longest_tips <- if (robust) longest_tips(input)[chosen] else numeric(length(chosen))
  input$longest_tips[input[["is_tip_unknown"]][chosen]] <- Inf
  input$f2 <- input$f2[chosen, chosen]
  input$errors <- input[["errors"]][chosen, chosen]
  input["blocks"] <- list(square_blocks(blocks, all[chosen]))
  input
}

# Whether `axes` names each of the `points` or its group.
names_points <- function(axes, points, groups) {
  if (is.null(axes) || identical(axes, "all")) {
    return(rep(TRUE, length(points)))
  }
  known <- c(points, groups[points])
  named <- known[match_pops(axes, known)]
  points %in% named | (groups[points] %||% NA) %in% named
}

# Warns, and returns rows for exclusions().
report_unplaced <- function(pops, reason) {
  if (length(pops)) {
    warn("data", c(
      "Can't place {.val {pops}}: {reason}.",
      i = "Samples that are pooled into a population have more SNPs."
    ))
    excluded_rows(tibble::tibble(id = NA_character_, haplotype = NA_integer_, pop = pops), reason)
  }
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

# The most sampling noise that each point's F2 may still hold. A lone sample of ploidy 1 may hold
# any amount. An individual with the heterozygosity H has the noise p (1 - p) - H / 4, where p (1 -
# p) is half of how often two of its group differ. Whatever else sets it apart is drift.
longest_tips <- function(input) {
  pops <- rownames(input$f2)
  is_uncorrected <- is_uncorrected_in(input[["blocks"]], pops)
  tips <- ifelse(is_uncorrected, Inf, 0)
  if (is.null(input[["groups"]]) || !input$estimator$apply_corr) {
    return(tips)
  }
  fit <- c(input, list(rows = list(pop = pops)))
  snps <- evenly_spaced(sort(input$estimator$snps), 2^15)
  counts <- count_observed(fit, new_grouping(input$genotypes, pops, FALSE), snps)
  quarters <- counts$own_diversity * counts$mean_diversity / 2
  counted <- quarters * (2 - is_uncorrected)
  for (group in split(seq_along(pops), match(input$groups[pops], unique(input$groups)))) {
    some <- evenly_spaced(group, 100)
    differ <- input$f2[some, some] + outer(counted[some], counted[some], "+")
    diversity <- stats::median(differ[upper.tri(differ)], na.rm = TRUE) / 2
    known <- group[which(!is_uncorrected[group] | 4 * quarters[group] > diversity)]
    tips[known] <- pmax((1 + diversity_error) * diversity - counted[known], 0, na.rm = TRUE)
  }
  tips
}

# How far an individual's p (1 - p) may exceed the median of its group, as a share.
diversity_error <- 0.02

# The array for `pops` by `pops`; NULL if it lacks some of those cells, or has only one block.
square_blocks <- function(blocks, pops) {
  if (!all(pops %in% rownames(blocks) & pops %in% colnames(blocks)) || dim(blocks)[[3]] < 2) {
    return(NULL)
  }
  is_same <- identical(unname(dimnames(blocks)[1:2]), list(pops, pops))
  if (is_same) blocks else subset_blocks(blocks, pops)
}

# Whether each of `pops` keeps its sampling noise in an f2 array, or FALSE without one.
is_uncorrected_in <- function(blocks, pops) {
  pops %in% if (!is.null(blocks)) uncorrected_pops(blocks)
}
