"""Dates in their usual spellings. The day and the month are never guessed."""

import calendar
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


@lru_cache(maxsize=65_536)
def _day(parts: tuple[str, ...], order: str) -> float:
    first, _, second, third = parts
    if first[0].isalpha() or second[0].isalpha():
        name, day = (first, second) if first[0].isalpha() else (second, first)
        fields = {"y": third, "m": str(_MONTHS.index(name[:3].lower()) + 1), "d": day}
    else:
        fields = dict(zip("ymd" if len(first) == 4 else order, (first, second, third), strict=True))
    year, month, day_of_month = (int(fields[key]) for key in "ymd")
    if len(fields["y"]) == 2:
        year += 2000 if year < 69 else 1900  # the POSIX rule
    if len(fields["y"]) == 1 or not (
        year and 1 <= month <= 12 and 1 <= day_of_month <= calendar.monthrange(year, month)[1]
    ):
        return np.nan
    return (datetime.date(year, month, day_of_month) - EPOCH).days


def readings(texts: Sequence[str]) -> dict[str, Array]:
    """Days since 1970 under each order of day, month and year; NaN where a text is then no date. Times are ignored."""
    found = [_DATE.match(text) for text in texts]
    parts = [hit and tuple(part for part in hit.groups() if part is not None) for hit in found]
    return {order: np.array([_day(p, order) if p else np.nan for p in parts], dtype=float) for order in ORDERS}
