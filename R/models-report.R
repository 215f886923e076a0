# What a model's printout says.

#' @export
print.popgeom_qpadm <- function(x, ...) {
  about <- attr(x, "about")
  weights <- x[["weights"]]
  title <- if (is.null(weights)) {
    paste("qpWave of", toString(about$left))
  } else {
    paste("qpAdm of", about$left[[1]], "from", count_of(nrow(weights), "source"))
  }
  n_snps <- format(unique(about$n_snps), big.mark = ",", scientific = FALSE, trim = TRUE)
  say <- function(sentences) writeLines(strwrap(sentences, exdent = 2))
  say(c(title, paste("Right:", toString(about$right)), paste(
    "Based on", paste(n_snps, collapse = " to "), "SNPs in", count_of(about$n_blocks, "block")
  ), ""))
  if (is.null(weights)) {
    shown <- x$rankdrop[c("f4rank", "dof", "chisq", "p")]
    print(as.data.frame(shown), digits = 3, row.names = FALSE)
  } else {
    digits <- min(8, max(3, ceiling(-log10(weights$se)), na.rm = TRUE)) # no error reads as 0
    shown <- lapply(weights[c("weight", "se")], formatC, digits = digits, format = "f")
    print(data.frame(source = weights$left, shown), row.names = FALSE)
  }
  say(c("", model_verdict(x), "", paste("Tables:", toString(names(Filter(is.data.frame, x))))))
  invisible(x)
}

format_p <- function(p) ifelse(p < 1e-300, "p < 1e-300", sprintf("p = %.2g", p))

describe_test <- function(row) {
  if (!row$dof) {
    return("Not tested: that takes one more right population.")
  }
  sprintf(
    "%s at the %g%% level: %s (chi-square %.1f, %d dof).",
    if (row$p < model_level) "Rejected" else "Not rejected", 100 * model_level, format_p(row$p),
    row$chisq, row$dof
  )
}

model_verdict <- function(x) {
  about <- attr(x, "about")
  test <- x$rankdrop[1, ]
  is_rejected <- isTRUE(test$p < model_level)
  if (is.null(x[["weights"]])) {
    return(c(describe_streams(x$rankdrop), if (is_rejected) describe_misfit(about, test, FALSE)))
  }
  c(
    describe_test(test), if (is_rejected) describe_misfit(about, test, TRUE),
    describe_negative(x$weights),
    if (length(about$alike)) paste(describe_alike(about$alike), alike_remedy),
    if (!is_rejected) describe_simpler(x$popdrop, x$weights$left)
  )
}

describe_streams <- function(ranks) {
  rejected <- ranks$f4rank[which(ranks$p < model_level)]
  level <- sprintf("at the %g%% level", 100 * model_level)
  if (length(rejected)) {
    return(sprintf(
      "Rank %d is rejected %s: the left populations need at least %d streams of ancestry.",
      max(rejected), level, max(rejected) + 2L
    ))
  }
  if (anyNA(ranks$p)) {
    return(sprintf("No rank is rejected %s, but those with NA could not be tested.", level))
  }
  sprintf("No rank is rejected %s: the left populations may be one clade.", level)
}

describe_misfit <- function(about, test, has_target) {
  if (test$dof < 2) {
    return("With one degree of freedom, the misfit cannot be put down to a right population.")
  }
  z <- if (has_target) about$misfit else abs(about$misfit)
  ranked <- utils::head(order(-abs(z), na.last = NA), 3)
  worst <- ranked[abs(z[ranked]) >= max(2, 0.7 * abs(z[ranked[1]]))]
  if (!length(worst)) {
    return("No single right population carries the misfit.")
  }
  scores <- sprintf("%s (z = %.1f)", about$right[worst], z[worst])
  paste0(
    "The misfit is greatest for ", toString(scores), ".",
    if (has_target) " A positive z means that the target is closer to it than the mixture is."
  )
}

describe_negative <- function(weights) {
  at <- which(weights$weight < 0)
  if (length(at)) {
    is_near <- isTRUE(all(weights$z[at] > -stats::qnorm(0.975)))
    paste0(
      "Not feasible: the weight is negative for ", toString(weights$left[at]),
      if (is_near) ", though within its error of 0", "."
    )
  }
}

describe_alike <- function(alike) {
  sprintf(
    "The right populations can't tell the sources %s apart (%s), so their weights are unreliable.",
    toString(alike$sources), format_p(alike$p)
  )
}

alike_remedy <- "Drop one of them, or add a right population that is closer to one."

describe_simpler <- function(subsets, sources) {
  passing <- which(subsets$feasible & subsets$p >= model_level & subsets$p_nested >= model_level)
  if (length(passing)) {
    row <- passing[[order(-subsets$wt[passing], subsets$chisq[passing])[[1]]]]
    kept <- sources[strsplit(subsets$pat[[row]], "")[[1]] == "0"]
    sprintf(
      "Fewer sources fit as well: %s (%s).", paste(kept, collapse = " + "),
      format_p(subsets$p[[row]])
    )
  }
}

# Each model's `p` and whether it is `feasible`, from brief or full results. NULL if they are gone.
model_tests <- function(x) {
  if (all(c("p", "feasible") %in% names(x))) {
    return(list(p = x$p, feasible = x$feasible))
  }
  if (is.list(x[["popdrop"]])) {
    first <- function(column, or) vapply(x$popdrop, function(table) table[[column]][1] %||% or, or)
    list(p = first("p", NA_real_), feasible = first("feasible", NA))
  }
}

#' @exportS3Method tibble::tbl_sum
tbl_sum.popgeom_models <- function(x, ...) {
  tests <- model_tests(x)
  c(NextMethod(), Passing = if (length(tests)) {
    n <- sum(tests$p >= model_level & tests$feasible, na.rm = TRUE)
    sprintf("%d feasible with p >= %g. A screen passes false models too.", n, model_level)
  })
}
