# What R hands to every C routine: threads, the instruction set, and the ways back.

process <- new.env()

.onLoad <- function(libname, pkgname) {
  process$id <- Sys.getpid()
}

# In the order of pg_simd.
simd_levels <- c("portable", "avx2", "avx512")

machine <- function() .Call(C_machine, NULL, NULL)

#' The first argument of every `.Call()`
#'
#' @param label What the progress bar says; NULL for none.
#' @param threads The user's `threads` argument.
#' @param envir The frame whose exit closes the progress bar.
#' @noRd
core_job <- function(label, threads = NULL, envir = caller_env()) {
  force(envir)
  bar <- NULL
  simd <- check_choice(getOption("popgeom.simd", "avx512"), simd_levels, "popgeom.simd")
  list(
    threads = thread_count(threads),
    simd = match(simd, simd_levels) - 1L,
    progress = function(fraction) {
      # A bar has no place in a knitted document or a log.
      if (is.null(label) || !rlang::is_interactive()) {
        return()
      }
      bar <<- bar %||% cli::cli_progress_bar(label, total = 1000, .envir = envir)
      cli::cli_progress_update(set = min(999, floor(1000 * fraction)), id = bar, force = TRUE)
    },
    fail = function(status, message) {
      fail(error_kinds[[status]], "{iconv(message, sub = 'byte')}")
    }
  )
}

thread_count <- function(threads = NULL) {
  threads <- threads %||% getOption("popgeom.threads") %||% machine()$threads
  check_number(threads, min = 1, max = 1024, whole = TRUE)
  under_check <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
  as.integer(min(threads, if (is_forked()) 1, if (under_check) 2))
}

# The process id misses a child that was the first to load popgeom; parallel knows of those.
is_forked <- function() {
  is_child <- if (isNamespaceLoaded("parallel")) asNamespace("parallel")$isChild
  Sys.getpid() != process$id || (is.function(is_child) && is_child())
}
