"""No number rests on a guess of how many people a record stands for."""

from pathlib import Path

import pytest

from tests.sections.data.test_rules_data import assert_not_raised, assert_raised
from tests.study.test_counts import LEFT, grouped
from tests.support.runs import estimates, found, one, refusal, run

pytestmark = pytest.mark.usefixtures("project")
BOTH = "cbind(events, rest) ~ age"
WHOLE = grouped().assign(rest=lambda rows: rows["size"] - rows.events)
GAPPY = WHOLE.assign(events=WHOLE.events.mask(WHOLE.age == 50))


def test_unknown_counts():
    report = run(GAPPY, BOTH)
    assert_raised(
        "unknown_counts",
        report,
        "warn",
        f"Records that lack a count are left out in the main sample: {GAPPY.events.isna().sum()} in all. How many "
        "people they stand for is unknown, so no count, share or PSI includes them. If a column n holds each record's "
        "number of people, write the outcome as cbind(events, n - events).",
        plain="Counts unknown. Some groups of cases were left out because their size is not known.",
        sample="main",
    )
    assert not found(report, "missing_outcome")
    assert one(report, "flow", reason="source")["rows"] == GAPPY.dropna(subset="events")["size"].sum()
    assert estimates(report) == pytest.approx(estimates(run(GAPPY.dropna(subset="events"), BOTH)))
    assert_not_raised("unknown_counts", run(GAPPY, f"{LEFT} ~ age"))
    assert_not_raised("unknown_counts", run(GAPPY, BOTH, data={"filter": "age != 50"}))


def test_a_file_without_any_counts_needs_its_number_of_people():
    later = WHOLE.drop(columns=["events", "rest"])
    later.to_csv("later.csv", index=False)
    assert "cbind(events, n - events)" in refusal(WHOLE, BOTH, samples={"later": {"path": "later.csv"}})
    Path("model.json").write_bytes(run(WHOLE, BOTH).files("json")["model.json"])
    model = {"coefficients": "model.json"}
    assert "data.weights can give it" in refusal(later, None, model)
    report = run(later, None, model, data={"weights": "size"}, diagnostics={"stability": {}})
    assert one(report, "samples")["rows"] == 900
    assert one(report, "stability", variable="age")["psi"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("formula", [BOTH, f"{LEFT} ~ age"])
def test_the_trials_cannot_be_the_weights_too(formula):
    assert "would square it" in refusal(GAPPY, formula, data={"weights": "size"})


@pytest.mark.parametrize("left", ["events/size", "I(events/size)", "rate"])
def test_a_share_as_the_outcome_is_pointed_to_cbind(left):
    frame = WHOLE.assign(rate=WHOLE.events / WHOLE["size"])
    assert "cbind(events, size - events)" in refusal(frame, f"{left} ~ age", data={"weights": "size"})
