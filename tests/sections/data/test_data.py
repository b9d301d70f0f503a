"""Where the rows came from, what became of them, and the predictors by outcome."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import shown
from tests.support.reading_back import printed
from tests.support.stored import Run, covers
from tests.support.studies import MAIN

# Each record stands for `n` people. Some have no age, no dose, or the code 99 for their visits.
RECORDS = MAIN.assign(
    n=1 + MAIN.family % 3,
    age=MAIN.age.where(MAIN.noise < 1.5),
    dose=MAIN.dose.where(MAIN.noise > -1.7),
    visits=MAIN.visits.where(MAIN.family % 25 > 0, 99),
    y=MAIN.y.map({0: "alive", 1: "dead"}),
)
KEPT = RECORDS.query("area != 'west'")
ELIGIBLE = KEPT.query("fold != 5")
ANALYSED = ELIGIBLE.query("age.notna() and visits != 99")
HELD = KEPT.query("fold == 5")
HELD_ANALYSED = HELD.query("age.notna() and visits != 99")


def people(records):
    return records.loc[records.index.repeat(records.n)]


def events(records):
    return records.n[records.y == "dead"].sum()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "records.csv"
    RECORDS.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(path):
    data = {
        "path": str(path),
        "weights": "n",
        "filter": 'area != "west"',
        "missing_values": {"visits": 99},
        "impute": {"dose": "median"},
        "derive": {"frequent": "visits > 1"},
        "labels": {"y": "Death", "dose": "Daily dose"},
        "level_labels": {"plan": {"None": "Uninsured"}},
    }
    diagnostics = dict.fromkeys(["bootstrap", "cross_validation", "decision_curve", "specification", "effects"], False)
    return Run(
        None,
        profile="clinical",
        data=data,
        outcome={"event": "dead"},
        model={"formula": "y ~ age + dose + smoker + plan + frequent"},
        samples={"held": {"where": "fold == 5"}},
        diagnostics=diagnostics,
    )


@covers("sources")
def test_the_source(run, path):
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    run.holds("sources", {"sample": "main", "name": "records.csv", "sha256": digest})
    assert run.page["provenance"].facts["SHA-256 of the data (main)"] == digest


@covers("outcome", "variables")
def test_the_outcome_and_the_columns(run):
    outcome = {"name": "y", "label": "Death", "event": "dead", "other": "alive", "weights": "n"}
    run.holds("outcome", outcome)
    run.holds("variables", {"label": "Daily dose", "kind": "number", "derived": None}, name="dose")
    run.holds("variables", {"label": "frequent", "kind": "logical", "derived": "visits > 1"}, name="frequent")
    run.holds("variables", [{"kind": "category", "levels": {"None": "Uninsured"}}], name="plan")


@covers("outcome")
def test_the_outcome_carries_the_population_rate():
    run = Run(MAIN, data={"population_rate": 0.04, "cluster": "family"}, model={"formula": "y ~ age"})
    run.holds("outcome", {"population_rate": 0.04, "cluster": "family", "weights": None})
    run.holds("samples", {"rate": MAIN.y.mean(), "population_rate": 0.04})


@covers("reading", "imputed")
def test_what_was_done_to_single_columns(run):
    coded, median = (RECORDS.visits == 99).sum(), people(ANALYSED).dose.median()
    gaps = people(ANALYSED).dose.isna().sum()
    run.holds("reading", {"variable": "visits", "kind": "missing", "rows": coded})
    run.holds("imputed", {"variable": "dose", "x": median, "missing": gaps})
    columns = {
        "Column": ["frequent", "visits", "dose"],
        "Treatment": ["Derived as visits > 1", "Missing: 99 (from the spec)", f"Gaps filled with {median:g}"],
        "Cells": ["—", coded, gaps],
    }
    shown.assert_shows(run.page.table("What was done to single columns"), columns)


def gaps(records):
    return {
        "Missing age": records.query("age.isna()"),
        "Missing frequent": records.query("age.notna() and visits == 99"),
    }


STEPS = {
    "main": {
        "Rows read": RECORDS,
        'Outside the condition area != "west"': RECORDS.query("area == 'west'"),
        "Set aside as the sample ‘held’": HELD,
        **gaps(ELIGIBLE),
        "Analysed": ANALYSED,
    },
    "held": {"Rows where fold == 5": HELD, **gaps(HELD), "Analysed": HELD_ANALYSED},
}


@covers("flow", "samples")
@pytest.mark.parametrize("sample", STEPS)
def test_what_became_of_every_row(run, sample):
    steps, analysed = STEPS[sample], STEPS[sample]["Analysed"]
    records, rows = [len(step) for step in steps.values()], [step.n.sum() for step in steps.values()]
    rate, blank = events(analysed) / rows[-1], [""] * (len(steps) - 1)
    run.holds("flow", {"records": records, "rows": rows}, sample=sample)
    counts = {"rows": rows[-1], "events": events(analysed), "rate": rate, "population_rate": rate}
    run.holds("samples", counts, sample=sample)
    columns = {"Step": steps, "Records": records, "Rows": rows}
    columns |= {"Events": [*blank, events(analysed)], "Event rate": [*blank, rate]}
    shown.assert_shows(run.page.table("What became of every row").group(sample.title()), columns)


@covers("losses")
def test_the_rows_lost_to_gaps(run):
    lost = ELIGIBLE.drop(ANALYSED.index)
    run.holds("losses", {"rows": lost.n.sum(), "with_outcome": lost.n.sum(), "events": events(lost)}, sample="main")
    counts = [[events(part), part.n.sum() - events(part)] for part in (lost, ANALYSED)]
    checks = run.page.table("Every built-in check")
    values = {row[0]: row[2] for row in checks.rows if row[1] == "Main (apparent)"}
    assert printed(lost.n.sum() / ELIGIBLE.n.sum()) in values.values()
    assert printed(stats.chi2_contingency(counts, correction=False).pvalue) in values.values()


def test_rows_without_an_outcome_are_lost_too():
    frame = MAIN.assign(y=MAIN.y.where(MAIN.fold > 1), age=MAIN.age.where(MAIN.smoker == 0))
    lost = frame.drop(frame.dropna().index)
    expected = {"rows": len(lost), "with_outcome": lost.y.count(), "events": lost.y.sum()}
    Run(frame, model={"formula": "y ~ age + dose"}).holds("losses", expected)


def test_the_flow_diagram(run):
    (diagram,) = run.page["data"].figure("The flow of participants").panels
    leaving = [f"{name}: {step.n.sum():,}" for name, step in STEPS["main"].items()][1:-1]
    assert diagram.texts == [
        f"Rows read: {RECORDS.n.sum():,}",
        *leaving[:2],
        f"Eligible: {ELIGIBLE.n.sum():,}",
        *leaving[2:],
        f"Analysed: {ANALYSED.n.sum():,}, with {events(ANALYSED):,} events",
    ]


def by_outcome(values):
    everyone = people(ANALYSED.assign(value=values)).dropna(subset="value")
    return everyone.value[everyone.y == "dead"], everyone.value[everyone.y == "alive"]


def moments(name):
    dead, alive = by_outcome(ANALYSED[name])
    row = {"rows": len(dead) + len(alive), "events": len(dead), "of_events": dead.mean(), "of_others": alive.mean()}
    difference = (dead.mean() - alive.mean()) / np.sqrt((dead.var() + alive.var()) / 2)
    return row | {"sd_events": dead.std(), "sd_others": alive.std(), "difference": difference}


def shares(holding):
    dead, alive = by_outcome(holding)
    row = {"rows": dead.sum() + alive.sum(), "events": dead.sum(), "of_events": dead.mean(), "of_others": alive.mean()}
    return row | {"difference": (dead.mean() - alive.mean()) / np.sqrt((dead.var(ddof=0) + alive.var(ddof=0)) / 2)}


MISSING = people(ELIGIBLE).assign(frequent=lambda frame: frame.visits.replace(99, np.nan)).isna()
MISSING = MISSING[["age", "dose", "smoker", "plan", "frequent"]]


@covers("descriptives", "missing_values")
def test_predictors_by_outcome(run):
    for name in ("age", "dose"):
        run.holds("descriptives", moments(name), variable=name)
    for name in ("smoker", "plan"):
        levels = sorted(set(ANALYSED[name]))
        rows = [shares(ANALYSED[name] == level) | {"level": str(level)} for level in levels]
        run.holds("descriptives", rows, variable=name)
    run.holds("missing_values", {"variable": MISSING.columns, "missing": MISSING.sum(), "share": MISSING.mean()})


def test_the_table_of_predictors_by_outcome(run):
    numbers = pd.DataFrame([moments("age"), moments("dose")])
    holding = [ANALYSED.smoker == 1, *(ANALYSED.plan == level for level in ("Basic", "None", "Plus"))]
    levels = pd.DataFrame(map(shares, [*holding, ANALYSED.visits > 1])).eval("others = rows - events")
    missing = MISSING.sum()
    columns = {
        "Variable": [
            "age",
            "Daily dose",
            "smoker: 1",
            "plan: Basic",
            "plan: Uninsured",
            "plan: Plus",
            "frequent: TRUE",
        ],
        "No event": shown.cells(numbers, "of_others", "sd_others") + shown.cells(levels, "others", "of_others"),
        "Event": shown.cells(numbers, "of_events", "sd_events") + shown.cells(levels, "events", "of_events"),
        "Standardised difference": [*numbers.difference, *levels.difference],
        "Missing": [missing.age, missing.dose, 0, 0, "", "", missing.frequent],
    }
    shown.assert_shows(run.page.table("Predictors by outcome"), columns)


@covers("sections")
def test_sections_that_are_shown_hidden_or_left_out():
    spec = {"outcome": {"column": "y"}, "model": {"predictions": "risk"}}
    run = Run(MAIN.assign(risk=MAIN.age / 200), **spec, diagnostics={"discrimination": True, "collinearity": True})
    for name, status in {"discrimination": "shown", "calibration": "hidden", "collinearity": "left_out"}.items():
        run.holds("sections", {"status": status}, name=name)
        assert (name in run.page) == (status == "shown")
    assert run.page["left_out"].facts["Collinearity"] == "The model was given, not fitted on this data."
