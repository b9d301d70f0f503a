"""Residuals, collinearity, tests of the specification, and the independent refit."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from statsmodels.stats.multitest import multipletests

from tests.support import by_hand, shown
from tests.support.stored import Run, covers
from tests.support.studies import AGE, FORMULAS, MAIN, development, fitted

TERMS = ["age", "dose", "smoker", "plan"]


def labelled(terms):
    return [term.replace("age", AGE).replace(":", " × ") for term in terms]


@covers("binned_residuals")
def test_binned_residuals():
    p = fitted().fittedvalues
    people = pd.DataFrame({"y": MAIN.y, "p": p, "spread": p * (1 - p), "pearson": fitted().resid_pearson})
    groups = people.groupby(by_hand.quantile_groups(p, 14))  # half the root of 800
    bins = groups.agg(rows=("y", "size"), events=("y", "sum"), predicted=("p", "mean"), variance=("pearson", "var"))
    bins["residual"] = groups.y.mean() - bins.predicted
    bins["margin"] = by_hand.Z * np.sqrt(groups.spread.sum()) / bins.rows
    bins["outside"] = bins.residual.abs() > bins.margin
    development().holds("binned_residuals", bins.astype({"events": float}))

    residuals, variance = development().page["residuals"].figure("In bins of fitted risk").panels
    shown.assert_axes(residuals, "Fitted risk", "Observed − fitted")
    shown.assert_in_view(residuals.mark("dots"), bins.predicted, bins.residual)
    shown.assert_band(residuals.mark("area"), bins.predicted, -bins.margin, bins.margin)
    shown.assert_level(residuals.mark("guide"), 0)
    shown.assert_axes(variance, "Fitted risk", "Variance")
    shown.assert_in_view(variance.mark("dots"), bins.predicted, bins.variance)
    shown.assert_level(variance.mark("guide"), 1)


@covers("residual_smooths", "residual_cloud", "residual_plots")
def test_residuals_against_each_number():
    across = {"(linear predictor)": special.logit(fitted().fittedvalues), "age": MAIN.age, "dose": MAIN.dose}
    development().holds("residual_plots", {"drawn": 3, "possible": 3})
    charts = development().page["residuals"].figure("Pearson residuals, with a smooth curve").panels
    for (name, x), label, chart in zip(across.items(), ["Linear predictor", AGE, "dose"], charts, strict=True):
        curve = by_hand.smooth(x, fitted().resid_pearson)
        cells = by_hand.cloud(x, fitted().resid_pearson, 32)
        development().holds("residual_smooths", curve, variable=name)
        development().holds("residual_cloud", cells, variable=name)
        shown.assert_axes(chart, label, "Pearson residual")
        shown.assert_curve(chart, curve)
        shown.assert_cloud(chart, cells)
        shown.assert_level(chart.mark("guide"), 0)


@covers("collinearity")
def test_variance_inflation():
    """Fox and Monette's ratio of determinants."""
    frame = MAIN.assign(dose=MAIN.dose + MAIN.age / 20 + (MAIN.plan == "Plus"))
    run = Run(frame, model={"formula": FORMULAS["primary"]}, diagnostics={"collinearity": True})
    covariance, rows = by_hand.glm(FORMULAS["primary"], frame).cov_params().iloc[1:, 1:], []
    for term in TERMS:
        own = covariance.index.str.startswith(term)
        gvif = np.linalg.det(covariance.loc[own, own]) * np.linalg.det(covariance.loc[~own, ~own])
        gvif /= np.linalg.det(covariance)
        rows.append({"term": term, "gvif": gvif, "df": own.sum(), "per_coefficient": gvif ** (1 / own.sum())})
    run.holds("collinearity", rows)
    rows = pd.DataFrame(rows).sort_values("per_coefficient", ascending=False)
    columns = {"Term": rows.term, "df": rows.df, "GVIF": rows.gvif, "Per coefficient": rows.per_coefficient}
    shown.assert_shows(run.page.table("Variance inflation"), columns)


@cache
def specification_tests():
    def adding(columns):
        return by_hand.likelihood_ratio(fitted(), by_hand.logistic(MAIN.y, np.c_[fitted().model.exog, columns]))

    def curved(x):
        return by_hand.natural_spline(x, by_hand.harrell_knots(x, 4))[:, 2:]

    def crossed(pair):
        return by_hand.likelihood_ratio(fitted(), by_hand.glm(f"{FORMULAS['primary']} + {pair}", MAIN))

    frame = MAIN.assign(eta=special.logit(fitted().fittedvalues))
    link = by_hand.likelihood_ratio(by_hand.glm("y ~ eta", frame), by_hand.glm("y ~ eta + I(eta ** 2)", frame))
    stukel = adding(np.c_[frame.eta.clip(lower=0) ** 2, frame.eta.clip(upper=0) ** 2])
    kinds = {
        "link": {"link": link, "stukel": stukel},
        "spline": {term: adding(curved(MAIN[term])) for term in ("age", "dose")},
        "interaction": {pair: crossed(pair) for pair in map(":".join, itertools.combinations(TERMS, 2))},
    }
    kinds = {kind: pd.DataFrame.from_dict(tests, orient="index") for kind, tests in kinds.items()}
    for kind in ("spline", "interaction"):
        kinds[kind]["p_holm"] = multipletests(kinds[kind].p_value, method="holm")[1]
    return kinds


@covers("specification_tests", "specification")
def test_the_specification():
    for kind, tests in specification_tests().items():
        for name, row in tests.iterrows():
            test = name if kind == "link" else f"{kind} {name}"
            development().holds("specification_tests", dict(row), tolerance=1e-4, test=test)
    counts = {"pairs": 6, "pairs_tried": 6, "splines": 2, "splines_tried": 2, "subsample": None}
    development().holds("specification", counts)


def test_a_short_screen_tries_the_strongest_terms():
    run = Run(MAIN, model={"formula": FORMULAS["primary"]}, diagnostics={"specification": {"interactions": 1}})
    strongest = fitted().wald_test_terms(scalar=True).table.statistic[TERMS].nlargest(2).index
    run.holds("specification_tests", [{"terms": sorted(strongest, key=TERMS.index)}], kind="interaction")
    run.holds("specification", {"pairs": 6, "pairs_tried": 1})


@pytest.mark.parametrize(
    ("kind", "heading"), [("link", "The link"), ("spline", "A spline"), ("interaction", "An added interaction")]
)
def test_the_table_of_the_specification(kind, heading):
    rows = specification_tests()[kind]
    if kind == "link":
        rows = rows.set_axis(["Link test", "Stukel's test"]).assign(p_holm="")
    else:
        rows = rows.nsmallest(5, "p_value")
    columns = {"Test": labelled(rows.index), "df": rows.df, "χ²": rows.statistic, "p": rows.p_value}
    table = development().page.table("tests of the specification").group(heading)
    shown.assert_shows(table, columns | {"Holm's p": rows.p_holm})


@covers("replication")
def test_the_refit_reports_how_far_statsmodels_disagrees(monkeypatch):
    """An offset lowers its intercept by just that much, and doubled weights double its deviance and information."""
    expected = {"estimates": 0.25, "in_errors": 0.25 / fitted().bse["Intercept"], "std_errors": 1 - np.sqrt(0.5)}
    expected |= {"deviance": fitted().deviance, "subsample": None}
    honest = sm.GLM.__init__

    def misled(self, endog, exog, family, *, offset, freq_weights):
        honest(self, endog, exog, family, offset=np.full(len(endog), 0.25), freq_weights=2 * freq_weights)

    monkeypatch.setattr(sm.GLM, "__init__", misled)
    run = Run(MAIN, model={"formula": FORMULAS["primary"]}, diagnostics={"replication": True})
    run.holds("replication", expected)


def test_the_refit_agrees():
    gaps = dict.fromkeys(["estimates", "in_errors", "std_errors", "deviance"], 0.0)
    development().holds("replication", gaps, tolerance=1e-4)


@covers("influence", "influence_refit")
def test_the_most_influential_rows():
    influence = fitted().get_influence()
    rows = pd.DataFrame({"cooks_distance": influence.cooks_distance[0], "leverage": influence.hat_matrix_diag})
    rows = rows.assign(row=MAIN.index + 1).nlargest(10, "cooks_distance")
    development().holds("influence", rows)
    shifts = abs(by_hand.glm(FORMULAS["primary"], MAIN.drop(rows.index)).params - fitted().params) / fitted().bse
    name, mean = shifts.idxmax().replace("Intercept", "(Intercept)"), influence.hat_matrix_diag.mean()
    development().holds("influence_refit", {"name": name, "shift": shifts.max(), "mean_leverage": mean})
    columns = {"Data row": rows.row, "Cook's distance": rows.cooks_distance, "Leverage": rows.leverage}
    columns["Leverage over the mean"] = rows.leverage / mean
    shown.assert_shows(development().page.table("The most influential rows"), columns)


@covers("sample_size")
@pytest.mark.parametrize("stated", [None, 0.04])
def test_rileys_criteria(stated):
    """Riley and others, BMJ 2020;368:m441, figures 1, 3 and 4."""
    run = Run(MAIN, model={"formula": FORMULAS["primary"]}, diagnostics={"sample_size": {"r2": stated}})
    r2 = stated or fitted().pseudo_rsquared("cs") * (1 - 5 / (fitted().null_deviance - fitted().deviance))
    largest_r2 = 1 - np.exp(2 * fitted().llnull / 800)
    shrinkage = np.array([0.9, r2 / (r2 + 0.05 * largest_r2)])
    needed = np.ceil([*5 / ((shrinkage - 1) * np.log(1 - r2 / shrinkage)), MAIN.y.var(ddof=0) * (1.96 / 0.05) ** 2])
    expected = {"test": ["shrinkage", "optimism", "overall_risk"], "needed": needed, "r2": r2, "stated": bool(stated)}
    counts = {"observations": 800, "parameters": 5, "events_per_parameter": MAIN.y.sum() / 5, "events_are_rarer": True}
    run.holds("sample_size", expected | counts)
    criteria = [
        "Coefficients need shrinking by at most 10%",
        "Nagelkerke's R² is optimistic by at most 0.05",
        "The overall risk is known to within 5 percentage points",
    ]
    columns = {"Criterion": criteria, "Rows needed": needed, "Met": np.where(needed <= 800, "Yes", "No")}
    shown.assert_shows(run.page.table("Riley's criteria"), columns)
