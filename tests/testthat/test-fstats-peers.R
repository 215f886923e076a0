# The fixture is fstats_fixture(), saved as PLINK files.
fixture_path <- function(name) test_path("fixtures", "fstats", name)

test_that("the numbers are admixtools'", {
  theirs <- read.csv(fixture_path("admixtools-2.0.10.csv"))
  ours <- quietly(run_peer_calls(fixture_path("simulated")))
  expect_equal(ours[c("call", "pops")], theirs[c("call", "pops")])
  expect_lt(max(abs(ours[c("est", "se")] - theirs[c("est", "se")])), 1e-12)
})

test_that("fst is plink2's, to the digits that it prints", {
  theirs <- read.delim(fixture_path("plink2-fst.tsv"))
  theirs <- theirs[order(theirs[[1]], theirs[[2]], method = "radix"), ]
  ours <- quietly(fst(fixture_path("simulated"), theirs[1:2], adjust_pseudohaploid = FALSE))
  expect_equal(signif(ours$est, 6), theirs$HUDSON_FST)
})
