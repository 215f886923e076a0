one_switch <- function(ids = "ann", chr = "7") {
  homologs <- expand.grid(start = c(1, 501), haplotype = 1:2, chr = chr, id = ids)
  cbind(homologs, end = c(500, 1000), ancestry = c("AFR", "EUR", "EUR", "EUR"))
}

test_that("masks equal their slow twin, for SNPs in any order", {
  set.seed(1)
  ids <- c("a", "ref", "b")
  tracts <- random_tracts(c("b", "a", "absent"), c("1", "2"))
  calls <- as_ancestry(tracts[sample(nrow(tracts)), ])
  cases <- list(
    list("A", 0, 0), list(c("A", "C"), 0.95, 0), list("B", 0.9, 30), list(c("B", "C"), 0, 45)
  )
  for (shuffle in c(sort, identity)) {
    site <- shuffle(sample(2020, 60, TRUE))
    chr <- as.character(1 + (site > 1010))
    pos <- site %% 1010
    alleles <- matrix(rbinom(360, 1, 0.5), 6)
    snps <- sample(60, 50, TRUE)
    x <- select_genotypes(phased_genotypes(ids, pos, chr, alleles = alleles), snps = snps)
    for (case in cases) {
      visible <- outer(1:6, snps, Vectorize(function(row, snp) {
        id <- ids[(row + 1) %/% 2]
        homolog <- tracts$id == id & tracts$haplotype == 2 - row %% 2 & tracts$chr == chr[snp]
        id == "ref" || do.call(slow_is_visible, c(list(tracts[homolog, ], pos[snp]), case))
      }))
      trim <- paste(case[[3]], "bp")
      masked <- mask_ancestry(x, calls, case[[1]], min_posterior = case[[2]], trim = trim)
      expect_equal(unname(as.matrix(masked)), ifelse(visible, alleles[, snps], NA))
    }
  }
  expect_equal(masked$rows$id, rep(ids, each = 2))
  expect_equal(masked$rows$haplotype, rep(1:2, 3))
  expect_equal(masked$rows$masked, rep(ids != "ref", each = 2))
})

test_that("masking twice hides what either mask hides", {
  set.seed(2)
  x <- phased_genotypes(c("a", "b"), 1:1000)
  first <- random_tracts(c("a", "b"), "7")
  second <- random_tracts("b", "7")
  hidden <- function(x) is.na(as.matrix(x))
  once <- mask_ancestry(x, first, c("A", "B"))
  twice <- mask_ancestry(once, second, c("B", "C"))
  expect_equal(hidden(twice), hidden(once) | hidden(mask_ancestry(x, second, c("B", "C"))))
  expect_true(all(twice$rows$masked))
  expect_equal(hidden(mask_ancestry(once, first, c("A", "B"))), hidden(once))
})

test_that("trimming takes a unit, and centimorgans from the genotypes or the calls", {
  calls <- as_ancestry(one_switch())
  pos <- c(1, 300, 400, 500, 501, 601, 701, 1000)
  expect_equal(painted(calls, pos, trim = "0.1 kb"), c("AAA..EEE", "EEEEEEEE"))
  x <- phased_genotypes("ann", pos, cm = c(0, 10, 19, 20, 20, 25, 30, 40))
  expect_equal(painted(calls, pos, trim = "2cM", x = x), c("AA...EEE", "EEEEEEEE"))
  rows <- c("7 1 501 0 5 1 0 1", "7 501 1000 5 55 1 1 1")
  mapped <- read_ancestry(call_file("a.msp.tsv", msp_header(), rows))
  expect_equal(painted(mapped, pos, trim = "1.5 cM"), c("AA...EEE", "EEEEEEEE"))
  expect_error(painted(calls, pos, trim = 2), "unit")
  expect_error(painted(calls, pos, trim = "2 cM"), "no genetic map")
})

test_that("two ancestries stand side by side, and references appear once", {
  x <- phased_genotypes(c("ann", "ref"), c(1, 1000), pops = c("PUR", "IBS"))
  both <- mask_ancestry(x, one_switch(), side_by_side = list("AFR", any = c("AFR", "EUR")))
  expect_equal(both$rows$pop, rep(c("PUR_AFR", "PUR_any", "IBS"), each = 2))
  expect_equal(unname(as.matrix(both)), rbind(c(1, NA), NA, 1, 1, 1, 1))
  expect_error(mask_ancestry(x, one_switch(), "AFR", side_by_side = "EUR"), "either")
  expect_error(mask_ancestry(x, one_switch(), "NAT"), "Available.*AFR.*EUR")
})

test_that("unphased references stay diploid, and unphased samples can't be masked", {
  x <- phased_genotypes(c("ref", "ann"), c(1, 1000))
  x$rows$phased[1] <- FALSE
  masked <- mask_ancestry(x, one_switch(), "EUR")
  expect_equal(masked$rows$haplotype, c(NA, 1, 2))
  expect_equal(unname(as.matrix(masked)), rbind(2, c(NA, 1), 1))
  expect_error(mask_ancestry(x, one_switch("ref"), "EUR"), "unphased", class = "popgeom_error_data")
})

test_that("calls that miss the samples or the positions are caught", {
  x <- phased_genotypes(c("ann", "bo"), c(10, 10), c("7", "8"))
  expect_error(mask_ancestry(x, one_switch("cy"), "EUR"), "share no sample")
  expect_error(mask_ancestry(x, one_switch(chr = "9"), "EUR"), "none of the SNPs")
  expect_error(mask_ancestry(phased_genotypes("ann", 2000), one_switch(), "EUR"), "none of the")
  expect_warning(mask_ancestry(x, one_switch(), "EUR"), "no calls on \"8\"")
  partial <- rbind(one_switch(chr = c("7", "8")), one_switch("bo"))
  expect_error(mask_ancestry(x, partial, "EUR"), "only some chromosomes")
  allowed <- mask_ancestry(x, partial, "EUR", allow_partial = TRUE)
  expect_equal(unname(as.matrix(allowed))[4, ], c(1, NA))
  twins <- phased_genotypes(c("ann", "ann"), 10)
  expect_error(mask_ancestry(twins, one_switch(), "EUR"), "several samples")
})

test_that("calls that stop short are caught, unless the table is evidently a selection", {
  x <- phased_genotypes(c("ann", "bo"), c(1, 400, 900, 1000))
  tracts <- one_switch(c("ann", "bo"))
  expect_error(mask_ancestry(x, tracts[-8, ], "EUR"), "stop\\s+short.*bo", class = "popgeom_error")
  allowed <- mask_ancestry(x, tracts[-8, ], "EUR", allow_partial = TRUE)
  expect_equal(unname(as.matrix(allowed))[4, ], c(1, 1, NA, NA))
  expect_silent(mask_ancestry(x[1, ], tracts[-8, ], "EUR"))
  expect_silent(mask_ancestry(x[, 1:2], tracts[-8, ], "EUR"))
  expect_silent(mask_ancestry(x, tracts[-c(1, 8), ], "EUR"))
  tracts$end[8] <- 995
  expect_silent(mask_ancestry(x, tracts, "EUR"))
})

test_that("calls that leave out more than ends may stop short, whatever part is masked", {
  x <- phased_genotypes(c("ann", "bo"), c(1, 400, 900, 1000))
  tracts <- data.frame(
    id = rep(c("ann", "bo"), each = 8), haplotype = rep(1:2, each = 4), chr = "7",
    start = c(1, 251, 501, 751), end = 1:4 * 250, ancestry = c("EUR", "AFR")
  )
  expect_silent(mask_ancestry(x[, 3:4], tracts[-c(1, 16), ], "EUR"))
  expect_silent(mask_ancestry(x[2, ], tracts[-c(1, 16), ], "EUR"))
  expect_silent(mask_ancestry(x, tracts[-c(2, 16), ], "EUR"))
  expect_silent(mask_ancestry(x, transform(tracts[-16, ], ancestry = "EUR"), "EUR"))
  other_snps <- transform(tracts, start = start + 2 * (id == "bo"), end = end - 20 * (id == "bo"))
  expect_silent(mask_ancestry(x, other_snps, "EUR"))

  # Neither the gaps between markers nor a sex chromosome excuse a truncation.
  between_markers <- transform(tracts, end = end - 50)
  expect_error(mask_ancestry(x, between_markers[-16, ], "EUR"), "stop\\s+short")
  with_x <- rbind(tracts[-16, ], transform(tracts[-1, ], chr = "X"))
  expect_error(mask_ancestry(x, with_x, "EUR"), "stop\\s+short")
})

test_that("posteriors are needed only where the genotypes are masked", {
  tracts <- one_switch(c("ann", "bo"), c("7", "8"))
  tracts$posterior <- ifelse(tracts$id == "ann" & tracts$chr == "7", c(0.5, 1), NA)
  mask <- function(...) mask_ancestry(phased_genotypes(...), tracts, "EUR", min_posterior = 0.9)
  expect_equal(unname(as.matrix(mask("ann", c(1, 900)))), rbind(c(NA, 1), c(NA, 1)))
  expect_error(mask("ann", c(1, 900), "8"), "posteriors", class = "popgeom_error_data")
  expect_error(mask(c("ann", "bo"), c(1, 900)), "bo")
})

test_that("a sample whose calls are lost does not pass as a reference", {
  x <- phased_genotypes(c("ann", "bo", "7", "ref"), 10, pops = c("PUR", "PUR", NA, "IBS"))
  calls <- one_switch(c("ann", "007"))
  expect_warning(masked <- mask_ancestry(x, calls, "EUR"), class = "popgeom_warning_ancestry")
  expect_equal(unique(masked$rows$id), c("ann", "ref"))
  expect_equal(exclusions(masked)$id, c("bo", "7"))

  calls <- one_switch(c("ann", "bo", "ref"))
  expect_equal(sum(is.na(as.matrix(mask_ancestry(x, calls, "EUR")))), 3)
  expect_equal(sum(is.na(as.matrix(mask_ancestry(x, calls, "EUR", references = "IBS")))), 2)
})

test_that("X matches 23, unless a set shows another species", {
  mask <- function(genotypes, calls, ...) {
    x <- phased_genotypes("ann", 900, genotypes, alleles = matrix(1L, 2, length(genotypes)))
    unname(as.matrix(mask_ancestry(x, one_switch(chr = calls), "EUR", ...)))[1, ]
  }
  expect_equal(expect_silent(mask(c("chr1", "chrX", "chrY"), c("1", "23", "24"))), c(1, 1, 1))
  expect_equal(expect_silent(mask(c("1", "23", "90"), c("chr1", "chrX"))), c(1, 1, NA))
  expect_equal(expect_silent(mask(c("1", "23"), "1")), c(1, NA))
  expect_equal(mask(c("1", "X"), c("1", "23", "29")), c(1, NA))
  expect_equal(mask(c("1", "23", "X"), c("1", "23")), c(1, 1, NA))

  male <- one_switch(chr = c("1", "23"))[-(7:8), ]
  x <- phased_genotypes("ann", 900, c("1", "X"), alleles = matrix(1L, 2, 2))
  expect_equal(c(as.matrix(mask_ancestry(x, male, "EUR"))), c(1, 1, 1, NA))
  rows <- c("23 1 400 0 4 1 0 1", "23 500 900 5 9 1 1 1")
  windows <- read_ancestry(call_file("a.msp", msp_header(), rows))
  expect_equal(painted(windows, c(1, 400, 450, 500, 900), "X", trim = "1 cM"), c("A...E", "EE.EE"))
})

test_that("a file of calls that is cut at the end of a line is caught", {
  pos <- 1:1000 * 100
  first <- seq(1, 1000, by = 50)
  rows <- paste(7, pos[first], c(pos[first[-1]], 1e5), 0, 0, 50, 0:1, 1)
  x <- phased_genotypes("ann", pos)
  mask <- function(rows, ...) mask_ancestry(x, call_file("a.msp", msp_header(), rows), "EUR", ...)
  expect_silent(mask(rows))
  for (n in c(12, 19)) expect_error(mask(rows[1:n]), "stop\\s+short", class = "popgeom_error_data")
  expect_equal(exclusions(mask(rows[1:19], allow_partial = TRUE))$n, 49)
  expect_silent(mask(rows[3:18]))
})

test_that("SNPs that no call covers are counted", {
  withr::local_seed(3)
  for (n in c(1, 2, 12)) {
    ids <- paste0("s", seq_len(n))
    tracts <- random_tracts(ids, "1")
    tracts <- tracts[tracts$end < 400 | tracts$start > 450, ]
    pos <- sample(1100, 300)
    x <- phased_genotypes(ids, pos, rep(c("1", "1", "X"), 100))
    is_covered <- vapply(pos, function(at) {
      any(tracts$start <= at & at <= tracts$end & !is.na(tracts$ancestry))
    }, NA)
    masked <- mask_ancestry(x, tracts, "A", allow_partial = TRUE)
    expect_equal(exclusions(masked)$n, sum(!is_covered | x$snps$chr == "X"))
    expect_equal(dim(masked), c(2 * n, 300))
  }
})
