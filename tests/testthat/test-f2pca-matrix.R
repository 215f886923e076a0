test_that("plink2's .fst.summary is a table of distances, however it was read", {
  path <- lines_in_file(
    "#POP1\tPOP2\tOBS_CT\tHUDSON_FST\tSE", "A\tB\t90\t0.1\t0.01", "A\tC\t91\t0.2\t0.01",
    "B\tC\t92\t0.25\tnan",
    path = tempfile(fileext = ".fst.summary")
  )
  expected <- matrix(c(0, 0.1, 0.2, 0.1, 0, 0.25, 0.2, 0.25, 0), 3)
  dimnames(expected) <- rep(list(c("A", "B", "C")), 2)
  for (data in list(path, utils::read.delim(path), data.table::fread(path))) {
    expect_message(f2 <- f2_input(data)$f2, "HUDSON_FST")
    expect_identical(f2, expected)
  }
  expect_true(is_f2_file(path))
  expect_false(is_f2_file("cave.geno.txt"))
})

test_that("a table of too many populations is refused before its matrix is made", {
  table <- data.frame(pop1 = 1:5e4, pop2 = -(1:5e4), est = 0.1)
  expect_error(as_f2_matrix(table), "80\\s+GB", class = "popgeom_error_limit")
})

test_that("rounding is allowed for in negative values too", {
  pairs <- data.frame(pop1 = c("A", "B"), pop2 = c("B", "A"), est = -0.01 + c(0, 1e-10))
  cells <- matrix(c(0, pairs$est, 0), 2, dimnames = list(pairs$pop1, pairs$pop1))
  expect_equal(symmetrised(cells)[["A", "B"]], -0.01, tolerance = 1e-7)
  expect_error(symmetrised(replace(cells, 2, -Inf)), "infinite")
})
