edges <- c(99, 100, 480, 490, 499, 500, 900, 901)
rfmix_rows <- c("7 100 500 0.10 0.52 12 0 1", "7 500 900 0.52 0.95 9 1 1")
gnomix_rows <- c("7 100 480 0.1 0.49 12 0 1", "7 500 900 0.52 0.95 0 1 1")
fb_header <- function(position) {
  columns <- paste0("ann:::hap", c(1, 1, 2, 2), ":::", c("AFR", "EUR"), collapse = " ")
  c("#reference_panel_population: AFR EUR", paste("chromosome", position, "cm index", columns))
}

test_that("RFMix 2 windows give a shared position to the next row, and include the last end", {
  empty_row <- "7 100 100 0.1 0.1 0 1 0"
  calls <- read_ancestry(call_file("a.msp.tsv", msp_header(), empty_row, rfmix_rows))
  expect_equal(painted(calls, edges), c(".AAAAEE.", ".EEEEEE."))
  expect_equal(as.data.frame(calls), data.frame(
    id = "ann", haplotype = c(1L, 1L, 2L), chr = "7", start = c(100L, 500L, 100L),
    end = c(499L, 900L, 900L), ancestry = c("AFR", "EUR", "EUR")
  ))
  expect_output(print(calls), "1 sample on 1 chromosome: 3 tracts.*AFR 25.0%, EUR 75.0%")
})

test_that("Gnomix windows include both ends, and their gaps are unknown", {
  path <- call_file("a.msp", msp_header(), gnomix_rows)
  calls <- read_ancestry(path)
  expect_equal(painted(calls, edges), c(".AA..EE.", ".EE..EE."))
  expect_equal(as.data.frame(calls)$end, c(480, 900, 480, 900))
  expect_length(calls$tracts$start, 3)
  expect_equal(painted(read_ancestry(path, fill_gaps = TRUE), edges), c(".AA..EE.", ".EEEEEE."))

  other <- call_file("b.msp.tsv", msp_header("bo"), rfmix_rows)
  expect_equal(
    painted(read_ancestry(c(other, path)), edges, ids = c("ann", "bo")),
    c(".AA..EE.", ".EE..EE.", ".AAAAEE.", ".EEEEEE.")
  )
})

test_that("files keep their own codes, and samples match as text", {
  ids <- c("007", "NA", "a.0.b", "{x}")
  first <- call_file("1.msp.tsv", msp_header(ids), "chr1 1 9 0 0 1 0 0 0 1 1 0 1 1")
  call_file(
    "2.msp.tsv", msp_header(rev(ids), "EUR=0 NAT=1 Afr\u00a0=2"), "2.0 1 9 0 0 1 0 1 2 0 1 2 2 2",
    folder = dirname(first)
  )
  expect_message(calls <- read_ancestry(dirname(first)), "one ancestry")
  expect_equal(
    painted(calls, c(5, 5), c("1", "chr2"), ids),
    c("AA", "AA", "AN", "EA", "EA", "AE", "EE", "EN")
  )
  renamed <- read_ancestry(first, ancestries = c(EUR = "West"))
  expect_equal(renamed$ancestries, c("AFR", "West"))
  expect_error(read_ancestry(first, ancestries = "one"), class = "popgeom_error_argument")
})

test_that("a chromosome may be split across files, but no call may come twice", {
  parts <- c(
    call_file("b.msp", msp_header(), gnomix_rows[2]),
    call_file("a.msp", msp_header(), gnomix_rows[1])
  )
  expect_equal(painted(read_ancestry(parts), edges), c(".AA..EE.", ".EE..EE."))
  expect_error(read_ancestry(c(parts, call_file("c.msp", msp_header(), rfmix_rows))), "two calls")
})

test_that("wide tables equal their dense form, at any width and with any codes", {
  set.seed(1)
  for (n_codes in c(3, 12)) {
    for (n in c(1, 2, 3, 37)) {
      dense <- matrix(sample(n_codes, 20 * n, TRUE, 1 / seq_len(n_codes)^2), 10)
      dense <- dense[sort(sample(10, 40, TRUE)), ]
      ids <- paste0("s", seq_len(n))
      chr <- rep(c("1", "2"), each = 20)
      text <- apply(dense - 1, 1, paste, collapse = " ")
      rows <- paste(chr, 1:20 * 10, 1:20 * 10 + 10, "0 0 1", text)
      codes <- paste0(LETTERS[seq_len(n_codes)], "=", seq_len(n_codes) - 1, collapse = " ")
      calls <- read_ancestry(call_file("a.msp.tsv", msp_header(ids, codes), rows))
      expected <- apply(dense, 2, function(column) paste(LETTERS[column], collapse = ""))
      expect_equal(painted(calls, rep(1:20 * 10, 2), chr, ids), expected)
    }
  }
})

test_that("files read the same as spreadsheets save them", {
  lines <- c(msp_header(), rfmix_rows)
  clean <- calls_in(call_file("a.msp.tsv", lines))
  padded <- c("\ufeffMy~calls", "", lines[1:3], "    ", paste0(lines[4], "  "))
  zipped <- tempfile(fileext = ".msp.tsv.gz")
  writeLines(readLines(call_file("a.msp.tsv", lines)), connection <- gzfile(zipped))
  close(connection)
  for (path in c(
    zipped,
    call_file("a.txt", lines, separator = " "),
    call_file("a.msp.tsv", lines, eol = "\r\n"),
    call_file("a.msp.tsv", lines, eol = "\r"),
    call_file("a.csv", padded, separator = ","),
    call_file("a.csv", lines[1:2], chartr(".", ",", rfmix_rows), separator = ";"),
    call_file("a.csv", gsub("([^ ]+)", "\"\\1\"", lines), separator = ",")
  )) {
    expect_equal(calls_in(path), clean)
  }
})

test_that("a space may follow the sign in the list of codes", {
  header <- sub("#chm", "#~chm", msp_header(codes = "AFR=~0 EUR=~1"))
  expect_equal(
    calls_in(call_file("a.msp", header, rfmix_rows)),
    calls_in(call_file("a.msp", msp_header(), rfmix_rows))
  )
})

test_that("damaged files are refused, with the place", {
  refused <- function(row, message) {
    path <- call_file("a.msp.tsv", msp_header(), rfmix_rows[1], row)
    expect_error(read_ancestry(path), message, class = "popgeom_error_format")
  }
  refused("7 500 900 0.52 0.95 9 1", "Line 4.*too\\s+few")
  refused("7 500 900 0.52 0.95 9 1 1 1", "too\\s+many")
  refused("7 500 900 0.52 0.95 9 1 x", "whole\\s+number")
  refused("7 500 900 0.52 0.95 9 1 2", "code\\s+2")
  refused(msp_header(codes = "EUR=0 AFR=1"), "Line 4.*second\\s+header")
  refused("7 500 900,000 0.52 0.95 9 1 1", "thousands")
  refused("7 10 90 0.52 0.95 9 1 1", "bad\\s+positions")
  refused("7 500 9000000000 0.52 0.95 9 1 1", "bad\\s+positions")
  expect_error(read_ancestry(call_file("a.msp.tsv", msp_header())), "no\\s+calls")
  expect_error(read_ancestry(call_file("a.msp.tsv", msp_header()[2], rfmix_rows)), "lacks")
  expect_error(read_ancestry(call_file("a.msp.tsv", "")), "empty")
  expect_error(read_ancestry(call_file("a.txt", "text")), "known\\s+format")
  expect_error(read_ancestry(tempfile()), class = "popgeom_error_file")
})

test_that("RFMix 2 probabilities serve alone or beside the calls, for any threshold", {
  fb <- call_file(
    "a.fb.tsv", fb_header("physical_position"),
    "7 100 0.1 0 0.95000 0.05000 0.00100 0.99900", "7 300 0.3 5 0.4 0.6 1e-05 0.99999",
    "7 800 0.8 10 0.10001 0.89999 0.3 0.7"
  )
  pos <- c(99, 100, 150, 250, 450, 600, 800, 801)
  alone <- read_ancestry(fb)
  expect_equal(painted(alone, pos), c(".AAEEEE.", ".EEEEEE."))
  expect_equal(painted(alone, pos, min_posterior = 0.999), c("........", ".EEEE..."))

  call_file("a.msp.tsv", msp_header(), rfmix_rows, folder = dirname(fb))
  both <- read_ancestry(dirname(fb), posteriors = TRUE)
  expect_equal(painted(both, pos), c(".AAAAEEE", ".EEEEEEE"))
  expect_equal(painted(both, pos, min_posterior = 0.6), c(".AA..EEE", ".EEEEEEE"))
  expect_equal(painted(both, pos, min_posterior = 0.9), c(".AA.....", ".EEEE..."))
  x <- phased_genotypes("ann", pos)
  expect_equal(
    mask_ancestry(x, dirname(fb), "EUR", min_posterior = 0.9),
    mask_ancestry(x, both, "EUR", min_posterior = 0.9)
  )
  expect_error(painted(read_ancestry(dirname(fb)), pos, min_posterior = 0.9), "needs posteriors")
})

test_that("Gnomix probabilities join their windows by row", {
  fb <- call_file(
    "a.fb", fb_header("physical~position"),
    "7 290 0.3 . 0.8 0.2 0.0 1.0", "7 700 0.7 . 0.0 1.0 0.3 0.7"
  )
  expect_error(read_ancestry(fb), "needs\\s+the")
  call_file("a.msp", msp_header(), gnomix_rows, folder = dirname(fb))
  expect_equal(painted(read_ancestry(fb), edges, min_posterior = 0.9), c(".....EE.", ".EE....."))
})

test_that("FLARE's file gives both genotypes and calls", {
  path <- call_file(
    "a.anc.vcf", "##fileformat=VCFv4.2", "##ANCESTRY=<EUR=0,AFR=1>",
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann",
    paste("7", c(100, 480, 500, 900), ". A G . PASS . GT:AN1:AN2:ANP1:ANP2", rep(
      c("0|1:1:0:0.02,0.98:0.99,0.01", "1|0:0:0:0.8,0.2:0.95,0.05"),
      each = 2
    ))
  )
  expect_equal(painted(read_ancestry(path), edges), c(".AA..EE.", ".EEEEEE."))
  expect_equal(painted(read_ancestry(path, posteriors = TRUE), edges), c(".AA..EE.", ".EEEEEE."))
  masked <- mask_ancestry(path, keep = "EUR", min_posterior = 0.9)
  expect_equal(unname(is.na(as.matrix(masked))), rbind(rep(TRUE, 4), FALSE))
  expect_error(mask_ancestry(read_genotypes(path), keep = "EUR"), "needs\\s+`ancestry`")
})

test_that("RFMix 1 calls take names and positions from arguments or from the genotypes", {
  path <- call_file("p.0.Viterbi.txt", "2 1 ", "2 1 ", "1 1 ", separator = " ")
  call_file(
    "p.0.ForwardBackward.txt", "0.1 0.9 1 0", "0.3 0.7 1 0", "1 0 0.6 0.4",
    separator = " ", folder = dirname(path)
  )
  snps <- data.frame(chr = c("6", "7", "7", "7"), pos = c(5, 100, 480, 900))
  calls <- read_ancestry(
    path,
    posteriors = TRUE, ancestries = c("AFR", "EUR"), samples = "ann", snps = snps
  )
  expect_equal(painted(calls, edges), c(".EE...A.", ".AAAAAA."))
  expect_equal(painted(calls, edges, min_posterior = 0.9), c(".E....A.", ".AA....."))
  expect_equal(painted(read_ancestry(path), snps$pos[1:3], snps$chr[1:3]), c("221", "111"))
  expect_error(painted(read_ancestry(path), edges), "3 SNPs")
  expect_error(painted(read_ancestry(path), 1:3, ids = c("a", "b")), "1 unnamed sample")

  x <- call_file("p.allelesRephased0.txt", "10", "00", "01")
  expect_equal(unname(as.matrix(mask_ancestry(x, path, 1))), rbind(c(NA, NA, 0), c(0, 0, 1)))
})

test_that("tract BED files are read in both dialects", {
  a <- call_file("a_B.1_A.bed", "7 100 480 AFR 0.10 0.49", "7 500 900 UNK 0.52 0.95")
  header <- "chrom begin end assignment cmBegin cmEnd"
  call_file(
    "a_B.1_anc_B_cM.bed", header, "7 0 480 AFR 0 0.49", header, "7 480 499 UNKNOWN 0.49 0.5",
    "7 499 900 EUR 0.5 0.95",
    folder = dirname(a)
  )
  expect_equal(painted(read_ancestry(dirname(a)), edges, ids = "a_B.1"), c(".AA.....", "AAA..EE."))
  expect_error(read_ancestry(call_file("ann.bed", "7 1 2 AFR")), "sample\\s+and\\s+haplotype")
})

test_that("lists of tracts read the same as spreadsheets save them, or are refused", {
  rows <- c("7 100 480 Near~East 0.10 0.49", "7 500 900 EUR 0.52 0.95")
  read <- function(...) calls_in(call_file("ann_A.bed", ...))
  clean <- read(rows)
  expect_equal(clean$ancestries, c("EUR", "Near East"))
  expect_equal(read("My~tracts", "", rows[2], "  ", rows[1], eol = "\r\n"), clean)
  expect_equal(read(chartr(".", ",", rows), separator = ";"), clean)
  expect_equal(read(rows, separator = ","), clean)
  expect_equal(read(gsub("(\\S+)", "\"\\1\"", rows), separator = " "), clean)
  expect_error(read("7 1.000 2.000 EUR"), "separators")
  expect_error(read("7 100 480  0.10 0.49"), "an\\s+ancestry")
  expect_error(read(rows, "7 1,000,000 2,000,000 EUR"), "ann_A.bed.*bad\\s+tract")
})

test_that("of SNPs at one position, the last decides", {
  snps <- data.frame(chr = "7", pos = c(100, 480, 480, 900))
  path <- call_file("a.lanc", "4~1", "1:00~2:01~4:10")
  calls <- read_ancestry(path, samples = "ann", snps = snps)
  expect_equal(painted(calls, snps$pos), c("0111", "0000"))
  expect_equal(as.data.frame(as_ancestry(as.data.frame(calls))), as.data.frame(calls))
})

test_that("haptools breakpoints have inclusive ends", {
  path <- call_file(
    "a.bp", "ann_1", "AFR 7 480 0.49", "EUR~ 7 2147483647 0.95", "ann_2", "EUR 7 900 0.95"
  )
  expect_equal(painted(read_ancestry(path), edges), c("AAAEEEEE", "EEEEEEE."))
  expect_error(read_ancestry(call_file("a.bp", "ann_1", "AFR 7 x 1")), "bad\\s+tract")
})

test_that("admix-kit runs stop before their index, and follow the companion files", {
  path <- call_file("a.lanc", "4~2", "2:01~4:11", "4:10")
  call_file("a.psam", "#IID SEX", "007 1", "NA 2", folder = dirname(path))
  variants <- paste(7, c(100, 480, 500, 900), ".")
  call_file("a.pvar", "##x", "#CHROM POS ID", variants, folder = dirname(path))
  expect_equal(
    painted(read_ancestry(path), edges, ids = c("NA", "007")),
    c(".111111.", ".000000.", ".00..11.", ".111111.")
  )
  expect_error(read_ancestry(call_file("a.lanc", "4~2", "4:11", "3:10")), "cut\\s+short")
})

test_that("PCAmask's files are read together", {
  vit <- call_file("mix.vit", "ann_B 1 1", "ann_A 2 -9")
  expect_error(read_ancestry(vit), "markers")
  call_file("mix.markers", "window0 rs1 rs2", "window1 rs4", folder = dirname(vit))
  markers <- function(...) paste0("M rs", 1:4, " ", c(...))
  beagle <- c(
    call_file("ref.beagle", "I id bo bo", markers("A A", "0 1", "C ?", "1 1")),
    call_file("mix.beagle", "I id ann_B ann_A", markers("A G", "0 0", "T C", "1 0"))
  )
  masked <- mask_ancestry(beagle, vit, keep = "2")
  expect_equal(masked$rows$id, c("bo", "bo", "ann", "ann"))
  expect_equal(masked$snps$a1, c("G", "1", "T", "1"))
  expect_equal(unname(as.matrix(masked)), rbind(c(0, 0, 0, 1), c(0, 1, NA, 1), c(1, 0, NA, NA), NA))
  other <- call_file("b.beagle", "I id cy cy", paste0("M rs", 4:1, " 0 0"))
  expect_error(read_beagle(c(beagle[1], other)), "same\\s+markers")
  expect_error(read_beagle(call_file("b.beagle", "I id cy cy", "M rs1 0")), "Line 2")
})

test_that("as_ancestry() inverts as.data.frame(), and refuses bad tracts", {
  set.seed(2)
  tracts <- random_tracts(c("b", "a"), c("2", "1"))
  expect_equal(as.data.frame(as_ancestry(tracts)), tracts)
  one <- data.frame(id = 1e5, haplotype = 1, chr = 1, start = 5, end = 9, ancestry = "A")
  expect_equal(as.data.frame(as_ancestry(one))$id, "100000")
  expect_error(as_ancestry(one[-1]), "lacks the column")
  expect_error(as_ancestry(transform(one, haplotype = 0)), "1 or 2")
  expect_error(as_ancestry(transform(one, end = 4)), "after the end")
  expect_error(as_ancestry(transform(one, posterior = 90)), "posterior")
  expect_error(as_ancestry(rbind(one, transform(one, start = 9))), "two calls")
})

test_that("the plot has a bar for each tract", {
  calls <- read_ancestry(call_file("a.msp.tsv", msp_header(), rfmix_rows))
  bars <- ggplot2::layer_data(autoplot(calls))
  expect_equal(bars$xmax * 1e6, c(499, 900, 900))
  expect_equal(match(bars$fill, bars$fill), c(1, 2, 2))
  expect_gt(bars$ymin[1], bars$ymax[3])
  set.seed(3)
  many <- as_ancestry(random_tracts(c("a", "b"), c("10", "2")))
  panels <- ggplot2::ggplot_build(autoplot(many, min_posterior = 0.9))$layout$layout
  expect_equal(as.character(panels$chr), c("2", "10"))
})

test_that("an archive is to be unpacked", {
  for (ending in c(".tar.xz", ".tgz", ".ZIP")) {
    writeLines(readLines(popgeom_example("msp")), path <- tempfile(fileext = ending))
    expect_error(read_ancestry(path), "Unpack", class = "popgeom_error_format")
  }
})

test_that("the summary gives each sample's share of each ancestry", {
  calls <- as_ancestry(data.frame(
    id = c("bo", "bo", "bo", "ann"), haplotype = c(1, 1, 2, 1), chr = "7", start = c(1, 11, 1, 1),
    end = c(10, 50, 50, 20), ancestry = c(NA, "EUR", "EUR", "AFR")
  ))
  expect_equal(summary(calls), tibble::tibble(
    id = rep(c("bo", "ann"), each = 3), ancestry = rep(c("AFR", "EUR", NA), 2),
    share = c(0, 0.9, 0.1, 1, 0, 0)
  ))
})

test_that("RFMix 2 posteriors change at the mean SNP index, wherever that SNP lies", {
  withr::local_seed(4)
  for (step in c(1, 2, 5)) {
    pos <- cumsum(sample(c(2, 3, 5000), 61, TRUE))
    points <- seq(0, 60, by = step)
    sure <- seq_along(points) %% 2 == 1
    african <- (seq_along(points) %/% 3) %% 2 == 0
    p <- ifelse(african, ifelse(sure, 0.99, 0.6), ifelse(sure, 0.01, 0.4))
    rows <- paste(7, pos[points + 1], 0, points, p, 1 - p, 0, 1)
    fb <- call_file("a.fb.tsv", fb_header("physical_position"), rows)
    firsts <- c(0, pmax(points[-length(points)] + 1, (points[-1] + points[-length(points)]) %/% 2))
    point <- findInterval(0:60, firsts)
    expected <- paste(ifelse(sure, ifelse(african, "A", "E"), ".")[point], collapse = "")
    expect_equal(painted(read_ancestry(fb), pos, min_posterior = 0.9)[[1]], expected)
    placed <- as_ancestry(as.data.frame(read_ancestry(fb, snps = data.frame(chr = 7, pos))))
    expect_equal(painted(placed, pos, min_posterior = 0.9)[[1]], expected)

    starts <- firsts[changes(african)]
    ends <- c(pos[starts[-1] + 1], pos[[61]])
    codes <- 1 - african[changes(african)]
    rows <- paste(7, pos[starts + 1], ends, 0, 0, diff(c(starts, 61)), codes, 1)
    call_file("a.msp.tsv", msp_header(), rows, folder = dirname(fb))
    both <- read_ancestry(dirname(fb), posteriors = TRUE)
    expect_equal(painted(both, pos, min_posterior = 0.9)[[1]], expected)
    expect_gt(min(as.data.frame(both)$posterior), 0.5)
  }
})

test_that("calls and posteriors that end at different places are refused", {
  points <- paste(7, 1:100 * 100, 0, 0:99 * 5, "1 0 0 1")
  rows <- c("7 100 5000 0 0 245 0 1", "7 5000 10020 0 0 252 0 1")
  read <- function(points, rows) {
    fb <- call_file("a.fb.tsv", fb_header("physical_position"), points)
    read_ancestry(c(fb, call_file("a.msp.tsv", msp_header(), rows, folder = dirname(fb))))
  }
  expect_equal(as.data.frame(read(points, rows))$posterior, c(1, 1))
  expect_error(read(points[1:90], rows), "cut\\s+short", class = "popgeom_error_format")
  expect_error(read(points, rows[1]), "cut\\s+short", class = "popgeom_error_format")
})

test_that("PCAdmix's ancestries count from 0, in a file that has no 0 too", {
  markers <- c("Window1 rs1~rs2~", "Window2 rs4~")
  snps <- data.frame(chr = "7", pos = 1:4, id = paste0("rs", 1:4))
  read <- function(name, ...) {
    vit <- call_file(paste0(name, ".vit.txt"), ..., separator = " ")
    call_file(paste0(name, ".markers.txt"), markers, folder = dirname(vit))
    read_ancestry(dirname(vit), ancestries = c("AFR", "EUR", "NAT"), snps = snps)
  }
  expect_equal(painted(read("a", "ann_A 0 2 ", "ann_B 1 1 "), 1:4), c("AA.N", "EEEE"))
  expect_equal(painted(read("b", "ann_A 1 2 ", "ann_B 1 1 "), 1:4), c("EE.N", "EEEE"))
})

test_that("accented names and folders are read in any locale", {
  folder <- file.path(withr::local_tempdir(), as_bytes("donn\u00e9es"))
  dir.create(folder)
  for (haplotype in c("A", "B")) {
    name <- as_bytes(paste0("\u00c5sa_", haplotype, ".bed"))
    call_file(name, "7 1 4 \u00c9tang", "7 5 9 Fen", folder = folder)
  }
  x <- phased_genotypes("\u00c5sa", c(1, 9))
  for (locale in c("C", Sys.getlocale("LC_CTYPE"))) {
    local_ctype(locale)
    folder <- as_bytes(folder)
    masked <- mask_ancestry(x, folder, as_bytes("\u00c9tang"))
    expect_equal(unname(as.matrix(masked)), cbind(c(1, 1), NA))
    table <- as.data.frame(read_ancestry(folder))
    table[c("id", "ancestry")] <- lapply(table[c("id", "ancestry")], as_bytes)
    expect_equal(as.matrix(mask_ancestry(x, table, "\u00c9tang")), as.matrix(masked))
  }
})

test_that("a plot by posterior says when there are none", {
  calls <- read_ancestry(call_file("a.msp.tsv", msp_header(), rfmix_rows))
  expect_error(autoplot(calls, min_posterior = 0.9), "needs posteriors", class = "popgeom_error")
})
