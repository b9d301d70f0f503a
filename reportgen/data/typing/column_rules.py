"""Apply what the spec says of a typed column: its missing values, its type and its levels."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from reportgen.data.notes import Note
from reportgen.data.options import Categorical, ColumnRules
from reportgen.data.reading import tidy
from reportgen.data.typing.identifiers import may_quote, suspicion
from reportgen.errors import RefusedError, at, listed
from reportgen.formula.categories import by_level, labels_of, level_numbers, locate, spell, with_reference
from reportgen.frame import Column, fold, match
from reportgen.options import Scalar


def _listed_levels(column: Column, values: list[Scalar]) -> list[int]:
    """The levels that the values name. A label names every code that has it."""
    by_value = {int(position) for position in locate(column, values) if position >= 0}
    texts = {fold(value) for value in values if isinstance(value, str)}
    by_label = {i for i, label in enumerate(labels_of(column)) if fold(label) in texts}
    return sorted(by_value | by_label)


def _without_levels(column: Column, values: list[Scalar]) -> Column:
    gone = _listed_levels(column, values)
    kept = column.with_levels([level for i, level in enumerate(column.levels) if i not in gone])
    return replace(kept, values=np.where(np.isin(column.values, gone), np.int32(-1), kept.values))


def _without_values(column: Column, values: list[Scalar]) -> Column:
    category = column.as_category()
    is_named = np.isin(category.values, _listed_levels(category, values))
    is_equal = np.isin(column.values, [value for value in values if not isinstance(value, str)])
    return replace(column, values=np.where(is_named | is_equal, np.nan, column.values))


def _with_missing_values(name: str, column: Column, values: list[Scalar], notes: list[Note]) -> Column:
    cleaned = _without_levels(column, values) if column.kind == "category" else _without_values(column, values)
    if n_cells := int(cleaned.missing.sum() - column.missing.sum()):
        notes.append(Note(name, "missing_by_spec", {"values": list(map(spell, values))}, cells=n_cells))
    return cleaned


def _as_numbers(name: str, column: Column) -> Column:
    if column.kind != "category":
        return column
    numbers = level_numbers(column)
    if numbers is None:
        raise RefusedError(f"Column '{name}' has levels that are not numbers: {listed(column.levels, 5)}.")
    return Column(by_level(column, numbers), label=column.label)


def _by_value_labels(name: str, column: Column, notes: list[Note], *, quote: bool) -> Column:
    """A category where every value has a label. Labels on only some values may mark missing ones, so they are noted."""
    present = np.unique(column.values[~column.missing]).tolist()
    labelled = [code for code in present if code in column.value_labels]
    if len(labelled) == len(present):
        is_zero_one = set(present) <= {0, 1}
        return column if is_zero_one else column.as_category()
    if labelled:
        quoted = None
        if quote and not suspicion(name, column):
            quoted = [f"{code:g} ('{column.value_labels[code]}')" for code in labelled]
        n_cells = int(np.isin(column.values, labelled).sum())
        notes.append(Note(name, "labelled_code", {"values": quoted}, cells=n_cells))
    return column


def _merged(column: Column, groups: list[list[int]]) -> Column:
    """Each group of levels becomes one, under the commonest of its spellings."""
    counts = column.counts()
    new_positions = np.full(len(column.levels) + 1, -1, dtype=np.int32)  # the last is for a gap
    levels = []
    for position, members in enumerate(groups):
        new_positions[members] = position
        commonest = max(members, key=lambda i: (counts[i], column.levels[i].istitle()))
        levels.append(tidy(column.levels[commonest]))
    codes = column.codes and tuple(column.codes[members[0]] for members in groups)
    return replace(column, values=new_positions[column.values], levels=tuple(levels), codes=codes)


def _merge_spellings(name: str, column: Column, notes: list[Note], *, quote: bool) -> Column:
    """Levels that differ only in case or padding are one."""
    by_folded = defaultdict(list)
    for i, level in enumerate(column.levels):
        by_folded[fold(level)].append(i)
    spellings = [[column.levels[i] for i in members] for members in by_folded.values() if len(members) > 1]
    if not spellings:
        return column
    merged = _merged(column, list(by_folded.values()))
    quoted = None
    if quote and not suspicion(name, merged) and all(may_quote(name, texts[0]) for texts in spellings):
        quoted = [" = ".join(f"'{text}'" for text in texts) for texts in spellings]
    notes.append(Note(name, "merged", {"values": quoted}))
    return merged


def _in_listed_order(name: str, column: Column, stated: list[Scalar], *, strict: bool) -> Column:
    found = zip(locate(column, stated), stated, strict=True)
    levels = list(dict.fromkeys(column.levels[i] if i >= 0 else spell(level) for i, level in found))
    used = column.used_levels()
    unlisted = [level for level, i in zip(used, match(used, levels), strict=True) if i < 0]
    if unlisted and strict:
        raise RefusedError(f"Column '{name}' holds levels that are not listed: {listed(unlisted)}.")
    return replace(column.with_levels(levels + unlisted), order_in_doubt=False)


def _arranged(name: str, column: Column, options: Categorical, *, strict: bool) -> Column:
    if options.levels is not None:
        column = _in_listed_order(name, column, options.levels, strict=strict)
    if options.reference is not None and (strict or locate(column, [options.reference])[0] >= 0):
        # The codes are fixed first, so that choosing a reference does not change as.numeric().
        codes = column.codes or level_numbers(column) or range(1, len(column.levels) + 1)
        column = with_reference(replace(column, codes=tuple(codes)), options.reference)
    return column


def apply_rules(
    name: str, column: Column, rules: ColumnRules, notes: list[Note], *, strict: bool, quote: bool = True
) -> Column:
    """Unless `strict`, a file may lack listed levels or hold others.

    Without `quote`, the notes show none of the column's values.
    """
    if values := rules.missing_values.get(name):
        column = _with_missing_values(name, column, values, notes)
    options = rules.categorical.get(name)
    if name in rules.numeric:
        column = _as_numbers(name, column)
    elif options is not None:
        column = column.as_category()
    elif column.value_labels:
        column = _by_value_labels(name, column, notes, quote=quote)
    if column.kind == "category" and not (options and options.keep_case):
        column = _merge_spellings(name, column, notes, quote=quote)
    if options is None:
        return column
    with at("data", "categorical", name):
        return _arranged(name, column, options, strict=strict)
