# Ratios at stated values, and tests of whole predictors. Run it with: python -m tests.reference.make_ratios
library(splines)
paths <- commandArgs(TRUE)
people <- read.csv(paths[1], stringsAsFactors = TRUE)

quartiles <- function(name) signif(unname(quantile(people[[name]], c(0.25, 0.5, 0.75), type = 1)), 2)
stated <- function(name) if (name %in% c("plan", "smoker")) sort(unique(people[[name]])) else quartiles(name)

# One row for each comparison of `name`, at each combination of the stated values of its partners.
comparisons <- function(fit, covariance, df, name, partners) {
  values <- stated(name)
  if (!name %in% c("plan", "smoker")) values <- values[c(1, 3)]
  settings <- expand.grid(lapply(setNames(nm = partners), stated))
  columns <- function(value, setting) {
    row <- people[1, ]
    row[[name]] <- value
    for (partner in partners) row[[partner]] <- settings[setting, partner]
    model.matrix(delete.response(terms(fit)), row, xlev = fit$xlevels)
  }
  rows <- list()
  for (i in seq_along(values)[-1]) {
    for (setting in seq_len(max(nrow(settings), 1))) {
      change <- columns(values[i], setting) - columns(values[1], setting)
      estimate <- drop(change %*% coef(fit))
      margin <- qt(0.975, df) * sqrt(drop(change %*% covariance %*% t(change)))
      rows[[length(rows) + 1]] <- list(
        variable = name, level = as.character(values[i]), against = as.character(values[1]),
        at = lapply(partners, function(partner) c(partner, as.character(settings[setting, partner]))),
        estimate = estimate, low = estimate - margin, high = estimate + margin
      )
    }
  }
  rows
}

whole_test <- function(fit, covariance, df, name) {
  own <- grep(name, names(coef(fit)), value = TRUE, fixed = TRUE)
  hypothesis <- diag(length(coef(fit)))[names(coef(fit)) %in% own, , drop = FALSE]
  test <- car::linearHypothesis(fit, hypothesis, vcov. = covariance, test = "Chisq")
  k <- test$Df[2]
  hotelling <- function() pf(test$Chisq[2] * (df - k + 1) / (df * k), k, df - k + 1, lower.tail = FALSE)
  list(variable = name, statistic = test$Chisq[2], df = k, p_value = if (is.finite(df)) hotelling() else test$`Pr(>Chisq)`[2])
}

case <- function(formula, partners, link = "logit", cluster = NULL) {
  if (link == "identity") {
    fit <- lm(as.formula(formula), people)
    covariance <- sandwich::vcovHC(fit, "HC1")
  } else {
    start <- if (link == "log") c(-1.5, rep(0, ncol(model.matrix(as.formula(formula), people)) - 1))
    fit <- glm(as.formula(formula), binomial(link), people, start = start, control = list(epsilon = 1e-15, maxit = 500))
    covariance <- if (is.null(cluster)) vcov(fit) else sandwich::vcovCL(fit, people[[cluster]], type = "HC0")
  }
  df <- if (is.null(cluster)) Inf else length(unique(people[[cluster]])) - 1
  list(
    formula = formula, link = link, cluster = cluster,
    ratios = do.call(c, lapply(names(partners), function(name) comparisons(fit, covariance, df, name, partners[[name]]))),
    predictors = lapply(names(partners), function(name) whole_test(fit, covariance, df, name))
  )
}

crossed <- list(age = "smoker", smoker = "age")
cases <- list(
  interaction = case("y ~ age * smoker + log(dose) + plan", c(crossed, list(dose = NULL, plan = NULL))),
  curves = case("y ~ ns(age, df = 3) + poly(dose, 2)", list(age = NULL, dose = NULL)),
  square = case("y ~ age + I(age^2) + smoker", list(age = NULL, smoker = NULL)),
  curve_by_category = case("y ~ bs(age, df = 4) * plan", list(age = "plan", plan = "age")),
  three_ways = case(
    "y ~ age * smoker * plan",
    list(age = c("smoker", "plan"), smoker = c("age", "plan"), plan = c("age", "smoker"))
  ),
  product_by_hand = case("y ~ age + dose + I(age * dose)", list(age = "dose", dose = "age")),
  clusters = case("y ~ age * smoker", crossed, cluster = "family")
)
for (link in c("probit", "cloglog", "cauchit", "log", "identity")) cases[[link]] <- case("y ~ age * smoker", crossed, link)

lines <- sprintf('"%s": %s', names(cases), sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(10), null = "null"))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), paths[2])
