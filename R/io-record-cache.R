# VCF, BCF, pgen, ped and gzipped files cannot be read record by record, so they are packed once: in
# memory, or past `maxmem` in a temporary file. That file is only a cache. Its store names the
# original file, which is read again, with the same `tables` and `filters`, if the cache has gone.
#
# A cache is an environment: its `file`, the `size` of that, and the `stores` in it. The file goes
# when R collects the environment. `address` and `process` tell the owner from a copy, as readRDS()
# or a fork makes one.

#' Collects the packed records of a file
#'
#' @param set The file's set, as read_set() takes it.
#' @param filters For a VCF, its call_filters().
#' @return A list of functions: `keep()` is what pg_sink_from() calls with each store, and
#'   `stores()` gives the stores of the genotypes object.
#' @noRd
record_collector <- function(set, maxmem, filters = NULL) {
  origin <- file_reference(set$path)
  tables <- lapply(set[intersect(c("snps", "samples"), names(set))], function(path) {
    c(normalizePath(path), path)
  })
  held <- list()
  room <- 1e6 * maxmem
  cache <- NULL
  list(
    keep = function(codec, n_slots, n_records, bytes) {
      stride <- length(bytes) / n_records
      store <- new_store(codecs[[codec]], n_slots, n_records, stride, bytes = bytes)
      held[[length(held) + 1]] <<- store
      room <<- room - length(store$bytes)
      if (room < 0) {
        cache <<- cache %||% claim_cache(rlang::new_environment(list(size = 0)))
        for (store in held) append_to_cache(cache, store)
        held <<- list()
      }
    },
    stores = function() {
      unchanged_path(origin)
      if (is.null(cache)) {
        return(held)
      }
      n_records <- sum(store_numbers(cache$stores, "n_records"))
      shape <- list(codec = set$format, n_slots = cache$stores[[1]]$n_slots, n_records = n_records)
      list(c(shape, origin, list(cache = cache, tables = tables, filters = filters)))
    }
  )
}

# Makes `cache` the owner of a new file name. If the user's call fails, the file goes at once.
claim_cache <- function(cache) {
  cache$file <- tempfile("popgeom", tempdir(check = TRUE), ".cache")
  cache$address <- rlang::obj_address(cache)
  cache$process <- Sys.getpid()
  reg.finalizer(cache, delete_cache)
  on_exit_of(calling_frame(), function() {
    if (identical(returnValue(default = cache), cache)) delete_cache(cache)
  })
  cache
}

delete_cache <- function(cache) {
  if (cache$process == Sys.getpid()) unlink(cache$file, expand = FALSE)
}

append_to_cache <- function(cache, store) {
  store$offset <- cache$size
  cache$size <- append_bytes(store$bytes, cache$file, after = cache$size)
  store$bytes <- NULL
  cache$stores <- c(cache$stores, list(store))
}

# Returns the file's new size. That is the only sure sign of a full disk.
append_bytes <- function(bytes, path, after = 0) {
  connection <- file(path, "ab")
  suppressWarnings(tryCatch(writeBin(bytes, connection), finally = close(connection)))
  if (!has_size(path, after + length(bytes))) {
    fail("file", c(
      "Can't write the packed genotypes to {.file {dirname(path)}}. Is the disk full?",
      i = "Start R with {.envvar TMPDIR} set to a folder with more room.",
      i = if (endsWith(path, ".cache")) "Or raise {.arg maxmem}."
    ))
  }
  after + length(bytes)
}

has_size <- function(path, size) identical(file.size(path), size)

# The stores in the cache of `store`. Each refers to the cache, to keep it alive.
cached_stores <- function(store) {
  cache <- store$cache
  if (cache$address != rlang::obj_address(cache)) link_cache(cache)
  if (!has_size(cache$file, cache$size)) refill_cache(store)
  shared <- list(path = cache$file, size = cache$size, slot_map = store$slot_map, cache = cache)
  lapply(cache$stores, replace, names(shared), shared)
}

# A copy takes its own link to the owner's file, if that is still there, as the owner may go first.
link_cache <- function(cache) {
  original <- cache$file
  claim_cache(cache)
  if (has_size(original, cache$size)) suppressWarnings(file.link(original, cache$file))
}

# A store without `filters` is from a version that kept every call.
refill_cache <- function(store) {
  tables <- lapply(store$tables, function(paths) Find(file.exists, paths))
  set <- new_set(unchanged_path(store), tables[lengths(tables) > 0])
  filters <- store$filters %||% call_filters(min_depth = 0)
  fresh <- suppressMessages(read_set(set, maxmem = 0, FALSE, filters))$stores[[1]]
  if (fresh$n_records != store$n_records) fail_as_changed(store$path)
  file.rename(fresh$cache$file, claim_cache(store$cache)$file)
  list2env(mget(c("size", "stores"), fresh$cache), store$cache)
}
