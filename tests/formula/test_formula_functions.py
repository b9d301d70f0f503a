"""round(), the functions of rms, those that learn from the rows, and what is said of one that does not exist."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.formula.arithmetic import rounded
from reportgen.formula.rms import place_knots
from reportgen.stats.weighted import Ordered
from tests.formula.test_language import MAIN, R
from tests.support.runs import estimates, metric, one, people, refusal, rows_of, run

pytestmark = pytest.mark.usefixtures("project")
QUARTILES = "cut(dose, quantile(dose), include.lowest = TRUE)"
LEARNERS = ["rcs(age, 4)", "rms::rcs(dose)", "splines::ns(age, 3)", "I(dose > median(dose))", QUARTILES]


def save(report):
    Path("model.json").write_bytes(report.files("json")["model.json"])


@pytest.mark.parametrize("digits", R["rounding"]["by_digits"])
def test_round_gives_the_very_number_that_r_gives(digits):
    values = np.array(list(map(float.fromhex, R["rounding"]["x"].split())))
    expected = list(map(float.fromhex, R["rounding"]["by_digits"][digits].split()))
    with np.errstate(all="ignore"):
        assert rounded(values, int(digits)).tolist() == expected


@pytest.mark.parametrize("shape", R["knots"])
def test_knots_are_placed_as_by_hmisc_whether_rows_are_repeated_or_weighted(shape):
    values, counts = np.unique(np.array(R["knots"][shape]["x"], dtype=float), return_counts=True)
    for count, expected in R["knots"][shape]["by_count"].items():
        knots = place_knots(Ordered(values, counts.astype(float)), int(count))
        assert len(knots) < 3 if expected is None else knots == pytest.approx(expected)


@pytest.mark.parametrize("right", R["learning"])
@pytest.mark.parametrize(("kind", "data"), [("learning", {}), ("learning_weighted", {"weights": "n"})])
def test_summaries_give_the_coefficients_of_r(right, kind, data):
    assert estimates(run(MAIN, f"y ~ {right}", data=data)) == pytest.approx(R[kind][right], rel=1e-5, abs=1e-8)


def test_a_summary_passes_over_gaps_without_being_told():
    frame = people()
    frame.loc[:9, "age"] = np.nan
    report = run(frame, "y ~ I(age - mean(age))")
    assert len(report.risks()) == 590
    assert one(report, "learnt", term="mean(age)")["state"] == pytest.approx([frame.age.mean()])


@pytest.mark.parametrize("term", LEARNERS)
def test_each_fold_learns_from_its_own_training_rows_and_scores_the_rest(term):
    frame = people(300)
    report = run(frame, f"y ~ {term}", diagnostics={"cross_validation": {"fold_column": "fold"}})
    by_fold = [run(frame, f"y ~ {term}", samples={"out": {"where": f"fold == {fold}"}}) for fold in range(1, 6)]
    expected = pd.concat([each.risks("out") for each in by_fold]).sort_index()
    assert len(expected) == len(frame)
    assert report.risks("cross_validated").to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


@pytest.mark.parametrize("term", [*LEARNERS, "I((age - mean(age))/sd(age))", "interaction(smoker, plan)"])
def test_a_saved_model_scores_other_rows_with_what_it_learnt(term):
    frame = people()
    report = run(frame, f"y ~ {term}")
    save(report)
    part = frame.query("age > 60 and dose > 1 and plan != 'Basic'")
    saved = run(part, None, {"coefficients": "model.json"})
    assert saved.risks().to_numpy() == pytest.approx(report.risks()[part.index].to_numpy())


def test_rows_beyond_the_training_range_join_the_outer_quantile_bands():
    frame = people()
    report = run(frame, f"y ~ {QUARTILES}", diagnostics={"coefficients": {}})
    save(report)
    later = run(pd.DataFrame({"dose": [-5, 500]}), None, {"coefficients": "model.json"})
    assert list(later.risks()) == pytest.approx(list(report.risks()[[frame.dose.idxmin(), frame.dose.idxmax()]]))
    assert "A value above the last break counts in the last band." in report.files("html")["report.html"].decode()


def test_an_outcome_keeps_the_median_of_the_main_data():
    frame = people()
    later = frame.query("dose > 0.9")
    later.to_csv("later.csv", index=False)
    report = run(frame, "I(dose > median(dose)) ~ age", samples={"later": {"path": "later.csv"}})
    save(report)
    saved = run(later, None, {"coefficients": "model.json"})
    events = (later.dose > frame.dose.median()).sum()
    assert one(report, "samples", sample="later")["events"] == one(saved, "samples", sample="main")["events"] == events


def test_a_filter_learns_from_the_people_of_the_main_file_and_holds_for_other_files():
    frame = people().assign(n=lambda rows: np.where(rows.age > 60, 5, 1))
    frame.query("age < 75").to_csv("later.csv", index=False)
    data = {"filter": "age > median(age)", "weights": "n"}
    report = run(frame, "y ~ dose", data=data, samples={"later": {"path": "later.csv"}})
    older = frame[frame.age > np.median(frame.age.repeat(frame.n))]
    assert rows_of(report, "samples").column("rows") == [older.n.sum(), older.n[older.age < 75].sum()]


def test_a_summary_of_a_column_that_has_been_replaced_is_not_taken_for_the_earlier_one():
    centred = {"age": "age - mean(age)"}
    report = run(formula="y ~ older", data={"derive": centred | {"older": "age > mean(age)"}})
    assert (people().age > people().age.mean()).sum() in list(report.risks().value_counts())


def test_typed_coefficients_take_the_names_that_glm_prints():
    formula = "y ~ rcs(x, c(7, 2, 5))"
    expected = R["formulas"]["rcs(x, c(7, 2, 5))"]
    report = run(pd.DataFrame(R["later"]), formula, {"coefficients": expected["coefficients"]})
    assert list(report.risks()) == pytest.approx(expected["later"])
    assert "would have to learn its knots" in refusal(MAIN, "y ~ rcs(x, 3)", {"coefficients": {"(Intercept)": 1}})


def test_the_report_states_what_was_learnt():
    frame = people()
    report = run(
        frame, "y ~ rcs(age, 3) + I(noise - median(noise)) + splines::ns(dose, 2)", diagnostics={"coefficients": {}}
    )
    page = report.files("html")["report.html"].decode()
    low, middle, high = frame.age.quantile([0.1, 0.5, 0.9])
    assert f"Knots at {low:g}, {middle:g} and {high:g}." in page
    assert f"A knot at {frame.dose.median():g};" in page
    assert "the column with j primes" in page
    assert json.loads(report.files("json")["model.json"])["design"]["state"]["median(noise)"] == [frame.noise.median()]


def test_a_combination_that_training_lacks_is_unknown_even_if_it_reads_as_the_same_number():
    frame = people().assign(month=lambda rows: np.where(rows.age > 50, 1, 2))
    frame.assign(month=frame.month.replace(1, 10)).to_csv("later.csv", index=False)
    report = run(frame, "y ~ interaction(smoker, month)", samples={"later": {"path": "later.csv"}})
    assert one(report, "flow", sample="later", reason="unseen")["rows"] == (frame.month == 1).sum()
    assert np.isfinite(metric(report, "brier", "later"))


@pytest.mark.parametrize(
    ("right", "says"),
    [
        ("rcs(smoker)", "too few distinct values"),
        ("rcs(age, 2)", "whole number from 3"),
        ("rcs(age, c(30, 60))", "different knots"),
        ("rcs(age, nk = 4)", "rms ignores 'nk'"),
        ("lsp(age)", "give 1 to 50 knots"),
        ("cut(dose, quantile(dose))", "Add include.lowest = TRUE"),
        ("cut(visits, quantile(visits), include.lowest = TRUE)", "inside unique()"),
        ("I(age > quantile(age))", "a list of values can stand only"),
        ("I(age > quantile(age, 75))", "from 0 to 1"),
        ("I(age > quantile(age, 0.5, type = 6))", "type 7"),
        ("I(age - mean(1/smoker))", "infinite or undefined"),
        ("mgcv::ns(age, 3)", "that of splines"),
        ("scales::cut(age, 3)", "that of base"),
        ("age + stats::offset(dose)", "changes its meaning"),
        ("stats::age", "a function must follow"),
        ("cbind(age, dose)", "left side"),
    ],
)
def test_what_cannot_be_done_as_in_r_is_refused(right, says):
    assert says in refusal(formula=f"y ~ {right}")


@pytest.mark.parametrize(
    "name",
    "s cs ps sin log3 logb max min strat strata Surv scored catg cut2 polym C Quantile months dlogis mode".split(),
)
def test_another_function_is_never_offered(name):
    message = refusal(formula=f"y ~ {name}(age)")
    assert "Did you mean" not in message
    assert "pmax, pmin" in message


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Log", "log"), ("sqtr", "sqrt"), ("facor", "factor"), ("isna", "is.na"), ("ln", "log"), ("logit", "qlogis")],
)
def test_a_slip_or_another_name_for_the_same_function_is_mended(typed, meant):
    assert f"Did you mean '{meant}'?" in refusal(formula=f"y ~ {typed}(age)")


def test_the_columns_of_a_curve_are_labelled_in_words():
    formula = "y ~ rms::rcs(age, 3) + lsp(dose, 1) + pol(noise) + stats::poly(visits, 2)"
    report = run(formula=formula, data={"labels": {"age": "Years"}}, diagnostics={"coefficients": {}})
    page = report.files("html")["report.html"].decode()
    for label in ("Years, linear", "Years, spline 1", "dose, change at knot 1", "noise, degree 2", "visits, degree 2"):
        assert label in page
