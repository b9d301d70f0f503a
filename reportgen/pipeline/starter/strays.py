"""Text among a column's numbers, and the lines of a spec that settle what it means."""

import re
from dataclasses import dataclass, field

import pyarrow as pa

from reportgen.data.typing import dates
from reportgen.data.typing.identifiers import may_quote
from reportgen.data.typing.numbers import Spellings
from reportgen.frame import Column

_MARKER = re.compile(
    r"(?i)[-–—?.*_/#\s]+|\.[a-z]|\W*(n\W?[adkr]|nan|null|unk(nown)?|miss(ing)?|blank|empty|refused|undefined|no data"
    r"|not (available|applicable|known|recorded|measured|done|stated|reported)|don'?t know|k\.? ?a)\W*"
)
# An open class or a range, such as 3+, <5, 1-2 and "10 or more".
_RANGE = re.compile(r"(?i)([<>≤≥]=?|under|over|less than|more than) ?[\d.,]+|[\d.,]+ ?(\+|or \w+|([-–]|to) ?[\d.,]+)")
_DATE_OR_LOGICAL = f"{dates.PATTERN}|true|false"
_FEW_LEVELS = 15
MOST_LEVELS = 30  # of a predictor in a first spec
_NEGLIGIBLE = 0.01  # a share of rows
_FEW_STRAYS = 5  # different texts
_FEW_ROWS = 5


@dataclass(frozen=True)
class Repair:
    """`markers` plainly mean missing. `doubtful` values are taken for missing for want of anything better.

    A column with `levels` is a category.
    """

    markers: list[str]
    doubtful: list[str] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)

    @property
    def missing(self) -> list[str]:
        return [*self.markers, *self.doubtful]


def _sorted_out(column: Column) -> tuple[list[str], list[str], list[str]]:
    """A category's levels, as numbers, markers and other text."""
    levels = column.used_levels()
    numeric = Spellings.of(pa.array(levels, pa.string())).numeric
    numbers = [level for level, is_number in zip(levels, numeric, strict=True) if is_number]
    texts = [level for level, is_number in zip(levels, numeric, strict=True) if not is_number]
    markers = [text for text in texts if _MARKER.fullmatch(text)]
    return numbers, markers, [text for text in texts if text not in markers]


def _size(level: str) -> tuple[float, int]:
    """A sort key that puts <5 before 5, and 5+ after it. Words, such as none, come first."""
    number = re.search(r"-?\d+(\.\d+)?", level)
    if number is None:
        return -float("inf"), 0
    if re.match(r"(?i)[<≤]|under|less", level):
        return float(number[0]), -1
    return float(number[0]), int(number[0] != level)


def _can_be_listed(name: str, texts: list[str]) -> bool:
    return len(texts) <= _FEW_STRAYS and all(may_quote(name, text) for text in texts)


def of_amounts(name: str, column: Column) -> Repair | None:
    """For a column that could not be read as numbers, and is given as a category. None where nothing would help."""
    numbers, markers, other_texts = _sorted_out(column)
    if not numbers or not (markers or other_texts) or not _can_be_listed(name, other_texts):
        return None
    n_rows = dict(zip(column.levels, column.counts(), strict=True))
    ranges = [text for text in other_texts if _RANGE.fullmatch(text)]
    are_classes = bool(ranges) or any(n_rows[text] >= _FEW_ROWS for text in other_texts)
    if are_classes and len(numbers) + len(other_texts) <= (MOST_LEVELS if ranges else _FEW_LEVELS):
        return Repair(markers, levels=sorted([*numbers, *other_texts], key=_size))
    if sum(n_rows[text] for text in ranges) > _NEGLIGIBLE * sum(n_rows.values()):
        return None  # those of age 90+ are not missing, and the study would lose its oldest
    return Repair(markers, doubtful=other_texts)


def of_category(column: Column) -> Repair | None:
    """For a column that its markers keep from being numbers, dates or logical. Among words, only ? is a sure one."""
    _, markers, other_texts = _sorted_out(column)
    if all(re.fullmatch(_DATE_OR_LOGICAL, text) for text in other_texts):
        return Repair(markers) if markers else None
    return Repair(["?"]) if "?" in markers else None


def of_outcome(name: str, column: Column) -> Repair | None:
    """For an outcome with more than two values. A third number, or a third word among words, may be a real outcome."""
    numbers, markers, other_texts = _sorted_out(column)
    if markers and len(numbers) + len(other_texts) == 2:
        return Repair(markers)
    if (
        len(numbers) == 2
        and other_texts
        and _can_be_listed(name, other_texts)
        and not any(map(_RANGE.fullmatch, other_texts))
    ):
        return Repair(markers, doubtful=other_texts)
    return None
