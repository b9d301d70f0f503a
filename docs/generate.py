"""Write spec.md and spec.schema.json from the spec's models, and tables.md from the tables' classes: make docs"""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportgen import limits
from reportgen.document import words
from reportgen.document.findings import about_rule
from reportgen.formula.functions import FUNCTIONS
from reportgen.results.metrics import METRICS
from reportgen.results.table import TABLES, Count, Key, ResultColumn, Row, Unstored
from reportgen.sections.order import PROFILES, RULES, SECTIONS
from reportgen.spec.schema import json_schema

INTRODUCTION = """# The spec

<!-- Made by `make docs` from the spec's models. Edit those, or docs/generate.py. -->

A spec is YAML 1.2. `data` and `model` are enough, and unknown keys are refused. Paths are relative to the spec that
holds them, and paths in `--set` to the working folder. For completion in an editor, save `reportgen schema` (or
[spec.schema.json](spec.schema.json)) beside the spec, and start the spec with
`# yaml-language-server: $schema=spec.schema.json`.
"""

TABLES_INTRODUCTION = """# The tables of results.json

<!-- Made by `make docs` from the tables' classes. Edit those, or docs/generate.py. -->

`findings` stands at the top of the file, and the others under `tables`. A run has only the tables that apply to it.

- **Keys** say which row it is. `reportgen diff` and `reportgen verify` match rows by them, or else in order.
- **Counts** are numbers of people. Under `document.min_cell`, no small one is published.
- An undefined number is `null`. So is a withheld one, and its row then has `withheld: true`.
- A column in *italics* is only in some rows.
"""


def table(title: str, headers: list[str], rows: Any, text: str = "") -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    body = "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)
    return f"## {title}\n\n" + (f"{text}\n\n" if text else "") + body + "\n"


def kind(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return " or ".join(dict.fromkeys(filter(None, map(kind, field["anyOf"]))))
    if "enum" in field or "const" in field:
        choices = field.get("enum", [field.get("const")])
        return "a [measure](#measures)" if len(choices) > 12 else ", ".join(f"`{choice}`" for choice in choices)
    words = {"string": "text", "integer": "whole number", "boolean": "true/false", "array": "list", "null": ""}
    return (
        "mapping"
        if field.get("type", "object") == "object"
        else field.get("format") or words.get(field["type"], field["type"])
    )


def nested(field: Any, suffix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(field, dict):
        yield from [(field["$ref"].split("/")[-1], suffix)] if "$ref" in field else []
        yield from nested(field.get("items"), f"{suffix}[]")
        yield from nested(field.get("additionalProperties"), f"{suffix}.NAME")
        for choice in field.get("anyOf", ()):
            yield from nested(choice, suffix)


def mappings(schema: dict[str, Any], model: dict[str, Any], path: str, seen: set[str]) -> Iterator[str]:
    fields = model["properties"]
    if path == "samples.NAME":  # the reading keys are listed under data
        shared = schema["$defs"]["DataOptions"]["properties"]
        fields = {name: field for name, field in fields.items() if shared.get(name) != field}

    def default(name: str, field: dict[str, Any]) -> str:
        value = field.get("default")
        return (
            "required"
            if name in model.get("required", ())
            else ""
            if value is None
            else f"`{json.dumps(value).replace(chr(34), '')}`"
        )

    rows = [(f"`{name}`", kind(field), default(name, field), field["description"]) for name, field in fields.items()]
    if rows and path != "diagnostics":
        yield table(
            f"`{path}`" if path else "Top level",
            ["Key", "Value", "Default", "Meaning"],
            rows,
            model.get("description", "") if path else "",
        )
    for name, field in fields.items():
        for reference, suffix in nested(field):
            if reference not in seen:
                seen.add(reference)
                yield from mappings(schema, schema["$defs"][reference], f"{path}.{name}{suffix}".lstrip("."), seen)


def reference() -> str:
    schema = json_schema()
    sections = [
        (
            f"`{s.name}`",
            words.render(s.name, "title"),
            ", ".join(name for name, own in PROFILES.items() if s.name in own) if s.options else "all",
        )
        for s in SECTIONS
    ]
    measures = [
        (f"`{name}`", m.title, f"`{m.table.table}.{m.column.name}`", f"`{m.picked_by.name}`" if m.picked_by else "")
        for name, m in METRICS.items()
    ]
    rules = [
        (
            f"`{name}`",
            about_rule(r, "title"),
            f"{r.breach} {r.threshold:g}" if r.breach else "",
            r.status,
            about_rule(r, "source"),
        )
        for name, r in RULES.items()
    ]
    functions = [
        (f"`{name}`", ", ".join(parameters.split()))
        for name, (parameters, _) in sorted(FUNCTIONS.items())
        if name[0].isalpha()
    ]
    bounds = [
        (name.lower().replace("_", " ").capitalize(), f"{value:,}")
        for name, value in vars(limits).items()
        if name.isupper()
    ]
    return "\n".join(
        [
            INTRODUCTION,
            *mappings(schema, schema, "", set()),
            table(
                "Sections",
                ["Name", "Title", "Profiles"],
                sections,
                "A section appears only where it applies: `links` with several links, say. Those in all profiles "
                "cannot be\n"
                "switched; `diagnostics` switches the rest. `document.commentary` takes any of these names.",
            ),
            table(
                "Measures",
                ["`metric`", "Is", "In results.json", "Row picked by"],
                measures,
                "What a criterion can bound, and an author can quote.",
            ),
            table(
                "Built-in findings",
                ["Rule", "Checks", "Raised when", "At worst", "Source"],
                rules,
                "`thresholds` changes the numbers, as in `thresholds: {psi: 0.2}`.",
            ),
            table(
                "Functions",
                ["Function", "Arguments"],
                functions,
                "For formulas, filters and derived columns. [Formulas](formulas.md) has the operators.",
            ),
            table("Limits", ["What", "At most"], bounds, "Input beyond these is refused."),
        ]
    )


def column_name(column: ResultColumn[Any, Any]) -> str:
    name = f"`{column.stored_name}`"
    return name if column.is_required else f"*{name}*"


def described(name: str, row: type[Row]) -> str:
    """Only the first paragraph of a docstring is for users."""
    groups: dict[str, list[str]] = {"Keys": [], "Counts": [], "Values": []}
    for column in row.table_columns.values():
        if column.mark is not Unstored and column is not Row.withheld:
            heading = {Key: "Keys", Count: "Counts"}.get(column.mark, "Values")
            groups[heading].append(column_name(column))
    meaning = inspect.cleandoc(row.__doc__ or "").split("\n\n")[0]
    lines = [f"- {heading}: {', '.join(columns)}\n" for heading, columns in groups.items() if columns]
    return f"## `{name}`\n\n{meaning}\n\n{''.join(lines)}"


def tables() -> str:
    return "\n".join([TABLES_INTRODUCTION, *(described(name, TABLES[name]) for name in sorted(TABLES))])


def files() -> dict[Path, str]:
    here = Path(__file__).parent
    return {
        here / "spec.md": reference(),
        here / "spec.schema.json": json.dumps(json_schema(), indent=1) + "\n",
        here / "tables.md": tables(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
