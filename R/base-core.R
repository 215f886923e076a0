# What R hands to every C routine: threads, the instruction set, and the ways back.

process <- new.env()

.onLoad <- function(libname, pkgname) {
  note_threaded_process()
  # An import would load ggplot2 at once, which takes longer than most analyses.
  delayedAssign("autoplot", ggplot2::autoplot, assign.env = topenv())
}

# The id alone would miss a child that is the first to load popgeom.
note_threaded_process <- function() process$threaded_id <- if (!was_forked()) Sys.getpid()

# In the order of pg_simd.
simd_levels <- c("portable", "avx2", "avx512")

machine <- function() .Call(C_machine, NULL, NULL)

#' The first argument of every `.Call()`
#'
#' @param label What the progress bar says; NULL for none.
#' @param envir The frame whose exit closes the progress bar.
#' @noRd
core_job <- function(label, envir = caller_env()) {
  force(envir)
  bar <- NULL
  simd <- check_choice(getOption("popgeom.simd", "avx512"), simd_levels, "popgeom.simd")
  list(
    threads = thread_count(),
    simd = match(simd, simd_levels) - 1L,
    progress = function(fraction) {
      say_lack_of_openmp()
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

# C reports progress only after a second or two, so this concerns large jobs alone.
say_lack_of_openmp <- function() {
  if (machine()$threads == 0) {
    cli::cli_inform(.frequency = "once", .frequency_id = "popgeom_openmp", c(
      "!" = "popgeom runs on one thread, as it was built without OpenMP.",
      i = "On macOS, run {.code brew install libomp}, then install popgeom again from source."
    ))
  }
}

thread_count <- function() {
  threads <- getOption("popgeom.threads") %||% max(machine()$threads, 1)
  check_number(threads, min = 1, max = 1024, whole = TRUE)
  is_forked <- !identical(Sys.getpid(), process$threaded_id)
  under_check <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
  as.integer(min(threads, if (is_forked) 1, if (under_check) 2))
}

# For the rest of the caller's run, and everything that it calls.
local_threads <- function(threads, frame = caller_env()) {
  if (!is.null(threads)) {
    rlang::local_options(popgeom.threads = threads, .frame = frame)
    thread_count() # refuses a bad value at once
  }
}

# Whether this process was forked without starting a new program: PF_FORKNOEXEC among the flags of
# proc_pid_stat(5). Only Linux tells, and it is there that GCC's OpenMP hangs.
was_forked <- function() {
  stat <- "/proc/self/stat"
  if (!file.exists(stat)) {
    return(FALSE)
  }
  after_name <- strsplit(sub(".*[)] ", "", readLines(stat, 1), useBytes = TRUE), " ")[[1]]
  isTRUE(as.double(after_name[7]) %/% 64 %% 2 == 1)
}
