"""Numbers as people write them: either decimal mark, grouped digits, currency and percent signs."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Array
from reportgen.data.typing.values import to_numpy

_SPACES = " \u00a0\u202f\u2009"
_SIGNS = "$€£¥₹%"
_UNIT = f"[{_SIGNS}]"
_INFINITE = r"^[+-]?(?i:inf|infinity|∞)$"
MARKS = (".", ",")


_TO_BARE = (
    (f"[{_SPACES}]*{_UNIT}[{_SPACES}]*", ""),
    ("[−–]", "-"),
    (r"^\((.*)\)$", r"-\1"),  # an accountant's (5)
    (r"^([\d.,]+)-$", r"-\1"),  # and 5-
)


def _pattern(mark: str) -> str:
    other_mark = "," if mark == "." else "."
    gap = f"[{other_mark}'’{_SPACES}]"
    in_thousands = rf"[1-9]\d{{0,2}}(?:{gap}\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}}"
    whole = rf"(?:\d+|{in_thousands}|{in_lakhs})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


def matches(text: Any, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(text, pattern).cast(pa.int8()), np.int8, 0).astype(bool)


def _arrow_mask(mask: Array) -> Any:
    """Arrow's own conversion would import pandas."""
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits])


@dataclass(frozen=True)
class Spellings:
    """Distinct texts, stripped of their signs and units, and which decimal marks make each a number."""

    text: Any
    bare: Any
    fits: dict[str, Array]
    infinite: Array

    @classmethod
    def of(cls, text: Any) -> "Spellings":
        bare = text
        if matches(text, r"[^\d.,]").any():
            for pattern, replacement in _TO_BARE:
                bare = pc.replace_substring_regex(bare, pattern, replacement, max_replacements=1)
        infinite = matches(bare, _INFINITE)
        return cls(text, bare, {mark: matches(bare, _pattern(mark)) | infinite for mark in MARKS}, infinite)

    @property
    def numeric(self) -> Array:
        either: Array = self.fits["."] | self.fits[","]
        return either

    def units(self, among: Array) -> set[str]:
        """The currency and percent signs in use, with "" for numbers that have none."""
        signed = matches(self.text, _UNIT)
        found = set()
        if signed.any():
            found = {sign for sign in _SIGNS if matches(self.text, re.escape(sign))[among].any()}
        if (among & ~signed & matches(self.text, "[1-9]")).any():  # a zero needs no unit
            found.add("")
        return found

    def values(self, mark: str, percent: bool) -> Array:
        """NaN where a text is no number under this mark."""
        digits = pc.replace_substring_regex(self.bare, rf"^\+|[^\d{mark}eE+-]", "")
        digits = pc.replace_substring(digits, ",", ".")
        if percent:  # moving the point is exact, where dividing by 100 is not
            digits = pc.replace_substring_regex(digits, r"^([^eE]*)$", r"\1e-2")
        finite = self.fits[mark] & ~self.infinite
        values = np.full(len(digits), np.nan)
        values[finite] = to_numpy(digits.filter(_arrow_mask(finite)).cast(pa.float64()), float, np.nan)
        if self.infinite.any():
            values[self.infinite] = np.where(matches(self.bare, "^-"), -np.inf, np.inf)[self.infinite]
        if percent:
            values[matches(self.bare, "[eE]")] /= 100  # these had an exponent of their own
        return values
