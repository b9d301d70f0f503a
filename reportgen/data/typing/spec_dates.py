"""The dates that only the spec can settle: times that carry no zone, and numbers that it uses as dates."""

from collections.abc import Mapping

import numpy as np

from reportgen.data.options import Source
from reportgen.data.reading import OpenChoiceError, Reading, Wanted
from reportgen.data.typing import serial_dates
from reportgen.data.typing.times import DAY, Instants, local_days
from reportgen.formula.date_uses import DateUses
from reportgen.formula.evaluate import evaluate
from reportgen.formula.scope import Scope
from reportgen.formula.syntax import Call
from reportgen.frame import Column, Frame

# The world's zones span 26 hours, so between them these three give every date on which an instant can fall.
_ZONES = ("-12:00", "UTC", "+14:00")


def _is_same_everywhere(use: Call, name: str, instants: Instants) -> bool:
    outcomes = []
    for zone in _ZONES:
        column = Column(local_days(instants.seconds, zone), "date")
        frame = Frame({name: column}, len(column.values))
        outcomes.append(evaluate(use, Scope(frame, weights=np.ones(frame.size))))
    first, *others = outcomes
    return all(
        first.levels == other.levels and np.array_equal(first.values, other.values, equal_nan=True) for other in others
    )


def _needs_zone(name: str, instants: Instants, uses: DateUses | None) -> bool:
    finite = instants.seconds[np.isfinite(instants.seconds)]
    if not (finite % DAY).any():  # plain dates, which R stores as midnight in UTC
        return False
    if uses is None or uses.counts_otherwise(name):
        return True
    return not all(_is_same_everywhere(use, name, instants) for use in uses.as_dates.get(name, []))


def place_instants(reading: Reading, source: Source, wanted: Wanted) -> None:
    """Turn the times that carry no zone into dates, or into the refusal to guess one."""
    for name, column in reading.columns.items():
        if not isinstance(column, Instants):
            continue
        zone = source.time_zone or column.default_zone
        if zone:
            reading.how["time zone"] = zone
        elif _needs_zone(name, column, wanted.dates):
            reading.columns[name] = OpenChoiceError(
                f"Column '{name}' holds times without a known zone, so their dates depend on where they were "
                "recorded. Set data.time_zone, for example to Europe/Berlin or UTC.",
                option="time_zone",
                plain_choice="UTC",
            )
            continue
        reading.columns[name] = Column(local_days(column.seconds, zone or "UTC"), "date", label=column.label)


def from_numbers(columns: Mapping[str, Column], reading: Reading, uses: DateUses | None) -> dict[str, Column]:
    """The columns of numbers that the spec uses as dates, and those that it sets against them."""
    if uses is None:
        return {}
    numbers = [name for name in columns if columns[name].kind == "number"]
    dates = [name for name in columns if columns[name].kind == "date"]
    chosen = [name for name in numbers if name in uses.as_dates]
    while True:
        known = {*dates, *chosen}
        partners = uses.beside_dates.union(*(pair for pair in uses.pairs if known.intersection(pair)))
        more = [name for name in numbers if name in partners and name not in chosen]
        more = [name for name in more if serial_dates.could_be_dates(columns[name])]  # and not a term in days
        if not more:
            break
        chosen += more
    return serial_dates.as_dates({name: columns[name] for name in chosen}, reading.serial_origin, reading.notes)
