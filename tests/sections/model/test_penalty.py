"""The lasso and ridge against cv.glmnet. With ten clusters, the ten folds that choose lambda are the clusters."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.support import shown
from tests.support.runs import ROOT, people
from tests.support.stored import Run, covers

GLMNET = json.loads((ROOT / "tests" / "reference" / "penalty.json").read_text())
RULES = {"lasso": "1se", "ridge": "min"}
each_penalty = pytest.mark.parametrize("kind", RULES)


@cache
def penalised(kind):
    model = {"formula": "y ~ age + dose + smoker + plan + noise + visits", "penalty": kind, "lambda": RULES[kind]}
    return Run(people().assign(site=lambda frame: frame.family % 10), data={"cluster": "site"}, model=model)


def path(kind):
    """glmnet's, as far as ours goes before it stops changing."""
    steps = pd.DataFrame(GLMNET[kind]["steps"])
    ours = steps[: len(penalised(kind).rows("penalty_path"))]
    assert ours.loss.iloc[-1] == pytest.approx(steps.loss.iloc[-1], abs=1e-3)
    columns = {"x": ours["lambda"], "y": ours.loss, "low": ours.loss - ours.error, "high": ours.loss + ours.error}
    return pd.DataFrame(columns | {"nonzero": ours.nonzero})


def assert_choices(chart, kind):
    assert chart.x.log
    for rule in ("min", "1se"):
        shown.assert_upright(chart.mark("guide", f"λ {rule}"), path(kind).x[GLMNET[kind][rule]])


@covers("penalty_path")
@each_penalty
def test_the_cross_validated_loss(kind):
    penalised(kind).holds("penalty_path", path(kind)[["x", "y", "low", "high"]], tolerance=1e-4)
    penalised(kind).holds("penalty_path", path(kind)[["nonzero"]])
    chart = penalised(kind).page["penalty"].figures[0].panel("Cross-validated loss")
    shown.assert_axes(chart, "Penalty λ", "Deviance loss")
    shown.assert_curve(chart, path(kind))
    shown.assert_level(chart.mark("guide", "No penalty"), GLMNET[kind]["unpenalised"])
    assert_choices(chart, kind)


@covers("penalty")
@each_penalty
def test_the_choices_of_lambda(kind):
    rules, unpenalised = ["min", "1se"], GLMNET[kind]["unpenalised"]
    rows = path(kind).loc[[GLMNET[kind][rule] for rule in rules]]
    expected = {"rule": rules, "lambda": rows.x, "loss": rows.y, "nonzero": rows.nonzero, "unpenalised": unpenalised}
    used = [rule == RULES[kind] for rule in rules]
    penalised(kind).holds("penalty", expected | {"used": used, "columns": 7}, tolerance=1e-4)
    names = {"min": "Lowest loss (min)", "1se": "Within one standard error (1se)"}
    names[RULES[kind]] += ", used"
    columns = {
        "Rule": [*names.values(), "No penalty"],
        "λ": [*rows.x, 0],
        "Non-zero coefficients": [*rows.nonzero, 7],
        "Cross-validated deviance loss": [*rows.y, unpenalised],
    }
    shown.assert_shows(penalised(kind).page.table("choices of λ"), columns)


@covers("penalty_traces", "penalty_terms")
@each_penalty
def test_the_paths_of_the_coefficients(kind):
    run, slopes = penalised(kind), pd.DataFrame(GLMNET[kind]["standardised"])
    steps = np.linspace(0, len(path(kind)) - 1, 30).astype(int)
    chart = run.page["penalty"].figures[0].panel("Path")
    shown.assert_axes(chart, "Penalty λ", "Coefficient per standard deviation")
    assert_choices(chart, kind)
    for name, trace in slopes.loc[steps].items():
        run.holds("penalty_traces", {"x": path(kind).x[steps]}, name=name)
        run.holds("penalty_traces", {"y": trace}, tolerance=0.01, name=name)
        assert any(line.lands_on(path(kind).x[steps], trace) for line in chart.marks("line"))
    chosen = slopes.loc[GLMNET[kind][RULES[kind]]]
    kept = chosen.index[chosen != 0].str.replace("None|Plus", "", regex=True).unique()
    run.holds("penalty_terms", {"term": kept})
