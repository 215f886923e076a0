# Applies `inds` and `pops`. Returns the `genotypes`, whose other rows have lost their labels but
# are still there, and the `pops` in order.
label_populations <- function(data, inds = NULL, pops = NULL, format = NULL, threads = NULL) {
  x <- genotypes_from(data, format = format, threads = threads)
  if (is.data.frame(pops) || names_file(pops, x$rows$pop)) {
    x <- genotypes_from(x, pops)
    pops <- NULL
  }
  if (!is.null(inds)) {
    x$rows$pop <- labels_of_inds(x$rows, as.character(inds), pops)
  } else if (is.null(pops)) {
    x <- drop_rows(x, is.na(x$rows$pop), "no population label")
  }
  known <- unique(x$rows$pop[!is.na(x$rows$pop)])
  if (!length(known)) {
    fail("data", c(
      "The samples have no population labels.",
      i = "Give them with {.code read_genotypes(path, pops = )}, or one for each row of a matrix
           with {.code as_genotypes(x, pops = )}.",
      i = if (!is.null(pops)) "Here, {.arg pops} only chooses among populations."
    ))
  }
  list(genotypes = x, pops = if (is.null(pops)) known else unique(known[match_pops(pops, known)]))
}

labels_of_inds <- function(rows, inds, pops) {
  match_known(inds, rows$id, "sample")
  if (anyDuplicated(inds)) {
    fail("argument", "{.arg inds} repeats {.val {unique(inds[duplicated(inds)])}}.")
  }
  if (is.null(pops)) {
    return(replace(rows$pop, !rows$id %in% inds, NA))
  }
  if (length(pops) != length(inds) || anyNA(pops)) {
    fail("argument", "With {.arg inds}, {.arg pops} must give one label for each sample.")
  }
  as.character(pops)[match(rows$id, inds)]
}

#' Populations as sets of slots, ready for passes over the SNPs
#'
#' A pseudo-haploid sample has the same allele in both of its slots, so only the first is counted.
#'
#' @param x Genotypes. Rows of other populations than `pops` are not counted.
#' @noRd
new_panel <- function(x, pops = unique(x$rows$pop), adjust_pseudohaploid = TRUE, threads = NULL,
                      cluster = NULL) {
  check_cluster(cluster)
  masked <- any(x$rows$masked) # of any row, so that all calls on these data are on one scale
  wanted <- x$rows$pop %in% pops
  if (worth_gathering(x, wanted)) x <- select_genotypes(x, rows = which(wanted))
  rows <- x$rows
  pop <- match(rows$pop, pops, nomatch = 0L)
  panel <- list(
    genotypes = x, pops = pops, slot_pops = rep(pop, row_ploidy(rows)) - 1L, threads = threads,
    masked = masked, n_samples = length(unique(rows$id[pop > 0])),
    n_pseudohaploid = 0, cluster = cluster
  )
  if (!adjust_pseudohaploid) {
    return(panel)
  }
  slots <- (cumsum(row_ploidy(rows)) - row_ploidy(rows))[pop > 0 & starts_diploid(rows)]
  in_all <- function(parts) Reduce(`&`, parts)
  haploid <- slots[sweep_panel(panel, sweep_ploidy, list(slots = slots), join = in_all)]
  panel$slot_pops[haploid + 2L] <- -1L
  panel$n_pseudohaploid <- length(haploid)
  panel
}

# Where a record has all samples, gathering many scattered ones costs more than reading past the
# others.
worth_gathering <- function(x, wanted) {
  n_runs <- sum(diff(c(FALSE, wanted)) == 1)
  !all(wanted) && (x$stores[[1]]$codec == "tgeno" || n_runs <= nrow(x$rows) / 32 + 1)
}

# Whether a row's first slot and the next are the two copies of a sample that has no ancestry calls.
starts_diploid <- function(rows) {
  following <- rows[seq_len(nrow(rows)) + 1L, ]
  is_split <- rows$haplotype == 1 & following$haplotype == 2 & rows$id == following$id
  !rows$masked & (is.na(rows$haplotype) | is_split %in% TRUE)
}

# A list of `afs` and `counts`: SNPs-by-populations matrices.
allele_frequencies <- function(panel, snps = NULL) {
  sweep_panel(panel, sweep_alleles, snps = snps, join = function(parts) join_by_name(parts, rbind))
}

say_blocks <- function(lengths, pops, samples = NULL) {
  rlang::inform(c(i = paste0(
    count_of(sum(lengths), "SNP"), " in ", count_of(length(lengths), "block"), "; ", samples,
    count_of(length(pops), "population"), "."
  )))
}

say_panel <- function(panel, lengths) {
  haploid <- if (panel$n_pseudohaploid) sprintf(" (%d pseudo-haploid)", panel$n_pseudohaploid)
  say_blocks(lengths, panel$pops, paste0(count_of(panel$n_samples, "sample"), haploid, " in "))
}
