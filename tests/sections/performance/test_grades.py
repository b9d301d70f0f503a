"""Rating grades: back-testing, the scale as a whole, and migration."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import shown
from tests.support.by_hand import Risks
from tests.support.runs import people, rows_of
from tests.support.stored import Run, covers
from tests.support.studies import LOW_THRESHOLDS, SAMPLES, development, risks, undersampled, undersampled_risks

SCALE = ["AAA", "AA", "A", "BBB", "BB", "B"]  # nobody holds AAA now
INITIAL_AUC, CORRELATION = 0.66, 0.03


def loans():
    frame = people(1500, seed=21)
    now = np.searchsorted([35, 50, 53, 70], frame.age) + 1
    before = (now + np.select([frame.noise > 1.6, frame.noise > 0.5, frame.noise < -1.2], [-2, -1, 1])).clip(0, 5)
    frame["pd"] = (frame.age / 240 + frame.smoker / 50).round(4)
    frame["y"] *= (now != 3) | (frame.fold > 3)  # so that the default rate falls at BBB
    return frame.assign(place=now, grade=np.take(SCALE, now), before=np.take(SCALE, before))


LOANS = loans()
OWN = Risks(LOANS.y, LOANS.pd)


@cache
def rated():
    grades = {"column": "grade", "previous": "before", "initial_auc": INITIAL_AUC, "correlation": CORRELATION}
    spec = {"outcome": {"column": "y"}, "model": {"predictions": "pd"}, "diagnostics": {"grades": grades}}
    return Run(LOANS, data={"categorical": {"grade": {"levels": SCALE}}}, **spec)


def binomial_p(events, rows, risk, correlation):
    """Vasicek's model, by Gauss-Hermite quadrature."""
    factor, weights = np.polynomial.hermite_e.hermegauss(300)
    given = stats.norm.cdf(stats.norm.ppf(risk), np.sqrt(correlation) * factor, np.sqrt(1 - correlation))
    return np.average(stats.binom.sf(events - 1, rows, given), weights=weights)


def back_test(own, places, names, correlation=0):
    parts = {names[place]: own[np.asarray(places) == place] for place in np.unique(places)} | {"(all)": own}
    rows = pd.DataFrame({"grade": name, **part.summary()} for name, part in parts.items())
    rows["seen"] = rows.expected / rows.rows
    rows["p_jeffreys"] = stats.beta.cdf(rows.seen, rows.events + 0.5, rows.rows - rows.events + 0.5)
    rows["p_binomial"] = [binomial_p(row.events, row.rows, row.seen, correlation) for row in rows.itertuples()]
    rows["ranked"] = rows.grade != "(all)"
    rows["tested"] = True
    rows["too_low"] = rows.p_jeffreys < 0.05
    rows["falls"] = rows.ranked & (rows.observed.diff() < 0)
    return rows.drop(columns=["expected", "lowest", "highest", "seen"])


def by_declared_grade():
    return back_test(OWN, LOANS.place, SCALE, CORRELATION)


def by_band(own, edges):
    return back_test(own, np.searchsorted(edges, own.p), [str(i + 1) for i in range(len(edges) + 1)])


def by_decile(sample):
    """Each group ends at the highest risk of a decile of the main sample."""
    return by_band(risks(sample), risks("main").groups(10).highest[:-1])


@covers("grades", "scale")
def test_back_testing():
    assert by_declared_grade()[["too_low", "falls"]].nunique().tolist() == [2, 2]
    rated().holds("grades", by_declared_grade(), tolerance=1e-5)
    rated().holds("scale", {"grade": SCALE, "held": [grade != "AAA" for grade in SCALE]})
    undersampled().holds("grades", by_band(undersampled_risks(), LOW_THRESHOLDS))
    for sample in SAMPLES:
        development().holds("grades", by_decile(sample), sample=sample)


def assert_back_test(table, rows, noun):
    columns = {
        noun: rows.grade.replace("(all)", "All"),
        "Rows": rows.rows,
        "Defaults": rows.events,
        "Mean PD": rows.predicted,
        "Default rate": rows.observed,
        "Jeffreys p": rows.p_jeffreys,
        "Binomial p": rows.p_binomial,
    }
    shown.assert_shows(table, columns)


def test_the_tables_of_back_testing():
    assert_back_test(rated().page.table("Back-testing by grade (main sample)"), by_declared_grade(), "Grade")
    assert_back_test(development().page.table("Back-testing by group (later sample)"), by_decile("later"), "Group")
    for sample in ("cross_validated", "main"):
        table = development().page["details"].table("Back-testing").group(SAMPLES[sample])
        assert_back_test(table, by_decile(sample), "Group")


def test_the_chart_of_default_rates():
    rows, (chart,) = by_declared_grade()[:-1], rated().page["grades"].figures[0].panels
    shown.assert_axes(chart, "Grade", "Rate")
    assert chart.x.ticks == SCALE[1:]
    shown.assert_in_view(chart.mark("dots", "PD"), rows.grade, rows.predicted)
    shown.assert_in_view(chart.mark("dots", "Default rate"), rows.grade, rows.observed)
    shown.assert_whiskers(chart.mark("whiskers"), rows.grade, rows.low, rows.high)


def whole_scale(own, places, grades):
    on_grades = Risks(own.y, places)
    shares = np.bincount(places, own.weights, grades) / own.weights.sum()
    row = {"scale": True, "grades": grades, "auc": on_grades.auc[0], "compared_auc": on_grades.auc[0]}
    concentration = {"variation": stats.variation(shares), "herfindahl": 1 + np.log(shares @ shares) / np.log(grades)}
    return row | {"std_error": on_grades.auc_error} | concentration


@covers("rating_scale")
def test_the_scale_as_a_whole():
    row = whole_scale(OWN, LOANS.place, len(SCALE))
    p_value = stats.norm.cdf(row["auc"], INITIAL_AUC, row["std_error"])
    row |= {"initial_auc": INITIAL_AUC, "p_auc_decline": p_value, "correlation": CORRELATION}
    rated().holds("rating_scale", row)
    columns = {
        "Sample": ["Main"],
        "AUC on grades": [row["auc"]],
        "Initial AUC": [INITIAL_AUC],
        "p of a fall": [p_value],
        "Coefficient of variation": [row["variation"]],
        "Herfindahl index": [row["herfindahl"]],
    }
    shown.assert_shows(rated().page.table("concentration of the rating scale"), columns)
    own = undersampled_risks()
    undersampled().holds("rating_scale", whole_scale(own, np.searchsorted(LOW_THRESHOLDS, own.p), 3))


def moves(before, now, scale):
    rows = pd.DataFrame({"previous": before, "grade": now}).value_counts().sort_index().reset_index(name="rows")
    rows["share"] = rows.rows / rows.groupby("previous").rows.transform("sum")
    rows["move"] = np.sign(rows.grade - rows.previous).map({-1: "safer", 0: "same", 1: "riskier"})
    return rows.assign(previous=np.take(scale, rows.previous), grade=np.take(scale, rows.grade))


@covers("migration")
def test_migration():
    rows = moves(LOANS.before.map(SCALE.index), LOANS.place, SCALE)
    rated().holds("migration", rows)
    matrix = rows.pivot(index="previous", columns="grade", values="share").reindex(index=SCALE, columns=SCALE)
    columns = {f"To {grade}": shown.with_blanks(shares) for grade, shares in matrix.items()}
    shown.assert_shows(rated().page.table("Migration from the previous grade"), {"From": SCALE} | columns)


def with_newcomers(frame=LOANS, newcomers=51, **spec):
    frame = frame.assign(before=frame.before.mask(np.arange(len(frame)) < newcomers))
    grades = {"column": "grade", "previous": "before"}
    return Run(frame, outcome={"column": "y"}, model={"predictions": "pd"}, diagnostics={"grades": grades}, **spec)


def under_the_matrix(run):
    return run.page.table("Migration from the previous grade").note


@covers("migration_basis")
@pytest.mark.parametrize(
    ("newcomers", "ungraded", "note"),
    [
        (0, 0, ""),
        (1, 0, "One row with no previous grade is left out."),
        (51, 0, "51 rows with no previous grade are left out."),
        (0, 60, "Rows with no current grade are left out."),
        (51, 60, "51 rows with no previous grade are left out. Rows with no current grade are left out too."),
    ],
)
def test_rows_without_a_previous_grade_are_counted(newcomers, ungraded, note):
    run = with_newcomers(LOANS.assign(grade=LOANS.grade.mask(LOANS.index < ungraded)), newcomers)
    basis = {"missing": newcomers, "some_ungraded": ungraded > 0, "undersampled": False, "weighted": False}
    run.holds("migration_basis", basis)
    assert sum(rows_of(run.report, "migration").column("rows")) == len(LOANS) - max(newcomers, ungraded)
    assert (under_the_matrix(run) or "") == note


def test_a_sample_of_newcomers_says_why_it_has_no_matrix():
    page = with_newcomers(samples={"new": {"where": "is.na(before)"}}).report.files("html")["report.html"]
    assert b"No row in the new sample has both a previous and a current grade" in page


def weighted_shares(frame, rate):
    weights = np.where(frame.y, rate / frame.y.mean(), (1 - rate) / (1 - frame.y.mean()))
    return pd.crosstab(frame.before, frame.grade, weights, aggfunc="sum", normalize="index")


def test_shares_of_migration_are_those_of_the_population():
    run = with_newcomers(newcomers=0, data={"population_rate": 0.01})
    shares, seen = weighted_shares(LOANS, 0.01), pd.crosstab(LOANS.before, LOANS.grade)
    for row in rows_of(run.report, "migration"):
        assert row["share"] == pytest.approx(shares.loc[row["previous"], row["grade"]])
        assert row["rows"] == seen.loc[row["previous"], row["grade"]]
    assert under_the_matrix(run) == "The shares are weighted to the population's default rate."


TWO_GRADES = LOANS.assign(grade=np.where(LOANS.age > 50, "B", "A"), before=np.where(LOANS.noise > 0, "B", "A"))


def test_min_cell_keeps_the_count_and_the_weights_where_no_cell_is_small():
    frame = TWO_GRADES.sort_values("dose", ignore_index=True)
    run = with_newcomers(frame, 300, data={"population_rate": 0.01}, document={"min_cell": 5})
    run.holds("migration_basis", {"missing": 300, "weighted": True})


def test_the_count_of_newcomers_does_not_give_back_a_hidden_move():
    """All rows less the newcomers and the moves that are shown would be the three who held C."""
    frame = TWO_GRADES.assign(before=TWO_GRADES.before.mask(LOANS.index >= len(LOANS) - 3, "C"))
    run = with_newcomers(frame, document={"min_cell": 5})
    assert np.isnan(rows_of(run.report, "migration_basis")[0]["missing"])
    assert "Rows with no previous grade are left out. Their number is withheld" in under_the_matrix(run)


def test_a_grades_total_does_not_give_back_a_few_newcomers():
    moves = rows_of(with_newcomers(TWO_GRADES, 3, document={"min_cell": 5}).report, "migration")
    for grade in TWO_GRADES.grade[:3]:
        assert moves.where(grade=grade, withheld=True)


def test_weighted_shares_do_not_give_back_the_few_defaults_of_a_move():
    upgraded = (TWO_GRADES.before == "B") & (TWO_GRADES.grade == "A")
    frame = TWO_GRADES.assign(y=LOANS.y.mask(upgraded, upgraded.cumsum() <= 2).astype(int))
    run = with_newcomers(frame, 0, data={"population_rate": 0.01}, document={"min_cell": 5})
    run.holds("migration", {"share": upgraded.sum() / (frame.before == "B").sum()}, previous="B", grade="A")
    assert "The shares are those of the rows seen, and not of the population" in under_the_matrix(run)


@pytest.mark.parametrize("higher", ["riskier", "safer"])
def test_a_long_undeclared_scale_is_sorted_by_risk_and_its_moves_are_listed(higher):
    scale = list("QWERTYUIOPAS")
    now = (LOANS.age - 20) // 6 + (LOANS.age > 83)
    before = (now + LOANS.smoker).clip(upper=11)
    points = LOANS.age if higher == "riskier" else -LOANS.age
    frame = LOANS.assign(grade=np.take(scale, now), before=np.take(scale, before), points=points)
    spec = {"outcome": {"column": "y"}, "model": {"score": {"column": "points", "higher": higher}}}
    run = Run(frame, **spec, diagnostics={"grades": {"column": "grade", "previous": "before"}})
    rows = moves(before, now, scale)
    run.holds("migration", rows)
    columns = {"From": rows.previous, "To": rows.grade, "Rows": rows.rows, "Share": rows.share}
    shown.assert_shows(run.page.table("Migration from the previous grade"), columns)
