"""One logistic fit of 1,000,000 rows by 30 columns: python -m benchmarks.one_fit (needs scikit-learn and glum)."""

import statistics
import time

import glum
import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.timing import row
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.regression import Fit

rng = np.random.default_rng(0)
x = np.column_stack([np.ones(1_000_000), rng.normal(size=(1_000_000, 29)) + 0.5 * rng.normal(size=(1_000_000, 1))])
y = rng.binomial(1, 1 / (1 + np.exp(3 - x[:, 1:] @ (0.45 * (-0.7) ** np.arange(29))))).astype(float)
by_column = np.ascontiguousarray(x.T)


def ours():
    with threadpool_limits(1):
        return Fit.of(Likelihood(by_column, y, np.ones(len(y)))).coefficients


FITS = {
    "reportgen": ours,
    "statsmodels, Logit": lambda: sm.Logit(y, x).fit(disp=False, tol=1e-9).params,
    "scikit-learn, newton-cholesky": lambda: (
        LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-9, fit_intercept=False).fit(x, y).coef_[0]
    ),
    "glum": lambda: (
        glum.GeneralizedLinearRegressor(family="binomial", alpha=0, gradient_tol=1e-9, fit_intercept=False)
        .fit(x, y)
        .coef_
    ),
}

if __name__ == "__main__":
    times = {name: [] for name in FITS}
    answers = {}
    for _ in range(3):
        for name, fit in FITS.items():
            start = time.perf_counter()
            answers[name] = fit()
            times[name].append(time.perf_counter() - start)
    row("Program", "Time", "Largest difference from statsmodels")
    for name in FITS:
        row(
            name,
            f"{statistics.median(times[name]):.2f} s",
            f"{np.abs(answers[name] - answers['statsmodels, Logit']).max():.0e}",
        )
