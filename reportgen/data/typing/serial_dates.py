"""Dates that were saved as numbers: a spreadsheet's serial numbers, or digits such as 20250131."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.data.typing.times import first_days
from reportgen.errors import RefusedError
from reportgen.formula.syntax import quote
from reportgen.frame import EPOCH, Column

ORIGIN_1900 = datetime.date(1899, 12, 30)
ORIGIN_1904 = datetime.date(1904, 1, 1)

# Serial numbers. Before March 1900 Excel counts a day that never was.
_MARCH_1900 = 61
_YEAR_1927 = 10_000
_YEAR_2000 = 36_526
_YEAR_2100 = 73_051
_YEAR_9999 = 2_958_466


def restored(cell: Any, origin: datetime.date) -> Any:
    """A workbook's cell as a date, if it holds a likely serial number."""
    is_serial = type(cell) in (int, float) and _YEAR_1927 <= cell < _YEAR_2100
    return origin + datetime.timedelta(days=int(cell)) if is_serial else cell


def _known(column: Column) -> Array:
    known: Array = column.values[~column.missing]
    return known


def _could_be_serials(column: Column) -> bool:
    """9999-12-31 often stands for no end, so it does not count in the judgement."""
    known = _known(column)
    ordinary = known[known < _YEAR_9999 - 1]
    in_range = len(ordinary) > 0 and known.min() >= _MARCH_1900 and known.max() < _YEAR_9999
    return bool(in_range and _YEAR_1927 <= np.median(ordinary) < _YEAR_2100)


def _from_digits(column: Column) -> Array | None:
    """Days since 1970, if every value is a date written as YYYYMMDD."""
    known = _known(column)
    if not len(known) or known.min() < 1800_01_01 or known.max() > 9999_12_31 or (known % 1).any():
        return None
    year, month_and_day = np.divmod(known.astype(np.int64), 10_000)
    month, day = np.divmod(month_and_day, 100)
    months = 12 * (year - 1970) + month - 1
    dates = first_days(months) + day - 1
    if month.min() < 1 or month.max() > 12 or day.min() < 1 or (dates >= first_days(months + 1)).any():
        return None
    days = np.full(len(column.values), np.nan)
    days[~column.missing] = dates
    return days


def _are_years(column: Column) -> bool:
    known = _known(column)
    return bool(((known >= 1800) & (known <= 2200) & (known % 1 == 0)).all())


def could_be_dates(column: Column) -> bool:
    return column.kind == "number" and (_could_be_serials(column) or _from_digits(column) is not None)


def as_dates(columns: Mapping[str, Column], origin: datetime.date | None, notes: list[Note]) -> dict[str, Column]:
    """The columns of numbers that the spec uses as dates. `origin` is a workbook's day 0.

    Outside a workbook, the days could be counted from 1960, as in SAS and Stata, or from 1970, as in R. They are taken
    for a spreadsheet's only where most dates of some column would otherwise lie past 2060.
    """
    serials = [name for name, column in columns.items() if _could_be_serials(column)]
    if origin is None and any(np.median(_known(columns[name])) >= _YEAR_2000 for name in serials):
        origin = ORIGIN_1900
    dates = {}
    for name, column in columns.items():
        if name in serials and origin:
            days = np.floor(column.values) - (EPOCH - origin).days
            notes.append(Note(name, "serial_dates"))
        elif (from_digits := _from_digits(column)) is not None:
            days = from_digits
            notes.append(Note(name, "digit_dates"))
        elif column.missing.all():
            days = column.values
        elif _are_years(column):
            days = first_days(12 * (column.values - 1970))
            notes.append(Note(name, "year_dates"))
        else:
            raise RefusedError(
                f"Column '{name}' is used as a date, but holds numbers. If they count days, say from when, as in "
                f'as.Date({quote(name)}, origin = "1899-12-30") for a spreadsheet, "1960-01-01" for SAS and Stata, or '
                '"1970-01-01" for R.'
            )
        dates[name] = replace(column, values=days, kind="date", value_labels={})
    return dates
