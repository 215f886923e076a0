# How each worker comes by its genotypes. It reads genotype files itself. Records that only this
# process has, in memory or in a cache, are sent to it in pieces, which it keeps as temporary files
# until the user's call ends. A later pass sends only the records that the worker still lacks.

piece_bytes <- 2^23

#' The genotypes of each shard, as its worker can read them
#'
#' They have no labels and no SNP table, which no shard needs.
#'
#' @param shards For each worker in turn, the positions of its SNPs.
#' @noRd
split_genotypes <- function(x, shards, cluster) {
  if (is.null(cluster)) {
    return(list(x))
  }
  lease <- lease_workers(cluster)
  if (!identical(lease$stores, x$stores)) take_stock(lease, x$stores)
  records <- lapply(shards, function(snps) x$records[snps])
  send_pieces(lease, Map(lacking_pieces, records, lease$held[seq_along(shards)], list(lease$own)))
  Map(shard_genotypes, records, lease$held[seq_along(shards)], list(x))
}

# Notes the stores that this process can read (`own`) and those that each worker can (`held`). Each
# knows the number of its `first` record.
take_stock <- function(lease, stores) {
  own <- do.call(c, lapply(stores, function(store) {
    if (is.null(store$cache)) {
      return(list(store))
    }
    cached <- cached_stores(store)
    reference <- file_reference(store$cache$file)
    lapply(cached, replace, names(reference), reference)
  }))
  sizes <- store_numbers(own, "n_records")
  own <- Map(replace, own, "first", cumsum(sizes) - sizes)[sizes > 0]
  has <- function(field) !vapply(own, function(store) is.null(store[[field]]), NA)
  files <- lapply(own, for_worker)
  caches <- unique(lapply(files[has("cache")], `[`, c("path", "stamp")))
  sees_caches <- on_shards(lease$cluster, rep(list(caches), length(lease$cluster)), can_see)
  lease$held <- lapply(sees_caches, function(sees) files[has("path") & (sees | !has("cache"))])
  lease$own <- own
  lease$stores <- stores
}

store_numbers <- function(stores, field) vapply(stores, `[[`, 0L, field)

# A digest would be computed on its way out, and a copy of a cache would be filled again.
for_worker <- function(store) utils::modifyList(store, list(digest = NA, cache = NULL))

can_see <- function(files) {
  is_here <- function(file) file.exists(file$path) && identical(file_stamp(file$path), file$stamp)
  all(vapply(files, is_here, NA))
}

# The stores that cover the range of `records`, less those that are `held`, cut to `piece_bytes`.
lacking_pieces <- function(records, held, own) {
  from <- min(records)
  to <- max(records) + 1L
  held_from <- sort(store_numbers(held, "first"))
  held_to <- sort(store_numbers(held, "first") + store_numbers(held, "n_records"))
  own_from <- store_numbers(own, "first")
  cuts <- sort(unique(pmin(pmax(c(from, to, own_from, held_from, held_to), from), to)))
  starts <- utils::head(cuts, -1)
  gaps <- which(findInterval(starts, held_from) == findInterval(starts, held_to))
  do.call(c, lapply(gaps, function(gap) {
    cut_store(own[[findInterval(cuts[[gap]], own_from)]], cuts[[gap]], cuts[[gap + 1]])
  }))
}

cut_store <- function(store, from, to) {
  step <- as.integer(max(1, piece_bytes %/% store$stride))
  lapply(seq(from, to - 1L, by = step), function(first) {
    offset <- store$offset + (first - store$first) * store$stride
    replace(store, c("first", "n_records", "offset"), list(first, min(step, to - first), offset))
  })
}

# One piece for each worker at a time, so that a cache never comes into memory whole.
send_pieces <- function(lease, pieces) {
  for (turn in seq_len(max(lengths(pieces)))) {
    parts <- lapply(pieces, function(own) if (turn <= length(own)) load_piece(own[[turn]]))
    kept <- on_shards(lease$cluster, parts, keep_piece)
    for (worker in which(lengths(kept) > 0)) {
      lease$held[[worker]] <- c(lease$held[[worker]], kept[worker])
    }
  }
}

load_piece <- function(piece) {
  n_bytes <- piece$n_records * piece$stride
  if (is.null(piece$path)) {
    bytes <- piece$bytes[(piece$offset + 1):(piece$offset + n_bytes)]
  } else {
    connection <- file(piece$path, "rb")
    on.exit(close(connection))
    seek(connection, piece$offset)
    bytes <- readBin(connection, "raw", n_bytes)
  }
  shape <- c("codec", "n_slots", "n_records", "stride", "slot_map", "first")
  c(piece[names(piece) %in% shape], list(offset = 0, bytes = bytes))
}

# On a worker. Returns the piece as a store in a file.
keep_piece <- function(piece) {
  if (is.null(piece)) {
    return(NULL)
  }
  path <- tempfile("popgeom", tempdir(check = TRUE), ".piece")
  process$pieces <- c(process$pieces, path)
  append_bytes(piece$bytes, path)
  piece$bytes <- NULL
  for_worker(c(piece, file_reference(path)))
}

# Drops the stores and tracts outside the range of `records`, and numbers the rest anew.
shard_genotypes <- function(records, held, x) {
  from <- min(records)
  to <- max(records) + 1L
  held <- held[order(store_numbers(held, "first"))]
  first <- store_numbers(held, "first")
  held <- held[first < to & first + store_numbers(held, "n_records") > from]
  shift <- held[[1]]$first
  mask <- lapply(x$mask, `[`, x$mask$to > from & x$mask$from < to)
  new_genotypes(
    x$rows[c("haplotype", "slot")], tibble::new_tibble(list(), nrow = length(records)), held,
    records - shift, list(row = mask$row, from = mask$from - shift, to = mask$to - shift)
  )
}
