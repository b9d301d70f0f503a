"""The lines that programs and people put around a table: rules, titles and remarks."""

import itertools
import re
from collections.abc import Sequence

from reportgen.data.readers import totals
from reportgen.data.readers.row_shape import RowShape, TextRow
from reportgen.data.reading import Reading
from reportgen.errors import RefusedError
from reportgen.frame import fold

FOOTER_SEARCH = 50  # rows

_RULE = re.compile(r"[\s|+:=-]*[-=]{2}[\s|+:=-]*|```")
_WORD = re.compile(r"[^\W\d_]{3}|^[Nn] ?=")
_WORDED_AS_REMARK = re.compile(
    r"(?i)^([(\[#*|]|--|sql>|n ?=)|:(\s|$)"
    r"|\b(rows?|records?|totals?|end|eof|trailer|source|notes?|exported|generated)\b"
)
_STATED_ROWS = re.compile(r"(?i)\(?(\d[\d, ]*) (rows?|row\(s\))( affected| selected| in set\b.*)?[.)]?")


def is_rule(row: TextRow) -> bool:
    """Such as the dashes that a query tool puts under the header."""
    return _RULE.fullmatch("".join(row)) is not None


def _stated_rows(row: TextRow) -> int | None:
    """The number in "(1,400 rows affected)", which a separator may have split."""
    found = _STATED_ROWS.fullmatch(" ".join(row).strip())
    return int(re.sub(r"\D", "", found[1])) if found else None


def _could_be_remark(row: TextRow, shape: RowShape) -> bool:
    """Words that are too few to be a row, and do not begin like one, as the last line of a file cut short does."""
    filled = [i for i, cell in enumerate(row) if cell]
    most_filled = 2 if shape.width > 3 else 1
    is_sparse = len(row) < shape.width or len(filled) <= most_filled
    agreement = shape.agreement(row)
    begins_like_a_row = filled[0] < shape.width and agreement[filled[0]]
    if _WORDED_AS_REMARK.search(row[0]) and agreement[0] is False:  # a sentence that its commas have split
        is_sparse = is_sparse or agreement.count(False) > agreement.count(True) + 1
    return is_sparse and not begins_like_a_row and _WORD.search(" ".join(row)) is not None


def is_remark(row: TextRow, shape: RowShape) -> bool:
    filled = [i for i, cell in enumerate(row) if cell]
    if not filled or not _could_be_remark(row, shape):
        return False
    first = row[filled[0]]
    is_alone = len(filled) == 1 or len(row) < shape.width
    return _WORDED_AS_REMARK.search(first) is not None or (is_alone and shape.is_word_among_figures(filled[0], first))


def footer_length(last_rows: Sequence[TextRow], shape: RowShape) -> int:
    """How many of a table's last rows are a footer, with the empty rows around it."""

    def opens_footer(row: TextRow) -> bool:
        is_summary = _stated_rows(row) is not None or totals.is_plain_total(row, last_rows, shape)
        return not any(row) or is_rule(row) or is_summary or is_remark(row, shape)

    start = len(last_rows)
    for number in reversed(range(len(last_rows))):
        if opens_footer(last_rows[number]):
            start = number
        elif not _could_be_remark(last_rows[number], shape):
            break
    footer = last_rows[start:]
    return len(footer) if any(map(any, footer)) else 0


def title_length(first_rows: Sequence[TextRow], shape: RowShape, columns: Sequence[str]) -> int:
    """How many rows stand above the data, in a table whose `columns` the spec names."""
    names = [fold(name) for name in columns]

    def is_above(row: TextRow) -> bool:
        is_header = [fold(cell) for cell in row if cell] == names
        return not any(row) or is_header or is_rule(row) or is_remark(row, shape)

    return len(list(itertools.takewhile(is_above, first_rows)))


def account_for_footer(reading: Reading, footer: Sequence[TextRow]) -> None:
    """Say what was left out, and hold the table to a count such as "(400 rows affected)"."""
    if lines := sum(map(any, footer)):
        reading.how["footer"] = "1 line left out" if lines == 1 else f"{lines} lines left out"
    counts = [count for row in footer if (count := _stated_rows(row)) is not None]
    if counts and reading.n_rows < min(counts):
        raise RefusedError(
            f"The footer counts {min(counts):,} rows, but the table has {reading.n_rows:,}. Export it again, or remove "
            "the footer if the other rows were taken out on purpose."
        )
