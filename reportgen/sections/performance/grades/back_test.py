"""Each grade's default rate, against its PD and against the grade before it."""

import itertools
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.grades import against_own_risks, binomial_p, jeffreys_p, reversal_p
from reportgen.evaluation.tallies import Tallies
from reportgen.formats import is_absent
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.shared_rules import GRADE_UNDERESTIMATED
from reportgen.results.table import plain
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED, Grade
from reportgen.sections.performance.grades.grading import GradedSample
from reportgen.stats.estimates import holm
from reportgen.stats.links import shift_odds
from reportgen.study import rating_scale

SCALE_ORDER = Rule("scale_order", section="grades")
GRADE_ORDER = Rule("grade_order", section="grades", breach="below", threshold=0.05, value_style="p")


def on_the_scale(rows: Rows[Grade]) -> Rows[Grade]:
    return rows.without(Grade.grade.among([ALL_GRADES, UNGRADED]))


@dataclass(frozen=True)
class _Sums:
    """Of each grade of the scale, and last of the rows without a grade."""

    tallies: Tallies
    expected_as_seen: Array
    expected_in_population: Array

    @classmethod
    def of(cls, graded: GradedSample) -> "_Sums":
        evaluation = graded.evaluation
        sampling = evaluation.sampling
        n_groups = len(graded.grades.levels) + 1
        group = np.where(graded.grades.missing, n_groups - 1, graded.grades.values)
        tallies = evaluation.tallies(group, n_groups)
        if not evaluation.has_risks:
            return cls(tallies, *np.full((2, n_groups), np.nan))
        seen_risks = shift_odds(evaluation.risks, sampling.non_event_factor)
        as_seen = np.bincount(group, sampling.weights * seen_risks, n_groups)
        if sampling.undersampling is None:
            return cls(tallies, as_seen, as_seen)
        in_population = np.bincount(group, sampling.population_weights(evaluation.y) * evaluation.risks, n_groups)
        return cls(tallies, as_seen, in_population)


def back_test(graded: GradedSample, correlation: float, results: Results) -> Rows[Grade]:
    """Each row says what is concluded of it, because its numbers may be withheld later."""
    sums = _Sums.of(graded)
    names = [*graded.grades.levels, UNGRADED]
    every_group = np.arange(len(names))
    rows: Rows[Grade] = Rows()
    for place in np.flatnonzero(sums.tallies.people.both):
        row = _measured(graded, names[place], sums, every_group[[place]], correlation)
        row.ranked = bool(place < graded.n_ranked)
        if row.ranked and rows:
            row.falls = row.observed < rows[-1].observed
        rows.append(row)
    rows.append(_measured(graded, ALL_GRADES, sums, every_group, correlation))
    for row in rows:
        row.tested = not is_absent(row.p_jeffreys)
        row.too_low = results.breaches(GRADE_UNDERESTIMATED, row.p_jeffreys)
    results.extend(rows)
    return rows


def _measured(graded: GradedSample, name: str, sums: _Sums, groups: Array, correlation: float) -> Grade:
    """The numbers of one grade or of all, with nothing concluded yet."""
    evaluation = graded.evaluation
    tallies = sums.tallies
    rate = tallies.event_rate(groups)
    observed = rate.estimate()
    if name == ALL_GRADES and evaluation.has_risks:
        rate = against_own_risks(rate, evaluation.scored)
    row = Grade(
        **evaluation.key,
        grade=name,
        rows=tallies.people.both[groups].sum(),
        events=tallies.people.events[groups].sum(),
        observed=observed.value,
        low=observed.low,
        high=observed.high,
        rate_as_seen=rate,
        ranked=False,
        tested=False,
        too_low=False,
        falls=False,
    )
    if rate.has_error and not evaluation.sampling.is_simple:
        row.effective_rows = float(rate.effective_size)
    if evaluation.has_risks:
        row.predicted = plain(sums.expected_in_population[groups].sum() / tallies.population.both[groups].sum())
    if evaluation.has_risks and rate.has_error:
        pd_as_seen = sums.expected_as_seen[groups].sum() / tallies.weights.both[groups].sum()
        row.p_jeffreys = jeffreys_p(rate, pd_as_seen)
        row.p_binomial = binomial_p(rate, pd_as_seen, correlation)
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
    if not falling or not falling[0].rate_as_seen.has_error:
        return
    results.check(
        GRADE_ORDER,
        holm(reversal_p(ranked.column(Grade.rate_as_seen))).min(),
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
