"""Ratios that mean what they seem to, the predictor named as clearest, the forest plots and the equation."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tests.support.reading_back import Page, printed
from tests.support.runs import TESTS, estimates, one, people, rows_of, run

REFERENCE = json.loads((TESTS / "reference" / "ratios.json").read_text())
SHOWN = {"coefficients": True}
RATIOS_TABLE = "between two values of a predictor"


def shown(*arguments, diagnostics=SHOWN, **spec):
    report = run(*arguments, diagnostics=diagnostics, **spec)
    page = Page.of(report)
    assert not report.crashed
    return report, page


def with_outcome(frame, eta):
    return frame.assign(y=np.random.RandomState(3).binomial(1, special.expit(eta)))


@pytest.mark.parametrize("name", REFERENCE)
def test_ratios_and_tests_of_whole_predictors_agree_with_r(name):
    case = REFERENCE[name]
    report = run(None, case["formula"], {"links": [case["link"]]}, {"cluster": case["cluster"]})
    assert len(rows_of(report, "ratios")) == len(case["ratios"])
    for expected in case["ratios"]:
        row = one(report, "ratios", **{key: expected[key] for key in ("variable", "level", "against", "at")})
        values = [expected[key] for key in ("estimate", "low", "high")]
        assert [row["estimate"], row["low"], row["high"]] == pytest.approx(values, abs=2e-5)
        ratios = np.exp(values) if case["link"] in ("logit", "log", "cloglog") else [np.nan] * 3
        assert [row["ratio"], row["ratio_low"], row["ratio_high"]] == pytest.approx(ratios, rel=2e-5, nan_ok=True)
    for expected in case["predictors"]:
        row = one(report, "predictors", variable=expected["variable"])
        keys = ("statistic", "df", "p_value")
        assert [row[key] for key in keys] == pytest.approx([expected[key] for key in keys], rel=2e-4)


def test_the_reader_gets_ratios_at_stated_values_and_none_at_age_zero():
    _, page = shown(None, REFERENCE["interaction"]["formula"], diagnostics=SHOWN | {"effects": True})
    coefficients = page.table("Coefficients of the primary")
    assert [coefficients.cell(term, "Odds ratio") for term in ("age", "smoker", "age × smoker")] == ["—"] * 3
    assert coefficients.cell("smoker", "Estimate") != "—"
    expected = [row for row in REFERENCE["interaction"]["ratios"] if row["variable"] == "smoker"]
    rows = [row for row in page.table(RATIOS_TABLE).rows if row[0] == "smoker"]
    assert [row[1:3] for row in rows] == [["1 vs 0", f"age = {row['at'][0][1]}"] for row in expected]
    assert [row[3] for row in rows] == [printed(*np.exp([r["estimate"], r["low"], r["high"]])) for r in expected]
    translated = page.table("that an odds ratio leads to").column("Comparison")
    assert translated == ["log(dose), per doubling", "plan: None vs Basic", "plan: Plus vs Basic"]


@pytest.mark.parametrize(
    ("formula", "with_a_ratio"),
    [
        ("y ~ age + I(age^2) + smoker", ["smoker"]),
        ("y ~ poly(age, 1) + dose", ["dose"]),
        ("y ~ 0 + plan + age", ["age"]),
        ("y ~ age + I(age > 65)", []),
        ("y ~ log(dose) + offset(log(dose)) + age", ["age"]),
        ("y ~ I(dose/age) + cut(noise, 2)", ["I(dose/age)", "cut(noise, 2)(-0.16,2.74]"]),
    ],
)
def test_only_a_coefficient_that_can_be_read_alone_has_a_ratio(formula, with_a_ratio):
    assert rows_of(run(None, formula), "coefficients").having("ratio").column("name") == with_a_ratio


@pytest.mark.parametrize(
    "model", [{}, {"penalty": "ridge", "lambda": 0.01}, {"penalty": "firth"}, {"links": ["loglog"]}]
)
def test_a_comparison_is_what_the_saved_model_does_to_two_such_people(model, project):
    report = run(None, "y ~ ns(age, df = 2) * plan + dose + offset(dose/10)", model)
    report.write("first", "json")
    rows = rows_of(report, "ratios")
    pairs = [
        {"age": 50, "plan": "Basic", "dose": 1, **dict(row["at"]), row["variable"]: row[side]}
        for row in rows
        for side in ("level", "against")
    ]
    frame = pd.DataFrame(pairs).astype({"age": float, "dose": float})
    risks = run(frame, None, {"coefficients": "first/model.json"}).risks().to_numpy()
    eta = -np.log(-np.log(risks)) if "links" in model else special.logit(risks)
    assert len(rows) == 10
    assert rows.column("estimate") == pytest.approx(eta[::2] - eta[1::2])
    assert bool(rows.having("low")) == ("lambda" not in model)
    saved = rows_of(run(None, None, {"coefficients": "first/model.json"}), "ratios")
    assert saved.column("estimate") == pytest.approx(rows.column("estimate"))


def test_given_coefficients_get_ratios_without_intervals():
    given = {"(Intercept)": -4, "age": 0.03, "smoker": 4.6, "age:smoker": -0.07}
    _, page = shown(None, "y ~ age * smoker", {"coefficients": given})
    table = page.table(RATIOS_TABLE)
    ages = people().age.quantile([0.25, 0.5, 0.75], interpolation="lower")
    assert table.headers[-1] == "Odds ratio"
    assert table.column("Odds ratio")[2:] == [printed(np.exp(4.6 - 0.07 * age)) for age in ages]


def test_nothing_is_said_of_a_combination_that_nobody_holds():
    frame = people().query("not (plan == 'Basic' and smoker == 1)")
    rows = rows_of(run(frame, "y ~ plan * smoker"), "ratios")
    assert rows.where(variable="smoker").column("at") == [[["plan", "None"]], [["plan", "Plus"]]]
    assert rows.where(variable="plan").column("at") == [[["smoker", "0"]]] * 2
    odds = frame[frame.plan == "Plus"].groupby("smoker").y.mean().map(special.logit)
    assert rows.where(variable="smoker")[1]["estimate"] == pytest.approx(odds[1] - odds[0])


def test_a_number_that_is_mostly_zero_is_compared_over_a_wider_range():
    frame = people().assign(arrears=lambda f: f.age.where(f.noise > 1, 0))
    row = one(run(frame, "y ~ arrears"), "ratios")
    assert (row["kind"], row["against"]) == ("range", "0")
    assert float(row["level"]) == frame.arrears.quantile(0.95, interpolation="lower")


@pytest.mark.parametrize(
    ("formula", "impute"), [("y ~ age + is.na(age)", {"age": 0}), ("y ~ ifelse(is.na(age), 0, age) + is.na(age)", {})]
)
def test_a_missing_value_is_compared_with_a_typical_one_and_not_with_zero(formula, impute):
    report = run(people().assign(age=lambda f: f.age.where(f.noise < 1)), formula, data={"impute": impute})
    _, slope, if_missing = estimates(report).values()
    row = one(report, "ratios", level="(missing)")
    assert 45 < float(row["against"]) < 55
    assert row["estimate"] == pytest.approx(if_missing - slope * float(row["against"]))
    assert not rows_of(report, "coefficients").having("ratio")


def test_weights_give_the_ratios_of_the_repeated_rows():
    frame = people().assign(count=lambda f: 1 + 3 * (f.age > 60))
    weighted = rows_of(run(frame, "y ~ age * smoker", data={"weights": "count"}), "ratios")
    repeated = rows_of(run(frame.loc[frame.index.repeat(frame["count"])], "y ~ age * smoker"), "ratios")
    assert weighted.column("at") == repeated.column("at")
    assert weighted.column("high") == pytest.approx(repeated.column("high"))


def test_many_partners_are_varied_one_at_a_time_with_the_others_stated():
    report, page = shown(None, "y ~ smoker * (age + plan + area)")
    coefficient, age = estimates(report), people().age.quantile(0.5, interpolation="lower")
    row = one(report, "ratios", variable="smoker", at=[["area", "west"]])
    expected = coefficient["smoker"] + age * coefficient["smoker:age"] + coefficient["smoker:areawest"]
    assert row["estimate"] == pytest.approx(expected)
    assert f"are at age = {age}, plan = Basic" in page.table(RATIOS_TABLE).note


def test_a_single_coefficient_keeps_its_profile_interval():
    report = run(None, "y ~ smoker + age", diagnostics={"coefficients": {"interval": "profile"}})
    row, coefficient = one(report, "ratios", variable="smoker"), one(report, "coefficients", name="smoker")
    assert (row["low"], row["high"]) == pytest.approx((coefficient["low"], coefficient["high"]))


def test_undersampled_data_gives_no_risk_ratio():
    report = run(None, "y ~ smoker", {"links": ["log", "logit"]}, {"population_rate": 0.01})
    for table in ("coefficients", "ratios"):
        assert rows_of(report, table).having("ratio").column("link") == ["logit"]


def test_a_category_without_a_reference_is_tested_for_differences():
    with_reference, without = (one(run(None, formula), "predictors") for formula in ("y ~ plan", "y ~ 0 + plan"))
    assert (without["statistic"], without["df"]) == pytest.approx((with_reference["statistic"], 2))


@pytest.mark.parametrize(
    ("eta", "clearest"),
    [
        (lambda f: ((f.age - 52) / 18) ** 2 - 2 + 0.5 * f.smoker, "age"),
        (lambda f: 0.9 * f.area.map({"east": 0, "north": 1, "south": -1, "west": 1}) + 1.1 * f.smoker - 1, "area"),
        (lambda f: 2 * f.smoker - 1, "smoker"),
    ],
)
def test_the_clearest_association_is_with_a_whole_predictor(eta, clearest):
    frame = people(1500)
    _, page = shown(with_outcome(frame, eta(frame)), "y ~ ns(age, df = 4) + area + smoker")
    assert f"The clearest association is with {clearest} (p < 0.001)." in page["coefficients"].lead
    assert ("Its odds ratio for 1 vs 0" in page["coefficients"].lead) == (clearest == "smoker")


def test_the_clearest_is_found_among_p_values_too_small_to_hold():
    report, page = shown(people().assign(count=5000), "y ~ dose + age", data={"weights": "count"})
    assert rows_of(report, "predictors").column("p_value") == [0, 0]
    assert "The clearest association is with age" in page["coefficients"].lead


def test_tied_or_absent_associations_name_no_single_predictor():
    cells = [(0, 0, 10, 90), (0, 1, 30, 70), (1, 0, 30, 70), (1, 1, 60, 40)]
    rows = [(a, b, y, count) for a, b, *counts in cells for y, count in zip((1, 0), counts, strict=True)]
    _, tied = shown(pd.DataFrame(rows, columns=["a", "b", "y", "n"]), "y ~ a + b", data={"weights": "n"})
    assert "2 have a p-value below 0.05 by Wald's test." in tied.text
    assert "The clearest associations, equally so, are with a and b" in tied.text
    _, absent = shown(None, "y ~ noise + fold")
    assert absent["coefficients"].lead.endswith("none has a p-value below 0.05 by Wald's test.")


def test_each_forest_plot_holds_one_kind_of_unit():
    case = REFERENCE["interaction"]
    _, page = shown(None, case["formula"])
    for caption, variables in (("against its reference", ["smoker", "plan"]), ("interquartile", ["age", "dose"])):
        rows = [row for row in case["ratios"] if row["variable"] in variables]
        chart = page.figure(caption).panels[0]
        assert [label.partition(":")[0] for label in chart.y.ticks] == [row["variable"] for row in rows]
        assert chart.mark("dots").lands_on([np.exp(row["estimate"]) for row in rows], range(len(rows)))


def risks_from_the_page(section, frame):
    """Turn the printed equation into Python, and work it out."""
    (equation,) = (text for text in section.paragraphs if text.startswith("η = "))
    code = equation.removeprefix("η = ").replace("−", "-").replace("×", "*").replace("^", "**")
    code = re.sub(r"(?<=\d),(?=\d{3})", "", re.sub(r"\[(\w+) = (\w+)\]", r"(\1 == '\2')", code))
    known = {"I": np.asarray, "offset": np.asarray, "log": np.log, "exp": np.exp, "arctan": np.arctan}
    eta = eval(code, known | {name: frame[name].to_numpy() for name in frame})
    link = re.search(r"risk is (.*?)(, with its odds then multiplied by (\S+) .*?)?\.( |$)", section.text)
    code = link[1].replace("−", "-").replace("½", "0.5")
    risks = eval(code, known | {"η": eta, "Φ": special.ndtr, "π": np.pi})
    return special.expit(special.logit(risks) + np.log(float(link[3]))) if link[3] else risks


@pytest.mark.parametrize(
    ("formula", "link", "data"),
    [
        *(("y ~ age + plan", link, {}) for link in ("probit", "cloglog", "loglog", "cauchit", "log", "identity")),
        ("y ~ age * plan + log(dose) + offset(noise/5)", "logit", {}),
        ("y ~ 0 + plan + smoker:dose", "logit", {"population_rate": 0.02}),
        ("y ~ born + I(born^2)", "logit", {}),
    ],
)
def test_the_printed_equation_gives_the_models_risks(formula, link, data):
    frame = people().assign(born=lambda f: 2020 - f.age)
    report, page = shown(frame, formula, {"links": [link]}, data)
    assert "− " in page["coefficients"].text
    assert risks_from_the_page(page["coefficients"], frame) == pytest.approx(report.risks().to_numpy(), abs=2e-4)
