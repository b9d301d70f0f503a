"""What every reader is asked for, and what it returns."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen.data.notes import Note
from reportgen.data.typing.times import Instants
from reportgen.errors import RefusedError, listed, suggest
from reportgen.formula.date_uses import DateUses
from reportgen.frame import Column, fold

HEADER_SEARCH = 200  # rows
_NUMBER = re.compile(r"-?[\d.,]+")


class MissingColumnError(RefusedError):
    def __init__(self, name: str, header: Iterable[str]) -> None:
        names = [cell for cell in header if cell]
        advice = suggest(name, names)
        n_numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in names)
        if n_numbers > len(names) / 5:
            advice += " If the file has no header, name its columns in data.columns."
        super().__init__(f"The data has no column '{name}'. {advice}")
        self.name = name


class OpenChoiceError(RefusedError):
    """The source can be read once the spec sets `option`. `plain_choice` takes the file at its face."""

    def __init__(self, message: str, option: str, plain_choice: str) -> None:
        super().__init__(message)
        self.option = option
        self.plain_choice = plain_choice


def tidy(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").split())


def _places(name: str, names: Sequence[str]) -> list[int]:
    return [i for i, other in enumerate(names) if other == name]


@dataclass(frozen=True)
class Wanted:
    """The columns that the spec uses. They also tell a reader which sheet, row and separator are the right ones."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    everything: bool = False
    dates: DateUses | None = None

    def held_by(self, cells: Iterable[object]) -> int:
        """How well a row would serve as the header."""
        present = {fold(tidy(cell)) for cell in cells}
        return sum(fold(name) in present for name in self.required)

    def positions(self, header: Sequence[object]) -> dict[str, int]:
        """Where each wanted column is, under the name that the spec uses for it, in the file's order."""
        names = [tidy(cell) for cell in header]
        folded = [fold(name) for name in names]
        asked = [*self.required, *self.optional]
        found: dict[str, int] = {}
        for name in [*asked, *names] if self.everything else asked:
            if not name:
                continue
            places = _places(tidy(name), names) or _places(fold(name), folded)
            if name not in asked and places[0] in found.values():
                continue
            if len(places) > 1:
                raise RefusedError(
                    f"More than one column could be '{name}' (columns {listed(i + 1 for i in places)}: "
                    f"{listed(names[i] for i in places)}). Give each its own name."
                )
            if places:
                found[name] = places[0]
            elif name in self.required:
                raise MissingColumnError(name, names)
        return dict(sorted(found.items(), key=lambda item: item[1]))


@dataclass(frozen=True)
class Cells:
    """A column of text whose type is still open. `declared` says that its format could have stored numbers."""

    text: Any  # a pyarrow array of strings
    declared: bool = False
    label: str | None = None


# A reader leaves a refusal in place of a column that it cannot read, because the column may not be needed.
Read = Column | Cells | Instants | RefusedError


@dataclass
class Reading:
    """`how` is for people: it says in words how the source was read."""

    columns: dict[str, Read]
    n_rows: int
    header: list[str]
    how: dict[str, str]
    notes: list[Note] = field(default_factory=list)
    serial_origin: datetime.date | None = None  # day 0 of a workbook
    separator: str | None = None  # of a text file
