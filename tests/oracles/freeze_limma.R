# limma's moderated t on simulated log2 levels, which are frozen with the results. Usage: see README.md.
library(limma)
set.seed(1)

simulate <- function(genes, high, low, spread) {
  is_high <- rep(c(1, 0), c(high, low))
  noise <- matrix(rnorm(genes * (high + low)), genes) * exp(rnorm(genes, -0.5, spread))
  list(levels = round(8 + outer(rnorm(genes) * (runif(genes) < 0.4) * 2, is_high) + noise, 2), is_high = is_high)
}

cases <- list(complete = simulate(50, 7, 9, 0.6), gaps = simulate(50, 4, 5, 0.6), equal = simulate(20, 3, 3, 0))

# Scattered gaps, a gene that one group lacks, one without residual degrees of freedom, and one without variance.
levels <- cases$gaps$levels
levels[sample(length(levels), 50)] <- NA
levels[1, 1:4] <- NA
levels[2, ] <- c(7, NA, NA, NA, 9, NA, NA, NA, NA)
levels[3, ] <- rep(c(5, 6), c(4, 5))
cases$gaps$levels <- levels
# Variances that differ less than by chance, for which the prior has infinite degrees of freedom.
cases$equal$levels <- round(outer(runif(20, 0.9, 1.1), c(-1, 0, 1, -1, 0, 1)) + outer(rnorm(20), cases$equal$is_high), 2)

results <- lapply(cases, function(case) {
  fit <- suppressWarnings(eBayes(lmFit(case$levels, cbind(1, case$is_high))))
  table <- topTable(fit, coef = 2, number = Inf, sort.by = "none")
  c(case, list(log_fold_change = table$logFC, mean_level = table$AveExpr, t = table$t, df = fit$df.total,
               p = table$P.Value, q = table$adj.P.Val))
})
version <- as.character(packageVersion("limma"))
cat(jsonlite::toJSON(c(list(version = version), results), digits = I(12), na = "null", auto_unbox = TRUE), "\n", sep = "")
