"""A user's own template is given the results as docs/templates.md describes them."""

import json

import pytest

from tests.support.reading_back import Page
from tests.support.runs import people, run


@pytest.fixture
def closing_lines(project):
    def lines(expressions, frame=None, **spec):
        paragraphs = "".join(f"<p>{{{{ {expression} }}}}</p>" for expression in expressions)
        (project / "house").mkdir()
        (project / "house/report.html.j2").write_text(
            '{% extends "base.html.j2" %}{% block closing %}' + paragraphs + "{% endblock %}"
        )
        report = run(frame, document={"templates": "house"}, **spec)
        return report, Page.of(report).paragraphs[-len(expressions) :]

    return lines


def test_the_headline_is_the_sample_under_review(closing_lines):
    _, lines = closing_lines(["results.headline"], samples={"later": {"where": "fold <= 2"}})
    assert lines == ["later"]


def test_the_standing_tells_a_missing_value_from_a_failure(closing_lines):
    frame = people()
    frame.loc[frame.fold == 1, "y"] = 0
    _, lines = closing_lines(
        ["results.verdict", "results.standing"],
        frame,
        samples={"later": {"where": "fold == 1"}},
        acceptance=[{"metric": "auc", "min": 0.5, "sample": "later"}],
    )
    assert lines == ["fail", "not_assessed"]


def test_the_findings_tables_and_provenance_are_those_of_results_json(closing_lines):
    expressions = [
        "results.findings[0]|join(' ')",
        "results.findings[0].message",
        "results.tables|join(' ')",
        "results.provenance.title",
    ]
    report, lines = closing_lines(expressions, acceptance=[{"metric": "auc", "min": 0.99}])
    stored = json.loads(report.files("json")["results.json"])
    finding = stored["findings"][0]
    assert lines == [" ".join(finding), finding["message"], " ".join(stored["tables"]), stored["provenance"]["title"]]
