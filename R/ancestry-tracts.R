# Operations on the tract table.

# The calls of several files as one, with ancestries matched by name.
bind_calls <- function(parts) {
  parts <- lapply(parts, unclass)
  gather <- function(table) {
    tables <- lapply(parts, `[[`, table)
    columns <- unique(unlist(lapply(tables, names)))
    lapply(stats::setNames(nm = columns), function(column) {
      if (length(tables) == 1) tables[[1]][[column]] else unlist(lapply(tables, `[[`, column))
    })
  }
  ancestries <- unique(unlist(lapply(parts, `[[`, "ancestries")))
  has_posteriors <- any(vapply(parts, function(part) !is.null(part$tracts$permille), NA))
  n_homologs <- 0L
  for (i in seq_along(parts)) {
    parts[[i]] <- conformed(parts[[i]], ancestries, has_posteriors, first_set = n_homologs)
    n_homologs <- n_homologs + length(parts[[i]]$homologs$size)
  }
  calls <- new_ancestry(
    ancestries, gather("homologs"), gather("tracts"), gather("gaps"), tidy_map(gather("map")),
    parts[[1]]$anonymous, parts[[1]]$markers
  )
  spacings <- unlist(lapply(parts, `[[`, "spacing"))
  calls[c("steps", "spacing", "undotted")] <- list(
    tidy_steps(gather("steps")), if (length(spacings)) stats::median(spacings),
    any(vapply(parts, `[[`, NA, "undotted"))
  )
  calls
}

# Joins the homologs that several files share.
join_homologs <- function(calls) {
  release_tracts(n_tracts(calls))
  calls$homologs$chr <- one_spelling(calls$homologs$chr)
  if (!anyDuplicated(homolog_keys(calls$homologs))) {
    return(calls)
  }
  table <- as.data.frame(calls)
  table$ancestry <- factor(table$ancestry, calls$ancestries, exclude = NULL)
  joined <- calls_from_table(table, "The input")
  kept <- c("map", "steps", "spacing", "undotted")
  joined[kept] <- calls[kept]
  joined
}

conformed <- function(part, ancestries, has_posteriors, first_set) {
  codes <- match(part$ancestries, ancestries)
  if (!identical(codes, seq_along(codes))) part$tracts$ancestry <- codes[part$tracts$ancestry]
  if (has_posteriors && is.null(part$tracts$permille)) {
    part$tracts$permille <- rep(NA_integer_, n_tracts(part))
  }
  if (length(part$gaps$set)) {
    part$gaps$set <- part$gaps$set + first_set
    part$homologs$gaps <- part$homologs$gaps + first_set * (part$homologs$gaps > 0)
  }
  part
}

select_homologs <- function(calls, chosen) {
  tracts <- sequence(calls$homologs$size[chosen], homolog_offsets(calls)[which(chosen)] + 1L)
  calls$tracts <- lapply(calls$tracts, `[`, tracts)
  calls$homologs <- lapply(calls$homologs, `[`, chosen)
  calls
}

# Each position once, sorted, with chromosomes as keys. NULL if there is no map.
tidy_map <- function(map) {
  if (!any(map$cm > 0, na.rm = TRUE)) {
    return(NULL)
  }
  map$chr <- chromosome_key(one_spelling(map$chr))
  chr <- match(map$chr, map$chr)
  sorted <- which(is.finite(map$cm + map$pos))
  sorted <- sorted[order(chr[sorted], map$pos[sorted], method = "radix")]
  lapply(map, `[`, sorted[changes(chr[sorted]) | changes(map$pos[sorted])])
}

# For each group and position, how many rows of a table sorted by both come no later.
count_up_to <- function(group, position, table_group, table_position) {
  n <- length(table_group)
  sorted <- order(c(table_group, group), c(table_position, position), method = "radix")
  counts <- integer(length(sorted))
  counts[sorted] <- cumsum(sorted <= n)
  counts[n + seq_along(group)]
}

# Cuts each tract to the intervals of its homolog's set. `intervals` (set, start, end) are sorted
# and disjoint. The tracts gain the column `interval`.
intersect_tracts <- function(calls, sets, intervals) {
  homolog <- tract_homologs(calls)
  tracts <- calls$tracts
  before <- count_up_to(sets[homolog], tracts$start - 1L, intervals$set, intervals$end)
  n <- count_up_to(sets[homolog], tracts$end, intervals$set, intervals$start) - before
  interval <- sequence(n, before + 1L)
  tracts <- lapply(tracts, rep.int, n)
  tracts$start <- pmax(tracts$start, intervals$start[interval])
  tracts$end <- pmin(tracts$end, intervals$end[interval])
  calls$tracts <- c(tracts, list(interval = interval))
  calls$homologs$size <- tabulate(rep.int(homolog, n), length(sets))
  calls
}

# Takes the chosen gaps out of the tracts, and forgets the others.
cut_at_gaps <- function(calls, chosen = seq_along(calls$gaps$set)) {
  gaps <- lapply(calls$gaps, `[`, chosen)
  if (!length(gaps$set)) {
    return(calls)
  }
  sets <- unique(c(calls$homologs$gaps, gaps$set))
  edges <- function(set, position) position[order(set, position, method = "radix")]
  covered <- list(
    set = sort(c(sets, gaps$set)),
    start = edges(c(sets, gaps$set), c(integer(length(sets)), gaps$end + 1L)),
    end = edges(c(sets, gaps$set), c(rep(.Machine$integer.max, length(sets)), gaps$start - 1L))
  )
  calls <- intersect_tracts(calls, calls$homologs$gaps, covered)
  calls$tracts$interval <- NULL
  calls["gaps"] <- list(NULL)
  calls
}

# Gives `calls` the posteriors of `probable`, the most probable ancestries of the same homologs.
with_posteriors <- function(calls, probable, path) {
  if (!identical(calls$homologs[1:3], probable$homologs[1:3])) {
    fail("format", "{.file {path}} does not have the samples and chromosomes of its calls.")
  }
  offsets <- homolog_offsets(probable)
  intervals <- c(probable$tracts, list(set = tract_homologs(probable)))
  intervals$start[utils::head(offsets, -1) + 1L] <- 0L
  intervals$end[offsets[-1]] <- .Machine$integer.max
  calls <- intersect_tracts(calls, seq_along(calls$homologs$size), intervals)
  interval <- calls$tracts$interval
  best <- match(probable$ancestries, calls$ancestries)[intervals$ancestry[interval]]
  calls$tracts$permille <- intervals$permille[interval] * (best == calls$tracts$ancestry) %in% TRUE
  calls$tracts$interval <- NULL
  calls["steps"] <- list(probable$steps)
  calls
}

# Gives positions to calls that count SNPs. `snps` lists those SNPs, or those of all chromosomes.
place_calls <- function(calls, snps) {
  snps <- counted_snps(calls, snps)
  first <- which(changes(match(snps$chr, snps$chr)))
  if (anyDuplicated(snps$chr[first]) || !all(which(diff(snps$pos) < 0) %in% (first - 1L))) {
    fail("data", "The SNPs of these calls must be sorted by chromosome and position.")
  }
  n_homologs <- length(calls$homologs$size)
  chromosomes <- list(set = 0L * first, start = first, end = c(first[-1] - 1L, length(snps$pos)))
  calls <- intersect_tracts(calls, integer(n_homologs), chromosomes)
  homolog <- (tract_homologs(calls) - 1L) * length(first) + calls$tracts$interval
  calls$homologs <- lapply(calls$homologs, rep, each = length(first))
  calls$homologs$chr <- rep(as_text(snps$chr[first]), n_homologs)
  calls$homologs$size <- tabulate(homolog, n_homologs * length(first))
  calls$tracts$interval <- NULL
  calls$tracts$start <- as.integer(snps$pos)[calls$tracts$start]
  # Of SNPs at one position, the last decides.
  is_shared <- c(diff(snps$pos) == 0, FALSE)
  is_shared[chromosomes$end] <- FALSE
  calls$tracts$end <- (as.integer(snps$pos) - is_shared)[calls$tracts$end]
  calls["markers"] <- list(NULL)
  close_posterior_steps(if (any(is_shared)) drop_empty_tracts(calls) else calls)
}

drop_empty_tracts <- function(calls) {
  filled <- calls$tracts$start <= calls$tracts$end
  calls$homologs$size <- tabulate(tract_homologs(calls)[filled], length(calls$homologs$size))
  calls$tracts <- lapply(calls$tracts, `[`, filled)
  calls
}

# Runs of markers also end where only the posterior changes. The less certain run takes the space
# between them, so that reading posteriors changes no call.
close_posterior_steps <- function(calls) {
  tracts <- calls$tracts
  if (is.null(tracts$permille)) {
    return(calls)
  }
  after <- which(!changes(tract_homologs(calls)) & !changes(tracts$ancestry))
  after <- after[tracts$start[after] > tracts$end[after - 1L]]
  rises <- (tracts$permille[after] > tracts$permille[after - 1L]) %in% TRUE
  calls$tracts$end[after[rises] - 1L] <- tracts$start[after[rises]] - 1L
  calls$tracts$start[after[!rises]] <- tracts$end[after[!rises] - 1L] + 1L
  calls
}

counted_snps <- function(calls, snps) {
  n <- max(calls$tracts$end)
  sizes <- table(snps$chr)
  chosen <- if (!is.null(calls$markers) && all(calls$markers %in% snps[["id"]])) {
    match(calls$markers, snps$id)
  } else if (!is.null(calls$markers) && !is.null(snps[["id"]])) {
    fail("data", "The genotypes lack the calls' markers {.val {setdiff(calls$markers, snps$id)}}.")
  } else if (length(snps$pos) == n) {
    seq_len(n)
  } else if (sum(sizes == n) == 1) {
    which(snps$chr == names(sizes)[sizes == n])
  } else {
    fail("data", c(
      "The calls cover {count_of(n, 'SNP')} without positions, but there are
       {count_of(length(snps$pos), 'SNP')} to match them with.",
      i = "Give {.fn read_ancestry} the SNPs that the calls were made on, as {.arg snps}."
    ))
  }
  list(chr = snps$chr[chosen], pos = snps$pos[chosen])
}
