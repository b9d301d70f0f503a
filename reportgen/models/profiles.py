"""Made-up rows at which a model is shown: typical values, with some of them changed."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, suggest
from reportgen.formula.categories import days, locate, spell
from reportgen.frame import Column, Frame
from reportgen.options import Scalar
from reportgen.stats.weighted import mean_and_sd, tally


def recorded(column: Column, weights: Array) -> tuple[Array, Array]:
    """The values and weights without the gaps that a formula may provide for. A column of only gaps stays whole."""
    gaps = column.missing
    if gaps.all() or not gaps.any():
        return column.values, weights
    return column.values[~gaps], weights[~gaps]


def typical(frame: Frame, weights: Array) -> Frame:
    """One row: each number at its lower median, which is a value that occurs, and each category at its commonest."""
    row = {}
    for name, column in frame.items():
        values, counts = tally(*recorded(column, weights))
        if column.kind == "category":
            middle = np.argmax(counts)
        else:
            middle = np.searchsorted(np.cumsum(counts), counts.sum() / 2)
        row[name] = replace(column, values=values[[middle]], undefined=None)
    return Frame(row, 1)


def varied(frame: Frame, name: str, values: Array) -> Frame:
    """One row repeated with each value in turn, or many rows with a value each."""
    rows = frame.take(np.zeros(len(values), dtype=np.intp)) if frame.size == 1 else frame
    return rows.with_columns({name: replace(rows[name], values=values)})


def stated(name: str, column: Column, value: Scalar) -> Array:
    """A value from the spec, in the column's own terms."""
    if column.kind == "category":
        if (index := locate(column, [value]))[0] < 0 or not column.counts()[index[0]]:
            raise RefusedError(f"'{name}' has no level '{spell(value)}'. {suggest(spell(value), column.used_levels())}")
        return index
    if column.kind == "date":
        return days(Column(np.zeros(1, dtype=int), "category", (spell(value),)))
    if isinstance(value, str):
        codes = {label: code for code, label in column.value_labels.items()}
        if value not in codes:
            raise RefusedError(f"'{name}' holds numbers, and '{value}' is not one.")
        value = codes[value]
    return np.array([float(value)])


def natural_step(values: Array, weights: Array) -> float:
    """A round increase to state an effect for: 1, unless that is tiny or huge beside the spread."""
    _, spread = mean_and_sd(values, weights)
    are_whole = not (values[:10_000] % 1).any()
    if not spread > 0 or 0.7 <= spread < 10 or (spread < 1 and are_whole):
        return 1
    return float(10 ** np.floor(np.log10(spread * 1.5)))
