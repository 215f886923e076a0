genotypes <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
tracts <- as.data.frame(read_ancestry(popgeom_example("msp")))
ids <- unique(tracts$id)
tracts$ancestry[tracts$id == ids[[1]] & tracts$ancestry == "Stone"] <- "Forest"
stone_panel <- c("Flint", "Granite", "Marble")
fit_of <- function(keep, ...) aspca(genotypes, tracts, keep, k = 2, check_phase = FALSE, ...)
fits <- list(fit_of("Forest"), fit_of("Stone", panel = stone_panel))

test_that("the plain table has everyone's fractions and mean scores", {
  got <- ancestry_table(tracts, fits, k = 2:1, covariates = FALSE)
  ancestries <- sort(unique(tracts$ancestry))
  expect_named(got, c("IID", ancestries, "Forest_PC1", "Forest_PC2", "Stone_PC1"))
  lengths <- xtabs(end - start + 1 ~ id + ancestry, tracts)[ids, ]
  expect_equal(got$Stone, unname(lengths[, "Stone"] / rowSums(lengths)))
  rows <- split(as.data.frame(fits[[2]]), ~id)[ids]
  means <- vapply(rows, function(one) weighted.mean(one$PC1 %||% NA_real_, one$fraction %||% 1), 0)
  expect_equal(got$Stone_PC1, unname(means))
  expect_identical(got$Stone_PC1[[1]], NA_real_)
})

test_that("covariates lack nobody, have full rank, and hold each ancestry's part of a trait", {
  plain <- ancestry_table(tracts, fits, covariates = FALSE)
  got <- quietly(ancestry_table(tracts, fits))
  expect_identical(got$IID, ids)
  expect_false(anyNA(got))
  expect_identical(got$Stone_PC1[[1]], 0)
  design <- cbind(1, as.matrix(got[-1]))
  expect_identical(qr(design)$rank, ncol(design))
  trait <- with(plain, Forest * (2 + 30 * Forest_PC1) + Stone * (1 - 20 * Stone_PC2))
  trait[[1]] <- with(plain[1, ], Forest * (2 + 30 * Forest_PC1))
  known <- !is.na(trait)
  expect_gt(mean(known), 0.9)
  expect_lt(max(abs(qr.resid(qr(design[known, ]), trait[known]))), 1e-10)
})

test_that("someone who has an ancestry but no score is named", {
  most <- with(ancestry_table(tracts, covariates = FALSE), IID[which.max(Stone)])
  fit <- fit_of("Stone", panel = stone_panel, exclude = most)
  expect_message(got <- ancestry_table(tracts, fit), most)
  expect_identical(got$Stone_PC1[got$IID == most], 0)
})

test_that("family ids come from PLINK's own file", {
  fam <- withr::local_tempfile(lines = paste0("f", 2:0, " ", c(ids[2:1], "other"), " 0 0 1 -9"))
  expect_message(got <- ancestry_table(tracts, fam = fam), "without calls.*other")
  expect_identical(as.list(got[1:3, 1:2]), list(FID = c("f1", "f2", "0"), IID = ids[1:3]))
  psam <- withr::local_tempfile(lines = c("#IID\tSEX", paste0(ids, "\t1")), fileext = ".psam")
  expect_identical(unique(ancestry_table(tracts, fam = psam)$FID), "0")
  writeLines(paste0("f", 1:2, " ", ids[[1]], " 0 0 1 -9"), fam)
  expect_error(ancestry_table(tracts, fam = fam), "It repeats")
})

test_that("fits must be masked, distinct, and know their ancestry", {
  expect_error(ancestry_table(tracts, aspca(genotypes, k = 2)), "no masked rows")
  expect_error(ancestry_table(tracts, fits[c(1, 1)]), "more than one fit")
  expect_error(ancestry_table(transform(tracts, id = paste0("x", id)), fits), "The calls lack")
  saved <- function(name) readRDS(test_path("fixtures", "saved", "0.1.0", paste0(name, ".rds")))
  expect_error(ancestry_table(saved("calls"), saved("aspca")), "does not know its ancestry")
  expect_false(anyNA(ancestry_table(saved("calls"), list(Forest = saved("aspca")))$Forest_PC2))
})

test_that("shares by chromosome are those of the tracts", {
  got <- summary(as_ancestry(tracts), by = "chromosome")
  shares <- proportions(xtabs(end - start + 1 ~ id + chr + ancestry, tracts), 1:2)
  expect_identical(nrow(got), length(shares))
  expect_equal(got$share, c(shares[as.matrix(got[c("id", "chr", "ancestry")])]))
})

test_that("PCs that are absent, shared or doubtful are named, and a wrong name is refused", {
  expect_message(ancestry_table(tracts, fits[1], k = 5), "there is no PC3")
  fit <- replace(fits[[1]], "kind", list(c("structure", "missingness")))
  expect_message(ancestry_table(tracts, fit), "PC2 is tied to missing calls or miscalled tracts")
  expect_error(ancestry_table(tracts, list(Stone = fit)), 'it is of "Forest"')
  fit$genotypes$rows$kept[fit$genotypes$rows$pop == "Market"] <- "Stone"
  expect_match(capture_messages(ancestry_table(tracts, fit)), "share their axes", all = FALSE)
})
