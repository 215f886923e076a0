# The wording of the messages that users meet most. After a deliberate change, read the difference
# and run testthat::snapshot_accept("messages").

genotypes <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
genotypes <- genotypes[, seq(1, ncol(genotypes), by = 10)]
tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))

# The class and the text of each condition that `code` raises. Bullets, markup and line breaks
# depend on the locale, the console and cli's version, so they go, as does the path to "study".
# cli's versions also shorten long lists differently, so no case has one.
said_by <- function(code) {
  withr::local_options(cli.unicode = FALSE, cli.num_colors = 1, cli.hyperlink = FALSE, width = 500)
  said <- character()
  record <- function(condition, kind) {
    text <- cli::ansi_strip(conditionMessage(condition))
    text <- gsub("(^|\n)[!*ivx>] ", " ", text)
    text <- gsub("'[^'\n]*/study(/|(?='))", "'study\\1", text, perl = TRUE)
    text <- gsub("`|(?<!\\w)'|'(?!\\w)|[(][)]", "", text, perl = TRUE)
    class <- c(grep("^popgeom", class(condition), value = TRUE), kind)[[1]]
    said <<- c(said, paste0("<", class, "> ", trimws(gsub("\\s+", " ", text))))
  }
  muffled <- function(kind, restart) {
    function(condition) {
      record(condition, kind)
      invokeRestart(restart)
    }
  }
  tryCatch(
    withCallingHandlers(
      code,
      message = muffled("message", "muffleMessage"), warning = muffled("warning", "muffleWarning")
    ),
    error = function(condition) record(condition, "error")
  )
  said
}

# Each argument is a case, under its name.
expect_messages <- function(...) {
  said <- lapply(rlang::enquos(...), function(code) said_by(rlang::eval_tidy(code)))
  expect_identical(names(which(lengths(said) == 0)), character())
  expect_snapshot_output(writeLines(unlist(Map(c, paste("#", names(said)), said))))
}

test_that("reading and merging", {
  withr::local_dir(withr::local_tempdir())
  dir.create("study")
  withr::local_dir("study")
  vcf <- readLines(write_genotypes(genotypes[1:3, 1:5], "whole.vcf"))
  writeLines(c(utils::head(vcf, -1), sub("\t[^\t]*$", "", vcf[length(vcf)])), "cut.vcf")
  writeLines("Nothing but words", "calls.txt")
  expect_messages(
    "no such file" = read_genotypes("absent.vcf"),
    "a short record" = read_genotypes("cut.vcf"),
    "calls in no format" = read_ancestry("calls.txt"),
    "a sample without a label" = read_genotypes("whole.vcf", c(Alder01 = "A", Alder02 = "A")),
    "a merge" = merge_genotypes(genotypes[1:5, 1:100], genotypes[6:9, 21:120]),
    "a sample in two sets" = merge_genotypes(genotypes[1:2, ], genotypes[2:3, ])
  )
})

test_that("masking", {
  mask <- function(calls, ...) mask_ancestry(genotypes, calls, "Forest", ...)
  unphased <- read_genotypes(popgeom_example("plink"))
  first <- tracts$id == tracts$id[[1]]
  expect_messages(
    "a misspelt ancestry" = mask_ancestry(genotypes, tracts, "Forrest"),
    "a trim without a unit" = mask(tracts, trim = 2),
    "other ids" = mask(transform(tracts, id = paste0("x", id))),
    "a sample without calls" = mask(tracts[!first, ]),
    "a missing chromosome" = mask(tracts[!first | tracts$chr != tracts$chr[[1]], ]),
    "no posteriors" = mask(tracts, min_posterior = 0.9),
    "unphased genotypes" = mask_ancestry(unphased[c("Alder01", "Harbor01"), ], tracts, "Forest"),
    "an autosome without calls" = mask(tracts[tracts$chr != tracts$chr[[1]], ]),
    "one source" = ancestry_sources(genotypes, tracts, "Forest", sources = "Alder")
  )
})

test_that("PCAs and their geometry", {
  pca <- quietly(f2_pca(genotypes))
  expect_messages(
    "a matrix for genotypes" = aspca(diag(3)),
    "a trim without calls" = aspca(genotypes, trim = "1 cM"),
    "no PCs" = aspca(genotypes, k = 0),
    "an unknown population" = pc_f3(pca, "Harbor", "Alder", "Basalt"),
    "a PC that is not there" = autoplot(pca, pcs = c(1, 99))
  )
})

test_that("F-statistics and models", {
  expect_messages(
    "the data used" = f2_from_geno(genotypes, pops = c("Alder", "Fir"), verbose = TRUE),
    "a misspelt population" = f3(genotypes, "Harbour", "Alder", "Granite"),
    "one block" = f4(genotypes[, 1:20], "Alder", "Fir", "Harbor", "Granite", blgsize = 1e9),
    "FST from f2" = fst(quietly(f2_from_geno(genotypes, pops = c("Alder", "Fir")))),
    "too few right populations" = qpadm(genotypes, c("Alder", "Granite"), "Fir", "Harbor")
  )
})
