# The names of F-statistics. `pops` has a vector of populations for each place in the statistic.

# Such as "F3(X; Sardinian, Finnish)".
statistic_names <- function(pops, symbol = paste0("F", length(pops))) {
  places <- c("%s, %s", "%s; %s, %s", "%s, %s; %s, %s", "%s, %s; %s, %s, %s")[[length(pops) - 1]]
  do.call(sprintf, c(paste0("%s(", places, ")"), symbol, unname(as.list(pops))))
}

# What the rows of `pops` have in common, with X, Y, ... for the columns that vary.
family_name <- function(pops, varies = which(varying_columns(pops)), ...) {
  shared <- lapply(pops, `[`, 1)
  shared[varies] <- place_letters[seq_along(varies)]
  statistic_names(shared, ...)
}

place_letters <- c("X", "Y", "Z", "W", "V")

# What tells the rows of `pops` apart: the one column that varies, or else the whole statistic.
member_names <- function(pops) {
  varies <- varying_columns(pops)
  if (sum(varies) == 1) pops[[which(varies)]] else statistic_names(pops)
}

varying_columns <- function(pops) vapply(pops, function(pop) any(pop != pop[1]), TRUE)

pop_columns <- function(frame) as.list(frame)[intersect(paste0("pop", 1:4), names(frame))]
