# What is timed. A run is a function that returns a command of measure.R, or NULL if its program is
# not installed. `input(workload, file)` is a path in a workload, which is simulated on first use.

masked <- \(file) input("masked", paste0("masked.", file))
pop_names <- \(numbers) sprintf("P%03d", numbers)

# Both packages get the same array, and neither is charged for making it.
f2_array <- function() {
  path <- file.path(tempdir(), "blocks.rds")
  if (!file.exists(path)) saveRDS(popgeom::f2_from_geno(input("modern"), verbose = FALSE), path)
  path
}

# One script serves both packages: `package` is popgeom or admixtools.
f2_modern <- \(package, ...) package(f2_from_geno(.(input("modern")), verbose = FALSE), ...)
f4_array <- \(package) package(f4(x, .(pop_names(1:20))), x = readRDS(.(f2_array())))
f4_genotypes <- function(package) {
  package(f4(.(input("modern")), "P001", "P002", "P003", .(pop_names(4:62)), verbose = FALSE))
}

aspca_in_memory <- function(method) {
  popgeom(
    aspca(x, k = 2, method = .(method)),
    x = mask_ancestry(.(masked("vcf.gz")), .(masked("msp.tsv")), "EUR", .(masked("pops.tsv")))
  )
}

# As smartpca does, from the same masked file: read, fit the references, and project the rest.
haplotypes <- \(workload) input(workload, "masked.hap")
fit_and_predict <- function(workload) {
  popgeom({
    x <- read_genotypes(.(haplotypes(workload)))
    is_reference <- startsWith(sample_table(x)$pop, "Ref")
    predict(aspca(x[is_reference, ], k = 2), x[!is_reference, ])
  })
}

qpadm_on <- function(package, ...) {
  package(qpadm(x, .(pop_names(2:4)), .(pop_names(5:14)), "P001", verbose = FALSE), ...)
}
qpadm_array <- \(package) qpadm_on(package, x = readRDS(.(f2_array())))
qpadm_genotypes <- \(package) qpadm_on(package, x = .(input("modern")))
qpadm_rotation <- function(package) {
  package(
    qpadm_rotate(x, .(pop_names(2:10)), "P001", .(pop_names(11:14)), verbose = FALSE),
    x = readRDS(.(f2_array()))
  )
}

# The three products behind f2 with missing data, for each 5 cM block, on matrices already in cache.
dense_products <- function() {
  snps <- data.table::fread(file = input("ancient", "ancient.bim"), select = c(1, 3))
  n_blocks <- nrow(unique(data.table::data.table(snps[[1]], snps[[2]] %/% 0.05)))
  r_code(
    for (block in seq_len(.(n_blocks))) list(tcrossprod(p), tcrossprod(m), tcrossprod(p, m)),
    p = matrix(runif(300 * .(nrow(snps) %/% n_blocks)), 300), m = round(p),
    old = options(matprod = "blas"), env = peer_env
  )
}

peers <- list(
  "PCAone --emu" = \() pcaone("--bfile", masked("hap"), "--pc", 2, "--emu"),
  "PCAone --emu, diploid" = \() pcaone("--bfile", input("scattered"), "--pc", 2, "--emu"),
  "PCAone" = \() pcaone("--bfile", input("complete"), "--pc", 10),
  "plink2 --pca approx" = \() plink2("--bfile", input("complete"), "--pca", 10, "approx"),
  "plink2 --make-pgen" = \() plink2("--vcf", masked("vcf.gz"), "--make-pgen"),
  "plink2 --make-king-table" = \() plink2("--bfile", input("complete"), "--make-king-table"),
  "plink2 --fst" = \() plink2("--bfile", input("modern"), "--family", "--fst", "CATPHENO"),
  "smartpca lsqproject, sparse" = \() smartpca(haplotypes("sparse"), shrinkmode = FALSE),
  "smartpca shrinkmode, sparse" = \() smartpca(haplotypes("sparse"), shrinkmode = TRUE),
  "smartpca lsqproject, medium" = \() smartpca(haplotypes("medium"), shrinkmode = FALSE),
  "smartpca shrinkmode, medium" = \() smartpca(haplotypes("medium"), shrinkmode = TRUE),
  "admixtools f2_from_geno" = \() f2_modern(admixtools),
  "admixtools qpadm, array" = \() qpadm_array(admixtools),
  "admixtools qpadm, genotypes" = \() qpadm_genotypes(admixtools),
  "admixtools qpadm_rotate" = \() qpadm_rotation(admixtools),
  "admixtools f4, array" = \() f4_array(admixtools),
  "admixtools f4, genotypes" = \() f4_genotypes(admixtools),
  "the AVX2 kernels" = \() f2_modern(popgeom, simd = "avx2"),
  "its dense products alone" = dense_products
)

# `targets` are the least ratios of a peer's time to ours, by peer. `megabytes` bounds our memory.
case <- function(job, targets, run, megabytes = Inf) {
  list(job = job, targets = targets, run = run, megabytes = megabytes)
}

cases <- list(
  aspca = case(
    "`aspca`, k = 2, `masked`, in memory", c("PCAone --emu" = 200),
    \() aspca_in_memory("regularized")
  ),
  aspca_files = case(
    "`aspca`, k = 10, `masked`, from VCF and msp", c("PCAone --emu" = 80),
    \() {
      popgeom(aspca(.(masked("vcf.gz")), .(masked("msp.tsv")), "EUR", .(masked("pops.tsv")), 10))
    },
    megabytes = 600
  ),
  pcamask = case(
    '`aspca(method = "pcamask")`, k = 2, `masked`, in memory', c("PCAone --emu" = 10),
    \() aspca_in_memory("pcamask")
  ),
  aspca_scattered = case(
    "`aspca`, k = 2, `scattered`, from bed", c("PCAone --emu, diploid" = 15),
    \() popgeom(aspca(.(input("scattered")), k = 2))
  ),
  aspca_complete = case(
    "`aspca`, k = 10, `complete`, from bed", c("PCAone" = 5, "plink2 --pca approx" = 15),
    \() popgeom(aspca(.(input("complete")), k = 10))
  ),
  predict_sparse = case(
    "`aspca` and `predict`, k = 2, `sparse`, from bed",
    c("smartpca lsqproject, sparse" = 20, "smartpca shrinkmode, sparse" = 20),
    \() fit_and_predict("sparse")
  ),
  predict_medium = case(
    "`aspca` and `predict`, k = 2, `medium`, from bed",
    c("smartpca lsqproject, medium" = 20, "smartpca shrinkmode, medium" = 20),
    \() fit_and_predict("medium")
  ),
  relatives = case(
    "`relatives`, `complete`, from bed", c("plink2 --make-king-table" = 10),
    \() popgeom(relatives(.(input("complete"))))
  ),
  read_vcf = case(
    "`read_genotypes`, `masked.vcf.gz`", c("plink2 --make-pgen" = 2),
    \() popgeom(read_genotypes(.(masked("vcf.gz"))))
  ),
  f2 = case(
    "`f2_from_geno`, `modern`", c("admixtools f2_from_geno" = 500),
    \() f2_modern(popgeom),
    megabytes = 400
  ),
  f2_reference_blas = case(
    "`f2_from_geno`, `modern`, reference BLAS", c("admixtools f2_from_geno" = 40),
    \() with_reference_blas(f2_modern(popgeom))
  ),
  f2_portable = case(
    "`f2_from_geno`, `modern`, portable kernels", c("the AVX2 kernels" = 1 / 1.4),
    \() f2_modern(popgeom, simd = "portable")
  ),
  fst = case(
    "`fst`, all pairs, `modern`", c("plink2 --fst" = 15),
    \() popgeom(fst(.(input("modern"))))
  ),
  f2_ancient = case(
    "`f2_from_geno(maxmiss = 1)`, `ancient`", c("its dense products alone" = 1 / 1.5),
    \() popgeom(f2_from_geno(.(input("ancient")), maxmiss = 1, verbose = FALSE))
  ),
  qpadm = case(
    "`qpadm`, 3 sources and 10 right, from an array", c("admixtools qpadm, array" = 100),
    \() qpadm_array(popgeom)
  ),
  qpadm_rotate = case(
    "`qpadm_rotate`, 465 models", c("admixtools qpadm_rotate" = 300), \() qpadm_rotation(popgeom)
  ),
  qpadm_genotypes = case(
    "`qpadm`, `modern`, from bed", c("admixtools qpadm, genotypes" = 40),
    \() qpadm_genotypes(popgeom)
  ),
  f4_array = case(
    "`f4`, 14,535 rows from an array", c("admixtools f4, array" = 50),
    \() f4_array(popgeom)
  ),
  f4_genotypes = case(
    "`f4`, 59 rows from `modern`", c("admixtools f4, genotypes" = 20),
    \() f4_genotypes(popgeom)
  )
)
