# Workers on this machine, which load the popgeom under test and stop when the test ends.
local_cluster <- function(n = 2, envir = parent.frame()) {
  installed <- getNamespaceInfo("popgeom", "path")
  skip_if_not(dir.exists(file.path(installed, "Meta")), "Workers need an installed popgeom")
  if (nzchar(Sys.getenv("_R_CHECK_LIMIT_CORES_"))) n <- min(n, 2) # as CRAN asks
  libraries <- paste(c(dirname(installed), .libPaths()), collapse = .Platform$path.sep)
  withr::local_options(socketOptions = "no-delay")
  no_delay <- c("-e", shQuote("options(socketOptions='no-delay')"))
  cluster <- withr::with_envvar(
    c(R_LIBS = libraries, OMP_NUM_THREADS = "1"),
    parallel::makePSOCKcluster(n, master = "localhost", rscript_args = no_delay)
  )
  stop_worker <- function(i) {
    tryCatch(parallel::stopCluster(cluster[i]), error = function(error) close(cluster[[i]]$con))
  }
  withr::defer(lapply(seq_len(n), stop_worker), envir)
  cluster
}

# The pieces and shards that the workers have.
n_held <- function(cluster) {
  sum(unlist(parallel::clusterEvalQ(cluster, {
    length(list.files(tempdir(), "[.]piece$")) + !is.null(asNamespace("popgeom")$process$shard)
  })))
}

# Replaces objects of the package, in this process, until the test ends.
local_replaced <- function(..., envir = parent.frame()) {
  rlang::env_binding_unlock(asNamespace("popgeom"), ...names())
  old <- rlang::env_bind(asNamespace("popgeom"), ...)
  withr::defer(rlang::env_bind(asNamespace("popgeom"), !!!old), envir)
}

# Returns a function that gives the records sent to workers since it was last called, from 1.
local_sent_records <- function(piece_bytes, envir = parent.frame()) {
  records <- NULL
  load <- load_piece
  local_replaced(envir = envir, piece_bytes = piece_bytes, load_piece = function(piece) {
    expect_lte(piece$n_records * piece$stride, piece_bytes)
    records <<- c(records, piece$first + seq_len(piece$n_records))
    load(piece)
  })
  function() {
    on.exit(records <<- NULL)
    records
  }
}
