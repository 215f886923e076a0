# The formats with a file each for genotypes, SNPs and samples.

max_samples <- 5e6

# A list of `snps`, the `hash` of their ids, and `path`. If the number of SNPs is as expected, the
# table is made without a copy.
read_snp_file <- function(genotype_path, extensions, n_expected, threads) {
  path <- file_beside(genotype_path, c(extensions, paste0(extensions, ".gz")))
  args <- list(
    path = path.expand(path), id_first = extensions[[1]] == "snp",
    n_expected = min(2^31, max(0, n_expected, na.rm = TRUE))
  )
  table <- .Call(C_read_snp_file, core_job("Reading SNPs", threads), args)
  if (!length(table$pos)) fail("format", "{.file {path}} lists no SNPs.")
  list(snps = new_snps(table[snp_columns]), hash = table$hash, path = path)
}

# The blank-separated columns of a .fam, .ind or .psam file: at least `width` of them.
read_sample_file <- function(path, width, skip) {
  check_table_size(path)
  lines <- trimws(text_lines(path))
  used <- which(nzchar(lines) & !grepl(skip, lines, perl = TRUE))
  if (!length(used)) fail("format", "{.file {path}} lists no samples.")
  if (length(used) > max_samples) fail("limit", "{.file {path}} has over 5 million samples.")
  fields <- strsplit(lines[used], "[ \t]+", perl = TRUE)
  widths <- lengths(fields)
  width <- max(width, widths[[1]])
  if (any(widths != width)) {
    odd <- which.max(widths != width)
    fail("format", c(
      "Line {used[odd]} of {.file {path}} has {widths[odd]} column{?s}, not {width}.",
      i = "Columns are separated by spaces or tabs, so ids and labels cannot contain them."
    ))
  }
  matrix(unlist(fields), ncol = width, byrow = TRUE)
}

# Family ids are populations, unless they are PLINK's placeholder.
family_labels <- function(families) replace(families, families == "0", NA)

check_set_size <- function(path, expected, n_samples, snp_file) {
  size <- file.size(path)
  if (!size %in% expected) {
    fail("format", c(
      "{.file {path}} has {format(size, big.mark = ',', scientific = FALSE)} bytes, but
       {count_of(n_samples, 'sample')} by {count_of(nrow(snp_file$snps), 'SNP')} take
       {format(expected[[1]], big.mark = ',', scientific = FALSE)}.",
      i = "It is cut short, or its sample and SNP files belong to other data. Copy the set again."
    ))
  }
}

read_bed <- function(path, threads) {
  rows <- read_plink_samples(file_beside(path, c("fam", "psam")))
  stride <- ceiling(nrow(rows) / 4)
  snp_file <- read_snp_file(path, c("bim", "pvar"), (file.size(path) - 3) / stride, threads)
  check_set_size(path, 3 + stride * nrow(snp_file$snps), nrow(rows), snp_file)
  store <- new_store("bed", 2 * nrow(rows), nrow(snp_file$snps), stride, 3, path = path)
  check_bed_padding(store, nrow(rows))
  new_genotypes(rows, snp_file$snps, list(store))
}

# A .fam that has lost up to three lines still fits the size; only the last byte of a record tells.
# Writers pad with a constant, whereas the genotypes of a lost sample vary.
check_bed_padding <- function(store, n_samples) {
  if (n_samples %% 4 == 0) {
    return()
  }
  n_records <- min(store$n_records, ceiling(2^20 / store$stride), 1000)
  bytes <- readBin(store$path, "raw", 3 + n_records * store$stride)
  padding <- as.integer(bytes[3 + seq_len(n_records) * store$stride]) %/% 4^(n_samples %% 4)
  if (any(padding != padding[[1]])) {
    fail("format", c(
      "{.file {store$path}} has genotypes for more than the {n_samples} samples of its set.",
      i = "Restore the {.file .fam} file, and drop samples with {.code x[rows, ]} or PLINK."
    ))
  }
}

read_plink_samples <- function(path) {
  comments <- if (grepl("psam$", path, ignore.case = TRUE)) "^#(?!FID|IID)" else "^##"
  cells <- read_sample_file(path, 1, comments)
  if (!cells[[1]] %in% c("#FID", "#IID")) {
    if (ncol(cells) < 2) fail("format", "{.file {path}} must start with a family and a sample id.")
    return(new_rows(cells[, 2], family_labels(cells[, 1])))
  }
  header <- column_key(cells[1, ])
  if (!"iid" %in% header || nrow(cells) < 2) fail("format", "{.file {path}} lists no IID.")
  pop <- stats::na.omit(match(c(pop_headers, "fid"), header))[1]
  labels <- family_labels(cells[-1, pop])
  new_rows(cells[-1, match("iid", header)], replace(labels, labels %in% c("NA", "NONE"), NA))
}

read_geno <- function(path, codec, check_hashes, threads) {
  ind_path <- file_beside(path, "ind")
  cells <- read_sample_file(ind_path, 3, "^(#|Indiv_ID\\s)")
  n <- nrow(cells)
  if (codec == "digits") {
    line_end <- 1 + identical(readBin(normalizePath(path), "raw", n + 1)[n + 1], charToRaw("\r"))
    stride <- n + line_end
    snp_file <- read_snp_file(path, "snp", round(file.size(path) / stride), threads)
    n_snps <- nrow(snp_file$snps)
    offset <- 0
    sizes <- stride * n_snps + c(0, -line_end, if (n > 1) line_end)
  } else {
    stated <- geno_header(path)
    n_snps <- stated[[2]]
    snp_file <- read_snp_file(path, "snp", n_snps, threads)
    check_geno_header(path, stated, cells[, 1], ind_path, snp_file, check_hashes)
    stride <- if (codec == "tgeno") ceiling(n_snps / 4) else max(48, ceiling(n / 4))
    offset <- if (codec == "tgeno") 48 else stride
    sizes <- offset + stride * if (codec == "tgeno") n else n_snps
  }
  check_set_size(path, sizes, n, snp_file)
  store <- new_store(codec, 2 * n, n_snps, stride, offset, path = path)
  new_genotypes(new_rows(cells[, 1], cells[, 3]), snp_file$snps, list(store))
}

# The numbers of samples and of SNPs, and the hashes of their ids.
geno_header <- function(path) {
  bytes <- readBin(normalizePath(path), "raw", 48)
  text <- rawToChar(bytes[cumsum(bytes == 0) == 0])
  pattern <- "^T?GENO +([0-9]+) +([0-9]+) +([0-9a-fA-F]{1,8}) +([0-9a-fA-F]{1,8})\\s*$"
  fields <- regmatches(text, regexec(pattern, text, useBytes = TRUE))[[1]][-1]
  if (!length(fields)) fail("format", "The header of {.file {path}} is damaged. Copy it again.")
  as.double(paste0(c("", "", "0x", "0x"), fields))
}

check_geno_header <- function(path, stated, ids, ind_path, snp_file, check_hashes) {
  id_hash <- .Call(C_hash_ids, core_job("Checking ids"), list(ids = ids))
  found <- c(length(ids), nrow(snp_file$snps), id_hash, snp_file$hash)
  wrong <- match(TRUE, stated != found & c(TRUE, TRUE, check_hashes, check_hashes))
  table <- rep(c(ind_path, snp_file$path), 2)[wrong]
  if (wrong %in% 1:2) {
    fail("format", c(
      "{.file {path}} has {as_text(stated[wrong])} {c('samples', 'SNPs')[wrong]}, but
       {.file {table}} lists {as.integer(found[wrong])}.",
      i = "Use the files that were made together. To drop a sample, label it {.val Ignore}."
    ))
  }
  if (wrong %in% 3:4) {
    fail("format", c(
      "The ids in {.file {table}} are not those that {.file {path}} was made with.",
      i = "If they were only renamed, and are still in the same order, use
           {.code read_genotypes(check_hashes = FALSE)}."
    ))
  }
}
