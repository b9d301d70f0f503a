# glmnet's cross-validated paths on the tests' simulated data, with each of ten sites as a fold. make.py runs this.
paths <- commandArgs(TRUE)
d <- read.csv(paths[1], stringsAsFactors = TRUE)
x <- model.matrix(y ~ age + dose + smoker + plan + noise + visits, d)[, -1]
site <- d$family %% 10 + 1
spread <- apply(x, 2, function(column) sqrt(mean((column - mean(column))^2)))

path <- function(alpha) {
  validated <- function(lambda) glmnet::cv.glmnet(x, d$y, family = "binomial", alpha = alpha, foldid = site,
    lambda = lambda, thresh = 1e-14)
  glmnet::glmnet.control(fdev = 0)
  largest <- glmnet::glmnet(x, d$y, "binomial", alpha = alpha)$lambda[1]
  cv <- validated(largest * 1e-4^(0:99 / 99))
  standardised <- round(t(as.matrix(cv$glmnet.fit$beta) * spread), 9)
  list(
    steps = data.frame(lambda = cv$lambda, loss = cv$cvm, error = cv$cvsd, nonzero = unname(rowSums(standardised != 0))),
    standardised = data.frame(standardised, row.names = NULL),
    min = cv$index[1] - 1, `1se` = cv$index[2] - 1, unpenalised = validated(c(1, 0))$cvm[2])
}

jsonlite::write_json(list(lasso = path(1), ridge = path(0)), paths[2], dataframe = "columns", auto_unbox = TRUE, digits = I(7))
