"""Decide what a column of text holds, from all of its values. An ambiguous column is refused."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.data.reading import Cells, tidy
from reportgen.data.typing import dates
from reportgen.data.typing.identifiers import may_quote
from reportgen.data.typing.numbers import MARKS, Spellings, matches
from reportgen.data.typing.values import to_numpy
from reportgen.errors import RefusedError
from reportgen.frame import Column, alphabetical

_ALWAYS_MISSING = r"^(|\.|NULL|NaN|nan|<NA>|\\N|#N/A|#NV|#(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|#NAME\?)$"
_MISSING_AMONG_NUMBERS = r"(?i)^(na|n/a|n\.a\.|null|nan|nat|\.[a-z])$"
_FEW_CODES = 20
_LONG_CODE = 1e15  # a float does not hold every whole number of more digits
_FIRST_LOOK = 100  # cells

ForcedKind = Literal["category", "number"]


@dataclass(frozen=True)
class Choices:
    """What the spec says about one column."""

    force: ForcedKind | None = None
    missing: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    keep_padding: bool = False
    date_order: str | None = None


def _is_bare_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdecimal()


@dataclass
class TextColumn:
    name: str
    cells: Cells
    choices: Choices
    notes: list[Note] = field(default_factory=list)

    def plain_numbers(self) -> Column | None:
        """The common case, which needs no look at the distinct values: every cell is a bare number."""
        if self.cells.declared or self.choices.force == "category":
            return None
        try:
            self.cells.text[:_FIRST_LOOK].cast(pa.float64())  # a failing cast is slow on a long column
            values = to_numpy(self.cells.text.cast(pa.float64()), float, np.nan)
        except pa.ArrowInvalid:
            return None
        if np.isnan(values).any():
            return None
        are_whole = (values == np.rint(values)).all()
        if are_whole and (np.abs(values).max() >= _LONG_CODE or matches(self.cells.text, r"^0\d").any()):
            return None  # they may be codes
        return Column(values, label=self.cells.label)

    @cached_property
    def _encoded(self) -> Any:
        encoded = pc.dictionary_encode(self.cells.text, null_encoding="encode")
        return encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded

    @cached_property
    def _positions(self) -> Array:
        """Each row's place among the distinct values. The masks and counts below are all over those values."""
        return to_numpy(self._encoded.indices, np.int32, -1)

    @cached_property
    def distinct(self) -> Any:
        return pc.utf8_trim_whitespace(self._encoded.dictionary)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self._positions, minlength=len(self.distinct))

    def _among(self, texts: tuple[str, ...]) -> Array:
        if not texts:
            return np.zeros(len(self.distinct), dtype=bool)
        folded = {text.strip().casefold() for text in texts}
        return np.array([text is not None and text.casefold() in folded for text in self.distinct.to_pylist()])

    @cached_property
    def empty(self) -> Array:
        null = ~matches(self.distinct, "")
        empty: Array = null | (matches(self.distinct, _ALWAYS_MISSING) & ~self._among(self.choices.levels))
        return empty | self._among(self.choices.missing)

    @cached_property
    def filled(self) -> Array:
        """The distinct values that would count, were this a column of numbers or dates."""
        return ~self.empty & ~matches(self.distinct, _MISSING_AMONG_NUMBERS)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings.of(self.distinct)

    def marks(self) -> list[str]:
        """The decimal marks under which every value is a number."""
        return [mark for mark in MARKS if self.spellings.fits[mark][self.filled].all()]

    def _example(self, mask: Array) -> str:
        row = int(np.argmax(mask[self._positions]))
        text = self.distinct[int(self._positions[row])].as_py()
        shown = f"'{text}'" if may_quote(self.name, text) else "the value"
        return f"{shown} in data row {row + 1}"

    def _refusal(self, problem: str) -> RefusedError:
        return RefusedError(f"Column '{self.name}' {problem}")

    def _mostly(self, mask: Array) -> bool:
        return bool(self.counts[mask & self.filled].sum() > self.counts[self.filled].sum() / 2)

    def _to_rows(self, values: Array, kind: Any, missing: Array) -> Column:
        """The column, from what each distinct text stands for."""
        markers = missing & matches(self.distinct, ".")
        if markers.any():
            quoted = [f"'{self.distinct[int(i)].as_py()}'" for i in np.flatnonzero(markers)]
            n_cells = int(self.counts[markers].sum())
            self.notes.append(Note(self.name, "missing_by_marker", {"values": quoted}, cells=n_cells))
        gap = -1 if kind == "category" else np.nan
        return Column(np.where(missing, gap, values)[self._positions], kind, label=self.cells.label)

    def typed(self, marks: list[str]) -> Column:
        """`marks` are the decimal marks that the spec and the other columns allow."""
        force = self.choices.force
        if force == "category":
            return self.category()
        if not self.filled.any():
            return self._to_rows(np.zeros(len(self.filled)), "number", ~self.filled)
        if matches(self.distinct, "(?i)^(true|false)$")[self.filled].all():
            return self._to_rows(matches(self.distinct, "(?i)^true$"), "logical", ~self.filled)
        if self._mostly(matches(self.distinct, dates.PATTERN)):
            return self._dates()
        only_numbers = self.spellings.numeric[self.filled].all()
        numeric = self.spellings.numeric & self.filled & ~self.spellings.infinite  # Inf is also a word, beside Ant
        if force is None and self._are_codes(numeric):
            return self.category()
        if force or only_numbers or self._mostly(numeric) or numeric.sum() > _FEW_CODES:
            return self._numbers(marks)
        with_units = matches(self.distinct, r"^-?[\d.,]+ ?[^\d\s.,-]+$")
        if with_units.sum() > 2 * _FEW_CODES:
            raise self._stray(with_units, "numbers with units")
        return self.category()

    def _are_codes(self, numeric: Array) -> bool:
        """Numerals that are no quantity: with leading zeros, too long for a number, or stored as text on purpose."""
        digits = matches(self.distinct, r"^\d+$")[self.filled].all()
        few = self.cells.declared and self._mostly(numeric) and numeric.sum() <= _FEW_CODES
        if few or (digits and matches(self.distinct, r"^0\d|^\d{16}").any()):
            self.notes.append(Note(self.name, "codes"))
            return True
        if self.cells.declared and numeric[self.filled].all():
            raise self._refusal(
                f"is stored as text but holds only numerals, such as {self._example(numeric)}. List it in data.numeric "
                "if they are amounts, or in data.categorical if they are codes."
            )
        return False

    def _stray(self, mask: Array, holds: str) -> RefusedError:
        return self._refusal(
            f"holds {holds}, but {self._example(mask)} is not a valid one (cells like it: "
            f"{self.counts[mask].sum():,}). "
            "Correct it, list it in data.missing_values if it means missing, or list the column in data.categorical."
        )

    def _one_unit(self) -> str:
        """The column's currency or percent sign, if it has one."""
        units = self.spellings.units(self.filled)
        if len(units - {""}) > 1 or units == {"%", ""}:
            sign = max(units)
            signed = self._example(matches(self.distinct, f"[{sign}]"))
            raise self._refusal(f"mixes units: {signed} has {sign}, and other cells do not. Use one unit.")
        return "".join(units)

    def _possible_marks(self, allowed: list[str]) -> list[str]:
        if marks := [mark for mark in self.marks() if mark in allowed]:
            return marks
        fits = self.spellings.fits
        likeliest = max(allowed, key=lambda mark: self.counts[fits[mark]].sum())
        raise self._refusal(
            f"has {self._example(self.filled & ~fits[likeliest])}, which is no number with the decimal mark "
            f"'{likeliest}' that applies here. Correct it, or set data.decimal."
        )

    def _numbers(self, allowed: list[str]) -> Column:
        stray = self.filled & ~self.spellings.numeric
        if stray.any():
            raise self._stray(stray, "numbers")
        unit = self._one_unit()
        values, *alternatives = (
            self.spellings.values(mark, percent=unit == "%") for mark in self._possible_marks(allowed)
        )
        for alternative in alternatives:
            differ = self.filled & (values != alternative)
            if differ.any():
                raise self._refusal(
                    f"has {self._example(differ)}, where the mark could separate decimals or thousands. "
                    "Set data.decimal to '.' or ','."
                )
        if unit == "%":
            self.notes.append(Note(self.name, "percentages"))
        elif unit:
            self.notes.append(Note(self.name, "sign_ignored", {"sign": unit}))
        return self._to_rows(values, "number", ~self.filled)

    def _dates(self) -> Column:
        found = dates.readings([text or "" for text in self.distinct.to_pylist()])
        orders = [self.choices.date_order] if self.choices.date_order else list(dates.ORDERS)
        unread = {order: self.filled & np.isnan(found[order]) for order in orders}
        fitting = [order for order in orders if not unread[order].any()]
        if not fitting:
            raise self._stray(min(unread.values(), key=np.sum), "dates")
        for other in fitting[1:]:
            differ = self.filled & (found[fitting[0]] != found[other])
            if differ.any():
                raise self._refusal(
                    f"has dates such as {self._example(differ)}, which can be read in more than one order. "
                    f"Set data.date_order to {' or '.join(fitting)}."
                )
        if len(fitting) == 1:
            self.notes.append(Note(self.name, "date_order", {"order": fitting[0]}))
        return self._to_rows(found[fitting[0]], "date", ~self.filled)

    def _na_is_a_code(self, others: Array) -> bool:
        """NA is Namibia or North America among other codes, and R's missing value anywhere else."""
        are_capitals = matches(self.distinct, "^[A-Z]{2,5}$")[others].all()
        return bool(are_capitals and not matches(self.distinct, "^(YES|TRUE|MALE)$").any())

    def _in_order(self, levels: set[str], missing: Array) -> list[str]:
        ordered = sorted(levels, key=alphabetical)
        if self.spellings.fits["."][~missing].all() and all(map(_is_bare_number, levels)):
            ordered.sort(key=float)
        return ordered

    def category(self) -> Column:
        missing = self.empty
        na = matches(self.distinct, "^NA$") & ~missing & ~self._among(self.choices.levels)
        if na.any():
            if self._na_is_a_code(others=~missing & ~na):
                self.notes.append(Note(self.name, "na_level", cells=int(self.counts[na].sum())))
            else:
                missing = missing | na
        texts = self._encoded.dictionary.to_pylist()
        if not self.choices.keep_padding:
            texts = list(map(tidy, texts))
        levels = self._in_order({text for text, gap in zip(texts, missing, strict=True) if not gap}, missing)
        index = {level: i for i, level in enumerate(levels)}
        positions = np.array([index.get(text, -1) for text in texts], dtype=np.int32)
        column = self._to_rows(positions, "category", missing)
        return Column(column.values.astype(np.int32), "category", tuple(levels), label=self.cells.label)
