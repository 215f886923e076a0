# RFMix 2's calls for ann, on SNPs at `pos` of each of two chromosomes, with a switch every 50.
calls_on <- function(pos) {
  first <- seq(1, length(pos), by = 50)
  ends <- c(pos[first[-1]], max(pos))
  rows <- sprintf("%.0f %.0f 0 0 50 %d 1", pos[first], ends, first %/% 50 %% 2)
  read_ancestry(call_file("a.msp.tsv", msp_header(), paste(1, rows), paste(2, rows)))
}
mask_at <- function(pos, calls) {
  x <- phased_genotypes("ann", rep(pos, 2), rep(c("1", "2"), each = length(pos)))
  mask_ancestry(x, calls, "EUR")
}
pos <- withr::with_seed(1, 1e6 + cumsum(sample(2:20000, 4000, TRUE)))

test_that("calls on another build are refused, whatever their format", {
  withr::local_seed(1)
  lifted <- pos + rep(sample(-9e5:9e5, 1) + cumsum(sample(-900:900, 8)), each = 500)
  for (other in list(pos + 700001, pos - 12, lifted)) {
    calls <- calls_on(other)
    expect_error(mask_at(pos, calls), "genome\\s+builds", class = "popgeom_error_data")
    expect_error(mask_at(pos, as.data.frame(calls)), "genome\\s+builds")
  }
  expect_error(mask_at(pos, calls_on(pos + 700001)), "700,001\\s+base\\s+pairs\\s+after")
  expect_error(mask_at(sort(sample(pos, 2500)), calls_on(pos + 700001)), "genome\\s+builds")
})

test_that("ends that miss the SNPs without a common shift get a warning", {
  withr::local_seed(2)
  calls <- calls_on(sort(pos + sample(100:5000, 4000, TRUE)))
  expect_warning(mask_at(pos, calls), "another\\s+genome\\s+build", class = "popgeom_warning")
  expect_silent(mask_at(pos, as.data.frame(calls)))
})

test_that("more or fewer SNPs, edited tracts and regular grids are no other build", {
  withr::local_seed(3)
  calls <- calls_on(pos)
  for (n in c(4000, 1000, 200, 20)) expect_silent(mask_at(sort(sample(pos, n)), calls))
  expect_silent(mask_at(sort(c(pos, sample(min(pos):max(pos), 2e5))), calls))
  tracts <- as.data.frame(calls)
  expect_silent(mask_at(pos, transform(tracts, start = start + 5e4, end = end - 5e4)))
  expect_silent(mask_at(pos, transform(tracts, start = start - 1, end = end - 1)))
  grid <- 1:4000 * 1e4
  expect_silent(mask_at(grid[c(FALSE, TRUE)], as.data.frame(calls_on(grid))))
})
