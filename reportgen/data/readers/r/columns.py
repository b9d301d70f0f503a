"""A column of an R data frame, by its class."""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.data.readers.r.objects import Type, bits, numbers, pairs, strings, text
from reportgen.data.reading import Cells, Read
from reportgen.data.typing.labels import declared_missing, labelled_text, number_labels
from reportgen.data.typing.times import DAY, Instants, find_zone, first_days, local_days
from reportgen.data.typing.values import from_objects
from reportgen.errors import RefusedError
from reportgen.frame import Column

_INTEGER64_NA = -(2**63)
_PERIOD_SECONDS = {"year": 365.25 * DAY, "month": 365.25 * DAY / 12, "day": DAY, "hour": 3600, "minute": 60}


def _texts(name: str, item: Any, encoding: str | None, notes: list[Note]) -> Column | Cells:
    texts = [text(part, encoding) for part in item.value]
    missing = set(strings(item, "na_values", encoding))
    if bounds := strings(item, "na_range", encoding):
        missing |= {each for each in set(texts) if each is not None and bounds[0] <= each <= bounds[-1]}
    if missing:
        notes += declared_missing(name, sum(each in missing for each in texts))
        texts = [None if each in missing else each for each in texts]
    codes = strings(item, "labels", encoding)
    labels = strings(pairs(item.attributes)["labels"], "names", encoding) if codes else []
    return labelled_text(texts, dict(zip(codes, labels, strict=False)))


def _tagged(item: Any, values: Array) -> Array:
    """haven keeps the letter of Stata's .a or SAS's .A in a spare byte of the NA."""
    if item.info.type != Type.REAL:
        return np.zeros(len(values), dtype=bool)
    letters = (bits(item) >> 32) & 0xFF
    tagged: Array = np.isnan(values) & (letters != 0)
    return tagged


def _without_declared_missing(name: str, item: Any, notes: list[Note]) -> Array:
    values = numbers(item)
    attributes = pairs(item.attributes)
    missing = _tagged(item, values)
    if "na_values" in attributes:
        missing |= np.isin(values, numbers(attributes["na_values"]))
    if "na_range" in attributes:
        low, high = numbers(attributes["na_range"])
        missing |= (values >= low) & (values <= high)
    values[missing] = np.nan
    notes += declared_missing(name, int(missing.sum()))
    return values


def _factor(item: Any, encoding: str | None) -> Column:
    levels = strings(item, "levels", encoding)
    positions = np.nan_to_num(numbers(item)).astype(np.int32) - 1
    factor = Column(positions, "category", tuple(levels), tuple(range(1, len(levels) + 1)))
    return factor.with_levels([level for level in levels if level.strip()])


def _instants(item: Any, seconds: Array) -> Column | Instants:
    """Without a zone, R shows a time in that of the computer, which the file does not record."""
    zone = next(iter(strings(item, "tzone")), "")
    if zone and find_zone(zone):
        return Column(local_days(seconds, zone), "date")
    return Instants(seconds)


def _calendar_fields(item: Any) -> Column:
    """A POSIXlt holds what the clock showed. Its fields may run over, as after `x$mday <- x$mday + 40`."""
    second, minute, hour, day, month, year = map(numbers, item.value[:6])
    days = first_days(12 * (year - 70) + month) + day - 1
    days = days + np.floor((3600 * hour + 60 * minute + second) / DAY)
    return Column(np.where(np.isinf(second), second, days), "date")


def _value_labels(item: Any, encoding: str | None) -> dict[float, str]:
    codes = pairs(item.attributes).get("labels")
    if codes is None or codes.info.type not in (Type.INT, Type.REAL):
        return {}
    return number_labels(dict(zip(numbers(codes).tolist(), strings(codes, "names", encoding), strict=False)))


def _by_class(name: str, item: Any, encoding: str | None, notes: list[Note]) -> Column | Cells | Instants:
    classes = strings(item, "class")
    attributes = pairs(item.attributes)
    if "POSIXlt" in classes:
        return _calendar_fields(item)
    if item.info.type == Type.STR:
        return _texts(name, item, encoding, notes)
    if "factor" in classes:
        return _factor(item, encoding)
    if "integer64" in classes:
        return from_objects([None if value == _INTEGER64_NA else value for value in bits(item).tolist()], declared=True)
    values = _without_declared_missing(name, item, notes)
    if "POSIXct" in classes:
        return _instants(item, values)
    if "Date" in classes:
        return Column(np.floor(values), "date")
    if "Period" in classes:  # lubridate keeps all but the seconds in attributes
        return Column(values + sum(numbers(attributes[unit]) * size for unit, size in _PERIOD_SECONDS.items()))
    if "difftime" in classes:  # R computes in the column's own unit, which it may have chosen itself
        notes += [Note(name, "durations", {"unit": unit}) for unit in strings(item, "units")]
    labels = _value_labels(item, encoding)
    return Column(values, "logical" if item.info.type == Type.LGL else "number", value_labels=labels)


def _is_one_column(item: Any) -> bool:
    shape = pairs(item.attributes).get("dim")
    if shape and shape.value[1:].prod() != 1:
        return False
    return item.info.type in (Type.STR, Type.INT, Type.REAL, Type.LGL) or "POSIXlt" in strings(item, "class")


def read_column(name: str, item: Any, encoding: str | None, notes: list[Note]) -> Read:
    if not _is_one_column(item):
        return RefusedError(f"Column '{name}' is a list or a matrix, which cannot be analysed. Leave it out.")
    label = next(iter(strings(item, "label", encoding)), None)
    return replace(_by_class(name, item, encoding, notes), label=label)
