"""The parts of a parsed R object.

The tree is read directly: rdata's conversion fails on a workspace that also holds, say, a fitted model.
"""

from typing import Any

import numpy as np
from rdata import parser

from reportgen.arrays import Array

Type = parser.RObjectType


def plain_info(kind: parser.RObjectType) -> parser.RObjectInfo:
    """For an object without a class, attributes or a tag."""
    return parser.RObjectInfo(kind, object=False, attributes=False, tag=False, gp=0, reference=0)


def _resolved(item: Any) -> Any:
    return _resolved(item.referenced_object) if item.info.type == Type.REF else item


def text(item: Any, encoding: str | None = None) -> str | None:
    item = _resolved(item)
    if item.info.type == Type.SYM:
        return text(item.value)
    if item.value is None:
        return None
    if item.info.gp & parser.CharFlags.LATIN1:
        encoding = "cp1252"
    return str(item.value.decode(encoding or "utf-8"))


def pairs(item: Any) -> dict[str, Any]:
    found = {}
    while item is not None and item.info.type == Type.LIST:
        found[str(text(item.tag))] = _resolved(item.value[0])
        item = item.value[1]
    return found


def strings(item: Any, attribute: str, encoding: str | None = None) -> list[str]:
    found = pairs(item.attributes).get(attribute)
    texts = [text(part, encoding) for part in found.value] if found and found.info.type == Type.STR else []
    return ["NA" if each is None else each for each in texts]  # such as the level that addNA() makes


def numbers(item: Any) -> Array:
    values: Array = np.ma.filled(np.ma.asarray(item.value).astype(float), np.nan)
    values[np.isnan(values)] = np.nan  # R's NA is a signalling NaN, at which NumPy would warn
    return values


def bits(item: Any) -> Array:
    """Doubles as they are stored. R and its packages keep other things in them."""
    stored: Array = np.asarray(item.value, dtype=float).view(np.int64)
    return stored
