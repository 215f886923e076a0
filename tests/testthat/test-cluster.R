test_that("a fit on a cluster agrees with a local one, from memory and from files", {
  withr::local_seed(1)
  cluster <- local_cluster()
  x <- masked_grid(n_snps = 5000)$x
  for (method in c("regularized", "pcamask")) {
    local <- aspca(x, k = 2, method = method, min_fraction = 0.3)
    shared <- aspca(x, k = 2, method = method, min_fraction = 0.3, cluster = cluster)
    expect_equal(shared$scores, local$scores, tolerance = 1e-5)
    expect_equal(shared$loadings, local$loadings, tolerance = 1e-5)
    expect_identical(shared$rows, local$rows)
  }
  path <- popgeom_example("plink")
  shared <- aspca(path, k = 3, cluster = cluster)
  expect_equal(shared$scores, aspca(path, k = 3)$scores, tolerance = 1e-5)
  held <- parallel::clusterEvalQ(cluster, is.null(asNamespace("popgeom")$process$shard))
  expect_true(all(unlist(held)))
})

test_that("a worker gets its own records and tracts, and no others", {
  withr::local_seed(2)
  x <- masked_grid(n_snps = 900)$x
  store <- x$stores[[1]]
  x$stores <- lapply(0:2, function(third) {
    modifyList(store, list(n_records = 300L, offset = 300 * third * store$stride))
  })
  x <- select_genotypes(x, snps = c(20:10, 250:880))
  shards <- snp_shards(ncol(x), 1:4)
  parts <- split_genotypes(x, shards, cluster = 1:4)
  for (i in seq_along(parts)) {
    parts[[i]]$snps <- x$snps[shards[[i]], ]
    expect_identical(as.matrix(parts[[i]]), as.matrix(x)[, shards[[i]]])
  }
  sent <- sum(lengths(lapply(parts[[3]]$stores, `[[`, "bytes")))
  expect_equal(sent, length(shards[[3]]) * store$stride)
})

test_that("a failing, interrupted or dead worker gives a clear error", {
  withr::local_seed(3)
  cluster <- local_cluster()
  x <- masked_grid(n_snps = 300)$x
  expect_error(aspca(x, cluster = 2), "cluster of the parallel package")
  expect_error(on_shards(cluster, list(1, "a"), sqrt), "Worker 2 failed")
  expect_equal(on_shards(cluster, list(1, 4), sqrt), list(1, 2))

  # What an interrupt leaves behind: a call whose answer nobody read.
  asNamespace("parallel")$sendCall(cluster[[1]], sqrt, list(9))
  expect_error(aspca(x, cluster = cluster[1]), "interrupted call", class = "popgeom_error_cluster")

  tools::pskill(parallel::clusterCall(cluster[2], Sys.getpid)[[1]])
  expect_error(aspca(x, cluster = cluster[2]), "stopped answering", class = "popgeom_error_cluster")
})

test_that("calls in a forked child do not hang after the parent has used threads", {
  skip_on_os("windows")
  withr::local_seed(4)
  x <- masked_grid(n_snps = 5000)$x
  expected <- aspca(x, k = 2, threads = 2)$scores
  child <- parallel::mcparallel(aspca(x, k = 2, threads = 2)$scores)
  answer <- parallel::mccollect(child, wait = FALSE, timeout = 60)
  if (is.null(answer)) tools::pskill(child$pid)
  expect_identical(answer[[1]], expected)
})
