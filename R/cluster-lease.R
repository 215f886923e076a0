# A user's call leases the workers: they keep genotypes between its passes, and let go of them
# however it ends.

#' The lease of the call in progress, which begins at first use
#'
#' @param cluster A cluster; or NULL or a lease, which are returned. A function that C calls back
#'   has no callers, so it must be given the lease.
#' @return An environment: the `cluster`; the names of its `workers`, in the order of their shards;
#'   its `state`, as `exchange()` leaves it; and the `stocks` of `locate_stores()`.
#' @noRd
lease_workers <- function(cluster) {
  if (is.null(cluster) || is.environment(cluster)) {
    return(cluster)
  }
  frame <- calling_frame()
  if (is.null(frame$.lease)) {
    lease <- rlang::new_environment(list(cluster = cluster))
    lease$workers <- worker_names(lease)
    on_exit_of(frame, function() release_workers(lease))
    frame$.lease <- lease
  }
  frame$.lease
}

# It raises no error, which would hide the one that ended the call.
release_workers <- function(lease) {
  if (lease$state == "ready") {
    try(on_shards(lease, vector("list", length(lease$workers)), release_worker), silent = TRUE)
  }
  if (lease$state != "ready") release_unanswered(lease)
}

# After an interrupt or a death, answers mean nothing and worker_names() would fail.
release_unanswered <- function(lease) {
  if (lease$state == "waiting") {
    cli::cli_inform(c(
      i = "Waiting for the workers to answer. To leave now, interrupt again and stop the cluster."
    ))
  }
  groups <- list(lease$cluster)
  # A dead worker would keep the call from those after it. mirai would wait for it forever, but
  # refuses a subset; its workers let go when they are stopped.
  if (lease$state == "broken") groups <- lapply(seq_along(lease$cluster), \(i) lease$cluster[i])
  for (group in groups) {
    try(parallel::clusterCall(group, answer_letter(), NULL, NULL, "release_worker"), silent = TRUE)
  }
}

release_worker <- function(letter) {
  close_pca_shard()
  unlink(process$pieces, expand = FALSE)
  process$pieces <- NULL
}

close_pca_shard <- function() {
  if (!is.null(process$shard)) .Call(C_close_shard, core_job(NULL), list(shard = process$shard))
  process$shard <- NULL
}
