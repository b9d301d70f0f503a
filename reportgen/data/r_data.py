"""R's .rds and .RData files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rdata import parser

from reportgen.data import r_parser
from reportgen.data.options import Source
from reportgen.data.reading import Cells, Reading, Wanted
from reportgen.data.values import from_objects
from reportgen.errors import RefusedError, listed, suggest
from reportgen.frame import Column

_Type = parser.RObjectType


# The parsed tree is read directly: rdata's conversion fails on a workspace that also holds, say, a fitted model.
def _resolved(item: Any) -> Any:
    return _resolved(item.referenced_object) if item.info.type == _Type.REF else item


def _text(item: Any, encoding: str | None = None) -> str | None:
    item = _resolved(item)
    if item.info.type == _Type.SYM:
        return _text(item.value)
    latin1 = item.info.gp & parser.CharFlags.LATIN1
    return None if item.value is None else str(item.value.decode("cp1252" if latin1 else encoding or "utf-8"))


def _pairs(item: Any) -> dict[str, Any]:
    pairs = {}
    while item is not None and item.info.type == _Type.LIST:
        pairs[str(_text(item.tag))] = _resolved(item.value[0])
        item = item.value[1]
    return pairs


def _strings(item: Any, attribute: str, encoding: str | None = None) -> list[str]:
    found = _pairs(item.attributes).get(attribute)
    texts = [_text(part, encoding) for part in found.value] if found and found.info.type == _Type.STR else []
    return ["NA" if text is None else text for text in texts]  # such as the level that addNA() makes


def _numbers(item: Any) -> Any:
    return np.ma.filled(np.ma.asarray(item.value).astype(float), np.nan)


def _column(name: str, item: Any, encoding: str | None) -> Column | Cells:
    classes, attributes = _strings(item, "class"), _pairs(item.attributes)
    if item.info.type == _Type.STR:
        missing = set(_strings(item, "na_values", encoding))
        texts = (_text(part, encoding) for part in item.value)
        return from_objects([None if text in missing else text for text in texts], declared=True)
    wide = "dim" in attributes and attributes["dim"].value[1:].prod() != 1
    if item.info.type not in (_Type.INT, _Type.REAL, _Type.LGL) or wide:
        raise RefusedError(f"Column '{name}' is a list or a matrix, which cannot be analysed. Leave it out.")
    values = _numbers(item)
    if "factor" in classes:
        levels = _strings(item, "levels", encoding)
        positions = np.nan_to_num(values).astype(np.int32) - 1
        factor = Column(positions, "category", tuple(levels), tuple(range(1, len(levels) + 1)))
        return factor.with_levels([level for level in levels if level.strip()])
    if "integer64" in classes:
        whole = values.view(np.int64)
        return from_objects([None if v == -(2**63) else v for v in whole.tolist()], declared=True)
    if "POSIXct" in classes:
        import pandas as pd

        zone = (_strings(item, "tzone") or [""])[0] or "UTC"
        local = pd.to_datetime(values, unit="s", utc=True).tz_convert(zone).tz_localize(None)
        return Column(np.floor(((local - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()), "date")
    if "Date" in classes:
        return Column(np.floor(values), "date")
    if "na_values" in attributes:
        values[np.isin(values, _numbers(attributes["na_values"]))] = np.nan
    if "na_range" in attributes:
        low, high = _numbers(attributes["na_range"])
        values[(values >= low) & (values <= high)] = np.nan
    labels = attributes.get("labels")
    named = dict(zip(_numbers(labels).tolist(), _strings(labels, "names", encoding), strict=False)) if labels else {}
    return Column(values, "logical" if item.info.type == _Type.LGL else "number", value_labels=named)


def _choose(frames: dict[str, Any], source: Source, wanted: Wanted) -> str:
    if not frames:
        raise RefusedError("The file holds no data frame.")
    if source.object is not None:
        if source.object not in frames:
            raise RefusedError(f"The file has no data frame '{source.object}'. {suggest(source.object, frames)}")
        return source.object
    held = {name: wanted.held_by(_strings(item, "names", source.encoding)) for name, item in frames.items()}
    if len(fitting := [name for name in held if held[name] == len(wanted.required)]) > 1:
        raise RefusedError(f"Several data frames hold the spec's columns ({listed(fitting)}). Name one in data.object.")
    return max(held, key=held.__getitem__)


def read(path: Path, source: Source, wanted: Wanted) -> Reading:
    try:
        root = r_parser.parse(path)
    except Exception as error:  # the parser has no error class of its own
        problem = f"The file cannot be read as R data ({type(error).__name__}: {error})."
        raise RefusedError(f"{problem} In R, save the data frame alone with saveRDS().") from None
    objects = _pairs(root) or {"": root}
    frames = {name: item for name, item in objects.items() if "data.frame" in _strings(item, "class")}
    try:
        chosen = _choose(frames, source, wanted)
        header, columns = _strings(frames[chosen], "names", source.encoding), {}
        for name, i in wanted.positions(header).items():
            item = frames[chosen].value[i]
            label = next(iter(_strings(item, "label", source.encoding)), None)
            columns[name] = replace(_column(name, item, source.encoding), label=label)
    except UnicodeError:
        raise RefusedError("The file's text is not UTF-8. Set data.encoding, for example to cp1252.") from None
    rows = max((len(c.text if isinstance(c, Cells) else c.values) for c in columns.values()), default=0)
    return Reading(columns, rows, header, {"format": "R"} | ({"object": chosen} if chosen else {}))
