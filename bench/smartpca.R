# smartpca on a workload of write_admixed(): axes from the references, and the rest projected.

# Debian's `smartpca` on the PATH is a wrapper with other arguments.
find_smartpca <- function() {
  found <- Sys.which(c(Sys.getenv("SMARTPCA", "/usr/lib/eigensoft/smartpca"), "smartpca"))
  unname(head(found[nzchar(found)], 1))
}

# Writes the parameters and returns their path. The scores will be in that path plus ".evec".
# Two labels and no outlier rounds spare smartpca all work that popgeom does not do.
smartpca_parameters <- function(prefix, shrinkmode, threads = 2) {
  path <- tempfile("smartpca")
  fam <- read.table(paste0(prefix, ".fam"))
  writeLines(paste(fam[[2]], "U", substr(fam[[1]], 1, 3)), paste0(path, ".ind"))
  writeLines("Ref", paste0(path, ".pops"))
  parameters <- c(
    genotypename = paste0(prefix, ".bed"), snpname = paste0(prefix, ".bim"),
    indivname = paste0(path, ".ind"), poplistname = paste0(path, ".pops"),
    evecoutname = paste0(path, ".evec"), evaloutname = paste0(path, ".eval"),
    numoutevec = 2, numoutlieriter = 0, numthreads = threads, hiprecision = "YES",
    lsqproject = "YES", shrinkmode = if (shrinkmode) "YES" else "NO"
  )
  writeLines(paste0(names(parameters), ": ", parameters), path)
  path
}
