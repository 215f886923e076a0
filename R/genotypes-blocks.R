#' Jackknife blocks along the genome
#'
#' Cuts SNPs into the blocks that every standard error in popgeom rests on. Within each chromosome,
#' in order of position, a block ends where a SNP is `blgsize` or more past the block's first SNP.
#'
#' The genetic map may be in Morgans or centimorgans: popgeom tells which from its length against
#' the physical positions. A chromosome without a map gets blocks of 2 Mb, and one without any
#' positions is one block. SNPs without even a chromosome are cut into 100 runs in their own order.
#' With more than 5,000 scaffolds, neighbouring blocks are joined into about 1,000.
#'
#' Where the default `blgsize` gives fewer than 20 blocks, the F-statistics make them up to ten
#' times narrower. `get_block_lengths()` does not.
#'
#' @param dat A data frame with the columns `CHR`, `cm` and `POS`.
#' @param blgsize The width of a block: Morgans, so 0.05 is 5 cM, or base pairs if 100 or more. On a
#'   map in centimorgans, a value from 1 to 100 is in centimorgans.
#' @param cpp Ignored.
#' @param verbose Whether to say how a map that is not in Morgans was used.
#' @return An integer vector: the number of SNPs in each block.
#' @examples
#' snps <- data.frame(CHR = "1", cm = (1:100) / 500, POS = (1:100) * 2e5)
#' get_block_lengths(snps)
#' @export
get_block_lengths <- function(dat, blgsize = 0.05, cpp = TRUE, verbose = TRUE) {
  if (!is.data.frame(dat) || !"CHR" %in% names(dat)) {
    fail("argument", "{.arg dat} must be a data frame with the columns CHR, cm and POS.")
  }
  check_flag(verbose)
  column <- function(name) dat[[name]] %||% rep(NA, nrow(dat))
  map <- snp_map(list(chr = dat[["CHR"]], cm = column("cm"), pos = column("POS")))
  rule <- block_rule(map, blgsize)
  if (verbose) say_block_rule(rule)
  cut_blocks(rule, map$order)
}

# Each SNP's block, from 1. Blocks are runs of SNPs wherever the table is sorted.
snp_blocks <- function(snps, blgsize = 0.05) {
  map <- snp_map(snps)
  lengths <- cut_blocks(block_rule(map, blgsize), map$order)
  replace(integer(length(map$order)), map$order, rep(seq_along(lengths), lengths))
}

unmapped_width <- 2e6

# A coordinate for each SNP and a width for each chromosome, with a `note` for the user on those
# chromosomes that are `used`.
block_rule <- function(map, blgsize, used = TRUE) {
  check_number(blgsize, min = 1e-12)
  has_positions <- any(map$pos_span > 0)
  if (has_positions && blgsize >= 100) {
    new_block_rule(map, map$pos, blgsize)
  } else if (any(map$cm_span > 0)) {
    genetic_block_rule(map, blgsize, used)
  } else if (has_positions) {
    new_block_rule(map, map$pos, unmapped_width, "There is no genetic map, so blocks are 2 Mb.")
  } else if (!all(is.na(map$keys))) {
    new_block_rule(map, map$pos, Inf, "The SNPs have no positions, so each chromosome is a block.")
  } else {
    note <- "The SNPs have no positions, so blocks are 100 runs of them, in their own order."
    new_block_rule(map, as.double(seq_along(map$pos)), ceiling(length(map$pos) / 100), note)
  }
}

new_block_rule <- function(map, coordinates, widths, note = NULL) {
  widths <- rep_len(as.double(widths), map$n_chromosomes)
  list(chromosomes = map$chromosomes, coordinates = coordinates, widths = widths, note = note)
}

genetic_block_rule <- function(map, blgsize, used) {
  mapped <- map$cm_span > 0
  in_cm <- map_is_in_cm(map)
  width <- if (in_cm && blgsize < 1) signif(100 * blgsize, 12) else blgsize
  unmapped <- map$labels[used & !mapped & map$pos_span >= unmapped_width]
  note <- c(
    if (in_cm) sprintf("The genetic map is in centimorgans; blocks are %g cM.", width),
    if (length(unmapped)) cli::format_inline("Blocks are 2 Mb on {.val {unmapped}}: no map there.")
  )
  coordinates <- map$cm
  if (!all(mapped)) {
    off_map <- which(!mapped[map$chromosomes])
    coordinates[off_map] <- map$pos[off_map]
  }
  new_block_rule(map, coordinates, ifelse(mapped, width, unmapped_width), note)
}

# Unless `verbose`, only once in a session for each set of SNPs.
say_block_rule <- function(rule, verbose = TRUE) {
  for (note in rule$note) {
    id <- paste("popgeom", note, length(rule$coordinates), sum(rule$coordinates, na.rm = TRUE))
    frequency <- if (verbose) "always" else "once"
    cli::cli_inform(c(i = "{note}"), .frequency = frequency, .frequency_id = id)
  }
}

# The lengths of the blocks of `snps`, which are positions in the map, in its order.
cut_blocks <- function(rule, snps) {
  lengths <- .Call(C_cut_blocks, core_job("Cutting blocks"), c(rule, list(snps = snps)))
  if (length(rule$widths) <= most_scaffolds) {
    return(lengths)
  }
  c(rowsum(lengths, ((cumsum(lengths) - lengths) * 1000) %/% sum(lengths)))
}

# An assembly in more pieces has its blocks joined into about 1,000, as memory grows with them.
most_scaffolds <- 5000

fewest_blocks <- 20

# The rule with narrower blocks, where it would give too few. Under a tenth of the usual width,
# linkage would join them.
refine_blocks <- function(rule, snps) {
  count <- function(by) length(cut_blocks(replace(rule, "widths", list(rule$widths / by)), snps))
  usual <- count(1)
  if (usual >= fewest_blocks) {
    return(rule)
  }
  by <- Find(function(by) count(by) >= fewest_blocks, 2:9, nomatch = 10)
  if (count(by) > usual) {
    rule$widths <- rule$widths / by
    rule$note <- c(rule$note, sprintf(
      "The genome has only %s of the usual width, so they are cut %d times narrower.",
      count_of(usual, "block"), by
    ))
  }
  rule
}
