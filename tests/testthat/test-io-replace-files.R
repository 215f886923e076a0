small <- as_genotypes(matrix(0:2, 3, 4), snps = data.frame(chr = 1, pos = 1:4))
all_contents <- function(dir) {
  tools::md5sum(list.files(dir, all.files = TRUE, recursive = TRUE, full.names = TRUE))
}

test_that("a disk that fills during any file keeps the earlier files", {
  skip_on_os(c("windows", "mac"))
  skip_on_cran()
  withr::local_dir(withr::local_tempdir())
  dir.create("out")
  targets <- c("out/a.bed", "out/a.geno", "out/a.vcf", "out/a.vcf.gz")
  for (path in targets) write_genotypes(small, path)
  before <- all_contents("out")
  # Each shape makes another file the first to pass 4 kB: that of samples, SNPs or genotypes.
  withr::local_seed(1)
  shapes <- lapply(list(c(3000, 2), c(2, 3000), c(150, 150)), function(size) {
    as_genotypes(matrix(rbinom(prod(size), 2, 0.5), size[[1]]))
  })
  saveRDS(list(shapes = shapes, targets = targets), "job.rds")
  writeLines(con = "job.R", c(
    "job <- readRDS('job.rds')",
    "for (x in job$shapes) for (path in job$targets) {",
    "  writeLines(class(tryCatch(popgeom::write_genotypes(x, path), error = identity))[[1]])",
    "}"
  ))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = ":"))
  rscript <- shQuote(file.path(R.home("bin"), "Rscript"))
  said <- system(paste("trap '' XFSZ; ulimit -f 8;", rscript, "job.R"), intern = TRUE)
  expect_equal(said, rep("popgeom_error_file", 12))
  expect_equal(all_contents("out"), before)
})

test_that("a file set that is killed at any move is never mixed, and comes back", {
  skip_on_os("windows")
  dir <- withr::local_tempdir()
  paths <- write_genotypes(small, file.path(dir, "set"))
  before <- all_contents(dir)
  for (move in 2:7) {
    child <- parallel::mcparallel(silent = TRUE, {
      left <- move
      die <- function() if ((left <<- left - 1) == 0) tools::pskill(Sys.getpid(), tools::SIGKILL)
      quietly(trace("move_or_fail", as.call(list(die)), where = asNamespace("popgeom")))
      write_genotypes(small[1:2, 1:3], paths[[1]])
    })
    expect_null(quietly(parallel::mccollect(child))[[1]])
    expect_false(file.exists(paths[[1]]))
    expect_error(replace_files(paths, function(drafts) stop("no write")), "no write")
    expect_equal(all_contents(dir), before)
  }
})

test_that("writes of other sets in the folder are left alone", {
  dir <- withr::local_tempdir()
  replace_files(file.path(dir, "a.txt"), function(draft) {
    write_genotypes(small, file.path(dir, "a"))
    write_bytes(as.raw(1), draft)
  })
  expect_equal(entries_of(dir), c("a.bed", "a.bim", "a.fam", "a.txt"))
})

test_that("links and permissions stay", {
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  dir.create("store")
  write_genotypes(small, "store/a.vcf")
  Sys.chmod("store/a.vcf", "600")
  file.symlink("store/a.vcf", "link.vcf")
  write_genotypes(small[1, ], "link.vcf")
  expect_equal(nrow(read_genotypes("store/a.vcf")), 1)
  expect_equal(format(file.mode("store/a.vcf")), "600")
})
