"""The same model, fitted by statsmodels."""

import warnings
from typing import Any

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood

_LINKS = {
    "logit": "Logit",
    "probit": "Probit",
    "cloglog": "CLogLog",
    "loglog": "LogLog",
    "cauchit": "Cauchy",
    "log": "Log",
}


def with_statsmodels(likelihood: Likelihood, columns: Any, start: Array | None = None) -> Any:
    """`columns` is the model matrix, a row for each observation. Only the log link needs a `start`."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    with warnings.catch_warnings(action="ignore"):  # it warns of the log link, and of any risk near 0 or 1
        name = likelihood.link.name
        if name == "identity":
            family = families.Gaussian()
        else:
            family = families.Binomial(getattr(families.links, _LINKS[name])())
        model = GLM(likelihood.y, columns, family, offset=likelihood.offset, freq_weights=likelihood.weights)
        return model.fit(start_params=start if name == "log" else None, tol=1e-10, tol_criterion="params", maxiter=200)


def with_covariance(refit: Any, covariance: Array, df: float) -> Any:
    """The same results, with errors, limits and Wald tests from a design's covariance and Student's t."""
    from statsmodels.genmod.generalized_linear_model import GLMResults, GLMResultsWrapper

    results = GLMResults(refit.model, refit.params.to_numpy(), covariance / refit.scale, refit.scale, use_t=True)
    results.cov_type = "design-based"
    results.df_resid_inference = df
    results.method = refit.method
    results.converged = refit.converged
    results.fit_history = refit.fit_history
    return GLMResultsWrapper(results)
