# The same fits with e1071. Arguments: signature, linear levels (both CSV, with the same genes), output, tolerance.
# Prints the seconds of the fits alone.
library(e1071)
arguments <- commandArgs(trailingOnly = TRUE)
standardised <- function(values) (values - mean(values)) / sd(values)
x <- standardised(as.matrix(read.csv(arguments[1], row.names = 1)))
levels <- as.matrix(read.csv(arguments[2], row.names = 1))

deconvolve <- function(sample) {
  y <- standardised(sample)
  candidates <- sapply(c(0.25, 0.5, 0.75), function(nu) {
    model <- svm(x, y, type = "nu-regression", kernel = "linear", nu = nu, scale = FALSE, fitted = FALSE,
                 tolerance = as.numeric(arguments[4]))
    weights <- pmax(drop(crossprod(model$SV, model$coefs)), 0)
    weights / sum(weights)
  })
  candidates[, which.min(colMeans((x %*% candidates - y)^2))]
}

seconds <- system.time(fractions <- t(apply(levels, 2, deconvolve)))
write.csv(fractions, arguments[3])
cat(seconds[["elapsed"]], seconds[["user.self"]])
