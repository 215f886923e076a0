# The formats with a file each for genotypes, SNPs and samples.

# In the order of pg_snp_format.
snp_layouts <- c("bim", "snp", "map")

# A list of `snps`, the `hash` of their ids, which are `symbolic` (NULL for none), and `path`. If
# the number of SNPs is as expected, the table is made without a copy.
read_snp_file <- function(path, layout, n_expected) {
  args <- list(
    path = path.expand(path), format = match(layout, snp_layouts) - 1L,
    n_expected = min(2^31, max(0, n_expected, na.rm = TRUE))
  )
  table <- .Call(C_read_snp_file, core_job("Reading SNPs"), args)
  if (!length(table$pos)) fail("format", "{.file {path}} lists no SNPs.")
  list(
    snps = new_snps(table[snp_columns]), hash = if (layout == "snp") table$hash,
    symbolic = table$symbolic, path = path
  )
}

snps_of_set <- function(set, n_expected) {
  read_snp_file(set$snps, table_layout(set, "snps"), n_expected)
}

samples_of_set <- function(set) read_sample_file(set$samples, table_layout(set, "samples"))

check_set_size <- function(path, expected, n_samples, n_snps) {
  size <- file.size(path)
  if (size != expected) {
    fail("format", c(
      "{.file {path}} has {format(size, big.mark = ',', scientific = FALSE)} bytes, but
       {count_of(n_samples, 'sample')} by {count_of(n_snps, 'SNP')} take
       {format(expected, big.mark = ',', scientific = FALSE)}.",
      i = "It is cut short, or its sample and SNP files belong to other data. Copy the set again."
    ))
  }
}

# The stores of a set whose records are `stride` bytes long: its file itself or, with `stream`, what
# is packed from that.
set_stores <- function(set, n_samples, n_snps, stride, offset, maxmem, stream) {
  if (!stream) {
    return(list(new_store(set$format, 2 * n_samples, n_snps, stride, offset, path = set$path)))
  }
  records <- record_collector(set, maxmem)
  .Call(C_stream_records, core_job("Reading genotypes"), list(
    codec = match(set$format, codecs) - 1L, path = path.expand(set$path),
    offset = as.double(offset), stride = as.double(stride), n_slots = as.integer(2 * n_samples),
    n_records = as.integer(n_snps), keep = records$keep
  ))
  records$stores()
}

read_bed <- function(set, check_samples, maxmem) {
  rows <- samples_of_set(set)
  stride <- ceiling(nrow(rows) / 4)
  snp_file <- snps_of_set(set, (file.size(set$path) - 3) / stride)
  snps <- snp_file$snps
  stream <- is_gzipped(set$path)
  if (!stream) check_set_size(set$path, 3 + stride * nrow(snps), nrow(rows), nrow(snps))
  x <- new_genotypes(rows, snps, set_stores(set, nrow(rows), nrow(snps), stride, 3, maxmem, stream))
  last_bytes <- last_bed_bytes(set$path, stride, nrow(snps))
  check_no_lost_line(set, nrow(rows), last_bytes)
  if (check_samples) check_no_extra_line(set, x, last_bytes)
  if (is.null(snp_file$symbolic)) x else drop_snps(x, snp_file$symbolic, "symbolic allele")
}

# A .fam that has lost or gained up to three lines still fits the size; only the last byte of a
# record tells. These are those of the first records.
last_bed_bytes <- function(path, stride, n_snps) {
  n_records <- min(n_snps, ceiling(2^20 / stride), 1000)
  as.integer(first_bytes(path, 3 + n_records * stride)[3 + seq_len(n_records) * stride])
}

# Writers pad with a constant, whereas the genotypes of a lost sample vary.
check_no_lost_line <- function(set, n, last_bytes) {
  padding <- last_bytes %/% 4^((n - 1) %% 4 + 1)
  if (any(padding != padding[[1]])) {
    fail("format", c(
      "{.file {set$path}} has genotypes for more than the {n} samples of its set.",
      i = "Restore {.file {set$samples}}, and drop samples with {.code x[rows, ]} or PLINK."
    ))
  }
}

# Padding reads as two copies of a1. The first sample of the last byte is real, and shows whether
# the SNPs vary enough to tell.
check_no_extra_line <- function(set, x, last_bytes) {
  n <- nrow(x)
  place <- (n - 1) %% 4
  if (place == 0 || any(last_bytes %/% 4^place != 0)) {
    return()
  }
  counts <- as.matrix(select_genotypes(x, n - c(place, 0), evenly_spaced(seq_len(ncol(x)), 20000)))
  if (all(counts[2, ] %in% 2) && sum(counts[1, ] < 2, na.rm = TRUE) >= 20) {
    fail("format", c(
      "{.file {set$samples}} seems to have more lines than {.file {set$path}} has samples.",
      x = "Its last, {.val {x$rows$id[[n]]}}, would be homozygous for {.field a1} throughout.",
      i = "Remove the extra line. If that sample is a reference genome, use
           {.code read_genotypes(check_hashes = FALSE)}."
    ))
  }
}

read_geno <- function(set, check_hashes, maxmem) {
  rows <- samples_of_set(set)
  read <- if (set$format == "digits") read_geno_text else read_packed_geno
  parts <- read(set, rows$id, check_hashes, maxmem)
  new_genotypes(rows, parts$snps, parts$stores, reference = "a1")
}

# Lines of one length are read where they lie. Others are packed, which finds any fault in them.
read_geno_text <- function(set, ids, check_hashes, maxmem) {
  n <- length(ids)
  after <- first_bytes(set$path, n + 2)[n + 1:2]
  line_end <- 1 + identical(after, charToRaw("\r\n"))
  stride <- n + line_end
  snps <- snps_of_set(set, round(file.size(set$path) / stride))$snps
  is_even <- after[[1]] %in% charToRaw("\r\n") && !is_gzipped(set$path) &&
    file.size(set$path) %in% (stride * nrow(snps) - c(0, line_end))
  list(snps = snps, stores = set_stores(set, n, nrow(snps), stride, 0, maxmem, !is_even))
}

read_packed_geno <- function(set, ids, check_hashes, maxmem) {
  n <- length(ids)
  stated <- geno_header(set$path)
  n_snps <- stated[[2]]
  snp_file <- snps_of_set(set, n_snps)
  check_geno_header(set, stated, ids, snp_file, check_hashes)
  is_transposed <- set$format == "tgeno"
  stride <- if (is_transposed) ceiling(n_snps / 4) else max(48, ceiling(n / 4))
  offset <- if (is_transposed) 48 else stride
  stream <- is_gzipped(set$path)
  size <- offset + stride * if (is_transposed) n else n_snps
  if (!stream) check_set_size(set$path, size, n, n_snps)
  list(snps = snp_file$snps, stores = set_stores(set, n, n_snps, stride, offset, maxmem, stream))
}

# The numbers of samples and of SNPs, and the hashes of their ids.
geno_header <- function(path) {
  bytes <- first_bytes(path, 48)
  text <- rawToChar(bytes[cumsum(bytes == 0) == 0])
  pattern <- "^T?GENO +([0-9]+) +([0-9]+) +([0-9a-fA-F]{1,8}) +([0-9a-fA-F]{1,8})\\s*$"
  fields <- regmatches(text, regexec(pattern, text, useBytes = TRUE))[[1]][-1]
  if (!length(fields)) fail("format", "The header of {.file {path}} is damaged. Copy it again.")
  as.double(paste0(c("", "", "0x", "0x"), fields))
}

check_geno_header <- function(set, stated, ids, snp_file, check_hashes) {
  id_hash <- .Call(C_hash_ids, core_job("Checking ids"), list(ids = ids))
  found <- c(length(ids), nrow(snp_file$snps), id_hash, snp_file$hash %||% NA)
  wrong <- match(TRUE, stated != found & c(TRUE, TRUE, check_hashes, check_hashes))
  table <- rep(c(set$samples, set$snps), 2)[wrong]
  if (wrong %in% 1:2) {
    fail("format", c(
      "{.file {set$path}} has {as_text(stated[wrong])} {c('samples', 'SNPs')[wrong]}, but
       {.file {table}} lists {as.integer(found[wrong])}.",
      i = "Use the files that were made together. To drop a sample, label it {.val Ignore}."
    ))
  }
  if (wrong %in% 3:4) {
    fail("format", c(
      "The ids in {.file {table}} are not those that {.file {set$path}} was made with.",
      i = "If they were only renamed, and are still in the same order, use
           {.code read_genotypes(check_hashes = FALSE)}."
    ))
  }
}
