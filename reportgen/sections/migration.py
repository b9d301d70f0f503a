"""Moves from the previous grade to the current one, for the section on rating grades."""

import numpy as np

from reportgen.document.blocks import Block, Column, table
from reportgen.document.view import View
from reportgen.frame import Column as Values
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.study.study import Evaluation

_WIDEST_MATRIX = 10


def _move(start: int, end: int, ranked: int) -> str:
    if start == end:
        return "same"
    if max(start, end) >= ranked:
        return "unranked"
    return "riskier" if end > start else "safer"


def record(evaluation: Evaluation, grades: Values, previous: Values, ranked: int, results: Results) -> None:
    before, size = previous.as_category().with_levels(grades.levels).values, len(grades.levels)
    known = (before >= 0) & (grades.values >= 0)
    counts = np.bincount(
        before[known] * size + grades.values[known], evaluation.sample.weights[known], size * size
    ).reshape(size, size)
    for start, end in zip(*np.nonzero(counts), strict=True):
        results.add(
            "migration",
            **evaluation.key,
            previous=grades.levels[start],
            grade=grades.levels[end],
            move=_move(start, end, ranked),
            rows=counts[start, end],
            share=counts[start, end] / counts[start].sum(),
        )


def moves(view: View, rows: Rows) -> Block:
    scale = [
        grade for grade in view["scale"].column("grade") if grade in rows.column("grade") + rows.column("previous")
    ]
    caption = f"Migration from the previous grade, as shares of its rows ({view.tag(rows[0]['sample'])})."
    if len(scale) > _WIDEST_MATRIX:
        return table(
            caption,
            rows,
            Column("From", "previous"),
            Column("To", "grade"),
            Column("Rows", "rows", "count"),
            Column("Share", "share", "percent"),
        )
    matrix = [
        {"from": name}
        | dict.fromkeys(map("to {}".format, scale), "")
        | {f"to {row['grade']}": row["share"] for row in part}
        for name, part in rows.by("previous").items()
    ]
    return table(
        caption, matrix, Column("From", "from"), *(Column(f"To {name}", f"to {name}", "percent") for name in scale)
    )
