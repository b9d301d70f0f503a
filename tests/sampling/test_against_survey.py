"""Estimates, errors and tests under clusters, strata and sampling weights, against R's survey on the same rows."""

import json

import pytest

import reportgen
from tests.support.runs import TESTS, one
from tests.support.surveys import later_survey, survey

REFERENCE = json.loads((TESTS / "reference" / "survey.json").read_text())
KEYS = {"sample", "name", "term", "variable", "level", "metric"}


@pytest.mark.parametrize("name", REFERENCE)
def test_agrees_with_survey(name, project):
    later_survey().to_csv("later.csv", index=False)
    report = reportgen.run({"profile": "custom"} | REFERENCE[name]["spec"], survey(), jobs=1)
    assert not report.crashed
    for expected in REFERENCE[name]["tables"]:
        for row in expected["rows"]:
            key = {column: row[column] for column in row.keys() & KEYS}
            values = {column: row[column] for column in row.keys() - KEYS}
            actual = one(report, expected["table"], **key)
            close = pytest.approx(values, rel=5e-6, abs=expected["within"] + 1e-8)
            assert {column: actual[column] for column in values} == close, (expected["table"], key)
