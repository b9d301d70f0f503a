"""Type a table's columns of text together, because they share one decimal mark."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from reportgen.data.options import ColumnRules, Source
from reportgen.data.reading import Cells, Reading
from reportgen.data.typing.from_text import Choices, ForcedKind, TextColumn
from reportgen.data.typing.numbers import MARKS, matches
from reportgen.errors import RefusedError
from reportgen.formula.categories import spell
from reportgen.frame import Column
from reportgen.stats.threads import each


def _forced_kind(name: str, rules: ColumnRules) -> ForcedKind | None:
    if name in rules.categorical:
        return "category"
    return "number" if name in rules.numeric else None


def _choices(name: str, source: Source, rules: ColumnRules) -> Choices:
    category = rules.categorical.get(name)
    return Choices(
        force=_forced_kind(name, rules),
        missing=tuple(map(spell, rules.missing_values.get(name, ()))),
        levels=tuple(map(spell, category.levels or ())) if category else (),
        keep_padding=bool(category and category.keep_case),
        date_order=source.date_order,
    )


def _plain_numbers(texts: Sequence[TextColumn], reading: Reading, source: Source) -> dict[str, Column]:
    """Where the comma may be the decimal mark, a plain 1.234 needs the same care as any other spelling."""
    if source.decimal == "," or reading.separator == ";":
        return {}
    found = each(TextColumn.plain_numbers, texts, reading.n_rows)
    return {text.name: column for text, column in zip(texts, found, strict=True) if column}


def _undecided(texts: Sequence[TextColumn], plain: Collection[str]) -> list[TextColumn]:
    """The columns that may yet turn out to be numbers."""
    return [text for text in texts if text.name not in plain and text.choices.force != "category"]


def _decimal_marks(texts: Sequence[TextColumn], plain: Mapping[str, Column], reading: Reading) -> list[str]:
    """The marks that are still possible once every numeric column has had its say."""
    proven = set()
    for text in texts:
        marks = text.marks()
        if text.filled.any() and len(marks) == 1:
            proven.add(marks[0])
    if any((column.values != np.rint(column.values)).any() for column in plain.values()):
        proven.add(".")
    if len(proven) == 1:
        return list(proven)
    if proven or reading.separator == ";":
        return list(MARKS)
    # 1.234 is a decimal unless the file hints at another convention; 1,234 is never certain.
    has_commas = any(matches(text.distinct, r"\d,\d").any() for text in texts if text.marks())
    return list(MARKS) if has_commas else ["."]


def typed_texts(
    reading: Reading, source: Source, rules: ColumnRules, codes: Collection[str]
) -> dict[str, Column | RefusedError]:
    """`codes` are columns that only name things, and so are never refused."""
    texts = [
        TextColumn(name, cells, _choices(name, source, rules))
        for name, cells in reading.columns.items()
        if isinstance(cells, Cells)
    ]
    plain = _plain_numbers(texts, reading, source)
    own_marks = each(TextColumn.marks, _undecided(texts, plain), reading.n_rows)
    if not source.decimal and [","] in own_marks:
        plain = {}
    marks: list[str] = [source.decimal] if source.decimal else _decimal_marks(_undecided(texts, plain), plain, reading)
    if marks == [","]:
        reading.how["decimal"] = "comma"
    typed: dict[str, Column | RefusedError] = dict(plain)
    for text in texts:
        if text.name in plain:
            continue
        try:
            typed[text.name] = text.typed(marks)
        except RefusedError as refusal:
            typed[text.name] = text.category() if text.name in codes else refusal
        reading.notes += text.notes
    return typed
