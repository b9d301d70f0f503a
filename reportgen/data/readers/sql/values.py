"""Columns from the values that database drivers return."""

import datetime
import zoneinfo
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from reportgen.data.reading import Cells
from reportgen.data.typing.values import as_typed, from_objects
from reportgen.frame import Column

_MYSQL_BIT = 16  # its code in a cursor's description


def column(values: Sequence[Any], dialect: str, type_code: Any, time_zone: str | None) -> Column | Cells:
    kinds = set(map(type, values)) - {type(None)}
    if dialect == "duckdb" and str(type_code) == "FLOAT":
        return Column(as_typed(np.array(values, dtype=np.float32)))
    if dialect in ("mysql", "mariadb") and type_code == _MYSQL_BIT and kinds == {bytes}:
        values = [None if value is None else int.from_bytes(value) for value in values]
    elif kinds == {Decimal} and all(value is None or _is_whole(value) for value in values):
        values = [None if value is None else int(value) for value in values]  # long identifiers stay apart
    elif datetime.datetime in kinds:
        values = [_day(value, time_zone) for value in values]
    elif kinds & {bytes, bytearray}:
        values = [_text(value) if isinstance(value, bytes | bytearray) else value for value in values]
    return from_objects(values, declared=True)


def _is_whole(value: Decimal) -> bool:
    return value.is_finite() and value == value.to_integral_value()


def _text(value: bytes | bytearray) -> str:
    """Some drivers give text as bytes. Other bytes can only be identifiers."""
    try:
        text = value.decode()
    except UnicodeDecodeError:
        return "\\x" + value.hex()
    return text if text.isprintable() else "\\x" + value.hex()


def _day(value: Any, time_zone: str | None) -> Any:
    """A time with a zone comes in that of the session, which not every engine lets the spec set."""
    if not time_zone or not isinstance(value, datetime.datetime) or value.tzinfo is None:
        return value
    if value.year in (datetime.MINYEAR, datetime.MAXYEAR):  # it stands for "always" or "never", and cannot be moved
        return value.date()
    return value.astimezone(zoneinfo.ZoneInfo(time_zone)).date()
