"""An Arrow dictionary is either a list of levels in its author's order, or only a way to compress text."""

import enum
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.data.typing.values import level_texts, to_numpy
from reportgen.errors import RefusedError
from reportgen.frame import Column

_NO_COINCIDENCE = 0.01


class Levels(enum.IntEnum):
    """What is known about a column's dictionary."""

    NONE = 0
    LISTED = 1  # a factor, or a pandas Categorical
    ORDERED = 2


def declared_levels(schema: Any, position: int, *, by_r: bool = False) -> Levels:
    """`by_r` says that the file is known to come from R, whatever its schema says."""
    field = schema.field(position)
    if not pa.types.is_dictionary(field.type):
        return Levels.NONE
    if field.type.ordered or any(key.startswith(b"_PL_ENUM_VALUES") for key in field.metadata or {}):
        return Levels.ORDERED
    from_pandas = (schema.pandas_metadata or {}).get("columns", [])
    categoricals = [each.get("field_name") for each in from_pandas if each.get("pandas_type") == "categorical"]
    if by_r or b"r" in (schema.metadata or {}) or field.name in categoricals:
        return Levels.LISTED
    return Levels.NONE


def _common_order(orders: list[list[str]]) -> list[str] | None:
    """Each file or row group has a dictionary of its own. One of them must hold all the others, in their order."""
    longest = max(orders, key=len, default=[])
    for order in orders:
        own = set(order)
        if order != [level for level in longest if level in own]:
            return None
    return longest


def _in_order_of_appearance(category: Column) -> bool:
    """A pandas Categorical is like this when it was made from a Polars one, or from `unique()`."""
    positions = category.values[~category.missing]
    if not len(positions) or not category.counts().all():
        return False
    newest = np.maximum.accumulate(positions)
    return bool(newest[0] == 0 and (np.diff(newest) <= 1).all())


def _is_no_coincidence(category: Column) -> bool:
    """Whether neither chance nor sorted rows explain why the levels are in the order of their first rows."""
    positions = category.values[~category.missing]
    counts = category.counts()
    until_all_seen = positions[: np.argmax(positions)]
    is_sorted = (np.diff(until_all_seen) >= 0).all()
    chance = np.prod(counts / np.cumsum(counts[::-1])[::-1])
    return bool(chance < _NO_COINCIDENCE and not is_sorted)


def as_category(name: str, array: Any, levels: Levels) -> Column | None:
    """The chunked array as a category in its author's order, or None if it has no such order."""
    if levels == Levels.NONE:
        return None
    dictionaries = [level_texts(chunk.dictionary) for chunk in array.chunks]
    order = _common_order([[text for text in dict.fromkeys(texts) if text.strip()] for texts in dictionaries])
    if order is None:
        if levels == Levels.ORDERED:
            raise RefusedError(
                f"Column '{name}' is ordered, but the parts of the data do not agree on its levels. "
                "Save them all with the same levels."
            )
        return None
    position = {level: i for i, level in enumerate(order)}
    parts = [np.empty(0, np.int32)]
    for chunk, texts in zip(array.chunks, dictionaries, strict=True):
        positions = np.array([*(position.get(text, -1) for text in texts), -1], dtype=np.int32)
        parts.append(positions[to_numpy(chunk.indices.cast(pa.int32()), np.int32, -1)])
    category = Column(np.concatenate(parts), "category", tuple(order))
    if levels == Levels.LISTED and _in_order_of_appearance(category):
        return None if _is_no_coincidence(category) else replace(category, order_in_doubt=True)
    return category
