"""The day on which an instant falls in a time zone, for any year."""

import datetime
import io
import re
import struct
import zoneinfo
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array

DAY = 86_400  # seconds
FIRST_DAY = -719_162  # 0001-01-01, in days since 1970
LAST_DAY = 2_932_896  # 9999-12-31

_BEFORE_ALL_RULES = -200 * 365 * DAY
_AFTER_ALL_RULES = 200 * 365 * DAY
_CALENDAR_CYCLE = 146_097 * DAY  # dates and weekdays repeat every 400 years
_BLOCK = 2**19  # rows at a time, which keeps the intermediate arrays small
_OFFSET = re.compile(r"([+-])([01]\d|2[0-3]):?([0-5]\d)?")


@dataclass(frozen=True)
class Instants:
    """Times that carry no zone, as seconds since 1970 in UTC. They become dates once a zone is chosen."""

    seconds: Array
    label: str | None = None
    default_zone: str | None = None  # where the format has a convention


def _from_posix_rule(rule: str) -> datetime.tzinfo:
    """zoneinfo reads a rule such as GMT+1 only at the end of a zone file, so this is the least such file (RFC 8536)."""
    header = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 1)
    block = header + bytes(7)  # one unnamed offset, and no transitions
    return zoneinfo.ZoneInfo.from_file(io.BytesIO(block + block + f"\n{rule}\n".encode("ascii")))


def find_zone(name: str) -> datetime.tzinfo | None:
    """A zone by its name, by its offset as Arrow writes it (+01:00), or by a POSIX rule, where GMT+1 lies west."""
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return datetime.timezone(datetime.timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        pass
    try:
        zone = _from_posix_rule(name) if re.search(r"\d", name) else None
        datetime.datetime.fromtimestamp(0, zone).utcoffset()  # an offset of a day or more fails only in use
    except ValueError:
        return None
    return zone


def _look_up(seconds: Array, zone: datetime.tzinfo) -> Array:
    offsets = (datetime.datetime.fromtimestamp(second, zone).utcoffset() for second in seconds.tolist())
    return np.array([offset.total_seconds() if offset else 0.0 for offset in offsets])


def _offsets(seconds: Array, zone: datetime.tzinfo) -> Array:
    """The zone is asked about each day once, and about single times only on the days when its clocks change."""
    seconds = np.maximum(seconds, _BEFORE_ALL_RULES)
    late = seconds > _AFTER_ALL_RULES
    seconds[late] = _AFTER_ALL_RULES + (seconds[late] - _AFTER_ALL_RULES) % _CALENDAR_CYCLE
    day_index = ((seconds - _BEFORE_ALL_RULES) / DAY).astype(np.intp)
    rows_by_day = np.bincount(day_index)
    days = np.flatnonzero(rows_by_day)
    midnights = _BEFORE_ALL_RULES + days * DAY
    at_start = _look_up(midnights, zone)
    at_end = _look_up(midnights + DAY, zone)
    offset_by_day = np.zeros(len(rows_by_day))
    offset_by_day[days] = np.where(at_start == at_end, at_start, np.nan)
    offsets: Array = offset_by_day[day_index]
    changing = np.isnan(offsets)
    distinct, positions = np.unique(seconds[changing], return_inverse=True)
    offsets[changing] = _look_up(distinct, zone)[positions]
    return offsets


def local_days(seconds: Array, zone: str) -> Array:
    """Days since 1970 by the zone's clocks. Gaps and infinite times stay as they are."""
    rules = find_zone(zone)
    if rules is None:
        raise ValueError(f"'{zone}' is not a time zone.")
    local: Array = np.floor(seconds, dtype=float)
    if (fixed := rules.utcoffset(None)) is not None:
        local += fixed.total_seconds()
    else:
        for start in range(0, len(local), _BLOCK):
            block = local[start : start + _BLOCK]
            finite = np.isfinite(block)
            block[finite] += _offsets(block[finite], rules)
    local /= DAY
    np.floor(local, out=local)
    local[local == LAST_DAY + 1] = LAST_DAY  # the last moment of 9999 stands for "never" in every zone
    return local


def first_days(months: Array) -> Array:
    """The first day of each month, where months count from January 1970."""
    known = np.abs(months) < 2**31
    days = np.floor(np.where(known, months, 0)).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(known, days, months)
