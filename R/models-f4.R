# The f4 that models are fitted to. A source of them is a list of two functions:
#
# * `gappy()`: the populations whose gaps take SNPs or blocks from every f4 of their model. Models
#   that have the same of these share their f4.
# * `table(quartets)`: the f4_table() of one such group of models.

# As open_route(), with `allsnps`. Of the `filters`, only those that the user changed count.
open_models <- function(data, given, filters = list()) {
  usual <- list(auto_only = TRUE, blgsize = 0.05, poly_only = FALSE)[names(filters)]
  is_changed <- vapply(names(filters), function(f) !identical(filters[[f]], usual[[f]]), NA)
  allsnps <- given[["allsnps"]] %||% FALSE
  check_flag(allsnps)
  given <- given[!rlang::names2(given) %in% c("allsnps", ignored_model_options)]
  c(open_route(data, c(filters[is_changed], given)), list(allsnps = allsnps))
}

# Of admixtools, for its ridges and its resampling. See ?qpadm.
ignored_model_options <- c("fudge", "fudge_twice", "boot", "getcov", "cpp")

# `quartets` are all that will be asked for.
f4_source <- function(input, quartets) {
  switch(input$route,
    genotypes = genotype_source(input, quartets),
    f4 = given_source(input),
    array_source(input, quartets)
  )
}

#' Estimates of f4, with their deviations by block
#'
#' The `jackknife` takes a block's variance to fall with its number of SNPs, which under linkage it
#' does only in part. The `sandwich` has each block's contribution to the estimate, less the mean
#' contribution. Under a true model those of the residual have mean 0 whatever the block's size, so
#' Hotelling's test holds for them. The two are equal for equal blocks.
#'
#' @param lengths Sizes of blocks that all f4 share, so that they cancel in a true model's residual.
#' @noRd
f4_table <- function(sums, lengths = sums$lengths) {
  table <- estimate_sums(sums, with_deviations = TRUE)
  deviations <- table$deviations
  if (anyNA(deviations)) deviations[is.na(deviations)] <- 0
  table$deviations <- NULL
  n <- table$n_blocks
  totals <- pmax(table$n_snps, 1)
  shares <- if (!is.null(sums$n_snps)) {
    t(sums$n_snps / totals)
  } else if (all(totals == totals[[1]])) {
    sums$lengths / totals[[1]]
  } else {
    tcrossprod(sums$lengths, 1 / totals)
  }
  departures <- scale_columns(deviations, n / sqrt(pmax(n - 1, 1))) * sqrt(abs(shares - shares^2))
  excess <- (lengths / sum(lengths) - 1 / sum(lengths > 0)) * (lengths > 0)
  sandwich <- departures - tcrossprod(excess, table$est * sqrt(n / pmax(n - 1, 1)))
  unevenness <- sum(lengths > 0) * sum((lengths / sum(lengths))^2)
  c(table, list(jackknife = deviations, sandwich = sandwich, unevenness = unevenness))
}

genotype_source <- function(input, quartets) {
  input$given$allsnps <- TRUE
  plan <- direct_plan(input, named_in(quartets, input$known))
  list(
    gappy = function() {
      if (input$allsnps) {
        return(integer())
      }
      seen <- test_snps(plan$selection, plan$grouping)$coverage["seen", ]
      is_gappy <- seen < length(plan$selection$snps) | plan$options$poly_only
      match(plan$grouping$pops[is_gappy], input$known)
    },
    table = function(quartets) {
      if (!input$allsnps) plan <- on_shared_snps(plan, named_in(quartets, seq_along(input$known)))
      table <- f4_table(direct_sums(plan, quartets), plan$selection$lengths)
      with_exclusions(table, plan$grouping, plan$selection)
    }
  )
}

# The plan for these of the route's populations, on the SNPs that they all have.
on_shared_snps <- function(plan, pops) {
  plan$grouping <- reorder_grouping(plan$grouping, plan$positions[pops])
  plan$positions <- match(seq_along(plan$positions), pops)
  plan$options$allsnps <- FALSE
  plan$selection <- keep_complete_snps(plan)
  plan
}

array_source <- function(input, quartets) {
  if (input$allsnps && isTRUE(input$given$verbose)) {
    cli::cli_inform(c(
      i = "An array or directory has its SNPs already, so {.arg allsnps} only keeps blocks with
           gaps. For all SNPs, give the genotypes, or make it with {.code maxmiss = 1}."
    ))
  }
  shares_blocks <- !input$allsnps && !isFALSE(input$given$remove_na)
  input$given$remove_na <- FALSE # gaps are dealt with model by model
  blocks <- route_array(input, quartets, "ap", sides = list(1:2, 3:4))
  if (array_statistic(blocks) == "fst") {
    fail("argument", "{.arg data} holds FST, which does not add up to f4. Give an array of f2.")
  }
  list(
    gappy = function() {
      needed <- which(needed_pairs(list(quartets), length(input$known)), arr.ind = TRUE)
      cells <- pair_positions(blocks, input$known)[needed]
      is_short <- shares_blocks & is.na(row_totals(cell_values(blocks, cells, dim(blocks)[[3]])))
      short <- needed[is_short, , drop = FALSE]
      # A pair's gaps are put down to the one that has them with more partners.
      counts <- array(tabulate(short)[short], dim(short))
      unique(short[counts >= counts[, 2:1]])
    },
    table = function(quartets) {
      sums <- array_sums(blocks, quartets, input$known)
      table <- f4_table(sums)
      if (shares_blocks && any(table$n_blocks < length(sums$lengths))) {
        sums <- on_shared_blocks(sums)
        table <- f4_table(sums)
      }
      table <- with_support(table, blocks, list(quartets), input$known)
      add_exclusions(table, attr(blocks, "exclusions"), attr(sums, "exclusions"))
    }
  )
}

# Without the blocks that a cell lacks. A cell that lacks all is left to fail its own models.
on_shared_blocks <- function(sums) {
  used <- used_cells(sums)
  values <- cell_values(sums$numerators, used$chosen, length(sums$lengths))
  is_gap <- is.na(values)
  is_kept <- colSums(is_gap[rowMeans(is_gap) < 1, , drop = FALSE]) == 0
  if (!any(is_kept)) {
    fail("data", c(
      "No block has a value for every pair of the model.",
      i = "Leave out populations with few calls, or use {.code allsnps = TRUE}."
    ))
  }
  lost <- excluded_snps(sum(sums$lengths[!is_kept]), "in a block where a pair has no value")
  kept <- new_block_sums(
    values[, is_kept, drop = FALSE], sums$lengths[is_kept],
    cells = used$cells, factors = sums$factors
  )
  add_exclusions(kept, lost)
}

# The `input` and the `models` of admixtools' `f4blocks`: left by right by blocks.
open_f4_blocks <- function(f4blocks, target, given) {
  local_threads(given[["threads"]], calling_frame())
  names <- dimnames(f4blocks)
  bases <- names(names)[1:2]
  if (!is.numeric(f4blocks) || length(names) != 3 || !all(lengths(names)) ||
    sum(nzchar(bases)) < 2) {
    fail("argument", c(
      "{.arg f4blocks} must be an array of left by right populations by blocks.",
      i = "The names of its first two dimensions are the first left and the first right population."
    ))
  }
  sides <- lapply(1:2, function(side) as_utf8(c(bases[[side]], names[[side]])))
  known <- unique(unlist(sides))
  list(
    input = list(route = "f4", data = f4blocks, known = known, given = given),
    models = new_models(sides[1], sides[2], NULL, known, has_target = !is.null(target))
  )
}

given_source <- function(input) {
  blocks <- input$data
  list(gappy = integer, table = function(quartets) {
    at <- function(column, names) match(input$known[quartets[, column]], as_utf8(names))
    cells <- at(2, rownames(blocks)) + (at(4, colnames(blocks)) - 1L) * nrow(blocks)
    sums <- new_block_sums(blocks, lengths_of_blocks(blocks), cells = cbind(cells))
    f4_table(sums)
  })
}
