"""Results to and from the content of results.json."""

from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import TABLES, Row
from reportgen.stored import results_file


def to_json(results: Results) -> str:
    content = {
        "format": results_file.FORMAT,
        "verdict": results.verdict,
        "headline": results.headline,
        "provenance": results.provenance,
        "findings": [finding.stored() for finding in results.findings],
        "tables": {name: [row.stored() for row in rows] for name, rows in results.tables.items()},
    }
    return results_file.to_text(content)


def from_json(text: bytes | str, name: str) -> Results:
    """A table that this version does not know has bare rows."""
    content = results_file.from_text(text, name)
    results = Results(verdict=content["verdict"], provenance=content["provenance"])
    results.findings = Rows(map(Finding.from_stored, content["findings"]))
    for table, rows in content["tables"].items():
        results.tables[table] = Rows(map(TABLES.get(table, Row).from_stored, rows))
    return results
