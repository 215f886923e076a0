# Calls that popgeom and admixtools must agree on. data-raw/fstats-peers.R records the latter.
peer_calls <- alist(
  f2(f2_from_geno(prefix), "a", c("D", "F")),
  f2(f2_from_geno(prefix, maxmiss = 0.2, minmaf = 0.1, maxmaf = 0.4), "B", "E"),
  f2(f2_from_geno(prefix, minac2 = 2, transitions = FALSE, blgsize = 3e6), "a", "D"),
  f2(f2_from_geno(prefix, outpop = "Out", poly_only = FALSE, auto_only = FALSE), "a", "G"),
  f2(f2_from_geno(prefix, adjust_pseudohaploid = FALSE, apply_corr = FALSE), "a", "D"),
  f2(prefix, c("a", "B", "D")),
  f3(gappy, c("a", "D", "E")),
  f3(complete, c("a", "B", "C"), boot = 100),
  f4(gappy, c("a", "B", "E", "F")),
  f4(f2_from_geno(prefix, afprod = TRUE, maxmiss = 1), c("a", "B", "E", "F")),
  qpf4ratio(gappy, c("a", "Out", "B", "C", "E")),
  qpf4ratio(prefix, c("a", "Out", "B", "C", "D")),
  f2(dir, "a", "E"),
  fst(dir, "a", c("B", "D")),
  f3(dir, "D", "a", "B"),
  f4(dir, c("a", "B", "D", "E")),
  f4(dir, "a", "B", "D", "E", afprod = FALSE),
  f3(prefix, c("a", "D", "E")),
  f3(prefix, "D", "a", "B", outgroupmode = TRUE, poly_only = TRUE),
  f3(prefix, "D", "a", "B", apply_corr = FALSE),
  f3(prefix, "a", "D", "D", apply_corr = 2),
  f4(prefix, c("a", "B", "E", "F")),
  f4(prefix, "a", "B", c("D", "E"), "F", allsnps = FALSE, poly_only = TRUE),
  f4(prefix, "a", "B", "D", "G", poly_only = 2),
  f4(prefix, "a", "B", "D", "E", f4mode = FALSE),
  f4(prefix, "a", "B", "D", "Out", boot = TRUE)
)

run_peer_calls <- function(prefix) {
  dir <- tempfile()
  on.exit(unlink(dir, recursive = TRUE))
  extract_f2(prefix, dir, maxmiss = 1, verbose = FALSE)
  complete <- f2_from_geno(prefix, verbose = FALSE)
  gappy <- f2_from_geno(prefix, maxmiss = 1, remove_na = FALSE, verbose = FALSE)
  do.call(rbind, lapply(peer_calls, function(call) {
    result <- as.data.frame(withr::with_seed(1, eval(call)))
    data.frame(
      call = deparse1(call), pops = do.call(paste, result[startsWith(names(result), "pop")]),
      est = c(result[["est"]], result[["alpha"]]), se = result$se
    )
  }))
}
