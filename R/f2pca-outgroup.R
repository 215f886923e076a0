# A table of outgroup F3 as the input of an F2 PCA.
#
# F3(O; A, B) is the inner product of A and B, seen from O. So F2(A, B) = d(A) + d(B) - 2 F3(O; A,
# B), where d(A) = F3(O; A, A). A wrong d(A) adds one length to all of A's F2: it is a tip, which
# R/f2pca-completion.R fits.

# The names of the outgroup, the two others, the estimate and its error, as column_key() gives them:
# in f3() and admixtools, in the output of qp3Pop, and in admixr.
f3_layouts <- list(
  c("pop1", "pop2", "pop3", "est", "se"), c("pop1", "pop2", "pop3", "f3", "se"),
  c("target", "source1", "source2", "f3", "stderr"), c("c", "a", "b", "f3", "stderr")
)

#' @param uses_self_pairs Whether F3(O; A, A) is taken to be free of A's sampling noise.
#' @return The `f2` matrix, the `outgroup`, `is_tip_unknown` by point and, if the table has them,
#'   the standard `errors` of the inner products. NULL if `table` is not one of F3.
#' @noRd
outgroup_input <- function(table, uses_self_pairs) {
  keys <- if (is.data.frame(table)) column_key(names(table))
  layout <- Find(function(layout) all(layout[1:4] %in% keys), f3_layouts)
  if (is.null(layout) || "pop4" %in% keys) {
    return(NULL)
  }
  columns <- stats::setNames(as.list(table)[match(layout, keys)], f3_layouts[[1]])
  pops <- lapply(columns[c("pop1", "pop2", "pop3")], as_text)
  check_one_outgroup(pops)
  rows <- which(pops$pop2 != pops$pop1 & pops$pop3 != pops$pop1)
  est <- f2_numbers(columns$est)[rows]
  se <- f2_numbers(columns$se %||% NA)[rows]
  # Such an estimate rests on a handful of SNPs.
  if (any(se > 0, na.rm = TRUE)) est[is.na(se) | se == 0] <- NA
  f3 <- pair_cells(pops$pop2[rows], pops$pop3[rows], est, "F3")
  own <- if (uses_self_pairs) diag(f3) else NA * diag(f3)
  is_tip_unknown <- is.na(own)
  diag(f3) <- 0
  f3 <- symmetrised(f3, "F3")
  own[is_tip_unknown] <- max(f3[row(f3) != col(f3)], -1, na.rm = TRUE)
  f2 <- outer(own, own, "+") - 2 * f3
  diag(f2) <- 0
  errors <- matrix(0, nrow(f2), ncol(f2), dimnames = dimnames(f2))
  errors[cbind(pops$pop2, pops$pop3)[rows, , drop = FALSE]] <- replace(se, is.na(est + se), 0)
  diag(errors) <- 0
  list(
    f2 = f2, is_tip_unknown = is_tip_unknown, outgroup = pops$pop1[rows[1]],
    errors = if (any(errors > 0)) pmax(errors, t(errors))
  )
}

check_one_outgroup <- function(pops) {
  targets <- setdiff(pops$pop1, NA)
  if (length(targets) != 1) {
    constant <- names(Filter(function(column) length(unique(column)) == 1, pops))
    fail("data", c(
      "A table of F3 needs one outgroup as the target of every row, but has {length(targets)}.",
      i = if (length(constant)) {
        "If {.field {constant[[1]]}} was the target, name that column {.field pop1}."
      } else {
        "Keep the rows of one outgroup, as in {.code f3(data, outgroup, pops, pops)}."
      }
    ))
  }
}
