"""The one place where a value becomes text."""

import math
import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

ABSENT = "—"
MINUS = "−"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def _stand_in(found: re.Match[str]) -> str:
    return " " if found[0].isspace() else found[0].encode("unicode_escape").decode()


def printable(text: str) -> str:
    """A control character is spelt out, as in \\x1b, so that texts which differ only in one can be told apart.

    Tabs and new lines stay, and other kinds of break become a space.
    """
    return _UNPRINTABLE.sub(_stand_in, text)


def utf8(text: str) -> bytes:
    """For JSON, which can hold what UTF-8 cannot: half of a surrogate pair, as in a file name of another encoding."""
    return text.encode(errors="backslashreplace")


def is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _fixed(value: float, decimals: int) -> str:
    if abs(value) >= 1e12:
        return _significant(value, 3)
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def _significant(value: float, digits: int) -> str:
    if value == 0:
        return "0"
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    power = int(exponent)
    if -5 < power < 12:
        return _fixed(value, max(digits - 1 - power, 0))
    return f"{mantissa}e{power}".replace("-", MINUS)  # the font has no raised minus


def _percent(value: float) -> str:
    size = abs(1 - value) if 0.9995 <= value <= 1 else abs(value)
    if 0 < size < 1e-5:
        return "<0.001%" if abs(value) < 0.5 else ">99.999%"
    if size >= 0.01 or size == 0:
        decimals = 1
    elif size >= 0.001:
        decimals = 2
    else:
        decimals = 3
    return _fixed(100 * value, decimals) + "%"


def _short(value: float) -> str:
    """Without trailing zeros: for a number that someone chose, or a value in the data."""
    digits, e, power = _significant(value, 6).partition("e")
    if "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    return digits + e + power


def _p(value: float) -> str:
    if value < 0.001:
        return "<0.001"
    if 0.9995 <= value < 1:
        return ">0.999"
    return _fixed(value, 3)


def _magnitude(value: float, decimals: int) -> str:
    """A size that is never negative. It is not rounded to zero, which would claim too much."""
    step = 10.0**-decimals
    return f"<{_fixed(step, decimals)}" if 0 <= value < step / 2 else _fixed(value, decimals)


def join(items: Iterable[Any], most: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


@dataclass(frozen=True)
class Formats(string.Formatter):
    """Styles: text, count, rows, events, whole, p, p=, percent, share, ratio and short; and with a digit, f for
    decimals, m for the decimals of a magnitude, and s for significant digits.

    A count under `min_cell` is never shown. A tuple is an interval, or an estimate followed by its interval.
    """

    min_cell: int = 0

    def __call__(self, value: Any, style: str = "s3") -> str:
        if isinstance(value, tuple):
            *estimate, low, high = value
            style = self.telling_apart(low, high, style)
            interval = self._limits(low, high, style)
            if not estimate:
                return interval or ABSENT
            return self(estimate[0], style) + (f" ({interval})" if interval else "")
        if is_absent(value):
            return ABSENT
        if isinstance(value, str) or style == "text":
            return str(value)
        return self._number(value, style)

    def _limits(self, low: Any, high: Any, style: str) -> str:
        if is_absent(low) and is_absent(high):
            return ""
        if low == 0 and style[0] == "m":  # a magnitude's limit, unlike its estimate, can be exactly zero
            return f"0 to {self(high, style)}"
        return f"{self(low, style)} to {self(high, style)}"

    def telling_apart(self, low: Any, high: Any, style: str) -> str:
        """The style, or a finer one where an interval would seem to have no width."""
        if is_absent(low) or is_absent(high) or low == high:
            return style
        if style in ("ratio", "s2"):
            finer = ["s3", "s4", "s5", "s6"]
        elif style[0] == "f":
            finer = [*(f"f{int(style[1:]) + more}" for more in range(1, 4)), "s2"]
        else:
            return style
        return next((each for each in (style, *finer) if self(low, each) != self(high, each)), style)

    def counted(self, count: float, noun: str, plural: str | None = None) -> str:
        """A number of things that are not people, so `min_cell` does not apply: 1 group, 3 groups."""
        return f"1 {noun}" if count == 1 else f"{self(count, 'whole')} {plural or noun + 's'}"

    def _number(self, value: float, style: str) -> str:
        match style:
            case "count" if 0 < value < self.min_cell:
                return f"<{self.min_cell}"
            case "count" | "whole":
                return _fixed(value, 0)
            case "rows" | "events":
                count = self._number(value, "count")
                return f"1 {style.removesuffix('s')}" if count == "1" else f"{count} {style}"
            case "p":
                return _p(value)
            case "p=":
                text = _p(value)
                return f"p\u00a0{text[0]}\u00a0{text[1:]}" if text[0] in "<>" else f"p\u00a0=\u00a0{text}"
            case "percent":
                return _percent(value)
            case "share":
                return _short(100 * value) + "%"
            case "ratio":
                return _fixed(value, 2) if 0.1 <= value < 100 else _significant(value, 2)
            case "short":
                return _short(value)
        return {"f": _fixed, "m": _magnitude, "s": _significant}[style[0]](value, int(style[1:]))

    def format_field(self, value: Any, format_spec: str) -> str:
        return self(value, format_spec or "text")
