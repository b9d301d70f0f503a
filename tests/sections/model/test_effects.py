"""Effects on the risk, from statsmodels' predictions at made-up rows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special
from statsmodels.tools.numdiff import approx_fprime

from tests.support import by_hand, shown
from tests.support.by_hand import limited, with_limits
from tests.support.stored import Run, covers
from tests.support.studies import MAIN

FRAME = MAIN.assign(income=(60_000 + 15_000 * MAIN.noise).round())
FORMULA = "y ~ age * smoker + dose + income + plan"
PROFILE, REFERENCE = {"age": 70, "smoker": 1}, {"age": 40, "plan": "Plus"}
TYPICAL = {name: FRAME[name].quantile(0.5, "lower") for name in ("age", "smoker", "dose", "income")}
TYPICAL["plan"] = FRAME.plan.mode()[0]


@cache
def with_effects():
    effects = {"contrasts": {"older smoker": {"of": PROFILE, "against": REFERENCE}}}
    return Run(FRAME, model={"formula": FORMULA}, diagnostics={"effects": effects})


@cache
def fit():
    return by_hand.glm(FORMULA, FRAME)


def predicted(rows):
    at = fit().get_prediction(rows)
    return pd.DataFrame({"y": at.predicted_mean, "low": at.conf_int()[:, 0], "high": at.conf_int()[:, 1]})


def matrix(rows):
    columns = {"Intercept": 1, "plan[T.None]": rows.plan == "None", "plan[T.Plus]": rows.plan == "Plus"}
    return rows.assign(**columns, **{"age:smoker": rows.age * rows.smoker})[fit().params.index].to_numpy(float)


def typical(**changes):
    return pd.DataFrame([TYPICAL | changes])


@covers("effects", "typical")
def test_the_typical_row():
    with_effects().holds("effects", {"typical_risk": predicted(typical()).y[0], "subsample": None})
    levels = [value if name == "plan" else f"{value:g}" for name, value in TYPICAL.items()]
    with_effects().holds("typical", {"variable": list(TYPICAL), "level": levels})


def grid(name):
    few = {"smoker": [0, 1], "plan": ["Basic", "None", "Plus"]}
    return few.get(name) or np.linspace(*FRAME[name].quantile([0.01, 0.99]), 40)


def curve(name, **fixed):
    rows = predicted(pd.DataFrame(TYPICAL | fixed | {name: grid(name)}))
    return rows.assign(x=range(3) if name == "plan" else grid(name))


def chart_of(name):
    charts = with_effects().page["effects"].figure("Predicted risk over each predictor").panels
    (chart,) = (chart for chart in charts if chart.x.label == name)
    assert chart.y.label == "Risk"
    return chart


@covers("effect_curves")
@pytest.mark.parametrize("name", ["dose", "income"])
def test_the_risk_over_a_number(name):
    with_effects().holds("effect_curves", curve(name), variable=name)
    shown.assert_curve(chart_of(name), curve(name))
    assert chart_of(name).mark("line").in_view


def test_large_numbers_on_an_axis_are_in_thousands():
    assert "60k" in chart_of("income").x.ticks


def test_the_risk_over_a_category():
    rows, chart = curve("plan"), chart_of("plan")
    with_effects().holds("effect_curves", rows.assign(level=grid("plan")), variable="plan")
    shown.assert_in_view(chart.mark("dots"), grid("plan"), rows.y)
    shown.assert_whiskers(chart.mark("whiskers"), grid("plan"), rows.low, rows.high)


@pytest.mark.parametrize("smoker", [0, 1])
def test_an_interaction_has_a_curve_for_each_level(smoker):
    rows, chart = curve("age", smoker=smoker), chart_of("age")
    with_effects().holds("effect_curves", rows, variable="age", partner="smoker", at=str(smoker))
    assert chart.title == "By smoker"
    shown.assert_in_view(chart.mark("line", str(smoker)), rows.x, rows.y)
    shown.assert_band(chart.marks("area")[smoker], rows.x, rows.low, rows.high)


def test_an_interaction_with_a_number_is_drawn_at_its_quartiles():
    for age, shift in zip(FRAME.age.quantile([0.25, 0.75]), (-0.11, 0.11), strict=True):
        rows = curve("smoker", age=age)
        with_effects().holds("effect_curves", rows, variable="smoker", partner="age", at=f"{age:g}")
        shown.assert_in_view(chart_of("smoker").mark("dots", f"{age:g}"), rows.x + shift, rows.y)


def by_the_delta_method(function):
    errors = fit().bse.to_numpy()
    gradient = (
        approx_fprime(np.zeros(len(errors)), lambda z: function(fit().params + z * errors), centered=True) / errors
    )
    return by_hand.wald(function(fit().params), np.sqrt(gradient @ fit().cov_params() @ gradient))


def mean_change(name, to, start):
    after, before = (matrix(FRAME.assign(**{name: value})) for value in (to, start))
    return by_the_delta_method(lambda b: np.mean(special.expit(after @ b) - special.expit(before @ b)))


def mean_slope(name, per):
    x = matrix(FRAME)
    rise = matrix(FRAME.assign(**{name: FRAME[name] + per})) - x
    return by_the_delta_method(lambda b: np.mean(special.expit(x @ b) * special.expit(-x @ b) * (rise @ b)))


@covers("marginal_effects")
def test_average_marginal_effects():
    changes = {
        "age: per 10": ({"per": 10, "derivative": True}, mean_slope("age", 10)),
        "smoker: 1 vs 0": ({"level": "1", "against": "0"}, mean_change("smoker", 1, 0)),
        "dose: per 1": ({"per": 1, "derivative": True}, mean_slope("dose", 1)),
        "income: per 10,000": ({"per": 10_000, "derivative": True}, mean_slope("income", 10_000)),
        "plan: None vs Basic": ({"level": "None", "against": "Basic"}, mean_change("plan", "None", "Basic")),
        "plan: Plus vs Basic": ({"level": "Plus", "against": "Basic"}, mean_change("plan", "Plus", "Basic")),
    }
    rows = pd.DataFrame(about | limited(estimate) for about, estimate in changes.values())
    with_effects().holds("marginal_effects", rows, tolerance=1e-5)
    columns = {"Change": changes, "Effect (95% CI)": shown.cells(rows, "value", "low", "high", times=100)}
    shown.assert_shows(with_effects().page.table("Average marginal effects"), columns)


def contrast():
    test = fit().t_test(matrix(typical(**PROFILE)) - matrix(typical(**REFERENCE)))
    return test.effect[0], *test.conf_int()[0]


@covers("contrasts")
def test_a_contrast_of_two_profiles():
    risk, other = (predicted(typical(**profile)).y[0] for profile in (PROFILE, REFERENCE))
    expected = limited(contrast()) | with_limits("ratio", np.exp(contrast())) | {"risk": risk, "reference_risk": other}
    with_effects().holds("contrasts", expected)
    columns = {
        "Contrast": ["older smoker"],
        "Profiles": ["age = 70, smoker = 1, against age = 40, plan = Plus"],
        "Risk": [risk],
        "Against": [other],
        "Odds ratio (95% CI)": [tuple(np.exp(contrast()))],
    }
    shown.assert_shows(with_effects().page.table("Contrasts between profiles"), columns)


@covers("translated")
def test_the_risks_that_a_contrasts_odds_ratio_leads_to():
    ratio, baselines = np.exp(contrast()[0]), np.array([0.01, 0.1, 0.3])
    risks = special.expit(special.logit(baselines) + contrast()[0])
    with_effects().holds("translated", {"ratio": ratio, "baseline": baselines, "risk": risks}, name="older smoker")
    columns = {f"From {baseline:.0%}": [risk] for baseline, risk in zip(baselines, risks, strict=True)}
    table = with_effects().page.table("The risk that an odds ratio leads to")
    shown.assert_shows(table, {"Comparison": ["older smoker"], "Odds ratio": [ratio]} | columns)


def test_a_number_that_is_cut_changes_by_a_whole_step():
    run = Run(MAIN, model={"formula": "y ~ cut(age, c(0, 50, 200))"}, diagnostics={"effects": True})
    younger, older = MAIN.y.groupby(MAIN.age > 50).mean()
    change = (older - younger) * MAIN.age.between(41, 50).mean()
    run.holds("marginal_effects", {"per": 10, "derivative": False, "value": change})
    assert run.page.table("Average marginal effects").column("Change") == ["age: a rise of 10"]
