"""Which rows a sample gets, under the data's filter, its own filter and its own condition."""

import pytest

from tests.support.by_hand import glm
from tests.support.runs import FORMULA, one, people, run

MAIN = people()
OTHER = people(500, seed=8)


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ({"path": "other.csv"}, OTHER.query("age > 40")),
        ({"path": "other.csv", "filter": "dose > 1"}, OTHER.query("dose > 1")),
        ({"path": "other.csv", "filter": "age <= 40"}, OTHER.query("age <= 40")),
        ({"path": "other.csv", "where": "fold < 3"}, OTHER.query("age > 40 and fold < 3")),
        ({"path": "other.csv", "filter": "dose > 1", "where": "fold < 3"}, OTHER.query("dose > 1 and fold < 3")),
        ({"where": "fold < 3"}, MAIN.query("age > 40 and fold < 3")),
    ],
)
def test_an_own_filter_replaces_that_of_the_data_and_a_condition_adds_to_it(sample, expected):
    OTHER.to_csv("other.csv", index=False)
    report = run(MAIN, data={"filter": "age > 40"}, samples={"other": sample})
    fitted_on = MAIN.query("age > 40" if "path" in sample else "age > 40 and fold >= 3")
    fit = glm(FORMULA, fitted_on)
    for name, rows in (("main", fitted_on), ("other", expected)):
        counts = one(report, "samples", sample=name)
        assert (counts["rows"], counts["events"]) == (len(rows), rows.y.sum())
        assert report.risks(name).to_dict() == pytest.approx(fit.predict(rows).to_dict())


@pytest.mark.usefixtures("project")
def test_a_source_with_its_own_filter_needs_no_column_of_the_other_filter():
    OTHER.drop(columns="area").to_csv("other.csv", index=False)
    samples = {"other": {"path": "other.csv", "filter": "dose > 1"}}
    report = run(MAIN, data={"filter": "area != 'east'"}, samples=samples)
    assert one(report, "samples", sample="other")["rows"] == (OTHER.dose > 1).sum()
