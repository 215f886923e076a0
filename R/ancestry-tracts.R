# Operations on the tract table.

# The calls of several files as one, with ancestries, samples and chromosomes matched by name.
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
  n_strands <- 0L
  for (i in seq_along(parts)) {
    parts[[i]] <- conformed(parts[[i]], ancestries, has_posteriors, first_set = n_strands)
    n_strands <- n_strands + length(parts[[i]]$strands$size)
  }
  calls <- new_ancestry(
    ancestries, gather("strands"), gather("tracts"), gather("gaps"), tidy_map(gather("map")),
    parts[[1]]$anonymous, parts[[1]]$markers
  )
  calls$strands$chr <- one_spelling(calls$strands$chr)
  if (!anyDuplicated(strand_keys(calls$strands))) {
    return(calls)
  }
  table <- as.data.frame(calls)
  table$ancestry <- factor(table$ancestry, ancestries, exclude = NULL)
  joined <- calls_from_table(table, "The input")
  joined$map <- calls$map
  joined
}

conformed <- function(part, ancestries, has_posteriors, first_set) {
  codes <- match(part$ancestries, ancestries)
  if (!identical(codes, seq_along(codes))) part$tracts$ancestry <- codes[part$tracts$ancestry]
  if (has_posteriors && is.null(part$tracts$permille)) {
    part$tracts$permille <- rep(NA_integer_, length(part$tracts$start))
  }
  if (length(part$gaps$set)) {
    part$gaps$set <- part$gaps$set + first_set
    part$strands$gaps <- part$strands$gaps + first_set * (part$strands$gaps > 0)
  }
  part
}

# Each position once, sorted, with chromosomes as keys. NULL if there is no map.
tidy_map <- function(map) {
  if (!any(map$cm > 0, na.rm = TRUE)) {
    return(NULL)
  }
  map$chr <- chromosome_key(map$chr)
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

# Cuts each tract to the intervals of its strand's set. `intervals` (set, start, end) are sorted
# and disjoint. The tracts gain the column `interval`.
intersect_tracts <- function(calls, sets, intervals) {
  strand <- tract_strands(calls)
  tracts <- calls$tracts
  before <- count_up_to(sets[strand], tracts$start - 1L, intervals$set, intervals$end)
  n <- count_up_to(sets[strand], tracts$end, intervals$set, intervals$start) - before
  interval <- sequence(n, before + 1L)
  tracts <- lapply(tracts, rep.int, n)
  tracts$start <- pmax(tracts$start, intervals$start[interval])
  tracts$end <- pmin(tracts$end, intervals$end[interval])
  calls$tracts <- c(tracts, list(interval = interval))
  calls$strands$size <- tabulate(rep.int(strand, n), length(sets))
  calls
}

# Takes the chosen gaps out of the tracts, and forgets the others.
cut_at_gaps <- function(calls, chosen = TRUE) {
  gaps <- lapply(calls$gaps, `[`, chosen)
  if (!length(gaps$set)) {
    return(calls)
  }
  sets <- unique(c(calls$strands$gaps, gaps$set))
  edges <- function(set, position) position[order(set, position, method = "radix")]
  covered <- list(
    set = sort(c(sets, gaps$set)),
    start = edges(c(sets, gaps$set), c(integer(length(sets)), gaps$end + 1L)),
    end = edges(c(sets, gaps$set), c(rep(.Machine$integer.max, length(sets)), gaps$start - 1L))
  )
  calls <- intersect_tracts(calls, calls$strands$gaps, covered)
  calls$tracts$interval <- NULL
  calls["gaps"] <- list(NULL)
  calls
}

# Gives `calls` the posteriors of `probable`, the most probable ancestries of the same strands.
with_posteriors <- function(calls, probable, path) {
  if (!identical(calls$strands[1:3], probable$strands[1:3])) {
    fail("format", "{.file {path}} does not have the samples and chromosomes of its calls.")
  }
  offsets <- strand_offsets(probable)
  intervals <- c(probable$tracts, list(set = tract_strands(probable)))
  intervals$start[utils::head(offsets, -1) + 1L] <- 0L
  intervals$end[offsets[-1]] <- .Machine$integer.max
  calls <- intersect_tracts(calls, seq_along(calls$strands$size), intervals)
  interval <- calls$tracts$interval
  best <- match(probable$ancestries, calls$ancestries)[intervals$ancestry[interval]]
  calls$tracts$permille <- intervals$permille[interval] * (best == calls$tracts$ancestry) %in% TRUE
  calls$tracts$interval <- NULL
  calls
}

# Gives positions to calls that count SNPs. `snps` lists those SNPs, or those of all chromosomes.
place_calls <- function(calls, snps) {
  snps <- counted_snps(calls, snps)
  first <- which(changes(match(snps$chr, snps$chr)))
  if (anyDuplicated(snps$chr[first]) || !all(which(diff(snps$pos) < 0) %in% (first - 1L))) {
    fail("data", "The SNPs of these calls must be sorted by chromosome and position.")
  }
  n_strands <- length(calls$strands$size)
  chromosomes <- list(set = 0L * first, start = first, end = c(first[-1] - 1L, length(snps$pos)))
  calls <- intersect_tracts(calls, integer(n_strands), chromosomes)
  strand <- (tract_strands(calls) - 1L) * length(first) + calls$tracts$interval
  calls$strands <- lapply(calls$strands, rep, each = length(first))
  calls$strands$chr <- rep(as_text(snps$chr[first]), n_strands)
  calls$strands$size <- tabulate(strand, n_strands * length(first))
  calls$tracts$interval <- NULL
  calls$tracts$start <- as.integer(snps$pos)[calls$tracts$start]
  calls$tracts$end <- as.integer(snps$pos)[calls$tracts$end]
  calls["markers"] <- list(NULL)
  calls
}

counted_snps <- function(calls, snps) {
  n <- max(calls$tracts$end)
  sizes <- table(snps$chr)
  chosen <- if (!is.null(calls$markers) && all(calls$markers %in% snps[["id"]])) {
    match(calls$markers, snps$id)
  } else if (!is.null(calls$markers) && !is.null(snps[["id"]])) {
    fail("data", "The genotypes lack the calls' marker {.val {setdiff(calls$markers, snps$id)[1]}}.")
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

# `trim` as a list: `size`, in base pairs or centimorgans, and `genetic`. NULL for no trimming.
parse_trim <- function(trim) {
  if (is.null(trim) || (is.numeric(trim) && identical(as.double(trim), 0))) {
    return(NULL)
  }
  units <- c(cm = 1, bp = 1, kb = 1e3, mb = 1e6)
  pattern <- "^ *([0-9]*[.]?[0-9]+(e[-+]?[0-9]+)?) *(cm|bp|kb|mb) *$"
  if (!rlang::is_string(trim) || !grepl(pattern, tolower(trim))) {
    fail("argument", c(
      "{.arg trim} must be a length with its unit: cM, Mb, kb or bp.",
      i = "For example, {.code trim = \"2 cM\"} or {.code trim = \"500 kb\"}."
    ))
  }
  unit <- sub(pattern, "\\3", tolower(trim))
  size <- as.double(sub(pattern, "\\1", tolower(trim))) * units[[unit]]
  if (size > 0) list(size = size, genetic = unit == "cm")
}

# Shortens the kept ancestries wherever the next known ancestry on the strand is not kept.
trim_tracts <- function(calls, kept, trim) {
  tracts <- calls$tracts
  known <- which(!is.na(tracts$ancestry))
  strand <- tract_strands(calls)[known]
  is_kept <- kept[tracts$ancestry[known]]
  opens_strand <- changes(strand)
  first <- which(opens_strand | changes(is_kept))
  last <- c(first[-1] - 1L, length(known))[is_kept[first]]
  first <- first[is_kept[first]]
  chr <- chromosome_key(calls$strands$chr)[strand[first]]
  lower <- ceiling(shift_positions(chr, tracts$start[known[first]], 1, trim, calls$map))
  upper <- floor(shift_positions(chr, tracts$end[known[last]], -1, trim, calls$map))
  lower[opens_strand[first]] <- 0
  upper[c(opens_strand, TRUE)[last + 1L]] <- Inf

  inside <- known[is_kept]
  start <- pmax(tracts$start[inside], rep.int(lower, last - first + 1L))
  end <- pmin(tracts$end[inside], rep.int(upper, last - first + 1L))
  left <- start <= end
  calls$tracts$start[inside[left]] <- as.integer(start[left])
  calls$tracts$end[inside[left]] <- as.integer(end[left])
  calls$tracts$ancestry[inside[!left]] <- NA
  calls
}

shift_positions <- function(chr, pos, direction, trim, map) {
  if (!trim$genetic) {
    return(pos + direction * trim$size)
  }
  points <- split(seq_along(map$pos), map$chr %||% character())
  groups <- split(seq_along(pos), addNA(chr, ifany = TRUE))
  for (i in seq_along(groups)) {
    on_map <- unlist(points[match(names(groups)[[i]], names(points))], use.names = FALSE)
    if (length(on_map) < 2) {
      fail("data", c(
        "Can't trim in cM: chromosome {.val {names(groups)[[i]]}} has no genetic map.",
        i = "Give the genotypes a map, or trim in base pairs, as in {.code trim = \"1 Mb\"}."
      ))
    }
    bp <- map$pos[on_map]
    cm <- cummax(map$cm[on_map])
    at <- groups[[i]]
    target <- stats::approx(bp, cm, pos[at], rule = 2, ties = "ordered")$y + direction * trim$size
    pos[at] <- stats::approx(cm, bp, target, yleft = -Inf, yright = Inf, ties = "ordered")$y
  }
  round(pos, 3)
}
