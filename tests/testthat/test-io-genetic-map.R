test_that("a map that falls, or lacks its columns, is refused", {
  withr::local_seed(1)
  prefix <- write_file_set(random_counts(rep("A", 4), 3))
  map <- data.frame(chr = 1, pos = c(100, 300), cm = c(2, 4))
  expect_equal(snp_table(read_genotypes(prefix, map = map))$cm, 2:4)
  map$cm <- c(4, 2)
  expect_error(read_genotypes(prefix, map = map), "do not rise", class = "popgeom_error_data")
  path <- lines_in_file("left,right", "1,2")
  expect_error(read_genotypes(prefix, map = path), "Can't find", class = "popgeom_error_format")
})

test_that("a plain map is read the quick way, whatever separates its columns", {
  pos <- 1:200 * 1000L
  for (separator in c("\t", " ", "   ", ",", ";")) {
    lines <- paste(c("chr", rep(1, 200)), c("pos", pos), c("cm", pos / 8e5), sep = separator)
    table <- plain_map(withr::local_tempfile(lines = lines))
    expect_equal(table, data.frame(chr = 1, pos = pos, cm = pos / 8e5))
  }
})
