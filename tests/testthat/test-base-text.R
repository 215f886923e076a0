unmarked <- function(text) `Encoding<-`(text, "unknown")

for (locale in c("C", "C.UTF-8")) {
  test_that(paste("text has one spelling and one order in the locale", locale), {
    local_ctype(locale)
    word <- "\u00c9tang"
    spellings <- c(word, unmarked(word), iconv(word, "UTF-8", "latin1"))
    expect_identical(as_text(c(spellings, NA)), c(rep(word, 3), NA))
    expect_identical(as_text("\xc9tang"), "<c9>tang")
    expect_identical(lapply(as_bytes(spellings), charToRaw), rep(list(charToRaw(word)), 3))
    expect_identical(order_by_bytes(c(spellings, "a", "Z"), c(3, 1, 2, 0, 0)), c(5L, 4L, 2:3, 1L))
    expect_identical(match_known(spellings, c("a", unmarked(word)), "word"), rep(2L, 3))
    towns <- c("\u0433\u043e\u0440\u043e\u0434", "\u0441\u0435\u043b\u043e")
    table <- lines_in_file(as_bytes(paste("id", towns[[1]], towns[[2]])), "a N S")
    x <- genotypes_from(as_genotypes(rbind(a = 0)), table, pop_col = unmarked(towns[[2]]))
    expect_identical(x$rows$pop, "S")
    for (line in paste0(c("\"", ""), word, c("\",5\" x", ",5\" x"))) {
      table <- read_table(lines_in_file(as_bytes(line)), header = FALSE)
      expect_identical(unname(unlist(table)), c(word, "5\" x"))
    }
  })
}

test_that("the separator is the one that splits most lines", {
  found <- function(...) find_separator(c(...))
  expect_identical(found("A title, with a comma", "a b\t1,5", "c\t2;3"), "\t")
  expect_identical(found("a b;1,5", "c;2"), ";")
  expect_identical(found("a,North Sea", "b,\"x;y\""), ",")
  expect_identical(found("1,100,0.5", "1,200,0.7"), ",")
  expect_identical(found("\t1 100 0,5", "\t1 200 0,7"), " ")
  expect_identical(found("a", "b"), " ")
  expect_identical(found(character()), " ")
})

test_that("quotes count only around a whole cell", {
  cells <- function(...) unname(as.matrix(read_table(lines_in_file(...), header = FALSE)))
  for (separator in c("\t", ",", ";")) {
    rows <- rbind(c("a", "5\" bone", "A"), c("b", "\"Big\" Joe", "B"), c("c", "3\"", "C"))
    expect_identical(cells(apply(rows, 1, paste, collapse = separator)), rows)
    quoted <- paste0("\"", c("a,b;c", "two\nlines", "5\"\" bone"), "\"", collapse = separator)
    plain <- paste(1:3, collapse = separator)
    expect_identical(cells(quoted, plain, plain)[1, ], c("a,b;c", "two\nlines", "5\" bone"))
  }
  expect_identical(cells("a\t\"bone\tA", "b\ttooth\"\tB")[, 3], c("A", "B"))
  expect_identical(cells("\"a\" \"North Sea\"", "b 5\""), rbind(c("a", "North Sea"), c("b", "5\"")))
})

test_that("a Latin-1 id matches itself, and UTF-16 is refused", {
  columns <- "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tRen\xe9"
  vcf <- lines_in_file(columns, "1\t1\t.\tA\tC\t.\t.\t.\tGT\t0/1")
  expect_identical(sample_table(read_genotypes(vcf, lines_in_file("Ren\xe9 N")))$pop, "N")
  path <- tempfile()
  writeBin(iconv("a N", to = "UTF-16", toRaw = TRUE)[[1]], path)
  expect_error(read_table(path), "UTF-8", class = "popgeom_error_format")
})
