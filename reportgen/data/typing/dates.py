"""Dates in their usual spellings. The day and the month are never guessed."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import EPOCH

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[t :,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
_SHAPES = [
    r"(\d{4}|\d\d?)([-/.] ?)(\d\d?)[-/.] ?(\d{4}|\d\d?)",
    rf"(\d\d?)(?:st|nd|rd|th)?([-/ .]*)({_MONTH})[-/ ,]*(\d{{4}}|\d\d)",
    rf"({_MONTH})([-/ ]*)(\d\d?)(?:st|nd|rd|th)?[-/ ,]+(\d{{4}})",
]
PATTERN = rf"(?i)^(?:{'|'.join(_SHAPES)}){_TIME}$"
_DATE = re.compile(PATTERN)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
ORDERS = ("dmy", "mdy", "ymd")


def _year_month_day(parts: tuple[str, ...], order: str) -> tuple[str, int, int]:
    """The year stays text, because its number of digits counts. A month's name or a leading year settles the order."""
    first, _, second, third = parts
    if first[0].isalpha():
        return third, _month_number(first), int(second)
    if second[0].isalpha():
        return third, _month_number(second), int(first)
    if len(first) == 4:
        order = "ymd"
    fields = dict(zip(order, (first, second, third), strict=True))
    return fields["y"], int(fields["m"]), int(fields["d"])


def _month_number(name: str) -> int:
    return _MONTHS.index(name[:3].lower()) + 1


@lru_cache(maxsize=65_536)
def _day(parts: tuple[str, ...] | None, order: str) -> float:
    if parts is None:
        return np.nan
    written_year, month, day = _year_month_day(parts, order)
    if len(written_year) == 1:
        return np.nan
    year = int(written_year)
    if len(written_year) == 2:
        year += 2000 if year < 69 else 1900  # the POSIX rule
    try:
        return (datetime.date(year, month, day) - EPOCH).days
    except ValueError:
        return np.nan


def _parts(text: str) -> tuple[str, ...] | None:
    """The first field, the mark after it, and the other two."""
    found = _DATE.match(text)
    if found is None:
        return None
    return tuple(part for part in found.groups() if part is not None)


def readings(texts: Sequence[str]) -> dict[str, Array]:
    """Days since 1970 under each order of day, month and year; NaN where a text is then no date. Times are ignored."""
    split = list(map(_parts, texts))
    return {order: np.array([_day(parts, order) for parts in split], dtype=float) for order in ORDERS}
