# Bias and error of F-statistics read from the PCs of an aspca() fit, beside the direct estimates:
# the table in ?pc_f2. From the package's root: Rscript bench/pc-statistics.R
library(popgeom)
source("tests/testthat/helper-geometry.R")
set.seed(1)

one_simulation <- function(missing) {
  frequencies <- tree_frequencies(20000)
  genotypes <- sampled_genotypes(frequencies, 10, missing)
  fit <- aspca(genotypes, k = 10)
  lapply(2:4, function(order) {
    from_pcs <- list(pc_f2, pc_f3, pc_f4)[[order - 1]](fit, k = 10)
    ends <- unname(as.list(from_pcs)[list(c(1, 2, 1, 2), c(1, 2, 1, 3), 1:4)[[order - 1]]])
    truth <- do.call(slow_products, c(list(frequencies), ends)) / ncol(frequencies)
    # The sign of F4 is arbitrary, so its bias is measured away from zero.
    direction <- if (order == 4) sign(truth) else 1
    errors <- 1000 * direction * (cbind(from_pcs$est, from_pcs$approx) - truth)
    data.frame(
      missing, statistic = paste0("F", order), from = c("direct", "PCs"),
      bias = colMeans(errors), mse = colMeans(errors^2)
    )
  })
}

runs <- suppressMessages(lapply(rep(c(0, 0.5, 0.9), each = 4), one_simulation))
runs <- do.call(rbind, unlist(runs, recursive = FALSE))
means <- aggregate(cbind(bias, mse) ~ from + statistic + missing, runs, mean)
print(transform(means, bias = round(bias, 1), rmse = signif(sqrt(mse), 2), mse = NULL))
