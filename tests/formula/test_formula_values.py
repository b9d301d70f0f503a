"""Dates, truth values and combinations, as R's users write them and as a reader sees them."""

import numpy as np
import pandas as pd
import pytest

from tests.support.reading_back import Page, numbers
from tests.support.runs import estimates, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
DATED = people().assign(opened=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(600) ** 2 // 400, "D"))
FLAGGED = people().assign(flag=lambda rows: rows.smoker == 1)


def values(report):
    return pytest.approx(list(estimates(report).values()))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("quantile(opened, 0.8)", DATED.opened.quantile(0.8)),
        ("median(opened)", DATED.opened.median()),
        ("mean(opened) + 30", DATED.opened.mean() + pd.Timedelta(days=30)),
    ],
)
def test_the_middle_of_some_dates_is_a_date(text, limit):
    report = run(DATED, "y ~ age", samples={"late": {"where": f"opened > {text}"}})
    assert one(report, "samples", sample="late")["rows"] == (DATED.opened > limit).sum()


def test_a_learnt_date_is_shown_as_one_and_can_be_a_knot():
    report = run(DATED, "y ~ lsp(opened, median(opened))", diagnostics={"coefficients": {}})
    assert Page.of(report).facts["median(opened)"].startswith(f"{DATED.opened.median():%Y-%m-%d} in the rows")


@pytest.mark.parametrize(
    "term",
    ['I(flag == "TRUE")', 'I(flag %in% "TRUE")', 'I(smoker != "FALSE")', "I(flag == T)", "ifelse(smoker > 0, T, F)"],
)
def test_truth_values_can_be_quoted_or_short(term):
    assert list(estimates(run(FLAGGED, f"y ~ {term}")).values()) == values(run(FLAGGED, "y ~ flag"))


def test_short_truth_values_in_conditions_and_derived_columns():
    data = {"derive": {"old": "ifelse(age > 50, T, F)"}, "filter": "flag %in% c(F)"}
    report = run(FLAGGED, "y ~ dose", data=data, samples={"old": {"where": "old == T"}})
    assert one(report, "samples", sample="old")["rows"] == (~FLAGGED.flag & (FLAGGED.age > 50)).sum()


def test_a_column_called_t_stays_a_column():
    formula = "y ~ ifelse(flag, T, 0)"
    report = run(FLAGGED.rename(columns={"age": "T"}), formula)
    assert list(estimates(report).values()) == values(run(FLAGGED, "y ~ ifelse(flag, age, 0)"))
    assert "T can mean TRUE or the column 't'" in refusal(FLAGGED.rename(columns={"age": "t"}), formula)
    assert "no column 'T'" in refusal(FLAGGED, "y ~ log(T) + I(flag == T)")


def test_an_operator_that_is_not_available_is_named():
    assert "%ia% is not available. Write rcs(a, 4):b" in refusal(None, "y ~ rcs(age, 4) %ia% smoker")
    assert "the operator %like% is not available" in refusal(None, "y ~ I(plan %like% 'B')")


def test_a_combination_has_the_labels_of_its_parts():
    frame = people().replace({"plan": {"Plus": "v2.0"}})
    data = {"labels": {"plan": "Cover"}, "level_labels": {"plan": {"v2.0": "New"}, "smoker": {"1": "yes", "0": "no"}}}
    report = run(frame, "y ~ interaction(plan, smoker)", data=data, diagnostics={"coefficients": {}})
    assert "Cover × smoker: New / yes vs Basic / no" in Page.of(report).table("Coefficients of").column("Term")


@pytest.mark.parametrize("term", ["rcs(log(age), 3)", "pol(log(age), 2)", "ns(log(age), 3)"])
def test_the_table_of_a_curve_is_headed_by_the_column_whose_values_it_holds(term):
    report = run(None, f"y ~ {term}", data={"labels": {"age": "Age"}}, diagnostics={"coefficients": {}})
    assert Page.of(report).table("adds to η").headers[:2] == ["Age", "20"]


def test_a_slope_that_misleads_gives_way_to_the_change_over_its_step():
    frame = people().assign(assets=lambda rows: (rows.dose * 8000).round().where(rows.y + rows.visits < 2, 0))
    report = run(frame, "y ~ log(assets + 1) + age", diagnostics={"effects": {}})
    intercept, slope, of_age = estimates(report).values()
    row = one(report, "marginal_effects", variable="assets")

    def risks(assets):
        return 1 / (1 + np.exp(-intercept - slope * np.log1p(assets) - of_age * frame.age))

    before = risks(frame.assets)
    derivative = (slope * before * (1 - before) / (frame.assets + 1)).mean()
    assert row["value"] == pytest.approx(row["per"] * derivative, rel=0.01)
    assert abs(row["value"]) > 1
    table = Page.of(report).table("Average marginal effects")
    assert table.column("Change") == ["assets: a rise of 1,000", "age: per 10"]
    change = 100 * (risks(frame.assets + 1000) - before).mean()
    assert numbers(table.rows[0][1])[0].value == pytest.approx(change, abs=0.06)
    assert "For assets, the slope is a poor guide" in table.note
