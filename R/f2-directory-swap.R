# Replacing the f2 files of a directory as a whole.
#
# A write has a hidden work folder, and fills its `new`. Where `new` can't trade places with the
# directory in one step, the old files move to `leaving`, which becomes `earlier` once it has them
# all, and then the new files move in. The marker leaves first and arrives last. So a directory with
# a marker is whole, and one without gets its files back from the work folder.

# Has `write(staging)` fill a new directory, and moves its files into `dir`.
replace_f2_files <- function(dir, write) {
  dir.create(dir, showWarnings = FALSE, recursive = TRUE)
  dir <- normalizePath(dir, winslash = "/", mustWork = FALSE)
  clear_work_folders(dir)
  work <- new_work_folder(dir)
  on.exit(suspendInterrupts(close_work_folder(work, dir)))
  dir.create(file.path(work, "new"))
  write(file.path(work, "new"))
  suspendInterrupts(if (!swap_directories(dir, file.path(work, "new"))) swap_files(dir, work))
}

work_prefix <- ".popgeom-"

name_beside <- function(dir, name) paste0(".", basename(dir), name)

# Beside `dir`, where no reader takes it for a population; inside, if that is read-only or on
# another disk.
new_work_folder <- function(dir) {
  inside <- tempfile(work_prefix, dir)
  if (!dir.create(inside, showWarnings = FALSE)) {
    fail("file", "Can't write to {.file {dir}}. Check the path and its permissions.")
  }
  beside <- file.path(dirname(dir), name_beside(dir, basename(inside)))
  if (try_rename(inside, beside)) beside else inside
}

# Undoes what killed writes left. Each folder is renamed first, so that a write that is still
# running fails instead of mixing its files with ours.
clear_work_folders <- function(dir, only_swapping = FALSE) {
  dir <- normalizePath(dir, winslash = "/", mustWork = FALSE)
  find <- function(parent, prefix) {
    entries <- entries_of(parent)
    file.path(parent, entries[startsWith(entries, prefix)])
  }
  for (work in c(find(dirname(dir), name_beside(dir, work_prefix)), find(dir, work_prefix))) {
    if (only_swapping && !is_swapping(work)) next
    claimed <- paste0(work, "x")
    if (try_rename(work, claimed)) close_work_folder(claimed, dir)
  }
}

is_swapping <- function(work) any(dir.exists(file.path(work, c("leaving", "earlier"))))

has_marker <- function(dir) file.exists(file.path(dir, lengths_file("f2")))

# Whether `dir` is a whole f2 directory, once it has recovered from any killed write.
is_marked <- function(dir) {
  if (dir.exists(dir) && !has_marker(dir)) clear_work_folders(dir, only_swapping = TRUE)
  has_marker(dir)
}

close_work_folder <- function(work, dir) {
  if (is_swapping(work) && !has_marker(dir)) restore_files(dir, work)
  unlink(work, recursive = TRUE, expand = FALSE)
}

# If this is killed too, it can be run again.
restore_files <- function(dir, work) {
  leaving <- file.path(work, "leaving")
  if (!dir.exists(leaving)) {
    move_files(f2_files(dir), dir, file.path(work, "new"))
    added <- setdiff(entries_of(file.path(work, "new")), entries_of(file.path(work, "earlier")))
    remove_empty(file.path(dir, added))
    move_or_fail(file.path(work, "earlier"), leaving)
  }
  old <- list.files(leaving, all.files = TRUE, recursive = TRUE)
  move_files(old[order(old == lengths_file("f2"))], leaving, dir)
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

# One step, where the directory holds nothing else and R is not working in it.
swap_directories <- function(dir, staging) {
  folders <- list.dirs(dir, recursive = FALSE)
  n_entries <- length(entries_of(dir)) - length(folders) + length(entries_of(folders))
  is_in_use <- startsWith(paste0(normalizePath(getwd(), "/"), "/"), paste0(dir, "/"))
  if (n_entries > length(f2_files(dir)) || is_in_use) {
    return(FALSE)
  }
  Sys.chmod(staging, file.mode(dir), use_umask = FALSE)
  .Call(C_exchange_paths, core_job(NULL), list(first = dir, second = staging))
}

swap_files <- function(dir, work) {
  staging <- file.path(work, "new")
  pops <- list.dirs(staging, full.names = FALSE, recursive = FALSE)
  is_link <- !Sys.readlink(file.path(dir, pops)) %in% c("", NA)
  if (any(is_link)) fail_folder_names(pops[is_link])
  old <- f2_files(dir)
  new <- rev(f2_files(staging))
  folders <- list.dirs(dir, full.names = FALSE, recursive = FALSE)
  make_folders(file.path(work, "leaving", c("", folders)))
  move_files(old, dir, file.path(work, "leaving"))
  move_or_fail(file.path(work, "leaving"), file.path(work, "earlier"))
  stale <- sub("_[^_]+$", "", basename(old[dirname(old) != "."]))
  make_folders(file.path(dir, pops))
  move_files(new, staging, dir)
  remove_empty(file.path(dir, setdiff(c(stale, dirname(old)), c(pops, "."))))
}

make_folders <- function(folders) {
  for (folder in unique(folders)) dir.create(folder, showWarnings = FALSE)
}

remove_empty <- function(folders) {
  for (folder in folders[dir.exists(folders)]) {
    if (!length(entries_of(folder))) unlink(folder, recursive = TRUE, expand = FALSE)
  }
}

# In order. `files` are relative to both directories.
move_files <- function(files, from, to) {
  make_folders(dirname(file.path(to, files)))
  for (file in files) move_or_fail(file.path(from, file), file.path(to, file))
}

move_or_fail <- function(from, to) {
  if (!try_rename(from, to)) {
    fail("file", c(
      "Can't move {.file {from}} to {.file {to}}.",
      i = "Check the permissions, and that no other process is writing the directory."
    ))
  }
}
