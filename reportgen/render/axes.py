"""The range, ticks and tick labels of a chart's axis."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.document.charts import Axis, Band, Guide, Mark, Panel, Points, Steps
from reportgen.formats import Formats
from reportgen.render.layout_words import say

Direction = Literal["x", "y"]
_MARGIN = 0.05  # beyond the values, as a share of their range
_SHORTENED_FROM = 20_000  # as in 20k


@dataclass(frozen=True)
class AxisScale:
    low: float
    high: float
    ticks: list[float]
    labels: list[str]


def _places(mark: Mark, direction: Direction) -> list[float | None]:
    """Where a mark lies along an axis, without its intervals."""
    if isinstance(mark, Guide):
        return [mark.x if direction == "x" else mark.y]
    if direction == "x":
        return list(mark.edges if isinstance(mark, Steps) else mark.x)
    if isinstance(mark, Steps):
        return [] if mark.rug else list(mark.heights)
    return [] if isinstance(mark, Band) else list(mark.y)


def _values(panel: Panel, direction: Direction) -> np.ndarray:
    intervals_run_along = "y" if panel.y.names is None else "x"
    found: list[float | None] = []
    for mark in panel.marks:
        found += _places(mark, direction)
        if isinstance(mark, Band | Points) and direction == intervals_run_along:
            found += [*(mark.low or ()), *(mark.high or ())]
    values = np.array(found, dtype=float)
    return np.extract(np.isfinite(values), values)


def _limits(axis: Axis, values: np.ndarray) -> tuple[float, float]:
    """The axis's own, or else a little beyond the values."""
    if axis.log:
        values = np.log10(values[(values > 1e-30) & (values < 1e30)])
    ends = np.array([values.min(), values.max()] if len(values) else [0.0, 1.0])
    has_range = np.ptp(ends) > 1e-9 * abs(ends[0])
    margin = _MARGIN * (np.ptp(ends) if has_range else abs(ends[0])) or 0.5
    ends += [-margin, margin]
    if axis.log:
        ends = np.array([10**end for end in ends])
    low, high = (float(end) if limit is None else limit for end, limit in zip(ends, axis.limits, strict=True))
    return low, high if high > low else low + 1


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1,)):
        ticks = [tick for power in powers for step in steps if low <= (tick := step * 10.0**power) <= high]
        if len(ticks) <= most:
            return ticks
    stride = math.ceil(len(ticks) / most)
    return [10.0**power for power in powers if low <= 10.0**power <= high and power % stride == 0]


def _even_ticks(low: float, high: float, most: int, *, whole: bool) -> list[float]:
    """Round values, with at most `most` steps between them, and at least one."""
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    for factor in (1, 2, 2.5, 5, 10):
        step = unit * factor
        if whole and step % 1:
            continue
        ticks = [i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        if len(ticks) > most + 1:
            continue
        if len(ticks) < 2 and not whole and most < 10:
            return _even_ticks(low, high, most + 1, whole=whole)
        return ticks
    return [round((low + high) / 2)]


def _labels(axis: Axis, ticks: list[float]) -> list[str]:
    show = Formats()
    if axis.log:
        return [show(tick, "short") for tick in ticks]
    if axis.style == "percent":
        return [show(tick, "share") for tick in ticks]
    step = ticks[1] - ticks[0] if len(ticks) > 1 else 1
    for unit, block in ((1e9, "billions"), (1e6, "millions"), (1e3, "thousands")):
        if step >= unit / 4 and max(map(abs, ticks)) >= max(unit, _SHORTENED_FROM):
            return [say(block, number=show(tick / unit, "short")) if tick else "0" for tick in ticks]
    for decimals in range(6):
        if math.isclose(round(step, decimals), step, rel_tol=1e-6):
            return [show(tick, f"f{decimals}") for tick in ticks]
    return [show(tick, "short") for tick in ticks]


def scale(panel: Panel, direction: Direction, most_steps: int) -> AxisScale:
    axis = panel.x if direction == "x" else panel.y
    if axis.names is not None:
        return AxisScale(-0.6, len(axis.names) - 0.4, list(range(len(axis.names))), list(axis.names))
    low, high = _limits(axis, _values(panel, direction))
    ticks = _log_ticks(low, high, most_steps + 2) if axis.log else []
    spans_decades = axis.log and high > 100 * low
    if len(ticks) < 3 and not spans_decades:
        ticks = _even_ticks(low, high, most_steps, whole=axis.whole)
    return AxisScale(low, high, ticks, _labels(axis, ticks))
