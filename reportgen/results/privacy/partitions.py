"""Small counts among the levels of a variable, which add up to a sample."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.results.privacy.hiding import hide, hide_all, outcome_counts
from reportgen.results.privacy.rankings import has_given_risks
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.data import Descriptive, SampleCounts
from reportgen.results.tables.performance import Grade, InformationValue, Migration, MigrationBasis, Subgroup
from reportgen.results.tables.shapes import Tally
from reportgen.stats.small_cells import is_small, to_hide
from reportgen.study.options import MAIN


def hidden_grades(results: Results, sample: str) -> list[str]:
    return results[Grade].of(sample=sample).where(Grade.withheld).column(Grade.grade)


def _hide_among(
    levels: Sequence[Descriptive | Subgroup], whole: SampleCounts, least: int, grades: Sequence[Grade] = ()
) -> None:
    """The rows of the sample that are in no level count as one more cell. Levels that are hidden `grades` go too."""
    of_grades = {(row.grade, row.rows, row.events) for row in grades}
    is_hidden_grade = [(row.level, row.rows, row.events) in of_grades for row in levels]
    counts = outcome_counts(levels)
    rest = outcome_counts([whole]) - counts.sum(axis=1, keepdims=True)
    hidden = to_hide(np.hstack([counts, rest]), least, already=np.array([*is_hidden_grade, False]))
    for index in np.flatnonzero(hidden[:-1]).tolist():
        row = levels[index]
        if row.level is None:  # a number's means and spreads tell no count
            hide(row, Tally.rows, Tally.events)
        else:
            hide_all(row)


def hide_levels(results: Results, full: Results, sizes: Mapping[str, SampleCounts], least: int) -> None:
    for levels in results[Descriptive].by(Descriptive.variable).values():
        _hide_among(levels, sizes[MAIN], least)
    for sample, subgroups in results[Subgroup].by(Subgroup.sample).items():
        names = hidden_grades(results, sample) if has_given_risks(results) else []
        grades = full[Grade].of(sample=sample).where(Grade.grade.among(names))
        for groups in subgroups.by(Subgroup.variable).values():
            _hide_among(groups, sizes[sample], least, grades)
    with_hidden_levels = {
        *results[Descriptive].where(Descriptive.withheld).column(Descriptive.variable),
        *results[Subgroup].where(Subgroup.withheld).column(Subgroup.variable),
    }
    for row in results[InformationValue].where(InformationValue.variable.among(with_hidden_levels)):
        hide(row, InformationValue.value)


class _Cell(NamedTuple):
    previous: str | None
    grade: str
    people: float


def _cells(moves: Rows[Migration], grades: Rows[Grade]) -> list[_Cell]:
    """The moves, and then those without a previous grade: one more cell in each grade, which its total would tell."""
    cells = [_Cell(move.previous, move.grade, move.rows) for move in moves]
    for grade in grades.having(Grade.rows):
        arrived = sum(moves.where(Migration.grade == grade.grade).column(Migration.rows))
        if 0 < arrived < grade.rows:
            cells.append(_Cell(None, grade.grade, grade.rows - arrived))
    return cells


def _masks(grades: Sequence[str | None]) -> list[Array]:
    """For each grade, the places at which it stands."""
    return [np.array([each == grade for each in grades]) for grade in dict.fromkeys(grades)]


def _gives_away(counts: Array, hidden: Array, least: int) -> bool:
    """Whether a line's total tells a hidden cell, and there is another cell left to hide."""
    return bool(not hidden.all() and (hidden.sum() == 1 or is_small(counts[hidden].sum(), least)))


def _cells_to_hide(cells: Sequence[_Cell], of_hidden_grades: Sequence[str], least: int) -> Array:
    """Moves add up both by the grade that they leave and by the one that they reach."""
    counts = np.array([cell.people for cell in cells], dtype=float)
    lines = _masks([cell.previous for cell in cells]) + _masks([cell.grade for cell in cells])
    hidden = np.array([cell.people < least or cell.grade in of_hidden_grades for cell in cells])
    while telling := [line for line in lines if _gives_away(counts[line], hidden[line], least)]:
        shown = np.flatnonzero(telling[0] & ~hidden)
        hidden[shown[np.argmin(counts[shown])]] = True
    return hidden


def _hide_those_left_out(results: Results, least: int) -> None:
    """The number without a previous grade would tell the sum of the hidden cells."""
    for basis in results[MigrationBasis]:
        if basis.missing and any(is_small(people, least) for people in basis.cells):
            hide(basis, MigrationBasis.missing)


def hide_migration(results: Results, least: int) -> None:
    _hide_those_left_out(results, least)
    for sample, moves in results[Migration].by(Migration.sample).items():
        cells = _cells(moves, results[Grade].of(sample=sample))
        hidden = _cells_to_hide(cells, hidden_grades(results, sample), least)
        for index in np.flatnonzero(hidden[: len(moves)]):
            hide_all(moves[index])
