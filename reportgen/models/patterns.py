"""Identical rows merged into one, so that a fit costs what the distinct rows cost."""

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import Frame

_PROBE = 20_000  # rows
_LARGEST_KEY = 2**62


def _ranks(values: Array) -> tuple[Array, int]:
    """Each value's place among the distinct ones, and how many those are."""
    if values.dtype.kind == "i" and (span := int(np.ptp(values)) + 1) <= 4 * len(values):  # counting beats sorting
        shifted = values - values.min()
        rank = np.cumsum(np.bincount(shifted, minlength=span) > 0)
        return rank[shifted] - 1, int(rank[-1])
    distinct = np.unique(values)
    return np.searchsorted(distinct, values), len(distinct)


def _patterns(frame: Frame, y: Array | None, enough: float = np.inf) -> tuple[Array, int]:
    """Each row's pattern, and how many there are. It may stop early once there are `enough`."""
    # The key is a number with one digit for each column.
    key = np.zeros(frame.size, dtype=np.int64) if y is None else y.astype(np.int64)
    n_keys = 1 if y is None else 2
    for name in frame:
        ranks, n_values = _ranks(frame[name].values)
        if n_keys * n_values >= _LARGEST_KEY:
            key, n_keys = _ranks(key)
            if n_keys > enough:
                break
        key = key * n_values + ranks
        n_keys *= n_values
    return _ranks(key)


def _hardly_repeat(frame: Frame, y: Array | None) -> bool:
    probe = np.arange(0, frame.size, max(frame.size // _PROBE, 1))
    nearly_all = 0.9 * len(probe)
    _, n_patterns = _patterns(frame.take(probe), None if y is None else y[probe], nearly_all)
    return n_patterns > nearly_all


def merge_identical(frame: Frame, y: Array | None = None, *, always: bool = False) -> tuple[Array, Array]:
    """Each row's pattern, and the first row of each pattern. Rows that hardly repeat are left as they are."""
    rows = np.arange(frame.size, dtype=np.int32)
    if not frame.size or (not always and _hardly_repeat(frame, y)):
        return rows, rows
    pattern, n_patterns = _patterns(frame, y)
    first = np.empty(n_patterns, dtype=np.intp)
    first[pattern[::-1]] = rows[::-1]  # the last assignment wins
    return pattern, first
