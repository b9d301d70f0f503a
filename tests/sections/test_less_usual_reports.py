"""Weights beside gaps, a population's rate, unlike challengers, labels and small counts, each checked by value."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special

from tests.support.by_hand import Risks, glm
from tests.support.reading_back import Page, printed
from tests.support.runs import PublishedRows, people, rows_of, run
from tests.support.scenarios import LATER, counts, given, parts, ranked, samples, scaled, showing
from tests.support.stored import Run

PEOPLE = people(500, seed=31)


def stored(report):
    return json.loads(report.files("json")["results.json"])["tables"]


# Weights


def with_gaps():
    """The old weigh more, so that no weighted quantile or share is near the unweighted one."""
    return PEOPLE.assign(
        n=1 + 4 * (PEOPLE.age > 65) + PEOPLE.y,
        dose=PEOPLE.dose.mask(PEOPLE.family % 9 == 0),
        y=PEOPLE.y.mask(PEOPLE.family % 31 == 1),
        risk=special.expit(-3 + 0.03 * PEOPLE.age + 0.1 * PEOPLE.noise),
        grade=np.where(PEOPLE.age > 55, "B", "A"),
        before=np.where(PEOPLE.age + 15 * PEOPLE.noise > 55, "B", "A"),
    )


WEIGHTED = {
    "dropped": {
        "model": {"formula": "y ~ age + ns(dose, 3)"},
        "diagnostics": showing("descriptives", "gains", "effects") | {"subgroups": {"by": "age"}},
    },
    "filled": {"model": {"formula": "y ~ age + dose"}, "data": {"impute": {"dose": "median"}}},
    "graded": {
        "model": {"predictions": "risk"},
        "outcome": {"column": "y"},
        "data": {"population_rate": 0.1},
        "diagnostics": showing("classification", "gains") | {"grades": {"column": "grade", "previous": "before"}},
    },
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_weights_equal_repeated_rows_beside_gaps_splines_and_grades(name):
    records, spec = with_gaps(), WEIGHTED[name]
    repeated = Run(records.loc[records.index.repeat(records.n)], **spec)
    weighted = Run(records, **spec | {"data": spec.get("data", {}) | {"weights": "n"}})
    assert weighted.tables.keys() == repeated.tables.keys()
    for table in weighted.tables.keys() - {"sources", "outcome", "variables", "reading"}:
        weighted.holds(table, repeated.rows(table).drop(columns="records", errors="ignore"), tolerance=1e-4)
    assert [each.text for each in weighted.page.findings] == [each.text for each in repeated.page.findings]
    assert weighted.page["summary"].cards == repeated.page["summary"].cards


# A population's rate


def test_average_effects_are_averages_over_the_population():
    r = np.exp(special.logit(PEOPLE.y.mean()) - special.logit(0.03))
    fit = glm("y ~ age + smoker", PEOPLE)

    def risks(smoker):
        return special.expit(special.logit(fit.predict(PEOPLE.assign(smoker=smoker))) - np.log(r))

    report = run(PEOPLE, "y ~ age + smoker", data={"population_rate": 0.03}, diagnostics=showing("effects"))
    change = np.average(risks(1) - risks(0), weights=np.where(PEOPLE.y, 1, r))
    assert rows_of(report, "marginal_effects").first(variable="smoker")["value"] == pytest.approx(change, rel=1e-4)


# Challengers that are unlike the primary model


@cache
def unlike():
    frame = PEOPLE.assign(noise=PEOPLE.noise.mask(PEOPLE.index < 40), points=900 - PEOPLE.age)
    challengers = {
        "probit": {"formula": "y ~ age + smoker + dose", "links": ["probit"]},
        "fewer": {"formula": "y ~ age + smoker + noise"},
        "shrunk": {"formula": "y ~ age + smoker + dose", "penalty": "firth"},
        "card": {"score": {"column": "points", "higher": "safer"}},
    }
    diagnostics = showing("comparison", "coefficients")
    return Page.of(run(frame, "y ~ age + smoker", challengers=challengers, diagnostics=diagnostics))


def test_no_likelihood_ratio_is_given_across_links_rows_or_penalties():
    assert "LR p" not in unlike().table("Each model against the primary").headers
    assert "likelihood-ratio" not in unlike()["comparison"].lead


def test_an_aic_is_shown_only_for_the_same_rows():
    table = unlike().table("Each model against the primary")
    fit = glm("y ~ age + smoker + dose", PEOPLE, sm.families.links.Probit())
    assert table.cell("Probit", "AIC") == printed(fit.aic)
    assert table.cell("Fewer", "AIC") == "—"


def test_a_challengers_points_are_read_in_their_direction_and_have_no_loss():
    shared = PEOPLE[40:]
    table = unlike().table("Measures of each model")
    assert table.cell("Card", "AUC") == printed(Risks(shared.y, shared.age).auc[0])
    assert table.cell("Card", "Brier") == "—"


def test_a_challengers_coefficients_are_on_its_own_scale():
    table = unlike().table("challenger ‘probit’, on the probit scale")
    fit = glm("y ~ age + smoker + dose", PEOPLE, sm.families.links.Probit())
    assert table.cell("smoker", "Estimate") == printed(fit.params["smoker"])
    assert table.headers == ["Term", "Estimate", "Std. error", "95% CI", "p"]


def test_a_criterion_on_a_challenger_does_not_excuse_the_primary_model():
    frame = ranked(0.6, 300).assign(other=lambda frame: frame.p)
    acceptance = [{"metric": "auc", "min": 0.55, "model": "rival"}]
    report = given(frame, challengers={"rival": {"predictions": "other"}}, acceptance=acceptance)
    assert PublishedRows(report.findings).first(rule="discrimination")["status"] == "warn"
    assert "discriminates poorly" in Page.of(report).verdict


# Criteria


def test_a_criterion_excuses_a_finding_only_in_its_own_sample():
    frame = parts(main=ranked(0.6, 300), first=ranked(0.6, 300), second=ranked(0.6, 300))
    acceptance = [{"metric": "auc", "min": 0.55, "sample": "first"}]
    findings = PublishedRows(given(frame, samples=samples("first", "second"), acceptance=acceptance).findings)
    statuses = {row["sample"]: row["status"] for row in findings.where(rule="discrimination")}
    assert (statuses["first"], statuses["second"]) == ("note", "warn")


def test_a_finding_has_the_nearest_of_its_bounds_as_its_threshold():
    bounds = {"min": 0.5, "warn_min": 0.8, "warn_max": 1.2, "max": 2}
    report = given(scaled(1.25), acceptance=[{"metric": "observed_expected", **bounds}])
    finding = PublishedRows(report.findings).first(rule="acceptance")
    assert (finding["status"], finding["threshold"]) == ("warn", 1.2)
    assert finding["message"].endswith("at least 0.5 and at most 2; warning below 0.8 or above 1.2).")


def test_a_tiny_p_is_not_printed_as_a_bound_that_hides_whether_it_passes():
    frame = counts("p", (0.2, 1000, 240), (0.5, 1000, 545))
    acceptance = [{"metric": "hosmer_lemeshow", "min": 0.0005}]
    page = Page.of(given(frame, acceptance=acceptance, diagnostics={"hosmer_lemeshow": {"g": 2}}))
    statistic = 40**2 / 160 + 45**2 / 250
    row = page["summary"].tables[0]
    assert row.column("Result") == ["Fail"]
    assert "<" not in row.column("Value")[0]
    assert row.column("Value") == [printed(np.exp(-statistic / 2))]


# Subgroups and labels


@pytest.mark.parametrize(("period", "rows"), [("year", [300, 200]), ("quarter", [200, 100, 200]), ("month", [100] * 5)])
def test_dates_are_grouped_by_the_stated_period(period, rows):
    days = pd.to_datetime(["2024-01-31", "2024-03-31", "2024-04-01", "2025-01-01", "2025-02-01"])
    frame = PEOPLE.assign(day=np.repeat(days, 100))
    report = run(frame, diagnostics={"subgroups": {"by": "day", "period": period}})
    assert rows_of(report, "subgroups").column("rows") == rows


def test_another_sample_is_cut_at_the_main_samples_quartiles_and_gaps_are_a_group():
    def rows(scale):
        return counts("p", (0.3, 400, 120)).assign(size=scale * np.arange(1.0, 401))

    later = rows(2)
    later.loc[:29, "size"] = np.nan
    report = given(parts(main=rows(1), later=later), samples=LATER, diagnostics={"subgroups": {"by": "size"}})
    assert sorted(rows_of(report, "subgroups").where(sample="later").column("rows")) == [20, 30, 50, 50, 250]


def test_the_labels_of_levels_replace_their_codes_in_every_section():
    data = {"level_labels": {"plan": {"Basic": "Bronze", "None": "Silver", "Plus": "Gold"}}}
    diagnostics = showing("descriptives", "coefficients", "effects") | {"subgroups": {"by": "plan"}}
    page = Page.of(run(PEOPLE, "y ~ age + plan", data=data, diagnostics=diagnostics))
    plus = PEOPLE[PEOPLE.plan == "Plus"]
    events = plus.y.sum()
    assert page.table("Predictors by outcome").cell("plan: Gold", "Event") == printed(events, events / PEOPLE.y.sum())
    assert page.table("Performance by group").cell("Gold", "Rows") == printed(len(plus))
    estimate = glm("y ~ age + plan", PEOPLE).params["plan[T.Plus]"]
    assert page.table("Coefficients of the primary").cell("plan: Gold vs Bronze", "Estimate") == printed(estimate)
    assert page.table("Average marginal").column("Change")[1:] == ["plan: Silver vs Bronze", "plan: Gold vs Bronze"]
    assert page["effects"].figures[0].panels[1].x.ticks == ["Bronze", "Silver", "Gold"]


def test_an_influential_row_keeps_its_number_in_the_file_when_others_were_left_out():
    frame = PEOPLE.assign(dose=PEOPLE.dose.mask(PEOPLE.index < 25))
    frame.loc[300, ["dose", "y"]] = [60, 0]
    report = run(frame, data={"filter": "fold != 9 & visits < 3"}, diagnostics=showing("influence"))
    assert frame.visits[300] < 3
    assert Page.of(report).table("most influential").column("Data row")[0] == "301"


def test_a_date_is_described_by_its_mean_day_and_filled_gaps_still_count_as_missing():
    frame = PEOPLE.assign(
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(PEOPLE.age, "D"), plan=PEOPLE.plan.mask(PEOPLE.fold == 1)
    )
    diagnostics = showing("descriptives")
    page = Page.of(
        run(frame, "y ~ as.numeric(day) + plan", data={"impute": {"plan": "level"}}, diagnostics=diagnostics)
    )
    shown = pd.Timestamp(page.table("Predictors by outcome").cell("day", "Event"))
    assert abs(shown - frame.day[frame.y == 1].mean()) < pd.Timedelta(days=1)
    assert page.table("Predictors by outcome").column("Missing")[:2] == ["0", str((PEOPLE.fold == 1).sum())]


def test_a_grade_with_too_many_defaults_is_the_departure_that_other_tests_miss():
    groups = [(f"G{percent}", percent / 100, 100, percent + 13 * (percent == 10)) for percent in range(10, 90, 2)]
    report = given(counts("grade p", *groups), diagnostics={"grades": {"column": "grade"}})
    warned = {row["rule"] for row in report.findings if row["status"] == "warn"}
    assert "grade_underestimated" in warned
    assert not warned & {"hosmer_lemeshow", "calibration_slope", "observed_expected"}
    assert "its risks depart from the observed rates" in Page.of(report).verdict


# Small counts

SMALL = {"min_cell": 11}


def test_a_sample_with_few_non_events_is_withheld_like_one_with_few_events():
    frame = parts(main=ranked(0.7, 200), later=counts("p", (0.3, 40, 37), (0.7, 40, 39)))
    tables = stored(given(frame, samples=LATER, document=SMALL))
    (later,) = (row for row in tables["samples"] if row["sample"] == "later")
    assert (later["rows"], later["events"], later["rate"], later["population_rate"]) == (80, None, None, None)
    assert {row["sample"] for row in tables["metrics"]} == {"main"}


def test_a_count_of_exactly_min_cell_is_shown_and_one_less_is_not_even_to_a_quote():
    def quoted(events):
        frame = parts(main=ranked(0.7, 200), later=counts("p", (0.3, 100, events)))
        document = SMALL | {"opinion": "[[samples.events sample=later]]"}
        return Page.of(given(frame, samples=LATER, document=document))["opinion"].text

    assert (quoted(11), quoted(10)) == ("11", "(not available)")


def test_a_few_events_among_the_rows_left_out_are_withheld():
    frame = counts("p", (0.2, 300, 60), (0.6, 300, 180), (np.nan, 90, 3))
    report = given(frame, document=SMALL)
    (lost,) = stored(report)["losses"]
    assert (lost["with_outcome"], lost["events"]) == (None, None)
    finding = PublishedRows(report.findings).first(rule="dropped_event_rate")
    assert (finding["status"], finding["value"]) == ("warn", None)
    assert "3.3%" not in Page.of(report).text


def test_a_challengers_groups_hide_their_small_counts_too():
    frame = counts("p other", (0.2, 0.01, 200, 3), (0.2, 0.3, 200, 60), (0.5, 0.5, 200, 100), (0.5, 0.7, 200, 140))
    spec = {"challengers": {"rival": {"predictions": "other"}}, "diagnostics": showing("comparison")}
    tables = stored(given(frame, document=SMALL, **spec))
    groups = [row for row in tables["calibration_groups"] if row["model"] == "rival"]
    assert [row["observed"] for row in groups[:2]] == [None, None]
    caught = [round(303 * row["y"]) for row in tables["roc_curve"] if row["model"] == "rival"]
    assert 303 in caught
    assert 300 not in caught


def test_a_small_level_takes_its_information_value_and_the_claim_to_differ_most_with_it():
    frame = PEOPLE.assign(plan=PEOPLE.plan.mask(PEOPLE.index < 12, "Trial"))
    report = run(frame, "y ~ age + plan", diagnostics=showing("descriptives", "gains"), document=SMALL)
    values = {row["variable"]: row["value"] for row in stored(report)["information_value"]}
    assert values["plan"] is None
    assert values["age"] > 0
    assert "differ most" not in Page.of(report)["descriptives"].lead


def test_a_fitted_models_small_grade_is_hidden_with_the_smallest_other():
    frame = counts("grade", ("A", 200, 4), ("B", 400, 60), ("C", 100, 30), ("D", 300, 150))
    diagnostics = {"grades": {"column": "grade"}, "classification": {"thresholds": [0.1, 0.2, 0.4]}}
    tables = stored(run(frame, "y ~ grade", diagnostics=diagnostics, document=SMALL))
    events = {row["grade"]: row["events"] for row in tables["grades"]}
    assert events == {"A": None, "B": 60, "C": None, "D": 150, "(all)": 244}
    assert [row["events"] for row in tables["classification"]] == [None, None, 150]


def test_few_filled_gaps_cannot_be_had_from_two_counts_of_missing_values():
    """Three rows lack both the dose, which is filled, and the age, for which they are left out."""
    rows = PEOPLE.index
    frame = PEOPLE.assign(dose=PEOPLE.dose.mask(rows < 40), age=PEOPLE.age.mask((rows >= 37) & (rows < 70)))
    spec = {"data": {"impute": {"dose": "median"}}, "diagnostics": showing("descriptives")}
    tables = stored(run(frame, "y ~ age + dose", document=SMALL, **spec))
    assert [row["missing"] for row in tables["imputed"]] == [37]
    assert [(row["missing"], row["share"]) for row in tables["missing_values"]] == [(33, 0.066), (None, None)]


def test_a_saved_models_rate_is_withheld_where_it_counts_a_few_events(project):
    run(counts("x", (0, 100, 2), (1, 100, 5)), "y ~ x").write("first", "json")
    later = counts("x", (0, 1000, 20), (1, 1000, 50))
    report = run(later, None, {"coefficients": "first/model.json"}, document=SMALL)
    assert [row["rate"] for row in stored(report)["baseline"]] == [None]
    assert "with a development sample of 200 rows, where the apparent AUC was" in Page.of(report)["models"].lead


# The history


def test_a_challengers_finding_is_closed_only_while_the_challenger_is_there(project):
    def period(name, ratio, **spec):
        frame = scaled(1).assign(other=lambda frame: frame.p * ratio)
        report = given(frame, history="past", period=name, **spec)
        report.write("out", "json")
        return rows_of(report, "history_findings").where(rule="observed_expected").column("change")

    rival = {"challengers": {"rival": {"predictions": "other"}}}
    period("2024", 0.5, **rival)
    assert period("2025", 1) == ["not_reassessed"]
    assert period("2026", 1, **rival) == ["closed"]
