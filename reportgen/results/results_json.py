"""Results to and from results.json."""

import json

from reportgen.errors import RefusedError
from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import TABLES, Row
from reportgen.results.untyped import OldRows

FORMAT = 2


def to_json(results: Results) -> str:
    """One row a line, so that two runs can be compared with diff."""

    dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def lines(rows: OldRows) -> str:
        return "[\n" + ",\n".join(dump(row.stored()) for row in rows) + "\n]"

    tables = ",\n".join(f"{dump(name)}: {lines(rows)}" for name, rows in results.tables.items())
    about = {
        "format": FORMAT,
        "verdict": results.verdict,
        "headline": results.headline,
        "provenance": results.provenance,
    }
    head = ",\n".join(f"{dump(key)}: {dump(value)}" for key, value in about.items())
    return f'{{\n{head},\n"findings": {lines(results.findings)},\n"tables": {{\n{tables}\n}}\n}}\n'


def from_json(content: bytes | str, name: str) -> Results:
    try:
        stored = json.loads(content)
        if stored["format"] > FORMAT:
            raise RefusedError(
                f"{name} has format {stored['format']}, from a later reportgen. Upgrade reportgen to read it."
            )
        tables = {
            table: Rows(map(TABLES.get(table, Row).from_stored, rows)) for table, rows in stored["tables"].items()
        }
        findings = Rows(map(Finding.from_stored, stored["findings"]))
        return Results(
            verdict=stored["verdict"],
            provenance=dict(stored["provenance"]),
            findings=findings,
            tables=tables,
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise RefusedError(f"{name} is not a results file of reportgen ({type(error).__name__}: {error}).") from None
