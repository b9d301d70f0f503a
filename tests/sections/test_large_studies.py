"""Where there is too much to show or to compute, the right part is chosen."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.sections.performance.test_discrimination import assert_roc
from tests.support import by_hand, shown
from tests.support.by_hand import Risks
from tests.support.runs import people
from tests.support.stored import Run
from tests.support.studies import MAIN


@cache
def wide():
    """26 predictors, of which the last is the only one that is badly bent."""
    rng = np.random.RandomState(2)
    frame = pd.DataFrame(rng.normal(size=(1500, 26)).round(3)).add_prefix("x")
    frame["y"] = rng.binomial(1, special.expit(frame @ np.linspace(-0.4, 0.4, 26) - 0.7 * frame.x25**2))
    formula = "y ~ " + " + ".join(frame.columns[:-1])
    sections = dict.fromkeys(["coefficients", "effects", "residuals"], True)
    return Run(frame, model={"formula": formula}, diagnostics=sections), frame, by_hand.glm(formula, frame)


def test_the_forest_plot_has_the_clearest_ratios():
    run, _, fit = wide()
    names = [tick.partition(":")[0] for tick in run.page["coefficients"].figures[0].panels[0].y.ticks]
    assert set(names) == set(fit.pvalues.drop("Intercept").nsmallest(24).index)


def test_the_predictors_that_move_the_risk_most_are_drawn():
    run, frame, fit = wide()
    reach = (fit.params.abs() * (frame.quantile(0.99) - frame.quantile(0.01))).dropna()
    assert {chart.x.label for chart in run.page["effects"].figures[0].panels} == set(reach.nlargest(12).index)


def test_the_residuals_that_depart_most_are_drawn():
    run, frame, fit = wide()
    run.holds("residual_plots", {"drawn": 8, "possible": 27})
    curves = {name: by_hand.smooth(frame[name], fit.resid_pearson) for name in frame.columns[:-1]}
    departure = pd.Series({name: (curve.y.abs() / (curve.high - curve.y)).max() for name, curve in curves.items()})
    drawn = {chart.x.label for chart in run.page["residuals"].figure("with a smooth curve").panels}
    assert drawn == {"Linear predictor", *departure.nlargest(7).index}


def test_of_many_challengers_those_that_rank_best_are_drawn():
    blurred = {f"m{i}": special.expit(MAIN.age / 30 - 3 + MAIN.noise * (i * 3 % 7) / 3) for i in range(7)}
    challengers = {name: {"predictions": name} for name in list(blurred)[1:]}
    spec = {"outcome": {"column": "y"}, "model": {"predictions": "m0"}, "challengers": challengers}
    page = Run(MAIN.assign(**blurred), **spec, diagnostics={"comparison": True}).page["comparison"]
    own = {name.title(): Risks(MAIN.y, blurred[name]) for name in challengers}
    best = sorted(own, key=lambda name: own[name].auc[0])[-3:]
    curves = {"Primary": Risks(MAIN.y, blurred["m0"])} | {name: own[name] for name in best}
    assert_roc(page.figures[0].panel("ROC curves"), curves)
    pairs = [(chart.x.label, chart.y.label) for chart in page.figure("risks against another's").panels]
    assert pairs == [("Primary", name) for name in own]


def test_many_rows_are_averaged_and_refitted_on_an_even_subsample():
    frame, formula = people(26_000), "y ~ age + noise + smoker"
    run = Run(frame, model={"formula": formula}, diagnostics={"effects": True, "replication": True})
    fit = by_hand.glm(formula, frame)
    change = fit.predict(frame.assign(smoker=1)) - fit.predict(frame.assign(smoker=0))
    run.holds("marginal_effects", {"value": change.mean()}, variable="smoker", tolerance=2e-3)
    assert 19_000 < run.rows("effects").subsample[0] <= 20_000
    run.holds("replication", {"subsample": frame.y.sum() + 10_000, "in_errors": 0.0}, tolerance=1e-4)


@pytest.mark.parametrize("levels", [3, 12])
def test_long_names_along_an_axis_stay_with_their_marks(levels):
    frame = MAIN.assign(site="District hospital " + (MAIN.family % levels + 10).astype(str))
    run = Run(frame, model={"formula": "y ~ site"}, diagnostics={"effects": True})
    (chart,), rates = run.page["effects"].figures[0].panels, frame.groupby("site").y.mean()
    assert [re.search(r"\d+$", tick)[0] for tick in chart.x.ticks] == [name[-2:] for name in rates.index]
    shown.assert_in_view(chart.mark("dots"), range(levels), rates)
