# The samples that write_genotypes() makes of rows.

# The samples of a file: `genotypes`, in which each has one slot or each has two, and their `id`,
# `pop` and `separators`, 0 for a haploid.
export_samples <- function(genotypes, id, pop, separators) {
  id <- spelled_names(id, "sample")
  if (any(id %in% c(NA, ""))) fail("data", "Can't write a sample that has no id. Give it one.")
  pop[pop %in% ""] <- NA
  repeats <- id %in% id[duplicated(id)] & !is.na(pop)
  id[repeats] <- paste(without_spaces(pop), id, sep = "_")[repeats]
  # The ids that need no help are taken first, so that none passes to another sample.
  first <- order(repeats)
  id[first] <- make.unique(id[first], "_")
  list(genotypes = genotypes, id = id, pop = pop, separators = separators)
}

without_spaces <- function(text) gsub("[\\x01- ]", "_", as_text(text), perl = TRUE)

# `names` as a file has them. Those that differ must still do so.
spelled_names <- function(names, noun) {
  spelled <- without_spaces(names)
  own <- spelled[!duplicated(names)]
  merged <- unique(names)[own %in% own[duplicated(own)]]
  if (length(merged)) {
    fail("data", c(
      "Can't tell the {noun}s {.val {merged}} apart in a file, where white space becomes {.val _}.",
      i = "Give them other names."
    ))
  }
  changed <- unique(spelled[which(spelled != names)])
  if (length(changed)) {
    cli::cli_inform(c(i = "Wrote {.val _} for white space in {.val {changed}}."))
  }
  spelled
}

# A .fam or .ind file. It is read back, since each format has names that mean something else.
write_sample_file <- function(samples, ending, path, shown_path) {
  samples$pop <- spelled_names(samples$pop, "population")
  label <- replace(samples$pop, is.na(samples$pop), if (ending == "fam") "0" else "???")
  lines <- switch(ending,
    fam = paste(label, samples$id, "0\t0\t0\t-9", sep = "\t"),
    ind = paste(samples$id, "U", label, sep = "\t")
  )
  write_bytes(line_bytes(lines), path, shown_path)
  read <- tryCatch(read_sample_file(path, ending), popgeom_error = function(error) NULL)
  at <- match(samples$id, read$id)
  is_same <- (samples$pop == read$pop[at]) %in% TRUE | is.na(samples$pop)
  if (anyNA(at) || !all(is_same)) {
    lost <- unique(c(samples$id[is.na(at)], samples$pop[!is_same]))
    fail("data", c(
      "Can't write these names to {.file {shown_path}}: they would not be read back.",
      x = if (!is.null(read)) "It would lose or change {.val {lost}}.",
      i = "Give other names: none that has quotes around it or starts with {.val #}, and no
           population {.or {.val {c('0', '-9', '???')}}}."
    ))
  }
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
