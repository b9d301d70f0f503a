"""Each table that the release wrote opens whole, and so does its history."""

import json
import shutil
from pathlib import Path

import pytest

import reportgen
import reportgen.sections.order  # which declares the sections' own tables
from reportgen.errors import RefusedError
from reportgen.results import results_json
from reportgen.results.table import TABLES
from reportgen.results.tables.history import FindingChange
from reportgen.stored import migrations, results_file
from tests.stored import make
from tests.support.reading_back import Page

RELEASED = Path(__file__).parent / "0.1.0"
FILES = sorted([*RELEASED.glob("results/*.json"), *RELEASED.glob("history/*.json")])
GRADED = RELEASED / "history/2024.json"
FITTED = RELEASED / "results/fitted.json"


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_released_results_open_whole(path):
    expected = json.loads(path.read_bytes()) | {"format": 2, "headline": None}
    found = json.loads(results_json.to_json(results_json.from_json(path.read_bytes(), path.name)))
    found["findings"] = without(found["findings"], "metric", "about")
    if "acceptance" in found["tables"]:
        found["tables"]["acceptance"] = without(found["tables"]["acceptance"], "about")
    assert found == expected


@pytest.mark.parametrize(
    ("path", "subject", "metric", "about"),
    [
        (FITTED, "auc", "auc", None),
        (FITTED, "auc (2)", "auc", None),
        (FITTED, "hosmer_lemeshow G = 5", "hosmer_lemeshow", 5),
        (FITTED, "psi the risk", "psi", "(risk)"),
        (FITTED, "psi dose", "psi", "dose"),
        (GRADED, "p_jeffreys grade A", "p_jeffreys", "A"),
        (GRADED, "p_jeffreys all grades", "p_jeffreys", "(all)"),
        (GRADED, "p_jeffreys grade (no grade)", "p_jeffreys", "(no grade)"),
    ],
)
def test_the_migration_says_what_a_criterion_is_about(path, subject, metric, about):
    content = results_file.from_text(path.read_bytes(), path.name)
    (finding,) = [row for row in content["findings"] if row["subject"] == subject and row["rule"] == "acceptance"]
    assert (finding["metric"], finding["about"]) == (metric, about)
    assert (metric, about) in [(row["metric"], row["about"]) for row in content["tables"]["acceptance"]]


def test_a_grade_whose_name_ends_like_a_repeat_keeps_it():
    text = GRADED.read_text().replace("grade A", "grade A (2)")
    assert "A (2)" in [finding.get("about") for finding in results_file.from_text(text, "renamed")["findings"]]


def test_migrations_run_in_turn_from_the_files_own_format():
    steps = [lambda content, number=number: content["steps"].append(number) for number in (1, 2, 3)]
    content = {"format": 2, "steps": []}
    assert migrations.upgraded(content, steps, "file") == {"format": 4, "steps": [2, 3]}
    assert content == {"format": 2, "steps": []}


def test_what_is_written_today_reads_back_as_it_is():
    spec = make.BARE | make.GRADED | {"data": str(RELEASED / "people.csv"), "history": None}
    text = reportgen.run(spec, jobs=1).files("json")["results.json"].decode()
    assert results_json.to_json(results_json.from_json(text, "today")) == text


def test_a_table_and_a_column_that_are_not_known_are_kept():
    content = json.loads(GRADED.read_bytes())
    content["tables"] |= {"novel": [{"size": 1}], "samples": [{"sample": "main", "novel": 2}]}
    tables = json.loads(results_json.to_json(results_json.from_json(json.dumps(content), "novel")))["tables"]
    assert (tables["novel"], tables["samples"]) == ([{"size": 1}], [{"sample": "main", "novel": 2}])


def test_a_released_history_is_continued(project):
    shutil.copytree(RELEASED / "history", "history")
    data = {"path": str(RELEASED / "people.csv"), "filter": "year == 2025"}
    report = reportgen.run(make.BARE | make.GRADED | {"data": data, "period": "2026"}, jobs=1)
    then = json.loads((RELEASED / "history/2025.json").read_bytes())["tables"]["history_trend"]
    aucs = [row["value"] for row in then if row["metric"] == "auc"]
    assert report.tables["history_trend"].query("metric == 'auc'").value.tolist() == pytest.approx([*aucs, aucs[-1]])
    assert Page.of(report).table("measures of each period").column("Period") == ["2024", "2025", "2026"]
    assert [row for row in report.findings if row["rule"] == "acceptance" and row["status"] == "fail"]
    assert not report.results[FindingChange].where(FindingChange.rule == "acceptance")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"format": 3}, "has format 3, from a later reportgen"),
        ({"verdict": "good"}, "verdict: Input should be 'pass'"),
        ({"provenance": {}}, "provenance.title: Field required"),
        ({"tables": {"fit": [1]}}, "tables.fit.0: Input should be a valid dictionary"),
        ({"findings": [{}]}, "is not a results file of reportgen .*model"),
    ],
)
def test_damaged_results_are_refused_with_their_fault(change, says):
    with pytest.raises(RefusedError, match=says):
        results_json.from_json(json.dumps(json.loads(GRADED.read_bytes()) | change), "results.json")


def test_every_released_table_and_column_is_still_declared():
    """Renaming one needs a migration, or earlier periods would silently lack it."""
    found = set()
    for path in FILES:
        for table, rows in results_file.from_text(path.read_bytes(), path.name)["tables"].items():
            found |= {(table, column) for row in rows for column in row}
    declared = {(name, column.stored_name) for name, row in TABLES.items() for column in row.table_columns.values()}
    assert found - declared == set()
