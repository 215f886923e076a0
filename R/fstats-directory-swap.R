# The f2 files of a directory, as a set that is replaced as a whole.

# The work folder is best beside `dir`, where no reader takes it for a population.
f2_file_set <- function(dir) {
  dir <- normalizePath(dir, winslash = "/", mustWork = FALSE)
  file_set(
    dir, lengths_file("f2"), f2_files,
    work_prefixes = c(file.path(dir, work_prefix), prefix_beside(dir)),
    swap_at_once = function(new) swap_directories(dir, new)
  )
}

# Has `write(staging)` fill a new directory, and moves its files into `dir`.
replace_f2_files <- function(dir, write) {
  dir.create(dir, showWarnings = FALSE, recursive = TRUE)
  set <- f2_file_set(dir)
  pops <- NULL
  old <- replace_set(set, function(staging) {
    write(staging)
    pops <<- list.dirs(staging, full.names = FALSE, recursive = FALSE)
    is_link <- !Sys.readlink(file.path(set$dir, pops)) %in% c("", NA)
    if (any(is_link)) fail_folder_names(as_utf8(pops[is_link]))
  })
  pairs <- old[dirname(old) != "."]
  old_pops <- c(dirname(pairs), sub("_[^_]+$", "", basename(pairs)))
  remove_empty(file.path(set$dir, setdiff(old_pops, pops)))
}

# Whether `dir` is a whole f2 directory, once it has recovered from any killed write.
is_marked <- function(dir) {
  set <- f2_file_set(dir)
  if (dir.exists(dir) && !has_marker(set)) clear_work_folders(set, only_swapping = TRUE)
  has_marker(set)
}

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
