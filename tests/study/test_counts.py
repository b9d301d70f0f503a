"""cbind(events, non_events) equals the same people one to a row."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.runs import differing, estimates, one, people, refusal, rows_of, run

pytestmark = pytest.mark.usefixtures("project")
LEFT = "cbind(events, size - events)"
RIGHT = "rcs(age, 3) + smoker + plan"
# These name the outcome, the file or its rows.
OWN = ("outcome", "sources", "variables", "models", "influence", "influence_refit")


def grouped(seed=7):
    frame = people(900, seed).assign(age=lambda rows: rows.age // 5 * 5, family=lambda rows: rows.family % 12)
    frame = frame.assign(fold=frame.family % 3, plan=frame.plan.mask(frame.age == 40))
    groups = frame.groupby(["age", "smoker", "plan", "family", "fold"], dropna=False).y
    return groups.agg(events="sum", size="size").reset_index()


def by_outcome(counts):
    """Two weighted rows for each, the events first."""
    both = [counts.assign(y=1, n=counts.events), counts.assign(y=0, n=counts["size"] - counts.events)]
    return pd.concat(both).sort_index(kind="stable").query("n > 0").drop(columns=["events", "size"])


def single(counts):
    rows = by_outcome(counts).reset_index(drop=True)
    return rows.loc[rows.index.repeat(rows.n)].drop(columns="n")


def changes(first, second, *ignoring):
    found = differing(first, second, (*OWN, *ignoring))
    return [each for each in found if "influence" not in str(each)]


@pytest.mark.parametrize(
    "spec",
    [
        {"profile": "standard", "diagnostics": {"cross_validation": {"fold_column": "fold"}}},
        {"data": {"filter": "age > median(age) - 20"}, "samples": {"late": {"where": "fold == 2"}}},
        {"document": {"min_cell": 25}, "diagnostics": {"descriptives": {}, "subgroups": {"by": "plan"}}},
        {
            "data": {"cluster": "family"},
            "samples": {"test": {"fraction": 0.3}},
            "diagnostics": {"cross_validation": {"folds": 3, "repeats": 1}, "bootstrap": {"resamples": 20}},
        },
    ],
)
def test_every_result_is_that_of_the_single_rows(spec):
    counts = grouped()
    assert changes(run(counts, f"{LEFT} ~ {RIGHT}", **spec), run(single(counts), f"y ~ {RIGHT}", **spec)) == []


def test_random_splits_part_the_people_of_a_row_as_weights_do():
    counts = grouped()
    spec = {
        "samples": {"test": {"fraction": 0.3}},
        "diagnostics": {
            "cross_validation": {"folds": 3, "repeats": 1},
            "bootstrap": {"resamples": 20},
            "stability": {},
        },
    }
    weighted = run(by_outcome(counts), f"y ~ {RIGHT}", data={"weights": "n"}, **spec)
    assert changes(run(counts, f"{LEFT} ~ {RIGHT}", **spec), weighted, "flow") == []


def test_weights_multiply_the_counts():
    counts = grouped().assign(w=lambda rows: rows.family % 3)
    spec = {"data": {"weights": "w"}}
    first, second = run(counts, f"{LEFT} ~ {RIGHT}", **spec), run(single(counts), f"y ~ {RIGHT}", **spec)
    assert changes(first, second, "flow") == []
    assert rows_of(first, "flow").column("rows") == rows_of(second, "flow").column("rows")


def test_other_files_challengers_and_the_dot():
    def report(shape, left):
        shape(grouped(8)).to_csv("later.csv", index=False)
        spec = {"samples": {"later": {"path": "later.csv"}}, "challengers": {"small": {"formula": f"{left} ~ age"}}}
        return run(shape(grouped()), f"{left} ~ . - family", diagnostics={"stability": {}}, **spec)

    assert changes(report(lambda counts: counts, LEFT), report(single, "y")) == []


@pytest.mark.parametrize("fitted_on_counts", [True, False])
def test_a_saved_model_scores_counts_and_single_rows_alike(fitted_on_counts):
    fitted = run(grouped(), f"{LEFT} ~ {RIGHT}") if fitted_on_counts else run(single(grouped()), f"y ~ {RIGHT}")
    Path("model.json").write_bytes(fitted.files("json")["model.json"])
    spec = {"model": {"coefficients": "model.json"}, "diagnostics": {"stability": {}}}
    counts = run(grouped(8), None, outcome={} if fitted_on_counts else {"column": LEFT}, **spec)
    rows = run(single(grouped(8)), None, outcome={"column": "y"}, **spec)
    assert one(counts, "samples", sample="main")["events"] > 0
    assert changes(counts, rows) == []


def test_trials_that_await_their_outcomes_still_count():
    Path("model.json").write_bytes(run(grouped(), f"{LEFT} ~ age").files("json")["model.json"])
    later = run(grouped(8).drop(columns="events"), None, {"coefficients": "model.json"})
    assert one(later, "samples", sample="main")["rows"] == 900
    partly = grouped().assign(events=lambda rows: rows.events.mask(rows.age == 50))
    assert one(run(partly, f"{LEFT} ~ age"), "flow", reason="missing")["rows"] == partly["size"][partly.age == 50].sum()


def test_a_row_of_no_trials_changes_nothing():
    counts = grouped()
    nobody = pd.DataFrame({"age": [999], "smoker": 0, "plan": "Gold", "events": 0, "size": 0})
    assert changes(run(pd.concat([nobody, counts]), f"{LEFT} ~ {RIGHT}"), run(counts, f"{LEFT} ~ {RIGHT}")) == []


def test_the_number_of_trials_can_be_a_predictor_and_the_events_cannot():
    assert "log(size)" in estimates(run(grouped(), f"{LEFT} ~ log(size)"))
    assert "'events' is the outcome" in refusal(grouped(), f"{LEFT} ~ events")


@pytest.mark.parametrize(
    ("events", "size", "says"),
    [(-1, 3, "'events' is -1"), (0.5, 3, "'events' is 0.5"), (4, 3, "'size - events' is -1"), (np.inf, 3, "is inf")],
)
def test_an_impossible_count_is_refused_with_its_row(events, size, says):
    counts = grouped().astype({"events": float})
    counts.loc[0, ["events", "size"]] = 0
    counts.loc[30, ["events", "size"]] = events, size
    assert f"{says} in data row 31" in refusal(counts, f"{LEFT} ~ age")


def test_messages_give_the_rows_of_the_file():
    counts = grouped()
    counts.loc[200, "age"] = 0
    assert "data row 201 " in refusal(counts, f"{LEFT} ~ log(age)")


def test_the_report_says_how_the_counts_were_read():
    page = run(grouped(), f"{LEFT} ~ age").files("html")["report.html"].decode()
    assert "holds a number of events (events) and of non-events (size - events)" in page
    assert "Remove outcome.event" in refusal(grouped(), f"{LEFT} ~ age", outcome={"event": 0})


def test_a_derived_column_learns_from_the_people():
    counts = grouped()
    derive = {"centred": "age - mean(age)"}
    first = run(counts, "cbind(events, rest) ~ centred", data={"derive": derive | {"rest": "size - events"}})
    assert changes(first, run(single(counts), "y ~ centred", data={"derive": derive})) == []


def test_a_row_of_counts_has_one_risk():
    assert list(run(grouped(), f"{LEFT} ~ age").risks().index) == list(grouped().index)
