"""Moves from the previous grade to the current one, for the section on rating grades."""

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, TableColumn, Text, table
from reportgen.document.view import View
from reportgen.frame import Column
from reportgen.results.privacy.hiding import hide
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow
from reportgen.stats.small_cells import is_small
from reportgen.study.study import Evaluation

_WIDEST_MATRIX = 10


def _move(start: int, end: int, ranked: int) -> str:
    if start == end:
        return "same"
    if max(start, end) >= ranked:
        return "unranked"
    return "riskier" if end > start else "safer"


def _cross(before: Array, now: Array, weights: Array, size: int) -> Array:
    """Previous by current grade. The first row and the first column hold those without one."""
    side = size + 1
    return np.bincount((before + 1) * side + now + 1, weights, side * side).reshape(side, side)


def _any_small(counts: Array, results: Results) -> bool:
    return any(is_small(count, results.formats.min_cell) for count in counts.flat)


def _add_basis(evaluation: Evaluation, events: Array, others: Array, results: Results) -> OldRow:
    """Who is left out, and what the shares are shares of.

    Beside its rows, a weighted share tells a cell's events. The number left out tells the sum of the hidden cells.
    """
    seen = events + others
    undersampled = evaluation.sample.inflation != 1
    basis = results.add(
        "migration_basis",
        **evaluation.key,
        missing=seen[0].sum(),
        some_ungraded=seen[1:, 0].any(),
        undersampled=undersampled,
        weighted=undersampled and not _any_small(np.stack([events, others]), results),
    )
    if basis["missing"] and _any_small(seen, results):
        hide(basis, "missing")
    return basis


def record(evaluation: Evaluation, grades: Column, previous: Column, ranked: int, results: Results) -> None:
    before, size = previous.as_category().with_levels(grades.levels).values, len(grades.levels)
    sample = evaluation.sample
    events = _cross(before, grades.values, sample.weights * evaluation.y, size)
    others = _cross(before, grades.values, sample.weights * (1 - evaluation.y), size)
    basis = _add_basis(evaluation, events, others, results)
    counts = (events + others)[1:, 1:]
    shared = (events + others * sample.inflation)[1:, 1:] if basis["weighted"] else counts
    for start, end in zip(*np.nonzero(counts), strict=True):
        results.add(
            "migration",
            **evaluation.key,
            previous=grades.levels[start],
            grade=grades.levels[end],
            move=_move(start, end, ranked),
            rows=counts[start, end],
            share=shared[start, end] / shared[start].sum(),
        )


def moves(view: View, basis: OldRow) -> Block:
    rows = view["migration"].where(sample=basis["sample"])
    if not rows:
        return Text(view.say("no_migration", basis=basis))
    note = view.say("under_migration", basis=basis)
    scale = [
        grade for grade in view["scale"].column("grade") if grade in rows.column("grade") + rows.column("previous")
    ]
    caption = f"Migration from the previous grade, as shares of its rows ({view.tag(rows[0]['sample'])})."
    if len(scale) > _WIDEST_MATRIX:
        return table(
            caption,
            rows,
            TableColumn("From", "previous"),
            TableColumn("To", "grade"),
            TableColumn("Rows", "rows", "count"),
            TableColumn("Share", "share", "percent"),
            note=note,
        )
    matrix = [
        {"from": name, "withheld": bool(part.where(withheld=True))}
        | dict.fromkeys(map("to {}".format, scale), "")
        | {f"to {row['grade']}": row["share"] for row in part}
        for name, part in rows.by("previous").items()
    ]
    columns = (TableColumn(f"To {name}", f"to {name}", "percent") for name in scale)
    return table(caption, matrix, TableColumn("From", "from"), *columns, note=note)
