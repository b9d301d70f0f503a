"""Moves from the previous grade to the current one, for the section on rating grades."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.frame import Column
from reportgen.results.designs import is_weighted
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.performance import Migration, MigrationBasis, ScaleGrade
from reportgen.sections.performance.grades.grading import GradedSample
from reportgen.stats.small_cells import is_small

_WIDEST_MATRIX = 10  # grades; the moves on a longer scale are listed


def add_migration(graded: GradedSample, previous: Column, results: Results) -> None:
    scale = graded.grades.levels
    before = previous.as_category().with_levels(scale)
    sampling = graded.evaluation.sampling
    y = graded.evaluation.y
    events = _cross(before, graded.grades, sampling.people * y)
    non_events = _cross(before, graded.grades, sampling.people * (1 - y))
    basis = results.add(_basis(graded, events, non_events, results.formats.min_cell))
    counts = (events + non_events)[1:, 1:]
    of_rows = sampling.population_weights(y) if basis.weighted else sampling.weights
    weights = _cross(before, graded.grades, of_rows)[1:, 1:]
    for start, end in zip(*np.nonzero(counts), strict=True):
        results.add(
            Migration(
                model=graded.model,
                sample=graded.sample,
                previous=scale[start],
                grade=scale[end],
                move=_move(start, end, graded.n_ranked),
                rows=counts[start, end],
                share=weights[start, end] / weights[start].sum(),
            )
        )


def _cross(before: Column, now: Column, weights: Array) -> Array:
    """Previous by current grade. The first row and the first column hold those without one."""
    side = len(now.levels) + 1
    cells = (before.values + 1) * side + now.values + 1
    return np.bincount(cells, weights, minlength=side * side).reshape(side, side)


def _move(start: int, end: int, n_ranked: int) -> str:
    if start == end:
        return "same"
    if max(start, end) >= n_ranked:
        return "unranked"
    return "riskier" if end > start else "safer"


def _any_small(counts: Array, min_cell: int) -> bool:
    return any(is_small(count, min_cell) for count in counts.flat)


def _basis(graded: GradedSample, events: Array, non_events: Array, min_cell: int) -> MigrationBasis:
    seen = events + non_events
    is_undersampled = graded.evaluation.sampling.non_event_factor != 1
    return MigrationBasis(
        model=graded.model,
        sample=graded.sample,
        missing=seen[0].sum(),
        some_ungraded=bool(seen[1:, 0].any()),
        undersampled=is_undersampled,
        # Beside its rows, a weighted share tells a cell's events.
        weighted=is_undersampled and not _any_small(np.stack([events, non_events]), min_cell),
        cells=seen.ravel().tolist(),
    )


@dataclass(frozen=True)
class _MatrixRow:
    previous: str
    shares: dict[str, float]
    withheld: bool

    def share(self, grade: str) -> float | str:
        """Blank where nobody made the move."""
        return self.shares.get(grade, "")


def show_migration(view: View, basis: MigrationBasis) -> Block:
    moves = view[Migration].of(sample=basis.sample)
    if not moves:
        return Text(view.say("no_migration", sample=basis.sample))
    in_use = {*moves.column(Migration.previous), *moves.column(Migration.grade)}
    scale = [row.grade for row in view[ScaleGrade] if row.grade in in_use]
    table = _as_list(view, moves) if len(scale) > _WIDEST_MATRIX else _as_matrix(view, moves, scale)
    caption = view.say("migration_caption", sample=basis.sample)
    note = view.say("under_migration", basis=basis, has_sampling_weights=is_weighted(view.results, basis.sample))
    return table.build(caption, note=note)


def _as_list(view: View, moves: Rows[Migration]) -> TableBuilder[Migration]:
    table = TableBuilder(moves)
    table.add(view.say("moved_from"), Migration.previous)
    table.add(view.say("moved_to"), Migration.grade)
    table.add(view.say("rows"), Migration.rows, style="count")
    table.add(view.say("share"), Migration.share, style="percent")
    return table


def _as_matrix(view: View, moves: Rows[Migration], scale: list[str]) -> TableBuilder[_MatrixRow]:
    rows = []
    for previous, own in moves.by(Migration.previous).items():
        shares = {move.grade: move.share for move in own}
        rows.append(_MatrixRow(previous, shares, withheld=any(move.withheld for move in own)))
    table = TableBuilder(rows)
    table.add(view.say("moved_from"), lambda row: row.previous)
    for grade in scale:
        table.add(view.say("moved_to_grade", grade=grade), partial(_MatrixRow.share, grade=grade), style="percent")
    return table
