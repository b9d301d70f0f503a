"""Every statistic against R's answer on the same data."""

import json

import pytest

import reportgen
from tests.support.runs import TESTS, people

REFERENCE = json.loads((TESTS / "reference" / "values.json").read_text())
KEYS = {"model", "sample", "name", "term", "test", "metric", "g", "row", "variable", "level", "grade", "nonzero"}


@pytest.mark.parametrize("name", REFERENCE)
def test_agrees_with_r(name, project):
    people(400, seed=8).to_csv("later.csv", index=False)
    report = reportgen.run({"profile": "custom"} | REFERENCE[name]["spec"], people())
    tables = json.loads(report.files("json")["results.json"])["tables"]
    for expected in REFERENCE[name]["tables"]:
        rows = tables[expected["table"]]
        for row in expected["rows"]:
            (actual,) = (each for each in rows if all(each[key] == row[key] for key in KEYS & row.keys()))
            values = {key: row[key] for key in row.keys() - KEYS}
            assert {key: actual[key] for key in values} == pytest.approx(values, rel=2e-6, abs=1e-9)
        if name.startswith("formula") and expected["table"] == "coefficients":
            assert [row["name"] for row in rows] == [row["name"] for row in expected["rows"]]
