suppressMessages(for (p in c("survival", "rms", "glmnet", "pROC", "riskRegression")) library(p, character.only = TRUE))
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
d$months <- round(d$time / 30.4375)
d$high <- d$pnodes > 3
d$probability <- 1 - exp(-0.25 - 0.05 * d$pnodes)
y <- Surv(d$months, d$cens)
out <- list(versions = sapply(c("survival", "rms", "glmnet", "pROC", "riskRegression"),
                              function(p) as.character(packageVersion(p)), simplify = FALSE))

out$harrell_c <- concordance(y ~ d$pnodes, reverse = TRUE)$concordance
out$uno_c <- concordance(y ~ d$pnodes, reverse = TRUE, timewt = "n/G2", ymax = 60)$concordance

km <- survfit(y ~ d$tgrade, conf.type = "log-log")
at36 <- summary(km, times = 36)
out$km_at_36 <- cbind(at36$surv, at36$lower, at36$upper)
out$km_medians <- unname(summary(km)$table[, c("median", "0.95LCL", "0.95UCL")])
out$follow_up <- unname(summary(survfit(Surv(d$months, 1 - d$cens) ~ 1, conf.type = "log-log"))$table[7:9])
out$logrank_p <- pchisq(survdiff(y ~ d$tgrade)$chisq, 2, lower.tail = FALSE)

tight <- coxph.control(eps = 1e-11)
fit <- coxph(y ~ tgrade + pnodes + age, d, control = tight)
out$cox <- unname(summary(fit)$coefficients[, c("coef", "se(coef)", "Pr(>|z|)")])
out$cox_concordance <- fit$concordance[["concordance"]]
out$zph_p <- unname(cox.zph(fit)$table[, "p"])
lr <- function(small, large) anova(coxph(small, d, control = tight), coxph(large, d, control = tight))[2, 4]
out$added_p <- lr(y ~ tgrade, y ~ tgrade + pnodes)
out$subgroup_interaction_p <- lr(y ~ high + tgrade, y ~ high * tgrade)
out$treatment_interaction_p <- c(lr(y ~ horTh + high, y ~ horTh * high),
                                 lr(y ~ horTh + high + tgrade + age, y ~ horTh * high + tgrade + age))
out$treatment_hr_in_high <- unname(exp(c(
  coef(coxph(Surv(months, cens) ~ horTh, d[d$high, ], control = tight)),
  coef(coxph(Surv(months, cens) ~ horTh + tgrade + age, d[d$high, ], control = tight))[1])))

model <- cph(Surv(months, cens) ~ tgrade + pnodes + age, d, x = TRUE, y = TRUE, surv = TRUE, eps = 1e-8)
out$rms_survival <- unname(survest(model, d[1:5, ], times = c(12, 36, 60), conf.int = FALSE)$surv)
ranges <- datadist(d)
ranges$limits[c("Low:prediction", "High:prediction"), c("pnodes", "age")] <- sapply(d[c("pnodes", "age")], range)
options(datadist = "ranges")
axes <- nomogram(model, pnodes = c(1, 10, 51), age = c(21, 50, 80))
out$rms_points <- lapply(axes[c("tgrade", "pnodes", "age")], function(axis) unname(axis$points))

score <- Score(list(d$probability), Hist(months, cens) ~ 1, data.table::copy(d), times = 36, cens.model = "km")
out$auc <- score$AUC$score$AUC
out$brier <- score$Brier$score$Brier

known <- d[d$months > 36 | d$cens == 1, ]
known$case <- known$months <= 36
curves <- lapply(known[c("pnodes", "tsize")], function(risk) roc(known$case, risk, direction = "<", quiet = TRUE))
out$plain_auc <- as.numeric(ci.auc(curves$pnodes, method = "delong"))[c(2, 1, 3)]
out$delong_p <- roc.test(curves$pnodes, curves$tsize, method = "delong")$p.value
out$rates <- unname(unlist(coords(curves$pnodes, 3.5, ret = c("sensitivity", "specificity", "precision"))))
out$wilcoxon_p <- wilcox.test(pnodes ~ case, known)$p.value
out$kruskal_p <- kruskal.test(age ~ high, d)$p.value
out$chi_squared_p <- chisq.test(d$tgrade, d$high, correct = FALSE)$p.value

# glmnet refuses a time of 0, and one more month changes no risk set.
x <- as.matrix(d[c("age", "tsize", "pnodes", "progrec", "estrec")])
cv <- cv.glmnet(x, Surv(d$months + 1, d$cens), family = "cox", foldid = seq_len(nrow(d)) %% 5 + 1, thresh = 1e-14)
out$lasso <- list(penalties = cv$lambda, coefficients = unname(as.matrix(cv$glmnet.fit$beta)),
                  deviance = cv$cvm, min = cv$lambda.min, one_se = cv$lambda.1se)

cat(jsonlite::toJSON(out, digits = I(12), auto_unbox = TRUE, na = "null"), "\n")
