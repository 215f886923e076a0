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
  records <- lapply(shards, function(snps) x$records[snps])
  lapply(share_records(x, records, lease_workers(cluster)), function(shard) {
    snps <- tibble::new_tibble(list(), nrow = length(shard$records))
    new_genotypes(shard$rows, snps, shard$stores, shard$records, shard$mask)
  })
}

# For each worker, the shard of `x`, or of a part of a join, that has its `records`.
share_records <- function(x, records, lease) {
  spans <- lapply(records, record_span)
  stores <- if (is_joined(x)) share_join(x, spans, lease) else share_stores(x$stores, spans, lease)
  Map(function(records, span, stores) {
    shift <- if (length(stores)) stores[[1]]$first else 0L
    mask <- lapply(x$mask, `[`, x$mask$to > span[[1]] & x$mask$from < span[[2]])
    list(
      rows = x$rows[c("haplotype", "slot")], stores = stores,
      records = pmax(records - shift, absent_record),
      mask = list(row = mask$row, from = mask$from - shift, to = mask$to - shift)
    )
  }, records, spans, stores)
}

# The first record, and the one after the last; two zeros if all are absent.
record_span <- function(records) {
  records <- records[records != absent_record]
  if (length(records)) range(records) + 0:1 else c(0L, 0L)
}

# For each worker, the joined store cut to its span. Parts that have no row of `x` are not sent.
share_join <- function(x, spans, lease) {
  store <- x$stores[[1]]
  snps <- lapply(spans, function(span) span[[1]] + seq_len(diff(span)))
  is_used <- seq_along(store$parts) %in% places_in_parts(store, x$rows$slot)$part
  parts <- Map(function(part, is_used) {
    if (!is_used) part$records[] <- absent_record
    shards <- share_records(part, lapply(snps, function(snps) part$records[snps]), lease)
    Map(function(shard, snps) c(shard, list(swapped = part$swapped[snps])), shards, snps)
  }, store$parts, is_used)
  lapply(seq_along(spans), function(worker) {
    own <- list(lapply(parts, `[[`, worker), diff(spans[[worker]]), spans[[worker]][[1]])
    list(replace(store, c("parts", "n_records", "first"), own))
  })
}

# For each worker, the stores that cover its span, in order. It is sent those that it lacks.
share_stores <- function(stores, spans, lease) {
  if (!any(unlist(spans) > 0)) {
    return(rep(list(list()), length(spans)))
  }
  inventory <- Find(function(inventory) identical(inventory$stores, stores), lease$inventories) %||%
    locate_stores(lease, stores)
  workers <- seq_along(spans)
  send_pieces(
    lease, inventory, Map(lacking_pieces, spans, inventory$held[workers], list(inventory$own))
  )
  Map(function(span, held) {
    held <- held[order(store_numbers(held, "first"))]
    first <- store_numbers(held, "first")
    held[first < span[[2]] & first + store_numbers(held, "n_records") > span[[1]]]
  }, spans, inventory$held[workers])
}

# Adds an inventory to the lease, and returns it: an environment with the `stores`, those that this
# process can read (`own`) and those that each worker can (`held`). Each of these knows the number
# of its `first` record.
locate_stores <- function(lease, stores) {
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
  held <- lapply(sees_caches, function(sees) files[has("path") & (sees | !has("cache"))])
  inventory <- rlang::new_environment(list(stores = stores, own = own, held = held))
  lease$inventories <- c(lease$inventories, inventory)
  inventory
}

store_numbers <- function(stores, field) vapply(stores, `[[`, 0L, field)

# A digest would be computed on its way out, and a copy of a cache would be filled again.
for_worker <- function(store) utils::modifyList(store, list(digest = NA, cache = NULL))

can_see <- function(files) {
  is_here <- function(file) file.exists(file$path) && identical(file_stamp(file$path), file$stamp)
  all(vapply(files, is_here, NA))
}

# The stores that cover the `span`, less those that are `held`, cut to `piece_bytes`.
lacking_pieces <- function(span, held, own) {
  from <- span[[1]]
  to <- span[[2]]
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
send_pieces <- function(lease, inventory, pieces) {
  for (turn in seq_len(max(lengths(pieces)))) {
    parts <- lapply(pieces, function(own) if (turn <= length(own)) load_piece(own[[turn]]))
    kept <- on_shards(lease$cluster, parts, keep_piece)
    for (worker in which(lengths(kept) > 0)) {
      inventory$held[[worker]] <- c(inventory$held[[worker]], kept[worker])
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
