# Records what admixtools and plink2 give on the simulated fixture of the F-statistics' tests.
# Run it from the package's root, with both installed.

suppressMessages(library(admixtools))
source("tests/testthat/helper-fstats-peers.R")
prefix <- "tests/testthat/fixtures/fstats/simulated"

results <- suppressWarnings(run_peer_calls(prefix))
write.csv(results, "tests/testthat/fixtures/fstats/admixtools-2.0.10.csv", row.names = FALSE)

out <- tempfile()
system2("plink2", c("--bfile", prefix, "--family", "--fst", "CATPHENO", "--out", out))
file.copy(paste0(out, ".fst.summary"), "tests/testthat/fixtures/fstats/plink2-fst.tsv", TRUE)
