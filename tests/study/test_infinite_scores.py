"""A score may be infinite, as a weight of evidence can be. A risk or a predictor may not, and the refusal says so."""

import json

import numpy as np
import pytest
from scipy import stats

from reportgen.pipeline.output_formats import FORMATS
from tests.support.runs import metric, one, people, refusal, rows_of, run

OUTCOME = {"column": "y"}
SCORE = {"score": {"column": "points", "higher": "riskier"}}


@pytest.mark.parametrize(
    ("model", "says"),
    [({"predictions": "points"}, "is infinite in data row 3"), ({"formula": "y ~ points"}, "is infinite")],
)
def test_an_infinite_risk_or_predictor_is_refused_as_infinite(model, says):
    frame = people().assign(points=lambda f: (f.age / 100).mask(f.index == 2, -np.inf))
    message = refusal(frame, None, model, outcome=OUTCOME)
    assert says in message
    assert "percentages" not in message


def test_an_undefined_score_is_refused_as_undefined():
    message = refusal(None, None, SCORE, {"derive": {"points": "visits / visits"}}, outcome=OUTCOME)
    assert "is undefined in data row" in message
    assert "percentages" not in message


PEOPLE = people()
EVIDENCE = (PEOPLE.age - 50) / 20 + PEOPLE.smoker + PEOPLE.noise / 10
SHAPES = {
    "a few": EVIDENCE.mask(EVIDENCE > 2.5, np.inf).mask(EVIDENCE < -1.4, -np.inf),
    "several deciles": EVIDENCE.mask(EVIDENCE > 1, np.inf).mask(EVIDENCE < -0.5, -np.inf),
    "few values": EVIDENCE.round().mask(EVIDENCE > 1.5, np.inf).mask(EVIDENCE < -0.5, -np.inf),
    "nothing else": np.sign(EVIDENCE - 0.123456) * np.inf,
}


def validated(points, higher="riskier", grades=None, **spec):
    frame = PEOPLE.assign(points=points, grade=np.where(points > 0, "A", "B"))
    model = {"score": {"column": "points", "higher": higher}}
    sections = {"grades": grades or True, "subgroups": {"by": "plan"}}
    samples = {"later": {"where": "fold > 3"}}
    return run(frame, None, model, outcome=OUTCOME, profile="credit", diagnostics=sections, samples=samples, **spec)


@pytest.mark.parametrize("higher", ["riskier", "safer"])
@pytest.mark.parametrize("shape", SHAPES)
def test_infinite_scores_rank_as_very_large_ones_do(shape, higher):
    points = SHAPES[shape]
    report = validated(points, higher)
    main = PEOPLE.assign(points=points if higher == "riskier" else -points).query("fold <= 3")
    events, others = main.points[main.y == 1], main.points[main.y == 0]
    pairs = np.greater.outer(events.values, others.values) + np.equal.outer(events.values, others.values) / 2
    assert metric(report, "auc") == pytest.approx(pairs.mean())
    assert metric(report, "ks") == pytest.approx(stats.ks_2samp(events.clip(-99, 99), others.clip(-99, 99)).statistic)
    large = validated(points.clip(-99, 99), higher)
    for table in ("metrics", "lift", "roc_curve", "cap_curve", "grades", "subgroups", "stability"):
        own, expected = (each.tables[table].drop(columns="driver", errors="ignore") for each in (report, large))
        assert own.equals(expected), table
    assert sum(rows_of(report, "risk_histogram").where(sample="main").column("rows")) == len(main)
    for row in rows_of(report, "classification").where(sample="main"):
        threshold = row["threshold"] if higher == "riskier" else -row["threshold"]
        assert row["rows"] == (main.points >= threshold).sum()


def test_subgroups_by_an_infinite_score_hold_every_row():
    frame = PEOPLE.assign(points=SHAPES["several deciles"])
    report = run(frame, None, SCORE, outcome=OUTCOME, diagnostics={"subgroups": {"by": "points"}})
    assert sum(rows_of(report, "subgroups").column("rows")) == len(frame)
    assert not any("nan" in level or "inf" in level for level in rows_of(report, "subgroups").column("level"))


def test_init_validates_weights_of_evidence_in_a_text_file(project, invoke):
    PEOPLE[["y"]].assign(woe=SHAPES["a few"].mask(PEOPLE.index == 0)).to_csv("woe.csv", index=False)
    invoke("init", "woe.csv", "--outcome", "y")
    assert invoke("run", "woe.yaml", "--format", "json").exit_code == 0
    assert json.loads((project / "reports/woe/results.json").read_text())["tables"]["models"][0]["kind"] == "score"


def test_a_shift_from_one_infinity_to_the_other_is_seen():
    report = validated(SHAPES["few values"].mask(PEOPLE.fold > 3, SHAPES["few values"].replace(-np.inf, np.inf)))
    assert one(report, "stability", sample="later")["size"] == "large"


def test_grades_of_infinite_scores_are_in_order():
    report = validated(SHAPES["several deciles"].mask(PEOPLE.index == 0, -np.inf), grades={"column": "grade"})
    assert rows_of(report, "grades").where(sample="main").column("grade") == ["B", "A", "(all)"]


@pytest.mark.parametrize("shape", ["several deciles", "nothing else"])
def test_every_format_holds_infinite_scores(shape):
    report = validated(SHAPES[shape], "safer")
    files = report.files(FORMATS if shape == "several deciles" else "html,json")
    assert not report.crashed
    assert "Infinite scores are drawn just beyond the finite ones." in files["report.html"].decode()
    for name in ("results.json", "model.json"):
        json.loads(files[name], parse_constant=pytest.fail)
