# RFMix 2 gives posteriors at points, and passes from one to the next at the SNP whose index is the
# mean of theirs, rounded down. Its file lacks the SNPs between points, so a step is first put where
# evenly spaced SNPs would have it, and moved once the SNPs are known.

# The `steps` between the points of one file: for each point after the first of its chromosome, the
# positions `left` and `right`, `n`, the difference in SNP index, and `at`, where the step is put.
point_steps <- function(chr, pos, index) {
  after <- which(!changes(chr))
  n <- index[after] - index[after - 1]
  n[!(n >= 1) %in% TRUE] <- 2
  left <- pos[after - 1]
  list(
    chr = chr[after], left = left, right = pos[after], n = n,
    at = left + ceiling((pos[after] - left) * step_share(n))
  )
}

# How far along a step lies. Where every SNP is a point, each keeps its own posterior.
step_share <- function(n) pmax(1, n %/% 2) / n

# Each step once, though the files of many samples have it.
tidy_steps <- function(steps) {
  if (!length(steps$at)) {
    return(NULL)
  }
  steps$chr <- chromosome_key(one_spelling(steps$chr))
  lapply(steps, `[`, !duplicated(2^32 * match(steps$chr, steps$chr) + steps$at))
}

# Moves each step to its SNP. That is exact if `snps` are those that RFMix analysed; of more or
# fewer SNPs between two points, each point gets the same share.
place_steps <- function(calls, snps) {
  steps <- calls$steps
  chromosomes <- unique(steps$chr)
  site <- sort(2^32 * match_chromosomes(snps$chr, chromosomes) + snps$pos, method = "radix")
  origin <- 2^32 * match(steps$chr, chromosomes)
  before <- findInterval(origin + steps$left, site)
  n_between <- findInterval(origin + steps$right, site, left.open = TRUE) - before
  rank <- ceiling(step_share(steps$n) * (n_between + 1) - 1e-9)
  movable <- which(n_between > 0)
  from <- (origin + steps$at)[movable]
  to <- ifelse(rank > n_between, origin + steps$right, site[before + rank])[movable] %% 2^32

  tracts <- calls$tracts
  origin <- 2^32 * match_chromosomes(calls$homologs$chr, chromosomes)[tract_homologs(calls)]
  step <- match(origin + tracts$start, from)
  moved <- which(!is.na(step) & !changes(tract_homologs(calls)))
  moved <- moved[tracts$end[moved - 1L] == tracts$start[moved] - 1L]
  tracts$start[moved] <- as.integer(to[step[moved]])
  tracts$end[moved - 1L] <- tracts$start[moved] - 1L
  # Files with different points can share a step by chance.
  if (all(tracts$start <= tracts$end + 1)) calls$tracts <- tracts
  calls["steps"] <- list(NULL)
  drop_empty_tracts(calls)
}
