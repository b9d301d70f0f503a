# R's answers on the tests' simulated data. make.py runs this.
# From Debian: r-cran-{brglm2,car,glmnet,jsonlite,proc,quantreg,rms,sandwich}
suppressMessages({library(splines); library(jsonlite)})
paths <- commandArgs(TRUE)
d <- read.csv(paths[1], stringsAsFactors = TRUE)
later <- read.csv(paths[2], stringsAsFactors = TRUE)
out <- list()
expect <- function(name, spec, ...) out[[name]] <<- list(spec = spec, tables = list(...))
df <- function(...) data.frame(..., row.names = NULL)

loglog <- structure(list(name = "loglog", linkfun = function(p) -log(-log(p)), linkinv = function(e) exp(-exp(-e)),
  mu.eta = function(e) exp(-e - exp(-e)), valideta = function(e) TRUE), class = "link-glm")
ml <- function(f, data = d, link = "logit", start = NULL) {
  family <- if (link == "loglog") binomial(loglog) else binomial(link)
  for (again in 1:12) {
    m <- do.call(glm, list(as.formula(f), family, data, start = start, control = glm.control(1e-13, 300)))
    start <- replace(coef(m), is.na(coef(m)), 0)
  }
  m
}
wald <- function(m, v = vcov(m), freedom = Inf) df(name = names(coef(m)), estimate = coef(m), std_error = sqrt(diag(v)),
  low = coef(m) - qt(0.975, freedom) * sqrt(diag(v)), p_value = 2 * pt(-abs(coef(m) / sqrt(diag(v))), freedom))
likelihood <- function(m) df(parameters = m$rank, deviance = deviance(m), null_deviance = m$null.deviance, aic = AIC(m), bic = BIC(m))
lr <- function(small, large) with(anova(small, large, test = "Chisq")[2, ], df(df = Df, statistic = Deviance, p_value = `Pr(>Chi)`))
plain <- "y ~ age + dose + smoker + plan"
m <- ml(plain)

for (link in c("logit", "probit", "cloglog", "loglog", "cauchit", "log")) {
  f <- "y ~ age + smoker + plan + offset(dose / 20)"
  own <- ml(f, link = link, start = if (link == "log") c(-2, 0, 0, 0, 0))
  expect(link, list(model = list(formula = f, links = link)), coefficients = wald(own), fit = likelihood(own))
}
ls <- lm(plain, d)
expect("identity", list(model = list(formula = plain, links = "identity")), coefficients = wald(ls, sandwich::vcovHC(ls, "HC1")))
between_families <- length(unique(d$family)) - 1
expect("clusters", list(data = list(cluster = "family"), model = list(formula = plain)),
  coefficients = wald(m, sandwich::vcovCL(m, d$family, type = "HC0"), between_families))
expect("clustered identity", list(data = list(cluster = "family"), model = list(formula = plain, links = "identity")),
  coefficients = wald(ls, sandwich::vcovCL(ls, d$family, type = "HC0"), between_families))

for (right in c("plan * area", "plan:area + 0", "plan/dose", "dose %in% plan", "(plan + area + age)^2 - plan:area",
    "age:plan + age:area", "0 + age + plan + area", "plan - 1 + plan:dose", "area + (smoker + dose):plan", "(age + dose + noise)^3",
    "poly(age, 3) * smoker", "poly(dose, 2, raw = TRUE)", "ns(age, df = 4)", "ns(dose, knots = c(1, 2), Boundary.knots = c(0.5, 3))",
    "ns(visits, df = 2)", "bs(age, df = 6)", "bs(dose, knots = 1, degree = 2)", "scale(age) + scale(dose, scale = FALSE)", "cut(age, 3)",
    "cut(dose, c(-Inf, 1, Inf))", "cut(age, c(20, 40, 60, Inf), right = FALSE)", "cut(age, c(20, 50, 85), include.lowest = TRUE)",
    "relevel(plan, ref = \"Plus\")", "factor(fold)", "as.numeric(area) + I(-dose^2/2)", "I(age > 50 | smoker == 1) * dose",
    "pmin(dose, 2) + pmax(age, 40) + abs(noise) + exp(noise/3) + log(dose, 2)", "ifelse(plan %in% c(\"None\", \"Plus\"), dose, 0)",
    "I(age%%10) + I(age%/%10) + I(!smoker) + I(1e+05 * dose)", "factor(smoker, labels = c(\"no\", \"yes\")):age", "1")) {
  own <- ml(paste("y ~", right))
  expect(paste("formula", right), list(model = list(formula = paste("y ~", right))), fit = likelihood(own), coefficients = wald(own)[1:3])
}

limit <- function(j, side) {
  x <- model.matrix(m); b <- coef(m)[j]; s <- sqrt(vcov(m)[j, j])
  rise <- function(v) deviance(glm(d$y ~ 0 + x[, -j], binomial, offset = v * x[, j], control = glm.control(1e-13))) - deviance(m)
  optimize(function(v) abs(sqrt(rise(v)) - qnorm(0.975)), sort(b + side * s * c(1, 3)), tol = 1e-12)$minimum
}
expect("profile", list(model = list(formula = plain), diagnostics = list(coefficients = list(interval = "profile"))),
  coefficients = df(name = names(coef(m)), low = sapply(1:6, limit, -1), high = sapply(1:6, limit, 1)))

wide <- "y ~ age * smoker + dose * plan + area + noise + visits"
for (direction in c("backward", "forward", "both")) for (criterion in c("aic", "bic")) {
  from <- glm(if (direction == "forward") y ~ noise else as.formula(wide), binomial, d)
  own <- step(from, list(lower = ~noise, upper = as.formula(wide)), direction = direction, trace = 0, k = if (criterion == "aic") 2 else log(nrow(d)))
  expect(paste(direction, criterion), list(model = list(formula = wide, select = direction, criterion = criterion, keep = "noise")), fit = likelihood(own))
}

x <- model.matrix(as.formula(wide), d)[, -1]
for (alpha in 0:1) {
  b <- coef(glmnet::glmnet(x, d$y, "binomial", alpha = alpha, lambda = 0.01, thresh = 1e-24, maxit = 1e8))[, 1]
  penalty <- c("ridge", "lasso")[alpha + 1]
  expect(penalty, list(model = list(formula = wide, penalty = penalty, lambda = 0.01)), coefficients = df(name = names(b), estimate = b))
}
expect("lasso path", list(model = list(formula = wide, penalty = "lasso")), penalty_path = df(nonzero = 0, x = glmnet::glmnet(x, d$y, "binomial")$lambda[1]))
firth <- glm(as.formula(plain), binomial, d, method = brglm2::brglmFit, type = "AS_mean", epsilon = 1e-13)
expect("firth", list(model = list(formula = plain, penalty = "firth")), coefficients = wald(firth))

eta <- predict(m); tests <- drop1(m, test = "Chisq")[-1, ]; worst <- which.max(cooks.distance(m))
more <- function(term) lr(m, ml(paste(plain, "+", term), cbind(d, eta)))
knots <- quantile(d$age, c(0.05, 0.35, 0.65, 0.95))
crossed <- combn(c("age", "dose", "smoker", "plan"), 2, paste, collapse = ":")
screen <- do.call(rbind, lapply(crossed, more))
expect("diagnostics", list(profile = "standard", model = list(formula = plain), challengers = list(curved = list(formula = "y ~ ns(age, 3) + dose + smoker + plan"))),
  term_tests = df(model = "primary", term = rownames(tests), df = tests$Df, statistic = tests$LRT, p_value = tests$`Pr(>Chi)`),
  nested_tests = lr(m, ml("y ~ ns(age, 3) + dose + smoker + plan")),
  collinearity = df(term = rownames(car::vif(m)), gvif = car::vif(m)[, 1]),
  influence = df(row = worst, cooks_distance = cooks.distance(m)[worst], leverage = hatvalues(m)[worst]),
  fit = df(model = "primary", nagelkerke_r2 = rms::lrm(as.formula(plain), d, eps = 1e-12)$stats[["R2"]]),
  descriptives = df(variable = "age", difference = with(d, diff(tapply(age, y, mean)) / sqrt(mean(tapply(age, y, var))))),
  specification_tests = rbind(
    df(test = "link", lr(ml("y ~ eta", cbind(d, eta)), ml("y ~ eta + I(eta^2)", cbind(d, eta)))),
    df(test = "stukel", more("I(eta^2 * (eta > 0)) + I(eta^2 * (eta < 0))")),
    df(test = "spline age", more("Hmisc::rcspline.eval(age, knots)"))),
  specification_tests = df(test = paste("interaction", crossed), screen, p_holm = p.adjust(screen$p_value, "holm")))

curved <- "y ~ ns(age, df = 3) + dose * smoker + plan"; own <- ml(curved)
average <- function(to, from, scale = 1) {
  at <- function(b) scale * mean(plogis(model.matrix(terms(own), to, xlev = own$xlevels) %*% b) - plogis(model.matrix(terms(own), from, xlev = own$xlevels) %*% b))
  slope <- sapply(seq_along(coef(own)), function(j) { h <- 1e-4 * (seq_along(coef(own)) == j); (at(coef(own) + h) - at(coef(own) - h)) / 2e-4 })
  df(value = at(coef(own)), high = at(coef(own)) + qnorm(0.975) * sqrt(drop(slope %*% vcov(own) %*% slope)))
}
pair <- model.matrix(delete.response(terms(own)), df(age = c(70, 40), dose = c(2, 1), smoker = 1:0, plan = "Basic"), xlev = own$xlevels)
gap <- pair[1, ] - pair[2, ]
expect("effects", list(model = list(formula = curved), diagnostics = list(effects = list(contrasts = list(both = list(
    of = list(age = 70, dose = 2, smoker = 1), against = list(age = 40, dose = 1, smoker = 0)))))),
  marginal_effects = rbind(
    df(variable = "age", per = 10, average(transform(d, age = age + 1e-3), transform(d, age = age - 1e-3), 10 / 2e-3)),
    df(variable = "smoker", per = NA, average(transform(d, smoker = 1), transform(d, smoker = 0)))),
  marginal_effects = df(variable = "plan", level = "Plus", average(transform(d, plan = "Plus"), transform(d, plan = "Basic"))),
  contrasts = df(name = "both", ratio = exp(sum(gap * coef(own))), ratio_high = exp(sum(gap * coef(own)) + qnorm(0.975) * sqrt(drop(gap %*% vcov(own) %*% gap)))))

roc <- function(y, p) pROC::roc(y, p, direction = "<", levels = 0:1)
grouped <- function(y, p, g, spent) {
  group <- cut(p, quantile(p, seq(0, 1, length.out = g + 1)), include.lowest = TRUE)
  seen <- xtabs(cbind(y, 1 - y) ~ group); due <- xtabs(cbind(p, 1 - p) ~ group)
  s <- sum((seen - due)^2 / due); k <- g - spent
  df(g = g, statistic = s, df = k, p_value = 1 - pchisq(s, k), p_large_sample = 1 - pchisq(s, k, ncp = length(y) * (qchisq(0.95, k) - k) / 1e6))
}
y <- later$y; p <- predict(m, later, type = "response"); z <- qlogis(p); line <- ml("y ~ z", df(y, z)); large <- ml("y ~ offset(z)", df(y, z))
rival <- predict(ml("y ~ age + noise"), later, type = "response"); interval <- pROC::ci.auc(roc(y, p))
bend <- Hmisc::rcspline.eval(z, quantile(z, if (sum(y) < 100) c(0.1, 0.5, 0.9) else c(0.05, 0.35, 0.65, 0.95)), inclx = TRUE)
wilson <- function(k, n) prop.test(k, n, correct = FALSE)$conf.int
shares <- function(v, by) prop.table(table(cut(v, c(-Inf, unique(quantile(by, 1:9 / 10)), Inf))))
index <- function(a, b) sum((a - b) * log(a / b))
grade <- findInterval(p, c(0.15, 0.3), left.open = TRUE) + 1; n <- tabulate(grade); k <- tapply(y, grade, sum); pd <- tapply(p, grade, mean)
on_grades <- roc(y, grade); variation <- sqrt(3 * sum((n / sum(n) - 1 / 3)^2))
key <- function(...) df(model = "primary", sample = "later", ...)
expect("validation", list(model = list(formula = plain), challengers = list(rival = list(formula = "y ~ age + noise")), samples = list(later = list(path = "later.csv")),
    diagnostics = list(classification = list(thresholds = 0.25), decision_curve = list(thresholds = 0.25), comparison = TRUE, stability = TRUE, recalibration = TRUE,
      gains = TRUE, subgroups = list(by = "smoker"), grades = list(edges = c(0.15, 0.3), initial_auc = 0.7))),
  metrics = key(metric = c("auc", "calibration_slope", "calibration_in_the_large"), value = c(interval[2], coef(line)[2], coef(large)),
    low = c(interval[1], confint.default(line)[2, 1], confint.default(large)[1])),
  metrics = key(metric = c("brier", "deviance_loss", "pearson_loss", "observed_expected", "ks", "ici"), value = c(mean((y - p)^2), -2 * mean(dbinom(y, 1, p, log = TRUE)),
    mean((y - p)^2 / p / (1 - p)), mean(y) / mean(p), suppressWarnings(ks.test(p[y == 1], p[y == 0])$statistic), mean(abs(fitted(glm(y ~ bend, binomial)) - p)))),
  hosmer_lemeshow = rbind(key(grouped(y, p, 8, 0)), df(model = "primary", sample = "main", grouped(d$y, fitted(m), 10, 2))),
  auc_tests = df(model = "rival", sample = "later", p_value = pROC::roc.test(roc(y, rival), roc(y, p))$p.value),
  classification = key(sensitivity = mean(p[y == 1] >= 0.25), specificity = mean(p[y == 0] < 0.25),
    ppv_low = wilson(sum(y[p >= 0.25]), sum(p >= 0.25))[1], npv_high = wilson(sum(1 - y[p < 0.25]), sum(p < 0.25))[2]),
  net_benefit = key(net_benefit = mean(y & p >= 0.25) - mean(!y & p >= 0.25) / 3, treat_all = mean(y) - mean(!y) / 3),
  recalibration = df(intercept = coef(line)[1], statistic = -2 * sum(dbinom(y, 1, p, log = TRUE)) - deviance(line)),
  stability = df(variable = c("(risk)", "age", "plan"), psi = c(index(shares(fitted(m), fitted(m)), shares(p, fitted(m))),
    index(shares(d$age, d$age), shares(later$age, d$age)), index(prop.table(table(d$plan)), prop.table(table(later$plan))))),
  information_value = df(variable = "plan", value = index(prop.table(table(d$plan[d$y == 1])), prop.table(table(d$plan[d$y == 0])))),
  subgroups = key(level = "1", auc = as.numeric(roc(y[later$smoker == 1], p[later$smoker == 1])$auc), observed_expected = sum(y * later$smoker) / sum(p * later$smoker)),
  grades = key(grade = as.character(1:3), rows = n, p_jeffreys = pbeta(pd, k + 0.5, n - k + 0.5), p_binomial = mapply(function(...) binom.test(..., alternative = "greater")$p.value, k, n, pd)),
  rating_scale = key(p_auc_decline = 1 - pnorm((0.7 - on_grades$auc[1]) / sqrt(pROC::var(on_grades))), herfindahl = 1 + log((variation^2 + 1) / 3) / log(3)))

gappy <- transform(d, level = ifelse(noise > 1, NA, dose)); held <- numeric(nrow(d))
for (k in 1:5) {
  filled <- transform(gappy, level = replace(level, is.na(level), median(level[fold != k], na.rm = TRUE)))
  chosen <- step(glm(y ~ ns(age, df = 3) + level + smoker + area + visits, binomial, filled[filled$fold != k, ], control = glm.control(1e-13)), trace = 0)
  held[d$fold == k] <- predict(chosen, filled[d$fold == k, ], type = "response")
}
expect("folds repeat the whole procedure", list(data = list(derive = list(level = "ifelse(noise > 1, NA, dose)"), impute = list(level = "median")),
    model = list(formula = "y ~ ns(age, df = 3) + level + smoker + area + visits", select = "backward"), diagnostics = list(cross_validation = list(fold_column = "fold"))),
  metrics = df(sample = "cross_validated", metric = "brier", value = mean((d$y - held)^2)))

mean_fit <- lm(dose ~ age, d)
limits <- list(residual = fitted(mean_fit) + quantile(resid(mean_fit), 0.2), normal = fitted(mean_fit) + qnorm(0.2) * sigma(mean_fit),
  stratified = ave(d$dose, d$age, FUN = function(v) quantile(v, 0.2)), quantile_regression = fitted(quantreg::rq(dose ~ age, 0.2, d)))
for (method in names(limits)) expect(method, list(outcome = list(below_quantile = list(formula = "dose ~ age", quantile = 0.2, method = method)),
  model = list(formula = "low ~ noise")), coefficients = wald(ml("low ~ noise", transform(d, low = dose <= limits[[method]] + 1e-9))))

line_of <- function(name) {
  tables <- Map(function(table, rows) list(table = table, rows = rows), names(out[[name]]$tables), out[[name]]$tables)
  paste0(toJSON(name, auto_unbox = TRUE), ": ", toJSON(list(spec = out[[name]]$spec, tables = unname(tables)), auto_unbox = TRUE, digits = I(10)))
}
writeLines(c("{", paste(sapply(names(out), line_of), collapse = ",\n"), "}"), paths[3])
