"""Coefficients, the ratios of whole predictors, and the printed equation."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special
from statsmodels.genmod.families import links

from tests.support import by_hand, shown
from tests.support.by_hand import with_limits
from tests.support.reading_back import printed
from tests.support.stored import Run, covers
from tests.support.studies import AGE, MAIN, development, fitted

ORDER = ["Intercept", "age", "dose", "smoker", "plan[T.None]", "plan[T.Plus]"]
LABELS = ["Intercept", f"{AGE} (ratio per 10)", "dose", "smoker", "plan: None vs Basic", "plan: Plus vs Basic"]
LABELS = dict(zip(ORDER, LABELS, strict=True))
ESTIMATE, RATIO = ["estimate", "low", "high"], ["ratio", "ratio_low", "ratio_high"]


def coefficients(fit):
    limits = fit.conf_int()
    rows = {"estimate": fit.params, "std_error": fit.bse, "p_value": fit.pvalues, "low": limits[0], "high": limits[1]}
    rows = pd.DataFrame(rows).loc[[name for name in ORDER if name in fit.params]]
    rows["per"] = [{"Intercept": np.nan, "age": 10}.get(name, 1) for name in rows.index]
    rows[RATIO] = np.exp(rows[ESTIMATE].mul(rows.per, axis=0)).to_numpy()
    return rows


@covers("coefficients")
@pytest.mark.parametrize(
    ("model", "caption"), [("primary", "of the primary model, on the logit"), ("rival", "‘rival’, on the logit")]
)
def test_coefficients(model, caption):
    rows = coefficients(fitted(model))
    names = rows.index.str.replace(r"\[T\.|\]", "", regex=True).str.replace("Intercept", "(Intercept)")
    development().holds("coefficients", rows.assign(name=names, digits=5), model=model)
    columns = {"Term": rows.index.map(LABELS), "Estimate": rows.estimate, "Std. error": rows.std_error}
    columns |= {"Odds ratio (95% CI)": shown.cells(rows, *RATIO), "p": rows.p_value}
    shown.assert_shows(development().page.table(caption), columns)


def test_the_printed_equation_gives_the_risks():
    (equation,) = (text for text in development().page["coefficients"].paragraphs if text.startswith("η = "))
    eta = 0
    for sign, size, factor in re.findall(r"([+−=]) ([\d.]+)(?: × (\[.*?\]|\w+))?", equation):
        name, _, level = factor.strip("[]").partition(" = ")
        values = MAIN[name] if name else 1
        eta += (-1 if sign == "−" else 1) * float(size) * (values == level if level else values)
    assert special.expit(eta).tolist() == pytest.approx(fitted().fittedvalues.tolist(), abs=1e-4)


@covers("translated")
def test_the_risks_that_the_clearest_odds_ratios_lead_to():
    rows = coefficients(fitted()).dropna()
    ratios = rows.ratio[rows.p_value.rank() <= 3]
    risks = {baseline: by_hand.times_odds(baseline, ratios) for baseline in (0.01, 0.1, 0.3)}
    for baseline, risk in risks.items():
        development().holds("translated", {"ratio": ratios, "risk": risk}, baseline=baseline)
    columns = {"Comparison": ratios.index.map(LABELS | {"age": f"{AGE}, per 10"}), "Odds ratio": ratios}
    columns |= {f"From {baseline:.0%}": risk for baseline, risk in risks.items()}
    shown.assert_shows(development().page.table("The risk that an odds ratio leads to"), columns)


def quartiles(name):
    """Values that occur, to two digits."""
    return [float(f"{value:.2g}") for value in np.quantile(MAIN[name], [0.25, 0.75], method="inverted_cdf")]


def comparison(fit, level, against, multiples):
    test = fit.t_test([multiples.get(name, 0) for name in fit.params.index])
    estimate = (test.effect[0], *test.conf_int()[0])
    row = {"level": str(level), "against": str(against), **dict(zip(ESTIMATE, estimate, strict=True))}
    return row | with_limits("ratio", np.exp(estimate))


def over_quartiles(fit, name, *terms):
    low, high = quartiles(name)
    return comparison(fit, f"{high:g}", f"{low:g}", dict.fromkeys([name, *terms], high - low))


def plain_ratios(fit):
    levels = [comparison(fit, level, "Basic", {f"plan[T.{level}]": 1}) for level in ("None", "Plus")]
    rows = [over_quartiles(fit, "age"), over_quartiles(fit, "dose"), comparison(fit, 1, 0, {"smoker": 1}), *levels]
    return pd.DataFrame(rows).assign(variable=["age", "dose", "smoker", "plan", "plan"])


def assert_forests(page, rows, keys, guide):
    labels = rows.variable + ": " + rows.level + " vs " + rows.against
    for figure, part in zip(page["coefficients"].figures, (slice(2), slice(2, None)), strict=True):
        (chart,) = figure.panels
        shown.assert_named_rows(chart, labels[part], *(rows[key][part] for key in keys))
        shown.assert_upright(chart.mark("guide"), guide)
        assert chart.x.log == chart.x.label.startswith("Odds ratio") == (keys == RATIO)


@covers("ratios")
def test_the_ratio_of_each_predictor():
    rows = plain_ratios(fitted())
    development().holds("ratios", rows.assign(plain=True, others_typical=False))
    rows = rows.replace({"variable": {"age": AGE}})
    assert_forests(development().page, rows, RATIO, guide=1)
    numbers = rows[:2]
    columns = {"Predictor": numbers.variable, "Comparison": numbers.level + " vs " + numbers.against}
    columns["Odds ratio (95% CI)"] = shown.cells(numbers, *RATIO)
    shown.assert_shows(development().page.table("between two values of a predictor"), columns)


def test_a_link_without_ratios_shows_differences():
    formula = "y ~ age + dose + smoker + plan"
    run = Run(MAIN, model={"formula": formula, "links": "probit"}, diagnostics={"coefficients": True})
    fit = by_hand.glm(formula, MAIN, links.Probit())
    assert_forests(run.page, plain_ratios(fit), ESTIMATE, guide=0)
    rows = coefficients(fit)
    columns = {"Term": rows.index.map(LABELS | {"age": "age"}), "Estimate": rows.estimate, "Std. error": rows.std_error}
    columns |= {"95% CI": shown.cells(rows, "low", "high"), "p": rows.p_value}
    shown.assert_shows(run.page.table("Coefficients of the primary model, on the probit"), columns)


CROSSED = "y ~ age * smoker + plan"


@cache
def crossed():
    return Run(MAIN, model={"formula": CROSSED}, diagnostics={"coefficients": True}), by_hand.glm(CROSSED, MAIN)


def test_a_ratio_inside_an_interaction_is_stated_at_the_partners_values():
    run, fit = crossed()
    rows = pd.DataFrame([over_quartiles(fit, "age"), over_quartiles(fit, "age", "age:smoker")])
    run.holds("ratios", rows.assign(at=[[["smoker", "0"]], [["smoker", "1"]]], plain=False), variable="age")
    ages = np.quantile(MAIN.age, [0.25, 0.5, 0.75], method="inverted_cdf")
    smoking = pd.DataFrame(comparison(fit, 1, 0, {"smoker": 1, "age:smoker": age}) for age in ages)
    run.holds("ratios", smoking, variable="smoker")
    rows = pd.concat([rows, smoking])
    columns = {
        "Predictor": ["age"] * 2 + ["smoker"] * 3,
        "Comparison": rows.level + " vs " + rows.against,
        "At": ["smoker = 0", "smoker = 1", *(f"age = {age}" for age in ages)],
        "Odds ratio (95% CI)": shown.cells(rows, *RATIO),
    }
    shown.assert_shows(run.page.table("between two values of a predictor"), columns)


@covers("predictors")
def test_each_predictor_is_tested_with_all_its_terms():
    run, fit = crossed()
    rows = []
    for name in ("age", "smoker", "plan"):
        own = np.eye(len(fit.params))[fit.params.index.str.contains(name)]
        test = fit.wald_test(own, scalar=True)
        rows.append({"variable": name, "statistic": test.statistic, "df": len(own), "p_value": float(test.pvalue)})
    run.holds("predictors", rows)
    run.holds("predictors", {"typical": [f"{MAIN.age.quantile(0.5, 'lower')}", "0", "Basic"]})
    rows = pd.DataFrame(rows).sort_values("p_value")
    columns = {"Predictor": rows.variable, "df": rows.df, "χ²": rows.statistic, "p": rows.p_value}
    shown.assert_shows(run.page.table("Wald tests of whole predictors"), columns)


@covers("learnt", "spline_values")
def test_a_spline_can_be_computed_by_hand():
    """As in R, a natural spline adds nothing at its lower boundary."""
    run = Run(MAIN, model={"formula": "y ~ ns(age, df = 3) + scale(dose)"}, diagnostics={"coefficients": True})
    knots = np.quantile(MAIN.age, [0, 1 / 3, 2 / 3, 1])
    spline, scale = run.rows("learnt").state
    assert [spline["boundary"][0], *spline["knots"], spline["boundary"][1]] == pytest.approx(knots)
    assert scale == pytest.approx([MAIN.dose.mean(), MAIN.dose.std()])
    run.holds("learnt", {"term": ["ns(age, df = 3)", "scale(dose)"]})
    assert run.page["coefficients"].facts == {
        "ns(age, df = 3)": printed(*knots[[1, 2, 0, 3]]),
        "scale(dose)": printed(MAIN.dose.mean(), MAIN.dose.std()),
    }
    shape = by_hand.logistic(MAIN.y, np.c_[by_hand.natural_spline(MAIN.age, knots), MAIN.dose]).params.to_numpy()[:-1]
    x = [float(f"{age:.3g}") for age in np.linspace(*MAIN.age.quantile([0.005, 0.995]), 9)]
    y = (by_hand.natural_spline(x, knots) - by_hand.natural_spline(knots[:1], knots)) @ shape
    run.holds("spline_values", {"x": x, "y": y}, term="ns(age, df = 3)")
    columns = {f"{age:g}": [value] for age, value in zip(x, y, strict=True)}
    shown.assert_shows(run.page.table("adds to η"), {"age": ["Adds to η"]} | columns)


def test_profile_limits_raise_the_deviance_by_the_chi_square_quantile():
    run = Run(MAIN, model={"formula": "y ~ age + smoker"}, diagnostics={"coefficients": {"interval": "profile"}})
    limits = run.rows("coefficients", name="age")[["low", "high"]].to_numpy()[0]
    best = by_hand.glm("y ~ age + smoker", MAIN)
    assert limits[0] < best.params["age"] < limits[1]
    for limit in limits:
        fixed = by_hand.logistic(MAIN.y, np.c_[np.ones(len(MAIN)), MAIN.smoker], offset=limit * MAIN.age)
        assert fixed.deviance - best.deviance == pytest.approx(by_hand.Z**2, rel=1e-5)
    low, high = np.exp(np.ptp(quartiles("age")) * limits)
    run.holds("ratios", {"ratio_low": low, "ratio_high": high}, variable="age")


def test_a_ratio_is_stated_for_a_step_that_suits_the_spread():
    frame = MAIN.assign(height=170 + 12 * MAIN.noise, share=MAIN.age / 1000)
    run = Run(frame, model={"formula": "y ~ height + share + log(dose)"})
    slopes = by_hand.glm("y ~ height + share + np.log(dose)", frame).params
    for name, per, slope in zip(("height", "share", "log(dose)"), (10, 0.01, np.log(2)), slopes.iloc[1:], strict=True):
        run.holds("coefficients", {"per": per, "ratio": np.exp(per * slope)}, name=name)
