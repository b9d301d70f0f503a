"""An outcome made from a measurement's quantile."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import QuantileRegressor

from tests.support import by_hand, shown
from tests.support.runs import people
from tests.support.stored import Run, covers

BIRTHS = people(301, seed=4).assign(week=lambda frame: 35 + frame.age % 8)
BIRTHS["weight"] = 160 * BIRTHS.week - 3000 + 300 * BIRTHS.noise + 97.3 * BIRTHS.dose
WEEKS = np.arange(35, 43)
SHARE, SHARES = 0.2, [0.05, 0.1, 0.2, 0.5, 0.9, 0.95]
METHODS = {
    "residual": "Mean plus residual quantile",
    "normal": "Mean plus normal quantile",
    "stratified": "Quantile within each value",
    "quantile_regression": "Quantile regression",
}


def below(formula, **options):
    outcome = {"below_quantile": {"formula": formula, "quantile": SHARE, **options}}
    return Run(BIRTHS, outcome=outcome, model={"formula": "small ~ smoker"})


@cache
def births():
    return below("weight ~ week", method="normal")


@cache
def limit(method, share):
    """In each week."""
    if method == "stratified":
        return BIRTHS.groupby("week").weight.quantile(share)
    if method == "quantile_regression":
        fit = QuantileRegressor(quantile=share, alpha=0).fit(BIRTHS[["week"]].to_numpy(), BIRTHS.weight)
        return pd.Series(fit.predict(WEEKS[:, None]), WEEKS)
    mean = smf.ols("weight ~ week", BIRTHS).fit()
    shift = mean.resid.quantile(share) if method == "residual" else stats.norm.ppf(share, scale=np.sqrt(mean.scale))
    return mean.predict(pd.DataFrame({"week": WEEKS}, WEEKS)) + shift


@covers("quantile_methods", "quantile_ties")
def test_the_events_by_each_method():
    gaps = pd.DataFrame({method: BIRTHS.weight - BIRTHS.week.map(limit(method, SHARE)) for method in METHODS}).round(6)
    events, ties = (gaps <= 0).sum(), (gaps == 0).sum()
    expected = {"method": events.index, "used": events.index == "normal", "events": events, "rate": events / 301}
    births().holds("quantile_methods", expected, x=SHARE, response="weight", predictor="week")
    births().holds("quantile_ties", {"variable": ties.index, "on_limit": ties})
    births().holds("samples", {"events": events["normal"]})
    names = (METHODS | {"normal": "Mean plus normal quantile (used)"}).values()
    columns = {"Method": names, "Events": events, "Event rate": events / 301, "Exactly on the limit": ties}
    shown.assert_shows(births().page.table("The events that each method"), columns)


@covers("quantile_curves")
@pytest.mark.parametrize("method", METHODS)
def test_the_limits(method):
    for share in [SHARE] if method == "quantile_regression" else SHARES:
        births().holds("quantile_curves", {"x": WEEKS, "y": limit(method, share)}, method=method, quantile=share)
    chart = births().page["outcome"].figures[0].panel("The limit by method")
    shown.assert_axes(chart, "week", "weight")
    shown.assert_in_view(chart.mark("line", METHODS[method]), WEEKS, limit(method, SHARE))


@pytest.mark.parametrize("method", list(METHODS)[:3])
def test_the_fans_of_quantiles(method):
    used, others = births().page["outcome"].figures
    chart = used.panel("Distribution and quantiles") if method == "normal" else others.panel(METHODS[method])
    shown.assert_axes(chart, "week", "weight")
    for share, line in zip(SHARES, chart.marks("line"), strict=True):
        shown.assert_in_view(line, WEEKS, limit(method, share))
    assert max(chart.marks("line"), key=lambda line: line.width) is chart.marks("line")[SHARES.index(SHARE)]


@covers("quantile_cloud")
def test_the_rows_behind_the_quantiles():
    cells = by_hand.cloud(BIRTHS.week, BIRTHS.weight, 45)
    births().holds("quantile_cloud", cells)
    shown.assert_cloud(births().page["outcome"].figures[0].panel("Distribution and quantiles"), cells)


@covers("quantile_levels")
def test_quantiles_within_categories():
    run, limits = below("weight ~ plan", method="stratified"), BIRTHS.groupby("plan").weight.quantile(SHARE)
    run.holds("quantile_levels", {"level": limits.index})
    chart = run.page["outcome"].figures[0].panel("The limit by method")
    shown.assert_in_view(chart.mark("line", METHODS["stratified"]), limits.index, limits)
