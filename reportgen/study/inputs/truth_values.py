"""A column that a model knows as TRUE and FALSE may come as 1 and 0, but as no other number."""

import numpy as np

from reportgen.errors import RefusedError
from reportgen.formula.categories import are_truth_values, by_level
from reportgen.frame import Column, Frame
from reportgen.study.inputs.derived import with_sources
from reportgen.study.inputs.inputs import Inputs
from reportgen.study.options import MAIN


def _holds_truth_values(column: Column) -> bool:
    if column.kind == "logical":
        return not column.missing.all()
    return are_truth_values(column.levels)


def _known_as_logical(inputs: Inputs, sample: str) -> list[str]:
    found = []
    for model in inputs.options.models:
        if saved := inputs.saved.get(model):
            distributions = saved.baseline.distributions if saved.baseline else {}
            found += [name for name, each in distributions.items() if are_truth_values(each.bins.levels or ())]
        elif sample != MAIN and sample in inputs.tables:
            main = inputs.tables[MAIN].frame
            columns = with_sources(inputs.columns_of(model), inputs.rules.derive)
            found += [name for name in columns if name in main and _holds_truth_values(main[name])]
    return found


def _number(level: str) -> float:
    try:
        return float(level)
    except ValueError:
        return np.nan


def require_truth_values(inputs: Inputs, sample: str, frame: Frame) -> None:
    for name in (name for name in _known_as_logical(inputs, sample) if name in frame):
        column = frame[name]
        values = by_level(column, list(map(_number, column.levels))) if column.kind == "category" else column.values
        bad = np.flatnonzero((values != 0) & (values != 1) & ~np.isnan(values))
        if bad.size:
            raise RefusedError(
                f"The model knows '{name}' as TRUE or FALSE, which may also be written 1 or 0, but it is "
                f"{values[bad[0]]:g} in data row {frame.row_number(bad)[0]}. Recode it, or list that value in "
                "data.missing_values."
            )
