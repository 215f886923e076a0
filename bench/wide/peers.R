# The calls of the wide benchmark that a peer can do too, on the small and the large shape.

peer_shapes <- c("small", "large")

# admixtools runs the very same call, if it has the function and reads the input.
admixtools_can <- function(call) {
  readable <- c(
    "bed", "eigenstrat", "packed", "array", "directory", "loo", "snps", "pops", "a", "b", "c",
    "rest", "few"
  )
  deparse1(call[[1]]) %in% getNamespaceExports("admixtools") && all(all.vars(call) %in% readable)
}

# What plink2 is asked for in place of a call. It must write what popgeom keeps in memory.
plink2_arguments <- function(dir) {
  bed <- c("--bfile", file.path(dir, "x"))
  list(
    "read_genotypes(vcf)" = c("--vcf", file.path(dir, "x.vcf.gz"), "--make-pgen"),
    "read_genotypes(bcf)" = c("--bcf", file.path(dir, "x.bcf"), "--make-pgen"),
    "fst(bed)" = c(bed, "--family", "--fst", "CATPHENO"),
    "aspca(bed, k = 2)" = c(bed, "--pca", 2),
    "write_genotypes(bed, tempfile())" = c(bed, "--make-bed"),
    'write_genotypes(object, tempfile(fileext = ".vcf.gz"))' = c(bed, "--export", "vcf", "bgz")
  )
}

run_peers <- function(name, record) {
  dir <- shape_dir(name)
  command <- admixtools({
    for (file in .(wide_files)) source(file)
    time_shape(.(name), .(dir), .(settings), .(record), tool = "admixtools")
  })
  if (!is.null(command)) message(name, ", admixtools: ", format_figures(measure_once(command)))
  arguments <- plink2_arguments(dir)
  for (call in grep(settings$calls, names(arguments), value = TRUE)) {
    command <- plink2(arguments[[call]])
    if (is.null(command) || !any(file.exists(paste0(arguments[[call]][[2]], c("", ".bed"))))) next
    save_figures(record, "plink2", name, call, c(as.list(measure(command)), problem = ""))
  }
}

report_peers <- function(ours, theirs) {
  both <- merge(theirs[!nzchar(theirs$problem), ], ours, c("shape", "call"), sort = FALSE)
  for (name in intersect(peer_shapes, both$shape)) {
    cells <- with(both[both$shape == name, ], cbind(
      popgeom = cost_cells(seconds.y, megabytes.y), Peer = tool.x,
      `Its cost` = cost_cells(seconds.x, megabytes.x),
      `Speed-up` = sprintf("%.1f", seconds.x / seconds.y)
    ) |> `rownames<-`(call))
    write_table(paste("Beside peers, in milliseconds (and MB), on the shape", name), cells)
  }
}
