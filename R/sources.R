#' Which populations an ancestry comes from
#'
#' Tells which of your reference populations an ancestry came from. For each admixed group or
#' person, it fits that ancestry's tracts as a mixture of the `sources`. It gives each source's
#' weight, tests which is closest, and measures what the mixture leaves unexplained. It allows for
#' miscalled tracts.
#'
#' Give genotypes with their calls, or the result of [mask_ancestry()]: the answer is the same.
#' Unmasked genotypes without calls are fitted as whole genomes.
#'
#' @section Reading the result:
#' * **Weights** place the target among the sources that you offer. They are shares of descent only
#'   if the true sources are among those, and have not drifted much since. A source that has drifted
#'   gets too little. `print()` flags a weight whose 95% interval spans over 50 points.
#' * **The closest source** is named only if it leads every other by a \eqn{z} of 3. Sources that
#'   are nearly the same widen every interval, so give them one label.
#' * **A residual** well above 0 is the target's own drift, or a source that the panel lacks.
#'   Compare it with the \eqn{f_2} between the sources.
#' * **A pull** is the net weight of another ancestry in the tracts, and is taken off. It is not the
#'   share of miscalls. [check_leakage()] fits whole tracts, and so finds a somewhat different one.
#'
#' @section Estimator:
#' Let \eqn{t} be the target's allele frequencies, and \eqn{s_i} those of the references. The
#' weights \eqn{w_i} sum to 1, and minimise the \eqn{f_2} between \eqn{t} and \eqn{\sum w_i s_i}.
#' The references are the sources, whose weights are at least 0, and one population for each other
#' ancestry, whose weight is the pull and may have either sign. The sources' weights are then scaled
#' to sum to 1, and distances are measured from the target without the pull.
#'
#' Each reference's sampling noise is taken off (see [sample_ploidy()]), so a small panel is at no
#' disadvantage. The target's own drift and noise do not move the weights. Only autosomal SNPs at
#' which every reference has two alleles are used. Each counts as often as the target has alleles
#' there.
#'
#' Errors are those of the block jackknife, widened so that 1.96 of them give Student's 95%
#' interval. They are `NA` if the target's alleles fill fewer than about four blocks. A weight of 0
#' or 1 has an error too, which errs on the wide side. An error of 0.5, the largest, says that the
#' data can't tell that source from a mixture of the others.
#'
#' @section Miscalled tracts:
#' A caller errs where the alleles look like its own panel. That draws the weights towards the
#' panel, even with the pull taken off. Two steps guard against it, and `vignette("methods")`
#' derives them.
#'
#' * **Only the cores of tracts are fitted.** At each switch of ancestry, a haplotype loses a sixth
#'   of its mean tract length. At least two thirds of the alleles remain, and errors grow by about
#'   an eighth. Give `trim` to choose the length yourself.
#' * **Ancestries that are too close are fitted together**, unless you give `others`. If one tract's
#'   alleles can't tell two ancestries apart, the cores are as biased as the ends. The tracts of
#'   both are then fitted, with a pull for each of up to five references of the other ancestry. The
#'   weights hold if a mixture of those references matches it. If it has no references, the weights
#'   are those of both ancestries. `print()` says when this happens.
#'
#' Short tracts that the caller missed whole stay in the cores. Their bias is small, but can exceed
#' a standard error if the calls were made from only a few thousand SNPs. `vignette("performance")`
#' gives the coverage of the intervals.
#'
#' @section The other ancestries:
#' Each is represented by the unmasked population that is nearest to its tracts, in up to 500 of the
#' targets. If that population is even nearer to the kept tracts, the other ancestry's own tracts
#' take its place. In two cases a pull can't be taken off, and `print()` says so: the population is
#' one of the `sources`, or the tracts that take its place have two alleles at under half of the
#' SNPs.
#'
#' All masked targets must keep the same ancestry. A mask that was saved without its calls, by an
#' earlier popgeom, shows all other ancestries as one; mask again to tell them apart.
#'
#' @inheritParams aspca
#' @param ... Passed to [mask_ancestry()], such as `min_posterior`.
#' @param trim How much to hide at each switch, as in [mask_ancestry()], in place of the default
#'   cores. With 0, whole tracts are fitted; this also works for genotypes that are masked already.
#' @param sources The populations to mix: at least two, and with the other ancestries at most 64
#'   (63 on haplotypes). Those that have calls are masked to the kept ancestry, and are references
#'   all the same.
#' @param target The populations or samples to fit. By default, every masked population that is no
#'   reference; or, if none is masked, every population that is none. Samples of one population are
#'   pooled, under a name like `"3 of Harbor"`, unless `rows = "individual"`.
#' @param rows Whether to fit each `"population"` or each `"individual"`.
#' @param others The populations that stand for the other ancestries. By default they are found
#'   from the tracts. With `FALSE`, no pull is removed.
#' @param markers `"haplotypes"` fits the alleles of short windows, as in [aspca()], and needs
#'   phased data. Distances and `n` are then those of these markers, and can't be set beside those
#'   of SNPs.
#' @param blgsize The size of a jackknife block, as in [aspca()]. For individuals, neighbouring
#'   blocks are joined into 100.
#' @return A tibble that prints a summary, with a row for each `target` and `source`:
#' * `weight`, `se`: the source's share of the mixture.
#' * `closest`: whether the source is the one with the lowest \eqn{f_2} to the target.
#' * `excess`, `excess_se`, `z`, `p`: how much higher its \eqn{f_2} is than the closest one's, and
#'   the paired, two-sided test of that. `z` and `p` are `NA` for the closest.
#' * `residual`, `residual_se`: the \eqn{f_2} from the target to its mixture. It is `NA` for a
#'   target that never has two independent alleles at a SNP. Where ancestries are fitted together,
#'   it is that of their joint tracts.
#' * `n`: the number of SNPs used. For individuals, `pop` is their population.
#'
#' `attr(, "pulls")` has a row for each `target` and other ancestry (`from`): its `reference` (`NA`
#' for the tracts themselves), `pull` and `se`.
#' @seealso [autoplot.popgeom_sources()], `vignette("sources")`
#' @examples
#' genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
#' calls <- read_ancestry(popgeom_example("msp"))
#' forest <- c("Alder", "Cedar", "Fir", "Willow")
#' ancestry_sources(genotypes, calls, keep = "Forest", sources = forest)
#'
#' # Whole genomes
#' ancestry_sources(genotypes, sources = c("Alder", "Fir", "Granite"), target = "Harbor")
#' @export
ancestry_sources <- function(x, ancestry = NULL, keep = NULL, pops = NULL, ..., sources,
                             target = NULL, rows = c("population", "individual"), others = NULL,
                             markers = c("snps", "haplotypes"), trim = NULL, keepsnps = NULL,
                             blgsize = NULL, threads = NULL, transitions = TRUE,
                             transversions = TRUE) {
  local_threads(threads)
  is_individual <- check_choice(rows, c("population", "individual")) == "individual"
  markers <- check_choice(markers, c("snps", "haplotypes"))
  check_flag(transitions)
  check_flag(transversions)
  sources <- check_sources(if (!missing(sources)) sources)
  others <- check_others(others)

  x <- as_layer(masked_for_sources(x, ancestry, keep, pops, trim, others, ...))
  x <- choose_snps(x, keepsnps, TRUE, transitions, transversions)
  if (!ncol(x)) fail("data", "No SNP is left: see {.arg keepsnps} and the kinds of SNP.")
  is_target <- target_rows(x$rows, target, sources, others, is_individual)
  is_masked <- is_target & x$rows$masked
  masking <- if (any(is_masked) && is.null(others)) {
    shared_masking(select_genotypes(x, which(is_masked)))
  }
  pulls <- if (!is.null(masking)) {
    find_pulls(x, is_target, masking, sources)
  } else {
    list(from = as.character(others), label = layer_labels(0, others))
  }
  parts <- partial_targets(x$rows, is_target, is_pooled = length(target) & !is_individual)
  targets <- target_tracts(x, is_target, parts, masking, pulls$unresolved, is.null(trim))
  is_removed <- !is.na(pulls$label) & !pulls$label %in% layer_labels(0, sources)
  together <- unique(pulls$label[pulls$from %in% pulls$unresolved])
  removed <- union(together, pulls$label[is_removed])
  references <- select_genotypes(x, which(x$rows$pop %in% c(sources, stats::na.omit(
    reference_names(removed)
  ))))
  stacked <- stack_layers(c(list(references, targets), pulls$layers))
  unused <- setdiff(layer_labels(seq_along(pulls$layers) + 1, "tracts"), removed)
  stacked <- drop_rows(stacked, stacked$rows$pop %in% unused, "unused")
  blank <- if (markers == "haplotypes") blank_population
  if (markers == "haplotypes") stacked <- mixing_markers(stacked)

  plan <- mixture_plan(stacked, blgsize, if (is_individual) 100 else 1000)
  units <- target_units(plan$grouping$genotypes$rows, is_individual)
  fits <- fit_mixtures(
    plan, units$of_row, layer_labels(0, sources), c(removed, blank), length(together)
  )
  fits$pull <- lapply(fits$pull, function(values) values[seq_along(removed), , drop = FALSE])
  if (!any(fits$n_snps > 0)) {
    labels <- c(sources, pulls$from[match(removed, pulls$label)])
    fail_no_mixture(plan, c(layer_labels(0, sources), removed), labels)
  }
  design <- list(keep = masking$kept %||% kept_names(x$rows, is_masked), parts = parts)
  add_exclusions(new_sources(fits, units, sources, pulls, removed, design), exclusions(x))
}

distinct_names <- function(x, arg) {
  check_names(x, arg = arg)
  unique(as_text(x))
}

check_sources <- function(sources) {
  if (!is.null(sources)) sources <- distinct_names(sources, "sources")
  if (length(sources) < 2) {
    fail("argument", "{.arg sources} must name two or more populations to choose from.")
  }
  sources
}

# NULL if they are to be found.
check_others <- function(others) {
  if (isFALSE(others)) {
    return(character())
  }
  if (!is.null(others) && !isTRUE(others)) distinct_names(others, "others")
}

# Populations in `others` stay whole.
masked_for_sources <- function(x, ancestry, keep, pops, trim, others, ..., references = NULL) {
  if (is.null(ancestry) && is.null(keep)) {
    if (parse_trim(trim)$size > 0 || length(references)) {
      fail("argument", "{.arg {if (length(references)) 'references' else 'trim'}} needs
        {.arg ancestry}, the calls to mask by.")
    }
    return(genotypes_as_they_are(x, pops, ...))
  }
  calls <- ancestry_from(ancestry %||% own_calls(x), isTRUE(list(...)[["min_posterior"]] > 0))
  mask_one_ancestry(x, calls, keep, pops, ..., trim = trim, references = c(references, others))
}

kept_names <- function(rows, is_masked) {
  kept <- unique(rows[["kept"]][is_masked])
  if (length(kept) == 1 && !is.na(kept)) strsplit(kept, "+", fixed = TRUE)[[1]]
}

# By row, whether it belongs to a target.
target_rows <- function(rows, target, sources, others, is_individual) {
  match_known(c(sources, others), rows$pop, "population")
  if (any(others %in% sources)) {
    fail("argument", "{.val {intersect(others, sources)}} can't be in {.arg sources} and
      {.arg others}.")
  }
  is_reference <- rows$pop %in% c(sources, others)
  if (is.null(target)) {
    is_target <- !is_reference & (is_individual | !is.na(rows$pop))
    if (any(is_target & rows$masked)) is_target <- is_target & rows$masked
  } else {
    target <- distinct_names(target, "target")
    match_known(target, c(rows$pop, rows$id), "population or sample")
    is_target <- rows$pop %in% target | rows$id %in% target
  }
  if (any(is_target & is_reference)) {
    fail("argument", c(
      "A target can't be part of a reference: {.val {rows$pop[is_target & is_reference][1]}}.",
      i = "To test a few of its samples against the rest, give those a label of their own."
    ))
  }
  if (!any(is_target)) fail("data", "There is no target: every population is a reference.")
  is_target
}

# By id, a name for each sample whose population is a target only in part: its own if it is alone,
# or else one like "3 of Harbor".
partial_targets <- function(rows, is_target, is_pooled) {
  part <- rows[is_pooled & is_target & rows$pop %in% rows$pop[!is_target], c("id", "pop")]
  part <- part[!duplicated(part) & !is.na(part$pop), ]
  n <- c(table(part$pop))[part$pop]
  stats::setNames(ifelse(n == 1, part$id, paste(n, "of", part$pop)), part$id)
}

target_labels <- function(rows, parts) {
  ifelse(rows$id %in% names(parts), parts[rows$id], rows$pop)
}

# The targets under their names, with the alleles that are to be fitted.
target_tracts <- function(x, is_target, parts, masking, unresolved, only_cores) {
  targets <- select_genotypes(x, which(is_target))
  labels <- target_labels(targets$rows, parts)
  targets$rows$pop <- replace(labels, is.na(labels), "Unlabelled")
  if (length(unresolved)) {
    rule <- mask_rule(masking$trim, masking$min_posterior, x$snps, masking$calls)
    rows <- which(targets$rows$masked)
    targets$mask <- hidden_ranges(targets, rows, masking$calls, c(masking$kept, unresolved), rule)
  }
  if (only_cores) tract_cores(targets) else targets
}

# The targets of a stack whose layer 1 holds them: each row's number, `of_row`, and their `table`.
target_units <- function(rows, is_individual) {
  at <- which(startsWith(rows$pop, "1 "))
  pop <- substring(rows$pop[at], 3)
  key <- if (is_individual) sample_numbers(rows)[at] else pop
  is_first <- !duplicated(key)
  table <- list(target = pop[is_first])
  if (is_individual) {
    # Ancestries side by side have the same ids.
    id <- rows$id[at][is_first]
    if (anyDuplicated(id)) id <- paste(id, table$target)
    table <- list(target = id, pop = table$target)
  }
  list(of_row = replace(rep(NA_integer_, nrow(rows)), at, match(key, key[is_first])), table = table)
}

new_sources <- function(fits, units, sources, pulls, removed, design) {
  by_target <- function(values) rep(values, each = length(sources))
  excess <- lapply(fits$excess, c)
  closest <- excess$est == 0
  z <- replace(z_scores(excess), closest, NA)
  table <- c(lapply(units$table, by_target), list(
    source = rep_len(sources, length(z)),
    weight = pmin(pmax(c(fits$weight$est), 0), 1), se = pmin(student_errors(fits$weight), 0.5),
    closest = closest, excess = excess$est, excess_se = student_errors(excess), z = z,
    p = p_values(z), residual = by_target(c(fits$residual$est)),
    residual_se = by_target(student_errors(fits$residual)), n = by_target(fits$n_snps)
  ))
  # Ancestries with one stand-in have one pull.
  from <- vapply(removed, function(label) toString(pulls$from[pulls$label %in% label]), "")
  n_targets <- length(fits$n_snps)
  found <- tibble::tibble(
    target = rep(units$table$target, each = length(removed)), from = rep(unname(from), n_targets),
    reference = rep(reference_names(removed), n_targets),
    pull = c(fits$pull$est), se = student_errors(fits$pull)
  )
  is_left <- !pulls$label %in% removed
  left <- stats::setNames(reference_names(pulls$label[is_left]), pulls$from[is_left])
  design <- c(design, list(left = left, n_sources = length(sources), unresolved = pulls$unresolved))
  tibble::new_tibble(table, pulls = found, design = design, class = "popgeom_sources")
}
