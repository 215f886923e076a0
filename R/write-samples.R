# The samples that write_genotypes() makes of rows.

# The samples of a file: `genotypes`, in which each has one slot or each has two, and their `id`,
# `pop` and `separators`, 0 for a haploid.
export_samples <- function(genotypes, id, pop, separators) {
  pop <- without_spaces(pop)
  id <- without_spaces(id)
  repeats <- id %in% id[duplicated(id)] & !is.na(pop)
  id[repeats] <- paste(pop, id, sep = "_")[repeats]
  list(genotypes = genotypes, id = make.unique(id, "_"), pop = pop, separators = separators)
}

without_spaces <- function(text) {
  gsub("[\\x01- ]", "_", enc2utf8(text), perl = TRUE)
}

phase_separators <- function(rows) charToRaw("/|")[1 + (rows$phased | !is.na(rows$haplotype))]

row_samples <- function(x) {
  rows <- x$rows
  haploid <- !is.na(rows$haplotype)
  numbered <- haploid & any(rows$masked, rows$haplotype == 2, na.rm = TRUE)
  id <- ifelse(numbered, paste(rows$id, rows$haplotype, sep = "_"), rows$id)
  if (!all(haploid)) x <- select_genotypes(x, rows = rep(seq_along(id), 1 + haploid))
  export_samples(x, id, rows$pop, replace(phase_separators(rows), haploid, as.raw(0)))
}

# A haplotype that has no partner stands in for it, hidden throughout.
paired_samples <- function(x) {
  rows <- x$rows
  diploid <- is.na(rows$haplotype)
  copy <- data.table::rowid(rows$id, rows$pop, rows$haplotype)
  individual <- paste(match(rows$id, rows$id), match(rows$pop, rows$pop), diploid, copy)
  first <- which(!duplicated(individual))
  wanted <- paste(rep(individual[first], each = 2), 1:2)
  found <- match(wanted, paste(individual, ifelse(diploid, 1L, rows$haplotype)))
  stand_in <- rep(first, each = 2)
  used <- !(is.na(found) & diploid[stand_in])
  x <- select_genotypes(x, rows = ifelse(is.na(found), stand_in, found)[used])
  absent <- which(is.na(found[used]))
  hidden <- list(absent, rep(0L, length(absent)), rep(.Machine$integer.max, length(absent)))
  x$mask <- Map(c, lapply(x$mask[c("row", "from", "to")], `[`, !x$mask$row %in% absent), hidden)
  export_samples(x, rows$id[first], rows$pop[first], phase_separators(rows[first, ]))
}
