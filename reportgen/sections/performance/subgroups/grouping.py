"""Which group each row belongs to."""

from collections.abc import Iterator

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula.categories import period
from reportgen.formula.imputed import MISSING_LEVEL
from reportgen.formula.syntax import Name, parse
from reportgen.frame import Column
from reportgen.models.structure import Structure
from reportgen.results.table import Key, Row, Value
from reportgen.stats.weighted import quantiles, significant, with_finite_ends
from reportgen.study.bins import Bins
from reportgen.study.codes import are_codes
from reportgen.study.study import Study

_MOST_VALUES_KEPT_WHOLE = 20
_QUARTILES = [0.25, 0.5, 0.75]


class CutAtQuartiles(Row, table="subgroup_quartiles"):
    """A grouping variable that was taken for an amount."""

    variable: Key[str]
    expression: Value[str]


def _holds_codes(expression: str, column: Column, study: Study) -> bool:
    """The way in which the spec uses a column decides. Failing that, its name and values do."""
    node = parse(expression)
    if not isinstance(node, Name):
        return False
    regression = study.primary.regression
    if regression and node.name in study.primary.inputs:
        return Structure(regression.design).is_recoded(expression)
    return are_codes(node.name, column)


def quartiles_of(expression: str, in_main: Column, study: Study) -> Bins | None:
    """None where each value is a group of its own."""
    if in_main.kind != "number":
        return None
    is_known = ~in_main.missing
    values = in_main.values[is_known]
    if len(np.unique(values)) <= _MOST_VALUES_KEPT_WHOLE or _holds_codes(expression, in_main, study):
        return None
    edges = significant(quantiles(with_finite_ends(values), study.main.sampling.weights[is_known], _QUARTILES))
    return Bins(edges=tuple(np.unique(edges).tolist()))


def as_groups(expression: str, column: Column, quartiles: Bins | None, unit_of_time: str) -> Column:
    if column.kind == "date":
        return period(column, unit_of_time)
    if quartiles and column.kind == "number":
        return Column(np.where(column.missing, -1, quartiles.index(column)), "category", tuple(quartiles.labels))
    groups = column.as_category()
    if len(groups.used_levels()) > limits.LEVELS:
        raise RefusedError(f"{expression} gives more than {limits.LEVELS:,} groups, which is the limit.")
    return groups


def members(groups: Column) -> Iterator[tuple[str, Array]]:
    """Each level in use, with the positions of its rows. One sort serves, however many levels there are."""
    order = np.argsort(groups.values, kind="stable")
    starts = np.flatnonzero(np.diff(groups.values[order])) + 1
    for positions in np.split(order, starts):
        code = groups.values[positions[0]]
        level = groups.levels[code] if code >= 0 else MISSING_LEVEL
        yield level, positions
