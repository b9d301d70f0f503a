"""Stata, SPSS and SAS files, with their labels and their own kinds of missing value."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from reportgen.data.options import Source
from reportgen.data.reading import Cells, Reading, Wanted, tidy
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


@dataclass(frozen=True)
class _Catalog:
    """SAS keeps its value labels in a file of their own, under the names of formats."""

    name: str
    labels_by_format: dict[str, dict[Any, str]]

    def labels(self, format_name: str) -> dict[Any, str]:
        return self.labels_by_format.get(_format_key(format_name), {})


def _format_key(name: str) -> str:
    return name.upper().rstrip(".")


def _catalog_path(path: Path, source: Source) -> Path | None:
    if source.catalog:
        return Path(source.catalog)
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    return next(filter(Path.is_file, beside), None)


def _catalog(path: Path, source: Source) -> _Catalog | None:
    found = _catalog_path(path, source)
    if found is None:
        return None
    _, meta = pyreadstat.read_sas7bcat(found, encoding=source.encoding, output_format="dict")
    return _Catalog(found.name, {_format_key(name): labels for name, labels in meta.value_labels.items()})


def _without_declared_missing(name: str, values: list[Any], meta: Any) -> tuple[list[Any], int]:
    """The values, and how many of them were a user-defined or extended missing value."""
    special = set(meta.missing_user_values.get(name, []))
    if ranges := meta.missing_ranges.get(name):
        present = set(values) - {None}
        special |= {value for value in present if any(bounds["lo"] <= value <= bounds["hi"] for bounds in ranges)}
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
        _, meta = read_file(metadataonly=True)
        header = meta.column_names
        positions = wanted.positions(header)
        data, meta = read_file(usecols=[header[i] for i in set(positions.values())])
        catalog = _catalog(path, source) if file_format.vendor == "SAS" else None
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise RefusedError(
            f"The file cannot be read as {file_format.title}: {error}. Check data.format and data.encoding."
        ) from None
    n_rows = len(next(iter(data.values()), []))
    reading = Reading({}, n_rows, header, {"format": file_format.title})
    if catalog:
        reading.how["catalog"] = catalog.name
    for name, i in positions.items():
        stored = header[i]
        if catalog:
            labels = catalog.labels(str(meta.variable_to_label.get(stored, "")))
        else:
            labels = meta.variable_value_labels.get(stored, {})
        values, n_missing = _without_declared_missing(stored, data[stored], meta)
        reading.columns[name] = _column(stored, values, meta, labels, file_format.vendor)
        reading.notes += declared_missing(name, n_missing)
    return reading
