#' Where the SNPs are
#'
#' @param snps The SNP table of a genotypes object.
#' @return A list. By SNP: `chromosomes` (positions in `labels`), `pos`, `cm`, and `order`, which
#'   sorts the SNPs. By chromosome: `labels`, `keys`, `pos_span`, `cm_span` and `pos_max`, which are
#'   0 where the table does not say.
#' @noRd
snp_map <- function(snps) {
  chr <- distinct_labels(snps$chr)
  keys <- chromosome_key(chr$labels)
  is_new <- !duplicated(keys)
  map <- list(
    chromosomes = if (all(is_new)) chr$code else match(keys, keys[is_new])[chr$code],
    labels = chr$labels[is_new], keys = keys[is_new], n_chromosomes = sum(is_new),
    pos = as.double(snps$pos), cm = as.double(snps$cm)
  )
  ranges <- .Call(C_find_map_ranges, core_job("Reading the map"), map)
  known <- function(x) replace(x, !is.finite(x), 0)
  c(map, list(
    order = if (ranges$sorted) seq_along(map$pos) else order(map$chromosomes, map$pos, map$cm),
    pos_span = known(ranges$pos[, 2] - ranges$pos[, 1]), pos_max = known(ranges$pos[, 2]),
    cm_span = known(ranges$cm[, 2] - ranges$cm[, 1])
  ))
}

# No chromosome is 10 Morgans long, and most genomes recombine at 0.25 to 25 cM per Mb.
map_is_in_cm <- function(map) {
  both <- map$cm_span > 0 & map$pos_span > 0
  any(map$cm_span > 10) || sum(map$cm_span[both]) > 2.5e-7 * sum(map$pos_span[both])
}

# The genetic map in cM, whatever the file's unit. NA on chromosomes that have no map.
centimorgans <- function(snps) {
  map <- snp_map(snps)
  scale <- ifelse(map$cm_span > 0, if (map_is_in_cm(map)) 1 else 100, NA)
  map$cm * scale[map$chromosomes]
}

human_codes <- c("23", "24", "25", "26", "90", "91")

# AdmixTools puts SNPs without a place on chromosome 99. The rest are contigs of human assemblies.
unplaced_pattern <- "^(99|UN_.*|.*_(RANDOM|ALT|FIX|DECOY)|(GL000|KI270)[0-9.V]*|HLA-.*|EBV|HS37D5)$"

# Whether 23 to 26 stand for X, Y, XY and MT. They do unless something shows another species.
has_human_numbering <- function(map) {
  if (any(as.character(27:89) %in% map$keys)) {
    return(FALSE)
  }
  ends <- map$pos_max[match(as.character(1:26), map$keys)]
  if (sum(!is.na(ends[1:22])) < 20 || isTRUE(all(ends[1:2] > 2.2e8 & ends[1:2] < 2.55e8))) {
    return(TRUE)
  }
  has_named_x <- any(c("X", "Z") %in% map$keys) && !is.na(ends[[23]])
  !has_named_x && !has_other_lengths(ends)
}

# For the last positions of chromosomes 1 to 26, where 1 and 2 are not of human length. Short or
# equal chromosomes are excerpts or simulations, whose lengths say nothing.
has_other_lengths <- function(ends) {
  between <- function(chromosome, low, high) {
    isTRUE(ends[[chromosome]] > low && ends[[chromosome]] < high)
  }
  span <- range(ends[1:22], na.rm = TRUE)
  is_genome <- span[[2]] > max(1e7, 1.25 * span[[1]])
  (is_genome && !between(23, 1.5e8, 1.57e8)) || between(25, 1e7, 8e7) || between(26, 1e7, Inf)
}

is_sex_linked <- function(map) {
  map$keys %in% c(non_autosomes, if (has_human_numbering(map)) human_codes)
}

# By chromosome. Beside a whole human karyotype, whatever is not in it is unplaced.
is_off_karyotype <- function(map) {
  n_numbered <- sum(as.character(1:22) %in% map$keys)
  if (!n_numbered || !has_human_numbering(map)) {
    return(logical(map$n_chromosomes))
  }
  is_other <- !map$keys %in% c(1:22, NA) & !is_sex_linked(map)
  is_other & (n_numbered >= 20 | grepl(unplaced_pattern, map$keys))
}

# By chromosome: 1 for the autosomes, and a number of its own for each of X, Y and the like.
ploidy_parts <- function(map) {
  is_apart <- is_sex_linked(map)
  1L + is_apart * cumsum(is_apart)
}

snps_of_part <- function(map, parts, part) {
  if (all(parts == part)) seq_along(map$chromosomes) else which((parts == part)[map$chromosomes])
}

# By chromosome. Says which are not autosomes, as the caller is about to drop them.
find_autosomes <- function(map) {
  is_autosome <- !is_sex_linked(map) & !is_off_karyotype(map)
  if (!all(is_autosome)) {
    dropped <- map$labels[!is_autosome]
    n <- count_of(sum(!is_autosome[map$chromosomes]), "SNP")
    cli::cli_inform(c(i = paste(
      "Left out {n} on {cli::qty(length(dropped))}chromosome{?s} {.val {dropped}}.",
      "Use {.code auto_only = FALSE} to keep them."
    )))
  }
  doubtful <- map$labels[is_autosome & map$keys %in% human_codes]
  if (length(doubtful) && !any(c("27", "X", "Z") %in% map$keys)) {
    cli::cli_inform(c(i = "Kept {.val {doubtful}} among the autosomes: the lengths are not human."))
  }
  is_autosome
}

keep_autosomes <- function(x) {
  map <- snp_map(x$snps)
  is_autosome <- find_autosomes(map)
  if (all(is_autosome)) x else drop_snps(x, !is_autosome[map$chromosomes], "not on an autosome")
}
