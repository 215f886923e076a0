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
  expect_equal(n_held(cluster), 0)
})

test_that("a cluster prunes the SNPs that one process does", {
  withr::local_seed(7)
  x <- read_genotypes(popgeom_example("vcf"))
  x <- x[, sample(ncol(x))]
  kept <- function(...) snp_table(aspca(x, k = 2, max_r2 = 0.05, ...)$genotypes)
  expect_lt(nrow(kept()), 0.9 * ncol(x))
  expect_identical(kept(cluster = local_cluster()), kept())
})

test_that("a worker gets its own records and tracts, and no record twice", {
  withr::local_seed(2)
  cluster <- local_cluster()
  sent <- local_sent_records(piece_bytes = 1000)
  x <- masked_grid(n_snps = 900)$x
  store <- x$stores[[1]]
  x$stores <- lapply(0:2, function(third) {
    modifyList(store, list(n_records = 300L, offset = 300 * third * store$stride))
  })
  passes <- list(
    list(c(20:10, 250:400), 401:880), list(c(10, 400), 500:600), list(5:420, 890:421), list(3)
  )
  make_passes <- function(x, passes, cluster) {
    lapply(passes, function(shards) {
      parts <- split_genotypes(x, shards, cluster)
      on_shards(cluster, lapply(parts, list), function(part) {
        .Call(C_unpack_matrix, core_job(NULL), list(
          source = block_source(part[[1]]), n_rows = nrow(x), ploidy = row_ploidy(x$rows)
        ))
      })
    })
  }
  environment(make_passes) <- asNamespace("popgeom") # so that it counts as one call
  expected <- lapply(passes, lapply, function(snps) unname(as.matrix(x)[, snps, drop = FALSE]))
  expect_identical(make_passes(x, passes, cluster), expected)
  expect_equal(sort(sent()), sort(c(3, 5:420, 401:890)))
  expect_equal(n_held(cluster), 0)
})

test_that("a call sends each record once, and a cache only to workers that can't see it", {
  cluster <- local_cluster()
  sent <- local_sent_records(piece_bytes = 2^16)
  read <- function(...) read_genotypes(popgeom_example("vcf"), popgeom_example("samples"), ...)
  fit <- function(x, ...) aspca(x, k = 2, minmaf = 0.05, weights = "population", ...)$scores
  x <- read()
  expected <- list(fit = fit(x), f4 = quietly(f4(x, allsnps = FALSE)))
  expect_sent <- function(x, times) {
    expect_equal(fit(x, cluster = cluster), expected$fit, tolerance = 1e-5)
    expect_equal(length(sent()) / ncol(x), times, tolerance = 0.03)
    expect_identical(quietly(f4(x, allsnps = FALSE, cluster = cluster)), expected$f4)
    expect_equal(length(sent()) / ncol(x), times, tolerance = 0.03)
  }
  expect_sent(x, times = 1)
  expect_sent(read(maxmem = 0), times = 0)
  local_replaced(can_see = is.null)
  expect_sent(read(maxmem = 0), times = 1)
  expect_equal(n_held(cluster), 0)
})

test_that("workers let go after an error or an interrupt, and before an enclosing call goes on", {
  cluster <- local_cluster()
  x <- read_genotypes(popgeom_example("vcf"), popgeom_example("samples"))
  inner <- function() {
    on.exit(expect_equal(n_held(cluster), 0))
    quietly(f2_from_geno(x, cluster = cluster))
  }
  f2(inner())
  for (end in list(function() stop("ended"), rlang::interrupt)) {
    local_replaced(pca_loadings = function(...) {
      expect_equal(n_held(cluster), 4) # a piece and a shard on each
      end()
    })
    tryCatch(aspca(x, k = 2, cluster = cluster), error = identity, interrupt = identity)
    expect_equal(n_held(cluster), 0)
  }
})

test_that("a cluster may hand out calls in any order or twice, and refuse to be subset", {
  withr::local_seed(5)
  cluster <- local_cluster()
  x <- masked_grid(n_snps = 600)$x
  registerS3method("[", "rigid_cluster", .subset)
  in_order <- exchange
  local_replaced(exchange = function(lease, ...) {
    order <- sample(2, replace = stats::runif(1) < 0.3)
    lease$cluster <- structure(cluster[order], class = c("rigid_cluster", "cluster"))
    in_order(lease, ...)
  })
  for (snps in list(1:600, 1)) {
    expect_equal(
      aspca(x[, snps], k = 1, cluster = cluster)$loadings, aspca(x[, snps], k = 1)$loadings,
      tolerance = 1e-5
    )
  }
  expect_identical(quietly(f2(x, cluster = cluster)), quietly(f2(x)))
  expect_equal(n_held(cluster), 0)

  count_calls <- function(part) assign("calls", get0("calls", globalenv(), ifnotfound = 0) + 1, 1)
  environment(count_calls) <- globalenv()
  for (calls in 1:30) counts <- on_shards(cluster, list(NULL, NULL), count_calls)
  expect_equal(counts, list(30, 30))
})

test_that("a failing or interrupted worker gives a clear error", {
  withr::local_seed(3)
  cluster <- local_cluster()
  x <- masked_grid(n_snps = 300)$x
  expect_error(aspca(x, cluster = 2), "cluster of the parallel package")
  expect_error(on_shards(cluster, list(1, "a"), sqrt), "Worker 2 failed")
  expect_equal(on_shards(cluster, list(1, 4), sqrt), list(1, 2))

  expect_error(check_versions(c(getNamespaceVersion("popgeom"), "none")), "Worker 2 answered: none")
  # This is how mirai's clusters go on after a death.
  expect_error(aspca(x, cluster = cluster[c(1, 1)]), "stopped answering")

  # What an interrupt leaves behind: a call whose answer nobody read.
  asNamespace("parallel")$sendCall(cluster[[1]], sqrt, list(9))
  expect_error(aspca(x, cluster = cluster[1]), "interrupted call", class = "popgeom_error_cluster")
})

test_that("a death in mid-fit is an error, and the other workers let go", {
  withr::local_seed(6)
  cluster <- local_cluster()
  victim <- parallel::clusterCall(cluster[1], Sys.getpid)[[1]]
  folder <- parallel::clusterCall(cluster[2], tempdir)[[1]]
  ask <- ask_pca_shards
  local_replaced(ask_pca_shards = function(...) {
    expect_length(list.files(folder), 1)
    tools::pskill(victim)
    ask(...)
  })
  x <- masked_grid(n_snps = 300)$x
  expect_error(aspca(x, cluster = cluster), "stopped answering", class = "popgeom_error_cluster")
  parallel::clusterCall(cluster[2], Sys.getpid) # It answers only once it has let go.
  expect_length(list.files(folder), 0)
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

test_that("a forked child knows that it is one, even if it is the first to load popgeom", {
  skip_on_os(c("windows", "mac", "solaris"))
  expect_false(was_forked())
  loaded_in_child <- parallel::mcparallel({
    note_threaded_process()
    withr::with_options(list(popgeom.threads = 2), thread_count())
  })
  expect_identical(parallel::mccollect(loaded_in_child)[[1]], 1L)
})
