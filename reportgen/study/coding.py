"""Which rows are events."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, listed, suggest
from reportgen.formats import Formats
from reportgen.formula.categories import by_level, level_numbers, locate, spell
from reportgen.frame import Column, fold
from reportgen.options import Scalar

_MEANINGS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


def _label_meanings(column: Column) -> list[int] | None:
    """1 and 0 for each level, where they read as yes and no."""
    meanings = [_MEANINGS.get(fold(level), -1) for level in column.levels]
    return meanings if meanings and -1 not in meanings and len(set(meanings)) == len(meanings) else None


def _code_meanings(column: Column) -> list[int] | None:
    """The codes behind the levels, where they are 1 and 0. A lone 1 may as well be the first of 1 and 2."""
    if not column.codes or 0 not in column.codes or not set(column.codes) <= {0, 1}:
        return None
    return [int(code) for code in column.codes]


def _meanings(column: Column) -> list[int] | None:
    """1 and 0 for each level, where the levels or the codes behind them leave no doubt."""
    by_label = _label_meanings(column)
    by_code = _code_meanings(column)
    if by_label and by_code and by_label != by_code and len(column.levels) > 1:
        return None
    return by_label or by_code


def _codes_are_stored(column: Column) -> bool:
    """Stata's, SPSS's and SAS's codes are the data, read as floats. An R factor's only count its levels, as ints."""
    return all(isinstance(code, float) for code in column.codes or ())


def _find_event(name: str, column: Column, wanted: str) -> int:
    """The position of the level that `wanted` names by its text, its meaning or its code; or -1."""
    if (by_text := int(locate(column, [wanted])[0])) >= 0:
        return by_text
    codes = [spell(code) for code in column.codes or ()]
    by_code = codes.index(wanted) if wanted in codes and level_numbers(column) is None else -1
    meaning = _MEANINGS.get(fold(wanted))
    if meaning is None:
        return by_code
    meanings = _label_meanings(column) or _code_meanings(column) or []
    by_meaning = meanings.index(meaning) if meaning in meanings else -1
    if by_code in (-1, by_meaning):
        return by_meaning
    if _codes_are_stored(column) and not meanings:
        return by_code
    if not _codes_are_stored(column) and meanings:
        return by_meaning
    raise RefusedError(
        f"The event {wanted} is ambiguous: it can mean that the event happened, or the level "
        f"'{column.levels[by_code]}' of '{name}', whose code it is. Give outcome.event as one of its labels: "
        f"{listed(column.levels)}."
    )


def _used(column: Column) -> Column:
    category = column.as_category()
    return category.with_levels(category.used_levels())


@dataclass(frozen=True)
class Coding:
    """`meaning` is the event as 1 or 0, where it has such a reading: "yes" in one file is then 1 in another."""

    event: str
    other: str | None
    meaning: int | None = None

    @classmethod
    def learn(cls, name: str, column: Column, event: Scalar | None) -> "Coding":
        column = _used(column)
        levels = column.levels
        meanings = _meanings(column)
        if len(levels) > 2:
            counts = listed(
                f"'{level}' ({Formats()(count, 'rows')})" for level, count in zip(levels, column.counts(), strict=True)
            )
            raise RefusedError(
                f"The outcome '{name}' must have two values, and has {len(levels):,}: {counts}. List the others in "
                "data.missing_values, leave them out with data.filter, or derive a yes/no column."
            )
        if event is None and meanings is None:
            raise RefusedError(
                f"The outcome '{name}' has the values {listed(levels)}. Say which is the event with outcome.event."
            )
        if event is None and meanings is not None:
            wanted = "1"
            index = meanings.index(1) if 1 in meanings else -1
        else:
            wanted = spell(event)
            index = _find_event(name, column, wanted)
        meaning = _MEANINGS.get(fold(wanted))
        if index < 0 and meanings is not None and meaning is not None:
            return cls(wanted, levels[0], meaning)
        if index < 0:
            # With one value present, a misspelt event cannot be told from one that has not occurred.
            raise RefusedError(f"The outcome '{name}' never has the event value '{wanted}'. {suggest(wanted, levels)}")
        other = levels[1 - index] if len(levels) == 2 else None
        return cls(levels[index], other, meanings[index] if meanings else None)

    def apply(self, name: str, column: Column) -> Array:
        """1, 0, or NaN where the outcome is missing."""
        column = _used(column)
        values = np.full(len(column.levels), np.nan)
        if (meanings := _meanings(column)) is not None and self.meaning is not None:
            values = (np.array(meanings) == self.meaning).astype(float)
        for value, level in ((0, self.other), (1, self.event)):
            if level is not None and (index := locate(column, [level])[0]) >= 0:
                values[index] = value
        unknown = np.isnan(values)
        n_allowed = 1 if self.other is None else 0  # where only events were seen, one new value is their absence
        if unknown.sum() > n_allowed:
            raise RefusedError(
                f"The outcome '{name}' has the value '{column.levels[np.argmax(unknown)]}' here, but the event is "
                f"'{self.event}' and its absence '{self.other}'. Recode it, or list it in data.missing_values."
            )
        return by_level(column, np.nan_to_num(values))
