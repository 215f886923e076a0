# The full result of a model, in admixtools' shape.

# As tibble::new_tibble(), whose checks would take most of a batch's time.
bare_tibble <- function(columns, class = NULL) {
  attributes(columns) <- list(
    names = names(columns), class = c(class, "tbl_df", "tbl", "data.frame"),
    row.names = c(NA, -length(columns[[1]]))
  )
  columns
}

#' The fits of a full result for a model of `a` rows
#'
#' With a target, these are each subset of the sources, the lower ranks, and the sources alone.
#' The first is the model itself.
#' @noRd
full_fits <- function(a, has_target) {
  is_out <- matrix(FALSE, 1, a)
  if (has_target) {
    is_out <- outer(seq_len(2^a - 1) - 1, 2^(a - seq_len(a)), `%/%`) %% 2 == 1
    is_out <- is_out[order(row_totals(is_out)), , drop = FALSE]
  }
  wt <- row_totals(is_out)
  lower <- rev(seq_len(a - 1)) - 1
  alone <- rep(1, has_target && a > 1)
  fits <- list(
    n_fits = length(wt) + length(lower) + length(alone),
    dropped = c(is_out %*% 2^seq_len(a), 0 * lower, alone), n_dropped = c(wt, 0 * lower, alone),
    ranks = c(a - 1 - wt, lower, alone * (a - 2))
  )
  list(
    asked = lapply(fits, as.integer), wt = wt, by_rank = c(1, length(wt) + seq_along(lower)),
    pat = do.call(paste0, lapply(seq_len(a), function(i) as.integer(is_out[, i])))
  )
}

# `results`, a list of them, and each model's `problem`.
fit_fully <- function(input, models, constrained, with_f4) {
  layouts <- list()
  for (a in unique(models$n_left[is.na(models$problem)] - 1L)) {
    layouts[[a]] <- full_fits(a, models$has_target)
  }
  fits_of <- function(a) join_by_name(lapply(layouts[a], `[[`, "asked"))
  left <- side_names(models, "left")
  right <- side_names(models, "right")
  fit_models(input, models, fits_of, constrained = constrained, in_full = TRUE, function(group) {
    sizes <- group$a * group$b
    group$cells <- split_runs(group$cells, sizes)
    list(results = lapply(seq_along(sizes), function(i) {
      if (is.na(group$problem[[i]])) {
        id <- group$ids[[i]]
        model <- list(left = left[[id]], right = right[[id]], has_target = models$has_target)
        new_qpadm(model, group, i, layouts[[group$a[[i]]]], with_f4, input$route == "genotypes")
      }
    }))
  })
}

# For model `i` of the `group`.
new_qpadm <- function(model, group, i, layout, with_f4, with_counts) {
  fits <- group$fits
  rows <- seq_len(group$a[[i]])
  at <- group$first[[i]] - 1L + seq_len(layout$asked$n_fits)
  cells <- group$cells[[i]]
  weights <- fits$weights[rows, at[[1]]]
  result <- list(f4_var_rcond = fits$rcond[[i]], f4_var_singular_loadings = NULL)
  about <- list(
    left = model$left, right = model$right, misfit = fits$misfit[seq_along(model$right), i],
    n_snps = range(group$table$n_snps[cells]), n_blocks = fits$n_blocks[[i]]
  )
  if (model$has_target) {
    se <- widened_errors(fits$se[rows, i], fits, at[[1]])
    result$weights <- bare_tibble(list(
      target = rep(model$left[[1]], length(rows)), left = model$left[-1], weight = weights,
      se = se, z = weights / se
    ))
    if (length(rows) > 1) about$alike <- alike_sources(model$left[-1], fits, at[[length(at)]])
  }
  if (with_f4) result$f4 <- model_f4(model, group$table, cells, weights, with_counts)
  result$rankdrop <- rank_table(fits, at[layout$by_rank])
  if (model$has_target) {
    result$popdrop <- subset_table(fits, at[seq_along(layout$wt)], layout, model$left[-1])
  }
  structure(
    result,
    class = "popgeom_qpadm", about = about, exclusions = attr(group$table, "exclusions")
  )
}

#' Errors such that 1.96 of them on either side make a 95% interval
#'
#' Weights that are fitted under an estimated covariance vary more than it says, by the factor of
#' Rao's (1967) growth-curve model, and follow Student's law. The factor is for chance misfit, so
#' that of a rejected model counts only up to the critical value.
#' @noRd
widened_errors <- function(se, fits, at) {
  n <- fits$n[[at]]
  dof <- fits$dof[[at]]
  rest <- fits$spare[[at]]
  by_chance <- if (dof) stats::qf(0.99, dof, n - dof + 1) * n * dof / (n - dof + 1) else 0
  factor <- sqrt((n + min(fits$statistic[[at]], by_chance)) / rest)
  se * factor * stats::qt(0.975, rest) / stats::qnorm(0.975)
}

# NULL if the right populations tell all sources apart; or those that they confuse, and the p-value.
alike_sources <- function(sources, fits, at) {
  if (isTRUE(fits$p[[at]] > model_level)) {
    parts <- abs(c(1, fits$weights[seq_along(sources)[-1], at]))
    list(sources = sources[parts >= min(max(parts) / 5, sort(parts, TRUE)[[2]])], p = fits$p[[at]])
  }
}

# The level at which messages, printouts and plots call a model rejected.
model_level <- 0.05

rank_table <- function(fits, at) {
  lower <- c(at[-1], NA)
  bare_tibble(c(
    list(f4rank = fits$rank[at], dof = fits$dof[at], chisq = fits$chisq[at], p = fits$p[at]),
    nested_columns(fits, lower, at)
  ))
}

# A weight that is held at 0 still counts as free, which can only raise the p-value.
nested_columns <- function(fits, narrow, wide) {
  dof <- fits$free_dof
  list(
    dofdiff = dof[narrow] - dof[wide], chisqdiff = fits$chisq[narrow] - fits$chisq[wide],
    p_nested = added_p(
      fits$statistic[narrow], dof[narrow], fits$n[wide], fits$statistic[wide], dof[wide]
    )
  )
}

subset_table <- function(fits, at, layout, sources) {
  weights <- lapply(seq_along(sources), function(row) fits$weights[row, at])
  names(weights) <- sources
  ranked <- order(!fits$feasible[at], fits$chisq[at], method = "radix")
  best <- logical(length(at))
  best[ranked] <- !duplicated(layout$wt[ranked])
  best[[1]] <- NA
  tests <- list(
    pat = layout$pat, wt = layout$wt, dof = as.double(fits$dof[at]), chisq = fits$chisq[at],
    p = fits$p[at], f4rank = as.double(fits$rank[at])
  )
  verdicts <- c(
    list(feasible = fits$feasible[at], best = best), nested_columns(fits, c(NA, at[-1]), at[[1]])
  )
  bare_tibble(with_weight_columns(tests, weights, verdicts))
}

# A source with the name of another column gets a suffix.
with_weight_columns <- function(before, weights, after) {
  taken <- c(names(before), names(after))
  names(weights) <- make.unique(c(taken, names(weights)))[-seq_along(taken)]
  c(before, weights, after)
}

# qpWave's own entries; or for qpAdm, each source and their fit against each pair on the right.
model_f4 <- function(model, table, cells, weights, with_counts) {
  a <- length(weights)
  b <- length(model$right) - 1L
  whole <- crossprod(table$jackknife[, cells, drop = FALSE])
  own <- lapply(seq_len(a), function(i) whole[(i - 1) * b + 1:b, (i - 1) * b + 1:b])
  seconds <- model$left[-1]
  est <- rbind(0, matrix(table$est[cells], b))
  n <- rbind(Inf, matrix(table$n_snps[cells], b))
  at <- list(second = rep(seq_len(a), each = b), third = rep(1L, a * b), fourth = rep(1:b + 1L, a))
  if (model$has_target) {
    mix <- diag(b)[rep(1:b, a), , drop = FALSE] * rep(weights, each = b)
    own <- c(own, list(crossprod(mix, whole %*% mix)))
    est <- cbind(est, est %*% weights)
    if (with_counts) n <- cbind(n, apply(n, 1, min))
    seconds <- c(seconds, "fit")
    right <- order_by_bytes(model$right)
    at <- list(
      second = rep(order_by_bytes(seconds), (b + 1)^2),
      third = rep(right, each = (a + 1) * (b + 1)), fourth = rep(rep(right, each = a + 1), b + 1)
    )
    at <- lapply(at, `[`, at$third != at$fourth)
  }
  covariance <- array(0, c(b + 1, b + 1, length(seconds)))
  covariance[-1, -1, ] <- unlist(own)
  of_pair <- function(i, j) covariance[cbind(i, j, at$second)]
  variance <- of_pair(at$third, at$third) + of_pair(at$fourth, at$fourth) -
    2 * of_pair(at$third, at$fourth)
  third <- cbind(at$third, at$second)
  fourth <- cbind(at$fourth, at$second)
  estimates <- list(est = est[fourth] - est[third], se = sqrt(pmax(variance, 0)))
  z <- z_scores(c(estimates, list(df = rep(min(table$n_blocks[cells]) - 1, length(variance)))))
  bare_tibble(c(
    list(
      pop1 = rep(model$left[[1]], length(z)), pop2 = seconds[at$second],
      pop3 = model$right[at$third], pop4 = model$right[at$fourth]
    ),
    estimates, list(z = z, p = p_values(z)),
    if (with_counts) list(n = pmin(n[third], n[fourth])),
    if (model$has_target && !with_counts) list(weight = c(weights, NA)[at$second])
  ))
}
