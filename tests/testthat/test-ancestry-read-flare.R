flare_meta <- "##ANCESTRY=<EUR=0,AFR=1>"

flare_runs <- function(lines, ...) {
  runs <- as.data.frame(read_flare_calls(bytes_file(lines), ...))
  runs <- runs[order(runs$id, runs$haplotype, runs$chr, runs$start), ]
  `rownames<-`(runs, NULL)
}

test_that("runs equal those of rle(), across slices and chromosomes", {
  withr::local_seed(1)
  n_markers <- 300
  codes <- replicate(6, rep(sample(0:11, n_markers / 10, replace = TRUE), each = 10))
  chr <- rep(c("2", "1"), c(155, 145))
  calls <- matrix(paste0("0|1:", t(codes[, c(1, 3, 5)]), ":", t(codes[, c(2, 4, 6)])), 3)
  meta <- paste0("##ANCESTRY=<", paste0(LETTERS[12:1], "=", 11:0, collapse = ","), ">")
  lines <- vcf_of_calls(calls, "GT:AN1:AN2", chr, meta = meta)
  ends <- lapply(1:6, function(slot) cumsum(rle(paste(chr, codes[, slot]))$lengths))
  slot <- rep(1:6, lengths(ends))
  for (threads in 1:2) {
    withr::local_options(popgeom.threads = threads)
    runs <- flare_runs(lines)
    expect_equal(runs$end, unlist(ends))
    expect_equal(runs$start, unlist(lapply(ends, function(end) c(1, end[-length(end)] + 1))))
    expect_equal(2 * as.integer(runs$id) - 2 + runs$haplotype, slot)
    expect_equal(as.character(runs$chr), chr[runs$end])
    expect_equal(as.character(runs$ancestry), LETTERS[codes[cbind(runs$end, slot)] + 1])
  }
})

test_that("posteriors are those of the called ancestry, rounded down", {
  columns <- c(
    "0|1:0:1:0.579,0.421:0,1", "0|1:0:1:0.57,0.43:0.0041,9.959e-1", "0|1:.:1:.:0.005,0.995"
  )
  lines <- vcf_of_calls(t(columns), "GT:AN1:AN2:ANP1:ANP2", meta = flare_meta)
  runs <- flare_runs(lines, posteriors = TRUE)
  expect_equal(runs$posterior, c(0.57, NA, 1, 0.995))
  expect_equal(runs$end, c(2, 3, 1, 3))
  expect_equal(as.character(runs$ancestry), c("EUR", NA, "AFR", "AFR"))
  expect_named(flare_runs(lines), c("id", "haplotype", "chr", "start", "end", "ancestry"))
})

test_that("markers at one position give no overlap", {
  records <- paste0("1 ", c(5, 7, 7, 9), " . A G . . . GT:AN1:AN2 0|0:", c(0, 0, 1, 1), ":0")
  runs <- flare_runs(vcf_lines(records, "a", flare_meta))
  expect_equal(runs$start, c(5, 7, 5))
  expect_equal(runs$end, c(5, 9, 9))
})

test_that("what FLARE would not write is refused", {
  refused <- function(records, pattern, meta = flare_meta) {
    expect_error(flare_runs(vcf_lines(records, "a", meta)), pattern, class = "popgeom_error_format")
  }
  good <- "1 5 . A G . . . GT:AN1:AN2 0|0:0:1"
  refused(good, "ANCESTRY", meta = NULL)
  refused(good, "ANCESTRY", meta = c(flare_meta, "##ANCESTRY=<AFR=0,EUR=1>"))
  refused("1 5 . A G . . . GT 0|0", "AN1")
  refused("1 5 . A G . . . GT:AN1:AN2 0|0:0:2", "line\\s+3")
  refused(c(good, sub("5", "4", good)), "sorted")
  expect_error(
    read_flare_calls(bytes_file(utils::head(text_bytes(vcf_lines(good, "a", flare_meta)), -3))),
    class = "popgeom_error_format"
  )
})
