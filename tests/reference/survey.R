# The answers of R's survey on the tests' simulated survey. Run it with: python -m tests.reference.make_survey
# From Debian: r-cran-{jsonlite,survey}
suppressMessages({library(survey); library(jsonlite)})
options(survey.lonely.psu = "adjust")
paths <- commandArgs(TRUE)
d <- read.csv(paths[1], stringsAsFactors = TRUE)
later <- read.csv(paths[2], stringsAsFactors = TRUE)
df <- function(...) data.frame(..., row.names = NULL)

# `within` is an absolute tolerance, for an answer that R reaches by another method.
rows_of <- function(table, rows, within = 0) list(list(table = table, within = within, rows = rows))
cases <- list()
expect <- function(name, spec, ...) cases[[name]] <<- list(spec = spec, tables = c(...))

# The errors come from the last iteration but one, so the tolerance is tight.
fitted_to <- function(design, formula, family = quasibinomial(), ...) {
  do.call(svyglm, list(as.formula(formula), design, family = family, control = glm.control(1e-15, 200), ...))
}
# As degf, but a stratum costs no degree of freedom if it has only one cluster in the domain.
freedom_of <- function(design) {
  strata <- design$strata[[1]]
  present <- tapply(design$cluster[[1]], strata, function(clusters) length(unique(clusters)))
  min(degf(design) + sum(present == 1, na.rm = TRUE), sum(present, na.rm = TRUE) - 1)
}
limits <- function(value, error, freedom) {
  margin <- qt(0.975, freedom) * as.vector(error)
  df(value = as.vector(value), low = as.vector(value) - margin, high = as.vector(value) + margin)
}
limits_of <- function(estimate, freedom) limits(coef(estimate), SE(estimate), freedom)

coefficients_of <- function(fit, freedom = freedom_of(fit$survey.design)) {
  table <- coef(summary(fit, df.resid = freedom))
  rows_of("coefficients", df(name = rownames(table), estimate = table[, 1], std_error = table[, 2],
    p_value = table[, 4], limits_of(fit, freedom)[-1]))
}

# Tests of terms

tests_of <- function(fit) {
  freedom <- freedom_of(fit$survey.design)
  terms <- attr(terms(fit), "term.labels")
  ratio <- do.call(rbind, lapply(terms, function(term) {
    test <- regTermTest(fit, term, df = freedom, method = "LRT")
    df(term = term, df = test$df, statistic = test$chisq / mean(test$lambda), p_value = test$p)
  }))
  wald <- do.call(rbind, lapply(terms, function(term) {
    test <- regTermTest(fit, term, df = freedom)
    left <- freedom - test$df + 1  # Korn and Graubard's adjustment, which changes nothing for one coefficient
    df(variable = term, df = test$df, statistic = drop(test$Ftest) * test$df,
      p_value = pf(drop(test$Ftest) * left / freedom, test$df, left, lower.tail = FALSE))
  }))
  # R's p is a saddlepoint approximation.
  c(rows_of("term_tests", ratio[1:3]), rows_of("term_tests", ratio[c(1, 4)], 0.01), rows_of("predictors", wald))
}

# R charges nothing for the intercept, and takes the effects of all other coefficients together.
aic_of <- function(fit) {
  rate <- svymean(~y, fit$survey.design)
  intercept <- drop(vcov(rate) / (coef(rate) * (1 - coef(rate)) / nobs(fit)))
  c(rows_of("fit", df(deviance = deviance(fit), null_deviance = fit$null.deviance)),
    rows_of("fit", df(aic = AIC(fit)[["AIC"]] + 2 * intercept), 1))
}

# Measures of the risks in the column `risk`

auc <- function(weights, y, risk) {
  risk <- signif(risk, 12)
  above <- (sign(outer(risk[y == 1], risk[y == 0], "-")) + 1) / 2
  drop(weights[y == 1] %*% above %*% weights[y == 0]) / sum(weights[y == 1]) / sum(weights[y == 0])
}
# The jackknife of a whole design, for a statistic of the rows for which `inside` is true.
jackknifed <- function(design, statistic, freedom, inside = TRUE) {
  replicates <- as.svrepdesign(design, mse = TRUE)
  limits_of(withReplicates(replicates, function(weights, data) statistic(weights * inside, data)), freedom)
}
auc_of <- function(design, freedom = freedom_of(design), inside = TRUE) {
  jackknifed(design, function(weights, data) auc(weights, data$y, data$risk), freedom, inside)
}
observed_expected <- function(design, freedom = freedom_of(design)) {
  ratio <- svyratio(~y, ~risk, design)
  exp(limits(log(coef(ratio)), SE(ratio) / coef(ratio), freedom))
}

measures_of <- function(design, sample = "main", freedom = freedom_of(design)) {
  design <- update(design, squared = (y - risk)^2, loss = -2 * dbinom(y, 1, risk, log = TRUE), logit = qlogis(risk))
  means <- svymean(~y + squared + loss, design)
  null <- quote(-2 * (y * log(y) + (1 - y) * log(1 - y)))
  of_means <- function(expression) limits_of(svycontrast(means, expression), freedom)
  found <- rbind(
    brier = limits_of(svymean(~squared, design), freedom),
    scaled_brier = of_means(quote(1 - squared / (y * (1 - y)))),
    nagelkerke = of_means(bquote((1 - exp(loss - .(null))) / (1 - exp(-.(null))))),
    observed_expected = observed_expected(design, freedom),
    calibration_in_the_large = limits_of(fitted_to(design, "y ~ offset(logit)"), freedom),
    calibration_slope = limits_of(fitted_to(design, "y ~ logit"), freedom)[2, ])
  rows_of("metrics", df(sample = sample, metric = rownames(found), found))
}
ranking_of <- function(design, sample = "main") {
  found <- df(sample = sample, metric = "auc", auc_of(design))
  c(rows_of("metrics", found[1:3]), rows_of("metrics", found, 0.001))
}

threshold <- 0.3
# R's interval is Clopper and Pearson's on the effective size, which is a little wider than Wilson's.
decisions_of <- function(design) {
  design <- update(design, flagged = as.numeric(risk >= threshold))
  rate <- function(name, formula, part) {
    found <- svyciprop(formula, part, method = "beta")
    setNames(df(as.vector(found), t(attr(found, "ci"))), paste0(name, c("", "_low", "_high")))
  }
  rates <- cbind(
    rate("sensitivity", ~flagged, subset(design, y == 1)), rate("specificity", ~I(1 - flagged), subset(design, y == 0)),
    rate("ppv", ~y, subset(design, flagged == 1)), rate("npv", ~I(1 - y), subset(design, flagged == 0)))
  benefit <- limits_of(svymean(~I(flagged * (y - (1 - y) * threshold / (1 - threshold))), design), freedom_of(design))
  c(rows_of("classification", rates[c(1, 4, 7, 10)]), rows_of("classification", rates, 0.007),
    rows_of("net_benefit", setNames(benefit, c("net_benefit", "low", "high"))))
}

# Each way of sampling, with a fitted model and with given risks

plain <- "y ~ age + dose + smoker + plan"
full <- list(cluster = "site", strata = "region", sampling_weights = "weight")
surveyed <- function(data, strata = ~region) svydesign(~site, strata = strata, weights = ~weight, data = data, nest = TRUE)
whole <- surveyed(d)
d$one <- 1
one_a_row <- d[rep(seq_len(nrow(d)), d$n), ]
designs <- list(
  survey = list(full, whole),
  clusters = list(list(cluster = "place"), svydesign(~place, weights = ~one, data = d)),
  weights = list(list(sampling_weights = "weight"), svydesign(~1, weights = ~weight, data = d)),
  strata = list(list(strata = "region"), svydesign(~1, strata = ~region, weights = ~one, data = d)),
  `weights and strata` = list(full[-1], svydesign(~1, strata = ~region, weights = ~weight, data = d)),
  `weights and clusters` = list(list(cluster = "place", sampling_weights = "weight"),
    svydesign(~place, weights = ~weight, data = d)),
  `a lonely cluster` = list(modifyList(full, list(strata = "district")), surveyed(d, ~district)),
  `a filter` = list(c(full, filter = "age > 40"), subset(whole, age > 40)),
  `a filter without clusters` = list(c(full[-1], filter = "region != 'A' & region != 'B'"),
    subset(svydesign(~1, strata = ~region, weights = ~weight, data = d), !region %in% c("A", "B"))),
  `frequencies and clusters` = list(list(weights = "n", cluster = "place"),
    svydesign(~place, weights = ~one, data = one_a_row)),
  `frequencies and weights` = list(list(weights = "n", sampling_weights = "weight"),
    svydesign(~1, weights = ~weight, data = one_a_row)),
  `frequencies in a survey` = list(c(full, weights = "n"), surveyed(one_a_row)))
with_jackknife <- c("survey", "clusters", "weights and strata", "weights and clusters", "frequencies in a survey")

given <- function(data, ...) list(data = data, outcome = list(column = "y"), model = list(predictions = "risk"), ...)
at_threshold <- list(classification = list(thresholds = threshold), decision_curve = list(thresholds = threshold))
for (name in names(designs)) {
  data <- designs[[name]][[1]]
  design <- designs[[name]][[2]]
  fit <- fitted_to(design, plain)
  expect(paste("fitted:", name),
    list(data = data, model = list(formula = plain), diagnostics = list(coefficients = TRUE, term_tests = TRUE)),
    coefficients_of(fit), tests_of(fit), aic_of(fit))
  expect(paste("given risks:", name), given(data, diagnostics = at_threshold),
    measures_of(design), decisions_of(design), if (name %in% with_jackknife) ranking_of(design))
}

for (link in c("probit", "cloglog", "cauchit", "log", "identity")) {
  formula <- "y ~ age + smoker + plan"
  family <- if (link == "identity") gaussian() else quasibinomial(link)
  expect(paste("link:", link), list(data = full, model = list(formula = formula, links = link)),
    coefficients_of(fitted_to(whole, formula, family, start = if (link == "log") c(-2, 0, 0, 0, 0))))
}

# Domains

expect("gaps that empty a cluster", list(data = full, model = list(formula = "y ~ age + income")),
  coefficients_of(fitted_to(whole, "y ~ age + income")))

areas <- do.call(rbind, lapply(levels(d$area), function(level) {
  part <- subset(whole, area == level)
  freedom <- freedom_of(part)
  found <- cbind(observed_expected(part, freedom), auc_of(whole, freedom, d$area == level))
  df(level = level, setNames(found, paste0(rep(c("observed_expected", "auc"), each = 3), c("", "_low", "_high"))))
}))
expect("subgroups", given(full, diagnostics = list(subgroups = list(by = "area"))),
  rows_of("subgroups", areas[1:5]), rows_of("subgroups", areas, 0.005))

# Validation

scored_by <- function(fit, data) transform(data, risk = plogis(drop(model.matrix(as.formula(plain), data) %*% coef(fit))))
fit <- fitted_to(whole, plain)
elsewhere <- surveyed(scored_by(fit, later))
line <- limits_of(fitted_to(elsewhere, "y ~ qlogis(risk)"), freedom_of(elsewhere))
expect("a sample from its own source",
  list(data = full, model = list(formula = plain), samples = list(later = list(path = "later.csv")),
    diagnostics = list(recalibration = TRUE)),
  measures_of(elsewhere, "later"), ranking_of(elsewhere, "later"),
  rows_of("recalibration", setNames(cbind(line[1, ], line[2, ]),
    paste0(rep(c("intercept", "slope"), each = 3), c("", "_low", "_high")))))

fit_of_some <- fitted_to(subset(whole, noise < 0), plain)
expect("a sample set aside",
  list(data = full, model = list(formula = plain), samples = list(later = list(where = "noise >= 0"))),
  coefficients_of(fit_of_some), measures_of(subset(surveyed(scored_by(fit_of_some, d)), noise >= 0), "later"))

stated <- list(coefficients = round(coef(fit), 2))
by_stated <- surveyed(scored_by(stated, d))
expect("given coefficients", list(data = full, model = list(formula = plain, coefficients = as.list(coef(stated)))),
  measures_of(by_stated), ranking_of(by_stated))

gain <- jackknifed(whole, function(weights, data) {
  auc(weights, data$y, data$age) - auc(weights, data$y, data$risk)
}, freedom_of(whole))
expect("two rankings",
  given(full, challengers = list(age = list(score = list(column = "age", higher = "riskier"))),
    diagnostics = list(comparison = TRUE)),
  rows_of("auc_tests", df(difference = gain$value)), rows_of("auc_tests", gain[-1], 0.001))

line_of <- function(name) {
  paste0(toJSON(name, auto_unbox = TRUE), ": ", toJSON(cases[[name]], auto_unbox = TRUE, digits = I(8)))
}
writeLines(c("{", paste(sapply(names(cases), line_of), collapse = ",\n"), "}"), paths[3])
