# The shapes of the wide benchmark, and their files in every format.

# `calls` names the groups of calls.R that run on a shape. A fifth of the people are admixed, with
# calls in `windows` windows. Shapes with the same `data` share its files.
shape <- function(calls, snps = 3e5, people = 600, pops = 30, interleaved = FALSE, scaffolds = 0,
                  rarity = 1, windows = 3000, generations = 12, k = 5, data = NULL,
                  options = list(), reference_blas = FALSE) {
  as.list(environment())
}

everything <- c("formats", "statistics", "geometry", "masking", "others")
analyses <- c("statistics", "masking")

shapes <- list(
  small = shape(everything, snps = 5000, people = 100, pops = 10, windows = 200),
  large = shape(everything),
  medium = shape(analyses, snps = 3e4),
  crowd = shape(analyses, snps = 3e4, people = 6000),
  pops_5 = shape("statistics", pops = 5),
  pops_1000 = shape(c("statistics", "geometry"), 2e4, people = 2000, pops = 1000, scaffolds = 1),
  singletons = shape("statistics", people = 200, pops = 200),
  interleaved = shape("statistics", interleaved = TRUE),
  rare = shape("statistics", snps = 5e6, people = 100, pops = 10, rarity = 50),
  scaffolds = shape(analyses, people = 100, pops = 10, scaffolds = 1e4, windows = 2e4),
  short_tracts = shape("masking", people = 200, windows = 3e4, generations = 400),
  k_50 = shape("masking", k = 50, data = "medium"),
  one_thread = shape(analyses, data = "large", options = list(popgeom.threads = 1)),
  reference_blas = shape(analyses, data = "large", reference_blas = TRUE),
  avx512 = shape(analyses, data = "large", options = list(popgeom.simd = "avx512")),
  portable = shape(analyses, data = "large", options = list(popgeom.simd = "portable"))
)

# The SNPs are those of snp_table(), cut into equal scaffolds if the shape has any.
shape_snps <- function(shape, scale) {
  snps <- snp_table(shape$snps * scale)
  if (shape$scaffolds) {
    snps$chr <- ceiling(seq_len(nrow(snps)) / nrow(snps) * shape$scaffolds)
    snps$pos <- 5000L * sequence(tabulate(snps$chr))
    snps$morgans <- snps$pos / 1e8
  }
  snps
}

write_shape <- function(shape, dir, scale) {
  path <- \(suffix) file.path(dir, paste0("x.", suffix))
  pop <- rep_len(seq_len(shape$pops), shape$people)
  if (!shape$interleaved) pop <- sort(pop)
  people <- data.frame(id = sprintf("I%05d", seq_along(pop)), pop = sprintf("P%04d", pop))
  write_tsv(people, path("pops.tsv"))
  group <- rep(pop, each = 2)
  has_calls <- group > 0.8 * shape$pops
  loadings <- rbind(sapply(1:6, \(factor) rnorm(shape$pops, sd = 0.1 / factor)), 0.15)

  snps <- shape_snps(shape, scale)
  size <- ceiling(nrow(snps) / shape$windows)
  windows <- split(seq_len(nrow(snps)), cumsum((sequence(tabulate(snps$chr)) - 1) %% size == 0))
  starts <- snps[vapply(windows, min, 0L), ]
  european <- matrix(TRUE, length(group), length(windows))
  stretched <- transform(starts, morgans = morgans * shape$generations / 12)
  european[has_calls, ] <- draw_tracts(stretched, runif(sum(has_calls), 0.1, 0.9))

  bed <- start_plink(file.path(dir, "x"), snps, people$pop, people$id)
  phased <- "masking" %in% shape$calls
  vcf <- if (phased) start_vcf(path("vcf.gz"), people$id)
  sites <- character(nrow(snps))
  if (phased) sites <- with(snps, paste(chr, pos, id, a2, a1, ".\tPASS\t.\tGT\t", sep = "\t"))
  for (w in seq_along(windows)) {
    drawn <- draw(
      loadings, 0.04, replace(group, !european[, w], nrow(loadings)), seq_along(group),
      rep(0.002, shape$people), sites[windows[[w]]], shape$rarity
    )
    writeBin(drawn$bed, bed)
    if (phased) writeBin(drawn$vcf, vcf)
  }
  close(bed)
  if (phased) {
    stopifnot("bgzip failed" = close(vcf) == 0)
    calls <- t(european[has_calls, ]) + 0L
    colnames(calls) <- paste0(rep(people$id, each = 2), c(".0", ".1"))[has_calls]
    write_msp(path("msp.tsv"), snps, windows, calls)
  }
  if ("formats" %in% shape$calls) {
    write_eigensoft_sets(dir, snps, people)
    write_plink_variants(dir, snps, people)
    write_other_calls(dir, starts, calls)
    convert("bcftools", "view", "-Ob1", "-o", path("bcf"), path("vcf.gz"))
    convert("plink2", "--vcf", path("vcf.gz"), "--make-pgen", "--out", file.path(dir, "plink2"))
  }
}

convert <- function(program, ...) {
  if (nzchar(Sys.which(program))) system2(program, shQuote(c(...)), stdout = FALSE)
}

# From the bed file. The number of people and of SNPs must be multiples of 4.
write_eigensoft_sets <- function(dir, snps, people) {
  source("tests/testthat/helper-file-sets.R", local = TRUE)
  bed <- readBin(file.path(dir, "x.bed"), "raw", 3 + nrow(snps) * nrow(people) / 4)[-(1:3)]
  counts <- outer(4^(0:3), 0:255, \(place, byte) c(2, 3, 1, 0)[byte %/% place %% 4 + 1])
  spelled <- function(symbols) {
    `dim<-`(matrix(symbols[counts + 1], 4)[, as.integer(bed) + 1L], c(nrow(people), nrow(snps)))
  }
  pack <- function(codes, width = nrow(codes) / 4) {
    four <- matrix(codes, 4)
    bytes <- Reduce(`|`, lapply(1:4, \(i) rawShift(four[i, ], 8 - 2 * i)))
    rbind(matrix(bytes, ncol = ncol(codes)), matrix(raw(1), width - nrow(codes) / 4, ncol(codes)))
  }
  sizes <- paste(nrow(people), nrow(snps), id_list_hash(people$id), id_list_hash(snps$id))
  header <- \(magic, width) c(charToRaw(paste(magic, sizes)), raw(width))[seq_len(width)]
  width <- max(48, nrow(people) / 4)
  codes <- spelled(as.raw(0:3))
  sets <- list(
    eigenstrat = c(rbind(spelled(charToRaw("0129")), charToRaw("\n"))),
    packed = c(header("GENO", width), pack(codes, width)),
    tgeno = c(header("TGENO", 48), pack(t(codes)))
  )
  for (set in names(sets)) {
    path <- \(suffix) file.path(dir, paste0(set, suffix))
    writeBin(sets[[set]], path(".geno"))
    write_tsv(snps[c(2, 1, 3:6)], path(".snp"), header = FALSE)
    write_tsv(data.frame(people$id, "U", people$pop), path(".ind"), header = FALSE)
  }
}

# The first 100 people as a .ped, and all as a gzipped set.
write_plink_variants <- function(dir, snps, people) {
  path <- \(name) file.path(dir, name)
  counts <- as.matrix(popgeom::read_genotypes(path("x.bed"))[1:100, ])
  spelled <- c("G G", "A G", "A A", "0 0")
  calls <- apply(counts, 1, \(x) paste(spelled[match(x, c(0:2, NA))], collapse = " "))
  writeLines(paste(people$pop[1:100], people$id[1:100], "0 0 0 -9", calls), path("text.ped"))
  write_tsv(snps[1:4], path("text.map"), header = FALSE)
  copies <- path(paste0("zipped", c(".bed", ".bim", ".fam")))
  file.copy(path(paste0("x", c(".bed", ".bim", ".fam"))), copies)
  convert("gzip", "-1", copies)
}

# The calls of the msp file (windows by haplotypes), with one marker for each window.
write_other_calls <- function(dir, markers, calls) {
  path <- \(name) file.path(dir, name)
  id <- sub("[.].$", "", colnames(calls))
  first <- seq(1, ncol(calls), 2)

  columns <- paste0(rep(paste0(id, ":::hap", 1:2), each = 2), ":::", c("AFR", "EUR"))
  is_called <- calls[, rep(seq_along(id), each = 2)] == rep(0:1, each = nrow(calls))
  writeLines("#reference_panel_population:\tAFR\tEUR", path("alone.fb.tsv"))
  write_tsv(append = TRUE, path = path("alone.fb.tsv"), data.frame(
    chromosome = markers$chr, physical_position = markers$pos, check.names = FALSE,
    genetic_position = 100 * markers$morgans, genetic_marker_index = seq_len(nrow(calls)),
    `colnames<-`(ifelse(is_called, 0.98765, 0.01235), columns)
  ))

  fields <- matrix(paste0("0|1:", calls[, first], ":", calls[, first + 1]), nrow(calls))
  writeLines(c("##fileformat=VCFv4.2", "##ANCESTRY=<AFR=0,EUR=1>"), path("x.anc.vcf"))
  write_tsv(append = TRUE, path = path("x.anc.vcf"), data.frame(
    `#CHROM` = markers$chr, POS = markers$pos, ID = markers$id, REF = "G", ALT = "A", QUAL = ".",
    FILTER = ".", INFO = ".", FORMAT = "GT:AN1:AN2", `colnames<-`(fields, id[first]),
    check.names = FALSE
  ))

  write_tsv(markers[c("chr", "pos")], path("markers.tsv"))
  write_tsv(as.data.frame(calls + 1L), path("x.Viterbi.txt"), header = FALSE)
  write_tsv(data.frame(paste0(id, c("_A", "_B")), t(calls) + 1L), path("x.vit"), header = FALSE)
  writeLines(paste0("Window", seq_len(nrow(calls)), "\t", markers$id), path("x.markers"))
  writeLines(con = path("x.lanc"), c(paste(nrow(calls), length(first)), vapply(first, \(h) {
    runs <- rle(paste0(calls[, h], calls[, h + 1]))
    paste0(cumsum(runs$lengths), ":", runs$values, collapse = " ")
  }, "")))

  tracts <- as.data.frame(popgeom::read_ancestry(path("x.msp.tsv")))
  write_tsv(tracts, path("cohort.tsv"))
  header <- "{'descr': '|u1', 'fortran_order': False, 'shape': (%d, %d), }\n"
  header <- charToRaw(sprintf(header, ncol(calls), nrow(calls)))
  magic <- c(as.raw(0x93), charToRaw("NUMPY"), as.raw(c(1, 0, length(header), 0)))
  writeBin(c(magic, header, as.raw(calls)), path("loter.npy"))
  haplotypes <- split(tracts, paste0(tracts$id, "_", tracts$haplotype))
  dir.create(path("tract-beds"))
  for (own in haplotypes) {
    name <- paste0("tract-beds/", own$id[1], "_", LETTERS[own$haplotype[1]], ".bed")
    write_tsv(own[c("chr", "start", "end", "ancestry")], path(name), header = FALSE)
  }
  ends <- lapply(haplotypes, with, paste(ancestry, chr, end, end / 1e6, sep = "\t"))
  writeLines(unlist(Map(c, names(haplotypes), ends)), path("x.bp"))
}
