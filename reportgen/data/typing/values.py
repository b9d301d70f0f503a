"""Columns from typed values: Python objects, NumPy arrays and Arrow arrays."""

import datetime
import decimal
from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.data.reading import Cells
from reportgen.data.typing.times import DAY, find_zone, local_days
from reportgen.errors import RefusedError
from reportgen.frame import EPOCH, Column
from reportgen.stats.weighted import significant

_EXACT_INTEGERS = 2**53
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def as_typed(single: Array) -> Array:
    """Single-precision numbers as they were typed: 25.3, where widening alone gives 25.299999237."""
    wide = single.astype(float)
    for digits in (6, 7):
        rounded = significant(wide, digits)
        wide = np.where(rounded.astype(np.float32) == single, rounded, wide)
    return wide


def _without_a_mark(value: float | decimal.Decimal) -> str:
    is_negative, digits, exponent = decimal.Decimal(str(value)).as_tuple()
    sign = "-" if is_negative else ""
    return f"{sign}{''.join(map(str, digits))}e{exponent}"


def _cell_text(value: Any, *, comma_nearby: bool) -> str | None:
    if isinstance(value, float | decimal.Decimal):
        if value != value:
            return None
        if abs(float(value)) < _EXACT_INTEGERS and value == int(value):
            return str(int(value))
        if comma_nearby and np.isfinite(float(value)):  # 1234e-3 reads the same under either decimal mark
            return _without_a_mark(value)
    if isinstance(value, datetime.date):
        return value.strftime("%Y-%m-%d")
    return None if value is None else str(value)


def _seconds(value: datetime.time | datetime.timedelta | None) -> float:
    if value is None:
        return np.nan
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6


def from_objects(values: Sequence[Any], *, declared: bool) -> Column | Cells:
    """None is missing. Mixed values are typed like text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        return Column(np.array(values, dtype=float), "logical")
    if kinds <= {int, float, decimal.Decimal}:
        numbers = np.array(values, dtype=float)
        if int not in kinds or not (np.abs(numbers) >= _EXACT_INTEGERS).any():
            return Column(numbers)
    elif all(issubclass(kind, datetime.date) for kind in kinds):
        ordinals = np.array([np.nan if value is None else value.toordinal() for value in values], dtype=float)
        return Column(ordinals - EPOCH.toordinal(), "date")
    elif all(issubclass(kind, datetime.time | datetime.timedelta) for kind in kinds):
        return Column(np.array([_seconds(value) for value in values]))
    import pyarrow as pa

    if kinds == {str}:
        return Cells(pa.array(values, pa.string()), declared)
    has_comma = any(isinstance(value, str) and "," in value for value in values)
    return Cells(pa.array([_cell_text(value, comma_nearby=has_comma) for value in values], pa.string()))


def to_numpy(array: Any, dtype: Any, gap: float) -> Array:
    """An Arrow array of `dtype`, with `gap` for nulls. Arrow's own conversion would import pandas."""
    parts = [np.empty(0, dtype)]
    for chunk in getattr(array, "chunks", [array]):
        if not len(chunk):
            continue
        validity, data = chunk.buffers()
        span = slice(chunk.offset, chunk.offset + len(chunk))
        values = np.frombuffer(data, dtype, span.stop)[span]
        if chunk.null_count:
            is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span]
            values = np.where(is_valid, values, gap)
        parts.append(values)
    return np.concatenate(parts)


def _whole_units(array: Any, ticks_per_unit: int) -> Array:
    """Arrow's dates or times in a coarser unit, rounded down before a float could round them up."""
    stored = np.int32 if array.type.bit_width == 32 else np.int64
    ticks = to_numpy(array, stored, 0)
    units = (ticks // ticks_per_unit).astype(float)
    largest = np.iinfo(stored).max  # DuckDB's infinity
    units[ticks == largest] = np.inf
    units[ticks == -largest] = -np.inf
    if array.null_count:
        units[to_numpy(array.is_null().cast("int8"), np.int8, 0) == 1] = np.nan
    return units


def epoch_seconds(timestamps: Any) -> Array:
    return _whole_units(timestamps, _PER_SECOND[timestamps.type.unit])


def _timestamps(name: str, array: Any) -> Column:
    zone = array.type.tz
    if not zone:  # the ticks count what the clock showed
        return Column(_whole_units(array, DAY * _PER_SECOND[array.type.unit]), "date")
    if find_zone(zone) is None:
        raise RefusedError(f"Column '{name}' has the time zone '{zone}', which is not known.")
    return Column(local_days(epoch_seconds(array), zone), "date")


def _durations(array: Any) -> Column:
    """A duration or a time of day, in seconds."""
    ticks = to_numpy(array, np.int32 if array.type.bit_width == 32 else np.int64, np.nan)
    return Column(ticks / _PER_SECOND[array.type.unit])


def level_texts(dictionary: Any) -> list[str]:
    """The values of an Arrow dictionary as levels, with an empty one for a null."""
    return [_cell_text(value, comma_nearby=False) or "" for value in dictionary.to_pylist()]


def decoded(array: Any) -> Any:
    """A chunked Arrow array without its dictionary, and with one type for all text."""
    import pyarrow as pa

    is_dictionary = pa.types.is_dictionary(array.type)
    kind = array.type.value_type if is_dictionary else array.type
    if pa.types.is_string(kind) or pa.types.is_string_view(kind):
        kind = pa.large_string()
    if is_dictionary:
        return pa.chunked_array([chunk.dictionary.cast(kind).take(chunk.indices) for chunk in array.chunks], kind)
    return array.cast(kind)


def _largest_size(integers: Any) -> int:
    import pyarrow.compute as pc

    ends = pc.min_max(integers).as_py()
    return int(max(abs(end or 0) for end in ends.values()))


def from_arrow(name: str, array: Any) -> Column | Cells:
    """A dictionary is read as its values. `dictionaries` keeps the order of those that have one."""
    import pyarrow as pa

    kind = array.type
    types = pa.types
    if types.is_dictionary(kind):
        return from_arrow(name, decoded(array))
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return Cells(array.cast(pa.large_string()), declared=True)
    if types.is_timestamp(kind):
        return _timestamps(name, array)
    if types.is_date(kind):
        return Column(_whole_units(array, 1 if types.is_date32(kind) else 1000 * DAY), "date")
    if types.is_duration(kind) or types.is_time(kind):
        return _durations(array)
    if types.is_float32(kind):
        return Column(as_typed(to_numpy(array, np.float32, np.nan)))
    if types.is_integer(kind) and _largest_size(array) >= _EXACT_INTEGERS:
        return Cells(array.cast(pa.string()))
    if types.is_decimal(kind):
        array = array.cast(pa.string())  # the nearest float to the decimal, which a direct cast can miss
    elif not (types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind) or types.is_null(kind)):
        raise RefusedError(f"Column '{name}' has the type {kind}, which cannot be analysed. Leave it out.")
    return Column(to_numpy(array.cast(pa.float64()), float, np.nan), "logical" if types.is_boolean(kind) else "number")
