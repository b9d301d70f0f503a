"""Which values of a predictor are shown, and how they are written."""

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.imputed import MISSING_LEVEL
from reportgen.frame import Column
from reportgen.models.effects import Effects

MOST_LEVELS = 12


def level_text(column: Column, value: float) -> str:
    if np.isnan(value) or (column.kind == "category" and value < 0):
        return MISSING_LEVEL
    rounded = float(f"{value:.4g}") if value % 1 else value
    return column.value_labels.get(value) or column.text(rounded)


def commonest(effects: Effects, name: str, values: Array, *, most: int = MOST_LEVELS) -> Array:
    """The first of `values`, which is the reference, and the commonest of the others."""
    held, weights = effects.recorded(name)
    counts = np.bincount(np.searchsorted(values, held), weights)
    by_count = 1 + np.argsort(-counts[1:], kind="stable")
    return np.take(values, np.sort(np.append(0, by_count[: most - 1])))
