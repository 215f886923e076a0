# Objects refer to files, and must notice when those change.

# `stamp` is quick to check. `digest` covers every byte, so it is only taken when the object is
# saved, after which a file that was copied or touched can still be told from one that changed.
file_reference <- function(path) {
  absolute <- normalizePath(path)
  stamp <- file_stamp(absolute)
  take_digest <- function() {
    intact <- utils::file_test("-f", absolute) && identical(file_stamp(absolute), stamp)
    if (intact) file_digest(absolute, stamp) else NA_real_
  }
  digest <- .Call(C_deferred_number, core_job(NULL), list(compute = take_digest))
  list(path = absolute, given_path = path, size = stamp[[1]], stamp = stamp, digest = digest)
}

hash_file <- function(path, starts, length) {
  args <- list(path = path, size = file.size(path), starts = starts, length = length)
  .Call(C_hash_file, core_job(NULL), args)
}

# The size; samples of the bytes, for writers that preserve the time; and the time of writing.
file_stamp <- function(path) {
  size <- file.size(path)
  starts <- floor(max(0, size - 4096) * 0:7 / 7)
  c(size, hash_file(path, starts, 4096), as.double(file.mtime(path)))
}

# Taken once per session for each state of a file.
file_digest <- function(path, stamp) {
  key <- paste(c(path, sprintf("%a", stamp)), collapse = " ")
  if (is.null(process$digests[[key]])) {
    process$digests[key] <- list(hash_file(path, 2^18 * seq(0, stamp[[1]] %/% 2^18), 2^18))
  }
  process$digests[[key]]
}

# The path of the unchanged file. If its project folder has moved, a relative path finds it again.
unchanged_path <- function(reference) {
  paths <- c(reference$path, reference$given_path)
  path <- c(paths[file.exists(paths)], paths)[[1]]
  check_file(path)
  path <- normalizePath(path)
  stamp <- file_stamp(path)
  same <- identical(stamp, reference$stamp) || (
    identical(stamp[1:2], reference$stamp[1:2]) &&
      isTRUE(!is.na(reference$digest) && reference$digest == file_digest(path, stamp))
  )
  if (!same) fail_as_changed(path)
  path
}

fail_as_changed <- function(path) {
  fail("file", c(
    "{.file {path}} has changed since it was opened.",
    i = "Open it again with {.fn read_genotypes}."
  ))
}
