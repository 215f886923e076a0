#' Check masked haplotypes for miscalled ancestry
#'
#' Tracts that were given the wrong ancestry pull an admixed group away from its source in an
#' [aspca()] plot, as drift of its own would. This estimates, for each masked population, the share
#' of its kept alleles that come from each other ancestry, and how that share moves as tracts are
#' trimmed and uncertain calls are hidden.
#'
#' @section Estimator:
#' The test is the masked \eqn{f_4(T, R; O, C)}. \eqn{T} is the group's kept tracts, \eqn{R} a
#' `relative` of their source, and \eqn{C} the `outgroup`. \eqn{O} is the group's own tracts of the
#' other ancestry, so that ancestry needs no reference samples. Without leakage, \eqn{T} and \eqn{R}
#' are a clade and the \eqn{f_4} is zero, however far either has drifted. Leakage makes it positive.
#'
#' The leaked share is that \eqn{f_4} over its value for tracts that are all miscalled,
#' \eqn{f_3(O; R, C)}. Each uses the SNPs at which its populations have calls. Errors come from the
#' block jackknife, and a \eqn{z} of 3 or more counts as leakage.
#'
#' @section Reading the result:
#' * A share that falls with trimming comes from the ends of tracts or from short false tracts. One
#'   that falls with the threshold comes from calls that the caller doubted. Pass that `trim` or
#'   `min_posterior` to [aspca()].
#' * A share that stays comes from short tracts that the caller missed, or from gene flow into the
#'   source that is too old to call. The test can't tell these apart; both move the group.
#' * A negative \eqn{f_4} means that the clade does not hold: the relative has some of the other
#'   ancestry, or the kept tracts have some of the outgroup's. Choose other populations.
#' * Related ancestries stand in for each other, so their shares do not add up. The share is too
#'   low if the other tracts have drifted far since the admixture.
#'
#' @inheritParams mask_ancestry
#' @param outgroup An unmasked population that is equally related to the kept tracts' source and to
#'   the relative, and is far from the other ancestries: for West African tracts, say, Mbuti.
#' @param ... Passed to [mask_ancestry()], such as `references` and `allow_partial`.
#' @param relative An unmasked population of the kept ancestry. By default, the one with the lowest
#'   FST to each group's kept tracts.
#' @param trim The trims to try, as in [mask_ancestry()], all in cM or all in base pairs. By default
#'   0.5, 1, 2 and 4 cM, or as many Mb without a genetic map.
#' @param min_posterior The posterior thresholds to try, without trimming. By default 0.9 and 0.99
#'   if all calls have posteriors. For paths, they are looked for beside the calls.
#' @param blgsize The size of a jackknife block, as in [f2_from_geno()].
#' @return A tibble that prints its verdicts, with a row for each masked population (`pop`), other
#'   ancestry that it has (`from`) and mask:
#' * `trim`, `min_posterior`: the mask. The calls as they are have `"none"` and 0.
#' * `kept`: the share of the population's kept calls that the mask leaves.
#' * `est`, `se`, `z`: the \eqn{f_4}. It is `NA` if it rests on fewer than 20 blocks.
#' * `leaked`, `leaked_se`: the share of the remaining alleles that come from the other ancestry.
#'   It is `NA` unless the \eqn{f_3} is three standard errors above zero.
#' * `relative`: the population used.
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))
#' check_leakage(genotypes, tracts, keep = "Forest", outgroup = "Comet")
#'
#' # Miscall Harbor's short Stone tracts.
#' short <- startsWith(tracts$id, "Harbor") & tracts$end - tracts$start < 1e7
#' tracts$ancestry[short] <- "Forest"
#' leakage <- check_leakage(genotypes, tracts, keep = "Forest", outgroup = "Comet")
#' leakage
#' autoplot(leakage)
#' @export
check_leakage <- function(x, ancestry, keep, outgroup, pops = NULL, ..., relative = NULL,
                          trim = NULL, min_posterior = NULL, blgsize = 0.05, threads = NULL) {
  if (!is.null(relative)) check_string(relative)
  for (threshold in min_posterior) check_number(threshold, 0, 1, arg = "min_posterior")
  wants_posteriors <- is.null(min_posterior) || any(min_posterior > 0)
  calls <- ancestry_from(if (!missing(ancestry)) ancestry, wants_posteriors, threads)
  is_kept <- kept_ancestries(if (!missing(keep)) keep, NULL, calls$ancestries)[[1]]
  others <- calls$ancestries[!is_kept]
  if (!length(others)) fail("argument", "{.arg keep} leaves no other ancestry to leak from.")
  options <- list(...)
  is_masking <- rlang::names2(options) %in% names(formals(mask_ancestry))
  x <- rlang::exec(genotypes_from, x, pops, !!!options[!is_masking], threads = threads)
  options <- c(options[is_masking], list(threads = threads))

  masked <- label_unlabelled(rlang::exec(mask_ancestry, x, calls, keep, !!!options))
  references <- select_genotypes(masked, which(!masked$rows$masked))
  candidates <- candidate_relatives(references$rows$pop, if (!missing(outgroup)) outgroup, relative)
  settings <- leakage_settings(trim %||% default_trims(x, calls), min_posterior, calls)
  kept <- Map(function(trim, min_posterior) {
    trim <- if (trim != "none") trim
    mask_again(x, calls, keep, options, trim = trim, min_posterior = min_posterior)
  }, settings$trim, settings$min_posterior, USE.NAMES = FALSE)
  sources <- lapply(others, function(other) mask_again(x, calls, other, options))
  relatives <- nearest_relatives(kept[[1]], references, candidates, threads)
  rows <- leakage_table(kept, sources, references, relatives, outgroup, blgsize, threads)
  result <- tibble::tibble(rows[1], from = others[rows$source], settings[rows$mask, ], rows[-(1:3)])
  design <- list(keep = calls$ancestries[is_kept], outgroup = outgroup, trims = settings$trim)
  result <- tibble::new_tibble(result, design = design, class = "popgeom_leakage")
  add_exclusions(result, exclusions(masked))
}

# The masked rows alone, without the checks and warnings that the first mask has been through.
mask_again <- function(x, calls, keep, options, ...) {
  options$check_phase <- FALSE
  x <- suppressWarnings(
    rlang::exec(mask_ancestry, x, calls, keep, ..., !!!options),
    classes = "popgeom_warning_ancestry"
  )
  label_unlabelled(select_genotypes(x, which(x$rows$masked)))
}

label_unlabelled <- function(x) {
  x$rows$pop[is.na(x$rows$pop) & x$rows$masked] <- "Admixed"
  x
}

default_trims <- function(x, calls) {
  has_map <- tryCatch(
    is.list(with_genetic_map(parse_trim("1 cM"), x$snps, fit_calls(calls, x))),
    popgeom_error_data = function(error) FALSE
  )
  paste(c(0.5, 1, 2, 4), if (has_map) "cM" else "Mb")
}

# The masks to try: the calls as they are, rising trims, then rising thresholds.
leakage_settings <- function(trim, min_posterior, calls) {
  parsed <- lapply(trim, parse_trim)
  size <- vapply(parsed, `[[`, 0, "size")
  if (length(unique(vapply(parsed[size > 0], `[[`, NA, "genetic"))) != 1) {
    fail("argument", "{.arg trim} must have a length above zero, and all in cM or all in bases.")
  }
  trims <- trim[match(sort(unique(size[size > 0])), size)]
  min_posterior <- min_posterior %||% if (!anyNA(calls$tracts$permille %||% NA)) c(0.9, 0.99)
  min_posterior <- sort(setdiff(min_posterior, 0))
  tibble::tibble(
    trim = c("none", trims, rep("none", length(min_posterior))),
    min_posterior = c(numeric(1 + length(trims)), min_posterior)
  )
}

candidate_relatives <- function(pops, outgroup, relative) {
  pops <- unique(pops[!is.na(pops)])
  if (length(pops) < 2) {
    fail("data", c(
      "The check needs two unmasked populations, but the genotypes have {length(pops)}.",
      i = "It takes a relative of the kept ancestry, and an outgroup.",
      i = "Label the references with {.arg pops}, or add some with {.fn merge_genotypes}."
    ))
  }
  if (!rlang::is_string(outgroup) || identical(outgroup, relative)) {
    fail("argument", c(
      "{.arg outgroup} must name one population, other than the relative.",
      i = "It should be far from every ancestry of the calls. The references are {.val {pops}}."
    ))
  }
  match_known(c(outgroup, relative), pops, "unmasked population")
  relative %||% setdiff(pops, outgroup)
}

# For each population of `kept`, the candidate with the lowest FST to it.
nearest_relatives <- function(kept, references, candidates, threads) {
  groups <- unique(kept$rows$pop)
  targets <- layer_labels(1, groups)
  labels <- layer_labels(0, candidates)
  # A pair without an FST sorts last, and the notes on blocks come with the f4.
  distances <- suppressMessages(suppressWarnings(
    fst(stack_layers(list(references, kept)), targets, labels, threads = threads)
  ))
  distances <- distances[order(distances$est), ]
  candidates[match(distances$pop2[match(targets, distances$pop1)], labels)]
}

layer_labels <- function(layer, pop) paste(layer, pop)

# Several masks of the same genotypes as one object. Populations get their layer's number, from 0.
stack_layers <- function(layers) {
  sizes <- vapply(layers, nrow, 0L)
  masks <- Map(function(layer, before) {
    replace(layer$mask, "row", list(layer$mask$row + before))
  }, layers, cumsum(sizes) - sizes)
  x <- layers[[1]]
  x$mask <- do.call(Map, c(list(c), masks))
  x$rows <- do.call(rbind, lapply(layers, `[[`, "rows"))
  x$rows$pop <- layer_labels(rep(seq_along(layers) - 1, sizes), x$rows$pop)
  x
}

# The entries that the mask leaves to each population.
visible_calls <- function(x) {
  records <- sort(x$records)
  hidden <- findInterval(x$mask$to - 1L, records) - findInterval(x$mask$from - 1L, records)
  pop <- factor(x$rows$pop, unique(x$rows$pop))
  c(table(pop) * as.double(ncol(x)) - tapply(as.double(hidden), pop[x$mask$row], sum, default = 0))
}

# A row for each population, each mask in `sources` that leaves it something, and each in `kept`.
leakage_table <- function(kept, sources, references, relatives, outgroup, blgsize, threads) {
  groups <- unique(kept[[1]]$rows$pop)
  masks <- c(kept, sources)
  visible <- matrix(vapply(masks, visible_calls, numeric(length(groups))), length(groups))
  grid <- expand.grid(mask = seq_along(kept), source = seq_along(sources), pop = seq_along(groups))
  has_source <- visible[cbind(grid$pop, length(kept) + grid$source)] > 0
  grid <- grid[has_source & visible[grid$pop, 1] > 0, ]
  if (!nrow(grid)) fail("data", "No population has tracts of both the kept and another ancestry.")
  pop <- groups[grid$pop]
  quartets <- cbind(
    layer_labels(grid$mask, pop), layer_labels(0, relatives[grid$pop]),
    layer_labels(length(kept) + grid$source, pop), layer_labels(0, outgroup)
  )
  tibble::tibble(
    pop,
    source = grid$source, mask = grid$mask,
    kept = visible[cbind(grid$pop, grid$mask)] / visible[grid$pop, 1],
    leakage_estimates(stack_layers(c(list(references), masks)), quartets, blgsize, threads),
    relative = relatives[grid$pop]
  )
}

# For each row (T, R, O, C) of `quartets`, its f4 and the ratio of that to f3(O; R, C).
leakage_estimates <- function(x, quartets, blgsize, threads) {
  input <- open_route(x, list(blgsize = blgsize, threads = threads))
  plan <- direct_plan(input, matrix(match(quartets, input$known), ncol = 4))
  top <- sum_direct(plan, "f4")
  plan$options$apply_corr <- TRUE
  bottom <- sum_direct(plan, "f3", plan$quartets[, c(3, 2, 3, 4), drop = FALSE])
  by_block <- function(sums) even_out(sums$numerators / sums$n_snps, sums$n_snps, plan$full_lengths)
  f4 <- jackknife_sums(top, threads)
  share <- jackknife_ratio(by_block(top), by_block(bottom), plan$full_lengths)
  scale <- jackknife_sums(bottom, threads)
  # A jackknife of a few blocks gives large z by chance, and a ratio needs a clear denominator.
  has_f4 <- f4$n_blocks >= 20 & f4$se > 0
  has_share <- has_f4 & scale$est > leakage_z * scale$se
  where <- function(known, value) ifelse(known %in% TRUE, value, NA_real_)
  tibble::tibble(
    est = where(has_f4, f4$est), se = where(has_f4, f4$se), z = where(has_f4, f4$est / f4$se),
    leaked = where(has_share, share$est), leaked_se = where(has_share, share$se)
  )
}

leakage_z <- 3
