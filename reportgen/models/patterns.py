"""Identical rows merged into one, so that a fit costs what the distinct rows cost."""

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import Frame

_PROBE = 20_000


def _ranks(values: Array) -> tuple[Array, int]:
    if values.dtype.kind == "i" and (span := int(np.ptp(values)) + 1) <= 4 * len(values):
        shifted = values - values.min()
        rank = np.cumsum(np.bincount(shifted, minlength=span) > 0)
        return rank[shifted] - 1, int(rank[-1])
    distinct = np.unique(values)
    return np.searchsorted(distinct, values), len(distinct)


def _patterns(frame: Frame, y: Array | None, enough: float = np.inf) -> tuple[Array, int]:
    """Stops early once there are `enough` patterns."""
    key, count = (np.zeros(frame.size, dtype=np.int64), 1) if y is None else (y.astype(np.int64), 2)
    for name in frame:
        ranks, size = _ranks(frame[name].values)
        if count * size >= 2**62:
            key, count = _ranks(key)
            if count > enough:
                break
        key, count = key * size + ranks, count * size
    return _ranks(key)


def merge_identical(frame: Frame, y: Array | None = None, *, always: bool = False) -> tuple[Array, Array]:
    """Each row's pattern, and the first row of each pattern. Rows that hardly repeat are left as they are."""
    rows = np.arange(frame.size, dtype=np.int32)
    if not frame.size:
        return rows, rows
    if not always:
        probe = rows[:: max(frame.size // _PROBE, 1)]
        if _patterns(frame.take(probe), None if y is None else y[probe], enough := 0.9 * len(probe))[1] > enough:
            return rows, rows
    pattern, count = _patterns(frame, y)
    first = np.empty(count, dtype=np.intp)
    first[pattern[::-1]] = rows[::-1]
    return pattern, first
