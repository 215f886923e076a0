# Workers on this machine, which load the popgeom under test and stop when the test ends.
local_cluster <- function(n = 2, envir = parent.frame()) {
  installed <- getNamespaceInfo("popgeom", "path")
  skip_if_not(dir.exists(file.path(installed, "Meta")), "Workers need an installed popgeom")
  if (nzchar(Sys.getenv("_R_CHECK_LIMIT_CORES_"))) n <- min(n, 2) # as CRAN asks
  libraries <- paste(c(dirname(installed), .libPaths()), collapse = .Platform$path.sep)
  cluster <- withr::with_envvar(
    c(R_LIBS = libraries, OMP_NUM_THREADS = "1"),
    parallel::makePSOCKcluster(n, master = "localhost")
  )
  stop_worker <- function(i) {
    tryCatch(parallel::stopCluster(cluster[i]), error = function(error) close(cluster[[i]]$con))
  }
  withr::defer(lapply(seq_len(n), stop_worker), envir)
  cluster
}
