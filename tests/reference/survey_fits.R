# Ways of fitting a model to a survey. Run it with: python -m tests.reference.make_survey_fits
suppressMessages(library(survey))
paths <- commandArgs(TRUE)
rows <- read.csv(paths[1], stringsAsFactors = TRUE)
rows$filled <- ifelse(is.na(rows$patchy), median(rows$patchy, na.rm = TRUE), rows$patchy)
design <- svydesign(~block, strata = ~area, weights = ~w, data = rows, nest = TRUE)

fitted <- function(formula, design) {
  fit <- svyglm(formula, design, family = quasibinomial, control = list(epsilon = 1e-14))
  list(estimates = unname(coef(fit)), errors = unname(SE(fit)))
}

shrunk <- function(alpha) {
  x <- model.matrix(~ age + dose + smoker + noise, rows)[, -1]
  as.numeric(coef(glmnet::glmnet(x, rows$y, "binomial", weights = rows$w, alpha = alpha, lambda = 0.02, thresh = 1e-16)))
}

# Each record of counts as that many people.
persons <- rows[rep(seq_len(nrow(rows)), rows$trials), ]
persons$y <- as.numeric(sequence(rows$trials) <= persons$events)

# Each row's lowest fifth of dose.
mean_fit <- svyglm(dose ~ age, design)
about_mean <- update(design, residual = dose - fitted.values(mean_fit))
by_plan <- svyby(~dose, ~plan, design, svyquantile, quantiles = 0.2)

found <- list(
  gaps = fitted(y ~ patchy + smoker, design),
  imputed = fitted(y ~ filled + smoker, design),
  filtered = fitted(y ~ age + smoker, subset(design, block > 2 | area == "east")),
  spline = fitted(y ~ splines::ns(age, 3), design),
  counts_in_clusters = fitted(cbind(events, trials - events) ~ age + smoker, design),
  counts_as_units = fitted(cbind(events, trials - events) ~ age + smoker, svydesign(~1, weights = ~w, data = rows)),
  counts_as_people = fitted(y ~ age + smoker, svydesign(~1, weights = ~w, data = persons)),
  lasso = shrunk(1),
  ridge = shrunk(0),
  mean_line = unname(coef(mean_fit)),
  residual_quantile = unname(coef(svyquantile(~residual, about_mean, 0.2))),
  residual_sd = sqrt(as.numeric(svyvar(~residual, about_mean))),
  quantile_line = unname(coef(quantreg::rq(dose ~ age, 0.2, rows, weights = w))),
  quantile_by_plan = as.list(setNames(by_plan$dose, by_plan$plan))
)
lines <- sprintf('"%s": %s', names(found), sapply(found, jsonlite::toJSON, auto_unbox = TRUE, digits = I(10)))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), paths[2])
