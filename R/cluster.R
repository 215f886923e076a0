# Work on shards of the SNPs: one shard in this process, or one on each worker of a cluster.

check_cluster <- function(cluster) {
  if (!is.null(cluster)) {
    check_class(cluster, "cluster", "a cluster of the parallel package")
    lease_workers(cluster)
  }
}

# Consecutive runs of about equal size, at most one for each worker.
snp_shards <- function(n_snps, cluster) {
  n_shards <- min(length(cluster), n_snps)
  if (n_shards > 1) parallel::splitIndices(n_snps, n_shards) else list(seq_len(n_snps))
}

# Shards of whole blocks of SNPs. Each is a list of its `genotypes` and its blocks' `lengths`.
block_shards <- function(x, lengths, cluster) {
  lengths <- share_blocks(lengths, max(1, length(cluster)))
  ends <- cumsum(vapply(lengths, sum, 0L))
  shards <- Map(seq, c(0L, utils::head(ends, -1)) + 1L, ends)
  Map(list, genotypes = split_genotypes(x, shards, cluster), lengths = lengths)
}

# Runs of blocks with about equal numbers of SNPs. An empty block stays with the one before it.
share_blocks <- function(lengths, n_shards) {
  starts <- cummax((cumsum(as.double(lengths)) - lengths) * (lengths > 0))
  unname(split(lengths, as.integer(n_shards * starts / sum(lengths))))
}

#' Calls `fun(part, ...)` on each part, here or on the worker of the same number
#'
#' mirai's clusters hand out calls in an order that drifts, at times two to one worker. So parts are
#' addressed by the workers' names, and any that still reach the wrong worker are sent again.
#'
#' @param cluster As for `lease_workers()`.
#' @param parts A list. If all are NULL, it does not matter which worker gets which.
#' @param fun A function of this namespace. A closure would travel with its whole environment.
#' @noRd
on_shards <- function(cluster, parts, fun, ...) {
  if (is.null(cluster)) {
    return(lapply(parts, fun, ...))
  }
  lease <- lease_workers(cluster)
  workers <- lease$workers[seq_along(parts)]
  are_alike <- all(vapply(parts, is.null, NA))
  task <- new_token()
  values <- list()
  while (length(values) < length(parts)) {
    pending <- setdiff(workers, names(values))
    letters <- lapply(worker_names(lease), function(worker) {
      to <- if (are_alike) pending else intersect(worker, pending)
      part <- if (worker %in% pending) parts[[match(worker, workers)]]
      list(task = task, to = to, part = part, threads = getOption("popgeom.threads"))
    })
    for (answer in Filter(length, exchange(lease, letters, "run_part", fun, ...))) {
      if (!is.null(answer$error)) {
        fail("cluster", c("Worker {match(answer$worker, workers)} failed.", x = "{answer$error}"))
      }
      values[answer$worker] <- list(answer$value)
    }
  }
  unname(values[workers])
}

run_part <- function(letter, fun, ...) {
  if (!worker_name() %in% letter$to || identical(process$last_task, letter$task)) {
    return(NULL)
  }
  process$last_task <- letter$task
  local_threads(letter$threads)
  c(list(worker = worker_name()), tryCatch(
    list(value = fun(letter$part, ...)),
    error = function(error) list(error = conditionMessage(error))
  ))
}

worker_name <- function() paste(Sys.info()[["nodename"]], Sys.getpid(), tempdir(check = TRUE))

# The names of all workers, in the order in which they take calls.
worker_names <- function(lease) {
  for (attempt in 1:100) {
    answers <- exchange(lease, vector("list", length(lease$cluster)), "introduce_worker")
    check_versions(vapply(answers, `[[`, "", 1))
    workers <- vapply(answers, `[[`, "", 2)
    if (!anyDuplicated(workers) && all(lease$workers %in% workers)) {
      return(workers)
    }
    Sys.sleep(0.01)
  }
  fail_as_dead(lease, "Other workers take its calls.")
}

introduce_worker <- function(letter) c(getNamespaceVersion("popgeom"), worker_name())

check_versions <- function(versions) {
  wrong <- which(versions != getNamespaceVersion("popgeom"))
  if (length(wrong)) {
    fail("argument", c(
      "Every worker needs popgeom {getNamespaceVersion('popgeom')}.",
      x = "Worker {wrong[[1]]} answered: {versions[[wrong[[1]]]]}"
    ))
  }
}

new_token <- function() {
  process$tokens <- sum(process$tokens, 1)
  c(Sys.getpid(), process$tokens)
}

# Calls the function called `name` on every letter. There is one for each worker, since not every
# cluster can be subset.
exchange <- function(lease, letters, name, ...) {
  token <- new_token()
  lease$state <- "waiting"
  answers <- tryCatch(
    parallel::clusterApply(lease$cluster, letters, answer_letter(), token, name, ...),
    error = function(error) fail_as_dead(lease, conditionMessage(error))
  )
  lease$state <- "ready"
  # An interrupted call leaves its answers unread, and the next would take them for its own.
  is_current <- function(answer) is.list(answer) && identical(answer$token, token)
  if (!all(vapply(answers, is_current, NA))) {
    fail("cluster", c(
      "The cluster still holds answers to an interrupted call.",
      i = "Stop the cluster, and make a new one."
    ))
  }
  lapply(answers, `[[`, "value")
}

# The function that travels. It needs no namespace, which a worker may lack. Without byte code it
# fits in one packet; a second would wait 40 ms for the first to be acknowledged.
answer_letter <- function() {
  answer <- function(letter, token, name, ...) {
    value <- tryCatch(asNamespace("popgeom")[[name]](letter, ...), error = conditionMessage)
    list(token = token, value = value)
  }
  rlang::new_function(formals(answer), body(utils::removeSource(answer)), baseenv())
}

fail_as_dead <- function(lease, cause) {
  lease$state <- "broken"
  fail("cluster", c(
    "A worker of the cluster has stopped answering.",
    x = "{cause}",
    i = "It may have run out of memory or time. Stop the cluster, and make a new one."
  ))
}
