# Rscript scripts/link-required.R LIBRARY
#
# Fills a library with links to what popgeom imports and what runs its tests.

imports <- sub("[ (].*", "", trimws(strsplit(read.dcf("DESCRIPTION", "Imports"), ",")[[1]]))
direct <- c(imports, "testthat", "withr")
required <- union(direct, unlist(tools::package_dependencies(
  direct, installed.packages(),
  which = c("Depends", "Imports"), recursive = TRUE
)))
absent <- setdiff(required, dir(c(commandArgs(TRUE), .Library)))
for (path in find.package(absent)) file.symlink(path, commandArgs(TRUE))
