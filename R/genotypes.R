#' The genotypes object
#'
#' It holds no numbers per genotype, only where the packed records are and which of them are meant.
#'
#' @param rows A tibble: `id`; `haplotype` (1 or 2, NA for a diploid row); `pop`; `slot`, the
#'   row's first slot, from 0; `phased`, FALSE if the row has a heterozygote of unknown phase;
#'   `masked`, TRUE if the row has local-ancestry calls; maybe `ploidy`, as the user declared
#'   it, or NA; maybe `metadata` (R/samples-metadata.R); and for masked rows the ancestry that is
#'   `kept` and the `mask_rule`, as text.
#' @param snps A tibble: `chr`, `id`, `cm` (the file's genetic position, in the file's unit), `pos`,
#'   `a1` (the counted allele) and `a2`. What the file does not give is NA.
#' @param stores A list of `new_store()`s, whose records follow one another; or the one store of
#'   a join (R/genotypes-join.R).
#' @param records For each SNP, its record, from 0.
#' @param mask A list of integer vectors: `row` is hidden at the records from `from` up to but not
#'   including `to`. A row's ranges do not overlap.
#' @param reference Which column of `snps` has the reference allele: `"a1"`, `"a2"`, or NA where the
#'   format does not say.
#' @return A list of these, its `version`, and the `inputs` that `add_inputs()` records.
#'   Masking adds `maskings` (R/ancestry-maskings.R).
#' @noRd
new_genotypes <- function(rows, snps, stores, records = seq_len(nrow(snps)) - 1L, mask = no_mask,
                          reference = NA_character_) {
  structure(
    list(
      version = current_version("popgeom_genotypes"), rows = rows, snps = snps, stores = stores,
      records = records, mask = mask, reference = reference, inputs = NULL
    ),
    class = "popgeom_genotypes"
  )
}

no_mask <- list(row = integer(), from = integer(), to = integer())

# The `rows` of samples that fill a store's slots in order.
new_rows <- function(id, pop = NA_character_, ploidy = 2L, phased = FALSE) {
  columns <- list(
    id = id, haplotype = if (ploidy == 1) 1L else NA_integer_, pop = pop,
    slot = (seq_along(id) - 1L) * as.integer(ploidy), phased = phased | ploidy == 1, masked = FALSE
  )
  tibble::new_tibble(lapply(columns, rep_len, length(id)), nrow = length(id))
}

snp_columns <- c("chr", "id", "cm", "pos", "a1", "a2")

new_snps <- function(columns) tibble::new_tibble(columns, nrow = length(columns$pos))

# Column by column, so that strings that have not been made yet stay so.
select_snps <- function(snps, at) new_snps(lapply(snps, `[`, as.integer(at)))

row_ploidy <- function(rows) 1L + is.na(rows$haplotype)

# `rows` and `snps` are positive positions, in any order and with repeats; NULL keeps all.
select_genotypes <- function(x, rows = NULL, snps = NULL) {
  if (!is.null(rows)) {
    n_ranges <- tabulate(x$mask$row, nrow(x$rows))
    first <- cumsum(n_ranges) - n_ranges + 1L
    ranges <- order(x$mask$row)[sequence(n_ranges[rows], first[rows])]
    x$mask <- list(
      row = rep(seq_along(rows), n_ranges[rows]), from = x$mask$from[ranges], to = x$mask$to[ranges]
    )
    x$rows <- x$rows[rows, ]
  }
  if (!is.null(snps) && (length(snps) != length(x$records) || is.unsorted(snps, strictly = TRUE))) {
    x$snps <- select_snps(x$snps, snps)
    x$records <- x$records[snps]
  }
  x
}

# Drops the rows where `drop` is TRUE, on the record.
drop_rows <- function(x, drop, reason) {
  if (!any(drop)) {
    return(x)
  }
  dropped <- excluded_rows(x$rows[drop, ], rep_len(reason, length(drop))[drop])
  add_exclusions(select_genotypes(x, rows = which(!drop)), dropped)
}

drop_snps <- function(x, drop, reason) {
  if (!any(drop)) {
    return(x)
  }
  add_exclusions(select_genotypes(x, snps = which(!drop)), excluded_snps(sum(drop), reason))
}

row_points <- function(rows, individuals) {
  point <- seq_len(nrow(rows))
  if (!individuals) {
    return(point)
  }
  key <- paste(match(rows$id, rows$id), rows$pop, ifelse(is.na(rows$haplotype), point, 0))
  match(key, unique(key))
}
