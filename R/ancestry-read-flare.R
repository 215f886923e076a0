#' FLARE's calls as tracts
#'
#' @param posteriors Whether to add the column `posterior`, if the file has ANP1 and ANP2: that of
#'   the called ancestry, rounded down to 0.01, or to 0.001 above 0.99. Runs end where it changes.
#' @return A tibble with a row per run of markers: the factors `id`, `chr` and `ancestry`,
#'   `haplotype`, and the positions `start` and `end` of the run's first and last marker.
#' @noRd
read_flare_calls <- function(path, posteriors = FALSE) {
  header <- read_vcf_header(path)
  codes <- flare_ancestry_codes(header$meta, path)
  if (anyDuplicated(header$samples)) {
    twice <- unique(header$samples[duplicated(header$samples)])
    fail("format", "{.file {path}} names {.val {twice}} more than once. Rename those samples.")
  }
  args <- list(path = path.expand(path), n_ancestries = length(codes), posteriors = posteriors)
  runs <- .Call(C_read_flare, core_job("Reading ancestry calls"), args)
  coded <- function(index, levels) structure(index, levels = levels, class = "factor")
  chromosomes <- unique(runs$chromosomes)
  tibble::tibble(
    id = coded(runs$slot %/% 2L + 1L, header$samples), haplotype = runs$slot %% 2L + 1L,
    chr = coded(match(runs$chromosomes, chromosomes)[runs$stretch], chromosomes),
    start = runs$start, end = runs$end, ancestry = coded(match(runs$code, codes), names(codes)),
    posterior = if (!all(is.na(runs$posterior))) runs$posterior
  )
}

# From a line such as ##ANCESTRY=<EUR=0,AFR=1>.
flare_ancestry_codes <- function(meta, path) {
  line <- unique(trimws(meta[startsWith(meta, "##ANCESTRY=<")]))
  entries <- unlist(strsplit(gsub("^##ANCESTRY=<|>$", "", line), ",", fixed = TRUE))
  codes <- rlang::set_names(strtoi(sub(".*=", "", entries), 10L), sub("=[^=]*$", "", entries))
  if (length(line) != 1 || !length(codes) || !setequal(codes, seq_along(codes) - 1L) ||
        anyDuplicated(names(codes))) {
    fail("format", c(
      "{.file {path}} needs one header line such as {.code ##ANCESTRY=<EUR=0,AFR=1>}.",
      i = "FLARE writes it in its {.file .anc.vcf.gz} file. Give separate runs as separate files."
    ))
  }
  codes
}
