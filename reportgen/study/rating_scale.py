"""The grades of a rating scale, from the safest to the riskiest, and which of them each row holds."""

from collections.abc import Sequence

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula.categories import locate, spell
from reportgen.frame import Column, alphabetical, match
from reportgen.options import Scalar
from reportgen.stats.estimates import ratio
from reportgen.stats.weighted import correlation, significant, with_finite_ends
from reportgen.study.evaluation import Evaluation

Graded = list[tuple[Column, Evaluation]]


def bands(evaluations: Sequence[Evaluation], edges: Sequence[float] | Array) -> list[Column]:
    """Numbered bands of risk, each closed at its edge."""
    ends = np.unique(edges)
    names = tuple(str(number) for number in range(1, len(ends) + 2))
    return [Column(np.searchsorted(ends, significant(each.risks)), "category", names) for each in evaluations]


def graded(evaluations: Sequence[Evaluation], name: str | None) -> Graded:
    """A column of grades, in each sample that has it."""
    return [(each.sample.frame[name].as_category(), each) for each in evaluations if name and name in each.sample.frame]


def with_others(scale: Sequence[str], columns: Graded) -> list[str]:
    """The scale, followed by any other grade that a row holds."""
    grades = list(scale)
    for column, _ in columns:
        held = column.used_levels()
        grades += [grade for grade, place in zip(held, match(held, grades), strict=True) if place < 0]
    if len(grades) > limits.LEVELS:
        raise RefusedError(f"There are {len(grades):,} grades; the limit is {limits.LEVELS:,}.")
    return grades


def mean_risks(grades: Sequence[str], columns: Graded) -> tuple[Array, Array]:
    """Each grade's mean risk, undefined where nobody holds it, and its rows."""
    risk = np.zeros(len(grades))
    rows = np.zeros(len(grades))
    for column, evaluation in columns:
        on_scale = column.with_levels(grades)
        risk += on_scale.counts(evaluation.sampling.weights * with_finite_ends(evaluation.risks))
        rows += on_scale.counts(evaluation.sampling.weights)
    return significant(ratio(risk, rows)), rows


def declared_order(declared: Sequence[Scalar], current: Graded) -> list[str]:
    """The author's order, which may have been written from the riskiest end."""
    column = current[0][0]
    places = zip(locate(column, declared), declared, strict=True)
    grades = list(dict.fromkeys(column.levels[place] if place >= 0 else spell(grade) for place, grade in places))
    risk, rows = mean_risks(grades, current)
    held = np.flatnonzero(rows)
    return grades[::-1] if correlation(held, risk[held], rows[held]) < 0 else grades


def order_by_risk(current: Graded, previous: Graded) -> list[str]:
    """A grade that nobody holds any longer is placed by today's risk of those who held it."""
    grades = sorted(with_others([], [*current, *previous]), key=alphabetical)
    now, _ = mean_risks(grades, current)
    before, _ = mean_risks(grades, previous)
    return [grades[index] for index in np.argsort(np.where(np.isnan(now), before, now), kind="stable")]
