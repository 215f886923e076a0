# Catches calls whose positions are on another genome build than the genotypes'.
#
# Programs start and end their tracts at SNPs. If the genotypes have no SNPs there, they may just be
# other SNPs of the same build. But if neighbouring ends all find a SNP at the same distance, the
# positions are shifted.

# vignette("methods") gives the reasons for these.
build_test <- list(
  largest_shift = 5e6, # builds of one genome differ by less, nearly everywhere
  n_neighbours = 16, # so many ends lie close enough to share one shift
  least_lead = 5, # the ends by which a shift must beat the tenth commonest distance
  # The ends miss the SNPs if they hit no more than `over_chance` times chance plus `share_hit` of
  # them. For a warning, that is `share_expected` of the `least_expected` or more hits.
  over_chance = 2, share_hit = 1 / 10, share_expected = 1 / 50, least_expected = 20
)

check_build <- function(calls, grid) {
  edge <- tract_edges(calls, grid)
  if (!length(edge)) {
    return()
  }
  site <- grid$site
  # Within a base pair, since tables differ in whether a tract includes its ends.
  reach <- c(1, 1000, build_test$largest_shift)
  bounds <- matrix(findInterval(outer(edge, c(-reach - 1, reach), `+`), site), length(edge))
  counts <- bounds[, 4:6, drop = FALSE] - bounds[, 1:3, drop = FALSE]
  chr <- as.integer(edge / 2^32)
  is_hit <- counts[, 1] > 0
  by_chance <- pmin(1, (counts[, 2] - counts[, 1]) * 3 / 2000)
  excess <- is_hit - build_test$over_chance * by_chance
  totals <- rowsum(cbind(n = counts[, 3] > 0, hits = is_hit, excess), chr)
  is_astray <- totals[, "excess"] <= build_test$share_hit * totals[, "n"]
  astray <- is_astray[match(chr, unique(chr))] & counts[, 3] > 0
  if (!any(astray)) {
    return()
  }
  check_no_shift(edge[astray], grid)
  if (all(is_astray)) warn_if_unexplained(colSums(totals), calls, counts[counts[, 3] > 0, 3])
}

# Some distinct ends of tracts, as sites of the grid, sorted.
tract_edges <- function(calls, grid, most = 3000) {
  cells <- utils::head(which(grid$homologs > 0 & grid$origin > 0), most)
  homologs <- grid$homologs[cells]
  size <- pmin(calls$homologs$size[homologs], 100L)
  size[cumsum(size) > most] <- 0L
  tracts <- sequence(size, homolog_offsets(calls)[homologs] + 1L)
  origin <- rep.int(grid$origin[(cells - 1L) %% length(grid$origin) + 1L], size)
  start <- calls$tracts$start[tracts]
  end <- calls$tracts$end[tracts]
  # An end just before the next start, or at the limit of a chromosome, need not be a SNP.
  is_own <- end != c(start[-1], 0L) - 1L & end < .Machine$integer.max
  unique(sort(c((origin + start)[start > 1], (origin + end)[is_own]), method = "radix"))
}

check_no_shift <- function(edge, grid) {
  chr <- edge %/% 2^32
  run <- cumsum((seq_along(chr) - match(chr, chr)) %% build_test$n_neighbours == 0)
  runs <- Filter(function(edges) length(edges) > build_test$least_lead, split(edge, run))
  for (edges in evenly_spaced(runs, 8)) {
    shift <- common_shift(edges, grid$site)
    if (!is.null(shift)) {
      chromosome <- grid$chromosomes[match(edges[[1]] %/% 2^32, grid$origin / 2^32)]
      fail("data", c(
        "The calls and the genotypes seem to be on different genome builds.",
        x = "On chromosome {.val {chromosome}}, tracts end {count_of(abs(shift), 'base pair')}
             {if (shift < 0) 'after' else 'before'} the SNPs at which they should.",
        i = "Use the genotypes that the calls were made on, or lift one of the two over."
      ))
    }
  }
}

# The distance to a SNP that far more of `edges` share than chance allows, or NULL. The tenth
# commonest shows what chance does, on a regular grid of SNPs too.
common_shift <- function(edges, site) {
  bounds <- findInterval(outer(edges, c(-1, 1) * build_test$largest_shift, `+`), site)
  before <- bounds[seq_along(edges)]
  n <- bounds[-seq_along(edges)] - before
  near <- sequence(n, before + 1L)
  is_new <- site[near] != site[pmax(1L, near - 1L)] | near == 1L
  shifts <- rle(sort(as.integer(site[near] - rep.int(edges, n))[is_new], method = "radix"))
  top <- utils::head(order(shifts$lengths, decreasing = TRUE), 10)
  counts <- c(shifts$lengths[top], rep(1L, 10))
  if (counts[[1]] < counts[[10]] + build_test$least_lead) {
    return(NULL)
  }
  shift <- shifts$values[[top[[1]]]]
  # Tracts that the user has trimmed are off by the same length in both directions.
  is_trimmed <- any(abs(shifts$values[top[counts[seq_along(top)] > counts[[10]]]] + shift) <= 2)
  if (abs(shift) > 1 && !is_trimmed) shift
}

# Where the file tells how dense its SNPs were, sparser genotypes explain only so many misses.
warn_if_unexplained <- function(totals, calls, n_around) {
  expected <- sum(pmin(1, n_around / (2 * build_test$largest_shift) * (calls$spacing %||% 0)))
  is_missed <- totals[["excess"]] <= build_test$share_expected * expected
  if (expected >= build_test$least_expected && is_missed) {
    warn("ancestry", c(
      "The calls may be on another genome build than the genotypes.",
      x = "Tracts end at the SNPs that they were called on, but the genotypes have a SNP at only
           {totals[['hits']]} of {totals[['n']]} such ends.",
      i = "If the two are other SNPs of the same build, all is well."
    ))
  }
}
