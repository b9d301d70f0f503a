"""Each grade's default rate, against its PD and against the grade before it."""

import itertools
from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.grades import binomial_p, jeffreys_p, reversal_p
from reportgen.evaluation.scored import Scored
from reportgen.formats import is_absent
from reportgen.frame import Column
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import GRADE_UNDERESTIMATED
from reportgen.results.table import plain
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED, Grade
from reportgen.sections.performance.grades.grading import GradedSample
from reportgen.stats.tails import holm, wilson
from reportgen.study import rating_scale

SCALE_ORDER = Rule("scale_order", section="grades")
GRADE_ORDER = Rule("grade_order", section="grades", breach="below", threshold=0.05, value_style="p")


def on_the_scale(rows: Rows[Grade]) -> Rows[Grade]:
    return rows.without(Grade.grade.among([ALL_GRADES, UNGRADED]))


def _masks(grades: Column) -> Iterator[tuple[str, Array]]:
    for place, name in enumerate(grades.levels):
        yield name, grades.values == place
    yield UNGRADED, grades.missing
    yield ALL_GRADES, np.ones(len(grades.values), dtype=bool)


def back_test(graded: GradedSample, correlation: float, results: Results) -> Rows[Grade]:
    """Each row says what is concluded of it, because its numbers may be withheld later."""
    rows: Rows[Grade] = Rows()
    for place, (name, mask) in enumerate(_masks(graded.grades)):
        if not mask.any():
            continue
        row = _measured(graded, name, mask, correlation)
        row.ranked = place < graded.n_ranked
        row.tested = not is_absent(row.p_jeffreys)
        row.too_low = results.breaches(GRADE_UNDERESTIMATED, row.p_jeffreys)
        if row.ranked and rows:
            row.falls = row.observed < rows[-1].observed
        rows.append(results.add(row))
    return rows


def _measured(graded: GradedSample, name: str, mask: Array, correlation: float) -> Grade:
    """A grade's numbers, with nothing concluded yet."""
    evaluation = graded.evaluation
    sample = evaluation.sample
    own = Scored.of(evaluation.y[mask], evaluation.risks[mask], sample.weights[mask], sample.inflation)
    observed, low, high = own.in_population(np.array(wilson(own.total_events, own.total)))
    row = Grade(
        model=graded.model,
        sample=graded.sample,
        grade=name,
        rows=own.total,
        events=own.total_events,
        observed=observed,
        low=low,
        high=high,
        ranked=False,
        tested=False,
        too_low=False,
        falls=False,
    )
    if evaluation.has_risks:
        pd_as_sampled = own.rows @ own.seen_risk / own.total
        row.predicted = plain(own.population.rows @ own.risk / own.population.total)
        row.p_jeffreys = jeffreys_p(own.total, own.total_events, pd_as_sampled)
        row.p_binomial = binomial_p(own.total, own.total_events, pd_as_sampled, correlation)
    return row


def judge_pds(rows: Rows[Grade], results: Results, *, is_scale: bool) -> None:
    """The whole portfolio always gets a finding, and a grade only where its PD is too low."""
    grades = on_the_scale(rows)
    p_values = holm(np.array(grades.column(Grade.p_jeffreys), dtype=float))
    adjusted = dict(zip(grades.column(Grade.grade), p_values, strict=True))
    for row in rows.where(Grade.tested):
        if row.grade != ALL_GRADES and not row.too_low:
            continue
        can_be_chance = row.grade in adjusted and not results.breaches(GRADE_UNDERESTIMATED, adjusted[row.grade])
        results.check(
            GRADE_UNDERESTIMATED,
            row.p_jeffreys,
            status="note" if can_be_chance else None,
            model=row.model,
            sample=row.sample,
            subject=row.grade,
            rests_on=[row],
            observed=row.observed,
            predicted=row.predicted,
            is_portfolio=row.grade == ALL_GRADES,
            is_ungraded=row.grade == UNGRADED,
            is_scale=is_scale,
            can_be_chance=can_be_chance,
        )


def judge_observed_order(rows: Rows[Grade], results: Results, *, is_scale: bool) -> None:
    ranked = rows.where(Grade.ranked)
    falling = ranked.where(Grade.falls)
    if not falling:
        return
    sizes = np.array(ranked.column(Grade.rows), dtype=np.int64)
    defaults = np.array(ranked.column(Grade.events), dtype=np.int64)
    results.check(
        GRADE_ORDER,
        holm(reversal_p(sizes, defaults)).min(),
        model=falling[0].model,
        sample=falling[0].sample,
        rests_on=ranked,
        grades=falling.column(Grade.grade),
        is_scale=is_scale,
    )


def judge_declared_order(graded: GradedSample, results: Results) -> None:
    ranked = graded.grades.levels[: graded.n_ranked]
    mean_risks, sizes = rating_scale.mean_risks(ranked, [(graded.grades, graded.evaluation)])
    neighbours = itertools.pairwise(np.flatnonzero(sizes))
    misplaced = [ranked[riskier] for safer, riskier in neighbours if mean_risks[riskier] < mean_risks[safer]]
    if misplaced:
        results.flag(
            SCALE_ORDER,
            model=graded.model,
            sample=graded.sample,
            grades=misplaced,
            has_pds=graded.evaluation.has_risks,
        )
