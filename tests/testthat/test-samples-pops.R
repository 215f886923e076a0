test_that("names select, and a named vector, a table or files label", {
  ids <- c("a", "b", "c", "d")
  x <- as_genotypes(matrix(0, 4, 1, dimnames = list(ids, NULL)), c("N", "S", "W.DG", "N"))
  for (pops in list(c("W.DG", "N", "N"), factor(c("W.DG", "N")), c(out = "W.DG", test = "N"))) {
    expect_identical(resolve_pops(x, pops), list(genotypes = x, pops = c("W.DG", "N")))
    expect_identical(genotypes_from(x, pops)$rows$id, c("a", "c", "d"))
  }
  expect_identical(exclusions(genotypes_from(x, "N"))$id, c("b", "c"))
  expect_identical(resolve_pops(x, x$rows$pop)$pops, c("N", "S", "W.DG"))
  expect_error(genotypes_from(x, "E.DG"), "find the population")
  expect_error(genotypes_from(x, "absent.csv"), "find the file")
  expect_error(genotypes_from(x, c("N", "N", "S", "S")), "no ids")

  labels <- c(d = "S", c = "S", b = "N", a = "N")
  files <- c(lines_in_file("id,pop", "a,N", "b,N"), lines_in_file("c S", "d S", "a N"))
  table <- data.frame(id = names(labels), pop = labels)
  for (pops in list(labels, table, as.matrix(table), files, list(files[[1]], table[1:2, ]))) {
    resolved <- expect_silent(resolve_pops(x, pops))
    expect_identical(resolved$genotypes$rows$pop, c("N", "N", "S", "S"))
    expect_null(resolved$pops)
  }
  expect_silent(genotypes_from(x, c(files, lines_in_file("other S"))))
  expect_error(genotypes_from(x, c(files, lines_in_file("a S"))), "different populations")
})

test_that("pops means the same in every function", {
  x <- read_genotypes(popgeom_example("plink"))[, seq(1, 12000, 6)]
  x <- x[x$rows$pop %in% c("Elm", "Fir", "Wren", "Flint"), ]
  labels <- stats::setNames(tolower(x$rows$pop), x$rows$id)
  lines <- paste(names(labels), labels)
  forms <- list(
    rev(labels), data.frame(id = names(labels), pop = labels), lines_in_file(lines),
    c(lines_in_file(lines[1:5]), lines_in_file(lines[-(1:5)]))
  )
  fit <- aspca(x, k = 2)
  pca <- f2_pca(x)
  found <- list(
    function(pops) aspca(x, pops = pops, k = 2)$rows$pop,
    function(pops) predict(fit, x, pops = pops)$pop,
    function(pops) f2_pca(x, pops)$rows$pop,
    function(pops) predict(pca, x, pops = pops)$pop,
    function(pops) rownames(f2_from_geno(x, pops = pops, verbose = FALSE)),
    function(pops) unlist(fst(x, pops = pops, verbose = FALSE)[c("pop1", "pop2")]),
    function(pops) f3(x, pops = pops, verbose = FALSE)$pop1,
    function(pops) colnames(plink_to_afs(x, pops = pops, verbose = FALSE)$afs)
  )
  pops_found <- function(call) unique(suppressMessages(call))
  for (pops_of in found) {
    for (pops in forms) expect_setequal(pops_found(pops_of(pops)), unique(labels))
    chosen <- c("Wren", "Elm", "Fir")
    expect_setequal(pops_found(pops_of(chosen)), chosen)
  }
})
