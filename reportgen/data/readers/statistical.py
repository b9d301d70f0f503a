"""Stata, SPSS and SAS files, with their labels and their own kinds of missing value."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from reportgen.data.options import Source
from reportgen.data.reading import Cells, Read, Reading, Wanted, tidy
from reportgen.data.typing.date_formats import as_displayed
from reportgen.data.typing.labels import declared_missing, labelled_text, number_labels
from reportgen.data.typing.times import FIRST_DAY, LAST_DAY
from reportgen.data.typing.values import as_typed
from reportgen.errors import RefusedError
from reportgen.frame import Column


@dataclass(frozen=True)
class _Format:
    title: str
    vendor: str
    read: Callable[..., Any]


_FORMATS = {
    "stata": _Format("Stata", "Stata", partial(pyreadstat.read_dta, user_missing=True)),
    "spss": _Format("SPSS", "SPSS", partial(pyreadstat.read_sav, user_missing=True)),
    "por": _Format("SPSS portable", "SPSS", pyreadstat.read_por),
    "sas": _Format("SAS", "SAS", partial(pyreadstat.read_sas7bdat, user_missing=True)),
    "xpt": _Format("SAS transport", "SAS", pyreadstat.read_xport),
}


def _catalog(path: Path, source: Source) -> tuple[str, dict[str, Any]] | None:
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    for catalog in [Path(source.catalog)] if source.catalog else filter(Path.is_file, beside):
        labels = pyreadstat.read_sas7bcat(catalog, encoding=source.encoding, output_format="dict")[1].value_labels
        return catalog.name, {name.upper().rstrip("."): values for name, values in labels.items()}
    return None


def _without_declared_missing(name: str, values: list[Any], meta: Any) -> tuple[list[Any], int]:
    """The values, and how many of them were a user-defined or extended missing value."""
    special = set(meta.missing_user_values.get(name, []))
    if ranges := meta.missing_ranges.get(name):
        present = set(values) - {None}
        special |= {v for v in present if any(bounds["lo"] <= v <= bounds["hi"] for bounds in ranges)}
    if not special:
        return values, 0
    return [None if value in special else value for value in values], sum(value in special for value in values)


def _column(
    name: str, values: list[Any], meta: Any, labels: dict[Any, str], vendor: str
) -> Column | Cells | RefusedError:
    stored = meta.readstat_variable_types[name]
    label = tidy(meta.column_names_to_labels.get(name) or "") or None
    if stored == "string":
        return replace(labelled_text(values, labels), label=label)
    numbers = np.array(values, dtype=float)
    display_format = meta.original_variable_types[name] or ""
    column = as_displayed(numbers, vendor, display_format)
    if column is None:
        if stored == "float":
            numbers = as_typed(numbers.astype(np.float32))
        return Column(numbers, label=label, value_labels=number_labels(labels))
    if column.kind == "date" and ((column.values < FIRST_DAY) | (column.values > LAST_DAY)).any():
        return RefusedError(
            f"Column '{name}' has the date format {display_format}, under which it holds dates outside the years 1 to "
            f"9999. In {vendor}, give it a format that fits its values."
        )
    return replace(column, label=label)


def read(path: Path, source: Source, wanted: Wanted, kind: str) -> Reading:
    file_format = _FORMATS[kind]
    read_file = partial(file_format.read, path, output_format="dict", disable_datetime_conversion=True)
    if kind != "por":  # a portable file carries its own table of characters
        read_file = partial(read_file, encoding=source.encoding)
    try:
        header = read_file(metadataonly=True)[1].column_names
        positions = wanted.positions(header)
        data, meta = read_file(usecols=[header[i] for i in set(positions.values())])
        catalog = _catalog(path, source) if file_format.vendor == "SAS" else None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise RefusedError(
            f"The file cannot be read as {file_format.title}: {error}. Check data.format and data.encoding."
        ) from None
    columns: dict[str, Read] = {}
    reading = Reading(columns, len(next(iter(data.values()), [])), header, {"format": file_format.title})
    for name, i in positions.items():
        labels = meta.variable_value_labels.get(header[i], {})
        if catalog:
            reading.how["catalog"] = catalog[0]
            labels = catalog[1].get(str(meta.variable_to_label.get(header[i], "")).upper().rstrip("."), {})
        values, count = _without_declared_missing(header[i], data[header[i]], meta)
        columns[name] = _column(header[i], values, meta, labels, file_format.vendor)
        reading.notes += declared_missing(name, count)
    return reading
