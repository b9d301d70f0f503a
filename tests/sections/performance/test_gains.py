"""Lift, and the information value of each predictor."""

import pandas as pd

from tests.support import by_hand, shown
from tests.support.stored import Run, covers
from tests.support.studies import AGE, MAIN, SAMPLES, development, risks, undersampled, undersampled_risks


def lift(own):
    rows = own.groups(10)[::-1]
    columns = {"group": range(1, 11), "rows": rows.rows, "events": rows.events, "rate": rows.observed}
    so_far = {"share": rows.rows.cumsum() / len(own.y), "captured": rows.events.cumsum() / own.y.sum()}
    return pd.DataFrame(columns | so_far | {"lift": rows.observed / own.y.mean()})


@covers("lift")
def test_lift():
    for sample in SAMPLES:
        development().holds("lift", lift(risks(sample)), sample=sample)
    rows = lift(risks("later"))
    columns = {"Decile": rows.group, "Rows": rows.rows, "Events": rows.events, "Event rate": rows.rate}
    columns |= {"Lift": rows.lift, "Rows so far": rows.share, "Events so far": rows.captured}
    shown.assert_shows(development().page.table("riskiest first (later sample)"), columns)


def test_lift_speaks_of_the_population():
    own, rows = undersampled_risks(), undersampled().rows("lift")
    ranked = pd.DataFrame({"rows": 1, "events": own.y, "people": own.weights}).groupby(-own.p).sum().cumsum()
    so_far = ranked.set_index("rows").loc[rows.rows.cumsum().round()]
    deciles = so_far.diff().fillna(so_far)
    rate = deciles.events / deciles.people
    expected = {"events": deciles.events, "rate": rate, "lift": rate / own.mean(own.y)}
    undersampled().holds("lift", expected | {"share": so_far.people / own.weights.sum()})
    assert (rows.share - rows.group / 10).abs().max() < 0.002


@covers("information_value")
def test_information_value():
    bins = {name: by_hand.bins(MAIN[name], MAIN[name]) for name in ("age", "dose", "smoker", "plan")}
    values = pd.Series(
        {name: by_hand.shift(own[MAIN.y == 0], own[MAIN.y == 1]).part.sum() for name, own in bins.items()}
    )
    development().holds("information_value", {"variable": values.index, "value": values})
    values = values.rename({"age": AGE}).sort_values(ascending=False)
    columns = {"Predictor": values.index, "Information value": values}
    shown.assert_shows(development().page.table("Information value of each predictor"), columns)
    chart = development().page["gains"].figures[0].panel("Predictors")
    shown.assert_axes(chart, "Information value", "")
    shown.assert_named_rows(chart, values.index, values)


def test_gaps_and_peaks_carry_information():
    frame = MAIN.assign(days=MAIN.age.where(MAIN.smoker == 1, 999).mask(MAIN.dose > 2))
    own = by_hand.bins(frame.days, frame.days)
    run = Run(frame, model={"formula": "y ~ days + noise"}, diagnostics={"gains": True})
    value = by_hand.shift(own[frame.y == 0], own[frame.y == 1]).part.sum()
    run.holds("information_value", {"value": value}, variable="days")
