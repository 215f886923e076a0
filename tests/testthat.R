library(testthat)
library(popgeom)

test_check("popgeom")
