"""Give each column that was read its type, its missing values and its levels."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from reportgen.data.notes import Note
from reportgen.data.options import Categorical, ColumnRules, Source
from reportgen.data.reading import Cells, Reading, tidy
from reportgen.data.typing.identifiers import may_quote, suspicion
from reportgen.data.typing.times import FIRST_DAY, LAST_DAY
from reportgen.errors import RefusedError, at, listed
from reportgen.formula.categories import by_level, labels_of, level_numbers, locate, spell, with_reference
from reportgen.frame import Column, fold, match
from reportgen.options import Scalar
from reportgen.stats.threads import each

if TYPE_CHECKING:
    from reportgen.data.typing.from_text import TextColumn


def _decimal_marks(texts: list["TextColumn"], plain: dict[str, Column], reading: Reading, source: Source) -> list[str]:
    """The marks that are still possible once every numeric column has had its say."""
    if source.decimal:
        return [source.decimal]
    shown = {marks[0] for text in texts if text.filled.any() and len(marks := text.marks()) == 1}
    if any((column.values != np.rint(column.values)).any() for column in plain.values()):
        shown.add(".")
    if not shown and reading.how.get("separator") != "semicolon":
        from reportgen.data.typing.numbers import matches

        # 1.234 is a decimal unless the file hints at another convention; 1,234 is never certain.
        if not any(matches(text.distinct, r"\d,\d").any() for text in texts if text.marks()):
            return ["."]
    return sorted(shown) if len(shown) == 1 else [".", ","]


def _type_text(
    reading: Reading, source: Source, rules: ColumnRules, codes: Collection[str]
) -> dict[str, Column | RefusedError]:
    from reportgen.data.typing.from_text import Choices, TextColumn

    texts = []
    for name, cells in reading.columns.items():
        if isinstance(cells, Cells):
            category = rules.categorical.get(name)
            choices = Choices(
                "category" if category else "number" if name in rules.numeric else None,
                tuple(map(spell, rules.missing_values.get(name, ()))),
                tuple(map(spell, category.levels or ())) if category else (),
                bool(category and category.keep_case),
                source.date_order,
            )
            texts.append(TextColumn(name, cells, choices))

    def attempt(texts: list[TextColumn]) -> dict[str, Column]:
        found = each(TextColumn.plain_numbers, texts, reading.rows)
        return {text.name: column for text, column in zip(texts, found, strict=True) if column}

    # Where the comma may be the decimal mark, a plain 1.234 needs the same care as any other spelling.
    plain = {} if source.decimal == "," or reading.how.get("separator") == "semicolon" else attempt(texts)
    rest = [text for text in texts if text.name not in plain]
    open_ = [text for text in rest if text.choices.force != "category"]
    each(TextColumn.marks, open_, reading.rows)
    if plain and not source.decimal and any(text.marks() == [","] for text in open_):
        plain, rest, open_ = {}, texts, [text for text in texts if text.choices.force != "category"]
    marks = _decimal_marks(open_, plain, reading, source)
    if marks == [","]:
        reading.how["decimal"] = "comma"
    typed: dict[str, Column | RefusedError] = dict(plain)
    for text in rest:
        try:
            typed[text.name] = text.typed(marks)
        except RefusedError as refusal:
            typed[text.name] = text.category() if text.name in codes else refusal
        reading.notes += text.notes
    return typed


def _listed_levels(column: Column, values: list[Scalar]) -> list[int]:
    """The levels that the values name. A label names every code that has it."""
    named = {int(position) for position in locate(column, values) if position >= 0}
    texts = {fold(value) for value in values if isinstance(value, str)}
    return sorted(named | {i for i, label in enumerate(labels_of(column)) if fold(label) in texts})


def _without(name: str, column: Column, values: list[Scalar], notes: list[Note]) -> Column:
    """The column with the spec's missing values made missing."""
    if column.kind == "category":
        gone = _listed_levels(column, values)
        cleaned = column.with_levels([level for i, level in enumerate(column.levels) if i not in gone])
        cleaned = replace(cleaned, values=np.where(np.isin(column.values, gone), np.int32(-1), cleaned.values))
    else:
        category = column.as_category()
        hit = np.isin(category.values, _listed_levels(category, values))
        hit |= np.isin(column.values, [value for value in values if not isinstance(value, str)])
        cleaned = replace(column, values=np.where(hit, np.nan, column.values))
    if count := int(cleaned.missing.sum() - column.missing.sum()):
        notes.append(Note(name, "missing_by_spec", {"values": list(map(spell, values))}, cells=count))
    return cleaned


def _may_quote(name: str, column: Column, texts: list[str]) -> bool:
    return suspicion(name, column) is None and all(may_quote(name, text) for text in texts)


def _merge_spellings(name: str, column: Column, notes: list[Note], *, quote: bool) -> Column:
    """Levels that differ only in case or padding become the commonest of their spellings."""
    groups = defaultdict(list)
    for i, level in enumerate(column.levels):
        groups[fold(level)].append(i)
    if len(groups) == len(column.levels):
        return column
    counts, target = column.counts(), np.full(len(column.levels) + 1, -1, dtype=np.int32)
    levels: list[str] = []
    merged: list[list[str]] = []
    for members in groups.values():
        target[members] = len(levels)
        levels.append(tidy(column.levels[max(members, key=lambda i: (counts[i], column.levels[i].istitle()))]))
        if len(members) > 1:
            merged.append([column.levels[i] for i in members])
    codes = column.codes and tuple(column.codes[members[0]] for members in groups.values())
    column = replace(column, values=target[column.values], levels=tuple(levels), codes=codes)
    quoted = None
    if quote and _may_quote(name, column, [spellings[0] for spellings in merged]):
        quoted = [" = ".join(f"'{text}'" for text in spellings) for spellings in merged]
    notes.append(Note(name, "merged", {"values": quoted}))
    return column


def _arranged(name: str, column: Column, options: Categorical, strict: bool) -> Column:
    if options.levels is not None:
        found = zip(locate(column, options.levels), options.levels, strict=True)
        levels = list(dict.fromkeys(column.levels[i] if i >= 0 else spell(level) for i, level in found))
        used = column.used_levels()
        others = [level for level, i in zip(used, match(used, levels), strict=True) if i < 0]
        if others and strict:
            raise RefusedError(f"Column '{name}' holds levels that are not listed: {listed(others)}.")
        column = replace(column.with_levels(levels + others), order_in_doubt=False)
    if options.reference is not None and (strict or locate(column, [options.reference])[0] >= 0):
        # The codes are fixed first, so that choosing a reference does not change as.numeric().
        codes = column.codes or level_numbers(column) or range(1, len(column.levels) + 1)
        column = with_reference(replace(column, codes=tuple(codes)), options.reference)
    return column


def settle(
    name: str, column: Column, rules: ColumnRules, notes: list[Note], *, strict: bool, quote: bool = True
) -> Column:
    """Apply the spec's word on one column. Unless `strict`, a file may lack listed levels or hold others.

    Without `quote`, the notes show none of the column's values.
    """
    if values := rules.missing_values.get(name):
        column = _without(name, column, values, notes)
    options = rules.categorical.get(name)
    if name in rules.numeric:
        if column.kind == "category":
            if (numbers := level_numbers(column)) is None:
                raise RefusedError(f"Column '{name}' has levels that are not numbers: {listed(column.levels, 5)}.")
            column = Column(by_level(column, numbers), label=column.label)
    elif options is not None:
        column = column.as_category()
    elif column.value_labels:
        present = np.unique(column.values[~column.missing]).tolist()
        labelled = [code for code in present if code in column.value_labels]
        if len(labelled) == len(present) and not set(present) <= {0, 1}:
            column = column.as_category()
        elif 0 < len(labelled) < len(present):
            quoted = None
            if quote and not suspicion(name, column):
                quoted = [f"{code:g} ('{column.value_labels[code]}')" for code in labelled]
            n_cells = int(np.isin(column.values, labelled).sum())
            notes.append(Note(name, "labelled_code", {"values": quoted}, cells=n_cells))
    if column.kind == "category" and not (options and options.keep_case):
        column = _merge_spellings(name, column, notes, quote=quote)
    with at("data", "categorical", name):
        return _arranged(name, column, options, strict) if options else column


def _bounded(name: str, column: Column, notes: list[Note]) -> Column:
    """An open end becomes the date that stands for one in other files, so that it has a year and can be shown."""
    if column.kind != "date" or not (count := int(np.isinf(column.values).sum())):
        return column
    notes.append(Note(name, "infinite_dates", cells=count))
    return replace(column, values=np.nan_to_num(column.values, nan=np.nan, posinf=LAST_DAY, neginf=FIRST_DAY))


def typed_columns(
    reading: Reading, source: Source, rules: ColumnRules, codes: Collection[str]
) -> dict[str, Column | RefusedError]:
    """Every column, or the reason that it cannot be read. `codes` are columns that only name things."""
    any_text = any(isinstance(column, Cells) for column in reading.columns.values())
    texts = _type_text(reading, source, rules, codes) if any_text else {}
    typed: dict[str, Column | RefusedError] = {}
    for name, column in reading.columns.items():
        if isinstance(column, Column):
            typed[name] = _bounded(name, column, reading.notes)
        else:
            typed[name] = column if isinstance(column, RefusedError) else texts[name]
    return typed
