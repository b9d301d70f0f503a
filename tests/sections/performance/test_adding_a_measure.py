"""A measure is one file and its line in the list. Overall accuracy serves as a criterion and as a quote."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from tests.sections.performance.accuracy import accuracy_of, smooth_function_of_means
from tests.support.by_hand import Risks
from tests.support.reading_back import Page, printed
from tests.support.runs import ROOT, command, one, people, refusal
from tests.support.scenarios import counts, given, showing

FRAME = people(400).assign(p=lambda frame: frame.age / 200)
NEW_FILE = """
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.tallies import ByOutcome


def _errors(scored):
    return ByOutcome(1 - scored.risk, scored.risk)


ABSOLUTE_ERROR = Measure(
    name="absolute_error",
    title="Absolute error",
    plain="Error of the risks",
    value=lambda scored: scored.mean(_errors(scored)),
    influence=lambda scored, value: scored.influence_on_mean(_errors(scored), value),
)
DISTINCT = Measure(
    name="distinct",
    title="Distinct values",
    plain="Steps",
    style="f0",
    value=lambda scored: float(len(scored.risk)),
    needs_risks=False,
)
"""


def copy_with_new_measures(folder):
    for name in ("reportgen", "templates"):
        shutil.copytree(ROOT / name, folder / name)
    measures = folder / "reportgen" / "evaluation" / "measures"
    (measures / "trial.py").write_text(NEW_FILE)
    listed = (measures / "__init__.py").read_text()
    added = "from .trial import ABSOLUTE_ERROR, DISTINCT\nMEASURES = (ABSOLUTE_ERROR, DISTINCT,"
    (measures / "__init__.py").write_text(listed.replace("MEASURES = (", added))


def test_a_new_measure_is_shown_stored_judged_and_quoted_with_no_other_edit(tmp_path):
    copy_with_new_measures(tmp_path)
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    spec = {
        "profile": "custom",
        "data": {"path": "rows.csv", "cluster": "family", "sampling_weights": "dose"},
        "outcome": {"column": "y"},
        "model": {"predictions": "p"},
        "diagnostics": showing("discrimination", "calibration"),
        "acceptance": [{"metric": "absolute_error", "max": 0.5}],
        "document": {"commentary": {"calibration": "At most [[absolute_error.high]]."}},
    }
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec))
    arguments = command("run", "spec.yaml", "--output", "out", "--format", "html,json")
    subprocess.run(arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)

    errors = (FRAME.y - FRAME.p).abs().to_frame().to_numpy()
    expected = smooth_function_of_means(lambda means: means[0], errors, FRAME.dose.to_numpy(), FRAME.family)
    page = Page((tmp_path / "out" / "report.html").read_text(encoding="utf-8"))
    of_risks = page["calibration"].table("Further measures")
    assert of_risks.column("Measure") == ["Absolute error"]
    assert of_risks.column("Estimate (95% CI)") == [printed(*expected)]
    assert page["discrimination"].table("Further measures").column("Estimate") == [printed(FRAME.p.nunique())]
    assert f"At most {expected[2]:.3f}." in page["calibration"].text
    tables = json.loads((tmp_path / "out" / "results.json").read_bytes())["tables"]
    (stored,) = (row for row in tables["metrics"] if row["metric"] == "absolute_error")
    assert (stored["value"], stored["low"], stored["high"]) == pytest.approx(expected)
    assert [(row["metric"], row["status"]) for row in tables["acceptance"]] == [("absolute_error", "pass")]


def test_no_measure_of_today_is_a_further_one():
    page = Page.of(given(FRAME, diagnostics=showing("discrimination", "calibration")))
    assert "Overall accuracy" in page.text
    assert "Further measures" not in page.text


@pytest.mark.parametrize("metric", ["scaled_brier", "nagelkerke"])
def test_overall_accuracy_is_judged_and_quoted(metric):
    value, low, _ = accuracy_of(Risks(FRAME.y, FRAME.p))[metric]
    report = given(
        FRAME,
        diagnostics=showing("calibration"),
        acceptance=[{"metric": metric, "min": value - 0.01}, {"metric": metric, "min": value + 0.01}],
        document={"commentary": {"calibration": f"It is [[{metric}]], or at least [[{metric}.low]]."}},
    )
    assert [one(report, "acceptance", criterion=number)["status"] for number in (1, 2)] == ["pass", "fail"]
    assert f"It is {value:.3f}, or at least {low:.3f}.".replace("-", "−") in Page.of(report)["calibration"].text


@pytest.mark.parametrize(
    ("metric", "groups", "reason"),
    [
        ("scaled_brier", [(0.1, 50, 0), (0.2, 50, 0)], "all rows there have the same outcome"),
        ("nagelkerke", [(0.1, 50, 0), (0.2, 50, 0)], "all rows there have the same outcome"),
        ("nagelkerke", [(0, 50, 1), (0.4, 50, 20)], "an outcome occurred that the model gave no chance"),
    ],
)
def test_why_overall_accuracy_is_not_assessed(metric, groups, reason):
    frame = counts("p", (0.3, 100, 30), *groups)
    criterion = {"metric": metric, "min": 0, "sample": "later"}
    report = given(frame, samples={"later": {"where": "p != 0.3"}}, acceptance=[criterion])
    assert f"could not be assessed in the later sample, because {reason}" in Page.of(report).text


@pytest.mark.parametrize("metric", ["scaled_brier", "nagelkerke"])
def test_a_score_has_no_overall_accuracy(metric):
    model = {"score": {"column": "age", "higher": "riskier"}}
    message = refusal(FRAME, None, model, outcome={"column": "y"}, acceptance=[{"metric": metric, "min": 0}])
    assert f"A score only ranks, so it has no {metric}." in message
