"""Numbers that an author quotes in their own text, such as [[auc sample=holdout]], so that they never go stale.

The author names tables and columns as results.json does, so only what is published can be quoted.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.errors import RefusedError, SpecKey, listed, suggest
from reportgen.results.metrics import METRICS, is_undeclared_test, measured, under_own_link
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Count, Row
from reportgen.results.tables.conclusions import Quote, Review
from reportgen.study.options import PRIMARY

QUOTE = re.compile(r"\[\[([A-Za-z][^\n]*?)\]\](?!\])")


@dataclass(frozen=True)
class _Request:
    """NAME.COLUMN key=value ..., where the name is a measure's or a table's."""

    name: str
    column: str
    model: str
    picks: dict[str, str]

    @property
    def is_of_measure(self) -> bool:
        """A name that is both means the table where a column follows it."""
        return self.name in METRICS and not (self.column and METRICS[self.name].table.table == self.name)


def _parse(reference: str) -> _Request:
    try:
        what, *pairs = shlex.split(reference)
        picks = dict(pair.split("=", 1) for pair in pairs)
    except ValueError:
        raise RefusedError("Write a name, then key=value pairs.") from None
    name, _, column = what.partition(".")
    model = picks.pop("model", PRIMARY)
    return _Request(name, column, model, picks)


def _picked(rows: Rows[Row], key: str, text: str) -> Rows[Row]:
    values = [row.published().get(key) for row in rows]
    choices = {str(value): value for value in values}
    if text not in choices:
        raise RefusedError(f"No such row has {key}={text}. {suggest(text, choices)}")
    return Rows(row for row, value in zip(rows, values, strict=True) if value == choices[text])


def _only_row(rows: Rows[Row], picks: Mapping[str, str]) -> Row:
    for key, text in picks.items():
        rows = _picked(rows, key, text)
    if len(rows) != 1:
        raise RefusedError(f"It matches {len(rows)} rows, and must match one. Add key=value pairs.")
    return rows[0]


def _value(row: Row, column: str) -> object:
    values = row.published()
    if column not in values:
        raise RefusedError(f"There is no column '{column}'. {suggest(column, values)}")
    return values[column]


def _headline(results: Results) -> str:
    if results.headline is None:
        several = listed(results[Review].where(Review.under_review).column(Review.sample))
        raise RefusedError(f"Several samples are under review: {several}. Add sample=NAME, or name one as headline.")
    return results.headline


def _from_measure(request: _Request, results: Results) -> tuple[object, str]:
    metric = METRICS[request.name]
    rows = measured(results, request.name, request.model)
    picks = dict(request.picks)
    if "sample" not in picks:
        picks["sample"] = _headline(results)
    if "g" not in picks:
        rows = rows.without(is_undeclared_test)
    return _value(_only_row(rows, picks), request.column or metric.column.name), metric.style


def _style(row: Row, column: str) -> str:
    if any(count.stored_name == column for count in row.marked(Count)):
        return "count"
    return "p" if column.startswith("p_") else "s3"


def _from_table(request: _Request, results: Results) -> tuple[object, str]:
    rows: Rows[Row] = results.tables[request.name]
    if "link" in request.picks:
        rows = rows.where(lambda row: row.published().get("model") == request.model)
    else:
        rows = under_own_link(rows, results, request.model)
    row = _only_row(rows, request.picks)
    return _value(row, request.column), _style(row, request.column)


def _resolve(reference: str, results: Results) -> tuple[object, str]:
    """The value and its style."""
    request = _parse(reference)
    if request.is_of_measure:
        return _from_measure(request, results)
    if request.name in results.tables:
        return _from_table(request, results)
    hint = suggest(request.name, [*METRICS, *results.tables])
    raise RefusedError(f"There is no measure or table '{request.name}'. {hint}")


def _quote(reference: str, key: SpecKey, results: Results) -> Quote:
    try:
        value, style = _resolve(reference, results)
    except RefusedError as refusal:
        if results.crashed:  # the number may be missing through no mistake of the author's
            return Quote(reference=reference, value=None, style="text")
        raise RefusedError(f"Cannot quote [[{reference}]]. {refusal}", key) from None
    return Quote(reference=reference, value=value, style=style)


def add_quotes(texts: Mapping[SpecKey, str], results: Results) -> None:
    for key, text in texts.items():
        for reference in QUOTE.findall(text):
            if not results[Quote].where(Quote.reference == reference):
                results.add(_quote(reference, key, results))
