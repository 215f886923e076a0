# Rscript scripts/test.R [FILTER]
#
# Runs the tests against the installed package, and ends with a count of the test_that() blocks.

filter <- commandArgs(TRUE)[1]
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (!is.na(filter)) filter, package = "popgeom", load_package = "installed",
  reporter = "summary", stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error
skipped <- results$skipped & !failed
cat(
  sum(!failed & !skipped), " passed, ", sum(failed), " failed",
  if (any(skipped)) c(", ", sum(skipped), " skipped"), "\n",
  sep = ""
)
quit(status = any(failed))
