"""A row leaves only where a gap reaches the value of one of the model's variables, as in R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.formula.test_language import R
from tests.support.runs import estimates, metric, one, people, rows_of, run

GAPPY = pd.DataFrame(R["gappy"])
BRANCH = "y ~ age + ifelse(smoker == 1, dose, 0)"
LEARNT = "y ~ ifelse(age > median(age), dose, 0)"

pytestmark = pytest.mark.usefixtures("project")


def smokers():
    """Only smokers have a dose, and the first five of them lack it."""
    frame = people()
    frame.loc[frame.smoker == 0, "dose"] = np.nan
    frame.loc[frame.index[frame.smoker == 1][:5], "dose"] = np.nan
    return frame


def losses(report, sample="main"):
    return {row["subject"]: row["rows"] for row in rows_of(report, "flow").where(sample=sample, reason="missing")}


@pytest.mark.parametrize("right", R["with_gaps"])
def test_the_rows_and_coefficients_are_those_of_r(right):
    report, expected = run(GAPPY, f"y ~ {right}"), R["with_gaps"][right]
    assert list(report.risks().index + 1) == expected["rows"]
    assert estimates(report) == pytest.approx(expected["coefficients"], rel=1e-5, abs=1e-8)


def test_a_row_is_counted_under_the_column_that_it_needed():
    frame = people().assign(a=np.nan, b=np.nan)
    frame.loc[20:, ["a", "b"]] = frame.loc[20:, ["age", "dose"]].to_numpy()
    smoking = frame.smoker[:20].sum()
    assert losses(run(frame, "y ~ ifelse(smoker == 1, a, b)")) == {"a": smoking, "b": 20 - smoking}


def test_other_samples_challengers_folds_and_saved_models_keep_the_same_rows():
    frame = smokers()
    frame.to_csv("later.csv", index=False)
    spec = {"samples": {"later": {"path": "later.csv"}}, "diagnostics": {"cross_validation": {"fold_column": "fold"}}}
    report = run(frame, BRANCH, **spec)
    by_hand = run(
        frame.assign(made=frame.dose.where(frame.smoker == 1, 0)), "y ~ age + made", diagnostics=spec["diagnostics"]
    )
    assert losses(report) == losses(report, "later") == {"dose": 5}
    assert metric(report, "brier", "cross_validated") == pytest.approx(metric(by_hand, "brier", "cross_validated"))

    challenged = run(frame, "y ~ age", challengers={"branch": {"formula": BRANCH}})
    Path("model.json").write_bytes(report.files("json")["model.json"])
    saved = run(frame, None, {"coefficients": "model.json"})
    for risks in (report.risks("later"), challenged.risks(model="branch"), saved.risks()):
        assert risks.to_dict() == pytest.approx(by_hand.risks().to_dict())


def test_a_gap_is_not_among_the_values_in_a_filter():
    report = run(GAPPY, "y ~ n", data={"filter": '!(g %in% c("a", "b"))'})
    assert one(report, "samples", sample="main")["rows"] == (~GAPPY.g.isin(["a", "b"])).sum()


def test_a_filled_gap_chooses_its_branch():
    frame = smokers()
    frame.loc[frame.index[frame.smoker == 0][:7], "smoker"] = np.nan
    assert losses(run(frame, BRANCH)) == {"smoker": 7, "dose": 5}
    assert losses(run(frame, BRANCH, data={"impute": {"smoker": 0}})) == {"dose": 5}
    assert losses(run(frame, BRANCH, data={"impute": {"smoker": 1}})) == {"dose": 12}


def by_age():
    """Many of the old lack a dose, so the median of the complete rows is not that of all."""
    frame = people().assign(age=lambda rows: rows.age + rows.noise)
    return frame.assign(dose=frame.dose.mask(frame.visits > 0))


def made(frame, median):
    return frame.assign(made=frame.dose.where(frame.age > median, 0))


def test_a_median_that_picks_the_branch_is_learnt_before_rows_leave():
    frame = by_age()
    report = run(frame, LEARNT, challengers={"same": {"formula": LEARNT}})
    by_hand = run(made(frame, frame.age.median()), "y ~ made")
    Path("model.json").write_bytes(report.files("json")["model.json"])
    assert report.risks().to_dict() == pytest.approx(by_hand.risks().to_dict())
    assert estimates(report, "same") == pytest.approx(estimates(report))
    assert run(frame, None, {"coefficients": "model.json"}).risks().to_dict() == pytest.approx(report.risks().to_dict())


def test_a_known_side_settles_an_or_beside_a_median():
    frame = by_age()
    report = run(frame, "y ~ I(dose > median(dose, na.rm = TRUE) | smoker == 1)")
    assert losses(report) == {"dose": (frame.dose.isna() & (frame.smoker == 0)).sum()}


@pytest.mark.parametrize("cluster", [{}, {"cluster": "family"}])
def test_a_median_that_picks_the_branch_learns_nothing_from_a_random_sample(cluster):
    def report(frame):
        return run(frame, LEARNT, data=cluster, samples={"test": {"fraction": 0.3}}, diagnostics={"coefficients": {}})

    frame = by_age()
    first = report(frame)
    held_out = frame.index.isin(first.risks("test").index)
    second = report(frame.assign(age=frame.age.mask(held_out, 0)))
    assert estimates(second) == estimates(first)
    (median,) = one(first, "learnt")["state"]
    kept = [*first.risks().index, *first.risks("test").index]
    assert sorted(kept) == list(made(frame, median).dropna(subset="made").index)


def test_a_row_that_the_median_of_a_fold_leaves_without_a_value_keeps_that_of_the_sample():
    frame = by_age()
    diagnostics = {"cross_validation": {"fold_column": "fold"}, "bootstrap": {"resamples": 10}}
    report = run(frame, LEARNT, diagnostics=diagnostics)
    rows, errors = made(frame, frame.age.median()).dropna(subset="made"), []
    for fold in range(1, 6):
        own = made(rows, rows.age[rows.fold != fold].median())
        assert own.made.isna().any()
        own = own.fillna({"made": rows.made})
        intercept, slope = estimates(run(own[own.fold != fold], "y ~ made")).values()
        held_out = own[own.fold == fold]
        errors += list((held_out.y - 1 / (1 + np.exp(-intercept - slope * held_out.made))) ** 2)
    assert metric(report, "brier", "cross_validated") == pytest.approx(np.mean(errors))
    assert np.isfinite(metric(report, "auc", "optimism_corrected"))


def test_where_scale_picks_the_branch_a_row_needs_both():
    assert losses(run(GAPPY, "y ~ ifelse(scale(n) > 0, z, 0)")) == {"z": GAPPY.z.isna().sum()}


def test_effects_are_those_of_the_rows_that_have_the_value():
    frame = smokers()
    report = run(frame, BRANCH, diagnostics={"effects": {}})
    slope = estimates(report)["ifelse(smoker == 1, dose, 0)"]
    risks = report.risks()
    smoking = frame.smoker[risks.index]
    effect = one(report, "marginal_effects", variable="dose")
    assert effect["value"] == pytest.approx(effect["per"] * (slope * smoking * risks * (1 - risks)).mean(), rel=1e-5)
    page = report.files("html")["report.html"].decode()
    assert "For smoker, the mean is over only those rows that the model can score at both values." in page
    assert float(one(report, "typical", variable="dose")["level"]) == frame.dose.quantile(0.5, "lower")


@pytest.mark.parametrize(
    "right", ["ifelse(h == 'p', x, 0) * n", "I(g %in% c('a', NA)) + addNA(h)", "addNA(g) * n + I(x > 5 | z > 0)"]
)
def test_a_whole_report_copes_with_the_gaps_that_stay(right):
    report = run(GAPPY, f"y ~ {right}", profile="standard")
    assert b">nan" not in report.files("html")["report.html"].lower()
    assert not report.crashed
