pops <- rep(c("North", "South", "West"), c(7, 6, 6))
counts <- withr::with_seed(1, random_counts(pops, 400, missing = 0.05))
snps <- data.frame(
  chr = rep(c("1", "2"), each = 200), pos = 1:200 * 1e6, cm = 0, a1 = c("A", "C"), a2 = "G"
)
ours <- as_genotypes(counts, pops, snps)

# `x` is `expected`, to as_genotypes() and to the analyses.
expect_taken <- function(x, expected = ours, labels = NULL) {
  converted <- as_genotypes(x, labels)
  expect_identical(as.matrix(converted), as.matrix(expected))
  expect_identical(sample_table(converted)$pop, sample_table(expected)$pop)
  columns <- c("chr", "id", "pos", "a1", "a2")
  expect_identical(as.list(snp_table(x)[columns]), as.list(snp_table(expected)[columns]))
  analyses <- list(
    function(x) as.data.frame(aspca(x, pops = labels, k = 2)),
    function(x) as.data.frame(f2_pca(x, pops = labels)),
    function(x) f2_from_geno(x, pops = labels),
    function(x) f3(x, pops = labels)$est,
    function(x) relatives(x, min_kinship = 0, pops = labels)
  )
  for (analyse in analyses) {
    expect_equal(quietly(analyse(x)), quietly(analyse(expected)), tolerance = 1e-5)
  }
}

test_that("a matrix is packed in parts, by SNP or by sample", {
  withr::local_seed(2)
  wide <- matrix(sample(c(0:2, NA), 19 * 2^18, TRUE), 19)
  largest <- 0
  for (by_sample in c(FALSE, TRUE)) {
    read <- function(part) {
      values <- if (by_sample) wide[part, , drop = FALSE] else wide[, part, drop = FALSE]
      largest <<- max(largest, length(values))
      values
    }
    x <- pack_in_parts(NULL, NULL, list(), dim(wide), read, by_sample = by_sample)
    expect_true(identical(unname(as.matrix(x)), wide))
  }
  expect_lt(largest, length(wide) / 2)
  wide[18, 200000] <- 3L
  expect_error(pack_in_parts(NULL, NULL, list(), dim(wide), read, by_sample = TRUE), "18.*200000")
})

test_that("adegenet's genlight is taken", {
  skip_if_not_installed("adegenet")
  genlight <- function(counts, ...) {
    methods::new(methods::getClass("genlight", where = asNamespace("adegenet")), counts, ...,
                 parallel = FALSE)
  }
  x <- genlight(
    counts,
    pop = pops, chromosome = snps$chr, position = snps$pos, loc.all = c("g/a", "g/c")[rep(1:2, 200)]
  )
  expect_taken(x)
  expect_taken(x[3:19, 101:400], ours[3:19, 101:400])

  bare <- rbind(c(0L, 1L, NA), c(2L, 1L, 0L))
  expect_identical(unname(as.matrix(as_genotypes(genlight(bare), c("P", "Q")))), bare)
  expect_warning(mixed <- as_genotypes(genlight(bare, ploidy = 1:2)), "haploid")
  expect_equal(unname(as.matrix(mixed)), bare * 2:1)
  expect_equal(sample_table(genlight(bare %/% 2L, ploidy = 1))$haplotype, c(1, 1))
  expect_error(as_genotypes(genlight(2L * bare)), "Polyploids", class = "popgeom_error_data")
})

test_that("a vcfR object reads as its file does", {
  skip_if_not_installed("vcfR")
  read <- function(path) vcfR::read.vcfR(path, verbose = FALSE)
  path <- write_genotypes(ours, withr::local_tempfile(fileext = ".vcf"))
  expect_taken(read(path), labels = data.frame(id = rownames(counts), pop = pops))

  withr::local_seed(3)
  path <- bytes_file(vcf_of_calls(random_calls(5, 30, c(phased_calls, "1|."))))
  x <- as_genotypes(read(path))
  expect_identical(slots_of_genotypes(x), slots_of_genotypes(read_genotypes(path)))
  expect_identical(sample_table(x), sample_table(path))
  expect_error(as_genotypes(read(path)[, 1]), "no samples", class = "popgeom_error")
  expect_length(list.files(tempdir(), "^vcfR"), 0)
})

local_bed <- function(x = ours, env = parent.frame()) {
  write_genotypes(x, file.path(withr::local_tempdir(.local_envir = env), "set"))
}

test_that("bigsnpr's bigSNP is taken", {
  skip_if_not_installed("bigsnpr")
  x <- bigsnpr::snp_attach(bigsnpr::snp_readBed(local_bed()[[1]]))
  expect_taken(x)
  x$genotypes <- x$genotypes$copy(code = c(0, 0.5, 2, rep(NA, 253)))
  expect_error(as_genotypes(x), "0.5", class = "popgeom_error_argument")
  x$map <- x$map[-1, ]
  expect_error(as_genotypes(x), "do\\s+not\\s+fit", class = "popgeom_error_data")
})

test_that("tidypopgen's gen_tibble is taken, with its selections and groups", {
  skip_if_not_installed("tidypopgen")
  x <- tidypopgen::gen_tibble(local_bed()[[1]], quiet = TRUE)
  expect_taken(x)
  expect_taken(tidypopgen::select_loci(x[19:3, ], 101:390), ours[19:3, 101:390])
  x$side <- rep(c("L", "R"), length.out = 19)
  grouped <- getExportedValue("dplyr", "group_by")(x, .data$side)
  expect_equal(sample_table(grouped)$pop, x$side)
})

test_that("SNPRelate's GDS is taken in either order, with its own chromosome numbers", {
  skip_if_not_installed("SNPRelate")
  open <- function(make, ...) {
    path <- tempfile(fileext = ".gds")
    make(..., path, verbose = FALSE)
    file <- SNPRelate::snpgdsOpen(path)
    withr::defer(try(SNPRelate::snpgdsClose(file), silent = TRUE), parent.frame())
    file
  }
  from_bed <- function(paths, ...) {
    SNPRelate::snpgdsBED2GDS(paths[[1]], paths[[3]], paths[[2]], ..., family = TRUE)
  }
  for (by_sample in c(FALSE, TRUE)) {
    expect_taken(open(from_bed, local_bed(), snpfirstdim = by_sample))
  }
  sexed <- as_genotypes(diag(3), snps = data.frame(chr = c("22", "X", "Y"), pos = 1))
  x <- open(from_bed, local_bed(sexed))
  expect_equal(snp_table(x)$chr, c("22", "X", "Y"))
  SNPRelate::snpgdsClose(x)
  expect_equal(read_gds(x$filename)$snps$chr, c("22", "X", "Y"))
  expect_error(as_genotypes(x), "closed", class = "popgeom_error_file")

  vcf <- write_genotypes(ours, withr::local_tempfile(fileext = ".vcf"))
  back <- write_genotypes(open(SNPRelate::snpgdsVCF2GDS, vcf), tempfile(fileext = ".vcf"))
  expect_identical(readLines(back), readLines(vcf))
})
