# Replacing a set of files as a whole: a file set of genotypes, or the f2 files of a directory.
#
# A write has a hidden work folder, and fills its `new`. Where `new` can't take the set's place in
# one step, the old files move to `leaving`, which becomes `earlier` once it has them all, and then
# the new files move in. The marker leaves first and arrives last. So a set with its marker is
# whole, and one without gets its files back from the work folder.

#' A set of files that belong together
#'
#' @param dir The folder that holds them.
#' @param marker The name of the file without which no reader takes the set.
#' @param files_in A function of a folder: the set's files in it, as relative paths, marker first.
#' @param work_prefixes How the paths of its work folders start: inside `dir`, and then, if there is
#'   one, in a better place.
#' @param swap_at_once A function of the folder `new`: TRUE if it has put all of that in place in
#'   one step, and FALSE if it has done nothing.
#' @noRd
file_set <- function(dir, marker, files_in, work_prefixes, swap_at_once) {
  as.list(environment())
}

# Has `write(staging)` fill a new folder, and puts all of its files in place of the set's, or none.
# Returns the files that had to be moved out one by one.
replace_set <- function(set, write) {
  clear_work_folders(set)
  work <- new_work_folder(set)
  on.exit(suspendInterrupts(close_work_folder(work, set)))
  staging <- file.path(work, "new")
  dir.create(staging, showWarnings = FALSE)
  write(staging)
  suspendInterrupts(if (set$swap_at_once(staging)) character() else swap_files(set, work))
}

# replace_set() for named files of one folder, of which the first is the marker. `write()` gets the
# paths to write in their stead.
replace_files <- function(paths, write) {
  # Links are followed, as long as the files stay together.
  linked <- normalizePath(paths, "/", mustWork = FALSE)
  if (all(file.exists(paths), dirname(linked) == dirname(linked[[1]]))) paths <- linked
  dir <- normalizePath(dirname(paths[[1]]), "/")
  names <- basename(paths)
  set <- file_set(
    dir, names[[1]],
    files_in = function(folder) names[file.exists(file.path(folder, names))],
    work_prefixes = prefix_beside(file.path(dir, names[[1]])),
    swap_at_once = function(new) length(paths) == 1 && try_rename(file.path(new, names), paths)
  )
  replace_set(set, function(staging) {
    drafts <- file.path(staging, names)
    write(drafts)
    exists <- file.exists(paths)
    Sys.chmod(drafts[exists], file.mode(paths[exists]), use_umask = FALSE)
  })
}

# Writes a whole draft. R does not always report a full disk, but the file's size does.
write_bytes <- function(bytes, path, shown_path = path) {
  problem <- tryCatch(writeBin(bytes, path), error = conditionMessage, warning = conditionMessage)
  if (!is.null(problem) || !isTRUE(file.size(path) == length(bytes))) {
    fail("file", c(
      "Can't write {.file {shown_path}}.",
      x = if (!is.null(problem)) "{problem}",
      i = "The disk may be full. The earlier files, if any, are unchanged."
    ))
  }
}

work_prefix <- ".popgeom-"

prefix_beside <- function(path) file.path(dirname(path), paste0(".", basename(path), work_prefix))

# A rename reaches the better place only if that is writable and on the same disk.
new_work_folder <- function(set) {
  paths <- paste0(set$work_prefixes, basename(tempfile("")))
  if (!dir.create(paths[[1]], showWarnings = FALSE)) {
    fail("file", "Can't write to {.file {set$dir}}. Check the path, its permissions and the disk.")
  }
  if (length(paths) > 1 && try_rename(paths[[1]], paths[[2]])) paths[[2]] else paths[[1]]
}

# Undoes what killed writes left. Each folder is renamed first, so that a write that is still
# running fails instead of mixing its files with ours.
clear_work_folders <- function(set, only_swapping = FALSE) {
  folders <- lapply(set$work_prefixes, function(prefix) {
    entries <- entries_of(dirname(prefix))
    file.path(dirname(prefix), entries[startsWith(as_utf8(entries), as_utf8(basename(prefix)))])
  })
  for (work in unlist(folders)) {
    if (only_swapping && !is_swapping(work)) next
    claimed <- paste0(work, "x")
    if (try_rename(work, claimed)) close_work_folder(claimed, set)
  }
}

is_swapping <- function(work) any(dir.exists(file.path(work, c("leaving", "earlier"))))

has_marker <- function(set) file.exists(file.path(set$dir, set$marker))

close_work_folder <- function(work, set) {
  if (is_swapping(work) && !has_marker(set)) restore_files(set, work)
  unlink(work, recursive = TRUE, expand = FALSE)
}

# If this is killed too, it can be run again.
restore_files <- function(set, work) {
  leaving <- file.path(work, "leaving")
  if (!dir.exists(leaving)) {
    move_files(set$files_in(set$dir), set$dir, file.path(work, "new"))
    added <- setdiff(entries_of(file.path(work, "new")), entries_of(file.path(work, "earlier")))
    remove_empty(file.path(set$dir, added))
    move_or_fail(file.path(work, "earlier"), leaving)
  }
  old <- list.files(leaving, all.files = TRUE, recursive = TRUE)
  move_files(old[order(old == set$marker)], leaving, set$dir)
}

swap_files <- function(set, work) {
  staging <- file.path(work, "new")
  old <- set$files_in(set$dir)
  new <- rev(set$files_in(staging))
  folders <- list.dirs(staging, full.names = FALSE, recursive = FALSE)
  # The folders in `leaving` tell restore_files() which were there before.
  make_folders(file.path(work, "leaving", c("", folders[dir.exists(file.path(set$dir, folders))])))
  move_files(old, set$dir, file.path(work, "leaving"))
  move_or_fail(file.path(work, "leaving"), file.path(work, "earlier"))
  make_folders(file.path(set$dir, folders))
  move_files(new, staging, set$dir)
  old
}

try_rename <- function(from, to) suppressWarnings(file.rename(from, to))

entries_of <- function(dir) list.files(dir, all.files = TRUE, no.. = TRUE)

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
      i = "Check the permissions, and that no other program is using or writing these files."
    ))
  }
}
