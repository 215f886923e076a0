# How near one thread comes to the machine's limits. Run it from the package's root:
#
#   make package && R_LIBS=build/lib Rscript bench/kernels.R FILE.vcf.gz
#
# The file must be compressed by bgzip, as are those that `make bench` leaves under build/bench/.

compressed <- commandArgs(TRUE)[[1]]
plain <- tempfile(fileext = ".vcf")
stopifnot(system2("bgzip", c("-dc", shQuote(compressed)), stdout = plain) == 0)

source_file <- file.path(tempdir(), "kernels.c")
stopifnot(file.copy("bench/kernels.c", source_file))
Sys.setenv(PKG_CPPFLAGS = "-Isrc", PKG_CFLAGS = "$(SHLIB_OPENMP_CFLAGS)")
tools::Rcmd(c("SHLIB", shQuote(source_file)), stdout = FALSE)
dyn.load(sub("[.]c$", .Platform$dynlib.ext, source_file))

rates <- sapply(2:0, \(level) .C("time_kernels", level, rates = numeric(3))$rates)
bounds <- .C("time_instructions", rates = numeric(3))$rates
kernels <- data.frame(
  kernel = c("product: bits x columns", "allele count: words", "Gram: multiply-adds"),
  `colnames<-`(rates / 1e9, c("avx512", "avx2", "portable")),
  bound = bounds / 1e9, by = c("vpermps", "vpopcntq", "vfmadd231pd"), share = rates[, 1] / bounds
)

# `code` is a function. Returns gigabytes of VCF text per second.
text_rate <- \(code) file.size(plain) / 1e9 / min(replicate(3, system.time(code())[["elapsed"]]))
reading <- \(path) text_rate(\() popgeom::read_genotypes(path, threads = 1))
running <- \(program, ...) text_rate(\() system2(program, shQuote(c(...)), stdout = FALSE))
text <- data.frame(
  kernel = c("parsing", "inflation and parsing"), rate = c(reading(plain), reading(compressed)),
  bound = c(running("wc", "-l", plain), running("bgzip", "--test", compressed)),
  by = c("wc -l", "bgzip --test")
)

writeLines("Billions per second, on data in cache")
print(kernels, digits = 3, row.names = FALSE)
writeLines("\nGigabytes of VCF text per second")
print(transform(text, share = rate / bound), digits = 3, row.names = FALSE)
