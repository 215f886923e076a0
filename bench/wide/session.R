# Times the calls of one shape, in a process of its own.

# Linux can reset a process's peak memory, and so give the peak of each call.
has_peaks <- file.exists("/proc/self/clear_refs")
peak_megabytes <- function() {
  if (!has_peaks) {
    return(NA)
  }
  as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 976.56
}

time_call <- function(call, envir) {
  before <- dir(tempdir(), "^file", full.names = TRUE)
  on.exit(unlink(setdiff(dir(tempdir(), "^file", full.names = TRUE), before), recursive = TRUE))
  gc(full = FALSE)
  if (has_peaks) cat("5", file = "/proc/self/clear_refs")
  resident <- peak_megabytes()
  start <- Sys.time()
  eval(call, envir)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  c(seconds = seconds, megabytes = peak_megabytes() - resident)
}

# The fastest run and the highest peak. Only quick calls are repeated.
measure_call <- function(call, envir, repeats) {
  mget(intersect(all.vars(call), names(inputs)), envir)
  runs <- NULL
  while (NROW(runs) < repeats && sum(runs[, "seconds"]) < 0.3) {
    runs <- rbind(runs, time_call(call, envir))
  }
  list(seconds = min(runs[, "seconds"]), megabytes = max(runs[, "megabytes"]))
}

save_figures <- function(record, tool, shape, call, figures) {
  data.table::fwrite(data.frame(tool, shape, call, figures), record, append = TRUE)
}

# Saves after each call, so that a run that is cut short keeps its figures.
time_shape <- function(name, dir, settings, record, tool = "popgeom") {
  shape <- shapes[[name]]
  options(popgeom.threads = settings$threads)
  options(shape$options)
  grDevices::pdf(NULL)
  path <- function(file) {
    if (!file.exists(file.path(dir, file))) rlang::abort(file, "absent_input")
    file.path(dir, if (tool == "admixtools") sub("[.](bed|geno)$", "", file) else file)
  }
  envir <- list2env(list(path = path, k = shape$k), parent = globalenv())
  for (input in names(inputs)) do.call(delayedAssign, list(input, inputs[[input]], envir, envir))

  calls <- calls_of(shape, settings$calls)
  for (call in if (tool == "admixtools") Filter(admixtools_can, calls) else calls) {
    unmeasured <- \(problem) list(seconds = NA, megabytes = NA, problem = problem)
    figures <- tryCatch(
      c(measure_call(call, envir, settings$repeats), problem = ""),
      absent_input = \(error) unmeasured("not installed"),
      rlib_error_package_not_found = \(error) unmeasured("not installed"),
      popgeom_error_data = \(error) unmeasured("too few data"),
      error = \(error) unmeasured(paste("failed:", gsub("\\s+", " ", conditionMessage(error))))
    )
    save_figures(record, tool, name, deparse1(call), figures)
  }
}
