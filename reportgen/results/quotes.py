"""Numbers that an author quotes in their own text, such as [[auc sample=holdout]], so that they never go stale."""

import re
import shlex
from collections.abc import Mapping

from reportgen.errors import RefusedError, SpecKey, listed, suggest
from reportgen.results.metrics import METRICS, measured, own_link
from reportgen.results.results import COUNTS, Results
from reportgen.results.untyped import OldRows

QUOTE = re.compile(r"\[\[([A-Za-z][^\n]*?)\]\](?!\])")


def _narrow(rows: OldRows, picks: Mapping[str, str]) -> OldRows:
    for key, value in picks.items():
        choices = {str(choice): choice for choice in rows.distinct(key)}
        if value not in choices:
            raise RefusedError(f"No such row has {key}={value}. {suggest(value, choices)}")
        rows = rows.where(**{key: choices[value]})
    return rows


def _headline(results: Results) -> str:
    if results.headline is None:
        several = listed(results["review"].where(under_review=True).column("sample"))
        raise RefusedError(f"Several samples are under review: {several}. Add sample=NAME, or name one as headline.")
    return results.headline


def _resolve(reference: str, results: Results) -> tuple[object, str]:
    try:
        what, *words = shlex.split(reference)
        picks = dict(word.split("=", 1) for word in words)
    except ValueError:
        raise RefusedError("Write a name, then key=value pairs.") from None
    table, _, column = what.partition(".")
    model = picks.pop("model", "primary")
    if table in METRICS and (not column or METRICS[table].table.table != table):
        measure, rows = METRICS[table], measured(results, table, model)
        column, style = column or measure.column.name, measure.style
        if "sample" not in picks:
            picks["sample"] = _headline(results)
        rows = rows.where(declared=True) if measure.table.table == "hosmer_lemeshow" and "g" not in picks else rows
    elif table in results.tables:
        rows = results[table].where(model=model) if "link" in picks else own_link(results, table, model)
        style = "count" if column in COUNTS else "p" if column.startswith("p_") else "s3"
    else:
        raise RefusedError(f"There is no measure or table '{table}'. {suggest(table, [*METRICS, *results.tables])}")
    if len(rows := _narrow(rows, picks)) != 1:
        raise RefusedError(f"It matches {len(rows)} rows, and must match one. Add key=value pairs.")
    if column not in rows[0]:
        raise RefusedError(f"There is no column '{column}'. {suggest(column, rows[0])}")
    return rows[0][column], style


def add_quotes(texts: Mapping[SpecKey, str], results: Results, *, strict: bool) -> None:
    """Unless `strict`, as after a crash, a number that is missing is not the author's mistake."""
    for key, text in texts.items():
        for reference in QUOTE.findall(text):
            try:
                value, style = _resolve(reference, results)
            except RefusedError as refusal:
                if strict:
                    raise RefusedError(f"Cannot quote [[{reference}]]. {refusal}", key) from None
                value, style = None, "text"
            if not results["quotes"].where(reference=reference):
                results.add("quotes", reference=reference, value=value, style=style)
