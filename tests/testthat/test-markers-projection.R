# Mutations make haplotypes that few rows have.
with_mutations <- function(alleles, share) abs(alleles - (runif(length(alleles)) < share))

test_that("a new row is pulled by the fitted carriers of its haplotypes, as if it were one more", {
  withr::local_seed(1)
  # Past 1,000 rows, the haplotypes of the reserve have several carriers.
  for (n in c(60, 1200)) {
    pops <- rep(c("A", "B"), n / 4 + 10)
    alleles <- with_mutations(linked_alleles(pops, 100, drift = 0.1), 0.002)
    x <- phased_rows(alleles, pops)
    old <- seq_len(n)
    fit <- aspca(x[old, ], k = 1, markers = "haplotypes", robust = FALSE)
    fewest <- max(2, ceiling(n / 500))
    sizes <- fit$windows$sizes
    by_window <- lapply(split(fit$windows$snps, rep(seq_along(sizes), sizes)), function(snps) {
      text <- do.call(paste0, as.data.frame(alleles[, snps]))
      count <- c(table(text[old]))[text[-old]]
      pull <- tapply(fit$scores[, 1], text[old], sum)[text[-old]] / (count + 1)
      replace(pull, which(count + 1 < fewest), NA)
    })
    twin <- rowMeans(do.call(cbind, by_window), na.rm = TRUE)
    placed <- predict(fit, x[-old, ], correct = FALSE)$PC1
    # Within populations, so that only the noise is compared.
    pop <- x$rows$pop[-old]
    expect_gt(cor(placed - stats::ave(placed, pop), twin - stats::ave(twin, pop)), 0.99)
  }
})

test_that("new rows of more diverse populations are placed where their fitted rows are", {
  withr::local_seed(2)
  pops <- rep(c("A", "B", "C"), 30)
  n_segments <- 600
  diverse <- linked_alleles(rep(c("B", "C"), 30), n_segments, drift = 0.02)
  alleles <- diverse[rep(1:120, length.out = 180), ]
  is_narrow <- rep(pops == "A", each = 2)
  alleles[!is_narrow, ] <- diverse
  alleles[is_narrow, ] <- do.call(cbind, lapply(seq_len(n_segments), function(segment) {
    diverse[sample(sample(120, 3), 60, TRUE), 12 * (segment - 1) + 1:12]
  }))
  x <- phased_rows(alleles, pops)
  fit <- aspca(x[1:120, ], k = 2, markers = "haplotypes")
  gap <- function(frame) diff(tapply(frame$PC2, frame$pop, mean)[c("B", "C")])
  expect_equal(gap(predict(fit, x[121:180, ])), gap(as.data.frame(fit)), tolerance = 0.1)
})

test_that("a masked row has the same score and error alone as beside rows with every window", {
  withr::local_seed(5)
  pops <- rep(c("A", "B"), 22)
  x <- phased_rows(with_mutations(linked_alleles(pops, 200, drift = 0.1), 0.005), pops)
  fit <- aspca(x[1:80, ], k = 1, markers = "haplotypes")
  new <- x[81:88, ]
  new$mask <- list(row = c(1L, 1L, 2L), from = c(0L, 1500L, 0L), to = c(700L, 2400L, 2400L))
  new$rows$masked[1:2] <- TRUE
  place <- function(rows) predict(fit, new[rows, ], se = TRUE)[c("PC1", "se_PC1")]
  expect_equal(place(1), place(1:8)[1, ], ignore_attr = TRUE, tolerance = 1e-4)
  expect_true(is.na(place(2)$PC1))
})

test_that("a damaged reserve is an error", {
  withr::local_seed(4)
  pops <- rep(c("A", "B"), 10)
  x <- phased_rows(with_mutations(linked_alleles(pops, 40), 0.01), pops)
  fit <- aspca(x, k = 1, markers = "haplotypes")
  fit$windows$reserve$points[[1]] <- 41L
  expect_error(predict(fit, x), "damaged", class = "popgeom_error_data")
})

test_that("rows that aspca() projects get the scores and errors that predict() gives", {
  withr::local_seed(3)
  pops <- rep(c("A", "B", "new"), 20)
  x <- phased_rows(with_mutations(linked_alleles(pops, 200, drift = 0.1), 0.005), pops)
  fit <- aspca(x, k = 1, markers = "haplotypes", axes = c("A", "B"), se = TRUE)
  is_new <- x$rows$pop == "new"
  expect_equal(
    as.data.frame(fit)[is_new, c("PC1", "se_PC1")],
    predict(fit, x[is_new, ], se = TRUE)[c("PC1", "se_PC1")],
    ignore_attr = TRUE, tolerance = 1e-4
  )
})
