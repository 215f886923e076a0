# The wide benchmark: every export, through each kind of input, on many shapes of data.

wide_files <- file.path("bench/wide", c("shapes.R", "calls.R", "session.R", "peers.R"))
for (file in wide_files) source(file)

check_coverage <- function() {
  timed <- unlist(lapply(unlist(groups), all.names))
  untimed <- setdiff(getNamespaceExports("popgeom"), timed)
  if (length(untimed)) stop("bench/wide/calls.R has no call of ", toString(untimed), call. = FALSE)
}

# The files of a shape, which are simulated on first use.
shape_dir <- function(name) {
  data <- if (is.null(shapes[[name]]$data)) name else shapes[[name]]$data
  dir <- file.path(settings$data, "wide", data)
  if (!dir.exists(dir)) {
    write <- \(dir, scale) write_shape(shapes[[data]], dir, scale)
    simulate_workload(data, dir, settings$scale, settings$seed, write)
  }
  dir
}

run_shape <- function(name, record) {
  dir <- shape_dir(name)
  command <- popgeom({
    for (file in .(wide_files)) source(file)
    time_shape(.(name), .(dir), .(settings), .(record))
  })
  if (shapes[[name]]$reference_blas) command <- with_reference_blas(command)
  if (!is.null(command)) message(name, ": ", format_figures(measure_once(command)))
}

write_table <- function(title, cells) {
  rows <- rbind(c("Call", colnames(cells)), "---", cbind(sprintf("`%s`", rownames(cells)), cells))
  writeLines(c("", title, "", paste("|", apply(rows, 1, paste, collapse = " | "), "|")))
}

# Calls by shapes, without the calls that ran on none of these shapes.
spread <- function(figures, values, shapes) {
  wanted <- figures$shape %in% shapes
  if (!any(wanted)) {
    return(NULL)
  }
  keys <- lapply(figures[wanted, c("call", "shape")], \(x) factor(x, unique(x)))
  tapply(values[wanted], keys, identity)
}

cost_cells <- \(seconds, megabytes) sprintf("%.0f (%.0f)", 1000 * seconds, megabytes)

report_costs <- function(figures) {
  costs <- cost_cells(figures$seconds, figures$megabytes)
  costs <- ifelse(nzchar(figures$problem), sub(":.*", "", figures$problem), costs)
  for (columns in split(names(shapes), !names(shapes) %in% c("small", "large"))) {
    cells <- spread(figures, costs, columns)
    title <- "Milliseconds (and the rise of resident memory at its peak, in MB)"
    if (length(cells)) write_table(title, replace(cells, is.na(cells), ""))
  }
}

report_scaling <- function(figures) {
  tenfold <- c(SNPs = "large", people = "crowd")
  if (all(c("medium", tenfold) %in% figures$shape)) {
    seconds <- spread(figures, figures$seconds, c("medium", tenfold))
    ratios <- stats::na.omit(seconds[, tenfold, drop = FALSE] / seconds[, "medium"])
    cells <- ifelse(ratios > 12, sprintf("**%.1f**", ratios), sprintf("%.1f", ratios))
    colnames(cells) <- paste("10 times the", names(tenfold))
    write_table("Growth of time from the medium shape; the target is at most 12", cells)
  }
}

# Returns whether every call ran. Shapes that were not chosen keep their last figures.
run_wide <- function() {
  check_coverage()
  record <- file.path(dirname(record_file), paste0("calls-", rlang::hash(record_key("")), ".csv"))
  if (!nzchar(paste0(settings$shapes, settings$calls)) && settings$side == "both") unlink(record)
  for (name in grep(settings$shapes, names(shapes), value = TRUE)) {
    if (settings$side != "peers") run_shape(name, record)
    if (settings$side != "popgeom" && name %in% peer_shapes) run_peers(name, record)
  }

  figures <- utils::read.csv(record, colClasses = c(problem = "character"))
  figures <- figures[!duplicated(figures[c("tool", "shape", "call")], fromLast = TRUE), ]
  current <- vapply(unlist(groups), deparse1, "")
  figures <- figures[figures$call %in% current & figures$shape %in% names(shapes), ]
  figures <- figures[order(match(figures$shape, names(shapes)), match(figures$call, current)), ]
  theirs <- figures[figures$tool != "popgeom", ]
  figures <- figures[figures$tool == "popgeom", ]
  report_costs(figures)
  report_peers(figures, theirs)
  report_scaling(figures)
  load <- format_figures(measure(r_code(library(popgeom))))
  failures <- figures[startsWith(figures$problem, "failed"), ]
  writeLines(c("", paste("`library(popgeom)`:", load), with(failures, paste(shape, call, problem))))
  !nrow(failures)
}
