expect_kept <- function(x, path) {
  files <- list.files(dirname(path), full.names = TRUE)
  before <- tools::md5sum(files[!dir.exists(files)])
  expect_error(write_genotypes(x, path), "came\\s+from", class = "popgeom_error_file")
  expect_identical(tools::md5sum(names(before)), before)
}

local_study <- function(env = parent.frame()) {
  withr::local_dir(withr::local_tempdir(.local_envir = env), .local_envir = env)
  dir.create("study")
  x <- phased_genotypes(c("ann", "bo"), 1:4 * 100, alleles = diag(4))
  x$snps[c("a1", "a2")] <- list("A", "C")
  for (ending in c("vcf", "bed", "geno")) write_genotypes(x, paste0("study/set.", ending))
}

test_that("no input is replaced, however its path is spelled or the object is held", {
  local_study()
  has_links <- suppressWarnings(file.symlink("study", "link"))
  for (name in c("set.vcf", "set.bed", "set.geno")) {
    for (maxmem in c(0, 256)) {
      x <- read_genotypes(file.path("study", name), maxmem = maxmem)
      for (folder in c("./study/../study", normalizePath("study"), if (has_links) "link")) {
        expect_kept(x[1, 1:2], file.path(folder, name))
      }
    }
    expect_kept(file.path("study", name), file.path("study", name))
  }
})

test_that("inputs are remembered through merges, masks and tables", {
  local_study()
  x <- read_genotypes("study/set.vcf")
  merged <- quietly(merge_genotypes(x[1, ], read_genotypes("study/set.geno")[2, ]))
  expect_kept(merged, "study/set.vcf")
  expect_kept(merged, "study/set.geno")
  for (haplotype in c("A", "B")) {
    call_file(paste0("ann_", haplotype, ".bed"), "7 1 900 EUR", folder = "study")
  }
  expect_kept(mask_ancestry(x, Sys.glob("study/ann_*.bed"), "EUR"), "study/ann_B.bed")
  call_file("labels.fam", "P ann 0 0 0 -9", "Q bo 0 0 0 -9", folder = "study")
  expect_kept(read_genotypes("study/set.vcf", "study/labels.fam"), "study/labels")
  file.rename("study/set.geno", "study/set.packedancestrymapgeno")
  expect_kept(read_genotypes("study/set.packedancestrymapgeno"), "study/set.geno")
})

test_that("a saved object knows its files after they have moved", {
  local_study()
  names <- c("set.vcf", "set.bed")
  saveRDS(withr::with_dir("study", lapply(names, read_genotypes)), "saved.rds")
  dir.create("copy")
  file.copy(file.path("study", dir("study")), "copy")
  for (i in 1:2) withr::with_dir("copy", expect_kept(readRDS("../saved.rds")[[i]], names[[i]]))
  file.rename("study", "moved")
  for (i in 1:2) expect_kept(readRDS("saved.rds")[[i]], file.path("moved", names[[i]]))
  file.rename("moved/set.vcf", "moved/renamed.vcf")
  expect_kept(readRDS("saved.rds")[[1]], "moved/renamed.vcf")
})

test_that("an object of version 1 protects the files that it refers to", {
  folder <- withr::local_tempdir()
  fixtures <- test_path("fixtures", "saved", "0.1.0", c("on_disk.rds", "genotypes.bed"))
  file.copy(fixtures, folder)
  withr::local_dir(folder)
  expect_kept(readRDS("on_disk.rds"), "./genotypes")
})

test_that("an earlier copy of an input can be replaced", {
  local_study()
  dir.create("out")
  for (name in c("set.vcf", "set.bed")) {
    x <- read_genotypes(file.path("study", name))
    write_genotypes(x, file.path("out", name))
    expect_equal(nrow(read_genotypes(write_genotypes(x[1, ], file.path("out", name))[[1]])), 1)
  }
})
