"""A sample under review is judged, even where stability is measured against it."""

import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from tests.support.runs import found, people, run


@pytest.mark.parametrize(
    "naming",
    [{"headline": "east"}, {"acceptance": [{"metric": "brier", "max": 0.9, "sample": "east"}]}],
    ids=["headline", "criterion"],
)
def test_a_reference_under_review_keeps_its_findings(naming):
    frame = people().assign(risk=lambda rows: special.expit(rows.noise))
    east = frame[frame.area == "east"]
    report = run(
        frame,
        None,
        {"predictions": "risk"},
        outcome={"column": "y"},
        samples={"east": {"where": 'area == "east"'}},
        diagnostics={"discrimination": True, "stability": {"reference": "east"}},
        **naming,
    )
    findings = [row for row in found(report, "discrimination") if row["sample"] == "east"]
    assert [row["status"] for row in findings] == ["warn"]
    assert findings[0]["value"] == pytest.approx(roc_auc_score(east.y, east.risk))
