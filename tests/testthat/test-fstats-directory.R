fixture <- autosomal_fixture()
x <- fixture$x
pops <- c("B", "C", "Out", "a")
write_f2 <- function(dir, ...) extract_f2(x, dir, ..., verbose = FALSE)
contents <- function(dir) {
  tools::md5sum(list.files(dir, all.files = TRUE, recursive = TRUE, full.names = TRUE))
}
local_f2_directory <- function(..., env = parent.frame()) {
  dir <- file.path(withr::local_tempdir(.local_envir = env), "f2 [{x}]*")
  write_f2(dir, ...)
  dir
}

test_that("a directory gives back the arrays", {
  dir <- local_f2_directory(pops = pops)
  for (kind in list(list(), list(afprod = TRUE), list(fst = TRUE))) {
    read <- do.call(f2_from_precomp, c(list(dir, pops = pops, verbose = FALSE), kind))
    made <- do.call(f2_from_geno, c(list(x, pops = pops, verbose = FALSE), kind))
    expect_equal(plain_array(read), plain_array(made))
  }
  expect_equal(f3(dir, pops)$se, f3(f2_from_geno(x, pops = pops, verbose = FALSE))$se)
  expect_equal(f4(dir, pops)$est, f4(x, pops, allsnps = FALSE)$est)
  expect_equal(fst(dir, "a", "B")$est, fst(read_f2(dir, type = "fst"), "a", "B")$est)
})

test_that("the files have admixtools' layout", {
  dir <- withr::local_tempdir()
  snps <- write_f2(
    dir, pops = c("a", "E"), maxmiss = 1, fst = FALSE, afprod = FALSE, estimator = "admixtools"
  )
  expect_setequal(list.files(dir, all.files = TRUE, recursive = TRUE), c(
    "block_lengths_f2.rds", "E/E_f2.rds", "E/a_f2.rds", "a/a_f2.rds"
  ))
  expect_equal(colnames(readRDS(file.path(dir, "E/a_f2.rds"))), c("f2", "counts"))
  expect_equal(sum(readRDS(file.path(dir, "block_lengths_f2.rds"))), sum(snps$poly))
  expect_equal(sum(read_f2(dir, counts = TRUE)["a", "E", ]), sum(snps$poly))
  before <- read_f2(dir)
  file.rename(file.path(dir, "E/a_f2.rds"), file.path(dir, "a/E_f2.rds"))
  expect_equal(read_f2(dir), before)
  expect_error(fst(dir), "no fst files")
})

test_that("polymorphic SNPs are marked even where no table needs them", {
  marks <- function(...) write_f2(withr::local_tempdir(), pops = pops, maxmiss = 1, ...)$poly
  expect_equal(marks(poly_only = FALSE), marks())
})

test_that("f4 with a population on both sides is the f2 or f3 that it is", {
  dir <- local_f2_directory(pops = pops)
  result <- f4(dir, "a", "B", c("a", "Out"), c("B", "C"))
  expect_equal(est_and_se(result, 1), est_and_se(f2(dir, "a", "B")))
  expect_equal(est_and_se(result, 2), est_and_se(f3(dir, "a", "B", "C")))
  expect_equal(est_and_se(result, 4), est_and_se(f4(dir, "a", "B", "Out", "C")))
  expect_error(f4(dir, pops, f4mode = FALSE), "can't apply")
  expect_error(f3(dir, pops, minmaf = 0.1), "can't apply")
})

test_that("overwriting replaces every f2 file and touches no other", {
  for (others in list(NULL, c("notes.txt", "Out/notes.txt", "results/model_f2.rds"))) {
    dir <- local_f2_directory(pops = pops)
    writeLines("{}", file.path(dir, "cache_metadata.json"))
    for (path in file.path(dir, others)) {
      dir.create(dirname(path), showWarnings = FALSE)
      writeLines("mine", path)
    }
    expect_error(write_f2(dir), "overwrite = TRUE")
    write_f2(dir, pops = c("a", "B"), overwrite = TRUE, fst = FALSE, afprod = FALSE)
    expect_setequal(list.files(dirname(dir), all.files = TRUE, recursive = TRUE), file.path(
      basename(dir), c(others, "block_lengths_f2.rds", "B/B_f2.rds", "B/a_f2.rds", "a/a_f2.rds")
    ))
    expect_equal(list.files(dirname(dir), all.files = TRUE, no.. = TRUE), basename(dir))
    expect_equal(f2(dir)$est, f2(x, "a", "B")$est)
  }
})

test_that("a directory with gaps gives back its array, and each pair's SNPs", {
  dir <- local_f2_directory(maxmiss = 1)
  made <- f2_from_geno(x, maxmiss = 1, verbose = FALSE)
  read <- read_f2(dir, rownames(made))
  expect_equal(plain_array(read), plain_array(made))
  expect_equal(uncorrected_pops(read), "F")
  all_snps <- f2_from_geno(x, maxmiss = 1, poly_only = FALSE, verbose = FALSE)
  expect_equal(f4(dir, c(pops, "E", "F"))$se, f4(all_snps, c(pops, "E", "F"))$se)
  seen <- twin_alleles(fixture$counts, fixture$pops)$n > 0
  kept <- quietly(extract_f2(x, tempfile(), maxmiss = 1))$poly
  expect_equal(count_snps(f3(dir, "C", "E", "F")), sum(seen["E", kept] & seen["F", kept]))
  for (data in list(dir, read_f2(dir, "F", c("B", "C")))) {
    expect_warning(expect_equal(f2(data, "F", "C")$est, NA_real_), "two independent alleles")
  }
  expect_identical(plain_array(made), aperm(plain_array(made), c(2, 1, 3)))
})

test_that("a directory that admixtools wrote with pops2 is read", {
  dir <- local_f2_directory(pops = c("C", "a"), pops2 = c("B", "Out"))
  expected <- f4(dir, "C", "a", "B", "Out")
  # It has no self-pairs but those of pops2, and no folder for a label that sorts last.
  unlink(
    c(file.path(dir, "C", paste0("C_", pair_statistics, ".rds")), file.path(dir, "a")), TRUE,
    expand = FALSE
  )
  expect_equal(f4(dir, "C", "a", "B", "Out"), expected)
  expect_equal(f2(dir, "a", "B")$est, f2(x, pops)$est[[3]])
  expect_setequal(colnames(read_f2(dir)), c("B", "Out"))
  expect_setequal(rownames(read_f2(dir)), pops)
  expect_error(f2(dir, "a", "C"), "pops2", class = "popgeom_error_file")
})

test_that("a name that is both a directory and a prefix is refused", {
  withr::local_dir(withr::local_tempdir())
  write_genotypes(x, "set")
  extract_f2("set", "set", pops = pops, minmaf = 0.3, verbose = FALSE)
  expect_error(f4("set", pops), "both an f2 directory and the prefix", class = "popgeom_error_file")
  expect_equal(f4("set.bed", pops, verbose = FALSE)$est, f4(x, pops)$est)
  expect_equal(f4("set/", pops)$est, f4(f2_from_precomp("set", verbose = FALSE), pops)$est)
})

test_that("the working directory can be written to", {
  withr::local_dir(withr::local_tempdir())
  write_f2(".", pops = pops)
  expect_equal(nrow(f2(".")), 6)
})

test_that("a write that fails leaves the earlier directory as it was", {
  dir <- local_f2_directory(pops = pops)
  before <- contents(dirname(dir))
  expect_error(replace_f2_files(dir, function(staging) {
    save_checked(1:3, file.path(staging, "block_lengths_f2.rds"))
    expect_equal(contents(dir), before)
    save_checked(1:3, file.path(staging, "absent", "a_f2.rds"))
  }), "Can't write", class = "popgeom_error_file")
  expect_equal(contents(dirname(dir)), before)
  writeLines("in the way of a folder", file.path(dir, "G"))
  before <- contents(dirname(dir))
  expect_error(write_f2(dir, overwrite = TRUE), "Can't move")
  expect_equal(contents(dirname(dir)), before)
  expect_setequal(directory_pops(dir), pops)
})

test_that("a write that is killed at any move leaves a directory that recovers", {
  skip_on_os("windows")
  dir <- local_f2_directory(pops = c("a", "B"), fst = FALSE, afprod = FALSE)
  writeLines("mine", file.path(dir, "notes.txt"))
  before <- contents(dirname(dir))
  rewrite <- function(pops) {
    write_f2(dir, pops = pops, overwrite = TRUE, fst = FALSE, afprod = FALSE)
  }
  killed <- function(move, call) {
    child <- parallel::mcparallel(silent = TRUE, {
      left <- move
      die <- function() if ((left <<- left - 1) == 0) tools::pskill(Sys.getpid(), tools::SIGKILL)
      quietly(trace("move_or_fail", as.call(list(die)), where = asNamespace("popgeom")))
      call
    })
    expect_null(quietly(parallel::mccollect(child))[[1]])
  }
  for (move in 2:9) {
    killed(move, rewrite(c("a", "C")))
    if (move %in% 7:9) killed(move - 5, read_f2(dir))
    expect_setequal(rownames(read_f2(dir)), c("a", "B"))
    expect_equal(contents(dirname(dir)), before)
    expect_setequal(list.files(dir), c("a", "B", "block_lengths_f2.rds", "notes.txt"))
  }
  for (move in c(1, 8)) {
    killed(move, rewrite(c("a", "C")))
    rewrite(c("a", "B"))
    expect_equal(contents(dirname(dir)), before)
  }
})

test_that("no label writes outside the directory", {
  parent <- withr::local_tempdir()
  ids <- rownames(fixture$counts)[1:2]
  for (label in c("../x", "a/b", "a\\b", "..", "indivs")) {
    expect_error(write_f2(file.path(parent, "f2"), inds = ids, pops = c("a", label)), "folder")
  }
  expect_length(list.files(parent, all.files = TRUE, no.. = TRUE), 0)
  odd <- c("Han (north) {1}", "x_f2.rds")
  write_f2(parent, inds = ids, pops = odd)
  expect_setequal(rownames(read_f2(parent)), odd)
})

test_that("a damaged directory is named", {
  dir <- local_f2_directory(pops = pops)
  expect_error(f2(dir, "a", "../a"), "Can't find the population")
  writeBin(readBin(file.path(dir, "B/C_f2.rds"), "raw", 60), file.path(dir, "B/C_f2.rds"))
  expect_error(f2(dir), "C_f2.rds.*damaged", class = "popgeom_error_format")
  file.remove(file.path(dir, "B/a_f2.rds"))
  expect_error(f2(dir, "a", "B"), "a_f2.rds")
  expect_error(f2(dirname(dir)), "not an f2 directory")
  expect_error(f2_from_precomp(dir, inds = "i"), "per-individual")
  dir.create(file.path(dir, "indivs"))
  expect_error(f2(dir), "per-individual")
})
