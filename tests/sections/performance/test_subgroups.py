"""Performance in groups."""

import pandas as pd

from tests.support import shown
from tests.support.by_hand import Risks, with_limits
from tests.support.stored import Run, covers
from tests.support.studies import (
    LATER,
    MAIN,
    SAMPLES,
    UNDERSAMPLED,
    development,
    risks,
    undersampled,
    undersampled_risks,
)

AUC = ["auc", "auc_low", "auc_high"]
RATIO = ["observed_expected", "observed_expected_low", "observed_expected_high"]


def by_group(own, values, least=10):
    rows = []
    for level in sorted(set(values)):
        part = own[(values == level).to_numpy()]
        row = {"level": str(level), "rows": len(part.y), "events": part.y.sum()}
        row["too_small"] = min(part.y.sum(), (1 - part.y).sum()) < least
        rows.append(row | with_limits("auc", part.auc) | with_limits("observed_expected", part.observed_expected))
    return pd.DataFrame(rows)


def in_sample(sample, name):
    return by_group(risks(sample), (LATER if sample == "later" else MAIN)[name])


@covers("subgroups")
def test_each_group_of_each_sample():
    for sample in SAMPLES:
        for name in ("area", "smoker"):
            development().holds("subgroups", in_sample(sample, name), sample=sample, variable=name)
    undersampled().holds("subgroups", by_group(undersampled_risks(), UNDERSAMPLED.plan))


def columns_of(rows):
    columns = {"Rows": rows.rows, "Events": rows.events}
    return columns | {"AUC (95% CI)": shown.cells(rows, *AUC), "O/E (95% CI)": shown.cells(rows, *RATIO)}


def test_the_table_and_the_figure():
    tags = {"later": "later sample", "cross_validated": "cross-validated"}
    parts = [in_sample(sample, name).assign(of=sample, by=name) for sample in tags for name in ("area", "smoker")]
    rows = pd.concat(parts)
    for name, own in rows.groupby("by"):
        table = development().page.table("Performance by group").group(name)
        shown.assert_shows(table, {"Subgroup": own.level, "Sample": own.of.map(SAMPLES)} | columns_of(own))
    names = rows.by + ": " + rows.level + " (" + rows.of.map(tags) + ")"
    ranking, calibration = development().page["subgroups"].figures[0].panels
    assert (ranking.x.label, calibration.x.label) == ("AUC", "Observed/expected")
    shown.assert_named_rows(ranking, names, *(rows[key] for key in AUC))
    shown.assert_named_rows(calibration, names, *(rows[key] for key in RATIO))
    shown.assert_upright(calibration.mark("guide"), 1)
    assert calibration.x.log


@covers("subgroup_quartiles")
def test_a_measurement_is_cut_at_its_quartiles_and_small_groups_are_marked():
    frame = MAIN.assign(risk=MAIN.dose / 10)
    spec = {"outcome": {"column": "y"}, "model": {"predictions": "risk"}}
    run = Run(frame, **spec, diagnostics={"subgroups": {"by": "age", "min_events": 40}})
    rows = by_group(Risks(frame.y, frame.risk), pd.qcut(frame.age, 4, labels=False), least=40)
    first, second, third = (f"{cut:g}" for cut in frame.age.quantile([0.25, 0.5, 0.75]))
    rows["level"] = [f"Up to {first}", f"{first} to {second}", f"{second} to {third}", f"Over {third}"]
    assert rows.too_small.nunique() == 2
    run.holds("subgroups", rows)
    run.holds("subgroup_quartiles", {"variable": "age", "expression": "age"})
    names = rows.level.mask(rows.too_small, rows.level + " †")
    shown.assert_shows(run.page.table("Performance by group"), {"age": names} | columns_of(rows))
    assert run.page["subgroups"].figures[0].panels[0].y.ticks == list("age: " + rows.level[~rows.too_small])
