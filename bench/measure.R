# Commands, and their time and peak memory in a fresh process.

command <- function(program, arguments, env = character()) {
  list(program = program, arguments = arguments, env = env)
}

# glibc then keeps freed pages, which spares the peers minutes of page faults on virtual machines.
peer_env <- c(MALLOC_MMAP_MAX_ = "0", MALLOC_TRIM_THRESHOLD_ = "30000000000")

# Where R commands leave the time of their one timed expression.
seconds_file <- file.path(tempdir(), "seconds")

# The program that `variable` names, or else the one on the PATH, or "".
find_program <- \(variable, name) unname(Sys.which(Sys.getenv(variable, name)))

peer_program <- function(variable, name, ...) {
  program <- find_program(variable, name)
  if (nzchar(program)) {
    output <- file.path(tempdir(), name)
    command(program, c(..., "--threads", settings$threads, "--out", output), peer_env)
  }
}

pcaone <- \(...) peer_program("PCAONE", "PCAone", ...)
plink2 <- \(...) peer_program("PLINK2", "plink2", ...)

smartpca <- function(prefix, shrinkmode) {
  if (length(find_smartpca())) {
    parameters <- smartpca_parameters(prefix, shrinkmode, settings$threads)
    command(find_smartpca(), c("-p", parameters), peer_env)
  }
}

# Times `timed`, after loading `package` with its imports and making the assignments in `...`.
# As in bquote(), `.()` is evaluated here and now.
r_code <- function(timed, ..., package = "base", rscript = file.path(R.home("bin"), "Rscript"),
                   env = character(), simd = settings$simd, envir = parent.frame()) {
  filled <- \(code) do.call(bquote, list(code, envir))
  setup <- lapply(eval(substitute(alist(...))), filled)
  script <- tempfile(fileext = ".R")
  writeLines(con = script, deparse(bquote(splice = TRUE, {
    library(.(package), character.only = TRUE)
    imports <- tools::package_dependencies(.(package), installed.packages(), "Imports")
    invisible(lapply(imports[[1]], loadNamespace))
    options(popgeom.simd = .(simd))
    ..(unname(Map(\(name, value) call("<-", as.name(name), value), names(setup), setup)))
    invisible(gc())
    start <- Sys.time()
    .(filled(substitute(timed)))
    cat(difftime(Sys.time(), start, units = "secs"), "\n", file = .(seconds_file))
  })))
  command(rscript, script, env)
}

popgeom <- \(...) r_code(..., package = "popgeom", envir = parent.frame())

admixtools <- function(...) {
  rscript <- find_program("ADMIXTOOLS_RSCRIPT", "Rscript")
  # Our library's packages may be built for another version of R.
  env <- c(peer_env, if (nzchar(Sys.getenv("ADMIXTOOLS_RSCRIPT"))) c(R_LIBS = ""))
  probe <- c("-e", 'quit(status = system.file(package = "admixtools") == "")')
  if (nzchar(rscript) && execute(command(rscript, probe, env)) == 0) {
    r_code(..., package = "admixtools", rscript = rscript, env = env, envir = parent.frame())
  }
}

with_reference_blas <- function(command) {
  debian <- paste(Sys.glob(c("/usr/lib/*/blas", "/usr/lib/*/lapack")), collapse = ":")
  directories <- Sys.getenv("REFERENCE_BLAS", debian)
  if (nzchar(directories)) {
    command$env[["R_LD_LIBRARY_PATH"]] <- paste0(directories, ":", R.home("lib"))
    command
  }
}

log_file <- file.path(tempdir(), "log")

# Returns the exit status. `wrapper` is a command line that takes the command as its tail.
execute <- function(command, wrapper = NULL) {
  threads <- c(OMP_NUM_THREADS = settings$threads, OPENBLAS_NUM_THREADS = settings$threads)
  env <- c(threads, command$env)
  # This R's own settings would lead another R to the wrong libraries.
  inherited <- rbind("-u", c("R_HOME", "R_LIBS_SITE", "R_LIBS_USER", "LD_LIBRARY_PATH"))
  line <- c(inherited, paste0(names(env), "=", env), wrapper, command$program, command$arguments)
  system2("env", shQuote(line), stdout = log_file, stderr = log_file)
}

measure_once <- function(command) {
  memory_file <- file.path(tempdir(), "memory")
  gnu_time <- if (nzchar(Sys.which("gtime"))) "gtime" else "time"
  unlink(seconds_file)
  elapsed <- system.time(gcFirst = FALSE, {
    status <- execute(command, c(gnu_time, "--format=%M", "--output", memory_file))
  })[["elapsed"]]
  if (status != 0) stop(paste(tail(readLines(log_file), 10), collapse = "\n"), call. = FALSE)
  c(
    seconds = if (file.exists(seconds_file)) scan(seconds_file, quiet = TRUE) else elapsed,
    megabytes = scan(memory_file, quiet = TRUE) * 1024 / 1e6
  )
}

# The fastest of several processes. No further one starts once 10 seconds have been timed.
measure <- function(command) {
  runs <- NULL
  while (NROW(runs) < settings$repeats && sum(runs[, "seconds"]) < 10) {
    runs <- rbind(runs, measure_once(command))
  }
  runs[which.min(runs[, "seconds"]), ]
}
