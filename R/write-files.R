# Puts written files in place without harm to those that exist.

check_targets <- function(paths, x) {
  folder <- dirname(paths[[1]])
  if (!dir.exists(folder)) fail("file", "Can't find the folder {.file {folder}}. Create it first.")
  locked <- paths[dir.exists(paths) | (file.exists(paths) & file.access(paths, 2) != 0)]
  if (length(locked)) fail("file", "Can't replace {.file {locked}}. Choose another name.")
  sources <- unlist(lapply(x$stores, `[[`, "path"))
  in_use <- paths[normalizePath(paths, mustWork = FALSE) %in% sources]
  if (length(in_use)) {
    fail("file", "{.arg x} reads its genotypes from {.file {in_use}}. Choose another name.")
  }
}

# Calls write() on temporary names, and then puts all of those files in place, or none.
replace_files <- function(paths, write) {
  paths <- normalizePath(paths, mustWork = FALSE)
  drafts <- tempfile(rep("popgeom", length(paths)), dirname(paths), ".part")
  on.exit(unlink(drafts, expand = FALSE))
  if (!all(file.create(drafts, showWarnings = FALSE))) {
    fail("file", "Can't write in the folder {.file {dirname(paths[[1]])}}. Check its permissions.")
  }
  write(drafts)
  exists <- file.exists(paths)
  Sys.chmod(drafts[exists], file.mode(paths[exists]), use_umask = FALSE)
  old <- paste0(drafts, ".old")[exists]
  from <- c(paths[exists], drafts)
  to <- c(old, paths)
  suspendInterrupts(for (step in seq_along(from)) {
    if (!try_rename(from[[step]], to[[step]])) {
      done <- rev(seq_len(step - 1))
      file.rename(to[done], from[done])
      fail("file", "Can't replace {.file {paths}}. Close other programs that use {?it/them}.")
    }
  })
  unlink(old, expand = FALSE)
}
