labelled <- function(pops, ..., ids = c("007", "NA", "a.b")) {
  x <- as_genotypes(matrix(0, length(ids), 1, dimnames = list(ids, NULL)))
  sample_table(genotypes_from(x, pops, ...))$pop
}

test_that("tables give the same labels however they were saved", {
  tables <- list(
    c("007 N", "NA S", "a.b N"),
    c("Our samples in 2020", "", "who where", " a.b   N", "NA S", "007 N", "other W"),
    c("\ufeffpop,id", "N,007", ",", "\"S\",\"NA\"", "N , a.b"),
    c("sep=;", "Title;;", ";;", "Sample name;Lat;Population code", "7;1,5;N", "NA;2;S", "A.B;3;N"),
    c("007\tN\t", "NA\tS\t", "a.b\tN\t", "a.b\tN\t", "twice\tN\t", "twice\tS\t"),
    c("1 007 N", "2 NA S", "3 a.b N"),
    c("007 007 N", "NA NA S", "a.b a.b N"),
    c("007 M N", "NA F S", "a.b U N"),
    c("N 007 0 0 1 -9", "S NA 007 a.b 2 -9", "N a.b 0 0 2 -9"),
    c("#FID\tIID\tSEX\tPopulation", "1\t007\t1\tN", "1\tNA\t1\tS", "1\ta.b\t2\tN"),
    c('"id" "pop"', '"1" "007" "N"', '"2" "NA" "S"', '"3" "a.b" "N"')
  )
  for (lines in tables) {
    for (sep in c("\n", "\r\n", "\r")) {
      expect_equal(labelled(lines_in_file(lines, sep = sep)), c("N", "S", "N"))
    }
  }
  expect_equal(labelled(c(a.b = "N", "NA" = "S", "007" = "N")), c("N", "S", "N"))
  numbers <- data.frame(pop = factor(1:2), n = c(1e5, 1))
  expect_equal(labelled(numbers, ids = c("100000", "1")), c("1", "2"))
  expect_equal(labelled(data.frame(pop = c("N", "S"), row.names = c("b", "a")), ids = "a"), "S")
  expect_equal(labelled(lines_in_file("a,North Sea {x}"), ids = "a"), "North Sea {x}")
})

test_that("spreadsheets are read", {
  skip_if_not_installed("readxl")
  table <- read_table(readxl::readxl_example("datasets.xlsx"))
  expect_equal(dim(table), dim(readxl::read_excel(readxl::readxl_example("datasets.xlsx"))))
})

test_that("what is ambiguous is an error, and columns can be named", {
  wide <- lines_in_file("who,town,land", "a,x,N", "b,y,S")
  expect_error(labelled(wide, ids = c("a", "b")), "pop_col")
  expect_equal(labelled(wide, ids = c("a", "b"), pop_col = "Land"), c("N", "S"))
  expect_equal(labelled(wide, ids = c("x", "y"), id_col = "town", pop_col = 1), c("a", "b"))
  expect_error(labelled(wide, ids = "a", pop_col = "sea"), "no\\s+column")
  expect_error(labelled(wide), "none\\s+of")
  expect_error(labelled(c(a = "N", a = "S"), ids = "a"), "more than one")
  expect_error(labelled(lines_in_file("a,\"N", "b,S"), ids = "a"), "quote")
  for (pops in list("French", c("N", "S", "N"))) expect_error(labelled(pops), "named\\s+by")
})

test_that("unlabelled samples stay, and keep a population but not a family number", {
  counts <- matrix(0, 3, 1, dimnames = list(c("a", "b", "c"), NULL))
  relabel <- function(own, pops) sample_table(genotypes_from(as_genotypes(counts, own), pops))$pop
  expect_message(pops <- relabel(c("N", "N", "S"), c(a = "W", b = "Ignore")), "1 sample")
  expect_equal(pops, c("W", "S"))
  expect_equal(suppressMessages(relabel(1:3, c(a = "W"))), c("W", NA, NA))
})

test_that("family ids tell equal sample ids apart", {
  x <- as_genotypes(matrix(0, 2, 1, dimnames = list(c("1", "1"), NULL)), c("f", "g"))
  expect_equal(genotypes_from(x, lines_in_file("g 1 S", "f 1 N"))$rows$pop, c("N", "S"))
})

test_that("a gzipped table that is cut short is refused", {
  ids <- paste0("s", 1:500)
  x <- as_genotypes(matrix(0, 500, 1, dimnames = list(ids, NULL)))
  path <- withr::local_tempfile(fileext = ".gz")
  connection <- gzfile(path, "w")
  writeLines(paste(ids, "North"), connection)
  close(connection)
  expect_identical(unique(genotypes_from(x, path)$rows$pop), "North")
  edit_bytes(path, function(bytes) utils::head(bytes, -100))
  expect_error(genotypes_from(x, path), "truncated", class = "popgeom_error_format")
})

test_that("labels that look alike are pointed out", {
  x <- as_genotypes(rbind(a = 0, b = 1, c = 2))
  expect_message(genotypes_from(x, c(a = "Han", b = "HAN.", c = "She")), "look alike")
  expect_silent(genotypes_from(x, c(a = "Han", b = "Han.DG", c = "Han")))
})

test_that("maps in other units or column orders are refused, and others read alike", {
  x <- as_genotypes(matrix(0, 1, 1), snps = data.frame(chr = 1, pos = 2e6))
  cm <- function(...) genotypes_from(x, map = lines_in_file(...))$snps$cm
  expect_equal(cm("1 1000000 0.5", "1 3000000 1.5"), 1)
  expect_equal(cm("My map", "chr;pos;cM", "1.0;1000000;0,5", "", "1.0;3000000;1,5"), 1)
  expect_equal(cm("1,1000000,0.5", "1,3000000,1.5", "1,4000000,n/a"), 1)
  expect_equal(cm("chr pos cm", "1 1000000 0.5", "1 3000000 1.5", sep = "\r"), 1)
  expect_error(cm("1 0.5 1000000", "1 1.5 3000000"), "whole base pairs")
  expect_error(cm("chr pos_mb cm", "1 1.5 0.5", "1 3.5 1.5"), "whole base pairs")
})

test_that("stray separators and quotes never shift a label", {
  labels <- function(..., ids = c("a", "b", "c")) {
    x <- as_genotypes(matrix(0, length(ids), 1, dimnames = list(ids, NULL)))
    suppressMessages(genotypes_from(x, lines_in_file(...)))$rows$pop
  }
  expected <- c("A", "B", "B")
  expect_identical(labels("id,pop,note", "a,A,x,", "b,B,y,", "c,B,z,"), expected)
  expect_identical(labels("id,pop,note", "a,A", "b,B,y", "c,B"), expected)
  expect_identical(labels("id\tpop\tlat", "a\tA\t5\"N", "b\tB\t6\"N", "c\tB\t"), expected)
  expect_identical(labels("row,id,pop", "1,3,B", "2,1,A", "3,2,B", "4,9,D", ids = 1:3), expected)
  expect_identical(labels("a_1 A", "a_2 B", ids = c("a_1_a_1", "a_2_a_2")), c("A", "B"))
  expect_error(labels("row,id,pop", "1,x,A", "2,y,B", ids = c("a_1", "a_2")), "none\\s+of")
  expect_error(labels("id pop", "a Han", "b Han", "c South Italy"), "row of \"c\"")
  expect_error(labels("a North Italy", "b Han", "c Han"), "row of \"a\"")
  expect_error(labels("id,land,pop", "a,x,A", "b,Congo, DR,B", "c,x,B"), "row of \"b\"")
  expect_error(labels("id,pop", "a,A,M", "b,B,F", "c,B,M"), "line\\s+up")
})

test_that("no id is respelled where two samples could be meant, however many there are", {
  ids <- c(paste0("0", 1:2000), paste0("00", 1:2000))
  expect_identical(ids_as_listed(ids, as.character(1:2000)), ids)
})
