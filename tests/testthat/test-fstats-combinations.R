known <- c("b", "a", "D", "C", "e")
rows_of <- function(k, ..., options = list()) {
  args <- c(list(...), vector("list", k))[seq_len(k)]
  rows <- do.call(pop_combinations, c(list(args, known), options))
  apply(matrix(known[rows], ncol = k), 1, paste, collapse = "")
}

test_that("vectors are crossed, the last fastest, without duplicates", {
  expect_equal(rows_of(2, c("a", "b", "a"), c("b", "C")), c("ab", "aC", "bb", "bC"))
  expect_equal(rows_of(4, "a", "b", c("C", "D"), c("e", "a"), options = list(comb = FALSE)), c(
    "abCe", "abDa"
  ))
  expect_error(rows_of(4, "a", known, known[1:2], "b", options = list(comb = FALSE)), "one length")
  expect_error(rows_of(3, "a", "b"), "Give all")
})

test_that("one vector gives each distinct statistic", {
  expect_equal(rows_of(2), c(combn(known, 2, paste, collapse = "")))
  expect_equal(rows_of(3, known[1:3]), c("baD", "aDb", "Dba"))
  expect_equal(rows_of(4)[1:4], c("baDC", "bDaC", "bCaD", "baDe"))
  every <- list(unique_only = FALSE)
  expect_equal(lengths(lapply(2:4, rows_of, options = every)), c(25, 125, 100))
  expect_error(rows_of(4, known[1:3]), "at least 4")
})

test_that("matrices, data frames and files give their rows", {
  expect_equal(rows_of(2, rbind(c("a", "b"), c("e", "a"), c("a", "b"))), c("ab", "ea"))
  expect_equal(rows_of(2, data.frame(pop2 = factor("a"), est = 1, pop1 = "b")), "ba")
  file <- withr::local_tempfile(lines = c("pop1,pop2", "a,b\r", "", "e,C"))
  expect_equal(rows_of(2, file), c("ab", "eC"))
  writeLines(c("a", "b", "C"), file)
  expect_equal(rows_of(2, file), c("ab", "aC", "bC"))
  expect_error(rows_of(3, rbind(c("a", "b"))), "3 columns")
})

test_that("a million rows need sure = TRUE, and far more are refused", {
  all_f4 <- function(n, ...) pop_combinations(vector("list", 4), paste0("p", seq_len(n)), ...)
  expect_error(all_f4(62), "1,673,535 combinations", class = "popgeom_error_limit")
  expect_error(all_f4(1000, sure = TRUE), "past the limit")
})
