example_table <- function() {
  table <- utils::read.delim(popgeom_example("samples"))
  table$age <- seq_len(nrow(table))
  table
}

with_table <- function(table = example_table()) read_genotypes(popgeom_example("plink"), table)

test_that("a file's columns get their types, and missing values are NA", {
  x <- as_genotypes(rbind(a = 0:2, b = 2:0, c = c(1, 1, 1)))
  long <- "Date mean in BP in years before 1950 CE [OxCal mu for a direct radiocarbon date]"
  path <- withr::local_tempfile(fileext = ".anno", lines = c(
    paste0("Genetic ID (suffixes: \".DG\" is diploid)\tGroup ID\t", long, "\tLat.\tY hg\tcode\tUDG",
           "\tcontinent\tdepth\treads"),
    "c\tB\t..\t-1.5\tn/a\t007\tTRUE\tNA\t0,5\t1,234",
    "z\tB\t1\t2\tR1b\t1\t\tAF\t2\t1",
    "a\tA\t4500\t..\tI2\t12\tfalse\tEU\t1,25\t5,000",
    "b\tA\t0\t48.25\t..\t\tNA\tEU\t\t7"
  ))
  got <- sample_table(label_samples(x, path))
  expect_identical(got$pop, c("A", "A", "B"))
  expect_identical(as.list(got[-(1:5)]), stats::setNames(list(
    c(4500L, 0L, NA), c(NA, 48.25, -1.5), c("I2", NA, NA), c("12", NA, "007"), c(FALSE, NA, TRUE),
    c("EU", "EU", "NA"), c(1.25, NA, 0.5), c("5,000", "7", "1,234")
  ), c(long, "Lat.", "Y hg", "code", "UDG", "continent", "depth", "reads")))
  expect_identical(rownames(subset(label_samples(x, path), `Date mean` > 100)), "a")
  expect_identical(rownames(subset(label_samples(x, path), date < 100 & lat > 0)), "b")
})

test_that("separators of thousands are read where the column shows what they are", {
  for (text in c("1,021.25|4.5", "1.021,25|4,5", "1 021,25|4,5", "1\u00a0021.25|45e-1")) {
    expect_identical(typed_column(strsplit(text, "|", fixed = TRUE)[[1]]), c(1021.25, 4.5))
  }
  expect_identical(typed_column(c("1,233,013", "37,000", "12")), c(1233013L, 37000L, 12L))
  expect_identical(typed_column(c("1.234", "2")), c(1.234, 2))
  for (text in list("1,234", c("1,5", "2.5"), "1,2,3", "0x1A", "1234567890123456789")) {
    expect_identical(typed_column(text), text)
  }
})

test_that("a data frame's columns keep their types, and none is lost to a name of ours", {
  x <- as_genotypes(rbind(a = 0:2, b = 2:0))
  table <- data.frame(
    sample = c("b", "a"), region = c("N", "S"), pop = c("p", "q"), id = 8:9, PC1 = c(0.1, 0.2),
    meta_id = c("u", "v"), day = as.Date("2020-01-01") + 0:1, site = factor(c("y", "x")),
    age = c("..", "30")
  )
  table$notes <- list(1:2, "z")
  table$place <- cbind(1:2, 3:4)
  got <- sample_table(label_samples(x, table, pop_col = "region"))
  expect_identical(got$pop, c("S", "N"))
  expect_identical(as.list(got[-(1:5)]), list(
    meta_pop = c("q", "p"), meta_id_1 = 9:8, meta_PC1 = c(0.2, 0.1), meta_id = c("v", "u"),
    day = table$day[2:1], site = table$site[2:1], age = c(30L, NA), notes = table$notes[2:1],
    place = table$place[2:1, ]
  ))
})

test_that("a later table adds columns and replaces values, and a repeated row keeps what agrees", {
  x <- as_genotypes(rbind(a = 0:2, b = 2:0))
  x <- label_samples(x, data.frame(id = c("a", "b"), pop = "P", age = 1:2))
  more <- data.frame(id = "b", age = 7.5, site = "Cave", library = c("L1", "L2"))
  got <- sample_table(label_samples(x, more, pop_col = FALSE))
  expect_identical(as.list(got[c("pop", "age", "site", "library")]), list(
    pop = c("P", "P"), age = c(1, 7.5), site = c(NA, "Cave"), library = rep(NA_character_, 2)
  ))
})

test_that("a .psam keeps the columns that say something", {
  path <- withr::local_tempfile(lines = c(
    "#IID\tPAT\tSEX\tSuperPop\tPopulation\tBMI", "a\t0\t2\tAFR\tASW\t-9", "b\t0\t0\tNONE\tCEU\t21.5"
  ))
  expected <- list(SEX = c(2L, NA), SuperPop = c("AFR", NA), BMI = c(NA, 21.5))
  expect_identical(as.list(read_sample_file(path, "psam")$metadata), expected)
  writeLines(c("# A remark", readLines(path)), path)
  expect_identical(as.list(read_sample_file(path, "psam")$metadata), expected)
  writeLines(sub("#IID", "#iid", readLines(path)), path)
  expect_identical(read_sample_file(path, "psam")$pop, c("ASW", "CEU"))
})

test_that("samples are selected and relabelled by a column", {
  table <- example_table()
  x <- with_table()
  limit <- 20
  chosen <- subset(x, region == "Forest" & age < limit)
  expect_identical(rownames(chosen), table$id[table$region == "Forest" & table$age < 20])
  expect_identical(nrow(subset(x, ifelse(age > 3, NA, TRUE))), 3L)
  expect_error(subset(x, regoin == "Forest"), "Did you mean \"region\"")
  expect_error(subset(x, age), "TRUE or FALSE")

  by_region <- label_samples(x, "region")
  expect_identical(sample_table(by_region)$pop, table$region)
  expect_identical(sample_table(label_samples(by_region, "former_pop"))$pop, table$pop)
  expect_identical(label_samples(x, pop_col = "reg"), by_region)
  expect_identical(unique(sample_table(label_samples(x, "Stone", pop_col = "region"))$pop), "Stone")
  expect_identical(label_samples(x, pop_col = "pop"), x)
  expect_setequal(f2_pca(x, "region")$rows$pop, table$region)
})

test_that("a merge has the columns of every set", {
  x <- with_table()
  other <- read_genotypes(popgeom_example("plink"))[4:5, ]
  other <- label_samples(other, data.frame(id = rownames(other), age = "old"), pop_col = FALSE)
  bare <- read_genotypes(popgeom_example("plink"))[6, ]
  got <- sample_table(suppressMessages(merge_genotypes(bare, x[1:2, ], other)))
  expect_identical(got$age, c(NA, "1", "2", "old", "old"))
  expect_identical(got$region, c(NA, example_table()$region[1:2], NA, NA))
})

test_that("every frame of scores has the metadata, and a population what its members share", {
  table <- example_table()
  age_of <- function(id) table$age[match(id, table$id)]
  region_of <- function(pop) table$region[match(pop, table$pop)]
  for (rows in c("haplotype", "individual")) {
    fit <- aspca(popgeom_example("vcf"), popgeom_example("msp"), "Forest", table, 2, rows = rows)
    turned <- rotate_pca(fit, "Alder", "Fir")
    frames <- list(as.data.frame(fit), as.data.frame(turned), predict(turned, rows = rows))
    for (frame in frames) expect_identical(frame$age, age_of(frame$id))
  }
  x <- with_table()
  pca <- f2_pca(x)
  frames <- list(
    predict(fit, rows = "population"), as.data.frame(pca), predict(pca, x, "Harbor"),
    as.data.frame(rotate_pca(pca, "Alder", "Fir"))
  )
  for (frame in frames) {
    expect_identical(frame$region, region_of(frame$pop))
    expect_identical(frame$age, rep(NA_integer_, nrow(frame)))
  }
  people <- as.data.frame(f2_pca(x[1:30, ], individuals = TRUE))
  expect_identical(people$age, age_of(people$pop))
  bare <- predict(fit, popgeom_example("plink"))
  expect_named(bare, names(as.data.frame(fit)))
})

test_that("a misspelt name gets the nearest known one", {
  known <- c("French", "Basque", "I0001.SG", "{odd}", NA)
  expect_error(match_known("frnech", known, "population"), "Did you mean \"French\"[?]")
  expect_error(match_known("I0001", known, "sample"), "Did you mean \"I0001.SG\"[?]")
  expect_error(match_known("{od}", known, "sample"), "Did you mean \"{odd}\"", fixed = TRUE)
  expect_error(match_known("CUE", c("CEU", "CHB"), "population"), "Did you mean \"CEU\"[?]")
  expect_null(did_you_mean("Yoruba", known))
})

test_that("a lone column of measurements or dates never becomes the populations", {
  x <- with_table()[1:4, ]
  table <- function(...) data.frame(id = rownames(x), ...)
  measures <- list(1:4, 1:4 * 10.5, Sys.Date() + 1:4, c("1,5", "2", "3", "present"), 1:4 > 2)
  for (age in measures) expect_error(label_samples(x, table(age)), "pop_col = FALSE")
  file <- function(values) {
    withr::local_tempfile(lines = paste(rownames(x), values), .local_envir = parent.frame())
  }
  expect_error(label_samples(x, file(1:4 * 1000)), "Can't tell which column")
  for (pops in list(file(c(1, 1, 2, 2)), table(cluster = c(1, 1, 2, 2)))) {
    expect_identical(label_samples(x, pops)$rows$pop, c("1", "1", "2", "2"))
  }
  expect_identical(label_samples(x, table(site = "Cave"))$rows$pop, rep("Cave", 4))
  expect_identical(typed_column(c("1E5", "2E3")), c("1E5", "2E3"))
  expect_identical(typed_column(c("1E+05", "2.5E3")), c(1e5, 2500))
})

test_that("a column that turns into text says so, and is not compared with a number", {
  x <- read_genotypes(popgeom_example("plink"))
  aged <- function(x, age) label_samples(x, data.frame(id = rownames(x), age), pop_col = FALSE)
  sets <- list(aged(x[1:2, ], c(600, 1000)), aged(x[3, ], "present"))
  quietly(expect_message(merged <- merge_genotypes(sets), "\"age\" is now text"))
  expect_error(subset(merged, age > 500), "such as \"present\"")
  expect_error(subset(merged, 500 <= age), "Can't compare text")
  expect_identical(nrow(subset(aged(merged, c(600, 1000, 0)), age > 500)), 2L)
})

test_that("a variable never silently stands in for a column", {
  x <- with_table()
  reg <- "Forest"
  expect_error(subset(x, reg == "Forest" & age > 0), "your variable or the column \"region\"")
  expect_identical(subset(x, region == .env$reg), subset(x, region == "Forest"))
  limit <- 3
  expect_error(subset(x, limit > 0), "TRUE or FALSE for each")
  expect_message(subset(x, pop == "Aldr"), "Did you mean \"Alder\"")
})

test_that("populations are renamed and joined, and a column is named by its start", {
  x <- with_table()
  pops <- x$rows$pop
  joined <- sample_table(label_samples(x, c(Alder = "Wood", Birch = "Wood")))
  expect_identical(joined$pop, replace(pops, pops %in% c("Alder", "Birch"), "Wood"))
  expect_identical(joined$former_pop, pops)
  expect_identical(label_samples(x, c(Alder = "Fir"))$rows$pop, sub("Alder", "Fir", pops))
  expect_setequal(label_samples(x, c(Fir = "Fir", outgroup = "Elm"))$rows$pop, c("Fir", "Elm"))
  expect_error(label_samples(x, c(Aldr = "Wood")), "Did you mean \"Alder\"")
  expect_error(label_samples(x, c(Aldr = "Wood", Fir = "Wood")), "Did you mean \"Alder\"")
  expect_error(label_samples(x, c(Fir = "A", Fir = "B")), "two new names")
  expect_identical(label_samples(x, "reg"), label_samples(x, "region"))

  long <- paste("SNPs hit on autosomal targets (computed on", c("1240k", "HO"), "set)")
  expect_error(match_column("SNPs hit", long), "1240k\\s+set.*HO\\s+set")
  expect_error(match_column("SNSP hit", long), "autosomal ta...", fixed = TRUE)
})
