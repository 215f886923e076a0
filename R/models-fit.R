# Fits of a set of models (R/models.R) to their f4 (R/models-f4.R), and the tests on them.

# In the order of pg_fit_outcome.
fit_outcomes <- c("fitted", "dependent row", "dependent column", "singular")

# By how many standard errors neighbouring blocks must agree before that widens a weight's error
# (pg_long_run_variance). It is low, as a target is admixed by hypothesis.
weight_tract_evidence <- 1

# The tables of this many f4 take about 1 GB at 700 blocks.
most_table_cells <- 30000

#' Fit the models, group by group
#'
#' @param fits_of From the models' numbers of rows: the `n_fits`, `dropped` and `ranks` of
#'   pg_models, and each fit's `n_dropped`.
#' @param finish Takes the result of fit_group(), and gives a list of columns with a value for each
#'   model of the group. Those of a model that has a problem are not used.
#' @return Those columns for all models, with NA or NULL for those that have a `problem`.
#' @noRd
fit_models <- function(input, models, fits_of, finish, constrained = FALSE, in_full = FALSE) {
  check_flag(constrained)
  problem <- models$problem
  ids <- which(is.na(problem))
  if (!length(ids)) report_problems(problem)
  entries <- model_cells(models, ids)
  source <- f4_source(input, entries$quartets)
  sizes <- integer(length(problem))
  sizes[ids] <- (models$n_left[ids] - 1L) * (models$n_right[ids] - 1L)
  ends <- cumsum(sizes)
  fit_some <- function(some) {
    cells <- entries$cells
    if (length(some) < length(ids)) cells <- cells[ragged_positions(sizes, some, ends)]
    used <- if (length(some) < length(ids)) unique(cells) else seq_len(nrow(entries$quartets))
    if (length(used) > most_table_cells) {
      halves <- split(some, seq_along(some) > length(some) / 2)
      return(do.call(c, lapply(halves, fit_some)))
    }
    quartets <- entries$quartets[used, , drop = FALSE]
    table <- if (length(problem) == 1) source$table(quartets) else try_table(source, quartets)
    if (is.character(table)) {
      return(list(list(ids = some, problem = rep(table, length(some)))))
    }
    group <- list(ids = some, table = table, quartets = quartets, cells = cells)
    if (length(some) < length(ids)) group$cells <- match(cells, used)
    group <- fit_group(group, models, fits_of, constrained, in_full)
    list(c(group[c("ids", "problem")], list(columns = finish(group))))
  }
  groups <- if (length(ids) > 1) split(ids, group_by_pops(models, source$gappy())[ids])
  parts <- if (length(groups) > 1) {
    shown <- cli::cli_progress_along(groups, "Fitting models")
    do.call(c, lapply(shown, function(group) fit_some(groups[[group]])))
  } else {
    fit_some(ids)
  }
  gather <- function(parts, name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  problem[gather(parts, "ids")] <- gather(parts, "problem")
  report_problems(problem)
  parts <- unname(Filter(function(part) length(part$columns), parts))
  at <- replace(match(seq_along(problem), gather(parts, "ids")), !is.na(problem), NA)
  c(lapply(join_by_name(lapply(parts, `[[`, "columns")), `[`, at), list(problem = problem))
}

# A group that has no SNPs fails alone.
try_table <- function(source, quartets) {
  tryCatch(source$table(quartets), popgeom_error_data = function(error) {
    cli::ansi_strip(paste(c(error$message, error$body), collapse = " "))
  })
}

report_problems <- function(problem) {
  failed <- which(!is.na(problem))
  if (!length(failed)) {
    return()
  }
  if (length(problem) == 1) fail("data", c("Can't fit the model.", x = "{problem}"))
  example <- c(x = "Model {failed[[1]]}: {problem[[failed[[1]]]]}")
  if (length(failed) == length(problem)) fail("data", c("Can't fit any of the models.", example))
  warn("model", c("{count_of(length(failed), 'model')} of {length(problem)} gave NA.", example))
}

# Adds to the `group` the models' sizes `a` and `b`, their `first` fits, the `fits` and `problem`.
fit_group <- function(group, models, fits_of, constrained, in_full) {
  a <- group$a <- models$n_left[group$ids] - 1L
  b <- group$b <- models$n_right[group$ids] - 1L
  asked <- fits_of(a)
  args <- c(group$table[c("est", "n_blocks", "jackknife", "sandwich")], asked, list(
    a = a, b = b, most_a = max(a), most_b = max(b), cells = group$cells - 1L, in_full = in_full,
    constrained = constrained && models$has_target, evidence = weight_tract_evidence
  ))
  fits <- .Call(C_fit_models, core_job("Fitting models"), args)
  of_fits <- function(values) rep.int(values, asked$n_fits)
  fits$rank <- asked$ranks
  fits$n <- of_fits(fits$n_blocks) - 1
  fits$free_dof <- (of_fits(a) - asked$n_dropped - fits$rank) * (of_fits(b) - fits$rank)
  fits$dof <- fits$free_dof + fits$n_bound
  fits$spare <- spare_blocks(fits$n, fits$dof, group$table$unevenness)
  fits$p <- model_p(fits, group$table$unevenness)
  fits$feasible <- colSums(fits$weights < 0, na.rm = TRUE) == 0
  fits$feasible[colSums(!is.na(fits$weights)) == 0] <- NA
  group$first <- cumsum(asked$n_fits) - asked$n_fits + 1L
  group$fits <- fits
  group$problem <- fit_problems(group, models)
  group
}

#' The degrees of freedom that a fit leaves to its covariance
#'
#' @param unevenness Kish's design effect of the blocks' sizes. The fit leans on the large blocks,
#'   so each degree of freedom uses up this many. That is a rule of thumb, checked by simulation.
#' @noRd
spare_blocks <- function(n, dof, unevenness) pmax(n - dof * unevenness, (n - dof) / 2)

# The sandwich takes a misfit, times the spread of the blocks' sizes, for noise. Its statistic thus
# has a ceiling, which few and very unequal blocks put below the critical value. The jackknife's
# chi-square has none, and is too high by at most `unevenness`. It gets this share of the level.
jackknife_level <- 1 / 100

model_p <- function(fits, unevenness) {
  by_jackknife <- added_p(fits$chisq / unevenness, fits$dof, fits$spare + fits$dof)
  pmin(added_p(fits$statistic, fits$dof, fits$n), by_jackknife / jackknife_level)
}

#' The p-value of a statistic, or of what it adds to that of a model that contains it
#'
#' A covariance from `n` + 1 blocks makes the statistic Hotelling's T-squared, not a chi-square. The
#' nested test is Rao's (1948) for additional information.
#' @noRd
added_p <- function(statistic, dof, n, wider_statistic = 0, wider_dof = 0) {
  added <- dof - wider_dof
  added[added < 1] <- NA
  rest <- n - dof + 1
  rest[rest < 1] <- NA
  ratio <- (statistic - wider_statistic) / (n + wider_statistic) * rest / added
  stats::pf(ratio, added, rest, lower.tail = FALSE)
}

fit_problems <- function(group, models) {
  problem <- rep(NA_character_, length(group$ids))
  table <- group$table
  is_empty <- !is.finite(table$est) | table$n_snps < fewest_snps
  if (any(is_empty)) {
    at <- which(is_empty[group$cells])
    pops <- matrix(models$known[group$quartets], ncol = 4)
    text <- sprintf(
      "f4(%s, %s; %s, %s) has under %d SNPs. Leave out populations with few calls, or join them.",
      pops[, 1], pops[, 2], pops[, 3], pops[, 4], fewest_snps
    )
    model <- rep.int(seq_along(problem), group$a * group$b)
    problem <- add_problem(problem, model[at], text[group$cells[at]])
  }
  fits <- group$fits
  outcome <- fit_outcomes[fits$outcome[group$first] + 1]
  n_needed <- (group$a - fits$rank[group$first]) * group$b + 1
  at <- which(outcome == "singular" & fits$n_blocks < n_needed)
  problem <- add_problem(problem, at, sprintf(
    "The covariance is singular: %d right populations need %d blocks, and the model has %d. %s",
    group$b[at] + 1L, n_needed[at], fits$n_blocks[at],
    "Use fewer right populations, more SNPs or a smaller `blgsize`."
  ))
  for (side in c("right", "left")) {
    at <- which(outcome == c(left = "dependent row", right = "dependent column")[[side]])
    n <- models[[paste0("n_", side)]]
    problem <- add_problem(problem, at, sprintf(
      "The covariance is singular: %s is a copy or an exact mixture of other %s populations. %s",
      quoted(models$known[models[[side]][
        (cumsum(n) - n)[group$ids[at]] + fits$culprit[group$first[at]] + 2
      ]]), side, "Leave it out."
    ))
  }
  add_problem(problem, which(outcome != "fitted"), paste(
    "The covariance is singular: too few blocks vary, or populations share their samples.",
    "Use fewer right populations, or more SNPs."
  ))
}

# One fit of each model: admixtools' columns of qpadm_p(), and `weights` if wanted.
fit_briefly <- function(input, models, constrained = FALSE, rank = NULL, with_weights = FALSE) {
  fits_of <- function(a) {
    ranks <- if (is.null(rank)) a - 1L else rep(as.integer(rank), length(a))
    list(n_fits = rep(1L, length(a)), dropped = 0L * a, n_dropped = 0L, ranks = ranks)
  }
  fit_models(input, models, fits_of, constrained = constrained, finish = function(group) {
    fits <- group$fits
    columns <- list(
      f4rank = as.double(fits$rank), dof = as.double(fits$dof), chisq = fits$chisq, p = fits$p,
      feasible = fits$feasible
    )
    if (with_weights) columns$weights <- asplit(fits$weights, 2)
    columns
  })
}
