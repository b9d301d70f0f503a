"""Settle whether a parameter that spells a number is a number or text in SQLite.

SQLite converts it only for a column with a declared type. Anywhere else it takes every text to be greater than every
number, and says nothing. So a plain comparison is rewritten to follow the type of its other side, and any other use of
a text is tried both ways.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from sqlalchemy.exc import DBAPIError

from reportgen.data.readers.sql.comparisons import Use, uses
from reportgen.data.readers.sql.parameters import Parameters, as_number, how_to_cast, replaced
from reportgen.errors import RefusedError

Fetch = Callable[[str, Parameters], Sequence[Sequence[Any]]]
_MOST_TRIED = 5  # each doubles the number of runs
_EXTREME_TEXTS = ("\U0010ffff", "\x01")
_EXTREME_NUMBERS = (1e300, -1e300)


def settle(sql: str, parameters: Parameters, fetch: Fetch) -> tuple[str, Parameters]:
    """The query and the values to bind."""
    bound = dict(parameters)
    changes: dict[Use, str] = {}
    unclear = []
    for use in uses(sql, "sqlite"):
        value = parameters[use.name]
        if as_number(value) is None or use.needs_no_type:
            continue
        if use.compared_with and not _has_an_open_type(use.compared_with, parameters):
            bound[f"{use.name}__text"] = str(value)
            bound[f"{use.name}__number"] = _number(value)
            rewritten = {use: _following_the_other_side(use)}
            plan = _plan(replaced(sql, changes), bound, fetch)
            # Another plan means that an index is lost, and with it the order of the rows.
            if _plan(replaced(sql, changes | rewritten), bound, fetch) == plan:
                changes |= rewritten
                continue
            if _searches_a_typed_column(use, plan, fetch):
                continue
        if isinstance(value, str):
            unclear.append(use)

    names = {use: f"{use.name}__{i}" for i, use in enumerate(unclear)}
    sql = replaced(sql, changes | {use: f":{name}" for use, name in names.items()})

    def with_values(values: Sequence[Any]) -> Parameters:
        return bound | dict(zip(names.values(), values, strict=True))

    values = _by_trial(unclear, parameters, lambda values: fetch(sql, with_values(values)))
    return sql, with_values(values)


def _number(value: Any) -> int | float:
    number = as_number(value)
    return number if isinstance(number, int) else float(value)


def _has_an_open_type(operand: str, parameters: Parameters) -> bool:
    """The type of max(age, :floor) is not known before that of :floor is."""
    values = [parameters[use.name] for use in uses(operand, "sqlite") if not use.needs_no_type]
    return any(isinstance(value, str) and as_number(value) is not None for value in values)


def _following_the_other_side(use: Use) -> str:
    return f"(case typeof({use.compared_with}) when 'text' then :{use.name}__text else :{use.name}__number end)"


def name_as_written(column: str) -> str:
    """A column without an alias is named after its SQL, and the checksum holds that name."""
    return re.sub(r"(?s)\(case typeof\(.*?\) when 'text' then \? else \? end\)", "?", column)


def _plan(sql: str, values: Parameters, fetch: Fetch) -> list[str]:
    try:
        return [step[-1] for step in fetch(f"EXPLAIN QUERY PLAN {sql}", values)]
    except DBAPIError:  # if the fault is the query's own, running it will show that
        return []


def _searches_a_typed_column(use: Use, plan: list[str], fetch: Fetch) -> bool:
    """An index on an expression, or an automatic one, may serve an alias that only shares a column's name."""
    if any("<expr>" in step or "AUTOMATIC" in step for step in plan):
        return False
    name = str(use.compared_with).rpartition(".")[2].strip('"`[]')
    declared = """SELECT upper(field.type) FROM sqlite_master AS owner, pragma_table_info(owner.name) AS field
        WHERE owner.type = 'table' AND field.name = :name COLLATE NOCASE"""
    with suppress(DBAPIError):  # a virtual table whose module is not loaded
        types = {row[0] for row in fetch(declared, {"name": name})}
        return bool(types) and types.isdisjoint({"", "BLOB", "ANY"})
    return False


@dataclass(frozen=True)
class _Digest:
    """A query's answer in brief. A column that only repeats an extreme value has no hash."""

    n_rows: int
    hashes: list[int | None]

    def differs_from(self, other: "_Digest") -> bool:
        pairs = zip(self.hashes, other.hashes, strict=False)
        return self.n_rows != other.n_rows or any(None not in pair and pair[0] != pair[1] for pair in pairs)


def _digest(rows: Sequence[Sequence[Any]], spellings: Mapping[str, float]) -> _Digest:
    """A parameter that is only copied into the answer counts as the same in both its forms."""
    extremes = {*_EXTREME_TEXTS, *_EXTREME_NUMBERS}
    hashes = [
        hash(tuple(map(spellings.get, column, column))) if extremes.isdisjoint(column) else None
        for column in zip(*rows, strict=True)
    ]
    return _Digest(len(rows), hashes)


def _by_trial(
    unclear: list[Use], parameters: Parameters, fetch: Callable[[Sequence[Any]], Sequence[Sequence[Any]]]
) -> list[Any]:
    """A value for each use. It stays text unless its type changes the answer.

    A value of the wrong type is simply greater or less than all that it meets, so any other of that type gives the
    same answer. The right type is therefore the one whose value matters.
    """
    if len(unclear) > _MOST_TRIED:
        raise _unclear(unclear[0])
    values = [parameters[use.name] for use in unclear]
    numbers = [_number(value) for value in values]
    forms = [(str(number), number) for number in numbers]  # '7' for '007', so that the two differ in type alone

    @cache
    def digest(*tried: Any) -> _Digest:
        return _digest(fetch(tried), dict(forms))

    def changes_answer(tried: tuple[Any, ...], i: int, others: Sequence[Any]) -> bool:
        return any(digest(*tried).differs_from(digest(*tried[:i], other, *tried[i + 1 :])) for other in others)

    # As given, '03' can match a text that '3' does not, and so let another condition show its effect.
    choices = [dict.fromkeys([*form, value]) for form, value in zip(forms, values, strict=True)]
    for i, use in enumerate(unclear):
        # One condition with the wrong type can hide the effect of another, so every combination is looked at.
        trials = product(*choices[:i], [str(numbers[i])], *choices[i + 1 :])
        as_text = [tried for tried in trials if changes_answer(tried, i, [numbers[i]])]
        if not as_text:
            continue
        as_numbers = [(*tried[:i], numbers[i], *tried[i + 1 :]) for tried in as_text]
        text_matters = any(changes_answer(tried, i, _EXTREME_TEXTS) for tried in as_text)
        number_matters = any(changes_answer(tried, i, _EXTREME_NUMBERS) for tried in as_numbers)
        if text_matters == number_matters:
            raise _unclear(use)
        if number_matters:
            values[i] = numbers[i]
    return values


def _unclear(use: Use) -> RefusedError:
    return RefusedError(
        f"The query does not show whether :{use.name} is a number or text, and in SQLite the rows can depend on it. "
        + how_to_cast(use.name)
    )
