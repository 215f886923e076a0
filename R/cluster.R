# Work on shards of the SNPs: one shard in this process, or one on each worker of a cluster.

check_cluster <- function(cluster) {
  if (is.null(cluster)) {
    return()
  }
  check_class(cluster, "cluster", "a cluster of the parallel package")
  version <- function(part) {
    value <- tryCatch(getNamespaceVersion("popgeom"), error = conditionMessage)
    list(token = part$token, value = value)
  }
  # Sent without this namespace, which a worker may lack.
  environment(version) <- baseenv()
  found <- unlist(exchange(cluster, vector("list", length(cluster)), version))
  wrong <- which(found != getNamespaceVersion("popgeom"))
  if (length(wrong)) {
    fail("argument", c(
      "Every worker needs popgeom {getNamespaceVersion('popgeom')}.",
      x = "Worker {wrong[[1]]} answered: {found[[wrong[[1]]]]}"
    ))
  }
}

# Consecutive runs of about equal size, at most one for each worker.
snp_shards <- function(n_snps, cluster) {
  parallel::splitIndices(n_snps, max(1, min(length(cluster), n_snps)))
}

#' Calls `fun(part, ...)` on each part, here or on the worker of the same number
#'
#' @param fun A function of this namespace. A closure would travel with its whole environment.
#' @noRd
on_shards <- function(cluster, parts, fun, ...) {
  if (is.null(cluster)) {
    return(lapply(parts, fun, ...))
  }
  values <- exchange(cluster, parts, run_on_worker, fun, ...)
  for (worker in seq_along(values)) {
    if (inherits(values[[worker]], "error")) {
      fail("cluster", c("Worker {worker} failed.", x = "{conditionMessage(values[[worker]])}"))
    }
  }
  values
}

run_on_worker <- function(part, fun, ...) {
  list(token = part$token, value = tryCatch(fun(part$value, ...), error = function(error) {
    simpleError(conditionMessage(error))
  }))
}

# An interrupted call leaves its answers unread, and the next would take them for its own. So each
# call carries a token, which its answers must repeat.
exchange <- function(cluster, parts, fun, ...) {
  process$exchanges <- sum(process$exchanges, 1)
  token <- c(Sys.getpid(), process$exchanges)
  parts <- lapply(parts, function(value) list(token = token, value = value))
  remedy <- "Stop the cluster, and make a new one."
  answers <- tryCatch(
    parallel::clusterApply(cluster[seq_along(parts)], parts, fun, ...),
    error = function(error) {
      fail("cluster", c(
        "A worker of the cluster has stopped answering.",
        x = "{conditionMessage(error)}", i = "It may have run out of memory or time. {remedy}"
      ))
    }
  )
  is_current <- function(answer) is.list(answer) && identical(answer$token, token)
  if (!all(vapply(answers, is_current, NA))) {
    fail("cluster", c("The cluster still holds answers to an interrupted call.", i = remedy))
  }
  lapply(answers, `[[`, "value")
}

# The genotypes of each shard. For a worker they are cut down to what it needs: the names of files,
# which it reads itself, or its part of what is in memory. The SNP table stays behind.
split_genotypes <- function(x, shards, cluster) {
  if (is.null(cluster)) {
    return(list(x))
  }
  lapply(shards, function(snps) {
    x$records <- x$records[snps]
    x$snps <- tibble::new_tibble(list(), nrow = length(snps))
    attr(x, "exclusions") <- NULL
    keep_records(x, min(x$records), max(x$records) + 1L)
  })
}

# Drops what lies outside the records from `from` up to `to`, and numbers the rest anew.
keep_records <- function(x, from, to) {
  sizes <- vapply(x$stores, `[[`, 0L, "n_records")
  starts <- cumsum(sizes) - sizes
  first <- pmin(pmax(from - starts, 0L), sizes)
  last <- pmin(pmax(to - starts, 0L), sizes)
  needed <- which(last > first)
  in_memory <- vapply(x$stores, function(store) is.null(store$path), NA)
  shift <- (starts + first * in_memory)[[needed[[1]]]]
  for (i in needed[in_memory[needed]]) {
    store <- x$stores[[i]]
    store$n_records <- last[[i]] - first[[i]]
    skipped <- store$offset + first[[i]] * store$stride
    store$bytes <- store$bytes[(skipped + 1):(skipped + store$n_records * store$stride)]
    store$offset <- 0
    x$stores[[i]] <- store
  }
  # A file's digest is computed when it is first serialised, and a worker has no need of it.
  x$stores <- lapply(x$stores[needed], replace, "digest", NA)
  x$records <- x$records - shift
  overlaps <- x$mask$to > from & x$mask$from < to
  mask <- lapply(x$mask, `[`, overlaps)
  x$mask <- list(row = mask$row, from = mask$from - shift, to = mask$to - shift)
  x
}
