import pytest

from reportgen.document import criteria
from reportgen.formats import Formats
from reportgen.results.tables.conclusions import Acceptance
from tests.support.runs import one, refusal, rows_of, run

STABILITY = {"samples": {"north": {"where": 'area == "north"'}}, "diagnostics": {"stability": True}}


@pytest.mark.parametrize(
    ("bounds", "text"),
    [
        ({"min": 0}, "at least 0"),
        ({"max": 1.2}, "at most 1.2"),
        ({"warn_min": 0.7}, "warning below 0.7"),
        ({"warn_min": 0.7, "warn_max": 0.9}, "warning below 0.7 or above 0.9"),
        ({"max": 0.25, "warn_max": 0.1}, "at most 0.25; warning above 0.1"),
        (
            {"min": 0.8, "warn_min": 0.9, "warn_max": 1.1, "max": 1.2},
            "at least 0.8 and at most 1.2; warning below 0.9 or above 1.1",
        ),
    ],
)
def test_bounds_in_words(bounds, text):
    assert criteria.bounds(Acceptance.from_stored(bounds), Formats()) == text


def test_rows_and_findings_store_what_they_are_about_beside_their_subject():
    on_the_risk = {"metric": "psi", "variable": "(risk)"}
    report = run(acceptance=[on_the_risk | {"max": 100}, on_the_risk | {"max": 200}], **STABILITY)
    assert [(row["about"], row["subject"]) for row in rows_of(report, "acceptance")] == [("(risk)", "the risk")] * 2
    stored = [(each["metric"], each["about"], each["subject"]) for each in report.findings if "metric" in each]
    assert stored == [("psi", "(risk)", "psi the risk"), ("psi", "(risk)", "psi the risk (2)")]


def test_a_quote_can_name_a_worded_column_and_pick_a_row_by_one():
    by_subject = 'acceptance.max subject="the risk"'
    title = "sections.title name=stability"
    document = {"purpose": f"[[{by_subject}]] [[{title}]]"}
    report = run(acceptance=[{"metric": "psi", "max": 100}], document=document, **STABILITY)
    assert one(report, "quotes", reference=by_subject)["value"] == 100
    assert one(report, "quotes", reference=title)["value"] == one(report, "sections", name="stability")["title"] != ""


def test_an_unstored_column_cannot_be_quoted():
    document = {"purpose": "[[sections.main_table name=models]]"}
    assert "There is no column 'main_table'" in refusal(document=document)
