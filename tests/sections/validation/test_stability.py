"""How far the risk and each predictor have moved."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from tests.support import by_hand, shown
from tests.support.stored import Run, covers
from tests.support.studies import AGE, LATER, MAIN, development, risks, with_later

LABELS = {"(risk)": "Predicted risk", "age": AGE, "dose": "dose", "smoker": "smoker", "plan": "plan"}


def compared(before, after):
    return by_hand.shift(by_hand.bins(before, before), by_hand.bins(after, before))


def index(bins):
    statistic = bins.part.sum() / (1 / bins.records.sum() + 1 / bins.rows.sum())
    return {"psi": bins.part.sum(), "p_value": stats.chi2.sf(statistic, len(bins) - 1)}


@cache
def shifts():
    found = {"(risk)": compared(pd.Series(risks("main").p), pd.Series(risks("later").p))}
    return found | {name: compared(MAIN[name], LATER[name]) for name in list(LABELS)[1:]}


@covers("stability", "stability_bins")
def test_the_index_and_its_bins():
    for name, bins in shifts().items():
        development().holds("stability", index(bins), variable=name, sample="later", reference="main")
        development().holds("stability_bins", bins.drop(columns="part"), variable=name, sample="later")


def worst_first():
    values = pd.Series({name: bins.part.sum() for name, bins in shifts().items()})
    return pd.concat([values[:1], values[1:].sort_values(ascending=False)])


def test_the_table_of_the_index():
    columns = {"Variable": worst_first().index.map(LABELS), "Later": worst_first()}
    shown.assert_shows(development().page.table("The population stability index"), columns)


def assert_shift(chart, bins):
    assert chart.y.label == "Share of rows"
    assert chart.title.endswith(f": PSI {bins.part.sum():.3f}")
    shown.assert_steps(chart.mark("area", "Reference"), np.arange(len(bins) + 1) - 0.5, bins.reference_share)
    shown.assert_in_view(chart.mark("dots", "Sample"), range(len(bins)), bins.share)


def test_the_charts_of_what_moved_most():
    for chart, name in zip(development().page["stability"].figures[0].panels, worst_first().index[:3], strict=True):
        assert chart.x.label.startswith(LABELS[name])
        assert_shift(chart, shifts()[name])


def test_a_new_level_gaps_and_a_peak_each_drive_a_shift():
    main = MAIN.assign(days=MAIN.age.where(MAIN.fold == 1, 999))
    later = LATER.assign(
        days=LATER.age.where(LATER.fold < 4, 999),
        plan=LATER.plan.where(LATER.fold > 1, "Gold"),
        dose=LATER.dose.where(LATER.smoker == 0),
    )
    spec = {"model": {"formula": "y ~ days + plan + dose"}, "samples": {"later": {"where": "later == 1"}}}
    run, rows = Run(with_later(main, later), **spec, diagnostics={"stability": True}), []
    for name in ("days", "plan", "dose"):
        bins = compared(main[name], later[name])
        run.holds("stability", index(bins), variable=name)
        run.holds("stability_bins", bins.drop(columns="part"), variable=name)
        rows.append({"variable": name, **index(bins), **bins.loc[bins.part.idxmax()]})
    assert run.rows("stability").set_index("variable").driver[["plan", "dose"]].tolist() == ["(new)", "(missing)"]
    rows = pd.DataFrame(rows).sort_values("psi", ascending=False)
    columns = {
        "Variable": rows.variable,
        "PSI": rows.psi,
        "p": rows.p_value,
        "Bin": rows.variable.map(run.rows("stability").set_index("variable").driver),
        "Share in the reference": rows.reference_share,
        "Share in the sample": rows.share,
    }
    shown.assert_shows(run.page.table("with the bin that adds most").without("Predicted risk"), columns)


def test_new_values_of_a_number_with_few_values_share_a_bin():
    later = LATER.assign(visits=LATER.visits + 4 * LATER.smoker + 0.5 * (LATER.fold == 1))
    spec = {"model": {"formula": "y ~ visits"}, "samples": {"later": {"where": "later == 1"}}}
    run = Run(with_later(later=later), **spec, diagnostics={"stability": True})
    run.holds("stability_bins", compared(MAIN.visits, later.visits).drop(columns="part"), variable="visits")
