# The shards of a masked PCA. Each process keeps its own between sweeps, so that only scores go out
# and only sums per row come back.

#' @param snps The `snps` of the survey.
#' @param args The arguments of the fit.
#' @param loadings The loadings to start from, or NULL.
#' @param ends The last SNP of each part of the genome that `part_sums()` will sum apart.
#' @noRd
open_pca_shards <- function(survey, snps, args, loadings, settings, ends = ncol(survey$x)) {
  shards <- snp_shards(ncol(survey$x), settings$cluster)
  pieces <- lapply(shards, function(shard) {
    before <- shard[[1]] - 1L
    parts <- which(ends > before & c(0, ends)[seq_along(ends)] < before + length(shard))
    list(snps = shard, parts = parts, ends = pmin(ends[parts] - before, length(shard)))
  })
  parts <- Map(function(x, piece) {
    own <- function(values) if (length(shards) == 1) values else values[piece$snps]
    list(
      x = x, breaks = piece$ends, snp_mean = own(snps$mean), snp_weight = own(snps$weight),
      snp_variance = own(snps$variance),
      loadings = if (length(shards) == 1) loadings else loadings[, piece$snps]
    )
  }, split_genotypes(survey$x, shards, settings$cluster), pieces)
  on_shards(
    settings$cluster, parts, open_pca_shard,
    survey[c("n_pairs", "ploidy", "row_order")], args[c("k", "row_weight")], settings$maxmem
  )
  lease <- lease_workers(settings$cluster)
  list(lease = lease, parts = vector("list", length(parts)), pieces = pieces)
}

open_pca_shard <- function(part, layout, shared, maxmem) {
  close_pca_shard()
  source <- pca_source(part$x, layout)
  args <- c(part, shared, list(source = source, bytes = 1e6 * maxmem - held_bytes(source)))
  # R frees its garbage when it runs out of memory, but not when the core does.
  if (source$n_slots > 2^14) gc()
  process$shard <- .Call(C_open_shard, core_job("Fitting the PCA"), args)
  NULL
}

# The arguments of a routine that sweeps the shards.
with_asker <- function(args, shards) {
  ask_cluster <- function(request) list(answer = ask_pca_shards(shards, request))
  c(args, ask = if (is.null(shards$lease)) process$shard else ask_cluster)
}

ask_pca_shards <- function(shards, request) {
  Reduce(`+`, on_shards(shards$lease, shards$parts, ask_pca_shard, request))
}

ask_pca_shard <- function(part, request) {
  .Call(C_ask_shard, core_job(NULL), list(shard = process$shard, request = request))
}

# `map` turns a SNP's loadings into those of the PCs; `held` asks for those before the last sweep.
pca_loadings <- function(shards, map, held) {
  if (is.null(shards$lease)) {
    return(shard_loadings(NULL, map, held)) # R would copy them out of a list at their next change.
  }
  do.call(cbind, on_shards(shards$lease, shards$parts, shard_loadings, map, held))
}

shard_loadings <- function(part, map, held) {
  .Call(C_shard_loadings, core_job(NULL), list(shard = process$shard, map = map, held = held))
}

# Workers close theirs in release_worker(), when the user's call ends.
close_pca_shards <- function(shards) if (is.null(shards$lease)) close_pca_shard()
