"""A row of totals under a table. Its label alone proves nothing: Total is also a kind of knee replacement."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from reportgen.arrays import Array
from reportgen.data.readers.row_shape import RowShape, TextRow, is_figure
from reportgen.data.typing.numbers import MARKS, Spellings

_LABEL = re.compile(
    r"(?i)((grand|overall|column|portfolio) )?((sub-?)?totals?|sum|average|mean|count|all|overall|portfolio"
    r"|(total|sum) (of|for) .*"
    r"|summe|gesamt(summe|ergebnis)?|ergebnis|total g[ée]n[ée]ral|totale|totaal|somme|suma|итого"
    r"|\u5408\u8a08|\u5408\u8ba1|\u603b\u8ba1"  # Japanese and Chinese
    r")\W*(\(.*\))?"
)
_MOST_TOTALS = 3  # such as a sum, a mean and a count
_END = 400  # rows
_ROWS_UNDER_A_SUM = 10  # with fewer, one row could equal the sum of the others by chance


def _labels(row: TextRow) -> list[int]:
    return [i for i, cell in enumerate(row) if _LABEL.fullmatch(cell)]


def _has_own_label(row: TextRow, others: Sequence[TextRow]) -> bool:
    return any(all(row[i] not in other[i : i + 1] for other in others) for i in _labels(row))


def is_plain_total(row: TextRow, last_rows: Sequence[TextRow], shape: RowShape) -> bool:
    """One of the last rows that could be no row of data: it is short, or has its label in a column of figures."""
    is_odd = any(len(row) < shape.width or shape.is_word_among_figures(i, row[i]) for i in _labels(row))
    return is_odd and _has_own_label(row, [other for other in last_rows if other is not row])


def _has_new_gap(row: TextRow, others: Sequence[TextRow]) -> bool:
    return any(not cell and all("" not in other[i : i + 1] for other in others) for i, cell in enumerate(row))


def _read_as_numbers(cells: Any) -> Array:
    spellings = Spellings.of(pc.utf8_trim_whitespace(cells.combine_chunks()))
    # Where both marks fit, either will do for a sum, unless it makes some of the numbers fractions.
    readings = [spellings.values(mark, percent=False) for mark in MARKS]
    return min(readings, key=lambda values: (np.isnan(values).sum(), np.count_nonzero(np.modf(values)[0])))


def as_numbers(cells: Any) -> Array:
    """An Arrow column with NaN for its text. Only its end is read, where that is already more than its last values."""
    end = _read_as_numbers(cells[-_END:])
    above, last = np.split(np.abs(end), [-_MOST_TOTALS])
    could_hold_a_sum = (last >= 0.99 * np.nansum(above)).any() and np.nansum(above) > 0
    return _read_as_numbers(cells) if could_hold_a_sum else end


def _sums(values: Array, count: int) -> bool:
    """Whether one of the last `count` values is the sum of all that come before them."""
    above = values[:-count]
    with np.errstate(invalid="ignore", over="ignore"):
        total = np.nansum(above)
        is_beyond_them = not (np.abs(above) >= abs(total)).any()
        return is_beyond_them and bool(np.isclose(values[-count:], total, rtol=1e-3, atol=0).any())


def _are_sums(last: TextRow, columns: Sequence[Array]) -> bool:
    filled = [values for values in columns if not np.isnan(values[-1])]
    summed = sum(_sums(values, 1) for values in filled)
    if summed <= len(filled) / 2:
        return False
    return len(filled[0]) > _ROWS_UNDER_A_SUM or (summed >= 2 and not all(last))


def total_rows(sample: Sequence[TextRow], last_rows: Sequence[TextRow], numbers: Callable[[], list[Array]]) -> int:
    """How many of a table's last rows are totals that have the form of any other row.

    `sample` holds rows from above those. `numbers` gives whole columns, with NaN for text.
    """
    rows = [row for row in last_rows if any(row)]
    if len(rows) < 2 or not any(last_rows[-1]):
        return 0
    from_the_end = reversed(last_rows[-_MOST_TOTALS:])
    labelled = list(itertools.takewhile(_labels, from_the_end))
    for count in range(len(labelled), 0, -1):
        others = [row for row in [*sample, *rows[:-count]] if any(row)]
        if others and all(_has_own_label(row, others) for row in labelled[:count]):
            is_proven = _has_new_gap(rows[-count], others) or any(_sums(values, count) for values in numbers())
            return count if is_proven else 0
    only_figures = all(is_figure(cell) for cell in rows[-1] if cell)
    return 1 if only_figures and _are_sums(rows[-1], numbers()) else 0
