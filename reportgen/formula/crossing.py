"""interaction(): one category for each combination of others."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen import limits
from reportgen.formula.categories import renumbered, respelt
from reportgen.formula.scope import Arguments
from reportgen.formula.syntax import Call, Literal, show
from reportgen.frame import Column


def _crossed(left: Column, right: Column, separator: str, *, drop: bool, left_slowest: bool) -> Column:
    slow, fast = (left, right) if left_slowest else (right, left)
    width = len(fast.levels)
    pairs = np.where(slow.missing | fast.missing, -1, slow.values.astype(np.int64) * width + fast.values)
    count = width * len(slow.levels)
    kept = np.unique(pairs[pairs >= 0]) if drop or count > limits.LEVELS else np.arange(count)
    texts = []
    for pair in kept:
        parts = [slow.levels[pair // width], fast.levels[pair % width]]
        texts.append(separator.join(parts if left_slowest else parts[::-1]))
    # As in R, combinations that are spelt alike are one level.
    position = {text: i for i, text in enumerate(dict.fromkeys(texts))}
    of_pair = np.array([*(position[text] for text in texts), -1], dtype=np.int32)
    return Column(of_pair[np.where(pairs < 0, -1, np.searchsorted(kept, pairs))], "category", tuple(position))


def _factors(arguments: Arguments) -> list[Column]:
    """Each is spelt as it was in training, so that TRUE in one file meets 1 in another."""
    scope = arguments.scope
    key = show(arguments.call)
    columns = [arguments.evaluate(node) for node in arguments.rest]
    if key in scope.state:
        return [respelt(column, levels) for column, levels in zip(columns, scope.state[key], strict=True)]
    factors = [column.as_category() for column in columns]
    if scope.weights is not None:
        scope.state[key] = [list(factor.used_levels()) for factor in factors]
    return factors


def interaction(arguments: Arguments) -> Column:
    if not arguments.rest:
        raise arguments.refusal("give at least one column.")
    separator = arguments.constants("sep") or ["."]
    if len(separator) != 1 or not isinstance(separator[0], str):
        raise arguments.refusal("'sep' must be text in quotes.")
    drop = arguments.flag("drop", default=False)
    left_slowest = arguments.flag("lex.order", default=False)
    *others, result = _factors(arguments)
    for factor in reversed(others):
        result = _crossed(factor, result, separator[0], drop=drop, left_slowest=left_slowest)
    return renumbered(replace(result, label=None))


def readings(call: Call, level: str) -> Iterator[list[str]]:
    """Each way to part a level of interaction() into one level for each of its factors."""
    given = dict(zip(call.keywords, call.arguments, strict=True)).get("sep", Literal("."))
    if not (isinstance(given, Literal) and isinstance(given.value, str) and given.value):
        return
    pieces = level.split(given.value)
    for cuts in itertools.combinations(range(1, len(pieces)), call.keywords.count(None) - 1):
        yield [given.value.join(pieces[start:end]) for start, end in itertools.pairwise([0, *cuts, len(pieces)])]
