#' @export
print.popgeom_aspca <- function(x, ...) {
  x <- up_to_date(x)
  rows <- x$rows
  noun <- if (all(is.na(rows$haplotype))) "individual" else if (anyNA(rows$haplotype)) "row"
  groups <- list(References = !x$masked, Masked = x$masked, Projected = is_projected(x))
  if (!any(x$masked)) names(groups)[[1]] <- "Samples"
  n_haploid <- sum(x$ploidy == 1 & is.na(rows$haplotype))
  lines <- c(
    origin_lines(x),
    vapply(Filter(any, groups), function(group) describe_rows(rows[group, ]), character(1)),
    Markers = markers_line(x),
    Ploidy = if (n_haploid > 0) paste(count_of(n_haploid, "row"), "taken as pseudo-haploid"),
    Noise = noise_line(x),
    Sparse = if (any(x[["sparse"]])) {
      paste(count_of(sum(x$sparse), "row"), "projected, with too few calls to shape the axes")
    },
    Uncertain = uncertain_line(x),
    Relatives = relatives_line(x$relatives),
    Variance = variance_line(x),
    PCs = kind_line(x),
    Fit = describe_convergence(x),
    dropped_lines(x),
    Hint = continent_hint(x)
  )
  print_fields(sprintf(
    "%s of %s at %s", if (any(x$genotypes$rows$masked)) "Ancestry-specific PCA" else "PCA",
    count_of(nrow(rows), noun %||% "haplotype"), count_of(ncol(x$genotypes), "SNP")
  ), lines)
  invisible(x)
}

# Members of the cohort who were lost, apart from samples that the user did not choose.
dropped_lines <- function(fit) {
  dropped <- exclusions(fit)
  is_snp <- dropped$kind == "snp"
  n_snps <- sum(dropped$n[is_snp])
  dropped <- dropped[!is_snp, ]
  unchosen <- c("not in the reference panel", "not among pops", "labelled Ignore")
  is_unchosen <- dropped$reason %in% unchosen
  in_cohort <- !is_unchosen & dropped$id %in% fit[["cohort"]]
  lines <- c(
    Cohort = sprintf("dropped %s", describe_losses(dropped[in_cohort, ], fit$rows$id)),
    Dropped = describe_losses(dropped[!in_cohort & !is_unchosen, ], fit$rows$id),
    Unused = if (any(is_unchosen) || n_snps > 0) {
      n_samples <- length(unique(dropped$id[is_unchosen]))
      paste(collapse = " and ", c(
        if (n_samples > 0) paste(count_of(n_samples, "sample"), "outside the panel"),
        if (n_snps > 0) count_of(n_snps, "SNP")
      ))
    }
  )
  lines[length(lines)] <- paste0(lines[length(lines)], "; see exclusions()", recycle0 = TRUE)
  lines
}

# Such as "2 samples (a, b) and one haplotype each of 3 samples (c, d, e): too few SNPs"; or NULL.
describe_losses <- function(dropped, kept_ids) {
  if (!nrow(dropped)) {
    return(NULL)
  }
  listed <- function(ids) sprintf("%s (%s)", count_of(length(ids), "sample"), first_few(ids))
  whole <- setdiff(dropped$id, kept_ids)
  half <- intersect(dropped$id, kept_ids)
  losses <- c(
    if (length(whole)) listed(whole),
    if (length(half) == 1) paste("one haplotype of", half),
    if (length(half) > 1) paste("one haplotype each of", listed(half))
  )
  reasons <- sub("^(outlier) .*", "\\1", sub("^observes .*", "too few SNPs", dropped$reason))
  paste0(paste(losses, collapse = " and "), ": ", first_few(unique(reasons)))
}

# Human populations of one continent mostly have an FST below this, and those of two over 0.1.
continental_fst <- 0.07

# A line if most of PC1 comes from references that lie a continent away from the masked rows and
# those near them; or NULL.
continent_hint <- function(fit) {
  if (all(fit$masked) || !any(fit$masked) || fit$kind[[1]] %in% c("noise", "masked only")) {
    return(NULL)
  }
  centre <- stats::weighted.mean(fit$scores[fit$masked, 1], fit$rows$fraction[fit$masked])
  squares <- (fit$scores[, 1] - centre)^2
  part <- fit$weights * fit$ploidy * fit$rows$fraction * squares
  is_far <- !fit$masked & fit$weights > 0 & squares > sum(part * squares) / sum(part) / 2
  if (isTRUE(sum(part[is_far]) > sum(part) / 2 && rough_fst(fit, is_far) > continental_fst)) {
    pops <- unique(stats::na.omit(fit$rows$pop[is_far][order(-squares[is_far])]))
    paste0(
      "PC1 sets apart references that seem to be of another continent",
      if (length(pops)) paste0(" (", first_few(pops), ")"), ". Leave them out with `panel`."
    )
  }
}

# Hudson's FST between the fitted points `chosen` and the others, from a sample of the rows and SNPs
# that the fit carries with it. So it needs no file, and is the same for every kind of marker.
rough_fst <- function(fit, chosen) {
  x <- fit$witness$genotypes
  is_chosen <- chosen[fit$weights > 0][row_points(x$rows, fit$individuals)]
  if (all(is_chosen)) {
    return(NA)
  }
  snps <- evenly_spaced(seq_len(ncol(x)), 2000)
  groups <- lapply(list(is_chosen, !is_chosen), function(is_in) {
    some <- select_genotypes(x, evenly_spaced(which(is_in), 100), snps)
    alleles <- allele_counts(some) / row_ploidy(some$rows)
    p <- colMeans(alleles, na.rm = TRUE)
    list(p = p, noise = (colMeans(alleles^2, na.rm = TRUE) - p^2) / (colSums(!is.na(alleles)) - 1))
  })
  a <- groups[[1]]
  b <- groups[[2]]
  f2 <- (a$p - b$p)^2 - a$noise - b$noise
  sum(f2[is.finite(f2)]) / sum((a$p + b$p - 2 * a$p * b$p)[is.finite(f2)])
}

describe_rows <- function(rows) {
  n_pops <- length(unique(stats::na.omit(rows$pop)))
  observed <- unique(percent(range(rows$fraction)))
  paste0(
    formatC(nrow(rows), big.mark = ","), if (n_pops) paste(" in", count_of(n_pops, "population")),
    if (any(rows$fraction < 1)) paste0(", ", paste(observed, collapse = " to "), " observed")
  )
}

noise_line <- function(fit) {
  n_noisy <- sum(fit$noise > 1.05)
  if (n_noisy > 0) {
    worst <- which.max(fit$noise)
    sprintf(
      "%s short of heterozygotes, with up to %.2f times the noise (%s)",
      count_of(n_noisy, "row"), fit$noise[[worst]], fit$rows$id[[worst]]
    )
  }
}

describe_convergence <- function(fit) {
  state <- fit$convergence
  paste0(
    fit$method, if (fit$scale) ", scaled",
    if (state$converged) ", converged in " else ", NOT converged in ",
    count_of(state$sweeps, "sweep")
  )
}
