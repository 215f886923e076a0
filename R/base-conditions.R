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
    call = sys.call(user_frame()), .envir = envir
  )
}

# As fail(), for a warning of the class `popgeom_warning_<kind>`.
warn <- function(kind, message, envir = caller_env()) {
  classes <- c(paste0("popgeom_warning_", kind), "popgeom_warning")
  cli::cli_warn(message, class = classes, .envir = envir)
}

# In the order of pg_status.
error_kinds <- c("memory", "file", "format", "limit", "data")

# The number of the outermost frame in the package: that of the call that the user typed.
user_frame <- function() {
  Find(function(frame) identical(environment(sys.function(frame)), topenv()), seq_len(sys.nframe()))
}
