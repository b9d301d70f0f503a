"""Each derived column, and the outcome, keeps the values that its own model learnt."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.reading_back import Page
from tests.support.runs import estimates, metric, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
CENTRED = "age - mean(age)"
CALIBRATION = {"diagnostics": {"calibration": {}}}
EARLIER = people()
LATER = people(seed=8).assign(age=lambda rows: rows.age + 15)


def saved(report, path):
    Path(path).write_bytes(report.files("json")["model.json"])
    return {"coefficients": path}


def fitted(frame, column, text=CENTRED, **spec):
    return run(frame, f"y ~ {column}", data={"derive": {column: text}}, **spec)


def treatment(report, column):
    return Page.of(report).table("What was done to single columns").cell(column, "Treatment")


@pytest.mark.parametrize("text", [CENTRED, "scale(age)", "age > median(age)"])
def test_two_saved_models_each_keep_their_own(text):
    old, new = saved(fitted(EARLIER, "z", text), "old.json"), saved(fitted(LATER, "w", text), "new.json")
    both = run(LATER, None, old, challengers={"new": new}, **CALIBRATION)
    alone = metric(run(LATER, None, old, **CALIBRATION), "observed_expected")
    assert abs(alone - 1) > 0.01
    assert metric(both, "observed_expected") == pytest.approx(alone)
    assert metric(both, "observed_expected", model="new") == pytest.approx(1)


def test_one_name_cannot_have_the_values_of_two_saved_models():
    old, new = saved(fitted(EARLIER, "z"), "old.json"), saved(fitted(LATER, "z"), "new.json")
    assert "each with its own value of mean(age). Rename" in refusal(LATER, None, old, challengers={"new": new})
    assert run(LATER, None, old, challengers={"again": old}).risks().notna().all()


def test_a_fitted_model_learns_its_own_beside_a_saved_one():
    old = {"old": saved(fitted(EARLIER, "z"), "old.json")}
    assert estimates(fitted(LATER, "w", challengers=old)) == pytest.approx(estimates(fitted(LATER, "w")))
    assert "Rename your column" in refusal(LATER, "y ~ z", data={"derive": {"z": CENTRED}}, challengers=old)
    assert estimates(fitted(EARLIER[::-1], "z", challengers=old)) == pytest.approx(estimates(fitted(EARLIER, "z")))


def test_a_spec_may_repeat_the_column_of_its_saved_model():
    old = saved(fitted(EARLIER, "z"), "old.json")
    report = run(LATER, None, old, data={"derive": {"z": CENTRED}})
    assert list(report.risks()) == list(run(LATER, None, old).risks())
    assert f"As saved with the model ‘primary’, mean(age) is {EARLIER.age.mean():.6g}" in treatment(report, "z")


def test_a_spec_may_repeat_a_column_with_short_truth_values():
    derive = {"old": "ifelse(age > 50, T, F)"}
    first = fitted(EARLIER, "old", derive["old"])
    again = run(EARLIER, None, saved(first, "model.json"), data={"derive": derive})
    assert list(again.risks()) == pytest.approx(list(first.risks()))


def test_a_saved_model_can_hold_two_values_of_one_call():
    derive = {"before": CENTRED, "age": "age^2", "after": CENTRED}
    report = run(EARLIER, "y ~ before + after", data={"derive": derive})
    squares = EARLIER.age**2
    by_hand = EARLIER.assign(before=EARLIER.age - EARLIER.age.mean(), after=squares - squares.mean())
    assert estimates(report) == pytest.approx(estimates(run(by_hand, "y ~ before + after")))
    again = run(EARLIER[:300], None, saved(report, "model.json"))
    assert list(again.risks()) == pytest.approx(list(report.risks()[:300]))


def test_a_file_with_only_the_shared_state_still_opens():
    report = fitted(EARLIER, "z", "scale(age)")
    content = json.loads(report.files("json")["model.json"])
    del content["column_states"]
    Path("model.json").write_text(json.dumps(content | {"format": 1}))
    again = run(EARLIER[:300], None, {"coefficients": "model.json"})
    assert list(again.risks()) == pytest.approx(list(report.risks()[:300]))


def test_an_outcome_keeps_the_value_of_its_own_model():
    formula = "I(age > median(age)) ~ dose"
    old = saved(run(EARLIER, formula), "old.json")
    assert one(run(LATER, None, old), "samples")["events"] == (LATER.age > EARLIER.age.median()).sum()
    assert "another value of median(age)" in refusal(LATER, formula, challengers={"old": old})
    other = saved(fitted(EARLIER, "z", "age > median(age)"), "other.json")
    report = run(LATER, formula, challengers={"other": other})
    assert one(report, "samples")["events"] == (LATER.age > LATER.age.median()).sum()


@pytest.mark.parametrize("text", [CENTRED, "scale(age)", "age / quantile(age, 0.9)", "cut(age, 3, labels = FALSE)"])
def test_typed_coefficients_cannot_use_a_column_that_learns(text):
    typed = {"coefficients": {"(Intercept)": -1, "z": 0.03}}
    problem = refusal(LATER, "y ~ z", typed, data={"derive": {"made": text, "z": "made / 2"}})
    assert "'made' would have to learn" in problem


def test_typed_coefficients_can_use_a_stated_centre():
    typed = {"coefficients": {"(Intercept)": -1, "z": 0.03}}
    derive = {"z": "scale(age, center = 50, scale = FALSE)", "old": "age > median(age)"}
    report = run(LATER, "y ~ z", typed, data={"derive": derive, "filter": "old | !old"})
    assert list(report.risks()) == pytest.approx(list(1 / (1 + np.exp(1 - 0.03 * (LATER.age - 50)))))


def test_the_report_says_what_a_column_learnt():
    mean, sd = EARLIER.age.mean(), EARLIER.age.std()
    assert treatment(fitted(EARLIER, "z"), "z").startswith(
        f"Derived as age - mean(age). In the main source, mean(age) is {mean:.6g}"
    )
    scaled = treatment(fitted(EARLIER, "z", "scale(age)"), "z")
    assert f"takes away {mean:.6g}" in scaled
    assert f"divides by {sd:.6g}" in scaled
