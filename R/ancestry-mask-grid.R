# Lines up the calls with the genotypes, by chromosome and by haplotype.

#' Where the calls of some samples are
#'
#' @return A list: the calls' `chromosomes`; `chr`, each SNP's place among them, or 0; `ids`; and
#'   `homologs`, a matrix of the chromosomes by both haplotypes of each id, with 0 for none.
#'   `site` is each SNP's position plus the `origin` of its chromosome, sorted; `in_order` says that
#'   the SNPs were so. `labels` are the genotypes' chromosomes.
#' @noRd
call_grid <- function(calls, snps, ids) {
  ids <- unique(ids)
  chr <- distinct_labels(calls$homologs$chr)
  n <- length(chr$labels)
  cell <- (2L * match(calls$homologs$id, ids) + calls$homologs$haplotype - 3L) * as.double(n) +
    chr$code
  wanted <- which(!is.na(cell))
  homologs <- matrix(0L, n, 2 * length(ids))
  homologs[cell[wanted]] <- wanted
  own <- distinct_labels(snps$chr)
  place <- match_chromosomes(own$labels, chr$labels, 0L)
  # Origins rise in the genotypes' order of chromosomes, which mostly spares a sort.
  site <- (2^32 * ifelse(place > 0, match(place, place), seq_along(place)))[own$code] + snps$pos
  in_order <- !is.unsorted(site)
  list(
    chromosomes = chr$labels, chr = place[own$code], ids = ids, homologs = homologs,
    site = if (in_order) site else sort(site, method = "radix"), in_order = in_order,
    labels = own$labels, origin = 2^32 * match(seq_len(n), place, 0L)
  )
}

# How many sites lie up to each position of a matrix with a row for each chromosome of the calls.
sites_up_to <- function(grid, pos) {
  pos[] <- findInterval(grid$origin + pmin(pmax(pos, -1), 2^31), grid$site)
  pos
}

# The columns of the grid for `rows`, which have an `id` and a `haplotype`.
grid_homologs <- function(grid, rows) {
  grid$homologs[, 2L * match(rows$id, grid$ids) + rows$haplotype - 2L, drop = FALSE]
}

# pg_sites: the SNPs in the order of their records.
mask_sites <- function(x, grid) {
  sites <- list(records = x$records, chr = grid$chr, pos = as.integer(x$snps$pos))
  if (is.unsorted(x$records)) {
    sites <- lapply(sites, `[`, order(x$records))
  } else if (grid$in_order) {
    origins <- 2^32 * seq_len(grid$site[[length(grid$site)]] %/% 2^32)
    return(stretch_sites(sites, unique(findInterval(origins, grid$site, left.open = TRUE)) + 1L))
  }
  # A stretch ends where the chromosome changes, or the position steps back.
  place <- sites$chr * 2^32 + sites$pos
  step <- place - c(-Inf, place)[seq_along(place)]
  stretch_sites(sites, which(step < 0 | step >= 2^31))
}

stretch_sites <- function(sites, first) {
  list(
    records = sites$records, positions = sites$pos, offsets = c(first - 1L, length(sites$pos)),
    chromosomes = sites$chr[first]
  )
}

# pg_haplotype_calls.
haplotype_calls <- function(calls, homologs, sites) {
  list(
    tracts = calls$tracts, offsets = homolog_offsets(calls), homologs = homologs, sites = sites,
    n_ancestries = length(calls$ancestries)
  )
}
