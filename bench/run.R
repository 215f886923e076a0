# Times popgeom beside its peers, and prints a Markdown table. Run it from the package's root.

usage <- "make bench ARGS='[OPTION ...] [CASE ...]'

  --side=both       or popgeom, or peers; the other side's last figures are shown, with a star
  --data=DIR        the workloads; those that it lacks are simulated there
                    (default: build/bench/scale-SCALE-seed-SEED)
  --scale=1         multiplies the SNPs of the workloads that are simulated; PCAone needs 0.03
  --seed=1
  --threads=2
  --simd=avx2       the highest instruction set for popgeom; or portable, or avx512
  --repeats=3
  --shapes=REGEX    of the case `wide`, which times every export on many shapes of data
  --calls=REGEX     of the case `wide`

Peers are looked for on the PATH, or at $PCAONE, $PLINK2, $SMARTPCA and $ADMIXTOOLS_RSCRIPT (an
Rscript that has admixtools). $REFERENCE_BLAS lists the directories of a reference BLAS and LAPACK.
"

for (file in c("simulate.R", "smartpca.R", "measure.R", "cases.R", "wide/report.R")) {
  source(file.path("bench", file))
}

parse_arguments <- function(arguments) {
  settings <- list(
    side = "both", data = "", scale = 1, seed = 1, threads = 2, repeats = 3, simd = "avx2",
    shapes = "", calls = ""
  )
  known <- c(names(cases), "wide")
  is_option <- startsWith(arguments, "-")
  keys <- sub("^--([a-z]+)=.*", "\\1", arguments[is_option])
  if (!all(keys %in% names(settings), arguments[!is_option] %in% known)) {
    writeLines(c(usage, strwrap(paste("Cases:", toString(known)), 96)))
    quit(status = !"--help" %in% arguments)
  }
  settings[keys] <- Map(as, sub("^[^=]*=", "", arguments[is_option]), lapply(settings[keys], class))
  settings$side <- match.arg(settings$side, c("both", "popgeom", "peers"))
  if (!nzchar(settings$data)) {
    settings$data <- sprintf("build/bench/scale-%g-seed-%g", settings$scale, settings$seed)
  }
  c(settings, list(cases = if (all(is_option)) known else arguments[!is_option]))
}

input <- function(workload, file = workload) {
  dir <- file.path(settings$data, workload)
  if (!dir.exists(dir)) simulate_workload(workload, dir, settings$scale, settings$seed)
  file.path(normalizePath(dir), file)
}

# Figures outlive a run, so that a slow peer need not be timed again for each change to popgeom.
record_file <- "build/bench/figures.rds"
record_key <- \(name) paste(settings$data, settings$threads, settings$simd, name)
read_record <- \() if (file.exists(record_file)) readRDS(record_file) else list()

# Returns the figures, or a few words on why there are none.
time_run <- function(name, run) {
  figures <- tryCatch(
    {
      command <- run()
      if (is.null(command)) "not installed" else measure(command)
    },
    error = function(error) {
      message(conditionMessage(error))
      "failed"
    }
  )
  message(name, ": ", format_figures(figures))
  if (is.numeric(figures)) {
    saveRDS(replace(read_record(), record_key(name), list(figures)), record_file)
  }
  figures
}

three_digits <- \(x) format(signif(x, 3), big.mark = ",")

format_figures <- function(figures) {
  if (is.character(figures)) {
    return(figures)
  }
  paste0(three_digits(figures[["seconds"]]), " s, ", three_digits(figures[["megabytes"]]), " MB")
}

table_row <- function(name, peer, timed) {
  case <- cases[[name]]
  target <- case$targets[[peer]]
  sides <- lapply(c(name, peer), \(run) c(timed[run], read_record()[record_key(run)], "not run"))
  stars <- ifelse(vapply(sides, \(x) is.null(x[[1]]) && !is.null(x[[2]]), NA), "\\*", "")
  sides <- lapply(sides, \(x) Find(Negate(is.null), x))
  ratio <- met <- ""
  if (is.numeric(unlist(sides))) {
    speedup <- sides[[2]][["seconds"]] / sides[[1]][["seconds"]]
    ratio <- paste0(three_digits(speedup), "x")
    met <- if (speedup >= target && sides[[1]][["megabytes"]] < case$megabytes) "yes" else "**no**"
  }
  cells <- paste0(vapply(sides, format_figures, ""), stars)
  bound <- if (is.finite(case$megabytes)) paste0(", under ", case$megabytes, " MB")
  c(case$job, cells[1], peer, cells[2], ratio, paste0(signif(target, 2), "x", bound), met)
}

settings <- parse_arguments(commandArgs(TRUE))
dir.create(dirname(record_file), showWarnings = FALSE, recursive = TRUE)
wide_passed <- !"wide" %in% settings$cases || run_wide()
chosen <- cases[setdiff(settings$cases, "wide")]
if (!length(chosen)) quit(status = !wide_passed)
peers_of <- lapply(chosen, \(case) names(case$targets))
runs <- c(
  if (settings$side != "peers") lapply(chosen, `[[`, "run"),
  if (settings$side != "popgeom") peers[unique(unlist(peers_of))]
)
timed <- Map(time_run, names(runs), runs)

rows <- c(
  list(c("Job", "popgeom", "Peer", "Peer's cost", "Speed-up", "Target", "Met"), rep("---", 7)),
  Map(table_row, rep(names(chosen), lengths(peers_of)), unlist(peers_of), list(timed))
)
writeLines(c(
  "", paste("|", vapply(rows, paste, "", collapse = " | "), "|"), "",
  sprintf(
    "Simulated data in `%s`; %g threads; %s; R %s with `%s`.",
    settings$data, settings$threads, settings$simd, getRversion(), extSoftVersion()[["BLAS"]]
  ),
  if (any(grepl("\\*", unlist(rows), fixed = TRUE))) "\\* From an earlier run."
))
quit(status = "failed" %in% timed || !wide_passed)
