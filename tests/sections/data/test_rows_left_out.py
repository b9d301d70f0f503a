"""What is said of the rows that leave a sample, and of a sample that they leave without outcomes."""

import numpy as np
import pytest
from scipy import stats

from tests.support.runs import found, one, refusal, run
from tests.support.scenarios import LATER, assert_not_raised, counts, given, parts

LEVELS = counts("x", ("a", 200, 50), ("b", 200, 100))
WAITING = counts("p", (0.1, 200, None), (0.3, 100, None))
AUC = [{"metric": "auc", "min": 0.6}]


@pytest.mark.parametrize(("gaps", "events_in_gaps"), [(20, 18), (0, 0)])
def test_the_event_rate_of_lost_rows_covers_gaps_and_unseen_levels(gaps, events_in_gaps):
    lost = counts("x", (None, gaps, events_in_gaps), ("new", 180, 100), ("new", 30, None))
    report = run(parts(main=LEVELS, later=parts(kept=LEVELS, lost=lost)), "y ~ x", samples=LATER)
    rows, events = gaps + 180, events_in_gaps + 100
    (finding,) = found(report, "dropped_event_rate")
    assert f"an event rate of {events / rows:.1%}, against 37.5%" in finding["message"]
    expected = stats.chi2_contingency([[events, rows - events], [150, 250]], correction=False).pvalue
    assert finding["value"] == pytest.approx(expected)


def test_rows_without_an_outcome_raise_one_rule():
    report = given(counts("p", (0.2, 300, 60), (0.3, 200, None)))
    assert [each["value"] for each in found(report, "missing_outcome")] == [0.4]
    assert "dropped_rows" not in [finding["rule"] for finding in report.findings]


def test_a_row_with_both_kinds_of_gap_is_counted_once():
    frame = counts("x", (0, 150, 30), (1, 150, 60), (1, 100, None), (np.nan, 60, None), (np.nan, 40, 8))
    report = run(frame.assign(z=np.arange(500) % 3), "y ~ x + z")
    assert [each["value"] for each in found(report, "missing_outcome")] == [0.32]
    assert_not_raised("dropped_rows", report, passes_with=0.08)


def assert_awaits_outcomes(report, sample, rows):
    assert one(report, "samples", sample=sample)["rows"] == rows
    assert [each["sample"] for each in found(report, "no_outcome")] == [sample]
    assert report.results.standing == "not_assessed"
    assert not found(report, "missing_outcome")


@pytest.mark.parametrize(
    ("leaving", "data"),
    [
        ({"p": 1}, {}),
        ({"p": np.nan}, {}),
        ({"n": 0}, {"weights": "n"}),
        ({"n": 0}, {"filter": "n > 0"}),
        ({"n": np.nan}, {"filter": "n > 0"}),
        ({"family": np.nan}, {"cluster": "family"}),
    ],
)
def test_outcomes_of_rows_that_leave_do_not_count(leaving, data):
    frame = parts(waiting=WAITING, leaving=counts("p", (0.5, 7, 7))).assign(n=1.0, family=np.arange(307.0) % 50)
    frame.loc[frame.part == "leaving", list(leaving)] = list(leaving.values())
    assert_awaits_outcomes(given(frame, profile="credit", data=data, acceptance=AUC), "main", 300)


def test_outcomes_of_rows_with_an_unseen_level_do_not_count():
    later = counts("x", ("a", 100, None), ("b", 50, None), ("defaulted", 7, 7))
    criteria = [AUC[0] | {"sample": "later"}]
    report = run(parts(main=LEVELS, later=later), "y ~ x", samples=LATER, acceptance=criteria)
    assert_awaits_outcomes(report, "later", 150)
    assert one(report, "flow", sample="later", reason="unseen")["rows"] == 7


def test_a_fit_without_a_complete_row_is_refused_with_the_reasons():
    frame = counts("x", (0, 30, None), (1, 20, None), (np.nan, 7, 3))
    assert "No rows are left in the sample 'main', of 57. Missing y: 50. Missing x: 7." in refusal(frame, "y ~ x")
