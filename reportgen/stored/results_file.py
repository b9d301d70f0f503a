"""The schema of results.json, and so of each period of a history.

A table is a list of rows, whose columns docs/tables.md lists. Any that this version does not know are kept.
"""

import json
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from reportgen.errors import RefusedError
from reportgen.stored import migrations
from reportgen.stored.damage import MALFORMED, first_fault
from reportgen.stored.migrations import Content

FORMAT = 2


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class Provenance(_Part):
    title: str
    name: str
    date: str
    period: str
    profile: str
    seed: int
    data: dict[str, str]  # the SHA-256 of each sample's source
    models: dict[str, str]  # and of each saved model
    spec_sha256: str
    spec: str
    versions: dict[str, str]
    model_blurred: bool = False


class Finding(_Part):
    rule: str
    status: Literal["pass", "note", "warn", "fail"]
    model: str | None
    sample: str | None
    subject: str | None
    value: float | None
    threshold: float | None
    section: str
    message: str
    metric: str | None = None  # these two are a criterion's
    about: str | int | None = None
    withheld: bool = False


class ResultsFile(_Part):
    format: Literal[2]
    verdict: Literal["pass", "warn", "fail", "no_criteria"]
    headline: str | None
    provenance: Provenance
    findings: list[Finding]
    tables: dict[str, list[dict[str, Any]]]


def from_text(text: bytes | str, name: str) -> Content:
    """The whole content of a file of any format so far, in today's."""
    try:
        content = migrations.upgraded(json.loads(text), migrations.OF_RESULTS, name)
        ResultsFile.model_validate(content)
    except ValidationError as error:
        raise RefusedError(f"{name} is not a results file of reportgen ({first_fault(error)}).") from None
    except MALFORMED as error:
        raise RefusedError(f"{name} is not a results file of reportgen ({type(error).__name__}: {error}).") from None
    return content


def to_text(content: Content) -> str:
    """One row a line, so that two runs can be compared with diff."""
    dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

    def lines(rows: Iterable[Content]) -> str:
        return "[\n" + ",\n".join(map(dump, rows)) + "\n]"

    head = ",\n".join(f"{dump(key)}: {dump(content[key])}" for key in ("format", "verdict", "headline", "provenance"))
    tables = ",\n".join(f"{dump(name)}: {lines(rows)}" for name, rows in content["tables"].items())
    return f'{{\n{head},\n"findings": {lines(content["findings"])},\n"tables": {{\n{tables}\n}}\n}}\n'
