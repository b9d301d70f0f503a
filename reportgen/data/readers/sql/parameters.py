"""Make a parameter a number where the query compares it with one, and text where it compares it with text.

A variable always gives text, and only the query can tell whether 202603 is a number or a code. Most engines settle that
themselves. DuckDB rounds '17.5' to compare it with whole numbers, and PostgreSQL refuses to. SQLite has its own module.
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import chain, combinations, islice
from typing import Any

from reportgen.data.readers.sql.comparisons import Use, uses

Parameters = Mapping[str, Any]
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_LARGEST_INTEGER = 2**63 - 1
# Each is valid only for the kind of value that the engine does not compare rightly with text.
_PROBES = {"duckdb": "abs({})", "postgresql": "(({}) & 1)"}
_MOST_PLANS = 256


def as_number(value: Any) -> int | Decimal | None:
    text = str(value).strip()
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    is_integer = re.fullmatch(r"[-+]?\d+", text) and abs(number) <= _LARGEST_INTEGER
    return int(number) if is_integer else number


def replaced(sql: str, changes: Mapping[Use, str]) -> str:
    for use in sorted(changes, key=lambda use: use.token.start, reverse=True):
        sql = sql[: use.token.start] + changes[use] + sql[use.token.end :]
    return sql


def how_to_cast(name: str) -> str:
    return f"Write cast(:{name} as numeric) for a number, or cast(:{name} as text) for text."


def settle(
    sql: str, parameters: Parameters, dialect: str, can_plan: Callable[[str, Parameters], bool]
) -> tuple[str, Parameters]:
    """The query and the values to bind. `can_plan` says whether the engine accepts a query. None is run."""
    bound = dict(parameters)
    changes: dict[Use, str] = {}
    undecided = []
    for use in uses(sql, dialect):
        value = parameters[use.name]
        number = as_number(value)
        if use.tested_for_null and dialect == "postgresql":  # which finds no type for it there
            bound[f"{use.name}__tested"] = value
            changes[use] = f"cast(:{use.name}__tested as text)"
        elif number is not None:
            bound[f"{use.name}__converted"] = number if isinstance(value, str) else str(value)
            undecided.append(use)

    def is_valid(more_changes: Mapping[Use, str]) -> bool:
        return can_plan(replaced(sql, changes | dict(more_changes)), bound)

    texts = [use for use in undecided if isinstance(parameters[use.name], str)]
    # MySQL takes no text as a LIMIT, and DuckDB does no arithmetic with it.
    changes |= _converted([use for use in texts if use.counts_rows or (use.in_arithmetic and dialect == "duckdb")])
    if dialect in _PROBES:
        fractions = [use for use in texts if use.compared_with and isinstance(as_number(parameters[use.name]), Decimal)]
        blanked = dict.fromkeys(fractions, "null")
        for use in fractions:
            if is_valid(blanked | {use: _PROBES[dialect].format(use.compared_with)}):
                changes |= _converted([use])
        if dialect == "duckdb":  # which would turn a column of codes into numbers
            for use in undecided:
                if use not in texts and use.compared_with and is_valid({use: f"lower({use.compared_with})"}):
                    changes |= _converted([use])
        changes |= _fewest_conversions([use for use in undecided if use not in changes], is_valid)
    return replaced(sql, changes), bound


def _converted(chosen: list[Use]) -> dict[Use, str]:
    return {use: f":{use.name}__converted" for use in chosen}


def _fewest_conversions(undecided: list[Use], is_valid: Callable[[Mapping[Use, str]], bool]) -> dict[Use, str]:
    """Those with which the engine accepts the query. If there are none, its own error will say why."""
    if not undecided:
        return {}
    choices = chain.from_iterable(combinations(undecided, size) for size in range(len(undecided) + 1))
    for chosen in islice(choices, _MOST_PLANS):
        changes = _converted(list(chosen))
        if is_valid(changes):
            return changes
    return {}
