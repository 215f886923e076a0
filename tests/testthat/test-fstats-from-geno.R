fixture <- autosomal_fixture()
x <- fixture$x
alleles <- twin_alleles(fixture$counts, fixture$pops)
polymorphic <- apply(alleles$p, 2, function(p) length(unique(p[!is.na(p)])) > 1)
blocks_of <- function(..., data = x) {
  plain_array(quietly(f2_from_geno(data, ..., remove_na = FALSE, verbose = FALSE)))
}
peers_blocks <- function(...) blocks_of(..., estimator = "admixtools")

test_that("each of admixtools' tables equals its twin, with every instruction set", {
  twins <- list(
    f2_blocks = twin_array(alleles, fixture$snps, polymorphic),
    ap_blocks = twin_array(alleles, fixture$snps, TRUE, "ap"),
    fst_blocks = twin_array(alleles, fixture$snps, TRUE, "fst")
  )
  for (simd in simd_variants()) {
    withr::local_options(popgeom.simd = simd)
    tables <- extract_f2(x, NULL, maxmiss = 1, verbose = FALSE, estimator = "admixtools")
    expect_equal(lapply(tables[1:3], plain_array), twins, tolerance = 1e-12)
  }
})

test_that("any number of populations fills the kernel's strips", {
  withr::local_seed(2)
  snps <- data.frame(chr = "1", cm = (1:150) / 1400, pos = (1:150) * 7e4)
  for (n_pops in c(2, 15, 17, 33)) {
    pops <- paste0("p", c(seq_len(n_pops), sample(n_pops, 20, replace = TRUE)))
    counts <- random_counts(pops, 150, missing = 0.3)
    twin <- twin_array(twin_alleles(counts, pops), snps, rep(TRUE, 150))
    for (simd in simd_variants()) {
      withr::local_options(popgeom.simd = simd)
      data <- as_genotypes(counts, pops, snps)
      blocks <- peers_blocks(data = data, maxmiss = 1, poly_only = FALSE)
      expect_equal(blocks, twin, tolerance = 1e-12)
    }
  }
})

test_that("each filter keeps the SNPs of its definition", {
  expect_kept <- function(keep, ..., maxmiss = 1, scale = 1) {
    twin <- twin_array(alleles, fixture$snps, keep & polymorphic, scale = scale)
    expect_equal(peers_blocks(..., maxmiss = maxmiss), twin, tolerance = 1e-12)
  }
  frequency <- colSums(alleles$p * alleles$n, na.rm = TRUE) / colSums(alleles$n)
  maf <- pmin(frequency, 1 - frequency)
  pair <- with(fixture$snps, paste0(pmin(a1, a2), pmax(a1, a2)))
  out <- alleles$p["Out", ]
  expect_kept(colSums(alleles$n == 0) == 0, maxmiss = 0)
  expect_kept(colSums(alleles$n == 0) <= 1, maxmiss = 0.125)
  expect_kept(maf >= 0.123 & maf <= 0.377, minmaf = 0.123, maxmaf = 0.377)
  expect_kept(colSums(alleles$n[rownames(alleles$n) != "F", ] < 2) == 0, minac2 = 2)
  expect_kept(pair %in% c("AG", "CT"), transversions = FALSE)
  expect_kept(!pair %in% c("AG", "CT"), transitions = FALSE)
  expect_kept(out > 0 & out < 1, outpop = "Out", outpop_scale = FALSE)
  expect_kept(out > 0 & out < 1, outpop = "Out", scale = 1 / (out * (1 - out)))
  expect_kept(
    seq_len(ncol(x)) %% 2 == 1 & colSums(alleles$n == 0) == 0,
    keepsnps = fixture$snps$id[c(TRUE, FALSE)], maxmiss = 0
  )
})

test_that("the filter that leaves nothing is named, and others are on the record", {
  expect_error(blocks_of(minac2 = TRUE), "after `minac2`", class = "popgeom_error_data")
  expect_error(blocks_of(keepsnps = "none"), "after `keepsnps`")
  expect_error(blocks_of(transitions = FALSE, transversions = FALSE), "after `transversions`")
  expect_error(blocks_of(pops = c("a", "E"), keepsnps = paste0("rs", 50:60)), "after `maxmiss`")
  expect_error(peers_blocks(pops = "a"), "after `poly_only`")
  blocks <- quietly(f2_from_geno(x, transitions = FALSE, verbose = FALSE))
  expect_equal(count_snps(blocks) + sum(exclusions(blocks)$n), ncol(x))
})

test_that("blocks without a pair's value are dropped with a warning", {
  gappy <- function(...) f2_from_geno(x, maxmiss = 1, verbose = FALSE, ...)
  expect_warning(blocks <- gappy(estimator = "admixtools"), "Dropped.*\"E\"")
  all <- peers_blocks(maxmiss = 1)
  expect_equal(plain_array(blocks), all[, , !apply(is.na(all), 3, any)])
  expect_warning(ratios <- gappy(fst = TRUE), "two alleles", class = "popgeom_warning_estimate")
  expect_equal(names(which(rowSums(is.na(ratios[, "a", ])) > 0)), "F")
})

test_that("inds and pops select and label samples", {
  ids <- rownames(fixture$counts)
  some <- ids[fixture$pops %in% c("Out", "a")]
  expect_equal(rownames(blocks_of(pops = c("Out", "a"))), c("Out", "a"))
  in_file_order <- intersect(fixture$pops, c("Out", "a"))
  expect_equal(blocks_of(inds = rev(some)), blocks_of(pops = in_file_order))
  relabelled <- blocks_of(inds = ids, pops = toupper(fixture$pops))
  expect_equal(unname(relabelled), unname(blocks_of()))
  expect_equal(blocks_of(pops = data.frame(id = ids, pop = toupper(fixture$pops))), relabelled)
  expect_equal(blocks_of(inds = ids, pops = rev(setNames(toupper(fixture$pops), ids))), relabelled)
  expect_error(blocks_of(inds = ids[c(1, 1)]), "repeats")
  expect_error(blocks_of(inds = ids[1:3], pops = c("x", "y")), "one label for each")
  expect_error(blocks_of(pops = c("a", "Z")), "Available")
  expect_error(blocks_of(data = as_genotypes(fixture$counts)), "no population labels")
})

test_that("pops2 gives columns of the square array, with zero for self-pairs", {
  square <- blocks_of(pops = c("a", "B", "C", "D"))
  expect_equal(blocks_of(pops = c("a", "B"), pops2 = c("C", "D")), square[, c("C", "D"), ])
})

test_that("samples labelled Ignore are left out", {
  pops <- replace(fixture$pops, fixture$pops == "F", "Ignore")
  blocks <- f2_from_geno(as_genotypes(fixture$counts, pops, fixture$snps), verbose = FALSE)
  expect_equal(plain_array(blocks), blocks_of(pops = setdiff(pops, "Ignore")))
  expect_equal(exclusions(blocks)$pop[[1]], "Ignore")
})

test_that("allele frequencies equal their twin", {
  tables <- plink_to_afs(x, verbose = FALSE)
  expect_equal(tables$afs, t(alleles$p))
  expect_equal(tables$counts, t(alleles$n))
  range <- packedancestrymap_to_afs(x, first = 3, last = 9, verbose = FALSE)
  expect_equal(range$afs, tables$afs[3:9, ])
  expect_equal(eigenstrat_to_afs(x, verbose = FALSE), tables)
  varies <- !rowMeans(tables$afs, na.rm = TRUE) %in% 0:1
  expect_equal(plink_to_afs(x, poly_only = TRUE, verbose = FALSE)$snpfile, tables$snpfile[varies, ])
})

test_that("threads, the order of samples and the counted allele change nothing", {
  blocks <- blocks_of(maxmiss = 1, threads = 1)
  expect_identical(blocks_of(maxmiss = 1, threads = 2), blocks)
  by_pop <- order(fixture$pops)
  flipped <- as_genotypes(2 - fixture$counts[by_pop, ], fixture$pops[by_pop], fixture$snps)
  expect_equal(blocks_of(data = flipped, pops = rownames(blocks), maxmiss = 1), blocks)
})

test_that("a pass may be split at any block", {
  plan <- f2_plan(x, list(maxmiss = 1))
  whole <- plan_snps(plan)
  shard <- list(lengths = whole$lengths[-(1:5)])
  shard$snps <- tail(whole$snps, sum(shard$lengths))
  values <- function(selection) sum_pairs(plan, selection, "f2", cbind(1:3, 4:6))$numerators
  expect_identical(values(utils::modifyList(whole, shard)), values(whole)[, -(1:5)])
  expect_error(values(utils::modifyList(whole, shard["lengths"])), "damaged")
})

test_that("the array is allocated once", {
  skip_if_not(capabilities("profmem"))
  log <- withr::local_tempfile()
  ids <- rownames(fixture$counts)
  complete <- as_genotypes(replace(fixture$counts, is.na(fixture$counts), 0L), NULL, fixture$snps)
  utils::Rprofmem(log, threshold = 8 * length(ids)^2 * 20)
  withr::defer(utils::Rprofmem(NULL))
  f2_from_geno(complete, ids, ids, verbose = FALSE)
  utils::Rprofmem(NULL)
  expect_length(grep("^[0-9]+ :", readLines(log)), 1)
})

test_that("typing out the defaults changes nothing", {
  masked <- masked_grid(n_snps = 2000)$x
  for (data in list(x, masked)) {
    for (name in c("f2_from_geno", "extract_f2")) {
      needed <- c(list(pref = data), if (name == "extract_f2") list(outdir = NULL))
      defaults <- formals(name)[setdiff(names(formals(name)), c(names(needed), "..."))]
      expect_identical(quietly(do.call(name, c(needed, defaults))), quietly(do.call(name, needed)))
    }
  }
})

test_that("a request too large for memory or disk is refused at once, with its size", {
  withr::local_seed(1)
  pops <- paste0("P", 1:4000)
  many <- mapped_genotypes(random_counts(pops, 300), pops, 60 * (1:300))
  expect_error(f2_from_geno(many), "16,000,000 pairs.*19 GB", class = "popgeom_error_limit")
  expect_error(f2(many, sure = TRUE), "pops2", class = "popgeom_error_limit")
  expect_error(extract_f2(many, tempfile()), "24 million files", class = "popgeom_error_limit")
  expect_error(f4(many, pops[1:100], unique_only = FALSE), "24,502,500 combinations")
  expect_equal(nrow(quietly(f4(many, "P1", "P2", "P3", pops[4:50]))), 47)
})

test_that("arguments are checked", {
  expect_error(blocks_of(maxmis_ = 1), "can't be used", class = "popgeom_error_argument")
  expect_error(blocks_of(qpfstats = TRUE), "does not implement")
  expect_error(blocks_of(afprod = TRUE, fst = TRUE), "Only one")
  expect_error(blocks_of(poly_only = "f3"), "Can't find")
  expect_error(blocks_of(auto_only = NA), "auto_only")
  expect_error(blocks_of(blgsize = 0), "blgsize")
  expect_error(blocks_of(pops = c("a", "B"), outpop = "Out"), "selected population")
  expect_named(extract_f2(x, NULL, n_cores = 2, verbose = FALSE), c(
    "f2_blocks", "ap_blocks", "fst_blocks", "block_lengths_f2"
  ))
})
