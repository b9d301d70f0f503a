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


@dataclass(frozen=True)
class Choices:
    """What the spec says about one column."""

    force: Literal["category", "number"] | None = None
    missing: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    keep_padding: bool = False
    date_order: str | None = None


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
            self.cells.text[:100].cast(pa.float64())  # a failing cast is slow on a long column
            values = to_numpy(self.cells.text.cast(pa.float64()), float, np.nan)
        except pa.ArrowInvalid:
            return None
        whole = (values == np.rint(values)).all()
        if np.isnan(values).any() or (
            whole and (np.abs(values).max() >= 1e15 or matches(self.cells.text, r"^0\d").any())
        ):
            return None
        return Column(values, label=self.cells.label)

    @cached_property
    def _encoded(self) -> tuple[Any, Array]:
        encoded = pc.dictionary_encode(self.cells.text, null_encoding="encode")
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        return encoded.dictionary, to_numpy(encoded.indices, np.int32, -1)

    @cached_property
    def distinct(self) -> Any:
        return pc.utf8_trim_whitespace(self._encoded[0])

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self._encoded[1], minlength=len(self.distinct))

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

    def _example(self, which: Array) -> str:
        row = int(np.argmax(which[self._encoded[1]]))
        text = self.distinct[int(self._encoded[1][row])].as_py()
        shown = f"'{text}'" if may_quote(self.name, text) else "the value"
        return f"{shown} in data row {row + 1}"

    def _refusal(self, problem: str) -> RefusedError:
        return RefusedError(f"Column '{self.name}' {problem}")

    def _mostly(self, which: Array) -> bool:
        return bool(self.counts[which & self.filled].sum() > self.counts[self.filled].sum() / 2)

    def _spread(self, values: Array, kind: Any, missing: Array) -> Column:
        if (marked := missing & matches(self.distinct, ".")).any():
            quoted = [f"'{self.distinct[int(i)].as_py()}'" for i in np.flatnonzero(marked)]
            self.notes.append(
                Note(self.name, "missing_by_marker", {"values": quoted}, cells=int(self.counts[marked].sum()))
            )
        gap = -1 if kind == "category" else np.nan
        return Column(np.where(missing, gap, values)[self._encoded[1]], kind, label=self.cells.label)

    def typed(self, marks: list[str]) -> Column:
        """`marks` are the decimal marks that the spec and the other columns allow."""
        force = self.choices.force
        if force == "category":
            return self.category()
        if not self.filled.any():
            return self._spread(np.zeros(len(self.filled)), "number", ~self.filled)
        if matches(self.distinct, "(?i)^(true|false)$")[self.filled].all():
            return self._spread(matches(self.distinct, "(?i)^true$"), "logical", ~self.filled)
        if self._mostly(matches(self.distinct, dates.PATTERN)):
            return self._dates()
        only_numbers = self.spellings.numeric[self.filled].all()
        numeric = self.spellings.numeric & self.filled & ~self.spellings.infinite  # Inf is also a word, beside Ant
        if force is None and self._codes(numeric):
            return self.category()
        if force or only_numbers or self._mostly(numeric) or numeric.sum() > _FEW_CODES:
            return self._numbers(marks)
        if (with_units := matches(self.distinct, r"^-?[\d.,]+ ?[^\d\s.,-]+$")).sum() > 2 * _FEW_CODES:
            raise self._stray(with_units, "numbers with units")
        return self.category()

    def _codes(self, numeric: Array) -> bool:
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

    def _stray(self, which: Array, holds: str) -> RefusedError:
        return self._refusal(
            f"holds {holds}, but {self._example(which)} is not a valid one (cells like it: "
            f"{self.counts[which].sum():,}). "
            "Correct it, list it in data.missing_values if it means missing, or list the column in data.categorical."
        )

    def _numbers(self, allowed: list[str]) -> Column:
        spellings = self.spellings
        if (stray := self.filled & ~spellings.numeric).any():
            raise self._stray(stray, "numbers")
        units = spellings.units(self.filled)
        if len(units - {""}) > 1 or units == {"%", ""}:
            signed = self._example(matches(self.distinct, f"[{max(units)}]"))
            raise self._refusal(f"mixes units: {signed} has {max(units)}, and other cells do not. Use one unit.")
        marks = self.marks()
        if not marks or (len(allowed) == 1 and allowed[0] not in marks):
            mark = allowed[0] if len(allowed) == 1 else max(MARKS, key=lambda m: self.counts[spellings.fits[m]].sum())
            raise self._refusal(
                f"has {self._example(self.filled & ~spellings.fits[mark])}, which is no number with the decimal mark "
                f"'{mark}' that applies here. Correct it, or set data.decimal."
            )
        marks = [mark for mark in marks if mark in allowed] or marks
        values = [spellings.values(mark, "%" in units) for mark in marks]
        if len(values) > 1 and (differ := self.filled & (values[0] != values[1])).any():
            raise self._refusal(
                f"has {self._example(differ)}, where the mark could separate decimals or thousands. "
                "Set data.decimal to '.' or ','."
            )
        if "%" in units:
            self.notes.append(Note(self.name, "percentages"))
        elif sign := "".join(units):
            self.notes.append(Note(self.name, "sign_ignored", {"sign": sign}))
        return self._spread(values[0], "number", ~self.filled)

    def _dates(self) -> Column:
        found = dates.readings([text or "" for text in self.distinct.to_pylist()])
        orders = [self.choices.date_order] if self.choices.date_order else list(dates.ORDERS)
        unread = {order: self.filled & np.isnan(found[order]) for order in orders}
        if not (fitting := [order for order in orders if not unread[order].any()]):
            raise self._stray(min(unread.values(), key=np.sum), "dates")
        for other in fitting[1:]:
            if (differ := self.filled & (found[fitting[0]] != found[other])).any():
                raise self._refusal(
                    f"has dates such as {self._example(differ)}, which can be read in more than one order. "
                    f"Set data.date_order to {' or '.join(fitting)}."
                )
        if len(fitting) == 1:
            self.notes.append(Note(self.name, "date_order", {"order": fitting[0]}))
        return self._spread(found[fitting[0]], "date", ~self.filled)

    def category(self) -> Column:
        missing, na = self.empty, matches(self.distinct, "^NA$") & ~self.empty & ~self._among(self.choices.levels)
        if na.any():
            # NA is Namibia or North America among other codes, and R's missing value anywhere else.
            others = ~missing & ~na
            if (
                matches(self.distinct, "^[A-Z]{2,5}$")[others].all()
                and not matches(self.distinct, "^(YES|TRUE|MALE)$").any()
            ):
                self.notes.append(Note(self.name, "na_level", cells=int(self.counts[na].sum())))
            else:
                missing = missing | na
        raw = self._encoded[0].to_pylist()
        texts = [text if self.choices.keep_padding else tidy(text) for text in raw]
        levels = sorted({text for text, gap in zip(texts, missing, strict=True) if not gap}, key=alphabetical)
        if self.spellings.fits["."][~missing].all() and all(
            level.lstrip("-").replace(".", "", 1).isdecimal() for level in levels
        ):
            levels.sort(key=float)
        index = {level: i for i, level in enumerate(levels)}
        column = self._spread(np.array([index.get(text, -1) for text in texts], dtype=np.int32), "category", missing)
        return Column(column.values.astype(np.int32), "category", tuple(levels), label=self.cells.label)
