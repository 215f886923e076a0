# What both PCAs say of a PC that is not structure, and their tests for the arrays of a merge.

# Such as "PC2 is due to one region" and "PC4 to PC10 are within the noise", for those of `pcs`
# that are not structure.
kind_phrases <- function(fit, pcs = seq_along(fit$variance)) {
  kind <- replace(fit[["kind"]][pcs], pcs %in% pcs_between_sets(fit, pcs), "between sets")
  meanings <- kind_meanings(fit[["genotypes"]]$rows)
  vapply(intersect(kind, names(meanings)), function(each) {
    found <- sort(pcs[kind %in% each])
    runs <- lapply(split(found, found - seq_along(found)), function(run) {
      if (length(run) > 2) paste0("PC", range(run), collapse = " to ") else paste0("PC", run)
    })
    paste(toString(unlist(runs)), if (length(found) > 1) "are" else "is", meanings[[each]])
  }, "", USE.NAMES = FALSE)
}

# Only the causes that the genotypes' `rows` can have are named.
kind_meanings <- function(rows) {
  causes <- c(
    if (length(unique(row_sets(rows))) > 1) "the array", "missing calls",
    if (any(rows$masked)) "miscalled tracts"
  )
  c(
    noise = "within the noise", `few samples` = "due to few samples",
    `one region` = "due to one region", `masked only` = "found only among the masked rows",
    missingness = paste("tied to", paste(causes, collapse = " or ")),
    phasing = "due to phasing, and absent from the SNPs",
    `between sets` = "mostly between the merged sets, so perhaps due to their arrays"
  )
}

# A field of a fit's printout, or NULL.
kind_line <- function(fit) {
  phrases <- kind_phrases(fit)
  if (length(phrases)) paste(phrases, collapse = "; ")
}

# Sentences for the caption of a plot of `pcs`.
kind_caption <- function(fit, pcs) sprintf("%s.", kind_phrases(fit, pcs))

# The input of a merge from which each row came, or NULL.
row_sets <- function(rows) rows[["metadata"]][["set"]]

# For each point, a number for the sets that hold over a quarter of its rows. NULL if all are alike.
point_sets <- function(rows, point) {
  set <- row_sets(rows)[!is.na(point)]
  if (length(unique(set)) > 1) {
    set <- match(set, unique(set))
    counts <- rowsum(diag(max(set))[set, ], point[!is.na(point)])
    held <- do.call(paste, as.data.frame(counts > rowSums(counts) / 4))
    if (any(held != held[[1]])) match(held, unique(held))
  }
}

# The points that shape the axes of a merge: their `scores`, `mass`, `set` and `pop`, which is NA
# unless they are members of one. NULL for other fits.
merged_points <- function(fit) {
  set <- point_sets(fit[["genotypes"]]$rows, points_of_rows(fit))
  if (is.null(set)) {
    return(NULL)
  }
  is_masked <- is_masked_pca(fit)
  mass <- if (is_masked) fit$weights * fit$ploidy * fit$rows$fraction else 0 + fit$shapes_axes
  pop <- if (is_masked) fit$rows$pop else fit[["groups"]][fit$rows$pop] %||% (NA * mass)
  kept <- mass > 0
  scores <- fit$scores[kept, , drop = FALSE]
  list(scores = scores, mass = mass[kept], set = set[kept], pop = pop[kept])
}

# Of `pcs`, those of structure that lie mostly between sets which no population ties together.
# Their data cannot tell a difference of populations from one of arrays.
pcs_between_sets <- function(fit, pcs) {
  points <- merged_points(fit)
  if (is.null(points)) {
    return(integer())
  }
  variance <- function(group) {
    left <- about_means(points$scores[, pcs, drop = FALSE], points$mass, group)
    colSums(points$mass * left^2) / max(length(group) - length(unique(group)), 1)
  }
  tied <- join_batches(points$set, comparable_groups(points$pop, points$set))
  pcs[which(fit$kind[pcs] == "structure" & variance(tied) < variance(0L * tied) / 2)]
}

# Whether a PC's scores follow the `set` within populations.
follows_sets <- function(scores, mass, pop, set) {
  if (is.null(set)) {
    return(FALSE)
  }
  group <- comparable_groups(pop, set)
  follows_within(scores, mass, group, diag(max(set))[set, , drop = FALSE], join_batches(set, group))
}

# Points without a population are comparable only within their set.
comparable_groups <- function(pop, set) paste(pop, set * is.na(pop))

# The chance of a normal deviate beyond four standard errors, at which a trend counts as real.
trend_p_value <- 2 * stats::pnorm(-4)

# Whether scores follow the `covariates` within groups, and that trend makes most of the PC. The
# trend says nothing of the steps between `batches`.
follows_within <- function(scores, mass, group, covariates, batches = rep(1L, length(group))) {
  weighted <- function(x, group) sqrt(mass) * about_means(x, mass, group)
  within <- weighted(covariates, group)
  # A covariate that is constant within groups leaves only rounding errors.
  within[, colSums(within^2) < 1e-12 * sum(mass)] <- 0
  trend <- stats::.lm.fit(within, weighted(scores, group))
  df <- c(trend$rank, length(group) - length(unique(group)) - trend$rank)
  if (min(df) < 1) {
    return(FALSE)
  }
  terms <- seq_len(trend$rank)
  ratio <- (sum(trend$effects[terms]^2) / df[[1]]) / (sum(trend$residuals^2) / df[[2]])
  fitted <- covariates[, trend$pivot[terms], drop = FALSE] %*% trend$coefficients[terms]
  left <- scores - about_means(fitted, mass, batches)
  isTRUE(stats::pf(ratio, df[[1]], df[[2]], lower.tail = FALSE) < trend_p_value) &&
    sum(mass * left^2) < sum(mass * scores^2) / 2
}

# The columns of `x` less their weighted means in each group.
about_means <- function(x, mass, group) {
  group <- match(group, unique(group))
  x - (rowsum(mass * x, group) / c(rowsum(mass, group)))[group, , drop = FALSE]
}

# Rows that are together in either grouping are together.
join_batches <- function(a, b) {
  joined <- stats::ave(stats::ave(a, b, FUN = min), a, FUN = min)
  if (all(joined == a)) a else join_batches(joined, b)
}
