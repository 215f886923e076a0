# Which rows and SNPs enter a masked PCA, and with what weight.

# The genotypes of aspca() and predict(): read, labelled, masked, and split into haplotypes.
pca_genotypes <- function(x, ancestry, keep, pops, rows, ...) {
  if ((is.matrix(x) || is.data.frame(x)) && !is_genotypes(x)) {
    fail("argument", "Can't use a table as genotypes. Convert it with {.fn as_genotypes}.")
  }
  if (!is.null(ancestry) || !is.null(keep)) {
    return(without_maskings(mask_ancestry(x, ancestry, keep, pops, ...)))
  }
  x <- without_maskings(genotypes_as_they_are(x, pops, ...))
  if (!identical(rows, "haplotype")) {
    return(x)
  }
  if (!all(x$rows$phased)) {
    fail("data", c(
      "Can't make haplotype rows of unphased genotypes.",
      x = "Unphased: {.val {x$rows$id[!x$rows$phased]}}.",
      i = "Phase them, or leave {.arg rows} at its default."
    ))
  }
  split_haplotypes(x)
}

choose_samples <- function(x, panel, exclude) {
  labels <- x$rows
  if (!is.null(exclude)) {
    check_names(exclude)
    exclude <- as_text(exclude)
    match_known(exclude, c(labels$pop, labels$id), "sample or population")
    x <- drop_rows(x, x$rows$id %in% exclude | x$rows$pop %in% exclude, "excluded by name")
  }
  if (!is.null(panel)) {
    check_names(panel)
    panel <- as_text(panel)
    match_known(panel, labels$pop, "population")
    x <- drop_rows(x, !x$rows$masked & !x$rows$pop %in% panel, "not in the reference panel")
  }
  x
}

choose_snps <- function(x, keepsnps, auto_only, transitions, transversions) {
  if (!is.null(keepsnps)) {
    check_names(keepsnps)
    x <- drop_snps(x, !x$snps$id %in% keepsnps, "not in keepsnps")
  }
  reason <- if (transitions) "not a transition" else "not a transversion"
  x <- drop_snps(x, is_filtered_by_kind(x$snps, transitions, transversions), reason)
  if (auto_only) keep_autosomes(x) else x
}

# Stops if nothing is left, and names the last filter, which took the rest.
check_not_empty <- function(x) {
  if (all(dim(x) > 0)) {
    return(invisible())
  }
  dropped <- exclusions(x)
  reason <- utils::tail(dropped$reason[(dropped$kind == "snp") == (ncol(x) == 0)], 1)
  fail("data", c(
    "No {if (ncol(x) == 0) 'SNP' else 'sample'} is left for the PCA.",
    i = if (length(reason)) "The last were dropped for this reason: {reason}."
  ))
}

drop_points <- function(survey, drop, reason) {
  drop_rows(survey$x, drop[survey$point], rep_len(reason, length(drop))[survey$point])
}

# Rows that are too sparse to shape the axes have no say in the SNPs either.
filter_snps <- function(survey, settings) {
  if (settings$maxmiss == 1 && settings$minmaf == 0 && settings$max_r2 == 1) {
    return(survey)
  }
  sparse <- is_sparse(survey$points, settings)
  fuller <- if (any(sparse)) survey_again(survey, settings, !sparse) else survey
  n <- nrow(fuller$points)
  is_missed <- n - fuller$snps$rows > settings$maxmiss * n + 1e-9
  x <- drop_snps(survey$x, is_missed, "missing in more rows than maxmiss")
  if (settings$minmaf > 0) {
    is_rare <- abs(fuller$snps$mean[!is_missed] - 0.5) > 0.5 - settings$minmaf + 1e-12
    x <- drop_snps(x, is_rare, "minor allele frequency below minmaf")
  }
  if (settings$max_r2 < 1 && ncol(x) > 0) {
    linked <- is_linked(select_genotypes(x, which(!sparse[survey$point])), settings)
    x <- drop_snps(x, linked, "in LD above max_r2")
  }
  if (ncol(x) == ncol(survey$x)) survey else drop_sparse(x, settings)
}

is_linked <- function(x, settings) {
  chromosome <- match(x$snps$chr, unique(x$snps$chr))
  along <- order(chromosome, x$snps$pos)
  parts <- block_shards(select_genotypes(x, snps = along), tabulate(chromosome), settings$cluster)
  layout <- pca_layout(x, settings$individuals)
  args <- list(max_r2 = as.double(settings$max_r2), window = as.integer(settings$ld_window))
  kept <- on_shards(settings$cluster, parts, prune_shard, layout, args)
  !unlist(kept)[order(along)]
}

# Chromosomes are pruned apart, so a worker that has whole ones gives the result of one process.
prune_shard <- function(part, layout, args) {
  args <- c(args, list(source = pca_source(part$genotypes, layout), ends = cumsum(part$lengths)))
  .Call(C_prune, core_job("Pruning for LD"), args)
}

# Checks `weights` and `axes` against all rows, and returns the function that weighs those left.
row_weigher <- function(rows, weights, axes, settings) {
  check_names(axes)
  axes <- as_text(axes)
  if (!rlang::is_string(axes, c("all", "references"))) {
    keywords <- if (length(axes) == 1) c("all", "references")
    match_known(axes, c(keywords, rows$pop, rows$id), "sample or population")
  }
  if (!is.null(weights) && !identical(weights, "population")) check_weights(weights, rows)
  function(points, set_aside = FALSE) {
    shapes_axes <- identical(axes, "all") | points$pop %in% axes | points$id %in% axes
    if (identical(axes, "references")) shapes_axes <- reference_points(points)
    shapes_axes <- shapes_axes & !set_aside & !is_sparse(points, settings)
    weight <- shapes_axes * point_weights(points, weights, shapes_axes)
    weight / max(mean(weight[weight > 0]), 1e-300, na.rm = TRUE)
  }
}

reference_points <- function(points) {
  if (!any(points$masked)) {
    fail("argument", c(
      '{.code axes = "references"} leaves nothing to project: every sample is a reference.',
      i = "To project some samples, name the other populations or samples in {.arg axes}."
    ))
  }
  !points$masked
}

check_weights <- function(weights, rows) {
  if (!is.numeric(weights) || !rlang::is_named(weights) || !all(is.finite(weights), weights >= 0)) {
    fail("argument", '{.arg weights} must be "population", or named numbers of at least 0.')
  }
  match_known(names(weights), c(rows$pop, rows$id), "sample or population")
}

point_weights <- function(points, weights, shapes_axes) {
  if (identical(weights, "population")) {
    pop <- match(points$pop, unique(points$pop))
    return(1 / pmax(rowsum(shapes_axes * points$ploidy * points$fraction, pop), 1e-300)[pop])
  }
  named <- as_text(names(weights))
  by_sample <- match(points$id, named)
  given <- ifelse(is.na(by_sample), match(points$pop, named), by_sample)
  ifelse(is.na(given), 1, unname(weights)[given])
}

# For each point, the PC on which it is farthest out, or NA if it is no outlier. Projected points
# did not shape the axes, and stay.
find_outliers <- function(fit, limit) {
  variance <- missing_call_variance(fit) + down_columns(fit$variance, fit$scores)
  distance <- abs(fit$scores) / sqrt(variance)
  pc <- max.col(distance, "first")
  ifelse(distance[cbind(seq_along(pc), pc)] > limit & fit$weights > 0, pc, NA)
}
