"""A rating scale's order and empty grades, PDs of 0 and 1, and what a later period is compared with."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from sklearn.metrics import roc_auc_score

from tests.support.reading_back import Page
from tests.support.runs import found, metric, one, people, rows_of, run

SCALE = {"AAA": 0.001, "AA": 0.004, "A": 0.01, "BBB": 0.03, "BB": 0.08, "B": 0.2, "CCC": 0.4}
HELD = ["A", "BBB", "BB", "B"]


def loans(rows=2000):
    rng = np.random.RandomState(5)
    grade = pd.Series(rng.choice(HELD, rows))
    frame = pd.DataFrame({"grade": grade, "pd": grade.map(SCALE), "before": grade.mask(rng.rand(rows) < 0.2, "AA")})
    return frame.assign(y=rng.binomial(1, frame.pd))


def given(frame, data=None, **spec):
    return run(frame, None, {"predictions": "pd"}, data, outcome={"column": "y"}, **spec)


def graded(frame, levels=None, acceptance=(), **options):
    data = {"categorical": {"grade": {"levels": levels}}} if levels else None
    return given(frame, data, diagnostics={"grades": {"column": "grade", **options}}, acceptance=list(acceptance))


def herfindahl(grades, count):
    return 1 + np.log((grades.value_counts(normalize=True) ** 2).sum()) / np.log(count)


@pytest.mark.parametrize("levels", [list(SCALE), list(SCALE)[::-1]])
def test_a_declared_scale_keeps_the_grades_that_nobody_holds(levels):
    frame = loans()
    report = graded(frame, levels, previous="before")
    assert rows_of(report, "scale").column("grade") == list(SCALE)
    assert one(report, "rating_scale")["herfindahl"] == pytest.approx(herfindahl(frame.grade, 7))
    moves = rows_of(report, "migration").where(previous="AA")
    assert moves.column("rows") == frame.query("before == 'AA'").grade.value_counts()[HELD].tolist()
    assert moves.distinct("move") == ["riskier"]
    assert "Nobody there holds grades AAA, AA and CCC" in Page.of(report)["grades"].lead
    assert not found(report, "scale_order")


def test_an_undeclared_scale_is_sorted_by_pd_and_includes_previous_grades():
    frame = loans().assign(before=lambda f: f.before.mask(f.before == "AA", np.where(f.grade == "B", "X", f.grade)))
    report = graded(frame, previous="before")
    assert rows_of(report, "scale").column("grade") == [*HELD, "X"]
    assert one(report, "rating_scale")["herfindahl"] == pytest.approx(herfindahl(frame.grade, 5))
    assert sum(rows_of(report, "migration").column("rows")) == len(frame)


def test_a_previous_grade_outside_the_declared_scale_has_no_direction():
    report = graded(loans().replace({"before": {"AA": "NR"}}), list(SCALE), previous="before")
    assert rows_of(report, "migration").where(previous="NR").distinct("move") == ["unranked"]


def test_empty_bands_count_in_concentration():
    frame = loans()
    report = given(frame, diagnostics={"grades": {"edges": [0.005, 0.02, 0.05, 0.1, 0.3]}})
    assert one(report, "rating_scale")["herfindahl"] == pytest.approx(herfindahl(frame.grade, 6))


def test_grades_out_of_order_are_shown_so():
    frame = loans().assign(pd=lambda f: f.grade.map(SCALE | {"A": 0.03, "BBB": 0.01}))
    report = graded(frame, list(SCALE))
    assert rows_of(report, "grades").column("grade") == [*HELD, "(all)"]
    assert "turns safer at grade BBB" in found(report, "scale_order")[0]["message"]
    assert one(report, "rating_scale")["auc"] == pytest.approx(roc_auc_score(frame.y, frame.grade.map(SCALE)))
    assert rows_of(graded(frame), "grades").column("grade")[:2] == ["BBB", "A"]


def test_a_criterion_on_an_empty_grade_is_not_assessed_and_one_on_all_grades_skips_it():
    report = graded(loans(), list(SCALE), [{"metric": "p_jeffreys", "min": 0.001, "grade": "AAA"}])
    assert one(report, "acceptance")["reason"] == "nobody there holds the grade"
    assert graded(loans(), list(SCALE), [{"metric": "p_jeffreys", "min": 0.001}]).verdict == "pass"


def test_a_pd_of_1_leaves_a_credit_report_unless_it_is_kept():
    frame = pd.concat([loans(), pd.DataFrame({"pd": [1.0] * 60, "y": 1})], ignore_index=True)
    report = given(frame, profile="credit")
    assert metric(report, "auc") == pytest.approx(roc_auc_score(loans().y, loans().pd))
    assert Page.of(report).table("What became").cell("Already in default", "Rows") == "60"
    assert found(report, "already_in_default")[0]["status"] == "note"
    kept = given(frame, {"keep_defaulted": True}, profile="credit")
    assert metric(kept, "auc") == metric(given(frame), "auc") == pytest.approx(roc_auc_score(frame.y, frame.pd))
    assert found(kept, "already_in_default")[0]["status"] == "warn"


def test_risks_of_0_and_1_leave_only_the_slope_and_the_curve():
    frame = people(1000).assign(pd=lambda f: ((f.age - 30) / 50).clip(0, 1))
    report, inside = given(frame, diagnostics={"calibration": True}), frame.query("0 < pd < 1")
    line = sm.Logit(inside.y, sm.add_constant(special.logit(inside.pd))).fit(disp=False)
    assert metric(report, "calibration_slope") == pytest.approx(line.params.iloc[1])
    assert metric(report, "brier") == pytest.approx(((frame.y - frame.pd) ** 2).mean())
    at_the_ends = frame.query("pd == 0").y.sum() + (1 - frame.query("pd == 1").y).sum()
    assert metric(report, "ici") == pytest.approx((metric(given(inside), "ici") * len(inside) + at_the_ends) / 1000)
    assert f"leave out {1000 - len(inside)} rows with a risk of exactly 0 or 1" in Page.of(report)["calibration"].lead


def test_many_risks_at_a_floor_or_a_ceiling_are_described_as_they_are():
    risks = np.append(np.full(1840, 0.01), np.linspace(0.05, 0.6, 160))
    frame = pd.DataFrame({"pd": risks, "y": np.random.RandomState(1).binomial(1, risks)})
    assert "The riskiest 8.0% of the rows" in Page.of(given(frame, diagnostics={"gains": True}))["gains"].lead
    mirrored = given(frame.assign(pd=1 - frame.pd, y=1 - frame.y), diagnostics={"gains": True})
    assert "they form a single group" in Page.of(mirrored)["gains"].lead


def monitored(frame, period="2026", **grades):
    model = {"coefficients": "first/model.json"}
    report = run(frame, None, model, diagnostics={"grades": grades}, history="past", period=period)
    report.write(period, "json")
    return report


def test_a_saved_models_auc_is_compared_on_risks_and_out_of_fold(project):
    first = run(people(3000), diagnostics={"cross_validation": True})
    first.write("first", "json")
    report = monitored(people(3000), edges=[0.4])
    row = one(report, "rating_scale")
    assert row["auc"] < row["initial_auc"] - 0.03
    assert row["initial_auc"] == pytest.approx(metric(first, "auc", "cross_validated"))
    assert row["compared_auc"] == metric(report, "auc")
    assert not found(report, "auc_decline")
    assert found(monitored(people(3000), edges=[0.4], initial_auc=row["initial_auc"]), "auc_decline")


@pytest.mark.parametrize(("folds", "status"), [(True, "warn"), (False, "note")])
def test_a_fall_from_an_apparent_auc_is_only_noted(project, folds, status):
    run(people(3000), diagnostics={"cross_validation": folds}).write("first", "json")
    shuffled = people(3000).assign(y=lambda f: f.y.to_numpy()[::-1])
    assert found(monitored(shuffled), "auc_decline")[0]["status"] == status


def test_a_fall_in_auc_is_judged_only_on_new_rows():
    diagnostics = {"grades": {"edges": [0.2, 0.3], "initial_auc": 0.9}}
    assert not found(run(diagnostics=diagnostics), "auc_decline")
    diagnostics["cross_validation"] = {"repeats": 1}
    report = run(diagnostics=diagnostics, samples={"later": {"where": "fold > 3"}})
    assert [row["sample"] for row in found(report, "auc_decline")] == ["later"]


def test_a_criterion_names_the_rows_without_a_grade():
    frame = loans()
    report = graded(frame.assign(grade=frame.grade[100:]), acceptance=[{"metric": "p_jeffreys", "min": 0.9999}])
    messages = " ".join(row["message"] for row in found(report, "acceptance"))
    assert "Jeffreys p (rows without a grade) is" in messages
    assert Page.of(report).table("Back-testing").column("Grade")[-2:] == ["No grade", "All"]


def test_a_saved_models_groups_are_the_same_in_every_period(project):
    first = run(people(3000))
    first.write("first", "json")
    older = monitored(people(3000, seed=1).query("age > 50"))
    deciles = first.risks().quantile(np.arange(1, 10) / 10)
    groups = pd.Series(np.searchsorted(deciles, older.risks()) + 1).value_counts().sort_index()
    rows = rows_of(older, "grades")[:-1]
    assert {int(row["grade"]): row["rows"] for row in rows} == groups.to_dict()


def test_the_history_does_not_follow_a_decile_that_is_cut_anew(project):
    def period(name, bad, **grades):
        risks = np.linspace(0.02, 0.2, 4000)
        y = np.random.RandomState(1).binomial(1, np.where(np.arange(4000) // 400 == bad, 0.3, risks * 0.7))
        report = given(pd.DataFrame({"pd": risks, "y": y}), diagnostics={"grades": grades}, history="past", period=name)
        report.write(name, "json")
        return rows_of(report, "history_findings").where(rule="grade_underestimated").column("change")

    period("2025", 2)
    assert period("2026", 6) == []
    edges = np.linspace(0.02, 0.2, 11)[1:-1].tolist()
    period("2025", 2, edges=edges)
    assert period("2026", 6, edges=edges) == ["opened", "closed"]


def test_a_sample_in_which_nobody_has_a_grade_has_no_concentration():
    frame = loans().assign(part=np.arange(2000) % 2)
    frame.loc[frame.part == 1, "grade"] = None
    later, criteria = {"later": {"where": "part == 1"}}, [{"metric": "herfindahl", "max": 0.3, "sample": "later"}]
    report = given(frame, samples=later, diagnostics={"grades": {"column": "grade"}}, acceptance=criteria)
    assert np.isnan(one(report, "rating_scale", sample="later")["herfindahl"])
    assert "nobody there holds one" in one(report, "acceptance")["reason"]
