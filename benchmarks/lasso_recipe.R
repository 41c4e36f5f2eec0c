# The morphology paper's recipe for every k-th held-out patient. Prints the folds run and their seconds.
suppressMessages({ library(survival); library(glmnet) })
arguments <- commandArgs(TRUE)
clinical <- read.csv(file.path(arguments[1], "clinical.csv"))
x <- as.matrix(read.csv(file.path(arguments[1], "image_features.csv"), row.names = 1))[clinical$pid, ]
y <- Surv(clinical$time, clinical$death)
held_out <- seq(1, nrow(x), by = as.integer(arguments[2]))
set.seed(0)
seconds <- system.time(for (i in held_out) {
  p <- apply(x[-i, ], 2, function(values) {
    low <- values < median(values)
    if (any(low)) pchisq(survdiff(y[-i] ~ low)$chisq, 1, lower.tail = FALSE) else 1
  })
  fit <- cv.glmnet(x[-i, p < 0.05], y[-i], family = "cox", nfolds = 10)
  predict(fit, x[i, p < 0.05, drop = FALSE], s = "lambda.min")
})[["elapsed"]]
cat(length(held_out), seconds, nrow(x))
