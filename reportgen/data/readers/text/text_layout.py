"""How a text table is laid out: its separator, its header and where its rows begin."""

import contextlib
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.data.options import Source
from reportgen.data.readers.margins import is_rule
from reportgen.data.reading import HEADER_SEARCH, Wanted

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_MARKS = [separator for separator in SEPARATORS if separator != " "]


def _keeps_to(starts: Sequence[int], line: str) -> bool:
    return not any(line[start - 1 : start].strip() for start in starts[1:])


@dataclass(frozen=True)
class Layout:
    separator: str
    quoted: bool | None  # as in the spec
    is_padded: bool = True  # spaces after a separator are skipped
    starts: tuple[int, ...] = ()  # where each column begins, in a table of fixed widths

    @property
    def has_quotes(self) -> bool:
        return self.quoted is not False and not self.starts

    @property
    def trusts_quotes(self) -> bool:
        return self.quoted is True

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The cells of each row, which may take more than one line."""
        if self.starts:
            return map(self._cut, lines)
        if self.separator == " " and self.is_padded:
            lines = (line.expandtabs().strip() + "\n" for line in lines)
        quote = '"' if self.has_quotes else None
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_padded, quotechar=quote)

    def _cut(self, line: str) -> list[str]:
        if not line.strip() or not _keeps_to(self.starts, line):
            return [line.strip()]
        return [line[start:end].strip() for start, end in itertools.pairwise([*self.starts, len(line)])]

    def sample(self, lines: Iterable[str]) -> list[list[str]]:
        """Rows without their padding, up to any value that is too long for the csv module."""
        rows = []
        with contextlib.suppress(csv.Error):
            for row in self.rows(lines):
                rows.append([cell.strip() for cell in row])
        return rows

    def cells(self, line: str) -> list[str]:
        return next(iter(self.sample([line])), [])


def _best_header(layouts: Sequence[Layout], lines: Sequence[str], source: Source, wanted: Wanted) -> tuple[Layout, int]:
    """The first line that gives most of the spec's columns, split most finely."""
    numbers = [source.header_row - 1] if source.header_row else range(min(len(lines), HEADER_SEARCH))

    def merit(choice: tuple[Layout, int]) -> tuple[int, int, int]:
        layout, number = choice
        cells = layout.cells(lines[number])
        held = wanted.held_by(cells)
        width = sum(map(bool, cells))
        if held and width > 1:
            return held, -number, width
        return 0, width, -number

    return max(itertools.product(layouts, numbers), key=merit)


def find_header(lines: Sequence[str], source: Source, wanted: Wanted) -> tuple[Layout, int]:
    """The layout, and the index of the header's line."""
    layouts = [Layout(separator, source.quoted) for separator in source.separator or _MARKS]
    layout, number = _best_header(layouts, lines, source, wanted)
    cells = layout.cells(lines[number])
    held = wanted.held_by(cells)
    if source.separator or held == len(wanted.required):
        return layout, number
    # Spaces come last, because a title can name the columns too.
    spaced, spaced_number = _best_header([Layout(" ", source.quoted)], lines, source, wanted)
    spaced_held = wanted.held_by(spaced.cells(lines[spaced_number]))
    rows_are_split = sum(len(layout.cells(line)) > 1 for line in lines) > len(lines) / 2
    if spaced_held > held or (not held and not rows_are_split):
        return spaced, spaced_number
    return layout, number


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_without_header(lines: Sequence[str], source: Source, width: int) -> Layout:
    """The layout under which the rows come nearest to `width` values. Commas are tried late: they can be decimal."""

    def merit(layout: Layout) -> tuple[bool, int]:
        rows = [layout.cells(line) for line in lines]
        found = usual_width(rows)
        while found > width and not any(any(row[found - 1 :]) for row in rows):
            found -= 1
        return found == width, -abs(found - width)

    return max((Layout(separator, source.quoted) for separator in source.separator or "\t;|, "), key=merit)


def _column_starts(lines: Sequence[str]) -> tuple[int, ...]:
    """Where the dashes under a header begin, if the rows keep to those columns."""
    if len(lines) < 2 or not is_rule([lines[1]]):
        return ()
    starts = (0, *(gap.end() for gap in re.finditer(r"(?<=[-=]) +(?=[-=])", lines[1])))
    rows = list(itertools.takewhile(str.strip, lines))
    aligned = sum(_keeps_to(starts, row) for row in rows)
    return starts if len(starts) > 1 and aligned >= len(rows) - 1 else ()  # the last may be a footer


def _evenness(rows: Sequence[Sequence[str]]) -> int:
    """How many rows have the usual number of values."""
    width = usual_width(rows)
    return sum(len(row) == width for row in rows)


def _has_single_spaces(layout: Layout, lines: Sequence[str]) -> bool:
    """R separates values by one space each, so that two in a row stand for an empty cell and not for padding."""
    if any("\t" in line for line in lines):
        return False
    single = replace(layout, is_padded=False).sample(lines)
    if all(map(all, single)):
        return True
    return _evenness(single[1:]) > _evenness(layout.sample(lines)[1:])


def with_padding(layout: Layout, lines: Sequence[str]) -> Layout:
    """Settle the padding from a table's first lines, which begin with its header if it has one."""
    if layout.separator != " ":
        return replace(layout, is_padded=any(f'{layout.separator} "' in line for line in lines))
    if starts := _column_starts(lines):
        return replace(layout, starts=starts)
    return replace(layout, is_padded=not _has_single_spaces(layout, lines))
