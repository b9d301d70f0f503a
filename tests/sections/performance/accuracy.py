"""Overall accuracy and net benefit as functions of some means, with limits by the delta method."""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats


def smooth_function_of_means(function, values, weights, clusters=None, strata=None):
    """With its limits. `values` has a column for each mean. Without `clusters`, each row is one."""
    means = np.average(values, axis=0, weights=weights)
    gradient = optimize.approx_fprime(means, function, 1e-8)
    parts = pd.DataFrame({"part": (values - means) @ gradient * weights / weights.sum()})
    parts["stratum"] = 0 if strata is None else np.asarray(strata)
    parts["cluster"] = parts.index if clusters is None else np.asarray(clusters)
    totals = parts.groupby(["stratum", "cluster"]).part.sum().groupby("stratum")
    error = np.sqrt((totals.var() * totals.size()).sum())
    df = np.inf if clusters is None else (totals.size() - 1).sum()
    margin = stats.t.ppf(0.975, df) * error
    return function(means), function(means) - margin, function(means) + margin


def _nagelkerke(means):
    rate, _, log_likelihood = means
    null = -special.entr([rate, 1 - rate]).sum()
    return (1 - np.exp(2 * (null - log_likelihood))) / (1 - np.exp(2 * null))


def accuracy(y, p, weights, **design):
    values = np.column_stack([y, (y - p) ** 2, stats.bernoulli.logpmf(y, p)])
    functions = {
        "brier": lambda means: means[1],
        "scaled_brier": lambda means: 1 - means[1] / (means[0] * (1 - means[0])),
        "nagelkerke": _nagelkerke,
    }
    return {name: smooth_function_of_means(each, values, weights, **design) for name, each in functions.items()}


def net_benefit(y, p, weights, threshold, **design):
    values = np.column_stack([(p >= threshold) * y, (p >= threshold) * (1 - y)])
    odds = threshold / (1 - threshold)
    return smooth_function_of_means(lambda means: means[0] - odds * means[1], values, weights, **design)


def _drawn(risks):
    """Undersampled rows were drawn within each outcome."""
    return {"strata": risks.y} if risks.r != 1 else {}


def accuracy_of(risks):
    return accuracy(risks.y, risks.p, risks.weights, **_drawn(risks))


def net_benefits_of(risks, thresholds):
    estimates = [net_benefit(risks.y, risks.p, risks.weights, each, **_drawn(risks)) for each in thresholds]
    _, low, high = np.transpose(estimates)
    return risks.net_benefit(thresholds).assign(low=low, high=high)
