"""Functions that make categories, and comparisons that involve them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, listed, suggest
from reportgen.formula.scope import Arguments
from reportgen.formula.syntax import show
from reportgen.frame import Column, alphabetical, fold, match

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
TRUTH_VALUES = ("FALSE", "TRUE")
_OTHER_SPELLING = {"false": "0", "true": "1", "0": "FALSE", "1": "TRUE"}
PERIODS = ("year", "quarter", "month")


def spell(value: Any) -> str:
    """A value from the spec or a formula, as a level."""
    if isinstance(value, str):
        return value
    return Column(np.empty(0), "logical" if isinstance(value, bool) else "number").text(value)


def locate(column: Column, values: Sequence[Any]) -> Array:
    """The position of each value among a category's levels, by its text or else by the file's code; or -1."""
    positions = match(map(spell, values), column.levels)
    if column.codes is not None and level_numbers(column) is None:
        codes = {code: i for i, code in enumerate(column.codes)}
        positions = np.where(positions >= 0, positions, [codes.get(value, -1) for value in values])
    return positions


def labels_of(column: Column) -> list[str]:
    """Each level's label, without the code that sets it apart from others of the same label, as in "Other (8)"."""
    if column.codes is None:
        return list(column.levels)
    return [level.removesuffix(f" ({code:.15g})") for level, code in zip(column.levels, column.codes, strict=True)]


def _with_label(column: Column, label: str) -> Column:
    """The category with one level for all the codes that share the label."""
    levels = tuple(
        label if own != level and fold(own) == fold(label) else level
        for own, level in zip(labels_of(column), column.levels, strict=True)
    )
    return replace(column, levels=levels, codes=None).with_levels(list(dict.fromkeys(levels)))


def level_numbers(column: Column) -> list[float] | None:
    return [float(level) for level in column.levels] if all(map(_NUMBER.fullmatch, column.levels)) else None


def are_truth_values(levels: Sequence[str]) -> bool:
    return bool(levels) and all(fold(level) in ("false", "true") for level in levels)


def respelt(column: Column, levels: Sequence[str]) -> Column:
    """A column as a category, with 1 and 0 as TRUE and FALSE or the reverse, where that is how `levels` have them."""
    if are_truth_values(levels):
        column = replace(column, value_labels={})
    column = column.as_category()
    texts = list(column.levels)
    for i, level in enumerate(column.levels):
        other = _OTHER_SPELLING.get(fold(level))
        if other:
            own_place, other_place = match([level, other], levels)
            if own_place < 0 <= other_place:
                texts[i] = levels[other_place]
    return replace(column, levels=tuple(texts))


def by_level(column: Column, values: Sequence[float] | Array) -> Array:
    per_row: Array = np.append(np.asarray(values, dtype=float), np.nan)[column.values]
    return per_row


def with_reference(column: Column, reference: Any) -> Column:
    first = locate(column, [reference])[0]
    if first < 0:
        raise RefusedError(f"There is no level '{spell(reference)}'. {suggest(spell(reference), column.levels)}")
    return column.with_levels([column.levels[first], *column.levels[:first], *column.levels[first + 1 :]])


def renumbered(column: Column) -> Column:
    return replace(column, codes=tuple(range(1, len(column.levels) + 1)))


def labelled(arguments: Arguments, column: Column) -> Column:
    if (labels := arguments.constants("labels")) is None:
        return renumbered(column)
    if labels == [False] and arguments.call.function == "cut":
        return Column(by_level(column, range(1, len(column.levels) + 1)))
    if len(labels) != len(column.levels) or None in labels:
        raise arguments.refusal(f"{len(column.levels)} labels are needed.")
    texts = [spell(label) for label in labels]
    return renumbered(replace(column, levels=tuple(texts), codes=None).with_levels(list(dict.fromkeys(texts))))


def factor(arguments: Arguments) -> Column:
    column = arguments.column("x").as_category()
    levels = arguments.constants("levels")
    if arguments.scope.weights is not None and levels is None:
        column = column.with_levels(column.used_levels())
    if levels is None and "labels" in arguments.nodes:
        # Labels go by position, so they must stay with the levels that they were first given to.
        present = np.where(column.missing, np.nan, 0)
        levels = arguments.learn("levels", present, lambda *_: list(column.used_levels()))
    if levels is not None:
        levels = [level for level in levels if level is not None]
        column = respelt(column, [spell(level) for level in levels])
        found = zip(locate(column, levels), levels, strict=True)
        column = column.with_levels(list(dict.fromkeys(column.levels[i] if i >= 0 else spell(v) for i, v in found)))
    return labelled(arguments, column)


def relevel(arguments: Arguments) -> Column:
    column = arguments.column("x").as_category()
    reference = arguments.constants("ref")
    if not reference or reference[0] is None:
        raise arguments.refusal("name the reference level with ref.")
    if arguments.scope.weights is None and locate(column, reference[:1])[0] < 0:
        return column  # a later sample need not hold the reference level
    # As in R, a number is the level's position.
    if isinstance(reference[0], float) and reference[0] in range(1, len(column.levels) + 1):
        reference = [column.levels[int(reference[0]) - 1]]
    return renumbered(with_reference(column, reference[0]))


def add_na(arguments: Arguments) -> Column:
    """Gaps as a last level of their own."""
    column = arguments.column("x").as_category()
    if arguments.flag("ifany", default=False) and not column.missing.any():
        return column
    level = "NA" if match(["NA"], column.levels)[0] < 0 else "<NA>"
    values = np.where(column.missing, np.int32(len(column.levels)), column.values)
    return renumbered(Column(values, "category", (*column.levels, level)))


def as_numeric(arguments: Arguments) -> Column:
    """A category's codes. They are remembered, so that a file with other levels gets the same numbers."""
    column = arguments.column("x")
    if column.kind != "category":
        return Column(column.values)
    own = column.codes or level_numbers(column) or range(1, len(column.levels) + 1)
    codes = {level: float(code) for level, code in zip(column.levels, own, strict=True) if not np.isnan(code)}
    codes = arguments.remembered(codes)
    column = respelt(column, list(codes))
    return Column(by_level(column, np.append(list(codes.values()), np.nan)[match(column.levels, list(codes))]))


def period(column: Column, unit: str) -> Column:
    """Dates as the category of their year, quarter or month."""
    months = calendar_months(column.values)
    step = {"year": 12, "quarter": 3, "month": 1}[unit]
    periods = Column(months // step * step).as_category()
    pattern = {"year": "{year}", "quarter": "{year}-Q{quarter}", "month": "{year}-{month:02}"}[unit]
    levels = []
    for start in periods.codes or ():
        years, month = divmod(int(start), 12)
        levels.append(pattern.format(year=1970 + years, quarter=month // 3 + 1, month=month + 1))
    return Column(periods.values, "category", tuple(levels), label=column.label)


def calendar_months(days: Array) -> Array:
    """Months since January 1970."""
    months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype(float)
    return np.where(np.isnan(days), np.nan, months)


def unite(first: Column, second: Column) -> tuple[Column, Column]:
    """Two columns over one set of levels."""
    first = first.as_category()
    second = second.as_category()
    extra = [level for level, i in zip(second.levels, match(second.levels, first.levels), strict=True) if i < 0]
    levels = sorted([*first.levels, *extra], key=alphabetical)
    return replace(first, codes=None).with_levels(levels), replace(second, codes=None).with_levels(levels)


def days(column: Column) -> Array:
    """Dates, or text that spells them as year-month-day."""
    if column.kind == "date":
        return column.values
    if column.kind != "category":
        raise RefusedError(
            'Here a number stands for a date. Compare a date with one in quotes, such as "2025-01-31", or through '
            'year(). A count of days becomes a date with as.Date(x, origin = "1970-01-01").'
        )
    try:
        if not all(re.fullmatch(r"\d{4}[-/]\d\d[-/]\d\d", level) for level in column.levels):
            raise ValueError
        return by_level(column, np.array([v.replace("/", "-") for v in column.levels], "datetime64[D]").astype(float))
    except ValueError:
        raise RefusedError(f"'{column.levels[0]}' is not a date. Write it as \"2025-01-31\".") from None


def as_date(arguments: Arguments) -> Column:
    """As in R, the origin counts only for numbers."""
    column = arguments.column("x")
    if column.kind == "number" and "origin" in arguments.nodes:
        return Column(np.floor(column.values) + days(arguments.column("origin")), "date")
    return Column(days(column), "date")


def ranked(arguments: Arguments, column: Column, other: Column) -> tuple[Array, Array]:
    """Two texts as ranks. The order of levels is remembered, because another file may not have one."""
    own = [column.levels[i] for i in np.argsort(column.codes or range(len(column.levels)), kind="stable")]
    order = None if own == sorted(own, key=alphabetical) else own
    if order and column.order_in_doubt and show(arguments.call) not in arguments.scope.state:
        raise arguments.refusal(
            f"the data does not declare the levels ordered, and has them as {listed(order, 6)}, which is just how "
            "they first appear. List them in the order that you mean, under data.categorical."
        )
    order = arguments.remembered(order)
    if order is None:
        return comparable(column, other, [])
    for levels in (other.used_levels(), column.used_levels()):
        for level, place in zip(levels, match(levels, order), strict=True):
            if place < 0:
                raise arguments.refusal(f"'{level}' has no place in the order of the levels. {suggest(level, order)}")
    return by_level(column, match(column.levels, order)), by_level(other, match(other.levels, order))


def _is_an_absent_level(fixed: Column, column: Column) -> bool:
    return len(fixed.values) == 1 and bool(fixed.levels) and match(fixed.levels, column.levels)[0] < 0


def _as_numbers_like(text: Column, number: Column) -> Array:
    """A category's values, for a comparison with a column of numbers."""
    labelled_codes = {label: code for code, label in number.value_labels.items()}
    positions = match(text.levels, list(labelled_codes))
    if (positions >= 0).all():
        return by_level(text, np.array(list(labelled_codes.values()))[positions])
    values = level_numbers(text) or text.codes
    if values is not None:
        return by_level(text, values)
    if are_truth_values(text.levels) and np.isin(number.values[~number.missing], (0, 1)).all():
        return by_level(text, [float(fold(level) == "true") for level in text.levels])
    raise RefusedError(f"Text such as '{text.levels[0]}' cannot be compared with a number.")


def comparable(column: Column, other: Column, unmatched: list[str]) -> tuple[Array, Array]:
    """Two columns as numbers that compare as the values do. `other` is the fixed value, where one is fixed."""
    if "date" in (column.kind, other.kind):
        return days(column), days(other)
    if column.kind == other.kind == "category":
        if _is_an_absent_level(other, column):
            column = _with_label(column, other.levels[0])
        if _is_an_absent_level(other, column):
            unmatched += other.levels
        column, other = unite(column, other)
        ranks = np.arange(len(column.levels))
        return by_level(column, ranks), by_level(other, ranks)
    if column.kind == "category":
        return _as_numbers_like(column, other), other.values
    if other.kind == "category":
        return column.values, _as_numbers_like(other, column)
    return column.values, other.values
