# Poseidon packages: a folder whose POSEIDON.yml names a set's files and its .janno table.

is_poseidon_package <- function(path) utils::file_test("-f", poseidon_manifest(path))

poseidon_manifest <- function(path) {
  if (basename(path) == "POSEIDON.yml") path else paste0(path, "/POSEIDON.yml")
}

# A set that also has its `manifest` and, if there is one, its `janno`.
poseidon_set <- function(path) {
  rlang::check_installed("yaml", "to read Poseidon packages.")
  manifest <- poseidon_manifest(path)
  check_table_size(manifest)
  text <- trimws(text_lines(manifest), "right")
  fields <- tryCatch(yaml::yaml.load(text, eval.expr = FALSE), error = function(error) {
    fail("format", c("{.file {manifest}} is not YAML.", x = "{conditionMessage(error)}"))
  })
  data <- if (is.list(fields) && is.list(fields$genotypeData)) fields$genotypeData
  if (!rlang::is_string(data[["genoFile"]])) {
    fail("format", "{.file {manifest}} must name a {.field genoFile} under {.field genotypeData}.")
  }
  names <- Filter(rlang::is_string, list(
    path = data[["genoFile"]], snps = data[["snpFile"]], samples = data[["indFile"]],
    janno = fields[["jannoFile"]]
  ))
  files <- lapply(names, function(name) paste0(as_bytes(dirname(manifest)), "/", as_bytes(name)))
  check_file(unlist(files))
  new_set(files$path, c(files[-1], manifest = manifest))
}

# A sample may be in several groups, of which the first is its population.
first_group <- function(labels) empty_as_na(trim_cells(sub(";.*|^n/a$", "", labels)))

# `rows` with the labels and metadata of the `.janno`, if there is one.
poseidon_rows <- function(rows, janno) {
  listed <- if (!is.null(janno)) look_up_samples(label_table(janno), rows, NULL, "Group_Name")
  rows$pop <- first_group(rows$pop)
  rows$pop[!is.na(listed$labels)] <- stats::na.omit(listed$labels)
  rows$metadata <- updated_metadata(rows[["metadata"]], listed$metadata)
  rows
}
