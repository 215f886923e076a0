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
    call = user_call(), .envir = envir
  )
}

# In the order of pg_status.
error_kinds <- c("memory", "file", "format", "limit", "data")

# The outermost call into the package: the one that the user typed.
user_call <- function() {
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), environment(user_call))) {
      return(sys.call(frame))
    }
  }
}

# For messages and print methods: "1,234 SNPs".
count_of <- function(n, noun, plural = paste0(noun, "s")) {
  paste(formatC(n, format = "d", big.mark = ","), ifelse(n == 1, noun, plural))
}
