"""The population stability index sees each way in which a population can move, and no move where there is none."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.reading_back import Page
from tests.support.runs import TESTS, found, one, people, rows_of, run

FORMULA = "y ~ x + channel + days + income"
STABILITY = {"diagnostics": {"stability": True}}


def customers(rows, seed, brokers=0.0, never=0.95, gaps=0.0):
    rng = np.random.RandomState(seed)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=rows).round(2),
            "channel": np.where(rng.rand(rows) < brokers, "broker", rng.choice(["branch", "web"], rows)),
            "days": np.where(rng.rand(rows) < never, 999, rng.randint(0, 31, rows)),
            "income": np.where(rng.rand(rows) < gaps, np.nan, rng.lognormal(3, 1, rows).round(1)),
        }
    )
    return frame.assign(y=rng.binomial(1, stats.logistic.cdf(frame.x - 1)))


def compared(before, after, **spec):
    frame = pd.concat([before.assign(later=0), after.assign(later=1)], ignore_index=True)
    return run(frame, FORMULA, samples={"later": {"where": "later == 1"}}, **STABILITY | spec)


def index(before, after):
    """From each row's bin."""
    counts = pd.concat([before.value_counts(), after.value_counts()], axis=1).fillna(0)
    counts = counts[counts.sum(axis=1) > 0]
    a, b = (counts.clip(lower=0.5) / counts.sum()).to_numpy().T
    return (b - a) @ np.log(b / a), len(counts)


def bins(values, reference):
    if values.name == "channel":
        return values
    if values.name == "days":
        return values == 999
    deciles = reference.quantile(np.arange(1, 10) / 10)
    return pd.Series(np.where(values.isna(), -1, np.searchsorted(deciles, values)))


@pytest.mark.parametrize(
    ("variable", "move", "driver"),
    [
        ("channel", {"brokers": 0.4}, "values that the reference does not have: 4"),
        ("income", {"gaps": 0.6}, "missing values: 6"),
        ("days", {"never": 0.4}, "the range ‘Under 999’: "),
    ],
)
def test_a_plain_move_fails_and_its_bin_is_named(variable, move, driver):
    before, after = customers(1500, 1), customers(1000, 2, **move)
    report = compared(before, after, acceptance=[{"metric": "psi", "max": 0.25}])
    value, count = index(bins(before[variable], before[variable]), bins(after[variable], before[variable]))
    row = one(report, "stability", variable=variable)
    assert row["psi"] == pytest.approx(value)
    assert row["p_value"] == pytest.approx(stats.chi2.sf(value / (1 / 1500 + 1 / 1000), count - 1), abs=0)
    assert report.verdict == "fail"
    (finding,) = [each for each in found(report, "psi") if each["subject"] == variable]
    assert f"The largest part comes from {driver}" in finding["message"]
    assert compared(before, customers(1000, 2), acceptance=[{"metric": "psi", "max": 0.25}]).verdict == "pass"


def test_a_floor_is_a_bin_as_a_ceiling_is():
    before, after = customers(1500, 1), customers(1000, 2, never=0.4)
    mirrored = [frame.assign(days=-frame.days) for frame in (before, after)]
    values = [one(compared(*pair), "stability", variable="days")["psi"] for pair in ((before, after), mirrored)]
    assert values[0] == pytest.approx(values[1])


def test_small_samples_of_one_population_seldom_raise_a_finding():
    reports = [compared(customers(200, seed), customers(80, 100 + seed)) for seed in range(20)]
    rows = [one(report, "stability", variable="x") for report in reports]
    raised = [
        any(row["subject"] == "x" for rule in ("psi", "psi_moderate") for row in found(each, rule)) for each in reports
    ]
    assert sum(row["psi"] > 0.1 for row in rows) >= 10
    assert raised == [row["psi"] > 0.1 and row["p_value"] < 0.05 for row in rows]
    assert sum(raised) <= 3


def test_a_criterion_does_not_ask_whether_a_shift_is_chance():
    report = compared(
        customers(200, 1), customers(80, 101), acceptance=[{"metric": "psi", "variable": "x", "max": 0.05}]
    )
    assert one(report, "stability", variable="x")["p_value"] > 0.05
    assert report.verdict == "fail"


def test_a_random_holdout_has_its_share_of_the_gaps():
    frame = customers(3000, 1, gaps=0.4)
    report = run(frame, FORMULA, samples={"a": {"fraction": 0.3}, "b": {"fraction": 0.2}}, **STABILITY)
    gaps = rows_of(report, "stability_bins").where(variable="income", kind="missing")
    assert gaps.column("share") == pytest.approx([0.4, 0.4], abs=0.05)
    assert sum(gaps.column("rows")) + gaps[0]["records"] == frame.income.isna().sum()


def test_information_value_sees_a_peak_and_a_gap():
    frame = customers(3000, 1)
    frame["y"] = np.random.RandomState(0).binomial(1, np.where(frame.days < 999, 0.8, 0.2))
    frame["income"] = frame.income.mask((frame.y == 1) & (frame.x > 0))
    report = run(frame, FORMULA, diagnostics={"gains": True})
    for name in ("days", "income"):
        binned = bins(frame[name], frame[name])
        expected = index(binned[frame.y == 0], binned[frame.y == 1])[0]
        assert one(report, "information_value", variable=name)["value"] == pytest.approx(expected)
        assert expected > 0.3


def test_a_saved_baseline_keeps_its_bins_and_its_gaps(project):
    before, after = customers(1500, 1, gaps=0.3), customers(1000, 2, gaps=0.3, never=0.4)
    run(before, FORMULA).write("first", "json")
    saved = run(after, None, {"coefficients": "first/model.json"}, **STABILITY)
    assert rows_of(saved, "stability").column("psi") == pytest.approx(
        rows_of(compared(before, after), "stability").column("psi")
    )


def test_a_baseline_of_format_1_keeps_its_bins_and_says_what_it_did_not_count():
    path = TESTS / "stored" / "model.json"
    frame = people().assign(age=lambda f: f.age.mask(f.fold == 1))
    report = run(frame, None, {"coefficients": str(path)}, **STABILITY)
    counts = json.loads(path.read_text())["baseline"]["distributions"]["age"]["counts"]
    assert rows_of(report, "stability_bins").where(variable="age").column("records") == [*counts[:-2], 0]
    assert "counted only the rows that it could score" in Page.of(report)["stability"].lead
    assert report.files("json")["model.json"] == path.read_bytes()


def test_a_tiny_index_is_not_printed_as_zero():
    frame = customers(1000, 1)
    assert Page.of(compared(frame, frame)).table("The population stability").column("Later") == ["<0.001"] * 5
