# The statistics of check_leakage(). All of a group's masks are fitted in one pass.

# From this z on, a pull, a shift, an offset or a residual is taken as real. Chance gives it once in
# 370 tests, and one result holds dozens.
clear_z <- 3

# The nearest reference is a source if its f2 is under this share of that to the other ancestries'.
own_f2_share <- 1 / 2

# The entries that the mask leaves to each population.
visible_calls <- function(x) {
  records <- sort(x$records)
  hidden <- findInterval(x$mask$to - 1L, records) - findInterval(x$mask$from - 1L, records)
  pop <- in_order(x$rows$pop)
  c(table(pop) * as.double(ncol(x)) - tapply(as.double(hidden), pop[x$mask$row], sum, default = 0))
}

# A row for each group, each of the `others` that it has, and each mask of the `kept` tracts.
leakage_table <- function(references, kept, others, sources, blgsize) {
  x <- keep_autosomes(stack_layers(c(list(references), kept, unname(others))))
  visible <- visible_calls(x)
  groups <- unique(kept[[1]]$rows$pop)
  of_others <- length(kept) + seq_along(others)
  distances <- tract_distances(
    x, c(outer(c(1, of_others), groups, layer_labels)),
    layer_labels(0, unique(references$rows$pop))
  )
  plan <- mixture_plan(x, blgsize)
  rows <- lapply(groups, function(pop) {
    masks <- layer_labels(seq_along(kept), pop)
    tracts <- stats::setNames(layer_labels(of_others, pop), names(others))
    tracts <- tracts[visible[tracts] > 0]
    if (!length(tracts) || visible[[masks[[1]]]] == 0) {
      return(NULL)
    }
    roles <- choose_roles(distances, masks[[1]], tracts, sources)
    found <- group_pulls(plan, masks, roles)
    tibble::tibble(
      pop,
      found[1:2],
      kept = unname(visible[masks] / visible[[masks[[1]]]])[found$mask], found[-(1:2)]
    )
  })
  if (!length(unlist(rows))) {
    fail("data", "No population has tracts of both the kept and another ancestry.")
  }
  do.call(rbind, rows)
}

# For one group's `kept` and other `tracts`: its `sources`, the nearest first; and for each other
# ancestry, `from`, its `proxy` or NA. Ancestries with the same proxy count as one.
choose_roles <- function(distances, kept, tracts, sources) {
  f2 <- distances$f2
  nearest <- colnames(f2)[order(f2[kept, ])]
  if (is.null(sources)) {
    sources <- own_references(f2[c(kept, tracts), , drop = FALSE], kept)
    # Drift can put the kept tracts far from every reference, their own too.
    theirs <- apply(f2[tracts, , drop = FALSE], 1, which.min)
    is_own <- min(f2[kept, ]) < own_f2_share * min(f2[kept, theirs])
    if (is_own) sources <- union(nearest[[1]], sources)
    sources <- utils::head(sources, most_own_references)
  } else {
    sources <- intersect(nearest, layer_labels(0, sources))
  }
  proxy <- stand_ins(distances, kept, tracts)
  proxy[proxy %in% sources | !length(sources)] <- NA
  first <- ifelse(is.na(proxy), seq_along(proxy), match(proxy, proxy))
  from <- vapply(split(names(tracts), first), paste, "", collapse = " + ", USE.NAMES = FALSE)
  list(sources = sources, from = from, proxy = proxy[unique(first)])
}

group_pulls <- function(plan, masks, roles) {
  rows <- tibble::tibble(
    from = rep(roles$from, each = length(masks)), mask = rep(seq_along(masks), length(roles$from)),
    pull = NA_real_, se = NA_real_, z = NA_real_, shift = NA_real_, shift_se = NA_real_,
    shift_z = NA_real_, offset = NA_real_, explained = NA_real_,
    relative = as.character(reference_names(roles$sources[1])),
    proxy = rep(as.character(reference_names(roles$proxy)), each = length(masks))
  )
  proxies <- roles$proxy[!is.na(roles$proxy)]
  if (!length(proxies)) {
    return(rows)
  }
  target <- match(plan$grouping$genotypes$rows$pop, masks)
  fits <- fit_mixtures(plan, target, roles$sources, proxies, with_deviations = TRUE)
  shifts <- pull_shifts(fits$pull)
  found <- list(
    pull = fits$pull$est, se = student_errors(fits$pull), z = z_scores(fits$pull),
    shift = shifts$est, shift_se = student_errors(shifts), shift_z = z_scores(shifts)
  )
  is_known <- rep(!is.na(roles$proxy), each = length(masks))
  rows[is_known, names(found)] <- lapply(found, function(values) {
    c(t(matrix(values, length(proxies))))
  })
  rows$relative <- reference_names(roles$sources[order(fits$excess$est[, 1])[[1]]])
  rows$offset <- fits$offset$est[rows$mask]
  rows$explained <- explained_shares(fits, found$z)[rows$mask]
  rows
}

# The first target's pulls less each target's, with the errors of these paired differences.
pull_shifts <- function(pulls) {
  first <- c(row(pulls$est))
  deviations <- pulls$deviations[, first, drop = FALSE] - pulls$deviations
  errors <- errors_of_deviations(deviations)
  is_known <- !is.na(pulls$se[first] + c(pulls$se)) & c(col(pulls$est)) > 1
  list(
    est = ifelse(c(col(pulls$est)) > 1, pulls$est[first] - c(pulls$est), NA),
    se = ifelse(is_known, errors$se, NA_real_), df = pmin(errors$df, c(pulls$df))
  )
}

# What is left of an offset may be estimated below zero, and then counts as none.
explained_shares <- function(fits, pull_z) {
  left <- c(fits$residual$est) * (1 - colSums(fits$pull$est))^2
  gain <- pmax(c(fits$offset$est) - left, 0)
  z <- rbind(abs(pull_z), z_scores(fits$offset))
  ifelse(colSums(z >= clear_z, na.rm = TRUE) > 0, gain / (gain + pmax(left, 0)), NA_real_)
}
