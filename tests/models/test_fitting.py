"""Coefficients' names, indicators of gaps, terms that are refused, and rows at a leverage of 1."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special

from tests.support.runs import estimates, found, metric, one, people, refusal, rows_of, run

pytestmark = pytest.mark.usefixtures("project")


def saved(report):
    Path("model.json").write_bytes(report.files("json")["model.json"])
    return {"coefficients": "model.json"}


def text(report):
    return " ".join(report.files("html")["report.html"].decode().replace("&#39;", "'").replace("’", "'").split())


def colliding():
    frame = people()
    return frame.assign(a=np.where(frame.smoker, "b1", "a0"), ab=(frame.age > 50) * 1, ab1=frame.dose)


def test_coefficients_that_r_would_name_alike_are_told_apart():
    frame, data = colliding(), {"categorical": ["ab"]}
    report = run(frame, "y ~ a + ab + ab1 + plan", data=data)
    plain = run(frame, "y ~ smoker + I(age > 50) + dose + plan")
    assert list(estimates(report)) == ["(Intercept)", "a[b1]", "ab[1]", "ab1", "planNone", "planPlus"]
    assert list(estimates(report).values()) == pytest.approx(list(estimates(plain).values()))
    typed = run(frame, "y ~ a + ab + ab1 + plan", {"coefficients": estimates(report)}, data)
    for again in (typed, run(frame, None, saved(report))):
        assert again.risks().to_numpy() == pytest.approx(plain.risks().to_numpy())


def test_a_typed_coefficient_under_the_shared_name_is_refused_with_both_names():
    model = {"coefficients": {"(Intercept)": -1, "ab1": 0.5}}
    problem = refusal(colliding(), "y ~ a + ab", model, {"categorical": ["ab"]})
    assert "a[b1]" in problem
    assert "ab[1]" in problem


def test_levels_that_differ_only_by_a_space_take_their_own_typed_coefficients():
    frame = people().replace({"plan": {"None": "X 1", "Plus": "X1"}})
    report = run(frame, "y ~ plan", {"coefficients": {"(Intercept)": 0, "planX 1": 1, "planX1": 2}})
    assert report.risks().to_numpy() == pytest.approx(special.expit(frame.plan.map({"Basic": 0, "X 1": 1, "X1": 2})))


def with_gaps(seed=7):
    frame = people(seed=seed)
    gap = np.random.default_rng(seed).random(len(frame)) < 0.1 + 0.2 * frame.y
    return frame.assign(dose=frame.dose.mask(gap), plan=frame.plan.mask(gap), gap=gap * 1)


@pytest.mark.parametrize(
    ("term", "written_out"),
    [("is.na(dose)", "gap"), ("is.na(log(dose))", "gap"), ("ifelse(is.na(dose), age, 0)", "I(gap * age)")],
)
def test_is_na_marks_imputed_rows_wherever_the_model_is_fitted_or_used(term, written_out):
    with_gaps(seed=8).to_csv("later.csv", index=False)
    spec = {
        "data": {"impute": {"dose": "median"}},
        "samples": {"later": {"path": "later.csv"}},
        "diagnostics": {"cross_validation": {"fold_column": "fold"}, "bootstrap": {"resamples": 20}},
    }
    report = run(with_gaps(), f"y ~ age + dose + {term}", **spec)
    expected = run(with_gaps(), f"y ~ age + dose + {written_out}", **spec)
    assert list(estimates(report).values()) == pytest.approx(list(estimates(expected).values()))
    for sample in ("later", "cross_validated", "optimism_corrected"):
        assert metric(report, "brier", sample) == pytest.approx(metric(expected, "brier", sample))
    again = run(with_gaps(seed=8), None, saved(report))
    assert again.risks().to_numpy() == pytest.approx(expected.risks("later").to_numpy())


def test_is_na_marks_the_rows_of_an_imputed_level():
    report = run(with_gaps(), "y ~ age + is.na(plan)", data={"impute": {"plan": "level"}})
    assert estimates(report)["is.na(plan)TRUE"] == pytest.approx(estimates(run(with_gaps(), "y ~ age + gap"))["gap"])


def test_a_typed_coefficient_of_is_na_applies_to_imputed_rows():
    frame, model = with_gaps(), {"coefficients": {"(Intercept)": -2, "dose": 0.5, "is.na(dose)TRUE": 1}}
    report = run(frame, "y ~ dose + is.na(dose)", model, {"impute": {"dose": 3}})
    assert report.risks().to_numpy() == pytest.approx(special.expit(-2 + 0.5 * frame.dose.fillna(3) + frame.gap))


def test_effects_are_of_known_values_beside_an_indicator_of_gaps():
    frame = with_gaps()
    report = run(frame, "y ~ age + dose + is.na(dose)", data={"impute": {"dose": 1}}, diagnostics={"effects": True})
    intercept, age, dose, gap = estimates(report).values()
    curve = report.tables["effect_curves"].query("variable == 'dose'")
    typical_age = float(one(report, "typical", variable="age")["level"])
    assert curve.y.to_numpy() == pytest.approx(special.expit(intercept + age * typical_age + dose * curve.x))
    risk = special.expit(intercept + age * frame.age + dose * frame.dose.fillna(1) + gap * frame.gap)
    effect = one(report, "marginal_effects", variable="age")
    assert effect["value"] == pytest.approx(effect["per"] * age * np.mean(risk * (1 - risk)), rel=1e-5)


def test_a_model_that_was_fitted_with_is_na_false_of_imputed_rows_keeps_its_risks():
    frame = with_gaps()
    report = run(frame, "y ~ ifelse(is.na(dose), 9, dose)", data={"impute": {"dose": 1}})
    model = saved(report)
    stored = json.loads(Path("model.json").read_text())
    stored["design"]["state"] = {}  # as version 0.1.0 wrote it
    Path("model.json").write_text(json.dumps(stored))
    intercept, slope = estimates(report).values()
    expected = special.expit(intercept + slope * frame.dose.fillna(1))
    assert run(frame, None, model).risks().to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    "right",
    [
        "age + (1 | family)",
        "(age | family)",
        "(1 || family)",
        "(1 | area/family)",
        "(0 + age | area:family)",
        "(age > 50 | smoker)",
        "age + dose | smoker",
        "age * (1 | smoker)",
    ],
)
def test_a_random_effect_is_refused(right):
    problem = refusal(None, f"y ~ {right}")
    assert "random effect" in problem
    assert "data.cluster" in problem


@pytest.mark.parametrize("term", ["I(smoker | old)", "(smoker == 1 | age > 70)", "(!(smoker == 0) | (age > 70))"])
def test_a_logical_or_is_a_term(term):
    frame = people().assign(old=lambda f: (f.age > 70) * 1)
    rates = frame.y.groupby(frame.smoker | frame.old).mean()
    assert list(estimates(run(frame, f"y ~ {term}")).values())[1] == pytest.approx(np.diff(special.logit(rates))[0])


def test_forward_selection_needs_candidates():
    assert "the formula lists the candidates" in refusal(None, "y ~ 1", {"select": "forward"})


@pytest.mark.parametrize("direction", ["backward", "both"])
def test_selection_among_no_terms_leaves_the_event_rate(direction):
    report = run(None, "y ~ 1", {"select": direction}, diagnostics={"bootstrap": {"resamples": 20}})
    assert estimates(report) == pytest.approx({"(Intercept)": special.logit(people().y.mean())})
    assert report.files("html")
    assert not report.crashed


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_selection_that_leaves_not_even_an_intercept_is_refused(direction):
    assert "leaves nothing to estimate" in refusal(None, "y ~ 0 + noise", {"select": direction})


def with_lone_levels(count):
    frame = people(200)
    frame.loc[4 : 3 + count, "plan"] = [f"Rare{i}" for i in range(count)]
    return frame


@pytest.mark.parametrize("model", [{"penalty": "firth"}, {"links": ["identity"]}])
def test_a_row_at_a_leverage_of_1_has_no_cooks_distance(model):
    report = run(with_lone_levels(1), "y ~ age + plan", model, diagnostics={"influence": True})
    first, *others = rows_of(report, "influence")
    assert (first["row"], first["leverage"]) == (5, 1)
    assert np.isnan(first["cooks_distance"])
    assert [row["cooks_distance"] < 0.5 for row in others] == [True] * 10
    (finding,) = found(report, "leverage")
    assert "Data row 5 has a leverage of 1" in finding["message"]
    assert "so its Cook's distance is undefined. Among the other rows, the largest is 0.0" in text(report)


def test_the_other_rows_keep_their_cooks_distances():
    frame = with_lone_levels(2)
    report = run(frame, "y ~ age + plan", {"links": ["identity"]}, diagnostics={"influence": True})
    x = sm.add_constant(pd.get_dummies(frame[["age", "plan"]], drop_first=True, dtype=float))
    with np.errstate(all="ignore"):
        expected = pd.Series(np.asarray(sm.OLS(frame.y, x).fit().get_influence().cooks_distance[0])).drop([4, 5])
    rows = report.tables["influence"]
    assert list(rows.row[:2]) == [5, 6]
    assert list(rows.cooks_distance[2:]) == pytest.approx(list(expected.nlargest(10)))
    assert "Several rows have a leverage of 1, the first being data row 5" in text(report)


def test_without_such_a_row_nothing_is_said_of_a_leverage_of_1():
    report = run(diagnostics={"influence": True})
    assert not found(report, "influence")
    assert not found(report, "leverage")
    assert "The largest Cook's distance is" in text(report)
    assert "has a leverage of 1" not in text(report)


def test_a_model_with_a_coefficient_for_each_row_has_no_distance_at_all():
    frame = pd.DataFrame({"y": [0, 1, 1, 0], "g": list("abcd")})
    report = run(frame, "y ~ g", {"penalty": "firth"}, diagnostics={"influence": True})
    assert report.tables["influence"].cooks_distance.isna().all()
    assert "the largest" not in text(report).split("Several rows have a leverage of 1")[1][:200]
