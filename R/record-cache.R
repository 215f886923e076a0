# VCF, BCF and pgen cannot be read record by record, so they are packed once: in memory, or past
# `maxmem` in a temporary file. That file is only a cache. Its store names the original file, which
# is read again if the cache has gone.

#' Collects the packed records of a file
#'
#' @param format The file's format, as read_genotype_file() takes it.
#' @return A list of functions: `add()` takes the next store in memory, and `stores()` gives the
#'   stores of the genotypes object.
#' @noRd
record_collector <- function(path, format, maxmem) {
  origin <- file_reference(path)
  held <- list()
  room <- 1e6 * maxmem
  cache <- NULL
  list(
    add = function(store) {
      held[[length(held) + 1]] <<- store
      room <<- room - length(store$bytes)
      if (room < 0) {
        cache <<- cache %||% own_cache(new.env(parent = emptyenv()))
        for (store in held) append_to_cache(cache, store)
        held <<- list()
      }
    },
    stores = function() {
      unchanged_path(origin)
      if (is.null(cache)) {
        return(held)
      }
      n_records <- sum(vapply(cache$stores, `[[`, 0L, "n_records"))
      shape <- list(codec = format, n_slots = cache$stores[[1]]$n_slots, n_records = n_records)
      list(c(shape, origin, cache = cache))
    }
  )
}

# Gives `cache` a file name of its own. The file goes with the cache, or if the user's call fails.
own_cache <- function(cache) {
  cache$file <- tempfile("popgeom", tempdir(check = TRUE), ".cache")
  cache$address <- rlang::obj_address(cache)
  cache$process <- Sys.getpid()
  reg.finalizer(cache, delete_cache)
  on_failure <- rlang::expr(if (identical(returnValue(!!cache), !!cache)) (!!delete_cache)(!!cache))
  do.call(on.exit, list(on_failure, add = TRUE), envir = sys.frame(user_frame()))
  cache
}

# A forked child must leave its parent's file alone.
delete_cache <- function(cache) {
  if (cache$process == Sys.getpid()) unlink(cache$file, expand = FALSE)
}

append_to_cache <- function(cache, store) {
  store$offset <- cache$size %||% 0
  cache$size <- store$offset + length(store$bytes)
  connection <- file(cache$file, "ab")
  suppressWarnings(tryCatch(writeBin(store$bytes, connection), finally = close(connection)))
  if (!cache_is_whole(cache)) {
    fail("file", c(
      "Can't write the packed genotypes to {.file {dirname(cache$file)}}. Is the disk full?",
      i = "Raise {.arg maxmem}, or start R with {.envvar TMPDIR} set to a folder with more room."
    ))
  }
  store$bytes <- NULL
  cache$stores <- c(cache$stores, list(store))
}

cache_is_whole <- function(cache) identical(file.size(cache$file), cache$size)

# The stores in the cache of `store`. Each refers to the cache, to keep it alive.
cached_stores <- function(store) {
  cache <- store$cache
  if (cache$address != rlang::obj_address(cache) && cache_is_whole(cache)) {
    # A copy by readRDS() or on a worker links to the file, as the original may go first.
    original <- cache$file
    suppressWarnings(file.link(original, own_cache(cache)$file))
  }
  if (!cache_is_whole(cache)) refill_cache(store)
  shared <- list(path = cache$file, size = cache$size, slot_map = store$slot_map, cache = cache)
  lapply(cache$stores, replace, names(shared), shared)
}

refill_cache <- function(store) {
  fresh <- read_genotype_file(unchanged_path(store), store$codec, maxmem = 0)$stores[[1]]
  if (fresh$n_records != store$n_records) fail_as_changed(store$path)
  file.rename(fresh$cache$file, own_cache(store$cache)$file)
  list2env(mget(c("size", "stores"), fresh$cache), store$cache)
}
