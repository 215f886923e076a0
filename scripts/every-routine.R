# Rscript scripts/every-routine.R [torture]
#
# Calls every C routine on tiny inputs, and fails if one is left out. With `torture`, it does so
# again with a garbage collection at each allocation of a routine, and compares the results.

namespace <- asNamespace("popgeom")
state <- new.env()
invisible(compiler::enableJIT(0)) # the compiler is R code too

untortured <- function(callback) {
  force(callback)
  function(...) {
    gctorture(FALSE)
    callback(...)
    gctorture(state$torture)
  }
}

# Stands between the package's functions and .Call(), since R code is too slow under torture.
watched <- new.env(parent = namespace)
watched$.Call <- function(routine, settings, args) {
  state$reached <- union(state$reached, routine$name)
  force(args)
  settings[c("progress", "fail")] <- lapply(settings[c("progress", "fail")], untortured)
  gctorture(state$torture)
  on.exit(gctorture(FALSE))
  base::.Call(routine, settings, args)
}
for (name in ls(namespace)) {
  value <- namespace[[name]]
  if (is.function(value) && ".Call" %in% all.names(body(value))) {
    environment(value) <- watched
    unlockBinding(name, namespace)
    assign(name, value, namespace)
  }
}

library(popgeom)
source("tests/testthat/helper-core.R")
source("tests/testthat/helper-file-sets.R")
source("tests/testthat/helper-ancestry.R")
set.seed(1)
pops <- rep(c("A", "B", "C", "D"), each = 3)
counts <- random_counts(pops, 70, missing = 0.02, drift = 0.3)

genotype_results <- function() {
  x <- as_genotypes(counts, pops, data.frame(chr = 1, pos = 1:70, a1 = "A", a2 = "G"))
  ped_set <- lines_in_file("F a 0 0 1 1 A G AT A", path = tempfile(fileext = ".ped"))
  lines_in_file("1 m1 0 1", "1 m2 0 2", path = sub("ped$", "map", ped_set))
  uneven_set <- write_file_set(counts[, 1:9], "eigenstrat")
  edit_lines(paste0(uneven_set, ".geno"), function(lines) c("", lines))
  columns <- "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a"
  paths <- c(
    ped_set, uneven_set, call_file("f.vcf", columns, "1 1 . A G . . . GT:DP:PS 0|1:0:1"),
    write_file_set(counts[, 1:9], "packedancestrymap"),
    write_genotypes(x[, 1:9], tempfile(fileext = ".geno")),
    write_genotypes(x[, 1:9], tempfile(fileext = ".vcf.gz")),
    call_file("x.bgl", "I id ann ann", "M rs1 A G", "M rs2 C C")
  )
  lapply(c(lapply(paths, read_genotypes), list(merge_genotypes(x[1:2, ], x[3:4, -1]))), as.matrix)
}

ancestry_results <- function() {
  paths <- c(
    call_file("x.msp.tsv", msp_header(), "7 1 5 0 1 2 0 1", "7 5 9 1 2 2 1 1"),
    call_file("ann_A.bed", "7 1 9 AFR 0 1"),
    call_file(
      "x.anc.vcf", "##fileformat=VCFv4.2", "##ANCESTRY=<EUR=0,AFR=1>",
      "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann", "7 5 . A G . . . GT:AN1:AN2 0|1:0:1"
    )
  )
  other_haplotype <- call_file("ann_B.bed", "7 1 9 EUR 0 1", folder = dirname(paths[2]))
  calls <- lapply(list(paths[1], c(paths[2], other_haplotype), paths[3]), read_ancestry)
  alleles <- as_genotypes(rbind(ann = c(0, 2)), snps = data.frame(chr = 7, pos = c(2, 7)))
  alleles$rows$phased <- TRUE
  c(lapply(calls, as.data.frame), list(as.matrix(mask_ancestry(alleles, calls[[1]], "AFR"))))
}

io_results <- function() {
  halves <- c(write_file_set(counts[, 1:3], chr = 1), write_file_set(counts[, 4:6], chr = 2))
  lanc <- read_ancestry(call_file("x.lanc", "4 1", "2:01 4:11"))
  x <- read_genotypes(popgeom_example("vcf"))
  tracts <- cbind(as.data.frame(read_ancestry(popgeom_example("msp"))), posterior = 1)
  masked <- mask_ancestry(x[, seq(1, ncol(x), 10)], tracts, "Forest")
  pgen <- read_genotypes("tests/testthat/fixtures/phased.pgen")
  lanc$inputs <- NULL # its file is a new one each time
  list(snp_table(halves), lanc, masked$mask, as.matrix(pgen))
}

# A fit that asks its shard through R, as it asks those of a cluster.
fit_through_r <- function(x) {
  direct <- namespace$with_asker
  on.exit(utils::assignInNamespace("with_asker", direct, "popgeom"))
  utils::assignInNamespace("with_asker", ns = "popgeom", function(args, shards) {
    c(args, ask = function(request) list(answer = namespace$ask_pca_shards(shards, request)))
  })
  aspca(x, k = 1, tolerance = 0.1)$scores
}

pca_results <- function(x) {
  fit <- aspca(x, k = 2, max_r2 = 0.9, se = TRUE, blgsize = 1000, tolerance = 0.1)
  classic <- aspca(x, k = 1, method = "pcamask", tolerance = 0.1)
  flawed <- outer(rep(0:1, 6), 1:200 %% 2) + outer(1:12, 1:200, \(i, j) (i * j^2) %% 17 %% 2)
  flawed[1, 11:200] <- 2 * (flawed[1, 11:200] > 0)
  is_gap <- (row(flawed) + col(flawed) %/% 2) %% 3 == 0 | (row(flawed) == 2 & col(flawed) > 50)
  list(
    as.data.frame(fit), predict(fit, x[1:2, ]), classic$scores, fit_through_r(x),
    aspca(as_genotypes(replace(flawed, is_gap, NA)), k = 2, tolerance = 0.1)$scores,
    relatives(read_genotypes(popgeom_example("plink"))[c(1:12, 1), ])
  )
}

fstats_results <- function(x) {
  dir <- tempfile()
  for (time in 1:2) extract_f2(x, dir, blgsize = 1000, overwrite = TRUE, verbose = FALSE)
  blocks <- f2_from_precomp(dir, verbose = FALSE)
  pca <- f2_pca(x[-(1:2), ], blgsize = 1000, maxmiss = 1)
  list(
    f2(blocks), f4(x, "A", "B", "C", "D", blgsize = 1000, verbose = FALSE),
    f2_pca(pca$f2)$scores, f4_angle(f2_pca(blocks), "A", "B", "C", "D")$se,
    pc_f2(aspca(x, k = 2))$est,
    snp_loadings(pca, k = 2), predict(pca, x[1:3, ]),
    f2_pca(x, c("A", "B"), individuals = TRUE, blgsize = 10)$scores,
    f2_from_geno(x[c(1, 4, 7, 10), ], blgsize = 10, maxmiss = 1), sample_ploidy(x)
  )
}

source_results <- function() {
  x <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  x <- x[, snp_table(x)$chr == snp_table(x)$chr[[1]]]
  masked <- mask_ancestry(x, popgeom_example("msp"), "Forest")
  mixtures <- lapply(c("population", "individual"), function(rows) {
    ancestry_sources(masked, sources = c("Alder", "Fir"), rows = rows)$weight
  })
  right <- c("Comet", "Birch", "Heron", "Marble")
  model <- qpadm(x, c("Harbor", "Granite"), right, "Alder", constrained = TRUE, verbose = FALSE)
  fit <- aspca(x[1:24, ], k = 1, markers = "haplotypes", tolerance = 0.1)
  c(mixtures, model["weights"], list(fit$scores, predict(fit, x[25:26, ])$PC1))
}

all_results <- function(torture) {
  state$torture <- torture
  x <- read_genotypes(write_file_set(counts))
  damaged <- tryCatch(read_genotypes(call_file("x.vcf", "##fileformat=VCFv4.2")), error = class)
  saved <- unserialize(serialize(x, NULL))
  labels <- namespace$place_labels(c(5 + 5i, 6 + 5i), c(2 + 1i, 2 + 1i), 5:6 + 5i, 20 + 20i)
  suppressMessages(list(
    damaged, labels, genotype_results(), ancestry_results(), io_results(), pca_results(x),
    fstats_results(saved), source_results(), plink_to_afs(write_file_set(counts))
  ))
}

expected <- all_results(torture = FALSE)
routines <- names(getDLLRegisteredRoutines("popgeom")$.Call)
if (!all(routines %in% state$reached)) {
  stop("Not reached: ", toString(setdiff(routines, state$reached)))
}
if ("torture" %in% commandArgs(TRUE)) stopifnot(identical(all_results(torture = TRUE), expected))
cat("Called all", length(routines), "routines\n")
