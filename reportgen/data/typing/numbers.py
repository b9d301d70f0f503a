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
_UNIT = "[$€£¥₹%]"
_INFINITE = r"^[+-]?(?i:inf|infinity|∞)$"
MARKS = (".", ",")


def _pattern(mark: str) -> str:
    group = f"[{',' if mark == '.' else '.'}'’{_SPACES}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    return rf"^[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


def matches(text: Any, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(text, pattern).cast(pa.int8()), np.int8, 0).astype(bool)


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
            for pattern, replacement in (
                (f"[{_SPACES}]*{_UNIT}[{_SPACES}]*", ""),
                ("[−–]", "-"),
                (r"^\((.*)\)$", r"-\1"),
                (r"^([\d.,]+)-$", r"-\1"),
            ):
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
        found = (
            {sign for sign in _UNIT[1:-1] if matches(self.text, re.escape(sign))[among].any()}
            if signed.any()
            else set()
        )
        return found | ({""} if (among & ~signed & matches(self.text, "[1-9]")).any() else set())

    def values(self, mark: str, percent: bool) -> Array:
        """NaN where a text is no number under this mark."""
        digits = pc.replace_substring_regex(self.bare, rf"^\+|[^\d{mark}eE+-]", "")
        digits = pc.replace_substring(digits, ",", ".")
        if percent:  # moving the point is exact, where dividing by 100 is not
            digits = pc.replace_substring_regex(digits, r"^([^eE]*)$", r"\1e-2")
        finite = self.fits[mark] & ~self.infinite
        mask = pa.Array.from_buffers(
            pa.bool_(), len(digits), [None, pa.py_buffer(np.packbits(finite, bitorder="little"))]
        )
        values = np.full(len(digits), np.nan)
        values[finite] = to_numpy(digits.filter(mask).cast(pa.float64()), float, np.nan)
        if self.infinite.any():
            values[self.infinite] = np.where(matches(self.bare, "^-"), -np.inf, np.inf)[self.infinite]
        if percent:
            values[matches(self.bare, "[eE]")] /= 100  # these had an exponent of their own
        return values
