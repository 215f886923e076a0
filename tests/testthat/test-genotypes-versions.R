test_that("steps are taken in order from the object's own version, inside other objects too", {
  steps <- migrations
  steps$popgeom_genotypes <- c(steps$popgeom_genotypes, lapply(c("a", "b"), function(step) {
    function(x) replace(x, "steps", list(c(x$steps, step)))
  }))
  later <- list2env(list(migrations = steps), parent = asNamespace("popgeom"))
  for (name in c("up_to_date", "current_version")) {
    later[[name]] <- rlang::set_env(get(name), later)
  }
  x <- as_genotypes(diag(2))
  migrated <- later$up_to_date(x)
  expect_identical(migrated$steps, c("a", "b"))
  expect_identical(migrated$version, x$version + 2L)
  expect_identical(later$up_to_date(migrated), migrated)
  expect_identical(later$up_to_date(replace(x, "version", x$version + 1L))$steps, "b")

  fit <- list(version = current_version("popgeom_aspca"), genotypes = x)
  expect_identical(later$up_to_date(structure(fit, class = "popgeom_aspca"))$genotypes, migrated)
})

test_that("an object without a version is refused, and other values pass", {
  x <- as_genotypes(diag(2))
  for (version in list(NULL, NA, "1", 0, 1:2)) {
    expect_error(up_to_date(replace(x, "version", list(version))), "does not say which version")
  }
  for (other in list(NULL, "path", diag(2), data.frame(version = 99))) {
    expect_identical(up_to_date(other), other)
  }
})

test_that("calls from a later version are refused", {
  calls <- replace(read_ancestry(popgeom_example("msp")), "version", 99L)
  for (use in c(as_ancestry, as.data.frame, summary, print, autoplot, exclusions)) {
    expect_error(use(calls), "version 99, from a later popgeom", class = "popgeom_error_format")
  }
})

test_that("every function refuses genotypes and fits from a later version", {
  saved <- function(name) readRDS(test_path("fixtures", "saved", "0.1.0", paste0(name, ".rds")))
  expect_refused <- function(x, uses) {
    x$version <- 99L
    for (use in uses) {
      said <- tryCatch(is.null(capture.output(quietly(eval(use)))), error = conditionMessage)
      expect_match(paste(said), "version\\s+99", info = deparse(use))
    }
  }
  calls <- saved("calls")
  genotypes <- saved("genotypes")
  pops <- c("Alder", "Fir", "Granite", "Harbor")
  expect_refused(genotypes, alist(
    print(x), summary(x), as.matrix(x), x[1, ], sample_table(x), snp_table(x), exclusions(x),
    as_genotypes(x), merge_genotypes(x[0, ], x), write_genotypes(x, tempfile()), relatives(x),
    mask_ancestry(x, calls, "Forest"), check_leakage(x, calls, "Forest", "Granite"), aspca(x),
    ancestry_sources(x, sources = pops[1:2]),
    f2_pca(x), f2_from_geno(x), extract_f2(x, tempfile()), f2(x), fst(x), f3(x), f4(x),
    qpf4ratio(x, pops[c(1:4, 1)]), predict(saved("aspca"), x), predict(saved("f2_pca"), x)
  ))
  for (name in c("aspca", "f2_pca", "rotated")) {
    expect_refused(saved(name), alist(
      print(x), summary(x), as.data.frame(x), autoplot(x), predict(x, genotypes), snp_loadings(x),
      rotate_pca(x, "Alder", "Fir"), pc_f2(x), pc_f3(x), pc_f4(x), pc_error(x), pcs_needed(x),
      pc_spectrum(x, "Alder", "Fir"), best_pcs(x, "Alder", "Fir"), f3_circle(x, "Alder", "Fir"),
      f3_projection(x, "Alder", "Fir"), f4_angle(x, pops[1], pops[2], pops[3], pops[4]),
      f4_ratio(x, pops[1], pops[2], pops[3], pops[4], pops[1])
    ))
  }
})

test_that("a saved fit works as the first thing in a session", {
  skip_on_cran()
  withr::local_seed(1)
  f2 <- squared_distances(random_points(6))
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(list(pca = f2_pca(f2[-6, -6]), f2 = f2), path)
  script <- withr::local_tempfile(lines = c(
    "library(popgeom)", "x <- readRDS(commandArgs(TRUE))", "cat(predict(x$pca, x$f2)$pop)"
  ))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  rscript <- file.path(R.home("bin"), "Rscript")
  expect_equal(system2(rscript, shQuote(c(script, path)), stdout = TRUE), "F")
})
