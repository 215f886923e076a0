# Rscript scripts/coverage.R SOURCES [FILTER]
#
# Reports the line coverage of the tests, and fails if that of R or of C is under 90%. The lines
# that no test reaches go to build/uncovered.csv.

arguments <- commandArgs(TRUE)
tests <- bquote(testthat::test_dir(
  .(normalizePath("tests/testthat")),
  filter = .(if (length(arguments) > 1) arguments[2]),
  package = "popgeom", load_package = "installed"
))
# Not in tempdir(), so that the log of a failed test outlives the run.
coverage <- covr::package_coverage(
  arguments[1],
  type = "none", code = deparse(tests), install_path = file.path(getwd(), "build/copy/covered"),
  clean = FALSE
)
lines <- covr::tally_coverage(coverage, by = "line")
write.csv(lines[lines$value == 0, c("filename", "line")], "build/uncovered.csv", row.names = FALSE)

percent_by <- function(group) sort(c(100 * tapply(lines$value > 0, group, mean)))
files <- percent_by(lines$filename)
languages <- percent_by(ifelse(startsWith(lines$filename, "R/"), "R", "C"))
shown <- c(files[files < 90], languages)
writeLines(sprintf("%5.1f%% %s", shown, names(shown)))
quit(status = any(languages < 90))
