#' Check masked haplotypes for a pull towards other ancestries
#'
#' Tells whether other ancestries have leaked into the one that you keep. Miscalled tracts move an
#' admixed group away from its source in an [aspca()] plot, just as drift of its own would. For each
#' masked population, this measures the pull towards each other ancestry, says how much of the
#' group's offset it explains, and tests whether the calls are the cause.
#'
#' @section Reading the result:
#' * **A pull alone does not show that the calls are wrong.** A panel that lacks the true source
#'   gives one even with perfect calls.
#' * **If trimming shrinks the pull**, part of it comes from the ends of tracts or from short false
#'   tracts. Pass that `trim` to [aspca()]. If trimming enlarges it, it lies in the cores. Short
#'   tracts can also truly differ from long ones, after waves of admixture from different sources.
#' * **If the pull stays**, it comes from short tracts that the caller missed, from gene flow too
#'   old to call, or from the panel. The check can't tell which. All three move the group.
#' * **No pull does not show that the calls are right.** A caller errs where the alleles look like
#'   the kept ancestry, so its errors can cancel. Tracts that are a tenth wrong can have no pull.
#' * **A posterior threshold shifts the pull of right calls too**, as it chooses stretches by their
#'   alleles. Its rows show what it would do to a PCA, and are no evidence against the calls.
#' * **Related ancestries give wide errors.** If a caller can hardly tell two apart, it pushes each
#'   far from the other. Keep them together, as in `keep = c("A", "B")`.
#'
#' [ancestry_sources()] removes the pull, whatever its cause.
#'
#' @section Estimator:
#' As in [ancestry_sources()], the kept tracts are fitted as a mixture of sources and of one
#' reference for each other ancestry. That reference's weight is the `pull`, and may have either
#' sign. Each group has its own sources: by default, the five nearest unmasked populations among
#' those that are nearer to its kept tracts than to its other tracts.
#'
#' A poor panel pulls the ends of tracts and their cores alike, whereas a caller errs mostly at the
#' ends. So the calls are blamed only if a trim shifts the pull, by a paired \eqn{z} of 3 or more.
#'
#' @inheritParams mask_ancestry
#' @param outgroup Unmasked populations to use neither as a source nor for another ancestry. None is
#'   needed.
#' @param ... Passed to [mask_ancestry()], such as `allow_partial`.
#' @param sources,relative The populations of the kept ancestry, by either name. Those that have
#'   calls are masked, and are references all the same.
#' @param trim The trims to try, as in [mask_ancestry()], all in cM or all in base pairs. By default
#'   0.5, 1, 2 and 4 cM, or as many Mb without a genetic map. With 0, none is tried.
#' @param min_posterior The posterior thresholds to try, without trimming. By default 0.9 and 0.99
#'   if all calls have posteriors. For paths, they are looked for beside the calls.
#' @param blgsize The size of a jackknife block, as in [aspca()].
#' @return A tibble that prints its verdicts, with a row for each masked population (`pop`), other
#'   ancestry that it has (`from`) and mask:
#' * `trim`, `min_posterior`: the mask. The calls as they are have `"none"` and 0.
#' * `kept`: the share of the population's kept calls that the mask leaves.
#' * `pull`, `se`, `z`: the weight of the other ancestry. It is `NA` if nothing stands for that.
#' * `shift`, `shift_se`, `shift_z`: the pull of the calls as they are, less that under this mask.
#' * `offset`: the \eqn{f_2} from the tracts to the best mixture of the sources alone.
#' * `explained`: the share of the offset that all the group's pulls explain together. It is `NA`
#'   unless the offset or a pull is three standard errors from zero.
#' * `relative`, `proxy`: the nearest source, and the reference for the other ancestry. The proxy is
#'   `NA` for the group's own tracts.
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))
#'
#' # Miscall Harbor's short Stone tracts.
#' short <- startsWith(tracts$id, "Harbor") & tracts$end - tracts$start < 1e7
#' tracts$ancestry[short] <- "Forest"
#' leakage <- check_leakage(genotypes, tracts, keep = "Forest")
#' leakage
#' autoplot(leakage)
#' @export
check_leakage <- function(x, ancestry = NULL, keep, outgroup = NULL, pops = NULL, ...,
                          relative = NULL, sources = relative, trim = NULL, min_posterior = NULL,
                          blgsize = NULL, threads = NULL) {
  local_threads(threads)
  if (!is.null(sources)) sources <- distinct_names(sources, "sources")
  if (!is.null(outgroup)) outgroup <- distinct_names(outgroup, "outgroup")
  for (threshold in min_posterior) check_number(threshold, 0, 1, arg = "min_posterior")
  posteriors <- is.null(min_posterior) || any(min_posterior > 0)
  calls <- ancestry_from(ancestry %||% own_calls(x), posteriors)
  masked <- as_layer(mask_one_ancestry(x, calls, if (!missing(keep)) keep, pops, ...))
  if (all(calls$ancestries %in% as_text(keep))) {
    fail("argument", "{.arg keep} leaves no other ancestry to leak from.")
  }
  is_group <- masked$rows$masked & !masked$rows$pop %in% sources
  if (!any(is_group)) fail("data", "There is no group to check: all with calls are sources.")
  references <- leakage_references(masked, is_group, sources, outgroup)

  groups <- select_genotypes(masked, which(is_group))
  masking <- shared_masking(groups)
  calls <- masking$calls
  settings <- leakage_settings(trim %||% default_trims(groups, calls), min_posterior, calls)
  stricter <- Map(function(trim, min_posterior) {
    layer <- mask_again(groups, calls, masking$kept, if (trim != "none") trim, min_posterior)
    replace(layer, "mask", list(join_masks(groups$mask, layer$mask)))
  }, settings$trim[-1], settings$min_posterior[-1], USE.NAMES = FALSE)
  kept <- c(list(groups), stricter)
  others <- lapply(stats::setNames(nm = masking$others), mask_again, x = groups, calls = calls)
  rows <- leakage_table(references, kept, others, sources, blgsize)
  result <- tibble::tibble(rows[1:2], settings[rows$mask, ], rows[-(1:3)])
  design <- list(keep = masking$kept, trims = settings$trim)
  result <- tibble::new_tibble(result, design = design, class = "popgeom_leakage")
  add_exclusions(result, exclusions(masked))
}

# The rows that may be a source, or stand for another ancestry.
leakage_references <- function(x, is_group, sources, outgroup) {
  pop <- x$rows$pop
  match_known(sources, pop, "population")
  match_known(outgroup, pop[!is_group], "unmasked population")
  if (any(outgroup %in% sources)) fail("argument", "{.arg outgroup} can't be a source too.")
  is_reference <- !is_group & !is.na(pop) & !pop %in% outgroup
  if (!any(is_reference)) {
    fail("data", c(
      "The check needs a reference population of the kept ancestry, but the genotypes have none.",
      i = "Label the references with {.arg pops}, or add some with {.fn merge_genotypes}.",
      i = "Name those that have calls in {.arg sources}."
    ))
  }
  select_genotypes(x, which(is_reference))
}

default_trims <- function(x, calls) {
  has_map <- tryCatch(
    is.list(mask_rule("1 cM", 0, x$snps, calls)),
    popgeom_error_data = function(error) FALSE
  )
  paste(c(0.5, 1, 2, 4), if (has_map) "cM" else "Mb")
}

# The masks to try: the calls as they are, rising trims, then rising thresholds.
leakage_settings <- function(trim, min_posterior, calls) {
  # Among lengths with units, c() makes 0 a string.
  trim <- unname(unlist(trim[!trim %in% 0]))
  parsed <- lapply(trim, parse_trim)
  size <- vapply(parsed, `[[`, 0, "size")
  if (length(unique(vapply(parsed[size > 0], `[[`, NA, "genetic"))) > 1) {
    fail("argument", "{.arg trim} must be all in cM or all in bases.")
  }
  trims <- trim[match(sort(unique(size[size > 0])), size)]
  min_posterior <- min_posterior %||% if (!anyNA(calls$tracts$permille %||% NA)) c(0.9, 0.99)
  min_posterior <- sort(setdiff(unlist(min_posterior), 0))
  tibble::tibble(
    trim = c("none", trims, rep("none", length(min_posterior))),
    min_posterior = c(numeric(1 + length(trims)), min_posterior)
  )
}
