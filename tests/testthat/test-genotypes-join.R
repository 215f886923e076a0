site_table <- function(n) {
  tibble::tibble(
    chr = as.character(ceiling(seq_len(n) / n * 3)), id = paste0("rs", seq_len(n)),
    cm = seq_len(n) / 100, pos = seq_len(n) * 1e4, a1 = "A", a2 = "G"
  )
}

# Some `rows` and `kept` SNPs of `counts`, with a third of the alleles swapped and a mask; and what
# a union must show of it.
random_set <- function(counts, rows, kept, ending = NULL) {
  snps <- site_table(ncol(counts))
  seen <- counts[rows, , drop = FALSE]
  swapped <- runif(ncol(counts)) < 1 / 3
  snps[swapped, c("a1", "a2")] <- snps[swapped, c("a2", "a1")]
  stored <- seen
  stored[, swapped] <- 2L - seen[, swapped]
  x <- as_genotypes(stored, sub("_.*", "", rownames(seen)), snps)
  if (!is.null(ending)) x <- read_genotypes(write_genotypes(x, tempfile(fileext = ending))[[1]])
  x$mask <- list(row = 1L, from = 20L, to = 70L)
  seen[1, 21:70] <- NA
  seen[, -kept] <- NA
  list(x = x[, kept], seen = seen)
}

counts_of_a <- function(x) {
  counts <- as.matrix(x)
  swapped <- snp_table(x)$a1 == "G"
  counts[, swapped] <- 2L - counts[, swapped]
  counts
}

test_that("unions, and unions of unions, show each set's calls through any subset", {
  withr::local_seed(1)
  for (sizes in list(c(1, 1, 1), c(32, 64, 5), c(31, 300, 97), c(3, 29, 33, 1, 70, 2, 8))) {
    counts <- random_counts(rep("A", sum(sizes)), 700, missing = 0.1)
    colnames(counts) <- site_table(700)$id
    sets <- lapply(split(seq_len(nrow(counts)), rep(seq_along(sizes), sizes)), function(rows) {
      random_set(counts, rows, sample(700, 400), list(NULL, ".bed", ".vcf")[[sample(3, 1)]])
    })
    seen <- do.call(rbind, lapply(sets, `[[`, "seen"))
    sets <- unname(lapply(sets, `[[`, "x"))
    union <- function(..., maxmem = 0) quietly(merge_genotypes(..., all = TRUE, maxmem = maxmem))
    merges <- list(do.call(union, sets), Reduce(union, sets), do.call(union, c(sets, maxmem = 1)))
    snps <- colnames(seen)[colnames(seen) %in% unlist(lapply(sets, colnames))]
    for (merged in merges) {
      expect_identical(colnames(merged), snps)
      expect_identical(sample_table(merged)$set, paste("set", rep(seq_along(sizes), sizes)))
      for (simd in simd_variants()) {
        withr::local_options(popgeom.simd = simd)
        n <- nrow(seen)
        agrees <- mapply(function(rows, snps) {
          identical(counts_of_a(merged[rows, snps]), seen[rows, snps, drop = FALSE])
        }, list(1:n, sample(n), sample(n, 3, TRUE), n), list(snps, rev(snps), snps[9:90], snps))
        expect_equal(agrees, rep(TRUE, 4))
      }
    }
  }
})

test_that("a long series of merges, of shuffled and masked merges, keeps every call", {
  withr::local_seed(4)
  counts <- random_counts(rep("A", 41), 200)
  colnames(counts) <- site_table(200)$id
  first <- random_set(counts, 1, 1:200)
  merged <- first$x
  seen <- first$seen
  for (row in seq(2, 40, 2)) {
    set <- random_set(counts, row + 0:1, sample(200, 150))
    sets <- sample(list(merged[sample(nrow(merged)), sample(200)], set$x))
    merged <- quietly(merge_genotypes(sets[[1]], sets[[2]], all = TRUE))
    seen <- rbind(seen, set$seen)
    if (row == 10) {
      merged$mask <- list(row = 2L, from = 100L, to = 120L)
      seen[rownames(merged)[[2]], 101:120] <- NA
    }
  }
  expect_identical(counts_of_a(merged)[rownames(seen), ], seen)
  expect_equal(sum(vapply(merged$stores[[1]]$parts, is_joined, NA)), 1)
})

test_that("a union tells variants apart, and loses only calls whose strand is in doubt", {
  set <- function(id, chr, pos, a1, a2) {
    snps <- tibble::tibble(chr, pos, a1, a2)
    as_genotypes(matrix(2, 1, nrow(snps), dimnames = list(id, NULL)), snps = snps)
  }
  x <- set("x", "2", 1:3, "A", c("G", "T", "G"))
  y <- set("y", paste0("chr", c(2, 2, 2, 2, 1)), c(1:4, 9), c("C", "A", "A", "A", "A"), "T")
  expect_message(merged <- merge_genotypes(x, y, all = TRUE), "Added 1 with other alleles, 2 at")
  expect_equal(snp_table(merged)$chr, c("chr1", rep("2", 5)))
  expect_equal(snp_table(merged)$pos, c(9, 1, 2, 3, 3, 4))
  expect_equal(
    unname(as.matrix(merged)), rbind(c(NA, 2, 2, 2, NA, NA), c(2, 0, NA, NA, 2, 2))
  )
  expect_equal(exclusions(merged)$reason, "A/T or C/G with the strand in doubt (set 2)")
  expect_warning(apart <- suppressMessages(merge_genotypes(x, y[, 4:5], all = TRUE)), "None of")
  expect_equal(ncol(apart), 5)
})

test_that("a union has one genetic map and one reference allele", {
  counts <- random_counts(c("A", "B"), 300)
  snps <- site_table(300)
  x <- as_genotypes(counts[1, , drop = FALSE], snps = snps)[, seq(21, 180, 2)]
  for (unit in c(1, 0.01, 0)) {
    y <- as_genotypes(counts[2, , drop = FALSE], snps = transform(snps, cm = unit * cm))
    expect_equal(snp_table(quietly(merge_genotypes(x, y, all = TRUE)))$cm, snps$cm)
  }
  expect_equal(snp_table(quietly(merge_genotypes(y, x, all = TRUE)))$cm, snps$cm)
  x$reference <- "a1"
  y$reference <- "a2"
  merged <- quietly(merge_genotypes(x, y, all = TRUE))
  expect_equal(snp_table(merged)$a1[20:21], c("G", "A"))
  expect_equal(unname(counts_of_a(merged)[2, ]), unname(counts[2, ]))
})

test_that("a merge needs only the files that it names, and never reads one that changed", {
  withr::local_seed(2)
  counts <- random_counts(rep("A", 40), 2000)
  x <- as_genotypes(counts, snps = site_table(2000))
  paths <- write_genotypes(x[-(1:4), ], tempfile(fileext = ".bed"))
  expect_no_message(held <- merge_genotypes(x[1:4, ], paths[[1]]), message = "keep") |>
    suppressMessages()
  expect_message(view <- merge_genotypes(x[1:4, ], paths[[1]], maxmem = 0), "keep") |>
    suppressMessages()
  saved <- serialize(list(held, view), NULL)
  expect_identical(as.matrix(unserialize(saved)[[2]]), as.matrix(x))
  expect_error(write_genotypes(view, paths[[1]]), class = "popgeom_error")
  write_genotypes(x[40:5, ], paths[[1]])
  expect_error(as.matrix(view), "has\\s+changed")
  unlink(paths)
  expect_error(as.matrix(unserialize(saved)[[2]]), class = "popgeom_error_file")
  expect_identical(as.matrix(unserialize(saved)[[1]]), as.matrix(x))
  expect_identical(as.matrix(view[1:4, ]), as.matrix(x[1:4, ]))
})

test_that("masks and phase pass through a merge, which can itself be masked and written", {
  x <- read_genotypes(popgeom_example("vcf"), pops = popgeom_example("samples"))
  calls <- read_ancestry(popgeom_example("msp"))
  masked <- mask_ancestry(x, calls, "Forest")
  is_query <- x$rows$id %in% masked$rows$id[masked$rows$masked]
  query <- x[is_query, ]
  panel <- x[!is_query, -(1:500)]
  union <- function(x) quietly(merge_genotypes(x, panel, all = TRUE))
  expected <- as.matrix(masked)
  expected[!masked$rows$masked, 1:500] <- NA
  before <- union(mask_ancestry(query, calls, "Forest"))
  after <- mask_ancestry(union(query), calls, "Forest")
  for (merged in list(split_haplotypes(before), after)) {
    expect_identical(as.matrix(merged)[rownames(expected), ], expected)
  }
  expect_identical(as.matrix(unmasked(before)[query$rows$id, ]), as.matrix(split_haplotypes(query)))
  written <- read_genotypes(write_genotypes(union(query), tempfile(fileext = ".vcf")))
  expect_identical(as.matrix(written), as.matrix(union(query)))
  expect_true(all(written$rows$phased))
})

test_that("workers get the same answers from a merge of a merge", {
  skip_on_cran()
  withr::local_seed(3)
  counts <- random_counts(rep(c("A", "B", "C"), 8), 3000)
  sets <- list(
    random_set(counts, 1:8, 1:3000, ".bed"), random_set(counts, 9:16, 1000:1),
    random_set(counts, 17:21, sample(3000, 2000), ".vcf"), random_set(counts, 22:24, 1:3000)
  )
  union <- function(x, y) quietly(merge_genotypes(x, y, all = TRUE, maxmem = 0))
  sets <- lapply(sets, `[[`, "x")
  masked <- replace(union(sets[[2]], sets[[3]]), "mask", list(list(row = 3L, from = 9L, to = 999L)))
  merged <- union(union(sets[[1]], masked), sets[[4]])[sample(21), -(1:30)]
  cluster <- parallel::makePSOCKcluster(2)
  withr::defer(parallel::stopCluster(cluster))
  expect_identical(quietly(f2(merged, cluster = cluster)), quietly(f2(merged)))
  expect_identical(quietly(f2(merged)), quietly(f2(in_memory(merged))))
  expect_equal(
    aspca(merged, k = 1, cluster = cluster)$variance, aspca(merged, k = 1)$variance,
    tolerance = 1e-3
  )
})

test_that("merges that were saved as copies, and as views, open", {
  saved <- function(name) readRDS(test_path("fixtures", "saved", "0.3.0", paste0(name, ".rds")))
  masked <- saved("masked")
  harbor <- as.matrix(masked[masked$rows$pop == "Harbor", ])
  others <- as.matrix(saved("genotypes")[1:4, ])
  expect_identical(as.matrix(saved("merged_copy")), rbind(harbor, others)[, 11:80])
  others[, -(11:80)] <- NA
  expect_identical(as.matrix(saved("merged")), rbind(harbor, others))
})

test_that("a merge with any one field damaged gives an error or genotypes, and never a crash", {
  withr::local_seed(8)
  counts <- random_counts(rep("A", 6), 200)
  sets <- lapply(1:3, function(i) random_set(counts, 2 * i - 1:0, sample(200, 150))$x)
  inner <- quietly(merge_genotypes(sets[1:2], all = TRUE))
  inner$mask <- list(row = 1L, from = 3L, to = 9L)
  merged <- unclass(quietly(merge_genotypes(inner, sets[[3]], all = TRUE)))
  edits <- list(function(v) v[-1], function(v) v - 2L, function(v) v + 2e9L, function(v) v + NA)
  # Each copy of `object` in which one vector of integers is edited.
  damaged <- function(object) {
    if (!is.list(object)) {
      return(if (is.integer(object)) lapply(edits, function(edit) edit(object)))
    }
    do.call(c, lapply(seq_along(object), function(i) {
      lapply(damaged(object[[i]]), function(value) {
        `oldClass<-`(replace(unclass(object), i, list(value)), oldClass(object))
      })
    }))
  }
  outcomes <- vapply(damaged(merged["stores"]), function(edited) {
    x <- structure(replace(merged, "stores", edited), class = "popgeom_genotypes")
    tryCatch(toString(dim(suppressWarnings(allele_counts(x)))), error = conditionMessage)
  }, "")
  expect_gt(sum(grepl("damaged", outcomes)), 50)
  expect_false(any(grepl("allocate", outcomes)))
})
