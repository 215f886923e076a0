# Replacing the f2 files of a directory as a whole.

# Has `write(staging)` fill a new directory, and moves its files into `dir`.
replace_f2_files <- function(dir, write) {
  dir.create(dir, showWarnings = FALSE, recursive = TRUE)
  dir <- normalizePath(dir, winslash = "/", mustWork = FALSE)
  work <- new_work_directory(dir)
  staging <- file.path(work, "new")
  earlier <- file.path(work, "earlier")
  on.exit(unlink(if (dir.exists(earlier)) staging else work, recursive = TRUE, expand = FALSE))
  dir.create(staging)
  write(staging)
  suspendInterrupts({
    if (!swap_directories(dir, staging, earlier)) swap_files(dir, staging, earlier)
    unlink(earlier, recursive = TRUE, expand = FALSE)
  })
}

# Beside `dir`, where no reader takes it for a population; inside, if that is read-only or on
# another disk.
new_work_directory <- function(dir) {
  inside <- tempfile(".popgeom-", dir)
  if (!dir.create(inside, showWarnings = FALSE)) {
    fail("file", "Can't write to {.file {dir}}. Check the path and its permissions.")
  }
  beside <- file.path(dirname(dir), basename(inside))
  if (try_rename(inside, beside)) beside else inside
}

try_rename <- function(from, to) suppressWarnings(file.rename(from, to))

entries_of <- function(dir) list.files(dir, all.files = TRUE, no.. = TRUE)

# The files of an f2 directory, as relative paths, with those that mark it as one first. A pair's
# file is named after a folder of the directory, and admixtools' optional files describe the pairs.
f2_files <- function(dir) {
  entries <- entries_of(dir)
  folders <- entries[dir.exists(file.path(dir, entries))]
  pair_names <- outer(folders, paste0("_", pair_statistics, ".rds"), paste0)
  pairs <- lapply(folders[!nzchar(Sys.readlink(file.path(dir, folders)))], function(folder) {
    file.path(folder, intersect(entries_of(file.path(dir, folder)), pair_names))
  })
  others <- c(lengths_file(pair_statistics), "cache_metadata.json", ".f2_cache_id")
  c(intersect(others, entries), unlist(pairs))
}

# Two renames, where the directory holds nothing else and R is not working in it.
swap_directories <- function(dir, staging, earlier) {
  ours <- f2_files(dir)
  folders <- list.dirs(dir, recursive = FALSE)
  n_entries <- length(entries_of(dir)) - length(folders) + length(entries_of(folders))
  is_in_use <- startsWith(paste0(normalizePath(getwd(), "/"), "/"), paste0(dir, "/"))
  if (n_entries > length(ours) || is_in_use || startsWith(staging, paste0(dir, "/"))) {
    return(FALSE)
  }
  Sys.chmod(staging, file.mode(dir), use_umask = FALSE)
  move_all(c(dir, staging), c(earlier, dir), earlier)
  TRUE
}

# The markers leave first and arrive last, so a mix of old and new files is never read as a whole.
swap_files <- function(dir, staging, earlier) {
  old <- f2_files(dir)
  new <- rev(f2_files(staging))
  pops <- list.dirs(staging, full.names = FALSE, recursive = FALSE)
  linked <- Sys.readlink(file.path(dir, pops))
  if (any(!is.na(linked) & nzchar(linked))) fail_folder_names(pops[!is.na(linked) & nzchar(linked)])
  folders <- c(earlier, file.path(earlier, unique(dirname(old))), file.path(dir, pops))
  is_new <- vapply(folders, dir.create, NA, showWarnings = FALSE)
  on.exit(remove_empty(folders[is_new]))
  move_all(
    c(file.path(dir, old), file.path(staging, new)),
    c(file.path(earlier, old), file.path(dir, new)), earlier
  )
  on.exit()
  stale <- sub("_[^_]+$", "", basename(old[dirname(old) != "."]))
  remove_empty(file.path(dir, setdiff(c(stale, dirname(old)), c(pops, "."))))
}

remove_empty <- function(folders) {
  for (folder in rev(folders)) {
    if (!length(entries_of(folder))) unlink(folder, recursive = TRUE, expand = FALSE)
  }
}

# All of the moves, in order, or none.
move_all <- function(from, to, earlier) {
  for (move in seq_along(from)) {
    if (!try_rename(from[[move]], to[[move]])) {
      done <- rev(seq_len(move - 1))
      is_undone <- all(try_rename(to[done], from[done]))
      fail("file", c(
        "Can't move {.file {from[[move]]}} to {.file {to[[move]]}}. Check the permissions.",
        i = if (is_undone) "Nothing has changed." else "The earlier files are in {.file {earlier}}."
      ))
    }
  }
}
