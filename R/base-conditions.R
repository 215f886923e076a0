#' Raise a classed error
#'
#' `message` is a cli template. Users' text goes in through `{}`, never by pasting.
#'
#' @param kind One of `error_kinds`, `"argument"` or `"cluster"`.
#' @param message A cli message: the problem, then bullets with the cause and the remedy.
#' @param envir Where the template's expressions are evaluated.
#' @noRd
fail <- function(kind, message, envir = caller_env()) {
  cli::cli_abort(
    message,
    class = c(paste0("popgeom_error_", kind), "popgeom_error"),
    call = rlang::frame_call(calling_frame()), .envir = envir
  )
}

# As fail(), for a warning of the class `popgeom_warning_<kind>`.
warn <- function(kind, message, envir = caller_env()) {
  classes <- c(paste0("popgeom_warning_", kind), "popgeom_warning")
  cli::cli_warn(message, class = classes, .envir = envir)
}

# In the order of pg_status.
error_kinds <- c("memory", "file", "format", "limit", "data")

# The frame of the call that the user typed: the outermost of the package among the callers. A call
# that merely has this one in an argument is not a caller.
calling_frame <- function() {
  parents <- sys.parents()
  home <- function(frame) environment(sys.function(frame))
  callers <- sys.nframe()
  repeat {
    frame <- callers[[1]]
    parent <- parents[[frame]]
    if (!parent %in% seq_len(frame - 1)) {
      # C calls back a closure of ours without a parent.
      is_closure <- !identical(home(frame), topenv()) && identical(topenv(home(frame)), topenv())
      if (!is_closure || frame == 1) break
      parent <- frame - 1
    }
    callers <- c(parent, callers)
  }
  sys.frame(Find(function(frame) identical(home(frame), topenv()), callers))
}

on_exit_of <- function(frame, action) {
  do.call(on.exit, list(as.call(list(action)), add = TRUE), envir = frame)
}
