# The genotypes that go with PCAmask's and RFMix 1's calls. They have no positions, so SNPs are
# numbered.

# Beagle 3 files with the same markers and different samples.
read_beagle <- function(paths) {
  haplotypes <- lapply(paths, function(path) {
    header <- grep("^\\W*I\\s", as_utf8(readLines(path, 8, warn = FALSE)), value = TRUE)
    names <- strsplit(header[1], "[ \t]+", perl = TRUE)[[1]][-(1:2)]
    if (!length(names)) {
      fail("format", "{.file {path}} must start with {.code I id} and the haplotypes' names.")
    }
    # Beagle itself writes each id twice.
    repeated <- identical(names[c(TRUE, FALSE)], names[c(FALSE, TRUE)])
    if (repeated) names <- paste0(names, c("_A", "_B"))
    split_haplotype_names(names, path)
  })
  gather <- function(column) unlist(lapply(haplotypes, `[[`, column))
  id <- gather("id")
  slot <- 2L * match(id, unique(id)) + gather("haplotype") - 2L
  unpaired <- tabulate(slot, 2 * length(unique(id))) != 1
  if (any(unpaired)) {
    fail("format", "{.file {paths}} must have two haplotypes of
                    {.val {unique(id)[ceiling(which.max(unpaired) / 2)]}}, once each.")
  }
  sizes <- lengths(lapply(haplotypes, `[[`, "id"))
  read_allele_text(paths, sizes, unique(id), has_markers = TRUE, slot_map = order(slot) - 1L)
}

read_rfmix_alleles <- function(path) {
  n <- nchar(trimws(readLines(path, 1, warn = FALSE)), "bytes")
  if (!isTRUE(n > 0 && n %% 2 == 0)) {
    fail("format", "{.file {path}} must have two alleles for each sample.")
  }
  read_allele_text(path, n, paste0("sample", seq_len(n / 2)), has_markers = FALSE)
}

read_allele_text <- function(paths, n_haplotypes, id, has_markers, slot_map = NULL) {
  args <- list(paths = path.expand(paths), n_haplotypes = n_haplotypes, has_markers = has_markers)
  text <- .Call(C_read_allele_text, core_job("Reading haplotypes"), args)
  n_snps <- length(text$id)
  if (n_snps == 0) fail("format", "{.file {paths[1]}} holds no SNPs.")
  snps <- tibble::tibble(
    chr = NA_character_, id = if (has_markers) text$id else paste0("snp", seq_len(n_snps)),
    cm = NA_real_, pos = as.double(seq_len(n_snps)), a1 = text$a1, a2 = text$a2
  )
  store <- new_store(
    "planes", sum(n_haplotypes), n_snps, length(text$bytes) / n_snps,
    bytes = text$bytes, slot_map = slot_map
  )
  new_genotypes(new_rows(id, phased = TRUE), snps, list(store))
}

# Samples and haplotypes from names such as ann_A and ann_B, ann_1 and ann_2, or ann.0 and ann.1.
split_haplotype_names <- function(names, path) {
  stems <- sub("[._][AB012]$", "", names)
  endings <- substring(names, nchar(stems) + 2)
  haplotype <- numbered_haplotypes(endings)
  if (anyNA(haplotype)) {
    fail("format", c(
      "Can't tell the sample of {.val {names[is.na(haplotype)][1]}} in {.file {path}}.",
      i = "Name haplotypes like {.val ID_A} and {.val ID_B}, or {.val ID_1} and {.val ID_2}."
    ))
  }
  list(id = stems, haplotype = haplotype)
}

numbered_haplotypes <- function(endings) {
  2L - match(endings, c("A", "B", if ("0" %in% endings) 0:1 else 1:2)) %% 2L
}
